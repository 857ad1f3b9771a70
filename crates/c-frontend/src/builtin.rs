//! The functions that the compiler implements itself. `library` lists those that it only knows.
//!
//! To add one, give it a variant and a row here, and a case in lowering's `builtin` module.

use crate::ast::{BinaryOp, CompareOp};
use crate::library;
use crate::processor::Extensions;
pub use crate::processor::feature_test;
pub use crate::processor::intrinsic::{Intrinsic, Masking};
use crate::types::{DecimalKind, FloatKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    // Integers.
    Abs,
    LeadingZeros,
    TrailingZeros,
    LeadingSignBits,
    FindFirstSet,
    CountOnes,
    Parity,
    SwapBytes,
    IsDigit,
    IsAscii,
    ToAscii,
    /// The operands keep their own types. The third argument points to the result.
    Overflow(BinaryOp),
    /// The third argument only gives the result's type.
    WouldOverflow(BinaryOp),

    // Floats.
    FloatAbs,
    CopySign,
    SquareRoot,
    Round(Rounding),
    /// The second argument is an `int`.
    IntegerPower,
    /// A NaN whose payload is a string that the library must read.
    ParseNan,
    SignBit,
    IsNan,
    IsInfinite,
    IsFinite,
    IsNormal,
    /// The five answers, then the number.
    Classify,
    /// A comparison that is false for a NaN. For `NotEqual`, less or greater.
    QuietCompare(CompareOp),
    IsUnordered,

    // Memory.
    Alloca,
    /// The second argument is the alignment in bits.
    AllocaAligned,
    MemoryCopy,
    MemoryMove,
    MemorySet,
    /// The old forms of `memmove`, `memset` and `memcmp`: `bcopy`, `bzero` and `bcmp`.
    BytesCopy,
    BytesZero,
    BytesCompare,
    StringLength,
    ObjectSize {
        is_dynamic: bool,
    },
    Prefetch,

    // Control.
    Expect,
    /// Gives its first argument, and evaluates the rest.
    Identity,
    IsConstant,
    Trap,
    Unreachable,
    FrameAddress,
    ReturnAddress,
    SetJump,
    LongJump,
    /// The function of an OpenMP region, and where its closure goes. It has no name.
    FillClosure,

    // Variable arguments. A `va_list` is given by its address.
    VaStart,
    VaArg,
    VaCopy,
    VaArgPack,
    VaArgPackLength,

    // Atomics. The first argument is the object's address. Memory orders come last, and may be missing.
    AtomicLoad,
    AtomicStore,
    AtomicExchange,
    /// The second argument points to the expected value, and gets the old one.
    AtomicCompareExchange,
    /// The second argument is the expected value. Gives whether it matched if the type is `_Bool`, or the old value.
    CompareAndSwap {
        gives_old: bool,
    },
    AtomicUpdate {
        op: AtomicOp,
        gives_old: bool,
    },
    ThreadFence,
    SignalFence,

    // Vectors.
    /// One or two vectors, then a vector of indices into their lanes.
    Shuffle,
    /// Two vectors, then constant indices.
    ShuffleConstant,
    ConvertVector,

    Machine(Machine),
}

/// Which whole number a float becomes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Down,
    Up,
    TowardsZero,
    /// As the floating-point environment says.
    Current,
}

/// The builtins that each processor does in its own way, if at all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Machine {
    Pause,
    LoadFence,
    StoreFence,
    FullFence,
    Timestamp,
    ThreadPointer,
    /// Makes the instructions that were stored in a range of memory ready to run.
    ClearCache,
    ReadFloatControl,
    WriteFloatControl,
    ReadFloatStatus,
    WriteFloatStatus,
    /// Puts the registers that a callee must preserve on the stack, where a garbage collector can see them.
    SaveRegisters,
    /// `va_start` and `va_arg` on a `__builtin_ms_va_list`, which they take by its address.
    StartMicrosoftList,
    NextInMicrosoftList,
    DetectProcessor,
    /// The number of the feature's bit in libgcc.
    HasFeature(u8),
    /// Whether the word at this offset in libgcc's description of the processor has this value.
    IsModel {
        offset: u8,
        value: u8,
    },
    Intrinsic(Intrinsic),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AtomicOp {
    Add,
    Subtract,
    And,
    Or,
    Xor,
    Nand,
}

