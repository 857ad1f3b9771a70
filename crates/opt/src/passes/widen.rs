//! Makes a loop's `int` counter 64 bits wide, if it would otherwise be extended on every turn to index memory.
//!
//! The counter's steps promise not to overflow, so stepping the extended value gives the extension of the stepped one.

use quad_base::IdVec;
use quad_ir::analysis::{ControlFlow, Predecessor};
use quad_ir::{BinaryOp, BlockId, Conversion, Function, Op, Type, Value};

use crate::Context;
use crate::support::edit::{self, Replacements};
use crate::support::query;

pub fn run(function: &mut Function, _: &Context) -> bool {
    if !query::may_have_loop(function) {
        return false;
    }
    let mut is_extended = IdVec::filled(false, function.insts.len());
    for narrow in function
        .all_insts()
        .filter_map(|value| extended(function, value))
    {
        is_extended[narrow] = true;
        exact_sum(function, narrow)
            .into_iter()
            .flat_map(|(_, terms)| terms)
            .for_each(|term| is_extended[term] = true);
    }
    let flow = ControlFlow::of(function);
    let mut widener = Widener {
        wides: IdVec::filled(None, function.insts.len()),
        before: Vec::new(),
    };
    for &header in flow
        .reverse_post_order()
        .iter()
        .filter(|&&block| flow.is_cycle_header(block))
    {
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
                widener.widen(function, &flow, header, index);
            }
        }
    }
    widener.finish(function)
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

/// The operation and operands of a sum or difference that cannot overflow.
fn exact_sum(function: &Function, value: Value) -> Option<(BinaryOp, [Value; 2])> {
    match function.op(value) {
        Op::Binary {
            op: op @ (BinaryOp::Add | BinaryOp::Sub),
            no_overflow: true,
            left,
            right,
        } => Some((op, [left, right])),
        _ => None,
    }
}

/// How `next` is made from `counter`, and by how much.
fn step(function: &Function, next: Value, counter: Value) -> Option<(BinaryOp, Value)> {
    match exact_sum(function, next)? {
        (op, [left, right]) if left == counter => Some((op, right)),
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
        let place = function.blocks[header].params.at(index);
        let counter = function.operands[place];
        let wide = function.add(Op::Param, Type::I64, function.insts[counter].loc);
        function.operands[place] = wide;
        self.before.push((counter, function.insts_of(header)[0]));
        self.narrow(function, counter, wide);
        for from in flow.predecessors(header) {
            let place = function.edges[from.edge].args.at(index);
            let arg = function.operands[place];
            function.operands[place] = match step(function, arg, counter) {
                _ if let Some(known) = self.wides[arg] => known,
                Some((op, amount)) => {
                    let right = self.extend(function, amount, arg);
                    let next = self.add(
                        function,
                        Op::Binary {
                            op,
                            no_overflow: true,
                            left: wide,
                            right,
                        },
                        arg,
                    );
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
        let (mut replacements, wide_of) = (Replacements::default(), |narrow| {
            self.wides.get(narrow).copied().flatten()
        });
        edit::transform(function, |function| {
            quad_ir::Builder::rewrite(function, |builder, value| {
                for value in edit::anchored_at(&self.before, value).chain([value]) {
                    let narrow = extended(&builder.function, value);
                    let sum = narrow.and_then(|narrow| exact_sum(&builder.function, narrow));
                    if let Some(wide) = narrow.and_then(wide_of) {
                        replacements.insert(value, wide);
                    } else if let Some((op, terms)) =
                        sum.filter(|(_, terms)| terms.iter().any(|&term| wide_of(term).is_some()))
                    {
                        let [left, right] = terms.map(|term| {
                            wide_of(term).unwrap_or_else(|| {
                                builder.convert(Conversion::SignExtend, term, Type::I64)
                            })
                        });
                        builder.redefine(
                            value,
                            Op::Binary {
                                op,
                                no_overflow: true,
                                left,
                                right,
                            },
                        );
                    } else {
                        builder.keep(value);
                    }
                }
            })
        });
        replacements.apply(function);
        true
    }
}
