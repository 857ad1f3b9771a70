//! Calls from machine code back into the program: callbacks, new threads and signal handlers.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering;

use quad_host::{Guest, Registers};
use quad_ir::abi::Location;
use quad_ir::abi::system_v::{self, va_list};
use quad_ir::{Passing, Signature, Type};

use super::call::Target;
use super::foreign::{Cursor, x87_results};
use super::{Cpu, Process, Site, Unwind};
use crate::bytecode::frame;
use crate::image::FunctionId;
use crate::library;
use crate::memory::{Datum, Intent, Memory, Pointer};
use crate::report::Attempt;

/// What a callback costs of the host's own stack, which is no larger than the program's.
const CALLBACK_COST: i64 = 4096;

impl Guest for Process {
    fn called(&'static self, stub: usize, registers: &mut Registers) -> ControlFlow<()> {
        // Flushing a stream may call back, after the end.
        if self.is_over.load(Ordering::Relaxed) {
            registers.integers[0] = 0;
            return ControlFlow::Continue(());
        }
        let mut cpu = self.take_turn();
        let flow = cpu.on_behalf_of_host(|cpu| match cpu.target_of_stub(stub) {
            Target::Function { function, chain } => cpu.called_back(function, chain, registers),
            _ => {
                let (callee, signature) = (
                    self.stubs.address(stub).into(),
                    Signature::scalar(&[Type::Ptr; 6], Type::Ptr),
                );
                let result =
                    cpu.call_pointer(callee, &signature, &registers.integers.map(Datum::from))?;
                cpu.memory.share(result.pointer());
                registers.integers[0] = result.bits as u64;
                Ok(())
            }
        });
        if let Some(value) = cpu.thread.exit_value.filter(|_| flow.is_continue()) {
            cpu.thread.exit_value = None;
            registers.integers[0] = value;
        }
        flow
    }

    fn signalled(&'static self, signal: i32, arguments: [u64; 3]) -> ControlFlow<()> {
        if self.is_over.load(Ordering::Relaxed) {
            return ControlFlow::Continue(());
        }
        self.take_turn()
            .on_behalf_of_host(|cpu| library::handle_signal(cpu, signal, arguments))
    }
}

impl Cpu {
    /// Runs something that the host calls, and tells the host whether to go on.
    fn on_behalf_of_host(
        &mut self,
        work: impl FnOnce(&mut Cpu) -> Result<(), Unwind>,
    ) -> ControlFlow<()> {
        self.thread.room -= CALLBACK_COST;
        match work(self) {
            Ok(()) => self.thread.room += CALLBACK_COST,
            Err(Unwind) if !self.thread.activations.is_empty() => return ControlFlow::Break(()),
            Err(Unwind) => {}
        }
        ControlFlow::Continue(())
    }

    fn called_back(
        &mut self,
        function: FunctionId,
        chain: Option<Pointer>,
        registers: &mut Registers,
    ) -> Result<(), Unwind> {
        let signature = &self.image.functions[function].ir.signature;
        let (bp, mut placer) = (self.push_frame(function, 0), system_v::arguments(signature));

        let mut places = frame::parameters(signature)
            .map(|place| (frame::address(bp, place.offset), place.size));
        for (passing, (place, size)) in signature.params.iter().zip(places.by_ref()) {
            match placer.place(passing) {
                Location::Registers { integer, .. } if *passing == Passing::Scalar(Type::Ptr) => {
                    let pointer = self.memory.guess(registers.integers[usize::from(integer)]);
                    self.memory.write(place, size, pointer.into());
                }
                Location::Registers {
                    pieces,
                    integer,
                    vector,
                } => self.receive(&mut Cursor::new(integer, vector), registers, pieces, place),
                Location::Stack(offset) => self.transfer(
                    Site::ours(place),
                    Site::foreign(registers.stack + offset),
                    size.into(),
                ),
            }
        }
        if let Some((list, _)) = places.next() {
            // The registers lie just as a register save area has them.
            let used = [
                8 * u32::from(placer.integers_used),
                va_list::INTEGERS_END + 16 * u32::from(placer.vectors_used),
            ];
            self.write_list(
                list,
                used,
                Pointer::plain(registers.stack + placer.stack_size),
                Pointer::plain(&raw const *registers as u64),
            );
        }
        self.memory.write(
            bp + frame::CHAIN as u64,
            8,
            chain.unwrap_or_default().into(),
        );
        self.activate(function, bp);
        self.run_activation()?;

        let (result, size) = (
            bp + frame::RESULT as u64,
            frame::size_of(&signature.result).into(),
        );
        let is_thread = self.thread.activations.is_empty();
        self.memory.for_each_tagged(
            result..result + size,
            if is_thread {
                Memory::keep
            } else {
                Memory::share
            },
        );
        let mut cursor = Cursor::new(0, 0);
        match system_v::result_pieces(&signature.result) {
            Some(pieces) => pieces.iter().for_each(|piece| {
                cursor.exchange(
                    registers,
                    piece,
                    Some(
                        self.memory
                            .read(result + u64::from(piece.offset), piece.size)
                            .bits,
                    ),
                );
            }),
            None => {
                let to = self.check(Attempt::new(
                    Pointer::plain(registers.integers[0]),
                    size,
                    Intent::Write,
                ));
                self.transfer(to, Site::ours(result), size);
            }
        }
        registers.x87_count = x87_results(signature);
        Ok(())
    }
}
