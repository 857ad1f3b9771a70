//! Gives the webs their registers, in order of priority.

use super::lives::{Lives, Mention, Point, READ, Role, STRIDE, Span};
use super::split;
use super::webs::{Home, Webs};
use crate::x64::code::Code;
use crate::x64::flow::Flow;
use crate::x64::register::{RBP, Reg, RegSet};

/// Never allocated, so that a move from one slot to another always has a register to go through.
pub const SPARE: Reg = Reg::vector(15);
/// A web this short goes before all others, since splitting it would gain nothing.
const SHORT: Point = 4 * STRIDE;
/// Saving a register costs more than storing a value around calls that run less often than this.
const RARE_CALLS: f32 = 0.25;
/// A web that is mentioned less often than this is not worth saving a register for, if it must be split anyway.
const RARE_MENTIONS: f32 = 1.5;
/// The most instructions for which a web that is turned out of its register stays out.
const MOST_LOOKAHEAD: usize = 32;

#[derive(Default)]
pub struct Assignment {
    /// At each point.
    busy: Vec<RegSet>,
    /// At each point, the registers that some web would like. Others keep out of them if they can.
    wanted: Vec<RegSet>,
    /// For each physical register at each point where a web holds it, that web.
    holders: Vec<Reg>,
    priorities: Vec<f32>,
    allocatable: RegSet,
    /// Every register that something is in, at some point.
    pub used: RegSet,
}

fn union(sets: &[RegSet]) -> RegSet {
    sets.iter().fold(RegSet::EMPTY, |all, &set| all | set)
}

impl Assignment {
    /// The registers that nothing holds during a span.
    #[inline]
    pub fn free(&self, span: Span) -> RegSet {
        self.allocatable & !union(&self.busy[span.points()])
    }

    /// Those that cost nothing more to use.
    pub fn paid_for(&self) -> RegSet {
        self.used | RegSet::CALLER_SAVED
    }

    pub fn occupy(&mut self, span: Span, physical: Reg, leader: Reg) {
        self.busy[span.points()]
            .iter_mut()
            .for_each(|set| set.insert(physical));
        let row = usize::from(physical.number()) * self.busy.len();
        self.holders[row..][span.points()].fill(leader);
        self.used.insert(physical);
    }

    pub fn compute(&mut self, code: &Code, flow: &Flow, lives: &Lives, webs: &mut Webs) {
        let frame_pointer = if code.frame.has_frame_pointer {
            RegSet::EMPTY
        } else {
            RegSet::of(RBP)
        };
        self.allocatable = (RegSet::ALLOCATABLE | frame_pointer) & !RegSet::of(SPARE);
        self.used = RegSet::EMPTY;
        self.busy.clone_from(&lives.claimed);
        self.wanted.clear();
        self.wanted.resize(self.busy.len(), RegSet::EMPTY);
        self.holders
            .resize(self.holders.len().max(32 * self.busy.len()), SPARE);
        self.priorities.resize(code.virtuals.len(), 0.0);

        let mut queue = Vec::from_iter(
            webs.all()
                .map(|leader| (self.weigh(leader, lives, webs), leader)),
        );
        queue.sort_unstable_by_key(|&(weight, leader)| {
            (
                std::cmp::Reverse(self.priorities[leader.index()].to_bits()),
                weight.to_bits(),
                leader.index(),
            )
        });
        for (weight, leader) in queue {
            let class = RegSet::of_class(code.virtuals[leader.index()].class);
            webs.of_mut(leader).home = self.place(leader, class, weight, (code, flow), lives, webs);
        }
        self.supply_operands(code, lives, webs);
    }

