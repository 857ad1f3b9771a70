//! The entries for types. Only those that something refers to are written.

use quad_ir::{Encoding, Member, Qualifier, RecordKind, SourceType, SourceTypeId};
use quad_object::dwarf::{EntryId, Value};
use rustc_hash::FxHashMap;

use super::{Cell, Writer};

/// `void` has no entry.
fn tag_of(ty: &SourceType) -> Option<gimli::DwTag> {
    Some(match ty {
        SourceType::Void => return None,
        SourceType::Base { .. } => gimli::DW_TAG_base_type,
        SourceType::Pointer(_) => gimli::DW_TAG_pointer_type,
        SourceType::Qualified(Qualifier::Const, _) => gimli::DW_TAG_const_type,
        SourceType::Qualified(Qualifier::Volatile, _) => gimli::DW_TAG_volatile_type,
        SourceType::Qualified(Qualifier::Restrict, _) => gimli::DW_TAG_restrict_type,
        SourceType::Qualified(Qualifier::Atomic, _) => gimli::DW_TAG_atomic_type,
        SourceType::Array { .. } | SourceType::Vector { .. } => gimli::DW_TAG_array_type,
        SourceType::Record {
            kind: RecordKind::Struct,
            ..
        } => gimli::DW_TAG_structure_type,
        SourceType::Record {
            kind: RecordKind::Union,
            ..
        } => gimli::DW_TAG_union_type,
        SourceType::Enum { .. } => gimli::DW_TAG_enumeration_type,
        SourceType::Function { .. } => gimli::DW_TAG_subroutine_type,
        SourceType::Typedef { .. } => gimli::DW_TAG_typedef,
    })
}

fn encoding_of(encoding: Encoding) -> gimli::DwAte {
    match encoding {
        Encoding::Boolean => gimli::DW_ATE_boolean,
        Encoding::Signed => gimli::DW_ATE_signed,
        Encoding::Unsigned => gimli::DW_ATE_unsigned,
        Encoding::SignedChar => gimli::DW_ATE_signed_char,
        Encoding::UnsignedChar => gimli::DW_ATE_unsigned_char,
        Encoding::Float => gimli::DW_ATE_float,
        Encoding::Decimal => gimli::DW_ATE_decimal_float,
        Encoding::Complex => gimli::DW_ATE_complex_float,
    }
}

impl<'a> Writer<'a> {
    /// A new entry is filled in later, so that types which refer to each other need no recursion.
    pub(super) fn type_entry(&mut self, id: SourceTypeId) -> Option<EntryId> {
        if self.types[id].is_none() {
            let tag = tag_of(&self.module.source_types[id])?;
            let entry = self.entries.add(EntryId::ROOT, tag);
            self.pending_types.push((id, entry));
            self.types[id] = Some(entry);
        }
        self.types[id]
    }

    pub(super) fn set_type(&mut self, entry: EntryId, id: SourceTypeId) {
        if let Some(ty) = self.type_entry(id) {
            self.set(entry, gimli::DW_AT_type, Value::Entry(ty));
        }
    }

    /// Says what a function of the type `id` returns, and whether it has a prototype.
    pub(super) fn set_result(&mut self, entry: EntryId, id: SourceTypeId) {
        if let SourceType::Function {
            result,
            has_prototype,
            ..
        } = self.module.source_types[id]
        {
            self.set_type(entry, result);
            if has_prototype {
                self.set_flag(entry, gimli::DW_AT_prototyped);
            }
        }
    }

    pub(super) fn finish_types(&mut self) {
        let lengths = &self.module.source.lengths;
        let mut cells = FxHashMap::default();
        if !lengths.is_empty() {
            for map in self.maps {
                cells.extend(map.cells.iter().map(|&cell| (cell.variable, cell)));
            }
        }
        while let Some((id, entry)) = self.pending_types.pop() {
            let length_cell = lengths.get(&id).and_then(|variable| cells.get(variable));
            self.fill_type(id, entry, length_cell.copied());
        }
    }

