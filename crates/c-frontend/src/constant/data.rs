//! Constant initialisers as bytes, and reading constants back from them.

use std::collections::BTreeMap;

use quad_base::limits::with_stack;

use super::Constant::{self, Address, Complex, LabelDifference, Number};
use super::{Base, Evaluator};
use crate::ast::{CastKind, ExprId, ExprKind, Initializer, Store};
use crate::attribute::Attribute;
use crate::types::{BitField, Qualifiers, Ty};
use crate::unit::LabelId;

#[derive(Debug, Clone, Default)]
pub struct StaticData {
    /// The first bytes. The rest are zero.
    pub bytes: Vec<u8>,
    /// By offset.
    pub relocations: BTreeMap<u64, Relocation>,
    /// Where the last store ends, or the last element of a flexible array member. That is past the size of the type.
    pub extent: u64,
}

#[derive(Debug, Clone, Copy)]
pub struct Relocation {
    pub target: Base,
    pub addend: i64,
    pub minus: Option<LabelId>,
    pub size: u8,
}

impl StaticData {
    fn clear(&mut self, offset: u64, size: u64) {
        if offset < self.extent {
            let [start, end] = [offset, offset + size].map(|at| self.bytes.len().min(at as usize));
            self.bytes[start..end].fill(0);
            self.relocations
                .extract_if(offset..offset + size, |_, _| true)
                .for_each(drop);
        }
        self.extent = self.extent.max(offset + size);
    }

    /// Writes over bytes that are zero.
    fn write(&mut self, offset: u64, bytes: &[u8]) {
        let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else {
            return;
        };
        let start = offset as usize;
        let end = start + last + 1;
        self.bytes.resize(self.bytes.len().max(end), 0);
        self.bytes[start..end].copy_from_slice(&bytes[..=last]);
    }

    fn write_bits(&mut self, offset: u64, field: BitField, is_big_endian: bool, value: i128) {
        self.extent = self.extent.max(offset + u64::from(field.bytes));
        self.bytes.resize(
            self.bytes
                .len()
                .max(offset as usize + usize::from(field.bytes)),
            0,
        );
        for bit in 0..usize::from(field.width) {
            let mut at = usize::from(field.shift) + bit;
            // There, both the field's bits and each byte's are counted from the most significant.
            if is_big_endian {
                at = (usize::from(field.shift + field.width) - 1 - bit) ^ 7;
            }
            let byte = &mut self.bytes[offset as usize + at / 8];
            *byte = *byte & !(1 << (at % 8)) | (((value >> bit) & 1) as u8) << (at % 8);
        }
    }
}

impl Evaluator<'_> {
    /// The bytes that `initializer` gives, or the first value that is not constant.
    pub fn static_data(&mut self, initializer: &Initializer) -> Result<StaticData, ExprId> {
        let mut data = StaticData::default();
        self.store_all(initializer, 0, &mut data)?;
        Ok(data)
    }

    fn store_all(
        &mut self,
        initializer: &Initializer,
        base: u64,
        data: &mut StaticData,
    ) -> Result<(), ExprId> {
        for &Store {
            offset,
            ty,
            bit_field,
            is_big_endian,
            value,
        } in &initializer.stores
        {
            let offset = base + offset;
            match (bit_field, value) {
                (Some(field), Some(value)) => data.write_bits(
                    offset,
                    field,
                    is_big_endian,
                    self.number(value).ok_or(value)?,
                ),
                (Some(field), None) => data.write_bits(offset, field, is_big_endian, 0),
                (None, Some(value)) if is_big_endian => {
                    let size = self.types.size(ty);
                    let Some(Number(number)) = self.value(value) else {
                        return Err(value);
                    };
                    data.clear(offset, size);
                    data.write(offset, &number.to_be_bytes()[16 - size as usize..]);
                }
                (_, value) => {
                    data.clear(offset, self.types.size(ty));
                    if let Some(value) = value {
                        self.store(value, ty, offset, data).ok_or(value)?;
                    }
                }
            }
        }
        data.extent = data.extent.max(base + initializer.flexible_end);
        Ok(())
    }

    fn store(&mut self, value: ExprId, ty: Ty, offset: u64, data: &mut StaticData) -> Option<()> {
        let size = self.types.size(ty);
        if !self.types.is_scalar(ty) {
            return with_stack(|| self.store_aggregate(value, size, offset, data));
        }
        let relocation = |target, addend, minus| Relocation {
            target,
            addend,
            minus,
            size: size as u8,
        };
        match self.value(value)? {
            Number(number) => data.write(offset, &number.to_le_bytes()[..size as usize]),
            Complex(real, imaginary) => {
                data.write(offset, &real.to_le_bytes()[..size as usize / 2]);
                data.write(
                    offset + size / 2,
                    &imaginary.to_le_bytes()[..size as usize / 2],
                );
            }
            Address(target, addend) => {
                data.relocations
                    .insert(offset, relocation(target, addend, None));
            }
            LabelDifference(label, minus) => {
                data.relocations
                    .insert(offset, relocation(Base::Label(label), 0, Some(minus)));
            }
        }
        Some(())
    }

    /// A string, or a copy of a compound literal or of another constant object.
    fn store_aggregate(
        &mut self,
        value: ExprId,
        size: u64,
        offset: u64,
        data: &mut StaticData,
    ) -> Option<()> {
        match self.unit.ast.exprs[value].kind {
            ExprKind::String(string) => {
                let bytes = &self.unit.strings[string];
                data.write(offset, &bytes[..bytes.len().min(size as usize)]);
                Some(())
            }
            ExprKind::Cast {
                kind: CastKind::Load | CastKind::Retype,
                operand,
                ..
            } => self.store_aggregate(operand, size, offset, data),
            ExprKind::Cast {
                kind: CastKind::ToUnion | CastKind::Reinterpret,
                operand,
                ..
            } => self.store(operand, self.ty(operand), offset, data),
            ExprKind::CompoundLiteral { initializer, .. } => self
                .store_all(&self.unit.ast.initializers[initializer], offset, data)
                .ok(),
            _ => {
                let (bytes, relocations, start) = self.constant_object(value)?;
                let [first, past] = [start, start + size].map(|at| bytes.len().min(at as usize));
                data.write(offset, &bytes[first..past]);
                if let Some(relocations) = relocations {
                    for (at, &relocation) in relocations.range(start..start + size) {
                        data.relocations.insert(at - start + offset, relocation);
                    }
                }
                Some(())
            }
        }
    }
}

