//! Takes one function through the steps of the back end.

use quad_base::{Diagnostic, IdVec, limits};
use quad_ir::{BlockId, Function, GlobalId, SlotId, unwinding};
use quad_object::{Architecture, PatchPoint, Property};
use quad_target::System;

use super::allocate::priority::{self, TooLarge};
use super::allocate::{Binds, check, local};
use super::assembly::Listing;
use super::buffer::Buffer;
use super::code::{Code, FrameState, Located};
use super::flow::Flow;
use super::isa::{Instruction, Isa, Kind};
use super::select::{Select, Strategy, select};
use super::survey::Survey;
use super::whereabouts::Whereabouts;
use super::{describe, emit, frequency, hoist, layout, linearize, share, shrink_wrap};
use crate::debug::CodeMap;
use crate::{
    Assembly, Body, CompiledFunction, IncomingStack, Level, Options, Product, StackProtector,
    StackUsage, Stage,
};

/// Beyond this, a function gets the local allocator: the other's time and memory grow faster than
/// the function.
const MOST_OPTIMIZED_INSTS: usize = 150_000;

/// A [`Pipeline`] for any processor. This costs one indirect call for each function.
pub trait BackEnd {
    fn architecture(&self) -> &'static Architecture;

    fn property(&self, options: &Options) -> Option<Property>;

    fn compile(
        &mut self,
        function: Function,
        options: &Options,
    ) -> Result<CompiledFunction, Diagnostic>;

    fn assembly(
        &mut self,
        function: Function,
        options: &Options,
        stage: Stage,
    ) -> Result<Assembly, Diagnostic>;
}

/// The arrays that every function reuses.
pub struct Pipeline<P: Isa> {
    code: Code<P::Inst>,
    /// Where a step writes the instructions that replace the old ones.
    spare: Vec<Located<P::Inst>>,
    survey: Survey,
    flow: Flow,
    whereabouts: Whereabouts,
    local: local::Scratch,
    priority: priority::Allocator,
    buffer: Buffer<P::Jump>,
}

/// What is known of a function beside its code.
struct Summary {
    global: GlobalId,
    source_slots: usize,
    needs_executable_stack: bool,
    cleanups: Option<u32>,
    map: Option<Box<CodeMap>>,
}

impl<P: Select> BackEnd for Pipeline<P> {
    fn architecture(&self) -> &'static Architecture {
        P::ARCHITECTURE
    }

    fn property(&self, options: &Options) -> Option<Property> {
        P::property(options)
    }

    fn compile(
        &mut self,
        function: Function,
        options: &Options,
    ) -> Result<CompiledFunction, Diagnostic> {
        let patch_point = patch_point(&options.under(function.rules));
        let mut summary = self.run(function, options, Stage::Final)?;
        let rows = match &mut summary.map {
            Some(map) => &mut map.rows[..],
            None => &mut [],
        };
        let encoded = match options.product {
            Product::Object if patch_point.is_none() => {
                emit::emit::<P>(&self.code, summary.global, rows, &mut self.buffer)
            }
            _ => None,
        };
        Ok(CompiledFunction {
            global: summary.global,
            body: match encoded {
                Some(code) => Body::Encoded(code),
                None => Body::Listed(self.listing(&summary, Stage::Final)),
            },
            stack_usage: StackUsage {
                bytes: self.code.frame.size,
                is_dynamic: self.code.frame.has_alloca,
            },
            cleanups: summary.cleanups,
            patch_point,
            needs_executable_stack: summary.needs_executable_stack,
            map: summary.map,
        })
    }

    fn assembly(
        &mut self,
        function: Function,
        options: &Options,
        stage: Stage,
    ) -> Result<Assembly, Diagnostic> {
        let summary = self.run(function, options, stage)?;
        Ok(self.listing(&summary, stage))
    }
}

impl<P: Select> Pipeline<P> {
    pub fn new() -> Self {
        Pipeline {
            code: Code::default(),
            spare: Vec::new(),
            survey: Survey::default(),
            flow: Flow::default(),
            whereabouts: Whereabouts::default(),
            local: local::Scratch::default(),
            priority: priority::Allocator::default(),
            buffer: Buffer::default(),
        }
    }

    fn listing(&self, summary: &Summary, stage: Stage) -> Assembly {
        let listing = Listing::<P> {
            function: summary.global,
            stage,
            source_slots: summary.source_slots,
            code: self.code.clone(),
        };
        Assembly {
            global: summary.global,
            listing: Box::new(listing),
        }
    }

