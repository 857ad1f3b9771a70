//! Atomic objects and builtins. As with gcc, an object that no instruction can reach whole needs `-latomic`.

use quad_c_frontend::ast::{BinaryOp, ExprId, ExprKind};
use quad_c_frontend::builtin::{AtomicOp, Builtin};
use quad_c_frontend::types::{IntKind, Ty};
use quad_ir::{
    self as ir, Access, Comparison, Conversion, Likelihood, Op, Ordering, Type, UnaryOp, Value,
};

use super::Lowering;
use super::place::Place;

/// `__ATOMIC_SEQ_CST`
const SEQUENTIAL: i64 = 5;

impl Lowering<'_, '_> {
    /// The integer or pointer type through which the processor reaches a `ty`.
    pub(super) fn word_for(&self, ty: Ty) -> Option<Type> {
        let word = Type::integer_of_size(self.types.size(ty)).filter(|word| word.size() <= 8)?;
        Some(if self.scalar(ty) == Some(Type::Ptr) {
            Type::Ptr
        } else {
            word
        })
    }

    pub(super) fn as_word(&mut self, value: Value, ty: Ty, word: Type) -> Value {
        match self.scalar(ty) {
            Some(own) if own == word => value,
            Some(_) => self.builder.convert(Conversion::Bitcast, value, word),
            None => self.builder.load(word, value, 0, Access::UNALIGNED),
        }
    }

    pub(super) fn word_as(&mut self, word: Value, ty: Ty) -> Value {
        match self.scalar(ty) {
            Some(own) if own == self.builder.ty(word) => word,
            Some(own) => self.builder.convert(Conversion::Bitcast, word, own),
            None => {
                let address = self.temporary(ty);
                self.builder.store(word, address, 0, Access::UNALIGNED);
                address
            }
        }
    }

    /// Calls a generic function of libatomic, which takes the size, addresses, and `orders` memory orders.
    fn call_libatomic(
        &mut self,
        name: &str,
        ty: Ty,
        addresses: &[Value],
        orders: usize,
        result: Type,
    ) -> Value {
        let (size, order) = (
            self.size_of(ty),
            self.builder.integer(Type::I32, SEQUENTIAL),
        );
        self.call_library(
            name,
            &[&[size], addresses, &[order; 2][..orders]].concat(),
            result,
        )
    }

    pub(super) fn atomic_load(&mut self, address: Value, ty: Ty, ordering: Ordering) -> Value {
        let Some(word) = self.word_for(ty) else {
            let old = self.temporary(ty);
            self.call_libatomic("__atomic_load", ty, &[address, old], 1, Type::Void);
            return self.load(Place::at(old, ty.bare()));
        };
        let word = self.builder.load(
            word,
            address,
            0,
            Access {
                ordering,
                ..Access::PLAIN
            },
        );
        self.word_as(word, ty)
    }

    pub(super) fn atomic_store(
        &mut self,
        address: Value,
        ty: Ty,
        value: Value,
        ordering: Ordering,
    ) {
        let Some(word) = self.word_for(ty) else {
            let new = self.spill(value, ty);
            self.call_libatomic("__atomic_store", ty, &[address, new], 1, Type::Void);
            return;
        };
        let word = self.as_word(value, ty, word);
        self.builder.store(
            word,
            address,
            0,
            Access {
                ordering,
                ..Access::PLAIN
            },
        );
    }

    fn atomic_exchange(&mut self, address: Value, ty: Ty, value: Value) -> Value {
        let Some(word) = self.word_for(ty) else {
            let (new, old) = (self.spill(value, ty), self.temporary(ty));
            self.call_libatomic("__atomic_exchange", ty, &[address, new, old], 1, Type::Void);
            return self.load(Place::at(old, ty.bare()));
        };
        let value = self.as_word(value, ty, word);
        let old = self
            .builder
            .emit(Op::AtomicExchange { address, value }, word);
        self.word_as(old, ty)
    }

    /// Gives a truth value. On failure alone, the old value is stored at `expected_at`.
    fn compare_exchange(
        &mut self,
        address: Value,
        ty: Ty,
        expected_at: Value,
        value: Value,
    ) -> Value {
        let Some(word) = self.word_for(ty) else {
            let new = self.spill(value, ty);
            let matched = self.call_libatomic(
                "__atomic_compare_exchange",
                ty,
                &[address, expected_at, new],
                2,
                Type::I32,
            );
            return self.builder.binary_with(ir::BinaryOp::And, matched, 1);
        };
        let (expected, replacement) = (
            self.builder.load(word, expected_at, 0, Access::UNALIGNED),
            self.as_word(value, ty, word),
        );
        let old = self.builder.emit(
            Op::CompareExchange {
                address,
                expected,
                replacement,
            },
            word,
        );
        let matched = self.builder.compare(Comparison::Equal, old, expected);
        let [failed, end] = [self.builder.block(), self.builder.block()];
        self.builder
            .branch(matched, Likelihood::Likely, end, failed);
        self.builder.start(failed);
        self.builder.store(old, expected_at, 0, Access::UNALIGNED);
        self.builder.start(end);
        matched
    }

