//! Instructions of the processor that the IR has no operation of its own for.
//!
//! Each names a row of the target's table, which says what it takes and gives. A general register is an `i64`, and a mask
//! is a `mask` or an `i64`. The length of its vectors is that of the longest among the operands and the result.
//!
//! ```text
//! %r: v256 = machine.pshufd %a, 27
//! ```

use quad_base::named_enum;
use quad_target::x86_64::instructions::{Row, RowId};

use crate::{BinaryOp, Function, Op, Type, Value};

named_enum! {
    /// What one instruction does in place of following the floating-point environment. All but the first raise nothing.
    pub enum Rounding {
        Current = "current",
        Quiet = "sae",
        Nearest = "rn",
        Down = "rd",
        Up = "ru",
        TowardsZero = "rz",
    }
}

/// A row and a rounding. It repeats the two facts of the row that every pass asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction(u16);

impl Instruction {
    pub fn new(id: RowId, rounding: Rounding) -> Instruction {
        let row = id.row();
        let count = match row.sources.len() as u16 {
            _ if row.is_indexed() => 0,
            sources => sources + u16::from(row.result == b'p'),
        };
        let touches_memory = u16::from(row.touches_memory());
        Instruction(id.0 | (rounding as u16) << 10 | count << 13 | touches_memory << 15)
    }

    pub fn id(self) -> RowId {
        RowId(self.0 & 0x3ff)
    }

    pub fn row(self) -> &'static Row {
        self.id().row()
    }

    pub fn rounding(self) -> Rounding {
        Rounding::ALL[usize::from(self.0 >> 10 & 7)]
    }

    /// How many operands an [`Op::Machine`] has.
    #[inline]
    pub fn operand_count(self) -> usize {
        usize::from(self.0 >> 13 & 3)
    }

    /// Then it may read or write any bytes of a vector at its address.
    #[inline]
    pub fn touches_memory(self) -> bool {
        self.0 >> 15 != 0
    }

    pub fn has_immediate(self) -> bool {
        self.row().has(b'i') || self.row().result == b'f'
    }

    pub fn may_raise(self) -> bool {
        let raises = b"est".iter().any(|&flag| self.row().has(flag));
        raises && self.rounding() == Rounding::Current
    }

    /// The letter of the row's shape for each operand.
    pub fn letters(self) -> impl Iterator<Item = u8> {
        let row = self.row();
        let address = (row.result == b'p').then_some(b'p');
        address.into_iter().chain(row.sources.iter().copied())
    }

    pub fn result_type(self, length: u32) -> Type {
        match self.row().result {
            b'p' => Type::Void,
            letter => operand_type(letter, length),
        }
    }

    /// Every instruction, with each rounding that it takes.
    pub fn all() -> Vec<Instruction> {
        let mut all = Vec::new();
        for id in RowId::all() {
            let roundings = match (id.row().has(b'e'), id.row().has(b's')) {
                (true, _) => &[&Rounding::ALL[..1], &Rounding::ALL[2..]].concat(),
                (_, true) => &Rounding::ALL[..2],
                _ => &Rounding::ALL[..1],
            };
            all.extend(roundings.iter().map(|&it| Instruction::new(id, it)));
        }
        all
    }

    /// The operation, which takes as many of `operands` as the row has.
    pub fn on(self, given: &[Value], immediate: u8) -> Op {
        let mut operands = [Value::new(0); 3];
        operands[..given.len()].copy_from_slice(given);
        Op::Machine {
            instruction: self,
            immediate,
            operands,
        }
    }

    /// The instruction that does `op` to each lane.
    pub fn for_lanes(op: BinaryOp, lane: Type) -> Option<Instruction> {
        use BinaryOp::*;
        let stem = match op {
            Add => "padd",
            Sub => "psub",
            Mul => "pmull",
            And => "pand",
            Or => "por",
            Xor => "pxor",
            FAdd => "add",
            FSub => "sub",
            FMul => "mul",
            FDiv => "div",
            _ => return None,
        };
        let suffix = match lane {
            _ if matches!(op, And | Or | Xor) => "",
            Type::I8 => "b",
            Type::I16 => "w",
            Type::I32 => "d",
            Type::I64 => "q",
            Type::F32 => "ps",
            Type::F64 => "pd",
            _ => return None,
        };
        Instruction::named(&[stem, suffix].concat())
    }

    pub fn named(name: &str) -> Option<Instruction> {
        Some(Instruction::new(RowId::named(name)?, Rounding::Current))
    }
}

/// The type of an operand with this letter of a shape. A mask has it until the optimiser makes it a `mask`.
pub fn operand_type(letter: u8, length: u32) -> Type {
    match Row::size_of(letter, length) {
        Some(size) => Type::vector_of_size(size.into()).expect("a length is that of a vector"),
        None if letter == b'p' => Type::Ptr,
        None => Type::I64,
    }
}

impl Function {
    /// The size of the longest vector that an instruction takes or gives, or 16 if it has none.
    pub fn vector_length(&self, value: Value) -> u32 {
        let mut length = self.ty(value).size().max(16);
        self.for_each_operand(value, |operand| {
            length = length.max(self.ty(operand).size())
        });
        length
    }
}
