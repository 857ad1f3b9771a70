//! `-Wformat`: checks the arguments of `printf`, `scanf` and their like against the format string.

use quad_base::Warning;

use super::Linter;
use crate::ast::{ExprId, ExprKind};
use crate::attribute::FormatFamily;
use crate::types::{FloatKind, IntKind, Ty, TypeKind, Types};
use crate::unit::DeclId;

/// What a conversion takes. Signedness does not matter.
#[derive(Clone, Copy)]
enum Wanted {
    Value(Ty),
    PointerTo(Ty),
    AnyPointer,
}

/// Each conversion that takes an argument, as it is written. Gives nothing for a format that is not understood.
fn conversions<'f>(
    format: &'f str,
    family: FormatFamily,
    types: &Types,
) -> Option<Vec<(&'f str, Wanted)>> {
    let mut found = Vec::new();
    let mut rest = format;
    while let Some(start) = rest.find('%') {
        let whole = &rest[start..];
        let after_flags =
            whole[1..].trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #'I.*".contains(c));
        let after_length = after_flags.trim_start_matches(['h', 'l', 'L', 'q', 'j', 'z', 'Z', 't']);
        let flags = &whole[..whole.len() - after_flags.len()];
        let length = &after_flags[..after_flags.len() - after_length.len()];
        let letter = after_length.chars().next()?;
        rest = &after_length[letter.len_utf8()..];
        if letter == '[' {
            // The first character of a set may be a `]`.
            let set = rest.strip_prefix('^').unwrap_or(rest);
            (_, rest) = set.get(1..)?.split_once(']')?;
        }
        let text = &whole[..whole.len() - rest.len()];
        let wanted = wanted_by(letter, length, family, types)?;
        // `printf("%*d")` takes the width as an argument, and `scanf("%*d")` stores nothing.
        let stars = flags.matches('*').count();
        if family == FormatFamily::Printf {
            found.extend(std::iter::repeat_n((text, Wanted::Value(Ty::INT)), stars));
        } else if stars > 0 {
            continue;
        }
        if let Some(wanted) = wanted {
            found.push((text, wanted));
        }
    }
    Some(found)
}

/// The inner answer is missing for a conversion that takes no argument.
fn wanted_by(
    letter: char,
    length: &str,
    family: FormatFamily,
    types: &Types,
) -> Option<Option<Wanted>> {
    let is_printf = family == FormatFamily::Printf;
    let integer = match length {
        "" => Ty::INT,
        "hh" => Ty::CHAR,
        "h" => Ty::SHORT,
        "l" => Ty::LONG,
        "j" => Ty::standard(types.target().c_types().intmax_t),
        "z" | "Z" | "t" => types.ptrdiff_t(),
        _ => Ty::LONG_LONG,
    };
    let float = match length {
        "" if !is_printf => Ty::FLOAT,
        "" | "l" => Ty::DOUBLE,
        _ => Ty::float(FloatKind::LongDouble),
    };
    let scalar = |ty| {
        if is_printf {
            Wanted::Value(ty)
        } else {
            Wanted::PointerTo(ty)
        }
    };
    Some(Some(match letter {
        '%' => return Some(None),
        'm' if is_printf => return Some(None),
        'd' | 'i' | 'o' | 'u' | 'x' | 'X' | 'b' | 'B' => scalar(integer),
        'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => scalar(float),
        'c' if is_printf => Wanted::Value(Ty::INT),
        'c' | 's' | '[' if length.is_empty() => Wanted::PointerTo(Ty::CHAR),
        'c' | 's' | '[' => Wanted::PointerTo(types.wchar_t()),
        'n' => Wanted::PointerTo(integer),
        'p' => Wanted::AnyPointer,
        _ => return None,
    }))
}

/// Gives nothing where it has nothing to go by.
pub fn check(lint: &mut Linter, function: DeclId, arguments: &[ExprId]) -> Option<()> {
    let unit = lint.unit;
    let format = unit.decls[function].attributes.format()?;
    let literal = *arguments.get(usize::from(format.string).checked_sub(1)?)?;
    let literal = unit.ast.as_written(literal);
    let ExprKind::String(string) = lint.kind(literal) else {
        return None;
    };
    let text = String::from_utf8_lossy(&unit.strings[string]);
    let wanted = conversions(text.split('\0').next()?, format.family, &unit.types)?;
    let values = arguments.get(usize::from(format.first_value).checked_sub(1)?..)?;

    for (&(conversion, wanted), &value) in wanted.iter().zip(values) {
        let ty = lint.ty(value);
        if ty.is_error() || accepts(wanted, ty, &unit.types) {
            continue;
        }
        let expected = match wanted {
            Wanted::Value(expected) => lint.quote(unit.types.promoted_argument(expected)),
            Wanted::PointerTo(target) => {
                format!("'{}'", unit.declaration(target, "*", &lint.session.names))
            }
            Wanted::AnyPointer => lint.quote(Ty::VOID_POINTER),
        };
        let given = lint.quote(ty);
        let message = format!("'{conversion}' expects {expected}, but this argument is {given}");
        lint.session.warn(Warning::Format, lint.loc(value), message);
    }
    if let Some((conversion, _)) = wanted.get(values.len()) {
        let message = format!("there is no argument for '{conversion}'");
        lint.session
            .warn(Warning::Format, lint.loc(literal), message);
    } else if let Some(&extra) = values.get(wanted.len()) {
        let message = "the format has no conversion for this argument";
        lint.session
            .warn(Warning::FormatExtraArgs, lint.loc(extra), message);
    }
    Some(())
}

fn accepts(wanted: Wanted, ty: Ty, types: &Types) -> bool {
    match (wanted, types.kind(ty)) {
        (Wanted::Value(expected), _) => is_alike(ty, types.promoted_argument(expected), types),
        (Wanted::PointerTo(expected), TypeKind::Pointer(own)) => is_alike(own, expected, types),
        (Wanted::AnyPointer, TypeKind::Pointer(_) | TypeKind::NullPointer) => true,
        _ => false,
    }
}

fn is_alike(own: Ty, expected: Ty, types: &Types) -> bool {
    match (types.integer(own), types.integer(expected)) {
        (Some(own @ IntKind::Precise { .. }), Some(expected)) => {
            own.ir_type() == expected.ir_type()
        }
        (Some(own), Some(expected)) => own.to_unsigned() == expected.to_unsigned(),
        _ => types.compatible_unqualified(own, expected),
    }
}
