//! A function as machine instructions, from selection to the final list.
//!
//! Until allocation it is in SSA form: one instruction writes each virtual register, and a jump
//! passes arguments to its target's parameters.

use std::ops::Range;

use quad_base::{IdRange, IdVec, Loc, define_id};
use quad_ir::{GlobalId, SlotId};
use quad_target::System;

use super::frame::Frame;
use super::isa::{Basic, Instruction, Kind};
use super::operands::{Binding, BindingPool, Role};
use super::register::{Class, Reg};

define_id! {
    /// A block, or a position inside one. A block of the IR keeps its number.
    pub struct Label;
}
define_id! {
    /// A block's parameter, or a jump's argument.
    pub struct RegId;
}
define_id! {
    /// A target of an indirect jump or of an asm statement.
    pub struct TargetId;
}
define_id! { pub struct TableId; }
define_id! { pub struct AsmId; }
define_id! {
    /// A function of the C library or libgcc that the code calls though the source does not.
    pub struct RoutineId;
}

#[derive(Debug, Clone)]
pub struct Code<I: Instruction> {
    pub loc: Loc,
    pub system: System,
    /// The blocks' instructions, in any order. Once linearised, the whole function in order.
    pub insts: Vec<Located<I>>,
    pub blocks: IdVec<Label, Block>,
    /// The blocks that exist. The first is the entry.
    pub order: Vec<Label>,
    pub virtuals: Vec<Virtual>,
    pub frame: Frame,

    pub regs: IdVec<RegId, Reg>,
    pub bindings: BindingPool,
    pub targets: IdVec<TargetId, Label>,
    pub tables: IdVec<TableId, IdRange<TargetId>>,
    /// The tables hold addresses, and not distances.
    pub has_absolute_tables: bool,
    pub asms: IdVec<AsmId, I::Asm>,
    pub routines: IdVec<RoutineId, String>,
    /// Literals, each at its natural alignment.
    pub constants: Vec<u8>,
    /// The labels whose addresses are taken, with the globals that name them.
    pub named_labels: Vec<(GlobalId, Label)>,
}

