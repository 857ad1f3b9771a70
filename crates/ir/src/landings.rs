//! Prepares computed gotos and `asm goto`, whose edges cannot carry arguments.
//!
//! Each such edge gets a *landing*: a block that nothing else reaches, and which only jumps on. It never needs a parameter,
//! and its own jump can carry any. Later passes keep it so. This is the splitting of critical edges.
//!
//! An interpreter with n indirect jumps to n labels has n² edges. So all the jumps go to one block that does the jumping,
//! which leaves 2n. That is known as factoring computed gotos.
//!
//! ```text
//! a, b ⇒ x, y      becomes      a, b → dispatch ⇒ x', y'      x' → x      y' → y
//! ```

use quad_base::IdVec;

use crate::{BlockId, Edge, Function, Op, Type, Value, ValueList, edit};

/// Says whether it has changed the function. Doing it twice does no harm.
pub fn add_landings(function: &mut Function) -> bool {
    // Each landing, with the block that it leads to.
    let mut landings = Vec::new();
    let mut jumps = Vec::new();
    for block in function.layout.clone() {
        match function.terminator_op(block) {
            Op::IndirectJump(address) => jumps.push((block, address)),
            Op::AsmGoto { .. } => {
                for edge in function.blocks[block].edges.iter() {
                    let target = function.edges[edge].target;
                    let landing = edit::add_forwarder(function, target);
                    function.edges[edge].target = landing;
                    landings.push((landing, target));
                }
            }
            _ => {}
        }
    }
    if jumps.is_empty() {
        let has_changed = !landings.is_empty();
        edit::insert_before(function, landings);
        return has_changed;
    }
    let edges = land_labels(function, &mut landings);
    factor(function, &jumps, &edges);
    edit::insert_before(function, landings);
    edit::remove_unreachable(function);
    true
}

/// Moves each label to a landing, and gives an edge to each of those.
fn land_labels(function: &mut Function, landings: &mut Vec<(BlockId, BlockId)>) -> Vec<Edge> {
    let mut landing_of: IdVec<BlockId, Option<BlockId>> =
        IdVec::filled(None, function.blocks.len());
    let mut edges = Vec::new();
    for position in 0..function.labels.len() {
        let (_, target) = function.labels[position];
        function.labels[position].1 = *landing_of[target].get_or_insert_with(|| {
            let landing = edit::add_forwarder(function, target);
            landings.push((landing, target));
            edges.push(Edge {
                target: landing,
                args: ValueList::EMPTY,
            });
            landing
        });
    }
    edges
}

/// Makes each indirect jump pass its address to one new block, which has the `edges`.
fn factor(function: &mut Function, jumps: &[(BlockId, Value)], edges: &[Edge]) {
    let (first, _) = jumps[0];
    let loc = function.insts[function.terminator(first)].loc;
    let dispatch = edit::add_block(function, &[Type::Ptr], loc);
    let jump = Op::IndirectJump(function.params_of(dispatch)[0]);
    edit::fill_block(function, dispatch, &[], jump, edges, loc);
    function.layout.push(dispatch);
    for &(block, address) in jumps {
        let args = function.operands.push_all([address]);
        let edge = function.edges.push(Edge {
            target: dispatch,
            args,
        });
        edit::jump_along(function, block, edge);
    }
}
