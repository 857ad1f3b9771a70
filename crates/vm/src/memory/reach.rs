//! Finds leaks as a conservative garbage collector finds garbage: it marks each block that some word of the data, of
//! the stack or of a marked block points into.

use super::objects::{Object, Origin};
use super::{DATA, Memory, STACK_TOP};

impl Memory {
    pub fn heap_objects(&self) -> impl Iterator<Item = &Object> {
        let is_block =
            |object: &&Object| object.is_live() && matches!(object.origin, Origin::Heap(_));
        self.objects.rows.iter().filter(is_block)
    }

    pub fn leaked(&self, sp: u32) -> Vec<&Object> {
        if self.heap_objects().next().is_none() {
            return Vec::new();
        }
        // A packed struct may hold a pointer at any address, but that is slow to look for.
        if self.unreached(sp, 8).is_empty() {
            return Vec::new();
        }
        self.unreached(sp, 1)
    }

    fn unreached(&self, sp: u32, stride: usize) -> Vec<&Object> {
        let mut is_marked = vec![false; self.objects.rows.len()];
        let mut pending = vec![DATA..self.heap.start(), sp..STACK_TOP];
        while let Some(range) = pending.pop() {
            for address in (range.start..range.end.saturating_sub(7)).step_by(stride) {
                let word = self.read_pointer(address);
                let may_be_address = word.shadow == 0
                    && (self.heap.start().into()..self.heap.end().into()).contains(&word.bits);
                let target = if may_be_address {
                    self.object_at(word.bits)
                } else {
                    self.objects.live(word)
                };
                if let Some(object) = target
                    && matches!(object.origin, Origin::Heap(_))
                    && !std::mem::replace(&mut is_marked[object.row() as usize], true)
                {
                    pending.push(object.start..object.start + object.size);
                }
            }
        }
        self.heap_objects()
            .filter(|object| !is_marked[object.row() as usize])
            .collect()
    }
}
