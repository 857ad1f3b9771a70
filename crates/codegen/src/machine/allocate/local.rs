//! The local allocator: one pass, backwards, over each block alone.
//!
//! `-O0` cannot afford to find out where values are live. Going backwards it need not: the first
//! sight of a value is its last use, and its definition is where its register comes free. Going
//! backwards also meets a demand for a certain register before the instruction that makes the
//! value, so an argument is computed in the register that its call wants, with no move. LuaJIT's
//! assembler and LLVM's `RegAllocFast` work in this direction for the same reasons.
//!
//! # An example
//!
//! Read it from the bottom. Here calls take their argument and give their result in `r0`.
//!
//! ```text
//! before            after             what the allocator does
//! v0 = load a       r0 = load a       4. v0 has a slot by now, so it is stored where it is made.
//!                   slot0 = r0
//! v1 = load b       r0 = load b       3. v1 is wanted in r0, so it is made there.
//! v2 = call f(v1)   r0 = call f(r0)   2. The call clobbers r1, so v0 is evicted: it gets a slot,
//!                   r1 = slot0           and is reloaded after the call.
//! store v2, v0      store r0, r1      1. Both are new, and get the first free registers.
//! ```
//!
//! # Invariants
//!
//! - Between two instructions, `registers` and `holders` say what the code below expects to find
//!   in each register. A value that is live and is in neither is expected in its slot.
//! - No register holds anything from one block to the next. Selection marks the values that cross
//!   as shared; those are stored where they are made, and loaded in each block that reads them.
//!   A jump stores its arguments in the slots of its target's parameters.
//! - A value is written once, so its slot is never stale, and evicting it needs no store.
//! - Only caller-saved registers are chosen, so the prologue saves only what asm statements name.
//! - The block is written backwards and then reversed. So what is pushed first runs last.

use quad_base::Loc;
use quad_ir::SlotId;
use smallvec::SmallVec;

use super::{Binds, Move, survives};
use crate::machine::code::{Code, Located, Virtual, Writer};
use crate::machine::frame::Frame;
use crate::machine::isa::{Basic, Instruction, Kind};
use crate::machine::operands::Visitor;
use crate::machine::register::{Class, Reg, RegSet};

/// The arrays that every function reuses.
#[derive(Default)]
pub struct Scratch {
    registers: Vec<Option<Reg>>,
    free_slots: [Vec<SlotId>; Class::COUNT],
}

struct Allocator<'a, I> {
    virtuals: &'a mut [Virtual],
    frame: &'a mut Frame,
    /// The block so far, from its end backwards.
    out: Writer<'a, I>,
    /// The physical register of each virtual one, and the other way round for those occupied.
    registers: &'a mut [Option<Reg>],
    holders: [Reg; Reg::PHYSICAL_COUNT],
    occupied: RegSet,
    /// What the instruction at hand reads and writes, as far as it has been seen.
    read: RegSet,
    written: RegSet,
    /// The registers that instructions have insisted on, or clobbered.
    demanded: RegSet,
    /// Moves that must come just before the instruction at hand, each as its `dst` and `src`.
    preparations: SmallVec<[(Reg, Reg); 4]>,
    /// By class, the slots of values that the pass has finished with.
    free_slots: &'a mut [Vec<SlotId>; Class::COUNT],
    may_reuse_slots: bool,
}

/// Slots may be reused unless control can come back to a point that it has passed, and expects the
/// frame to be unchanged, as after `setjmp`. `insts` is an empty array to work in.
pub fn allocate<I: Instruction>(
    code: &mut Code<I>,
    may_reuse_slots: bool,
    binds: Binds,
    scratch: &mut Scratch,
    insts: &mut Vec<Located<I>>,
) {
    scratch.registers.clear();
    scratch.registers.resize(code.virtuals.len(), None);
    for slots in &mut scratch.free_slots {
        slots.clear();
    }
    let mut allocator = Allocator {
        virtuals: &mut code.virtuals,
        frame: &mut code.frame,
        out: Writer {
            insts,
            loc: Loc::NONE,
        },
        registers: &mut scratch.registers,
        holders: [I::REGISTERS.spare; Reg::PHYSICAL_COUNT],
        occupied: RegSet::EMPTY,
        read: RegSet::EMPTY,
        written: RegSet::EMPTY,
        demanded: RegSet::EMPTY,
        preparations: SmallVec::new(),
        free_slots: &mut scratch.free_slots,
        may_reuse_slots,
    };
    for &label in &code.order {
        let start = allocator.out.insts.len();
        for Located { inst, loc } in code.insts[code.blocks[label].range()].iter_mut().rev() {
            allocator.out.loc = *loc;
            if let Kind::Jump { target, args } = inst.kind() {
                allocator.out.push_basic(Basic::Jump(target));
                let params = &code.regs[code.blocks[target].params];
                for (&arg, &param) in code.regs[args].iter().zip(params) {
                    allocator.pass(arg, param);
                }
                continue;
            }
            inst.visit(&mut code.bindings, &mut allocator);
            if survives(inst, binds) {
                allocator.out.push(*inst);
            }
            allocator.finish_instruction();
        }
        allocator.evict_all(allocator.occupied);
        allocator.out.insts[start..].reverse();
        code.blocks[label].set_range(start..allocator.out.insts.len());
    }
    let demanded = allocator.demanded;
    drop(allocator);
    code.frame.saved = demanded & I::REGISTERS.callee_saved & I::REGISTERS.allocatable;
    code.replace_insts(insts);
}

