//! A counted loop that does the same to neighbouring elements of arrays gets a second loop in front of it, which takes
//! sixteen bytes at a time. The original does the last few turns, or all of them if the arrays overlap.

use quad_ir::analysis::ControlFlow;
use quad_ir::{
    Access, BinaryOp, BlockId, Comparison, Conversion, Edge, Function, Likelihood, Op, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::support::alias::{Aliases, Region};
use crate::support::counted::CountedLoop;
use crate::support::edit::{self, Values};
use crate::support::emitter::Emitter;
use crate::support::query;
use crate::{Context, Goal};

const WIDTH: i64 = 16;
const LARGEST_BODY: usize = 40;
const MOST_OVERLAP_TESTS: usize = 4;

struct Plan {
    counted: CountedLoop,
    /// The bytes of each element.
    size: u32,
    /// The instructions that become vector ones.
    lanes: Vec<Value>,
    /// Pairs of loads and stores that must be far enough apart, which only the running program can tell.
    doubts: Vec<[Value; 2]>,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let is_loop = |&block: &BlockId| {
        function
            .edges_of(block)
            .iter()
            .any(|edge| edge.target == block)
            && function.insts_of(block).len() <= LARGEST_BODY
    };
    let loops = Vec::from_iter(function.layout.iter().copied().filter(is_loop));
    if context.unit.options.goal == Goal::Size || loops.is_empty() {
        return false;
    }
    let (flow, aliases) = (
        ControlFlow::of(function),
        Aliases::of(function, context.unit),
    );
    let plans =
        Vec::from_iter(loops.into_iter().filter_map(|block| {
            plan(function, &aliases, CountedLoop::of(function, &flow, block)?)
        }));
    let added = Vec::from_iter(
        plans
            .iter()
            .flat_map(|plan| build(function, plan).map(|new| (new, plan.counted.block))),
    );
    edit::insert_before(function, added);
    !plans.is_empty()
}

/// The address of a load or store, its offset, and the type that it moves.
fn access(function: &Function, value: Value) -> Option<(Value, i32, Type)> {
    match function.op(value) {
        Op::Load {
            address,
            offset,
            access,
        } if access.is_ordinary() => Some((address, offset, function.ty(value))),
        Op::Store {
            address,
            offset,
            value,
            access,
        } if access.is_ordinary() => Some((address, offset, function.ty(value))),
        _ => None,
    }
}

/// Integers may be wider than an element, as C makes them, since these operations' low bits need no high ones.
fn lane_type(op: BinaryOp, ty: Type, size: u32) -> Option<Type> {
    let lane = if ty.is_float() {
        ty
    } else {
        Type::integer_of_size(size.into())?
    };
    (lane.size() == size && (size..=8).contains(&ty.size()) && op.applies_to_lanes(lane))
        .then_some(lane)
}

fn plan(function: &Function, aliases: &Aliases, counted: CountedLoop) -> Option<Plan> {
    let body = function.body_of(counted.block);
    let accesses = Vec::from_iter(
        body.iter()
            .copied()
            .filter(|&value| access(function, value).is_some()),
    );
    let is_store = |value| function.ty(value) == Type::Void;
    let size = access(function, *accesses.iter().find(|&&value| is_store(value))?)?
        .2
        .size();
    let mut lanes = Vec::new();
    for &value in body
        .iter()
        .filter(|&&value| counted.stride(value).is_none())
    {
        let has_lanes = |operand| lanes.contains(&operand) || counted.is_invariant(operand);
        let is_element = |(address, _, ty): (Value, i32, Type)| {
            ty.size() == size && size <= 8 && counted.stride(address) == Some(size.into())
        };
        let fits = match function.op(value) {
            Op::Load { .. } => access(function, value).is_some_and(is_element),
            Op::Store { value: stored, .. } => {
                access(function, value).is_some_and(is_element) && has_lanes(stored)
            }
            Op::Binary {
                op, left, right, ..
            } => {
                lane_type(op, function.ty(value), size).is_some()
                    && has_lanes(left)
                    && has_lanes(right)
            }
            Op::Convert {
                op: Conversion::ZeroExtend | Conversion::SignExtend | Conversion::Truncate,
                operand,
            } => lanes.contains(&operand) && (size..=8).contains(&function.ty(value).size()),
            _ => false,
        };
        if fits {
            lanes.push(value);
        } else if !query::is_speculable(function, value) {
            return None;
        }
    }

    let mut doubts = Vec::new();
    let region = |value| Region::read_by(function, value).or(Region::written_by(function, value));
    for (position, &later) in accesses.iter().enumerate() {
        for &earlier in accesses[..position]
            .iter()
            .filter(|&&earlier| is_store(earlier) || is_store(later))
        {
            match region(earlier)?.distance_to(region(later)?) {
                Some(distance) if distance == 0 || distance.abs() >= WIDTH => {}
                Some(_) => return None,
                None => doubts.extend(
                    aliases
                        .may_overlap(function, region(earlier)?, region(later)?)
                        .then_some([earlier, later]),
                ),
            }
        }
    }
    // A plain copy that may overlap is usually written out by hand just because it does, or is short.
    let computes = lanes
        .iter()
        .any(|&value| matches!(function.op(value), Op::Binary { .. }));
    (doubts.len() <= if computes { MOST_OVERLAP_TESTS } else { 0 }).then_some(Plan {
        counted,
        size,
        lanes,
        doubts,
    })
}

/// Gives the new blocks: one that chooses, one that prepares, the loop, and one that goes on to the original.
fn build(function: &mut Function, plan: &Plan) -> [BlockId; 4] {
    let (counted, count) = (&plan.counted, WIDTH / i64::from(plan.size));
    let loc = function.insts[function.terminator(counted.block)].loc;
    let params = Values::from_slice(function.params_of(counted.block));
    let types = Vec::from_iter(params.iter().map(|&param| function.ty(param)));
    let [choice, start, body, rest] =
        [&types[..], &[], &[Type::I64], &[]].map(|types| edit::add_block(function, types, loc));
    function.edges[counted.entry].target = choice;
    let (initial, turn) = (
        Values::from_slice(function.params_of(choice)),
        function.params_of(body)[0],
    );
    let advanced =
        |out: &mut Emitter, turns| {
            let pairs = params.iter().zip(&initial);
            Values::from_iter(pairs.map(|(&param, &first)| {
                out.advance(first, turns, counted.stride(param).unwrap_or(0))
            }))
        };
    let end_block = |out: &mut Emitter, block, terminator, edges: &[(BlockId, &[Value])]| {
        let edges = edges.iter().map(|&(target, args)| Edge {
            target,
            args: out.function.operands.push_all(args.iter().copied()),
        });
        let edges = Vec::from_iter(edges);
        edit::fill_block(
            out.function,
            block,
            &std::mem::take(&mut out.insts),
            terminator,
            &edges,
            loc,
        );
    };
    let branch = |condition| Op::Branch {
        condition,
        likelihood: Likelihood::Unknown,
    };
    let out = &mut Emitter {
        function,
        insts: Vec::new(),
        loc,
    };

    let first = counted.replay(out, &initial);
    let repeats = counted.repeats(out, &first);
    let turns = out.binary_with(BinaryOp::And, repeats, -count);
    let mut is_possible = out.compare_with(Comparison::NotEqual, turns, 0);
    for &pair in &plan.doubts {
        let [(one, ahead), (other, behind)] = pair.map(|value| {
            access(out.function, value)
                .map(|it| (first[&it.0], it.1))
                .expect("an access")
        });
        let distance = out.difference(one, other);
        let biased = out.binary_with(
            BinaryOp::Add,
            distance,
            i64::from(ahead) - i64::from(behind) + WIDTH - 1,
        );
        let is_apart = out.compare_with(Comparison::UGreater, biased, 2 * (WIDTH - 1));
        is_possible = out.binary(BinaryOp::And, is_possible, is_apart);
    }
    end_block(
        out,
        choice,
        branch(is_possible),
        &[(start, &[]), (counted.block, &initial)],
    );

    let mut vectors = FxHashMap::default();
    for operand in plan
        .lanes
        .iter()
        .flat_map(|&value| lane_operands(out.function, value))
        .collect::<Vec<_>>()
    {
        if counted.is_invariant(operand) {
            vectors
                .entry(operand)
                .or_insert_with(|| spread(out, operand, plan.size));
        }
    }
    let zero = out.function.add_constant(Type::I64, 0);
    end_block(out, start, Op::Jump, &[(body, &[zero])]);

    for &value in &plan.lanes {
        let vector = vector_inst(out, plan, value, turn, &first, &vectors);
        vectors.insert(value, vector);
    }
    let next = out.binary_with(BinaryOp::Add, turn, count);
    let has_more = out.emit(
        Op::Compare {
            op: Comparison::NotEqual,
            left: next,
            right: turns,
        },
        Type::I32,
    );
    end_block(out, body, branch(has_more), &[(body, &[next]), (rest, &[])]);

    let args = advanced(out, turns);
    end_block(out, rest, Op::Jump, &[(counted.block, &args)]);
    [choice, start, body, rest]
}

fn lane_operands(function: &Function, value: Value) -> Values {
    match function.op(value) {
        Op::Store { value, .. } => Values::from_slice(&[value]),
        Op::Binary { left, right, .. } => Values::from_slice(&[left, right]),
        _ => Values::new(),
    }
}

/// `first` has the addresses of the first turn, and `turn` counts from there.
fn vector_inst(
    out: &mut Emitter,
    plan: &Plan,
    value: Value,
    turn: Value,
    first: &FxHashMap<Value, Value>,
    vectors: &FxHashMap<Value, Value>,
) -> Value {
    let scalar = out.function.op(value);
    let mut element = |address| {
        out.emit(
            Op::Offset {
                base: first[&address],
                index: turn,
                scale: plan.size as i32,
            },
            Type::Ptr,
        )
    };
    let (op, ty) = match scalar {
        Op::Load {
            address, offset, ..
        } => (
            Op::Load {
                address: element(address),
                offset,
                access: Access::UNALIGNED,
            },
            Type::V128,
        ),
        Op::Store {
            address,
            offset,
            value,
            ..
        } => (
            Op::Store {
                address: element(address),
                offset,
                value: vectors[&value],
                access: Access::UNALIGNED,
            },
            Type::Void,
        ),
        Op::Binary {
            op, left, right, ..
        } => {
            let lane = lane_type(op, out.function.ty(value), plan.size).expect("it was planned");
            (
                Op::Vector {
                    op,
                    lane,
                    left: vectors[&left],
                    right: vectors[&right],
                },
                Type::V128,
            )
        }
        Op::Convert { operand, .. } => return vectors[&operand],
        op => unreachable!("{op:?} was not planned"),
    };
    out.emit(op, ty)
}

/// A vector with the low `size` bytes of `value` in each lane.
fn spread(out: &mut Emitter, value: Value, size: u32) -> Value {
    let lane = Type::integer_of_size(size.into()).expect("it is the size of a scalar");
    let ty = out.function.ty(value);
    let conversions = edit::reinterpretation(ty, if ty.is_integer() { ty } else { lane });
    let integer = conversions.fold(value, |operand, (op, to)| {
        out.emit(Op::Convert { op, operand }, to)
    });
    let narrow = out.resize(integer, lane);
    let word = out.resize(narrow, Type::I64);
    let half = out.binary_with(
        BinaryOp::Mul,
        word,
        (u64::MAX / (u64::MAX >> (64 - 8 * size))) as i64,
    );
    let low = out.resize(half, Type::I128);
    let high = out.binary_with(BinaryOp::Shl, low, 64);
    let operand = out.binary(BinaryOp::Or, low, high);
    out.emit(
        Op::Convert {
            op: Conversion::Bitcast,
            operand,
        },
        Type::V128,
    )
}
