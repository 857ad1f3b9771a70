//! Induction variables: the values that change by the same amount, their *stride*, on each turn of a loop.
//!
//! ```c
//! for (i = 0; i < n; i++) a[i + 1] = 0;    // i and i + 1 have stride 1, and the address has the size of an element.
//! ```
//!
//! A loop is *counted* if it is left only at its bottom, by comparing an induction variable with something that does not
//! change. Its number of turns can then be computed before it starts.
//!
//! A load from one address that runs on every turn is taken to have stride 0: it is *steady*. Whoever relies on that must
//! make sure that no store of the loop reaches it.

use quad_base::IdVec;
use quad_ir::analysis::{Analyses, Loops};
use quad_ir::{
    BinaryOp, BlockId, Comparison, Conversion, EdgeId, Function, Op, Type, UnaryOp, Value,
};
use rustc_hash::FxHashMap;

use super::InnerLoop;
use super::linear::{Extension, Linear};
use crate::support::query;

/// With this bound, a stride times a number of turns cannot overflow.
const LONGEST_STRIDE: u64 = 4096;

/// Why a loop is not counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Uncounted {
    /// It can be left before its bottom, or its paths are tangled.
    Shape,
    Test,
}

pub struct CountedLoop<'a> {
    pub inner: &'a InnerLoop,
    loops: &'a Loops,
    homes: &'a IdVec<Value, Option<BlockId>>,
    /// The edge from the preheader, and the two of the last block.
    pub entry: EdgeId,
    pub back: EdgeId,
    pub exit: EdgeId,
    /// For each value of the loop: how much it grows on each turn, if that is always the same.
    strides: FxHashMap<Value, Option<i64>>,
    /// The steady values that come from a load which a store precedes. They cannot be trusted as addresses.
    stale: Vec<Value>,
    /// The loop goes on while `counter op limit`. Both are extended to 64 bits.
    pub op: Comparison,
    pub counter: Linear,
    pub limit: Linear,
    /// It is an `i64`, or a shorter integer. A pointer is neither.
    pub has_wide_counter: bool,
    pub has_narrow_counter: bool,
}

impl<'a> CountedLoop<'a> {
    /// The loop has a preheader.
    pub fn of(
        function: &Function,
        analyses: &'a Analyses,
        homes: &'a IdVec<Value, Option<BlockId>>,
        inner: &'a InnerLoop,
    ) -> Result<Self, Uncounted> {
        let [entry, back, exit] = find_edges(function, analyses, inner).ok_or(Uncounted::Shape)?;
        let mut this = CountedLoop {
            inner,
            loops: analyses.loops(),
            homes,
            entry,
            back,
            exit,
            strides: FxHashMap::default(),
            stale: Vec::new(),
            op: Comparison::NotEqual,
            counter: Linear::default(),
            limit: Linear::default(),
            has_wide_counter: false,
            has_narrow_counter: false,
        };
        this.find_strides(function, analyses);
        this.find_test(function).ok_or(Uncounted::Test)?;
        Ok(this)
    }

    pub fn latch(&self) -> BlockId {
        self.inner.blocks[self.inner.blocks.len() - 1]
    }

    pub fn contains(&self, value: Value) -> bool {
        self.strides.contains_key(&value)
    }

    /// Strides wrap around as the values do.
    pub fn stride(&self, value: Value) -> Option<i64> {
        self.strides.get(&value).copied().unwrap_or(Some(0))
    }

    /// What a parameter of the header starts as.
    pub fn initial(&self, function: &Function, param: Value) -> Value {
        function.passed_along(function.edges[self.entry], param)
    }

    /// What it is on the next turn.
    pub fn next(&self, function: &Function, param: Value) -> Value {
        function.passed_along(function.edges[self.back], param)
    }

