//! The types and values of constants and string literals (C17 6.4.4, 6.4.5).

use quad_base::{Loc, Symbol, Warning};
use quad_c_preprocess::literal::{self, Encoding, IntegerLiteral};
use quad_c_preprocess::{Standard, Token};
use quad_ir::eval;

use super::Checker;
use crate::ast::{ExprId, ExprKind};
use crate::constant::Decimal;
use crate::types::{DecimalKind, FloatKind, IntKind, Length, Qualifiers, Ty, TypeKind};

pub fn number(check: &mut Checker, token: Token) -> ExprId {
    let spelling = check.session.names.bytes(token.symbol);
    if let [digit @ b'0'..=b'9'] = *spelling {
        return check.expr(ExprKind::Integer((digit - b'0').into()), Ty::INT, token.loc);
    }
    if literal::is_floating(spelling) {
        return floating(check, token);
    }
    if matches!(spelling, [b'0', b'b' | b'B', ..]) {
        check.needs_standard(Standard::C23, token.loc, "binary constants");
    }
    let literal = literal::integer(token, check.session);
    let ty = integer_literal_type(check, literal, token);
    let value = check.integer(literal.value as i128, ty, token.loc);
    if literal.is_imaginary {
        imaginary(check, value)
    } else {
        value
    }
}

/// The first type that the suffix allows and the value fits.
fn integer_literal_type(check: &mut Checker, literal: IntegerLiteral, token: Token) -> Ty {
    let IntegerLiteral {
        value,
        is_decimal,
        is_unsigned,
        length,
        ..
    } = literal;
    let candidates: &[Ty] = match length {
        literal::Length::Int => &[
            Ty::INT,
            Ty::UINT,
            Ty::LONG,
            Ty::ULONG,
            Ty::LONG_LONG,
            Ty::ULONG_LONG,
        ],
        literal::Length::Long => &[Ty::LONG, Ty::ULONG, Ty::LONG_LONG, Ty::ULONG_LONG],
        literal::Length::LongLong => &[Ty::LONG_LONG, Ty::ULONG_LONG],
        literal::Length::BitInt => {
            let width = (128 - value.leading_zeros()).max(1) + u32::from(!is_unsigned);
            if width > 128 {
                let message = "a '_BitInt' wider than 128 bits is not supported";
                check.error(token.loc, message);
            }
            return check.unit.types.int(IntKind::Precise {
                width: width.min(128) as u8,
                is_signed: !is_unsigned,
            });
        }
    };
    let allows_unsigned = is_unsigned || !is_decimal;
    for &ty in candidates {
        let kind = check.unit.types.int_kind(ty);
        let is_allowed = if kind.is_signed() {
            !is_unsigned
        } else {
            allows_unsigned
        };
        if is_allowed && kind.holds(value as i128) {
            return ty;
        }
    }
    let message = "integer constant is too large for 'long long'";
    check.violation(None, token.span(&check.session.names), message);
    Ty::INT128
}

fn floating(check: &mut Checker, token: Token) -> ExprId {
    let span = token.span(&check.session.names);
    let text = check
        .text(token.symbol)
        .replace('\'', "")
        .to_ascii_lowercase();
    let Some((digits, suffix)) = split_floating(&text) else {
        let message = format!(
            "'{}' is not a valid floating constant",
            check.text(token.symbol)
        );
        return check.error(span, message);
    };
    let real_suffix = suffix
        .strip_prefix(['i', 'j'])
        .or_else(|| suffix.strip_suffix(['i', 'j']));
    let kind = match suffix {
        "d" => Some(FloatKind::Double),
        "" | "i" | "j" if check.options.has_single_constants => Some(FloatKind::Float),
        _ => FloatKind::with_suffix(real_suffix.unwrap_or(suffix)),
    };
    let Some(kind) = kind else {
        let kind = match suffix {
            "df" => Some(DecimalKind::Decimal32),
            "dd" => Some(DecimalKind::Decimal64),
            "dl" => Some(DecimalKind::Decimal128),
            _ => None,
        };
        return match kind.zip(Decimal::parse(digits)) {
            Some((kind, value)) => decimal(check, &value, kind, token.loc),
            None => check.error(
                span,
                format!("invalid suffix '{suffix}' on a floating constant"),
            ),
        };
    };
    let format = check.unit.types.format(kind);
    let Some(bits) = eval::parse_float(format, digits) else {
        let message = format!(
            "'{}' is not a valid floating constant",
            check.text(token.symbol)
        );
        return check.error(span, message);
    };
    if bits == eval::infinity(format) {
        let message = format!("floating constant is too large for '{}'", kind.name());
        check.session.warn(Warning::Overflow, span, message);
    }
    if bits == 0 && !is_written_as_zero(digits) {
        let message = format!(
            "floating constant is too small for '{}', and becomes zero",
            kind.name()
        );
        check.session.warn(Warning::Overflow, span, message);
    }
    let value = float(check, bits, kind, token.loc);
    if real_suffix.is_some() {
        imaginary(check, value)
    } else {
        value
    }
}

pub fn float(check: &mut Checker, bits: u128, kind: FloatKind, loc: Loc) -> ExprId {
    let bits = check.unit.ast.bits.push(bits);
    check.expr(ExprKind::Bits(bits), Ty::float(kind), loc)
}

fn imaginary(check: &mut Checker, value: ExprId) -> ExprId {
    let ty = check.ty(value);
    let loc = check.loc(value);
    check.extension(loc, "imaginary constants are a GNU extension");
    let zero = check.integer(0, Ty::INT, loc);
    let zero = check.convert(zero, ty);
    let complex = check.unit.types.intern(TypeKind::Complex(ty));
    check.expr(ExprKind::Complex(zero, value), complex, loc)
}

