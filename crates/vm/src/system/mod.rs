//! The system calls: what the C library asks of the machine, because C cannot say it or would be slow at it.
//!
//! `libc/include/__vm.h` declares them. They check their arguments as instructions do, so the library needs no trust.

mod decimal;
mod format;
mod heap;
mod math;
mod outside;
mod strings;

use quad_base::named_enum;
use quad_ir::Type;

use crate::Host;
use crate::bytecode::{Cell, Pc, Site};
use crate::image::Target;
use crate::machine::{Flow, Machine};
use crate::memory::Word;

named_enum! {
    pub enum SystemCall {
        Move = "__vm_move",
        Fill = "__vm_fill",
        Length = "__vm_length",
        Compare = "__vm_compare",
        Allocate = "__vm_allocate",
        Reallocate = "__vm_reallocate",
        Free = "__vm_free",

        Open = "__vm_open",
        Close = "__vm_close",
        Read = "__vm_read",
        Write = "__vm_write",
        Seek = "__vm_seek",
        Rename = "__vm_rename",
        Clock = "__vm_clock",
        Sleep = "__vm_sleep",
        Exit = "__vm_exit",
        Kill = "__vm_kill",

        Destructor = "__vm_destructor",
        LongJump = "__vm_longjmp",
        SetJump = "__vm_setjmp",
        Violation = "__builtin_violation",
        CheckFormat = "__vm_check_format",
        CheckStream = "__vm_check_stream",
        CheckRoom = "__vm_check_room",
        CheckApart = "__vm_check_apart",

        FormatFloat = "__vm_format_float",
        ParseFloat = "__vm_parse_float",
        Math = "__vm_math",
        Environment = "__vm_fenv",
    }
}

/// No call takes more cells than this.
type Arguments = [Word; 8];

impl SystemCall {
    /// Whether the user's own code may make it.
    pub fn is_public(self) -> bool {
        matches!(self, SystemCall::SetJump | SystemCall::Violation)
    }
}

/// A `long double` in two cells.
fn extended(low: Word, high: Word) -> u128 {
    u128::from(high.bits as u16) << 64 | u128::from(low.bits)
}

impl Machine {
    /// Gives the next PC.
    pub(crate) fn system_call(
        &mut self,
        call: SystemCall,
        site: &Site,
        result: Cell,
        host: &mut dyn Host,
    ) -> Flow<Pc> {
        let mut arguments = Arguments::default();
        for (word, &argument) in arguments.iter_mut().zip(&site.arguments) {
            *word = self.operand(argument);
        }
        let [a, b, c, d, ..] = arguments;
        let nothing = |()| Word::default();
        let word = match call {
            SystemCall::Move => self.move_bytes(a, b, c.bits, d.bits != 0).map(nothing)?,
            SystemCall::Fill => self.fill(a, b, c.bits).map(nothing)?,
            SystemCall::Length => {
                let length = self.length(a, b.bits)?;
                self.charge(length / 4)?;
                Word::number(length)
            }
            SystemCall::Compare => Word::number(self.compare(a, b, c.bits, d.bits != 0)? as u64),
            SystemCall::Allocate => self.allocate(a.bits, b.bits)?,
            SystemCall::Reallocate => self.reallocate(a, b.bits)?,
            SystemCall::Free => self.free(a).map(nothing)?,

            SystemCall::Open
            | SystemCall::Close
            | SystemCall::Read
            | SystemCall::Write
            | SystemCall::Seek
            | SystemCall::Rename => Word::number(self.use_file(call, arguments, host)? as u64),
            SystemCall::Clock => Word::number(self.clock(a.bits, host)),
            SystemCall::Sleep => self.sleep(a.bits, host).map(nothing)?,
            SystemCall::Exit => return Err(self.exit(a.bits as i32)),
            SystemCall::Kill => return Err(self.signalled(a.bits as u8 & 0x7f)),

            SystemCall::Destructor => {
                let destructor = self.image.destructors.iter().rev().nth(a.bits as usize);
                self.image.address_of(
                    destructor.map_or(Target::Null, |&function| Target::Function(function)),
                )
            }
            SystemCall::LongJump => return self.restore_context(a, b),
            // A well-formed call of either is an instruction of its own.
            SystemCall::SetJump | SystemCall::Violation => return Err(self.signalled(4)),
            SystemCall::CheckFormat => self.check_format(a, b, c.bits != 0).map(nothing)?,
            SystemCall::CheckStream => self.check_stream(a).map(nothing)?,
            SystemCall::CheckApart => self.check_apart(a, b.bits, c, d.bits).map(nothing)?,
            SystemCall::CheckRoom => self.writable(a, b.bits).map(|_| a)?,

            SystemCall::FormatFloat => Word::number(self.format_float(arguments)?),
            SystemCall::ParseFloat => Word::number(self.parse_float(a, b.bits, c, d.bits)?),
            SystemCall::Math => Word::number(self.math(a, b, c.bits)?),
            SystemCall::Environment => {
                let old = self.registers.fenv;
                self.registers.fenv = old & a.bits as u32 | b.bits as u32;
                Word::number(old.into())
            }
        };
        self.set_cell(result, word);
        Ok(self.registers.pc + 1)
    }
}

fn float_of_size(size: u64) -> Type {
    match size {
        4 => Type::F32,
        8 => Type::F64,
        _ => Type::F80,
    }
}
