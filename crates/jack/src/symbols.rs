//! Symbol tables: one for a class, and one for each of its subroutines.

use quad_base::{Interner, Symbol};
use rustc_hash::FxHashMap;

use crate::ast::{Class, Declaration, Name, SubroutineKind, Type, VariableKind};

#[derive(Debug, Clone, Copy)]
pub struct Variable {
    pub name: Name,
    pub ty: Type,
    pub kind: VariableKind,
    /// Its number among the variables of its kind.
    pub index: usize,
}

#[derive(Debug, Clone, Default)]
pub struct SymbolTable {
    pub variables: Vec<Variable>,
    /// A name that is declared twice has two entries, and means the later.
    by_name: FxHashMap<Symbol, usize>,
    counts: [usize; 4],
}

impl SymbolTable {
    fn declare(&mut self, Declaration { kind, ty, name }: Declaration) {
        self.by_name.insert(name.symbol, self.variables.len());
        self.variables.push(Variable {
            name,
            ty,
            kind,
            index: self.count(kind),
        });
        self.counts[kind as usize] += 1;
    }

    pub fn count(&self, kind: VariableKind) -> usize {
        self.counts[kind as usize]
    }

    pub fn find(&self, name: Symbol) -> Option<&Variable> {
        self.by_name
            .get(&name)
            .map(|&position| &self.variables[position])
    }
}

#[derive(Debug, Clone)]
pub struct Symbols {
    pub class: SymbolTable,
    /// In the order of the class's subroutines.
    pub subroutines: Vec<SymbolTable>,
}

impl Symbols {
    pub fn of(class: &Class, names: &mut Interner) -> Symbols {
        let this = names.intern("this");
        let mut subroutines = Vec::new();
        for subroutine in &class.subroutines {
            let mut table = SymbolTable::default();
            if subroutine.kind == SubroutineKind::Method {
                table.declare(Declaration {
                    kind: VariableKind::Argument,
                    ty: Type::Class(class.name.symbol),
                    name: Name {
                        symbol: this,
                        ..subroutine.name
                    },
                });
            }
            for &declaration in subroutine.parameters.iter().chain(&subroutine.locals) {
                table.declare(declaration);
            }
            subroutines.push(table);
        }
        let mut table = SymbolTable::default();
        for &declaration in &class.variables {
            table.declare(declaration);
        }
        Symbols {
            class: table,
            subroutines,
        }
    }

    /// The names that can be seen in the subroutine at this position.
    pub fn scope(&self, subroutine: usize) -> Scope<'_> {
        Scope {
            class: &self.class,
            subroutine: &self.subroutines[subroutine],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub class: &'a SymbolTable,
    pub subroutine: &'a SymbolTable,
}

impl<'a> Scope<'a> {
    pub fn find(self, name: Symbol) -> Option<&'a Variable> {
        self.subroutine.find(name).or_else(|| self.class.find(name))
    }
}
