//! What the names in `-fsanitize=` and in the attribute `no_sanitize` stand for.

use crate::Check::*;
use crate::{Checks, Kind};

impl Checks {
    /// What `all` turns on. It leaves out what working programs do on purpose, and what later standards define.
    pub const USUAL: Checks = Checks(
        Checks::ALL.0 & !Checks::of(&[ArrayLength, NullArgument, PointerOverflow, FloatDivision]).0,
    );

    /// gcc's `address`, without its search for leaks.
    pub const OF_ADDRESSES: Checks = Checks::of(&[
        ObjectBounds,
        UseAfterFree,
        UseAfterScope,
        DoubleFree,
        InvalidFree,
        Overlap,
        StackOverflow,
    ]);

    /// gcc's `undefined`.
    pub const OF_UNDEFINED: Checks = Checks::of(&[
        MemberBounds,
        NullDeref,
        Misaligned,
        SignedOverflow,
        DivisionByZero,
        ShiftCount,
        ShiftOverflow,
        Unreachable,
        BoolValue,
        BuiltinArgument,
        ArrayLength,
        NullArgument,
        NullResult,
        PointerOverflow,
    ]);

    /// The checks that need nothing from the runtime but a report. Only they can trap in its place.
    pub const OF_VALUES: Checks =
        Checks(Checks::OF_UNDEFINED.0 | Checks::of(&[FloatCast, FloatDivision]).0);

    /// The checks of one of gcc's or clang's sanitizers.
    pub fn of_sanitizer(name: &str) -> Option<Checks> {
        let checks: &[_] = match name {
            "address" => return Some(Checks::OF_ADDRESSES | Checks::of(&[Leak])),
            "undefined" => return Some(Checks::OF_UNDEFINED),
            "memory" => &[Uninitialized],
            "leak" => &[Leak],
            "pointer-compare" => &[PointerOrder],
            "pointer-subtract" => &[PointerDifference],
            "alignment" => &[Misaligned],
            "bool" => &[BoolValue],
            "bounds" | "bounds-strict" | "object-size" => &[MemberBounds],
            "builtin" => &[BuiltinArgument],
            "float-cast-overflow" => &[FloatCast],
            "float-divide-by-zero" => &[FloatDivision],
            "integer-divide-by-zero" => &[DivisionByZero],
            "nonnull-attribute" => &[NullArgument],
            "null" => &[NullDeref],
            "pointer-overflow" => &[PointerOverflow],
            "returns-nonnull-attribute" => &[NullResult],
            "shift" => &[ShiftCount, ShiftOverflow],
            "shift-base" => &[ShiftOverflow],
            "shift-exponent" => &[ShiftCount],
            "signed-integer-overflow" => &[SignedOverflow],
            "unreachable" => &[Unreachable],
            "vla-bound" => &[ArrayLength],
            // These check only C++.
            "enum" | "return" | "vptr" => &[],
            _ => return None,
        };
        Some(Checks::of(checks))
    }

    /// What `-fsanitize=NAME` turns on.
    pub fn turned_on_by(name: &str) -> Option<Checks> {
        if name == "all" {
            return Some(Checks::USUAL);
        }
        Checks::of_sanitizer(name)
            .or_else(|| Some(Checks::finding(Kind::named(name)?) & Checks::USUAL))
    }

    /// What `-fno-sanitize=NAME` turns off. A name that is both a sanitizer and a kind has both meanings.
    pub fn turned_off_by(name: &str) -> Option<Checks> {
        match (name, Checks::of_sanitizer(name), Kind::named(name)) {
            ("all", ..) => Some(Checks::ALL),
            (_, None, None) => None,
            (_, checks, kind) => {
                Some(checks.unwrap_or_default() | kind.map(Checks::finding).unwrap_or_default())
            }
        }
    }

    /// What the attribute `no_sanitize("NAME")` turns off in a function.
    pub fn exempted_by(name: &str) -> Option<Checks> {
        match name {
            // The function reads where it should not on purpose, so it must not be blamed in any other way for that.
            "address" => {
                let related = Checks::of(&[
                    MemberBounds,
                    Uninitialized,
                    WriteToConst,
                    PointerOrder,
                    PointerDifference,
                ]);
                Some(Checks::OF_ADDRESSES | related)
            }
            "undefined" => Some(Checks::OF_VALUES | Checks::of(&[BadCall, MissingReturn])),
            "function" => Some(Checks::of(&[BadCall])),
            _ => Checks::turned_off_by(name),
        }
    }
}
