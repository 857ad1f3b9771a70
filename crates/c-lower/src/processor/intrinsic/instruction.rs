//! The steps of a recipe that are instructions of the processor.

use quad_ir::machine::{self, Instruction, Rounding};
use quad_ir::vector::VectorOp;
use quad_ir::{BinaryOp, Conversion, Op, Type, Value};
use quad_target::Feature;

use super::{Cook, Cooked};

/// The instructions that are ordinary operations of the IR, which the optimiser and the checks understand.
#[rustfmt::skip]
const ORDINARY: &[(&str, BinaryOp, Type)] = {
    use {BinaryOp::*, Type::*};
    &[
        ("paddb", Add, I8), ("paddw", Add, I16), ("paddd", Add, I32), ("paddq", Add, I64),
        ("psubb", Sub, I8), ("psubw", Sub, I16), ("psubd", Sub, I32), ("psubq", Sub, I64),
        ("pmullw", Mul, I16), ("pand", And, I64), ("por", Or, I64), ("pxor", Xor, I64),
        ("addps", FAdd, F32), ("subps", FSub, F32), ("mulps", FMul, F32), ("divps", FDiv, F32),
        ("addpd", FAdd, F64), ("subpd", FSub, F64), ("mulpd", FMul, F64), ("divpd", FDiv, F64),
    ]
};

pub(super) fn vector_type(size: u32) -> Type {
    Type::vector_of_size(size.max(16).into()).expect("it is the size of a register")
}

impl Cook<'_, '_> {
    /// Applies the first of the instructions `x|y` that the function's target has.
    pub(super) fn instruction(&mut self, names: &str, arguments: &[Value]) -> Cooked {
        let mut outcome = Err(None);
        for name in names.split('|') {
            match self.choose(name, arguments) {
                Ok((instruction, length)) => return self.apply(instruction, length, arguments),
                Err(None) => {}
                Err(lacking) => outcome = Err(lacking),
            }
        }
        outcome
    }

    pub(super) fn has_instruction(&self, name: &str, arguments: &[Value]) -> bool {
        self.choose(name, arguments).is_ok()
    }

    /// The instruction with its rounding, and the length of its vectors.
    fn choose(&self, name: &str, arguments: &[Value]) -> Cooked<(Instruction, u32)> {
        let plain =
            Instruction::named(name).unwrap_or_else(|| panic!("no instruction is called '{name}'"));
        let row = plain.row();
        let mut length = None;
        for (letter, &argument) in plain.letters().zip(arguments) {
            if letter == b'v' {
                length = length.max(Some(self.ty(argument).size().max(16)));
            }
        }
        let is_as_wide_as_the_call = row.result == b'v';
        let length = length.unwrap_or(if is_as_wide_as_the_call {
            self.intrinsic.width()
        } else {
            16
        });
        // These are the values of `_MM_FROUND_CUR_DIRECTION` and `_MM_FROUND_NO_EXC`.
        let rounding = match self.rounding {
            Some(bits) if row.has(b'e') && bits & 4 == 0 => {
                Rounding::ALL[Rounding::Nearest as usize + (bits & 3) as usize]
            }
            Some(bits) if row.has(b's') && bits & 8 != 0 => Rounding::Quiet,
            _ => Rounding::Current,
        };
        row.encoding(length, rounding != Rounding::Current, self.features())?;
        Ok((Instruction::new(plain.id(), rounding), length))
    }

    fn apply(&mut self, instruction: Instruction, length: u32, arguments: &[Value]) -> Cooked {
        let mut operands = Vec::new();
        for (letter, &argument) in instruction.letters().zip(arguments) {
            operands.push(self.coerce(argument, machine::operand_type(letter, length))?);
        }
        let ty = instruction.result_type(length);
        let row = instruction.row();
        if instruction.rounding() == Rounding::Current
            && let Some(&(_, op, lane)) = ORDINARY.iter().find(|known| known.0 == row.name)
        {
            let op = VectorOp::Binary(op).on(lane, &operands);
            return Ok(self.out.builder.emit(op, ty));
        }
        let mut immediate = 0;
        if instruction.has_immediate() {
            immediate = self.constant(arguments[operands.len()]) as u8;
        }
        Ok(self
            .out
            .builder
            .emit(instruction.on(&operands, immediate), ty))
    }

    pub(super) fn with_immediate(
        &mut self,
        name: &str,
        arguments: &[Value],
        immediate: i64,
    ) -> Cooked {
        let immediate = self.integer(immediate);
        self.instruction(name, &[arguments, &[immediate]].concat())
    }

