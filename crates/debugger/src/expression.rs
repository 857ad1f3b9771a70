//! Works out an expression in C's syntax as it reads it, by precedence climbing. It calls nothing and changes nothing.

use crate::subject::Subject;
use crate::value::{Outcome, Place, Value};

/// From the loosest to the tightest. A lone `=` compares, as in Jack.
const LEVELS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!=", "="],
    &["<=", ">=", "<", ">"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const PAIRS: &[&str] = &["||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "->"];
/// In bytes. It bounds the depth of recursion too.
const LONGEST: usize = 400;

pub fn evaluate<'a, S: Subject>(subject: &'a S, frame: usize, text: &str) -> Outcome<Value<'a>> {
    if text.len() > LONGEST {
        return Err(format!(
            "an expression can have at most {LONGEST} characters"
        ));
    }
    let mut reader = Reader {
        subject,
        frame,
        rest: text.trim(),
    };
    let value = reader.binary(0)?;
    match reader.peek() {
        "" => value,
        token => Err(format!("'{token}' is not expected here")),
    }
}

struct Reader<'a, 'b, S> {
    subject: &'a S,
    frame: usize,
    rest: &'b str,
}

/// The outer error is one of syntax. The inner is one of value, which `&&` and `||` may pass over.
type Read<'a> = Outcome<Outcome<Value<'a>>>;

