//! The types of the source language, for debuggers, the VM's reports and foreign callers. Filled only on demand.

use quad_base::{Loc, define_id};

define_id! { pub struct SourceTypeId; }

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SourceType {
    Void,
    Base {
        name: String,
        size: u32,
        encoding: Encoding,
    },
    Pointer(SourceTypeId),
    Qualified(Qualifier, SourceTypeId),
    /// The length is missing if it is unknown or known only at run time.
    Array {
        element: SourceTypeId,
        length: Option<u64>,
    },
    Vector {
        element: SourceTypeId,
        length: u32,
    },
    /// The size is missing if the type is incomplete.
    Record {
        kind: RecordKind,
        tag: Option<String>,
        size: Option<u64>,
        members: Vec<Member>,
        loc: Loc,
    },
    Enum {
        tag: Option<String>,
        underlying: SourceTypeId,
        enumerators: Vec<(String, i128)>,
        loc: Loc,
    },
    Function {
        result: SourceTypeId,
        params: Vec<SourceTypeId>,
        is_variadic: bool,
        has_prototype: bool,
    },
    Typedef {
        name: String,
        target: SourceTypeId,
        loc: Loc,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Boolean,
    Signed,
    Unsigned,
    SignedChar,
    UnsignedChar,
    Float,
    Decimal,
    Complex,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Qualifier {
    Const,
    Volatile,
    Restrict,
    Atomic,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum RecordKind {
    Struct,
    Union,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    pub name: Option<String>,
    pub ty: SourceTypeId,
    pub bit_offset: u64,
    /// Present for a bit-field.
    pub bit_width: Option<u32>,
}

/// What a caller in another language needs to know about a complete type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Representation {
    pub size: u64,
    pub align: u32,
    /// How many bits an integer's value has.
    pub width: Option<u32>,
    /// How it is passed as an argument, and as a result. An array is neither.
    pub passing: Option<(crate::Passing, crate::Passing)>,
}
