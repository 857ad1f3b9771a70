//! Tidies the graph of blocks: decides constant branches, skips empty blocks, and joins or drops what it can.

use quad_base::IdVec;

use super::expr::Expr;
use super::ir::{BlockId, ENTRY, Exit, Function};

/// How many empty blocks a jump is followed through. They may form a loop.
const MOST_HOPS: usize = 16;

pub fn tidy(function: &mut Function) {
    for id in function.blocks.ids().rev() {
        let mut exit = std::mem::take(&mut function.blocks[id].exit);
        exit.successors_mut()
            .iter_mut()
            .for_each(|target| *target = destination(function, *target));
        function.blocks[id].exit = match exit {
            Exit::Branch(Expr::Constant(value), targets) => {
                Exit::Jump(targets[usize::from(value == 0)])
            }
            Exit::Branch(_, [taken, other]) if taken == other => Exit::Jump(taken),
            exit => exit,
        };
    }
    let mut entrances = entrances(function);
    for id in function.blocks.ids() {
        while let Exit::Jump(next) = function.blocks[id].exit
            && entrances[id] > 0
            && entrances[next] == 1
            && next != id
        {
            let (next_block, block) = (
                std::mem::take(&mut function.blocks[next]),
                &mut function.blocks[id],
            );
            block.statements.extend(next_block.statements);
            (block.exit, block.commands, entrances[next]) =
                (next_block.exit, next_block.commands, 0);
        }
    }
    let mut kept = IdVec::new();
    let blocks = std::mem::take(&mut function.blocks)
        .into_vec()
        .into_iter()
        .zip(entrances.as_slice());
    let new_ids: IdVec<BlockId, _> = blocks
        .map(|(block, &entrances)| {
            if entrances > 0 {
                kept.push(block)
            } else {
                ENTRY
            }
        })
        .collect();
    for block in kept.as_mut_slice() {
        block
            .exit
            .successors_mut()
            .iter_mut()
            .for_each(|target| *target = new_ids[*target]);
    }
    function.blocks = kept;
}

fn destination(function: &Function, start: BlockId) -> BlockId {
    let hop = |&id: &BlockId| match function.blocks[id].exit {
        Exit::Jump(next) if function.blocks[id].statements.is_empty() => Some(next),
        _ => None,
    };
    std::iter::successors(Some(start), hop)
        .take(MOST_HOPS)
        .last()
        .unwrap_or(start)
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
