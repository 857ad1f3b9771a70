//! Writes the code again with physical registers and slots, and the moves between them.

use quad_ir::SlotId;
use rustc_hash::FxHashMap;

use super::assign::Assignment;
use super::forms::from_memory;
use super::lives::{Lives, Point, READ, STRIDE, Span, WRITE};
use super::moves::{self, Location, Move};
use super::transfers::{Place, Transfer};
use super::webs::Webs;
use crate::x64::allocate::spill_size;
use crate::x64::code::{Code, Virtual, Writer};
use crate::x64::flow::Flow;
use crate::x64::frame::{Frame, SlotKind};
use crate::x64::inst::{Address, Inst, Located};
use crate::x64::register::{Class, RBP, Reg, RegSet};
use crate::x64::visit::{Lists, Visitor, visit};

/// Of the 64 slots that webs share, those for general registers. Any more belong to one web each.
const INTEGER_SLOTS: u64 = (1 << 48) - 1;

/// Gives webs their slots as they turn out to need them.
struct Slots<'a> {
    frame: &'a mut Frame,
    virtuals: &'a [Virtual],
    webs: &'a Webs,
    of_web: FxHashMap<Reg, SlotId>,
    shared: [Option<SlotId>; 64],
    /// Which of the shared ones are taken at each point.
    taken: Vec<u64>,
    aside: Option<SlotId>,
}

impl Slots<'_> {
    fn of(&mut self, leader: Reg) -> SlotId {
        *self.of_web.entry(leader).or_insert_with(|| {
            let (class, spans) = (
                self.virtuals[leader.index()].class,
                &self.webs.of(leader).spans,
            );
            let end = spans.last().map_or(0, |last| last.end as usize + 1);
            self.taken.resize(self.taken.len().max(end), 0);
            let suitable = if class == Class::Integer {
                INTEGER_SLOTS
            } else {
                !INTEGER_SLOTS
            };
            let free = spans
                .iter()
                .flat_map(|span| &self.taken[span.points()])
                .fold(suitable, |free, taken| free & !taken);
            let mut new_slot = || self.frame.new_slot(spill_size(class), SlotKind::Spill);
            let Some(shared) = self.shared.get_mut(free.trailing_zeros() as usize) else {
                return new_slot();
            };
            spans.iter().for_each(|span| {
                self.taken[span.points()]
                    .iter_mut()
                    .for_each(|taken| *taken |= 1 << free.trailing_zeros())
            });
            *shared.get_or_insert_with(new_slot)
        })
    }

    fn location(&mut self, place: Place) -> (Location, Class) {
        match place {
            Place::Reg(physical) => (Location::Reg(physical), physical.class()),
            Place::Slot(leader) => (
                Location::Slot(self.of(leader)),
                self.virtuals[leader.index()].class,
            ),
        }
    }
}

struct Rewriter<'a> {
    webs: &'a Webs,
    assignment: &'a Assignment,
    slots: Slots<'a>,
    transfers: &'a [Transfer],
    moves: Vec<Move>,
    /// The instruction at hand.
    gap: Point,
    /// The last register that it overwrites a copy of, and where that copy is.
    tied: Option<(Reg, Reg)>,
    /// The operand that it reads from a slot.
    in_memory: Option<Reg>,
    written: RegSet,
}

