//! The values and effects of expressions.

use quad_base::limits::with_stack;
use quad_c_frontend::ast::{CastKind, ExprId, ExprKind, UnaryOp};
use quad_c_frontend::constant::Constant;
use quad_c_frontend::types::{Qualifiers, Ty};
use quad_ir::{BinaryOp, Binding, GlobalRef, Op, Type, Value};

use super::Lowering;
use super::place::Place;
use super::variable::Local;
use crate::Purpose;

impl Lowering<'_, '_> {
    /// A scalar, or else the address of the value, which stays there at least until something is stored.
    #[inline]
    pub(super) fn value(&mut self, expr: ExprId) -> Value {
        let node = self.node(expr);
        match node.kind {
            ExprKind::Integer(integer) => self.builder.integer(self.value_type(node.ty), integer),
            ExprKind::Cast {
                kind: CastKind::Load,
                operand,
                ..
            } => self.read(operand, node.ty),
            _ => with_stack(|| self.compound_value(expr)),
        }
    }

    /// Evaluates `expr` for its effects alone.
    pub(super) fn effect(&mut self, expr: ExprId) {
        let node = self.node(expr);
        match node.kind {
            ExprKind::Name(_) | ExprKind::Integer(_) => {}
            ExprKind::Cast {
                kind: CastKind::ToVoid,
                operand,
                ..
            } => with_stack(|| self.effect(operand)),
            ExprKind::Comma(left, right) => {
                with_stack(|| [left, right].into_iter().for_each(|expr| self.effect(expr)))
            }
            ExprKind::Assign { target, value, .. } => {
                let value = self.value(value);
                self.assign(target, value, node.loc);
            }
            ref kind if kind.is_place() => _ = self.place(expr),
            _ => _ = self.value(expr),
        }
    }

    fn compound_value(&mut self, expr: ExprId) -> Value {
        let node = self.node(expr);
        let (ty, loc) = (node.ty, node.loc);
        match node.kind {
            ExprKind::Cast { kind, operand, .. } => self.cast(kind, operand, ty),
            ExprKind::Binary {
                op, left, right, ..
            } => {
                let operands =
                    [left, right].map(|operand| (self.value(operand), self.node(operand).ty));
                self.builder.loc = loc;
                self.binary(op, ty, operands)
            }
            ExprKind::Compare(op, left, right) => {
                let operands = [left, right].map(|operand| self.value(operand));
                self.builder.loc = loc;
                self.compare(op, self.node(left).ty, operands, ty)
            }
            ExprKind::Unary(UnaryOp::Not, operand) => {
                let value = self.value(operand);
                self.compare_with_zero(value, self.node(operand).ty, true)
            }
            ExprKind::Unary(op, operand) => {
                let operand = self.value(operand);
                self.builder.loc = loc;
                self.unary(op, ty, operand)
            }
            ExprKind::Call { callee, arguments } => {
                self.call(callee, &self.unit.ast.arguments[arguments], loc, None)
            }
            ExprKind::Builtin { builtin, arguments } => {
                self.builtin(builtin, &self.unit.ast.arguments[arguments], ty, loc)
            }
            ExprKind::Assign { target, value, .. } => {
                let mut value = self.value(value);
                if self.scalar(ty).is_none() {
                    // Both objects may change before the result is used.
                    value = self.spill(value, ty);
                }
                let place = self.assign(target, value, loc);
                self.stored_value(place, value, ty)
            }
            ExprKind::Update {
                target,
                operand,
                result,
                is_postfix,
            } => {
                let [old, new] = self.update(target, operand, result, expr);
                if is_postfix { old } else { new }
            }
            ExprKind::AddressOf(operand) => self.address_of(operand),
            ExprKind::PointerOffset {
                pointer,
                index,
                is_subtraction,
            } => {
                let (pointer, index) = (self.value(pointer), self.value(index));
                self.builder.loc = loc;
                self.step_pointer(pointer, index, self.target(ty), is_subtraction)
            }
            ExprKind::PointerDifference(left, right) => {
                let element = self.target(self.node(left).ty);
                let (left, right) = (self.value(left), self.value(right));
                self.builder.loc = loc;
                self.pointer_difference(left, right, element)
            }
            ExprKind::And(..) | ExprKind::Or(..) => self.truth_value(expr),
            ExprKind::Conditional {
                condition,
                if_true,
                if_false,
            } => self.conditional(condition, [if_true, if_false], ty),
            ExprKind::Comma(left, right) => {
                self.effect(left);
                self.value(right)
            }
            ExprKind::Let { value, body } => {
                let value = self.value(value);
                self.with_placeholders(self.old_value, value, body)
            }
            ExprKind::OldValue => self.old_value.expect("an update is in progress"),
            ExprKind::Bound => self.bound.expect("a value is bound"),
            ExprKind::Bits(bits) => self
                .builder
                .constant(self.value_type(ty), self.unit.ast.bits[bits]),
            ExprKind::Enumerator(decl) => self
                .known_number(decl, ty)
                .expect("an enumerator has a value"),
            ExprKind::LabelAddress(label) => {
                let id =
                    self.context
                        .globals
                        .of_label(label, self.unit, &self.context.session.names);
                self.builder.global_address(GlobalRef {
                    id,
                    binding: Binding::Local,
                })
            }
            ExprKind::Complex(real, imaginary) => {
                let parts = [real, imaginary].map(|part| self.value(part));
                self.make_complex(parts, ty)
            }
            ExprKind::SizeOf(ty) => self.size_of(ty),
            ExprKind::Statements(block) => {
                self.statement(block);
                self.yielded.take().unwrap_or_else(|| self.nothing())
            }
            ref kind if kind.is_place() => self.read(expr, ty),
            _ => unreachable!("a tree with errors is never lowered"),
        }
    }

