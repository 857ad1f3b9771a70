//! The types and values of constants and string literals (C17 6.4.4, 6.4.5).

use quad_base::{Loc, Symbol, Warning};
use quad_c_preprocess::literal::{self, Encoding, IntegerLiteral};
use quad_c_preprocess::{Standard, Token};
use quad_ir::eval;

use super::Checker;
use crate::ast::{ExprId, ExprKind};
use crate::types::{FloatKind, IntKind, Length, Qualifiers, Ty, TypeKind};

impl Checker<'_> {
    pub fn number(&mut self, token: Token) -> ExprId {
        let spelling = self.session.names.bytes(token.symbol);
        if let [digit @ b'0'..=b'9'] = *spelling {
            return self.expr(ExprKind::Integer((digit - b'0').into()), Ty::INT, token.loc);
        }
        if literal::is_floating(spelling) {
            return self.floating(token);
        }
        if matches!(spelling, [b'0', b'b' | b'B', ..]) {
            self.needs_standard(Standard::C23, token.loc, "binary constants");
        }
        let literal = literal::integer(token, self.session);
        let ty = self.integer_literal_type(literal, token);
        let value = self.integer(literal.value as i128, ty, token.loc);
        if literal.is_imaginary {
            self.imaginary(value)
        } else {
            value
        }
    }

    /// The first type that the suffix allows and the value fits.
    fn integer_literal_type(&mut self, literal: IntegerLiteral, token: Token) -> Ty {
        use IntKind::*;
        let IntegerLiteral {
            value,
            is_decimal,
            is_unsigned,
            length,
            ..
        } = literal;
        let candidates: &[IntKind] = match length {
            literal::Length::Int => &[Int, UInt, Long, ULong],
            literal::Length::Long => &[Long, ULong],
            literal::Length::LongLong => &[LongLong, ULongLong],
            literal::Length::BitInt => {
                let width = (128 - value.leading_zeros()).max(1) + u32::from(!is_unsigned);
                if width > 128 {
                    self.error(
                        token.loc,
                        "a '_BitInt' wider than 128 bits is not supported",
                    );
                }
                return self.unit.types.int(Precise {
                    width: width.min(128) as u8,
                    is_signed: !is_unsigned,
                });
            }
        };
        let allows_unsigned = is_unsigned || !is_decimal;
        let fitting = candidates.iter().find(|kind| {
            kind.holds(value as i128)
                && if kind.is_signed() {
                    !is_unsigned
                } else {
                    allows_unsigned
                }
        });
        let kind = fitting.copied().unwrap_or_else(|| {
            self.violation(
                None,
                token.span(&self.session.names),
                "integer constant is too large for 'long long'",
            );
            Int128
        });
        self.unit.types.int(kind)
    }

    fn floating(&mut self, token: Token) -> ExprId {
        let span = token.span(&self.session.names);
        let text = self
            .text(token.symbol)
            .replace('\'', "")
            .to_ascii_lowercase();
        let Some((digits, suffix)) = split_floating(&text) else {
            return self.error(
                span,
                format!(
                    "'{}' is not a valid floating constant",
                    self.text(token.symbol)
                ),
            );
        };
        let real_suffix = suffix
            .strip_prefix(['i', 'j'])
            .or_else(|| suffix.strip_suffix(['i', 'j']));
        let Some(kind) = FloatKind::with_suffix(real_suffix.unwrap_or(suffix))
            .or((suffix == "d").then_some(FloatKind::Double))
        else {
            return match suffix {
                "df" | "dd" | "dl" => self.error(span, "decimal floating types are not supported"),
                _ => self.error(
                    span,
                    format!("invalid suffix '{suffix}' on a floating constant"),
                ),
            };
        };
        let Some(bits) = eval::parse_float(kind.ir_type(), digits) else {
            return self.error(
                span,
                format!(
                    "'{}' is not a valid floating constant",
                    self.text(token.symbol)
                ),
            );
        };
        if bits == eval::infinity(kind.ir_type()) {
            self.session.warn(
                Warning::Overflow,
                span,
                format!("floating constant is too large for '{}'", kind.name()),
            );
        }
        let value = self.float(bits, kind, token.loc);
        if real_suffix.is_some() {
            self.imaginary(value)
        } else {
            value
        }
    }

    pub(super) fn float(&mut self, bits: u128, kind: FloatKind, loc: Loc) -> ExprId {
        let bits = self.unit.ast.bits.push(bits);
        self.expr(ExprKind::Bits(bits), Ty::float(kind), loc)
    }

    fn imaginary(&mut self, value: ExprId) -> ExprId {
        let (ty, loc) = (self.ty(value), self.loc(value));
        self.extension(loc, "imaginary constants are a GNU extension");
        let zero = self.integer(0, Ty::INT, loc);
        let zero = self.convert(zero, ty);
        let complex = self.unit.types.intern(TypeKind::Complex(ty));
        self.expr(ExprKind::Complex(zero, value), complex, loc)
    }

    pub fn character(&mut self, token: Token) -> ExprId {
        let (encoding, value) = literal::character(token, self.session);
        let ty = match encoding {
            Encoding::Plain => Ty::INT,
            Encoding::Utf8 => Ty::UCHAR,
            _ => self.code_unit_type(encoding),
        };
        let is_unsigned_char =
            encoding == Encoding::Plain && self.options.unsigned_char && (-128..0).contains(&value);
        self.expr(
            ExprKind::Integer(if is_unsigned_char {
                value & 0xff
            } else {
                value
            }),
            ty,
            token.loc,
        )
    }

    fn code_unit_type(&self, encoding: Encoding) -> Ty {
        match encoding {
            Encoding::Utf8 if self.standard() >= Standard::C23 => Ty::UCHAR,
            Encoding::Plain | Encoding::Utf8 => Ty::CHAR,
            Encoding::Utf16 => Ty::USHORT,
            Encoding::Utf32 => Ty::UINT,
            Encoding::Wide => Ty::INT,
        }
    }

    /// Joins adjacent string literals.
    pub fn string(&mut self, pieces: &[Token]) -> ExprId {
        let mut encoding = Encoding::Plain;
        for piece in pieces {
            match Encoding::of(self.session.names.bytes(piece.symbol)) {
                Encoding::Plain => {}
                own if encoding == Encoding::Plain || encoding == own => encoding = own,
                _ => {
                    return self.error(
                        piece.loc,
                        "these string literals have different prefixes, and cannot be joined",
                    );
                }
            }
        }
        let bytes = self.decode(pieces, encoding);
        self.string_of(bytes, self.code_unit_type(encoding), pieces[0].loc)
    }

    pub fn decode(&mut self, pieces: &[Token], encoding: Encoding) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.session.names.bytes(pieces[0].symbol).len());
        pieces
            .iter()
            .for_each(|&piece| literal::decode(piece, encoding, self.session, &mut bytes));
        bytes
    }

    /// `bytes` lack their terminator.
    pub(super) fn string_of(&mut self, mut bytes: Vec<u8>, element: Ty, loc: Loc) -> ExprId {
        let size = self.unit.types.size(element);
        bytes.resize(bytes.len() + size as usize, 0);
        let ty = self
            .unit
            .types
            .array_of(element, Length::Fixed(bytes.len() as u64 / size));
        let string = self.unit.strings.push(bytes);
        self.expr(ExprKind::String(string), ty, loc)
    }

    /// `__func__`. All its uses in one function are one object.
    pub fn function_name(&mut self, loc: Loc) -> ExprId {
        let function = self.functions.last();
        if let Some(earlier) = function.and_then(|function| function.name_string) {
            return self.expr(earlier.kind, earlier.ty, loc);
        }
        let name = function.map_or(Symbol::EMPTY, |function| {
            self.unit.decls[function.decl].name
        });
        let element = self.unit.types.qualified(Ty::CHAR, Qualifiers::CONST);
        let string = self.string_of(self.session.names.bytes(name).to_vec(), element, loc);
        match self.functions.last_mut() {
            Some(function) => function.name_string = Some(self.unit.ast.exprs[string]),
            None => self.violation(None, loc, "'__func__' has no meaning outside a function"),
        }
        string
    }
}

/// Splits a floating constant in lower case before its suffix.
fn split_floating(text: &str) -> Option<(&str, &str)> {
    let (mantissa, radix, marker) = text
        .strip_prefix("0x")
        .map_or((text, 10, 'e'), |rest| (rest, 16, 'p'));
    let after_mantissa = mantissa.trim_start_matches(|c: char| c.is_digit(radix) || c == '.');
    let digits = &mantissa[..mantissa.len() - after_mantissa.len()];
    let suffix = match after_mantissa.strip_prefix(marker) {
        Some(exponent) => {
            let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            Some(exponent.trim_start_matches(|c: char| c.is_ascii_digit()))
                .filter(|rest| rest.len() < exponent.len())?
        }
        None if radix == 16 => return None,
        None => after_mantissa,
    };
    (digits != "." && !digits.is_empty() && digits.matches('.').count() <= 1)
        .then(|| text.split_at(text.len() - suffix.len()))
}
