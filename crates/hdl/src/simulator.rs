//! Runs a netlist, a cycle at a time. This is levelised, or compiled-code, simulation.
//!
//! Every signal is a byte in one array. The gates are sorted by level, which is the length of the longest way to them
//! from an input or a flip-flop, so one pass over them settles the whole circuit:
//!
//! ```text
//! values:  0 1 clk | inputs | flip-flops | level 1 gates, words read from memories | level 2 gates | ...
//! ```
//!
//! The pass has no branch that depends on the data, and the gates of one level do not depend on each other, so the
//! processor works on several at once. It is skipped when nothing has changed since the last one.
//!
//! Time has two edges. At a tick, each flip-flop and memory takes its input. At the tock, it shows what it took.

use std::ops::Range;

use quad_base::IdVec;

use crate::chip::MemoryKind;
use crate::netlist::{Netlist, Node, Signal, live_order};

/// An index into the array of values.
type Slot = u32;

const WORD_BITS: usize = 16;

struct Gate {
    inputs: [Slot; 4],
    table: u16,
}

/// Some gates, whose outputs lie one after another, and then perhaps a memory that is read.
struct Stage {
    gates: Range<usize>,
    first_output: usize,
    memory: Option<usize>,
}

pub struct Memory {
    pub kind: MemoryKind,
    words: Vec<u16>,
    address: Vec<Slot>,
    data: Vec<Slot>,
    load: Slot,
    /// The address at the last pass.
    selected: usize,
    /// An address and a word, from the tick until the tock.
    pending: Option<(usize, u16)>,
}

pub struct Simulator {
    values: Vec<u8>,
    gates: Vec<Gate>,
    stages: Vec<Stage>,
    flip_flops: Range<usize>,
    flip_flop_inputs: Vec<Slot>,
    /// What the flip-flops took at the last tick.
    latched: Vec<u8>,
    memories: Vec<Memory>,
    outputs: Vec<Slot>,
    uses_clock: bool,
    is_settled: bool,
    changes: u64,
    work: u64,
}

impl Memory {
    pub fn words(&self) -> &[u16] {
        &self.words
    }

    /// What a word holds, or is about to.
    pub fn word(&self, address: usize) -> u16 {
        match self.pending {
            Some((written, word)) if written == address => word,
            _ => self.words[address],
        }
    }

    pub fn selected(&self) -> usize {
        self.selected
    }

    pub fn pending(&self) -> Option<(usize, u16)> {
        self.pending
    }
}

fn gather(values: &[u8], slots: &[Slot]) -> u16 {
    let mut word = 0;
    for &slot in slots.iter().rev() {
        word = word << 1 | u16::from(values[slot as usize]);
    }
    word
}

fn scatter(word: u16, values: &mut [u8]) {
    for (bit, value) in values.iter_mut().enumerate() {
        *value = u8::from(word & 1 << bit != 0);
    }
}

/// The gates and the first bit read from each memory, by level.
fn schedule(netlist: &Netlist, order: &[Signal]) -> Vec<Signal> {
    let mut levels = IdVec::filled(0_u32, netlist.nodes.len());
    let mut is_read = vec![false; netlist.memories.len()];
    let mut steps = Vec::new();
    for &signal in order {
        match netlist.nodes[signal] {
            Node::Source | Node::FlipFlop { .. } => continue,
            Node::Gate(_) => steps.push(signal),
            Node::Read { memory, .. } => {
                if !is_read[memory as usize] {
                    is_read[memory as usize] = true;
                    steps.push(signal);
                }
            }
        }
        let operands = netlist.operands(signal).iter();
        levels[signal] = 1 + operands.map(|&operand| levels[operand]).max().unwrap_or(0);
    }
    steps.sort_by_key(|&signal| levels[signal]);
    steps
}

