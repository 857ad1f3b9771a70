//! Takes a whole program through the table of passes, on several threads.
//!
//! There are three stages. The first and the last take each function alone. The middle one goes up the call graph, so that
//! a callee is finished before it is inlined; a thread that needs one which is not yet finished waits for it. Whether a
//! caller gets the finished body depends only on the order of the functions, and so the result never depends on timing.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use quad_base::{IdVec, Loc, parallel};
use quad_ir::analysis::AnalysisCache;
use quad_ir::{Function, GlobalId, Program};

use crate::passes::inline::{Bodies, Body};
use crate::passes::{BOTTOM_UP, EARLY, INLINE, LATE, Step, TIDYING, fortified, loop_calls, setjmp};
use crate::references::drop_unreferenced;
use crate::support::copy::compacted;
use crate::unit::Unit;
use crate::{Context, Observer, Options, Pass, Remark};

/// Fewer instructions than this for each thread would not pay for starting it.
const INSTS_PER_THREAD: usize = 2000;

/// A bug in the optimiser, met in this function.
#[derive(Debug)]
pub struct Failure {
    pub function: GlobalId,
    pub loc: Loc,
}

struct Runner<'a> {
    threads: usize,
    observer: Option<Observer<'a>>,
    /// Each function's place in the source.
    positions: IdVec<GlobalId, usize>,
    is_frozen: IdVec<GlobalId, bool>,
    remarks: Mutex<Vec<Remark>>,
}

/// The functions that remain keep their order. The remarks are in the order of the source.
pub fn optimize(
    program: &mut Program,
    options: &Options,
    threads: usize,
    observer: Option<Observer>,
) -> Result<Vec<Remark>, Failure> {
    import_functions(program, options);
    let runner = Runner::new(program, options, threads, observer);

    drop_unreferenced(program);
    let unit = Unit::new(&program.module, options);
    if options.only_tidies {
        runner.run_on_each(&mut program.functions, &unit, TIDYING)?;
        return Ok(Vec::new());
    }
    runner.run_on_each(&mut program.functions, &unit, EARLY)?;

    let (references, mentions) = drop_unreferenced(program);
    let unit = Unit::new(&program.module, options).with_private_data(&program.functions);
    references.sort_bottom_up(&mut program.functions);
    let bodies = Bodies::new(std::mem::take(&mut program.functions), mentions, &unit);
    program.functions = runner.run_bottom_up(bodies, &unit)?;

    drop_unreferenced(program);
    let unit = Unit::new(&program.module, options).with_private_data(&program.functions);
    // The largest go first, so that no thread is left with one at the end.
    program
        .functions
        .sort_by_key(|function| std::cmp::Reverse(function.insts.len()));
    runner.run_on_each(&mut program.functions, &unit, LATE)?;

    drop_unreferenced(program);
    program
        .functions
        .sort_by_key(|function| runner.positions[function.global]);
    let mut remarks = runner.remarks.into_inner().expect("no pass has failed");
    remarks.sort();
    remarks.dedup();
    Ok(remarks)
}

/// Passes cannot change the module, so it gets beforehand the functions that they may come to call.
fn import_functions(program: &mut Program, options: &Options) {
    fortified::import_plain_functions(&mut program.module);
    if options.makes_library_calls() && !options.ignores_builtins {
        loop_calls::import_functions(&mut program.module);
    }
}

/// Runs just these passes on each function, to test them.
pub fn run_passes(program: &mut Program, options: &Options, passes: &[Pass]) {
    import_functions(program, options);
    let (_, mentions) = drop_unreferenced(program);
    let unit = Unit::new(&program.module, options).with_private_data(&program.functions);
    let bodies = Bodies::new(program.functions.clone(), mentions, &unit);
    for (body, early) in bodies.finished.iter().zip(&bodies.early) {
        body.get_or_init(|| Some(Body::new(early.function.clone(), &unit)));
    }
    let context = Context {
        unit: &unit,
        bodies: Some(&bodies),
        is_frozen: false,
        cache: AnalysisCache::default(),
        remarks: &Mutex::default(),
        remainders: Default::default(),
    };
    for function in &mut program.functions {
        for &pass in passes {
            run_pass(pass, function, &context, None);
        }
    }
}