impl<'a, 'b, S: Subject> Reader<'a, 'b, S> {
    fn peek(&self) -> &'b str {
        let rest = self.rest;
        let is_number = rest.starts_with(|first: char| first.is_ascii_digit());
        let is_in_word = |next: char| {
            next.is_alphanumeric() || next == '_' || next == '$' || is_number && next == '.'
        };
        let length = match rest.as_bytes() {
            [b'\'', _, b'\'', ..] => 3,
            _ if rest.starts_with(is_in_word) => {
                rest.len() - rest.trim_start_matches(is_in_word).len()
            }
            _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => 2,
            _ => rest.chars().next().map_or(0, char::len_utf8),
        };
        &rest[..length]
    }

    fn next(&mut self) -> &'b str {
        let token = self.peek();
        self.rest = self.rest[token.len()..].trim_start();
        token
    }

    fn enclosed(&mut self, closer: &str) -> Read<'a> {
        let value = self.binary(0)?;
        if self.next() != closer {
            return Err(format!("a '{closer}' is missing"));
        }
        Ok(value)
    }

    fn binary(&mut self, loosest: usize) -> Read<'a> {
        let mut left = self.unary()?;
        while let Some(level) = LEVELS
            .iter()
            .position(|level| level.contains(&self.peek()))
            .filter(|&level| level >= loosest)
        {
            let operator = self.next();
            let right = self.binary(level + 1)?;
            left = left.and_then(|left| self.apply(operator, left, right));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Read<'a> {
        if !["-", "!", "~", "*", "&", "sizeof"].contains(&self.peek()) {
            return self.postfix();
        }
        let operator = self.next();
        let subject = self.subject;
        Ok(self.unary()?.and_then(|operand| match (operator, operand) {
            ("-", _) => self.apply("-", Value::Integer(0), Ok(operand)),
            ("!", _) => Ok(Value::Integer((!operand.is_true(subject)?).into())),
            ("~", _) => Ok(Value::Integer(!operand.integer(subject)?)),
            ("*", _) => operand.pointee(subject).map(Value::Place),
            ("&", Value::Place(place)) => Ok(Value::Pointer(place.address, place.ty)),
            (_, Value::Place(place)) => Ok(Value::Integer(subject.size_of(place.ty).into())),
            _ => Err(format!("'{operator}' needs something in memory")),
        }))
    }

    fn postfix(&mut self) -> Read<'a> {
        let mut value = self.primary()?;
        while ["[", ".", "->"].contains(&self.peek()) {
            if self.next() == "[" {
                let index = self.enclosed("]")?;
                value = value.and_then(|array| {
                    self.apply("+", array, index)?
                        .pointee(self.subject)
                        .map(Value::Place)
                });
            } else {
                let name = self.next();
                value = value.and_then(|whole| self.member(whole, name).map(Value::Place));
            }
        }
        Ok(value)
    }

    /// As in gdb, `.` and `->` are the same.
    fn member(&self, whole: Value<'a>, name: &str) -> Outcome<Place<'a>> {
        let place = match whole {
            Value::Place(place) if place.ty.pointee().is_none() && place.ty.element().is_none() => {
                place
            }
            _ => whole.pointee(self.subject)?,
        };
        place
            .member(name)
            .ok_or_else(|| format!("'{}' has no member '{name}'", place.ty.declare("")))
    }

    fn primary(&mut self) -> Read<'a> {
        let token = self.next();
        let value = match token.as_bytes() {
            b"(" => return self.enclosed(")"),
            b"" => return Err("an operand is missing".into()),
            &[b'\'', byte, b'\''] => Some(Value::Integer(byte.into())),
            [b'0', b'x', ..] => i128::from_str_radix(&token[2..], 16)
                .ok()
                .map(Value::Integer),
            [b'0'..=b'9', ..] => token
                .parse()
                .map(Value::Integer)
                .or(token.parse().map(Value::Float))
                .ok(),
            _ => self.name(token),
        };
        Ok(value.ok_or_else(|| format!("there is no '{token}' here")))
    }

    fn name(&self, name: &str) -> Option<Value<'a>> {
        if let Some(register) = name.strip_prefix('$') {
            let (_, value) = self
                .subject
                .registers()
                .into_iter()
                .find(|(own, _)| own.eq_ignore_ascii_case(register))?;
            return Some(Value::Integer((value as i64).into()));
        }
        let local = self
            .subject
            .locals(self.frame)
            .into_iter()
            .find(|variable| variable.name == name && !variable.is_hidden);
        local
            .map(|variable| Value::Place(variable.place))
            .or_else(|| self.subject.lookup(name, self.frame))
    }

    fn apply(
        &self,
        operator: &str,
        left: Value<'a>,
        right: Outcome<Value<'a>>,
    ) -> Outcome<Value<'a>> {
        let subject = self.subject;
        if let "&&" | "||" = operator {
            let first = left.is_true(subject)?;
            let truth = if first == (operator == "||") {
                first
            } else {
                right?.is_true(subject)?
            };
            return Ok(Value::Integer(truth.into()));
        }
        let left = left.loaded(subject)?;
        let right = right?.loaded(subject)?;
        let step = |ty| i128::from(subject.size_of(ty).max(1));
        let float = |value: Value| {
            if let Value::Float(float) = value {
                Ok(float)
            } else {
                value.integer(subject).map(|integer| integer as f64)
            }
        };
        match (operator, left, right) {
            ("+", Value::Pointer(address, ty), Value::Integer(index))
            | ("+", Value::Integer(index), Value::Pointer(address, ty)) => Ok(Value::Pointer(
                address.wrapping_add(index.wrapping_mul(step(ty)) as u64),
                ty,
            )),
            ("-", Value::Pointer(..), Value::Integer(index)) => {
                self.apply("+", left, Ok(Value::Integer(index.wrapping_neg())))
            }
            ("-", Value::Pointer(one, ty), Value::Pointer(other, _)) => Ok(Value::Integer(
                (i128::from(one) - i128::from(other)) / step(ty),
            )),
            (_, Value::Float(_), _) | (_, _, Value::Float(_)) => {
                on_floats(operator, float(left)?, float(right)?)
            }
            _ => on_integers(operator, left.integer(subject)?, right.integer(subject)?)
                .map(Value::Integer),
        }
    }
}

fn compare<T: PartialOrd>(operator: &str, left: T, right: T) -> Option<i128> {
    let holds = match operator {
        "==" | "=" => left == right,
        "!=" => left != right,
        "<" => left < right,
        "<=" => left <= right,
        ">" => left > right,
        ">=" => left >= right,
        _ => return None,
    };
    Some(holds.into())
}

fn on_floats<'a>(operator: &str, left: f64, right: f64) -> Outcome<Value<'a>> {
    Ok(Value::Float(match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "/" => left / right,
        _ => {
            return compare(operator, left, right)
                .map(Value::Integer)
                .ok_or("an integer is needed".into());
        }
    }))
}

/// Integers are exact here, and never wrap.
fn on_integers(operator: &str, left: i128, right: i128) -> Outcome<i128> {
    let count = u32::try_from(right).ok();
    let result = match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        "&" => Some(left & right),
        "|" => Some(left | right),
        "^" => Some(left ^ right),
        "<<" => count.and_then(|count| left.checked_shl(count)),
        ">>" => count.and_then(|count| left.checked_shr(count)),
        _ => compare(operator, left, right),
    };
    result.ok_or_else(|| format!("{left} {operator} {right} has no value"))
}
