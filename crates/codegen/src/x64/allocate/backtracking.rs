//! The adapter to `regalloc2`, which allocates optimised code.

use quad_base::IdVec;
use regalloc2::{
    Allocation, Block, Edit, InstOrEdit, InstRange, MachineEnv, Operand, OperandConstraint, OperandKind, OperandPos,
    PReg, PRegSet, RegAllocError, RegClass, RegallocOptions, VReg,
};

use super::{move_between, reload, spill, spill_size};
use crate::x64::code::{Code, Virtual, Writer};
use crate::x64::flow::Flow;
use crate::x64::frame::SlotKind;
use crate::x64::inst::{Address, Inst, Label, Located};
use crate::x64::register::{Class, RBP, Reg, RegSet};
use crate::x64::visit::{Lists, Visitor, visit};

#[derive(Default)]
pub struct Scratch {
    function: Function,
    context: regalloc2::Ctx,
}

/// The function as `regalloc2` sees it: blocks and instructions numbered in order, and every list in a pool.
#[derive(Default)]
struct Function {
    /// The ends of each block's lists. The first entry is all zeros.
    blocks: Vec<BlockEnds>,
    insts: Vec<InstEnds>,
    successors: Vec<Block>,
    predecessors: Vec<Block>,
    params: Vec<VReg>,
    args: Vec<VReg>,
    operands: Vec<Operand>,
    register_count: usize,
}

#[derive(Clone, Copy, Default)]
struct BlockEnds {
    insts: usize,
    successors: usize,
    predecessors: usize,
    params: usize,
    args: usize,
    is_cold: bool,
}

#[derive(Clone, Copy, Default)]
struct InstEnds {
    operands: u32,
    clobbers: RegSet,
    role: InstRole,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum InstRole {
    #[default]
    Body,
    Branch,
    Exit,
}

pub fn allocate(
    code: &mut Code,
    flow: &Flow,
    scratch: &mut Scratch,
    insts: &mut Vec<Located>,
) -> Result<(), RegAllocError> {
    let Scratch { function, context } = scratch;
    function.describe(code, flow);
    let options = RegallocOptions { validate_ssa: cfg!(debug_assertions), ..RegallocOptions::default() };
    let output = regalloc2::run_with_ctx(function, &environment(code.frame.has_frame_pointer), &options, context)?;

    let mut slots = vec![None; output.num_spillslots];
    let mut home = |allocation: Allocation, class| {
        let slot = &mut slots[allocation.as_stack().expect("not a register").index()];
        Address::slot(*slot.get_or_insert_with(|| code.frame.new_slot(spill_size(class), SlotKind::Spill)))
    };
    let mut lists = Lists { bindings: &mut code.bindings, asms: &code.asms };
    let mut written = RegSet::EMPTY;
    for (number, &label) in flow.order.iter().enumerate() {
        let (block, start) = (&mut code.blocks[label], insts.len());
        let mut old = code.insts[block.range()].iter().copied().peekable();
        for item in output.block_insts_and_edits(function, Block::new(number)) {
            let mut out = Writer { insts, loc: old.peek().map(|next| next.loc).unwrap_or_default() };
            match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    let (src, dst) = (from.as_reg().map(from_regalloc), to.as_reg().map(from_regalloc));
                    written |= dst.into_iter().collect();
                    out.push(match (dst, src) {
                        (Some(dst), Some(src)) => move_between(dst, src),
                        (Some(dst), None) => reload(dst, home(from, dst.class())),
                        (None, Some(src)) => spill(src.class(), home(to, src.class()), src),
                        (None, None) => unreachable!("regalloc2 moves between slots through a register"),
                    });
                }
                InstOrEdit::Inst(number) => {
                    let mut inst = old.next().expect("the same instructions").inst;
                    visit(
                        &mut inst,
                        &mut lists,
                        &mut Rewriter { allocations: output.inst_allocs(number).iter(), written: &mut written },
                    );
                    match inst {
                        Inst::Copy { .. } | Inst::Bind { .. } => {}
                        Inst::Jump { target, .. } => out.push(Inst::jump(target)),
                        _ => out.push(inst),
                    }
                }
            }
        }
        (block.start, block.end) = (start as u32, insts.len() as u32);
    }
    code.frame.saved = written & RegSet::CALLEE_SAVED & allocatable(code.frame.has_frame_pointer);
    code.replace_insts(insts);
    Ok(())
}

