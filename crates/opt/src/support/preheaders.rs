//! Gives each loop a *preheader*: one block outside it, which only jumps to its header, and which every way in passes.
//! That is where a pass puts what is to run once before the loop.

use std::rc::Rc;

use quad_ir::analysis::{Analyses, Predecessor};
use quad_ir::{Function, Op, edit};

use super::query;
use crate::Context;

/// Each header's immediate dominator is then its preheader. Gives the analyses, unless there is no loop.
pub fn add_preheaders(function: &mut Function, context: &Context) -> Option<Rc<Analyses>> {
    if !query::may_have_loop(function) {
        return None;
    }
    let analyses = context.analyses(function);
    let loops = analyses.loops();
    if loops.all().is_empty() {
        return None;
    }
    let mut added = Vec::new();
    for (id, found) in loops.all().iter() {
        let is_outside = |from: &&Predecessor| !loops.contains(id, from.block);
        let predecessors = analyses.flow().predecessors(found.header);
        let entries = Vec::from_iter(predecessors.iter().filter(is_outside));
        if let [only] = entries[..]
            && function.terminator_op(only.block) == Op::Jump
        {
            continue;
        }
        let preheader = edit::add_forwarder(function, found.header);
        for entry in entries {
            function.edges[entry.edge].target = preheader;
        }
        added.push((preheader, found.header));
    }
    if added.is_empty() {
        return Some(analyses);
    }
    edit::insert_before(function, added);
    Some(context.analyses(function))
}
