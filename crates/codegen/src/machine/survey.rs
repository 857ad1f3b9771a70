//! One pass over the IR that finds what selection needs to know in advance.
//!
//! Selection meets a value's use before its definition, and must decide there whether one
//! instruction can do both. For that it needs to know how many uses the value has, whether another
//! block has one, and whether memory can change in between. The last is a comparison of *epochs*: a
//! counter that goes up at each block and after each effect.
//!
//! ```text
//! %1 = load %0        epoch 1
//! %2 = load %0, 4     epoch 1
//! store %2, %9        epoch 1      may load %2 itself
//! %3 = add %1, 1      epoch 2      may not load %1 itself
//! ```

use quad_base::IdVec;
use quad_ir::{BlockId, Conversion, Function, Op, Type, Value};

use super::isa::Isa;
use super::register::Reg;

#[derive(Debug, Clone, Copy, Default)]
pub struct Facts {
    /// Where the value goes, once an instruction has asked for it.
    pub reg: Option<Reg>,
    /// Floating values have none.
    pub block: Option<BlockId>,
    /// Two instructions have the same epoch if they are in one block, and memory cannot change
    /// between them.
    pub epoch: u32,
    /// Stops counting at its maximum.
    pub uses: u8,
    pub has_effect: bool,
    /// Another block uses it.
    pub is_shared: bool,
    /// It is a parameter, and every argument for it clears the rest of its register.
    is_clean: bool,
}

#[derive(Default)]
pub struct Survey {
    pub facts: IdVec<Value, Facts>,
    pub predecessor_counts: IdVec<BlockId, u32>,
    pub features: Features,
}

/// What a function contains that changes how all of it is compiled.
#[derive(Debug, Clone, Copy, Default)]
pub struct Features {
    pub needs_expansion: bool,
    pub has_vectors: bool,
    pub has_trampoline: bool,
    pub has_va_start: bool,
    pub has_alloca: bool,
    pub needs_frame_pointer: bool,
    /// Control can arrive along edges that a register allocator does not see, or cannot put moves
    /// on.
    pub has_wild_edges: bool,
    pub indirect_jumps: u32,
}

impl Survey {
    pub fn take<P: Isa>(&mut self, function: &Function) {
        self.facts.reset(Facts::default(), function.insts.len());
        self.predecessor_counts.reset(0, function.blocks.len());
        self.features = Features {
            has_wild_edges: function.calls_returns_twice && !function.rules.saves_across_setjmp,
            ..Features::default()
        };
        let mut epoch = 0;
        for &block in &function.layout {
            epoch += 1;
            for &param in function.params_of(block) {
                self.facts[param].block = Some(block);
            }
            for &value in function.insts_of(block) {
                function.for_each_operand(value, |operand| self.count_use(operand, block));
                let has_effect = self.has_effect::<P>(function, value) || function.is_pinned(value);
                let facts = &mut self.facts[value];
                facts.block = Some(block);
                facts.epoch = epoch;
                facts.has_effect = has_effect;
                epoch += u32::from(has_effect);
            }
            for edge in function.edges_of(block) {
                self.predecessor_counts[edge.target] += 1;
                for &arg in &function.operands[edge.args] {
                    self.count_use(arg, block);
                }
            }
        }
    }

    /// Whether the code for `value` clears the rest of its register. A selector that asks must do
    /// so for every load, and for all arithmetic on 32 bits.
    pub fn is_zero_extended(&self, function: &Function, value: Value) -> bool {
        match function.op(value) {
            Op::Load { .. } => true,
            Op::Param => self.facts[value].is_clean,
            _ if function.ty(value) != Type::I32 => false,
            Op::Binary { .. }
            | Op::Unary { .. }
            | Op::Compare { .. }
            | Op::Overflows { .. }
            | Op::Select { .. } => true,
            Op::Convert { op, .. } => matches!(op, Conversion::ZeroExtend | Conversion::SignExtend),
            _ => false,
        }
    }

