//! Loop vectorisation: a counted loop that does the same to neighbouring elements of arrays gets a second loop in front of
//! it, which takes sixteen bytes at a time.
//!
//! ```c
//! for (i = 0; i < n; i++) a[i] = b[i] + k;
//! // becomes
//! if (n > 4 && a and b are not within 16 bytes of each other)
//!     for (; i < (n - 1 & -4); i += 4) a[i : 4] = b[i : 4] + {k, k, k, k};
//! for (; i < n; i++) a[i] = b[i] + k;
//! ```
//!
//! Each instruction that is not an induction variable must have a vector form, and each access must step by one element.
//! Doing four turns at once changes the order of accesses, which matters only if a store lies within one vector of another
//! access. Where the optimiser cannot tell, the program tests it: this is *loop versioning*. The original loop always does
//! the last turn, so values that are used after it need no care.

use quad_ir::edit::{self, Values};

use quad_ir::{
    Access, BinaryOp, BlockId, Comparison, Conversion, Edge, Function, Likelihood, Op, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::support::alias::{Aliases, Region};
use crate::support::counted::CountedLoop;
use crate::support::query;
use crate::{Context, Goal};
use quad_ir::Emitter;
use quad_ir::vector::VectorOp;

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
    let analyses = context.analyses(function);
    let aliases = Aliases::of(function, context.unit);
    let mut plans = Vec::new();
    for block in loops {
        if let Some(counted) = CountedLoop::of(function, analyses.flow(), block) {
            plans.extend(plan(function, &aliases, counted));
        }
    }
    let mut added = Vec::new();
    for plan in &plans {
        for new in build(function, plan) {
            added.push((new, plan.counted.block));
        }
    }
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
    (lane.size() == size
        && (size..=8).contains(&ty.size())
        && VectorOp::Binary(op).basic(lane).is_some())
    .then_some(lane)
}

fn plan(function: &Function, aliases: &Aliases, counted: CountedLoop) -> Option<Plan> {
    let body = function.body_of(counted.block);
    let accesses = Vec::from_iter(
        body.iter()
            .copied()
            .filter(|&value| access(function, value).is_some()),
    );
    let &first_store = accesses.iter().find(|&&value| is_store(function, value))?;
    let (_, _, element) = access(function, first_store)?;
    let size = element.size();
    let lanes = find_lanes(function, &counted, size)?;
    let doubts = find_doubts(function, aliases, &accesses)?;
    // A plain copy that may overlap is usually written out by hand just because it does, or is short.
    let computes = lanes
        .iter()
        .any(|&value| matches!(function.op(value), Op::Binary { .. }));
    let most_doubts = if computes { MOST_OVERLAP_TESTS } else { 0 };
    if doubts.len() > most_doubts {
        return None;
    }
    Some(Plan {
        counted,
        size,
        lanes,
        doubts,
    })
}

fn is_store(function: &Function, access: Value) -> bool {
    function.ty(access) == Type::Void
}