    pub(super) fn target(&self, pointer: Ty) -> Ty {
        self.types
            .pointee(pointer)
            .expect("the checker has found a pointer")
    }

    fn known_number(&mut self, decl: quad_c_frontend::unit::DeclId, ty: Ty) -> Option<Value> {
        let &Constant::Number(number) = self.unit.constants.get(&decl)? else {
            return None;
        };
        Some(self.builder.constant(self.scalar(ty)?, number as u128))
    }

    /// The value in `object`, which has the type `ty`.
    #[inline]
    fn read(&mut self, object: ExprId, ty: Ty) -> Value {
        let node = self.node(object);
        if let ExprKind::Name(decl) = node.kind {
            if self.frame.caller.is_some()
                && let Some(&mut Local::Known(value)) = self.local(decl)
            {
                return value;
            }
            if node.ty.is(Qualifiers::CONST)
                && self.context.options.purpose == Purpose::Optimized
                && let Some(value) = self.known_number(decl, ty)
            {
                return value;
            }
        }
        let place = self.place(object);
        self.builder.loc = node.loc;
        self.load_as(place, ty)
    }

    /// The value of a bit-field has a type that depends on its width.
    #[inline]
    fn load_as(&mut self, place: Place, ty: Ty) -> Value {
        let value = self.load(place);
        if place.bit_field.is_some() {
            self.resize_integer(value, place.ty, self.value_type(ty))
        } else {
            // In memory, the bits past the width of a `_BitInt` may be anything.
            self.wrap(value, ty)
        }
    }

    fn cast(&mut self, kind: CastKind, operand: ExprId, to: Ty) -> Value {
        let from = self.node(operand).ty;
        match kind {
            CastKind::Load => self.read(operand, to),
            CastKind::Retype => self.value(operand),
            CastKind::Scalar => {
                let value = self.value(operand);
                self.convert(value, from, to)
            }
            CastKind::Decay if self.types.is_array(from) => {
                let array = self.place(operand);
                let array = self.bounded(array, operand);
                let address = self.address(array);
                self.mark_size(address, operand)
            }
            CastKind::Decay => self.address_of(operand),
            CastKind::ToVoid => {
                self.effect(operand);
                self.nothing()
            }
            CastKind::Splat => {
                let lane = self.value(operand);
                self.make_vector(to, |_, _| lane)
            }
            CastKind::Reinterpret | CastKind::ToUnion => {
                let value = self.value(operand);
                self.reinterpret(value, from, to)
            }
        }
    }

