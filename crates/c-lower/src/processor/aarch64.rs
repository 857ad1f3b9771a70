//! AArch64's builtins and asm constraints.

use quad_c_frontend::builtin::{Machine, Rounding};
use quad_ir::{AsmOperand, Conversion, Op, Type, Value};
use quad_target::aarch64::logical_immediate;

use super::{AsmLetters, PairExchange, instruction, statement};
use crate::emit::{Emitter, Operand};

pub const ASM_LETTERS: AsmLetters = AsmLetters {
    immediates: &[
        ('I', 0, 0xff_f000),
        ('J', -0xff_f000, 0),
        ('K', i32::MIN as i64, u32::MAX as i64),
        ('L', i64::MIN, i64::MAX),
        ('M', i32::MIN as i64, u32::MAX as i64),
        ('N', i64::MIN, i64::MAX),
        ('Z', 0, 0),
        ('S', 1, 0),
        ('g', i64::MIN, i64::MAX),
        ('i', i64::MIN, i64::MAX),
        ('n', i64::MIN, i64::MAX),
        ('X', i64::MIN, i64::MAX),
    ],
    has_shape,
    memory: &['m', 'o', 'V', 'Q', 'g', 'X'],
    usual_immediates: i64::MIN..=i64::MAX,
    bare_modifiers: &['c'],
};

/// The constants of `add`, of `and` and of `mov`, each at 32 bits and at 64.
fn has_shape(letter: char, value: i64) -> bool {
    let width = if matches!(letter, 'K' | 'M') { 32 } else { 64 };
    let mask = u64::MAX >> (64 - width);
    let bits = value as u64 & mask;
    let is_one_part = |bits: u64| (0..4).any(|part| bits & !(0xffff << (16 * part)) == 0);
    let is_logical = logical_immediate(bits, width).is_some();
    match letter {
        'I' | 'J' => value.abs() < 0x1000 || value & 0xfff == 0,
        'K' | 'L' => is_logical,
        'M' | 'N' => is_logical || is_one_part(bits) || is_one_part(!bits & mask),
        _ => true,
    }
}

const CALLEE_SAVED: [&str; 18] = [
    "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "d8", "d9", "d10", "d11",
    "d12", "d13", "d14", "d15",
];

pub fn builtin(out: &mut Emitter, builtin: Machine, arguments: &[Operand]) -> Value {
    match builtin {
        Machine::ThreadPointer => return read(out, "tpidr_el0", Type::Ptr),
        Machine::ReadFloatControl => return read(out, "fpcr", Type::I32),
        Machine::ReadFloatStatus => return read(out, "fpsr", Type::I32),
        Machine::WriteFloatControl => write(out, "fpcr", arguments[0].value),
        Machine::WriteFloatStatus => write(out, "fpsr", arguments[0].value),
        Machine::SaveRegisters => _ = instruction(out, "", &[], &CALLEE_SAVED),
        Machine::ClearCache => {
            let range = [arguments[0].value, arguments[1].value];
            out.call_library("__clear_cache", &range, Type::Void);
        }
        _ => unreachable!("{builtin:?} is another processor's"),
    }
    out.nothing()
}

fn read(out: &mut Emitter, register: &str, ty: Type) -> Value {
    let of = instruction(out, &format!("mrs %0, {register}"), &[("r", ty)], &[]);
    out.builder.emit(Op::Output { of, index: 0 }, ty)
}

fn input() -> AsmOperand {
    AsmOperand::Input {
        constraint: "r".into(),
    }
}

fn write(out: &mut Emitter, register: &str, value: Value) {
    let value = out.builder.resize(value, Type::I64, Conversion::ZeroExtend);
    statement(
        out,
        &format!("msr {register}, %0"),
        vec![input()],
        &[value],
        &["memory"],
    );
}

pub fn round(out: &mut Emitter, rounding: Rounding, number: Value) -> Value {
    let mnemonic = match rounding {
        Rounding::Down => "frintm",
        Rounding::Up => "frintp",
        Rounding::TowardsZero => "frintz",
        Rounding::Current => "frintx",
    };
    let ty = out.builder.ty(number);
    let size = if ty == Type::F32 { 's' } else { 'd' };
    let output = AsmOperand::Output {
        constraint: "w".into(),
        ty,
        is_early_clobber: false,
    };
    let operands = vec![
        output,
        AsmOperand::Input {
            constraint: "w".into(),
        },
    ];
    let of = statement(
        out,
        &format!("{mnemonic} %{size}0, %{size}1"),
        operands,
        &[number],
        &[],
    );
    // Only the current mode can change between two roundings.
    if let Op::Asm { asm, .. } = out.builder.function.op(of) {
        out.builder.function.asms[asm].is_volatile = rounding == Rounding::Current;
    }
    out.builder.emit(Op::Output { of, index: 0 }, ty)
}

/// Two halves are read at once only if the store after them succeeds. So a pair that does not match is written back.
pub fn exchange_pair(out: &mut Emitter, exchange: PairExchange) -> Value {
    let template = "1: ldaxp %0, %1, %3
        cmp %0, %4
        ccmp %1, %5, 0, eq
        csel x16, %6, %0, eq
        csel x17, %7, %1, eq
        stlxp %w2, x16, x17, %3
        cbnz %w2, 1b
        cset %w2, eq";
    let mut operands = Vec::from(
        [Type::I64, Type::I64, Type::I32].map(|ty| AsmOperand::Output {
            constraint: "r".into(),
            ty,
            is_early_clobber: true,
        }),
    );
    operands.extend([AsmOperand::Memory, input(), input(), input(), input()]);
    statement(
        out,
        template,
        operands,
        &exchange,
        &["x16", "x17", "cc", "memory"],
    )
}
