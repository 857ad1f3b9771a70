//! What C's types look like in the IR: scalars, layouts and signatures.

use std::sync::Arc;

use quad_c_frontend::types::{
    BitField, FunctionType, Length, Member, Record, RecordId, RecordKind, Ty, TypeKind, Types,
};
use quad_ir::{Field, Layout, Passing, Signature, Type};
use rustc_hash::{FxHashMap, FxHashSet};

/// The type of the IR value that holds a `ty`, unless it is handled by its address.
#[inline]
pub fn scalar(types: &Types, ty: Ty) -> Option<Type> {
    match types.kind(ty) {
        TypeKind::Int(kind) => Some(kind.ir_type()),
        TypeKind::Pointer(_) | TypeKind::NullPointer => Some(Type::Ptr),
        TypeKind::Enum(id) => Some(types.enums[id].underlying.ir_type()),
        TypeKind::Float(kind) => Some(kind.ir_type()),
        TypeKind::Void | TypeKind::Error => Some(Type::Void),
        TypeKind::Vector(..) if types.size(ty) == 16 => Some(Type::V128),
        _ => None,
    }
}

/// The type in which a scalar is passed, and in which the IR divides and shifts it.
#[inline]
pub fn widened(ty: Type) -> Type {
    if matches!(ty, Type::I8 | Type::I16) {
        Type::I32
    } else {
        ty
    }
}

/// The letter for a floating format in the names of libgcc's functions.
pub fn runtime_letter(format: Type) -> char {
    match format {
        Type::F16 => 'h',
        Type::F32 => 's',
        Type::F64 => 'd',
        Type::F80 => 'x',
        _ => 't',
    }
}

/// Remembers the layouts and signatures that have been worked out.
#[derive(Default)]
pub struct Shapes {
    layouts: FxHashMap<Ty, Arc<Layout>>,
    signatures: FxHashMap<Ty, Arc<Signature>>,
}

impl Shapes {
    pub fn layout(&mut self, types: &Types, ty: Ty) -> Arc<Layout> {
        let make = || {
            let size = u32::try_from(types.size(ty)).unwrap_or(u32::MAX);
            let mut fields = Vec::new();
            if size <= Layout::LARGEST_WITH_FIELDS {
                add_fields(types, ty, 0, &mut fields, &mut FxHashSet::default());
            }
            let align = types
                .record(ty)
                .map_or_else(|| types.align(ty.bare()), |record| record.align);
            Arc::new(Layout {
                size,
                align,
                fields,
                is_complex: types.complex_part(ty).is_some(),
            })
        };
        self.layouts.entry(ty.bare()).or_insert_with(make).clone()
    }

    pub fn passing(&mut self, types: &Types, ty: Ty) -> Passing {
        scalar(types, ty).map_or_else(
            || Passing::Aggregate(self.layout(types, ty)),
            |ty| Passing::Scalar(widened(ty)),
        )
    }

    /// The signature for the parameters that the function type `ty` lists.
    #[inline]
    pub fn declared(&mut self, types: &Types, ty: Ty) -> Arc<Signature> {
        if let Some(signature) = self.signatures.get(&ty) {
            return signature.clone();
        }
        let function = types.function(ty).expect("only a function has a signature");
        let mut signature = self.signature(
            types,
            function,
            types.params[function.params].iter().copied(),
        );
        signature.fixed_params = signature.fixed_params.filter(|_| function.is_variadic);
        self.signatures
            .entry(ty)
            .or_insert(Arc::new(signature))
            .clone()
    }

    /// The signature of a call that passes arguments of these types.
    pub fn signature(
        &mut self,
        types: &Types,
        function: FunctionType,
        arguments: impl Iterator<Item = Ty>,
    ) -> Signature {
        let params: Vec<Passing> = arguments.map(|ty| self.passing(types, ty)).collect();
        let fixed_params = match function.has_prototype {
            true => function.is_variadic.then_some(function.params.len() as u32),
            false => Some(params.len() as u32),
        };
        Signature {
            params,
            result: self.passing(types, function.result),
            fixed_params,
            has_static_chain: false,
        }
    }
}

/// `seen` has the records that have been added, since unions can put one in the same place any number of times.
fn add_fields(
    types: &Types,
    ty: Ty,
    offset: u32,
    fields: &mut Vec<Field>,
    seen: &mut FxHashSet<(RecordId, u32)>,
) {
    let size = types.size(ty) as u32;
    let mut repeat = |element: Ty| {
        let stride = types.size(element) as usize;
        (offset..offset + size)
            .step_by(stride.max(1))
            .for_each(|offset| add_fields(types, element, offset, fields, seen));
    };
    match (types.kind(ty), scalar(types, ty)) {
        (_, Some(ty)) => fields.push(Field { offset, ty }),
        (TypeKind::Array(element, Length::Fixed(_)) | TypeKind::Complex(element), _) => {
            repeat(element)
        }
        // A vector of eight bytes travels like a `double`, whatever its lanes are.
        (TypeKind::Vector(..), _) if size == 8 => fields.push(Field {
            offset,
            ty: Type::F64,
        }),
        (TypeKind::Vector(element, _), _) => match Type::integer_of_size(size.into()) {
            Some(_) if size == 4 && !types.is_integer(element) => fields.push(Field {
                offset,
                ty: Type::F32,
            }),
            Some(ty) => fields.push(Field { offset, ty }),
            None => repeat(element),
        },
        (TypeKind::Record(id), _) => {
            if !seen.insert((id, offset)) {
                return;
            }
            for member in &types.members[types.records[id].members] {
                let offset = offset + member.offset as u32;
                match member.bit_field {
                    Some(field)
                        if let Some(ty) =
                            as_ordinary_integer(field, member, &types.records[id]) =>
                    {
                        fields.push(Field {
                            offset: offset + u32::from(field.shift / 8),
                            ty,
                        });
                    }
                    Some(field) if field.width == 0 => {}
                    Some(field) => {
                        let bytes = u32::from(field.shift / 8)
                            ..(u32::from(field.shift) + u32::from(field.width)).div_ceil(8);
                        fields.extend(bytes.map(|byte| Field {
                            offset: offset + byte,
                            ty: Type::I8,
                        }));
                    }
                    None => quad_base::limits::with_stack(|| {
                        add_fields(types, member.ty, offset, fields, seen)
                    }),
                }
            }
        }
        _ => {}
    }
}

/// gcc takes some bit-fields for plain integers, which matters if packing then misaligns them.
fn as_ordinary_integer(field: BitField, member: &Member, record: &Record) -> Option<Type> {
    let ty = Type::integer_of_size(u64::from(field.width).div_ceil(8).next_power_of_two())?;
    let is_whole = ty.bits() == field.width.into()
        && (member.offset * 8 + u64::from(field.shift)).is_multiple_of(ty.bits().into());
    (if record.kind == RecordKind::Union {
        u64::from(ty.size()) <= record.size
    } else {
        is_whole && member.align > 1
    })
    .then_some(ty)
}
