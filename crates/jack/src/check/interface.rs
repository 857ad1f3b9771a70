//! What each class offers to the others.

use quad_base::{Span, Symbol};
use rustc_hash::FxHashMap;

use crate::ast::{Class, SubroutineKind, Type};

#[derive(Debug, Clone)]
pub struct Signature {
    pub kind: SubroutineKind,
    pub result: Type,
    pub parameters: Vec<Type>,
    pub span: Span,
}

#[derive(Debug, Clone, Default)]
pub struct Interface {
    pub subroutines: FxHashMap<Symbol, Signature>,
    /// False if the class may have other subroutines too.
    pub is_complete: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Interfaces {
    classes: FxHashMap<Symbol, Interface>,
    /// False if the program may have other classes too.
    pub is_complete: bool,
}

impl Interfaces {
    /// Replaces any class of the same name.
    pub fn add(&mut self, class: &Class) {
        let mut interface = Interface {
            subroutines: FxHashMap::default(),
            is_complete: !class.is_damaged,
        };
        for subroutine in &class.subroutines {
            let parameters = subroutine
                .parameters
                .iter()
                .map(|parameter| parameter.ty)
                .collect();
            let signature = Signature {
                kind: subroutine.kind,
                result: subroutine.result,
                parameters,
                span: subroutine.name.span,
            };
            interface
                .subroutines
                .insert(subroutine.name.symbol, signature);
        }
        self.classes.insert(class.name.symbol, interface);
    }

    /// Adds a class whose source is not at hand. If it replaces one of the OS's, it is taken to offer as much.
    pub fn add_opaque(&mut self, name: Symbol) {
        self.classes.entry(name).or_default().is_complete = false;
    }

    pub(super) fn class(&self, name: Symbol) -> Option<&Interface> {
        self.classes.get(&name)
    }

    pub(super) fn class_names(&self) -> impl Iterator<Item = Symbol> {
        self.classes.keys().copied()
    }
}