/// The bytes and relocations of a whole object, and an offset in it.
type ObjectView<'a> = (&'a [u8], Option<&'a BTreeMap<u64, Relocation>>, u64);

impl<'a> Evaluator<'a> {
    /// Where `object` lies, if that is inside something that cannot change.
    fn constant_object(&mut self, object: ExprId) -> Option<ObjectView<'a>> {
        let ty = self.ty(object);
        let Address(base, offset) = self.address(object)? else {
            return None;
        };
        let (bytes, relocations, size) = match base {
            Base::String(string) => (
                &self.unit.strings[string],
                None,
                self.unit.strings[string].len() as u64,
            ),
            Base::Decl(id) => {
                let decl = &self.unit.decls[id];
                let data = self.unit.data.get(&id)?;
                let is_literal = decl.name == quad_base::Symbol::EMPTY
                    && matches!(self.unit.ast.exprs[object].kind, ExprKind::Name(_));
                let is_settled =
                    (decl.is_constant() || is_literal) && !decl.attributes.has(Attribute::Weak);
                if !is_settled {
                    return None;
                }
                (
                    &data.bytes,
                    Some(&data.relocations),
                    self.types.size(decl.ty),
                )
            }
            Base::Label(_) => return None,
        };
        let offset = u64::try_from(offset).ok()?;
        if ty.is(Qualifiers::VOLATILE) || offset + self.types.size(ty) > size {
            return None;
        }
        Some((bytes, relocations, offset))
    }

    /// The scalar in a part of something that cannot change.
    pub(super) fn read(&mut self, object: ExprId) -> Option<Constant> {
        let node = self.unit.ast.exprs[object];
        let ast = &self.unit.ast;
        match node.kind {
            ExprKind::Member { member, .. } if self.types.members[member].bit_field.is_some() => {
                return None;
            }
            ExprKind::CompoundLiteral { initializer, .. } if self.types.is_scalar(node.ty) => {
                return self.value(ast.initializers[initializer].stores.last()?.value?);
            }
            _ if !self.types.is_scalar(node.ty) || self.types.complex_part(node.ty).is_some() => {
                return None;
            }
            _ => {}
        }
        let (bytes, relocations, offset) = self.constant_object(object)?;
        let size = self.types.size(node.ty);
        let pointer_size = self.types.size(Ty::VOID_POINTER);
        let overlapping = offset.saturating_sub(pointer_size - 1)..offset + size;
        if let Some(all) = relocations
            && let Some((&at, relocation)) = all.range(overlapping).next_back()
        {
            let is_whole = at == offset
                && size == pointer_size
                && relocation.minus.is_none()
                && self.types.float(node.ty).is_none()
                && self.types.decimal(node.ty).is_none();
            return is_whole.then_some(Address(relocation.target, relocation.addend));
        }
        let mut number = 0;
        for index in 0..size {
            let byte = bytes.get((offset + index) as usize).copied().unwrap_or(0);
            number |= i128::from(byte) << (8 * index);
        }
        Some(Number(
            self.types
                .integer(node.ty)
                .map_or(number, |kind| kind.wrap(number)),
        ))
    }
}