/// The instructions that become vector ones, unless one with an effect cannot.
fn find_lanes(function: &Function, counted: &CountedLoop, size: u32) -> Option<Vec<Value>> {
    let mut lanes = Vec::new();
    for &value in function.body_of(counted.block) {
        if counted.stride(value).is_some() {
            continue;
        }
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

    Some(lanes)
}

/// The pairs of accesses that may be too close, unless some surely are.
fn find_doubts(
    function: &Function,
    aliases: &Aliases,
    accesses: &[Value],
) -> Option<Vec<[Value; 2]>> {
    let region = |value| Region::read_by(function, value).or(Region::written_by(function, value));
    let mut doubts = Vec::new();
    for (position, &later) in accesses.iter().enumerate() {
        for &earlier in &accesses[..position] {
            if !is_store(function, earlier) && !is_store(function, later) {
                continue;
            }
            let (first, second) = (region(earlier)?, region(later)?);
            match first.distance_to(second) {
                Some(distance) if distance == 0 || distance.abs() >= WIDTH => {}
                Some(_) => return None,
                None if aliases.may_overlap(function, first, second) => {
                    doubts.push([earlier, later])
                }
                None => {}
            }
        }
    }
    Some(doubts)
}

/// Gives the new blocks: one that chooses, one that prepares, the loop, and one that goes on to the original.
fn build(function: &mut Function, plan: &Plan) -> [BlockId; 4] {
    let counted = &plan.counted;
    let lane_count = WIDTH / i64::from(plan.size);
    let loc = function.insts[function.terminator(counted.block)].loc;
    let params = Values::from_slice(function.params_of(counted.block));
    let types = Vec::from_iter(params.iter().map(|&param| function.ty(param)));
    let choice = edit::add_block(function, &types, loc);
    let start = edit::add_block(function, &[], loc);
    let body = edit::add_block(function, &[Type::I64], loc);
    let rest = edit::add_block(function, &[], loc);
    function.edges[counted.entry].target = choice;
    let initial = Values::from_slice(function.params_of(choice));
    let turn = function.params_of(body)[0];
    let branch = |condition| Op::Branch {
        condition,
        likelihood: Likelihood::Unknown,
    };
    let out = &mut Emitter {
        function,
        insts: Vec::new(),
        loc,
    };

    // Are there turns enough for one vector, and are the arrays apart?
    let first = counted.replay(out, &initial);
    let repeats = counted.repeats(out, &first);
    let turns = out.binary_with(BinaryOp::And, repeats, -lane_count);
    let mut is_possible = out.compare_with(Comparison::NotEqual, turns, 0);
    for &pair in &plan.doubts {
        let is_apart = test_distance(out, pair, &first);
        is_possible = out.binary(BinaryOp::And, is_possible, is_apart);
    }
    let ways = [(start, &[][..]), (counted.block, &initial)];
    end_block(out, choice, branch(is_possible), &ways);

    // What does not change is put in every lane once.
    let mut vectors = FxHashMap::default();
    for &value in &plan.lanes {
        for operand in lane_operands(out.function, value) {
            if counted.is_invariant(operand) && !vectors.contains_key(&operand) {
                vectors.insert(operand, spread(out, operand, plan.size));
            }
        }
    }
    let zero = out.function.add_constant(Type::I64, 0);
    end_block(out, start, Op::Jump, &[(body, &[zero])]);

    for &value in &plan.lanes {
        let vector = vector_inst(out, plan, value, turn, &first, &vectors);
        vectors.insert(value, vector);
    }
    let next = out.binary_with(BinaryOp::Add, turn, lane_count);
    let compare = Op::Compare {
        op: Comparison::NotEqual,
        left: next,
        right: turns,
    };
    let has_more = out.emit(compare, Type::I32);
    end_block(out, body, branch(has_more), &[(body, &[next]), (rest, &[])]);

    // The original loop goes on from where this one stopped.
    let mut args = Values::new();
    for (&param, &value) in params.iter().zip(&initial) {
        args.push(out.advance(value, turns, counted.stride(param).unwrap_or(0)));
    }
    end_block(out, rest, Op::Jump, &[(counted.block, &args)]);
    [choice, start, body, rest]
}

/// Puts what has been emitted in `block`. Each of the `ways` is a target and its arguments.
fn end_block(out: &mut Emitter, block: BlockId, terminator: Op, ways: &[(BlockId, &[Value])]) {
    let mut edges = Vec::new();
    for &(target, args) in ways {
        let args = out.function.operands.push_all(args.iter().copied());
        edges.push(Edge { target, args });
    }
    let insts = std::mem::take(&mut out.insts);
    edit::fill_block(out.function, block, &insts, terminator, &edges, out.loc);
}

/// Whether two accesses are at least a vector apart, on the first turn and so on all.
fn test_distance(out: &mut Emitter, pair: [Value; 2], first: &FxHashMap<Value, Value>) -> Value {
    let [(one, ahead), (other, behind)] = pair.map(|value| {
        let (address, offset, _) = access(out.function, value).expect("it is an access");
        (first[&address], i64::from(offset))
    });
    let distance = out.difference(one, other);
    let biased = out.binary_with(BinaryOp::Add, distance, ahead - behind + WIDTH - 1);
    out.compare_with(Comparison::UGreater, biased, 2 * (WIDTH - 1))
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
                VectorOp::Binary(op).on(lane, &[vectors[&left], vectors[&right]]),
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
    // A one in each lane.
    let ones = u64::MAX / (u64::MAX >> (64 - 8 * size));
    let half = out.binary_with(BinaryOp::Mul, word, ones as i64);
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