    /// `length_cell` holds the length of a variable-length array.
    fn fill_type(&mut self, id: SourceTypeId, entry: EntryId, length_cell: Option<Cell>) {
        let types = &self.module.source_types;
        match &types[id] {
            SourceType::Void => {}
            SourceType::Base {
                name,
                size,
                encoding,
            } => {
                self.set_text(entry, gimli::DW_AT_name, name);
                self.set_number(entry, gimli::DW_AT_byte_size, *size);
                self.set_number(entry, gimli::DW_AT_encoding, encoding_of(*encoding).0);
            }
            &SourceType::Pointer(target) => {
                self.set_number(entry, gimli::DW_AT_byte_size, 8_u8);
                self.set_type(entry, target);
            }
            &SourceType::Qualified(_, target) => self.set_type(entry, target),
            &SourceType::Array { element, length } => {
                let computed = length_cell.map(|Cell { offset, align, .. }| Value::InFrame {
                    offset,
                    align,
                    is_loaded: true,
                });
                self.fill_array(entry, element, length.map(Value::Unsigned).or(computed));
            }
            &SourceType::Vector { element, length } => {
                self.set_flag(entry, gimli::DW_AT_GNU_vector);
                self.fill_array(entry, element, Some(Value::Unsigned(length.into())));
            }
            SourceType::Record {
                tag,
                size,
                members,
                loc,
                ..
            } => {
                self.set_tag(entry, tag.as_deref());
                let Some(size) = *size else {
                    return self.set_flag(entry, gimli::DW_AT_declaration);
                };
                self.set_number(entry, gimli::DW_AT_byte_size, size);
                self.set_declared_at(entry, *loc);
                for member in members {
                    self.member(entry, member);
                }
            }
            SourceType::Enum {
                tag,
                underlying,
                enumerators,
                loc,
            } => {
                self.set_tag(entry, tag.as_deref());
                self.set_type(entry, *underlying);
                if let SourceType::Base { size, .. } = types[*underlying] {
                    self.set_number(entry, gimli::DW_AT_byte_size, size);
                }
                self.set_declared_at(entry, *loc);
                for (name, value) in enumerators {
                    let enumerator = self.entries.add(entry, gimli::DW_TAG_enumerator);
                    self.set_text(enumerator, gimli::DW_AT_name, name);
                    let value =
                        u64::try_from(*value).map_or(Value::Signed(*value as i64), Value::Unsigned);
                    self.set(enumerator, gimli::DW_AT_const_value, value);
                }
            }
            SourceType::Function {
                params,
                is_variadic,
                ..
            } => {
                self.set_result(entry, id);
                for &param in params {
                    let child = self.entries.add(entry, gimli::DW_TAG_formal_parameter);
                    self.set_type(child, param);
                }
                if *is_variadic {
                    self.entries
                        .add(entry, gimli::DW_TAG_unspecified_parameters);
                }
            }
            SourceType::Typedef { name, target, loc } => {
                self.set_text(entry, gimli::DW_AT_name, name);
                self.set_declared_at(entry, *loc);
                self.set_type(entry, *target);
            }
        }
    }

    fn set_tag(&mut self, entry: EntryId, name: Option<&'a str>) {
        if let Some(name) = name {
            self.set_text(entry, gimli::DW_AT_name, name);
        }
    }

    fn fill_array(&mut self, entry: EntryId, element: SourceTypeId, length: Option<Value<'a>>) {
        self.set_type(entry, element);
        let range = self.entries.add(entry, gimli::DW_TAG_subrange_type);
        if let Some(length) = length {
            self.set(range, gimli::DW_AT_count, length);
        }
    }

    fn member(&mut self, record: EntryId, member: &'a Member) {
        let entry = self.entries.add(record, gimli::DW_TAG_member);
        self.set_tag(entry, member.name.as_deref());
        self.set_type(entry, member.ty);
        if let Some(width) = member.bit_width {
            self.set_number(entry, gimli::DW_AT_bit_size, width);
            self.set_number(entry, gimli::DW_AT_data_bit_offset, member.bit_offset);
        } else {
            self.set_number(
                entry,
                gimli::DW_AT_data_member_location,
                member.bit_offset / 8,
            );
        }
    }
}
