//! Reports of bad uses of pointers.

use quad_fault::Check;
use quad_fault::words::{Action, counted};
use quad_ir::{Encoding, SourceType};

use super::{Narrator, Report};
use crate::memory::Word;
use crate::memory::objects::Object;

impl Narrator<'_> {
    /// `stride` is the size of the elements that the access indexes, if it does.
    pub(crate) fn bad_access(
        self,
        check: Check,
        pointer: Word,
        action: Action,
        stride: Option<u64>,
    ) -> Report {
        let object = self.memory.objects.remains(pointer);
        let preposition = action.preposition();
        let thing = |unknown: &str| object.map_or(unknown.into(), |object| self.describe(object));
        let message = match (check, object) {
            (Check::NullDeref, _) => format!("{action} through a null pointer"),
            (Check::WriteToConst, _) => {
                format!("{action} to {}, which is read-only", thing("an object"))
            }
            (Check::UseAfterFree, _) => format!(
                "{action} {preposition} {} after it was freed",
                thing("a heap block")
            ),
            (Check::UseAfterScope, _) => format!(
                "{action} {preposition} {} after its lifetime ended",
                thing("a local variable")
            ),
            (_, Some(object)) => format!(
                "{action} {}",
                self.position(pointer, object, action, stride)
            ),
            (_, None) => format!(
                "{action} at address {:#x}, which is in no object",
                pointer.bits
            ),
        };
        Report::new(message).with_notes(
            object
                .map(|object| self.history(object))
                .unwrap_or_default(),
        )
    }

    /// Such as "at index 10 of 'int scores[10]'".
    fn position(
        self,
        pointer: Word,
        object: &Object,
        action: Action,
        stride: Option<u64>,
    ) -> String {
        let member = self.memory.objects.member(pointer);
        let start = u64::from(object.start) + member.map_or(0, |member| member.offset.into());
        let size = u64::from(member.map_or(object.size, |member| member.size));
        let offset = pointer.bits.wrapping_sub(start) as i64;
        let thing = self.describe_reach(pointer, object);
        let element = self
            .declared(object)
            .filter(|_| member.is_none())
            .and_then(|declared| declared.ty?.element()?.size());
        match element
            .or(stride)
            .filter(|&stride| action.agent.is_none() && action.size <= stride)
        {
            Some(stride) => {
                let room = if element.is_some() {
                    String::new()
                } else {
                    format!(", which has room for {}", counted(size / stride, "element"))
                };
                format!(
                    "at index {} of {thing}{room}",
                    offset.div_euclid(stride as i64)
                )
            }
            None if offset == 0 => format!("{} {thing}", action.preposition()),
            None => format!("at offset {offset} of {thing}"),
        }
    }

    /// For two pointers that are ordered or subtracted.
    pub(crate) fn apart(self, operation: &str, left: Word, right: Word) -> Report {
        let objects = [left, right].map(|pointer| self.memory.objects.remains(pointer));
        let [first, second] = objects.map(|object| {
            object.map_or("an object that is gone".into(), |object| {
                self.describe(object)
            })
        });
        let mut report = Report::new(format!(
            "{operation} of pointers into different objects: {first} and {second}"
        ));
        for (subject, object) in ["the first was", "the second was"].into_iter().zip(objects) {
            for (place, note) in object
                .map(|object| self.history(object))
                .unwrap_or_default()
            {
                report = report.with_note(place, note.replacen("it was", subject, 1));
            }
        }
        report
    }

    /// The declaration of what `pointer` points to, if that is a number but not one of this kind and size.
    pub(crate) fn unlike_number(self, pointer: Word, is_float: bool, size: u64) -> Option<String> {
        let object = self
            .memory
            .objects
            .live(pointer)
            .filter(|object| object.holds(pointer.bits, 1))?;
        let declared = self.declared(object)?;
        let (ty, path) = declared.ty?.part_at(pointer.bits - u64::from(object.start));
        let SourceType::Base {
            size: own,
            encoding,
            ..
        } = *ty.kind()
        else {
            return None;
        };
        // An array of bytes may hold anything.
        let is_like = u64::from(own) == size && (encoding == Encoding::Float) == is_float
            || own == 1 && !path.is_empty();
        (!is_like).then(|| format!("'{}'", ty.declare(&format!("{}{path}", declared.name))))
    }
}
