//! The macros that give the sizes, limits and names of a target's integer types, from which `<limits.h>`, `<stddef.h>`
//! and `<stdint.h>` are made.

use quad_target::{CTypes, Integer, Rank};

use super::Definitions;
use Fact::{Constant, Max, Min, Size, Type, Width};

/// What one macro says about a type. The examples are for the stem `WCHAR`.
#[derive(Clone, Copy)]
enum Fact {
    /// `__WCHAR_TYPE__`
    Type,
    /// `__WCHAR_MAX__`
    Max,
    /// `__WCHAR_MIN__`
    Min,
    /// `__WCHAR_WIDTH__`
    Width,
    /// `__SIZEOF_WCHAR_T__`
    Size,
    /// `__WCHAR_C(c)`, which gives a constant the type's suffix.
    Constant,
}

pub fn define_all(types: &CTypes, macros: &mut Definitions) {
    for (name, size) in [
        ("__SIZEOF_SHORT__", types.short_size),
        ("__SIZEOF_INT__", types.int_size),
        ("__SIZEOF_LONG__", types.long_size),
        ("__SIZEOF_LONG_LONG__", types.long_long_size),
        ("__SIZEOF_POINTER__", types.pointer_size),
        ("__SIZEOF_LONG_DOUBLE__", types.long_double.size()),
        ("__BIGGEST_ALIGNMENT__", types.largest_align),
    ] {
        macros.define(name, &size.to_string());
    }
    if types.long_size == 8 && types.pointer_size == 8 {
        macros.define("_LP64", "1");
        macros.define("__LP64__", "1");
    }

    let [char, short, int, long, long_long] = [
        Rank::Char,
        Rank::Short,
        Rank::Int,
        Rank::Long,
        Rank::LongLong,
    ]
    .map(Integer::signed);
    let singles: &[(&str, Integer, &[Fact])] = &[
        ("SCHAR", char, &[Max, Width]),
        ("SHRT", short, &[Max, Width]),
        ("INT", int, &[Max, Width]),
        ("LONG", long, &[Max, Width]),
        ("LONG_LONG", long_long, &[Max, Width]),
        ("CHAR16", Integer::unsigned(Rank::Short), &[Type]),
        ("CHAR32", Integer::unsigned(Rank::Int), &[Type]),
        ("SIZE", types.size_t, &[Type, Max, Width, Size]),
        ("PTRDIFF", types.ptrdiff_t, &[Type, Max, Width, Size]),
        ("WCHAR", types.wchar_t, &[Type, Max, Min, Width, Size]),
        ("WINT", types.wint_t, &[Type, Max, Min, Width, Size]),
        ("SIG_ATOMIC", int, &[Type, Max, Min, Width]),
    ];
    for &(stem, integer, facts) in singles {
        for &fact in facts {
            define(["", stem], integer, fact, types, macros);
        }
    }

    // Each of these has an unsigned twin, whose stem starts with `U`.
    let pairs: &[(&str, Integer, &[Fact])] = &[
        ("INT8", char, &[Type, Max, Constant]),
        ("INT16", short, &[Type, Max, Constant]),
        ("INT32", int, &[Type, Max, Constant]),
        ("INT64", types.int64_t, &[Type, Max, Constant]),
        ("INT_LEAST8", char, &[Type, Max, Width]),
        ("INT_LEAST16", short, &[Type, Max, Width]),
        ("INT_LEAST32", int, &[Type, Max, Width]),
        ("INT_LEAST64", types.int64_t, &[Type, Max, Width]),
        ("INT_FAST8", char, &[Type, Max, Width]),
        ("INT_FAST16", types.int_fast16_t, &[Type, Max, Width]),
        ("INT_FAST32", types.int_fast32_t, &[Type, Max, Width]),
        ("INT_FAST64", types.int64_t, &[Type, Max, Width]),
        ("INTPTR", types.ptrdiff_t, &[Type, Max, Width]),
        ("INTMAX", types.intmax_t, &[Type, Max, Width, Constant]),
    ];
    for &(stem, integer, facts) in pairs {
        for &fact in facts {
            define(["", stem], integer, fact, types, macros);
            if !matches!(fact, Width) {
                define(
                    ["U", stem],
                    Integer::unsigned(integer.rank),
                    fact,
                    types,
                    macros,
                );
            }
        }
    }
}

fn define(
    [sign, stem]: [&str; 2],
    integer: Integer,
    fact: Fact,
    types: &CTypes,
    macros: &mut Definitions,
) {
    let name = |ending| ["__", sign, stem, ending];
    let suffix = suffix(integer);
    let (size, width, low_digits) = match types.size_of(integer.rank) {
        1 => ("1", "8", "f"),
        2 => ("2", "16", "fff"),
        4 => ("4", "32", "fffffff"),
        _ => ("8", "64", "fffffffffffffff"),
    };
    match fact {
        Type => macros.define_pieces(&name("_TYPE__"), &[spelling(integer)]),
        Max if integer.is_signed => {
            macros.define_pieces(&name("_MAX__"), &["0x7", low_digits, suffix])
        }
        Max => macros.define_pieces(&name("_MAX__"), &["0xf", low_digits, suffix]),
        Min if integer.is_signed => {
            macros.define_pieces(&name("_MIN__"), &["(-__", stem, "_MAX__ - 1)"])
        }
        Min => macros.define_pieces(&name("_MIN__"), &["0", suffix]),
        Width => macros.define_pieces(&name("_WIDTH__"), &[width]),
        Size => macros.define_pieces(&["__SIZEOF_", stem, "_T__"], &[size]),
        Constant if suffix.is_empty() => macros.define_pieces(&name("_C(c)"), &["c"]),
        Constant => macros.define_pieces(&name("_C(c)"), &["c ## ", suffix]),
    }
}

fn spelling(integer: Integer) -> &'static str {
    let (signed, unsigned) = match integer.rank {
        Rank::Char => ("signed char", "unsigned char"),
        Rank::Short => ("short int", "short unsigned int"),
        Rank::Int => ("int", "unsigned int"),
        Rank::Long => ("long int", "long unsigned int"),
        Rank::LongLong => ("long long int", "long long unsigned int"),
    };
    if integer.is_signed { signed } else { unsigned }
}

/// The suffix of a constant that has this type once it is promoted.
fn suffix(integer: Integer) -> &'static str {
    let (signed, unsigned) = match integer.rank {
        Rank::Char | Rank::Short => ("", ""),
        Rank::Int => ("", "U"),
        Rank::Long => ("L", "UL"),
        Rank::LongLong => ("LL", "ULL"),
    };
    if integer.is_signed { signed } else { unsigned }
}
