//! C's types, as ids into one table.
//!
//! A typedef gets an entry of its own that repeats its target's kind. So messages and debuggers can use its name,
//! and nothing else has to look through it; but two ids can differ and mean one type, which only
//! [`Types::compatible`] can tell.

mod alike;
mod compatible;
mod display;
pub mod layout;
mod scalar;
mod tagged;
mod target;

use std::ops::BitOr;

use quad_base::{IdRange, IdVec, Symbol, define_id, limits};
pub use quad_ir::RecordKind;
use quad_target::{CTypes, Integer, Rank, Target};
use rustc_hash::FxHashMap;

use crate::unit::DeclId;
pub use scalar::{DecimalKind, FloatKind, IntKind};
pub use tagged::{BitField, Completeness, Enum, EnumId, Member, MemberId, Record, RecordId};

define_id! { pub struct FunctionTypeId; }
define_id! { pub struct ParamId; }

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Qualifiers(u8);

impl Qualifiers {
    pub const NONE: Self = Self(0);
    pub const CONST: Self = Self(1);
    pub const VOLATILE: Self = Self(2);
    pub const RESTRICT: Self = Self(4);
    pub const ATOMIC: Self = Self(8);
    /// `__seg_fs` and `__seg_gs`: the object's address counts from the base of that x86 segment.
    pub const FS: Self = Self(16);
    pub const GS: Self = Self(32);
    pub const SEGMENTS: Self = Self(48);

    /// The segment's name in assembly.
    pub fn segment(self) -> Option<&'static str> {
        match self.0 & Self::SEGMENTS.0 {
            0 => None,
            16 => Some("fs"),
            _ => Some("gs"),
        }
    }

    #[inline]
    pub fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }

    #[inline]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Qualifiers {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// An index into [`Types`], with the qualifiers in its low six bits. An array has its element's qualifiers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty(u32);

impl Ty {
    /// The type of whatever has been reported as wrong. Every check accepts it, so one mistake gives one error.
    pub const ERROR: Ty = Ty::at(0);
    pub const VOID: Ty = Ty::at(1);
    pub const BOOL: Ty = Ty::at(2);
    pub const CHAR: Ty = Ty::at(3);
    pub const SCHAR: Ty = Ty::at(4);
    pub const UCHAR: Ty = Ty::at(5);
    pub const SHORT: Ty = Ty::at(6);
    pub const USHORT: Ty = Ty::at(7);
    pub const INT: Ty = Ty::at(8);
    pub const UINT: Ty = Ty::at(9);
    pub const LONG: Ty = Ty::at(10);
    pub const ULONG: Ty = Ty::at(11);
    pub const LONG_LONG: Ty = Ty::at(12);
    pub const ULONG_LONG: Ty = Ty::at(13);
    pub const INT128: Ty = Ty::at(14);
    pub const UINT128: Ty = Ty::at(15);
    pub const NULLPTR: Ty = Ty::at(16);
    pub const VOID_POINTER: Ty = Ty::at(17);
    pub const FLOAT: Ty = Ty::float(FloatKind::Float);
    pub const DOUBLE: Ty = Ty::float(FloatKind::Double);

    const fn at(index: usize) -> Ty {
        Ty((index as u32) << 6)
    }

    /// The type that a target means by `integer`.
    #[inline]
    pub const fn standard(integer: Integer) -> Ty {
        let (signed, unsigned) = match integer.rank {
            Rank::Char => (Ty::SCHAR, Ty::UCHAR),
            Rank::Short => (Ty::SHORT, Ty::USHORT),
            Rank::Int => (Ty::INT, Ty::UINT),
            Rank::Long => (Ty::LONG, Ty::ULONG),
            Rank::LongLong => (Ty::LONG_LONG, Ty::ULONG_LONG),
        };
        if integer.is_signed { signed } else { unsigned }
    }

    pub const fn float(kind: FloatKind) -> Ty {
        Ty::at(18 + kind as usize)
    }

    #[inline]
    fn index(self) -> usize {
        (self.0 >> 6) as usize
    }