/// The slot of each live signal, and how many slots there are.
fn assign_slots(
    netlist: &Netlist,
    order: &[Signal],
    flip_flops: &[(Signal, Signal)],
    steps: &[Signal],
) -> (IdVec<Signal, Slot>, usize) {
    let mut slots: IdVec<Signal, Slot> = (0..netlist.nodes.len() as Slot).collect();
    let mut words = vec![0; netlist.memories.len()];
    let mut count = netlist.source_count;
    for &signal in flip_flops.iter().map(|(signal, _)| signal).chain(steps) {
        slots[signal] = count as Slot;
        if let Node::Read { memory, .. } = netlist.nodes[signal] {
            words[memory as usize] = count as Slot;
            count += WORD_BITS;
        } else {
            count += 1;
        }
    }
    for &signal in order {
        if let Node::Read { memory, bit } = netlist.nodes[signal] {
            slots[signal] = words[memory as usize] + Slot::from(bit);
        }
    }
    (slots, count)
}

impl Simulator {
    /// All state starts at 0, and the circuit has settled.
    pub fn new(netlist: &Netlist) -> Simulator {
        let order = live_order(netlist);
        let mut flip_flops = Vec::new();
        for &signal in &order {
            if let Node::FlipFlop { next } = netlist.nodes[signal] {
                flip_flops.push((signal, next));
            }
        }
        let steps = schedule(netlist, &order);
        let (slots, slot_count) = assign_slots(netlist, &order, &flip_flops, &steps);
        let slots_of = |signals: &[Signal]| signals.iter().map(|&signal| slots[signal]).collect();
        let memories = netlist.memories.iter().map(|memory| Memory {
            kind: memory.kind,
            words: vec![0; 1 << memory.kind.address_bits],
            address: slots_of(memory.address()),
            data: slots_of(memory.data()),
            load: slots[memory.load()],
            selected: 0,
            pending: None,
        });
        let mut simulator = Simulator {
            values: vec![0; slot_count],
            gates: Vec::new(),
            stages: Vec::new(),
            flip_flops: netlist.source_count..netlist.source_count + flip_flops.len(),
            flip_flop_inputs: flip_flops.iter().map(|&(_, next)| slots[next]).collect(),
            latched: vec![0; flip_flops.len()],
            memories: memories.collect(),
            outputs: slots_of(&netlist.outputs),
            uses_clock: false,
            is_settled: false,
            changes: 0,
            work: 0,
        };
        simulator.add_stages(netlist, &steps, &slots);
        let reads_clock = |&signal: &Signal| netlist.operands(signal).contains(&Signal::CLOCK);
        simulator.uses_clock = steps.iter().any(reads_clock);
        simulator.values[Signal::TRUE.index()] = 1;
        simulator.values[Signal::CLOCK.index()] = 1;
        simulator.settle();
        simulator
    }

    fn add_stages(&mut self, netlist: &Netlist, steps: &[Signal], slots: &IdVec<Signal, Slot>) {
        let mut first_output = self.flip_flops.end;
        for run in steps.split_inclusive(|&step| matches!(netlist.nodes[step], Node::Read { .. })) {
            let first_gate = self.gates.len();
            let mut read = None;
            for &signal in run {
                match netlist.nodes[signal] {
                    Node::Gate(gate) => self.gates.push(Gate {
                        inputs: gate.padded_inputs().map(|input| slots[input]),
                        table: gate.table,
                    }),
                    Node::Read { memory, .. } => read = Some(memory as usize),
                    Node::Source | Node::FlipFlop { .. } => {}
                }
            }
            self.stages.push(Stage {
                gates: first_gate..self.gates.len(),
                first_output,
                memory: read,
            });
            first_output += self.gates.len() - first_gate + WORD_BITS;
        }
    }

