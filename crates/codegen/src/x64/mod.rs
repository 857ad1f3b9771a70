//! All that knows the x86-64 processor, and the pipeline that takes one function through it.
//!
//! The rest of the crate uses only [`Pipeline`], [`Assembly`] and [`linking`].

mod allocate;
mod buffer;
mod code;
mod describe;
mod encode;
mod expand;
mod flow;
mod frame;
mod guess;
mod hoist;
mod inline_asm;
mod inst;
mod linearize;
pub mod linking;
mod listing;
mod opcode;
mod peephole;
mod place;
mod print;
mod register;
mod select;
mod share;
mod shrink_wrap;
#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod testing;
mod visit;

use quad_base::{Diagnostic, IdVec};
use quad_ir::{BlockId, Function, GlobalId};
use quad_target::System;

use self::allocate::priority::TooLarge;
use self::code::{Code, FrameState};
pub use self::listing::Assembly;
use self::select::Strategy;
use crate::debug::{CodeMap, Row};
use crate::machine_code::MachineCode;
use crate::{Level, Options, StackProtector, Stage};

/// Beyond this, a function gets the quick allocator: the other's time and memory grow faster than the function.
const MOST_OPTIMIZED_INSTS: usize = 150_000;

/// The arrays that every function reuses.
#[derive(Default)]
pub struct Pipeline {
    code: Code,
    /// Whether the latest function writes code on the stack.
    pub needs_executable_stack: bool,
    /// Where a step writes the instructions that replace the old ones.
    spare: Vec<inst::Located>,
    survey: select::survey::Survey,
    flow: flow::Flow,
    simple: allocate::simple::Scratch,
    priority: allocate::priority::Scratch,
    buffer: buffer::Buffer,
}

impl Pipeline {
    /// Leaves the function in `self.code`, as one list of instructions. Gives a map of it if a debugger is to have one.
    pub fn run(
        &mut self,
        function: Function,
        options: &Options,
        stage: Stage,
    ) -> Result<Option<Box<CodeMap>>, Diagnostic> {
        let options = &options.under(function.rules);
        if options.target.system == System::Darwin
            && options.stack_protector != StackProtector::None
        {
            return Err(Diagnostic::error(
                function.loc,
                "the stack protector is not supported for Darwin",
            ));
        }
        let mut function = quad_ir::split_aggregates(function, options.target);
        self.survey.take(&function);
        self.needs_executable_stack = self.survey.features.has_trampoline;
        if self.survey.features.needs_expansion {
            function = expand::expand(function);
            self.survey.take(&function);
        }
        let outcome = self.generate(&mut function, options, stage);

        let Some(trail) = function.trail.take() else {
            return outcome.map(|()| None);
        };
        outcome.map_err(|error| Diagnostic {
            span: trail.origin(error.span.start).loc.into(),
            ..error
        })?;
        Ok(Some(Box::new(describe::describe(
            &mut self.code,
            &function,
            *trail,
            options,
        ))))
    }

    fn generate(
        &mut self,
        function: &mut Function,
        options: &Options,
        stage: Stage,
    ) -> Result<(), Diagnostic> {
        let postorder = self
            .is_worth_optimizing(function, options)
            .then(|| postorder(function))
            .flatten();
        if stage == Stage::Selected {
            self.select(
                function,
                options,
                postorder
                    .as_deref()
                    .map_or(Strategy::Quick, Strategy::Thorough),
            )?;
            linearize::list(&mut self.code, &mut self.spare);
            return Ok(());
        }
        if let Some(postorder) = &postorder {
            self.select(function, options, Strategy::Thorough(postorder))?;
            if let Err(TooLarge) = self.optimize(options) {
                // Selection has left its registers in the survey.
                self.survey.take(function);
                self.generate_quickly(function, options)?;
            }
        } else {
            self.generate_quickly(function, options)?;
        }
        if self.code.frame.lay_out(options).is_none() {
            return Err(Diagnostic::error(
                function.loc,
                "this function's stack frame is larger than 2 GB",
            ));
        }
        linearize::linearize(&mut self.code, options, &mut self.spare);
        Ok(())
    }

    fn generate_quickly(
        &mut self,
        function: &mut Function,
        options: &Options,
    ) -> Result<(), Diagnostic> {
        self.select(function, options, Strategy::Quick)?;
        let has_plain_edges = !self.survey.features.has_wild_edges;
        allocate::simple::allocate(
            &mut self.code,
            has_plain_edges,
            &mut self.simple,
            &mut self.spare,
        );
        Ok(())
    }

    fn is_worth_optimizing(&self, function: &Function, options: &Options) -> bool {
        let features = self.survey.features;
        let insts = || {
            function
                .layout
                .iter()
                .map(|&block| function.blocks[block].insts.len())
                .sum::<usize>()
        };
        options.level != Level::Unoptimized
            && !features.has_wild_edges
            && features.indirect_jumps <= 1
            && insts() <= MOST_OPTIMIZED_INSTS
    }

    fn select(
        &mut self,
        function: &mut Function,
        options: &Options,
        strategy: Strategy,
    ) -> Result<(), Diagnostic> {
        let code = &mut self.code;
        code.clear();
        (code.loc, code.system) = (function.loc, options.target.system);
        select::select(
            function,
            options,
            strategy,
            &mut self.survey,
            &mut self.spare,
            code,
        )?;
        code.blocks[code.order[0]].frame = FrameState::Built;
        Ok(())
    }

    fn optimize(&mut self, options: &Options) -> Result<(), TooLarge> {
        let Pipeline {
            code, flow, spare, ..
        } = self;
        flow.analyze(code);
        flow.find_cold_blocks(code);
        if options.level == Level::Speed && shrink_wrap::plan(code, flow) {
            flow.analyze(code);
        }
        flow.guess_frequencies(code);
        if options.level == Level::Speed {
            hoist::hoist(code, flow);
        }
        allocate::priority::allocate(code, flow, &mut self.priority, spare)?;
        shrink_wrap::confirm(code);
        peephole::improve(code);
        place::skip_empty_blocks(code);
        flow.analyze(code);
        flow.guess_frequencies(code);
        place::place(code, flow, options.level == Level::Speed);
        Ok(())
    }

    /// A copy of what [`Pipeline::run`] left, of a function whose IR had `source_slots` slots.
    pub fn assembly(&self, function: GlobalId, stage: Stage, source_slots: usize) -> Assembly {
        Assembly::new(function, stage, source_slots, &self.code)
    }

    /// The bytes of the function that [`Pipeline::run`] left, unless only the system's assembler can make them.
    /// With the bytes, `rows` come to count those in place of instructions.
    pub fn encode(&mut self, function: GlobalId, rows: &mut [Row]) -> Option<MachineCode> {
        encode::encode(&self.code, function, rows, &mut self.buffer)
    }
}

/// Missing if some block is reached only by its label's address.
fn postorder(function: &Function) -> Option<Vec<BlockId>> {
    let mut is_seen = IdVec::filled(false, function.blocks.len());
    let (mut order, mut path) = (
        Vec::new(),
        vec![(function.entry(), function.edges_of(function.entry()).iter())],
    );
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
    function
        .labels
        .iter()
        .all(|&(_, block)| is_seen[block])
        .then_some(order)
}