    /// Leaves the function in `self.code`, as one list of instructions.
    fn run(
        &mut self,
        mut function: Function,
        options: &Options,
        stage: Stage,
    ) -> Result<Summary, Diagnostic> {
        let options = &options.under(function.rules);
        if options.target.system == System::Darwin
            && options.stack_protector != StackProtector::None
        {
            let message = "the stack protector is not supported for Darwin";
            return Err(Diagnostic::error(function.loc, message));
        }
        let source_slots = function.slots.len();
        function.rules.is_unoptimized = options.level == Level::Unoptimized;
        let mut function = quad_ir::split_aggregates(function, options.target);
        function.rules.features = Some(options.target.features);
        self.survey.take::<P>(&function);
        if self.survey.features.has_vectors
            && quad_ir::vector::expand(&mut function, options.target)
        {
            self.survey.take::<P>(&function);
        }
        let needs_executable_stack = self.survey.features.has_trampoline;
        if self.survey.features.needs_expansion {
            function = P::expand(function);
            self.survey.take::<P>(&function);
        }

        self.whereabouts = Whereabouts::default();
        let outcome = self.generate(&mut function, options, stage);
        let trail = function.trail.take();
        if let Err(mut error) = outcome {
            // An inlined instruction has a stand-in for its location.
            if let Some(trail) = trail {
                error.span = trail.origin(error.span.start).loc.into();
            }
            return Err(error);
        }
        let map = trail.map(|trail| {
            Box::new(describe::describe(
                &mut self.code,
                &function,
                *trail,
                &self.whereabouts,
                options.level,
            ))
        });
        Ok(Summary {
            global: function.global,
            source_slots,
            needs_executable_stack,
            cleanups: unwinding::table(&function).map(|table| self.locate_cleanups(table)),
            map,
        })
    }

    /// Adds the words that lead the unwinder to `table`, and gives their place among the constants.
    fn locate_cleanups(&mut self, table: SlotId) -> u32 {
        let Code {
            frame, constants, ..
        } = &mut self.code;
        let register = (P::Inst::REGISTERS.dwarf_number)(frame.anchor.reg);
        let slot = frame.slots[table];
        let start = constants.len().next_multiple_of(4);
        constants.resize(start, 0);
        for word in [
            register.into(),
            slot.offset + frame.anchor.depth,
            slot.size as i32,
        ] {
            constants.extend(i32::to_le_bytes(word));
        }
        start as u32
    }

    fn generate(
        &mut self,
        function: &mut Function,
        options: &Options,
        stage: Stage,
    ) -> Result<(), Diagnostic> {
        let postorder = if self.is_worth_optimizing(function, options) {
            postorder(function)
        } else {
            None
        };
        let strategy = postorder
            .as_deref()
            .map_or(Strategy::Quick, Strategy::Thorough);
        self.select(function, options, strategy)?;
        if stage == Stage::Selected {
            linearize::list(&mut self.code, &mut self.spare);
            return Ok(());
        }

        if postorder.is_none() {
            self.allocate_locally(options)?;
        } else if self.prepare(options).is_ok() {
            self.allocate_by_priority(function, options)?;
            self.polish(options);
        } else {
            // Selection has left its registers in the survey.
            self.survey.take::<P>(function);
            self.select(function, options, Strategy::Quick)?;
            self.allocate_locally(options)?;
        }

        if P::lay_out_frame(&mut self.code.frame, options) > limits::OBJECT_SIZE {
            let message = "this function's stack frame is larger than 2 GB";
            return Err(Diagnostic::error(function.loc, message));
        }
        linearize::linearize::<P>(&mut self.code, options, &mut self.spare);
        P::protect(&mut self.code, options);
        P::lengthen_jumps(&mut self.code);
        Ok(())
    }

    fn is_worth_optimizing(&self, function: &Function, options: &Options) -> bool {
        let features = self.survey.features;
        if options.level == Level::Unoptimized && !options.is_always_thorough
            || features.has_wild_edges
            || features.indirect_jumps > 1
            // Its spill slots cannot be aligned, so no instruction may take one as an operand.
            || options.incoming_stack == IncomingStack::Realigned && (features.has_alloca || function.rules.has_cleanups)
        {
            return false;
        }
        let sizes = function
            .layout
            .iter()
            .map(|&block| function.insts_of(block).len());
        sizes.sum::<usize>() <= MOST_OPTIMIZED_INSTS
    }

