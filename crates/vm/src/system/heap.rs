//! `malloc`, `realloc` and `free`, and the check of a stream, which is a block too.

use quad_fault::Check;
use quad_fault::words::counted;

use crate::Report;
use crate::machine::{Flow, Machine};
use crate::memory::objects::{Object, Origin};
use crate::memory::{STACK_BOTTOM, Word};

/// No computer has this much, so asking for it only tests for failure, and breaks no limit.
const ABSURD: u64 = 1 << 47;

impl Machine {
    pub(super) fn allocate(&mut self, size: u64, align: u64) -> Flow<Word> {
        let Some(pointer) = self
            .memory
            .allocate(size, align, self.memory_limit(), self.trail())
        else {
            if self.settings.max_memory.is_some() && size < ABSURD {
                return Err(self.out_of_memory());
            }
            return Ok(Word::default());
        };
        self.memory
            .undefine(pointer.bits as u32, size as u32, self.registers.steps);
        self.charge(size / 16)?;
        Ok(pointer)
    }

    pub(super) fn reallocate(&mut self, pointer: Word, size: u64) -> Flow<Word> {
        let Some(old) = self.block(pointer)? else {
            return self.allocate(size, 1);
        };
        let trail = self.trail();
        if let Some(new) = self.memory.resize(old.row(), size, trail) {
            self.memory.fill(
                old.start + old.size,
                (size as u32).saturating_sub(old.size),
                Word::undefined(0),
            );
            return Ok(new);
        }
        let new = self.allocate(size, 1)?;
        if new.bits != 0 {
            self.memory
                .copy(new.bits as u32, old.start, old.size.min(size as u32));
            self.memory.free(old.row(), trail);
        }
        Ok(new)
    }

    pub(super) fn free(&mut self, pointer: Word) -> Flow {
        if let Some(block) = self.block(pointer)? {
            self.memory.free(block.row(), self.trail());
        }
        Ok(())
    }

    /// The block that a pointer may free. There is none if it is null, or if it is wrong and that is allowed.
    fn block(&self, mut pointer: Word) -> Flow<Option<Object>> {
        if pointer.bits == 0 {
            return Ok(None);
        }
        if !pointer.has_identity() {
            // A block of no bytes holds no address, so it is found by its header.
            let header = u32::try_from(pointer.bits)
                .ok()
                .and_then(|address| self.memory.heap.header_of(address));
            let named = header
                .map(|header| self.memory.word(header))
                .filter(|named| named.bits == pointer.bits);
            pointer = named.unwrap_or_else(|| self.identified(pointer));
        }
        let object = self.memory.objects.remains(pointer);
        let is_block = object.is_some_and(|object| matches!(object.origin, Origin::Heap(_)));
        let thing = || {
            object.map_or("a heap block".into(), |object| {
                self.narrator().describe(object)
            })
        };
        let (check, given) = match object {
            Some(object) if is_block && object.is_live() && pointer.bits == object.start.into() => {
                return Ok(Some(*object));
            }
            Some(object) if is_block && object.is_live() => {
                let side = if pointer.bits > object.start.into() {
                    "past"
                } else {
                    "before"
                };
                let distance = counted(pointer.bits.abs_diff(object.start.into()), "byte");
                (
                    Check::InvalidFree,
                    format!("a pointer {distance} {side} the start of {}", thing()),
                )
            }
            Some(_) if !is_block => (
                Check::InvalidFree,
                format!("a pointer to {}, which did not come from 'malloc'", thing()),
            ),
            _ if pointer.has_identity() && pointer.bits < STACK_BOTTOM.into() => (
                Check::DoubleFree,
                format!("{} that is already freed", thing()),
            ),
            _ => (
                Check::InvalidFree,
                format!(
                    "the address {:#x}, which did not come from 'malloc'",
                    pointer.bits
                ),
            ),
        };
        self.fault(check, || {
            self.culprit.set(Some((pointer, 0)));
            let history = object.map(|object| self.narrator().history(object));
            Report::new(format!("'{}' is given {given}", self.library_function()))
                .with_notes(history.unwrap_or_default())
        })?;
        Ok(None)
    }

    pub(super) fn check_stream(&self, stream: Word) -> Flow {
        if self.memory.objects.live(stream).is_some() {
            return Ok(());
        }
        let name = self.library_function();
        if stream.bits == 0 {
            let report = Report::new(format!("'{name}' is given a null pointer as its stream"));
            return Err(self.fatal(
                Check::NullDeref,
                report.with_help("a function that opens something returns NULL when it fails"),
            ));
        }
        if stream.has_identity() {
            let check = if name == "fclose" {
                Check::DoubleFree
            } else {
                Check::UseAfterFree
            };
            let closing = self.memory.objects.remains(stream).map(|object| {
                (
                    self.image.place_of(object.freed[0]),
                    "it was closed here".into(),
                )
            });
            self.culprit.set(Some((stream, 0)));
            return Err(self.fatal(
                check,
                Report::new(format!("'{name}' is given a stream that is already closed"))
                    .with_notes(closing),
            ));
        }
        Ok(())
    }
}
