//! A tree of entries in flat arrays, and its encoding as `.debug_info` and `.debug_abbrev`.
//!
//! `gimli`'s writer allocates for each entry and each name, which alone adds a quarter to the time of `-O0`.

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
    True,
    Text(&'a [u8]),
    Entry(EntryId),
    Reference(Reference),
    NullAddress,
    /// The frame base plus an offset, rounded down to any alignment, and then perhaps what is stored there.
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

pub struct Entries<'a> {
    entries: IdVec<EntryId, Entry>,
    attributes: IdVec<AttributeId, (DwAt, Value<'a>, Option<AttributeId>)>,
}

impl<'a> Entries<'a> {
    pub fn new() -> Self {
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

    pub fn add(&mut self, parent: EntryId, tag: DwTag) -> EntryId {
        let entry = self.entries.push(Entry {
            tag,
            child: None,
            sibling: self.entries[parent].child,
            attribute: None,
        });
        *self.entries[parent].child.insert(entry)
    }

    #[inline]
    pub fn set(&mut self, entry: EntryId, name: DwAt, value: Value<'a>) {
        let latest = &mut self.entries[entry].attribute;
        *latest = Some(self.attributes.push((name, value, *latest)));
    }

    /// The entries, and their abbreviations. An entry's shape is its abbreviation, as numbers.
    pub fn encode(&self, version: u16) -> [Section; 2] {
        let mut encoder = Encoder {
            version,
            info: Section::new(".debug_info"),
            links: Vec::new(),
        };
        encoder.header();
        let (mut abbreviations, mut codes) = (Section::new(".debug_abbrev"), FxHashMap::default());
        let (mut offsets, mut shape, mut attributes) =
            (IdVec::filled(0, self.entries.len()), Vec::new(), Vec::new());
        // `None` ends a list of children.
        let mut pending = vec![Some(EntryId::ROOT)];
        while let Some(next) = pending.pop() {
            let Some(id) = next else {
                encoder.info.bytes.push(0);
                continue;
            };
            let entry = &self.entries[id];
            attributes.extend(
                successors(entry.attribute, |&id| self.attributes[id].2)
                    .map(|id| self.attributes[id]),
            );
            shape.clear();
            shape.extend([entry.tag.0, entry.child.is_some().into()]);
            shape.extend(
                attributes
                    .iter()
                    .rev()
                    .flat_map(|(name, value, _)| [name.0, encoder.form(value).0]),
            );
            let code = codes.get(&shape).copied().unwrap_or_else(|| {
                let code = codes.len() as u16 + 1;
                [code]
                    .iter()
                    .chain(&shape)
                    .chain(&[0, 0])
                    .for_each(|&word| abbreviations.unsigned(word.into()));
                codes.insert(shape.clone(), code);
                code
            });
            offsets[id] = encoder.info.bytes.len() as u32;
            encoder.info.unsigned(code.into());
            attributes
                .drain(..)
                .rev()
                .for_each(|(_, value, _)| encoder.value(&value));
            if entry.child.is_some() {
                pending.push(None);
                pending.extend(
                    successors(entry.child, |&child| self.entries[child].sibling).map(Some),
                );
            }
        }
        let Encoder {
            mut info, links, ..
        } = encoder;
        links
            .into_iter()
            .for_each(|(at, entry)| info.patch(at, offsets[entry]));
        info.patch(0, info.bytes.len() as u32 - 4);
        abbreviations.bytes.push(0);
        [info, abbreviations]
    }
}

struct Encoder {
    version: u16,
    info: Section,
    /// Where the offset of an entry must go.
    links: Vec<(usize, EntryId)>,
}

impl Encoder {
    fn header(&mut self) {
        let (info, abbreviations) = (
            &mut self.info,
            Reference::Section {
                section: ABBREVIATIONS,
                offset: 0,
            },
        );
        info.bytes
            .extend([0; 4].into_iter().chain(self.version.to_le_bytes()));
        if self.version >= 5 {
            info.bytes.extend([gimli::DW_UT_compile.0, 8]);
            info.refer(abbreviations);
        } else {
            info.refer(abbreviations);
            info.bytes.push(8);
        }
    }

    #[inline]
    fn form(&self, value: &Value) -> DwForm {
        let since_4 = |new, old| if self.version >= 4 { new } else { old };
        match value {
            Value::Unsigned(_) => gimli::DW_FORM_udata,
            Value::Signed(_) => gimli::DW_FORM_sdata,
            Value::True => gimli::DW_FORM_flag,
            Value::Text(_) => gimli::DW_FORM_string,
            Value::Entry(_) => gimli::DW_FORM_ref4,
            Value::Reference(Reference::Section { .. }) => {
                since_4(gimli::DW_FORM_sec_offset, gimli::DW_FORM_data4)
            }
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
            Value::True => info.bytes.push(1),
            Value::Text(text) => {
                info.bytes.extend_from_slice(text);
                info.bytes.push(0);
            }
            Value::Entry(entry) => {
                self.links.push((info.bytes.len(), entry));
                info.bytes.extend([0; 4]);
            }
            Value::Reference(reference) => info.refer(reference),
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
                info.bytes.extend(is_loaded.then_some(gimli::DW_OP_deref.0));
            }),
            Value::Static(reference) => expression(info, |info| {
                let is_thread_local = matches!(reference, Reference::ThreadLocal(_));
                info.bytes.push(if is_thread_local {
                    gimli::DW_OP_const8u.0
                } else {
                    gimli::DW_OP_addr.0
                });
                info.refer(reference);
                info.bytes
                    .extend(is_thread_local.then_some(gimli::DW_OP_GNU_push_tls_address.0));
            }),
            Value::FrameAddress => {
                expression(info, |info| info.bytes.push(gimli::DW_OP_call_frame_cfa.0))
            }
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
