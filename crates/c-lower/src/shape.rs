//! What C's types look like in the IR: scalars, layouts and signatures.

use std::sync::Arc;

use quad_base::limits::with_stack;
use quad_c_frontend::types::{
    BitField, FunctionType, IntKind, Length, Member, Record, RecordKind, Ty, TypeKind, Types,
};
use quad_ir::{Anatomy, Field, Layout, Passing, Signature, Type, abi};
use rustc_hash::FxHashMap;

use crate::microsoft;

/// The type of the IR value that holds a `ty`, unless it is handled by its address.
#[inline]
pub fn scalar(types: &Types, ty: Ty) -> Option<Type> {
    match types.kind(ty) {
        TypeKind::Int(kind) => Some(kind.ir_type()),
        TypeKind::Pointer(_) | TypeKind::NullPointer => Some(Type::Ptr),
        TypeKind::Enum(id) => Some(types.enums[id].underlying.ir_type()),
        TypeKind::Float(kind) => Some(types.format(kind)),
        TypeKind::Decimal(kind) => Some(kind.carrier()),
        TypeKind::Void | TypeKind::Error => Some(Type::Void),
        // The ABI keeps a vector of one floating lane out of registers.
        TypeKind::Vector(lane, 1) if !types.is_integer(lane) => None,
        TypeKind::Vector(..) => match types.size(ty) {
            8 if !types.target().lacks_vectors => Some(Type::V64),
            16 => Some(Type::V128),
            _ => None,
        },
        _ => None,
    }
}

/// The type of the IR for a vector that needs more than the baseline's registers, if these can hold it.
#[inline]
pub fn wide_vector(types: &Types, ty: Ty, register_size: u32) -> Option<Type> {
    if register_size <= Type::V128.size() || types.vector(ty).is_none() {
        return None;
    }
    Type::vector_of_size(types.size(ty)).filter(|wide| (32..=register_size).contains(&wide.size()))
}

/// The same for a vector, or for an aggregate that the ABI passes as it does the vector that fills it.
pub fn as_wide_vector(types: &Types, ty: Ty, register_size: u32) -> Option<Type> {
    if register_size <= Type::V128.size() {
        return None;
    }
    match types.kind(ty) {
        TypeKind::Array(element, Length::Fixed(1)) => as_wide_vector(types, element, register_size),
        TypeKind::Record(id) => {
            let members = &types.members[types.records[id].members];
            let whole = members.iter().find(|member| {
                types.size(member.ty) == types.size(ty)
                    && types.size(ty) >= 32
                    && with_stack(|| as_wide_vector(types, member.ty, register_size)).is_some()
            })?;
            let is_alike = |member: &Member| {
                types.size(member.ty) == 0 || with_stack(|| travels_in_vector(types, member.ty))
            };
            if !members.iter().all(is_alike) {
                return None;
            }
            Type::vector_of_size(types.size(whole.ty))
        }
        _ => wide_vector(types, ty, register_size),
    }
}

/// Whether one member of a union lets another that is a wide vector stay in one register.
fn travels_in_vector(types: &Types, ty: Ty) -> bool {
    match types.kind(ty) {
        TypeKind::Vector(..) => types.size(ty) >= 8,
        TypeKind::Float(kind) => types.format(kind) != Type::F80,
        TypeKind::Decimal(_) => true,
        TypeKind::Array(element, _) => {
            (types.size(ty) <= 8 || types.size(ty) == types.size(element))
                && travels_in_vector(types, element)
        }
        TypeKind::Record(id) => {
            let members = &types.members[types.records[id].members];
            let fits = |member: &Member| {
                (member.offset == 0 || types.size(ty) <= 8)
                    && with_stack(|| travels_in_vector(types, member.ty))
            };
            members.iter().all(fits)
        }
        _ => false,
    }
}

