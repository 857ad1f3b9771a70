//! Each thread's stack, and the objects on it.

use quad_base::define_id;

use super::objects::{Object, ObjectId, OriginId};
use super::shadow::Tag;
use super::{FIRST_HEAP_REGION, FIRST_STACK_REGION, Memory, REGION, SHADOW};
use crate::bytecode::frame;

define_id! { pub struct StackId; }

/// Machine code writes a call's arguments before the callee finds that there is no room. At most this many bytes.
pub const SLACK: u64 = 1 << 20;

pub struct Stack {
    bottom: u64,
    top: u64,
    is_in_use: bool,
    /// Each object with the BP of its frame, outermost frame first.
    objects: Vec<(u64, ObjectId)>,
}

impl Memory {
    /// A stack for frames that cost at most `room` together, and its top.
    pub fn new_stack(&mut self, room: u64) -> Option<(StackId, u64)> {
        let size = room * frame::SIZE_PER_COST + SLACK;
        let is_suitable = |stack: &Stack| !stack.is_in_use && stack.top - stack.bottom >= size;
        let id = match self.stacks.as_slice().iter().position(is_suitable) {
            Some(index) => StackId::new(index),
            None => {
                let bottom = self
                    .stacks
                    .as_slice()
                    .last()
                    .map_or(self.base + FIRST_STACK_REGION * REGION, |last| last.top);
                let top = Some(bottom + size.next_multiple_of(SLACK))
                    .filter(|&top| top <= self.base + FIRST_HEAP_REGION * REGION)?;
                self.stacks.push(Stack {
                    bottom,
                    top,
                    is_in_use: false,
                    objects: Vec::new(),
                })
            }
        };
        self.stacks[id].is_in_use = true;
        Some((id, self.stacks[id].top))
    }

    pub fn drop_stack(&mut self, id: StackId) {
        self.leave_frames(id, u64::MAX);
        let stack = &mut self.stacks[id];
        stack.is_in_use = false;
        self.space.release(stack.bottom, stack.top - stack.bottom);
        self.space
            .release(stack.bottom + SHADOW, stack.top - stack.bottom);
    }

    /// Makes an object that lives until the frame at `bp` is left.
    #[inline]
    pub fn push_object(
        &mut self,
        stack: StackId,
        bp: u64,
        start: u64,
        size: u64,
        origin: OriginId,
        is_const: bool,
    ) -> Object {
        let object = self.objects.create_local(start, size, origin, is_const);
        self.stacks[stack].objects.push((bp, object.id));
        object
    }

    /// The object for the local at `start`, if it has one yet. `tag` is what its frame holds, and may be rubbish.
    #[inline]
    pub fn local_object(&self, tag: Tag, start: u64) -> Option<Object> {
        self.objects
            .live(tag)
            .filter(|object| object.start == start)
    }

    /// Ends the life of the local at `start`, whose frame keeps its tag at `tag_address`.
    #[inline]
    pub fn end_local(&mut self, start: u64, tag_address: u64) {
        if let Some(object) = self.local_object(self.word(tag_address), start) {
            let next = self.objects.renew(object);
            self.objects.set(next);
            self.set_word(tag_address, next.tag());
        }
    }

    /// Kills the objects of the frame at `bp`, and of all the frames that it called.
    #[inline]
    pub fn leave_frames(&mut self, stack: StackId, bp: u64) {
        while let Some((_, id)) = self.stacks[stack]
            .objects
            .pop_if(|&mut (frame, _)| frame <= bp)
        {
            self.objects.kill_local(id);
        }
    }

    /// Kills what the innermost frame, at `bp`, has allocated below `sp`.
    pub fn pop_objects_below(&mut self, stack: StackId, bp: u64, sp: u64) {
        let list = &mut self.stacks[stack].objects;
        let first = list.partition_point(|&(frame, _)| frame > bp);
        let doomed: Vec<_> = list
            .extract_if(first.., |&mut (_, id)| self.objects.get(id).start < sp)
            .collect();
        doomed
            .into_iter()
            .for_each(|(_, id)| self.objects.kill_local(id));
    }

    pub fn stack_objects(&self, stack: StackId) -> impl DoubleEndedIterator<Item = Object> {
        self.stacks[stack]
            .objects
            .iter()
            .map(|&(_, id)| self.objects.get(id))
    }

    pub fn is_in_stack(&self, address: u64) -> bool {
        (FIRST_STACK_REGION..FIRST_HEAP_REGION)
            .contains(&(address.wrapping_sub(self.base) / REGION))
    }

    pub(super) fn stack_object_at(&self, address: u64) -> Option<Object> {
        let stack = StackId::new(
            self.stacks
                .as_slice()
                .partition_point(|stack| stack.top <= address),
        );
        self.stacks.get(stack)?;
        self.stack_objects(stack)
            .rfind(|object| object.contains(address))
    }
}
