//! Gives the live ranges their registers, in order of priority.
//!
//! A range's *weight* is how often it is defined or used, which is what it would cost in memory.
//! Its *priority* is its weight over the square root of its length, since a long range keeps its
//! register from many others.
//!
//! The first round gives each range a register for all its life, or else has it split. No choice is
//! undone. That may leave an operand in memory where its instruction needs a register, so a second
//! round finds one for just that instruction, if need be by evicting a range that is idle there.
//!
//! A processor may have extra registers that only some instructions can name. A range that occurs
//! in any other instruction is *limited* to the usual ones, and the rest keep out of its way.

use std::cmp::Reverse;

use super::coalesce::{Allocation, LiveRanges, Part, first_part_from};
use super::liveness::{Liveness, Occurrence, Role};
use super::points::{Point, READ, STRIDE, Segment, Timeline, WRITE, gap_of};
use super::{Context, split};
use crate::machine::isa::Instruction;
use crate::machine::register::{Class, Reg, RegSet};

/// A range this short goes before all others, since splitting it would gain nothing.
const SHORT: Point = 4 * STRIDE;
/// Saving a register costs more than storing a value around calls that run less often than this.
const RARE_CALLS: f32 = 0.25;
/// A range that weighs less than this is not worth saving a register for, if it is split anyway.
const LIGHT: f32 = 1.5;
/// The most instructions for which an evicted range stays out of its register.
const MOST_LOOKAHEAD: u32 = 32;

#[derive(Default)]
pub struct Assignment {
    /// The registers that are claimed or held.
    busy: Timeline,
    /// The registers that some range would like. Others keep out of them if they can.
    wanted: Timeline,
    /// For each physical register, at each point where a range holds it, that range's leader.
    holders: Vec<Vec<Reg>>,
    /// By leader.
    priorities: Vec<f32>,
    /// Also by leader, and empty if there are no extra registers.
    is_limited: Vec<bool>,
    extra: RegSet,
    point_count: usize,
    allocatable: RegSet,
    pub caller_saved: RegSet,
    /// Every register that something is in, at some point.
    pub used: RegSet,
}

impl Assignment {
    /// The registers of a class that nothing holds during a segment.
    #[inline]
    pub fn free(&self, segment: Segment, class: Class) -> RegSet {
        self.allocatable.in_class(class) - self.busy.union(segment, class)
    }

    /// The registers that every instruction of a range can name.
    fn reachable(&self, leader: Reg) -> RegSet {
        if self.is_limited.get(leader.index()) == Some(&true) {
            self.allocatable - self.extra
        } else {
            self.allocatable
        }
    }

    /// The registers that the prologue need not save, or must save anyway.
    pub fn paid_for(&self) -> RegSet {
        self.used | self.caller_saved
    }

    pub fn occupy(&mut self, segment: Segment, physical: Reg, leader: Reg) {
        self.busy.insert(segment, physical);
        let holders = &mut self.holders[physical.number()];
        if holders.len() < self.point_count {
            holders.resize(self.point_count, leader);
        }
        holders[segment.points()].fill(leader);
        self.used.insert(physical);
    }

    pub fn compute<I: Instruction>(&mut self, context: &Context<I>, ranges: &mut LiveRanges) {
        let Context { code, liveness, .. } = *context;
        self.point_count = liveness.point_count();
        let unavailable = RegSet::of(I::REGISTERS.spare) | code.frame.vectors.withheld;
        self.allocatable = code.frame.allocatable::<I>() - unavailable;
        self.caller_saved = I::REGISTERS.caller_saved | code.frame.vectors.extra_registers;
        self.used = RegSet::EMPTY;
        self.busy.copy_from(&liveness.claimed);
        self.wanted.reset(self.point_count);
        self.holders.resize(Reg::PHYSICAL_COUNT, Vec::new());
        self.priorities.resize(code.virtuals.len(), 0.0);
        self.find_limited(context, ranges);

        let mut queue = Vec::new();
        for leader in ranges.all() {
            queue.push((self.weigh(leader, liveness, ranges), leader));
        }
        // Floats that are not negative sort as their bits do.
        queue.sort_unstable_by_key(|&(weight, leader)| {
            let priority = self.priorities[leader.index()];
            (
                Reverse(priority.to_bits()),
                weight.to_bits(),
                leader.index(),
            )
        });
        for (weight, leader) in queue {
            ranges.of_mut(leader).allocation = self.allocate(leader, weight, context, ranges);
        }
        self.supply_operands(context, ranges);
    }

