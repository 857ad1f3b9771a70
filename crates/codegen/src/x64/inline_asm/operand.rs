//! Reads operands and expressions in AT&T syntax. Whatever is not understood gives `None`.

use crate::machine::register::{Class, Reg};
use crate::x64::inst::{Address, Base};
use crate::x64::register::{self, HIGH_BYTE_NAMES, RSP, Size};

/// The binary operators of the GNU assembler, from the loosest to the tightest.
const OPERATORS: [&[&str]; 3] = [&["+", "-"], &["|", "&", "^"], &["*", "/", "<<", ">>"]];
const DEEPEST_EXPRESSION: u32 = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg, Size),
    /// `%ah` to `%bh`, by their encodings.
    HighByte(u8),
    Vector(Reg),
    X87(u8),
    Immediate(i64),
    /// With a segment's prefix, or zero.
    Memory(Address, u8),
}

/// A number, or a symbol plus a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sum {
    pub symbol: Option<Base>,
    pub number: i64,
}

/// Says what a symbol stands for.
pub trait Symbols: FnMut(&str) -> Option<Base> {}
impl<Lookup: FnMut(&str) -> Option<Base>> Symbols for Lookup {}

/// Splits off the name or number at the start, which may be empty.
pub fn split_word(text: &str) -> (&str, &str) {
    let is_in_word = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '.');
    text.split_at(text.find(|it| !is_in_word(it)).unwrap_or(text.len()))
}

/// Splits at the commas that are outside parentheses.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ',' && depth == 0
    };
    let count = if text.trim().is_empty() {
        0
    } else {
        usize::MAX
    };
    text.split(is_separator).map(str::trim).take(count)
}

pub fn parse(text: &str, symbols: &mut impl Symbols) -> Option<Operand> {
    if let Some(text) = text.strip_prefix('$') {
        return number(text).map(Operand::Immediate);
    }
    match text.split_once(':') {
        Some(("%fs", rest)) => Some(Operand::Memory(address(rest.trim(), symbols)?, 0x64)),
        Some(("%gs", rest)) => Some(Operand::Memory(address(rest.trim(), symbols)?, 0x65)),
        None if text.starts_with('%') => register(text),
        _ => Some(Operand::Memory(address(text, symbols)?, 0)),
    }
}

fn register(text: &str) -> Option<Operand> {
    let name = text.trim().strip_prefix('%')?;
    if let Some((reg, size)) = register::named(name) {
        return Some(if reg.class() == Class::Vector {
            Operand::Vector(reg)
        } else {
            Operand::Reg(reg, size)
        });
    }
    match name.as_bytes() {
        b"st" => Some(Operand::X87(0)),
        [b's', b't', b'(', depth @ b'0'..=b'7', b')'] => Some(Operand::X87(depth - b'0')),
        _ => HIGH_BYTE_NAMES
            .iter()
            .position(|&known| known == name)
            .map(|number| Operand::HighByte(4 + number as u8)),
    }
}

/// `displacement(base, index, scale)`, of which any part may be missing.
fn address(text: &str, symbols: &mut impl Symbols) -> Option<Address> {
    let parts = text
        .strip_suffix(')')
        .and_then(|text| text.rsplit_once('('));
    let (displacement, registers) = parts
        .filter(|(_, inner)| inner.trim_start().starts_with(['%', ',']))
        .unwrap_or((text, ""));
    let sum = if displacement.trim().is_empty() && !registers.is_empty() {
        Sum {
            symbol: None,
            number: 0,
        }
    } else {
        expression(displacement, symbols)?
    };
    let displacement = sum.number.try_into().ok()?;
    if registers.trim() == "%rip" {
        return Some(Address::new(sum.symbol?, displacement));
    }
    if sum.symbol.is_some() {
        return None;
    }
    let mut parts = registers.split(',').map(str::trim);
    let mut next_register = || match parts.next().filter(|part| !part.is_empty()).map(register) {
        None => Some(None),
        Some(Some(Operand::Reg(reg, Size::Quad))) => Some(Some(reg)),
        Some(_) => None,
    };
    let base = next_register()?.map_or(Base::Zero, Base::Reg);
    let index = next_register()?;
    let scale = parts.next().unwrap_or("1");
    let shift = ["1", "2", "4", "8"]
        .iter()
        .position(|&known| known == scale)?;
    if index == Some(RSP) || parts.next().is_some() {
        return None;
    }
    Some(Address {
        base,
        index,
        shift: shift as u8,
        displacement,
    })
}

pub fn number(text: &str) -> Option<i64> {
    expression(text, &mut |_| None).map(|sum| sum.number)
}

pub fn expression(mut text: &str, symbols: &mut impl Symbols) -> Option<Sum> {
    let sum = binary(&mut text, 0, 0, symbols)?;
    text.trim().is_empty().then_some(sum)
}

fn eat(text: &mut &str, token: &str) -> bool {
    let Some(rest) = text.trim_start().strip_prefix(token) else {
        return false;
    };
    *text = rest;
    true
}

fn binary(text: &mut &str, level: usize, depth: u32, symbols: &mut impl Symbols) -> Option<Sum> {
    let Some(operators) = OPERATORS.get(level) else {
        return primary(text, depth, symbols);
    };
    let mut left = binary(text, level + 1, depth, symbols)?;
    while let Some(&operator) = operators.iter().find(|operator| eat(text, operator)) {
        let right = binary(text, level + 1, depth, symbols)?;
        let one = left.number;
        let other = right.number;
        let number = match (operator, left.symbol, right.symbol) {
            ("+", None, _) | ("+", _, None) => one.wrapping_add(other),
            ("-", _, None) => one.wrapping_sub(other),
            ("|", None, None) => one | other,
            ("&", None, None) => one & other,
            ("^", None, None) => one ^ other,
            ("*", None, None) => one.wrapping_mul(other),
            ("/", None, None) => one.checked_div(other)?,
            ("<<", None, None) => one.checked_shl(other.try_into().ok()?)?,
            (">>", None, None) => (one as u64).checked_shr(other.try_into().ok()?)? as i64,
            _ => return None,
        };
        left = Sum {
            symbol: left.symbol.or(right.symbol),
            number,
        };
    }
    Some(left)
}

fn primary(text: &mut &str, depth: u32, symbols: &mut impl Symbols) -> Option<Sum> {
    let depth = depth + 1;
    if depth >= DEEPEST_EXPRESSION {
        return None;
    }
    let plain = |number| Sum {
        symbol: None,
        number,
    };
    if eat(text, "(") {
        let inner = binary(text, 0, depth, symbols)?;
        return eat(text, ")").then_some(inner);
    }
    if let Some(operator) = ["-", "~"].into_iter().find(|operator| eat(text, operator)) {
        let operand = primary(text, depth, symbols)
            .filter(|sum| sum.symbol.is_none())?
            .number;
        return Some(plain(if operator == "-" {
            operand.wrapping_neg()
        } else {
            !operand
        }));
    }
    let (word, rest) = split_word(text.trim_start());
    *text = rest;
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    match u64::from_str_radix(digits, radix) {
        Ok(number) => Some(plain(number as i64)),
        Err(_) => symbols(word).map(|place| Sum {
            symbol: Some(place),
            number: 0,
        }),
    }
}
