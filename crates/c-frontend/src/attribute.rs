//! Attributes: the table of those that Quad knows, and what a declaration remembers of them.

use quad_base::Symbol;
use quad_ir::Visibility;

use crate::unit::DeclId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    Alias(Symbol),
    Aligned(u32),
    AlwaysInline,
    /// Not written as an attribute: `asm("name")` after a declarator.
    AsmName(Symbol),
    Cleanup(DeclId),
    Cold,
    Common(bool),
    Const,
    /// Not written as an attribute: the storage class `constexpr`.
    Constexpr,
    Constructor(Option<u16>),
    Deprecated,
    Destructor(Option<u16>),
    /// A call that survives is an error with this message.
    Error(Symbol),
    Format(Format),
    GnuInline,
    Ifunc(Symbol),
    Mode(Symbol),
    NoInline,
    NoInstrument,
    NoReturn,
    Packed,
    Pure,
    ReturnsTwice,
    Section(Symbol),
    TransparentUnion,
    Unused,
    Used,
    VectorSize(u64),
    Visibility(Visibility),
    WarnUnusedResult,
    Weak,
    /// A local name for a weak reference, to this symbol or to that of an `Alias`.
    WeakRef(Option<Symbol>),
    /// `optimize("wrapv")`: signed arithmetic wraps around in this function.
    Wraps,
}

/// Which argument is a format string, and where the values start, counting from 1. They start at 0 in a `va_list`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub family: FormatFamily,
    pub string: u16,
    pub first_value: u16,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FormatFamily {
    Printf,
    Scanf,
}

#[derive(Debug, Clone, Default)]
pub struct Attributes(Vec<Attribute>);

impl Attributes {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn has(&self, attribute: Attribute) -> bool {
        self.0.contains(&attribute)
    }

    pub fn iter(&self) -> impl Iterator<Item = Attribute> {
        self.0.iter().copied()
    }

    #[inline]
    pub fn find<T>(&self, pick: impl FnMut(Attribute) -> Option<T>) -> Option<T> {
        self.iter().find_map(pick)
    }

    /// The strictest alignment asked for.
    #[inline]
    pub fn align(&self) -> Option<u32> {
        self.iter()
            .filter_map(|attribute| {
                if let Attribute::Aligned(align) = attribute {
                    Some(align)
                } else {
                    None
                }
            })
            .max()
    }

    pub fn visibility(&self) -> Option<Visibility> {
        self.find(|attribute| {
            if let Attribute::Visibility(visibility) = attribute {
                Some(visibility)
            } else {
                None
            }
        })
    }

    pub(crate) fn add(&mut self, attribute: Attribute) {
        if !self.has(attribute) {
            self.0.push(attribute);
        }
    }

    #[inline]
    pub(crate) fn add_all(&mut self, others: &Attributes) {
        others.iter().for_each(|attribute| self.add(attribute));
    }
}

/// How an attribute's arguments are read, and what they make.
#[derive(Clone, Copy)]
pub(crate) enum Syntax {
    Flag(Attribute),
    /// One string.
    Text(fn(Symbol) -> Attribute),
    /// An optional number.
    Priority(fn(Option<u16>) -> Attribute),
    Aligned,
    Cleanup,
    Format,
    Mode,
    Optimize,
    VectorSize,
    Visibility,
    WeakRef,
    /// It only permits an optimisation or asks for a warning, so its arguments are skipped.
    Hint,
    /// It changes what the program means, in a way that Quad lacks.
    Unsupported,
}

