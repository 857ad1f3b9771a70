//! Keeps the masks of AVX-512 in mask registers.
//!
//! In C a mask is an integer, and so it is for the earlier passes, which fold it as any other. Left so, it would be moved to a
//! general register after each instruction that makes it, and back before each that takes it.
//!
//! ```text
//! %a: i64 = machine.pcmpd %x, %y, 1                   %a: mask = machine.pcmpd %x, %y, 1
//! %b: i64 = machine.pcmpd %y, %z, 1       becomes     %b: mask = machine.pcmpd %y, %z, 1
//! %c: i64 = or %a, %b                                 %c: mask = machine.korw %a, %b
//! %r: v512 = machine.pmovm2d %c                       %r: v512 = machine.pmovm2d %c
//! ```
//!
//! The pass starts at each instruction that takes a mask, and follows the integer back through conversions, bitwise
//! operations and the parameters of blocks. It gives each a *twin* of the type `mask`. The integers stay for their other users,
//! and go if there are none.
//!
//! An instruction looks at one bit for each of its lanes. So a twin need agree with its integer only in so many low bits.

use quad_base::IdVec;
use quad_ir::analysis::ControlFlow;
use quad_ir::edit::{self, Rewritten};
use quad_ir::machine::Instruction;
use quad_ir::{BinaryOp, BlockId, Conversion, Function, Op, Type, UnaryOp, Value};
use quad_target::Feature;
use rustc_hash::FxHashMap;

use crate::Context;
use crate::support::query;

/// How far an integer is followed back.
const DEEPEST: u32 = 16;
/// And how far for its highest bit.
const DEEPEST_FOR_WIDTH: u32 = 4;

struct Twins<'a> {
    function: &'a mut Function,
    flow: &'a ControlFlow,
    homes: IdVec<Value, Option<BlockId>>,
    /// The integers that are made from some mask.
    is_derived: IdVec<Value, bool>,
    /// What the names of instructions on masks end with.
    suffix: char,
    /// By integer, and by the number of bits that agree.
    known: FxHashMap<(Value, u32), Value>,
    /// The parameters whose twins have no arguments yet, in the order of the twins.
    unfed: Vec<(Value, u32)>,
    /// New instructions, each with the old one that it goes before.
    additions: Vec<(Value, Value)>,
    /// The integers that are to be read from their twins, with the bits that count.
    readings: Vec<(Value, Value, u32)>,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let target = context.unit.options.target;
    let features = function.rules.features.unwrap_or(target.features);
    if !features.has(Feature::Avx512f) {
        return false;
    }
    let mut users = Vec::from_iter(function.all_insts());
    users.retain(|&value| mask_position(function, value).is_some());
    if users.is_empty() {
        return false;
    }
    let analyses = context.analyses(function);
    let has_long_masks = features.has(Feature::Avx512bw);
    let mut twins = Twins {
        flow: analyses.flow(),
        homes: query::homes(function),
        is_derived: find_derived(function, analyses.flow()),
        suffix: if has_long_masks { 'q' } else { 'w' },
        known: FxHashMap::default(),
        unfed: Vec::new(),
        additions: Vec::new(),
        readings: Vec::new(),
        function,
    };
    for user in users {
        twins.supply(user);
    }
    twins.feed_params();
    twins.finish();
    true
}

fn instruction_of(function: &Function, value: Value) -> Option<Instruction> {
    match function.op(value) {
        Op::Machine { instruction, .. } | Op::Indexed { instruction, .. } => Some(instruction),
        _ => None,
    }
}

/// Which operand chooses the lanes of an instruction.
fn mask_position(function: &Function, value: Value) -> Option<usize> {
    let instruction = instruction_of(function, value)?;
    instruction.row().lane?;
    instruction.letters().position(|letter| letter == b'k')
}

fn makes_mask(function: &Function, value: Value) -> bool {
    function.ty(value) == Type::I64
        && instruction_of(function, value).is_some_and(|it| it.row().result == b'k')
}

/// The most lanes that an instruction may have.
fn lane_count(function: &Function, value: Value) -> u32 {
    let lane = instruction_of(function, value).and_then(|it| it.row().lane);
    function.vector_length(value) / lane.unwrap_or(1)
}