    /// The bytes of `value` as the start of a `to`.
    pub(super) fn reinterpret(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        if self
            .scalar(from)
            .is_some_and(|ty| self.scalar(to) == Some(ty))
        {
            return value;
        }
        let destination = self.temporary(to);
        if self.types.size(from) < self.types.size(to) {
            self.zero(destination, self.types.size(to));
        }
        self.store(
            Place {
                is_unaligned: true,
                ..Place::at(destination, from.bare())
            },
            value,
        );
        self.load(Place::at(destination, to.bare()))
    }

    fn address_of(&mut self, operand: ExprId) -> Value {
        if let ExprKind::Name(decl) = self.node(operand).kind
            && self.needs_chain(decl)
        {
            return self.trampoline(decl);
        }
        if let Some(address) = self.marked_element(operand) {
            return address;
        }
        let place = self.place(operand);
        let address = self.address(place);
        self.mark_size(address, operand)
    }

    fn pointer_difference(&mut self, left: Value, right: Value, element: Ty) -> Value {
        let bytes = match (
            self.builder.function.integer(left),
            self.builder.function.integer(right),
        ) {
            (Some(left), Some(right)) => self.builder.integer(Type::I64, left.wrapping_sub(right)),
            _ => self.builder.emit(Op::Distance { left, right }, Type::I64),
        };
        let size = self.size_of(element);
        match self.builder.function.integer(size) {
            Some(1) => bytes,
            // The division is exact, so it need not round towards zero.
            Some(size) if size.count_ones() == 1 => {
                self.builder
                    .binary_with(BinaryOp::AShr, bytes, size.ilog2().into())
            }
            _ => self.builder.binary(BinaryOp::SDiv, bytes, size),
        }
    }

    /// The right side comes first, so that a call there cannot move what the left side has found.
    fn assign(&mut self, target: ExprId, value: Value, loc: quad_base::Loc) -> Place {
        let place = self.place(target);
        self.builder.loc = loc;
        self.store(place, value);
        place
    }

    /// What `place` holds after `value` has been stored there, as a `ty`.
    fn stored_value(&mut self, place: Place, value: Value, ty: Ty) -> Value {
        let Some(field) = place.bit_field else {
            return value;
        };
        let value = self.extract_bits(value, 0, field.width.into(), self.types.is_signed(place.ty));
        self.resize_integer(value, place.ty, self.value_type(ty))
    }

    /// Gives the old value and the new.
    fn update(
        &mut self,
        target: ExprId,
        operand: ExprId,
        result: ExprId,
        whole: ExprId,
    ) -> [Value; 2] {
        let (operand, place, node) = (self.value(operand), self.place(target), self.node(whole));
        self.builder.loc = node.loc;
        if place.ty.is(Qualifiers::ATOMIC) {
            return self.update_atomic_object(place, operand, result);
        }
        let mut old = self.load_as(place, node.ty);
        if self.scalar(node.ty).is_none() {
            old = self.spill(old, node.ty);
        }
        let new = self.with_placeholders(Some(old), operand, result);
        self.store(place, new);
        [old, self.stored_value(place, new, node.ty)]
    }

    pub(super) fn with_placeholders(
        &mut self,
        old_value: Option<Value>,
        bound: Value,
        expr: ExprId,
    ) -> Value {
        let outer = (
            std::mem::replace(&mut self.old_value, old_value),
            self.bound.replace(bound),
        );
        let value = self.value(expr);
        (self.old_value, self.bound) = outer;
        value
    }
}
