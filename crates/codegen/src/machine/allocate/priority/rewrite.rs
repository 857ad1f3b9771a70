//! Writes the code again with physical registers and slots, and the moves between them.

use super::assign::Assignment;
use super::coalesce::LiveRanges;
use super::points::{Point, READ, Segment, WRITE};
use super::resolve::{Storage, Transfer};
use super::slots::Slots;
use super::{Allocator, parallel_move};
use crate::machine::allocate::{Binds, Location, Move, survives};
use crate::machine::code::{Code, Located, Virtual, Writer};
use crate::machine::flow::Flow;
use crate::machine::isa::{Basic, Instruction, Kind};
use crate::machine::operands::Visitor;
use crate::machine::register::{Class, Reg, RegSet};

struct Rewriter<'a> {
    virtuals: &'a [Virtual],
    ranges: &'a LiveRanges,
    assignment: &'a Assignment,
    slots: Slots<'a>,
    /// Those that are still to come.
    transfers: &'a [Transfer],
    /// Those that are to happen next, at once.
    moves: Vec<Move>,
    /// The instruction at hand.
    gap: Point,
    /// The last register that it overwrites a copy of, and where that copy is.
    tied: Option<(Reg, Reg)>,
    /// The operand that it reads from a slot.
    in_memory: Option<Reg>,
    written: RegSet,
}

pub fn rewrite<I: Instruction>(
    code: &mut Code<I>,
    flow: &Flow,
    allocator: &Allocator,
    transfers: &[Transfer],
    binds: Binds,
    insts: &mut Vec<Located<I>>,
) {
    let Allocator {
        liveness,
        ranges,
        assignment,
    } = allocator;
    let mut rewriter = Rewriter {
        virtuals: &code.virtuals,
        ranges,
        assignment,
        slots: Slots::new::<I>(&mut code.frame, ranges),
        transfers,
        moves: Vec::new(),
        gap: 0,
        tied: None,
        in_memory: None,
        written: assignment.used,
    };
    for &label in &flow.order {
        let start = insts.len();
        let points = liveness.block(label);
        // The point that control comes from.
        let mut previous = match flow.predecessors(label).first() {
            Some(&source) => liveness.block(source).last(),
            None => points.start.saturating_sub(1),
        };
        let block = &mut code.blocks[label];
        for (&Located { mut inst, loc }, gap) in code.insts[block.range()].iter().zip(points.gaps())
        {
            let mut out = Writer { insts, loc };
            rewriter.write_moves(previous, gap, &mut out);
            previous = gap + WRITE;

            rewriter.start_instruction(gap);
            // Resolution has made a copy's move, if it needs one.
            if !matches!(inst.kind(), Kind::Copy { .. }) {
                inst.visit(&mut code.bindings, &mut rewriter);
            }
            rewriter.write_moves(gap, gap + READ, &mut out);

            if let Kind::Jump { target, .. } = inst.kind() {
                rewriter.write_moves(liveness.block(target).start, gap + WRITE, &mut out);
                out.push_basic(Basic::Jump(target));
            } else if survives(&inst, binds) {
                out.push(rewriter.with_memory_operand(inst));
            }
        }
        block.set_range(start..insts.len());
    }
    let written = rewriter.written;
    code.frame.saved = written & I::REGISTERS.callee_saved & code.frame.allocatable::<I>();
    code.replace_insts(insts);
}

impl Rewriter<'_> {
    fn start_instruction(&mut self, gap: Point) {
        self.gap = gap;
        self.tied = None;
        self.in_memory = None;
    }

    fn with_memory_operand<I: Instruction>(&mut self, inst: I) -> I {
        let Some(reg) = self.in_memory else {
            return inst;
        };
        let slot = self
            .slots
            .of(self.ranges.leader(reg), self.virtuals[reg.index()].class);
        inst.with_slot_operand(reg, slot)
            .expect("the operand could be memory")
    }

    /// Writes the moves that happen before `point`. `neighbour` is the point on their other side.
    #[inline]
    fn write_moves<I: Instruction>(&mut self, neighbour: Point, point: Point, out: &mut Writer<I>) {
        while let [transfer, rest @ ..] = self.transfers
            && transfer.before == point
        {
            self.transfers = rest;
            self.add_move(transfer.to, transfer.from);
        }
        if self.moves.is_empty() {
            return;
        }
        let temporary = |class| {
            let free = |point| self.assignment.free(Segment::at(point), class);
            match (free(neighbour) & free(point) & self.assignment.paid_for()).first() {
                Some(reg) => Location::Reg(reg),
                None => Location::Slot(self.slots.temporary()),
            }
        };
        parallel_move::sequence(&mut self.moves, temporary, |next| write_move(next, out));
    }

    fn add_move(&mut self, to: Storage, from: Storage) {
        let class = self.class(to);
        let to = self.location(to);
        let from = self.location(from);
        self.moves.push(Move { to, from, class });
    }

    fn class(&self, storage: Storage) -> Class {
        match storage {
            Storage::Reg(physical) => physical.class(),
            Storage::SlotOf(leader) => self.virtuals[leader.index()].class,
        }
    }

    fn location(&mut self, storage: Storage) -> Location {
        match storage {
            Storage::Reg(physical) => Location::Reg(physical),
            Storage::SlotOf(leader) => Location::Slot(self.slots.of(leader, self.class(storage))),
        }
    }
}

/// A move from one slot to another goes through the spare register.
fn write_move<I: Instruction>(movement: Move, out: &mut Writer<I>) {
    if let (Location::Slot(_), Location::Slot(_)) = (movement.to, movement.from) {
        let spare = Location::Reg(I::REGISTERS.spare);
        out.push_basic(Basic::Move(Move {
            to: spare,
            ..movement
        }));
        out.push_basic(Basic::Move(Move {
            from: spare,
            ..movement
        }));
    } else {
        out.push_basic(Basic::Move(movement));
    }
}

impl Visitor for Rewriter<'_> {
    fn write(&mut self, reg: &mut Reg) {
        *reg = self
            .ranges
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
        self.tied = if is_virtual { Some((*src, *dst)) } else { None };
        *src = *dst;
    }

    fn clobber(&mut self, regs: RegSet) {
        self.written |= regs;
    }

    fn read_in(&mut self, reg: &mut Reg, physical: Reg) {
        self.add_move(
            Storage::Reg(physical),
            Storage::of(*reg, self.gap, self.ranges),
        );
        self.write_in(reg, physical);
    }

    fn read(&mut self, reg: &mut Reg) {
        if let Some((original, copy)) = self.tied
            && original == *reg
        {
            *reg = copy;
        } else if let Some(physical) = self.ranges.register(*reg, self.gap + READ) {
            *reg = physical;
        } else {
            self.in_memory = Some(*reg);
        }
    }
}
