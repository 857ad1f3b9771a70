//! The names of the types that calls pass.

use quad_base::counted;
use quad_ir::{Passing, Type};

use crate::bytecode::frame;

/// The type of an argument or a result, as a report names it.
pub fn describe(passing: &Passing) -> String {
    let name = match passing {
        Passing::Scalar(Type::Void) => "nothing",
        Passing::Scalar(Type::I8 | Type::I16 | Type::I32) => "an 'int'",
        Passing::Scalar(Type::I64) => "a 'long'",
        Passing::Scalar(Type::Ptr) => "a pointer",
        Passing::Scalar(Type::F32) => "a 'float'",
        Passing::Scalar(Type::F64) => "a 'double'",
        Passing::Scalar(Type::F80) => "a 'long double'",
        Passing::Scalar(other) => return format!("a value of type {}", other.name()),
        _ => return format!("a struct of {}", counted(frame::size_of(passing), "byte")),
    };
    name.into()
}