    /// Lets every change reach the outputs.
    pub fn settle(&mut self) {
        if self.is_settled {
            return;
        }
        self.is_settled = true;
        self.work += self.values.len() as u64;
        let values = &mut self.values[..];
        for stage in &self.stages {
            let mut output = stage.first_output;
            for gate in &self.gates[stage.gates.clone()] {
                let value = |input: usize| u32::from(values[gate.inputs[input] as usize]);
                let row = value(0) + 2 * value(1) + 4 * (value(2) + 2 * value(3));
                values[output] = (u32::from(gate.table) >> row & 1) as u8;
                output += 1;
            }
            if let Some(memory) = stage.memory {
                let memory = &mut self.memories[memory];
                memory.selected = gather(values, &memory.address).into();
                let word = memory.words[memory.selected];
                scatter(word, &mut values[output..output + WORD_BITS]);
            }
        }
    }

    pub fn tick(&mut self) {
        self.set_clock(0);
        self.settle();
        self.work += (self.latched.len() + self.memories.len()) as u64;
        for (latched, &input) in self.latched.iter_mut().zip(&self.flip_flop_inputs) {
            *latched = self.values[input as usize];
        }
        for memory in &mut self.memories {
            if self.values[memory.load as usize] != 0 {
                let address = gather(&self.values, &memory.address);
                memory.pending = Some((address.into(), gather(&self.values, &memory.data)));
            }
        }
    }

    pub fn tock(&mut self) {
        let state = &mut self.values[self.flip_flops.clone()];
        let mut has_changed = *state != *self.latched;
        state.copy_from_slice(&self.latched);
        for memory in &mut self.memories {
            if let Some((address, word)) = memory.pending.take() {
                has_changed |= memory.words[address] != word;
                memory.words[address] = word;
            }
        }
        if has_changed {
            self.note_change();
        }
        self.set_clock(1);
        self.settle();
    }

    fn set_clock(&mut self, level: u8) {
        self.values[Signal::CLOCK.index()] = level;
        if self.uses_clock {
            self.is_settled = false;
        }
    }

    fn note_change(&mut self) {
        self.is_settled = false;
        self.changes += 1;
    }

    /// Sets up to 16 of the chip's input bits.
    pub fn set_input(&mut self, bits: Range<usize>, word: u16) {
        let mut new = [0; WORD_BITS];
        scatter(word, &mut new);
        let first = Signal::input(bits.start).index();
        let old = &mut self.values[first..first + bits.len()];
        if *old != new[..bits.len()] {
            old.copy_from_slice(&new[..bits.len()]);
            self.note_change();
        }
    }

    /// Up to 16 of the netlist's outputs.
    pub fn output(&self, bits: Range<usize>) -> u16 {
        gather(&self.values, &self.outputs[bits])
    }

    pub fn memories(&self) -> &[Memory] {
        &self.memories
    }

    /// The first memory of this name.
    pub fn find_memory(&self, name: &str) -> Option<usize> {
        self.memories
            .iter()
            .position(|memory| memory.kind.name == name)
    }

    /// Sets a word from outside. That wins over a write that is under way.
    pub fn set_word(&mut self, memory: usize, address: usize, word: u16) {
        let memory = &mut self.memories[memory];
        memory.pending.take_if(|(written, _)| *written == address);
        if memory.words[address] != word {
            memory.words[address] = word;
            self.note_change();
        }
    }

    /// Replaces all of a memory's words, with zeros after those given, and lets the circuit settle.
    pub fn fill(&mut self, memory: usize, words: &[u16]) {
        let contents = &mut self.memories[memory].words;
        contents.fill(0);
        contents[..words.len()].copy_from_slice(words);
        self.note_change();
        self.settle();
    }

    pub fn flip_flop_values(&self) -> &[u8] {
        &self.values[self.flip_flops.clone()]
    }

    /// Whether its outputs depend on more than its inputs.
    pub fn has_state(&self) -> bool {
        let shows_clock = self.outputs.contains(&(Signal::CLOCK.index() as Slot));
        !self.flip_flops.is_empty() || !self.memories.is_empty() || self.uses_clock || shows_clock
    }

    /// The gates that are left after simplifying.
    pub fn gate_count(&self) -> usize {
        self.gates.len()
    }

    /// How often an input or some state has changed.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// How many signals have been computed.
    pub fn work(&self) -> u64 {
        self.work
    }
}
