//! Where each virtual register is mentioned, and where it is live.
//!
//! Each instruction has three points: the gap before it, where it reads, and where it writes. Moves can go on either
//! side of a gap, but not between the reading and the writing.

use std::ops::Range;

use quad_base::IdVec;

use super::TooLarge;
use super::forms::{can_be_memory, commuted};
use crate::x64::code::{Code, FrameState};
use crate::x64::flow::Flow;
use crate::x64::inst::{Inst, Label};
use crate::x64::register::{Reg, RegSet};
use crate::x64::visit::{Lists, Visitor, visit};

pub type Point = u32;
pub const READ: Point = 1;
pub const WRITE: Point = 2;
pub const STRIDE: Point = 3;

/// The average number of live values past which a large function is given up.
const MOST_LIVE: usize = 400;
const FREE_ALLOWANCE: usize = 1 << 22;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub start: Point,
    pub end: Point,
}

impl Span {
    #[inline]
    pub fn points(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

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

#[derive(Clone, Copy)]
pub struct Mention {
    pub reg: Reg,
    pub point: Point,
    pub role: Role,
    /// The other end of a move, and the point at which the move touches it.
    pub partner: Option<Reg>,
    pub partner_point: Point,
    pub frequency: f32,
}

impl Mention {
    /// The points at which the value must be at hand.
    pub fn span(&self) -> Span {
        let is_tied = self.role.defines() && self.point % STRIDE == READ;
        Span {
            start: self.point,
            end: self.point + 1 + Point::from(is_tied),
        }
    }
}

#[derive(Default)]
pub struct Lives {
    pub blocks: IdVec<Label, Option<Span>>,
    /// For each instruction, its block.
    homes: Vec<Label>,
    /// The physical registers that instructions claim at each point.
    pub claimed: Vec<RegSet>,
    /// Sums over the instructions before each: of their frequencies, and of those of the ones that spoil registers.
    sums: Vec<(f64, f64)>,
    /// In the order of the code, and where each instruction's start.
    pub all_mentions: Vec<Mention>,
    inst_starts: Vec<u32>,
    /// By register. Each one's mentions, and each one's spans, end where the next one's start.
    mentions: Vec<Mention>,
    mention_starts: Vec<u32>,
    spans: Vec<Span>,
    span_starts: Vec<u32>,
}

impl Lives {
    pub fn mentions(&self, reg: Reg) -> &[Mention] {
        &self.mentions[self.mention_starts[reg.index()] as usize
            ..self.mention_starts[reg.index() + 1] as usize]
    }

    /// Those of the instruction that a point belongs to.
    pub fn mentions_at(&self, point: Point) -> &[Mention] {
        let inst = (point / STRIDE) as usize;
        &self.all_mentions[self.inst_starts[inst] as usize..self.inst_starts[inst + 1] as usize]
    }

    /// Sorted, and apart.
    pub fn spans(&self, reg: Reg) -> &[Span] {
        &self.spans
            [self.span_starts[reg.index()] as usize..self.span_starts[reg.index() + 1] as usize]
    }

    #[inline]
    pub fn block_at(&self, point: Point) -> Label {
        self.homes[(point / STRIDE) as usize]
    }

    #[inline]
    pub fn block(&self, label: Label) -> Span {
        self.blocks[label].expect("the block is reachable")
    }

    /// A span in pieces, one for each block.
    pub fn by_block(&self, span: Span) -> impl Iterator<Item = (Label, Span)> {
        let piece = move |start| {
            let block = (start < span.end).then(|| self.block_at(start))?;
            Some((
                block,
                Span {
                    start,
                    end: self.block(block).end.min(span.end),
                },
            ))
        };
        std::iter::successors(piece(span.start), move |(_, last)| piece(last.end))
    }

    /// How many instructions run during a span, and how many calls, for each run of the function.
    pub fn weigh(&self, span: Span) -> (f32, f32) {
        let [start, end] = [span.start, span.end].map(|point| self.sums[(point / STRIDE) as usize]);
        ((end.0 - start.0) as f32, (end.1 - start.1) as f32)
    }

    pub fn compute(&mut self, code: &mut Code, flow: &Flow) -> Result<(), TooLarge> {
        self.find_mentions(code, flow);
        self.sort_mentions(code.virtuals.len());
        self.find_spans(code.virtuals.len(), flow)
    }

    fn find_mentions(&mut self, code: &mut Code, flow: &Flow) {
        self.blocks.reset(None, code.blocks.len());
        self.homes.clear();
        for &label in &flow.order {
            let start = self.homes.len() as Point * STRIDE;
            self.homes
                .resize(self.homes.len() + code.blocks[label].range().len(), label);
            self.blocks[label] = Some(Span {
                start,
                end: self.homes.len() as Point * STRIDE,
            });
        }
        self.claimed.clear();
        self.claimed
            .resize(self.homes.len() * STRIDE as usize, RegSet::EMPTY);
        self.all_mentions.clear();
        self.inst_starts.clear();
        self.sums.clear();
        let mut sums = (0.0, 0.0);
        let mut lists = Lists {
            bindings: &mut code.bindings,
            asms: &code.asms,
        };
        for &label in &flow.order {
            let (span, frequency) = (self.block(label), flow.nodes[label].frequency);
            if code.blocks[label].frame == FrameState::Absent {
                self.claimed[span.points()].fill(RegSet::CALLEE_SAVED);
            }
            for (located, gap) in code.insts[code.blocks[label].range()]
                .iter_mut()
                .zip(span.points().step_by(STRIDE as usize))
            {
                let inst = located.inst;
                self.inst_starts.push(self.all_mentions.len() as u32);
                let mut collector = Collector {
                    lives: self,
                    inst: &inst,
                    gap: gap as Point,
                    frequency,
                    tied: None,
                    spoils: false,
                };
                visit(&mut located.inst, &mut lists, &mut collector);
                let spoils = collector.spoils;
                self.sums.push(sums);
                sums = (
                    sums.0 + f64::from(frequency),
                    sums.1 + if spoils { frequency.into() } else { 0.0 },
                );
                if let Inst::Jump { target, args } = inst {
                    for (&arg, &param) in code.regs[args]
                        .iter()
                        .zip(&code.regs[code.blocks[target].params])
                    {
                        let (from, to) = ((arg, span.end - 1), (param, self.block(target).start));
                        self.add_move(from, to, Role::Param, frequency);
                    }
                }
            }
        }
        self.sums.push(sums);
        self.inst_starts.push(self.all_mentions.len() as u32);
    }

    #[inline]
    fn add_move(&mut self, from: (Reg, Point), to: (Reg, Point), role: Role, frequency: f32) {
        for ((reg, point), (partner, partner_point), role) in
            [(to, from, role), (from, to, Role::Source)]
        {
            if reg.is_virtual() {
                self.all_mentions.push(Mention {
                    reg,
                    point,
                    role,
                    partner: Some(partner),
                    partner_point,
                    frequency,
                });
            }
        }
    }

    /// A counting sort.
    fn sort_mentions(&mut self, count: usize) {
        self.mention_starts.clear();
        self.mention_starts.resize(count + 1, 0);
        self.all_mentions
            .iter()
            .for_each(|mention| self.mention_starts[mention.reg.index()] += 1);
        let mut total = 0;
        for start in &mut self.mention_starts {
            total += *start;
            *start = total;
        }
        self.mentions.clone_from(&self.all_mentions);
        for mention in self.all_mentions.iter().rev() {
            let start = &mut self.mention_starts[mention.reg.index()];
            *start -= 1;
            self.mentions[*start as usize] = *mention;
        }
    }

    /// Each register has one definition, so it is live on the paths back from its uses to that.
    fn find_spans(&mut self, count: usize, flow: &Flow) -> Result<(), TooLarge> {
        let mut spans = std::mem::take(&mut self.spans);
        spans.clear();
        self.span_starts.clear();
        // For each block, the last register found live in it, and where its span there is.
        let mut found: IdVec<Label, Option<(Reg, usize)>> = IdVec::filled(None, self.blocks.len());
        let (mut pending, mut own) = (Vec::new(), Vec::<Span>::new());
        let mut allowance = FREE_ALLOWANCE + MOST_LIVE * self.claimed.len();
        for reg in (0..count).map(Reg::new_virtual) {
            self.span_starts.push(spans.len() as u32);
            let mentions = self.mentions(reg);
            // Code that selection gave up on may read what nothing writes.
            let Some(definition) = mentions
                .iter()
                .find(|mention| mention.role.defines())
                .or(mentions.first())
            else {
                continue;
            };
            own.clear();
            own.push(definition.span());
            found[self.block_at(definition.point)] = Some((reg, 0));
            pending.extend(
                mentions
                    .iter()
                    .filter(|mention| !mention.role.defines())
                    .map(|mention| mention.point + 1),
            );
            while let Some(end) = pending.pop() {
                let block = self.block_at(end - 1);
                match found[block] {
                    Some((other, at)) if other == reg => own[at].end = own[at].end.max(end),
                    _ => {
                        found[block] = Some((reg, own.len()));
                        own.push(Span {
                            start: self.block(block).start,
                            end,
                        });
                        pending.extend(
                            flow.predecessors(block)
                                .iter()
                                .map(|&from| self.block(from).end),
                        );
                    }
                }
            }
            own.sort_unstable_by_key(|span| span.start);
            own.dedup_by(|next, last| {
                let touches = next.start == last.end;
                last.end = if touches { next.end } else { last.end };
                touches
            });
            allowance = allowance
                .checked_sub(own.iter().map(|span| span.points().len()).sum())
                .ok_or(TooLarge)?;
            spans.extend(&own);
        }
        self.span_starts.push(spans.len() as u32);
        self.spans = spans;
        Ok(())
    }

    /// Exchanges the operands of each instruction that overwrites a value which lives on, and could instead overwrite
    /// one that does not. Says whether there was any.
    pub fn commute(&self, code: &mut Code, flow: &Flow) -> bool {
        let mut has_changed = false;
        for &label in &flow.order {
            let gaps = self.block(label).points().step_by(STRIDE as usize);
            for (located, gap) in code.insts[code.blocks[label].range()].iter_mut().zip(gaps) {
                let survives = |reg: Reg| {
                    let (point, spans) = (gap as Point + WRITE, self.spans(reg));
                    spans
                        .get(spans.partition_point(|span| span.end <= point))
                        .is_some_and(|span| span.start <= point)
                };
                if let Some((left, right, other)) = commuted(&located.inst)
                    && survives(left)
                    && !survives(right)
                {
                    (located.inst, has_changed) = (other, true);
                }
            }
        }
        has_changed
    }
}

struct Collector<'a> {
    lives: &'a mut Lives,
    inst: &'a Inst,
    gap: Point,
    frequency: f32,
    /// The last register that the instruction overwrites a copy of. Other reads of it read that copy.
    tied: Option<Reg>,
    spoils: bool,
}

impl Collector<'_> {
    #[inline]
    fn add(&mut self, reg: Reg, offset: Point, role: Role) {
        if reg.is_virtual() {
            let (point, frequency) = (self.gap + offset, self.frequency);
            self.lives.all_mentions.push(Mention {
                reg,
                point,
                role,
                partner: None,
                partner_point: point,
                frequency,
            });
        }
    }

