//! Induction-variable widening: a loop's `int` counter becomes 64 bits wide, if it would otherwise be extended on every turn
//! to index memory.
//!
//! ```c
//! for (int i = 0; i < n; i++) a[i] = 0;    // becomes    for (long w = 0; (int)w < n; w++) a[w] = 0;
//! ```
//!
//! The counter's steps promise not to overflow, so stepping the extended value gives the extension of the stepped one. The
//! narrow counter is redefined as the truncation of the wide one, which keeps its other uses right.

use quad_base::IdVec;
use quad_ir::analysis::{ControlFlow, Predecessor};
use quad_ir::edit::{self, Replacements};
use quad_ir::{BinaryOp, BlockId, Builder, Conversion, Function, Op, Type, Value};

use crate::Context;
use crate::support::query;

/// How many sums and products an extension is taken through.
const DEEPEST: u32 = 4;

pub fn run(function: &mut Function, context: &Context) -> bool {
    if !query::may_have_loop(function) {
        return false;
    }
    let mut is_extended = IdVec::filled(false, function.insts.len());
    for value in function.all_insts() {
        let Some(narrow) = extended(function, value) else {
            continue;
        };
        mark_terms(function, narrow, DEEPEST, &mut is_extended);
    }
    let analyses = context.analyses(function);
    let flow = analyses.flow();
    let mut widener = Widener {
        wides: IdVec::filled(None, function.insts.len()),
        before: Vec::new(),
    };
    for &header in flow.reverse_post_order() {
        if !flow.is_cycle_header(header) {
            continue;
        }
        for index in 0..function.params_of(header).len() {
            let param = function.params_of(header)[index];
            let arg = |from: &Predecessor| function.args_of(from.edge)[index];
            let latches = flow
                .predecessors(header)
                .iter()
                .filter(|from| flow.position(from.block) >= flow.position(header));
            let mut steps = latches.map(arg).filter(|&next| next != param);
            if function.ty(param) == Type::I32
                && steps
                    .clone()
                    .all(|next| step(function, next, param).is_some())
                && (is_extended[param] || steps.any(|next| is_extended[next]))
            {
                widener.widen(function, flow, header, index);
            }
        }
    }
    widener.finish(function)
}

fn mark_terms(function: &Function, value: Value, depth: u32, is_extended: &mut IdVec<Value, bool>) {
    is_extended[value] = true;
    if depth > 0
        && let Some((_, terms)) = exact(function, value)
    {
        for term in terms {
            mark_terms(function, term, depth - 1, is_extended);
        }
    }
}

/// The `i32` that `value` is the sign extension of.
fn extended(function: &Function, value: Value) -> Option<Value> {
    let Op::Convert {
        op: Conversion::SignExtend,
        operand,
    } = function.op(value)
    else {
        return None;
    };
    (function.ty(operand) == Type::I32 && function.ty(value) == Type::I64).then_some(operand)
}

/// The operation and operands of a sum, a difference or a product that cannot overflow.
fn exact(function: &Function, value: Value) -> Option<(BinaryOp, [Value; 2])> {
    match function.op(value) {
        Op::Binary {
            op: op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl),
            no_overflow: true,
            left,
            right,
        } => Some((op, [left, right])),
        _ => None,
    }
}

/// How `next` is made from `counter`, and by how much.
fn step(function: &Function, next: Value, counter: Value) -> Option<(BinaryOp, Value)> {
    match exact(function, next)? {
        (op @ (BinaryOp::Add | BinaryOp::Sub), [left, right]) if left == counter => {
            Some((op, right))
        }
        (BinaryOp::Add, [left, right]) if right == counter => Some((BinaryOp::Add, left)),
        _ => None,
    }
}

struct Widener {
    /// For each narrow value that has become the truncation of a wide one, that one.
    wides: IdVec<Value, Option<Value>>,
    /// New instructions, each with the old one that it goes before.
    before: Vec<(Value, Value)>,
}

