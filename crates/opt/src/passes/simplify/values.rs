//! The values met so far and what is known of them, and the one way to make another.
//!
//! [`Values::make`] tries to fold an operation, then the algebraic rules, then an earlier instruction that does the same, and
//! only then adds one. Rules build their results with it too, so whatever they make is already simple. Equal constants are
//! one value, so two operations are the same just when they have equal fields, and can be the keys of a hash table.

use quad_base::{IdVec, Loc};
use quad_ir::analysis::Dominators;
use quad_ir::edit::{self, Replacements};
use quad_ir::vector::VectorOp;
use quad_ir::{
    BinaryOp, BlockId, Comparison, Conversion, Function, GlobalRef, Op, Type, UnaryOp, Value,
    ValueList, WideId, eval,
};
use rustc_hash::FxHashMap;

use super::scoped::Scoped;
use crate::support::condition::{Condition, Term};
use crate::support::constant::{evaluate, mask};
use crate::support::query;
use crate::unit::Unit;

/// How many of the latest facts about a value are consulted.
const MOST_FACTS: usize = 6;
/// Rules call each other, and on a long enough chain of instructions would do so without limit.
const DEEPEST_RULE: u32 = 12;
/// In place of a count of uses, marks the copy of a constant or address that stands for all.
const CANONICAL: u32 = u32::MAX;

pub struct Values<'a> {
    pub function: &'a mut Function,
    pub unit: &'a Unit<'a>,
    /// Where new instructions go, and the location that they get.
    pub block: BlockId,
    loc: Loc,
    depth: u32,
    replacements: Replacements,
    /// One copy of each constant and address.
    floating: FxHashMap<(Op, Type), Value>,
    wides: FxHashMap<u128, WideId>,
    computed: Scoped<'a, (Op, Type), (Value, BlockId)>,
    facts: Scoped<'a, Value, Condition>,
    /// The bits of each integer that are surely zero.
    zeros: IdVec<Value, u64>,
    /// As they were before this pass, and so only a guide.
    uses: IdVec<Value, u32>,
}

impl<'a> Values<'a> {
    pub fn new(function: &'a mut Function, unit: &'a Unit<'a>, dominators: &'a Dominators) -> Self {
        let size: usize = function
            .layout
            .iter()
            .map(|&block| function.insts_of(block).len())
            .sum();
        function.schedule.reserve(size);
        Values {
            unit,
            block: function.entry(),
            loc: function.loc,
            depth: 0,
            replacements: Replacements::with_room(function),
            floating: FxHashMap::with_capacity_and_hasher(size / 8, Default::default()),
            wides: FxHashMap::default(),
            computed: Scoped::new(dominators, size / 3),
            facts: Scoped::new(dominators, function.layout.len() / 2),
            zeros: IdVec::filled(0, function.insts.len()),
            uses: query::count_uses(function),
            function,
        }
    }

