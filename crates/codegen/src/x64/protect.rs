//! What hardening and tracing add to finished code, at its entry, its returns and its indirect branches.
//!
//! ```text
//! call *%rax        call __x86_indirect_thunk_rax
//! ret               xorl %ecx, %ecx; …; jmp __x86_return_thunk
//! ```
//!
//! The thunks are the program's own. A kernel writes over their calls as it starts, to suit the processor.

use quad_base::Loc;
use quad_ir::ClearedRegisters;
use quad_target::Feature;

use super::inst::{Callee, Inst, Operand};
use super::opcode::Bare;
use super::register::{self, CALLER_SAVED, MASKS, R11, RDI, RSI, Size};
use super::vector::VectorOp;
use super::{Code, Located};
use crate::machine::register::{Class, Reg, RegSet};
use crate::{Options, Profiling};

const X87_REGISTERS: u8 = 8;

struct Protector<'a> {
    code: &'a mut Code,
    options: &'a Options,
    loc: Loc,
    uses_x87: bool,
}

#[inline]
pub fn protect(code: &mut Code, options: &Options) {
    let is_wanted = options.has_branch_thunks
        || options.has_return_thunk
        || options.stops_speculation
        || options.cleared_registers != ClearedRegisters::None
        || options.profiling == Profiling::BeforePrologue
        || options.patch_area.size > 0;
    if is_wanted {
        rewrite(code, options);
    }
}

fn rewrite(code: &mut Code, options: &Options) {
    let old = std::mem::take(&mut code.insts);
    let is_x87 =
        |it: &Located| matches!(it.inst, Inst::Memory { op, .. } if op.mnemonic().starts_with('f'));
    let mut protector = Protector {
        loc: code.loc,
        code,
        options,
        uses_x87: old.iter().any(is_x87),
    };
    // The entry's label, and perhaps its landing pad.
    let (opening, rest) = old.split_at(1 + usize::from(options.marks_branch_targets));
    protector.code.insts.extend(opening);
    protector.entry();
    for located in rest {
        protector.loc = located.loc;
        protector.inst(located.inst);
    }
}

impl Protector<'_> {
    fn push(&mut self, inst: Inst) {
        self.code.insts.push(Located {
            inst,
            loc: self.loc,
        });
    }

    fn routine(&mut self, name: &str) -> Callee {
        Callee::Routine(self.code.routine(name))
    }

    fn entry(&mut self) {
        let area = self.options.patch_area;
        for _ in area.before..area.size {
            self.push(Inst::Bare(Bare::Nothing));
        }
        if self.options.profiling == Profiling::BeforePrologue {
            let callee = self.routine("__fentry__");
            let bindings = self.code.bindings.add(&[], RegSet::EMPTY);
            self.push(Inst::Call { callee, bindings });
        }
    }

    fn inst(&mut self, inst: Inst) {
        let has_thunks = self.options.has_branch_thunks;
        match inst {
            Inst::Call {
                callee: Callee::Indirect(target),
                bindings,
            } if has_thunks => {
                let callee = self.thunk(target);
                self.push(Inst::Call { callee, bindings });
            }
            Inst::TailCall {
                callee: Callee::Indirect(target),
                ..
            }
            | Inst::JumpIndirect { target, .. } => {
                let callee = has_thunks.then(|| self.thunk(target));
                self.leave(inst, callee);
            }
            Inst::Bare(Bare::Return) => {
                self.clear_registers();
                let callee = self
                    .options
                    .has_return_thunk
                    .then(|| self.routine("__x86_return_thunk"));
                self.leave(inst, callee);
            }
            _ => self.push(inst),
        }
    }

    /// Writes `inst`, or else a jump to `thunk`.
    fn leave(&mut self, inst: Inst, thunk: Option<Callee>) {
        let written = thunk.map_or(inst, |callee| {
            let bindings = self.code.bindings.add(&[], RegSet::EMPTY);
            Inst::TailCall { callee, bindings }
        });
        self.push(written);
        let is_return_thunk = thunk.is_some() && inst == Inst::Bare(Bare::Return);
        if self.options.stops_speculation && !is_return_thunk {
            self.push(Inst::Bare(Bare::Breakpoint));
        }
    }

    /// The routine that goes to `target`. The allocator has left `%r11` free.
    fn thunk(&mut self, target: Operand) -> Callee {
        let reg = match target {
            Operand::Reg(reg) => reg,
            src => {
                self.push(Inst::Mov {
                    size: Size::Quad,
                    dst: R11,
                    src,
                });
                R11
            }
        };
        self.routine(&format!(
            "__x86_indirect_thunk_{}",
            register::name(reg, Size::Quad)
        ))
    }

    fn clear_registers(&mut self) {
        let which = self.options.cleared_registers;
        let rules = self.code.frame.entry;
        let mut cleared = match which {
            ClearedRegisters::None => return,
            ClearedRegisters::Used | ClearedRegisters::All
                if !self.options.avoids_vector_registers =>
            {
                CALLER_SAVED - MASKS
            }
            _ => CALLER_SAVED.in_class(Class::General),
        };
        if rules.microsoft_saves.is_some() {
            cleared = cleared
                - RegSet::from_iter([RSI, RDI])
                - RegSet::from_iter((6..16).map(Reg::vector));
        }
        let has_avx = self.options.target.features.has(Feature::Avx);
        for dst in (cleared - rules.results).iter() {
            if has_avx && dst.class() == Class::Vector {
                self.push(Inst::Vector {
                    op: VectorOp::named("pxor", 16),
                    dst: Some(dst),
                    left: Some(dst),
                    right: dst.into(),
                });
            } else {
                self.push(Inst::Zero { dst });
            }
        }
        let clears_x87 =
            which == ClearedRegisters::All || which == ClearedRegisters::Used && self.uses_x87;
        if clears_x87 && !self.options.avoids_x87 {
            for op in [Bare::X87Zero, Bare::X87Drop] {
                for _ in rules.x87_results..X87_REGISTERS {
                    self.push(Inst::Bare(op));
                }
            }
        }
    }
}
