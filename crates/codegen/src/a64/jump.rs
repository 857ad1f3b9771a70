//! The forms of jumps, and how far each reaches.
//!
//! `b` reaches 128 MB, a test of the flags or of a register 1 MB, and a test of a bit 32 KB. A test
//! that falls short becomes its opposite, which skips a `b`.

use quad_base::IdVec;

use super::Code;
use super::access::number;
use super::inline_asm;
use super::inst::{Inst, Test};
use super::register::Size;
use super::table::Op;
use super::table::field::IS_WIDE;
use crate::machine::buffer::Jump;
use crate::machine::code::Label;

pub const JUMP: u32 = 0x1400_0000;
pub const CALL: u32 = 0x9400_0000;
/// No function can be longer than a plain jump reaches.
pub const LONGEST_FUNCTION: usize = 1 << 26;

#[derive(Clone, Copy)]
pub struct JumpForm {
    pub test: Option<Test>,
    pub is_far: bool,
}

/// How many bits a test has for the instructions that it jumps over.
#[inline]
fn distance_width(test: Test) -> u32 {
    if let Test::Bit { .. } = test { 14 } else { 19 }
}

#[inline]
fn reaches(test: Test, distance: i64) -> bool {
    let limit = 2 << distance_width(test);
    (-limit..limit).contains(&distance)
}

#[inline]
fn word(test: Option<Test>, distance: i32) -> u32 {
    let count = (distance >> 2) as u32;
    let Some(test) = test else {
        return JUMP | count & 0x03ff_ffff;
    };
    let bits = match test {
        Test::Flags(condition) => 0x5400_0000 | condition as u32,
        Test::Zero { is_zero, size, reg } => {
            let width = if size == Size::Double { IS_WIDE } else { 0 };
            0x3400_0000 | width | u32::from(!is_zero) << 24 | number(reg)
        }
        Test::Bit { is_set, reg, bit } => {
            let position = u32::from(bit / 32) << 31 | u32::from(bit % 32) << 19;
            0x3600_0000 | position | u32::from(is_set) << 24 | number(reg)
        }
    };
    bits | (count % (1 << distance_width(test))) << 5
}

impl Jump for JumpForm {
    #[inline]
    fn size(self) -> u8 {
        if self.is_far { 8 } else { 4 }
    }

    #[inline]
    fn reaches(self, distance: i32) -> bool {
        self.is_far || self.test.is_none_or(|test| reaches(test, distance.into()))
    }

    #[inline]
    fn longer(self) -> Option<JumpForm> {
        (self.test.is_some() && !self.is_far).then_some(JumpForm {
            is_far: true,
            ..self
        })
    }

    #[inline]
    fn write(self, distance: i32, bytes: &mut Vec<u8>) {
        if self.is_far {
            bytes.extend(word(self.test.map(Test::negated), 8).to_le_bytes());
            bytes.extend(word(None, distance - 4).to_le_bytes());
        } else {
            bytes.extend(word(self.test, distance).to_le_bytes());
        }
    }

    fn pad(size: usize, bytes: &mut Vec<u8>) {
        for _ in 0..size / 4 {
            bytes.extend(Op::Nop.row().bits.to_le_bytes());
        }
    }
}

/// The most instructions that any but an asm statement stands for.
const LONGEST_SEQUENCE: usize = 6;

/// An assembler does not lengthen a jump, so the text must say which are far. This finds them in one
/// pass, by taking every jump and all padding to be as long as they can be.
pub fn lengthen(code: &mut Code) {
    let shortest_reach = 1 << 15;
    if code.asms.is_empty() && 4 * LONGEST_SEQUENCE * code.insts.len() < shortest_reach {
        return;
    }
    let mut labels: IdVec<Label, i64> = IdVec::filled(0, code.blocks.len());
    let mut jumps = Vec::new();
    let mut offset = 0;
    for (position, located) in code.insts.iter().enumerate() {
        offset += match located.inst {
            Inst::Label(label) => {
                labels[label] = offset;
                0
            }
            Inst::JumpIf { .. } => {
                jumps.push((position, offset));
                8
            }
            Inst::Unwind(_) => 0,
            Inst::Symbol { way, .. } => 4 * way.steps().len() as i64,
            Inst::Asm { asm, .. } => inline_asm::longest(&code.asms[asm]),
            _ => 4,
        };
    }
    for (position, offset) in jumps {
        if let Inst::JumpIf {
            test,
            target,
            is_far,
        } = &mut code.insts[position].inst
        {
            *is_far = !reaches(*test, labels[*target] - offset);
        }
    }
}