/// An instruction and the source that it came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Located<I> {
    pub inst: I,
    pub loc: Loc,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Block {
    pub start: u32,
    pub end: u32,
    pub params: IdRange<RegId>,
    /// It seldom runs, so it goes last and its registers count for little.
    pub is_cold: bool,
    /// A loop starts here, and is worth aligning.
    pub is_aligned: bool,
    pub frame: FrameState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum FrameState {
    /// The block runs without the function's frame.
    Absent,
    /// The block starts with the prologue.
    Built,
    #[default]
    Standing,
}

impl Block {
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn set_range(&mut self, range: Range<usize>) {
        self.start = range.start as u32;
        self.end = range.end as u32;
    }
}

/// What is known about a virtual register.
#[derive(Debug, Clone, Copy)]
pub struct Virtual {
    pub class: Class,
    /// It is read outside the block that writes it.
    pub is_shared: bool,
    /// The physical register that it arrives in.
    pub hint: Option<Reg>,
    /// Where it is in the frame, if it ever is.
    pub slot: Option<SlotId>,
}

impl<I: Instruction> Default for Code<I> {
    fn default() -> Self {
        Code {
            loc: Loc::NONE,
            system: System::default(),
            insts: Vec::new(),
            blocks: IdVec::new(),
            order: Vec::new(),
            virtuals: Vec::new(),
            frame: Frame::default(),
            regs: IdVec::new(),
            bindings: BindingPool::default(),
            targets: IdVec::new(),
            tables: IdVec::new(),
            has_absolute_tables: false,
            asms: IdVec::new(),
            routines: IdVec::new(),
            constants: Vec::new(),
            named_labels: Vec::new(),
        }
    }
}

impl<I: Instruction> Code<I> {
    /// Empties everything, and keeps the allocations.
    pub fn clear(&mut self) {
        self.insts.clear();
        self.blocks.clear();
        self.order.clear();
        self.virtuals.clear();
        self.frame.clear();
        self.regs.clear();
        self.bindings.clear();
        self.targets.clear();
        self.tables.clear();
        self.has_absolute_tables = false;
        self.asms.clear();
        self.routines.clear();
        self.constants.clear();
        self.named_labels.clear();
    }

    #[inline]
    pub fn new_reg(&mut self, class: Class) -> Reg {
        self.virtuals.push(Virtual {
            class,
            is_shared: false,
            hint: None,
            slot: None,
        });
        Reg::new_virtual(self.virtuals.len() - 1)
    }

    #[inline]
    pub fn class(&self, reg: Reg) -> Class {
        if reg.is_virtual() {
            self.virtuals[reg.index()].class
        } else {
            reg.class()
        }
    }

    /// Says that `reg` arrives in `physical`.
    #[inline]
    pub fn write_in(&mut self, reg: Reg, physical: Reg) -> Binding {
        self.virtuals[reg.index()].hint = Some(physical);
        Binding {
            reg,
            role: Role::WriteIn(physical),
        }
    }

    /// The function of the run-time library that C calls `name`.
    pub fn routine(&mut self, name: &str) -> RoutineId {
        let name = [self.system.symbol_prefix(), name].concat();
        match self.routines.ids().find(|&id| self.routines[id] == name) {
            Some(known) => known,
            None => self.routines.push(name),
        }
    }

    #[inline]
    pub fn new_label(&mut self) -> Label {
        self.blocks.push(Block::default())
    }

    #[inline]
    pub fn entry(&self) -> Label {
        self.order[0]
    }

    #[inline]
    pub fn insts_of(&self, block: Label) -> &[Located<I>] {
        &self.insts[self.blocks[block].range()]
    }

    /// The kind of a block's last instruction.
    #[inline]
    pub fn terminator(&self, block: Label) -> Kind {
        self.insts[self.blocks[block].end as usize - 1].inst.kind()
    }

    pub fn terminator_mut(&mut self, block: Label) -> &mut I {
        &mut self.insts[self.blocks[block].end as usize - 1].inst
    }

    /// Visits the targets of a block's terminator. One may come several times.
    #[inline]
    pub fn for_each_successor(&self, block: Label, mut visit: impl FnMut(Label)) {
        match self.terminator(block) {
            Kind::Jump { target, .. } => visit(target),
            Kind::Branch { if_true, if_false } => {
                visit(if_true);
                visit(if_false);
            }
            Kind::JumpIndirect { targets } | Kind::Asm { targets } => {
                for &target in &self.targets[targets] {
                    visit(target);
                }
            }
            _ => {}
        }
    }

    /// Changes the labels that are held outside instructions: in tables, and by globals.
    pub fn retarget_tables(&mut self, target_for: impl Fn(Label) -> Label) {
        for label in self.targets.as_mut_slice() {
            *label = target_for(*label);
        }
        for (_, label) in &mut self.named_labels {
            *label = target_for(*label);
        }
    }

    pub fn has_call(&self, block: Label) -> bool {
        self.insts_of(block)
            .iter()
            .any(|it| matches!(it.inst.kind(), Kind::Call))
    }

    pub fn has_frame(&self, block: Label) -> bool {
        self.blocks[block].frame != FrameState::Absent
    }

    pub fn is_shrink_wrapped(&self) -> bool {
        !self.has_frame(self.entry())
    }

    /// Drops the instructions that `keep` refuses, from every block.
    pub fn retain(&mut self, keep: impl Fn(&I) -> bool) {
        for &label in &self.order {
            let block = &mut self.blocks[label];
            let mut end = block.start as usize;
            for at in block.range() {
                if keep(&self.insts[at].inst) {
                    self.insts[end] = self.insts[at];
                    end += 1;
                }
            }
            block.end = end as u32;
        }
    }

    /// Makes `insts` the function's instructions, and leaves the old array there, empty.
    pub fn replace_insts(&mut self, insts: &mut Vec<Located<I>>) {
        std::mem::swap(&mut self.insts, insts);
        insts.clear();
    }
}

/// Appends instructions that share a location.
pub struct Writer<'a, I> {
    pub insts: &'a mut Vec<Located<I>>,
    pub loc: Loc,
}

impl<I: Instruction> Writer<'_, I> {
    #[inline]
    pub fn push(&mut self, inst: I) {
        self.insts.push(Located {
            inst,
            loc: self.loc,
        });
    }

    #[inline]
    pub fn push_basic(&mut self, basic: Basic) {
        self.push(basic.into());
    }
}