/// How a call of a builtin is checked, and what it turns into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rule {
    /// It has this [signature](crate::library::signature).
    Fixed(Builtin, &'static str),
    /// It has this signature for one floating type, which the name's suffix gives.
    Real(Builtin, &'static str, FloatKind),
    /// It takes operands of several types.
    Generic(Builtin),
    /// The forms that take and give their values through pointers.
    AtomicIndirect(Builtin),
    /// A form such as `__sync_fetch_and_add_4`, whose object is an unsigned integer of so many bytes.
    AtomicSized(Builtin, u8),
    MicrosoftListStart,
    MicrosoftListCopy,
    Infinity(FloatKind),
    DecimalInfinity(DecimalKind),
    /// It has no payload.
    DecimalNan(DecimalKind),
    Nan {
        kind: FloatKind,
        is_signaling: bool,
    },
    ComplexPart {
        is_imaginary: bool,
        kind: FloatKind,
    },
    Conjugate(FloatKind),
    AtomicTestAndSet,
    AtomicClear,
    ClassifyType,
    Complex,
    IsLockFree,
    ProcessorSupports,
    ProcessorIs,
    Line,
    File,
    FunctionName,
    Choose,
    TypeGenericMath,
    /// It does nothing but evaluate its arguments.
    Nothing,
}

use Builtin::*;
use Rule::{AtomicIndirect, Fixed, Generic};

/// Names without `__builtin_`.
const BUILTINS: &[(&str, Rule)] = &[
    ("abs", Fixed(Abs, "int: int")),
    ("labs", Fixed(Abs, "long: long")),
    ("llabs", Fixed(Abs, "llong: llong")),
    ("imaxabs", Fixed(Abs, "long: long")),
    ("clz", Fixed(LeadingZeros, "int: uint")),
    ("clzl", Fixed(LeadingZeros, "int: ulong")),
    ("clzll", Fixed(LeadingZeros, "int: ullong")),
    ("clzimax", Fixed(LeadingZeros, "int: ulong")),
    ("ctz", Fixed(TrailingZeros, "int: uint")),
    ("ctzl", Fixed(TrailingZeros, "int: ulong")),
    ("ctzll", Fixed(TrailingZeros, "int: ullong")),
    ("ctzimax", Fixed(TrailingZeros, "int: ulong")),
    ("clrsb", Fixed(LeadingSignBits, "int: int")),
    ("clrsbl", Fixed(LeadingSignBits, "int: long")),
    ("clrsbll", Fixed(LeadingSignBits, "int: llong")),
    ("clrsbimax", Fixed(LeadingSignBits, "int: long")),
    ("ffs", Fixed(FindFirstSet, "int: int")),
    ("ffsl", Fixed(FindFirstSet, "int: long")),
    ("ffsll", Fixed(FindFirstSet, "int: llong")),
    ("ffsimax", Fixed(FindFirstSet, "int: long")),
    ("popcount", Fixed(CountOnes, "int: uint")),
    ("popcountl", Fixed(CountOnes, "int: ulong")),
    ("popcountll", Fixed(CountOnes, "int: ullong")),
    ("popcountimax", Fixed(CountOnes, "int: ulong")),
    ("parity", Fixed(Parity, "int: uint")),
    ("parityl", Fixed(Parity, "int: ulong")),
    ("parityll", Fixed(Parity, "int: ullong")),
    ("parityimax", Fixed(Parity, "int: ulong")),
    ("bswap16", Fixed(SwapBytes, "ushort: ushort")),
    ("bswap32", Fixed(SwapBytes, "uint: uint")),
    ("bswap64", Fixed(SwapBytes, "ulong: ulong")),
    ("bswap128", Fixed(SwapBytes, "uint128: uint128")),
    ("isdigit", Fixed(IsDigit, "int: int")),
    ("isascii", Fixed(IsAscii, "int: int")),
    ("toascii", Fixed(ToAscii, "int: int")),
    ("signbit", Generic(SignBit)),
    ("isnan", Generic(IsNan)),
    ("isinf", Generic(IsInfinite)),
    ("isinf_sign", Generic(IsInfinite)),
    ("isfinite", Generic(IsFinite)),
    ("isnormal", Generic(IsNormal)),
    ("fpclassify", Generic(Classify)),
    ("isless", Generic(QuietCompare(CompareOp::Less))),
    ("islessequal", Generic(QuietCompare(CompareOp::LessEqual))),
    ("isgreater", Generic(QuietCompare(CompareOp::Greater))),
    (
        "isgreaterequal",
        Generic(QuietCompare(CompareOp::GreaterEqual)),
    ),
    ("islessgreater", Generic(QuietCompare(CompareOp::NotEqual))),
    ("isunordered", Generic(IsUnordered)),
    ("alloca", Fixed(Alloca, "void*: size")),
    (
        "alloca_with_align",
        Fixed(AllocaAligned, "void*: size size"),
    ),
    ("memcpy", Fixed(MemoryCopy, "void*: void* cvoid* size")),
    ("memmove", Fixed(MemoryMove, "void*: void* cvoid* size")),
    ("memset", Fixed(MemorySet, "void*: void* int size")),
    (
        "__memcpy_chk",
        Fixed(MemoryCopy, "void*: void* cvoid* size size"),
    ),
    (
        "__memmove_chk",
        Fixed(MemoryMove, "void*: void* cvoid* size size"),
    ),
    (
        "__memset_chk",
        Fixed(MemorySet, "void*: void* int size size"),
    ),
    ("bcopy", Fixed(BytesCopy, "void: cvoid* void* size")),
    ("bzero", Fixed(BytesZero, "void: void* size")),
    ("bcmp", Fixed(BytesCompare, "int: cvoid* cvoid* size")),
    ("strlen", Fixed(StringLength, "size: cchar*")),
    (
        "object_size",
        Fixed(ObjectSize { is_dynamic: false }, "size: cvoid* int"),
    ),
    (
        "dynamic_object_size",
        Fixed(ObjectSize { is_dynamic: true }, "size: cvoid* int"),
    ),
    ("prefetch", Fixed(Prefetch, "void: cvoid* ...")),
    ("expect", Fixed(Expect, "long: long long")),
    (
        "expect_with_probability",
        Fixed(Identity, "long: long long double"),
    ),
    ("assume_aligned", Fixed(Identity, "void*: cvoid* size ...")),
    ("extract_return_addr", Fixed(Identity, "void*: void*")),
    ("frob_return_addr", Fixed(Identity, "void*: void*")),
    ("constant_p", Generic(IsConstant)),
    ("infd32", Rule::DecimalInfinity(DecimalKind::Decimal32)),
    ("nand32", Rule::DecimalNan(DecimalKind::Decimal32)),
    ("infd64", Rule::DecimalInfinity(DecimalKind::Decimal64)),
    ("nand64", Rule::DecimalNan(DecimalKind::Decimal64)),
    ("infd128", Rule::DecimalInfinity(DecimalKind::Decimal128)),
    ("nand128", Rule::DecimalNan(DecimalKind::Decimal128)),
    ("trap", Fixed(Trap, "void:")),
    ("unreachable", Fixed(Unreachable, "void:")),
    ("frame_address", Fixed(FrameAddress, "void*: uint")),
    ("return_address", Fixed(ReturnAddress, "void*: uint")),
    ("setjmp", Fixed(SetJump, "int: void*")),
    ("longjmp", Fixed(LongJump, "void: void* int")),
    ("va_start", Generic(VaStart)),
    ("va_copy", Fixed(VaCopy, "void: va_list* va_list*")),
    ("va_end", Rule::Nothing),
    ("va_arg_pack", Fixed(VaArgPack, "int:")),
    ("va_arg_pack_len", Fixed(VaArgPackLength, "int:")),
    ("shuffle", Generic(Shuffle)),
    ("shufflevector", Generic(ShuffleConstant)),
    ("choose_expr", Rule::Choose),
    ("classify_type", Rule::ClassifyType),
    ("complex", Rule::Complex),
    ("tgmath", Rule::TypeGenericMath),
    ("LINE", Rule::Line),
    ("FILE", Rule::File),
    ("FUNCTION", Rule::FunctionName),
];

/// Makes the rule for the version of a function for one floating type.
type RealRule = fn(FloatKind) -> Rule;

/// Names without `__builtin_`, and without the suffix of a floating type.
const REAL_BUILTINS: &[(&str, RealRule)] = &[
    ("fabs", |kind| Rule::Real(FloatAbs, "real: real", kind)),
    ("copysign", |kind| {
        Rule::Real(CopySign, "real: real real", kind)
    }),
    ("sqrt", |kind| Rule::Real(SquareRoot, "real: real", kind)),
    ("floor", |kind| {
        Rule::Real(Round(Rounding::Down), "real: real", kind)
    }),
    ("ceil", |kind| {
        Rule::Real(Round(Rounding::Up), "real: real", kind)
    }),
    ("trunc", |kind| {
        Rule::Real(Round(Rounding::TowardsZero), "real: real", kind)
    }),
    ("rint", |kind| {
        Rule::Real(Round(Rounding::Current), "real: real", kind)
    }),
    ("powi", |kind| {
        Rule::Real(IntegerPower, "real: real int", kind)
    }),
    ("signbit", |kind| Rule::Real(SignBit, "int: real", kind)),
    ("isnan", |kind| Rule::Real(IsNan, "int: real", kind)),
    ("isinf", |kind| Rule::Real(IsInfinite, "int: real", kind)),
    ("finite", |kind| Rule::Real(IsFinite, "int: real", kind)),
    ("inf", Rule::Infinity),
    ("huge_val", Rule::Infinity),
    ("nan", |kind| Rule::Nan {
        kind,
        is_signaling: false,
    }),
    ("nans", |kind| Rule::Nan {
        kind,
        is_signaling: true,
    }),
    ("creal", |kind| Rule::ComplexPart {
        is_imaginary: false,
        kind,
    }),
    ("cimag", |kind| Rule::ComplexPart {
        is_imaginary: true,
        kind,
    }),
    ("conj", Rule::Conjugate),
];

const ATOMICS: &[(&str, Rule)] = &[
    ("__atomic_load_n", Generic(AtomicLoad)),
    ("__atomic_store_n", Generic(AtomicStore)),
    ("__atomic_exchange_n", Generic(AtomicExchange)),
    (
        "__atomic_compare_exchange_n",
        Generic(AtomicCompareExchange),
    ),
    ("__atomic_load", AtomicIndirect(AtomicLoad)),
    ("__atomic_store", AtomicIndirect(AtomicStore)),
    ("__atomic_exchange", AtomicIndirect(AtomicExchange)),
    (
        "__atomic_compare_exchange",
        AtomicIndirect(AtomicCompareExchange),
    ),
    ("__atomic_test_and_set", Rule::AtomicTestAndSet),
    ("__atomic_clear", Rule::AtomicClear),
    ("__atomic_thread_fence", Fixed(ThreadFence, "void: int")),
    ("__atomic_signal_fence", Fixed(SignalFence, "void: int")),
    ("__atomic_always_lock_free", Rule::IsLockFree),
    ("__atomic_is_lock_free", Rule::IsLockFree),
    (
        "__sync_bool_compare_and_swap",
        Generic(CompareAndSwap { gives_old: false }),
    ),
    (
        "__sync_val_compare_and_swap",
        Generic(CompareAndSwap { gives_old: true }),
    ),
    ("__sync_lock_test_and_set", Generic(AtomicExchange)),
    ("__sync_lock_release", Rule::AtomicClear),
    ("__sync_synchronize", Fixed(ThreadFence, "void:")),
];

const ATOMIC_OPS: &[(&str, AtomicOp)] = &[
    ("add", AtomicOp::Add),
    ("sub", AtomicOp::Subtract),
    ("and", AtomicOp::And),
    ("or", AtomicOp::Or),
    ("xor", AtomicOp::Xor),
    ("nand", AtomicOp::Nand),
];

/// Those that are written like calls but take types, and so are keywords.
const KEYWORDS: &[&str] = &[
    "va_arg",
    "offsetof",
    "types_compatible_p",
    "convertvector",
    "has_attribute",
];

fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|row| row.0 == name).map(|row| row.1)
}