pub fn character(check: &mut Checker, token: Token) -> ExprId {
    let (encoding, value) = literal::character(token, check.options.short_wchar, check.session);
    let ty = match encoding {
        Encoding::Plain => Ty::INT,
        Encoding::Utf8 => Ty::UCHAR,
        _ => code_unit_type(check, encoding),
    };
    // '\xff' is what a `char` with those bits holds.
    let is_unsigned = encoding == Encoding::Plain && !check.unit.types.is_signed(Ty::CHAR);
    let value = if is_unsigned && (-128..0).contains(&value) {
        value & 0xff
    } else {
        value
    };
    check.expr(ExprKind::Integer(value), ty, token.loc)
}

fn code_unit_type(check: &Checker, encoding: Encoding) -> Ty {
    match encoding {
        Encoding::Utf8 if check.standard() >= Standard::C23 => Ty::UCHAR,
        Encoding::Plain | Encoding::Utf8 => Ty::CHAR,
        Encoding::Utf16 => Ty::USHORT,
        Encoding::Utf32 => Ty::UINT,
        Encoding::Wide => check.unit.types.wchar_t(),
    }
}

/// Joins adjacent string literals.
pub fn string(check: &mut Checker, pieces: &[Token]) -> ExprId {
    let mut encoding = Encoding::Plain;
    for piece in pieces {
        match Encoding::of(check.session.names.bytes(piece.symbol)) {
            Encoding::Plain => {}
            own if encoding == Encoding::Plain || encoding == own => encoding = own,
            _ => {
                let message = "these string literals have different prefixes, and cannot be joined";
                return check.error(piece.loc, message);
            }
        }
    }
    let encoding = encoding.resolved(check.options.short_wchar);
    let bytes = decode(check, pieces, encoding);
    let mut unit = code_unit_type(check, encoding);
    // As in gcc, this flag changes the type, and the usual warnings about `const` do the rest.
    if check.session.warnings.is_enabled(Warning::WriteStrings) {
        unit = check.unit.types.qualified(unit, Qualifiers::CONST);
    }
    string_of(check, bytes, unit, pieces[0].loc)
}

pub fn decode(check: &mut Checker, pieces: &[Token], encoding: Encoding) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(check.session.names.bytes(pieces[0].symbol).len());
    for &piece in pieces {
        literal::decode(piece, encoding, check.session, &mut bytes);
    }
    bytes
}

/// `bytes` lack their terminator.
pub fn string_of(check: &mut Checker, mut bytes: Vec<u8>, element: Ty, loc: Loc) -> ExprId {
    let size = check.unit.types.size(element);
    bytes.resize(bytes.len() + size as usize, 0);
    let ty = check
        .unit
        .types
        .array_of(element, Length::Fixed(bytes.len() as u64 / size));
    let string = check.unit.strings.push(bytes);
    check.expr(ExprKind::String(string), ty, loc)
}

pub fn decimal(check: &mut Checker, value: &Decimal, kind: DecimalKind, loc: Loc) -> ExprId {
    let ty = super::specifier::decimal_type(check, kind, loc);
    if ty.is_error() {
        return check.error_node(loc);
    }
    let bits = check.unit.ast.bits.push(value.encode(kind));
    check.expr(ExprKind::Bits(bits), ty, loc)
}

/// `__func__`. All its uses in one function are one object.
pub fn function_name(check: &mut Checker, loc: Loc) -> ExprId {
    let function = check.functions.named().map(|function| &*function);
    if let Some(earlier) = function.and_then(|function| function.name_string) {
        return check.expr(earlier.kind, earlier.ty, loc);
    }
    let name = function.map_or(Symbol::EMPTY, |function| {
        check.unit.decls[function.decl].name
    });
    let element = check.unit.types.qualified(Ty::CHAR, Qualifiers::CONST);
    let string = string_of(
        check,
        check.session.names.bytes(name).to_vec(),
        element,
        loc,
    );
    match check.functions.named() {
        Some(function) => function.name_string = Some(check.unit.ast.exprs[string]),
        None => check.violation(None, loc, "'__func__' has no meaning outside a function"),
    }
    string
}

/// Splits a floating constant in lower case before its suffix.
fn split_floating(text: &str) -> Option<(&str, &str)> {
    let (mantissa, radix, marker) = match text.strip_prefix("0x") {
        Some(rest) => (rest, 16, 'p'),
        None => (text, 10, 'e'),
    };
    let mut suffix = mantissa.trim_start_matches(|c: char| c.is_digit(radix) || c == '.');
    let digits = &mantissa[..mantissa.len() - suffix.len()];
    if digits == "." || digits.is_empty() || digits.matches('.').count() > 1 {
        return None;
    }
    if let Some(exponent) = suffix.strip_prefix(marker) {
        let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        suffix = exponent.trim_start_matches(|c: char| c.is_ascii_digit());
        if suffix.len() == exponent.len() {
            return None;
        }
    } else if radix == 16 {
        return None;
    }
    Some(text.split_at(text.len() - suffix.len()))
}

/// Whether a floating constant has no digit but 0 before its exponent.
fn is_written_as_zero(digits: &str) -> bool {
    let rest = digits.trim_start_matches(['0', '.', 'x', 'X', '\'']);
    let exponent = if digits.contains(['x', 'X']) {
        ['p', 'P']
    } else {
        ['e', 'E']
    };
    rest.is_empty() || rest.starts_with(exponent)
}
