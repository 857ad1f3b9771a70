//! x86-64's builtins and asm constraints.

use quad_c_frontend::builtin::{Machine, Rounding};
use quad_c_frontend::types::Ty;
use quad_ir::machine::Instruction;
use quad_ir::{Access, AsmOperand, BinaryOp, Comparison, Conversion, Op, Type, Value};
use quad_target::Feature;

use super::{AsmLetters, PairExchange, instruction, intrinsic, statement};
use crate::emit::{Emitter, Operand, bit_field};
use crate::microsoft;

pub const ASM_LETTERS: AsmLetters = AsmLetters {
    immediates: &[
        ('I', 0, 31),
        ('J', 0, 63),
        ('K', -128, 127),
        ('L', 0xff, 0xffff_ffff),
        ('M', 0, 3),
        ('N', 0, 255),
        ('O', 0, 127),
        ('Z', 0, u32::MAX as i64),
        ('e', i32::MIN as i64, i32::MAX as i64),
        ('g', i32::MIN as i64, i32::MAX as i64),
        ('i', i64::MIN, i64::MAX),
        ('n', i64::MIN, i64::MAX),
        ('X', i64::MIN, i64::MAX),
    ],
    has_shape: |_, _| true,
    memory: &['m', 'o', 'V', 'g', 'X'],
    usual_immediates: i32::MIN as i64..=i32::MAX as i64,
    bare_modifiers: &['c', 'P', 'p'],
};

/// Where libgcc's `__cpu_model` has its word of features.
const FEATURES_OFFSET: i32 = 12;

pub fn builtin(out: &mut Emitter, builtin: Machine, arguments: &[Operand], ty: Ty) -> Value {
    match builtin {
        Machine::Intrinsic(which) => intrinsic::emit(out, which, arguments, ty),
        Machine::Pause => barrier(out, "pause"),
        Machine::LoadFence => barrier(out, "lfence"),
        Machine::StoreFence => barrier(out, "sfence"),
        Machine::FullFence => barrier(out, "mfence"),
        Machine::ReadFloatControl => {
            let word = out.temporary(ty);
            statement(
                out,
                "stmxcsr %0",
                vec![AsmOperand::Memory],
                &[word],
                &["memory"],
            );
            out.builder.load(Type::I32, word, 0, Access::PLAIN)
        }
        Machine::WriteFloatControl => {
            let word = out.spill(arguments[0].value, arguments[0].ty);
            statement(
                out,
                "ldmxcsr %0",
                vec![AsmOperand::Memory],
                &[word],
                &["memory"],
            );
            out.nothing()
        }
        Machine::SaveRegisters => {
            instruction(out, "", &[], &["rbx", "r12", "r13", "r14", "r15"]);
            out.nothing()
        }
        Machine::ThreadPointer => {
            let of = instruction(out, "movq %%fs:0, %0", &[("r", Type::Ptr)], &[]);
            out.builder.emit(Op::Output { of, index: 0 }, Type::Ptr)
        }
        Machine::Timestamp => {
            let of = instruction(out, "rdtsc", &[("a", Type::I32), ("d", Type::I32)], &[]);
            let builder = &mut out.builder;
            let low = builder.emit(Op::Output { of, index: 0 }, Type::I32);
            let high = builder.emit(Op::Output { of, index: 1 }, Type::I32);
            let low = builder.resize(low, Type::I64, Conversion::ZeroExtend);
            let high = builder.resize(high, Type::I64, Conversion::ZeroExtend);
            let high = builder.binary_with(BinaryOp::Shl, high, 32);
            builder.binary(BinaryOp::Or, high, low)
        }
        Machine::StartMicrosoftList => microsoft::start_list(out, arguments[0].value),
        Machine::NextInMicrosoftList => microsoft::next_in_list(out, arguments[0].value, ty),
        Machine::DetectProcessor => out.call_library("__cpu_indicator_init", &[], Type::I32),
        Machine::IsModel { offset, value } => {
            let model = out.library_symbol("__cpu_model");
            let word = out
                .builder
                .load(Type::I32, model, offset.into(), Access::PLAIN);
            out.builder
                .compare_with(Comparison::Equal, word, value.into())
        }
        // The features that did not fit in the first word have an array of their own.
        Machine::HasFeature(bit @ 32..) => {
            let words = out.library_symbol("__cpu_features2");
            let offset = 4 * (i32::from(bit) / 32 - 1);
            let features = out.builder.load(Type::I32, words, offset, Access::PLAIN);
            bit_field::extract(&mut out.builder, features, (bit % 32).into(), 1, false)
        }
        Machine::HasFeature(bit) => {
            let model = out.library_symbol("__cpu_model");
            let builder = &mut out.builder;
            let features = builder.load(Type::I32, model, FEATURES_OFFSET, Access::PLAIN);
            bit_field::extract(builder, features, bit.into(), 1, false)
        }
        _ => unreachable!("{builtin:?} is another processor's"),
    }
}

fn barrier(out: &mut Emitter, mnemonic: &str) -> Value {
    instruction(out, mnemonic, &[], &["memory"]);
    out.nothing()
}

pub fn exchange_pair(out: &mut Emitter, exchange: PairExchange) -> Value {
    let output = |constraint: &str, ty| AsmOperand::Output {
        constraint: constraint.into(),
        ty,
        is_early_clobber: false,
    };
    let input = |constraint: &str| AsmOperand::Input {
        constraint: constraint.into(),
    };
    let operands = vec![
        output("a", Type::I64),
        output("d", Type::I64),
        output("@ccz", Type::I32),
        AsmOperand::Memory,
        AsmOperand::Tied(0),
        AsmOperand::Tied(1),
        input("b"),
        input("c"),
    ];
    statement(out, "lock cmpxchg16b %3", operands, &exchange, &["memory"])
}

pub fn round(out: &mut Emitter, rounding: Rounding, number: Value) -> Option<Value> {
    if !out.options.target.features.has(Feature::Sse41) {
        return None;
    }
    // Adding 8 keeps it from reporting an inexact result.
    let mode = match rounding {
        Rounding::Down => 9,
        Rounding::Up => 10,
        Rounding::TowardsZero => 11,
        Rounding::Current => 4,
    };
    let format = out.builder.ty(number);
    let round = Instruction::named(if format == Type::F32 {
        "roundss"
    } else {
        "roundsd"
    })?;
    let cast = Instruction::named("cast")?;
    let vector = out.builder.emit(cast.on(&[number], 0), Type::V128);
    let whole = out
        .builder
        .emit(round.on(&[vector, vector], mode), Type::V128);
    Some(out.builder.emit(cast.on(&[whole], 0), format))
}
