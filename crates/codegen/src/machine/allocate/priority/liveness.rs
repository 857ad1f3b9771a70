//! Where each virtual register occurs, and where it is live.
//!
//! A register is live from its definition to its last use on each path. In SSA form there is one
//! definition, so no fixed point over sets is needed: walk backwards from each use, marking blocks,
//! until the definition or a block that is marked already. The work is in step with the answer.
//! Brandner and others call this path exploration, in "Computing liveness sets for SSA-form
//! programs" (2011).
//!
//! ```text
//! points   code                  v0 is live
//! 0 1 2    v0 = load a           2
//! 3 4 5    branch one, two       3 4 5
//! 6 7 8    one: return
//! 9 10 11  two: store v0         9 10          so its segments are 2..6 and 9..11
//! ```

use quad_base::IdVec;

use super::TooLarge;
use super::points::{GAP, Point, READ, STRIDE, Segment, Timeline, WRITE};
use crate::machine::code::{Code, Label};
use crate::machine::flow::Flow;
use crate::machine::isa::{Instruction, Kind};
use crate::machine::operands::Visitor;
use crate::machine::register::{Reg, RegSet};

/// The average number of live values past which a large function is given up.
const MOST_LIVE: usize = 400;
/// So many live points are allowed on top of that, so that a small function never is.
const FREE_ALLOWANCE: usize = 1 << 22;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Read,
    /// A memory operand would do.
    ReadAnywhere,
    /// It is moved to `partner`.
    Source,
    Write,
    /// It is moved from `partner`, and then the instruction changes it.
    Overwrite,
    /// It is moved from `partner`, and that is all.
    Destination,
    /// It is a block's parameter, and `partner` is one of its arguments.
    Param,
}

impl Role {
    pub fn needs_register(self) -> bool {
        matches!(self, Role::Read | Role::Write | Role::Overwrite)
    }

    pub fn defines(self) -> bool {
        !matches!(self, Role::Read | Role::ReadAnywhere | Role::Source)
    }
}

/// A definition or a use of a virtual register.
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub reg: Reg,
    pub point: Point,
    pub role: Role,
    /// The other end of a move, and the point at which the move touches it.
    pub partner: Option<Reg>,
    pub partner_point: Point,
    pub frequency: f32,
}

impl Occurrence {
    /// The points at which the value must be at hand.
    pub fn segment(&self) -> Segment {
        let is_tied = self.role.defines() && self.point % STRIDE == READ;
        Segment::new(self.point, self.point + 1 + Point::from(is_tied))
    }
}

/// How many instructions run in some stretch of code, for each run of the function.
#[derive(Clone, Copy, Default)]
pub struct Traffic<T> {
    pub insts: T,
    /// Those that clobber registers.
    pub calls: T,
}

#[derive(Default)]
pub struct Liveness {
    blocks: IdVec<Label, Option<Segment>>,
    block_of_inst: Vec<Label>,
    /// The physical registers that instructions insist on or clobber.
    pub claimed: Timeline,
    /// For each instruction, the sum over all those before it.
    traffic_before: Vec<Traffic<f64>>,
    /// In the order of the code.
    pub all_occurrences: Vec<Occurrence>,
    inst_starts: Vec<u32>,
    /// By register. Each one's occurrences, and its segments, end where the next one's start.
    occurrences: Vec<Occurrence>,
    occurrence_starts: Vec<u32>,
    segments: Vec<Segment>,
    segment_starts: Vec<u32>,
}

/// One of the consecutive lists in `items`.
#[inline]
fn list<'a, T>(items: &'a [T], starts: &[u32], index: usize) -> &'a [T] {
    &items[starts[index] as usize..starts[index + 1] as usize]
}

impl Liveness {
    pub fn point_count(&self) -> usize {
        self.block_of_inst.len() * STRIDE as usize
    }

    pub fn occurrences(&self, reg: Reg) -> &[Occurrence] {
        list(&self.occurrences, &self.occurrence_starts, reg.index())
    }

    /// Those in the instruction that a point belongs to.
    pub fn occurrences_at(&self, point: Point) -> &[Occurrence] {
        list(
            &self.all_occurrences,
            &self.inst_starts,
            (point / STRIDE) as usize,
        )
    }

    /// The first, if it is a parameter and so has one for each edge.
    pub fn definition(&self, reg: Reg) -> Option<&Occurrence> {
        self.occurrences(reg)
            .iter()
            .find(|occurrence| occurrence.role.defines())
    }

    /// Sorted, and apart.
    pub fn segments(&self, reg: Reg) -> &[Segment] {
        list(&self.segments, &self.segment_starts, reg.index())
    }

    pub fn is_live(&self, reg: Reg, point: Point) -> bool {
        let segments = self.segments(reg);
        let next = segments.partition_point(|segment| segment.end <= point);
        segments
            .get(next)
            .is_some_and(|segment| segment.start <= point)
    }

    #[inline]
    pub fn block_at(&self, point: Point) -> Label {
        self.block_of_inst[(point / STRIDE) as usize]
    }

