//! Translates calls, and the asm statements that do nothing.

use std::sync::Arc;

use quad_fault::Check;
use quad_ir::{AsmId, AsmOperand, Conversion, Op, Passing, Signature, Type, Value};

use super::Translator;
use crate::bytecode::{Inst, Operand, Operation, Site, Unsupported, cells_of};
use crate::image::{FunctionId, Target};
use crate::system::SystemCall;

impl Translator<'_> {
    /// A number that a call and a function share if the one can enter the other with no further thought.
    pub(super) fn shape(&mut self, signature: &Arc<Signature>, if_variadic: u32) -> u32 {
        if signature.fixed_params.is_some() {
            return if_variadic;
        }
        let next = self.image.shapes.len() as u32;
        *self.image.shapes.entry(signature.clone()).or_insert(next)
    }

    pub(super) fn call(&mut self, value: Value, signature: &Arc<Signature>, operands: &[Value]) {
        let ty = self.function.ty(value);
        let (callee, arguments) = (operands[0], &operands[1..]);
        let mut inst = Inst::default();
        let operation = match (self.target(callee), arguments) {
            (Some((Target::System(SystemCall::SetJump), _)), &[buffer, ..]) => {
                return self.unary(value, Operation::SaveContext, buffer);
            }
            (Some((Target::System(SystemCall::Violation), _)), &[condition, check, number]) => {
                let check = self
                    .function
                    .integer(check)
                    .and_then(|check| Check::ALL.get(check as usize));
                let inst = self.pair(condition, number);
                return self.emit(
                    check.map_or(Operation::Trap, |&check| Operation::Violation(check)),
                    Type::Void,
                    inst,
                );
            }
            (Some((Target::System(call), _)), _) => Operation::System(call),
            (Some((Target::Function(function), 0)), _) => {
                inst.constant = function.index() as i32;
                self.require_defined(function, signature, arguments);
                Operation::Call(function)
            }
            _ => {
                inst.left = self.cell(callee);
                Operation::CallIndirect
            }
        };

        let first = usize::from(signature.has_aggregate_result());
        let mut cells = Vec::new();
        for (position, &argument) in arguments.iter().enumerate() {
            let passing = position
                .checked_sub(first)
                .and_then(|position| signature.params.get(position));
            let operand = match passing {
                Some(Passing::Scalar(_)) if self.points_to_constant(argument) => Operand {
                    cell: self.escaping(argument),
                    constant: 0,
                },
                _ => self.operand(argument),
            };
            // The callee copies a struct, but a bad address is the caller's fault.
            if let Some(Passing::Aggregate(layout)) = passing
                && !self.function.op(argument).is_floating()
            {
                self.emit(
                    Operation::Probe,
                    Type::Void,
                    Inst {
                        left: operand.cell,
                        extra: layout.size,
                        ..Inst::default()
                    },
                );
            }
            cells.extend(
                (0..cells_of(self.function.ty(argument))).map(|half| Operand {
                    cell: operand.cell + half,
                    ..operand
                }),
            );
        }
        let site = Site {
            arguments: cells,
            signature: signature.clone(),
            shape: self.shape(signature, u32::MAX - 1),
            uses_result: self.survey.values[value].count > 0,
        };
        inst.extra = self.image.sites.len() as u32;
        self.image.sites.push(site);
        self.define(value, operation, ty, inst);
    }

    /// What the program gives the library must be defined, even if the library would only pass it on.
    fn require_defined(&mut self, callee: FunctionId, signature: &Signature, arguments: &[Value]) {
        if !self.image.is_library(callee) || self.image.units[self.unit].is_library {
            return;
        }
        let own = &self.image.functions[callee].signature;
        let fixed = own.params.len();
        for (position, &argument) in arguments
            .iter()
            .skip(signature.has_aggregate_result().into())
            .take(fixed)
            .enumerate()
        {
            if !self.function.op(argument).is_floating() {
                let left = self.cell(argument);
                let inst = Inst {
                    left,
                    constant: position as i32 + 1,
                    extra: callee.index() as u32,
                    ..Inst::default()
                };
                self.emit(Operation::Require, self.function.ty(argument), inst);
            }
        }
    }

    /// Programs use a statement with no text to restrain the optimiser. That is the only kind that runs.
    pub(super) fn asm(&mut self, asm: AsmId) {
        if !self.function.asms[asm].template.trim().is_empty() {
            self.emit(
                Operation::Refuse(Unsupported::Asm),
                Type::Void,
                Inst::default(),
            );
        }
    }

    /// An output has the value of the input that shares its register.
    pub(super) fn asm_output(&mut self, value: Value, of: Value, index: u32) {
        let function = self.function;
        let to = self.new_home(value);
        if let Op::Asm { asm, operands } = function.op(of) {
            let consumers = function.asms[asm]
                .operands
                .iter()
                .filter(|operand| !matches!(operand, AsmOperand::Output { .. }));
            let tied = consumers
                .zip(&function.operands[operands])
                .find(|(operand, _)| **operand == AsmOperand::Tied(index));
            if let Some((_, &input)) = tied {
                let left = self.cell(input);
                let (from, ty) = (function.ty(input), function.ty(value));
                if from == ty {
                    return self.copy_cells(to, left, ty);
                }
                let op = if ty.size() < from.size() {
                    Conversion::Truncate
                } else {
                    Conversion::ZeroExtend
                };
                let inst = Inst {
                    to,
                    left,
                    ..Inst::default()
                };
                if from != Type::Ptr {
                    return self.emit(Operation::Convert(op, ty), from, inst);
                }
                self.emit(
                    Operation::Convert(Conversion::PointerToInteger, Type::I64),
                    from,
                    inst,
                );
                return self.emit(
                    Operation::Convert(Conversion::Truncate, ty),
                    Type::I64,
                    Inst { left: to, ..inst },
                );
            }
        }
        self.emit(
            Operation::Undefine,
            function.ty(value),
            Inst {
                to,
                ..Inst::default()
            },
        );
    }
}
