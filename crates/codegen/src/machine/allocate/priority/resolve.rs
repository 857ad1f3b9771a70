//! Resolution: finds the moves that take each value to where the assignment says it is.
//!
//! One is needed wherever two neighbouring moments disagree: inside a block where a part of a split
//! range starts or ends, along an edge, and between the two ends of a move that was not coalesced.
//! The name is from Traub, Holloway and Smith, "Quality and speed in linear-scan register
//! allocation" (1998).
//!
//! A value never changes, so one that is sometimes in memory can be stored in either of two ways.
//! The one that runs less often is taken.
//!
//! ```text
//! at each exit from its register       once, at its definition
//! r0 = load a                          r0 = load a; slot0 = r0
//! if rare:                             loop:
//!     slot0 = r0                           use r0
//!     call f                               call f
//!     r0 = slot0                           r0 = slot0
//! ```

use super::Context;
use super::coalesce::{Allocation, LiveRanges, Part, first_part_from};
use super::liveness::{Occurrence, Role};
use super::points::{Point, READ, STRIDE, Segment, WRITE, gap_of};
use crate::machine::code::Label;
use crate::machine::isa::{Instruction, Kind};
use crate::machine::register::Reg;

/// Where a value is, before slots have been given out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Reg(Reg),
    /// The slot of the range with this leader.
    SlotOf(Reg),
}

impl Storage {
    #[inline]
    pub fn of(reg: Reg, point: Point, ranges: &LiveRanges) -> Storage {
        match ranges.register(reg, point) {
            Some(physical) => Storage::Reg(physical),
            None => Storage::SlotOf(ranges.leader(reg)),
        }
    }
}

/// Transfers with the same `before` happen at once, just before that point. Before the gap of a
/// block's first instruction is its only edge in; before the writing of a jump is its edge out.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub before: Point,
    pub to: Storage,
    pub from: Storage,
}

impl Transfer {
    fn is_store(&self) -> bool {
        matches!(self.to, Storage::SlotOf(_))
    }
}

struct Resolver<'a, I: Instruction> {
    context: &'a Context<'a, I>,
    ranges: &'a LiveRanges,
    transfers: Vec<Transfer>,
    /// For each virtual register, whether its slot holds it all its life.
    is_stored: Vec<bool>,
}

/// The transfers, sorted by where they happen.
pub fn resolve<I: Instruction>(context: &Context<I>, ranges: &LiveRanges) -> Vec<Transfer> {
    let liveness = context.liveness;
    let mut resolver = Resolver {
        context,
        ranges,
        transfers: Vec::new(),
        is_stored: vec![false; context.code.virtuals.len()],
    };
    let definitions = liveness
        .all_occurrences
        .iter()
        .filter(|it| it.role.defines());
    for definition in definitions.clone() {
        // A parameter has a definition for each edge, and is followed only once.
        if let Allocation::Split(parts) = &ranges.of(definition.reg).allocation
            && let Some(first) = liveness.definition(definition.reg)
            && first.partner_point == definition.partner_point
        {
            resolver.follow(definition, parts);
        }
    }
    for definition in definitions {
        resolver.define(definition);
    }
    resolver.transfers.sort_by_key(|transfer| transfer.before);
    resolver.transfers
}