impl<'a> Runner<'a> {
    fn new(
        program: &Program,
        options: &Options,
        threads: usize,
        observer: Option<Observer<'a>>,
    ) -> Self {
        let count = program.module.globals.len();
        let mut positions = IdVec::filled(0, count);
        let mut is_frozen = IdVec::filled(false, count);
        for (position, function) in program.functions.iter().enumerate() {
            positions[function.global] = position;
            let is_beyond_limit = options
                .function_limit
                .is_some_and(|limit| position >= limit);
            is_frozen[function.global] |= is_beyond_limit
                || function.rules.is_unoptimized
                || setjmp::has_other_unseen_edges(function, &program.module);
        }
        let size: usize = program
            .functions
            .iter()
            .map(|function| function.insts.len())
            .sum();
        Runner {
            threads: threads.min(1 + size / INSTS_PER_THREAD),
            observer,
            positions,
            is_frozen,
            remarks: Mutex::default(),
        }
    }

    fn run_on_each(
        &self,
        functions: &mut Vec<Function>,
        unit: &Unit,
        steps: &[Step],
    ) -> Result<(), Failure> {
        let run = |function| self.run(function, unit, None, steps);
        *functions = parallel::map(std::mem::take(functions), self.threads, run)
            .into_iter()
            .collect::<Result<_, _>>()?;
        Ok(())
    }

    /// Gives the functions that need code of their own.
    fn run_bottom_up(&self, bodies: Bodies, unit: &Unit) -> Result<Vec<Function>, Failure> {
        let finish = |position: usize| {
            let function = bodies.early[position].function.clone();
            let (body, outcome) = match self.run(function, unit, Some(&bodies), BOTTOM_UP) {
                Ok(function) => (Some(Body::new(function, unit)), Ok(())),
                Err(failure) => (None, Err(failure)),
            };
            // Its callers may be waiting, even if it has failed.
            bodies.finished[position].get_or_init(|| body);
            outcome
        };
        let outcomes = parallel::map(Vec::from_iter(0..bodies.early.len()), self.threads, finish);
        outcomes.into_iter().collect::<Result<(), _>>()?;
        let mut functions = Vec::new();
        for body in bodies.finished {
            if let Some(Some(body)) = body.into_inner()
                && !body.function.is_inline_only
            {
                functions.push(body.function);
            }
        }
        Ok(functions)
    }

    fn run(
        &self,
        mut function: Function,
        unit: &Unit,
        bodies: Option<&Bodies>,
        steps: &[Step],
    ) -> Result<Function, Failure> {
        let failure = Failure {
            function: function.global,
            loc: function.loc,
        };
        let context = Context {
            unit,
            bodies,
            is_frozen: self.is_frozen[function.global],
            cache: AnalysisCache::default(),
            remarks: &self.remarks,
            remainders: Default::default(),
        };
        let work = || {
            self.steps(steps, &mut function, &context);
            compacted(&function)
        };
        catch_unwind(AssertUnwindSafe(work)).or(Err(failure))
    }

    fn steps(&self, steps: &[Step], function: &mut Function, context: &Context) {
        for &Step(pass, follow_up) in steps {
            let is_wanted = (!context.is_frozen || pass.name == INLINE.name)
                && pass.is_enabled(context.unit.options);
            if !is_wanted && !pass.is_required() {
                continue;
            }
            if run_pass(pass, function, context, self.observer) {
                self.steps(follow_up, function, context);
            }
        }
    }
}

fn run_pass(
    pass: Pass,
    function: &mut Function,
    context: &Context,
    observer: Option<Observer>,
) -> bool {
    let mut has_changed = false;
    let mut run = |function: &mut Function| has_changed = (pass.run)(function, context);
    match observer {
        Some(observer) => observer(pass, function, &mut run),
        None => run(function),
    }
    if (cfg!(debug_assertions) || context.unit.options.verifies)
        && let Err(error) = quad_ir::verify_function(function)
    {
        panic!("after the pass '{}': {}", pass.name, error.message);
    }
    has_changed
}