    /// The same low bits in another type. Only an integer is extended with zeros.
    pub(super) fn coerce(&mut self, value: Value, to: Type) -> Cooked {
        let from = self.ty(value);
        if from == to {
            return Ok(value);
        }
        if let Some(bits) = self.out.builder.function.constant(value) {
            return Ok(self.out.builder.constant(to, bits));
        }
        match (from, to) {
            // An `__m64` need not pass through a general register.
            (Type::I64, _) if let Some(short) = self.short_vector_of(value) => {
                let vector = self.instruction("movq", &[short])?;
                self.coerce(vector, to)
            }
            (Type::I64, Type::V64) => Ok(self.out.builder.convert(Conversion::Bitcast, value, to)),
            (Type::I64, _) => {
                let vector = self.instruction("movq.in", &[value])?;
                self.coerce(vector, to)
            }
            (_, Type::I64) => self.instruction("movq.out", &[value]),
            _ => {
                let cast = Instruction::named("cast").expect("the table has this row");
                Ok(self.out.builder.emit(cast.on(&[value], 0), to))
            }
        }
    }

    /// The vector whose bits an integer is.
    fn short_vector_of(&self, integer: Value) -> Option<Value> {
        match self.out.builder.function.op(integer) {
            Op::Convert { operand, .. } if self.ty(operand) == Type::V64 => Some(operand),
            _ => None,
        }
    }

    pub(super) fn bitwise(&mut self, op: BinaryOp, left: Value, right: Value) -> Cooked {
        let ty = if self.ty(left).is_vector() {
            self.ty(left)
        } else {
            self.ty(right)
        };
        if !ty.is_vector() {
            return Ok(self.out.builder.binary(op, left, right));
        }
        let left = self.coerce(left, ty)?;
        let right = self.coerce(right, ty)?;
        Ok(self
            .out
            .builder
            .emit(VectorOp::Binary(op).on(Type::I64, &[left, right]), ty))
    }

    /// A shift of every lane by one count, which need not be constant.
    pub(super) fn shift(&mut self, name: &str, vector: Value, count: Value) -> Cooked {
        let count = self
            .out
            .builder
            .binary_with(BinaryOp::And, count, u32::MAX.into());
        match self.out.known(count) {
            Some(count) => self.with_immediate(&format!("{name}.i"), &[vector], count.min(255)),
            None => self.instruction(name, &[vector, count]),
        }
    }

    /// The lanes of `new` whose bits are set in `mask`, and the others of `old`.
    pub(super) fn blend(&mut self, old: Value, mask: Value, new: Value) -> Cooked {
        let ty = self.ty(new);
        let lane = self.intrinsic.lane_size();
        let name = format!("movdqu{}", 8 * lane);
        let old = self.coerce(old, ty)?;
        if self.has_instruction(&name, &[old, mask, new]) {
            return self.instruction(&name, &[old, mask, new]);
        }
        // AVX-512's foundation has masked instructions with short results, though it cannot blend those.
        if self.intrinsic.width() < 64
            && self.intrinsic.lane_count() > 1
            && !self.features().has(Feature::Avx512vl)
        {
            return Err(Some(Feature::Avx512vl));
        }
        if lane >= 4 || self.features().has(Feature::Avx512bw) {
            let whole = self.coerce(new, Type::V512)?;
            let blended = self.instruction(&name, &[old, mask, whole])?;
            return self.coerce(blended, ty);
        }
        if ty.size() / lane > 16 {
            return Err(Some(Feature::Avx512bw));
        }
        let [zeros, ones] = [0, -1].map(|word| self.repeated(word, 64));
        let chosen = self.instruction("movdqu32", &[zeros, mask, ones])?;
        let chosen = self.instruction(if lane == 1 { "pmovdb" } else { "pmovdw" }, &[chosen])?;
        let changes = self.bitwise(BinaryOp::Xor, old, new)?;
        let changes = self.bitwise(BinaryOp::And, changes, chosen)?;
        self.bitwise(BinaryOp::Xor, old, changes)
    }

    /// Combines the halves of 64 bytes, then the halves of that, and so on down to one lane. For floats, the order is gcc's.
    pub(super) fn reduce(&mut self, step: &str, mut vector: Value) -> Cooked {
        for distance in [32, 16, 8, 4] {
            if distance < self.intrinsic.lane_size() {
                break;
            }
            let upper = match distance {
                32 => self.with_immediate("shufi64x2", &[vector, vector], 0x4e)?,
                16 => self.with_immediate("shufi64x2", &[vector, vector], 0xb1)?,
                8 => self.with_immediate("pshufd", &[vector], 0x4e)?,
                _ => self.with_immediate("pshufd", &[vector], 0xb1)?,
            };
            let pair = if distance >= 16 {
                [upper, vector]
            } else {
                [vector, upper]
            };
            vector = self.step(step, &pair)?;
        }
        Ok(vector)
    }
}
