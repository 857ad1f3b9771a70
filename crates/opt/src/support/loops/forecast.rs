//! Code that runs before a counted loop, and works out what the loop will do: its first values, and its number of turns.
//!
//! The forecast is right only if no counter wraps around on the way. It gathers those conditions, and the pass that uses it
//! keeps the original loop for when one fails. That is *loop versioning*.

use quad_ir::{BinaryOp, Comparison, Conversion, Emitter, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::counted::CountedLoop;
use super::linear::{Extension, Linear, Term};

/// No loop that walks through memory has as many turns. Below this, no product with a stride overflows.
const MOST_TURNS: i64 = 1 << 47;

pub struct Forecast<'a> {
    counted: &'a CountedLoop<'a>,
    firsts: FxHashMap<Value, Value>,
    doubts: Vec<Term>,
    /// An `i64`.
    pub turns: Value,
}

impl<'a> Forecast<'a> {
    /// Computes the number of turns. Whatever a forecast emits must dominate what it emits later.
    pub fn new(out: &mut Emitter, counted: &'a CountedLoop<'a>) -> Self {
        let mut this = Forecast {
            counted,
            firsts: FxHashMap::default(),
            doubts: Vec::new(),
            turns: Value::new(0),
        };
        let span = this.sum(out, &counted.span(), Type::I64);
        let step = counted.counter.stride.abs();
        this.turns = out.binary_with(BinaryOp::UDiv, span, step);
        this
    }

    /// Whether the loop has at least this many turns, and a believable number.
    pub fn has_turns(&self, out: &mut Emitter, least: u32) -> Value {
        // A narrow counter cannot go far, though its distance may be negative.
        if self.counted.has_narrow_counter && self.counted.counter.stride.abs() == 1 {
            return out.compare_with(Comparison::SGreaterEqual, self.turns, least.into());
        }
        let more = out.binary_with(BinaryOp::Sub, self.turns, least.into());
        out.compare_with(Comparison::ULess, more, MOST_TURNS)
    }

    /// What a value that has a stride is on the first turn.
    pub fn first(&mut self, out: &mut Emitter, value: Value) -> Value {
        if !self.counted.contains(value) {
            return value;
        }
        if let Some(&first) = self.firsts.get(&value) {
            return first;
        }
        let mut op = out.function.op(value);
        if op == Op::Param {
            return self.counted.initial(out.function, value);
        }
        op.for_each_inline_operand(|operand| *operand = self.first(out, *operand));
        // The loop may compute it only on some turns, and so promise less.
        if let Op::Binary { no_overflow, .. } = &mut op {
            *no_overflow = false;
        }
        let first = out.emit(op, out.function.ty(value));
        self.firsts.insert(value, first);
        first
    }

    fn term(&mut self, out: &mut Emitter, term: Term) -> Value {
        let first = self.first(out, term.value);
        match (term.extension, out.function.op(first)) {
            (Extension::Sign, _) => out.resize(first, Type::I64, Conversion::SignExtend),
            (Extension::Zero, _) => out.resize_unsigned(first, Type::I64),
            (_, Op::GlobalAddress { global, .. }) if first == term.value => {
                out.function
                    .add(Op::GlobalAddress { global, offset: 0 }, Type::Ptr, out.loc)
            }
            _ => first,
        }
    }

    /// What a sum is on the first turn, as an `i64` or a pointer.
    pub fn sum(&mut self, out: &mut Emitter, linear: &Linear, ty: Type) -> Value {
        self.doubts.extend(&linear.doubts);
        let mut base = None;
        let mut total = out.integer(Type::I64, 0);
        for &(term, factor) in &linear.terms {
            let value = self.term(out, term);
            if ty == Type::Ptr && out.function.ty(value) == ty && factor == 1 && base.is_none() {
                base = Some(value);
                continue;
            }
            let value = out.reinterpret(value, Type::I64);
            let op = if factor < 0 {
                BinaryOp::Sub
            } else {
                BinaryOp::Add
            };
            let product = out.binary_with(BinaryOp::Mul, value, factor.wrapping_abs());
            total = out.binary(op, total, product);
        }
        total = out.binary_with(BinaryOp::Add, total, linear.constant);
        match base {
            Some(base) => out.offset(base, total, 1),
            None => out.reinterpret(total, ty),
        }
    }

    /// What a value that has a stride is after so many turns.
    pub fn after(&mut self, out: &mut Emitter, value: Value, turns: Value) -> Value {
        let first = self.first(out, value);
        match self.counted.stride(value).expect("it has a stride") {
            0 => first,
            stride => out.advance(first, turns, stride),
        }
    }

    /// The truth values that must all hold for the sums and the count so far to be right.
    pub fn conditions(&mut self, out: &mut Emitter) -> Vec<Value> {
        let counted = self.counted;
        let repeats = out.binary_with(BinaryOp::Sub, self.turns, 1);
        let mut conditions = Vec::new();
        let counter = self.sum(out, &counted.counter, Type::I64);
        let limit = self.sum(out, &counted.limit, Type::I64);
        // A narrow counter has become an exact number, whatever its sign was.
        let op = match counted.op {
            op if counted.has_wide_counter => op,
            Comparison::ULess => Comparison::SLess,
            Comparison::ULessEqual => Comparison::SLessEqual,
            Comparison::UGreater => Comparison::SGreater,
            Comparison::UGreaterEqual => Comparison::SGreaterEqual,
            op => op,
        };
        if counted.has_wide_counter && op != Comparison::NotEqual {
            conditions.push(out.compare(op, counter, limit));
        }
        let may_skip_limit = counted.counter.stride.abs() > 1 || counted.includes_limit();
        if may_skip_limit && (counted.has_wide_counter || op == Comparison::NotEqual) {
            let last = out.advance(counter, repeats, counted.counter.stride);
            let ends = op.negated().expect("integers are compared");
            conditions.push(out.compare(ends, last, limit));
        }
        self.doubts.sort_unstable();
        self.doubts.dedup();
        for term in std::mem::take(&mut self.doubts) {
            let first = self.term(out, term);
            let stride = counted.stride(term.value).expect("it has a stride");
            let last = out.advance(first, repeats, stride);
            let bits = out.function.ty(term.value).bits();
            let bias = if term.extension == Extension::Sign {
                1 << (bits - 1)
            } else {
                0
            };
            let biased = out.binary_with(BinaryOp::Add, last, bias);
            conditions.push(out.compare_with(Comparison::ULess, biased, 1 << bits));
        }
        conditions
    }
}
