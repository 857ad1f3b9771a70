//! Calls out to machine code, and calls back in from it, with values placed as the ABI says.

#![allow(unsafe_code, reason = "running a C program means calling what it calls")]

use std::ops::ControlFlow;
use std::sync::atomic::Ordering;

use quad_host::{Abandoned, Guest, Registers, Signals, excursion};
use quad_ir::abi::{self, Location, Piece, va_list};
use quad_ir::{Passing, Signature, Type};

use super::access::Site;
use super::call::Target;
use super::{Cpu, Process, Unwind};
use crate::bytecode::frame;
use crate::image::FunctionId;
use crate::library;
use crate::memory::{Datum, Owner, Pointer};
use crate::report::{Kind, Report};

/// What a callback costs of the host's own stack, which is no larger than the program's.
const CALLBACK_COST: i64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// It neither waits nor calls back, so the thread keeps its turn.
    Quick,
    MayBlock,
}

/// Finds the registers of one value's pieces, in order.
struct Cursor {
    integer: usize,
    vector: usize,
    x87: usize,
}

impl Cursor {
    fn new(integer: u8, vector: u8) -> Cursor {
        Cursor { integer: integer.into(), vector: vector.into(), x87: 0 }
    }

    /// Puts `bits` in the piece's register, if there are any, and gives what it holds.
    fn exchange(&mut self, registers: &mut Registers, piece: Piece, bits: Option<u128>) -> u128 {
        if piece.is_integer() {
            let register = &mut registers.integers[self.integer];
            self.integer += 1;
            *register = bits.map_or(*register, |bits| bits as u64);
            return (*register).into();
        }
        let (file, next) = if piece.ty == Type::F80 {
            (&mut registers.x87[..], &mut self.x87)
        } else {
            (&mut registers.vectors[..], &mut self.vector)
        };
        *next += 1;
        file[*next - 1] = bits.unwrap_or(file[*next - 1]);
        file[*next - 1]
    }
}

fn x87_results(signature: &Signature) -> u64 {
    abi::result_pieces(&signature.result)
        .map_or(0, |pieces| pieces.iter().filter(|piece| piece.ty == Type::F80).count() as u64)
}

impl Cpu {
    /// A library can call a nested function only through its stub, so that gets the chain.
    fn bits_for_library(&mut self, passing: &Passing, value: Datum) -> u128 {
        match (passing, self.trampoline_at(value.bits as u64)) {
            (Passing::Scalar(Type::Ptr), Some((function, chain))) => {
                self.chains.insert(function, chain);
                self.process.stubs.address(function.index()).into()
            }
            _ => value.bits,
        }
    }

    /// Calls machine code. A scalar result is returned; an aggregate is written to `place`.
    pub fn call_foreign(
        &mut self,
        (name, address): (&str, u64),
        signature: &Signature,
        arguments: &[Datum],
        place: Option<u64>,
        pace: Pace,
    ) -> Result<Datum, Unwind> {
        let mut registers = Registers { x87_count: x87_results(signature), ..Registers::default() };
        let (mut stack, mut placer) = (Vec::new(), abi::Arguments::new(signature));
        let mut in_memory =
            vec![
                0_u128;
                if placer.integers_used > 0 { frame::size_of(&signature.result).div_ceil(16) as usize } else { 0 }
            ];
        registers.integers[0] = in_memory.as_mut_ptr() as u64;
        for (passing, &value) in signature.params.iter().zip(arguments) {
            let bits = self.bits_for_library(passing, value);
            match (placer.place(passing), passing) {
                (Location::Registers { pieces, integer, vector }, _) => {
                    let mut cursor = Cursor::new(integer, vector);
                    for piece in pieces.iter() {
                        let bits = match passing {
                            Passing::Scalar(_) => bits >> (8 * piece.offset),
                            _ => self.memory.read(bits as u64 + u64::from(piece.offset), piece.size).bits,
                        };
                        cursor.exchange(&mut registers, piece, Some(bits));
                    }
                }
                (Location::Stack(offset), _) => {
                    stack.resize(offset as usize, 0);
                    match passing {
                        Passing::Scalar(ty) => stack.extend(&bits.to_le_bytes()[..ty.size().max(8) as usize]),
                        _ => stack.extend(self.memory.bytes(bits as u64, frame::size_of(passing).into())),
                    }
                }
            }
        }
        // SAFETY: the closure owns nothing. The user asked to run the program, and so whatever it calls.
        let mut run = |signals| unsafe { excursion(signals, || quad_host::call(address, &mut registers, &stack)) };
        let outcome = match pace {
            Pace::Quick => run(Signals::Deferred),
            Pace::MayBlock => self.out_of_turn(|| run(Signals::Delivered)),
        };
        outcome.map_err(|reason| self.abandoned(reason, name, address))?;

        let (mut cursor, mut result) = (Cursor::new(0, 0), 0);
        match (abi::result_pieces(&signature.result), place, &signature.result) {
            (Some(pieces), _, Passing::Scalar(_)) => {
                pieces
                    .iter()
                    .for_each(|piece| result |= cursor.exchange(&mut registers, piece, None) << (8 * piece.offset));
            }
            (Some(pieces), Some(place), _) => self.receive(&mut cursor, &mut registers, pieces, place),
            (None, Some(place), passing) => {
                let bytes: Vec<u8> = in_memory.iter().flat_map(|word| word.to_le_bytes()).collect();
                self.memory.write_bytes(place, &bytes[..frame::size_of(passing) as usize]);
            }
            _ => {}
        }
        let ty = signature.result_type();
        Ok(Datum { bits: if ty == Type::Void { 0 } else { quad_ir::eval::truncate(ty, result) }, shadow: 0 })
    }

