//! Registers and sets of them, on any processor.

use std::fmt;
use std::num::NonZeroU32;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A register of the processor, or a virtual one that the allocator will replace.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reg(NonZeroU32);

const FIRST_PHYSICAL: u32 = 128;
const FIRST_VIRTUAL: u32 = 256;
/// Each class has room for this many registers, so that a `u32` holds a set of them.
const CLASS_SIZE: u8 = 32;

/// Registers that can stand in for each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    General,
    /// For floats too.
    Vector,
    /// One bit for each lane of a vector.
    Mask,
}

impl Class {
    pub const COUNT: usize = 3;
    pub const ALL: [Class; Class::COUNT] = [Class::General, Class::Vector, Class::Mask];

    #[inline]
    const fn first_number(self) -> u8 {
        self as u8 * CLASS_SIZE
    }
}

impl Reg {
    /// 32 general, 32 vector and 8 mask registers. A processor need not have them all.
    pub const PHYSICAL_COUNT: usize = 72;

    /// The physical register at `position` in its class.
    #[inline]
    pub const fn physical(class: Class, position: u8) -> Reg {
        Reg::numbered(class.first_number() + position)
    }

    #[inline]
    pub const fn general(position: u8) -> Reg {
        Reg::physical(Class::General, position)
    }

    #[inline]
    pub const fn vector(position: u8) -> Reg {
        Reg::physical(Class::Vector, position)
    }

    #[inline]
    const fn numbered(number: u8) -> Reg {
        Reg(NonZeroU32::new(FIRST_PHYSICAL | number as u32).expect("a bit is set"))
    }

    #[inline]
    pub fn new_virtual(index: usize) -> Reg {
        Reg(NonZeroU32::new(FIRST_VIRTUAL + index as u32).expect("too many registers"))
    }

    #[inline]
    pub fn is_virtual(self) -> bool {
        self.0.get() >= FIRST_VIRTUAL
    }

    /// The index of a virtual register among the function's.
    #[inline]
    pub fn index(self) -> usize {
        (self.0.get() - FIRST_VIRTUAL) as usize
    }

    /// The virtual register that was made `distance` after this one.
    #[inline]
    pub fn plus(self, distance: u32) -> Reg {
        Reg(self.0.saturating_add(distance))
    }

    /// The index of a physical register among those of all classes.
    #[inline]
    pub const fn number(self) -> usize {
        (self.0.get() % FIRST_PHYSICAL) as usize
    }

    /// The index of a physical register in its class.
    #[inline]
    pub const fn position(self) -> u8 {
        self.0.get() as u8 % CLASS_SIZE
    }

    /// The class of a physical register.
    #[inline]
    pub fn class(self) -> Class {
        match self.number() / usize::from(CLASS_SIZE) {
            0 => Class::General,
            1 => Class::Vector,
            _ => Class::Mask,
        }
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.is_virtual() {
            write!(out, "v{}", self.index())
        } else {
            write!(out, "{:?}{}", self.class(), self.position())
        }
    }
}

/// A set of physical registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct RegSet(u128);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);

    #[inline]
    pub const fn of(reg: Reg) -> RegSet {
        RegSet(1 << reg.number())
    }

    /// The registers of a class whose positions are the bits of `bits`.
    #[inline]
    pub const fn from_bits(class: Class, bits: u32) -> RegSet {
        RegSet((bits as u128) << class.first_number())
    }

    /// The inverse of [`RegSet::from_bits`].
    #[inline]
    pub const fn bits(self, class: Class) -> u32 {
        (self.0 >> class.first_number()) as u32
    }

    /// The members that are of this class.
    #[inline]
    pub fn in_class(self, class: Class) -> RegSet {
        const CLASSES: [RegSet; Class::COUNT] = [
            RegSet::from_bits(Class::General, u32::MAX),
            RegSet::from_bits(Class::Vector, u32::MAX),
            RegSet::from_bits(Class::Mask, u32::MAX),
        ];
        self & CLASSES[class as usize]
    }

    /// `|`, for constants.
    #[inline]
    pub const fn union(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }

    /// `-`, for constants.
    #[inline]
    pub const fn without(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }

    #[inline]
    pub fn contains(self, reg: Reg) -> bool {
        self.0 & Self::of(reg).0 != 0
    }

    #[inline]
    pub fn insert(&mut self, reg: Reg) {
        self.0 |= Self::of(reg).0;
    }

    #[inline]
    pub fn remove(&mut self, reg: Reg) {
        self.0 &= !Self::of(reg).0;
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    #[inline]
    pub fn first(self) -> Option<Reg> {
        if self.is_empty() {
            return None;
        }
        Some(Reg::numbered(self.0.trailing_zeros() as u8))
    }

    #[inline]
    pub fn last(self) -> Option<Reg> {
        Some(Reg::numbered(self.0.checked_ilog2()? as u8))
    }

    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let first = self.first()?;
            self.0 &= self.0 - 1;
            Some(first)
        })
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitor(self, other: RegSet) -> RegSet {
        self.union(other)
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    #[inline]
    fn sub(self, other: RegSet) -> RegSet {
        self.without(other)
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<Regs: IntoIterator<Item = Reg>>(regs: Regs) -> RegSet {
        let mut set = RegSet::EMPTY;
        for reg in regs {
            set.insert(reg);
        }
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_tells_every_register_from_every_other() {
        let mut all = Vec::new();
        for (class, count) in Class::ALL.into_iter().zip([32, 32, 8]) {
            for position in 0..count {
                let reg = Reg::physical(class, position);
                assert_eq!((reg.class(), reg.position()), (class, position));
                assert_eq!(RegSet::of(reg).bits(class), 1 << position);
                assert!(!reg.is_virtual());
                all.push(reg);
            }
        }
        assert_eq!(all.len(), Reg::PHYSICAL_COUNT);
        let set = RegSet::from_iter(all.iter().copied());
        assert_eq!(Vec::from_iter(set.iter()), all);
        assert_eq!(set.last(), Some(Reg::physical(Class::Mask, 7)));
        assert_eq!(set.in_class(Class::Mask).len(), 8);
    }
}