    pub fn finish(self) -> Replacements {
        self.replacements
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.function.op(value)
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    #[inline]
    pub fn integer(&self, value: Value) -> Option<i64> {
        self.function.integer(value)
    }

    /// The operation that makes `value`, if nothing else seems to use it.
    #[inline]
    pub fn unshared(&self, value: Value) -> Option<Op> {
        match self.uses.get(value) {
            Some(2..) => None,
            _ => Some(self.op(value)),
        }
    }

    /// The bits of an integer of at most 64 that may be set.
    #[inline]
    pub fn bits(&self, value: Value) -> u64 {
        let possible = match self.integer(value) {
            Some(integer) => integer as u64,
            None => !self.zeros.get(value).unwrap_or(&0),
        };
        possible & mask(self.ty(value))
    }

    #[inline]
    fn resolve(&mut self, value: Value) -> Value {
        let value = self.replacements.resolve(value);
        let op = self.op(value);
        if !op.is_floating() || self.uses.get(value).is_none_or(|&uses| uses == CANONICAL) {
            return value;
        }
        let op = match op {
            Op::GlobalAddress { global, offset } => Op::GlobalAddress {
                global: self.unit.rebound(global),
                offset,
            },
            Op::WideConst(wide) => {
                Op::WideConst(*self.wides.entry(self.function.wides[wide]).or_insert(wide))
            }
            _ => op,
        };
        let first = *self.floating.entry((op, self.ty(value))).or_insert(value);
        if first == value {
            self.function.insts[value].op = op;
            self.uses[value] = CANONICAL;
        } else {
            self.replacements.insert(value, first);
        }
        first
    }

    pub fn resolve_list(&mut self, list: ValueList) {
        for at in list.iter() {
            self.function.operands[at] = self.resolve(self.function.operands[at]);
        }
    }

    /// Starts on an old instruction, by bringing its operands up to date.
    #[inline]
    pub fn take_up(&mut self, value: Value) {
        let mut op = self.op(value);
        self.loc = self.function.insts[value].loc;
        match op.list_mut() {
            Some(list) => self.resolve_list(*list),
            None => op.for_each_inline_operand(|operand| *operand = self.resolve(*operand)),
        }
        self.function.insts[value].op = op;
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        self.replacements.insert(old, new);
        if new.index() < self.uses.len() && !self.op(new).is_floating() {
            self.uses[new] = self.uses[new].saturating_add(self.uses[old]);
        } else if !self.op(new).is_floating() {
            *self.uses.grow_to(new) = self.uses[old];
        }
    }

    /// Notes that a parameter is always one of `args`.
    pub fn merge(&mut self, param: Value, args: &[Value]) {
        let is_undefined = |&arg: &Value| self.op(arg) == Op::Undefined;
        let first = args
            .iter()
            .copied()
            .find(|arg| !is_undefined(arg))
            .unwrap_or(args[0]);
        // Only a floating value is sure to be at hand where the parameter was undefined.
        if args
            .iter()
            .all(|arg| *arg == first || is_undefined(arg) && self.op(first).is_floating())
        {
            self.replace(param, first);
        } else if self.is_word(param) {
            self.zeros[param] = !args.iter().fold(0, |bits, &arg| bits | self.bits(arg));
        }
    }

    /// Whether a value is an integer that [`Self::bits`] can describe.
    #[inline]
    pub fn is_word(&self, value: Value) -> bool {
        matches!(self.ty(value), Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    pub fn assume(&mut self, fact: Condition) {
        self.facts.insert(fact.left, fact, self.block);
    }

    /// The answer, if a branch on the way here has settled it.
    pub fn recall(&mut self, condition: Condition) -> Option<bool> {
        // A fact is filed under its left operand, which may be on either side here.
        let answer = self.recall_about(condition.left, condition);
        match condition.right {
            Term::Value(right) if answer.is_none() => self.recall_about(right, condition),
            _ => answer,
        }
    }

    fn recall_about(&mut self, subject: Value, condition: Condition) -> Option<bool> {
        let ty = self.ty(condition.left);
        let mut facts = self.facts.get(&subject, self.block).take(MOST_FACTS);
        facts.find_map(|fact| condition.given(fact, ty))
    }

    /// Keeps an old pure instruction, or replaces it with something better.
    #[inline]
    pub fn pure(&mut self, value: Value) {
        match self.improve(self.op(value), self.ty(value)) {
            Some(better) => self.replace(value, better),
            None => self.keep(value),
        }
    }

    /// The value of a pure operation, with a new instruction only if there is no other way.
    pub fn make(&mut self, op: Op, ty: Type) -> Value {
        self.improve(op, ty).unwrap_or_else(|| {
            let value = self.function.add(op, ty, self.loc);
            self.keep(value);
            value
        })
    }

    fn keep(&mut self, value: Value) {
        self.function.schedule.push(value);
        self.computed.insert(
            (without_promise(self.op(value)), self.ty(value)),
            (value, self.block),
            self.block,
        );
        if self.is_word(value) {
            *self.zeros.grow_to(value) = !self.possible_bits(value);
        }
    }

    fn improve(&mut self, op: Op, ty: Type) -> Option<Value> {
        let function = &*self.function;
        let known = |value| match function.op(value) {
            Op::Undefined => Some(0),
            _ => function.constant(value),
        };
        if let Some(bits) = evaluate(function, op, ty, known) {
            return Some(self.wide_constant(ty, bits));
        }
        self.depth += 1;
        let better = if self.depth > DEEPEST_RULE {
            None
        } else {
            self.apply_rules(op, ty)
        };
        self.depth -= 1;
        better.or_else(|| self.find(op, ty))
    }

    fn apply_rules(&mut self, op: Op, ty: Type) -> Option<Value> {
        match op {
            Op::Unary { op, operand } => self.fold_unary(op, operand),
            Op::Binary {
                op, left, right, ..
            } if ty.is_float() => self.fold_float(op, left, right),
            Op::Binary {
                op,
                no_overflow,
                left,
                right,
            } if ty != Type::I128 => self.fold_binary(op, no_overflow, left, right),
            Op::Compare { op, left, right } => self.fold_compare(op, left, right),
            Op::Convert { op, operand } => self.fold_convert(op, operand, ty),
            Op::Select {
                condition,
                if_true,
                if_false,
            } => self.fold_select(condition, if_true, if_false),
            Op::Offset { base, index, scale } => self.fold_offset(base, index, scale),
            Op::Distance { left, right } => self.fold_distance(left, right),
            Op::Vector {
                op: VectorOp::Binary(op),
                operands: [left, right, _],
                ..
            } => self.without_zero_lanes(op, left, right),
            _ => None,
        }
    }

    /// A sum that starts at zero, as that of a vector loop with one turn does.
    fn without_zero_lanes(&self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        use BinaryOp::{Add, Or, Sub, Xor};
        let is_zero = |value| self.function.constant(value) == Some(0);
        match op {
            Add | Or | Xor | Sub if is_zero(right) => Some(left),
            Add | Or | Xor if is_zero(left) => Some(right),
            _ => None,
        }
    }

    /// An earlier instruction that does the same.
    fn find(&mut self, op: Op, ty: Type) -> Option<Value> {
        let (value, block) = self
            .computed
            .get(&(without_promise(op), ty), self.block)
            .next()?;
        // Comparing again is cheaper than keeping the answer in a register.
        if matches!(op, Op::Compare { .. }) && block != self.block {
            return None;
        }
        if self.op(value) != op {
            self.function.insts[value].op = without_promise(op);
        }
        Some(value)
    }

    pub fn floating(&mut self, op: Op, ty: Type) -> Value {
        *self.floating.entry((op, ty)).or_insert_with(|| {
            let value = self.function.add(op, ty, Loc::NONE);
            *self.uses.grow_to(value) = CANONICAL;
            value
        })
    }

    pub fn global_address(&mut self, global: GlobalRef, offset: i32) -> Value {
        self.floating(Op::GlobalAddress { global, offset }, Type::Ptr)
    }

    pub fn wide_constant(&mut self, ty: Type, bits: u128) -> Value {
        match ty.size() {
            ..=8 => self.floating(Op::Const(eval::sign_extend(ty, bits) as i64), ty),
            _ => {
                let bits = eval::truncate(ty, bits);
                let wide = *self
                    .wides
                    .entry(bits)
                    .or_insert_with(|| self.function.wides.push(bits));
                self.floating(Op::WideConst(wide), ty)
            }
        }
    }

    pub fn constant(&mut self, ty: Type, integer: i64) -> Value {
        self.wide_constant(ty, integer as u128)
    }

    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        self.make(Op::Unary { op, operand }, self.ty(operand))
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.make(
            Op::Binary {
                op,
                no_overflow: false,
                left,
                right,
            },
            self.ty(left),
        )
    }

    pub fn binary_with(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.constant(op.right_type(self.ty(left)), right);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, op: Comparison, left: Value, right: Value) -> Value {
        self.make(Op::Compare { op, left, right }, Type::I32)
    }

    pub fn compare_with(&mut self, op: Comparison, left: Value, right: i64) -> Value {
        let right = self.constant(self.ty(left), right);
        self.compare(op, left, right)
    }

    pub fn convert(&mut self, op: Conversion, operand: Value, to: Type) -> Value {
        self.make(Op::Convert { op, operand }, to)
    }

    /// Truncates an integer, widens it by `extension`, or leaves it alone.
    pub fn resize(&mut self, operand: Value, to: Type, extension: Conversion) -> Value {
        Conversion::resizing(self.ty(operand), to, extension)
            .map_or(operand, |op| self.convert(op, operand, to))
    }

    /// The same bits as another type of the same size.
    pub fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        edit::reinterpretation(self.ty(value), to)
            .fold(value, |value, (op, to)| self.convert(op, value, to))
    }
}

/// The operation without its promise not to overflow, which changes no result.
#[inline]
fn without_promise(mut op: Op) -> Op {
    if let Op::Binary { no_overflow, .. } = &mut op {
        *no_overflow = false;
    }
    op
}