impl<I: Instruction> Resolver<'_, I> {
    fn storage(&self, reg: Reg, point: Point) -> Storage {
        Storage::of(reg, point, self.ranges)
    }

    fn add(&mut self, before: Point, to: Storage, from: Storage) {
        if to != from {
            self.transfers.push(Transfer { before, to, from });
        }
    }

    /// What a store costs at a point.
    fn cost(&self, point: Point) -> f32 {
        let block = self.context.liveness.block_at(point);
        if self.context.code.has_frame(block) {
            self.context.flow.nodes[block].frequency
        } else {
            f32::INFINITY
        }
    }

    /// Finds each change of storage in the life of a register whose range is split.
    fn follow(&mut self, definition: &Occurrence, parts: &[Part]) {
        let liveness = self.context.liveness;
        let reg = definition.reg;
        let first = self.transfers.len();
        for (block, segment) in liveness.by_block(liveness.segments(reg)) {
            if segment.start == liveness.block(block).start && segment.start != definition.point {
                self.follow_edges(reg, block);
            }
            self.follow_inside(reg, segment, parts);
        }

        let stores = self.transfers[first..].iter().filter(|it| it.is_store());
        let at_exits: f32 = stores.map(|store| self.cost(store.before)).sum();
        let at_definition = self.cost_at_definition(definition);
        if at_definition <= at_exits && at_definition.is_finite() {
            self.is_stored[reg.index()] = true;
            let own = self.transfers.split_off(first);
            self.transfers
                .extend(own.into_iter().filter(|it| !it.is_store()));
        }
    }

    fn follow_edges(&mut self, reg: Reg, block: Label) {
        let Context {
            code,
            flow,
            liveness,
        } = *self.context;
        let start = liveness.block(block).start;
        let to = self.storage(reg, start);
        for &source in flow.predecessors(block) {
            let last = liveness.block(source).last();
            // No edge is critical: either its source has no other, or its target has none.
            let before = match code.terminator(source) {
                Kind::Jump { .. } => last,
                _ => start,
            };
            self.add(before, to, self.storage(reg, last));
        }
    }

    /// `segment` lies in one block.
    fn follow_inside(&mut self, reg: Reg, segment: Segment, parts: &[Part]) {
        let mut done = segment.start;
        for part in &parts[first_part_from(parts, segment.start)..] {
            for point in [part.segment.start, part.segment.end] {
                if point >= segment.end {
                    return;
                }
                if point <= done {
                    continue;
                }
                // What leaves its register as an instruction reads it is stored before that.
                let before = if point % STRIDE == WRITE {
                    point - 1
                } else {
                    point
                };
                self.add(
                    before,
                    self.storage(reg, point),
                    self.storage(reg, before - 1),
                );
                done = point;
            }
        }
    }

    fn cost_at_definition(&self, definition: &Occurrence) -> f32 {
        if self
            .ranges
            .register(definition.reg, definition.point)
            .is_none()
        {
            return 0.0;
        }
        if definition.role != Role::Param {
            return self.cost(definition.point);
        }
        let mut cost = 0.0;
        for edge in self.context.liveness.occurrences(definition.reg) {
            if edge.role == Role::Param && !self.arrives_stored(edge) {
                cost += self.cost(edge.partner_point);
            }
        }
        cost
    }

    /// Whether what is moved into a register is in that register's slot already.
    fn arrives_stored(&self, definition: &Occurrence) -> bool {
        let Some(source) = definition.partner else {
            return false;
        };
        if !source.is_virtual() || self.ranges.leader(source) != self.ranges.leader(definition.reg)
        {
            return false;
        }
        self.is_stored[source.index()]
            || self
                .ranges
                .register(source, definition.partner_point)
                .is_none()
    }

    /// Adds the move that gives a register its value, if one does, and any store that goes with it.
    fn define(&mut self, definition: &Occurrence) {
        let Occurrence {
            reg,
            point,
            role,
            partner,
            partner_point,
            ..
        } = *definition;
        let to = self.storage(reg, point);
        let from = partner.map(|source| self.storage(source, partner_point));
        let slot = Storage::SlotOf(self.ranges.leader(reg));
        let is_stored = self.is_stored[reg.index()];
        match from {
            // A move is all that defines it.
            Some(from) if role != Role::Overwrite => {
                let before = if role == Role::Param {
                    partner_point
                } else {
                    point
                };
                let is_in_slot = self.arrives_stored(definition);
                let is_used = self.context.liveness.occurrences(reg).len() > 1;
                if is_used && !(to == slot && is_in_slot) {
                    self.add(before, to, from);
                }
                if is_stored && to != slot && !is_in_slot {
                    self.add(before, slot, from);
                }
            }
            // An instruction computes it, perhaps over a copy of an operand.
            _ => {
                if let Some(from) = from {
                    self.add(gap_of(point) + READ, to, from);
                }
                if is_stored {
                    self.add(gap_of(point) + STRIDE, slot, to);
                }
            }
        }
    }
}