    fn find_limited<I: Instruction>(&mut self, context: &Context<I>, ranges: &LiveRanges) {
        let Context {
            code,
            flow,
            liveness,
        } = *context;
        self.extra = code.frame.vectors.extra_registers;
        self.is_limited.clear();
        if self.extra.is_empty() {
            return;
        }
        self.is_limited.resize(code.virtuals.len(), false);
        for &label in &flow.order {
            let insts = &code.insts[code.blocks[label].range()];
            for (located, gap) in insts.iter().zip(liveness.block(label).gaps()) {
                if located.inst.lacks_extra_registers(&code.frame.vectors) {
                    for occurrence in liveness.occurrences_at(gap) {
                        self.is_limited[ranges.leader(occurrence.reg).index()] = true;
                    }
                }
            }
        }
        let usual = self.allocatable.in_class(Class::Vector) - self.extra;
        for leader in ranges.all() {
            if self.is_limited[leader.index()] && code.class(leader) == Class::Vector {
                for &segment in &ranges.of(leader).segments {
                    self.wanted.insert_all(segment, usual);
                }
            }
        }
    }

    /// Gives a range's weight. Also sets its priority, and marks the register that it wants.
    fn weigh(&mut self, leader: Reg, liveness: &Liveness, ranges: &LiveRanges) -> f32 {
        let mut weight = 0.0;
        // The physical register at the other end of its most frequent move.
        let mut favourite: Option<(Reg, f32)> = None;
        for occurrence in ranges.occurrences(leader, liveness) {
            weight += occurrence.frequency;
            if let Some(partner) = occurrence.partner
                && !partner.is_virtual()
                && favourite.is_none_or(|(_, best)| occurrence.frequency > best)
            {
                favourite = Some((partner, occurrence.frequency));
            }
        }
        let segments = &ranges.of(leader).segments;
        let traffic = liveness.traffic(segments);
        let is_short = matches!(segments[..], [only] if only.end - only.start <= SHORT);
        self.priorities[leader.index()] = if is_short && traffic.calls == 0.0 {
            f32::MAX
        } else {
            weight / traffic.insts.max(f32::MIN_POSITIVE).sqrt()
        };
        if let Some((physical, _)) = favourite
            && traffic.calls < weight
        {
            for &segment in segments {
                self.wanted.insert(segment, physical);
            }
        }
        weight
    }

    fn allocate<I: Instruction>(
        &mut self,
        leader: Reg,
        weight: f32,
        context: &Context<I>,
        ranges: &LiveRanges,
    ) -> Allocation {
        let Context { code, liveness, .. } = *context;
        let class = code.class(leader);
        let segments = &ranges.of(leader).segments;
        let reachable = self.reachable(leader);
        let mut free = reachable;
        for &segment in segments {
            free = free & self.free(segment, class);
        }

        let is_worth_saving = || {
            let calls = liveness.traffic(segments).calls;
            calls == 0.0 || calls >= RARE_CALLS
        };
        let is_one_paid_for = !(free & self.paid_for()).is_empty();
        if is_one_paid_for || (!free.is_empty() && is_worth_saving()) {
            let occurrences = ranges.occurrences(leader, liveness);
            let physical = self.choose(free, segments, occurrences, ranges);
            for &segment in segments {
                self.occupy(segment, physical, leader);
            }
            return Allocation::Whole(physical);
        }

        let may_save = free.is_empty() && (weight >= LIGHT || code.is_shrink_wrapped());
        let allowed = if may_save {
            reachable
        } else {
            reachable & self.paid_for()
        };
        Allocation::Split(split::split(leader, allowed, context, ranges, self))
    }

