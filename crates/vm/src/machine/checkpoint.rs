//! The whole state of a machine at one moment, to come back to.

use super::{Machine, Registers};
use crate::memory::heap::Heap;
use crate::memory::objects::{Bookkeeping, Object};
use crate::memory::word::Stored;
use crate::memory::{DATA, Frozen, STACK_TOP, index};

#[derive(Clone, PartialEq)]
pub struct Checkpoint {
    registers: Registers,
    /// From SP up.
    stack: Frozen<Stored>,
    data_and_heap: Frozen<Stored>,
    objects: Frozen<Object>,
    books: Bookkeeping,
    heap: Heap,
    locals: Vec<u32>,
}

impl Checkpoint {
    /// In bytes, with a share of what it has in common with others.
    pub fn weight(&self) -> usize {
        let lists = size_of_val(&self.registers.calls[..]) + size_of_val(&self.locals[..]);
        self.stack.weight()
            + self.data_and_heap.weight()
            + self.objects.weight()
            + self.books.weight()
            + self.heap.weight()
            + lists
    }
}

impl Machine {
    /// The run must not have ended. What has not changed since `earlier` is shared with it.
    pub fn checkpoint(&self, earlier: Option<&Checkpoint>) -> Checkpoint {
        let memory = &self.memory;
        Checkpoint {
            registers: self.registers.clone(),
            stack: Frozen::new(
                &memory.words[index(self.registers.sp)..index(STACK_TOP)],
                earlier.map(|earlier| &earlier.stack),
            ),
            data_and_heap: Frozen::new(
                &memory.words[index(DATA)..index(memory.heap.end())],
                earlier.map(|earlier| &earlier.data_and_heap),
            ),
            objects: Frozen::new(
                &memory.objects.rows,
                earlier.map(|earlier| &earlier.objects),
            ),
            books: memory.objects.books.clone(),
            heap: memory.heap.clone(),
            locals: memory.locals.clone(),
        }
    }

    /// The checkpoint must be one of this machine's.
    pub fn restore(&mut self, checkpoint: &Checkpoint) {
        let memory = &mut self.memory;
        // What lies beyond the heap's end must be as it was then, since new blocks come from there.
        let end = index(DATA) + checkpoint.data_and_heap.len();
        memory.words[end..index(memory.heap.end()).max(end)].fill([0; 2]);
        checkpoint
            .data_and_heap
            .copy_to(&mut memory.words[index(DATA)..end]);
        checkpoint
            .stack
            .copy_to(&mut memory.words[index(checkpoint.registers.sp)..index(STACK_TOP)]);
        checkpoint.objects.thaw(&mut memory.objects.rows);
        memory.objects.books.clone_from(&checkpoint.books);
        memory.heap.clone_from(&checkpoint.heap);
        memory.locals.clone_from(&checkpoint.locals);
        self.registers.clone_from(&checkpoint.registers);
        self.ending = None;
        self.culprit.set(None);
    }
}
