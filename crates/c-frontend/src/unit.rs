//! A translation unit: its types, its symbol table and its trees.

use quad_base::{IdVec, Interner, Loc, Span, Symbol, define_id};
use quad_ir::Visibility;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{Ast, ExprId, InitializerId, StmtId};
use crate::attribute::Attributes;
use crate::constant::{Constant, Evaluator, StaticData};
use crate::types::{Qualifiers, Ty, Types};

define_id! { pub struct DeclId; }
define_id! { pub struct ScopeId; }
define_id! { pub struct StringId; }
define_id! { pub struct LabelId; }

/// An identifier where it was written.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Name {
    pub symbol: Symbol,
    pub loc: Loc,
}

impl Name {
    #[inline]
    pub fn new(symbol: Symbol, loc: Loc) -> Name {
        Name { symbol, loc }
    }

    /// For something that has no name.
    pub fn empty(loc: Loc) -> Name {
        Name::new(Symbol::EMPTY, loc)
    }

    pub fn span(self, names: &Interner) -> Span {
        self.loc.span(names.bytes(self.symbol).len())
    }
}

pub struct Unit {
    pub types: Types,
    /// In the order of their first declarations.
    pub decls: IdVec<DeclId, Decl>,
    /// The first is the file's.
    pub scopes: IdVec<ScopeId, Scope>,
    pub labels: IdVec<LabelId, Label>,
    /// What pragmas say of the loops at these locations.
    pub advice: rustc_hash::FxHashMap<Loc, quad_ir::Advice>,
    /// The bytes of string literals, with their terminators.
    pub strings: IdVec<StringId, Vec<u8>>,
    pub ast: Ast,
    /// What the initialised objects with static storage hold.
    pub data: FxHashMap<DeclId, StaticData>,
    /// The values of enumerators, and of `const` scalars with constant initialisers.
    pub constants: FxHashMap<DeclId, Constant>,
    /// The initialisers of variables at file scope, if the options ask to keep them.
    pub initialized: Vec<(DeclId, InitializerId)>,
    /// The text of asm statements outside functions.
    pub asm: Vec<(String, Loc)>,
    /// Some function so far asks for the size of an object; some asks for that of a member.
    pub asks_sizes: bool,
    pub asks_member_sizes: bool,
    /// Some variable, member or typedef so far has been declared `noreturn`.
    pub has_noreturn_pointer: bool,
    /// Where the variables and members are named that have the attribute `nonstring`.
    pub non_strings: FxHashSet<Loc>,
    /// The attributes of the members that have any, by where each is named.
    pub(crate) member_attributes: FxHashMap<Loc, Attributes>,
    /// The registers that variables at file scope have taken so far, as a bit for each one's number.
    pub global_registers: u32,
    /// The null statements that have the attribute `fallthrough`.
    pub fallthroughs: FxHashSet<Loc>,
    /// The symbols of the library functions that have been given asm names.
    pub(crate) library_symbols: FxHashMap<Symbol, Symbol>,
    /// What `-fno-builtin` and `-fno-builtin-NAME` say.
    no_builtins: bool,
    disabled_builtins: Vec<String>,
}

impl Unit {
    pub(crate) fn new(options: &crate::Options, char_is_signed: bool) -> Unit {
        let file = Scope {
            kind: ScopeKind::File,
            parent: None,
            owner: None,
            start: Loc::NONE,
        };
        Unit {
            types: Types::new(options, char_is_signed),
            decls: IdVec::new(),
            scopes: vec![file].into(),
            labels: IdVec::new(),
            advice: Default::default(),
            strings: IdVec::new(),
            ast: Ast::default(),
            data: FxHashMap::default(),
            constants: FxHashMap::default(),
            initialized: Vec::new(),
            asm: Vec::new(),
            asks_sizes: false,
            asks_member_sizes: false,
            has_noreturn_pointer: false,
            non_strings: FxHashSet::default(),
            member_attributes: FxHashMap::default(),
            global_registers: 0,
            fallthroughs: FxHashSet::default(),
            library_symbols: FxHashMap::default(),
            no_builtins: options.no_builtins,
            disabled_builtins: options.disabled_builtins.clone(),
        }
    }

    /// Whether the flags say that this name of the C library means nothing special.
    pub(crate) fn disowns(&self, name: &[u8]) -> bool {
        let mut disabled = self.disabled_builtins.iter();
        self.no_builtins || disabled.any(|disabled| disabled.as_bytes() == name)
    }

    /// The symbol to call for the library function `name`.
    pub fn library_symbol(&self, name: Symbol) -> Symbol {
        self.library_symbols.get(&name).copied().unwrap_or(name)
    }

    /// The alignment of a variable or function.
    pub fn align_of(&self, id: DeclId) -> u32 {
        let decl = &self.decls[id];
        let natural = self.types.align(decl.ty);
        match decl.attributes.align() {
            None => natural,
            // An attribute can lower the alignment only of what is not on the stack.
            Some(asked) if decl.is_automatic() => asked.max(natural),
            Some(asked) => asked,
        }
    }

    pub(crate) fn name_of(&self, id: DeclId) -> Name {
        Name::new(self.decls[id].name, self.decls[id].loc)
    }

    /// The value of an integer expression, if it can be folded.
    pub fn folded(&self, expr: ExprId) -> Option<i128> {
        if !self.types.is_integer(self.ast.exprs[expr].ty) {
            return None;
        }
        Evaluator::new(self).number(expr)
    }

    pub(crate) fn enumerator_value(&self, id: DeclId) -> i128 {
        match self.constants.get(&id) {
            Some(&Constant::Number(value)) => value,
            _ => 0,
        }
    }
}

