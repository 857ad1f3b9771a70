//! A tree of entries in flat arrays, and its encoding as `.debug_info` and `.debug_abbrev`.
//!
//! `gimli`'s writer allocates for each entry and each name, which alone adds a quarter to the time
//! of `-O0`.

use std::iter::successors;

use gimli::{DwAt, DwForm, DwTag};
use quad_base::{IdVec, define_id};
use rustc_hash::FxHashMap;

use super::{ABBREVIATIONS, Reference, Section};

define_id! { pub struct EntryId; }
define_id! { struct AttributeId; }

impl EntryId {
    pub const ROOT: EntryId = EntryId::new(0);
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Unsigned(u64),
    Signed(i64),
    /// Always eight bytes.
    Id(u64),
    True,
    Text(&'a [u8]),
    Entry(EntryId),
    Reference(Reference),
    NullAddress,
    /// The frame base plus an offset, rounded down to any alignment, and then perhaps what is
    /// stored there.
    InFrame {
        offset: i32,
        align: Option<u32>,
        is_loaded: bool,
    },
    /// The location of a global or a thread-local.
    Static(Reference),
    FrameAddress,
}

/// Children and attributes are linked lists, with the latest first.
struct Entry {
    tag: DwTag,
    child: Option<EntryId>,
    sibling: Option<EntryId>,
    attribute: Option<AttributeId>,
}

#[derive(Clone, Copy)]
struct Attribute<'a> {
    name: DwAt,
    value: Value<'a>,
    previous: Option<AttributeId>,
}

/// It starts with only its root, the entry for the compilation unit.
pub struct Entries<'a> {
    entries: IdVec<EntryId, Entry>,
    attributes: IdVec<AttributeId, Attribute<'a>>,
}

impl Default for Entries<'_> {
    fn default() -> Self {
        let root = Entry {
            tag: gimli::DW_TAG_compile_unit,
            child: None,
            sibling: None,
            attribute: None,
        };
        Entries {
            entries: vec![root].into(),
            attributes: IdVec::new(),
        }
    }
}

impl<'a> Entries<'a> {
    #[inline]
    pub fn add(&mut self, parent: EntryId, tag: DwTag) -> EntryId {
        let entry = self.entries.push(Entry {
            tag,
            child: None,
            sibling: self.entries[parent].child,
            attribute: None,
        });
        self.entries[parent].child = Some(entry);
        entry
    }

    #[inline]
    pub fn set(&mut self, entry: EntryId, name: DwAt, value: Value<'a>) {
        let previous = self.entries[entry].attribute;
        self.entries[entry].attribute = Some(self.attributes.push(Attribute {
            name,
            value,
            previous,
        }));
    }

    /// Takes away those of the root's attributes that have these names.
    pub(super) fn take_from_root(&mut self, names: &[DwAt]) -> Vec<(DwAt, Value<'a>)> {
        let latest = self.entries[EntryId::ROOT].attribute.take();
        let ids = Vec::from_iter(successors(latest, |&id| self.attributes[id].previous));
        let mut taken = Vec::new();
        for &id in ids.iter().rev() {
            let Attribute { name, value, .. } = self.attributes[id];
            if names.contains(&name) {
                taken.push((name, value));
            } else {
                self.set(EntryId::ROOT, name, value);
            }
        }
        taken
    }

    /// The sections of entries and of abbreviations. With `addresses`, they are for a [split](super::split) file.
    pub(super) fn encode(
        &self,
        version: u16,
        addresses: Option<&mut Section>,
    ) -> (Section, Section) {
        let mut encoder = Encoder {
            version,
            addresses,
            info: Section::new(".debug_info"),
            abbreviations: Section::new(".debug_abbrev"),
            codes: FxHashMap::default(),
            shape: Vec::new(),
            links: Vec::new(),
        };
        encoder.header();
        let mut offsets = IdVec::filled(0, self.entries.len());
        let mut attributes = Vec::new();
        // `None` ends a list of children.
        let mut pending = vec![Some(EntryId::ROOT)];
        while let Some(next) = pending.pop() {
            let Some(id) = next else {
                encoder.info.bytes.push(0);
                continue;
            };
            let entry = &self.entries[id];
            let latest_first = successors(entry.attribute, |&id| self.attributes[id].previous);
            attributes.clear();
            attributes.extend(latest_first.map(|id| self.attributes[id]));
            attributes.reverse();
            offsets[id] = encoder.info.bytes.len() as u32;
            encoder.entry(entry, &attributes);
            if entry.child.is_some() {
                pending.push(None);
                let children = successors(entry.child, |&child| self.entries[child].sibling);
                pending.extend(children.map(Some));
            }
        }

        let mut info = encoder.info;
        for (at, entry) in encoder.links {
            info.patch(at, offsets[entry]);
        }
        info.patch(0, info.bytes.len() as u32 - 4);
        encoder.abbreviations.bytes.push(0);
        (info, encoder.abbreviations)
    }
}

struct Encoder<'a> {
    version: u16,
    addresses: Option<&'a mut Section>,
    info: Section,
    abbreviations: Section,
    /// The code of each abbreviation, by its numbers: a tag, whether there are children, and the
    /// name and form of each attribute.
    codes: FxHashMap<Vec<u16>, u16>,
    /// Those of the entry at hand.
    shape: Vec<u16>,
    /// Where the offset of an entry must go.
    links: Vec<(usize, EntryId)>,
}

