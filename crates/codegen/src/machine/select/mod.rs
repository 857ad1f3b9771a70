//! Instruction selection: the walk over the IR, and all else that is the same for every processor.
//!
//! One instruction can often do the work of several quadruples. Each block is walked backwards, so
//! a quadruple is met before those that make its operands. It may *fold* one in, as an addressing
//! mode or a memory operand, or else *demand* its value in a register. A quadruple that has no
//! effect, and whose value nobody has demanded, makes no code. This greedy covering from the root
//! down is known as maximal munch.
//!
//! ```text
//! %3 = offset %0, %1, 4        folded
//! %4 = load %3                 v4 = load [v0 + v1 * 4]
//! %5 = add %2, %4              v5 = add v2, v4
//! ```
//!
//! A processor implements [`Select`], and adds its own methods to its [`Selector`].
//!
//! # Invariants
//!
//! - A load is folded only if it has one use, and memory cannot change on the way there.
//! - An integer narrower than its register has unknown upper bits.
//! - Fetching an operand may spoil the flags. So all operands are fetched first, and whatever sets
//!   the flags and whatever reads them have only moves in between.

pub mod call;
mod control;
pub mod entry;
pub mod memory;
pub mod pattern;
mod routine;
mod switch;
pub mod value;

use quad_base::{Diagnostic, IdRange, Loc};
use quad_ir::{AsmId, BlockId, Comparison, Function, Op, Passing, SlotId, Type, Value, ValueList};

use self::call::{BindingList, CallingRules};
use super::code::{Block, Code, Label, Located, RoutineId, TableId, TargetId};
use super::frame::Frame;
use super::isa::{Basic, Isa};
use super::register::{Class, Reg};
use super::survey::{Features, Survey};
use crate::Options;

/// How selection visits the blocks.
#[derive(Clone, Copy)]
pub enum Strategy<'a> {
    /// From the last to the first. Nothing is folded across blocks, and the local allocator comes
    /// next.
    Quick,
    /// In this postorder, in which a value's uses all come before it. No critical edge may be left.
    Thorough(&'a [BlockId]),
}

/// Where a branch goes.
#[derive(Clone, Copy)]
pub struct Targets {
    pub if_true: Label,
    pub if_false: Label,
}

/// The instructions that the walk asks a processor for.
pub trait Select: Isa {
    const CALLS: CallingRules;

    /// Decides what must be known of the frame before any instruction is chosen.
    fn start_frame(
        function: &Function,
        options: &Options,
        is_thorough: bool,
        features: Features,
        frame: &mut Frame,
    );

    /// The register in which a caller passes the address for an aggregate result.
    #[inline]
    fn result_address(_: &quad_ir::Signature) -> Reg {
        Self::CALLS.result_address
    }

    /// Sees the whole function, once it is selected.
    fn finish(selector: &mut Selector<Self>);

    // Values.

    /// Emits the code for a quadruple in the body of a block.
    fn compute(selector: &mut Selector<Self>, value: Value);

    /// Computes a floating value where it is needed.
    fn materialize(selector: &mut Selector<Self>, value: Value) -> Reg;

    fn constant(selector: &mut Selector<Self>, value: i64) -> Reg;

    /// Gives each parameter its argument, for a type that no allocated register can hold.
    fn pass_in_memory(_: &mut Selector<Self>, _arguments: &[Value], _params: &[Value]) {}

    // The ends of blocks.

    /// Branches on whether `condition` is other than zero.
    fn branch(selector: &mut Selector<Self>, condition: Value, targets: Targets);

    fn jump_indirect(selector: &mut Selector<Self>, target: Value, targets: IdRange<TargetId>);

    fn asm_goto(selector: &mut Selector<Self>, value: Value, asm: AsmId, operands: ValueList);

    // The parts of a switch, on registers that hold an `i32` or an `i64`.

    /// Gives `reg - constant`, with the rest of its register clear.
    fn subtract(selector: &mut Selector<Self>, ty: Type, reg: Reg, constant: i64) -> Reg;

    fn compare_and_branch(
        selector: &mut Selector<Self>,
        op: Comparison,
        ty: Type,
        operands: (Reg, i64),
        targets: Targets,
    );

    /// Branches on bit number `index` of `mask`.
    fn branch_on_bit(selector: &mut Selector<Self>, mask: i64, index: Reg, targets: Targets);

    /// Loads an element of the array that starts at `start` among the function's constants.
    fn load_element(selector: &mut Selector<Self>, ty: Type, start: i32, index: Reg) -> Reg;

    fn jump_through(selector: &mut Selector<Self>, table: TableId, index: Reg);

    // Calls and returns.

    fn receive_arguments(selector: &mut Selector<Self>);

    /// Puts an argument this far above the stack pointer.
    fn store_argument(selector: &mut Selector<Self>, value: Value, passing: &Passing, offset: i32);

    /// Loads a scalar that the caller put this far above the frame address.
    fn load_argument(selector: &mut Selector<Self>, ty: Type, dst: Reg, offset: i32);

    /// `list` binds the arguments, and the result, which has the type `ty`.
    fn call_routine(
        selector: &mut Selector<Self>,
        routine: RoutineId,
        list: &BindingList,
        ty: Type,
        result: Option<Reg>,
    );

    fn tail_call(selector: &mut Selector<Self>, call: Value);

    fn return_values(selector: &mut Selector<Self>, values: &[Value]);

    /// Branches on whether the canary in `slot` has changed.
    fn check_canary(selector: &mut Selector<Self>, slot: SlotId, targets: Targets);
}