impl Widener {
    fn add(&mut self, function: &mut Function, op: Op, anchor: Value) -> Value {
        let value = function.add(op, Type::I64, function.insts[anchor].loc);
        self.before.push((value, anchor));
        value
    }

    fn extend(&mut self, function: &mut Function, operand: Value, anchor: Value) -> Value {
        self.add(
            function,
            Op::Convert {
                op: Conversion::SignExtend,
                operand,
            },
            anchor,
        )
    }

    fn narrow(&mut self, function: &mut Function, old: Value, wide: Value) {
        function.insts[old].op = Op::Convert {
            op: Conversion::Truncate,
            operand: wide,
        };
        self.wides[old] = Some(wide);
    }

    fn widen(
        &mut self,
        function: &mut Function,
        flow: &ControlFlow,
        header: BlockId,
        index: usize,
    ) {
        let operand_id = function.blocks[header].params.at(index);
        let counter = function.operands[operand_id];
        let wide = function.add(Op::Param, Type::I64, function.insts[counter].loc);
        function.operands[operand_id] = wide;
        self.before.push((counter, function.insts_of(header)[0]));
        self.narrow(function, counter, wide);
        for from in flow.predecessors(header) {
            let operand_id = function.edges[from.edge].args.at(index);
            let arg = function.operands[operand_id];
            function.operands[operand_id] = match step(function, arg, counter) {
                _ if let Some(known) = self.wides[arg] => known,
                Some((op, amount)) => {
                    let right = self.extend(function, amount, arg);
                    let step = Op::Binary {
                        op,
                        no_overflow: true,
                        left: wide,
                        right,
                    };
                    let next = self.add(function, step, arg);
                    self.narrow(function, arg, next);
                    next
                }
                None => self.extend(function, arg, function.terminator(from.block)),
            };
        }
    }

    fn finish(mut self, function: &mut Function) -> bool {
        if self.before.is_empty() {
            return false;
        }
        // A truncated parameter comes before the wide instructions that may use it.
        self.before
            .sort_by_key(|&(value, anchor)| (anchor, function.ty(value) == Type::I64));
        let mut replacements = Replacements::default();
        edit::transform(function, |function| {
            Builder::rewrite(function, |builder, old| {
                for value in edit::anchored_at(&self.before, old).chain([old]) {
                    self.keep_or_improve(builder, value, &mut replacements);
                }
            })
        });
        replacements.apply(function);
        true
    }

    fn wide_of(&self, narrow: Value) -> Option<Value> {
        self.wides.get(narrow).copied().flatten()
    }

    /// The extension of a counter is the wide counter, and that of a sum or product with a counter is a wide one.
    fn keep_or_improve(
        &self,
        builder: &mut Builder,
        value: Value,
        replacements: &mut Replacements,
    ) {
        let Some(narrow) = extended(&builder.function, value) else {
            return builder.keep(value);
        };
        if !self.has_counter(&builder.function, narrow, DEEPEST) {
            return builder.keep(value);
        }
        replacements.insert(value, self.widened(builder, narrow, DEEPEST));
    }

    fn has_counter(&self, function: &Function, narrow: Value, depth: u32) -> bool {
        if self.wide_of(narrow).is_some() {
            return true;
        }
        match exact(function, narrow) {
            Some((_, terms)) if depth > 0 => terms
                .iter()
                .any(|&term| self.has_counter(function, term, depth - 1)),
            _ => false,
        }
    }

    fn widened(&self, builder: &mut Builder, narrow: Value, depth: u32) -> Value {
        if let Some(wide) = self.wide_of(narrow) {
            return wide;
        }
        match exact(&builder.function, narrow) {
            Some((op, terms)) if self.has_counter(&builder.function, narrow, depth) => {
                let [left, right] = terms.map(|term| self.widened(builder, term, depth - 1));
                builder.emit(
                    Op::Binary {
                        op,
                        no_overflow: true,
                        left,
                        right,
                    },
                    Type::I64,
                )
            }
            _ => builder.convert(Conversion::SignExtend, narrow, Type::I64),
        }
    }
}
