//! Operations on vectors, and the IR's `machine` operations: each is a row of the table of instructions.

use quad_ir::machine::{Instruction, Rounding};
use quad_ir::{BinaryOp, Op, Type, Value};
use quad_target::Feature;
use quad_target::x86_64::instructions::Encoding;

use super::Selector;
use crate::machine::register::{Class, Reg};
use crate::machine::select::pattern::Fusion;
use crate::x64::inst::{Inst, Operand};
use crate::x64::opcode::Condition;
use crate::x64::vector::{Masking, VectorOp};

/// An instruction whose operands are still values of the IR.
#[derive(Clone, Copy)]
struct Choice {
    instruction: Instruction,
    immediate: u8,
    operands: [Value; 3],
    length: u32,
}

/// The mask of an instruction, and the value that gives the other lanes.
#[derive(Clone, Copy)]
struct Mask {
    bits: Value,
    old: Option<Value>,
}

impl Selector<'_> {
    pub(super) fn has(&self, feature: Feature) -> bool {
        self.options.target.features.has(feature)
    }

    fn choice(&self, value: Value) -> Option<Choice> {
        let length = self.function.vector_length(value);
        let (instruction, immediate, operands) = match self.op(value) {
            Op::Machine {
                instruction,
                immediate,
                operands,
            } => (instruction, immediate, operands),
            Op::Vector {
                op: quad_ir::vector::VectorOp::Binary(op),
                lane,
                operands: [left, right, _],
            } => {
                let instruction = match op {
                    // AVX has only the floats' forms of these.
                    BinaryOp::And | BinaryOp::Or | BinaryOp::Xor
                        if length == 32 && !self.has(Feature::Avx2) =>
                    {
                        Instruction::named(&format!("{}ps", op.name()))?
                    }
                    _ => Instruction::for_lanes(op, lane)?,
                };
                (instruction, 0, [left, right, right])
            }
            _ => return None,
        };
        Some(Choice {
            instruction,
            immediate,
            operands,
            length,
        })
    }

    /// Makes `a * b + c` and its like one instruction, and says whether it could.
    pub(super) fn fuse(&mut self, value: Value) -> bool {
        let Some(fusion) = self.fusion(value) else {
            return false;
        };
        let Fusion { lane, operands, .. } = fusion;
        let stem = match (fusion.negates_product, fusion.negates_addend) {
            (true, _) => "fnmadd",
            (_, true) => "fmsub",
            _ => "fmadd",
        };
        let count = if self.ty(value).is_vector() { 'p' } else { 's' };
        let precision = if lane == Type::F32 { 's' } else { 'd' };
        let instruction = Instruction::named(&format!("{stem}231{count}{precision}"))
            .expect("the table has this row");
        let length = self.function.vector_length(value);
        if instruction
            .row()
            .encoding(length, false, self.options.target.features)
            .is_err()
        {
            return false;
        }
        self.emit_choice(
            value,
            Choice {
                instruction,
                immediate: 0,
                operands,
                length,
            },
            None,
        );
        true
    }

    pub(super) fn vector(&mut self, value: Value) {
        if self.fuse(value) {
            return;
        }
        let Some(mut choice) = self.choice(value) else {
            return self.unsupported("vector", self.ty(value));
        };
        let row = choice.instruction.row();
        if row.name == "cast" {
            return self.copy(value, choice.operands[0]);
        }
        choice = self.with_constant_count(choice).unwrap_or(choice);
        let [first, bits, last] = choice.operands;
        let mut mask = None;
        if row.name.starts_with("kand") {
            for (made, bits) in [(first, bits), (bits, first)] {
                if let Some(comparison) = self.maskable_comparison(made) {
                    return self.emit_choice(value, comparison, Some(Mask { bits, old: None }));
                }
            }
        } else if row.has(b'M') && row.result == b'p' {
            mask = Some(Mask { bits, old: None });
            choice.operands = [first, last, last];
        } else if row.has(b'M') {
            let is_zero = self.function.constant(first) == Some(0);
            let old = if is_zero { None } else { Some(first) };
            mask = Some(Mask { bits, old });
            choice.operands = [last; 3];
            choice = self.maskable(choice, old).unwrap_or(choice);
        }
        self.emit_choice(value, choice, mask);
    }

    /// A shift by a count in a register, as one by an immediate, if the count has turned out to be constant.
    fn with_constant_count(&self, shift: Choice) -> Option<Choice> {
        let row = shift.instruction.row();
        if row.sources != b"vx" {
            return None;
        }
        let Op::Machine {
            instruction,
            operands,
            ..
        } = self.op(shift.operands[1])
        else {
            return None;
        };
        if instruction.row().name != "movq.in" {
            return None;
        }
        let count = self.function.integer(operands[0])? as u64;
        let instruction = Instruction::named(&format!("{}.i", row.name))?;
        Some(Choice {
            instruction,
            immediate: count.min(255) as u8,
            ..shift
        })
    }

    /// The instruction that makes the source of a masked move, if it can take the mask itself.
    fn maskable(&self, blend: Choice, old: Option<Value>) -> Option<Choice> {
        let bits: u32 = blend
            .instruction
            .row()
            .name
            .strip_prefix("movdqu")?
            .parse()
            .ok()?;
        self.foldable(blend.operands[0])?;
        let inner = self.choice(blend.operands[0])?;
        let row = inner.instruction.row();
        let overwrites_another =
            row.sources.len() == 3 && old.is_some_and(|old| old != inner.operands[0]);
        let has_encoding = row
            .encoding(inner.length, true, self.options.target.features)
            .is_ok();
        let has_same_lanes = row.is_maskable() && row.lane == Some(bits / 8);
        (has_same_lanes && has_encoding && !overwrites_another).then_some(inner)
    }

    /// The comparison that makes a mask, if it can take another mask itself.
    fn maskable_comparison(&self, mask: Value) -> Option<Choice> {
        self.foldable(mask)?;
        let choice = self.choice(mask)?;
        let row = choice.instruction.row();
        (row.result == b'k' && row.is_maskable()).then_some(choice)
    }

    fn emit_choice(&mut self, value: Value, choice: Choice, mask: Option<Mask>) {
        let Choice {
            instruction,
            mut operands,
            length,
            ..
        } = choice;
        let row = instruction.row();
        let needs_evex = mask.is_some() || instruction.rounding() != Rounding::Current;
        let Ok(encoding) = row.encoding(length, needs_evex, self.options.target.features) else {
            return self.unsupported(&row.name, self.ty(value));
        };
        let is_legacy = encoding == Encoding::Legacy;
        let op = VectorOp::new(instruction, length, is_legacy, choice.immediate);
        let count = instruction.operand_count()
            - usize::from(row.has(b'M')) * if row.result == b'p' { 1 } else { 2 };
        let prefers_swap =
            self.foldable_load(operands[0]).is_some() || is_legacy && !self.dies(operands[0]);
        if row.has(b'R') || row.has(b'c') && prefers_swap {
            operands.swap(0, 1);
        }
        let dst = match row.result {
            b'p' | b'f' => None,
            b'k' if self.ty(value) != Type::Mask => Some(self.code.new_reg(Class::Mask)),
            _ => Some(self.result(value)),
        };
        let inst = match operands[..count] {
            [address, source] if row.result == b'p' && mask.is_none() => {
                let right = self.address(address, 0).into();
                Inst::Vector {
                    op,
                    dst,
                    left: Some(self.source_reg(source, row.sources[0])),
                    right,
                }
            }
            [source] if is_legacy && row.extension.is_some() => Inst::Vector {
                op,
                dst,
                left: Some(self.reg(source)),
                right: Operand::Immediate(0),
            },
            [ref first @ .., last] if count < 3 && mask.is_none() => {
                let left = first
                    .first()
                    .map(|&left| self.source_reg(left, row.sources[0]));
                let right = if row.touches_memory() {
                    self.address(last, 0).into()
                } else {
                    self.vector_source(last, op)
                };
                Inst::Vector {
                    op,
                    dst,
                    left,
                    right,
                }
            }
            ref sources => self.of_three(op, dst, sources, mask),
        };
        self.emit(inst);
        if let (b'k', Type::I64, Some(mask)) = (row.result, self.ty(value), dst) {
            let dst = self.result(value);
            self.move_from_mask(dst, mask);
        } else if row.result == b'f' {
            let dst = self.result(value);
            self.set(Condition::ALL[usize::from(choice.immediate & 15)], dst);
        }
    }

    /// An instruction with three sources, or with a mask.
    fn of_three(
        &mut self,
        op: VectorOp,
        dst: Option<Reg>,
        sources: &[Value],
        mask: Option<Mask>,
    ) -> Inst {
        let row = op.row();
        let old = mask.and_then(|mask| mask.old);
        let (third, left, right) = match *sources {
            [address, selector, source] if row.result == b'p' => {
                (Some(source), Some(selector), address)
            }
            [address, source] if row.result == b'p' => (Some(source), None, address),
            [left, right, selector] if row.has(b'B') => (Some(selector), Some(left), right),
            [first, left, right] => (Some(first), Some(left), right),
            [left, right] => (old, Some(left), right),
            _ => (old, None, sources[0]),
        };
        let third = third.map(|third| self.reg(third));
        let left = left.map(|left| self.reg(left));
        let right = self.reg(right);
        let mut masking = Masking::None;
        if let Some(mask) = mask {
            let bits = self.mask(mask.bits);
            masking = if old.is_some() || matches!(row.result, b'p' | b'k') {
                Masking::Kept(bits)
            } else {
                Masking::Zeroed(bits)
            };
        }
        Inst::VectorOf3 {
            op,
            masking,
            dst,
            third,
            left,
            right,
        }
    }

    /// The register for a source that has this letter in the row's shape.
    fn source_reg(&mut self, value: Value, letter: u8) -> Reg {
        if letter == b'k' {
            self.mask(value)
        } else {
            self.reg(value)
        }
    }

    /// SSE's encoding would fault on memory that is not aligned, so it gets a register.
    fn vector_source(&mut self, value: Value, op: VectorOp) -> Operand {
        if op.takes_memory()
            && !op.is_legacy()
            && let Some((address, offset)) = self.foldable_load(value)
        {
            return self.address(address, offset).into();
        }
        let sources = &op.row().sources;
        self.source_reg(value, sources[sources.len() - 1]).into()
    }

    /// A vector that holds `bits` in each sixteen of its bytes.
    pub(super) fn repeated_constant(&mut self, ty: Type, bits: u128) -> Reg {
        let address = self.literal(bits, ty.size());
        let dst = self.code.new_reg(Class::Vector);
        self.load_reg(ty, dst, address);
        dst
    }

    /// Emits a row that takes general registers, in its form for `ty`.
    pub(super) fn bit_instruction(
        &mut self,
        value: Value,
        stem: &str,
        sources: &[Value],
        immediate: u8,
    ) {
        let name = format!("{stem}.{}", self.ty(value).bits());
        let instruction = Instruction::named(&name).expect("the table has this row");
        let operands = [sources[0], sources[sources.len() - 1], sources[0]];
        self.emit_choice(
            value,
            Choice {
                instruction,
                immediate,
                operands,
                length: 16,
            },
            None,
        );
    }
}
