//! Frames: entering and leaving them, and growing them.

use quad_base::counted;
use quad_ir::Type;

use super::{Cpu, Flow, Unwind};
use crate::bytecode::{Cell, Inst, LocalId, Operand, Pc, Special, frame};
use crate::image::FunctionId;
use crate::memory::objects::{Origin, Trail};
use crate::memory::{Datum, Intent, Pointer, SLACK};
use crate::report::{Attempt, Kind, Report};

/// A trampoline is this word, a function pointer and a static chain.
pub(super) const TRAMPOLINE_MARK: u64 = 0x7472_616d_706f_6c69;

impl Cpu {
    #[inline]
    fn header(&self, bp: u64, field: i32) -> u64 {
        self.memory.word(bp + field as u64)
    }

    /// The BP and PC of each frame, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = (u64, Pc)> {
        self.frames_from(self.thread.bp, self.thread.pc)
    }

    /// A library, or an overrun that was allowed, may have spoilt a header. The frames then end there.
    pub fn frames_from(&self, bp: u64, pc: Pc) -> impl Iterator<Item = (u64, Pc)> {
        std::iter::successors((bp != 0).then_some((bp, pc)), |&(bp, _)| {
            let (outer, pc) = (
                self.header(bp, frame::CALLER_BP),
                Pc::from_bits(self.header(bp, frame::CALLER_PC)),
            );
            let is_sound = outer > bp
                && self.memory.is_in_stack(outer)
                && self.image.functions.get(pc.function).is_some();
            (is_sound && (pc.index as usize) < self.image.body(pc.function).insts.len())
                .then_some((outer, pc))
        })
    }

    pub fn trail(&self) -> Trail {
        let mut pcs = self.frames().map(|(_, pc)| pc);
        [pcs.next(), pcs.next(), pcs.next()]
    }

    #[inline]
    pub fn sp(&self) -> u64 {
        if self.thread.bp == 0 {
            return self.thread.top;
        }
        let (bp, body) = (self.thread.bp, self.image.body(self.thread.pc.function));
        if body.moves_sp {
            self.header(bp, frame::SP)
        } else {
            bp - u64::from(body.frame_size)
        }
    }

    fn set_sp(&mut self, sp: u64) {
        let (old, cell) = (self.sp(), self.frame_address(frame::SP));
        self.thread.room += sp.wrapping_sub(old) as i64;
        self.memory.set_word(cell, sp);
    }

    /// Starts a frame for `function`, below `extra` bytes of variable arguments, and gives its BP. The caller fills in
    /// the parameters, and then [activates](Self::activate) it.
    #[inline]
    pub(super) fn push_frame(&mut self, function: FunctionId, extra: u64) -> u64 {
        let signature = &self.image.functions[function].ir.signature;
        let above = extra + u64::from(frame::linkage_size(signature));
        let size = above
            + signature
                .params
                .iter()
                .map(|passing| u64::from(frame::size_of(passing)))
                .sum::<u64>();
        if size > SLACK / 2 && size as i64 > self.thread.room {
            self.overflow(format!(
                "the arguments of this call take {}",
                counted(size, "byte")
            ));
        }
        let (bp, caller) = (
            self.sp() - above,
            [
                self.thread.bp,
                self.thread.pc.to_bits(),
                self.native.return_stub(),
            ],
        );
        for (field, word) in [frame::CALLER_BP, frame::CALLER_PC, frame::RESUME]
            .into_iter()
            .zip(caller)
        {
            self.memory.set_word(bp + field as u64, word);
        }
        bp
    }

    #[inline]
    pub(super) fn activate(&mut self, function: FunctionId, bp: u64) {
        (self.thread.bp, self.thread.pc) = (bp, Pc { function, index: 0 });
    }

    #[inline]
    pub(super) fn enter(&mut self) {
        let (function, bp) = (self.thread.pc.function, self.thread.bp);
        let body = self.image.body(function);
        self.thread.room -= body.stack_cost as i64;
        if self.thread.room < 0 {
            self.overflow_on_entry(function, body.stack_cost);
        }
        if body.moves_sp {
            self.memory
                .set_word(bp + frame::SP as u64, bp - u64::from(body.frame_size));
        }
    }

    /// One huge variable is to blame itself. Otherwise the call is.
    #[cold]
    fn overflow_on_entry(&mut self, function: FunctionId, cost: u64) -> ! {
        let locals = self.image.body(function).locals.iter();
        let largest = locals
            .max_by_key(|(_, local)| local.size)
            .filter(|_| cost > self.thread.capacity / 2);
        if let Some(declared) = largest.and_then(|(id, _)| self.narrator().local(function, id)) {
            let message = format!(
                "the local variables of '{}' take {}",
                self.image.function_name(function),
                counted(cost, "byte")
            );
            let report = Report {
                place: declared.place,
                ..self.overflow_report(message)
            };
            self.stop_overflowing(report.with_help(format!(
                "make '{}' static, or allocate it with 'malloc'",
                declared.name
            )));
        }
        let depth = self.frames().count();
        let caller = self.frames().nth(1);
        if let Some((bp, pc)) = caller {
            (self.thread.bp, self.thread.pc) = (bp, pc);
        }
        self.overflow(format!(
            "this call of '{}' is {depth} calls deep",
            self.image.function_name(function)
        ))
    }

    fn overflow_report(&self, reason: String) -> Report {
        Report::fault(
            Kind::StackOverflow,
            format!(
                "the stack of {} KB is full: {reason}",
                self.thread.capacity / 1024
            ),
        )
    }

    #[cold]
    pub(super) fn overflow(&mut self, reason: String) -> ! {
        self.stop_overflowing(self.overflow_report(reason))
    }

    fn stop_overflowing(&mut self, report: Report) -> ! {
        self.raise(report);
        self.die(libc::SIGSEGV, "the stack is full")
    }

    #[inline]
    pub(super) fn leave(&mut self, has_result: bool) -> Flow {
        let (function, bp, stack) = (self.thread.pc.function, self.thread.bp, self.thread.stack);
        let body = self.image.body(function);
        if !has_result {
            self.leave_no_result();
        } else if Some(function) == self.image.main && self.thread.activations == [bp] {
            // Only the low byte gets out.
            let returns_int =
                self.image.functions[function].ir.signature.result_type() == Type::I32;
            if returns_int && !self.memory.read(bp + frame::RESULT as u64, 1).is_defined() {
                self.uninitialized("the exit status");
            }
        }
        self.thread.room +=
            (body.stack_cost + (bp - u64::from(body.frame_size) - self.sp())) as i64;
        self.memory.leave_frames(stack, bp);
        self.resume_caller(bp)
    }

    #[cold]
    fn leave_no_result(&mut self) {
        let (end, function, bp) = (
            self.image.place_of(self.thread.pc),
            self.thread.pc.function,
            self.thread.bp,
        );
        let size = frame::size_of(&self.image.functions[function].ir.signature.result);
        self.memory.fill(bp + frame::RESULT as u64, 0, size.into());
        let caller = self
            .frames()
            .nth(1)
            .filter(|_| self.thread.activations.last() != Some(&bp));
        if let Some((outer, pc)) = caller
            && matches!(&self.image.body(pc.function).insts[pc.index as usize], Inst::Call(call) if call.result.is_some())
            && !self.process.allows(Kind::MissingReturn)
        {
            (self.thread.bp, self.thread.pc) = (outer, pc);
            self.missing_return(function, end);
        }
        self.thread.lacks_result = Some((bp, end));
    }

    /// Goes on after the call whose frame was at `callee_bp`.
    #[inline]
    pub(super) fn resume_caller(&mut self, callee_bp: u64) -> Flow {
        let (bp, pc) = (
            self.header(callee_bp, frame::CALLER_BP),
            Pc::from_bits(self.header(callee_bp, frame::CALLER_PC)),
        );
        let is_hosts = self.thread.activations.last() == Some(&callee_bp);
        let inst = self
            .image
            .functions
            .get(pc.function)
            .and_then(|_| self.image.body(pc.function).insts.get(pc.index as usize));
        match inst {
            _ if is_hosts => (self.thread.bp, self.thread.pc) = (bp, pc),
            Some(Inst::Call(call)) if bp > callee_bp && self.memory.is_in_stack(bp) => {
                (self.thread.bp, self.thread.pc) = (
                    bp,
                    Pc {
                        index: pc.index + 1,
                        ..pc
                    },
                );
                if let Some(result) = call.result {
                    let to = self.frame_address(result.offset);
                    self.memory
                        .copy(to, callee_bp + frame::RESULT as u64, result.size.into());
                }
            }
            _ => self.halt(Report::fault(
                Kind::OutOfBounds,
                "something has overwritten this function's return address",
            )),
        }
        if is_hosts {
            Flow::Returned
        } else {
            Flow::Jumped
        }
    }

    pub(super) fn special(
        &mut self,
        op: Special,
        to: Cell,
        operands: &[Operand],
    ) -> Result<(), Unwind> {
        let values: smallvec::SmallVec<[Datum; 3]> =
            operands.iter().map(|&operand| self.get(operand)).collect();
        let result = match op {
            Special::Alloca { align, local } => self.alloca(values[0], align, local).into(),
            Special::StackSave => self.sp().into(),
            Special::StackRestore => {
                let (stack, bp, sp) = (self.thread.stack, self.thread.bp, values[0].bits as u64);
                // A jump into the scope may have skipped the save.
                if (self.sp()..=bp).contains(&sp) {
                    self.memory.pop_objects_below(stack, bp, sp);
                    self.set_sp(sp);
                }
                return Ok(());
            }
            Special::FrameAddress(levels) => self
                .frames()
                .nth(levels as usize)
                .map_or(0, |(bp, _)| bp)
                .into(),
            Special::ReturnAddress(levels) => {
                let caller = self
                    .frames()
                    .nth(levels as usize + 1)
                    .map_or(self.thread.pc, |(_, pc)| pc);
                (self.process.stubs.address(caller.function.index()) + 1).into()
            }
            Special::Trampoline => {
                let site = self.check(Attempt::new(values[0].pointer(), 24, Intent::Write));
                for (offset, datum) in
                    [0, 8, 16]
                        .into_iter()
                        .zip([TRAMPOLINE_MARK.into(), values[1], values[2]])
                {
                    self.write(site.plus(offset), 8, datum);
                }
                return Ok(());
            }
            Special::SaveContext => {
                self.save_context(values[0].pointer());
                Datum::default()
            }
            Special::RestoreContext => return Err(self.restore_context(values[0].pointer(), 1)),
        };
        self.set(to, result);
        Ok(())
    }

    fn alloca(&mut self, size: Datum, align: u32, local: Option<LocalId>) -> Pointer {
        /// Keeps a library that overruns the block slightly away from the frame.
        const GAP: u64 = 8;
        if !size.is_defined() {
            self.uninitialized("the size of this array");
        }
        let (size, align) = (size.bits as u64, u64::from(align.max(frame::ALIGN)));
        if size.saturating_add(align + GAP) > self.thread.room as u64 {
            self.overflow(format!("this array would take {} bytes", size as i64));
        }
        let (start, pc, bp, stack) = (
            (self.sp() - size - GAP) & !(align - 1),
            self.thread.pc,
            self.thread.bp,
            self.thread.stack,
        );
        self.set_sp(start);
        self.memory.undefine(start, size);
        let origin = self
            .memory
            .objects
            .intern(local.map_or(Origin::Alloca(pc), |id| Origin::Local(pc.function, id)));
        self.memory
            .push_object(stack, bp, start, size, origin, false)
            .pointer()
    }
}
