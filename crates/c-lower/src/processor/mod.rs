//! What belongs to one processor: its builtins, and the letters of its asm constraints. Each has a file here.

mod intrinsic;
mod x86_64;

use quad_c_frontend::builtin::Machine;
use quad_c_frontend::types::Ty;

use quad_ir::{AsmOperand, InlineAsm, Op, Type, Value};
use quad_target::{Feature, Processor, Target};

use crate::emit::{Emitter, Operand};

/// What the letters in an asm statement mean. One that is not listed names registers.
pub struct AsmLetters {
    /// Those that allow an integer constant, with its range.
    pub immediates: &'static [(char, i64, i64)],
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
    }
}

pub fn builtin(out: &mut Emitter, builtin: Machine, arguments: &[Operand], ty: Ty) -> Value {
    match out.options.target.processor {
        Processor::X86_64 => x86_64::builtin(out, builtin, arguments, ty),
    }
}

pub fn can_exchange_pairs(out: &Emitter) -> bool {
    out.options.target.features.has(Feature::Cx16)
}

/// [`compare_exchange`](crate::emit::atomic::compare_exchange) for an `i128`.
pub fn compare_exchange_pair(
    out: &mut Emitter,
    address: Value,
    expected_at: Value,
    value: Value,
) -> Value {
    match out.options.target.processor {
        Processor::X86_64 => x86_64::compare_exchange_pair(out, address, expected_at, value),
    }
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
    let asm = out.builder.function.asms.push(InlineAsm {
        template: template.into(),
        operands: operands.collect(),
        clobbers: clobbers.iter().map(|&name| name.into()).collect(),
        is_volatile: true,
    });
    let operands = Default::default();
    out.builder.emit(Op::Asm { asm, operands }, Type::Void)
}
