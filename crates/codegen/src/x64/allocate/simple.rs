//! The quick allocator: one pass, backwards, over each block alone.
//!
//! Going backwards, the first sight of a value is its last use, so no analysis of liveness is needed, and a value that
//! must end up in some register is computed there. A value that loses its register is loaded again after the
//! instruction that took it, and is stored where it is made. Values that cross blocks always go through the frame.

use quad_ir::SlotId;
use smallvec::SmallVec;

use super::{move_between, reload, spill, spill_size};
use crate::x64::code::{Code, Virtual, Writer};
use crate::x64::frame::{Frame, SlotKind};
use crate::x64::inst::{Address, Inst, Located};
use crate::x64::register::{RAX, Reg, RegSet};
use crate::x64::visit::{Lists, Visitor, visit};

#[derive(Default)]
pub struct Scratch {
    places: Vec<Option<Reg>>,
    free_slots: [Vec<SlotId>; 2],
}

struct Allocator<'a> {
    virtuals: &'a mut [Virtual],
    frame: &'a mut Frame,
    /// The block so far, from its end backwards.
    out: Writer<'a>,
    /// The physical register of each virtual one, and the other way round for those that are occupied.
    places: &'a mut [Option<Reg>],
    holders: [Reg; 32],
    occupied: RegSet,
    /// What the instruction at hand reads and writes, as far as it has been seen.
    read: RegSet,
    written: RegSet,
    ever_written: RegSet,
    /// Moves that must come just before the instruction at hand.
    preparations: SmallVec<[(Reg, Reg); 4]>,
    /// By class. Missing if control can come back to a point that it has passed, and expects the frame to be unchanged.
    free_slots: Option<&'a mut [Vec<SlotId>; 2]>,
}

pub fn allocate(
    code: &mut Code,
    may_reuse_slots: bool,
    scratch: &mut Scratch,
    insts: &mut Vec<Located>,
) {
    scratch.places.clear();
    scratch.places.resize(code.virtuals.len(), None);
    scratch.free_slots.iter_mut().for_each(Vec::clear);
    let mut lists = Lists {
        bindings: &mut code.bindings,
        asms: &code.asms,
    };
    let mut allocator = Allocator {
        virtuals: &mut code.virtuals,
        frame: &mut code.frame,
        out: Writer {
            insts,
            loc: Default::default(),
        },
        places: &mut scratch.places,
        holders: [RAX; 32],
        occupied: RegSet::EMPTY,
        read: RegSet::EMPTY,
        written: RegSet::EMPTY,
        ever_written: RegSet::EMPTY,
        preparations: SmallVec::new(),
        free_slots: may_reuse_slots.then_some(&mut scratch.free_slots),
    };
    for &label in &code.order {
        let start = allocator.out.insts.len();
        for located in code.insts[code.blocks[label].range()].iter_mut().rev() {
            allocator.out.loc = located.loc;
            match located.inst {
                Inst::Jump { target, args } => {
                    allocator.out.push(Inst::jump(target));
                    for (&arg, &param) in code.regs[args]
                        .iter()
                        .zip(&code.regs[code.blocks[target].params])
                    {
                        allocator.pass(arg, param);
                    }
                }
                _ => {
                    visit(&mut located.inst, &mut lists, &mut allocator);
                    allocator.finish(&located.inst);
                }
            }
        }
        allocator.evict_all(allocator.occupied);
        allocator.out.insts[start..].reverse();
        let block = &mut code.blocks[label];
        (block.start, block.end) = (start as u32, allocator.out.insts.len() as u32);
    }
    allocator.frame.saved = allocator.ever_written & RegSet::CALLEE_SAVED & RegSet::ALLOCATABLE;
    drop(allocator);
    code.replace_insts(insts);
}