/// Whether `ty` is a scalar that the ABI passes as it would a struct of chunks: a `_BitInt` wider than a register.
#[inline]
pub fn is_chunked(types: &Types, ty: Ty) -> bool {
    match types.kind(ty) {
        TypeKind::Int(IntKind::Precise { width, .. }) => {
            u32::from(width) > 8 * types.target().register_size()
        }
        _ => false,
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
    anatomies: FxHashMap<TypeKind, Arc<Anatomy>>,
    layouts: FxHashMap<Ty, Arc<Layout>>,
    /// By function type, and by the size of the vector registers.
    signatures: FxHashMap<(Ty, u32), Arc<Signature>>,
}

impl Shapes {
    pub fn layout(&mut self, types: &Types, ty: Ty) -> Arc<Layout> {
        if let Some(layout) = self.layouts.get(&ty.bare()) {
            return layout.clone();
        }
        // A typedef's alignment has no say in how an argument is passed.
        let layout = abi::Convention::of(types.target()).layout(
            &self.anatomy(types, ty),
            types.natural_align(ty),
            member_align(types, ty),
        );
        self.layouts
            .entry(ty.bare())
            .or_insert(Arc::new(layout))
            .clone()
    }

    fn anatomy(&mut self, types: &Types, ty: Ty) -> Arc<Anatomy> {
        let kind = types.kind(ty);
        if let Some(anatomy) = self.anatomies.get(&kind) {
            return anatomy.clone();
        }
        let size = u32::try_from(types.size(ty)).unwrap_or(u32::MAX);
        let part = |ty| scalar(types, ty).expect("only an aggregate is no scalar");
        let anatomy = with_stack(|| match kind {
            _ if size > Layout::LARGEST_WITH_FIELDS => Anatomy::Large { size },
            _ if is_chunked(types, ty) => Anatomy::Array {
                element: Arc::new(Anatomy::Scalar(Type::I64)),
                size,
            },
            TypeKind::Complex(real) => Anatomy::Complex(part(real)),
            TypeKind::Vector(lane, _) => Anatomy::Vector {
                lane: part(lane),
                size,
            },
            TypeKind::Array(element, _) => Anatomy::Array {
                element: self.anatomy(types, element),
                size,
            },
            TypeKind::Record(id) => Anatomy::Record {
                members: self.members(types, &types.records[id]),
                size,
            },
            _ => Anatomy::Scalar(part(ty)),
        });
        self.anatomies
            .entry(kind)
            .or_insert(Arc::new(anatomy))
            .clone()
    }

    fn members(&mut self, types: &Types, record: &Record) -> Vec<(u32, Arc<Anatomy>)> {
        let mut members = Vec::new();
        for member in &types.members[record.members] {
            let offset = member.offset as u32;
            let Some(field) = member.bit_field else {
                let is_flexible =
                    matches!(types.kind(member.ty), TypeKind::Array(_, Length::Unknown));
                if !is_flexible {
                    members.push((offset, self.anatomy(types, member.ty)));
                } else if abi::Convention::of(types.target()) == abi::Convention::Aapcs64 {
                    // It keeps the struct from being homogeneous.
                    members.push((offset, Arc::new(Anatomy::Bits { size: 0 })));
                }
                continue;
            };
            let anatomy = match as_ordinary_integer(field, member, record) {
                Some(ty) => Anatomy::Scalar(ty),
                None if field.width == 0 => continue,
                None => Anatomy::Bits {
                    size: u32::from(field.shift % 8 + field.width).div_ceil(8),
                },
            };
            members.push((offset + u32::from(field.shift / 8), Arc::new(anatomy)));
        }
        members
    }

    pub fn argument(&mut self, types: &Types, ty: Ty) -> Passing {
        if is_chunked(types, ty) {
            Passing::Aggregate(self.layout(types, ty))
        } else {
            self.passing(types, ty)
        }
    }

    pub fn passing(&mut self, types: &Types, ty: Ty) -> Passing {
        match scalar(types, ty) {
            Some(scalar) => Passing::Scalar(widened(scalar)),
            None => Passing::Aggregate(self.layout(types, ty)),
        }
    }

    /// How a value travels if it is, or holds just, a vector that needs registers of this size.
    fn in_wide_register(&mut self, types: &Types, ty: Ty, register_size: u32) -> Option<Passing> {
        let wide = as_wide_vector(types, ty, register_size)?;
        if types.vector(ty).is_some() {
            return Some(Passing::Scalar(wide));
        }
        let fields = vec![Field {
            offset: 0,
            ty: wide,
        }];
        Some(Passing::Aggregate(Arc::new(Layout {
            fields,
            ..Layout::clone(&self.layout(types, ty))
        })))
    }

    /// The signature for the parameters that the function type `ty` lists.
    #[inline]
    pub fn declared(&mut self, types: &Types, ty: Ty, vector_size: u32) -> Arc<Signature> {
        if let Some(signature) = self.signatures.get(&(ty, vector_size)) {
            return signature.clone();
        }
        let function = types.function(ty).expect("only a function has a signature");
        let mut signature = self.signature(
            types,
            function,
            types.params[function.params].iter().copied(),
            vector_size,
        );
        if !function.is_variadic {
            signature.fixed_params = None;
        }
        self.signatures
            .entry((ty, vector_size))
            .or_insert(Arc::new(signature))
            .clone()
    }

    /// The signature of a call that passes arguments of these types.
    pub fn signature(
        &mut self,
        types: &Types,
        function: FunctionType,
        arguments: impl Iterator<Item = Ty>,
        vector_size: u32,
    ) -> Signature {
        let mut params = Vec::new();
        for ty in arguments {
            if function.is_microsoft {
                params.push(microsoft::argument(types, ty));
                continue;
            }
            // A wide vector among the variable arguments goes on the stack.
            let is_named = !function.is_variadic || params.len() < function.params.len();
            let wide = if is_named {
                self.in_wide_register(types, ty, vector_size)
            } else {
                None
            };
            params.push(wide.unwrap_or_else(|| self.argument(types, ty)));
        }
        let result = if function.is_microsoft {
            microsoft::result(types, function.result)
        } else {
            let wide = self.in_wide_register(types, function.result, vector_size);
            wide.unwrap_or_else(|| self.passing(types, function.result))
        };
        // A function without a prototype may turn out to be variadic.
        let fixed_params = if !function.has_prototype {
            Some(params.len() as u32)
        } else if function.is_variadic {
            Some(function.params.len() as u32)
        } else {
            None
        };
        Signature {
            params,
            result,
            is_microsoft: function.is_microsoft,
            fixed_params,
            has_static_chain: false,
            spares_registers: false,
        }
    }
}

/// The strictest alignment among the members of a record, or else the type's own.
fn member_align(types: &Types, ty: Ty) -> u32 {
    let TypeKind::Record(id) = types.kind(ty) else {
        return types.natural_align(ty);
    };
    let members = types.members[types.records[id].members].iter();
    members.map(|member| member.align).max().unwrap_or(1)
}

/// gcc takes some bit-fields for plain integers, which matters if packing then misaligns them.
fn as_ordinary_integer(field: BitField, member: &Member, record: &Record) -> Option<Type> {
    let ty = Type::integer_of_size(u64::from(field.width).div_ceil(8).next_power_of_two())?;
    let is_whole = ty.bits() == field.width.into()
        && (member.offset * 8 + u64::from(field.shift)).is_multiple_of(ty.bits().into());
    let is_ordinary = match record.kind {
        RecordKind::Union => u64::from(ty.size()) <= record.size,
        RecordKind::Struct => is_whole && member.align > 1,
    };
    is_ordinary.then_some(ty)
}