fn ones(count: u32) -> u64 {
    u64::MAX >> (64 - count)
}

/// The second round finds what comes back round a loop.
fn find_derived(function: &Function, flow: &ControlFlow) -> IdVec<Value, bool> {
    let mut is_derived = IdVec::filled(false, function.insts.len());
    for _ in 0..2 {
        for &block in flow.reverse_post_order() {
            for (index, &param) in function.params_of(block).iter().enumerate() {
                let mut sources = flow.predecessors(block).iter();
                is_derived[param] =
                    sources.any(|from| is_derived[function.args_of(from.edge)[index]]);
            }
            for &value in function.body_of(block) {
                let is_word = function.ty(value).is_integer() && function.ty(value).size() <= 8;
                is_derived[value] = match function.op(value) {
                    _ if !is_word => false,
                    Op::Convert {
                        op: Conversion::ZeroExtend | Conversion::Truncate,
                        operand,
                    }
                    | Op::Unary {
                        op: UnaryOp::Not,
                        operand,
                    } => is_derived[operand],
                    Op::Binary {
                        op: BinaryOp::And | BinaryOp::Or | BinaryOp::Xor,
                        left,
                        right,
                        ..
                    } => is_derived[left] || is_derived[right],
                    _ => makes_mask(function, value),
                };
            }
        }
    }
    is_derived
}

/// How many low bits of an integer may be set.
fn width(function: &Function, value: Value, depth: u32) -> u32 {
    let of = |operand| width(function, operand, depth - 1);
    let most = match function.op(value) {
        _ if let Some(bits) = function.constant(value) => 128 - bits.leading_zeros(),
        _ if makes_mask(function, value) => lane_count(function, value),
        _ if depth == 0 => 64,
        Op::Convert {
            op: Conversion::ZeroExtend | Conversion::Truncate,
            operand,
        } => of(operand),
        Op::Binary {
            op, left, right, ..
        } => match op {
            BinaryOp::And => of(left).min(of(right)),
            BinaryOp::Or | BinaryOp::Xor => of(left).max(of(right)),
            _ => 64,
        },
        _ => 64,
    };
    most.min(function.ty(value).bits())
}

