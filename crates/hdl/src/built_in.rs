//! The chips that stand in for a missing file.
//!
//! Nand, DFF and the memories are primitive. The others are written in HDL, in `chips/`, and are flattened and
//! simplified like anyone's.

use quad_base::Span;

use crate::chip::{Body, Chip, MemoryKind, Pins, Role, Size};

macro_rules! sources {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../chips/", $name, ".hdl")))),*] };
}

const SOURCES: &[(&str, &str)] = sources!(
    "Not" "And" "Or" "Xor" "Mux" "DMux" "Not16" "And16" "Or16" "Mux16" "Or8Way" "Mux4Way16" "Mux8Way16" "DMux4Way"
    "DMux8Way" "HalfAdder" "FullAdder" "Add16" "Inc16" "ALU" "Bit" "Register" "PC"
);

/// Each with the name of its chip. `PC.state` is the word inside the built-in PC.
const MEMORIES: &[(&str, MemoryKind)] = &[
    ("ARegister", writable("ARegister", 0)),
    ("DRegister", writable("DRegister", 0)),
    ("PC.state", writable("PC", 0)),
    ("RAM8", writable("RAM8", 3)),
    ("RAM64", writable("RAM64", 6)),
    ("RAM512", writable("RAM512", 9)),
    ("RAM4K", writable("RAM4K", 12)),
    ("RAM16K", writable("RAM16K", 14)),
    ("Screen", writable("Screen", 13)),
    ("ROM32K", read_only("ROM32K", 15)),
    ("Keyboard", read_only("Keyboard", 0)),
];

const fn writable(name: &'static str, address_bits: u8) -> MemoryKind {
    MemoryKind {
        name,
        address_bits,
        is_writable: true,
    }
}

const fn read_only(name: &'static str, address_bits: u8) -> MemoryKind {
    MemoryKind {
        is_writable: false,
        ..writable(name, address_bits)
    }
}

/// Those that a user's chip can have as parts.
pub fn names() -> impl Iterator<Item = &'static str> {
    let written = SOURCES.iter().map(|(name, _)| *name);
    ["Nand", "DFF"]
        .into_iter()
        .chain(written)
        .chain(memory_names())
}

pub fn exists(name: &str) -> bool {
    names().any(|known| known == name)
}

/// Those whose state a script can name.
pub fn memory_names() -> impl Iterator<Item = &'static str> {
    MEMORIES.iter().map(|(_, kind)| kind.name)
}

pub fn source(name: &str) -> Option<&'static str> {
    let (_, text) = SOURCES.iter().find(|(known, _)| *known == name)?;
    Some(text)
}

pub fn primitive(name: &str) -> Option<Chip> {
    let mut pins = Pins::default();
    let mut add_input = |name, width, is_clocked| {
        let pin = pins.add(name, Span::default(), Role::Input, width);
        pins[pin].is_clocked = is_clocked;
    };
    let mut size = Size::default();
    let mut output_width = 1;
    let body = match name {
        "Nand" => {
            add_input("a", 1, false);
            add_input("b", 1, false);
            size.nands = 1;
            Body::Nand
        }
        "DFF" => {
            add_input("in", 1, true);
            size.flip_flops = 1;
            Body::FlipFlop
        }
        _ => {
            let &(_, kind) = MEMORIES.iter().find(|(known, _)| *known == name)?;
            if kind.is_writable {
                add_input("in", 16, true);
                add_input("load", 1, true);
            }
            if kind.address_bits > 0 {
                add_input("address", kind.address_bits, false);
            }
            output_width = 16;
            size.memory_words = 1 << kind.address_bits;
            Body::Memory(kind)
        }
    };
    let is_clocked = pins.iter().all(|input| input.is_clocked);
    let output = pins.add("out", Span::default(), Role::Output, output_width);
    pins[output].is_clocked = is_clocked;
    Some(Chip {
        name: name.into(),
        span: Span::default(),
        pins,
        body,
        size,
        is_built_in: true,
        is_faulty: false,
    })
}