    /// Whether a value belongs to a loop that has ended before this one. Only the value itself may be used, and not its operands.
    pub(super) fn is_foreign(&self, value: Value) -> bool {
        let home = self.homes.get(value).copied().flatten();
        match home.and_then(|home| self.loops.innermost(home)) {
            Some(id) => !self.loops.contains(id, self.inner.header()),
            None => false,
        }
    }

    fn find_strides(&mut self, function: &Function, analyses: &Analyses) {
        let mut follows_store = false;
        for &block in &self.inner.blocks {
            for &param in function.params_of(block) {
                let step = step(function, param, self.next(function, param));
                let is_counter = block == self.inner.header() && function.ty(param).size() <= 8;
                self.record(param, step.filter(|_| is_counter));
            }
            let always_runs = analyses.dominators().dominates(block, self.latch());
            for &value in function.body_of(block) {
                let mut is_stale = false;
                function
                    .for_each_operand(value, |operand| is_stale |= self.stale.contains(&operand));
                let stride = match function.op(value) {
                    Op::Load {
                        address, access, ..
                    } => {
                        let is_steady = self.stride(address) == Some(0) && !is_stale;
                        is_stale = follows_store;
                        (is_steady && always_runs && access.is_ordinary()).then_some(0)
                    }
                    op if op.is_pure() => self.find_stride(function, value),
                    _ => {
                        follows_store = true;
                        None
                    }
                };
                if is_stale && stride.is_some() {
                    self.stale.push(value);
                }
                self.record(value, stride);
            }
        }
    }

    fn record(&mut self, value: Value, stride: Option<i64>) {
        let stride = stride.filter(|stride| stride.unsigned_abs() <= LONGEST_STRIDE);
        self.strides.insert(value, stride);
    }

    fn find_stride(&self, function: &Function, value: Value) -> Option<i64> {
        let mut is_steady = query::is_speculable(function, value);
        function.for_each_operand(value, |operand| {
            is_steady &= self.stride(operand) == Some(0)
        });
        if is_steady {
            return Some(0);
        }
        let stride = match function.op(value) {
            Op::Offset { base, index, scale } => {
                self.stride(base)? + self.stride(index)? * i64::from(scale)
            }
            Op::Binary {
                op, left, right, ..
            } => match op {
                BinaryOp::Add => self.stride(left)? + self.stride(right)?,
                BinaryOp::Sub => self.stride(left)? - self.stride(right)?,
                _ => self
                    .stride(left)?
                    .checked_mul(factor(function, op, right)?)?,
            },
            Op::Unary {
                op: UnaryOp::Neg | UnaryOp::Not,
                operand,
            } => -self.stride(operand)?,
            Op::Convert {
                op: Conversion::Truncate,
                operand,
            } => self.stride(operand)?,
            _ => return None,
        };
        Some(stride)
    }

    fn find_test(&mut self, function: &Function) -> Option<()> {
        let Op::Branch { condition, .. } = function.terminator_op(self.latch()) else {
            return None;
        };
        let (mut op, left, right) = match function.op(condition) {
            Op::Compare { op, left, right } if !op.is_float() => (op, left, Some(right)),
            _ => (Comparison::NotEqual, condition, None),
        };
        if function.blocks[self.latch()].edges.at(0) != self.back {
            op = op.negated()?;
        }
        let extension = match function.ty(left).size() {
            16 => return None,
            8 => Extension::None,
            _ if op.is_signed() || op == Comparison::NotEqual => Extension::Sign,
            _ => Extension::Zero,
        };
        let mut counter = self.extended_linear(function, left, extension)?;
        let mut limit = match right {
            Some(right) => self.extended_linear(function, right, extension)?,
            None => Linear::default(),
        };
        let is_swapped = counter.stride == 0;
        if is_swapped {
            std::mem::swap(&mut counter, &mut limit);
            op = op.swapped();
        }
        use Comparison::*;
        let ends = match op {
            NotEqual => counter.stride != 0,
            SLess | SLessEqual | ULess | ULessEqual => counter.stride > 0,
            SGreater | SGreaterEqual | UGreater | UGreaterEqual => counter.stride < 0,
            _ => false,
        };
        if !ends || limit.stride != 0 {
            return None;
        }
        self.op = op;
        // A counter that goes by ones meets its limit before it could wrap around.
        let compared = if is_swapped { right? } else { left };
        let is_bare = matches!(counter.doubts[..], [only] if only.value == compared);
        if is_bare && counter.stride.abs() == 1 && op != NotEqual && !self.includes_limit() {
            counter.doubts.clear();
        }
        self.counter = counter;
        self.limit = limit;
        self.has_wide_counter = function.ty(left) == Type::I64;
        self.has_narrow_counter = extension != Extension::None;
        Some(())
    }

