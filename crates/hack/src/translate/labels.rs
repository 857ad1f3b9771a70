//! Makes up labels that cannot clash.

use quad_base::{IdVec, Interner, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::asm::is_predefined;
use crate::vm::{FunctionId, Program};

/// How much of a function's name is kept. Every label inside the function repeats it.
const LONGEST_NAME: usize = 200;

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
        let mut labels = Labels {
            names,
            taken: FxHashSet::default(),
            counts: FxHashMap::default(),
            statics: FxHashMap::default(),
            functions: IdVec::new(),
        };
        for function in program.functions.as_slice() {
            let name: String = labels
                .names
                .text(function.name)
                .chars()
                .take(LONGEST_NAME)
                .collect();
            let label = labels.fresh(&name);
            labels.functions.push(label);
        }
        labels
    }

    /// A new symbol that is as like `wanted` as can be.
    pub fn fresh(&mut self, wanted: &str) -> Symbol {
        let is_legal =
            |character: char| character.is_ascii_alphanumeric() || "_.$:".contains(character);
        let mut stem = wanted.replace(|character| !is_legal(character), "_");
        if stem.is_empty()
            || stem.starts_with(|first: char| first.is_ascii_digit())
            || is_predefined(&stem)
        {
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
