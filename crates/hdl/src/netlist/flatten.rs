//! Replaces every part by its own parts, until only gates, flip-flops and memories are left. This is known as
//! flattening, or elaboration.
//!
//! It works from the bottom up. Each kind of chip is flattened and simplified once, and a chip that uses it gets a
//! copy of that netlist for each use, with the inputs replaced by whatever they are wired to:
//!
//! ```text
//! Not:  3 = in                 CHIP And { IN a, b; OUT out; PARTS:      And:  3 = a, 4 = b
//!       4 = Nand(3, 3)             Nand(a=a, b=b, out=n);                     5 = Nand(3, 4)
//!                                  Not(in=n, out=out); }                      6 = Nand(5, 5)
//! ```
//!
//! So the Mux in a RAM16K is worked out once, not half a million times. A wire is not a node: it is another name for
//! the node that drives it.

use quad_base::IdVec;

use super::simplify::simplify;
use super::{Gate, Memory, Netlist, Node, Signal};
use crate::chip::{Body, Chip, ChipId, Chips, MemoryKind, Part, Role, Wire};

/// One chip's netlist, in which the parts can still be told apart.
pub struct Assembled {
    pub netlist: Netlist,
    /// The bits of all the chip's pins, internal ones too.
    pub pins: Vec<Signal>,
    pub parts: Vec<Instance>,
}

/// Where the copy of one part lies.
pub struct Instance {
    /// The bits of its inputs, and then of its outputs.
    pub pins: Vec<Signal>,
    pub first_node: usize,
}

pub struct Flattener<'a> {
    chips: &'a Chips,
    simplifies: bool,
    /// The netlist of each chip that is needed as a part.
    templates: IdVec<ChipId, Option<Netlist>>,
}

impl Assembled {
    /// The smallest netlist that gives these signals as its outputs.
    pub fn observing(mut self, outputs: Vec<Signal>) -> Netlist {
        self.netlist.outputs = outputs;
        simplify(self.netlist)
    }
}

impl<'a> Flattener<'a> {
    /// Each part is simplified. The chip as a whole is not yet.
    pub fn simplified(chips: &'a Chips, top: ChipId) -> Assembled {
        Self::flatten(chips, top, true)
    }

    /// Every Nand is kept.
    pub fn literal(chips: &'a Chips, top: ChipId) -> Assembled {
        Self::flatten(chips, top, false)
    }

    fn flatten(chips: &'a Chips, top: ChipId, simplifies: bool) -> Assembled {
        let mut flattener = Flattener {
            chips,
            simplifies,
            templates: IdVec::filled(None, chips.len()),
        };
        // The last chip that has each one as a part.
        let mut last_user = IdVec::filled(None, chips.len());
        for id in chips.ids().rev() {
            if id == top || last_user[id].is_some() {
                for part in chips[id].parts() {
                    last_user[part.chip].get_or_insert(id);
                }
            }
        }
        for id in chips.ids().filter(|&id| last_user[id].is_some()) {
            flattener.add_template(id);
            for part in chips[id].parts() {
                if last_user[part.chip] == Some(id) {
                    flattener.templates[part.chip] = None;
                }
            }
        }
        flattener.assemble(&chips[top])
    }

    fn add_template(&mut self, id: ChipId) {
        let mut netlist = self.assemble(&self.chips[id]).netlist;
        if self.simplifies {
            netlist = simplify(netlist);
        }
        self.templates[id] = Some(netlist);
    }

    fn template(&self, part: &Part) -> &Netlist {
        self.templates[part.chip]
            .as_ref()
            .expect("a chip's parts are flattened before it")
    }

    fn assemble(&self, chip: &Chip) -> Assembled {
        let input_bits = chip.pins.input_bit_count();
        let mut assembled = Assembled {
            netlist: Netlist::new(input_bits),
            pins: (0..input_bits).map(Signal::input).collect(),
            parts: Vec::new(),
        };
        let Assembled { netlist, pins, .. } = &mut assembled;
        match &chip.body {
            Body::Nand => pins.push(netlist.nodes.push(Node::Gate(Gate::nand(pins[0], pins[1])))),
            Body::FlipFlop => pins.push(netlist.nodes.push(Node::FlipFlop { next: pins[0] })),
            Body::Memory(kind) => add_memory(netlist, pins, *kind),
            Body::Parts { parts, order } => {
                // A bit that nothing drives is 0.
                pins.resize(chip.pins.bit_count(), Signal::FALSE);
                self.add_parts(&mut assembled, chip, parts, order);
            }
        }
        for pin in chip.pins.with_role(Role::Output) {
            let bits = &assembled.pins[pin.bits()];
            assembled.netlist.outputs.extend_from_slice(bits);
        }
        assembled
    }