    #[inline]
    pub fn qualifiers(self) -> Qualifiers {
        Qualifiers(self.0 as u8 & 63)
    }

    #[inline]
    pub fn is(self, any_of: Qualifiers) -> bool {
        self.qualifiers().has(any_of)
    }

    /// An array's element keeps its qualifiers; see `Types::unqualified`.
    #[inline]
    pub fn bare(self) -> Ty {
        Ty(self.0 & !63)
    }

    /// Not for arrays, whose elements would keep the qualifiers.
    pub fn without(self, qualifiers: Qualifiers) -> Ty {
        self.bare().with(self.qualifiers().without(qualifiers))
    }

    #[inline]
    pub fn is_error(self) -> bool {
        self.index() == 0
    }

    #[inline]
    fn with(self, qualifiers: Qualifiers) -> Ty {
        Ty(self.0 | u32::from(qualifiers.0))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Error,
    Void,
    Int(IntKind),
    Enum(EnumId),
    Float(FloatKind),
    Decimal(DecimalKind),
    Complex(Ty),
    Pointer(Ty),
    NullPointer,
    Array(Ty, Length),
    Vector(Ty, u32),
    Function(FunctionTypeId),
    Record(RecordId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Length {
    Unknown,
    Fixed(u64),
    /// This unnamed variable holds the length, from the moment the declarator is reached.
    Variable(DeclId),
}

#[derive(Debug, Clone, Copy)]
pub struct FunctionType {
    pub result: Ty,
    /// Without a prototype, the promoted types of an old-style definition's parameters, if one has been seen.
    pub params: IdRange<ParamId>,
    pub is_variadic: bool,
    pub has_prototype: bool,
    /// The attribute `ms_abi`.
    pub is_microsoft: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    kind: TypeKind,
    typedef: Option<DeclId>,
    /// An alignment that an attribute has set, or 0.
    align: u32,
    /// It was set while the type was incomplete, so it cannot lower the one that the definition gives.
    is_align_a_floor: bool,
    is_variably_modified: bool,
    /// How many derivations deep the type is.
    depth: u16,
    /// How many derivations it has in all, with those of its parameters. Comparing it may take as many steps.
    parts: u32,
    /// The pointer to the unqualified type, once someone has needed it.
    pointer: Option<Ty>,
}

pub struct Types {
    target: Target,
    c_types: &'static CTypes,
    wchar_t: Ty,
    /// Since C23, two definitions with the same tag and contents give compatible types.
    compares_definitions: bool,
    /// The type of a `va_list` as the builtins take it: a pointer to the ABI's struct.
    pub(crate) va_list_pointer: Ty,
    entries: Vec<Entry>,
    interned: FxHashMap<TypeKind, Ty>,
    pub functions: IdVec<FunctionTypeId, FunctionType>,
    pub params: IdVec<ParamId, Ty>,
    pub records: IdVec<RecordId, Record>,
    pub members: IdVec<MemberId, Member>,
    pub enums: IdVec<EnumId, Enum>,
    /// The member that has a name, or the anonymous member that holds it.
    pub(crate) member_names: FxHashMap<(RecordId, Symbol), MemberId>,
}

impl Types {
    pub(crate) fn new(options: &crate::Options, char_is_signed: bool) -> Types {
        use IntKind::*;
        let target = options.target;
        let c_types = target.c_types();
        let mut types = Types {
            target,
            c_types,
            wchar_t: if options.short_wchar {
                Ty::USHORT
            } else {
                Ty::standard(c_types.wchar_t)
            },
            compares_definitions: options.dialect.standard >= quad_c_preprocess::Standard::C23,
            va_list_pointer: Ty::ERROR,
            entries: Vec::new(),
            interned: FxHashMap::default(),
            functions: IdVec::new(),
            params: IdVec::new(),
            records: IdVec::new(),
            members: IdVec::new(),
            enums: IdVec::new(),
            member_names: FxHashMap::default(),
        };
        let char = Char {
            is_signed: char_is_signed,
        };
        let ranks = [Rank::Short, Rank::Int, Rank::Long, Rank::LongLong];
        let [short, int, long, long_long] = ranks.map(|rank| 8 * c_types.size_of(rank) as u8);
        let integers = [
            Bool,
            char,
            SChar,
            UChar,
            Short(short),
            UShort(short),
            Int(int),
            UInt(int),
            Long(long),
            ULong(long),
            LongLong(long_long),
            ULongLong(long_long),
            Int128,
            UInt128,
        ];
        // In the order of the constants of `Ty`.
        let kinds = [TypeKind::Error, TypeKind::Void]
            .into_iter()
            .chain(integers.map(TypeKind::Int));
        let kinds = kinds.chain([TypeKind::NullPointer, TypeKind::Pointer(Ty::VOID)]);
        for kind in kinds.chain(FloatKind::all().map(TypeKind::Float)) {
            types.intern(kind);
        }
        types
    }

    pub(crate) fn intern(&mut self, kind: TypeKind) -> Ty {
        if let Some(&ty) = self.interned.get(&kind) {
            return ty;
        }
        let ty = self.add(kind);
        self.interned.insert(kind, ty);
        ty
    }

    /// Adds a type that can equal no earlier one.
    pub(crate) fn add(&mut self, kind: TypeKind) -> Ty {
        let inner = match kind {
            TypeKind::Pointer(inner) | TypeKind::Array(inner, _) => {
                Some(self.entries[inner.index()])
            }
            TypeKind::Function(id) => Some(self.entries[self.functions[id].result.index()]),
            _ => None,
        };
        let is_variably_modified = matches!(kind, TypeKind::Array(_, Length::Variable(_)))
            || inner.is_some_and(|inner| inner.is_variably_modified);
        let depth = inner.map_or(0, |inner| inner.depth.saturating_add(1));
        let params = if let TypeKind::Function(id) = kind {
            &self.params[self.functions[id].params]
        } else {
            &[]
        };
        let own = inner.map_or(1, |inner| inner.parts.saturating_add(1));
        let parts = params.iter().fold(own, |parts, param| {
            parts.saturating_add(self.entries[param.index()].parts)
        });
        self.push(Entry {
            kind,
            typedef: None,
            align: 0,
            is_align_a_floor: false,
            is_variably_modified,
            depth,
            parts,
            pointer: None,
        })
    }

    fn push(&mut self, entry: Entry) -> Ty {
        self.entries.push(entry);
        Ty::at(self.entries.len() - 1)
    }

    /// For a record that has turned out to have a member of variable size.
    pub(crate) fn make_variable(&mut self, ty: Ty) {
        self.entries[ty.index()].is_variably_modified = true;
        self.entries[ty.index()].pointer = None;
    }

    /// `target` under the name that `decl` gives it.
    pub(crate) fn named(&mut self, target: Ty, decl: DeclId) -> Ty {
        self.variant(target, |entry| entry.typedef = Some(decl))
    }

    pub(crate) fn aligned(&mut self, ty: Ty, align: u32) -> Ty {
        let is_floor = !self.is_complete(ty);
        self.variant(ty, |entry| {
            entry.align = align;
            entry.is_align_a_floor = is_floor;
        })
    }

    fn variant(&mut self, ty: Ty, change: impl FnOnce(&mut Entry)) -> Ty {
        if ty.is_error() {
            return ty;
        }
        let mut entry = Entry {
            pointer: None,
            ..self.entries[ty.index()]
        };
        change(&mut entry);
        self.push(entry).with(ty.qualifiers())
    }

    pub(crate) fn int(&mut self, kind: IntKind) -> Ty {
        match kind {
            IntKind::Int(_) => Ty::INT,
            IntKind::UInt(_) => Ty::UINT,
            IntKind::Long(_) => Ty::LONG,
            IntKind::ULong(_) => Ty::ULONG,
            _ => self.intern(TypeKind::Int(kind)),
        }
    }

    #[inline]
    pub(crate) fn pointer_to(&mut self, target: Ty) -> Ty {
        let is_bare = target == target.bare();
        if is_bare && let Some(pointer) = self.entries[target.index()].pointer {
            return pointer;
        }
        if target.is_error() {
            return target;
        }
        let pointer = self.intern(TypeKind::Pointer(target));
        if is_bare {
            self.entries[target.index()].pointer = Some(pointer);
        }
        pointer
    }

    pub(crate) fn array_of(&mut self, element: Ty, length: Length) -> Ty {
        if element.is_error() {
            element
        } else {
            self.intern(TypeKind::Array(element, length))
                .with(element.qualifiers())
        }
    }

    pub(crate) fn function_of(&mut self, function: FunctionType) -> Ty {
        let id = self.functions.push(function);
        self.add(TypeKind::Function(id))
    }

    pub(crate) fn prototype(&mut self, result: Ty, params: &[Ty], is_variadic: bool) -> Ty {
        let params = self.params.push_all(params.iter().copied());
        self.function_of(FunctionType {
            result,
            params,
            is_variadic,
            has_prototype: true,
            is_microsoft: false,
        })
    }

    /// Adds qualifiers, which for an array go to its elements (C17 6.7.3).
    #[inline]
    pub(crate) fn qualified(&mut self, ty: Ty, qualifiers: Qualifiers) -> Ty {
        if ty.with(qualifiers) == ty {
            ty
        } else {
            self.requalified(ty, ty.qualifiers() | qualifiers)
        }
    }

    pub(crate) fn unqualified(&mut self, ty: Ty) -> Ty {
        if ty == ty.bare() {
            ty
        } else {
            self.requalified(ty, Qualifiers::NONE)
        }
    }

    fn requalified(&mut self, ty: Ty, qualifiers: Qualifiers) -> Ty {
        let Entry {
            kind: TypeKind::Array(element, length),
            align,
            ..
        } = self.entries[ty.index()]
        else {
            return ty.bare().with(qualifiers);
        };
        let element = self.requalified(element, qualifiers);
        let array = self.array_of(element, length);
        if align == 0 {
            array
        } else {
            self.aligned(array, align)
        }
    }

    #[inline]
    pub fn kind(&self, ty: Ty) -> TypeKind {
        self.entries[ty.index()].kind
    }

    /// The typedef through which the type was written.
    pub fn typedef(&self, ty: Ty) -> Option<DeclId> {
        self.entries[ty.index()].typedef
    }

    /// The limit on types that `ty` is past, with what that counts.
    #[inline]
    pub(crate) fn broken_limit(&self, ty: Ty) -> Option<(u32, &'static str)> {
        let entry = &self.entries[ty.index()];
        if u32::from(entry.depth) > limits::NESTING {
            Some((limits::NESTING, "levels"))
        } else if entry.parts > limits::TYPE_PARTS {
            Some((limits::TYPE_PARTS, "parts"))
        } else {
            None
        }
    }

    /// The integer type that `ty` is, or that the enumeration `ty` is stored as.
    #[inline]
    pub fn integer(&self, ty: Ty) -> Option<IntKind> {
        match self.kind(ty) {
            TypeKind::Int(kind) => Some(kind),
            TypeKind::Enum(id) => Some(self.enums[id].underlying),
            _ => None,
        }
    }

    #[inline]
    pub fn float(&self, ty: Ty) -> Option<FloatKind> {
        if let TypeKind::Float(kind) = self.kind(ty) {
            Some(kind)
        } else {
            None
        }
    }

    #[inline]
    pub fn pointee(&self, ty: Ty) -> Option<Ty> {
        if let TypeKind::Pointer(target) = self.kind(ty) {
            Some(target)
        } else {
            None
        }
    }

    /// The type of the parts of a complex type.
    #[inline]
    pub fn complex_part(&self, ty: Ty) -> Option<Ty> {
        if let TypeKind::Complex(part) = self.kind(ty) {
            Some(part)
        } else {
            None
        }
    }

    #[inline]
    pub fn vector(&self, ty: Ty) -> Option<(Ty, u32)> {
        if let TypeKind::Vector(element, count) = self.kind(ty) {
            Some((element, count))
        } else {
            None
        }
    }

    #[inline]
    pub fn function(&self, ty: Ty) -> Option<FunctionType> {
        if let TypeKind::Function(id) = self.kind(ty) {
            Some(self.functions[id])
        } else {
            None
        }
    }

    #[inline]
    pub fn record(&self, ty: Ty) -> Option<&Record> {
        if let TypeKind::Record(id) = self.kind(ty) {
            Some(&self.records[id])
        } else {
            None
        }
    }

    /// What `ty` is an array of, at any depth, or else `ty` itself.
    pub fn innermost_element(&self, mut ty: Ty) -> Ty {
        while let TypeKind::Array(element, _) = self.kind(ty) {
            ty = element;
        }
        ty
    }

    /// Whether `ty` is a struct that ends with an array of no length.
    pub fn has_flexible_member(&self, ty: Ty) -> bool {
        self.record(ty)
            .is_some_and(|record| record.has_flexible_member)
    }

    pub(crate) fn is_untagged_record(&self, ty: Ty) -> bool {
        self.record(ty).is_some_and(|record| record.tag.is_none())
    }

    /// The member of `record` that has this name, or the anonymous member that holds it.
    #[inline]
    pub(crate) fn member_named(&self, record: RecordId, name: Symbol) -> Option<MemberId> {
        self.member_names.get(&(record, name)).copied()
    }

    #[inline]
    pub fn is_void(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TypeKind::Void)
    }

    #[inline]
    pub fn is_integer(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TypeKind::Int(_) | TypeKind::Enum(_))
    }

    #[inline]
    pub fn is_signed(&self, ty: Ty) -> bool {
        self.integer(ty).is_some_and(IntKind::is_signed)
    }

    #[inline]
    pub fn decimal(&self, ty: Ty) -> Option<DecimalKind> {
        if let TypeKind::Decimal(kind) = self.kind(ty) {
            Some(kind)
        } else {
            None
        }
    }

    /// Whether both are arithmetic, and can be brought to one type. Decimal floats mix only with integers.
    #[inline]
    pub fn have_common_type(&self, left: Ty, right: Ty) -> bool {
        let suits_decimal = |ty| self.decimal(ty).is_some() || self.is_integer(ty);
        if self.decimal(left).is_some() || self.decimal(right).is_some() {
            return suits_decimal(left) && suits_decimal(right);
        }
        self.is_arithmetic(left) && self.is_arithmetic(right)
    }

    /// Whether it is an integer, or a binary float.
    #[inline]
    pub fn is_real(&self, ty: Ty) -> bool {
        matches!(
            self.kind(ty),
            TypeKind::Int(_) | TypeKind::Enum(_) | TypeKind::Float(_)
        )
    }

    #[inline]
    pub fn is_arithmetic(&self, ty: Ty) -> bool {
        matches!(
            self.kind(ty),
            TypeKind::Int(_)
                | TypeKind::Enum(_)
                | TypeKind::Float(_)
                | TypeKind::Decimal(_)
                | TypeKind::Complex(_)
        )
    }

    #[inline]
    pub fn is_scalar(&self, ty: Ty) -> bool {
        self.is_arithmetic(ty)
            || matches!(self.kind(ty), TypeKind::Pointer(_) | TypeKind::NullPointer)
    }

    #[inline]
    pub fn is_array(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TypeKind::Array(..))
    }

