//! How each processor's assembly names registers and places in the frame.

use quad_ir::Type;
use quad_ir::abi::Pieces;
use quad_target::{Processor, Target};

pub struct Notation {
    /// What comes before the name of a register.
    pub sigil: &'static str,
    pub arguments: &'static [&'static str],
    pub results: &'static [&'static str],
    vector: &'static str,
    /// How a result that is too large for registers comes back.
    pub in_memory: &'static str,
    /// The memory at an offset from a register.
    pub place: fn(i32, &str) -> String,
}

const X86_64: Notation = Notation {
    sigil: "%",
    arguments: &["rdi", "rsi", "rdx", "rcx", "r8", "r9"],
    results: &["rax", "rdx"],
    vector: "xmm",
    in_memory: "the caller's memory: a hidden pointer arrives in %rdi, and goes back in %rax",
    place: |offset, register| format!("{offset}(%{register})"),
};

const AARCH64: Notation = Notation {
    sigil: "",
    arguments: &["x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7"],
    results: &["x0", "x1"],
    vector: "v",
    in_memory: "the caller's memory: a hidden pointer arrives in x8",
    place: |offset, register| format!("[{register}, #{offset}]"),
};

impl Notation {
    pub fn of(target: Target) -> &'static Notation {
        match target.processor {
            Processor::X86_64 => &X86_64,
            Processor::Aarch64 => &AARCH64,
        }
    }

    /// Names the registers that `pieces` take, starting from these.
    pub fn registers(&self, pieces: Pieces, integers: &[&str], first_vector: u8) -> String {
        let Notation { sigil, vector, .. } = self;
        let mut integers = integers.iter();
        let mut vectors = first_vector..;
        let mut x87 = 0..;
        let mut names = Vec::new();
        for piece in pieces.iter() {
            names.push(if piece.is_integer() {
                format!("{sigil}{}", integers.next().unwrap_or(&""))
            } else if piece.ty == Type::F80 {
                format!("{sigil}st({})", x87.next().unwrap_or(0))
            } else {
                format!("{sigil}{vector}{}", vectors.next().unwrap_or(0))
            });
        }
        if names.is_empty() {
            return "no register, as it is empty".into();
        }
        names.join(" and ")
    }
}
