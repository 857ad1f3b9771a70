//! `malloc` and `free`. Each size of block has a region to itself, so an address leads to its block by division.

use std::collections::VecDeque;

use super::objects::{Flag, Object, ObjectId, Origin, OriginId, Trail};
use super::{FIRST_HEAP_REGION, Memory, REGION, SHADOW};

pub const CLASSES: usize = 120;
/// Freed blocks wait before they are used again, so that a report can say where one was freed.
const QUARANTINED_BLOCKS: usize = 4096;
const QUARANTINED_BYTES: u64 = 1 << 20;
/// A block this large gives its pages back when it is freed, and so is all zeros when it is handed out.
const LARGE: u64 = 4 << 20;
/// Marking bytes as undefined touches their shadow. Past this many, a block that is hardly used would cost too much.
const MOST_UNDEFINED: u64 = 256 << 20;

#[derive(Default, Clone)]
struct Class {
    /// The object in each block, or the default if it has none.
    owners: Vec<ObjectId>,
    free: Vec<u32>,
}

pub struct Heap {
    classes: Vec<Class>,
    /// Dead objects, oldest first, with the calls that freed them.
    quarantine: VecDeque<(ObjectId, Trail)>,
    quarantined_bytes: u64,
    largest: u64,
}

impl Heap {
    pub fn new() -> Heap {
        let largest = quad_host::process::memory_size().min(REGION);
        Heap {
            classes: vec![Class::default(); CLASSES],
            quarantine: VecDeque::new(),
            quarantined_bytes: 0,
            largest,
        }
    }
}

/// Sizes go up by 16 to 128, and then in four steps to each power of two.
#[inline]
fn class_of(size: u64) -> usize {
    let last = size.saturating_sub(1);
    if last < 128 {
        last as usize / 16
    } else {
        4 * (last.ilog2() as usize - 6) + (last >> (last.ilog2() - 2)) as usize
    }
}

#[inline]
fn block_size(class: usize) -> u64 {
    if class < 8 {
        16 * (class as u64 + 1)
    } else {
        (5 + class as u64 % 4) << (class / 4 + 3)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Undefined,
    Zeros,
}

impl Memory {
    /// `align` is a power of two.
    pub fn allocate(
        &mut self,
        size: u64,
        align: u64,
        contents: Contents,
        origin: OriginId,
    ) -> Option<Object> {
        if size.max(align) > self.heap.largest || align > super::BASE_ALIGN {
            return None;
        }
        let index = class_of(if align > 16 {
            size.max(align).next_power_of_two()
        } else {
            size
        });
        let (class, block_size) = (&mut self.heap.classes[index], block_size(index));
        let number = class
            .free
            .pop()
            .map_or(class.owners.len(), |number| number as usize);
        if number == class.owners.len() {
            if (number as u64 + 1) * block_size > REGION {
                return None;
            }
            class.owners.push(ObjectId::default());
        }
        let start =
            self.base + (FIRST_HEAP_REGION + index as u64) * REGION + number as u64 * block_size;
        let object = self.objects.create(start, size, origin);
        class.owners[number] = object.id;
        match contents {
            Contents::Undefined => self.undefine(start, size.min(MOST_UNDEFINED)),
            Contents::Zeros if block_size < LARGE => self.fill(start, 0, size),
            Contents::Zeros => {}
        }
        Some(object)
    }

    /// Memory for the VM's own purposes, which the program can point to but not free.
    pub fn provide(&mut self, size: u64, align: u64, what: &'static str) -> Object {
        let origin = self.objects.intern(Origin::Provided(what));
        let object = self
            .allocate(size, align, Contents::Zeros, origin)
            .expect("there is room")
            .with(Flag::Kept);
        self.objects.set(object);
        object
    }

    /// Changes the size of a big block that has room for that. Small ones always move, which shows up stale pointers.
    pub fn resize_in_place(&mut self, object: Object, size: u64) -> bool {
        const SMALL: u64 = 4096;
        let is_possible = size > SMALL
            && self
                .block_at(object.start)
                .is_some_and(|(class, _)| class == class_of(size));
        if is_possible {
            self.objects.resize(object, size);
            if size > object.size && !object.is(Flag::Shared) {
                self.undefine(object.start + object.size, size - object.size);
            }
        }
        is_possible
    }

    pub fn free(&mut self, object: Object, trail: Trail) {
        self.objects.forget();
        self.objects.kill(object);
        if let Some((class, _)) = self.block_at(object.start)
            && block_size(class) >= LARGE
        {
            self.space.release(object.start, block_size(class));
            self.space.release(object.start + SHADOW, block_size(class));
        }
        self.heap.quarantine.push_back((object.id, trail));
        self.heap.quarantined_bytes += weight(object);
        while (self.heap.quarantine.len() > QUARANTINED_BLOCKS
            || self.heap.quarantined_bytes > QUARANTINED_BYTES)
            && let Some((id, _)) = self.heap.quarantine.pop_front()
        {
            let oldest = self.objects.get(id);
            let (class, number) = self.block_at(oldest.start).expect("it was allocated");
            self.heap.quarantined_bytes -= weight(oldest);
            self.heap.classes[class].owners[number] = ObjectId::default();
            self.heap.classes[class].free.push(number as u32);
            self.objects.recycle(id);
        }
    }

    #[inline]
    fn block_at(&self, address: u64) -> Option<(usize, usize)> {
        let offset = address.checked_sub(self.base + FIRST_HEAP_REGION * REGION)?;
        let class = Some((offset / REGION) as usize).filter(|&class| class < CLASSES)?;
        Some((class, (offset % REGION / block_size(class)) as usize))
    }

    pub fn is_in_heap(&self, address: u64) -> bool {
        self.block_at(address).is_some()
    }

    /// The object in the block around `address`. It may be dead, and may end before there.
    pub fn heap_object_at(&self, address: u64) -> Option<Object> {
        let (class, number) = self.block_at(address)?;
        let id = *self.heap.classes[class].owners.get(number)?;
        (id != ObjectId::default()).then(|| self.objects.get(id))
    }

    pub fn freed_by(&self, id: ObjectId) -> Option<Trail> {
        self.heap
            .quarantine
            .iter()
            .find(|entry| entry.0 == id)
            .map(|entry| entry.1)
    }

    pub fn heap_objects(&self) -> impl Iterator<Item = Object> {
        let ids = self
            .heap
            .classes
            .iter()
            .flat_map(|class| &class.owners)
            .filter(|&&id| id != ObjectId::default());
        ids.map(|&id| self.objects.get(id))
            .filter(|object| !object.is(Flag::Dead))
    }
}

/// However big a block is, it leaves room in the quarantine for a few others.
fn weight(object: Object) -> u64 {
    object.size.min(QUARANTINED_BYTES / 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_gets_the_smallest_block_that_holds_it() {
        for class in 0..CLASSES {
            assert_eq!(
                (class_of(block_size(class)), class_of(block_size(class) + 1)),
                (class, class + 1)
            );
        }
        assert_eq!((class_of(0), block_size(CLASSES - 1)), (0, REGION));
    }
}
