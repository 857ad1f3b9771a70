//! Whether two definitions of a struct, union or enum say the same (C23 6.2.7, 6.7.3.4).
//!
//! ```c
//! struct point { int x, y; };
//! struct point { int x, y; };    // One type. In another scope it would be a second, compatible with the first.
//! ```

use quad_base::Symbol;
use quad_base::limits::with_stack;

use super::{Completeness, Member, Record, Ty, TypeKind, Types};

impl Types {
    /// Whether two different types with one tag are compatible.
    pub(super) fn are_twins(&self, left: Ty, right: Ty) -> bool {
        self.compares_definitions && self.tag(left).is_some() && self.are_alike(left, right)
    }

    pub(crate) fn are_alike(&self, left: Ty, right: Ty) -> bool {
        self.alike_within(left, right, &mut Vec::new())
    }

    fn tag(&self, ty: Ty) -> Option<Symbol> {
        match self.kind(ty) {
            TypeKind::Record(id) => self.records[id].tag,
            TypeKind::Enum(id) => self.enums[id].tag,
            _ => None,
        }
    }

    /// A struct may point to itself, so the pairs that have been met are `assumed` to be alike.
    fn alike_within(&self, left: Ty, right: Ty, assumed: &mut Vec<(TypeKind, TypeKind)>) -> bool {
        use TypeKind::*;
        let pair = (self.kind(left), self.kind(right));
        if left.qualifiers() != right.qualifiers() || self.tag(left) != self.tag(right) {
            return false;
        }
        if pair.0 == pair.1 || assumed.contains(&pair) {
            return true;
        }
        with_stack(|| match pair {
            (Record(one), Record(other)) => {
                assumed.push(pair);
                self.records_alike(&self.records[one], &self.records[other], assumed)
            }
            (Enum(one), Enum(other)) => {
                let one = &self.enums[one];
                let other = &self.enums[other];
                one.underlying == other.underlying
                    && !one.values.is_empty()
                    && one.values == other.values
            }
            (Pointer(one), Pointer(other)) => self.alike_within(one, other, assumed),
            (Array(one, length), Array(other, other_length)) => {
                length == other_length && self.alike_within(one, other, assumed)
            }
            (Function(one), Function(other)) => {
                let one = self.functions[one];
                let other = self.functions[other];
                let mut params = self.params[one.params]
                    .iter()
                    .zip(&self.params[other.params]);
                one.params.len() == other.params.len()
                    && one.is_variadic == other.is_variadic
                    && one.is_microsoft == other.is_microsoft
                    && self.alike_within(one.result, other.result, assumed)
                    && params.all(|(&one, &other)| self.alike_within(one, other, assumed))
            }
            _ => self.compatible(left, right),
        })
    }

    fn records_alike(
        &self,
        one: &Record,
        other: &Record,
        assumed: &mut Vec<(TypeKind, TypeKind)>,
    ) -> bool {
        let outline = |record: &Record| {
            (
                record.kind,
                record.completeness,
                record.size,
                record.align,
                record.variable_size,
                record.members.len(),
            )
        };
        if one.completeness != Completeness::Complete || outline(one) != outline(other) {
            return false;
        }
        let place = |member: &Member| {
            (
                member.name,
                member.offset,
                member.align,
                member.bit_field,
                member.is_big_endian,
            )
        };
        let mut members = self.members[one.members]
            .iter()
            .zip(&self.members[other.members]);
        members.all(|(one, other)| {
            place(one) == place(other) && self.alike_within(one.ty, other.ty, assumed)
        })
    }
}
