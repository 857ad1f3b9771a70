//! The loops at the heart of `<string.h>`. Each sees a whole operation, and so can say more than a bad byte would.

use quad_fault::Check;
use quad_fault::words::counted;

use crate::Report;
use crate::machine::{Flow, Machine};
use crate::memory::Word;

impl Machine {
    pub(super) fn library_function(&self) -> &str {
        self.agent().unwrap_or_default()
    }

    pub(super) fn move_bytes(
        &mut self,
        to: Word,
        from: Word,
        size: u64,
        may_overlap: bool,
    ) -> Flow {
        let apart = to.bits.abs_diff(from.bits);
        if !may_overlap && apart != 0 && apart < size {
            self.readable(from, size)?;
            self.writable(to, size)?;
            self.check_apart(to, size, from, size)?;
        }
        self.copy(to, from, size)
    }

    pub(super) fn check_apart(&self, to: Word, written: u64, from: Word, read: u64) -> Flow {
        let end = to
            .bits
            .saturating_add(written)
            .min(from.bits.saturating_add(read));
        let shared = end.saturating_sub(to.bits.max(from.bits));
        if shared == 0 {
            return Ok(());
        }
        self.fault(Check::Overlap, || {
            let message = format!(
                "the source and destination of '{}' overlap by {}",
                self.library_function(),
                counted(shared, "byte")
            );
            Report::new(message).with_help("'memmove' allows them to overlap")
        })
    }

    /// How many bytes can surely be read from a pointer on.
    fn room(&self, pointer: Word) -> u64 {
        let objects = &self.memory.objects;
        let pointer = self.identified(pointer);
        let Some(object) = objects
            .live(pointer)
            .filter(|_| objects.permits(pointer, 0, crate::memory::word::SEALED))
        else {
            return 0;
        };
        let size = objects.member(pointer).map_or(object.size, |member| {
            (member.offset + member.size).min(object.size)
        });
        u64::from(object.start + size) - pointer.bits
    }

    /// The byte at `offset`, which must be defined. `room` is the pointer's.
    #[inline]
    fn byte(&self, pointer: Word, offset: u64, room: u64, verb: &str) -> Flow<u8> {
        let place = pointer.plus(offset);
        let address = if offset < room {
            place.bits as u32
        } else {
            self.past_the_end(pointer, offset)?
        };
        let (byte, undefined) = self.memory.byte(address);
        if undefined != 0 {
            self.fault(Check::Uninitialized, || {
                self.narrator().undefined(
                    &format!("what '{}' {verb}", self.library_function()),
                    Some(place),
                )
            })?;
        }
        Ok(byte)
    }

    #[cold]
    fn past_the_end(&self, pointer: Word, offset: u64) -> Flow<u32> {
        let pointer = self.identified(pointer);
        if let Some(object) = self.memory.objects.live(pointer).filter(|_| offset > 0) {
            let check = if object.holds(pointer.plus(offset).bits, 1) {
                Check::MemberBounds
            } else {
                Check::ObjectBounds
            };
            self.fault(check, || {
                let thing = self.narrator().describe_reach(pointer, object);
                let message = format!(
                    "'{}' reads past the end of {thing}, which has no '\\0' to end the string",
                    self.library_function()
                );
                Report::new(message).with_notes(self.narrator().history(object))
            })?;
        }
        self.readable(pointer.plus(offset), 1)
    }

    pub(super) fn length(&self, text: Word, most: u64) -> Flow<u64> {
        let room = self.room(text);
        let mut length = 0;
        while length < most && self.byte(text, length, room, "reads")? != 0 {
            length += 1;
        }
        Ok(length)
    }

    pub(super) fn string(&self, text: Word) -> Flow<Vec<u8>> {
        let length = self.length(text, u64::MAX)?;
        Ok(self.memory.bytes(text.bits as u32, length as u32))
    }

    pub(super) fn compare(
        &mut self,
        left: Word,
        right: Word,
        most: u64,
        are_strings: bool,
    ) -> Flow<i64> {
        if !are_strings {
            self.readable(left, most)?;
            self.readable(right, most)?;
        }
        let left_room = self.room(left);
        let right_room = self.room(right);
        let mut difference = 0;
        let mut offset = 0;
        while offset < most {
            let one = self.byte(left, offset, left_room, "compares")?;
            difference =
                i64::from(one) - i64::from(self.byte(right, offset, right_room, "compares")?);
            if difference != 0 || are_strings && one == 0 {
                break;
            }
            offset += 1;
        }
        self.charge(offset / 4)?;
        Ok(difference)
    }
}