    /// Takes every narrow parameter to be clean, and then strikes out those that an argument
    /// spoils.
    pub fn find_clean_params(&mut self, function: &Function) {
        // Each argument for a narrow parameter, with that parameter.
        let mut feeds = Vec::new();
        for &block in &function.layout {
            for edge in function.edges_of(block) {
                let args = &function.operands[edge.args];
                for (&arg, &param) in args.iter().zip(function.params_of(edge.target)) {
                    let ty = function.ty(param);
                    if ty.is_integer() && ty.size() < 8 {
                        self.facts[param].is_clean = true;
                        feeds.push((arg, param));
                    }
                }
            }
        }
        feeds.sort_unstable();

        let mut spoiled = Vec::new();
        for &(arg, param) in &feeds {
            if !self.is_clean_argument(function, arg) {
                spoiled.push(param);
            }
        }
        while let Some(param) = spoiled.pop() {
            if !self.facts[param].is_clean {
                continue;
            }
            self.facts[param].is_clean = false;
            let first = feeds.partition_point(|&(arg, _)| arg < param);
            for &(_, next) in feeds[first..].iter().take_while(|&&(arg, _)| arg == param) {
                spoiled.push(next);
            }
        }
    }

    fn is_clean_argument(&self, function: &Function, arg: Value) -> bool {
        if let Some(integer) = function.integer(arg) {
            return integer >= 0 || function.ty(arg) == Type::I32;
        }
        function.op(arg) == Op::Undefined || self.is_zero_extended(function, arg)
    }

    /// A value that this pass has not met yet has no block, and is indeed defined in another.
    #[inline]
    fn count_use(&mut self, value: Value, block: BlockId) {
        let facts = &mut self.facts[value];
        facts.uses = facts.uses.saturating_add(1);
        facts.is_shared |= facts.block != Some(block);
    }

    /// Notes the instruction's features too.
    #[inline]
    fn has_effect<P: Isa>(&mut self, function: &Function, value: Value) -> bool {
        let features = &mut self.features;
        match function.insts[value].op {
            Op::Load { access, .. } => return !access.is_ordinary(),
            Op::Offset { .. } | Op::Overflows { .. } | Op::Select { .. } => {
                return false;
            }
            Op::Vector { op, .. } => {
                features.has_vectors = true;
                return op.touches_memory();
            }
            Op::Distance { .. } | Op::Bound { .. } | Op::Unbound(_) | Op::Output { .. } => {
                return false;
            }
            Op::SlotStart(_) | Op::SlotEnd(_) => return false,
            Op::Machine { instruction, .. } => return instruction.touches_memory(),
            Op::Binary { .. } | Op::Convert { .. } | Op::Unary { .. } | Op::Compare { .. } => {
                features.needs_expansion |= P::lacks(function, value);
                return false;
            }
            Op::VaArg(_) | Op::VaArgAggregate { .. } => features.needs_expansion = true,
            Op::Trampoline { .. } => {
                features.needs_expansion = true;
                features.has_trampoline = true;
            }
            Op::VaStart(_) => features.has_va_start = true,
            Op::Alloca { .. } | Op::StackSave | Op::StackRestore(_) => features.has_alloca = true,
            Op::FrameAddress(_) | Op::ReturnAddress(1..) => features.needs_frame_pointer = true,
            Op::SaveContext(_) | Op::RestoreContext(_) => features.has_wild_edges = true,
            Op::AsmGoto { asm, .. } => {
                let is_output = |operand| matches!(operand, &quad_ir::AsmOperand::Output { .. });
                features.has_wild_edges |= function.asms[asm].operands.iter().any(is_output);
            }
            Op::IndirectJump(_) => features.indirect_jumps += 1,
            _ => {}
        }
        true
    }
}

/// Visits the slots whose addresses are used for more than loading, storing, copying and filling.
pub fn for_each_escaping_slot(function: &Function, mut visit: impl FnMut(quad_ir::SlotId)) {
    let mut check = |value| {
        if let Op::SlotAddress(slot) = function.op(value) {
            visit(slot);
        }
    };
    for &block in &function.layout {
        for &value in function.insts_of(block) {
            match function.op(value) {
                Op::Load { .. } | Op::Copy { .. } | Op::Fill { .. } => {}
                Op::Store { value, .. } => check(value),
                _ => function.for_each_operand(value, &mut check),
            }
        }
        for arg in function.outgoing_args(block) {
            check(arg);
        }
    }
}