fn allocatable(has_frame_pointer: bool) -> RegSet {
    if has_frame_pointer { RegSet::ALLOCATABLE } else { RegSet::ALLOCATABLE | RegSet::of(RBP) }
}

fn environment(has_frame_pointer: bool) -> MachineEnv {
    let by_class = |regs: RegSet| {
        let of_class = |class| to_set(regs & allocatable(has_frame_pointer) & RegSet::of_class(class));
        [of_class(Class::Integer), of_class(Class::Vector), PRegSet::empty()]
    };
    MachineEnv {
        preferred_regs_by_class: by_class(RegSet::CALLER_SAVED),
        non_preferred_regs_by_class: by_class(RegSet::CALLEE_SAVED),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

fn to_class(class: Class) -> RegClass {
    if class == Class::Integer { RegClass::Int } else { RegClass::Float }
}

fn to_regalloc(physical: Reg) -> PReg {
    PReg::new(physical.encoding().into(), to_class(physical.class()))
}

fn from_regalloc(physical: PReg) -> Reg {
    let number = physical.hw_enc() as u8;
    if physical.class() == RegClass::Int { Reg::physical(number) } else { Reg::vector(number) }
}

fn to_set(regs: RegSet) -> PRegSet {
    regs.iter().map(to_regalloc).collect()
}

fn to_virtual(virtuals: &[Virtual], reg: Reg) -> VReg {
    VReg::new(reg.index(), to_class(virtuals[reg.index()].class))
}

impl Function {
    fn describe(&mut self, code: &mut Code, flow: &Flow) {
        let Function { blocks, insts, successors, predecessors, params, args, operands, .. } = self;
        blocks.clear();
        insts.clear();
        successors.clear();
        predecessors.clear();
        params.clear();
        args.clear();
        operands.clear();
        blocks.push(BlockEnds::default());
        insts.push(InstEnds::default());
        self.register_count = code.virtuals.len();
        let mut numbers = IdVec::<Label, _>::filled(Block::invalid(), code.blocks.len());
        flow.order.iter().enumerate().for_each(|(number, &label)| numbers[label] = Block::new(number));

        let mut lists = Lists { bindings: &mut code.bindings, asms: &code.asms };
        for &label in &flow.order {
            let block = code.blocks[label];
            successors.extend(flow.successors(label).iter().map(|&other| numbers[other]));
            predecessors.extend(flow.predecessors(label).iter().map(|&other| numbers[other]));
            params.extend(code.regs[block.params].iter().map(|&reg| to_virtual(&code.virtuals, reg)));
            for located in &mut code.insts[block.range()] {
                let start = operands.len();
                let mut collector = Collector {
                    virtuals: &code.virtuals,
                    operands,
                    start,
                    written: RegSet::EMPTY,
                    clobbers: RegSet::EMPTY,
                };
                visit(&mut located.inst, &mut lists, &mut collector);
                let clobbers = collector.clobbers & !collector.written;
                insts.push(InstEnds { operands: operands.len() as u32, clobbers, role: InstRole::Body });
                if let Inst::Jump { args: list, .. } = located.inst {
                    args.extend(code.regs[list].iter().map(|&reg| to_virtual(&code.virtuals, reg)));
                }
            }
            let last = insts.last_mut().expect("a block has a terminator");
            last.role = if flow.successors(label).is_empty() { InstRole::Exit } else { InstRole::Branch };
            blocks.push(BlockEnds {
                insts: insts.len() - 1,
                successors: successors.len(),
                predecessors: predecessors.len(),
                params: params.len(),
                args: args.len(),
                is_cold: block.is_cold,
            });
        }
    }

    fn range(&self, block: Block, end: impl Fn(&BlockEnds) -> usize) -> std::ops::Range<usize> {
        end(&self.blocks[block.index()])..end(&self.blocks[block.index() + 1])
    }
}

impl regalloc2::Function for Function {
    fn num_insts(&self) -> usize {
        self.insts.len() - 1
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len() - 1
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let range = self.range(block, |ends| ends.insts);
        InstRange::new(regalloc2::Inst::new(range.start), regalloc2::Inst::new(range.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.successors[self.range(block, |ends| ends.successors)]
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.predecessors[self.range(block, |ends| ends.predecessors)]
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.params[self.range(block, |ends| ends.params)]
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index() + 1].role == InstRole::Exit
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index() + 1].role == InstRole::Branch
    }

    /// Only a block with one successor passes arguments.
    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.args[self.range(block, |ends| ends.args)]
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.operands[self.insts[inst.index()].operands as usize..self.insts[inst.index() + 1].operands as usize]
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        to_set(self.insts[inst.index() + 1].clobbers)
    }

    fn num_vregs(&self) -> usize {
        self.register_count
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Int { 1 } else { 2 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index() + 1].is_cold
    }
}

/// Lists the virtual registers of one instruction.
struct Collector<'a> {
    virtuals: &'a [Virtual],
    operands: &'a mut Vec<Operand>,
    start: usize,
    written: RegSet,
    clobbers: RegSet,
}