    /// Replaces the value with what `change` makes of it, trying until no other thread interferes. Gives both values.
    fn atomic_update(
        &mut self,
        address: Value,
        ty: Ty,
        change: impl FnOnce(&mut Self, Value) -> Value,
    ) -> [Value; 2] {
        let first = self.atomic_load(address, ty, Ordering::Sequential);
        let expected = self.spill(first, ty);
        let [again, end] = [self.builder.block(), self.builder.block()];
        self.builder.start(again);
        let old = self.load(Place::at(expected, ty.bare()));
        let new = change(self, old);
        let matched = self.compare_exchange(address, ty, expected, new);
        self.builder.branch(matched, Likelihood::Likely, end, again);
        self.builder.start(end);
        [old, new]
    }

    /// A compound assignment to an `_Atomic` object, whose signed arithmetic wraps around (C17 7.17.7.5).
    pub(super) fn update_atomic_object(
        &mut self,
        place: Place,
        operand: Value,
        result: ExprId,
    ) -> [Value; 2] {
        let (address, wraps) = (
            self.address(place),
            std::mem::replace(&mut self.frame.wraps, true),
        );
        let is_plain_integer = self
            .types
            .integer(place.ty)
            .is_some_and(|kind| kind != IntKind::Bool && !kind.is_precise());
        let values = match self.node(result).kind {
            ExprKind::Binary {
                op: op @ (BinaryOp::Add | BinaryOp::Subtract),
                right,
                ..
            } if is_plain_integer => {
                let operand = self.with_placeholders(None, operand, right);
                self.fetch_and(
                    if op == BinaryOp::Add {
                        AtomicOp::Add
                    } else {
                        AtomicOp::Subtract
                    },
                    address,
                    place.ty,
                    operand,
                )
            }
            _ => self.atomic_update(address, place.ty, |this, old| {
                let old = this.wrap(old, place.ty);
                this.with_placeholders(Some(old), operand, result)
            }),
        };
        let values = values.map(|value| self.wrap(value, place.ty));
        self.frame.wraps = wraps;
        values
    }

    /// Gives the old and the new value of an integer.
    fn fetch_and(&mut self, op: AtomicOp, address: Value, ty: Ty, operand: Value) -> [Value; 2] {
        let apply = |this: &mut Self, old: Value| {
            use ir::BinaryOp::*;
            let new = this
                .builder
                .binary([Add, Sub, And, Or, Xor, And][op as usize], old, operand);
            if op == AtomicOp::Nand {
                this.builder.unary(UnaryOp::Not, new)
            } else {
                new
            }
        };
        let (Some(word), AtomicOp::Add | AtomicOp::Subtract) = (self.word_for(ty), op) else {
            return self.atomic_update(address, ty, apply);
        };
        let value = if op == AtomicOp::Add {
            operand
        } else {
            self.builder.unary(UnaryOp::Neg, operand)
        };
        let old = self.builder.emit(Op::AtomicAdd { address, value }, word);
        [old, apply(self, old)]
    }

    /// The IR's ordering for a memory order. It has none weaker than acquire and release, which cost nothing on x86-64.
    fn ordering(&self, order: Option<&(Value, Ty)>) -> Ordering {
        let order = order.and_then(|order| self.builder.function.integer(order.0));
        if order.is_some_and(|order| order < SEQUENTIAL) {
            Ordering::AcquireRelease
        } else {
            Ordering::Sequential
        }
    }

    pub(super) fn atomic_builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[(Value, Ty)],
        result: Ty,
    ) -> Value {
        if let Builtin::ThreadFence | Builtin::SignalFence = builtin {
            let ordering = if builtin == Builtin::SignalFence {
                Ordering::Plain
            } else {
                self.ordering(arguments.first())
            };
            self.builder.effect(Op::Fence(ordering));
            return self.nothing();
        }
        let (address, ty, value) = (
            arguments[0].0,
            self.target(arguments[0].1).bare(),
            |index: usize| arguments[index].0,
        );
        match builtin {
            Builtin::AtomicLoad => self.atomic_load(address, ty, self.ordering(arguments.get(1))),
            Builtin::AtomicStore => {
                self.atomic_store(address, ty, value(1), self.ordering(arguments.get(2)));
                self.nothing()
            }
            Builtin::AtomicExchange => self.atomic_exchange(address, ty, value(1)),
            Builtin::AtomicUpdate { op, gives_old } => {
                let integer = if self.types.is_integer(ty) {
                    ty
                } else {
                    Ty::LONG
                };
                let [old, new] = self.fetch_and(op, address, integer, value(1));
                self.convert(if gives_old { old } else { new }, integer, ty)
            }
            _ => {
                let expected = if builtin == Builtin::AtomicCompareExchange {
                    value(1)
                } else {
                    self.spill(value(1), ty)
                };
                let matched = self.compare_exchange(address, ty, expected, value(2));
                match builtin {
                    Builtin::CompareAndSwap { gives_old: true } => {
                        self.load(Place::at(expected, ty))
                    }
                    _ => self.narrow(matched, result),
                }
            }
        }
    }
}
