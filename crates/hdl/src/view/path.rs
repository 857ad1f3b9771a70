//! Finds the critical path: the most Nands that a signal passes within one cycle, which bounds a real chip's clock.
//!
//! It starts at an input or at some state, and ends at an output or at some state. In a graph without loops, the
//! longest way to a node is one more than the longest way to any of its operands, so one pass in topological order
//! gives them all. The path is then read backwards from the deepest end, and told in terms of the chip's own parts.

use quad_base::{IdVec, Listing, Span, counted};
use rustc_hash::FxHashMap;

use super::add_table;
use crate::chip::{Chip, ChipId, Chips};
use crate::netlist::{Assembled, Flattener, Netlist, Node, Signal, live_order};

pub fn add(listing: &mut Listing, chips: &Chips, id: ChipId) {
    let chip = &chips[id];
    let assembled = Flattener::literal(chips, id);
    let (depths, path) = longest_path(&assembled.netlist);
    let Some(&end) = path.last() else {
        return;
    };
    let names = wire_names(chip, &assembled);
    let wire = |signal: Signal| names.get(&signal).map_or("(its state)", String::as_str);
    let part_of = |signal: Signal| {
        let parts = &assembled.parts;
        let after = parts.partition_point(|part| part.first_node <= signal.index());
        after.checked_sub(1)
    };
    let mut rows = Vec::new();
    let is_one_visit = |&from: &Signal, &to: &Signal| part_of(from) == part_of(to);
    for visit in path.chunk_by(is_one_visit) {
        let last = visit[visit.len() - 1];
        let (name, span) = match part_of(last) {
            Some(_) if chip.is_built_in => continue,
            Some(part) => {
                let part = &chip.parts()[part];
                (chips[part.chip].name.clone(), part.span)
            }
            None if last == path[0] => ("(start)".into(), Span::default()),
            None => (chip.name.clone(), chip.span),
        };
        rows.push(([name, wire(last).into(), depths[last].to_string()], span));
    }
    let title = format!("longest path: {}", counted(depths[end], "Nand"));
    // After a blank row.
    let heading = listing.rows.len() + 1;
    add_table(listing, title, ["through", "to", "nands_so_far"], rows);
    listing.rows[heading].field("longest_path", depths[end]);
}

/// The most Nands on any way to each signal, and the signals of the longest way of all.
fn longest_path(netlist: &Netlist) -> (IdVec<Signal, u32>, Vec<Signal>) {
    let mut depths = IdVec::filled(0, netlist.nodes.len());
    let mut ends: Vec<_> = netlist.roots().collect();
    for signal in live_order(netlist) {
        let operands = netlist.operands(signal).iter();
        depths[signal] = operands.map(|&operand| depths[operand]).max().unwrap_or(0);
        match netlist.nodes[signal] {
            Node::Gate(_) => depths[signal] += 1,
            Node::FlipFlop { next } => ends.push(next),
            Node::Source | Node::Read { .. } => {}
        }
    }
    // Among equals, anything is a better start than a constant.
    let deepest = |signals: &[Signal]| {
        let rank = |signal: &Signal| (depths[*signal], *signal > Signal::TRUE);
        signals.iter().copied().rev().max_by_key(rank)
    };
    let mut path = Vec::new();
    let mut next = deepest(&ends);
    while let Some(signal) = next {
        path.push(signal);
        next = deepest(netlist.operands(signal));
    }
    path.reverse();
    (depths, path)
}

/// The first pin of the chip that carries each signal.
fn wire_names(chip: &Chip, assembled: &Assembled) -> FxHashMap<Signal, String> {
    let mut names = FxHashMap::default();
    names.insert(Signal::FALSE, "false".into());
    names.insert(Signal::TRUE, "true".into());
    names.insert(Signal::CLOCK, "clk".into());
    for pin in chip.pins.iter() {
        for (bit, &signal) in assembled.pins[pin.bits()].iter().enumerate() {
            names.entry(signal).or_insert_with(|| match pin.width {
                1 => pin.name.clone(),
                _ => format!("{}[{bit}]", pin.name),
            });
        }
    }
    names
}