impl Collector<'_> {
    fn add(&mut self, reg: Reg, constraint: OperandConstraint, kind: OperandKind) {
        if reg.is_virtual() {
            let position = if kind == OperandKind::Def { OperandPos::Late } else { OperandPos::Early };
            self.operands.push(Operand::new(to_virtual(self.virtuals, reg), constraint, kind, position));
        }
    }
}

impl Visitor for Collector<'_> {
    fn write(&mut self, reg: &mut Reg) {
        self.add(*reg, OperandConstraint::Reg, OperandKind::Def);
    }

    fn write_in(&mut self, reg: &mut Reg, physical: Reg) {
        self.written.insert(physical);
        self.add(*reg, OperandConstraint::FixedReg(to_regalloc(physical)), OperandKind::Def);
    }

    fn overwrite(&mut self, dst: &mut Reg, src: &mut Reg) {
        self.add(*dst, OperandConstraint::Reuse(self.operands.len() - self.start + 1), OperandKind::Def);
        self.read(src);
    }

    fn clobber(&mut self, regs: RegSet) {
        self.clobbers |= regs;
    }

    fn read_in(&mut self, reg: &mut Reg, physical: Reg) {
        self.add(*reg, OperandConstraint::FixedReg(to_regalloc(physical)), OperandKind::Use);
    }

    fn read(&mut self, reg: &mut Reg) {
        self.add(*reg, OperandConstraint::Reg, OperandKind::Use);
    }
}

/// Gives the virtual registers of one instruction their allocations, in the order that [`Collector`] saw them.
struct Rewriter<'a> {
    allocations: std::slice::Iter<'a, Allocation>,
    written: &'a mut RegSet,
}

impl Visitor for Rewriter<'_> {
    fn write(&mut self, reg: &mut Reg) {
        self.read(reg);
        self.written.insert(*reg);
    }

    fn write_in(&mut self, reg: &mut Reg, _: Reg) {
        self.write(reg);
    }

    fn overwrite(&mut self, dst: &mut Reg, src: &mut Reg) {
        self.write(dst);
        self.read(src);
    }

    fn clobber(&mut self, regs: RegSet) {
        *self.written |= regs;
    }

    fn read_in(&mut self, reg: &mut Reg, _: Reg) {
        self.read(reg);
    }

    fn read(&mut self, reg: &mut Reg) {
        if reg.is_virtual() {
            *reg =
                from_regalloc(self.allocations.next().and_then(|it| it.as_reg()).expect("each operand has a register"));
        }
    }
}
