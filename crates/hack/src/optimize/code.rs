//! Hack code while it is still being improved. Nothing in it relies on A across a label.

use std::ops::Range;

use quad_base::Symbol;

use super::expr::Slot;
use crate::Service;
use crate::asm::{Assembly, Compute, compute};
use crate::translate::{Labels, Writer, emit};
use crate::vm::{FunctionId, Program};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Address {
    Number(u16),
    /// A label, or a register by name.
    Symbol(Symbol),
    Static(Symbol),
    /// These two are known once the frames have been laid out.
    Slot(FunctionId, Slot),
    StackBase,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op {
    Label(Symbol),
    At(Address),
    Compute(Compute),
    /// A jump with the return address in D.
    Call(Symbol),
    /// A jump that comes back to the next word, and so must stay exactly as it is.
    ListItem(Symbol),
    Marker(Service),
}

pub const JUMP: Op = Op::Compute(compute!("0;JMP"));

impl Op {
    pub fn words(self) -> usize {
        match self {
            Op::Label(_) => 0,
            Op::At(_) | Op::Compute(_) => 1,
            Op::ListItem(_) | Op::Marker(_) => 2,
            Op::Call(_) => 4,
        }
    }

    pub fn compute(self) -> Option<Compute> {
        if let Op::Compute(compute) = self {
            Some(compute)
        } else {
            None
        }
    }
}

#[derive(Debug, Clone)]
pub struct Item {
    pub op: Op,
    /// The lines of the VM program that it carries out.
    pub commands: Range<u32>,
}

/// The code of a function, or of something that functions share. It starts with its label.
#[derive(Debug, Clone)]
pub struct Routine {
    pub function: Option<FunctionId>,
    /// The slots that need a word to themselves, in order: the arguments, and those that outlive a block.
    pub lasting: Vec<Slot>,
    pub items: Vec<Item>,
}

pub fn write(program: &Program, code: &[Item], mut labels: Labels) -> Assembly {
    let back = labels.fresh("$ret");
    let mut out = Writer::new(labels);
    for item in code {
        out.attribute_to(program, item.commands.clone());
        match item.op {
            Op::Label(label) => out.label(label),
            Op::At(Address::Number(number)) => out.load(number),
            Op::At(Address::Symbol(symbol) | Address::Static(symbol)) => out.load(symbol),
            Op::At(Address::Slot(..) | Address::StackBase) => {
                unreachable!("the frames have been laid out")
            }
            Op::Compute(compute) => out.compute(compute),
            Op::Call(target) => {
                let back = out.labels.inside(back, "to");
                emit!(out, @back, "D=A", @target, "0;JMP");
                out.label(back);
            }
            Op::ListItem(target) => emit!(out, @target, "0;JMP"),
            Op::Marker(service) => out.mark(service),
        }
    }
    out.assembly
}
