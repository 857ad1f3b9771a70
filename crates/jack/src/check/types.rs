//! Which values are clearly of the wrong type.
//!
//! Jack is weakly typed on purpose: an object is an address, and good programs keep addresses in `int`s and anything
//! at all in an `Array`. So only mixtures that have no such use count as mistakes.

use quad_base::Interner;

use crate::ast::Type;

/// What is known about the value of an expression.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Unknown,
    /// A variable, a result or an operation of this type.
    Of(Type),
    Number(u16),
    /// `true` or `false`
    Truth,
    /// A string literal.
    Text,
    Null,
}

/// Where a value is going.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Assigned,
    /// As an argument or a result, where `int` often stands for any word.
    Passed,
}

impl Value {
    pub fn is_boolean(self) -> bool {
        matches!(self, Value::Truth | Value::Of(Type::Boolean))
    }

    pub fn is_number(self) -> bool {
        matches!(self, Value::Number(_) | Value::Of(Type::Int | Type::Char))
    }

    pub fn describe(self, names: &Interner) -> String {
        match self {
            Value::Unknown => "a value".into(),
            Value::Of(ty) => format!("a value of type '{}'", ty.text(names)),
            Value::Number(_) => "a number".into(),
            Value::Truth => "a boolean".into(),
            Value::Text => "a string".into(),
            Value::Null => "null".into(),
        }
    }

    pub fn clashes_with(self, wanted: Type, how: Use, names: &Interner) -> bool {
        let is = |ty, name: &str| matches!(ty, Type::Class(class) if names.bytes(class) == name.as_bytes());
        // By convention a class's name starts with a capital. Others, like 'bool', are misnamed types.
        let is_class = |ty: Type| {
            ty.text(names).starts_with(char::is_uppercase) && !is(ty, "Array") && !is(ty, "Object")
        };
        match (wanted, self) {
            (Type::Int | Type::Char | Type::Boolean, Value::Text) => true,
            (Type::Int | Type::Char, Value::Truth)
            | (Type::Int | Type::Char | Type::Boolean, Value::Null) => how == Use::Assigned,
            (Type::Char | Type::Boolean, Value::Of(ty)) => is_class(ty),
            (Type::Int, Value::Of(ty)) => is(ty, "String"),
            _ if !is_class(wanted) => false,
            (_, Value::Text) => !is(wanted, "String"),
            (_, Value::Of(Type::Boolean | Type::Char) | Value::Truth) => true,
            (_, Value::Of(Type::Int)) => is(wanted, "String") && how == Use::Passed,
            // Larger numbers may be addresses.
            (_, Value::Number(number)) => (1..quad_hack::memory::HEAP).contains(&number),
            (_, Value::Of(ty)) => is_class(ty) && ty != wanted,
            (_, Value::Unknown | Value::Null) => false,
        }
    }
}