    fn add_parts(&self, assembled: &mut Assembled, chip: &Chip, parts: &[Part], order: &[usize]) {
        let mut first_node = assembled.netlist.nodes.len();
        for part in parts {
            let template = self.template(part);
            let bit_count = template.input_bit_count() + template.outputs.len();
            assembled.parts.push(Instance {
                pins: vec![Signal::FALSE; bit_count],
                first_node,
            });
            first_node += template.nodes.len() - template.source_count;
        }
        assembled.netlist.nodes.reserve(first_node);

        // Most outputs are nodes of the part's own, whose numbers are now known, feedback or not. The others are
        // inputs passed straight through, and those are right once the parts have been visited in order.
        for index in (0..parts.len()).chain(order.iter().copied()) {
            let instance = &mut assembled.parts[index];
            self.read_inputs(chip, &parts[index], instance, &assembled.pins);
            self.drive_outputs(chip, &parts[index], instance, &mut assembled.pins);
        }
        for (part, instance) in parts.iter().zip(&mut assembled.parts) {
            self.read_inputs(chip, part, instance, &assembled.pins);
            copy(self.template(part), instance, &mut assembled.netlist);
        }
    }

    fn read_inputs(&self, chip: &Chip, part: &Part, instance: &mut Instance, wires: &[Signal]) {
        for connection in &part.connections {
            let pin = &self.chips[part.chip].pins[connection.pin];
            if pin.role != Role::Input {
                continue;
            }
            for (step, bit) in connection.bits.clone().enumerate() {
                instance.pins[pin.offset + usize::from(bit)] = match connection.wire {
                    Wire::Constant(value) => Signal::constant(value),
                    Wire::Clock => Signal::CLOCK,
                    Wire::Pin { pin, first_bit } => {
                        wires[chip.pins[pin].offset + usize::from(first_bit) + step]
                    }
                };
            }
        }
    }

    fn drive_outputs(
        &self,
        chip: &Chip,
        part: &Part,
        instance: &mut Instance,
        wires: &mut [Signal],
    ) {
        let template = self.template(part);
        for (bit, &output) in template.outputs.iter().enumerate() {
            instance.pins[template.input_bit_count() + bit] = instance.locate(template, output);
        }
        for connection in &part.connections {
            let pin = &self.chips[part.chip].pins[connection.pin];
            if pin.role == Role::Output
                && let Wire::Pin {
                    pin: wire,
                    first_bit,
                } = connection.wire
            {
                let from = pin.offset + usize::from(connection.bits.start);
                let to = chip.pins[wire].offset + usize::from(first_bit);
                let width = connection.bits.len();
                wires[to..to + width].copy_from_slice(&instance.pins[from..from + width]);
            }
        }
    }
}

impl Instance {
    /// What a signal of the part's template is called in this copy.
    fn locate(&self, template: &Netlist, signal: Signal) -> Signal {
        let index = signal.index();
        if index < Signal::FIRST_INPUT {
            signal
        } else if index < template.source_count {
            self.pins[index - Signal::FIRST_INPUT]
        } else {
            Signal::new(self.first_node + index - template.source_count)
        }
    }
}

fn add_memory(netlist: &mut Netlist, pins: &mut Vec<Signal>, kind: MemoryKind) {
    netlist.memories.push(Memory {
        kind,
        inputs: pins.clone(),
    });
    for bit in 0..16 {
        pins.push(netlist.nodes.push(Node::Read { memory: 0, bit }));
    }
}

fn copy(template: &Netlist, instance: &Instance, netlist: &mut Netlist) {
    let locate = |signal| instance.locate(template, signal);
    let first_memory = netlist.memories.len() as u32;
    for node in &template.nodes.as_slice()[template.source_count..] {
        netlist.nodes.push(match *node {
            Node::Source => Node::Source,
            Node::Gate(gate) => Node::Gate(gate.renamed(locate)),
            Node::FlipFlop { next } => Node::FlipFlop { next: locate(next) },
            Node::Read { memory, bit } => Node::Read {
                memory: first_memory + memory,
                bit,
            },
        });
    }
    for memory in &template.memories {
        netlist.memories.push(memory.renamed(locate));
    }
}
