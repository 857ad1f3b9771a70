//! Every warning that has a name, and what switches it on. The names and groups are gcc's.

use Rule::{Both, Default, DefaultIn, Either, In, Named};

/// What switches a warning on, if the user does not name it. A group's row comes before those of its members.
#[derive(Debug, Clone, Copy)]
pub(super) enum Rule {
    Default,
    /// On, unless this group is switched off.
    DefaultIn(Warning),
    In(Warning),
    Either(Warning, Warning),
    Both(Warning, Warning),
    Named,
}

macro_rules! warnings {
    ($($variant:ident $name:literal $rule:expr,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Warning { $($variant,)* }

        pub(super) const WARNINGS: &[(Warning, &str, Rule)] = {
            use Warning::*;
            &[$(($variant, $name, $rule),)*]
        };
    };
}

warnings! {
    // The groups.
    All "all" Named,
    Extra "extra" Named,
    Pedantic "pedantic" Named,
    Unused "unused" In(All),
    Implicit "implicit" In(All),
    Format "format" In(All),
    Format2 "format=2" Named,
    Conversion "conversion" Named,
    Parentheses "parentheses" In(All),
    Uninitialized "uninitialized" Either(All, Extra),
    Shadow "shadow" Named,

    // On by default.
    AddressOfPackedMember "address-of-packed-member" Default,
    AggressiveLoopOptimizations "aggressive-loop-optimizations" Default,
    AllocSizeLargerThan "alloc-size-larger-than" Default,
    AllocaLargerThan "alloca-larger-than" Default,
    AttributeAlias "attribute-alias" Default,
    AttributeWarning "attribute-warning" Default,
    Attributes "attributes" Default,
    BuiltinDeclarationMismatch "builtin-declaration-mismatch" Default,
    BuiltinMacroRedefined "builtin-macro-redefined" Default,
    Cpp "cpp" Default,
    Deprecated "deprecated" Default,
    DeprecatedDeclarations "deprecated-declarations" Default,
    DesignatedInit "designated-init" Default,
    DiscardedArrayQualifiers "discarded-array-qualifiers" Default,
    DiscardedQualifiers "discarded-qualifiers" Default,
    DivByZero "div-by-zero" Default,
    EndifLabels "endif-labels" Default,
    FreeNonheapObject "free-nonheap-object" Default,
    IfNotAligned "if-not-aligned" Default,
    ImplicitFunctionDeclaration "implicit-function-declaration" DefaultIn(Implicit),
    ImplicitInt "implicit-int" DefaultIn(Implicit),
    IncompatiblePointerTypes "incompatible-pointer-types" Default,
    IntConversion "int-conversion" Default,
    IntToPointerCast "int-to-pointer-cast" Default,
    InvalidMemoryModel "invalid-memory-model" Default,
    MacroRedefined "macro-redefined" Default,
    Multichar "multichar" Default,
    Overflow "overflow" Default,
    OverrideInitSideEffects "override-init-side-effects" Default,
    PointerCompare "pointer-compare" Default,
    PointerToIntCast "pointer-to-int-cast" Default,
    Pragmas "pragmas" Default,
    PrioCtorDtor "prio-ctor-dtor" Default,
    Psabi "psabi" Default,
    ReturnLocalAddr "return-local-addr" Default,
    ScalarStorageOrder "scalar-storage-order" Default,
    ShiftCountNegative "shift-count-negative" Default,
    ShiftCountOverflow "shift-count-overflow" Default,
    ShiftOverflow "shift-overflow" Default,
    SizeofArrayArgument "sizeof-array-argument" Default,
    StringopOverflow "stringop-overflow" Default,
    StringopOverread "stringop-overread" Default,
    SwitchBool "switch-bool" Default,
    SwitchOutsideRange "switch-outside-range" Default,
    SwitchUnreachable "switch-unreachable" Default,
    Trampolines "trampolines" Default,
    UnusedResult "unused-result" Default,
    Varargs "varargs" Default,
    VlaLargerThan "vla-larger-than" Default,

    // `-Wall`
    Address "address" In(All),
    ArrayBounds "array-bounds" In(All),
    ArrayCompare "array-compare" In(All),
    ArrayParameter "array-parameter" In(All),
    BidiChars "bidi-chars" Default,
    BoolCompare "bool-compare" In(All),
    BoolOperation "bool-operation" In(All),
    CharSubscripts "char-subscripts" In(All),
    Comment "comment" In(All),
    DanglingElse "dangling-else" In(Parentheses),
    DanglingPointer "dangling-pointer" In(All),
    DuplicateDeclSpecifier "duplicate-decl-specifier" In(All),
    EnumCompare "enum-compare" In(All),
    FormatContainsNul "format-contains-nul" In(Format),
    FormatExtraArgs "format-extra-args" In(Format),
    FormatOverflow "format-overflow" In(Format),
    FormatTruncation "format-truncation" In(Format),
    FormatZeroLength "format-zero-length" In(Format),
    FrameAddress "frame-address" In(All),
    InfiniteRecursion "infinite-recursion" In(All),
    IntInBoolContext "int-in-bool-context" In(All),
    LogicalNotParentheses "logical-not-parentheses" In(All),
    Main "main" In(All),
    MaybeUninitialized "maybe-uninitialized" In(Uninitialized),
    MemsetEltSize "memset-elt-size" In(All),
    MemsetTransposedArgs "memset-transposed-args" In(All),
    MisleadingIndentation "misleading-indentation" In(All),
    MismatchedDealloc "mismatched-dealloc" In(All),
    MissingAttributes "missing-attributes" In(All),
    MissingBraces "missing-braces" In(All),
    MultistatementMacros "multistatement-macros" In(All),
    Nonnull "nonnull" Either(All, Format),
    NonnullCompare "nonnull-compare" In(All),
    Normalized "normalized" Default,
    PackedNotAligned "packed-not-aligned" In(All),
    VariadicMacros "variadic-macros" In(Pedantic),
    PointerSign "pointer-sign" Either(All, Pedantic),
    Restrict "restrict" In(All),
    ReturnType "return-type" In(All),
    SequencePoint "sequence-point" In(All),
    SizeofArrayDiv "sizeof-array-div" In(All),
    SizeofPointerDiv "sizeof-pointer-div" In(All),
    SizeofPointerMemaccess "sizeof-pointer-memaccess" In(All),
    StrictAliasing "strict-aliasing" In(All),
    StringopTruncation "stringop-truncation" In(All),
    Switch "switch" In(All),
    TautologicalCompare "tautological-compare" In(All),
    Trigraphs "trigraphs" In(All),
    UnknownPragmas "unknown-pragmas" In(All),
    UnusedButSetVariable "unused-but-set-variable" In(Unused),
    UnusedVariable "unused-variable" In(Unused),
    UnusedConstVariable "unused-const-variable" In(UnusedVariable),
    UnusedFunction "unused-function" In(Unused),
    UnusedLabel "unused-label" In(Unused),
    UnusedLocalTypedefs "unused-local-typedefs" In(Unused),
    UnusedValue "unused-value" In(Unused),
    UseAfterFree "use-after-free" In(All),
    VlaParameter "vla-parameter" In(All),
    VolatileRegisterVar "volatile-register-var" In(All),
    ZeroLengthBounds "zero-length-bounds" In(All),

    // `-Wextra`
    AbsoluteValue "absolute-value" In(Extra),
    CastFunctionType "cast-function-type" In(Extra),
    EmptyBody "empty-body" In(Extra),
    EnumConversion "enum-conversion" In(Extra),
    ExpansionToDefined "expansion-to-defined" In(Extra),
    IgnoredQualifiers "ignored-qualifiers" In(Extra),
    ImplicitFallthrough "implicit-fallthrough" In(Extra),
    MissingFieldInitializers "missing-field-initializers" In(Extra),
    MissingParameterType "missing-parameter-type" In(Extra),
    OldStyleDeclaration "old-style-declaration" In(Extra),
    OverrideInit "override-init" In(Extra),
    ShiftNegativeValue "shift-negative-value" In(Extra),
    SignCompare "sign-compare" In(Extra),
    StringCompare "string-compare" In(Extra),
    TypeLimits "type-limits" In(Extra),
    UnusedButSetParameter "unused-but-set-parameter" Both(Unused, Extra),
    UnusedParameter "unused-parameter" Both(Unused, Extra),

    // By name.
    CastAlign "cast-align" Named,
    CastAlignStrict "cast-align=strict" Named,
    CastQual "cast-qual" Named,
    DateTime "date-time" Named,
    DeclarationAfterStatement "declaration-after-statement" Named,
    DoublePromotion "double-promotion" Named,
    FloatConversion "float-conversion" In(Conversion),
    FloatEqual "float-equal" Named,
    FormatNonliteral "format-nonliteral" In(Format2),
    FormatSecurity "format-security" In(Format2),
    FormatY2k "format-y2k" In(Format2),
    FrameLargerThan "frame-larger-than" Named,
    LargerThan "larger-than" Named,
    MissingDeclarations "missing-declarations" Named,
    MissingPrototypes "missing-prototypes" Named,
    NestedExterns "nested-externs" Named,
    OldStyleDefinition "old-style-definition" Named,
    PointerArith "pointer-arith" Named,
    RedundantDecls "redundant-decls" Named,
    ShadowLocal "shadow=local" In(Shadow),
    SignConversion "sign-conversion" In(Conversion),
    StrictPrototypes "strict-prototypes" Named,
    SwitchDefault "switch-default" Named,
    SwitchEnum "switch-enum" Named,
    Undef "undef" Named,
    Vla "vla" Named,
    WriteStrings "write-strings" Named,

    // These are for Jack.
    CallMismatch "call-mismatch" Default,
    TypeMismatch "type-mismatch" Default,
    UnknownSubroutine "unknown-subroutine" Default,
    UnreachableStatement "unreachable-statement" Default,
    VoidResult "void-result" Default,
    WhileCondition "while-condition" Default,

    // These are for chips.
    EmptyChip "empty-chip" Default,
    UndrivenOutput "undriven-output" Default,
}

/// Those that point at a bug and not at a style. `quad check` and `quad run` give them unasked.
#[rustfmt::skip]
pub(super) const FIND_BUGS: &[Warning] = {
    use Warning::*;
    &[
        Format, Parentheses, Uninitialized, Address, ArrayBounds, ArrayCompare, BoolCompare,
        BoolOperation, DanglingElse, DanglingPointer, FormatContainsNul, FormatExtraArgs, FormatOverflow,
        InfiniteRecursion, IntInBoolContext, LogicalNotParentheses, MaybeUninitialized, MemsetEltSize,
        MemsetTransposedArgs, MisleadingIndentation, MismatchedDealloc, MultistatementMacros, Nonnull, Restrict,
        ReturnType, SequencePoint, SizeofArrayDiv, SizeofPointerDiv, SizeofPointerMemaccess,
        TautologicalCompare, UnusedValue, UseAfterFree, AbsoluteValue, EmptyBody, StringCompare, TypeLimits,
    ]
};
