//! Describes C's types for debuggers, the VM's reports and foreign callers.

use quad_base::{IdVec, Interner, Symbol};
use quad_c_frontend::Unit;
use quad_c_frontend::constant::Constant;
use quad_c_frontend::types::{
    Completeness, EnumId, IntKind, Length, Qualifiers, Ty, TypeKind, Types,
};
use quad_ir::debug::VariableId;
use quad_ir::{Encoding, Member, Passing, Qualifier, Representation, SourceType, SourceTypeId};
use rustc_hash::FxHashMap;

use crate::debug::variable_id;
use crate::shape::{self, Shapes};

const QUALIFIERS: [(Qualifiers, Qualifier); 4] = [
    (Qualifiers::CONST, Qualifier::Const),
    (Qualifiers::VOLATILE, Qualifier::Volatile),
    (Qualifiers::RESTRICT, Qualifier::Restrict),
    (Qualifiers::ATOMIC, Qualifier::Atomic),
];

/// Hands out ids at once, and describes the types at the end of the file, when every struct is as complete as it gets.
#[derive(Default)]
pub struct SourceTypes {
    wanted: IdVec<SourceTypeId, Subject>,
    ids: FxHashMap<Subject, SourceTypeId>,
    /// The variables that hold the lengths of arrays.
    pub lengths: FxHashMap<SourceTypeId, VariableId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Type(Ty),
    Enumeration(EnumId),
    /// What an enumeration is stored as.
    Integer(IntKind),
}

impl SourceTypes {
    pub fn of_enumeration(&mut self, id: EnumId) -> SourceTypeId {
        self.id(Subject::Enumeration(id))
    }

    pub fn of(&mut self, ty: Ty, types: &Types) -> SourceTypeId {
        match types.kind(ty) {
            TypeKind::Enum(id)
                if ty.qualifiers() == Qualifiers::NONE && types.typedef(ty).is_none() =>
            {
                self.of_enumeration(id)
            }
            _ => self.id(Subject::Type(ty)),
        }
    }

    fn id(&mut self, subject: Subject) -> SourceTypeId {
        *self
            .ids
            .entry(subject)
            .or_insert_with(|| self.wanted.push(subject))
    }

    pub fn finish(&mut self, unit: &Unit, names: &Interner) -> IdVec<SourceTypeId, SourceType> {
        let mut table = IdVec::new();
        while let Some(&subject) = self.wanted.get(table.next_id()) {
            table.push(match subject {
                Subject::Type(ty) => self.describe(table.next_id(), ty, unit, names),
                Subject::Enumeration(id) => self.describe_enumeration(id, unit, names),
                Subject::Integer(kind) => integer(kind),
            });
        }
        table
    }

    /// Comes after [`finish`](Self::finish).
    pub fn representations(&self, types: &Types) -> IdVec<SourceTypeId, Option<Representation>> {
        let mut shapes = Shapes::default();
        let mut table = IdVec::new();
        for &subject in self.wanted.as_slice() {
            table.push(match subject {
                Subject::Type(ty) => represent(ty, types, &mut shapes),
                Subject::Enumeration(_) => None,
                Subject::Integer(kind) => {
                    let passing = Passing::Scalar(shape::widened(kind.ir_type()));
                    Some(Representation {
                        size: kind.ir_type().size().into(),
                        align: kind.ir_type().size(),
                        width: Some(kind.width()),
                        passing: Some((passing.clone(), passing)),
                    })
                }
            });
        }
        table
    }