impl Encoder<'_> {
    fn header(&mut self) {
        const ADDRESS_SIZE: u8 = 8;
        let abbreviations = Reference::Section {
            section: ABBREVIATIONS,
            offset: 0,
        };
        let info = &mut self.info;
        // The length is filled in last.
        info.bytes.extend([0; 4]);
        info.bytes.extend(self.version.to_le_bytes());
        if self.version >= 5 {
            info.bytes.extend([gimli::DW_UT_compile.0, ADDRESS_SIZE]);
            info.refer(abbreviations);
        } else {
            refer(info, &mut self.addresses, abbreviations);
            info.bytes.push(ADDRESS_SIZE);
        }
    }

    fn entry(&mut self, entry: &Entry, attributes: &[Attribute]) {
        self.shape.clear();
        self.shape
            .extend([entry.tag.0, entry.child.is_some().into()]);
        for attribute in attributes {
            let form = self.form(&attribute.value);
            self.shape.extend([attribute.name.0, form.0]);
        }
        let code = self.abbreviation();
        self.info.unsigned(code.into());
        for attribute in attributes {
            self.value(&attribute.value);
        }
    }

    /// The code of the shape at hand, which is written out if it is new.
    fn abbreviation(&mut self) -> u16 {
        if let Some(&code) = self.codes.get(&self.shape) {
            return code;
        }
        let code = self.codes.len() as u16 + 1;
        self.abbreviations.unsigned(code.into());
        for &number in &self.shape {
            self.abbreviations.unsigned(number.into());
        }
        self.abbreviations.bytes.extend([0, 0]);
        self.codes.insert(self.shape.clone(), code);
        code
    }

    #[inline]
    fn form(&self, value: &Value) -> DwForm {
        let since_4 = |new, old| if self.version >= 4 { new } else { old };
        match value {
            Value::Unsigned(_) => gimli::DW_FORM_udata,
            Value::Signed(_) => gimli::DW_FORM_sdata,
            Value::Id(_) => gimli::DW_FORM_data8,
            Value::True => gimli::DW_FORM_flag,
            Value::Text(_) => gimli::DW_FORM_string,
            Value::Entry(_) => gimli::DW_FORM_ref4,
            Value::Reference(Reference::Section { .. }) => {
                since_4(gimli::DW_FORM_sec_offset, gimli::DW_FORM_data4)
            }
            Value::Reference(_) if self.addresses.is_some() => gimli::DW_FORM_GNU_addr_index,
            Value::Reference(_) | Value::NullAddress => gimli::DW_FORM_addr,
            Value::InFrame { .. } | Value::Static(_) | Value::FrameAddress => {
                since_4(gimli::DW_FORM_exprloc, gimli::DW_FORM_block)
            }
        }
    }

    #[inline]
    fn value(&mut self, value: &Value) {
        let info = &mut self.info;
        match *value {
            Value::Unsigned(number) => info.unsigned(number),
            Value::Signed(number) => info.signed(number),
            Value::Id(id) => info.bytes.extend(id.to_le_bytes()),
            Value::True => info.bytes.push(1),
            Value::Text(text) => {
                info.bytes.extend_from_slice(text);
                info.bytes.push(0);
            }
            Value::Entry(entry) => {
                self.links.push((info.bytes.len(), entry));
                info.bytes.extend([0; 4]);
            }
            Value::Reference(reference) => refer(info, &mut self.addresses, reference),
            Value::NullAddress => info.bytes.extend([0; 8]),
            Value::InFrame {
                offset,
                align,
                is_loaded,
            } => expression(info, |info| {
                info.bytes.push(gimli::DW_OP_fbreg.0);
                info.signed(offset.into());
                if let Some(align) = align {
                    info.bytes.push(gimli::DW_OP_consts.0);
                    info.signed(-i64::from(align));
                    info.bytes.push(gimli::DW_OP_and.0);
                }
                if is_loaded {
                    info.bytes.push(gimli::DW_OP_deref.0);
                }
            }),
            Value::Static(reference) => expression(info, |info| {
                let is_thread_local = matches!(reference, Reference::ThreadLocal(_));
                let operation = match (is_thread_local, self.addresses.is_some()) {
                    (false, false) => gimli::DW_OP_addr,
                    (false, true) => gimli::DW_OP_GNU_addr_index,
                    (true, false) => gimli::DW_OP_const8u,
                    (true, true) => gimli::DW_OP_GNU_const_index,
                };
                info.bytes.push(operation.0);
                refer(info, &mut self.addresses, reference);
                if is_thread_local {
                    info.bytes.push(gimli::DW_OP_GNU_push_tls_address.0);
                }
            }),
            Value::FrameAddress => {
                expression(info, |info| info.bytes.push(gimli::DW_OP_call_frame_cfa.0))
            }
        }
    }
}

/// In a split file, an address is an index into `addresses`, and an offset counts from the unit's own part of its section.
#[inline]
fn refer(info: &mut Section, addresses: &mut Option<&mut Section>, reference: Reference) {
    match (addresses, reference) {
        (None, _) => info.refer(reference),
        (Some(_), Reference::Section { offset, .. }) => {
            info.bytes.extend((offset as u32).to_le_bytes())
        }
        (Some(addresses), _) => {
            info.unsigned(addresses.references.len() as u64);
            addresses.refer(reference);
        }
    }
}

/// Puts the length before what `write` appends, which is under 128 bytes.
fn expression(section: &mut Section, write: impl FnOnce(&mut Section)) {
    let start = section.bytes.len();
    section.bytes.push(0);
    write(section);
    section.bytes[start] = (section.bytes.len() - start - 1) as u8;
}
