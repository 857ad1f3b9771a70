//! Tidies the graph of blocks. Jack's `if` and `while` leave many jumps to jumps, and folding leaves branches that always
//! go one way.
//!
//! ```text
//! A: x = 1; if 0 goto B else C
//! B: ...                           becomes       A: x = 1; y = 2
//! C: goto D
//! D: y = 2
//! ```
//!
//! The steps are known as jump threading, branch folding, block merging and unreachable-code elimination.

use quad_base::IdVec;

use super::expr::Expr;
use super::ir::{BlockId, ENTRY, Exit, Function};

/// How many empty blocks a jump is followed through. They may form a loop.
const MOST_HOPS: usize = 16;

pub fn tidy(function: &mut Function) {
    shorten_exits(function);
    let mut entrances = entrances(function);
    merge_blocks(function, &mut entrances);
    drop_unreached_blocks(function, &entrances);
}

fn shorten_exits(function: &mut Function) {
    for id in function.blocks.ids().rev() {
        let mut exit = std::mem::take(&mut function.blocks[id].exit);
        for target in exit.successors_mut() {
            *target = destination(function, *target);
        }
        function.blocks[id].exit = match exit {
            Exit::Branch(Expr::Constant(0), [_, other]) => Exit::Jump(other),
            Exit::Branch(Expr::Constant(_), [taken, _]) => Exit::Jump(taken),
            Exit::Branch(_, [taken, other]) if taken == other => Exit::Jump(taken),
            exit => exit,
        };
    }
}

/// Where a jump to `block` ends up, past any empty blocks.
fn destination(function: &Function, mut block: BlockId) -> BlockId {
    for _ in 1..MOST_HOPS {
        match function.blocks[block].exit {
            Exit::Jump(next) if function.blocks[block].statements.is_empty() => block = next,
            _ => break,
        }
    }
    block
}

/// A block that only one jump leads to becomes part of the block that jumps.
fn merge_blocks(function: &mut Function, entrances: &mut IdVec<BlockId, u32>) {
    for id in function.blocks.ids() {
        while let Exit::Jump(next) = function.blocks[id].exit
            && entrances[id] > 0
            && entrances[next] == 1
            && next != id
        {
            let next_block = std::mem::take(&mut function.blocks[next]);
            entrances[next] = 0;
            let block = &mut function.blocks[id];
            block.statements.extend(next_block.statements);
            block.exit = next_block.exit;
            block.commands = next_block.commands;
        }
    }
}

fn drop_unreached_blocks(function: &mut Function, entrances: &IdVec<BlockId, u32>) {
    let mut kept = IdVec::new();
    let mut new_ids = IdVec::filled(ENTRY, function.blocks.len());
    for id in function.blocks.ids() {
        if entrances[id] > 0 {
            new_ids[id] = kept.push(std::mem::take(&mut function.blocks[id]));
        }
    }
    for block in kept.as_mut_slice() {
        for target in block.exit.successors_mut() {
            *target = new_ids[*target];
        }
    }
    function.blocks = kept;
}

/// The number of ways into each block, from blocks that can be reached.
fn entrances(function: &Function) -> IdVec<BlockId, u32> {
    let mut entrances = IdVec::filled(0, function.blocks.len());
    let mut pending = Vec::from_iter(function.blocks.ids().next());
    while let Some(block) = pending.pop() {
        entrances[block] += 1;
        if entrances[block] == 1 {
            pending.extend(function.blocks[block].exit.successors());
        }
    }
    entrances
}
