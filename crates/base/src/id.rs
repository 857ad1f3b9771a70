//! Typed 32-bit ids, and the flat arrays that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// An index that can be used with only one kind of array. Declare one with [`define_id!`](crate::define_id).
pub trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares an id type. It is stored as index + 1, so an `Option` of it takes four bytes too.
#[macro_export]
macro_rules! define_id {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident;) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(std::num::NonZeroU32);

        impl $name {
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(std::num::NonZeroU32::new((index as u32).wrapping_add(1)).expect("too many ids"))
            }

            #[inline]
            pub const fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl $crate::Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self::new(index)
            }

            #[inline]
            fn index(self) -> usize {
                Self::index(self)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(formatter, "{}({})", stringify!($name), self.index())
            }
        }
    };
}

/// A vector indexed by `I`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IdVec<I, T> {
    items: Vec<T>,
    id: PhantomData<fn(I)>,
}

impl<I: Id, T> IdVec<I, T> {
    pub fn new() -> Self {
        Vec::new().into()
    }

    pub fn filled(item: T, len: usize) -> Self
    where
        T: Clone,
    {
        vec![item; len].into()
    }

    /// Becomes `len` copies of `item`, keeping the allocation.
    pub fn reset(&mut self, item: T, len: usize)
    where
        T: Clone,
    {
        self.items.clear();
        self.items.resize(len, item);
    }

    /// The item at `id`, after growing with defaults to reach it.
    #[inline]
    pub fn grow_to(&mut self, id: I) -> &mut T
    where
        T: Default,
    {
        if id.index() >= self.items.len() {
            self.items.resize_with(id.index() + 1, T::default);
        }
        &mut self.items[id.index()]
    }

    #[inline]
    pub fn push(&mut self, item: T) -> I {
        let id = self.next_id();
        self.items.push(item);
        id
    }

    /// Appends `items`, which get consecutive ids.
    #[inline]
    pub fn push_all(&mut self, items: impl IntoIterator<Item = T>) -> IdRange<I> {
        let start = self.items.len();
        self.items.extend(items);
        IdRange::new(start, self.items.len())
    }

    #[inline]
    pub fn next_id(&self) -> I {
        I::from_index(self.items.len())
    }

    #[inline]
    pub fn get(&self, id: I) -> Option<&T> {
        self.items.get(id.index())
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn reserve(&mut self, additional: usize) {
        self.items.reserve(additional);
    }

    pub fn clear(&mut self) {
        self.items.clear();
    }

    pub fn truncate(&mut self, len: usize) {
        self.items.truncate(len);
    }

    pub fn ids(
        &self,
    ) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone + use<I, T> {
        (0..self.items.len()).map(I::from_index)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + ExactSizeIterator {
        self.ids().zip(&self.items)
    }

    pub fn as_slice(&self) -> &[T] {
        &self.items
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.items
    }

    pub fn into_vec(self) -> Vec<T> {
        self.items
    }
}

impl<I: Id, T> Default for IdVec<I, T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<I, T> From<Vec<T>> for IdVec<I, T> {
    fn from(items: Vec<T>) -> Self {
        Self {
            items,
            id: PhantomData,
        }
    }
}

impl<I, T> FromIterator<T> for IdVec<I, T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<I: Id, T> Index<I> for IdVec<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.items[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for IdVec<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.items[id.index()]
    }
}

impl<I: Id, T> Index<IdRange<I>> for IdVec<I, T> {
    type Output = [T];

    #[inline]
    fn index(&self, range: IdRange<I>) -> &[T] {
        &self.items[range.start as usize..range.end as usize]
    }
}

impl<I: Id, T> IndexMut<IdRange<I>> for IdVec<I, T> {
    #[inline]
    fn index_mut(&mut self, range: IdRange<I>) -> &mut [T] {
        &mut self.items[range.start as usize..range.end as usize]
    }
}

/// Consecutive ids: a list that costs eight bytes and no allocation of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct IdRange<I> {
    start: u32,
    end: u32,
    id: PhantomData<fn(I)>,
}

impl<I: Id> IdRange<I> {
    pub const EMPTY: Self = Self::new(0, 0);

    #[inline]
    pub const fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
            id: PhantomData,
        }
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub fn at(self, position: usize) -> I {
        debug_assert!(position < self.len());
        I::from_index(self.start as usize + position)
    }

    /// Where `id` is among these, if it is.
    #[inline]
    pub fn position(self, id: I) -> Option<usize> {
        let position = id.index().checked_sub(self.start as usize)?;
        (position < self.len()).then_some(position)
    }

    /// The first `len` ids.
    #[inline]
    pub fn prefix(self, len: usize) -> Self {
        debug_assert!(len <= self.len());
        Self {
            end: self.start + len as u32,
            ..self
        }
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone {
        (self.start as usize..self.end as usize).map(I::from_index)
    }
}

impl<I: Id> Default for IdRange<I> {
    fn default() -> Self {
        Self::EMPTY
    }
}
