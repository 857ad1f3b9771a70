//! Orders the nodes so that one pass settles them all, and leaves out those that nothing depends on.
//!
//! This is a topological sort by depth-first search from the roots: a node is listed once its operands have been.
//! A flip-flop has no operands, since its output is last cycle's input. That input becomes another root, which is
//! what lets the search end in a circuit with feedback. The checker has refused every other kind of loop.

use quad_base::IdVec;

use super::{Netlist, Node, Signal};

/// Every node that the roots depend on, now or in a later cycle, except the sources.
pub fn live_order(netlist: &Netlist) -> Vec<Signal> {
    let mut is_seen = IdVec::filled(false, netlist.nodes.len());
    is_seen.as_mut_slice()[..netlist.source_count].fill(true);
    let mut order = Vec::new();
    let mut roots: Vec<_> = netlist.roots().collect();
    // The way down from a root: each node, and how many of its operands have been visited.
    let mut path: Vec<(Signal, usize)> = Vec::new();
    let mut next_root = 0;
    while let Some(&root) = roots.get(next_root) {
        next_root += 1;
        if !is_seen[root] {
            is_seen[root] = true;
            path.push((root, 0));
        }
        while let Some((signal, visited)) = path.pop() {
            if let Some(&operand) = netlist.operands(signal).get(visited) {
                path.push((signal, visited + 1));
                if !is_seen[operand] {
                    is_seen[operand] = true;
                    path.push((operand, 0));
                }
                continue;
            }
            order.push(signal);
            if let Node::FlipFlop { next } = netlist.nodes[signal] {
                roots.push(next);
            }
        }
    }
    order
}
