//! Watches the heap's blocks, to name a use after `dispose`, a second `dispose` and an index outside an array, and to
//! explain a full heap. It works with any `Memory` class, as it sees only the calls of `alloc` and `deAlloc`.
//!
//! An address does not say which block it was meant for: one past the end of an array is inside the next, and a freed
//! block is soon handed out again. So each word of RAM has a tag beside it, in shadow memory. `Memory.alloc`'s result
//! gets a new tag, and the tag goes wherever the word is copied. This is known as tracking provenance.
//!
//! ```text
//! let a = Array.new(3);     a    = 2050, tag 1     block 1 is 3 words at 2050
//! do a.dispose();                                  block 1 is freed
//! let b = Array.new(3);     b    = 2050, tag 2     block 2 is 3 words at 2050
//! let a[1] = 7;             that = 2051, tag 1     a use after dispose, though the address is in use
//! ```
//!
//! Only the addition that finds an array's element keeps a tag. Any other arithmetic, like any constant, gives an
//! untagged word, which may reach the whole heap and screen. That is why a program that indexes raw memory on purpose
//! raises no alarm.

use std::cmp::Reverse;

use quad_base::named_enum;
use rustc_hash::FxHashMap;

use crate::memory::{HEAP, KEYBOARD};

/// Names a block. Every `u16` is an index into the tables.
pub type Tag = u16;
pub const UNTAGGED: Tag = 0;
const TAGS: usize = 1 << 16;

