//! A chip without its hierarchy: one list of one-bit nodes that refer to each other by index.

mod flatten;
mod gate;
mod order;
mod simplify;

use quad_base::{IdVec, define_id};

pub use self::flatten::{Assembled, Flattener};
pub use self::gate::Gate;
pub use self::order::live_order;
use crate::chip::MemoryKind;

define_id! {
    /// The bit that a node gives.
    pub struct Signal;
}

impl Signal {
    pub const FALSE: Signal = Signal::new(0);
    pub const TRUE: Signal = Signal::new(1);
    pub const CLOCK: Signal = Signal::new(2);
    /// The bits of the chip's inputs follow those three.
    const FIRST_INPUT: usize = 3;

    pub fn input(bit: usize) -> Signal {
        Signal::new(Self::FIRST_INPUT + bit)
    }

    pub fn constant(value: bool) -> Signal {
        if value { Signal::TRUE } else { Signal::FALSE }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Node {
    /// A constant, the clock, or an input.
    Source,
    Gate(Gate),
    /// Gives what `next` was at the last tick.
    FlipFlop {
        next: Signal,
    },
    /// One bit of the word that a memory's address selects.
    Read {
        memory: u32,
        bit: u8,
    },
}

#[derive(Debug, Clone)]
pub struct Memory {
    pub kind: MemoryKind,
    /// The bits of `in`, `load` and `address`, as far as it has those.
    pub inputs: Vec<Signal>,
}

#[derive(Debug, Clone)]
pub struct Netlist {
    /// The sources come first.
    pub nodes: IdVec<Signal, Node>,
    pub source_count: usize,
    /// In the order of the parts, depth first.
    pub memories: Vec<Memory>,
    /// The signals that are looked at from outside.
    pub outputs: Vec<Signal>,
}

impl Memory {
    pub fn data(&self) -> &[Signal] {
        if self.kind.is_writable {
            &self.inputs[..16]
        } else {
            &[]
        }
    }

    pub fn load(&self) -> Signal {
        if self.kind.is_writable {
            self.inputs[16]
        } else {
            Signal::FALSE
        }
    }

    pub fn address(&self) -> &[Signal] {
        &self.inputs[self.inputs.len() - usize::from(self.kind.address_bits)..]
    }

    /// The same memory, wired to other signals.
    fn renamed(&self, rename: impl Fn(Signal) -> Signal) -> Memory {
        Memory {
            kind: self.kind,
            inputs: self.inputs.iter().copied().map(rename).collect(),
        }
    }
}

impl Netlist {
    pub fn new(input_bits: usize) -> Netlist {
        let source_count = Signal::FIRST_INPUT + input_bits;
        Netlist {
            nodes: IdVec::filled(Node::Source, source_count),
            source_count,
            memories: Vec::new(),
            outputs: Vec::new(),
        }
    }

    pub fn input_bit_count(&self) -> usize {
        self.source_count - Signal::FIRST_INPUT
    }

    /// The signals that must have settled before this one can.
    pub fn operands(&self, signal: Signal) -> &[Signal] {
        match &self.nodes[signal] {
            Node::Gate(gate) => gate.inputs(),
            Node::Read { memory, .. } => self.memories[*memory as usize].address(),
            Node::Source | Node::FlipFlop { .. } => &[],
        }
    }

    /// The outputs, and what the memories take in.
    pub fn roots(&self) -> impl Iterator<Item = Signal> {
        let memory_inputs = self.memories.iter().flat_map(|memory| &memory.inputs);
        self.outputs.iter().chain(memory_inputs).copied()
    }
}
