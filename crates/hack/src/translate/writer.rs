//! Collects assembly, and makes up labels that cannot clash.

use std::ops::Range;

use quad_base::{IdVec, Interner, Span, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Service;
use crate::asm::{Assembly, Compute, Instruction, Line, compute, is_predefined};
use crate::vm::{FunctionId, Program};

/// How much of a function's name is kept. Every label inside the function repeats it.
const LONGEST_NAME: usize = 200;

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

/// The symbols of one assembly file. VM names may hold any character, and may look like anything that a
/// translator makes up, so every symbol passes through here.
pub struct Labels<'a> {
    pub names: &'a mut Interner,
    taken: FxHashSet<Symbol>,
    /// The last number given to each stem.
    counts: FxHashMap<String, u32>,
    statics: FxHashMap<(Symbol, u16), Symbol>,
    pub functions: IdVec<FunctionId, Symbol>,
}

impl<'a> Labels<'a> {
    pub fn new(names: &'a mut Interner, program: &Program) -> Self {
        let (taken, counts, statics) = Default::default();
        let mut labels = Labels { names, taken, counts, statics, functions: IdVec::new() };
        for function in program.functions.as_slice() {
            let name: String = labels.names.text(function.name).chars().take(LONGEST_NAME).collect();
            let label = labels.fresh(&name);
            labels.functions.push(label);
        }
        labels
    }

    /// A new symbol that is as like `wanted` as can be.
    pub fn fresh(&mut self, wanted: &str) -> Symbol {
        let is_legal = |character: char| character.is_ascii_alphanumeric() || "_.$:".contains(character);
        let mut stem = wanted.replace(|character| !is_legal(character), "_");
        if stem.is_empty() || stem.starts_with(|first: char| first.is_ascii_digit()) || is_predefined(&stem) {
            stem.insert(0, '_');
        }
        let mut symbol = self.names.intern(&stem);
        while !self.taken.insert(symbol) {
            let count = self.counts.entry(stem.clone()).or_default();
            *count += 1;
            symbol = self.names.intern(format!("{stem}.{count}"));
        }
        symbol
    }

    /// A new label inside the function or routine `owner`.
    pub fn inside(&mut self, owner: Symbol, name: &str) -> Symbol {
        self.fresh(&format!("{}${name}", self.names.text(owner)))
    }

    pub fn static_variable(&mut self, module: Symbol, index: u16) -> Symbol {
        if let Some(&symbol) = self.statics.get(&(module, index)) {
            return symbol;
        }
        let symbol = self.fresh(&format!("{}.{index}", self.names.text(module)));
        self.statics.insert((module, index), symbol);
        symbol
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
        Writer { labels, assembly: Assembly::default(), span: Span::default(), commands: 0..0 }
    }

    /// Says which lines of `program` the instructions that follow carry out.
    pub fn attribute_to(&mut self, program: &Program, commands: Range<u32>) {
        self.span = commands.clone().next_back().map_or(Span::default(), |last| program.lines[last as usize].span);
        self.commands = commands;
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.assembly.lines.push(Line { instruction, span: self.span, commands: self.commands.clone() });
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