    /// Whether the test also holds when the counter has just reached the limit.
    pub fn includes_limit(&self) -> bool {
        use Comparison::*;
        matches!(
            self.op,
            SLessEqual | ULessEqual | SGreaterEqual | UGreaterEqual
        )
    }

    /// The number of turns, times the counter's step, with less than one more step on top.
    pub fn span(&self) -> Linear {
        let stride = self.counter.stride;
        let mut span = self.limit.clone();
        span.add(&self.counter, -1);
        let mut oriented = Linear::default();
        oriented.add(&span, stride.signum());
        oriented.stride = 0;
        let extra = 2 * stride.abs() - i64::from(!self.includes_limit());
        oriented.constant = oriented.constant.wrapping_add(extra);
        oriented
    }

    /// The number of turns, if it is a constant. As for any count, the doubts of a [`Forecast`](super::forecast::Forecast) apply.
    pub fn known_turns(&self) -> Option<u64> {
        let span = self.span();
        let turns = span.constant as u64 / self.counter.stride.unsigned_abs();
        span.terms.is_empty().then_some(turns)
    }
}

/// The edge into the loop, the one back to its header, and the one out, if the last two are its last block's.
fn find_edges(function: &Function, analyses: &Analyses, inner: &InnerLoop) -> Option<[EdgeId; 3]> {
    let flow = analyses.flow();
    let &[entry, back] = flow.predecessors(inner.header()) else {
        return None;
    };
    let (&latch, others) = inner.blocks.split_last()?;
    for &block in others {
        let goes_on = |edge: &quad_ir::Edge| {
            analyses.loops().contains(inner.id, edge.target)
                && flow.position(edge.target) > flow.position(block)
        };
        if !function.edges_of(block).iter().all(goes_on) {
            return None;
        }
    }
    let edges = function.blocks[latch].edges;
    if back.block != latch || edges.len() != 2 {
        return None;
    }
    let exit = edges.iter().find(|&edge| edge != back.edge)?;
    let leaves = !analyses
        .loops()
        .contains(inner.id, function.edges[exit].target);
    leaves.then_some([entry.edge, back.edge, exit])
}

/// How much `next` is more than `param`.
pub fn step(function: &Function, param: Value, next: Value) -> Option<i64> {
    let mut total: i64 = 0;
    let mut value = next;
    // `p++` may stand several times in one turn.
    for _ in 0..8 {
        let (earlier, amount) = match function.op(value) {
            Op::Binary {
                op: BinaryOp::Add,
                left,
                right,
                ..
            } => (left, function.integer(right)?),
            Op::Offset { base, index, scale } => {
                (base, function.integer(index)?.checked_mul(scale.into())?)
            }
            _ => return None,
        };
        total = total.checked_add(amount)?;
        if earlier == param {
            return Some(total);
        }
        value = earlier;
    }
    None
}

/// What an operation with this right operand multiplies by.
pub fn factor(function: &Function, op: BinaryOp, right: Value) -> Option<i64> {
    match (op, function.integer(right)?) {
        (BinaryOp::Mul, factor) => Some(factor),
        (BinaryOp::Shl, count @ 0..31) => Some(1 << count),
        _ => None,
    }
}
