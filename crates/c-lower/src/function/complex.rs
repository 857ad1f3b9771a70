//! Complex numbers, which are pairs in memory.

use std::sync::Arc;

use quad_c_frontend::ast::BinaryOp::{self, Add, Divide, Multiply, Subtract};
use quad_c_frontend::ast::{CompareOp, UnaryOp};
use quad_c_frontend::types::Ty;
use quad_ir::{self as ir, Access, Signature, Type, Value};

use super::Lowering;
use crate::shape::runtime_letter;

impl Lowering<'_, '_> {
    /// The real and imaginary parts, which have the type `part`.
    pub(super) fn parts(&mut self, number: Value, part: Ty) -> [Value; 2] {
        let ty = self.value_type(part);
        [0, ty.size()].map(|offset| self.builder.load(ty, number, offset as i32, Access::PLAIN))
    }

    pub(super) fn make_complex(&mut self, [real, imaginary]: [Value; 2], ty: Ty) -> Value {
        let number = self.temporary(ty);
        self.builder.store(real, number, 0, Access::PLAIN);
        self.builder.store(
            imaginary,
            number,
            self.builder.ty(real).size() as i32,
            Access::PLAIN,
        );
        number
    }

    /// The parts of a real or complex number. A real one has no imaginary part, not even a zero (C17 G.5).
    fn parts_of_either(&mut self, number: Value, ty: Ty) -> (Value, Option<Value>) {
        match self
            .types
            .complex_part(ty)
            .map(|part| self.parts(number, part))
        {
            Some([real, imaginary]) => (real, Some(imaginary)),
            None => (number, None),
        }
    }

    pub(super) fn convert_complex(&mut self, number: Value, from: Ty, to: Ty) -> Value {
        let (real, imaginary) = self.parts_of_either(number, from);
        let from = self.types.complex_part(from).unwrap_or(from);
        let Some(part) = self.types.complex_part(to) else {
            return self.convert(real, from, to);
        };
        let real = self.convert(real, from, part);
        let imaginary = match imaginary {
            Some(imaginary) => self.convert(imaginary, from, part),
            None => self.builder.integer(self.value_type(part), 0),
        };
        self.make_complex([real, imaginary], to)
    }

    /// `-` negates both parts, and `~` only the imaginary one.
    pub(super) fn complex_unary(&mut self, op: UnaryOp, ty: Ty, part: Ty, number: Value) -> Value {
        let [mut real, imaginary] = self.parts(number, part);
        if op == UnaryOp::Negate {
            real = self.unary(op, part, real);
        }
        let imaginary = self.unary(UnaryOp::Negate, part, imaginary);
        self.make_complex([real, imaginary], ty)
    }

    pub(super) fn complex_compare(
        &mut self,
        op: CompareOp,
        part: Ty,
        [left, right]: [[Value; 2]; 2],
    ) -> Value {
        let [real, imaginary] =
            [0, 1].map(|index| self.real_compare(op, part, left[index], right[index]));
        self.builder.binary(
            if op == CompareOp::Equal {
                ir::BinaryOp::And
            } else {
                ir::BinaryOp::Or
            },
            real,
            imaginary,
        )
    }

    pub(super) fn complex_binary(
        &mut self,
        op: BinaryOp,
        ty: Ty,
        part: Ty,
        operands: [(Value, Ty); 2],
    ) -> Value {
        let [(a, b), (c, d)] = operands.map(|(number, ty)| self.parts_of_either(number, ty));
        let parts = match (op, b, d) {
            (Add | Subtract, Some(b), None) | (Add, None, Some(b)) => {
                [self.real_binary(op, part, a, c), b]
            }
            (Subtract, None, Some(d)) => [
                self.real_binary(op, part, a, c),
                self.unary(UnaryOp::Negate, part, d),
            ],
            (Add | Subtract, Some(b), Some(d)) => {
                [(a, c), (b, d)].map(|(left, right)| self.real_binary(op, part, left, right))
            }
            (_, Some(b), None) => [a, b].map(|left| self.real_binary(op, part, left, c)),
            (Multiply, None, Some(d)) => [c, d].map(|right| self.real_binary(op, part, a, right)),
            _ => {
                let [b, d] = [b, d].map(|part_value| {
                    part_value.unwrap_or_else(|| self.builder.integer(self.value_type(part), 0))
                });
                if self.types.float(part).is_some()
                    && !self.context.options.has_limited_complex_range
                {
                    return self.call_complex_helper(op, ty, part, [a, b, c, d]);
                }
                self.by_formula(op, part, [a, b, c, d])
            }
        };
        self.make_complex(parts, ty)
    }

    /// `(a + bi) * (c + di)` or `(a + bi) / (c + di)`, as in school.
    fn by_formula(&mut self, op: BinaryOp, part: Ty, [a, b, c, d]: [Value; 4]) -> [Value; 2] {
        let mut products = |first: [Value; 2], op, second: [Value; 2]| {
            let [first, second] =
                [first, second].map(|[left, right]| self.real_binary(Multiply, part, left, right));
            self.real_binary(op, part, first, second)
        };
        if op == Multiply {
            return [
                products([a, c], Subtract, [b, d]),
                products([a, d], Add, [b, c]),
            ];
        }
        let (parts, norm) = (
            [
                products([a, c], Add, [b, d]),
                products([b, c], Subtract, [a, d]),
            ],
            products([c, c], Add, [d, d]),
        );
        parts.map(|numerator| self.real_binary(Divide, part, numerator, norm))
    }

    /// The runtime's versions avoid overflow, and get infinities right (C17 G.5.1).
    fn call_complex_helper(&mut self, op: BinaryOp, ty: Ty, part: Ty, parts: [Value; 4]) -> Value {
        let format = self.value_type(part);
        let mode = runtime_letter(format);
        let helper = self.library_function(&format!(
            "__{}{mode}c3",
            if op == Multiply { "mul" } else { "div" }
        ));
        let (result, number) = (
            self.context.shapes.passing(self.types, ty),
            self.temporary(ty),
        );
        self.emit_call(
            Arc::new(Signature {
                result,
                ..Signature::scalar(&[format; 4], Type::Void)
            }),
            &[&[helper, number], &parts[..]].concat(),
        );
        number
    }
}