impl Twins<'_> {
    fn add(&mut self, op: Op, ty: Type, anchor: Value) -> Value {
        let value = self.function.add(op, ty, self.function.insts[anchor].loc);
        self.additions.push((value, anchor));
        value
    }

    fn convert(&mut self, op: Conversion, operand: Value, to: Type, anchor: Value) -> Value {
        self.add(Op::Convert { op, operand }, to, anchor)
    }

    /// Gives an instruction the twin of its mask.
    fn supply(&mut self, user: Value) {
        let position = mask_position(self.function, user).expect("it takes a mask");
        let mut operands = edit::Values::new();
        self.function
            .for_each_operand(user, |operand| operands.push(operand));
        if self.function.ty(operands[position]) == Type::Mask {
            return;
        }
        // C has no shorter mask, so one twin serves all the instructions with few lanes.
        let bits = lane_count(self.function, user).max(8);
        operands[position] = self.twin(operands[position], bits, user, DEEPEST);
        let mut operands = operands.into_iter();
        self.function.for_each_operand_mut(user, |operand| {
            *operand = operands.next().expect("there are as many as before")
        });
    }

    /// A mask that has the low `bits` of `integer`, and is ready before `user`.
    fn twin(&mut self, integer: Value, bits: u32, user: Value, depth: u32) -> Value {
        if let Some(constant) = self.function.constant(integer) {
            let constant = constant as u64 & ones(bits);
            return self.function.add_constant(Type::Mask, constant.into());
        }
        if self.is_derived[integer] && depth > 0 && self.function.ty(integer).bits() >= bits {
            // What an instruction has made agrees in all its bits.
            let is_made = makes_mask(self.function, integer);
            let key = (integer, if is_made { 64 } else { bits });
            if let Some(&twin) = self.known.get(&key) {
                return twin;
            }
            let twin = self.new_twin(integer, bits, depth - 1);
            self.known.insert(key, twin);
            return twin;
        }
        let mut word = integer;
        if self.function.ty(word) != Type::I64 {
            word = self.convert(Conversion::ZeroExtend, word, Type::I64, user);
        }
        self.convert(Conversion::Bitcast, word, Type::Mask, user)
    }

    fn new_twin(&mut self, integer: Value, bits: u32, depth: u32) -> Value {
        match self.function.op(integer) {
            Op::Param => self.new_param(integer, bits),
            Op::Convert { operand, .. } => self.twin(operand, bits, integer, depth),
            Op::Unary { operand, .. } => self.combine("not", &[operand], integer, bits, depth),
            Op::Binary {
                op, left, right, ..
            } => {
                let constant = self.function.constant(right);
                let is_full = constant.is_some_and(|it| !it as u64 & ones(bits) == 0);
                match op {
                    BinaryOp::And if is_full => self.twin(left, bits, integer, depth),
                    BinaryOp::Xor if is_full => self.combine("not", &[left], integer, bits, depth),
                    _ => self.combine(op.name(), &[left, right], integer, bits, depth),
                }
            }
            made => {
                let twin = self.add(made, Type::Mask, integer);
                self.readings.push((integer, twin, 64));
                twin
            }
        }
    }

    /// The twin of `integer`, which is a bitwise operation on `operands`.
    fn combine(
        &mut self,
        stem: &str,
        operands: &[Value],
        integer: Value,
        bits: u32,
        depth: u32,
    ) -> Value {
        let mut twins = edit::Values::new();
        for &operand in operands {
            twins.push(self.twin(operand, bits, integer, depth));
        }
        let instruction = Instruction::named(&format!("k{stem}{}", self.suffix));
        let op = instruction.expect("the table has this row").on(&twins, 0);
        let twin = self.add(op, Type::Mask, integer);
        if width(self.function, integer, DEEPEST_FOR_WIDTH) <= bits {
            self.readings.push((integer, twin, bits));
        }
        twin
    }

    fn new_param(&mut self, param: Value, bits: u32) -> Value {
        let block = self.homes[param].expect("a parameter has a block");
        let loc = self.function.insts[param].loc;
        let twin = self.function.add(Op::Param, Type::Mask, loc);
        let params = self.function.blocks[block].params;
        self.function.blocks[block].params = edit::extended(self.function, params, [twin]);
        self.unfed.push((param, bits));
        twin
    }

    /// An argument's twin may need more parameters, which join the end of the queue.
    fn feed_params(&mut self) {
        let mut fed = 0;
        while let Some(&(param, bits)) = self.unfed.get(fed) {
            fed += 1;
            let block = self.homes[param].expect("a parameter has a block");
            for from in self.flow.predecessors(block) {
                let edge = self.function.edges[from.edge];
                let arg = self.function.passed_along(edge, param);
                let twin = self.twin(arg, bits, self.function.terminator(from.block), DEEPEST);
                self.function.edges[from.edge].args =
                    edit::extended(self.function, edge.args, [twin]);
            }
        }
    }

    /// Makes an integer a copy of its twin, so that it is not computed twice.
    fn read(&mut self, integer: Value, twin: Value, bits: u32) {
        let word = self.convert(Conversion::Bitcast, twin, Type::I64, integer);
        let low_bits = Op::Binary {
            op: BinaryOp::And,
            no_overflow: false,
            left: word,
            right: self.function.add_constant(Type::I64, ones(bits).into()),
        };
        self.function.insts[integer].op = match self.function.ty(integer) {
            Type::I64 => low_bits,
            _ => Op::Convert {
                op: Conversion::Truncate,
                operand: self.add(low_bits, Type::I64, integer),
            },
        };
    }

    fn finish(mut self) {
        for (integer, twin, bits) in std::mem::take(&mut self.readings) {
            self.read(integer, twin, bits);
        }
        self.additions.sort_by_key(|&(_, anchor)| anchor);
        edit::rewrite(self.function, |builder, value| {
            for new in edit::anchored_at(&self.additions, value) {
                builder.keep(new);
            }
            Rewritten::Kept
        });
    }
}
