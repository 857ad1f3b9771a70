//! What a declaration remembers of its attributes.

pub(crate) mod table;
mod tuning;

use quad_base::Symbol;
use quad_fault::Checks;
use quad_ir::{ClearedRegisters, PatchArea, TlsModel, Visibility};

pub use self::tuning::Tuning;
use crate::unit::DeclId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    Alias(Symbol),
    Aligned(u32),
    /// The result has as many bytes as this argument says, counting from 1, perhaps times that one.
    AllocationSize(u16, Option<u16>),
    AlwaysInline,
    /// Not written as an attribute: `asm("name")` after a declarator.
    AsmName(Symbol),
    Cleanup(DeclId),
    /// `zero_call_used_regs`
    ClearsRegisters(ClearedRegisters),
    Cold,
    Common(bool),
    Const,
    /// Not written as an attribute: the storage class `constexpr`.
    Constexpr,
    Constructor(Option<u16>),
    Deprecated,
    DesignatedInit,
    Destructor(Option<u16>),
    /// A call that survives is an error with this message.
    Error(Symbol),
    Fallthrough,
    /// Not written as an attribute: `#pragma STDC FENV_ACCESS ON`.
    FloatEnvironment,
    Format(Format),
    /// The result is a format that takes what this argument would, counting from 1.
    FormatArgument(u16),
    /// Not written as an attribute: the variable is at file scope, and is the register with this number.
    GlobalRegister(u8),
    GnuInline,
    Ifunc(Symbol),
    /// `indirect_branch("keep")`
    KeepsIndirectBranches,
    /// `function_return("keep")`
    KeepsReturns,
    /// `ms_abi`
    MicrosoftAbi,
    /// `ms_struct`, or else `gcc_struct`.
    MicrosoftLayout(bool),
    Mode(Symbol),
    Naked,
    /// `no_profile_instrument_function`
    NoCoverage,
    NoInline,
    NoInstrument,
    /// The arguments that must not be null, as bits. Bit 0 is for the first.
    NonNull(u64),
    /// An array of characters that need not have a terminator.
    NonString,
    NoReturn,
    NoSanitize(Checks),
    NoStackProtector,
    /// `noipa`: callers may assume nothing about the body.
    Opaque,
    Optimize(Tuning),
    /// Not written as an attribute: `#pragma GCC optimize`.
    OptimizePragma(Tuning),
    Packed,
    /// `patchable_function_entry`
    Patchable(PatchArea),
    Pure,
    /// `force_align_arg_pointer`
    RealignsStack,
    /// The linker keeps it even when it collects unused sections.
    Retain,
    ReturnsNonNull,
    ReturnsTwice,
    Section(Symbol),
    /// The variable arguments end with a null pointer, and then this many more.
    Sentinel(u16),
    StackProtect,
    /// `scalar_storage_order`, and whether it asks for the most significant byte first.
    StorageOrder(bool),
    /// `symver`, with a name such as `open@VERSION_1`.
    SymbolVersion(Symbol),
    TlsModel(TlsModel),
    TransparentUnion,
    Unavailable,
    /// It is exempt from `-ftrivial-auto-var-init`.
    Uninitialized,
    Unused,
    Used,
    VectorSize(u64),
    Visibility(Visibility),
    /// `warn_if_not_aligned`
    WantsAlignment(u32),
    /// A call gets a warning with this message.
    Warning(Symbol),
    WarnUnusedResult,
    Weak,
    /// A local name for a weak reference, to this symbol or to that of an `Alias`.
    WeakRef(Option<Symbol>),
    /// The features that `target`, or the pragma of that name, leaves a function with.
    Target(quad_target::Features),
    /// The features that each get a copy of the function.
    TargetClones(quad_target::Features),
}

/// What an attribute can describe. That decides where one goes that is written in the middle of a declarator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    Declaration,
    FunctionType,
    AnyType,
}

impl Attribute {
    pub(crate) fn subject(self) -> Subject {
        use Attribute::*;
        match self {
            Aligned(_) | Deprecated | Mode(_) | Packed | TransparentUnion | Unavailable
            | Unused | VectorSize(_) | Visibility(_) => Subject::AnyType,
            AllocationSize(..) | Format(_) | FormatArgument(_) | Sentinel(_) | MicrosoftAbi
            | NonNull(_) | RealignsStack | ReturnsNonNull | WarnUnusedResult => {
                Subject::FunctionType
            }
            _ => Subject::Declaration,
        }
    }