/// The rule for a name as the program writes it.
pub(crate) fn rule(name: &str, processor: &Extensions) -> Option<Rule> {
    match name.strip_prefix("__builtin_") {
        Some(plain) => rule_without_prefix(plain).or_else(|| find(processor.builtins, plain)),
        None => atomic_rule(name),
    }
}

pub(crate) fn rule_without_prefix(name: &str) -> Option<Rule> {
    find(BUILTINS, name)
        .or_else(|| overflow_rule(name))
        .or_else(|| real_rule(name))
}

/// `fabs`, `fabsf`, `fabsl` and their like.
fn real_rule(name: &str) -> Option<Rule> {
    for (stem, rule) in REAL_BUILTINS {
        if let Some(suffix) = name.strip_prefix(stem)
            && let Some(kind) = FloatKind::with_suffix(suffix)
        {
            return Some(rule(kind));
        }
    }
    None
}

/// `add_overflow`, `mul_overflow_p`, `usubll_overflow` and their like.
fn overflow_rule(name: &str) -> Option<Rule> {
    let (stem, ending) = name.split_once("_overflow")?;
    let ops = [
        ("add", BinaryOp::Add),
        ("sub", BinaryOp::Subtract),
        ("mul", BinaryOp::Multiply),
    ];
    let (op, (sign, length)) = ops
        .iter()
        .find_map(|&(word, op)| Some((op, stem.split_once(word)?)))?;
    let signature = match (sign, length, ending) {
        ("", "", "") => return Some(Generic(Overflow(op))),
        ("", "", "_p") => return Some(Generic(WouldOverflow(op))),
        ("s", "", "") => "bool: int int int*",
        ("s", "l", "") => "bool: long long long*",
        ("s", "ll", "") => "bool: llong llong llong*",
        ("u", "", "") => "bool: uint uint uint*",
        ("u", "l", "") => "bool: ulong ulong ulong*",
        ("u", "ll", "") => "bool: ullong ullong ullong*",
        _ => return None,
    };
    Some(Fixed(Overflow(op), signature))
}

