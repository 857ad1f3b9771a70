//! Makes a netlist smaller without changing what it computes.
//!
//! A simulator spends the same time on a Nand as on any other gate of up to four inputs, so the aim is the fewest
//! gates. This is technology mapping for look-up tables, done greedily. The live nodes are copied in order, and each
//! gate on the way
//!
//! - has constant and repeated inputs folded into its table (constant propagation),
//! - absorbs the gates that feed it, while it still has at most four inputs (collapsing),
//! - vanishes if it has become a constant or a wire, and
//! - is shared with an equal gate, if there is one already (structural hashing).
//!
//! ```text
//! n   = Nand(sel, sel)
//! x   = Nand(a, n)         becomes      out = table(a, b, sel)
//! y   = Nand(b, sel)
//! out = Nand(x, y)
//! ```
//!
//! A gate that has been absorbed by all its readers is dead, and the next round drops it. Only tables are compared,
//! so it does not matter how a Mux or an Xor was written, or what it is called.

use quad_base::IdVec;
use rustc_hash::FxHashMap;

use super::{Gate, Netlist, Node, Signal, live_order};

/// A round counts readers before it starts, so each can find work that the last one made possible.
const MOST_ROUNDS: usize = 6;

pub fn simplify(mut netlist: Netlist) -> Netlist {
    let mut order = live_order(&netlist);
    for _ in 0..MOST_ROUNDS {
        let size_before = order.len();
        netlist = rebuild(&netlist, &order);
        order = live_order(&netlist);
        let dead = netlist.nodes.len() - netlist.source_count - order.len();
        // Another round over a large chip is not worth a gain of a few gates in a thousand.
        if dead <= order.len() / 256 && size_before - order.len() <= order.len() / 256 {
            break;
        }
    }
    netlist
}

fn count_readers(netlist: &Netlist, order: &[Signal]) -> IdVec<Signal, u32> {
    let mut readers = IdVec::filled(0, netlist.nodes.len());
    for root in netlist.roots() {
        readers[root] += 1;
    }
    for &signal in order {
        match netlist.nodes[signal] {
            Node::FlipFlop { next } => readers[next] += 1,
            Node::Gate(gate) => {
                // Nand(x, x) reads x once.
                for &input in gate.canonical().inputs() {
                    readers[input] += 1;
                }
            }
            Node::Source | Node::Read { .. } => {}
        }
    }
    readers
}

fn rebuild(old: &Netlist, order: &[Signal]) -> Netlist {
    let old_readers = count_readers(old, order);
    let mut builder = Builder {
        netlist: Netlist::new(old.input_bit_count()),
        readers: IdVec::filled(0, old.source_count),
        gates: FxHashMap::default(),
    };
    // The sources keep their numbers, and every other live node is given its new one before it is used.
    let mut renamed: IdVec<Signal, Signal> = old.nodes.ids().collect();
    for &signal in order {
        let new = match old.nodes[signal] {
            Node::Gate(gate) => builder.gate(gate.renamed(|input| renamed[input])),
            node => builder.push(node),
        };
        builder.readers[new] += old_readers[signal];
        renamed[signal] = new;
    }
    let mut new = builder.netlist;
    for node in new.nodes.as_mut_slice() {
        if let Node::FlipFlop { next } = node {
            *next = renamed[*next];
        }
    }
    for memory in &old.memories {
        new.memories.push(memory.renamed(|input| renamed[input]));
    }
    new.outputs = old.outputs.iter().map(|&output| renamed[output]).collect();
    new
}

struct Builder {
    netlist: Netlist,
    /// About how many nodes read each one. It only guides choices, so it need not be exact.
    readers: IdVec<Signal, u32>,
    gates: FxHashMap<Gate, Signal>,
}

impl Builder {
    fn push(&mut self, node: Node) -> Signal {
        self.readers.push(0);
        self.netlist.nodes.push(node)
    }

    fn gate(&mut self, gate: Gate) -> Signal {
        /// Keeps a long chain of gates from being walked again by every gate along it.
        const MOST_ABSORBED: usize = 12;
        let mut gate = gate.canonical();
        for _ in 0..MOST_ABSORBED {
            match self.absorb_one(&gate) {
                Some(larger) => gate = larger,
                None => break,
            }
        }
        if let Some(signal) = gate.as_signal() {
            return signal;
        }
        if let Some(&signal) = self.gates.get(&gate) {
            return signal;
        }
        let signal = self.push(Node::Gate(gate));
        self.gates.insert(gate, signal);
        signal
    }

    /// Absorbing a gate is free if it takes no more inputs than before. Otherwise it is worth the inputs only if
    /// nothing else reads that gate, which can then go.
    fn absorb_one(&self, gate: &Gate) -> Option<Gate> {
        let mut best: Option<Gate> = None;
        for &input in gate.inputs() {
            let Node::Gate(inner) = &self.netlist.nodes[input] else {
                continue;
            };
            let Some(merged) = gate.absorbing(input, inner) else {
                continue;
            };
            let width = merged.inputs().len();
            let is_worthwhile = width <= gate.inputs().len() || self.readers[input] <= 1;
            if is_worthwhile && best.is_none_or(|best| width < best.inputs().len()) {
                best = Some(merged);
            }
        }
        best
    }
}