impl<I: Instruction> Allocator<'_, I> {
    #[inline]
    fn emit(&mut self, movement: Move) {
        self.out.push_basic(Basic::Move(movement));
    }

    #[inline(always)]
    fn finish_instruction(&mut self) {
        while let Some((dst, src)) = self.preparations.pop() {
            self.emit(Move::between(dst, src));
        }
        self.read = RegSet::EMPTY;
        self.written = RegSet::EMPTY;
    }

    fn pass(&mut self, mut arg: Reg, param: Reg) {
        let slot = self.slot(param);
        self.read(&mut arg);
        self.emit(Move::spill(slot, arg));
        self.finish_instruction();
    }

    /// The slot of `reg`, which gets one if it has none.
    fn slot(&mut self, reg: Reg) -> SlotId {
        let value = &mut self.virtuals[reg.index()];
        // A shared value is live in blocks that this pass knows nothing of.
        if value.slot.is_none() && !value.is_shared {
            value.slot = self.free_slots[value.class as usize].pop();
        }
        *value
            .slot
            .get_or_insert_with(|| self.frame.new_spill_slot::<I>(value.class))
    }

    /// Frees a physical register by reloading its value after the instruction at hand.
    fn evict(&mut self, physical: Reg) {
        let holder = self.holders[physical.number()];
        let slot = self.slot(holder);
        self.emit(Move::reload(physical, slot));
        self.release(holder, physical);
    }

    #[inline]
    fn evict_all(&mut self, regs: RegSet) {
        for physical in (regs & self.occupied).iter() {
            self.evict(physical);
        }
    }

    /// Frees a register that the instruction at hand insists on.
    #[inline]
    fn demand(&mut self, physical: Reg) {
        self.demanded.insert(physical);
        if self.occupied.contains(physical) {
            self.evict(physical);
        }
    }

    #[inline]
    fn release(&mut self, reg: Reg, physical: Reg) {
        self.registers[reg.index()] = None;
        self.occupied.remove(physical);
    }

    #[inline]
    fn assign(&mut self, reg: Reg, physical: Reg) {
        self.registers[reg.index()] = Some(physical);
        self.holders[physical.number()] = reg;
        self.occupied.insert(physical);
    }

    /// Finds or frees a register for `reg`, outside `taken`.
    #[inline]
    fn choose(&mut self, reg: Reg, taken: RegSet) -> Reg {
        let Virtual { class, hint, .. } = self.virtuals[reg.index()];
        let candidates = I::REGISTERS.caller_saved.in_class(class) - taken;
        let free = candidates - self.occupied;
        if let Some(hint) = hint
            && free.contains(hint)
        {
            return hint;
        }
        match free.first() {
            Some(physical) => physical,
            None => self.make_room(candidates),
        }
    }

    /// Prefers the registers that calls do not use, whose values are likely to be needed last.
    #[cold]
    fn make_room(&mut self, candidates: RegSet) -> Reg {
        let victim = candidates
            .last()
            .expect("no instruction names every register");
        self.evict(victim);
        victim
    }

    /// Notes that the instruction at hand writes `reg` to `physical`.
    #[inline]
    fn define(&mut self, reg: Reg, physical: Reg) {
        self.written.insert(physical);
        let value = &self.virtuals[reg.index()];
        if value.is_shared || value.slot.is_some() {
            self.store(reg, physical);
        }
    }

    fn store(&mut self, reg: Reg, physical: Reg) {
        let slot = self.slot(reg);
        self.emit(Move::spill(slot, physical));
        // Above its definition, a value has no more use for its slot.
        let value = &mut self.virtuals[reg.index()];
        if self.may_reuse_slots && !value.is_shared {
            value.slot = None;
            self.free_slots[value.class as usize].push(slot);
        }
    }

    /// Has `reg` in `physical`, which is free, when the instruction at hand starts.
    #[inline]
    fn supply(&mut self, reg: Reg, physical: Reg) {
        self.read.insert(physical);
        match self.registers[reg.index()] {
            None => self.assign(reg, physical),
            Some(current) => {
                self.read.insert(current);
                self.preparations.push((physical, current));
            }
        }
    }
}

impl<I: Instruction> Visitor for Allocator<'_, I> {
    #[inline]
    fn write(&mut self, reg: &mut Reg) {
        if !reg.is_virtual() {
            return;
        }
        let physical = match self.registers[reg.index()] {
            Some(physical) => physical,
            None => self.choose(*reg, self.read | self.written),
        };
        self.release(*reg, physical);
        self.define(*reg, physical);
        *reg = physical;
    }

    fn write_in(&mut self, reg: &mut Reg, physical: Reg) {
        let expected = self.registers[reg.index()];
        if let Some(expected) = expected {
            self.release(*reg, expected);
        }
        self.demand(physical);
        if let Some(expected) = expected
            && expected != physical
        {
            self.emit(Move::between(expected, physical));
        }
        self.define(*reg, physical);
        *reg = physical;
    }

    #[inline]
    fn overwrite(&mut self, dst: &mut Reg, src: &mut Reg) {
        if dst.is_virtual() {
            self.write(dst);
            self.supply(*src, *dst);
            *src = *dst;
        }
    }

    #[inline]
    fn clobber(&mut self, regs: RegSet) {
        self.demanded |= regs;
        self.evict_all(regs);
    }

    #[inline]
    fn read_in(&mut self, reg: &mut Reg, physical: Reg) {
        if self.registers[reg.index()] == Some(physical) {
            self.read.insert(physical);
        } else {
            self.demand(physical);
            self.supply(*reg, physical);
        }
        *reg = physical;
    }

    #[inline]
    fn read(&mut self, reg: &mut Reg) {
        if !reg.is_virtual() {
            return;
        }
        let physical = match self.registers[reg.index()] {
            Some(physical) => physical,
            None => {
                let physical = self.choose(*reg, self.read);
                self.assign(*reg, physical);
                physical
            }
        };
        self.read.insert(physical);
        *reg = physical;
    }
}