pub struct Selector<'a, P: Select> {
    pub function: &'a Function,
    pub options: &'a Options,
    pub is_thorough: bool,
    pub survey: &'a mut Survey,
    pub code: &'a mut Code<P::Inst>,
    /// The code for the quadruple at hand, in order.
    pub pending: &'a mut Vec<Located<P::Inst>>,
    /// The block of the quadruple at hand, and the one being written, which may be a side block.
    pub source: BlockId,
    pub block: Label,
    pub epoch: u32,
    pub loc: Loc,
    pub entry: entry::Entry,
    scratch: Option<SlotId>,
    error: Option<Diagnostic>,
}

/// Fills `code`, which is empty. The function has been expanded, and then surveyed. `pending` is an
/// empty array to work in.
pub fn select<P: Select>(
    function: &mut Function,
    options: &Options,
    strategy: Strategy,
    survey: &mut Survey,
    pending: &mut Vec<Located<P::Inst>>,
    code: &mut Code<P::Inst>,
) -> Result<(), Diagnostic> {
    let is_thorough = matches!(strategy, Strategy::Thorough(_));
    let frame = &mut code.frame;
    let entry = entry::prepare::<P>(function, options, is_thorough, survey.features, frame);
    let function = &*function;
    if is_thorough {
        survey.find_clean_params(function);
    }
    code.blocks.reset(Block::default(), function.blocks.len());
    for &(name, block) in &function.labels {
        code.named_labels.push((name, label(block)));
    }
    let source = function.entry();
    let mut selector = Selector::<P> {
        function,
        options,
        is_thorough,
        survey,
        code,
        pending,
        source,
        block: label(source),
        epoch: 0,
        loc: function.loc,
        entry,
        scratch: None,
        error: None,
    };
    match strategy {
        Strategy::Quick => {
            for &block in function.layout.iter().rev() {
                selector.block(block);
            }
        }
        Strategy::Thorough(postorder) => {
            for &block in postorder {
                selector.block(block);
            }
        }
    }
    selector.code.order.reverse();
    P::finish(&mut selector);
    selector.error.map_or(Ok(()), Err)
}

#[inline]
pub fn label(block: BlockId) -> Label {
    Label::new(block.index())
}

#[inline]
pub fn class_of(ty: Type) -> Class {
    if ty.is_integer_or_pointer() {
        Class::General
    } else if ty == Type::Mask {
        Class::Mask
    } else {
        Class::Vector
    }
}

impl<P: Select> Selector<'_, P> {
    fn block(&mut self, block: BlockId) {
        self.source = block;
        self.block = label(block);
        let body = self.terminator(block);
        let start = self.code.insts.len();
        self.flush();
        for &value in body.iter().rev() {
            let facts = self.survey.facts[value];
            if facts.has_effect || facts.reg.is_some() || (facts.is_shared && !self.is_thorough) {
                self.move_to(value);
                P::compute(self, value);
                self.flush();
            }
        }
        if block == self.function.entry() {
            P::receive_arguments(self);
            self.flush();
        } else {
            self.declare_params(block);
        }
        self.code.insts[start..].reverse();
        self.close(label(block), start);
    }

    #[inline]
    fn move_to(&mut self, value: Value) {
        self.loc = self.function.insts[value].loc;
        self.epoch = self.survey.facts[value].epoch;
    }

    /// Adds the pending instructions to the block, which grows backwards.
    #[inline]
    fn flush(&mut self) {
        while let Some(located) = self.pending.pop() {
            self.code.insts.push(located);
        }
    }

    fn close(&mut self, block: Label, start: usize) {
        self.code.blocks[block].set_range(start..self.code.insts.len());
        self.code.order.push(block);
    }

    #[inline]
    pub fn emit_basic(&mut self, basic: Basic) {
        self.emit(basic.into());
    }

    /// Makes a block that the IR does not have, from what `write` emits. Only a terminator's code
    /// may do this.
    pub fn side_block(&mut self, write: impl FnOnce(&mut Self)) -> Label {
        let block = self.code.new_label();
        let outer = std::mem::replace(&mut self.block, block);
        let mark = self.pending.len();
        write(self);
        self.block = outer;
        let start = self.code.insts.len();
        self.code.insts.extend(self.pending.drain(mark..));
        self.close(block, start);
        block
    }

    #[inline]
    pub fn emit(&mut self, inst: P::Inst) {
        self.pending.push(Located {
            inst,
            loc: self.loc,
        });
    }

    /// Emits an instruction that writes a new general register.
    #[inline]
    pub fn make(&mut self, inst: impl FnOnce(Reg) -> P::Inst) -> Reg {
        let dst = self.temporary();
        self.emit(inst(dst));
        dst
    }

    #[inline]
    pub fn make_vector(&mut self, inst: impl FnOnce(Reg) -> P::Inst) -> Reg {
        let dst = self.code.new_reg(Class::Vector);
        self.emit(inst(dst));
        dst
    }

    #[inline]
    pub fn temporary(&mut self) -> Reg {
        self.code.new_reg(Class::General)
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.function.op(value)
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// Selection goes on, but its code is thrown away.
    #[cold]
    pub fn fail(&mut self, message: String) {
        self.error = Some(Diagnostic::error(self.loc, message));
    }

    #[cold]
    pub fn unsupported(&mut self, operation: &str, ty: Type) {
        self.fail(format!(
            "the operation '{operation}' on '{}' is not supported",
            ty.name()
        ));
    }
}
