//! Jumps whose targets the program holds as data. Each is checked to be a place that the program could have been given.

use quad_fault::Check;

use super::{Flow, Machine};
use crate::bytecode::{Cell, Operation, Pc};
use crate::memory::Word;
use crate::{Image, Report};

/// A saved context is a PC, a depth of calls, the serial number of the call at that depth, and SP.
const CONTEXT_SIZE: u64 = 32;

impl Machine {
    pub(super) fn indirect_jump(&self, image: &Image, cell: Cell) -> Flow<Pc> {
        let address = self.cell(cell);
        if !address.is_defined() {
            self.undefined("this jump", &[cell])?;
        }
        let is_here = |&pc: &Pc| image.function_at(pc) == image.function_at(self.registers.pc);
        image
            .label_with_address(address.bits)
            .filter(is_here)
            .ok_or_else(|| {
                let message = format!(
                    "jump to the address {:#x}, which is no label of this function",
                    address.bits
                );
                self.fatal(Check::BadCall, Report::new(message))
            })
    }

    pub(super) fn save_context(&mut self, buffer: Word, result: Cell) -> Flow {
        let context = [
            self.registers.pc.into(),
            self.depth() as u64,
            self.line_and_call().1,
            self.registers.sp.into(),
        ];
        for (offset, number) in (0..CONTEXT_SIZE).step_by(8).zip(context) {
            self.write_number(buffer.plus(offset), 8, number.into())?;
        }
        self.set_cell(result, Word::default());
        Ok(())
    }

    pub(crate) fn restore_context(&mut self, buffer: Word, value: Word) -> Flow<Pc> {
        let start = self.readable(buffer, CONTEXT_SIZE)?;
        let [pc, depth, serial, sp] =
            [0, 8, 16, 24].map(|offset| self.memory.read_pointer(start + offset));
        if !pc.is_defined() {
            self.fault(Check::Uninitialized, || {
                self.narrator().undefined("this jump", Some(buffer))
            })?;
        }
        let image = self.image.clone();
        let pc = pc.bits as Pc;
        if image
            .meanings
            .get(pc as usize)
            .is_none_or(|meaning| meaning.operation != Operation::SaveContext)
        {
            return Err(self.fatal(
                Check::BadCall,
                Report::new("'longjmp' is given a buffer that 'setjmp' has not filled"),
            ));
        }
        let function = image.function_at(pc);
        let depth = depth.bits as usize;
        let call = self.registers.calls.get(depth.wrapping_sub(1));
        if call.is_none_or(|call| call.serial != serial.bits || call.function != function) {
            let report = Report::new(format!(
                "'longjmp' into '{}', which has returned",
                image.functions[function].name
            ));
            return Err(self.fatal(
                Check::UseAfterScope,
                report.with_note(image.place_of(pc), "'setjmp' was called here"),
            ));
        }
        while self.depth() > depth {
            self.pop_frame();
        }
        self.restore_stack(sp.bits);
        self.set_cell(image.code[pc as usize].to, value);
        Ok(pc + 1)
    }
}