impl Allocator<'_> {
    /// Emits an instruction whose registers have been visited.
    #[inline(always)]
    fn finish(&mut self, inst: &Inst) {
        if !matches!(inst, Inst::Copy { .. } | Inst::Bind { .. }) {
            self.out.push(*inst);
        }
        while let Some((dst, src)) = self.preparations.pop() {
            self.out.push(move_between(dst, src));
        }
        self.ever_written |= self.read | self.written;
        (self.read, self.written) = (RegSet::EMPTY, RegSet::EMPTY);
    }

    fn pass(&mut self, mut arg: Reg, param: Reg) {
        let home = self.home(param);
        self.read(&mut arg);
        self.finish(&spill(arg.class(), home, arg));
    }

    fn home(&mut self, reg: Reg) -> Address {
        let Virtual {
            class,
            is_shared,
            slot,
            ..
        } = &mut self.virtuals[reg.index()];
        Address::slot(*slot.get_or_insert_with(|| {
            let free = self
                .free_slots
                .as_mut()
                .filter(|_| !*is_shared)
                .and_then(|free| free[*class as usize].pop());
            free.unwrap_or_else(|| self.frame.new_slot(spill_size(*class), SlotKind::Spill))
        }))
    }

    /// Frees a physical register by loading its value afresh after the instruction at hand.
    fn evict(&mut self, physical: Reg) {
        let holder = self.holders[physical.number() as usize];
        let home = self.home(holder);
        self.out.push(reload(physical, home));
        self.release(holder, physical);
    }

    #[inline]
    fn evict_all(&mut self, regs: RegSet) {
        (regs & self.occupied)
            .iter()
            .for_each(|physical| self.evict(physical));
    }

    #[inline]
    fn release(&mut self, reg: Reg, physical: Reg) {
        self.places[reg.index()] = None;
        self.occupied.remove(physical);
    }

    #[inline]
    fn assign(&mut self, reg: Reg, physical: Reg) {
        self.places[reg.index()] = Some(physical);
        self.holders[physical.number() as usize] = reg;
        self.occupied.insert(physical);
    }

    /// Finds or frees a register for `reg`, outside `taken`.
    #[inline]
    fn choose(&mut self, reg: Reg, taken: RegSet) -> Reg {
        let Virtual { class, hint, .. } = self.virtuals[reg.index()];
        let candidates = RegSet::of_class(class) & RegSet::CALLER_SAVED & !taken;
        let free = candidates & !self.occupied;
        hint.filter(|&hint| free.contains(hint))
            .or(free.first())
            .unwrap_or_else(|| self.make_room(candidates))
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

    /// Ends the life of `reg`, which the instruction at hand writes to `physical`.
    #[inline]
    fn define(&mut self, reg: Reg, physical: Reg) {
        self.written.insert(physical);
        let Virtual {
            is_shared, slot, ..
        } = self.virtuals[reg.index()];
        if is_shared || slot.is_some() {
            self.store(reg, physical);
        }
    }

    fn store(&mut self, reg: Reg, physical: Reg) {
        let home = self.home(reg);
        self.out.push(spill(physical.class(), home, physical));
        let Virtual {
            class,
            is_shared,
            slot,
            ..
        } = &mut self.virtuals[reg.index()];
        if let Some(free) = self.free_slots.as_mut().filter(|_| !*is_shared) {
            free[*class as usize].extend(slot.take());
        }
    }

    /// Has `reg` in `physical`, which is free, when the instruction at hand starts.
    #[inline]
    fn supply(&mut self, reg: Reg, physical: Reg) {
        self.read.insert(physical);
        match self.places[reg.index()] {
            None => self.assign(reg, physical),
            Some(place) => {
                self.read.insert(place);
                self.preparations.push((physical, place));
            }
        }
    }
}

impl Visitor for Allocator<'_> {
    #[inline]
    fn write(&mut self, reg: &mut Reg) {
        if reg.is_virtual() {
            let physical = self.places[reg.index()]
                .unwrap_or_else(|| self.choose(*reg, self.read | self.written));
            self.release(*reg, physical);
            self.define(*reg, physical);
            *reg = physical;
        }
    }

    fn write_in(&mut self, reg: &mut Reg, physical: Reg) {
        let place = self.places[reg.index()];
        if let Some(place) = place {
            self.release(*reg, place);
        }
        self.evict_all(RegSet::of(physical));
        if let Some(place) = place.filter(|&place| place != physical) {
            self.out.push(move_between(place, physical));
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
        self.ever_written |= regs;
        self.evict_all(regs);
    }

    #[inline]
    fn read_in(&mut self, reg: &mut Reg, physical: Reg) {
        if self.places[reg.index()] == Some(physical) {
            self.read.insert(physical);
        } else {
            self.evict_all(RegSet::of(physical));
            self.supply(*reg, physical);
        }
        *reg = physical;
    }

    #[inline]
    fn read(&mut self, reg: &mut Reg) {
        if reg.is_virtual() {
            *reg = self.places[reg.index()].unwrap_or_else(|| {
                let physical = self.choose(*reg, self.read);
                self.assign(*reg, physical);
                physical
            });
            self.read.insert(*reg);
        }
    }
}
