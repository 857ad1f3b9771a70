//! Calls out to machine code, with values placed as the ABI says.

#![allow(
    unsafe_code,
    reason = "running a C program means calling what it calls"
)]

use quad_host::{Abandoned, Registers, Signals, excursion};
use quad_ir::abi::system_v;
use quad_ir::abi::{Location, Piece, Pieces};
use quad_ir::{Passing, Signature, Type};

use super::{Cpu, Unwind};
use crate::bytecode::frame;
use crate::memory::{Datum, Pointer, Violation};
use crate::report::{Kind, Report};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// It neither waits nor calls back, so the thread keeps its turn.
    Quick,
    MayBlock,
}

/// Finds the registers of one value's pieces, in order.
pub(super) struct Cursor {
    integer: usize,
    vector: usize,
    x87: usize,
}

impl Cursor {
    pub(super) fn new(integer: u8, vector: u8) -> Cursor {
        Cursor {
            integer: integer.into(),
            vector: vector.into(),
            x87: 0,
        }
    }

    /// Puts `bits` in the piece's register, if there are any, and gives what it holds.
    pub(super) fn exchange(
        &mut self,
        registers: &mut Registers,
        piece: Piece,
        bits: Option<u128>,
    ) -> u128 {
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

pub(super) fn x87_results(signature: &Signature) -> u64 {
    system_v::result_pieces(&signature.result).map_or(0, |pieces| {
        pieces.iter().filter(|piece| piece.ty == Type::F80).count() as u64
    })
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
        let mut registers = Registers {
            x87_count: x87_results(signature),
            ..Registers::default()
        };
        let (mut stack, mut placer) = (Vec::new(), system_v::arguments(signature));
        // If the result comes back in memory, the first register says where.
        let words = if placer.integers_used > 0 {
            frame::size_of(&signature.result).div_ceil(16)
        } else {
            0
        };
        let mut in_memory = vec![0_u128; words as usize];
        registers.integers[0] = in_memory.as_mut_ptr() as u64;
        for (passing, &value) in signature.params.iter().zip(arguments) {
            let bits = self.bits_for_library(passing, value);
            match (placer.place(passing), passing) {
                (
                    Location::Registers {
                        pieces,
                        integer,
                        vector,
                    },
                    _,
                ) => {
                    let mut cursor = Cursor::new(integer, vector);
                    for piece in pieces.iter() {
                        let bits = match passing {
                            Passing::Scalar(_) => bits >> (8 * piece.offset),
                            _ => {
                                self.memory
                                    .read(bits as u64 + u64::from(piece.offset), piece.size)
                                    .bits
                            }
                        };
                        cursor.exchange(&mut registers, piece, Some(bits));
                    }
                }
                (Location::Stack(offset), _) => {
                    stack.resize(offset as usize, 0);
                    match passing {
                        Passing::Scalar(ty) => {
                            stack.extend(&bits.to_le_bytes()[..ty.size().max(8) as usize])
                        }
                        _ => stack.extend(
                            self.memory
                                .bytes(bits as u64, frame::size_of(passing).into()),
                        ),
                    }
                }
            }
        }
        // SAFETY: the closure owns nothing. The user asked to run the program, and so whatever it calls.
        let mut run = |signals| unsafe {
            excursion(signals, || quad_host::call(address, &mut registers, &stack))
        };
        let outcome = match pace {
            Pace::Quick => run(Signals::Deferred),
            Pace::MayBlock => self.out_of_turn(|| run(Signals::Delivered)),
        };
        outcome.map_err(|reason| self.abandoned(reason, name, address))?;

        let (mut cursor, mut result) = (Cursor::new(0, 0), 0);
        match (
            system_v::result_pieces(&signature.result),
            place,
            &signature.result,
        ) {
            (Some(pieces), _, Passing::Scalar(_)) => {
                pieces.iter().for_each(|piece| {
                    result |= cursor.exchange(&mut registers, piece, None) << (8 * piece.offset)
                });
            }
            (Some(pieces), Some(place), _) => {
                self.receive(&mut cursor, &mut registers, pieces, place)
            }
            (None, Some(place), passing) => {
                let bytes: Vec<u8> = in_memory
                    .iter()
                    .flat_map(|word| word.to_le_bytes())
                    .collect();
                self.memory
                    .write_bytes(place, &bytes[..frame::size_of(passing) as usize]);
            }
            _ => {}
        }
        let ty = signature.result_type();
        Ok(Datum {
            bits: if ty == Type::Void {
                0
            } else {
                quad_ir::eval::truncate(ty, result)
            },
            shadow: 0,
        })
    }

    pub(super) fn receive(
        &mut self,
        cursor: &mut Cursor,
        registers: &mut Registers,
        pieces: Pieces,
        place: u64,
    ) {
        for piece in pieces.iter() {
            let bits = cursor.exchange(registers, piece, None);
            self.memory.write(
                place + u64::from(piece.offset),
                piece.size,
                Datum { bits, shadow: 0 },
            );
        }
    }

    #[cold]
    fn abandoned(&mut self, reason: Abandoned, name: &str, function: u64) -> Unwind {
        let Abandoned::Crashed { signal, address } = reason else {
            return Unwind;
        };
        let (kind, message) = match self.memory.owner(Pointer::plain(address)) {
            _ if address == function => (
                Kind::BadCall,
                format!("call of the address {address:#x}, which is no function"),
            ),
            _ if signal == libc::SIGILL => {
                self.die(signal, &format!("'{name}' ran an illegal instruction"))
            }
            _ if signal == libc::SIGFPE => {
                (Kind::DivisionByZero, format!("'{name}' divided by zero"))
            }
            Err(Violation::Null) if self.thread.passed_null => {
                (Kind::NullDeref, format!("'{name}' followed a null pointer"))
            }
            _ => (
                Kind::OutOfBounds,
                format!("'{name}' crashed on a bad pointer"),
            ),
        };
        self.raise(Report::fault(kind, message));
        self.die(signal, &format!("'{name}' crashed"))
    }

    /// Gives a signal that was put off its chance.
    pub(super) fn take_signals(&mut self) -> Result<(), Unwind> {
        // SAFETY: the closure owns nothing.
        self.out_of_turn(|| unsafe { excursion(Signals::Delivered, || {}) })
            .map_err(|_| Unwind)
    }
}
