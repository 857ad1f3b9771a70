//! Collects assembly.

use std::ops::Range;

use quad_base::{Span, Symbol};

use super::Labels;
use crate::Service;
use crate::asm::{Assembly, Compute, Instruction, Line, compute};
use crate::vm::Program;

/// Writes instructions: `emit!(out, @SP, "AM=M-1", @(index + 1), @label, "0;JMP")`.
macro_rules! emit {
    ($out:expr $(,)?) => {};
    ($out:expr, @$operand:tt $(, $($rest:tt)*)?) => {{
        #[allow(unused_parens)]
        let operand = $operand;
        $out.load(operand);
        emit!($out $(, $($rest)*)?);
    }};
    ($out:expr, $text:literal $(, $($rest:tt)*)?) => {{
        $out.compute($crate::asm::compute!($text));
        emit!($out $(, $($rest)*)?);
    }};
}
pub(crate) use emit;

/// What can follow an `@`.
pub enum Operand {
    Number(u16),
    Symbol(Symbol),
    Predefined(&'static str),
}

impl From<u16> for Operand {
    fn from(number: u16) -> Self {
        Operand::Number(number)
    }
}

impl From<Symbol> for Operand {
    fn from(symbol: Symbol) -> Self {
        Operand::Symbol(symbol)
    }
}

impl From<&'static str> for Operand {
    fn from(name: &'static str) -> Self {
        Operand::Predefined(name)
    }
}

pub struct Writer<'a> {
    pub labels: Labels<'a>,
    pub assembly: Assembly,
    span: Span,
    commands: Range<u32>,
}

impl<'a> Writer<'a> {
    pub fn new(labels: Labels<'a>) -> Self {
        Writer {
            labels,
            assembly: Assembly::default(),
            span: Span::default(),
            commands: 0..0,
        }
    }

    /// Says which lines of `program` the instructions that follow carry out.
    pub fn attribute_to(&mut self, program: &Program, commands: Range<u32>) {
        self.span = commands
            .clone()
            .next_back()
            .map_or(Span::default(), |last| program.lines[last as usize].span);
        self.commands = commands;
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.assembly.lines.push(Line {
            instruction,
            span: self.span,
            commands: self.commands.clone(),
        });
    }

    pub fn label(&mut self, label: Symbol) {
        self.push(Instruction::Label(label));
    }

    pub fn load(&mut self, operand: impl Into<Operand>) {
        let instruction = match operand.into() {
            Operand::Number(number) => Instruction::Number(number),
            Operand::Symbol(symbol) => Instruction::Symbol(symbol),
            Operand::Predefined(name) => Instruction::Symbol(self.labels.names.intern(name)),
        };
        self.push(instruction);
    }

    pub fn compute(&mut self, compute: Compute) {
        self.push(Instruction::Compute(compute));
    }

    /// Tells Quad's emulator that the program has reached `service`, with its argument in D.
    pub fn mark(&mut self, service: Service) {
        self.load(service.marker());
        self.compute(compute!("D"));
    }
}
