//! Instructions from the table of vector instructions: their operands, their bytes and their text.
//!
//! x86 has encoded these in three ways. SSE's has prefixes as any instruction has, and overwrites its first source. VEX
//! packs the prefixes into two or three bytes, which also name a third register and a length. EVEX takes four, and adds
//! sixteen more registers, a mask and a rounding.
//!
//! ```text
//! paddd %xmm2, %xmm0                    66 0f           fe c2
//! vpaddd %ymm2, %ymm1, %ymm0            c5 f5           fe c2
//! vpaddd %zmm2, %zmm1, %zmm0{%k1}       62 f1 75 49     fe c2
//! ```
//!
//! A mask is an integer in a general register. It is moved to `%k1` just before the instruction that needs it.

mod encode;
mod print;
#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests;

use quad_ir::machine::{Instruction, Rounding};
use quad_target::Features;
use quad_target::x86_64::instructions::{Encoding, Row, RowId};

use super::Located;
use super::inst::{Address, Inst, Operand};
use crate::machine::register::{Class, Reg};

pub const MASK: Reg = Reg::physical(Class::Mask, 1);

/// In place of a rounding.
const PINNED: u16 = 7 << 10;
/// Pinning costs moves, so it is done only if there are this many other vector instructions for each.
const OTHERS_FOR_EACH_PINNED: usize = 10;

/// All of an instruction but its registers, in three bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(Rust, packed)]
pub struct VectorOp {
    bits: u16,
    pub immediate: u8,
}

impl VectorOp {
    pub fn new(instruction: Instruction, length: u32, is_legacy: bool, immediate: u8) -> VectorOp {
        let rounding = instruction.rounding() as u16;
        let length = (length / 32) as u16;
        let bits = instruction.id().0 | rounding << 10 | length << 13 | u16::from(is_legacy) << 15;
        VectorOp { bits, immediate }
    }

    /// A row that the back end itself chooses, in VEX or EVEX.
    pub fn named(name: &str, length: u32) -> VectorOp {
        let instruction = Instruction::named(name).expect("the table has this row");
        VectorOp::new(instruction, length, false, 0)
    }

    pub fn row(self) -> &'static Row {
        RowId(self.bits & 0x3ff).row()
    }

    pub fn rounding(self) -> Rounding {
        if self.is_pinned() {
            return Rounding::Current;
        }
        Rounding::ALL[usize::from(self.bits >> 10 & 7)]
    }

    /// Whether its vectors must be in the first few registers. It then has no EVEX form, and so no rounding.
    pub fn is_pinned(self) -> bool {
        self.bits & PINNED == PINNED
    }

    pub fn length(self) -> u32 {
        16 << (self.bits >> 13 & 3)
    }

    pub fn is_legacy(self) -> bool {
        self.bits >> 15 != 0
    }

    /// Whether its last source may be memory, of which it then reads a whole vector.
    pub fn takes_memory(self) -> bool {
        self.row().lane.is_some() && !self.is_pinned() && self.rounding() == Rounding::Current
    }

    pub fn load(dst: Reg, src: Address, length: u32) -> Inst {
        let op = VectorOp::named("movups.load", length);
        Inst::Vector {
            op,
            dst: Some(dst),
            left: None,
            right: src.into(),
        }
    }

    pub fn store(dst: Address, src: Reg, length: u32) -> Inst {
        let op = VectorOp::named("movups.store", length);
        Inst::Vector {
            op,
            dst: None,
            left: Some(src),
            right: dst.into(),
        }
    }
}

/// What happens to the lanes whose bits in `%k1` are clear.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Masking {
    /// They are computed like the others.
    None,
    Kept,
    Zeroed,
}

/// Either form of vector instruction, by the roles of its operands in the encoding.
struct Parts {
    op: VectorOp,
    masking: Masking,
    /// The result; without one, what is stored or compared.
    main: Reg,
    left: Option<Reg>,
    right: Operand,
    /// The last source of a row with the flag `B`.
    selector: Option<Reg>,
}

impl Parts {
    fn of(inst: &Inst) -> Parts {
        match *inst {
            Inst::Vector {
                op,
                dst,
                mut left,
                right,
            } => {
                let main = dst.or_else(|| left.take()).expect("it names a register");
                Parts {
                    op,
                    masking: Masking::None,
                    main,
                    left,
                    right,
                    selector: None,
                }
            }
            Inst::VectorOf3 {
                op,
                masking,
                dst,
                third,
                left,
                right,
            } => Parts {
                op,
                masking,
                main: dst.or(third).expect("it names a register"),
                left,
                right: if op.row().touches_memory() {
                    Address::at(right, 0).into()
                } else {
                    right.into()
                },
                selector: third.filter(|_| op.row().has(b'B')),
            },
            _ => unreachable!("{inst:?} is no vector instruction"),
        }
    }

    fn encoding(&self, features: Features) -> Encoding {
        if self.op.is_legacy() {
            return Encoding::Legacy;
        }
        let is_upper = |reg: Reg| !reg.is_virtual() && reg.position() >= 16;
        let needs_evex = self.masking != Masking::None
            || self.op.rounding() != Rounding::Current
            || is_upper(self.main)
            || self.left.is_some_and(is_upper)
            || matches!(self.right, Operand::Reg(reg) if is_upper(reg));
        let encoding = self
            .op
            .row()
            .encoding(self.op.length(), needs_evex, features);
        encoding.expect("selection has found an encoding")
    }
}

/// Lets a function use all 32 vector registers, if that is possible and worthwhile, and says whether it is.
///
/// The allocator takes any register of a class to be as good as another. So the operands of the few instructions that cannot
/// name the upper sixteen are pinned to fixed registers.
pub fn open_upper_registers(insts: &mut [Located], features: Features) -> bool {
    let is_limited = |op: VectorOp| {
        let row = op.row();
        let is_vector = |&letter: &u8| Row::size_of(letter, 16).is_some();
        let has_vectors = is_vector(&row.result) || row.sources.iter().any(is_vector);
        has_vectors && row.encoding(op.length(), true, features).is_err()
    };
    let mut limited = 0;
    let mut others = 0;
    for located in insts.iter() {
        match located.inst {
            Inst::Vector { op, .. } if is_limited(op) && !op.is_legacy() => limited += 1,
            Inst::Vector { op, .. } | Inst::VectorOf3 { op, .. } if is_limited(op) => return false,
            Inst::Vector { .. } | Inst::VectorOf3 { .. } => others += 1,
            Inst::Sse { .. }
            | Inst::SseMove { .. }
            | Inst::SseStore { .. }
            | Inst::SseCompare { .. }
            | Inst::Asm { .. } => return false,
            _ => {}
        }
    }
    if others < limited * OTHERS_FOR_EACH_PINNED {
        return false;
    }
    for located in insts {
        if let Inst::Vector { op, .. } = &mut located.inst
            && is_limited(*op)
        {
            op.bits |= PINNED;
        }
    }
    true
}
