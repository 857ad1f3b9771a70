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

mod encode;
mod print;
#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests;

use quad_ir::machine::{Instruction, Rounding};
use quad_target::x86_64::instructions::{Encoding, Row, RowId};
use quad_target::{Feature, Features};

use super::inst::{Address, Inst, Operand};
use crate::machine::register::Reg;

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
        Rounding::ALL[usize::from(self.bits >> 10 & 7)]
    }

    /// Whether it has vectors, and no EVEX form with which to name the upper sixteen registers.
    pub fn lacks_upper_registers(self, features: Features) -> bool {
        let row = self.row();
        let is_vector = |&letter: &u8| Row::size_of(letter, 16).is_some();
        let has_vectors = is_vector(&row.result) || row.sources.iter().any(is_vector);
        has_vectors && row.encoding(self.length(), true, features).is_err()
    }

    pub fn length(self) -> u32 {
        16 << (self.bits >> 13 & 3)
    }

    pub fn is_legacy(self) -> bool {
        self.bits >> 15 != 0
    }

    /// Whether its last source may be memory, of which it then reads a whole vector.
    pub fn takes_memory(self) -> bool {
        self.row().is_maskable() && self.rounding() == Rounding::Current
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

/// The ways to move the bits of a mask register.
#[derive(Clone, Copy)]
pub enum MaskMove {
    Copy,
    Load,
    Store,
    FromGeneral,
    ToGeneral,
}

impl MaskMove {
    /// A mask register has 16 bits, or with AVX-512 BW, 64.
    pub fn op(self, features: Features) -> VectorOp {
        let names = match self {
            MaskMove::Copy => ["kmovw", "kmovq"],
            MaskMove::Load => ["kmovw.load", "kmovq.load"],
            MaskMove::Store => ["kmovw.store", "kmovq.store"],
            MaskMove::FromGeneral => ["kmovw.in", "kmovq.in"],
            MaskMove::ToGeneral => ["kmovw.out", "kmovq.out"],
        };
        VectorOp::named(names[usize::from(features.has(Feature::Avx512bw))], 16)
    }
}

/// What happens to the lanes whose bits in a mask register are clear.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Masking {
    /// There is no mask.
    None,
    /// A comparison has only this form, though it clears their bits.
    Kept(Reg),
    Zeroed(Reg),
}

/// Any form of vector instruction, by the roles of its operands in the encoding.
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
            Inst::Indexed {
                op,
                dst,
                data,
                spent,
                base,
                indices,
                ..
            } => {
                let (masking, left) = if op.row().takes_mask() {
                    (Masking::Kept(spent), None)
                } else {
                    (Masking::None, Some(spent))
                };
                let shift = op.immediate.ilog2() as u8;
                Parts {
                    op,
                    masking,
                    main: dst.unwrap_or(data),
                    left,
                    right: Address::indexed(base, indices, shift).into(),
                    selector: None,
                }
            }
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
