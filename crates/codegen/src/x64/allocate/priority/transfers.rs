//! The moves that take values between their homes: inside blocks, along edges, and into parameters.
//!
//! A value that is sometimes in memory is stored either once, where it is defined, or wherever it leaves a register,
//! whichever runs less often.

use super::lives::{Lives, Mention, Point, READ, Role, STRIDE, WRITE};
use super::webs::{Home, Webs};
use crate::x64::code::{Code, FrameState};
use crate::x64::flow::Flow;
use crate::x64::inst::{Inst, Label};
use crate::x64::register::Reg;

/// A physical register, or the slot of the web with this leader.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Reg(Reg),
    Slot(Reg),
}

impl Webs {
    #[inline]
    pub fn place(&self, reg: Reg, point: Point) -> Place {
        self.register(reg, point)
            .map_or_else(|| Place::Slot(self.leader(reg)), Place::Reg)
    }
}

/// Transfers with the same `before` happen at once, just before that point. Before the gap of a block's first
/// instruction is its only edge in; before the writing of a jump is its edge out.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub before: Point,
    pub to: Place,
    pub from: Place,
}

struct Finder<'a> {
    code: &'a Code,
    flow: &'a Flow,
    lives: &'a Lives,
    webs: &'a Webs,
    transfers: Vec<Transfer>,
    /// For each virtual register, whether its slot holds it all its life.
    is_stored: Vec<bool>,
}

/// Sorted by where they happen.
pub fn find(code: &Code, flow: &Flow, lives: &Lives, webs: &Webs) -> Vec<Transfer> {
    let mut finder = Finder {
        code,
        flow,
        lives,
        webs,
        transfers: Vec::new(),
        is_stored: vec![false; code.virtuals.len()],
    };
    for mention in lives
        .all_mentions
        .iter()
        .filter(|mention| mention.role.defines())
    {
        // A parameter has a mention for each edge.
        let is_first = || {
            lives
                .mentions(mention.reg)
                .iter()
                .find(|it| it.role.defines())
                .is_some_and(|first| first.partner_point == mention.partner_point)
        };
        if matches!(webs.of(mention.reg).home, Home::Split(_)) && is_first() {
            finder.follow(mention);
        }
    }
    for mention in lives
        .all_mentions
        .iter()
        .filter(|mention| mention.role.defines())
    {
        finder.define(mention);
    }
    finder.transfers.sort_by_key(|transfer| transfer.before);
    finder.transfers
}

impl Finder<'_> {
    fn add(&mut self, before: Point, to: Place, from: Place) {
        if to != from {
            self.transfers.push(Transfer { before, to, from });
        }
    }

    /// Where the moves of an edge go.
    fn edge(&self, from: Label, to: Label) -> Point {
        if matches!(self.code.terminator(from), Inst::Jump { .. }) {
            self.lives.block(from).end - 1
        } else {
            self.lives.block(to).start
        }
    }

    fn cost(&self, point: Point) -> f32 {
        let block = self.lives.block_at(point);
        if self.code.blocks[block].frame == FrameState::Absent {
            f32::INFINITY
        } else {
            self.flow.nodes[block].frequency
        }
    }

    /// Finds each change of place in the life of a register whose web is split.
    fn follow(&mut self, definition: &Mention) {
        let Finder {
            lives, webs, flow, ..
        } = *self;
        let (reg, first) = (definition.reg, self.transfers.len());
        let Home::Split(stays) = &webs.of(reg).home else {
            return;
        };
        for (block, span) in lives
            .spans(reg)
            .iter()
            .flat_map(|&span| lives.by_block(span))
        {
            if span.start == lives.block(block).start && span.start != definition.point {
                let to = webs.place(reg, span.start);
                for &source in flow.predecessors(block) {
                    self.add(
                        self.edge(source, block),
                        to,
                        webs.place(reg, lives.block(source).end - 1),
                    );
                }
            }
            let inside = stays[stays.partition_point(|stay| stay.0.end <= span.start)..].iter();
            let ends = inside
                .take_while(|stay| stay.0.start < span.end)
                .flat_map(|stay| [stay.0.start, stay.0.end]);
            let mut last = span.start;
            for point in ends.filter(|&point| point < span.end) {
                if point > last {
                    // What leaves its register as an instruction reads it is stored before that.
                    let before = if point % STRIDE == WRITE {
                        point - 1
                    } else {
                        point
                    };
                    self.add(before, webs.place(reg, point), webs.place(reg, before - 1));
                    last = point;
                }
            }
        }

        let is_store = |transfer: &Transfer| matches!(transfer.to, Place::Slot(_));
        let stores = self.transfers[first..]
            .iter()
            .filter(|transfer| is_store(transfer));
        let at_exits: f32 = stores.map(|transfer| self.cost(transfer.before)).sum();
        let at_definition: f32 = match definition.role {
            _ if webs.register(reg, definition.point).is_none() => 0.0,
            Role::Param => {
                let edges = lives
                    .mentions(reg)
                    .iter()
                    .filter(|it| it.role == Role::Param && !self.arrives_stored(it));
                edges.map(|edge| self.cost(edge.partner_point)).sum()
            }
            _ => self.cost(definition.point),
        };
        if at_definition <= at_exits && at_definition.is_finite() {
            self.is_stored[reg.index()] = true;
            let rest = self.transfers.split_off(first);
            self.transfers
                .extend(rest.into_iter().filter(|transfer| !is_store(transfer)));
        }
    }

    /// Whether what is moved into a register is in that register's slot already.
    fn arrives_stored(&self, mention: &Mention) -> bool {
        mention.partner.is_some_and(|source| {
            source.is_virtual()
                && self.webs.leader(source) == self.webs.leader(mention.reg)
                && (self.is_stored[source.index()]
                    || self.webs.register(source, mention.partner_point).is_none())
        })
    }

    /// Adds the move that gives a register its value, if one does, and the store that goes with the definition.
    fn define(&mut self, mention: &Mention) {
        let Mention {
            reg,
            point,
            role,
            partner_point: source,
            ..
        } = *mention;
        let (home, slot) = (
            self.webs.place(reg, point),
            Place::Slot(self.webs.leader(reg)),
        );
        let from = mention
            .partner
            .map(|partner| self.webs.place(partner, source));
        let before = if role == Role::Param { source } else { point };
        match from {
            Some(from) if role != Role::Overwrite => {
                let is_in_slot = self.arrives_stored(mention);
                if self.lives.mentions(reg).len() > 1 && !(home == slot && is_in_slot) {
                    self.add(before, home, from);
                }
                if self.is_stored[reg.index()] && home != slot && !is_in_slot {
                    self.add(before, slot, from);
                }
            }
            _ => {
                from.into_iter()
                    .for_each(|from| self.add(point - point % STRIDE + READ, home, from));
                if self.is_stored[reg.index()] {
                    self.add(point - point % STRIDE + STRIDE, slot, home);
                }
            }
        }
    }
}
