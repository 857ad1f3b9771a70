//! Reads the operands of an instruction, as one row of the table wants them.

use crate::a64::immediate::{self, only_half, truncated};
use crate::a64::inst::{Address, Mode};
use crate::a64::register::{self, SP, Size};
use crate::a64::table::Row;
use crate::a64::table::field::{
    self, Condition, Extend, Field, IS_DOUBLE, IS_FULL, IS_WIDE, Lanes, Place, Shift,
};
use crate::machine::register::{Class, Reg};

/// Cuts at the commas that are outside brackets.
pub fn split(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |next| {
        depth += i32::from(matches!(next, '[' | '{')) - i32::from(matches!(next, ']' | '}'));
        next == ',' && depth == 0
    };
    if text.trim().is_empty() {
        return Vec::new();
    }
    text.split(is_separator).map(str::trim).collect()
}

/// A plain number. Anything that needs arithmetic is left to the system's assembler.
pub fn number(text: &str) -> Option<i64> {
    let text = text.strip_prefix('#').unwrap_or(text).trim();
    let (is_negative, digits) = match text.strip_prefix('-') {
        Some(digits) => (true, digits),
        None => (false, text),
    };
    let (radix, digits) = match digits.strip_prefix("0x") {
        Some(digits) => (16, digits),
        None if digits.starts_with('0') => (8, digits),
        None => (10, digits),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok()? as i64;
    Some(if is_negative {
        magnitude.wrapping_neg()
    } else {
        magnitude
    })
}

fn number_below(text: &str, limit: u32) -> Option<u32> {
    u32::try_from(number(text)?)
        .ok()
        .filter(|&number| number < limit)
}

/// A general register, and its size. Register 31 has either the name of the stack pointer, or of zero.
pub fn general(text: &str, is_pointer: bool) -> Option<(Reg, Size)> {
    match (text, is_pointer) {
        ("sp", true) | ("xzr", false) => Some((SP, Size::Double)),
        ("wsp", true) | ("wzr", false) => Some((SP, Size::Word)),
        _ => match register::named(text)? {
            (reg, 'x') => Some((reg, Size::Double)),
            (reg, 'w') => Some((reg, Size::Word)),
            _ => None,
        },
    }
}

/// A register of this class and size.
pub fn data(text: &str, class: Class, size: Size) -> Option<Reg> {
    if class == Class::General {
        return general(text, false)
            .filter(|it| it.1 == size)
            .map(|it| it.0);
    }
    let (reg, letter) = register::named(text)?;
    (letter == size.letter(class)).then_some(reg)
}

fn base(text: &str) -> Option<Reg> {
    general(text, true)
        .filter(|it| it.1 == Size::Double)
        .map(|it| it.0)
}

/// `sxtw #2`, as its word and its count.
fn modifier(text: &str) -> Option<(&str, Option<u32>)> {
    match text.split_once([' ', '\t', '#']) {
        Some((word, count)) => Some((word, Some(number_below(count.trim(), 64)?))),
        None => Some((text, None)),
    }
}

/// The address in the last operands of an access of this size.
pub fn address(operands: &[&str], size: Size) -> Option<Address> {
    let (inside, suffix) = operands.first()?.strip_prefix('[')?.split_once(']')?;
    let parts = split(inside);
    let base = base(parts.first()?)?;
    let displaced = |mode, text| {
        let displacement = number(text)?.try_into().ok()?;
        Some(Address {
            mode,
            ..Address::at(base, displacement)
        })
    };
    match (&parts[1..], suffix.trim(), &operands[1..]) {
        ([], "", []) => Some(Address::at(base, 0)),
        ([], "", [step]) => displaced(Mode::After, step),
        ([step], "!", []) => displaced(Mode::Before, step),
        ([offset], "", []) if number(offset).is_some() => displaced(Mode::Offset, offset),
        ([index, rest @ ..], "", []) => {
            let (index, index_size) = general(index, false)?;
            let (extend, count) = match rest {
                [] => (Extend::UnsignedDouble, None),
                [text] => match modifier(text)? {
                    ("lsl", count @ Some(_)) => (Extend::UnsignedDouble, count),
                    (word @ ("uxtw" | "sxtw"), count) => (Extend::named(word)?, count),
                    _ => return None,
                },
                _ => return None,
            };
            let is_scaled = count == Some(size as u32);
            let is_valid = extend.from() == index_size && (is_scaled || count.unwrap_or(0) == 0);
            is_valid.then(|| Address::indexed(base, index, extend, is_scaled))
        }
        _ => None,
    }
}

/// An instruction, as far as its operands have been read.
struct Reader<'a> {
    word: u32,
    rest: &'a [&'a str],
    /// The bits that give sizes, once an operand has settled them. The others must agree.
    settled: u32,
    lane: Option<Size>,
}

