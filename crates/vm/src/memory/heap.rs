//! Finds room for heap blocks: segregated free lists for small ones, and first fit in whole pages for the rest.
//!
//! Every page knows the size of the blocks in it and where the first starts, so a division leads from any address to
//! the header of its block. The header holds a pointer to the block, and so its identity.

use std::collections::BTreeMap;

use super::objects::{Origin, Trail};
use super::{DATA, Memory, Word, index};

const PAGE: u32 = 4096;
const HEADER: u32 = 16;
const LARGEST_SMALL: u32 = 1024;
/// So much of the heap is there from the start.
pub const FIRST_EXTENT: u32 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Default)]
struct Page {
    first_block: u32,
    /// Zero if the page is free.
    block_size: u32,
}

#[derive(Clone, PartialEq)]
pub struct Heap {
    start: u32,
    pages: Vec<Page>,
    /// The free blocks of each multiple of 16 bytes.
    small: Vec<Vec<u32>>,
    /// The size of each run of free pages, by its address.
    runs: BTreeMap<u32, u32>,
}

impl Heap {
    pub fn new(end_of_data: u32) -> Heap {
        Heap {
            start: end_of_data.next_multiple_of(PAGE),
            pages: Vec::new(),
            small: vec![Vec::new(); LARGEST_SMALL as usize / 16 + 1],
            runs: BTreeMap::new(),
        }
    }

    pub fn start(&self) -> u32 {
        self.start
    }

    pub fn end(&self) -> u32 {
        self.start + self.pages.len() as u32 * PAGE
    }

    pub fn weight(&self) -> usize {
        8 * self.pages.len() + 4 * self.small.iter().map(Vec::len).sum::<usize>()
    }

    fn page(&self, address: u32) -> Option<Page> {
        self.pages
            .get((address.checked_sub(self.start)? / PAGE) as usize)
            .copied()
    }

    pub fn header_of(&self, address: u32) -> Option<u32> {
        let page = self.page(address)?;
        Some(address - (address - page.first_block).checked_rem(page.block_size)?)
    }

    /// Takes a block of at least `size` bytes, unless the data and the heap would then take more than `limit`.
    fn take(&mut self, size: u32, limit: u64) -> Option<u32> {
        if size > LARGEST_SMALL {
            let size = size.next_multiple_of(PAGE);
            return self.take_pages(size, size, limit);
        }
        let size = size.next_multiple_of(16);
        let class = size as usize / 16;
        if self.small[class].is_empty() {
            let page = self.take_pages(PAGE, size, limit)?;
            self.small[class].extend((0..PAGE / size).rev().map(|number| page + number * size));
        }
        self.small[class].pop()
    }

    fn take_pages(&mut self, size: u32, block_size: u32, limit: u64) -> Option<u32> {
        let end = self.end();
        let fitting = self
            .runs
            .iter()
            .find(|&(&start, &length)| length >= size || start + length == end);
        let (start, length) = fitting.map_or((end, 0), |(&start, &length)| (start, length));
        if u64::from(start - DATA) + u64::from(size) > limit {
            return None;
        }
        self.runs.remove(&start);
        if length > size {
            self.runs.insert(start + size, length - size);
        }
        self.mark(start, size, block_size);
        Some(start)
    }

    fn mark(&mut self, start: u32, size: u32, block_size: u32) {
        let first = ((start - self.start) / PAGE) as usize;
        let end = first + (size / PAGE) as usize;
        self.pages
            .resize(end.max(self.pages.len()), Page::default());
        self.pages[first..end].fill(Page {
            first_block: start,
            block_size,
        });
    }

    fn give_back(&mut self, address: u32) {
        let (Some(page), Some(mut start)) = (self.page(address), self.header_of(address)) else {
            return;
        };
        let mut size = page.block_size;
        if size <= LARGEST_SMALL {
            return self.small[size as usize / 16].push(start);
        }
        self.mark(start, size, 0);
        size += self.runs.remove(&(start + size)).unwrap_or(0);
        if let Some((&before, &length)) = self.runs.range(..start).next_back()
            && before + length == start
        {
            start = before;
            size += length;
        }
        self.runs.insert(start, size);
    }
}

impl Memory {
    /// A new block, whose contents are for the caller to set. `align` is a power of two.
    pub fn allocate(&mut self, size: u64, align: u64, limit: u64, trail: Trail) -> Option<Word> {
        let align = align.max(HEADER.into());
        if size > limit || align > limit {
            return None;
        }
        let header = self.heap.take((size.max(1) + align) as u32, limit)?;
        let needed = index(self.heap.end());
        if needed > self.words.len() {
            self.words.try_reserve(needed - self.words.len()).ok()?;
            self.words.resize(needed, [0; 2]);
        }
        let start = (header + HEADER).next_multiple_of(align as u32);
        let pointer = self
            .objects
            .add(start, size as u32, Origin::Heap(trail))
            .pointer();
        self.set_word(header, pointer);
        Some(pointer)
    }

    /// Gives a block a new size and a new identity where it is, if it has the room and would not waste half of it.
    pub fn resize(&mut self, row: u32, size: u64, trail: Trail) -> Option<Word> {
        let start = self.objects.row(row).start;
        let header = self.heap.header_of(start)?;
        let room = u64::from(header + self.heap.page(start)?.block_size - start);
        if size > room || size < room / 2 {
            return None;
        }
        self.objects.rows[row as usize].freed = trail;
        self.objects.kill(row);
        let pointer = self
            .objects
            .add(start, size as u32, Origin::Heap(trail))
            .pointer();
        self.set_word(header, pointer);
        Some(pointer)
    }

    pub fn free(&mut self, row: u32, trail: Trail) {
        let object = &mut self.objects.rows[row as usize];
        object.freed = trail;
        self.heap.give_back(object.start);
        self.objects.kill(row);
    }
}
