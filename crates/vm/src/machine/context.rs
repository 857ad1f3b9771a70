//! Saving a place in a frame, and jumping back to it, as `setjmp` and `longjmp` do.

use quad_ir::Type;

use super::{Cpu, Unwind};
use crate::bytecode::{Cell, Inst, Pc, frame};
use crate::memory::{Intent, Pointer};
use crate::report::{Attempt, Kind, Report};

/// A saved context is BP, the PC, SP, the room on the stack, and a sum of those.
const CONTEXT_SIZE: u64 = 40;
const CONTEXT_SEED: u64 = 0x6a6d_705f_6275_6621;

impl Cpu {
    /// Saves the place after the current instruction.
    pub fn save_context(&mut self, buffer: Pointer) {
        let site = self.check(Attempt::new(buffer, CONTEXT_SIZE, Intent::Write));
        let words = [
            self.thread.bp,
            self.thread.pc.to_bits(),
            self.sp(),
            self.thread.room as u64,
        ];
        for (index, word) in words.into_iter().chain([checksum(words)]).enumerate() {
            self.write(site.plus(8 * index as u64), 8, word.into());
        }
    }

    /// Makes the instruction that saved a context finish again, with `result`.
    pub fn restore_context(&mut self, buffer: Pointer, result: u32) -> Unwind {
        let site = self.check(Attempt::new(buffer, CONTEXT_SIZE, Intent::Read));
        let [bp, pc, sp, room, sum] =
            [0, 8, 16, 24, 32].map(|offset| self.read(site.plus(offset), 8).bits as u64);
        let saved = Pc::from_bits(pc);
        if sum != checksum([bp, pc, sp, room]) {
            self.halt(Report::fault(
                Kind::Uninitialized,
                "'longjmp' with a buffer that no 'setjmp' has filled",
            ));
        }
        if !self
            .frames()
            .any(|frame| (frame.0, frame.1.function) == (bp, saved.function))
        {
            let message = format!(
                "'longjmp' into '{}', which has returned",
                self.image.function_name(saved.function)
            );
            let place = self.image.place_of(saved);
            self.halt(
                Report::fault(Kind::UseAfterScope, message)
                    .with_note(place, "'setjmp' was called here"),
            );
        }

        let (stack, body) = (self.thread.stack, self.image.body(saved.function));
        self.memory.leave_frames(stack, bp - 1);
        self.memory.pop_objects_below(stack, bp, sp);
        if body.moves_sp {
            self.memory.set_word(bp + frame::SP as u64, sp);
        }
        (self.thread.bp, self.thread.pc, self.thread.room) = (
            bp,
            Pc {
                index: saved.index + 1,
                ..saved
            },
            room as i64,
        );
        let offset = match &body.insts[saved.index as usize] {
            Inst::Call(call) => call.result.map(|result| result.offset),
            Inst::Special { to, .. } => Some(to.offset),
            _ => None,
        };
        offset.into_iter().for_each(|offset| {
            self.set(
                Cell {
                    offset,
                    ty: Type::I32,
                },
                u64::from(result).into(),
            )
        });
        Unwind
    }
}

fn checksum(words: [u64; 4]) -> u64 {
    words
        .into_iter()
        .fold(CONTEXT_SEED, |sum, word| sum.rotate_left(13) ^ word)
}