impl ScopeId {
    pub const FILE: ScopeId = ScopeId::new(0);
}

#[derive(Debug, Clone, Copy)]
pub struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    /// The function that the scope is in.
    pub owner: Option<DeclId>,
    pub start: Loc,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScopeKind {
    File,
    Prototype,
    /// A definition's parameters and its outermost block.
    Function,
    Block,
    /// A selection or iteration statement, which since C99 is a scope of its own.
    Statement,
}

/// Whatever an ordinary identifier can name. All the declarations of one entity share one of these.
#[derive(Debug, Clone)]
pub struct Decl {
    /// Empty for an object that has no name, such as a compound literal.
    pub name: Symbol,
    pub kind: DeclKind,
    pub ty: Ty,
    /// Of the definition, or else the first declaration.
    pub loc: Loc,
    pub scope: ScopeId,
    pub linkage: Linkage,
    pub state: State,
    pub inline: Inline,
    pub usage: Usage,
    pub attributes: Attributes,
}

const _: () = assert!(size_of::<Decl>() <= 56);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeclKind {
    Local {
        is_register: bool,
    },
    Parameter {
        is_register: bool,
    },
    /// A variable with static or thread storage, in any scope.
    Static {
        is_thread_local: bool,
    },
    Function,
    /// A GNU function inside another. It needs a static chain if it reaches into an enclosing function.
    NestedFunction {
        needs_chain: bool,
    },
    Typedef,
    Enumerator,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    None,
    Internal,
    External,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// A function that was called without a declaration.
    Implicit,
    Declared,
    /// A variable at file scope with neither `extern` nor an initialiser (C17 6.9.2).
    Tentative,
    Defined,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Inline {
    /// Some declaration says `inline`.
    pub is_requested: bool,
    /// Some declaration makes the body the symbol's definition, and not just a candidate for inlining (C17 6.7.4).
    pub defines_symbol: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Usage {
    /// How many expressions name it, up to 255.
    pub mentions: u8,
    /// How many of those only assign to it.
    pub assignments: u8,
    /// It may change after its initialisation: it is assigned to, or its address is taken.
    pub is_modified: bool,
    pub is_initialized: bool,
    pub is_captured: bool,
    /// Its address is taken, or another function than its own assigns to it.
    pub is_aliased: bool,
}

impl Decl {
    pub fn new(name: Symbol, kind: DeclKind, ty: Ty, loc: Loc, scope: ScopeId) -> Decl {
        Decl {
            name,
            kind,
            ty,
            loc,
            scope,
            linkage: Linkage::None,
            state: State::Defined,
            inline: Inline::default(),
            usage: Usage::default(),
            attributes: Attributes::default(),
        }
    }

    #[inline]
    pub fn is_automatic(&self) -> bool {
        matches!(
            self.kind,
            DeclKind::Local { .. } | DeclKind::Parameter { .. }
        )
    }

    #[inline]
    pub fn is_variable(&self) -> bool {
        self.is_automatic() || matches!(self.kind, DeclKind::Static { .. })
    }

    pub fn is_register(&self) -> bool {
        match self.kind {
            DeclKind::Local { is_register } | DeclKind::Parameter { is_register } => is_register,
            _ => self.attributes.global_register().is_some(),
        }
    }

    /// Whether it is a nested function that reaches into an enclosing one.
    #[inline]
    pub fn needs_chain(&self) -> bool {
        matches!(self.kind, DeclKind::NestedFunction { needs_chain: true })
    }

    pub fn is_thread_local(&self) -> bool {
        self.kind
            == DeclKind::Static {
                is_thread_local: true,
            }
    }

    /// An alias is a definition.
    pub(crate) fn define_if_alias(&mut self) {
        use crate::attribute::Attribute::{Alias, Ifunc, WeakRef};
        let is_alias = |attribute| matches!(attribute, Alias(_) | Ifunc(_) | WeakRef(_));
        if self.attributes.iter().any(is_alias) {
            self.state = State::Defined;
        }
    }

    /// Whether it is an object that nothing changes.
    pub fn is_constant(&self) -> bool {
        self.ty.is(Qualifiers::CONST)
            && !self
                .ty
                .is(Qualifiers::VOLATILE | Qualifiers::ATOMIC | Qualifiers::SEGMENTS)
    }

    /// Whether reading it by name gives its initial value. A static compound literal is named only once.
    pub fn keeps_its_value(&self) -> bool {
        let is_literal = self.name == Symbol::EMPTY && !self.is_automatic();
        self.is_constant() || is_literal && !self.ty.is(Qualifiers::VOLATILE)
    }

    /// Whether it is a function whose body, so far, serves only for inlining.
    pub fn is_inline_only(&self) -> bool {
        self.linkage == Linkage::External && self.inline.is_requested && !self.inline.defines_symbol
    }

    /// The name that the linker sees.
    pub fn symbol(&self) -> Symbol {
        self.attributes.asm_name().unwrap_or(self.name)
    }

    pub fn visibility(&self) -> Visibility {
        self.attributes.visibility().unwrap_or_default()
    }
}

/// A named label, or a `case` or `default`.
#[derive(Debug, Clone, Copy)]
pub struct Label {
    pub name: Symbol,
    pub loc: Loc,
    pub function: DeclId,
    /// Missing until the label is defined.
    pub stmt: Option<StmtId>,
    pub is_used: bool,
    pub is_address_taken: bool,
    /// A nested function jumps to it.
    pub is_nonlocal: bool,
}
