//! Questions about source types, and their spelling in C.

use quad_base::IdVec;

use crate::{Qualifier, RecordKind, SourceType, SourceTypeId};

/// So many variable lengths of one type can be told to it.
const MOST_LENGTHS: usize = 4;

#[derive(Clone, Copy)]
pub struct Typed<'a> {
    table: &'a IdVec<SourceTypeId, SourceType>,
    id: SourceTypeId,
    /// The lengths that its variable-length arrays have in a run.
    lengths: [Option<(SourceTypeId, u32)>; MOST_LENGTHS],
}

impl<'a> Typed<'a> {
    pub fn new(
        table: &'a IdVec<SourceTypeId, SourceType>,
        id: Option<SourceTypeId>,
    ) -> Option<Typed<'a>> {
        id.filter(|&id| table.get(id).is_some()).map(|id| Typed {
            table,
            id,
            lengths: [None; MOST_LENGTHS],
        })
    }

    pub fn at(self, id: SourceTypeId) -> Typed<'a> {
        Typed { id, ..self }
    }

    /// What it is under its typedefs and qualifiers. An enumeration is its integer type.
    pub fn kind(self) -> &'a SourceType {
        match self.table[self.id] {
            SourceType::Qualified(_, inner)
            | SourceType::Typedef { target: inner, .. }
            | SourceType::Enum {
                underlying: inner, ..
            } => self.at(inner).kind(),
            ref kind => kind,
        }
    }

    /// The same type, where each array that has no fixed length, in it or behind its pointers, has what `length_of` gives.
    #[must_use]
    pub fn with_lengths(mut self, length_of: impl Fn(SourceTypeId) -> Option<u32>) -> Typed<'a> {
        let mut known = self.lengths.iter_mut();
        let mut id = self.id;
        loop {
            if let SourceType::Array { length: None, .. } = self.table[id]
                && let Some(length) = length_of(id)
                && let Some(entry) = known.next()
            {
                *entry = Some((id, length));
            }
            id = match self.table[id] {
                SourceType::Qualified(_, inner)
                | SourceType::Typedef { target: inner, .. }
                | SourceType::Array { element: inner, .. }
                | SourceType::Pointer(inner) => inner,
                _ => return self,
            };
        }
    }

    /// How many elements an array has, if that is known.
    pub fn length(self) -> Option<u64> {
        match self.table[self.id] {
            SourceType::Qualified(_, inner) | SourceType::Typedef { target: inner, .. } => {
                self.at(inner).length()
            }
            SourceType::Array { length: None, .. } => {
                let mut known = self.lengths.iter().flatten();
                let &(_, length) = known.find(|&&(id, _)| id == self.id)?;
                Some(length.into())
            }
            SourceType::Array { length, .. } => length,
            _ => None,
        }
    }

    /// The constants of an enumeration. Any other type has none.
    pub fn enumerators(self) -> &'a [(String, i128)] {
        match &self.table[self.id] {
            SourceType::Qualified(_, inner) | SourceType::Typedef { target: inner, .. } => {
                self.at(*inner).enumerators()
            }
            SourceType::Enum { enumerators, .. } => enumerators,
            _ => &[],
        }
    }

    pub fn is_const(self) -> bool {
        match self.table[self.id] {
            SourceType::Qualified(Qualifier::Const, _) => true,
            SourceType::Qualified(_, inner)
            | SourceType::Typedef { target: inner, .. }
            | SourceType::Array { element: inner, .. } => self.at(inner).is_const(),
            _ => false,
        }
    }

    pub fn size(self) -> Option<u64> {
        match *self.kind() {
            SourceType::Base { size, .. } => Some(size.into()),
            SourceType::Pointer(_) => Some(8),
            SourceType::Array { element, .. } => {
                self.at(element).size()?.checked_mul(self.length()?)
            }
            SourceType::Vector { element, length } => {
                Some(self.at(element).size()? * u64::from(length))
            }
            SourceType::Record { size, .. } => size,
            _ => None,
        }
    }

    pub fn element(self) -> Option<Typed<'a>> {
        if let SourceType::Array { element, .. } = *self.kind() {
            Some(self.at(element))
        } else {
            None
        }
    }

    pub fn pointee(self) -> Option<Typed<'a>> {
        if let SourceType::Pointer(target) = *self.kind() {
            Some(self.at(target))
        } else {
            None
        }
    }

    /// The smallest part that surely holds the byte at `offset`, with the way to it, such as `.rows[2].x`.
    pub fn part_at(mut self, mut offset: u64) -> (Typed<'a>, String) {
        let mut path = String::new();
        loop {
            if let Some(element) = self.element()
                && let Some(size @ 1..) = element.size()
            {
                path += &format!("[{}]", offset / size);
                (self, offset) = (element, offset % size);
            } else if let SourceType::Record {
                kind: RecordKind::Struct,
                members,
                ..
            } = self.kind()
                && let Some(member) = members
                    .iter()
                    .rfind(|member| member.bit_offset <= offset * 8)
                && member.bit_width.is_none()
                && self
                    .at(member.ty)
                    .size()
                    .is_none_or(|size| offset - member.bit_offset / 8 < size)
            {
                path.extend(member.name.iter().flat_map(|name| [".", name]));
                (self, offset) = (self.at(member.ty), offset - member.bit_offset / 8);
            } else {
                return (self, path);
            }
        }
    }

    /// The declaration of `declarator` with this type.
    pub fn declare(self, declarator: &str) -> String {
        let simple = |name: &str| {
            let space = if declarator.is_empty() || declarator.starts_with('[') {
                ""
            } else {
                " "
            };
            format!("{name}{space}{declarator}")
        };
        let tagged = |keyword: &str, tag: &Option<String>| {
            simple(&format!("{keyword} {}", tag.as_deref().unwrap_or("{...}")))
        };
        let grouped = || {
            if declarator.starts_with('*') {
                format!("({declarator})")
            } else {
                declarator.to_string()
            }
        };
        match &self.table[self.id] {
            SourceType::Void => simple("void"),
            SourceType::Base { name, .. } | SourceType::Typedef { name, .. } => simple(name),
            SourceType::Record {
                kind: RecordKind::Struct,
                tag,
                ..
            } => tagged("struct", tag),
            SourceType::Record {
                kind: RecordKind::Union,
                tag,
                ..
            } => tagged("union", tag),
            SourceType::Enum { tag, .. } => tagged("enum", tag),
            SourceType::Pointer(target) => self.at(*target).declare(&format!("*{declarator}")),
            SourceType::Qualified(Qualifier::Const, inner) => match self.table[*inner] {
                SourceType::Pointer(_) => self.at(*inner).declare(&format!("const {declarator}")),
                _ => format!("const {}", self.at(*inner).declare(declarator)),
            },
            SourceType::Qualified(_, inner) => self.at(*inner).declare(declarator),
            SourceType::Array { element, .. } => {
                let length = self
                    .length()
                    .map(|length| length.to_string())
                    .unwrap_or_default();
                self.at(*element)
                    .declare(&format!("{}[{length}]", grouped()))
            }
            SourceType::Vector { element, length } => self
                .at(*element)
                .declare(&format!("{}[{length}]", grouped())),
            SourceType::Function {
                result,
                params,
                is_variadic,
                has_prototype,
            } => {
                let params = params.iter().map(|&param| self.at(param).declare(""));
                let params: Vec<_> = params.chain(is_variadic.then(|| "...".into())).collect();
                let params = if params.is_empty() && *has_prototype {
                    "void".into()
                } else {
                    params.join(", ")
                };
                self.at(*result)
                    .declare(&format!("{}({params})", grouped()))
            }
        }
    }
}
