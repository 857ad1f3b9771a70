//! All that knows the x86-64 processor, and the pipeline that takes one function through it.

mod allocate;
mod buffer;
pub mod code;
mod encode;
mod expand;
mod flow;
mod frame;
mod inline_asm;
mod inst;
mod linearize;
pub mod listing;
mod opcode;
mod place;
mod print;
mod register;
mod select;
#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod testing;
mod visit;

use quad_base::{Diagnostic, IdVec};
use quad_ir::{BlockId, Function, GlobalId};

use self::code::{Code, FrameState};
use self::select::Strategy;
use crate::machine_code::MachineCode;
use crate::{Level, Options, Stage};

/// Beyond these, a function gets the quick allocator: the other's time and memory grow faster than the function.
const MOST_OPTIMIZED_INSTS: usize = 150_000;
const MOST_OPTIMIZED_VALUES_BY_BLOCKS: usize = 1 << 30;

/// The arrays that every function reuses.
#[derive(Default)]
pub struct Pipeline {
    pub code: Code,
    /// Where a step writes the instructions that replace the old ones.
    spare: Vec<inst::Located>,
    survey: select::survey::Survey,
    flow: flow::Flow,
    simple: allocate::simple::Scratch,
    backtracking: allocate::backtracking::Scratch,
    buffer: buffer::Buffer,
}

impl Pipeline {
    /// Leaves the function in `self.code`, as one list of instructions.
    pub fn run(&mut self, function: Function, options: &Options, stage: Stage) -> Result<(), Diagnostic> {
        let mut function = quad_ir::split_aggregates(function);
        self.code.clear();
        self.code.loc = function.loc;
        self.survey.take(&function);
        if self.survey.features.needs_expansion {
            self.code.needs_executable_stack = self.survey.features.has_trampoline;
            function = expand::expand(function);
            self.survey.take(&function);
        }

        let postorder = self.is_worth_optimizing(&function, options).then(|| postorder(&function)).flatten();
        let strategy = postorder.as_deref().map_or(Strategy::Quick, Strategy::Thorough);
        let code = &mut self.code;
        select::select(&mut function, options, strategy, &mut self.survey, &mut self.spare, code)?;
        if stage == Stage::Selected {
            linearize::list(code, &mut self.spare);
            return Ok(());
        }

        let entry = code.order[0];
        code.blocks[entry].frame = FrameState::Built;
        if postorder.is_some() {
            self.optimize(options).map_err(|error| {
                Diagnostic::error(function.loc, format!("cannot allocate this function's registers: {error}"))
            })?;
        } else {
            allocate::simple::allocate(code, !self.survey.features.has_wild_edges, &mut self.simple, &mut self.spare);
        }
        if self.code.frame.lay_out(options).is_none() {
            return Err(Diagnostic::error(function.loc, "this function's stack frame is larger than 2 GB"));
        }
        linearize::linearize(&mut self.code, options, &mut self.spare);
        Ok(())
    }

    fn is_worth_optimizing(&self, function: &Function, options: &Options) -> bool {
        let features = self.survey.features;
        if options.level == Level::Unoptimized || features.has_wild_edges || features.indirect_jumps > 1 {
            return false;
        }
        let insts: usize = function.layout.iter().map(|&block| function.blocks[block].insts.len()).sum();
        let shared =
            self.survey.facts.as_slice().iter().filter(|facts| facts.is_shared && facts.block.is_some()).count();
        insts <= MOST_OPTIMIZED_INSTS && shared * function.layout.len() <= MOST_OPTIMIZED_VALUES_BY_BLOCKS
    }

    fn optimize(&mut self, options: &Options) -> Result<(), regalloc2::RegAllocError> {
        let Pipeline { code, flow, spare, .. } = self;
        flow.analyze(code);
        flow.find_cold_blocks(code);
        allocate::backtracking::allocate(code, flow, &mut self.backtracking, spare)?;
        place::skip_empty_blocks(code);
        flow.analyze(code);
        flow.guess_frequencies(code);
        place::place(code, flow, options.level == Level::Speed);
        Ok(())
    }

    /// The bytes of the function that [`Pipeline::run`] left, unless only the system's assembler can make them.
    pub fn encode(&mut self, function: GlobalId) -> Option<MachineCode> {
        encode::encode(&self.code, function, &mut self.buffer)
    }
}

/// Missing if some block is reached only by its label's address.
fn postorder(function: &Function) -> Option<Vec<BlockId>> {
    let mut is_seen = IdVec::filled(false, function.blocks.len());
    let (mut order, mut path) = (Vec::new(), vec![(function.entry(), function.edges_of(function.entry()).iter())]);
    while let Some((block, edges)) = path.last_mut() {
        match edges.next_back() {
            Some(edge) if std::mem::replace(&mut is_seen[edge.target], true) => {}
            Some(edge) => path.push((edge.target, function.edges_of(edge.target).iter())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    function.labels.iter().all(|&(_, block)| is_seen[block]).then_some(order)
}
