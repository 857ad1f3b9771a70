//! Macros: what each name stands for, and how it is replaced (C17 6.10.3).

mod builtin;
mod date;
mod define;
mod expand;
mod substitute;

use builtin::Builtin;
pub use builtin::without_underscores;
pub use expand::Expansions;
use quad_base::{IdRange, IdVec, Interner, Loc, Session, Span, Symbol, define_id};
use rustc_hash::FxHashMap;

use crate::lex::Syntax;
use crate::{Language, Token, TokenFlags};

define_id! {
    /// One `#define`. Ids outlive `#undef`, so a macro can be redefined in the middle of a call to it.
    pub struct MacroId;
}

define_id! {
    struct PieceId;
}

define_id! {
    struct ParameterId;
}

struct Macro {
    name: Symbol,
    /// Where the definition names it.
    loc: Loc,
    definition: Definition,
    /// Whether its replacement is being rescanned, during which its name stands for itself.
    is_expanding: bool,
}

#[derive(Clone, Copy)]
enum Definition {
    /// Most macros of system headers are never used, so they are read, from this place, only on demand.
    Unread(Loc),
    Read(Body),
    Builtin(Builtin),
    /// `#pragma GCC poison`
    Poisoned,
}

#[derive(Clone, Copy, Default)]
struct Body {
    is_function_like: bool,
    /// Whether the last parameter takes all remaining arguments.
    is_variadic: bool,
    /// Whether every piece is a token that stands for itself.
    is_plain: bool,
    parameters: IdRange<ParameterId>,
    pieces: IdRange<PieceId>,
    span: Span,
}

/// One operand of a replacement list, with its `#` and `##` operators worked out.
#[derive(Clone, Copy)]
struct Piece {
    token: Token,
    role: Role,
    /// Whether `##` joins it to the piece before.
    is_pasted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Token,
    /// An argument, by position, with its macros expanded.
    Argument(u32),
    /// An argument as written, because it is an operand of `##`.
    RawArgument(u32),
    Stringified(u32),
    /// `__VA_OPT__`, which governs this many pieces after it.
    Optional(u32),
    StringifiedOptional(u32),
}

pub struct Macros {
    bindings: IdVec<Symbol, Option<MacroId>>,
    macros: IdVec<MacroId, Macro>,
    pieces: IdVec<PieceId, Piece>,
    parameters: IdVec<ParameterId, Symbol>,
    /// The stacks of `#pragma push_macro`.
    saved: FxHashMap<Symbol, Vec<Option<MacroId>>>,
    syntax: Syntax,
    language: Language,
    va_args: Symbol,
    va_opt: Symbol,
}

impl Macros {
    pub fn new(syntax: Syntax, options: &crate::Options, names: &mut Interner) -> Self {
        let language = options.language;
        let mut macros = Self {
            bindings: IdVec::new(),
            macros: IdVec::new(),
            pieces: IdVec::new(),
            parameters: IdVec::new(),
            saved: FxHashMap::default(),
            syntax,
            language,
            va_args: names.intern("__VA_ARGS__"),
            va_opt: names.intern("__VA_OPT__"),
        };
        for &(name, builtin) in builtin::BUILTINS {
            macros.bind(names.intern(name), Loc::NONE, Definition::Builtin(builtin));
        }
        // gcc 12 lacks these, and many programs take them to mean clang. So they exist only where they have news.
        if options.sanitizers.is_some() {
            for name in ["__has_feature", "__has_extension"] {
                macros.bind(
                    names.intern(name),
                    Loc::NONE,
                    Definition::Builtin(builtin::Builtin::HasFeature),
                );
            }
        }
        macros
    }

    #[inline(always)]
    pub fn find(&self, name: Symbol) -> Option<MacroId> {
        *self.bindings.get(name)?
    }

    pub fn is_defined(&self, name: Symbol) -> bool {
        self.find(name).is_some() && !self.is_poisoned(name)
    }

    pub fn is_builtin(&self, name: Symbol) -> bool {
        self.find(name)
            .is_some_and(|id| matches!(self.macros[id].definition, Definition::Builtin(_)))
    }

    pub fn is_poisoned(&self, name: Symbol) -> bool {
        self.find(name)
            .is_some_and(|id| matches!(self.macros[id].definition, Definition::Poisoned))
    }

    fn bind(&mut self, name: Symbol, loc: Loc, definition: Definition) -> MacroId {
        let id = self.macros.push(Macro {
            name,
            loc,
            definition,
            is_expanding: false,
        });
        *self.bindings.grow_to(name) = Some(id);
        id
    }

    pub fn undefine(&mut self, name: Symbol) {
        *self.bindings.grow_to(name) = None;
    }

    /// Gives `name` the definition that `model` has.
    pub fn define_like(&mut self, name: Symbol, model: Symbol) {
        if let Some(id) = self.find(model) {
            self.bind(name, self.macros[id].loc, self.macros[id].definition);
        }
    }

    pub fn poison(&mut self, name: Token) {
        self.bind(name.symbol, name.loc, Definition::Poisoned);
    }

    /// `#pragma push_macro`
    pub fn save(&mut self, name: Symbol) {
        let binding = self.find(name);
        self.saved.entry(name).or_default().push(binding);
    }

    /// `#pragma pop_macro`
    pub fn restore(&mut self, name: Symbol) {
        if let Some(binding) = self.saved.get_mut(&name).and_then(Vec::pop) {
            *self.bindings.grow_to(name) = binding;
        }
    }

    /// The macros now defined, oldest first.
    pub fn defined(&self) -> Vec<MacroId> {
        self.macros
            .iter()
            .filter(|(id, entry)| self.find(entry.name) == Some(*id))
            .map(|(id, _)| id)
            .collect()
    }

    /// Writes the `#define` line of a macro that has one.
    pub fn write_definition(&mut self, id: MacroId, session: &mut Session, out: &mut Vec<u8>) {
        let Definition::Read(body) = self.definition(id, session) else {
            return;
        };
        let names = &session.names;
        out.extend(b"#define ");
        out.extend(names.bytes(self.macros[id].name));
        if body.is_function_like {
            let spell = |&name: &Symbol| {
                if name == self.va_args {
                    &[]
                } else {
                    names.bytes(name)
                }
            };
            out.push(b'(');
            out.extend(
                self.parameters[body.parameters]
                    .iter()
                    .map(spell)
                    .collect::<Vec<_>>()
                    .join(&b','),
            );
            out.extend(if body.is_variadic { &b"...)"[..] } else { b")" });
        }
        out.push(b' ');
        // The pieces inside the latest `__VA_OPT__`.
        let mut first_optional = None;
        let mut last_optional = None;
        for (index, piece) in self.pieces[body.pieces].iter().enumerate() {
            if piece.is_pasted && first_optional != Some(index) {
                out.extend(b" ## ");
            } else if piece.token.flags.has(TokenFlags::AFTER_SPACE) {
                out.push(b' ');
            }
            if matches!(
                piece.role,
                Role::Stringified(_) | Role::StringifiedOptional(_)
            ) {
                out.push(b'#');
            }
            out.extend(names.bytes(piece.token.symbol));
            if let Role::Optional(len) | Role::StringifiedOptional(len) = piece.role {
                out.push(b'(');
                first_optional = (len > 0).then_some(index + 1);
                last_optional = Some(index + len as usize);
            }
            if last_optional == Some(index) {
                out.push(b')');
            }
        }
        out.push(b'\n');
    }
}