    /// Sets a web's priority and marks the register that it wants. Gives how often it is mentioned.
    fn weigh(&mut self, leader: Reg, lives: &Lives, webs: &Webs) -> f32 {
        let (mut weight, mut favourite) = (0.0, None::<&Mention>);
        for mention in webs.mentions(leader, lives) {
            weight += mention.frequency;
            if mention.partner.is_some_and(|partner| !partner.is_virtual())
                && favourite.is_none_or(|best| mention.frequency > best.frequency)
            {
                favourite = Some(mention);
            }
        }
        let spans = &webs.of(leader).spans;
        let (length, calls) = spans
            .iter()
            .map(|&span| lives.weigh(span))
            .fold((0.0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
        let is_short =
            matches!(spans[..], [only] if only.end - only.start <= SHORT) && calls == 0.0;
        self.priorities[leader.index()] = if is_short {
            f32::MAX
        } else {
            weight / length.max(f32::MIN_POSITIVE).sqrt()
        };
        if let Some(physical) = favourite
            .and_then(|mention| mention.partner)
            .filter(|_| calls < weight)
        {
            spans.iter().for_each(|span| {
                self.wanted[span.points()]
                    .iter_mut()
                    .for_each(|set| set.insert(physical))
            });
        }
        weight
    }

    fn place(
        &mut self,
        leader: Reg,
        class: RegSet,
        weight: f32,
        graph: (&Code, &Flow),
        lives: &Lives,
        webs: &Webs,
    ) -> Home {
        let spans = &webs.of(leader).spans;
        let free = spans
            .iter()
            .fold(class, |free, &span| free & self.free(span));
        let is_worth_saving = || match spans.iter().map(|&span| lives.weigh(span).1).sum::<f32>() {
            0.0 => true,
            calls => calls >= RARE_CALLS,
        };
        if !(free & self.paid_for()).is_empty() || !free.is_empty() && is_worth_saving() {
            let physical = self.choose(free, spans, webs.mentions(leader, lives), webs);
            spans
                .iter()
                .for_each(|&span| self.occupy(span, physical, leader));
            return Home::Whole(physical);
        }
        let may_save = free.is_empty() && (weight >= RARE_MENTIONS || graph.0.is_shrink_wrapped());
        let allowed = if may_save {
            class
        } else {
            class & self.paid_for()
        };
        Home::Split(split::split(leader, allowed, graph, lives, webs, self))
    }

    /// The register among `free` that saves the most moves; or else one that costs nothing and that nobody wants.
    pub fn choose<'a>(
        &self,
        free: RegSet,
        spans: &[Span],
        mentions: impl Iterator<Item = &'a Mention>,
        webs: &Webs,
    ) -> Reg {
        let (mut savings, mut best) = ([0.0_f32; 32], None::<Reg>);
        for mention in mentions {
            let Some(partner) = mention.partner else {
                continue;
            };
            if let Some(physical) = webs
                .register(partner, mention.partner_point)
                .filter(|&physical| (free & self.paid_for()).contains(physical))
            {
                savings[usize::from(physical.number())] += mention.frequency;
                best = best
                    .filter(|best| {
                        savings[usize::from(best.number())]
                            >= savings[usize::from(physical.number())]
                    })
                    .or(Some(physical));
            }
        }
        best.unwrap_or_else(|| {
            let unwanted = !spans.iter().fold(RegSet::EMPTY, |all, span| {
                all | union(&self.wanted[span.points()])
            });
            let choices = [
                RegSet::CALLER_SAVED & unwanted,
                RegSet::CALLER_SAVED,
                self.used,
                free,
            ];
            choices
                .into_iter()
                .find_map(|choice| (choice & free).first())
                .expect("a register is free")
        })
    }

    /// Finds a register for each operand that needs one and is still in memory, if need be by turning another out.
    fn supply_operands(&mut self, code: &Code, lives: &Lives, webs: &mut Webs) {
        let mut memory_operand: Option<(Point, Reg)> = None;
        for mention in lives
            .all_mentions
            .iter()
            .filter(|it| it.role.needs_register() || it.role == Role::ReadAnywhere)
        {
            if webs.register(mention.reg, mention.point).is_some() {
                continue;
            }
            if mention.role == Role::ReadAnywhere
                && memory_operand
                    .is_none_or(|(point, reg)| point != mention.point || reg == mention.reg)
            {
                memory_operand = Some((mention.point, mention.reg));
                continue;
            }
            let (span, class) = (
                mention.span(),
                RegSet::of_class(code.virtuals[mention.reg.index()].class),
            );
            let free = self.free(span) & class;
            let physical = (free & self.paid_for())
                .first()
                .or(free.first())
                .unwrap_or_else(|| self.evict(span, class, lives, webs));
            self.occupy(span, physical, webs.leader(mention.reg));
            let stays = stays_of(webs, mention.reg);
            stays.insert(
                stays.partition_point(|stay| stay.0.end <= span.start),
                (span, physical),
            );
        }
    }

    /// Takes a register from the least of the webs that an instruction does not mention, until that web's next mention.
    fn evict(&mut self, needed: Span, class: RegSet, lives: &Lives, webs: &mut Webs) -> Reg {
        let read = needed.start - needed.start % STRIDE + READ;
        let holder = |physical: Reg, point: Point| {
            self.holders[usize::from(physical.number()) * self.busy.len() + point as usize]
        };
        let claimed = union(&lives.claimed[read as usize..][..2]);
        let candidates = (self.allocatable & class & !claimed)
            .iter()
            .map(|physical| (physical, holder(physical, needed.start)));
        let is_through = |&(physical, _): &(Reg, Reg)| {
            (read..read + 2).all(|point| self.busy[point as usize].contains(physical))
        };
        let mut candidates = Vec::from_iter(candidates.filter(is_through));
        candidates.sort_by_key(|(_, leader)| self.priorities[leader.index()].to_bits());

        let view = &*webs;
        let mentions = |point, leader| {
            lives
                .mentions_at(point)
                .iter()
                .filter(move |it| view.leader(it.reg) == leader)
        };
        let is_idle =
            |&(_, leader): &(Reg, Reg)| mentions(read, leader).all(|mention| mention.point < read);
        let (physical, leader) = candidates
            .into_iter()
            .find(is_idle)
            .expect("no instruction mentions every register");

        // The last two instructions of a block are often a comparison and a branch, which are better kept together.
        let (next, limit) = (
            read - READ + STRIDE,
            lives
                .block(lives.block_at(read))
                .end
                .saturating_sub(2 * STRIDE),
        );
        let idle = (next..limit)
            .step_by(STRIDE as usize)
            .take(MOST_LOOKAHEAD)
            .take_while(|&gap| mentions(gap, leader).next().is_none());
        let until = next + idle.count() as Point * STRIDE;
        let stays = stays_of(webs, leader);
        let at = stays.partition_point(|stay| stay.0.end <= read);
        let old = stays[at].0;
        let hole = Span {
            start: read,
            end: until.min(old.end),
        };
        let rest = [
            Span {
                end: hole.start,
                ..old
            },
            Span {
                start: hole.end,
                ..old
            },
        ];
        stays.splice(
            at..=at,
            rest.into_iter()
                .filter(|span| span.start < span.end)
                .map(|span| (span, physical)),
        );
        self.busy[hole.points()]
            .iter_mut()
            .for_each(|set| set.remove(physical));
        physical
    }
}

fn stays_of(webs: &mut Webs, reg: Reg) -> &mut Vec<(Span, Reg)> {
    let web = webs.of_mut(reg);
    if let Home::Whole(physical) = web.home {
        web.home = Home::Split(web.spans.iter().map(|&span| (span, physical)).collect());
    }
    if let Home::Split(stays) = &mut web.home {
        stays
    } else {
        unreachable!("every web has a home")
    }
}