    #[inline]
    pub fn block(&self, label: Label) -> Segment {
        self.blocks[label].expect("the block is reachable")
    }

    /// Cuts segments where blocks end.
    pub fn by_block(&self, segments: &[Segment]) -> impl Iterator<Item = (Label, Segment)> {
        let mut segments = segments.iter();
        let mut rest = Segment::new(0, 0);
        std::iter::from_fn(move || {
            while rest.start >= rest.end {
                rest = *segments.next()?;
            }
            let block = self.block_at(rest.start);
            let part = Segment::new(rest.start, rest.end.min(self.block(block).end));
            rest.start = part.end;
            Some((block, part))
        })
    }

    pub fn traffic(&self, segments: &[Segment]) -> Traffic<f32> {
        let mut total = Traffic::default();
        for segment in segments {
            let start = self.traffic_before[(segment.start / STRIDE) as usize];
            let end = self.traffic_before[(segment.end / STRIDE) as usize];
            total.insts += (end.insts - start.insts) as f32;
            total.calls += (end.calls - start.calls) as f32;
        }
        total
    }

    pub fn compute<I: Instruction>(
        &mut self,
        code: &mut Code<I>,
        flow: &Flow,
    ) -> Result<(), TooLarge> {
        self.number_points(code, flow);
        self.find_occurrences(code, flow);
        self.sort_occurrences(code.virtuals.len());
        self.find_segments(code.virtuals.len(), flow)
    }

    fn number_points<I: Instruction>(&mut self, code: &Code<I>, flow: &Flow) {
        self.blocks.reset(None, code.blocks.len());
        self.block_of_inst.clear();
        for &label in &flow.order {
            let start = self.point_count() as Point;
            let count = self.block_of_inst.len() + code.insts_of(label).len();
            self.block_of_inst.resize(count, label);
            self.blocks[label] = Some(Segment::new(start, self.point_count() as Point));
        }
    }

    fn find_occurrences<I: Instruction>(&mut self, code: &mut Code<I>, flow: &Flow) {
        self.claimed.reset(self.point_count());
        self.all_occurrences.clear();
        self.inst_starts.clear();
        self.traffic_before.clear();
        let mut traffic = Traffic::default();
        for &label in &flow.order {
            let points = self.block(label);
            let frequency = flow.nodes[label].frequency;
            // Until the prologue has saved them, these hold the caller's values.
            if !code.has_frame(label) {
                self.claimed.insert_all(points, I::REGISTERS.callee_saved);
            }
            let insts = &mut code.insts[code.blocks[label].range()];
            for (located, gap) in insts.iter_mut().zip(points.gaps()) {
                self.inst_starts.push(self.all_occurrences.len() as u32);
                self.traffic_before.push(traffic);
                let inst = located.inst;
                let mut collector = Collector {
                    liveness: self,
                    inst: &inst,
                    gap,
                    frequency,
                    tied: None,
                    has_clobbers: false,
                };
                located.inst.visit(&mut code.bindings, &mut collector);
                traffic.insts += f64::from(frequency);
                if collector.has_clobbers {
                    traffic.calls += f64::from(frequency);
                }
                if let Kind::Jump { target, args } = inst.kind() {
                    let params = &code.regs[code.blocks[target].params];
                    for (&arg, &param) in code.regs[args].iter().zip(params) {
                        let to = (param, self.block(target).start);
                        self.add_move((arg, points.last()), to, Role::Param, frequency);
                    }
                }
            }
        }
        self.traffic_before.push(traffic);
        self.inst_starts.push(self.all_occurrences.len() as u32);
    }

    /// `role` is that of the destination.
    #[inline]
    fn add_move(&mut self, from: (Reg, Point), to: (Reg, Point), role: Role, frequency: f32) {
        let mut add_end = |(reg, point): (Reg, Point), (partner, partner_point), role| {
            if reg.is_virtual() {
                let partner = Some(partner);
                self.all_occurrences.push(Occurrence {
                    reg,
                    point,
                    role,
                    partner,
                    partner_point,
                    frequency,
                });
            }
        };
        add_end(to, from, role);
        add_end(from, to, Role::Source);
    }

    /// A counting sort by register.
    fn sort_occurrences(&mut self, count: usize) {
        self.occurrence_starts.clear();
        self.occurrence_starts.resize(count + 1, 0);
        for occurrence in &self.all_occurrences {
            self.occurrence_starts[occurrence.reg.index()] += 1;
        }
        let mut total = 0;
        for start in &mut self.occurrence_starts {
            total += *start;
            *start = total;
        }
        self.occurrences.clone_from(&self.all_occurrences);
        for occurrence in self.all_occurrences.iter().rev() {
            let start = &mut self.occurrence_starts[occurrence.reg.index()];
            *start -= 1;
            self.occurrences[*start as usize] = *occurrence;
        }
    }

