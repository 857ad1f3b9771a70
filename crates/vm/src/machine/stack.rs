//! Frames, and the objects in them.

use quad_fault::Check;
use quad_fault::words::counted;

use super::{Activation, Flow, Machine};
use crate::bytecode::{Cell, Home, Inst, Local, LocalId, Pc};
use crate::image::FunctionId;
use crate::memory::objects::Origin;
use crate::memory::{STACK_BOTTOM, Word};
use crate::{Ending, Image, Place, Report};

/// What Linux gives a program.
pub const MOST_NATIVE_STACK: u32 = 8 << 20;

impl Activation {
    pub fn address_of(&self, local: &Local) -> u32 {
        match local.home {
            Home::Cell(cell) => self.base + 8 * u32::from(cell),
            Home::Frame(depth) => (self.bp - depth).next_multiple_of(local.align.max(1)),
        }
    }
}

impl Machine {
    /// Makes a frame, with `reserved` bytes above it. Its parameters are for the caller to set.
    pub(super) fn push_frame(
        &mut self,
        image: &Image,
        function: FunctionId,
        reserved: u64,
    ) -> Flow<Activation> {
        let body = &image.functions[function].body;
        let caller = self.registers.calls.last();
        let top = self.registers.sp;
        let native_size = caller.map_or(0, |caller| caller.native_size) + body.native_size;
        if u64::from(body.frame_size) + reserved > (top - STACK_BOTTOM).into()
            || native_size > MOST_NATIVE_STACK
        {
            return Err(self.frame_overflow(function));
        }
        let bp = top - reserved as u32 - 16;
        let call = Activation {
            function,
            site: caller.map_or(0, |_| self.registers.pc),
            bp,
            base: bp + 16 - body.frame_size,
            top,
            first_object: self.memory.locals.len() as u32,
            native_size,
            line: 0,
            line_start: 0,
            own_depth: self.own_depth() as u32 + u32::from(body.is_own),
            serial: self.registers.steps,
        };
        self.memory.set_word(
            bp,
            Word::number(caller.map_or(0, |caller| caller.bp).into()),
        );
        self.memory
            .set_word(bp + 8, Word::number(u64::from(call.site) + 1));
        self.memory.set_word(call.base, Word::default());
        self.registers.sp = call.base;
        self.registers.calls.push(call);
        Ok(call)
    }

    /// Gives the place of the call.
    pub(super) fn pop_frame(&mut self) -> Pc {
        let Some(call) = self.registers.calls.pop() else {
            return 0;
        };
        for row in self.memory.locals.drain(call.first_object as usize..) {
            self.memory.objects.kill(row);
        }
        self.registers.sp = call.top;
        call.site
    }

    fn overflow(&self, reason: &str, report: Report) -> Box<Ending> {
        let message = format!(
            "the stack of {} KB is full: {reason}",
            MOST_NATIVE_STACK >> 10
        );
        self.fatal(Check::StackOverflow, Report { message, ..report })
    }

    fn frame_overflow(&self, function: FunctionId) -> Box<Ending> {
        let function = &self.image.functions[function];
        let locals = &self.image.locals[function.body.locals];
        let size: u64 = locals.iter().map(|local| u64::from(local.size)).sum();
        let largest = locals
            .iter()
            .max_by_key(|local| local.size)
            .filter(|_| size > u64::from(MOST_NATIVE_STACK / 8));
        let Some(largest) = largest else {
            let reason = format!(
                "this call of '{}' is {} calls deep",
                function.name,
                self.depth() + 1
            );
            return self.overflow(&reason, Report::new(""));
        };
        let name = self.image.name_of(largest);
        let help = format!("make '{name}' static, or allocate it with 'malloc'");
        let report = Report::error(Place::new(largest.unit, largest.loc), "").with_help(help);
        let ty = self.narrator().typed(largest.unit, largest.source_type);
        let declaration = ty.map_or(name.to_string(), |ty| ty.declare(&name));
        self.overflow(
            &format!(
                "'{declaration}' takes {}",
                counted(largest.size.into(), "byte")
            ),
            report,
        )
    }

    pub(super) fn add_local(&mut self, start: u32, size: u32, origin: Origin) -> Word {
        self.memory.undefine(start, size, self.registers.steps);
        let object = self.memory.objects.add(start, size, origin);
        self.memory.locals.push(object.row());
        object.pointer()
    }

    /// Where the current call's object for a local is among the stack's, if it is alive.
    fn find_local(&self, local: LocalId) -> Option<usize> {
        let first = self.registers.calls.last()?.first_object as usize;
        let own = &self.memory.locals[first..];
        Some(
            first
                + own.iter().rposition(|&row| {
                    self.memory.objects.row(row).origin == Origin::Local(local)
                })?,
        )
    }

    pub(super) fn begin(&mut self, image: &Image, id: LocalId, to: Cell) -> Flow {
        let local = &image.locals[id];
        let start = self
            .registers
            .calls
            .last()
            .map_or(STACK_BOTTOM, |call| call.address_of(local));
        // A jump backwards may come to a declaration again, with its object still alive.
        if self.find_local(id).is_some() {
            self.memory
                .undefine(start, local.size, self.registers.steps);
        } else {
            let pointer = self.add_local(start, local.size, Origin::Local(id));
            self.set_cell(to, pointer);
        }
        self.charge(u64::from(local.size) / super::access::BYTES_A_STEP)
    }

    pub(super) fn end(&mut self, local: LocalId) {
        if let Some(position) = self.find_local(local) {
            let row = self.memory.locals.remove(position);
            self.memory.objects.kill(row);
        }
    }

    pub(super) fn alloca(&mut self, inst: &Inst) -> Flow {
        let size = self.cell(inst.left);
        if !size.is_defined() {
            self.undefined("the size of this array", &[inst.left])?;
        }
        let sp = self.registers.sp;
        let align = inst.extra.max(16);
        if size.bits > MOST_NATIVE_STACK.into()
            || size.bits + u64::from(align) + 1 > (sp - STACK_BOTTOM).into()
        {
            return Err(self.overflow(
                &format!("this array would take {} bytes", size.bits),
                Report::new(""),
            ));
        }
        self.registers.sp = (sp - size.bits as u32 - 1) & !(align - 1);
        let pointer = self.add_local(
            self.registers.sp,
            size.bits as u32,
            Origin::Alloca(self.registers.pc),
        );
        self.set_cell(inst.to, pointer);
        self.charge(size.bits / super::access::BYTES_A_STEP)
    }

    /// Frees what the current call has taken from below `sp`. An address that it never had is ignored.
    pub(super) fn restore_stack(&mut self, sp: u64) {
        let Some(call) = self.registers.calls.last() else {
            return;
        };
        if !(self.registers.sp.into()..=call.base.into()).contains(&sp) || !sp.is_multiple_of(16) {
            return;
        }
        self.registers.sp = sp as u32;
        let objects = &mut self.memory.objects;
        let is_below = |row: &mut u32| u64::from(objects.row(*row).start) < sp;
        for row in Vec::from_iter(
            self.memory
                .locals
                .extract_if(call.first_object as usize.., is_below),
        ) {
            objects.kill(row);
        }
    }
}
