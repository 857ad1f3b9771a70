//! A chip whose names have been looked up and whose wiring has been checked.

use std::ops::Range;

use quad_base::{IdVec, Span, define_id};
use rustc_hash::FxHashMap;

pub const WIDEST_PIN: u8 = 16;

define_id! {
    /// A chip's parts have lower ids than it has.
    pub struct ChipId;
}

pub type Chips = IdVec<ChipId, Chip>;

#[derive(Debug)]
pub struct Chip {
    pub name: String,
    pub span: Span,
    pub pins: Pins,
    pub body: Body,
    pub size: Size,
    pub is_built_in: bool,
    /// Whether it, or a chip inside it, has errors. Its pins are then all that can be relied on.
    pub is_faulty: bool,
}

#[derive(Debug)]
pub enum Body {
    Nand,
    FlipFlop,
    Memory(MemoryKind),
    Parts {
        parts: Vec<Part>,
        /// Indexes of the parts. Each comes after those whose outputs it needs within a cycle.
        order: Vec<usize>,
    },
}

/// Words that are kept outside the gates, where a script, a screen or a keyboard can reach them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MemoryKind {
    /// What a script calls it.
    pub name: &'static str,
    /// A register has none.
    pub address_bits: u8,
    /// Whether it has the pins `in` and `load`.
    pub is_writable: bool,
}

/// What a chip comes to when every part is replaced by its own parts.
#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    pub nands: u64,
    pub flip_flops: u64,
    pub memory_words: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Input,
    Output,
    Internal,
}

#[derive(Debug)]
pub struct Pin {
    pub name: String,
    pub span: Span,
    pub role: Role,
    pub width: u8,
    /// Where its bits start among those of all the chip's pins.
    pub offset: usize,
    /// An input that reaches no output within a cycle, or an output that no input reaches.
    pub is_clocked: bool,
}

/// The inputs, then the outputs, then the internal pins.
#[derive(Debug, Default)]
pub struct Pins {
    pins: Vec<Pin>,
    by_name: FxHashMap<String, usize>,
}

#[derive(Debug)]
pub struct Part {
    pub chip: ChipId,
    pub span: Span,
    pub connections: Vec<Connection>,
}

#[derive(Debug)]
pub struct Connection {
    /// An index into the pins of the part's chip.
    pub pin: usize,
    pub bits: Range<u8>,
    pub wire: Wire,
    pub span: Span,
}

/// What a part's pin is joined to.
#[derive(Debug, Clone, Copy)]
pub enum Wire {
    Constant(bool),
    Clock,
    /// Bits of a pin of the enclosing chip.
    Pin {
        pin: usize,
        first_bit: u8,
    },
}

impl Chip {
    pub fn parts(&self) -> &[Part] {
        match &self.body {
            Body::Parts { parts, .. } => parts,
            Body::Nand | Body::FlipFlop | Body::Memory(_) => &[],
        }
    }
}

impl Size {
    /// The size of all the parts together.
    pub fn of(parts: &[Part], chips: &Chips) -> Size {
        let mut total = Size::default();
        for part in parts {
            let size = chips[part.chip].size;
            total.nands = total.nands.saturating_add(size.nands);
            total.flip_flops = total.flip_flops.saturating_add(size.flip_flops);
            total.memory_words = total.memory_words.saturating_add(size.memory_words);
        }
        total
    }
}

impl Pin {
    /// Its bits among those of all the chip's pins.
    pub fn bits(&self) -> Range<usize> {
        self.offset..self.offset + usize::from(self.width)
    }

    /// As it is declared: `sel` or `in[16]`.
    pub fn declaration(&self) -> String {
        if self.width == 1 {
            self.name.clone()
        } else {
            format!("{}[{}]", self.name, self.width)
        }
    }
}

impl Pins {
    pub fn add(&mut self, name: &str, span: Span, role: Role, width: u8) -> usize {
        let index = self.pins.len();
        self.by_name.insert(name.into(), index);
        self.pins.push(Pin {
            name: name.into(),
            span,
            role,
            width,
            offset: self.bit_count(),
            is_clocked: false,
        });
        index
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The input or output with this name. Internal pins cannot be seen from outside.
    pub fn port(&self, name: &str) -> Option<usize> {
        let index = self.index_of(name)?;
        if self.pins[index].role == Role::Internal {
            return None;
        }
        Some(index)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Pin> {
        self.pins.iter().filter(move |pin| pin.role == role)
    }

    /// The inputs and the outputs.
    pub fn ports(&self) -> impl Iterator<Item = &Pin> {
        self.pins
            .iter()
            .take_while(|pin| pin.role != Role::Internal)
    }

    pub fn bit_count(&self) -> usize {
        self.pins.last().map_or(0, |pin| pin.bits().end)
    }

    pub fn port_bit_count(&self) -> usize {
        let ports = self.pins.partition_point(|pin| pin.role != Role::Internal);
        self.pins[..ports].last().map_or(0, |pin| pin.bits().end)
    }

    pub fn input_bit_count(&self) -> usize {
        let inputs = self.ports().filter(|pin| pin.role == Role::Input);
        inputs.map(|pin| usize::from(pin.width)).sum()
    }

    /// "IN a, b[16]; OUT out;"
    pub fn describe(&self) -> String {
        let mut sections = Vec::new();
        for (keyword, role) in [("IN", Role::Input), ("OUT", Role::Output)] {
            let pins: Vec<_> = self.with_role(role).map(Pin::declaration).collect();
            if !pins.is_empty() {
                sections.push(format!("{keyword} {};", pins.join(", ")));
            }
        }
        sections.join(" ")
    }
}

impl std::ops::Deref for Pins {
    type Target = [Pin];

    fn deref(&self) -> &[Pin] {
        &self.pins
    }
}

impl std::ops::DerefMut for Pins {
    fn deref_mut(&mut self) -> &mut [Pin] {
        &mut self.pins
    }
}