    fn find_segments(&mut self, count: usize, flow: &Flow) -> Result<(), TooLarge> {
        self.segments.clear();
        self.segment_starts.clear();
        let mut search = Search {
            visits: IdVec::filled(None, self.blocks.len()),
            pending: Vec::new(),
            segments: Vec::new(),
        };
        let mut allowance = FREE_ALLOWANCE + MOST_LIVE * self.point_count();
        for index in 0..count {
            self.segment_starts.push(self.segments.len() as u32);
            search.run(Reg::new_virtual(index), self, flow);
            for &segment in &search.segments {
                allowance = allowance
                    .checked_sub(segment.points().len())
                    .ok_or(TooLarge)?;
                self.segments.push(segment);
            }
        }
        self.segment_starts.push(self.segments.len() as u32);
        Ok(())
    }
}

/// The walk from one register's uses back to its definition.
struct Search {
    /// For each block, the last register found live in it, and the index of its segment there.
    visits: IdVec<Label, Option<(Reg, usize)>>,
    /// The register is live just before each of these points.
    pending: Vec<Point>,
    segments: Vec<Segment>,
}

impl Search {
    fn run(&mut self, reg: Reg, liveness: &Liveness, flow: &Flow) {
        self.segments.clear();
        let occurrences = liveness.occurrences(reg);
        // Hand-written IR may read what nothing on the way writes.
        let Some(definition) = liveness.definition(reg).or(occurrences.first()) else {
            return;
        };
        self.segments.push(definition.segment());
        self.visits[liveness.block_at(definition.point)] = Some((reg, 0));
        for occurrence in occurrences {
            if !occurrence.role.defines() {
                self.pending.push(occurrence.point + 1);
            }
        }
        while let Some(end) = self.pending.pop() {
            let block = liveness.block_at(end - 1);
            if let Some((visitor, at)) = self.visits[block]
                && visitor == reg
            {
                self.segments[at].end = self.segments[at].end.max(end);
                continue;
            }
            self.visits[block] = Some((reg, self.segments.len()));
            self.segments
                .push(Segment::new(liveness.block(block).start, end));
            for &predecessor in flow.predecessors(block) {
                self.pending.push(liveness.block(predecessor).end);
            }
        }
        self.segments.sort_unstable_by_key(|segment| segment.start);
        self.segments.dedup_by(|next, last| {
            let touches = next.start == last.end;
            if touches {
                last.end = next.end;
            }
            touches
        });
    }
}

/// Turns one instruction's operands into occurrences and claims.
struct Collector<'a, I> {
    liveness: &'a mut Liveness,
    inst: &'a I,
    gap: Point,
    frequency: f32,
    /// The last register that the instruction overwrites a copy of. Other reads of it read that
    /// copy.
    tied: Option<Reg>,
    has_clobbers: bool,
}

impl<I> Collector<'_, I> {
    #[inline]
    fn add(&mut self, reg: Reg, offset: Point, role: Role) {
        if reg.is_virtual() {
            let point = self.gap + offset;
            self.liveness.all_occurrences.push(Occurrence {
                reg,
                point,
                role,
                partner: None,
                partner_point: point,
                frequency: self.frequency,
            });
        }
    }

    /// Each end is a register, and the offset of its point from the gap.
    #[inline]
    fn add_move(&mut self, from: (Reg, Point), to: (Reg, Point), role: Role) {
        let from = (from.0, self.gap + from.1);
        let to = (to.0, self.gap + to.1);
        self.liveness.add_move(from, to, role, self.frequency);
    }
}

impl<I: Instruction> Visitor for Collector<'_, I> {
    fn write(&mut self, reg: &mut Reg) {
        self.add(*reg, WRITE, Role::Write);
    }

    fn write_in(&mut self, reg: &mut Reg, physical: Reg) {
        self.liveness
            .claimed
            .insert(Segment::at(self.gap + WRITE), physical);
        self.add_move((physical, WRITE), (*reg, STRIDE + GAP), Role::Destination);
    }

    fn overwrite(&mut self, dst: &mut Reg, src: &mut Reg) {
        let role = match self.inst.kind() {
            Kind::Copy { .. } => Role::Destination,
            _ => Role::Overwrite,
        };
        self.add_move((*src, GAP), (*dst, READ), role);
        self.tied = if dst.is_virtual() { Some(*src) } else { None };
    }

    fn clobber(&mut self, regs: RegSet) {
        self.liveness
            .claimed
            .insert_all(Segment::at(self.gap + WRITE), regs);
        self.has_clobbers |= !regs.is_empty();
    }

    fn read_in(&mut self, reg: &mut Reg, physical: Reg) {
        self.liveness
            .claimed
            .insert(Segment::at(self.gap + READ), physical);
        self.add_move((*reg, GAP), (physical, READ), Role::Destination);
    }

    fn read(&mut self, reg: &mut Reg) {
        if self.tied == Some(*reg) {
            return;
        }
        let any_slot = quad_ir::SlotId::new(0);
        let role = match self.inst.with_slot_operand(*reg, any_slot) {
            Some(_) => Role::ReadAnywhere,
            None => Role::Read,
        };
        self.add(*reg, READ, role);
    }
}