    #[inline]
    fn claim(&mut self, offset: Point, regs: RegSet) {
        self.lives.claimed[(self.gap + offset) as usize] |= regs;
    }
}

impl Visitor for Collector<'_> {
    fn write(&mut self, reg: &mut Reg) {
        self.add(*reg, WRITE, Role::Write);
    }

    fn write_in(&mut self, reg: &mut Reg, physical: Reg) {
        self.claim(WRITE, RegSet::of(physical));
        self.lives.add_move(
            (physical, self.gap + WRITE),
            (*reg, self.gap + STRIDE),
            Role::Destination,
            self.frequency,
        );
    }

    fn overwrite(&mut self, dst: &mut Reg, src: &mut Reg) {
        let role = if matches!(self.inst, Inst::Copy { .. }) {
            Role::Destination
        } else {
            Role::Overwrite
        };
        self.lives.add_move(
            (*src, self.gap),
            (*dst, self.gap + READ),
            role,
            self.frequency,
        );
        self.tied = Some(*src).filter(|_| dst.is_virtual());
    }

    fn clobber(&mut self, regs: RegSet) {
        self.claim(WRITE, regs);
        self.spoils |= !regs.is_empty();
    }

    fn read_in(&mut self, reg: &mut Reg, physical: Reg) {
        self.claim(READ, RegSet::of(physical));
        self.lives.add_move(
            (*reg, self.gap),
            (physical, self.gap + READ),
            Role::Destination,
            self.frequency,
        );
    }

    fn read(&mut self, reg: &mut Reg) {
        if self.tied != Some(*reg) {
            self.add(
                *reg,
                READ,
                if can_be_memory(self.inst, *reg) {
                    Role::ReadAnywhere
                } else {
                    Role::Read
                },
            );
        }
    }
}