    #[inline]
    pub fn is_function(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TypeKind::Function(_))
    }

    /// Whether a variable length is somewhere in the type's derivation.
    #[inline]
    pub fn is_variably_modified(&self, ty: Ty) -> bool {
        self.entries[ty.index()].is_variably_modified
    }

    /// Whether the type's own size is known only at run time.
    #[inline]
    pub fn has_variable_size(&self, ty: Ty) -> bool {
        if !self.is_variably_modified(ty) {
            return false;
        }
        match self.kind(ty) {
            TypeKind::Array(_, Length::Variable(_)) => true,
            TypeKind::Array(element, _) => self.has_variable_size(element),
            TypeKind::Record(_) => true,
            _ => false,
        }
    }

    /// The variables that hold the lengths in a variably modified type.
    pub(crate) fn length_variables(&self, mut ty: Ty) -> Vec<DeclId> {
        let mut variables = Vec::new();
        while self.is_variably_modified(ty) {
            ty = match self.kind(ty) {
                TypeKind::Array(element, Length::Variable(variable)) => {
                    variables.push(variable);
                    element
                }
                TypeKind::Array(inner, _) | TypeKind::Pointer(inner) => inner,
                TypeKind::Function(id) => self.functions[id].result,
                TypeKind::Record(id) => {
                    let record = &self.records[id];
                    variables.extend(record.variable_size);
                    for member in &self.members[record.members] {
                        variables.extend(member.variable_offset);
                        variables.extend(self.length_variables(member.ty));
                    }
                    break;
                }
                _ => break,
            };
        }
        variables
    }

    /// Whether objects of the type have a size.
    #[inline]
    pub fn is_complete(&self, ty: Ty) -> bool {
        match self.kind(ty) {
            TypeKind::Void | TypeKind::Function(_) | TypeKind::Array(_, Length::Unknown) => false,
            TypeKind::Record(id) => self.records[id].completeness == Completeness::Complete,
            TypeKind::Enum(id) => self.enums[id].has_size,
            _ => true,
        }
    }

    /// The size of a complete type of fixed size. As in GNU C, `void` and functions count as one byte.
    pub fn size(&self, ty: Ty) -> u64 {
        match self.kind(ty) {
            TypeKind::Error | TypeKind::Void | TypeKind::Function(_) => 1,
            TypeKind::Int(kind) => kind.ir_type().size().into(),
            TypeKind::Enum(id) => self.enums[id].underlying.ir_type().size().into(),
            TypeKind::Float(kind) => self.format(kind).size().into(),
            TypeKind::Decimal(kind) => kind.carrier().size().into(),
            TypeKind::Pointer(_) | TypeKind::NullPointer => self.c_types.pointer_size.into(),
            TypeKind::Complex(part) => 2 * self.size(part),
            TypeKind::Vector(element, count) => self.size(element) * u64::from(count),
            TypeKind::Array(element, Length::Fixed(length)) => {
                self.size(element).saturating_mul(length)
            }
            TypeKind::Array(..) => 0,
            TypeKind::Record(id) => self.records[id].size,
        }
    }

    /// The alignment that the type would have without a typedef's attribute and without `_Atomic`.
    #[inline]
    pub fn natural_align(&self, ty: Ty) -> u32 {
        match self.kind(ty) {
            TypeKind::Array(part, _) | TypeKind::Complex(part) => self.align(part),
            TypeKind::Record(id) => self.records[id].align,
            TypeKind::Int(IntKind::Precise { .. }) => {
                (self.size(ty) as u32).min(self.target.c_types().largest_bit_int_align)
            }
            TypeKind::Vector(..) => {
                (self.size(ty) as u32).min(self.target.c_types().largest_vector_align)
            }
            _ => self.size(ty) as u32,
        }
    }

    pub fn align(&self, ty: Ty) -> u32 {
        let entry = &self.entries[ty.index()];
        let align = match entry.align {
            0 if self.is_array(ty) => return self.natural_align(ty),
            0 => self.natural_align(ty),
            asked if entry.is_align_a_floor => asked.max(self.natural_align(ty)),
            asked => asked,
        };
        // An atomic object that one instruction can reach is aligned for that instruction.
        if ty.is(Qualifiers::ATOMIC) && matches!(self.size(ty), 2 | 4 | 8 | 16) {
            return align.max(self.size(ty) as u32);
        }
        align
    }

    /// Whether an attribute has had a say in the type's alignment, at any depth.
    pub(crate) fn has_asked_align(&self, mut ty: Ty) -> bool {
        while !self.is_realigned(ty) {
            match self.kind(ty) {
                TypeKind::Array(element, _) => ty = element,
                TypeKind::Record(id) => return self.records[id].has_asked_align,
                _ => return false,
            }
        }
        true
    }

    /// Whether an attribute has set the type's alignment.
    #[inline]
    pub fn is_realigned(&self, ty: Ty) -> bool {
        self.entries[ty.index()].align != 0
    }
}
