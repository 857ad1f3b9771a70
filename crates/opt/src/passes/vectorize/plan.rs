//! Everything that is known of a loop which can be vectorised, whatever the length of the vectors.

use quad_ir::analysis::Dominators;
use quad_ir::vector::VectorOp;
use quad_ir::{Advice, FloatRules, Function, Op, Value};

use super::cost;
use super::dependence::Dependences;
use super::flatten::Flattener;
use super::graph::{Graph, Kind};
use super::obstacle::Obstacle;
use super::reduction::Reduction;
use super::streams::Streams;
use super::widths::Widths;
use crate::passes::library::Routine;
use crate::support::alias::Aliases;
use crate::support::loops::InnerLoop;
use crate::support::loops::counted::CountedLoop;
use crate::unit::Unit;

const LARGEST_BODY: usize = 250;
const MOST_BLOCKS: usize = 24;

pub struct Plan<'a> {
    pub counted: &'a CountedLoop<'a>,
    pub graph: Graph,
    pub widths: Widths,
    pub streams: Streams,
    pub dependences: Dependences,
    pub reductions: Vec<Reduction>,
    /// The original loop must do the last turn.
    pub leaves_last_turn: bool,
    /// The cost of one turn of the original.
    pub scalar_cost: u32,
    /// It is to be vectorised even if that does not pay.
    pub ignores_cost: bool,
}

/// Turns away, before any analysis, the loops that have something which lanes cannot do.
pub fn check_contents(function: &Function, unit: &Unit, inner: &InnerLoop) -> Result<(), Obstacle> {
    if inner.blocks.len() > MOST_BLOCKS || inner.size(function) > LARGEST_BODY {
        return Err(Obstacle::TooLarge);
    }
    for &value in inner
        .blocks
        .iter()
        .flat_map(|&block| function.insts_of(block))
    {
        match function.op(value) {
            Op::Load { access, .. } | Op::Store { access, .. } if access.is_ordinary() => {}
            Op::Jump | Op::Branch { .. } => {}
            Op::Call { .. } => {
                return Err(match unit.routine(function, value) {
                    Some(Routine::Mathematical | Routine::Power | Routine::Extreme(_)) => {
                        Obstacle::MathCall
                    }
                    _ => Obstacle::Call,
                });
            }
            op if op.is_terminator() => return Err(Obstacle::Switch),
            op if !op.is_pure() => return Err(Obstacle::Effect),
            _ if function.rules.floats == FloatRules::Strict && function.may_raise(value) => {
                return Err(Obstacle::StrictFloats);
            }
            _ => {}
        }
    }
    Ok(())
}

impl<'a> Plan<'a> {
    /// `escaping` are the values that are used after the loop.
    pub fn of(
        function: &Function,
        counted: &'a CountedLoop<'a>,
        dominators: &Dominators,
        aliases: &Aliases,
        advice: Advice,
        escaping: &[Value],
    ) -> Result<Self, Obstacle> {
        let mut flattener = Flattener::run(function, counted, dominators)?;
        let streams = Streams::of(function, counted, &flattener.transfers)?;
        let dependences = Dependences::of(function, aliases, &streams, advice)?;
        let reductions = find_reductions(function, counted, &mut flattener, advice)?;
        let graph = flattener.graph;

        let mut roots = Vec::from_iter(reductions.iter().map(|reduction| reduction.contribution));
        for access in &streams.accesses {
            let transfer = access.transfer;
            if transfer.is_store {
                roots.push(transfer.node);
            } else if streams.stride(access) == 0
                && !matches!(graph.kind(transfer.node), Kind::Uniform(_))
            {
                return Err(Obstacle::ConditionalLoad);
            }
            roots.extend(transfer.guard);
        }
        if roots.iter().any(|&root| graph.nodes[root].is_carried) {
            return Err(Obstacle::Recurrence);
        }
        if roots.is_empty() {
            return Err(Obstacle::NoWork);
        }
        let is_foreseen = |&value: &Value| {
            let is_result =
                |reduction: &Reduction| counted.next(function, reduction.param) == value;
            counted.stride(value).is_some() || reductions.iter().any(is_result)
        };
        let insts = counted
            .inner
            .blocks
            .iter()
            .flat_map(|&block| function.insts_of(block));
        Ok(Plan {
            counted,
            widths: Widths::of(&graph, &roots),
            graph,
            leaves_last_turn: streams.reads_ahead || !escaping.iter().all(is_foreseen),
            streams,
            dependences,
            reductions,
            ignores_cost: advice.ignores_cost,
            scalar_cost: insts.map(|&value| cost::of_scalar(function, value)).sum(),
        })
    }

    /// The sizes of the narrowest and the widest lanes.
    pub fn lane_sizes(&self) -> (u32, u32) {
        let moving = self
            .streams
            .accesses
            .iter()
            .filter(|access| self.streams.stride(access) != 0);
        let mut sizes = Vec::from_iter(moving.map(|access| access.transfer.lane.size()));
        if let Some((narrowest, widest)) = self.widths.extremes(&self.graph) {
            sizes.extend([narrowest, widest]);
        }
        (
            sizes.iter().copied().min().unwrap_or(8),
            sizes.iter().copied().max().unwrap_or(8),
        )
    }
}

fn find_reductions(
    function: &Function,
    counted: &CountedLoop,
    flattener: &mut Flattener,
    advice: Advice,
) -> Result<Vec<Reduction>, Obstacle> {
    let mut reductions = Vec::new();
    for &param in function.params_of(counted.inner.header()) {
        if counted.stride(param).is_some() {
            continue;
        }
        if !quad_ir::vector::is_lane(function.ty(param)) {
            return Err(Obstacle::Recurrence);
        }
        let carried = flattener.node(param)?;
        let next = flattener.node(counted.next(function, param))?;
        let reduction = Reduction::find(&mut flattener.graph, param, carried, next)?;
        let rules = function.rules;
        let is_allowed = match reduction.op {
            _ if function.ty(param).is_integer() || advice.may_reorder => true,
            VectorOp::Binary(_) => rules.may_reorder,
            _ => rules.may_reorder && rules.has_only_finite_floats,
        };
        if !is_allowed {
            return Err(Obstacle::FloatOrder);
        }
        reductions.push(reduction);
    }
    Ok(reductions)
}
