//! The rules about the types of each operation's operands and result.

use super::{Rule, require};
use crate::machine::{self, Instruction};
use crate::{
    Access, AsmOperand, BinaryOp, Comparison, Conversion, Function, InlineAsm, Layout, Op,
    Ordering, Passing, Signature, Type, UnaryOp, Value,
};

/// The integers that division, shifts, bit counts and conversions to floats take.
fn is_wide_integer(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::I64 | Type::I128)
}

fn is_arithmetic_float(ty: Type) -> bool {
    ty.is_float() && ty != Type::F16
}

fn is_atomic(ty: Type) -> bool {
    ty.is_integer_or_pointer() && ty.size() <= 8
}

fn is_accessible(ty: Type, access: Access) -> bool {
    ty != Type::Void && (access.ordering == Ordering::Plain || ty.size() <= 8)
}

fn is_passable(ty: Type) -> bool {
    !matches!(ty, Type::Void | Type::I8 | Type::I16 | Type::Mask)
}

pub fn check_signature(signature: &Signature) -> Rule {
    require(
        signature
            .fixed_params
            .is_none_or(|fixed| fixed as usize <= signature.params.len()),
        "the fixed parameters must exist",
    )?;
    require(
        !signature
            .params
            .iter()
            .any(|param| matches!(param, Passing::Tuple(_))),
        "only a result may be a pair",
    )?;
    for param in &signature.params {
        check_passing(param)?;
    }
    if signature.result != Passing::Scalar(Type::Void) {
        check_passing(&signature.result)?;
    }
    Ok(())
}

fn check_passing(passing: &Passing) -> Rule {
    match passing {
        Passing::Scalar(ty) => require(
            is_passable(*ty),
            "an integer must be passed in at least 32 bits",
        ),
        Passing::Aggregate(layout) => check_layout(layout),
        Passing::Tuple(tuple) => require(
            tuple.as_slice().iter().all(|&ty| is_passable(ty)),
            "a tuple must hold scalars",
        ),
    }
}

fn check_layout(layout: &Layout) -> Rule {
    let has_room =
        |offset: u32, ty: Type| ty != Type::Void && offset.saturating_add(ty.size()) <= layout.size;
    require(
        layout.align.is_power_of_two(),
        "an alignment must be a power of two",
    )?;
    require(
        layout
            .fields
            .iter()
            .all(|field| has_room(field.offset, field.ty)),
        "a field must lie within its aggregate",
    )
}