    /// The register among `free` that saves the most moves; or else one that costs nothing and that
    /// nobody wants. All of `free` are of one class.
    pub fn choose<'a>(
        &self,
        free: RegSet,
        segments: &[Segment],
        occurrences: impl Iterator<Item = &'a Occurrence>,
        ranges: &LiveRanges,
    ) -> Reg {
        let cheap = free & self.paid_for();
        let mut savings = [0.0_f32; 32];
        let position = |reg: Reg| usize::from(reg.position());
        let mut best: Option<Reg> = None;
        for occurrence in occurrences {
            if let Some(partner) = occurrence.partner
                && let Some(physical) = ranges.register(partner, occurrence.partner_point)
                && cheap.contains(physical)
            {
                savings[position(physical)] += occurrence.frequency;
                if best.is_none_or(|best| savings[position(best)] < savings[position(physical)]) {
                    best = Some(physical);
                }
            }
        }
        if let Some(best) = best {
            return best;
        }

        let any = free.first().expect("a register is free");
        let mut wanted = RegSet::EMPTY;
        for &segment in segments {
            wanted |= self.wanted.union(segment, any.class());
        }
        let preferences = [self.caller_saved - wanted, self.caller_saved, self.used];
        preferences
            .into_iter()
            .find_map(|regs| (regs & free).first())
            .unwrap_or(any)
    }

    /// Finds a register for each operand that needs one and is still in memory.
    fn supply_operands<I: Instruction>(&mut self, context: &Context<I>, ranges: &mut LiveRanges) {
        let Context { code, liveness, .. } = *context;
        // An instruction can read one operand from memory. This is the latest that does.
        let mut memory_operand: Option<(Point, Reg)> = None;
        for occurrence in &liveness.all_occurrences {
            let Occurrence {
                reg, point, role, ..
            } = *occurrence;
            let is_operand = role.needs_register() || role == Role::ReadAnywhere;
            if !is_operand || ranges.register(reg, point).is_some() {
                continue;
            }
            let has_other = memory_operand.is_some_and(|(at, other)| at == point && other != reg);
            if role == Role::ReadAnywhere && !has_other {
                memory_operand = Some((point, reg));
                continue;
            }
            let segment = occurrence.segment();
            let reachable = self.reachable(ranges.leader(reg)).in_class(code.class(reg));
            let free = self.free(segment, code.class(reg)) & reachable;
            let physical = match (free & self.paid_for()).first().or(free.first()) {
                Some(physical) => physical,
                None => self.evict(segment, reachable, liveness, ranges),
            };
            self.occupy(segment, physical, ranges.leader(reg));
            let parts = ranges.parts_mut(reg);
            parts.insert(
                first_part_from(parts, segment.start),
                Part {
                    segment,
                    reg: physical,
                },
            );
        }
    }

    /// Takes one of the `candidates` from a range that is idle in an instruction, until it next occurs.
    fn evict(
        &mut self,
        needed: Segment,
        candidates: RegSet,
        liveness: &Liveness,
        ranges: &mut LiveRanges,
    ) -> Reg {
        let gap = gap_of(needed.start);
        let (physical, leader) = self.victim(needed.start, candidates, liveness, ranges);

        // A block often ends with a comparison and a branch, which are better kept together.
        let limit = liveness
            .block(liveness.block_at(gap))
            .end
            .saturating_sub(2 * STRIDE);
        let furthest = limit.min(gap + STRIDE + MOST_LOOKAHEAD * STRIDE);
        let occurs_at = |point| {
            let mut occurrences = liveness.occurrences_at(point).iter();
            occurrences.any(|it| ranges.leader(it.reg) == leader)
        };
        let mut until = gap + STRIDE;
        while until < furthest && !occurs_at(until) {
            until += STRIDE;
        }

        let parts = ranges.parts_mut(leader);
        let at = first_part_from(parts, gap + READ);
        let old = parts[at].segment;
        let hole = Segment::new(gap + READ, until.min(old.end));
        let rest = [
            Segment::new(old.start, hole.start),
            Segment::new(hole.end, old.end),
        ];
        let rest = rest
            .into_iter()
            .filter(|segment| segment.start < segment.end);
        parts.splice(
            at..=at,
            rest.map(|segment| Part {
                segment,
                reg: physical,
            }),
        );
        self.busy.remove(hole, physical);
        physical
    }

    /// Of the ranges that only pass through the instruction at `point`, the one of least priority:
    /// its register and its leader.
    fn victim(
        &self,
        point: Point,
        candidates: RegSet,
        liveness: &Liveness,
        ranges: &LiveRanges,
    ) -> (Reg, Reg) {
        let read = gap_of(point) + READ;
        let write = gap_of(point) + WRITE;
        let class = candidates.first().expect("the class has registers").class();
        let claimed = liveness.claimed.union(Segment::new(read, write + 1), class);
        let is_idle = |leader: Reg| {
            let mut occurrences = liveness.occurrences_at(point).iter();
            !occurrences.any(|it| it.point >= read && ranges.leader(it.reg) == leader)
        };
        (candidates - claimed)
            .iter()
            .filter(|&reg| self.busy.contains(read, reg) && self.busy.contains(write, reg))
            .map(|reg| (reg, self.holders[reg.number()][point as usize]))
            .filter(|&(_, leader)| is_idle(leader))
            .min_by_key(|&(_, leader)| self.priorities[leader.index()].to_bits())
            .expect("no instruction names every register")
    }
}