pub fn rewrite(
    code: &mut Code,
    flow: &Flow,
    lives: &Lives,
    webs: &Webs,
    assignment: &Assignment,
    transfers: Vec<Transfer>,
    insts: &mut Vec<Located>,
) {
    let (frame, virtuals) = (&mut code.frame, &code.virtuals[..]);
    let slots = Slots {
        frame,
        virtuals,
        webs,
        of_web: FxHashMap::default(),
        shared: [None; 64],
        taken: Vec::new(),
        aside: None,
    };
    let (transfers, written) = (&transfers[..], assignment.used);
    let mut rewriter = Rewriter {
        webs,
        assignment,
        slots,
        transfers,
        moves: Vec::new(),
        gap: 0,
        tied: None,
        in_memory: None,
        written,
    };
    let mut lists = Lists {
        bindings: &mut code.bindings,
        asms: &code.asms,
    };
    for &label in &flow.order {
        let (block, start) = (&mut code.blocks[label], insts.len());
        for (&Located { mut inst, loc }, gap) in code.insts[block.range()]
            .iter()
            .zip((lives.block(label).start..).step_by(STRIDE as usize))
        {
            let mut out = Writer { insts, loc };
            let entry = if gap == lives.block(label).start {
                flow.predecessors(label).first()
            } else {
                None
            };
            rewriter.transfer(
                entry.map_or(gap.saturating_sub(1), |&source| lives.block(source).end - 1),
                gap,
                &mut out,
            );
            (rewriter.gap, rewriter.tied, rewriter.in_memory) = (gap, None, None);
            if !matches!(inst, Inst::Copy { .. }) {
                visit(&mut inst, &mut lists, &mut rewriter);
            }
            rewriter.transfer(gap, gap + READ, &mut out);
            match (inst, rewriter.in_memory) {
                (Inst::Copy { .. } | Inst::Bind { .. }, _) => {}
                (Inst::Jump { target, .. }, _) => {
                    rewriter.transfer(lives.block(target).start, gap + WRITE, &mut out);
                    out.push(Inst::jump(target));
                }
                (_, Some(reg)) => {
                    let slot = Address::slot(rewriter.slots.of(webs.leader(reg)));
                    out.push(from_memory(&inst, reg, slot).expect("the operand could be memory"));
                }
                (_, None) => out.push(inst),
            }
        }
        (block.start, block.end) = (start as u32, insts.len() as u32);
    }
    let frame_pointer = if rewriter.slots.frame.has_frame_pointer {
        RegSet::of(RBP)
    } else {
        RegSet::EMPTY
    };
    code.frame.saved = rewriter.written & RegSet::CALLEE_SAVED & !frame_pointer;
    code.replace_insts(insts);
}

impl Rewriter<'_> {
    /// Writes the moves that happen before `point`. `neighbour` is the point on their other side.
    #[inline]
    fn transfer(&mut self, neighbour: Point, point: Point, out: &mut Writer) {
        while let [Transfer { before, to, from }, rest @ ..] = self.transfers
            && *before == point
        {
            self.transfers = rest;
            self.add_move(*to, *from);
        }
        if !self.moves.is_empty() {
            let free = |start| {
                self.assignment.free(Span {
                    start,
                    end: start + 1,
                })
            };
            let Slots { aside, frame, .. } = &mut self.slots;
            let aside = || *aside.get_or_insert_with(|| frame.new_slot(16, SlotKind::Spill));
            moves::sequence(
                &mut self.moves,
                free(neighbour) & free(point) & self.assignment.paid_for(),
                aside,
                out,
            );
        }
    }

    fn add_move(&mut self, to: Place, from: Place) {
        let ((to, class), (from, _)) = (self.slots.location(to), self.slots.location(from));
        self.moves.push(Move { to, from, class });
    }
}

impl Visitor for Rewriter<'_> {
    fn write(&mut self, reg: &mut Reg) {
        *reg = self
            .webs
            .register(*reg, self.gap + WRITE)
            .expect("a result has a register");
    }

    fn write_in(&mut self, reg: &mut Reg, physical: Reg) {
        *reg = physical;
        self.written.insert(physical);
    }

    fn overwrite(&mut self, dst: &mut Reg, src: &mut Reg) {
        let is_virtual = dst.is_virtual();
        self.write(dst);
        self.tied = is_virtual.then_some((*src, *dst));
        *src = *dst;
    }

    fn clobber(&mut self, regs: RegSet) {
        self.written |= regs;
    }

    fn read_in(&mut self, reg: &mut Reg, physical: Reg) {
        self.add_move(Place::Reg(physical), self.webs.place(*reg, self.gap));
        self.write_in(reg, physical);
    }

    fn read(&mut self, reg: &mut Reg) {
        match (self.tied, self.webs.register(*reg, self.gap + READ)) {
            (Some((source, copy)), _) if source == *reg => *reg = copy,
            (_, Some(physical)) => *reg = physical,
            (_, None) => self.in_memory = Some(*reg),
        }
    }
}
