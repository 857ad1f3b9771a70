//! The text of vector instructions.

use std::fmt::{self, Formatter};

use quad_ir::machine::Rounding;
use quad_target::x86_64::instructions::{Encoding, Row};

use super::{Masking, Parts};
use crate::machine::register::{Class, Reg};
use crate::x64::Printer;
use crate::x64::inst::{Inst, Operand};
use crate::x64::register::Size;

impl Printer<'_> {
    pub(in crate::x64) fn vector(&self, out: &mut Formatter, inst: &Inst) -> fmt::Result {
        let parts = Parts::of(inst);
        let row = parts.op.row();
        if row.is_indexed() {
            return self.indexed(out, inst, &parts);
        }
        let encoding = parts.encoding(self.code.frame.vectors.features);
        let name = |reg, letter| self.vector_operand(reg, letter, parts.op.length());
        let last = row.sources[row.sources.len() - 1];

        // These are in Intel's order, with the result first.
        let mut operands = Vec::new();
        let mut result = match row.result {
            b'p' | b'f' => name(parts.main, last),
            letter => name(parts.main, letter),
        };
        let mut right = match parts.right {
            Operand::Reg(reg) => Some(name(reg, last)),
            Operand::Memory(address) => Some(self.address(address).to_string()),
            Operand::Immediate(_) => None,
        };
        if row.result == b'p'
            && let Some(memory) = &mut right
        {
            std::mem::swap(&mut result, memory);
        }
        match parts.left {
            Some(left) if encoding != Encoding::Legacy => operands.push(name(left, row.sources[0])),
            Some(left) if left != parts.main => {
                result = format!("{} -> {result}", name(left, row.result))
            }
            _ => {}
        }
        if let Inst::VectorOf3 {
            dst: Some(dst),
            third: Some(old),
            ..
        } = *inst
            && old != dst
            && parts.selector.is_none()
        {
            result = format!("{} -> {result}", name(old, row.result));
        }
        operands.extend(right);
        if row.has(b'R') {
            operands.reverse();
        }
        operands.extend(parts.selector.map(|selector| name(selector, last)));
        let rounding = match parts.op.rounding() {
            Rounding::Current => None,
            Rounding::Quiet => Some("{sae}".into()),
            other => Some(format!("{{{}-sae}}", other.name())),
        };
        if let Some(rounding) = rounding {
            let is_general = Row::size_of(last, 16).is_none();
            operands.insert(operands.len() - usize::from(is_general), rounding);
        }
        if row.has(b'i') {
            operands.push(format!("${}", parts.op.immediate));
        }
        result += &self.masking(parts.masking);
        operands.reverse();
        operands.push(result);
        // These had EVEX first, so an assembler takes that unless it is told.
        if encoding == Encoding::Vex && row.name.starts_with("pdp") {
            out.write_str("{vex} ")?;
        }
        write!(out, "{} {}", row.mnemonic(encoding), operands.join(", "))
    }

    fn masking(&self, masking: Masking) -> String {
        match masking {
            Masking::None => String::new(),
            Masking::Kept(mask) => format!("{{{}}}", self.reg(mask, Size::Quad)),
            Masking::Zeroed(mask) => format!("{{{}}}{{z}}", self.reg(mask, Size::Quad)),
        }
    }

    fn indexed(&self, out: &mut Formatter, inst: &Inst, parts: &Parts) -> fmt::Result {
        let Inst::Indexed {
            op,
            dst,
            data,
            mask,
            base,
            indices,
            ..
        } = *inst
        else {
            unreachable!("{inst:?} is no gather or scatter");
        };
        let row = op.row();
        let name = |reg, letter| self.vector_operand(reg, letter, op.length());
        let [index_letter, data_letter] = match dst {
            Some(_) => [row.sources[3], row.result],
            None => [row.sources[1], row.sources[2]],
        };
        let base = self.reg(base, Size::Quad);
        let memory = format!("({base},{},{})", name(indices, index_letter), op.immediate);
        let mut vector = name(data, data_letter);
        if let Some(dst) = dst
            && dst != data
        {
            vector = format!("{vector} -> {}", name(dst, data_letter));
        }
        write!(out, "{} ", row.mnemonic(Encoding::Vex))?;
        if parts.masking == Masking::None {
            return write!(out, "{}, {memory}, {vector}", name(mask, data_letter));
        }
        let masking = self.masking(Masking::Kept(mask));
        match dst {
            Some(_) => write!(out, "{memory}, {vector}{masking}"),
            None => write!(out, "{vector}, {memory}{masking}"),
        }
    }

    fn vector_operand(&self, reg: Reg, letter: u8, length: u32) -> String {
        let size = match letter {
            b'b' => Size::Byte,
            b'w' => Size::Word,
            b'r' => Size::Long,
            _ => Size::Quad,
        };
        if reg.is_virtual() || reg.class() == Class::General {
            return self.reg(reg, size).to_string();
        }
        let family = match Row::size_of(letter, length) {
            None => "k",
            Some(16) => "xmm",
            Some(32) => "ymm",
            Some(_) => "zmm",
        };
        format!("%{family}{}", reg.position())
    }
}