const MEANINGFUL: &[(&str, Syntax)] = &[
    ("alias", Syntax::Text(Attribute::Alias)),
    ("aligned", Syntax::Aligned),
    ("always_inline", Syntax::Flag(Attribute::AlwaysInline)),
    ("cleanup", Syntax::Cleanup),
    ("cold", Syntax::Flag(Attribute::Cold)),
    ("common", Syntax::Flag(Attribute::Common(true))),
    ("const", Syntax::Flag(Attribute::Const)),
    ("constructor", Syntax::Priority(Attribute::Constructor)),
    ("deprecated", Syntax::Flag(Attribute::Deprecated)),
    ("destructor", Syntax::Priority(Attribute::Destructor)),
    ("error", Syntax::Text(Attribute::Error)),
    ("format", Syntax::Format),
    ("gnu_inline", Syntax::Flag(Attribute::GnuInline)),
    ("ifunc", Syntax::Text(Attribute::Ifunc)),
    ("maybe_unused", Syntax::Flag(Attribute::Unused)),
    ("mode", Syntax::Mode),
    (
        "no_instrument_function",
        Syntax::Flag(Attribute::NoInstrument),
    ),
    ("nocommon", Syntax::Flag(Attribute::Common(false))),
    ("nodiscard", Syntax::Flag(Attribute::WarnUnusedResult)),
    ("noinline", Syntax::Flag(Attribute::NoInline)),
    ("noipa", Syntax::Flag(Attribute::NoInline)),
    ("noreturn", Syntax::Flag(Attribute::NoReturn)),
    ("_Noreturn", Syntax::Flag(Attribute::NoReturn)),
    ("optimize", Syntax::Optimize),
    ("packed", Syntax::Flag(Attribute::Packed)),
    ("pure", Syntax::Flag(Attribute::Pure)),
    ("retain", Syntax::Flag(Attribute::Used)),
    ("returns_twice", Syntax::Flag(Attribute::ReturnsTwice)),
    ("section", Syntax::Text(Attribute::Section)),
    (
        "transparent_union",
        Syntax::Flag(Attribute::TransparentUnion),
    ),
    ("unused", Syntax::Flag(Attribute::Unused)),
    ("used", Syntax::Flag(Attribute::Used)),
    ("vector_size", Syntax::VectorSize),
    ("visibility", Syntax::Visibility),
    (
        "warn_unused_result",
        Syntax::Flag(Attribute::WarnUnusedResult),
    ),
    ("weak", Syntax::Flag(Attribute::Weak)),
    ("weakref", Syntax::WeakRef),
];

/// The optimiser assumes nothing from types, so `may_alias` asks for nothing.
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "nothrow", "leaf", "nonnull", "access", "malloc", "alloc_size", "alloc_align", "artificial", "assume_aligned",
    "cdecl", "designated_init", "externally_visible", "fallthrough", "flatten", "format_arg", "gcc_struct", "hot",
    "may_alias", "no_address_safety_analysis", "no_icf", "no_profile_instrument_function", "no_reorder",
    "no_sanitize", "no_sanitize_address", "no_sanitize_coverage", "no_sanitize_thread", "no_sanitize_undefined",
    "no_split_stack", "no_stack_limit", "no_stack_protector", "nocf_check", "noclone", "nonstring", "noplt",
    "reproducible", "returns_nonnull", "sentinel", "simd", "sysv_abi", "tainted_args", "target", "target_clones",
    "tls_model", "unavailable", "uninitialized", "unsequenced", "warn_if_not_aligned", "warning",
];

#[rustfmt::skip]
const UNSUPPORTED: &[&str] = &[
    "copy", "force_align_arg_pointer", "interrupt", "ms_abi", "ms_struct", "naked", "no_caller_saved_registers",
    "noinit", "patchable_function_entry", "persistent", "scalar_storage_order", "symver", "zero_call_used_regs",
];

const STANDARD: &[(&str, u32)] = &[
    ("deprecated", 201904),
    ("fallthrough", 201904),
    ("maybe_unused", 201904),
    ("nodiscard", 202003),
    ("noreturn", 202202),
    ("_Noreturn", 202202),
];

/// `__name__` is another spelling of `name`.
pub(crate) fn plain_name(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"__")
        .and_then(|rest| rest.strip_suffix(b"__"))
        .unwrap_or(name)
}

pub(crate) fn syntax_of(name: &[u8]) -> Option<Syntax> {
    let name = plain_name(name);
    let is_in = |list: &[&str]| list.iter().any(|known| known.as_bytes() == name);
    is_in(HINTS)
        .then_some(Syntax::Hint)
        .or_else(|| {
            MEANINGFUL
                .iter()
                .find(|row| row.0.as_bytes() == name)
                .map(|row| row.1)
        })
        .or_else(|| is_in(UNSUPPORTED).then_some(Syntax::Unsupported))
}

pub(crate) fn is_supported(name: &[u8]) -> bool {
    // A program that finds `target` goes on to use the intrinsics of newer processors.
    !matches!(syntax_of(name), None | Some(Syntax::Unsupported))
        && !plain_name(name).starts_with(b"target")
}

pub(crate) fn standard_version(name: &[u8]) -> u32 {
    STANDARD
        .iter()
        .find(|row| row.0.as_bytes() == plain_name(name))
        .map_or(0, |row| row.1)
}