    fn select(
        &mut self,
        function: &mut Function,
        options: &Options,
        strategy: Strategy,
    ) -> Result<(), Diagnostic> {
        let code = &mut self.code;
        code.clear();
        code.loc = function.loc;
        code.system = options.target.system;
        select::<P>(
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

    /// What optimised code goes through before allocation.
    fn prepare(&mut self, options: &Options) -> Result<(), TooLarge> {
        let Pipeline { code, flow, .. } = self;
        flow.analyze(code);
        frequency::find_cold_blocks(code, flow);
        if options.level == Level::Speed && shrink_wrap::plan(code, flow) {
            flow.analyze(code);
        }
        frequency::guess(code, flow);
        if options.level == Level::Speed {
            hoist::hoist(code, flow);
        }
        if P::SHARES_CONSTANTS {
            hoist::hoist_from_dispatch(code, flow);
            share::share(code, flow);
        }
        self.priority.analyze(code, flow)
    }

    /// What optimised code goes through after allocation.
    fn polish(&mut self, options: &Options) {
        let Pipeline { code, flow, .. } = self;
        shrink_wrap::confirm(code);
        P::improve(code);
        layout::skip_empty_blocks(code);
        flow.analyze(code);
        frequency::guess(code, flow);
        layout::order_blocks(code, flow);
        if options.level == Level::Speed {
            layout::align_loops(code, flow);
        }
    }

    fn allocate_locally(&mut self, options: &Options) -> Result<(), Diagnostic> {
        let may_reuse_slots = !self.survey.features.has_wild_edges;
        checked(&mut self.code, options, |code, binds| {
            local::allocate(
                code,
                may_reuse_slots,
                binds,
                &mut self.local,
                &mut self.spare,
            );
        })
    }

    fn allocate_by_priority(
        &mut self,
        function: &Function,
        options: &Options,
    ) -> Result<(), Diagnostic> {
        let tracks_variables = function
            .trail
            .as_ref()
            .is_some_and(|trail| trail.tracks_variables());
        checked(&mut self.code, options, |code, binds| {
            if !tracks_variables {
                return self
                    .priority
                    .allocate(code, &self.flow, binds, &mut self.spare);
            }
            let before = code.clone();
            self.priority
                .allocate(code, &self.flow, Binds::Kept, &mut self.spare);
            self.whereabouts = Whereabouts::find(before, code, function, &self.survey);
            if binds == Binds::Dropped {
                code.retain(|inst| inst.kind() != Kind::Bind);
            }
        })
    }
}

/// Where the function's patch area starts. The part after its address follows the landing pad.
fn patch_point(options: &Options) -> Option<PatchPoint> {
    const LANDING_PAD_SIZE: u16 = 4;
    let area = options.patch_area;
    let skipped = if area.before == 0 && options.marks_branch_targets {
        LANDING_PAD_SIZE
    } else {
        0
    };
    (area.size > 0).then_some(PatchPoint {
        before: area.before,
        skipped,
    })
}

/// Runs an allocator, and under `-fchecking` or in a debug build of Quad, proves it right.
pub(super) fn checked<I: Instruction>(
    code: &mut Code<I>,
    options: &Options,
    allocate: impl FnOnce(&mut Code<I>, Binds),
) -> Result<(), Diagnostic> {
    let is_checked = options.checks_allocation || cfg!(debug_assertions);
    let before = if is_checked { Some(code.clone()) } else { None };
    allocate(
        code,
        if is_checked {
            Binds::Kept
        } else {
            Binds::Dropped
        },
    );
    let Some(before) = before else {
        return Ok(());
    };
    if let Err(fault) = check::check(before, code) {
        let message = format!("internal error: register allocation is wrong: {fault}");
        return Err(Diagnostic::error(code.loc, message));
    }
    code.retain(|inst| inst.kind() != Kind::Bind);
    Ok(())
}

/// Missing if some block is reached only by its label's address.
fn postorder(function: &Function) -> Option<Vec<BlockId>> {
    let mut is_seen = IdVec::filled(false, function.blocks.len());
    let mut order = Vec::new();
    let mut path = vec![(function.entry(), function.edges_of(function.entry()).iter())];
    while let Some((block, edges)) = path.last_mut() {
        let Some(edge) = edges.next_back() else {
            order.push(*block);
            path.pop();
            continue;
        };
        if !is_seen[edge.target] {
            is_seen[edge.target] = true;
            path.push((edge.target, function.edges_of(edge.target).iter()));
        }
    }
    let reaches_labels = function.labels.iter().all(|&(_, block)| is_seen[block]);
    reaches_labels.then_some(order)
}