    fn describe(&mut self, own: SourceTypeId, ty: Ty, unit: &Unit, names: &Interner) -> SourceType {
        let types = &unit.types;
        let text = |name: Symbol| names.text(name).into_owned();
        let typedef = types.typedef(ty).map(|id| &unit.decls[id]);
        // An array leaves its qualifiers to its elements, and a typedef to its target.
        let inherited = if types.is_array(ty) {
            ty.qualifiers()
        } else {
            typedef.map_or(Qualifiers::NONE, |decl| decl.ty.qualifiers())
        };
        if let Some(&(flag, qualifier)) = QUALIFIERS
            .iter()
            .find(|row| ty.qualifiers().without(inherited).has(row.0))
        {
            return SourceType::Qualified(qualifier, self.of(ty.without(flag), types));
        }
        if let Some(decl) = typedef {
            return SourceType::Typedef {
                name: text(decl.name),
                target: self.of(decl.ty, types),
                loc: decl.loc,
            };
        }
        let base = |encoding| SourceType::Base {
            name: unit.type_name(ty, names),
            size: types.size(ty) as u32,
            encoding,
        };
        match types.kind(ty) {
            TypeKind::Error | TypeKind::Void => SourceType::Void,
            TypeKind::Int(kind) => integer(kind),
            TypeKind::Float(_) => base(Encoding::Float),
            TypeKind::Decimal(_) => base(Encoding::Decimal),
            TypeKind::Complex(_) => base(Encoding::Complex),
            TypeKind::Pointer(target) => SourceType::Pointer(self.of(target, types)),
            TypeKind::NullPointer => SourceType::Pointer(self.of(Ty::VOID, types)),
            TypeKind::Array(element, length) => {
                let length = match length {
                    Length::Fixed(length) => Some(length),
                    Length::Unknown => None,
                    Length::Variable(variable) => {
                        self.lengths.insert(own, variable_id(variable));
                        None
                    }
                };
                SourceType::Array {
                    element: self.of(element, types),
                    length,
                }
            }
            TypeKind::Vector(element, length) => SourceType::Vector {
                element: self.of(element, types),
                length,
            },
            TypeKind::Function(id) => {
                let function = types.functions[id];
                let params = types.params[function.params]
                    .iter()
                    .map(|&param| self.of(param, types))
                    .collect();
                SourceType::Function {
                    result: self.of(function.result, types),
                    params,
                    is_variadic: function.is_variadic,
                    has_prototype: function.has_prototype,
                }
            }
            TypeKind::Record(id) => {
                let record = &types.records[id];
                let members = types.members[record.members]
                    .iter()
                    .filter(|member| !member.is_padding())
                    .map(|member| Member {
                        name: member.name.map(text),
                        ty: self.of(member.ty, types),
                        bit_offset: member.offset * 8
                            + member.bit_field.map_or(0, |field| field.shift.into()),
                        bit_width: member.bit_field.map(|field| field.width.into()),
                    });
                let size = (record.completeness == Completeness::Complete).then_some(record.size);
                SourceType::Record {
                    kind: record.kind,
                    tag: record.tag.map(text),
                    size,
                    members: members.collect(),
                    loc: record.loc,
                }
            }
            TypeKind::Enum(id) => self.describe_enumeration(id, unit, names),
        }
    }

    fn describe_enumeration(&mut self, id: EnumId, unit: &Unit, names: &Interner) -> SourceType {
        let types = &unit.types;
        let text = |name: Symbol| names.text(name).into_owned();
        let enumeration = &types.enums[id];
        let mut enumerators = Vec::new();
        for id in &enumeration.enumerators {
            if let Some(&Constant::Number(value)) = unit.constants.get(id) {
                enumerators.push((text(unit.decls[*id].name), value));
            }
        }
        SourceType::Enum {
            tag: enumeration.tag.map(text),
            underlying: self.id(Subject::Integer(enumeration.underlying)),
            enumerators,
            loc: enumeration.loc,
        }
    }
}

fn represent(ty: Ty, types: &Types, shapes: &mut Shapes) -> Option<Representation> {
    if !types.is_complete(ty) || types.has_variable_size(ty) {
        return None;
    }
    let width = match types.kind(ty) {
        TypeKind::Int(kind) => Some(kind.width()),
        _ => None,
    };
    let is_passed = !types.is_array(ty);
    Some(Representation {
        size: types.size(ty),
        align: types.align(ty),
        width,
        passing: is_passed.then(|| (shapes.argument(types, ty), shapes.passing(types, ty))),
    })
}

fn integer(kind: IntKind) -> SourceType {
    let encoding = match (kind.width(), kind.is_signed()) {
        _ if kind == IntKind::Bool => Encoding::Boolean,
        (8, true) => Encoding::SignedChar,
        (8, false) => Encoding::UnsignedChar,
        (_, true) => Encoding::Signed,
        (_, false) => Encoding::Unsigned,
    };
    SourceType::Base {
        name: kind.name(),
        size: kind.ir_type().size(),
        encoding,
    }
}
