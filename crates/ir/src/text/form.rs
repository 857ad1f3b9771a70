//! How each operation is written. The printer and the parser both follow this one description.

use quad_base::IdRange;

use crate::machine::{Instruction, Rounding};
use crate::vector::VectorOp;
use crate::{
    Access, AsmId, BinaryOp, Binding, CaseId, Comparison, Conversion, Global, LayoutId, Likelihood,
    Linkage, Op, Ordering, OverflowOp, SignatureId, SlotId, Type, UnaryOp, Value, ValueList,
};

/// The type of a bare number in a place where any type would do.
pub const ANY: Type = Type::I32;

/// One part of an instruction's text. Commas go between parts; a flag follows without one.
pub enum Part<'a> {
    /// An operand, and the type that a bare number has there.
    Value(&'a mut Value, Type),
    /// `base`, or `base + offset`
    Address(&'a mut Value, &'a mut i32),
    Signed(&'a mut i32),
    Unsigned(&'a mut u32),
    Byte(&'a mut u8),
    Slot(&'a mut SlotId),
    Layout(&'a mut LayoutId),
    Flag(&'static str, &'a mut bool),
    Access(&'a mut Access),
    /// `callee(arguments)`
    Call(&'a mut SignatureId, &'a mut ValueList),
    /// `"template" (operands) clobbers(names)`
    Asm(&'a mut AsmId, &'a mut ValueList),
    Result(&'a mut ValueList),
    /// So many operands. A bare number among them is an `i64`.
    Values(&'a mut ValueList, usize),
    /// All the block's edges.
    Edges,
    /// The default edge, then `low: edge` or `low to high: edge` for each case.
    Cases(&'a mut IdRange<CaseId>),
}

/// The parts that follow the mnemonic of `op`, whose result has the type `ty`.
pub fn parts(op: &mut Op, ty: Type) -> Vec<Part<'_>> {
    use Part::{Edges, Flag, Unsigned, Value};
    let pointer = |value| Value(value, Type::Ptr);
    match op {
        Op::Const(_)
        | Op::WideConst(_)
        | Op::Undefined
        | Op::SlotAddress(_)
        | Op::GlobalAddress { .. }
        | Op::Param => {
            vec![]
        }
        Op::Fence(_) | Op::StackSave | Op::Trap | Op::Unreachable => vec![],
        Op::Output { of, index } => vec![Value(of, ANY), Unsigned(index)],
        Op::Unary { operand, .. } => vec![Value(operand, ty)],
        Op::Binary {
            op,
            no_overflow,
            left,
            right,
        } => {
            vec![
                Value(left, ty),
                Value(right, if op.is_shift() { ANY } else { ty }),
                Flag("nooverflow", no_overflow),
            ]
        }
        Op::Vector { op, operands, .. } => {
            let usual = if op.operand_count() == 2 && ty.is_vector() {
                ty
            } else {
                ANY
            };
            let used = operands[..op.operand_count()].iter_mut();
            used.map(|operand| Value(operand, usual)).collect()
        }
        Op::Compare { left, right, .. } | Op::Overflows { left, right, .. } => {
            vec![Value(left, ANY), Value(right, ANY)]
        }
        Op::Convert { operand, .. } => vec![Value(operand, ANY)],
        Op::Machine {
            instruction,
            immediate,
            operands,
        } => {
            let used = operands[..instruction.operand_count()].iter_mut();
            let mut parts = Vec::from_iter(used.map(|operand| Value(operand, Type::I64)));
            if instruction.has_immediate() {
                parts.push(Part::Byte(immediate));
            }
            parts
        }
        Op::Indexed {
            instruction,
            scale,
            operands,
        } => vec![
            Part::Values(operands, instruction.letters().count()),
            Part::Byte(scale),
        ],
        Op::Select {
            condition,
            if_true,
            if_false,
        } => {
            vec![
                Value(condition, ANY),
                Value(if_true, ty),
                Value(if_false, ty),
            ]
        }
        Op::Offset { base, index, scale } => {
            vec![pointer(base), Value(index, Type::I64), Part::Signed(scale)]
        }
        Op::Distance { left, right } => vec![pointer(left), pointer(right)],
        Op::Bound { address, size, .. } => vec![pointer(address), Unsigned(size)],
        Op::Unbound(address) => vec![pointer(address)],
        Op::Load {
            address,
            offset,
            access,
        } => vec![Part::Address(address, offset), Part::Access(access)],
        Op::Store {
            address,
            offset,
            value,
            access,
        } => {
            vec![
                Part::Address(address, offset),
                Value(value, ANY),
                Part::Access(access),
            ]
        }
        Op::Copy {
            destination,
            source,
            size,
            is_volatile,
        } => {
            vec![
                pointer(destination),
                pointer(source),
                Unsigned(size),
                Flag("volatile", is_volatile),
            ]
        }
        Op::Fill {
            destination,
            byte,
            size,
        } => vec![pointer(destination), Part::Byte(byte), Unsigned(size)],
        Op::AtomicExchange { address, value } | Op::AtomicAdd { address, value } => {
            vec![pointer(address), Value(value, ty)]
        }
        Op::CompareExchange {
            address,
            expected,
            replacement,
        } => {
            vec![
                pointer(address),
                Value(expected, ty),
                Value(replacement, ty),
            ]
        }
        Op::Prefetch { address, locality } => vec![pointer(address), Part::Byte(locality)],
        Op::SlotStart(slot) | Op::SlotEnd(slot) => vec![Part::Slot(slot)],
        Op::Alloca { size, align } => vec![Value(size, Type::I64), Unsigned(align)],
        Op::StackRestore(only)
        | Op::VaStart(only)
        | Op::VaArg(only)
        | Op::SaveContext(only)
        | Op::RestoreContext(only) => vec![pointer(only)],
        Op::Call {
            signature,
            operands,
        } => vec![Part::Call(signature, operands)],
        Op::VaArgAggregate {
            list,
            destination,
            layout,
        } => {
            vec![pointer(list), pointer(destination), Part::Layout(layout)]
        }
        Op::FrameAddress(levels) | Op::ReturnAddress(levels) => vec![Unsigned(levels)],
        Op::Trampoline {
            buffer,
            function,
            chain,
        } => vec![pointer(buffer), pointer(function), pointer(chain)],
        Op::Asm { asm, operands } => vec![Part::Asm(asm, operands)],
        Op::Jump => vec![Edges],
        Op::Branch { condition, .. } => vec![Value(condition, ANY), Edges],
        Op::Switch { value, cases } => vec![Value(value, ANY), Part::Cases(cases)],
        Op::IndirectJump(address) => vec![pointer(address), Edges],
        Op::AsmGoto { asm, operands } => vec![Part::Asm(asm, operands), Edges],
        Op::Return(values) => vec![Part::Result(values)],
    }
}

pub fn mnemonic(op: Op) -> String {
    let word = match op {
        Op::Const(_)
        | Op::WideConst(_)
        | Op::Undefined
        | Op::SlotAddress(_)
        | Op::GlobalAddress { .. }
        | Op::Param => "misplaced",
        Op::Output { .. } => "output",
        Op::Unary { op, .. } => op.name(),
        Op::Binary { op, .. } => op.name(),
        Op::Vector { op, lane, .. } => return format!("{}.{}", op.name(), lane.name()),
        Op::Compare { op, .. } => op.name(),
        Op::Overflows { op, .. } => return format!("overflows.{}", op.name()),
        Op::Convert { op, .. } => op.name(),
        Op::Machine { instruction, .. } | Op::Indexed { instruction, .. } => {
            let name = &instruction.row().name;
            return match instruction.rounding() {
                Rounding::Current => format!("machine.{name}"),
                other => format!("machine.{name}.{}", other.name()),
            };
        }
        Op::Select { .. } => "select",
        Op::Offset { .. } => "offset",
        Op::Distance { .. } => "distance",
        Op::Bound { .. } => "bound",
        Op::Unbound(_) => "unbound",
        Op::Load { .. } => "load",
        Op::Store { .. } => "store",
        Op::Copy { .. } => "copy",
        Op::Fill { .. } => "fill",
        Op::AtomicExchange { .. } => "atomic.exchange",
        Op::AtomicAdd { .. } => "atomic.add",
        Op::CompareExchange { .. } => "atomic.compare_exchange",
        Op::Fence(ordering) => return format!("fence.{}", ordering.name()),
        Op::Prefetch { .. } => "prefetch",
        Op::SlotStart(_) => "slot.start",
        Op::SlotEnd(_) => "slot.end",
        Op::Alloca { .. } => "alloca",
        Op::StackSave => "stack.save",
        Op::StackRestore(_) => "stack.restore",
        Op::Call { .. } => "call",
        Op::VaStart(_) => "va.start",
        Op::VaArg(_) => "va.arg",
        Op::VaArgAggregate { .. } => "va.aggregate",
        Op::FrameAddress(_) => "frame_address",
        Op::ReturnAddress(_) => "return_address",
        Op::Trampoline { .. } => "trampoline",
        Op::SaveContext(_) => "context.save",
        Op::RestoreContext(_) => "context.restore",
        Op::Asm { .. } => "asm",
        Op::Trap => "trap",
        Op::Jump => "jump",
        Op::Branch {
            likelihood: Likelihood::Unknown,
            ..
        } => "branch",
        Op::Branch { likelihood, .. } => return format!("branch.{}", likelihood.name()),
        Op::Switch { .. } => "switch",
        Op::IndirectJump(_) => "jump.indirect",
        Op::AsmGoto { .. } => "asm.goto",
        Op::Return(_) => "return",
        Op::Unreachable => "unreachable",
    };
    word.to_owned()
}

/// One operation for each mnemonic, with its parts still to be filled in.
pub fn blank_operations() -> Vec<Op> {
    let blank = Value::new(0);
    let [left, right, operand, address, value, destination, condition] = [blank; 7];
    let slot = SlotId::new(0);
    let asm = AsmId::new(0);
    let operands = ValueList::EMPTY;
    let access = Access::PLAIN;
    let mut operations = vec![
        Op::Output {
            of: blank,
            index: 0,
        },
        Op::Select {
            condition,
            if_true: blank,
            if_false: blank,
        },
        Op::Offset {
            base: blank,
            index: blank,
            scale: 0,
        },
        Op::Distance { left, right },
        Op::Bound {
            address,
            size: 0,
            name: quad_base::Symbol::EMPTY,
            padding: None,
        },
        Op::Unbound(address),
        Op::Load {
            address,
            offset: 0,
            access,
        },
        Op::Store {
            address,
            offset: 0,
            value,
            access,
        },
        Op::Copy {
            destination,
            source: blank,
            size: 0,
            is_volatile: false,
        },
        Op::Fill {
            destination,
            byte: 0,
            size: 0,
        },
        Op::AtomicExchange { address, value },
        Op::AtomicAdd { address, value },
        Op::CompareExchange {
            address,
            expected: blank,
            replacement: blank,
        },
        Op::Prefetch {
            address,
            locality: 0,
        },
        Op::SlotStart(slot),
        Op::SlotEnd(slot),
        Op::Alloca {
            size: blank,
            align: 0,
        },
        Op::StackSave,
        Op::StackRestore(blank),
        Op::Call {
            signature: SignatureId::new(0),
            operands,
        },
        Op::VaStart(blank),
        Op::VaArg(blank),
        Op::VaArgAggregate {
            list: blank,
            destination,
            layout: LayoutId::new(0),
        },
        Op::FrameAddress(0),
        Op::ReturnAddress(0),
        Op::Trampoline {
            buffer: blank,
            function: blank,
            chain: blank,
        },
        Op::SaveContext(blank),
        Op::RestoreContext(blank),
        Op::Asm { asm, operands },
        Op::Trap,
        Op::Jump,
        Op::Switch {
            value,
            cases: IdRange::EMPTY,
        },
        Op::IndirectJump(blank),
        Op::AsmGoto { asm, operands },
        Op::Return(operands),
        Op::Unreachable,
    ];
    for instruction in Instruction::all() {
        operations.push(if instruction.row().is_indexed() {
            Op::Indexed {
                instruction,
                scale: 0,
                operands,
            }
        } else {
            instruction.on(&[], 0)
        });
    }
    operations.extend(UnaryOp::ALL.iter().map(|&op| Op::Unary { op, operand }));
    for &op in BinaryOp::ALL {
        operations.push(Op::Binary {
            op,
            no_overflow: false,
            left,
            right,
        });
    }
    operations.extend(VectorOp::all().iter().map(|&(op, lane)| op.on(lane, &[])));
    operations.extend(
        Comparison::ALL
            .iter()
            .map(|&op| Op::Compare { op, left, right }),
    );
    operations.extend(
        OverflowOp::ALL
            .iter()
            .map(|&op| Op::Overflows { op, left, right }),
    );
    operations.extend(
        Conversion::ALL
            .iter()
            .map(|&op| Op::Convert { op, operand }),
    );
    operations.extend(Ordering::ALL.iter().map(|&ordering| Op::Fence(ordering)));
    operations.extend(Likelihood::ALL.iter().map(|&likelihood| Op::Branch {
        condition,
        likelihood,
    }));
    operations
}

/// The binding that a reference to `global` has unless it names another.
pub fn usual_binding(global: &Global) -> Binding {
    match (global.linkage == Linkage::Internal, global.is_thread_local) {
        (true, false) => Binding::Local,
        (false, false) => Binding::Preemptible,
        (true, true) => Binding::ThreadLocal,
        (false, true) => Binding::PreemptibleThreadLocal,
    }
}

/// Whether a name may have this byte without quotes.
pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..)
}