fn atomic_rule(name: &str) -> Option<Rule> {
    if let Some(rule) = find(ATOMICS, name) {
        return Some(rule);
    }
    if let Some((stem, size @ ("1" | "2" | "4" | "8" | "16"))) = name.rsplit_once('_') {
        let builtin = match atomic_rule(stem)? {
            Generic(builtin) | AtomicIndirect(builtin) if !stem.ends_with("_n") => builtin,
            _ => return None,
        };
        return Some(Rule::AtomicSized(builtin, size.parse().ok()?));
    }
    // __atomic_fetch_add and __atomic_add_fetch, or __sync_fetch_and_add and __sync_add_and_fetch
    let (rest, before, after) = match name.strip_prefix("__atomic_") {
        Some(rest) => (rest, "fetch_", "_fetch"),
        None => (name.strip_prefix("__sync_")?, "fetch_and_", "_and_fetch"),
    };
    let (word, gives_old) = match rest.strip_prefix(before) {
        Some(word) => (word, true),
        None => (rest.strip_suffix(after)?, false),
    };
    let op = find(ATOMIC_OPS, word)?;
    Some(Generic(AtomicUpdate { op, gives_old }))
}

pub(crate) fn exists(name: &[u8], processor: &Extensions) -> bool {
    let name = String::from_utf8_lossy(name);
    let plain = name.strip_prefix("__builtin_");
    rule(&name, processor).is_some()
        || plain.is_some_and(|plain| KEYWORDS.contains(&plain))
        || library::find(plain.unwrap_or(&name)).is_some()
        || (processor.alias)(&name).is_some()
}
