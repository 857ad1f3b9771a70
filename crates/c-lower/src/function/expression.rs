//! The walk over expressions. Each is lowered for one of four uses: its value, its effects, the object that it
//! designates, or (in [`condition`](super::condition)) where it sends control.

use quad_base::Loc;
use quad_base::limits::with_stack;
use quad_c_frontend::ast::{BinaryOp, CastKind, CompareOp, Expr, ExprId, ExprKind, UnaryOp};
use quad_c_frontend::builtin::AtomicOp;
use quad_c_frontend::constant::Constant;
use quad_c_frontend::types::{IntKind, Qualifiers, Ty};
use quad_c_frontend::unit::DeclId;
use quad_ir::{Type, Value};

use super::Lowering;
use crate::builtin::marks;
use crate::emit::atomic::{self, Change, RetryLoop};
use crate::emit::{
    Emitter, Lvalue, Operand, Storage, arithmetic, checks, complex, conversion, pointer, vector,
};

/// What the nodes `OldValue` and `Bound` stand for.
#[derive(Clone, Copy, Default)]
pub struct Placeholders {
    old_value: Option<Value>,
    bound: Option<Value>,
}

impl Lowering<'_> {
    /// A scalar, or else the address of the value, which stays there at least until something is stored.
    #[inline]
    pub(super) fn value(&mut self, expr: ExprId) -> Value {
        let node = self.out.node(expr);
        match node.kind {
            ExprKind::Integer(integer) => self
                .out
                .builder
                .integer(self.out.value_type(node.ty), integer),
            ExprKind::Cast {
                kind: CastKind::Load,
                operand,
                ..
            } => self.read(operand, node.ty),
            _ => with_stack(|| self.compound_value(expr)),
        }
    }

    #[inline]
    pub(super) fn operand(&mut self, expr: ExprId) -> Operand {
        Operand {
            value: self.value(expr),
            ty: self.out.node(expr).ty,
        }
    }

    /// A value that outlasts the objects that it came from.
    pub(super) fn settled_value(&mut self, expr: ExprId) -> Value {
        let Operand { value, ty } = self.operand(expr);
        settle(&mut self.out, value, ty)
    }

    /// Evaluates `expr` for its effects alone.
    pub(super) fn effect(&mut self, expr: ExprId) {
        let node = self.out.node(expr);
        match node.kind {
            ExprKind::Name(_) | ExprKind::Integer(_) => {}
            ExprKind::Cast {
                kind: CastKind::ToVoid,
                operand,
                ..
            } => with_stack(|| self.effect(operand)),
            ExprKind::Comma(left, right) => with_stack(|| {
                self.effect(left);
                self.effect(right);
            }),
            ExprKind::Assign { target, value, .. } => {
                let value = self.value(value);
                self.assign(target, value, node.loc);
            }
            ref kind if kind.is_designator() => {
                self.lvalue(expr);
            }
            _ => {
                self.value(expr);
            }
        }
    }

    fn compound_value(&mut self, expr: ExprId) -> Value {
        let ast = &self.out.unit.ast;
        let node = &ast.exprs[expr];
        let Expr { ty, loc, .. } = *node;
        match node.kind {
            ExprKind::Cast { kind, operand, .. } => self.cast(kind, operand, ty),
            ExprKind::Binary {
                op, left, right, ..
            } => {
                let left = self.operand(left);
                let right = self.operand(right);
                self.out.builder.loc = loc;
                arithmetic::binary(&mut self.out, op, ty, left, right)
            }
            ExprKind::Compare(op, left, right) => {
                let left = self.operand(left);
                let right = self.value(right);
                self.out.builder.loc = loc;
                arithmetic::compare(&mut self.out, op, left.ty, left.value, right, ty)
            }
            ExprKind::Unary(UnaryOp::Not, operand) => {
                let Operand { value, ty } = self.operand(operand);
                arithmetic::compare_with_zero(&mut self.out, CompareOp::Equal, value, ty)
            }
            ExprKind::Unary(op, operand) => {
                let operand = self.value(operand);
                self.out.builder.loc = loc;
                arithmetic::unary(&mut self.out, op, ty, operand)
            }
            ExprKind::Call { callee, arguments } => {
                self.call(callee, &ast.arguments[arguments], loc, None)
            }
            ExprKind::Builtin { builtin, arguments } => {
                self.builtin(builtin, &ast.arguments[arguments], ty, loc)
            }
            ExprKind::Assign { target, value, .. } => {
                if self.out.types.has_variable_size(ty) {
                    let value = self.value(value);
                    return self.assign(target, value, loc).address(&mut self.out);
                }
                // Both objects may change before the result is used.
                let value = self.value(value);
                let value = settle(&mut self.out, value, ty);
                let target = self.assign(target, value, loc);
                target.after_storing(&mut self.out, value, ty)
            }
            // a += b, a++
            ExprKind::Update {
                target,
                operand,
                result,
                is_postfix,
            } => {
                let change = self.update(target, operand, result, node);
                if is_postfix { change.old } else { change.new }
            }
            ExprKind::AddressOf(operand) => self.address_of(operand),
            // p + i, p - i
            ExprKind::PointerOffset {
                pointer,
                index,
                is_subtraction,
            } => self.step(pointer, index, self.out.pointee(ty), is_subtraction, loc),
            // p - q
            ExprKind::PointerDifference(left, right) => {
                let left = self.operand(left);
                let right = self.value(right);
                let out = &mut self.out;
                out.builder.loc = loc;
                let bytes = pointer::distance(out, left.value, right);
                let size = self.frame.variables.size_of(out, out.pointee(left.ty));
                pointer::count_elements(out, bytes, size)
            }
            ExprKind::And(..) | ExprKind::Or(..) => self.choose(expr, Type::I32, |this, holds| {
                this.out.builder.integer(Type::I32, holds.into())
            }),
            ExprKind::Conditional {
                condition,
                if_true,
                if_false,
            } => self.choose(condition, self.out.value_type(ty), |this, holds| {
                this.value(if holds { if_true } else { if_false })
            }),
            ExprKind::Comma(left, right) => {
                self.effect(left);
                self.value(right)
            }
            // a ?: b
            ExprKind::Let { value, body } => {
                let value = self.value(value);
                self.value_with(self.placeholders.old_value, value, body)
            }
            ExprKind::OldValue => self
                .placeholders
                .old_value
                .expect("an update is in progress"),
            ExprKind::Bound => self.placeholders.bound.expect("a value is bound"),
            ExprKind::Bits(bits) => self
                .out
                .builder
                .constant(self.out.value_type(ty), ast.bits[bits]),
            ExprKind::Enumerator(decl) => {
                known_number(&mut self.out, decl, ty).expect("an enumerator has a value")
            }
            // &&label
            ExprKind::LabelAddress(label) => {
                let out = &mut self.out;
                let global = out.globals.of_label(label, out.unit, &out.session.names);
                out.address_of_private(global)
            }
            ExprKind::Complex(real, imaginary) => {
                let parts = [self.value(real), self.value(imaginary)];
                complex::from_parts(&mut self.out, parts, ty)
            }
            ExprKind::SizeOf(ty) => self.frame.variables.size_of(&mut self.out, ty),
            // ({ f(); 1; })
            ExprKind::Statements(block) => {
                self.statement(block);
                self.yielded.take().unwrap_or_else(|| self.out.nothing())
            }
            ref kind if kind.is_designator() => self.read(expr, ty),
            _ => unreachable!("a tree with errors is never lowered"),
        }
    }

    /// The value of `expr`, in which the placeholders stand for these values.
    fn value_with(&mut self, old_value: Option<Value>, bound: Value, expr: ExprId) -> Value {
        let outer = self.placeholders;
        self.placeholders = Placeholders {
            old_value,
            bound: Some(bound),
        };
        let value = self.value(expr);
        self.placeholders = outer;
        value
    }

    /// The value in `object`, as a `ty`.
    #[inline]
    fn read(&mut self, object: ExprId, ty: Ty) -> Value {
        let node = self.out.node(object);
        if let ExprKind::Name(decl) = node.kind {
            if self.frame.caller.is_some()
                && let Some(value) = self.frame.variables.known_value(decl)
            {
                return value;
            }
            if node.ty.is(Qualifiers::CONST)
                && self.out.is_optimized()
                && let Some(value) = known_number(&mut self.out, decl, ty)
            {
                return value;
            }
        }
        let lvalue = self.lvalue(object);
        self.out.builder.loc = node.loc;
        let value = lvalue.load_as(&mut self.out, ty);
        checks::require_valid(&mut self.out, value, ty);
        value
    }

    fn cast(&mut self, kind: CastKind, operand: ExprId, to: Ty) -> Value {
        let from = self.out.node(operand).ty;
        match kind {
            CastKind::Load => self.read(operand, to),
            CastKind::Retype => {
                let value = self.value(operand);
                checks::after_cast(&mut self.out, value, from, to)
            }
            CastKind::Scalar => {
                let value = self.value(operand);
                let value = conversion::convert(&mut self.out, value, from, to);
                checks::after_cast(&mut self.out, value, from, to)
            }
            CastKind::Decay if self.out.types.is_array(from) => {
                let array = self.lvalue(operand);
                let out = &mut self.out;
                let address = checks::bound_member(out, array, operand).address(out);
                marks::mark_object(out, address, operand)
            }
            CastKind::Decay => self.address_of(operand),
            CastKind::ToVoid => {
                self.effect(operand);
                self.out.nothing()
            }
            CastKind::Splat => {
                let lane = self.value(operand);
                vector::splat(&mut self.out, to, lane)
            }
            CastKind::Reinterpret | CastKind::ToUnion => {
                let value = self.value(operand);
                conversion::reinterpret(&mut self.out, value, from, to)
            }
        }
    }

    fn address_of(&mut self, operand: ExprId) -> Value {
        let node = self.out.node(operand);
        match node.kind {
            ExprKind::Name(decl) if self.out.unit.decls[decl].needs_chain() => self
                .frame
                .variables
                .environment
                .trampoline(&mut self.out, decl),
            // As `a + i`, `&a[i]` keeps the mark that the array's address gets, and may leave its row.
            ExprKind::Subscript { pointer, index }
                if marks::are_wanted(&self.out) || self.out.options.is_instrumented =>
            {
                self.step(pointer, index, node.ty, false, node.loc)
            }
            _ => {
                let address = self.lvalue(operand).address(&mut self.out);
                marks::mark_object(&mut self.out, address, operand)
            }
        }
    }

    fn step(
        &mut self,
        pointer: ExprId,
        index: ExprId,
        element: Ty,
        is_subtraction: bool,
        loc: Loc,
    ) -> Value {
        let base = self.value(pointer);
        let index = self.value(index);
        self.out.builder.loc = loc;
        let variables = &mut self.frame.variables;
        variables.step_pointer(&mut self.out, base, index, element, is_subtraction)
    }

    /// The right side comes first, so that a call there cannot move what the left side has found.
    fn assign(&mut self, target: ExprId, value: Value, loc: Loc) -> Lvalue {
        let target = self.lvalue(target);
        self.out.builder.loc = loc;
        if self.out.types.has_variable_size(target.ty) && !target.ty.is(Qualifiers::SEGMENTS) {
            let size = self.frame.variables.size_of(&mut self.out, target.ty);
            let address = target.address(&mut self.out);
            self.out
                .call_library("memmove", &[address, value, size], Type::Ptr);
            return target;
        }
        target.store(&mut self.out, value);
        target
    }

    fn update(&mut self, target: ExprId, operand: ExprId, result: ExprId, whole: &Expr) -> Change {
        let operand = self.value(operand);
        let target = self.lvalue(target);
        self.out.builder.loc = whole.loc;
        if target.ty.is(Qualifiers::ATOMIC) && !target.ty.is(Qualifiers::SEGMENTS) {
            return self.atomic_update(target, operand, result);
        }
        let old = target.load_as(&mut self.out, whole.ty);
        let old = settle(&mut self.out, old, whole.ty);
        let new = self.value_with(Some(old), operand, result);
        target.store(&mut self.out, new);
        let new = target.after_storing(&mut self.out, new, whole.ty);
        Change { old, new }
    }

    /// A compound assignment to an `_Atomic` object, whose signed arithmetic wraps around (C17 7.17.7.5).
    fn atomic_update(&mut self, target: Lvalue, operand: Value, result: ExprId) -> Change {
        let ty = target.ty;
        let address = target.address(&mut self.out);
        let wraps = std::mem::replace(&mut self.out.options.wraps, true);
        let is_plain_integer = !matches!(
            self.out.types.integer(ty),
            None | Some(IntKind::Bool | IntKind::Precise { .. })
        );
        let change = if let ExprKind::Binary { op, right, .. } = self.out.node(result).kind
            && matches!(op, BinaryOp::Add | BinaryOp::Subtract)
            && is_plain_integer
        {
            let op = if op == BinaryOp::Add {
                AtomicOp::Add
            } else {
                AtomicOp::Subtract
            };
            let operand = self.value_with(None, operand, right);
            atomic::fetch_and(&mut self.out, op, address, ty, operand)
        } else {
            let retry = RetryLoop::start(&mut self.out, address, ty);
            let old = conversion::wrap(&mut self.out, retry.old, ty);
            let new = self.value_with(Some(old), operand, result);
            retry.finish(&mut self.out, new)
        };
        self.out.options.wraps = wraps;
        Change {
            old: conversion::wrap(&mut self.out, change.old, ty),
            new: conversion::wrap(&mut self.out, change.new, ty),
        }
    }

    /// What `expr` designates. A value that is no object is put in a temporary.
    #[inline]
    pub(super) fn lvalue(&mut self, expr: ExprId) -> Lvalue {
        let node = self.out.node(expr);
        match node.kind {
            ExprKind::Name(decl) if let Some(number) = self.out.global_register(decl) => Lvalue {
                storage: Storage::Register(number),
                ..Lvalue::at(
                    self.out.builder.floating(quad_ir::Op::Undefined, Type::Ptr),
                    node.ty,
                )
            },
            ExprKind::Name(decl) => {
                Lvalue::at(self.frame.variables.address(&mut self.out, decl), node.ty)
            }
            _ => with_stack(|| self.compound_lvalue(expr)),
        }
    }

    fn compound_lvalue(&mut self, expr: ExprId) -> Lvalue {
        let types = self.out.types;
        let node = self.out.node(expr);
        let ty = node.ty;
        match node.kind {
            ExprKind::Deref(pointer) => self.pointee(pointer, ty),
            ExprKind::Member { base, member, .. } => {
                let whole = self.lvalue(base);
                let member = &types.members[member];
                let mut lvalue = whole.part(&mut self.out, member.offset as i64, ty);
                lvalue.bit_field = member.bit_field;
                lvalue.storage = Storage::in_memory(member.is_big_endian);
                lvalue.is_unaligned |=
                    types.is_realigned(whole.ty) || member.align < types.align(member.ty);
                lvalue
            }
            ExprKind::Subscript { pointer, index } => {
                let first = self.pointee(pointer, ty);
                let index = self.value(index);
                self.out.builder.loc = node.loc;
                self.frame.variables.element(&mut self.out, first, index)
            }
            // vector[i]
            ExprKind::Lane { base, index } => {
                let first = Lvalue {
                    ty,
                    ..self.lvalue(base)
                };
                let index = self.value(index);
                self.frame.variables.element(&mut self.out, first, index)
            }
            // __real__ z, __imag__ z
            ExprKind::Part { base, is_imaginary } => {
                let offset = if is_imaginary { types.size(ty) } else { 0 };
                self.lvalue(base).part(&mut self.out, offset as i64, ty)
            }
            ExprKind::String(string) => {
                let global = self.out.globals.of_string(string, self.out.unit);
                Lvalue::at(self.out.address_of_private(global), ty)
            }
            // (struct point){ 1, 2 }
            ExprKind::CompoundLiteral { decl, initializer } => {
                let address = self.frame.variables.address_in_block(&mut self.out, decl);
                self.frame.cleanups.begin_literal(&mut self.out, address);
                self.initialize(address, decl, initializer);
                Lvalue::at(address, ty)
            }
            // The `f()` of `f().member`.
            _ => {
                let mut value = self.value(expr);
                if self.out.scalar(ty).is_some() {
                    value = self.out.spill(value, ty);
                }
                Lvalue::at(value, ty)
            }
        }
    }

    /// What `pointer` points to. The first element of an array is as aligned as the array.
    fn pointee(&mut self, pointer: ExprId, ty: Ty) -> Lvalue {
        if let Some(array) = self.out.unit.ast.decayed(pointer)
            && self.out.types.is_array(self.out.node(array).ty)
        {
            let whole = self.lvalue(array);
            let whole = checks::bound_member(&mut self.out, whole, array);
            let whole = checks::bound_row(&mut self.out, whole, array);
            return Lvalue { ty, ..whole };
        }
        Lvalue::at(self.value(pointer), ty)
    }
}

/// Copies an aggregate, so that later stores cannot change the value.
#[inline]
fn settle(out: &mut Emitter, value: Value, ty: Ty) -> Value {
    if out.scalar(ty).is_some() {
        value
    } else {
        out.spill(value, ty)
    }
}

/// The value of an enumerator, or of a `const` variable with a constant initialiser.
fn known_number(out: &mut Emitter, decl: DeclId, ty: Ty) -> Option<Value> {
    let &Constant::Number(number) = out.unit.constants.get(&decl)? else {
        return None;
    };
    Some(out.builder.constant(out.scalar(ty)?, number as u128))
}