named_enum! {
    /// The names are those that the checks for C have.
    pub enum HeapCheck {
        OutOfBounds = "out-of-bounds",
        UseAfterFree = "use-after-free",
        DoubleFree = "double-free",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct HeapFault {
    pub(crate) check: HeapCheck,
    pub(super) tag: Tag,
    /// How far from the block's start the access was.
    pub(super) offset: i16,
    pub(super) is_field: bool,
}

impl HeapFault {
    pub fn block(self) -> Tag {
        self.tag
    }
}

/// Lines of the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub line: usize,
    /// Where the constructor or `dispose` that `line` called did the work.
    pub inner: Option<usize>,
}

/// The OS's own blocks have no sites.
#[derive(Debug, Clone, Copy, Default)]
pub struct Block {
    pub start: u16,
    pub size: u16,
    pub allocated_at: Option<Site>,
    pub is_freed: bool,
    pub freed_at: Option<Site>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub blocks: usize,
    pub words: usize,
}

/// What the emulator's inner loop needs.
#[derive(Clone)]
pub struct Shadow {
    /// By address.
    pub tags: [Tag; TAGS],
    /// By tag: the first address that it may reach, and how many.
    reach: [(u16, u16); TAGS],
}

impl Shadow {
    #[inline(always)]
    pub fn allows(&self, tag: Tag, address: u16) -> bool {
        let (start, length) = self.reach[usize::from(tag)];
        address.wrapping_sub(start) < length
    }
}

#[derive(Clone)]
pub struct HeapWatch {
    pub shadow: Box<Shadow>,
    /// The calls of `Memory.alloc` that have yet to return.
    requests: Vec<Block>,
    /// By tag.
    blocks: Vec<Block>,
    /// By address.
    live: FxHashMap<u16, Tag>,
    spare_tags: Vec<Tag>,
}

impl HeapWatch {
    pub fn is_in_use(&self, tag: Tag) -> bool {
        self.blocks
            .get(usize::from(tag))
            .is_some_and(|block| !block.is_freed)
    }

    pub fn new() -> HeapWatch {
        let mut shadow = Box::new(Shadow {
            tags: [UNTAGGED; TAGS],
            reach: [(0, 0); TAGS],
        });
        shadow.reach[usize::from(UNTAGGED)] = (HEAP, KEYBOARD - HEAP);
        HeapWatch {
            shadow,
            requests: Vec::new(),
            blocks: vec![Block::default()],
            live: FxHashMap::default(),
            spare_tags: Vec::new(),
        }
    }

    pub fn block(&self, tag: Tag) -> &Block {
        &self.blocks[usize::from(tag)]
    }

    pub fn live_tags(&self) -> impl Iterator<Item = Tag> {
        self.live.values().copied()
    }

    pub fn request(&mut self, size: i16, site: Option<Site>) {
        self.requests.push(Block {
            size: size.max(0) as u16,
            allocated_at: site,
            ..Block::default()
        });
    }

    pub fn requested_size(&self) -> u16 {
        self.requests.last().map_or(0, |block| block.size)
    }

    /// Ends the latest request. A result outside the heap is some `Memory` class's way to fail, and gets no tag.
    pub fn grant(&mut self, start: u16) -> Tag {
        let Some(request) = self.requests.pop() else {
            return UNTAGGED;
        };
        if !(HEAP..KEYBOARD).contains(&start) || request.size > KEYBOARD - start {
            return UNTAGGED;
        }
        let tag = self.new_tag();
        self.blocks[usize::from(tag)] = Block { start, ..request };
        self.shadow.reach[usize::from(tag)] = (start, request.size);
        self.shadow.tags[usize::from(start)..][..usize::from(request.size)].fill(UNTAGGED);
        self.live.insert(start, tag);
        tag
    }

    /// When the tags run out, those that no word has any longer are used again. There are more tags than words and
    /// live blocks together, so that always finds some.
    fn new_tag(&mut self) -> Tag {
        if self.blocks.len() < TAGS {
            self.blocks.push(Block::default());
            return (self.blocks.len() - 1) as Tag;
        }
        if self.spare_tags.is_empty() {
            let mut is_used = vec![false; TAGS];
            let in_ram = &self.shadow.tags[..usize::from(KEYBOARD)];
            for &tag in in_ram.iter().chain(self.live.values()) {
                is_used[usize::from(tag)] = true;
            }
            let unused = (1..=Tag::MAX).filter(|&tag| !is_used[usize::from(tag)]);
            self.spare_tags.extend(unused);
        }
        self.spare_tags.pop().expect("some tag is unused")
    }

    pub fn release(&mut self, start: u16, site: Option<Site>) {
        if let Some(tag) = self.live.remove(&start) {
            let block = &mut self.blocks[usize::from(tag)];
            block.is_freed = true;
            block.freed_at = site;
            self.shadow.reach[usize::from(tag)] = (start, 0);
        }
    }

    /// What is wrong with reaching `address` through a word that has this tag, if anything.
    pub fn check_access(&self, tag: Tag, address: u16, is_field: bool) -> Option<HeapFault> {
        if tag == UNTAGGED || self.shadow.allows(tag, address) {
            return None;
        }
        let block = self.block(tag);
        Some(HeapFault {
            check: if block.is_freed {
                HeapCheck::UseAfterFree
            } else {
                HeapCheck::OutOfBounds
            },
            tag,
            offset: address.wrapping_sub(block.start) as i16,
            is_field,
        })
    }

    pub fn check_release(&self, tag: Tag) -> Option<HeapFault> {
        if !self.block(tag).is_freed {
            return None;
        }
        Some(HeapFault {
            check: HeapCheck::DoubleFree,
            tag,
            offset: 0,
            is_field: false,
        })
    }

    /// What each site holds, largest first.
    pub fn usage(&self) -> Vec<(Site, Usage)> {
        let mut sites = FxHashMap::<_, Usage>::default();
        for &tag in self.live.values() {
            let block = self.block(tag);
            if let Some(site) = block.allocated_at {
                let usage = sites.entry(site).or_default();
                usage.blocks += 1;
                usage.words += usize::from(block.size);
            }
        }
        let mut sites: Vec<_> = sites.into_iter().collect();
        sites.sort_by_key(|&(site, usage)| (Reverse(usage.words + usage.blocks), site));
        sites
    }
}
