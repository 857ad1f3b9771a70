//! Strength reduction: an address that a loop would multiply out on every turn becomes a pointer that steps along.
//!
//! ```c
//! for (k = 0; k < n; k++) s += b[k * n + j];    // becomes    for (k = 0, p = &b[j]; k < n; k++, p += n) s += *p;
//! ```
//!
//! A *counter* is a parameter of the loop's header that grows by a constant. A value is *linear* if it is made from one
//! counter by adding and multiplying with what the loop does not change, so that it too grows by the same amount on each
//! turn. That holds even when the arithmetic wraps around, since only 64-bit values are followed.
//!
//! An address that an instruction can scale by itself is left alone: there one counter serves every array, and a pointer for
//! each would cost registers. See Allen, Cocke and Kennedy, "Reduction of Operator Strength" (1981).

use quad_ir::analysis::{Analyses, Predecessor};
use quad_ir::edit::{self, Replacements};
use quad_ir::{BinaryOp, BlockId, Emitter, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::support::loops::counted::{factor, step};
use crate::support::loops::{InnerLoop, inner_loops};
use crate::support::preheaders::add_preheaders;
use crate::{Context, Goal};

/// Each pointer takes a register all the way round the loop, and a large loop has none to spare.
const MOST_POINTERS: usize = 6;
const LARGEST_LOOP: usize = 200;

/// A linear value is `counter * scale * multiplier`, plus something that does not change.
#[derive(Clone, Copy)]
struct Growth {
    /// What the counter grows by.
    step: i64,
    scale: i64,
    multiplier: Option<Value>,
}

impl Growth {
    fn times(self, factor: i64) -> Growth {
        let scale = self.scale.wrapping_mul(factor);
        Growth { scale, ..self }
    }

    fn needs_multiplying(self) -> bool {
        self.multiplier.is_some() || !matches!(self.scale.unsigned_abs(), 1 | 2 | 4 | 8)
    }
}

struct Reducer {
    entry: Predecessor,
    back: Predecessor,
    /// Every value of the loop, and how it grows if it is linear.
    growths: FxHashMap<Value, Option<Growth>>,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    if context.unit.options.goal == Goal::Size {
        return false;
    }
    let Some(analyses) = add_preheaders(function, context) else {
        return false;
    };
    let mut replacements = Replacements::default();
    let mut has_changed = false;
    for inner in inner_loops(&analyses) {
        let &[entry, back] = analyses.flow().predecessors(inner.header()) else {
            continue;
        };
        if inner.size(function) > LARGEST_LOOP || inner.has_call(function) {
            continue;
        }
        let mut reducer = Reducer {
            entry,
            back,
            growths: FxHashMap::default(),
        };
        let addresses = reducer.find_addresses(function, &analyses, &inner);
        if addresses.len() > MOST_POINTERS {
            continue;
        }
        for (address, growth) in addresses {
            replacements.insert(address, reducer.add_pointer(function, address, growth));
            has_changed = true;
        }
    }
    replacements.apply(function);
    has_changed
}

/// Near the top of a block, an instruction does not come between a comparison and its branch.
fn put_early(function: &mut Function, block: BlockId, value: Value) {
    let mut insts = function.insts_of(block).to_vec();
    let is_output = |&&inst: &&Value| matches!(function.op(inst), Op::Output { .. });
    insts.insert(insts.iter().take_while(is_output).count(), value);
    function.blocks[block].insts = function.schedule.push_all(insts);
}

impl Reducer {
    /// The linear addresses that every turn multiplies for.
    fn find_addresses(
        &mut self,
        function: &Function,
        analyses: &Analyses,
        inner: &InnerLoop,
    ) -> Vec<(Value, Growth)> {
        let mut addresses = Vec::new();
        for &block in &inner.blocks {
            for &param in function.params_of(block) {
                let is_counter = block == inner.header() && function.ty(param) == Type::I64;
                let next = function.passed_along(function.edges[self.back.edge], param);
                let step = step(function, param, next).filter(|_| is_counter);
                let growth = step.map(|step| Growth {
                    step,
                    scale: 1,
                    multiplier: None,
                });
                self.growths.insert(param, growth);
            }
            let always_runs = analyses.dominators().dominates(block, self.back.block);
            for &value in function.body_of(block) {
                let growth = self.find_growth(function, value);
                self.growths.insert(value, growth);
                if let Some(growth) = growth
                    && function.ty(value) == Type::Ptr
                    && growth.needs_multiplying()
                    && always_runs
                {
                    addresses.push((value, growth));
                }
            }
        }
        addresses
    }

    fn is_invariant(&self, value: Value) -> bool {
        !self.growths.contains_key(&value)
    }

    fn growth(&self, value: Value) -> Option<Growth> {
        self.growths.get(&value).copied().flatten()
    }

    fn find_growth(&self, function: &Function, value: Value) -> Option<Growth> {
        let (op, left, right) = match function.op(value) {
            Op::Offset { base, index, scale } if self.is_invariant(base) => {
                return Some(self.growth(index)?.times(scale.into()));
            }
            Op::Binary {
                op, left, right, ..
            } => (op, left, right),
            _ => return None,
        };
        let is_reversed = self.is_invariant(left);
        let (moving, fixed) = if is_reversed {
            (right, left)
        } else {
            (left, right)
        };
        if !self.is_invariant(fixed) {
            return None;
        }
        let growth = self.growth(moving)?;
        match op {
            BinaryOp::Sub if is_reversed => Some(growth.times(-1)),
            BinaryOp::Add | BinaryOp::Sub => Some(growth),
            BinaryOp::Shl if is_reversed => None,
            _ if let Some(factor) = factor(function, op, fixed) => Some(growth.times(factor)),
            BinaryOp::Mul if growth.multiplier.is_none() => Some(Growth {
                multiplier: Some(fixed),
                ..growth
            }),
            _ => None,
        }
    }

    /// Gives the header a parameter that is equal to `address` on each turn.
    fn add_pointer(&self, function: &mut Function, address: Value, growth: Growth) -> Value {
        let loc = function.insts[address].loc;
        let pointer = function.add(Op::Param, Type::Ptr, loc);
        let mut out = Emitter::new(function, loc);
        let first = self.on_first_turn(&mut out, address);
        let bytes = growth.step.wrapping_mul(growth.scale);
        let stride = match growth.multiplier {
            Some(multiplier) => out.binary_with(BinaryOp::Mul, multiplier, bytes),
            None => out.integer(Type::I64, bytes),
        };
        let before = std::mem::take(&mut out.insts);
        let next = out.offset(pointer, stride, 1);
        edit::append(function, self.entry.block, &before);

        put_early(function, self.back.block, next);

        let header = function.edges[self.entry.edge].target;
        function.blocks[header].params =
            edit::extended(function, function.blocks[header].params, [pointer]);
        for (edge, arg) in [(self.entry.edge, first), (self.back.edge, next)] {
            function.edges[edge].args = edit::extended(function, function.edges[edge].args, [arg]);
        }
        pointer
    }

    fn on_first_turn(&self, out: &mut Emitter, value: Value) -> Value {
        if self.is_invariant(value) {
            return value;
        }
        let mut op = out.function.op(value);
        if op == Op::Param {
            let entry = out.function.edges[self.entry.edge];
            return out.function.passed_along(entry, value);
        }
        op.for_each_inline_operand(|operand| *operand = self.on_first_turn(out, *operand));
        // The loop may be left before it computes this, and then promises nothing.
        if let Op::Binary { no_overflow, .. } = &mut op {
            *no_overflow = false;
        }
        out.emit(op, out.function.ty(value))
    }
}
