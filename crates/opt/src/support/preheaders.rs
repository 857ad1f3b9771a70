//! Gives each loop one way in: a block that only jumps to its header.

use quad_ir::Function;
use quad_ir::analysis::{ControlFlow, Dominators, Loops};

use super::{edit, query};

/// Each header's immediate dominator is then its preheader. Gives the analyses, unless there is no loop.
pub fn add_preheaders(function: &mut Function) -> Option<(ControlFlow, Dominators, Loops)> {
    if !query::may_have_loop(function) {
        return None;
    }
    let mut flow = ControlFlow::of(function);
    let mut dominators = Dominators::of(&flow);
    let mut loops = Loops::of(&flow, &dominators);
    let mut added = Vec::new();
    for (id, found) in loops.all().iter() {
        let entries = Vec::from_iter(
            flow.predecessors(found.header)
                .iter()
                .filter(|from| !loops.contains(id, from.block)),
        );
        if !matches!(entries[..], [only] if function.terminator_op(only.block) == quad_ir::Op::Jump)
        {
            let preheader = edit::add_forwarder(function, found.header);
            entries
                .iter()
                .for_each(|entry| function.edges[entry.edge].target = preheader);
            added.push((preheader, found.header));
        }
    }
    if !added.is_empty() {
        edit::insert_before(function, added);
        flow.compute(function);
        dominators.compute(&flow);
        loops.compute(&flow, &dominators);
    }
    (!loops.all().is_empty()).then_some((flow, dominators, loops))
}
