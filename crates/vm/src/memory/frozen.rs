//! Copies of a large array that share the pages in which they agree, so that a checkpoint costs only what has changed.

use std::sync::Arc;

const PAGE: usize = 512;

#[derive(Clone)]
pub struct Frozen<T> {
    pages: Vec<Arc<[T]>>,
}

impl<T: Copy + PartialEq> Frozen<T> {
    pub fn new(items: &[T], earlier: Option<&Frozen<T>>) -> Frozen<T> {
        let mut pages: Vec<Arc<[T]>> = Vec::with_capacity(items.len().div_ceil(PAGE));
        for (number, chunk) in items.chunks(PAGE).enumerate() {
            // The page before is worth a look too, since memory has long runs of one value.
            let candidates = [
                earlier.and_then(|earlier| earlier.pages.get(number)),
                pages.last(),
            ];
            let same = candidates
                .into_iter()
                .flatten()
                .find(|page| ***page == *chunk);
            pages.push(same.cloned().unwrap_or_else(|| chunk.into()));
        }
        Frozen { pages }
    }

    pub fn len(&self) -> usize {
        self.pages
            .last()
            .map_or(0, |last| (self.pages.len() - 1) * PAGE + last.len())
    }

    /// `items` must be as long as this is.
    pub fn copy_to(&self, items: &mut [T]) {
        for (chunk, page) in items.chunks_mut(PAGE).zip(&self.pages) {
            chunk.copy_from_slice(page);
        }
    }

    pub fn thaw(&self, items: &mut Vec<T>) {
        items.clear();
        for page in &self.pages {
            items.extend_from_slice(page);
        }
    }

    /// In bytes. Each owner of a page counts its share.
    pub fn weight(&self) -> usize {
        let share =
            |page: &Arc<[T]>| size_of_val(page) + size_of_val(&**page) / Arc::strong_count(page);
        self.pages.iter().map(share).sum()
    }
}

impl<T: PartialEq> PartialEq for Frozen<T> {
    fn eq(&self, other: &Self) -> bool {
        self.pages == other.pages
    }
}