pub fn check_instruction(function: &Function, value: Value) -> Rule {
    use Type::{I32, I64, Ptr, Void};
    let result = function.ty(value);
    let mut operands = Vec::new();
    function.for_each_operand(value, |operand| operands.push(function.ty(operand)));
    let is_well_typed = match (function.op(value), &operands[..]) {
        (Op::Output { of, index }, _) => output_type(function, of, index as usize) == Some(result),
        (Op::Unary { op, .. }, &[operand]) => operand == result && suits_unary(op, result),
        (Op::Binary { op, .. }, &[left, right]) => {
            let right_suits = if op.is_shift() {
                right.is_integer() && right.size() <= 8
            } else {
                right == result
            };
            left == result && right_suits && suits_binary(op, result)
        }
        (Op::Vector { op, lane, .. }, _) => op.suits(lane, &operands, result),
        (Op::Machine { instruction, .. }, _) => suits_machine(
            instruction,
            &operands,
            result,
            function.vector_length(value),
        ),
        (
            Op::Indexed {
                instruction, scale, ..
            },
            _,
        ) => {
            let length = function.vector_length(value);
            matches!(scale, 1 | 2 | 4 | 8) && suits_machine(instruction, &operands, result, length)
        }
        (Op::Compare { op, .. }, &[left, right]) => {
            result == I32 && left == right && suits_comparison(op, left)
        }
        (Op::Overflows { .. }, [I32, I32] | [I64, I64]) => result == I32,
        (Op::Convert { op, .. }, &[from]) => suits_conversion(op, from, result),
        (Op::Select { .. }, &[condition, left, right]) => {
            condition.is_integer_or_pointer() && result != Void && [left, right] == [result; 2]
        }
        (Op::Offset { .. }, [Ptr, I64]) | (Op::Bound { .. } | Op::Unbound(_), [Ptr]) => {
            result == Ptr
        }
        (Op::Distance { .. }, [Ptr, Ptr]) => result == I64,
        (Op::Load { access, .. }, [Ptr]) => is_accessible(result, access),
        (Op::Store { access, .. }, &[Ptr, stored]) => {
            result == Void && is_accessible(stored, access)
        }
        (Op::AtomicExchange { .. }, &[Ptr, new]) => new == result && is_atomic(result),
        (Op::AtomicAdd { .. }, &[Ptr, addend]) => {
            addend == result && is_atomic(result) && result != Ptr
        }
        (Op::CompareExchange { .. }, &[Ptr, old, new]) => {
            [old, new] == [result; 2] && is_atomic(result)
        }
        (Op::Prefetch { locality, .. }, [Ptr]) => result == Void && locality <= 3,
        (Op::Alloca { align, .. }, [I64]) => result == Ptr && align.is_power_of_two(),
        (Op::StackSave | Op::FrameAddress(_) | Op::ReturnAddress(_), _) => result == Ptr,
        (Op::Call { signature, .. }, [Ptr, arguments @ ..]) => {
            let signature = &function.signatures[signature];
            check_signature(signature)?;
            result == signature.result_type()
                && signature.value_types().eq(arguments.iter().copied())
        }
        (Op::VaStart(_), [Ptr]) => result == Void && function.signature.fixed_params.is_some(),
        (Op::VaArg(_), [Ptr]) => result != Void,
        (Op::VaArgAggregate { layout, .. }, [Ptr, Ptr]) => {
            check_layout(&function.layouts[layout]).map(|()| result == Void)?
        }
        (Op::SaveContext(_), [Ptr]) => result == I32,
        (Op::Asm { asm, operands } | Op::AsmGoto { asm, operands }, _) => {
            check_asm(&function.asms[asm], &function.operands[operands], function)
                .map(|()| result == Void)?
        }
        (Op::Branch { .. }, &[condition]) => result == Void && condition.is_integer_or_pointer(),
        (Op::Return(_), types) if let Some(tuple) = crate::Tuple::new(types) => {
            result == Void && function.signature.result == Passing::Tuple(tuple)
        }
        (Op::Return(_), &[returned]) => {
            result == Void && returned != Void && returned == function.signature.result.value_type()
        }
        (
            Op::Fill { .. } | Op::StackRestore(_) | Op::RestoreContext(_) | Op::IndirectJump(_),
            [Ptr],
        )
        | (Op::Copy { .. }, [Ptr, Ptr])
        | (Op::Trampoline { .. }, [Ptr, Ptr, Ptr])
        | (Op::Switch { .. }, [I32 | I64])
        | (
            Op::Fence(_)
            | Op::SlotStart(_)
            | Op::SlotEnd(_)
            | Op::Trap
            | Op::Jump
            | Op::Return(_)
            | Op::Unreachable,
            [],
        ) => result == Void,
        _ => false,
    };
    require(
        is_well_typed,
        "the types of the operands and the result must suit the operation",
    )
}

fn output_type(function: &Function, of: Value, index: usize) -> Option<Type> {
    match function.op(of) {
        Op::Asm { asm, .. } | Op::AsmGoto { asm, .. } => {
            match function.asms[asm].operands.get(index)? {
                AsmOperand::Output { ty, .. } => Some(*ty),
                _ => None,
            }
        }
        Op::Call { signature, .. }
            if let Passing::Tuple(tuple) = function.signatures[signature].result =>
        {
            tuple.as_slice().get(index).copied()
        }
        _ => None,
    }
}