/// The instruction's bits, if its operands suit this row.
pub fn assemble(row: &Row, operands: &[&str]) -> Option<u32> {
    let mut reader = Reader {
        word: row.bits,
        rest: operands,
        settled: 0,
        lane: None,
    };
    for &field in row.operands {
        let bits = reader.field(field)?;
        reader.word |= bits;
    }
    reader.rest.is_empty().then_some(reader.word)
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<&'a str> {
        self.rest.split_off_first().copied()
    }

    fn size(&self) -> Size {
        if self.word & IS_WIDE == 0 {
            Size::Word
        } else {
            Size::Double
        }
    }

    fn agree(&mut self, bit: u32, is_set: bool) -> Option<()> {
        if self.settled & bit != 0 && (self.word & bit != 0) != is_set {
            return None;
        }
        self.settled |= bit;
        self.word |= if is_set { bit } else { 0 };
        Some(())
    }

    fn agree_on_lane(&mut self, lanes: Lanes, lane: Size) -> Option<()> {
        self.word |= lanes.bits(lane)?;
        (*self.lane.get_or_insert(lane) == lane).then_some(())
    }

    /// A register whose size goes in this bit.
    fn sized(&mut self, is_pointer: bool, bit: u32) -> Option<Reg> {
        let (reg, size) = general(self.next()?, is_pointer)?;
        self.agree(bit, size == Size::Double)?;
        Some(reg)
    }

    fn field(&mut self, field: Field) -> Option<u32> {
        let (place, reg) = match field {
            Field::R(place) => (place, self.sized(false, IS_WIDE)?),
            Field::Sp(place) => (place, self.sized(true, IS_WIDE)?),
            Field::Data(place) => (place, self.sized(false, IS_FULL)?),
            Field::W(place) => (place, data(self.next()?, Class::General, Size::Word)?),
            Field::X(place) => (place, data(self.next()?, Class::General, Size::Double)?),
            Field::Scalar(place, size) => (place, data(self.next()?, Class::Vector, size)?),
            Field::F(place) => {
                let (reg, letter @ ('s' | 'd')) = register::named(self.next()?)? else {
                    return None;
                };
                self.agree(IS_DOUBLE, letter == 'd')?;
                (place, reg)
            }
            Field::Pointer => {
                let inside = self.next()?.strip_prefix('[')?.strip_suffix(']')?;
                (Place::N, base(inside.trim())?)
            }
            Field::Extended => (Place::M, self.extended()?),
            Field::V(place, lanes)
            | Field::Low(place, lanes)
            | Field::Full(place, lanes)
            | Field::Wide(place, lanes) => (place, self.vector(field, lanes)?),
            Field::Element(place, lanes) => (place, self.element(lanes, field::element)?),
            Field::SourceElement => (
                Place::N,
                self.element(Lanes::Indexed(0b1111), field::source_element)?,
            ),
            Field::List => {
                let inside = self.next()?.strip_prefix('{')?.strip_suffix('}')?;
                let (reg, "16b") = arrangement(inside.trim())? else {
                    return None;
                };
                (Place::N, reg)
            }
            _ => return self.constant(field),
        };
        Some(u32::from(reg.position()) * place.factor())
    }

    fn extended(&mut self) -> Option<Reg> {
        let (reg, size) = general(self.next()?, false)?;
        let (word, count) = self.next().map_or(Some(("lsl", None)), modifier)?;
        let extend = match word {
            "lsl" => Extend::new(self.size(), false),
            _ => Extend::named(word)?,
        };
        let count = count.unwrap_or(0);
        self.word |= extend.by(count % 8);
        (count <= 4 && size == extend.from().clamp(Size::Word, self.size())).then_some(reg)
    }

    fn vector(&mut self, field: Field, lanes: Lanes) -> Option<Reg> {
        let (reg, shape) = arrangement(self.next()?)?;
        let shapes = ["8b", "16b", "4h", "8h", "2s", "4s", "", "2d"];
        let position = shapes
            .iter()
            .position(|&known| known == shape && !known.is_empty())?;
        let is_full = position % 2 == 1;
        let mut lane = position / 2;
        match field {
            Field::V(..) => self.agree(IS_FULL, is_full)?,
            Field::Wide(..) if is_full => lane = lane.checked_sub(1)?,
            Field::Full(..) if is_full => {}
            Field::Low(..) if !is_full => {}
            _ => return None,
        }
        self.agree_on_lane(lanes, Size::ALL[lane])?;
        Some(reg)
    }

    fn element(&mut self, lanes: Lanes, bits: fn(Size, u32) -> u32) -> Option<Reg> {
        let (reg, shape) = arrangement(self.next()?)?;
        let (letter, index) = shape.strip_suffix(']')?.split_once('[')?;
        let lane = Size::ALL[["b", "h", "s", "d"]
            .iter()
            .position(|&known| known == letter)?];
        self.agree_on_lane(lanes, lane)?;
        self.word |= bits(lane, number_below(index, 16 / lane.bytes())?);
        Some(reg)
    }

    /// A number that a register of the instruction's size can hold, with or without a sign.
    fn value(&mut self) -> Option<i64> {
        let value = number(self.next()?)?;
        let fits = self.size() == Size::Double || (-(1 << 31)..1 << 32).contains(&value);
        fits.then_some(value)
    }

    fn below(&mut self, limit: u32) -> Option<u32> {
        number_below(self.next()?, limit)
    }

    /// The count of `lsl #16`, which may be missing.
    fn left_shift(&mut self) -> Option<u32> {
        match self.next().map(modifier) {
            None => Some(0),
            Some(Some(("lsl", count))) => count,
            _ => None,
        }
    }

    fn constant(&mut self, field: Field) -> Option<u32> {
        let size = self.size();
        let bits = size.bits();
        Some(match field {
            Field::Shift | Field::ShiftOrRotation => {
                let Some(text) = self.next() else {
                    return Some(0);
                };
                let (word, count) = modifier(text)?;
                let shift = Shift::named(word)?;
                let is_allowed = shift != Shift::Rotate || field == Field::ShiftOrRotation;
                shift.by(count.filter(|&count| count < bits && is_allowed)?)
            }
            Field::Number { at, width } => self.below(1 << width)? << at,
            Field::Arithmetic => match (self.below(1 << 24)?, self.left_shift()?) {
                (value, 0) => immediate::arithmetic(value.into())?,
                (value @ 1..0x1000, 12) => immediate::arithmetic((value << 12).into())?,
                _ => return None,
            },
            Field::Logical => immediate::logical(self.value()?, size)?,
            Field::Part => match (self.below(1 << 16)?, self.left_shift()?) {
                (value, count) if count % 16 == 0 && count < bits => {
                    immediate::half(value.into(), count / 16)
                }
                _ => return None,
            },
            Field::Moved { is_inverted } => {
                let value = self.value()?;
                only_half(truncated(if is_inverted { !value } else { value }, size))?
            }
            Field::LeftCount => {
                let count = self.below(bits)?;
                immediate::insertion(size, count, bits - count)
            }
            Field::RightCount => {
                let count = self.below(bits)?;
                immediate::extraction(size, count, bits - count)
            }
            Field::RotationCount => immediate::rotation(size, self.below(bits)?),
            Field::Extraction | Field::Insertion => {
                let low = self.below(bits)?;
                let width = self.below(bits - low + 1).filter(|&width| width > 0)?;
                match field {
                    Field::Extraction => immediate::extraction(size, low, width),
                    _ => immediate::insertion(size, low, width),
                }
            }
            Field::LaneLeftCount => self.below(self.lane?.bits())? << 16,
            Field::LaneRightCount => {
                let lane = self.lane?;
                let count = self.below(lane.bits() + 1).filter(|&count| count > 0)?;
                field::lane_right_count(lane, count)
            }
            Field::FloatImmediate => {
                immediate::float(self.next()?.trim_start_matches('#').parse().ok()?)?
            }
            Field::VectorByte => immediate::vector_byte(self.below(256)? as u8),
            Field::Condition => Condition::parse(self.next()?)?.bits(),
            Field::Inverse => Condition::parse(self.next()?)?.negated().bits(),
            Field::Text(text) => (self.next()? == text).then_some(0)?,
            _ => field.named(self.next()?)?,
        })
    }
}

/// `v1.4s`, as the register and what follows the point.
fn arrangement(text: &str) -> Option<(Reg, &str)> {
    let (name, shape) = text.split_once('.')?;
    let (reg, 'v') = register::named(name)? else {
        return None;
    };
    Some((reg, shape))
}
