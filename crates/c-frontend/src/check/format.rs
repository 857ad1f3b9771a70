//! Checks the arguments of `printf`, `scanf` and their like against the format string.

use quad_base::Warning;

use super::Checker;
use crate::ast::{ExprId, ExprKind};
use crate::attribute::{Attribute, Format, FormatFamily};
use crate::types::{FloatKind, IntKind, Ty, TypeKind};
use crate::unit::DeclId;

/// What a conversion takes. Signedness does not matter.
#[derive(Clone, Copy)]
enum Wanted {
    Value(Ty),
    PointerTo(Ty),
    AnyPointer,
}

/// Each conversion that takes an argument, as it is written. Gives nothing for a format that is not understood.
fn conversions(format: &str, family: FormatFamily) -> Option<Vec<(&str, Wanted)>> {
    let mut found = Vec::new();
    let mut rest = format;
    while let Some(start) = rest.find('%') {
        let whole = &rest[start..];
        let after_flags =
            whole[1..].trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #'I.*".contains(c));
        let after_length = after_flags.trim_start_matches(['h', 'l', 'L', 'q', 'j', 'z', 'Z', 't']);
        let (flags, length) = (
            &whole[..whole.len() - after_flags.len()],
            &after_flags[..after_flags.len() - after_length.len()],
        );
        let letter = after_length.chars().next()?;
        rest = &after_length[letter.len_utf8()..];
        if letter == '[' {
            rest = rest
                .strip_prefix('^')
                .unwrap_or(rest)
                .get(1..)?
                .split_once(']')?
                .1;
        }
        let text = &whole[..whole.len() - rest.len()];
        let wanted = wanted_by(letter, length, family)?;
        match family {
            FormatFamily::Printf => found.extend(
                flags
                    .matches('*')
                    .map(|_| (text, Wanted::Value(Ty::INT)))
                    .chain(wanted.map(|wanted| (text, wanted))),
            ),
            FormatFamily::Scanf => found.extend(
                wanted
                    .filter(|_| !flags.contains('*'))
                    .map(|wanted| (text, wanted)),
            ),
        }
    }
    Some(found)
}

/// The inner answer is missing for a conversion that takes no argument.
fn wanted_by(letter: char, length: &str, family: FormatFamily) -> Option<Option<Wanted>> {
    let is_printf = family == FormatFamily::Printf;
    let integer = match length {
        "" => Ty::INT,
        "hh" => Ty::CHAR,
        "h" => Ty::SHORT,
        "l" | "j" | "z" | "Z" | "t" => Ty::LONG,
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
        'c' | 's' | '[' => Wanted::PointerTo(if length.is_empty() { Ty::CHAR } else { Ty::INT }),
        'n' => Wanted::PointerTo(integer),
        'p' => Wanted::AnyPointer,
        _ => return None,
    }))
}

impl Checker<'_> {
    pub(super) fn lint_format(&mut self, function: DeclId, arguments: &[ExprId]) -> Option<()> {
        let Format {
            family,
            string,
            first_value,
        } = self.unit.decls[function].attributes.find(|attribute| {
            if let Attribute::Format(format) = attribute {
                Some(format)
            } else {
                None
            }
        })?;
        let literal = self
            .unit
            .ast
            .as_written(*arguments.get(usize::from(string).checked_sub(1)?)?);
        let ExprKind::String(string) = self.node(literal).kind else {
            return None;
        };
        let text = String::from_utf8_lossy(&self.unit.strings[string]).into_owned();
        let wanted = conversions(text.split('\0').next()?, family)?;
        let values = arguments.get(usize::from(first_value).checked_sub(1)?..)?;
        for (&(conversion, wanted), &value) in wanted.iter().zip(values) {
            let ty = self.ty(value);
            let expected = match wanted {
                Wanted::Value(expected) => Some(self.unit.types.promoted_argument(expected))
                    .filter(|&expected| !self.is_alike(ty, expected)),
                Wanted::PointerTo(target)
                    if self
                        .unit
                        .types
                        .pointee(ty)
                        .is_some_and(|own| self.is_alike(own, target)) =>
                {
                    None
                }
                Wanted::PointerTo(target) => Some(self.unit.types.pointer_to(target)),
                Wanted::AnyPointer => {
                    (!matches!(self.kind(ty), TypeKind::Pointer(_) | TypeKind::NullPointer))
                        .then_some(Ty::VOID_POINTER)
                }
            };
            if let Some(expected) = expected.filter(|_| !ty.is_error()) {
                let message = format!(
                    "'{conversion}' expects {}, but this argument is {}",
                    self.quote(expected),
                    self.quote(ty)
                );
                self.session.warn(Warning::Format, self.loc(value), message);
            }
        }
        if let Some((conversion, _)) = wanted.get(values.len()) {
            self.session.warn(
                Warning::Format,
                self.loc(literal),
                format!("there is no argument for '{conversion}'"),
            );
        } else if let Some(&extra) = values.get(wanted.len()) {
            self.session.warn(
                Warning::FormatExtraArgs,
                self.loc(extra),
                "the format has no conversion for this argument",
            );
        }
        Some(())
    }

    fn is_alike(&self, own: Ty, expected: Ty) -> bool {
        let types = &self.unit.types;
        match (types.integer(own), types.integer(expected)) {
            (Some(own @ IntKind::Precise { .. }), Some(expected)) => {
                own.ir_type() == expected.ir_type()
            }
            (Some(own), Some(expected)) => own.to_unsigned() == expected.to_unsigned(),
            _ => types.compatible_unqualified(own, expected),
        }
    }
}
