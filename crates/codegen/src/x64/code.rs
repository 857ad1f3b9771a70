//! A function as machine instructions, from selection to the final list.

use quad_base::{IdRange, IdVec, Loc};
use quad_ir::{GlobalId, SlotId};
use quad_target::System;

use super::frame::Frame;
use super::inline_asm::Statement;
use super::inst::{
    AsmId, Binding, BindingId, Inst, Label, Located, RegId, Role, RoutineId, TableId, TargetId,
};
use super::register::{Class, Reg};

#[derive(Debug, Clone, Default)]
pub struct Code {
    pub loc: Loc,
    pub system: System,
    /// The blocks' instructions, in any order. Once the blocks are laid out, the whole function in order.
    pub insts: Vec<Located>,
    pub blocks: IdVec<Label, Block>,
    /// The blocks that exist. The first is the entry.
    pub order: Vec<Label>,
    pub virtuals: Vec<Virtual>,
    pub frame: Frame,

    pub regs: IdVec<RegId, Reg>,
    pub bindings: IdVec<BindingId, Binding>,
    pub targets: IdVec<TargetId, Label>,
    pub tables: IdVec<TableId, IdRange<TargetId>>,
    pub asms: IdVec<AsmId, Statement>,
    pub routines: IdVec<RoutineId, String>,
    /// Literals, each at its natural alignment.
    pub constants: Vec<u8>,
    /// The labels whose addresses are taken, with the globals that name them.
    pub named_labels: Vec<(GlobalId, Label)>,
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
    pub fn range(&self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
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
    /// Its place in the frame. An `f80` has no other.
    pub slot: Option<SlotId>,
}

impl Code {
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

    /// Says that `reg` arrives in `physical`.
    #[inline]
    pub fn write_in(&mut self, reg: Reg, physical: Reg) -> Binding {
        self.virtuals[reg.index()].hint = Some(physical);
        Binding {
            reg,
            role: Role::WriteIn(physical),
        }
    }

    #[inline]
    pub fn new_label(&mut self) -> Label {
        self.blocks.push(Block::default())
    }

    #[inline]
    pub fn insts_of(&self, block: Label) -> &[Located] {
        &self.insts[self.blocks[block].range()]
    }

    #[inline]
    pub fn terminator(&self, block: Label) -> &Inst {
        &self.insts[self.blocks[block].end as usize - 1].inst
    }

    /// Visits the targets of a block's terminator. One may come several times.
    #[inline]
    pub fn for_each_successor(&self, block: Label, mut visit: impl FnMut(Label)) {
        match *self.terminator(block) {
            Inst::Jump { target, .. } => visit(target),
            Inst::Branch {
                if_true, if_false, ..
            } => {
                visit(if_true);
                visit(if_false);
            }
            Inst::JumpIndirect { targets, .. } => {
                self.targets[targets].iter().copied().for_each(visit)
            }
            Inst::Asm(asm) => self.targets[self.asms[asm].targets]
                .iter()
                .copied()
                .for_each(visit),
            _ => {}
        }
    }

    pub fn is_shrink_wrapped(&self) -> bool {
        self.blocks[self.order[0]].frame == FrameState::Absent
    }

    /// Makes `insts` the function's instructions, and leaves the old array there, empty.
    pub fn replace_insts(&mut self, insts: &mut Vec<Located>) {
        std::mem::swap(&mut self.insts, insts);
        insts.clear();
    }
}

/// Appends instructions that share a location.
pub struct Writer<'a> {
    pub insts: &'a mut Vec<Located>,
    pub loc: Loc,
}

impl Writer<'_> {
    #[inline]
    pub fn push(&mut self, inst: Inst) {
        self.insts.push(Located {
            inst,
            loc: self.loc,
        });
    }
}
