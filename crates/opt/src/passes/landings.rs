//! Prepares computed gotos and `asm goto`, whose edges cannot carry arguments.
//!
//! All indirect jumps become one, and each such edge gets a landing block that nothing else reaches. Later passes
//! keep it so, and therefore never need a parameter there.

use quad_base::IdVec;
use quad_ir::{BlockId, Edge, Function, Op, Type, ValueList};

use crate::Context;
use crate::support::edit;

pub fn run(function: &mut Function, _: &Context) -> bool {
    let (mut landings, mut jumps) = (Vec::new(), Vec::new());
    for block in function.layout.clone() {
        match function.terminator_op(block) {
            Op::IndirectJump(address) => jumps.push((block, address)),
            Op::AsmGoto { .. } => {
                for edge in function.blocks[block].edges.iter() {
                    let target = function.edges[edge].target;
                    function.edges[edge].target = edit::add_forwarder(function, target);
                    landings.push((function.edges[edge].target, target));
                }
            }
            _ => {}
        }
    }
    if let Some(&(first, _)) = jumps.first() {
        let mut landing_of: IdVec<BlockId, Option<BlockId>> =
            IdVec::filled(None, function.blocks.len());
        let mut edges = Vec::new();
        for position in 0..function.labels.len() {
            let target = function.labels[position].1;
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
        let loc = function.insts[function.terminator(first)].loc;
        let dispatch = edit::add_block(function, &[Type::Ptr], loc);
        edit::fill_block(
            function,
            dispatch,
            &[],
            Op::IndirectJump(function.params_of(dispatch)[0]),
            &edges,
            loc,
        );
        function.layout.push(dispatch);
        for &(block, address) in &jumps {
            let args = function.operands.push_all([address]);
            let edge = function.edges.push(Edge {
                target: dispatch,
                args,
            });
            edit::jump_along(function, block, edge);
        }
    }
    let has_changed = !landings.is_empty() || !jumps.is_empty();
    edit::insert_before(function, landings);
    if !jumps.is_empty() {
        edit::remove_unreachable(function);
    }
    has_changed
}
