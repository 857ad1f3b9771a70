//! Structs, unions and enumerations.

use quad_base::{IdRange, Loc, Symbol, define_id};

use super::{IntKind, RecordKind, Ty};
use crate::unit::{DeclId, ScopeId};

define_id! { pub struct RecordId; }
define_id! { pub struct MemberId; }
define_id! { pub struct EnumId; }

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Completeness {
    Declared,
    BeingDefined,
    Complete,
}

#[derive(Debug, Clone)]
pub struct Record {
    pub kind: RecordKind,
    pub tag: Option<Symbol>,
    pub loc: Loc,
    pub scope: ScopeId,
    pub completeness: Completeness,
    pub members: IdRange<MemberId>,
    pub size: u64,
    pub align: u32,
    /// An attribute of the record or of a member has had a say in `align`.
    pub has_asked_align: bool,
    /// It has the attribute `packed`.
    pub is_packed: bool,
    /// With a member of variable size, this unnamed variable holds the size, and `size` is zero.
    pub variable_size: Option<DeclId>,
    /// At any depth.
    pub has_const_member: bool,
    pub has_flexible_member: bool,
    /// A parameter of this union type takes an argument of any member's type.
    pub is_transparent: bool,
    /// It has the attribute `designated_init`.
    pub wants_designators: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Member {
    /// Missing for an anonymous struct or union, and for a bit-field that is only padding.
    pub name: Option<Symbol>,
    pub ty: Ty,
    pub loc: Loc,
    pub offset: u64,
    pub align: u32,
    pub bit_field: Option<BitField>,
    /// It is a number, or an array of them, whose most significant byte or bit comes first.
    pub is_big_endian: bool,
    /// After a member of variable size, `offset` counts from what this unnamed variable holds.
    pub variable_offset: Option<DeclId>,
}

impl Member {
    pub fn is_padding(&self) -> bool {
        self.name.is_none() && self.bit_field.is_some()
    }
}

/// `width` bits, `shift` bits into the `bytes` bytes at the member's offset.
/// Those bytes hold no ordinary member, so they can be read and written as a whole (C17 3.14).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BitField {
    pub shift: u8,
    pub width: u8,
    pub bytes: u8,
}

#[derive(Debug, Clone)]
pub struct Enum {
    pub tag: Option<Symbol>,
    pub loc: Loc,
    pub scope: ScopeId,
    pub completeness: Completeness,
    /// It is complete, or was declared with its underlying type.
    pub has_size: bool,
    pub is_packed: bool,
    pub underlying: IntKind,
    pub enumerators: Vec<DeclId>,
    /// Since C23, the enumerators' names and values in sorted order, to compare with another definition's.
    pub(crate) values: Vec<(usize, i128)>,
}
