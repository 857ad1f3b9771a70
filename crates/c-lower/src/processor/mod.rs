//! What belongs to one processor: its builtins, and the letters of its asm constraints. Each has a file here.

mod aarch64;
mod intrinsic;
mod x86_64;

use quad_c_frontend::builtin::{Machine, Rounding};
use quad_c_frontend::types::Ty;

use quad_ir::{Access, AsmOperand, BinaryOp, Conversion, InlineAsm, Likelihood, Op, Type, Value};
use quad_target::{Feature, Processor, Target};

use crate::emit::{Emitter, Operand};

/// What the letters in an asm statement mean. One that is not listed names registers.
pub struct AsmLetters {
    /// Those that allow an integer constant, with its range.
    pub immediates: &'static [(char, i64, i64)],
    /// Whether a constant in a letter's range also has the pattern of bits that it asks for.
    pub has_shape: fn(char, i64) -> bool,
    /// Those that allow an operand in memory.
    pub memory: &'static [char],
    /// The range of the constants that nearly every instruction takes.
    pub usual_immediates: std::ops::RangeInclusive<i64>,
    /// The modifiers that print an operand as a bare constant.
    pub bare_modifiers: &'static [char],
}

pub fn asm_letters(target: Target) -> &'static AsmLetters {
    match target.processor {
        Processor::X86_64 => &x86_64::ASM_LETTERS,
        Processor::Aarch64 => &aarch64::ASM_LETTERS,
    }
}

pub fn builtin(out: &mut Emitter, builtin: Machine, arguments: &[Operand], ty: Ty) -> Value {
    match out.options.target.processor {
        Processor::X86_64 => x86_64::builtin(out, builtin, arguments, ty),
        Processor::Aarch64 => aarch64::builtin(out, builtin, arguments),
    }
}

/// Rounds a `float` or a `double` to a whole number. Gives nothing if the processor has no such instruction, or if the number
/// is a constant, which is better folded.
pub fn round(out: &mut Emitter, rounding: Rounding, number: Value) -> Option<Value> {
    match out.options.target.processor {
        _ if out.builder.function.constant(number).is_some() => None,
        Processor::X86_64 => x86_64::round(out, rounding, number),
        Processor::Aarch64 => Some(aarch64::round(out, rounding, number)),
    }
}

pub fn can_exchange_pairs(out: &Emitter) -> bool {
    let target = out.options.target;
    match target.processor {
        Processor::X86_64 => target.features.has(Feature::Cx16),
        Processor::Aarch64 => true,
    }
}

/// The inputs of an asm statement that compares and exchanges a pair: the address, the expected halves, and the new ones. Its
/// outputs are the halves that it found, and whether they matched.
type PairExchange = [Value; 5];

/// [`compare_exchange`](crate::emit::atomic::compare_exchange) for an `i128`.
pub fn compare_exchange_pair(
    out: &mut Emitter,
    address: Value,
    expected_at: Value,
    value: Value,
) -> Value {
    let builder = &mut out.builder;
    let [old_low, old_high] =
        [0, 8].map(|offset| builder.load(Type::I64, expected_at, offset, Access::UNALIGNED));
    let high = builder.binary_with(BinaryOp::LShr, value, 64);
    let [low, high] =
        [value, high].map(|half| builder.resize(half, Type::I64, Conversion::Truncate));
    let exchange = [address, old_low, old_high, low, high];
    let of = match out.options.target.processor {
        Processor::X86_64 => x86_64::exchange_pair(out, exchange),
        Processor::Aarch64 => aarch64::exchange_pair(out, exchange),
    };
    let builder = &mut out.builder;
    let found = [0, 1].map(|index| builder.emit(Op::Output { of, index }, Type::I64));
    let matched = builder.emit(Op::Output { of, index: 2 }, Type::I32);

    let failed = builder.block();
    let end = builder.block();
    builder.branch(matched, Likelihood::Likely, end, failed);
    builder.start(failed);
    builder.store(found[0], expected_at, 0, Access::UNALIGNED);
    builder.store(found[1], expected_at, 8, Access::UNALIGNED);
    builder.start(end);
    matched
}

/// What is wrong with calling `name` in a function that lacks `feature`.
pub fn needs_feature(name: &str, feature: Feature) -> String {
    let feature = feature.name();
    format!("'{name}' needs '-m{feature}', or the attribute 'target(\"{feature}\")'")
}

/// An asm statement without inputs. Each output is a constraint and a type. Gives what [`Op::Output`] reads.
fn instruction(
    out: &mut Emitter,
    template: &str,
    outputs: &[(&str, Type)],
    clobbers: &[&str],
) -> Value {
    let operands = outputs.iter().map(|&(constraint, ty)| AsmOperand::Output {
        constraint: constraint.into(),
        ty,
        is_early_clobber: false,
    });
    statement(out, template, operands.collect(), &[], clobbers)
}

pub fn statement(
    out: &mut Emitter,
    template: &str,
    operands: Vec<AsmOperand>,
    inputs: &[Value],
    clobbers: &[&str],
) -> Value {
    let asm = out
        .builder
        .function
        .asms
        .push(InlineAsm::volatile(template, operands, clobbers));
    let operands = out.builder.list(inputs);
    out.builder.emit(Op::Asm { asm, operands }, Type::Void)
}
