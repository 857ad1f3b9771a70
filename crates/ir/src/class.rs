//! What checked builds and the VM compare, between a call and its callee.

use quad_fault::words::Class;
use quad_target::{FloatFormat, Target};

use crate::{Passing, Type};

impl Type {
    pub fn class(self, target: Target) -> Class {
        match self {
            Type::Void => Class::Nothing,
            Type::I8 | Type::I16 | Type::I32 => Class::Int,
            Type::I64 | Type::Mask => Class::Long,
            Type::I128 => Class::Int128,
            Type::Ptr => Class::Pointer,
            Type::F16 => Class::Half,
            Type::F32 => Class::Float,
            Type::F64 => Class::Double,
            Type::F80 => Class::LongDouble,
            Type::F128 if target.c_types().long_double == FloatFormat::Binary128 => {
                Class::LongDouble
            }
            Type::F128 => Class::Float128,
            Type::V64 | Type::V128 | Type::V256 | Type::V512 => Class::Vector,
        }
    }
}

impl Passing {
    pub fn class(&self, target: Target) -> Class {
        match *self {
            Passing::Scalar(ty) => ty.class(target),
            Passing::Aggregate(_) | Passing::Tuple(_) => Class::Struct,
        }
    }
}