    fn receive(&mut self, cursor: &mut Cursor, registers: &mut Registers, pieces: abi::Pieces, place: u64) {
        for piece in pieces.iter() {
            let bits = cursor.exchange(registers, piece, None);
            self.memory.write(place + u64::from(piece.offset), piece.size, Datum { bits, shadow: 0 });
        }
    }

    #[cold]
    fn abandoned(&mut self, reason: Abandoned, name: &str, function: u64) -> Unwind {
        let Abandoned::Crashed { signal, address } = reason else { return Unwind };
        let (kind, message) = match self.memory.owner(Pointer::plain(address)) {
            _ if address == function => {
                (Kind::BadCall, format!("call of the address {address:#x}, which is no function"))
            }
            _ if signal == libc::SIGILL => self.die(signal, &format!("'{name}' ran an illegal instruction")),
            _ if signal == libc::SIGFPE => (Kind::DivisionByZero, format!("'{name}' divided by zero")),
            Err(crate::memory::Violation::Null) if self.thread.passed_null => {
                (Kind::NullDeref, format!("'{name}' followed a null pointer"))
            }
            _ => (Kind::OutOfBounds, format!("'{name}' crashed on a bad pointer")),
        };
        self.fault(kind, |_| Report::fault(kind, message));
        self.die(signal, &format!("'{name}' crashed"))
    }

    /// Gives a signal that was put off its chance.
    pub(super) fn take_signals(&mut self) -> Result<(), Unwind> {
        // SAFETY: the closure owns nothing.
        self.out_of_turn(|| unsafe { excursion(Signals::Delivered, || {}) }).map_err(|_| Unwind)
    }

    fn called_back(
        &mut self,
        function: FunctionId,
        chain: Option<Pointer>,
        registers: &mut Registers,
    ) -> Result<(), Unwind> {
        let signature = &self.image.functions[function].ir.signature;
        let (bp, mut placer) = (self.push_frame(function, 0), abi::Arguments::new(signature));
        let site = |address, owner| Site { pointer: Pointer::plain(address), owner };
        let mut places =
            frame::parameters(signature).map(|place| (bp.wrapping_add_signed(place.offset.into()), place.size));
        for (passing, (place, size)) in signature.params.iter().zip(places.by_ref()) {
            match placer.place(passing) {
                Location::Registers { integer, .. } if *passing == Passing::Scalar(Type::Ptr) => {
                    let pointer = self.memory.guess(registers.integers[usize::from(integer)]);
                    self.memory.write(place, size, pointer.into());
                }
                Location::Registers { pieces, integer, vector } => {
                    self.receive(&mut Cursor::new(integer, vector), registers, pieces, place)
                }
                Location::Stack(offset) => self.transfer(
                    site(place, Owner::Frame),
                    site(registers.stack + offset, Owner::Foreign),
                    size.into(),
                ),
            }
        }
        if let Some((list, _)) = places.next() {
            // The registers lie just as a register save area has them.
            let used =
                [8 * u32::from(placer.integers_used), va_list::INTEGERS_END + 16 * u32::from(placer.vectors_used)];
            self.write_list(
                list,
                used,
                Pointer::plain(registers.stack + placer.stack_size),
                Pointer::plain(&raw const *registers as u64),
            );
        }
        self.memory.write(bp + frame::CHAIN as u64, 8, chain.unwrap_or_default().into());
        self.activate(function, bp);
        self.run_activation()?;

        let (result, size) = (bp + frame::RESULT as u64, frame::size_of(&signature.result).into());
        let is_thread = self.thread.activations.is_empty();
        self.memory.for_each_tagged(
            result..result + size,
            if is_thread { crate::memory::Memory::keep } else { crate::memory::Memory::share },
        );
        let mut cursor = Cursor::new(0, 0);
        match abi::result_pieces(&signature.result) {
            Some(pieces) => pieces.iter().for_each(|piece| {
                cursor.exchange(
                    registers,
                    piece,
                    Some(self.memory.read(result + u64::from(piece.offset), piece.size).bits),
                );
            }),
            None => {
                let to = self.check(crate::report::Attempt::new(
                    Pointer::plain(registers.integers[0]),
                    size,
                    crate::memory::Intent::Write,
                ));
                self.transfer(to, site(result, Owner::Frame), size);
            }
        }
        registers.x87_count = x87_results(signature);
        Ok(())
    }

    /// Runs something that the host calls, and tells the host whether to go on.
    fn on_behalf_of_host(&mut self, work: impl FnOnce(&mut Cpu) -> Result<(), Unwind>) -> ControlFlow<()> {
        self.thread.room -= CALLBACK_COST;
        match work(self) {
            Ok(()) => self.thread.room += CALLBACK_COST,
            Err(Unwind) if !self.thread.activations.is_empty() => return ControlFlow::Break(()),
            Err(Unwind) => {}
        }
        ControlFlow::Continue(())
    }
}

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
                let (callee, signature) =
                    (self.stubs.address(stub).into(), Signature::scalar(&[Type::Ptr; 6], Type::Ptr));
                let result = cpu.call_pointer(callee, &signature, &registers.integers.map(Datum::from))?;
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
        self.take_turn().on_behalf_of_host(|cpu| library::handle_signal(cpu, signal, arguments))
    }
}