    /// Whether the attribute `copy` takes it along. What concerns inlining or the symbol stays behind.
    pub(crate) fn is_copied(self) -> bool {
        use Attribute::*;
        !matches!(
            self,
            Alias(_)
                | AlwaysInline
                | AsmName(_)
                | Constexpr
                | Deprecated
                | GlobalRegister(_)
                | GnuInline
                | Ifunc(_)
                | Naked
                | NoInline
                | SymbolVersion(_)
                | TargetClones(_)
                | Unavailable
                | Visibility(_)
                | Weak
                | WeakRef(_)
        )
    }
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

/// Defines methods that each give what the first attribute of one kind holds.
macro_rules! first_of {
    ($($method:ident: $variant:ident($($field:ident),*) -> $ty:ty = $value:expr;)*) => {$(
        #[inline]
        pub fn $method(&self) -> Option<$ty> {
            self.find(|attribute| match attribute {
                Attribute::$variant($($field),*) => Some($value),
                _ => None,
            })
        }
    )*};
}

/// In the order in which they take effect.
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

    /// The strictest alignment asked for, which is the one that holds for a variable or a member.
    #[inline]
    pub fn align(&self) -> Option<u32> {
        self.alignments().max()
    }

    /// The alignment that holds for a type.
    pub(crate) fn last_align(&self) -> Option<u32> {
        self.alignments().last()
    }

    fn alignments(&self) -> impl Iterator<Item = u32> {
        self.iter().filter_map(|attribute| match attribute {
            Attribute::Aligned(align) => Some(align),
            _ => None,
        })
    }

    first_of! {
        alias: Alias(name) -> Symbol = name;
        allocation_size: AllocationSize(first, second) -> (u16, Option<u16>) = (first, second);
        asm_name: AsmName(name) -> Symbol = name;
        cleanup: Cleanup(function) -> DeclId = function;
        cleared_registers: ClearsRegisters(which) -> ClearedRegisters = which;
        error_text: Error(text) -> Symbol = text;
        format: Format(format) -> Format = format;
        global_register: GlobalRegister(number) -> u8 = number;
        is_big_endian: StorageOrder(is_big) -> bool = is_big;
        microsoft_layout: MicrosoftLayout(is_on) -> bool = is_on;
        patch_area: Patchable(area) -> PatchArea = area;
        sentinel: Sentinel(following) -> u16 = following;
        section: Section(name) -> Symbol = name;
        target: Target(features) -> quad_target::Features = features;
        target_clones: TargetClones(features) -> quad_target::Features = features;
        tls_model: TlsModel(model) -> TlsModel = model;
        vector_size: VectorSize(size) -> u64 = size;
        visibility: Visibility(visibility) -> Visibility = visibility;
        wanted_alignment: WantsAlignment(align) -> u32 = align;
        warning_text: Warning(text) -> Symbol = text;
        weak_ref: WeakRef(target) -> Option<Symbol> = target;
    }

    pub(crate) fn add(&mut self, attribute: Attribute) {
        use Attribute::*;
        match attribute {
            // Both the first and the last place of one of these can matter.
            Aligned(_) | Mode(_) => {
                let first = self.iter().position(|old| old == attribute);
                let last = self.0.iter().rposition(|&old| old == attribute);
                if let Some(last) = last
                    && Some(last) != first
                {
                    self.0.remove(last);
                }
            }
            // A function runs at start-up only once, however many declarations ask for it.
            Constructor(None) if self.iter().any(|old| matches!(old, Constructor(_))) => return,
            Destructor(None) if self.iter().any(|old| matches!(old, Destructor(_))) => return,
            Constructor(_) | Destructor(_) | Cleanup(_) | Patchable(_) | TlsModel(_)
            | Target(_) => {
                let kind = std::mem::discriminant(&attribute);
                self.0.retain(|old| std::mem::discriminant(old) != kind);
            }
            Optimize(_) | OptimizePragma(_) => self.0.retain(|&old| old != attribute),
            Common(is_common) if self.has(Common(!is_common)) => return,
            _ if self.has(attribute) => return,
            _ => {}
        }
        self.0.push(attribute);
    }

    pub(crate) fn remove(&mut self, attribute: Attribute) {
        self.0.retain(|&old| old != attribute);
    }

    #[inline]
    pub(crate) fn add_all(&mut self, others: &Attributes) {
        for attribute in others.iter() {
            self.add(attribute);
        }
    }

    /// Makes `others` take effect before these.
    pub(crate) fn prepend(&mut self, mut others: Attributes) {
        if !others.is_empty() {
            others.add_all(self);
            *self = others;
        }
    }
}
