//! The names and values in a script. What a name means depends on what the script has loaded.

use std::fmt;

use quad_base::{Diagnostic, Span};

#[derive(Debug, Clone)]
pub struct Variable {
    pub name: String,
    pub subscript: Subscript,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subscript {
    None,
    /// As in `PC[]`.
    Empty,
    Index(u32),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Number(i64),
    Text(String),
}

impl From<i16> for Value {
    fn from(word: i16) -> Value {
        Value::Number(word.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Number(number) => number.fmt(formatter),
            Value::Text(text) => text.fmt(formatter),
        }
    }
}

impl Variable {
    pub(super) fn parse(text: &str, span: Span) -> Option<Variable> {
        if !text.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            return None;
        }
        let (name, subscript) = match text.split_once('[') {
            None => (text, Subscript::None),
            Some((name, rest)) => match rest.strip_suffix(']')?.trim_ascii() {
                "" => (name, Subscript::Empty),
                digits => (name, Subscript::Index(digits.parse().ok()?)),
            },
        };
        Some(Variable {
            name: name.trim_ascii_end().into(),
            subscript,
            span,
        })
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span, message)
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match self.subscript {
            Subscript::None => write!(formatter, "{name}"),
            Subscript::Empty => write!(formatter, "{name}[]"),
            Subscript::Index(index) => write!(formatter, "{name}[{index}]"),
        }
    }
}

/// A word in decimal, or after `%D`, `%X` or `%B`.
pub fn number(text: &str) -> Option<i16> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("%X", digits)) => (digits, 16),
        Some(("%B", digits)) => (digits, 2),
        Some(("%D", digits)) => return digits.parse().ok(),
        _ => return text.parse().ok(),
    };
    let word = u16::from_str_radix(digits, radix).ok()?;
    Some(word as i16)
}
