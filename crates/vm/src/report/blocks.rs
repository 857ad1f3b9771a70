//! The blocks of the heap, and where pointers lead, for a picture of memory.

use quad_ir::Typed;

use super::{Narrator, Place};
use crate::bytecode::{Operation, Pc};
use crate::memory::objects::{Object, Origin};

#[derive(Debug, Clone, Copy)]
pub struct Block {
    /// It stays the same when the block is freed, and a later block at the same address has another.
    pub id: u64,
    /// Blocks that are sorted by this never change places.
    pub rank: u32,
    pub address: u64,
    pub size: u64,
    pub is_freed: bool,
    /// A freed block keeps its bytes until its room is used again.
    pub has_contents: bool,
    /// The call that allocated it, and that one's caller. They are zero for what the program was started with.
    pub site: [u32; 2],
}

/// What a pointer points to.
#[derive(Debug, Clone, Copy)]
pub struct Pointee {
    pub address: u64,
    /// Missing for a variable.
    pub block: Option<Block>,
}

impl<'a> Narrator<'a> {
    /// Those that are in use.
    pub fn blocks(self) -> Vec<Block> {
        let objects = self.memory.heap_objects();
        objects.filter_map(|object| self.block(object)).collect()
    }

    fn block(self, object: &Object) -> Option<Block> {
        let site = match object.origin {
            Origin::Heap([call, caller, _]) => [call, caller],
            Origin::Provided => [0, 0],
            _ => return None,
        };
        let id = object.pointer().key();
        let header = self.memory.heap.header_of(object.start);
        Some(Block {
            id,
            rank: object.row(),
            address: object.start.into(),
            size: object.size.into(),
            is_freed: !object.is_live(),
            has_contents: header.is_some_and(|header| self.memory.word(header).key() == id),
            site,
        })
    }

    /// Where the pointer at `address` leads, if that is a live object or a freed block.
    pub fn pointee(self, address: u64) -> Option<Pointee> {
        let pointer = self.machine.identified(self.pointer_at(address)?);
        if !pointer.has_identity() {
            return None;
        }
        let object = self.memory.objects.remains(pointer)?;
        let block = self.block(object);
        if block.is_none() && !(object.is_live() && object.holds(pointer.bits, 1)) {
            return None;
        }
        Some(Pointee {
            address: pointer.bits,
            block,
        })
    }

    /// Where a block was allocated, and what it holds if its address went straight into a variable.
    pub fn allocation(self, call: Pc) -> Option<(Place, Option<Typed<'a>>)> {
        if call == 0 {
            return None;
        }
        let mut result = self.image.code[call as usize].to;
        // A pointer to a struct with an array in it takes one more instruction to get there.
        let next = self.image.code[call as usize + 1];
        if self.image.meanings[call as usize + 1].operation == Operation::Unbound
            && next.left == result
        {
            result = next.to;
        }
        let receiver = self.image.local_in(self.image.function_at(call), result);
        let ty = receiver.and_then(|local| self.typed(local.unit, local.source_type)?.pointee());
        Some((self.image.place_of(call), ty))
    }
}