fn suits_machine(instruction: Instruction, operands: &[Type], result: Type, length: u32) -> bool {
    if instruction.row().name == "cast" {
        let is_in_vector = |ty: Type| ty.is_vector() || matches!(ty, Type::F32 | Type::F64);
        return is_in_vector(operands[0]) && is_in_vector(result);
    }
    let is_mask = |letter, ty| letter == b'k' && ty == Type::Mask;
    let suits = |(letter, &ty)| ty == machine::operand_type(letter, length) || is_mask(letter, ty);
    (result == instruction.result_type(length) || is_mask(instruction.row().result, result))
        && instruction.letters().count() == operands.len()
        && instruction.letters().zip(operands).all(suits)
}

fn suits_unary(op: UnaryOp, ty: Type) -> bool {
    match op {
        UnaryOp::Neg | UnaryOp::Not => ty.is_integer(),
        UnaryOp::SwapBytes => ty.is_integer() && ty != Type::I8,
        UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::CountOnes => is_wide_integer(ty),
        UnaryOp::FNeg | UnaryOp::FAbs | UnaryOp::FSqrt => is_arithmetic_float(ty),
    }
}

fn suits_binary(op: BinaryOp, ty: Type) -> bool {
    use BinaryOp::*;
    match op {
        Add | Sub | Mul | And | Or | Xor | RotateLeft | RotateRight => ty.is_integer(),
        SDiv | UDiv | SRem | URem | SMulHigh | UMulHigh | Shl | LShr | AShr => is_wide_integer(ty),
        FAdd | FSub | FMul | FDiv => is_arithmetic_float(ty),
    }
}

fn suits_comparison(op: Comparison, ty: Type) -> bool {
    use Comparison::*;
    match op {
        Equal | NotEqual | ULess | ULessEqual | UGreater | UGreaterEqual => {
            ty.is_integer_or_pointer()
        }
        SLess | SLessEqual | SGreater | SGreaterEqual => ty.is_integer(),
        FEqual | FNotEqual | FLess | FLessEqual | FGreater | FGreaterEqual | FUnordered
        | FQuietLess | FQuietLessEqual | FQuietGreater | FQuietGreaterEqual => {
            is_arithmetic_float(ty)
        }
    }
}

fn suits_conversion(op: Conversion, from: Type, to: Type) -> bool {
    use Conversion::*;
    let is_bit_pattern =
        |ty: Type| ty.is_float() || matches!(ty, Type::V64 | Type::V128 | Type::Mask);
    match op {
        Truncate => from.is_integer() && to.is_integer() && from.size() > to.size(),
        ZeroExtend | SignExtend => from.is_integer() && to.is_integer() && from.size() < to.size(),
        SignedToFloat | UnsignedToFloat => is_wide_integer(from) && is_arithmetic_float(to),
        FloatToSigned | FloatToUnsigned => is_arithmetic_float(from) && is_wide_integer(to),
        FloatResize => from.is_float() && to.is_float() && from != to,
        PointerToInteger => (from, to) == (Type::Ptr, Type::I64),
        IntegerToPointer => (from, to) == (Type::I64, Type::Ptr),
        Bitcast if matches!((from, to), (Type::V64, Type::F64) | (Type::F64, Type::V64)) => true,
        Bitcast => {
            from.bits() == to.bits()
                && ((from.is_integer() && is_bit_pattern(to))
                    || (is_bit_pattern(from) && to.is_integer()))
        }
    }
}

fn check_asm(asm: &InlineAsm, values: &[Value], function: &Function) -> Rule {
    let is_output = |operand: &AsmOperand| matches!(operand, AsmOperand::Output { .. });
    let inputs = asm.operands.iter().filter(|operand| !is_output(operand));
    require(
        inputs.clone().count() == values.len(),
        "an asm statement must have a value for each input",
    )?;
    for (operand, &value) in inputs.zip(values) {
        match operand {
            AsmOperand::Tied(output) => require(
                asm.operands.get(*output as usize).is_some_and(is_output),
                "a tied input must name an output",
            ),
            AsmOperand::Memory => require(
                function.ty(value) == Type::Ptr,
                "a memory operand must be a pointer",
            ),
            _ => require(
                function.ty(value) != Type::Void,
                "an input must have a type",
            ),
        }?;
    }
    Ok(())
}
