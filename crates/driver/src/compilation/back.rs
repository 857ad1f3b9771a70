//! The stages that start from IR: the optimiser, the back end, and the writing of an object.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use quad_base::{Diagnostic, Files, Loc, Session, os_text};
use quad_codegen::{CompiledFunction, Compiler, Debugging, Output, Product, Stage};
use quad_ir::{GlobalId, Module, Program};
use quad_opt::{Observer, Remark};

use super::{FunctionAssembly, Input, Outcome, SideFile, front, internal_error};
use crate::timing::Timings;
use crate::workers::{self, Compiled, Failure};
use crate::{Language, Options};

pub fn optimize(
    mut program: Program,
    session: &Session,
    options: &Options,
    threads: usize,
    timings: &Timings,
) -> Result<(Program, Vec<Remark>), Diagnostic> {
    let mut optimizer = options.optimizer.clone();
    if options.is_instrumented() {
        timings.stage("checks", || instrument(&mut program, session, options))?;
        optimizer.only_tidies = !options.optimizes();
        if optimizer.only_tidies && options.debug.is_on {
            optimizer.disabled_passes.push("scalarize");
        }
        // Calls of the library pass more than their arguments now.
        optimizer.ignores_builtins |= options.checking.needs_runtime();
    }
    let timer: Observer = &|pass, function, run| timings.pass(pass.name, || run(function));
    let observer = options.reports_time.then_some(timer);
    let optimize = || quad_opt::optimize(&mut program, &optimizer, threads, observer);
    let remarks = timings.stage("optimiser", optimize).map_err(|failure| {
        internal_error(failure.loc, &program.module.globals[failure.function].name)
    })?;
    if options.is_instrumented() {
        quad_instrument::expand_guards(&mut program);
    }
    Ok((program, remarks))
}

fn instrument(
    program: &mut Program,
    session: &Session,
    options: &Options,
) -> Result<(), Diagnostic> {
    let may_inline = !options.optimizer.avoids_inlining;
    let checking = quad_instrument::Options {
        target: options.codegen.target,
        inlines_declared: may_inline && (options.optimizes() || !options.debug.is_on),
        inlines_others: may_inline && options.optimizes(),
        keeps_arguments: !options.optimizes(),
        mirrors_variables: options.debug.is_on && !options.optimizes(),
        is_position_independent: options.optimizer.is_interposable,
        ignores_builtins: options.semantics.no_builtins,
        folder: current_folder(&options.files),
        ..options.checking.clone()
    };
    let work = || quad_instrument::instrument(program, &checking, session);
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| internal_error(Loc::NONE, "the checks"))
}

/// The functions that `-foptimize-first=` leaves as they are.
pub fn beyond_function_limit(lowered: &Outcome<Program>, options: &Options) -> HashSet<GlobalId> {
    let (Some(program), Some(limit)) = (&lowered.value, options.optimizer.function_limit) else {
        return HashSet::new();
    };
    let beyond = program.functions.iter().skip(limit);
    beyond.map(|function| function.global).collect()
}

pub fn assembly(program: &Program, options: &Options, stage: Stage) -> Vec<FunctionAssembly> {
    let mut compiler = Compiler::new(options.codegen);
    let mut assemblies = Vec::new();
    for (position, function) in program.functions.iter().enumerate() {
        if !function.is_inline_only {
            assemblies.push(FunctionAssembly {
                function: position,
                assembly: compiler.assembly(function.clone(), stage),
            });
        }
    }
    assemblies
}

/// Compiles each function while the front end reads the next.
pub fn streamed_code(
    input: &Input,
    product: Product,
    threads: impl Fn() -> usize,
) -> Outcome<Output> {
    let count = LazyCell::new(threads);
    let threads = || *count;
    let options = codegen_options(input, product);
    let timings = Timings::new(input.options.reports_time);
    let (mut outcome, functions) = timings.stage("front end and back end", || {
        workers::compile_all(options, threads, |consume| {
            front::stream(input, threads, consume)
        })
    });
    outcome.timings = timings.clone();
    with_side_files(outcome.and_then(|module, session| {
        timings.stage("output", || {
            join(input, &module, functions, &options, session)
        })
    }))
}

/// Compiles a whole program.
pub fn code(
    input: &Input,
    ir: Outcome<Program>,
    unoptimized: &HashSet<GlobalId>,
    product: Product,
    threads: usize,
) -> Outcome<Output> {
    let options = codegen_options(input, product);
    let timings = ir.timings.clone();
    with_side_files(ir.and_then(|Program { module, functions }, session| {
        let is_optimized = |global| !unoptimized.contains(&global);
        let functions = timings.stage("back end", || {
            workers::compile_finished(functions, options, threads, is_optimized)
        });
        timings.stage("output", || {
            join(input, &module, functions, &options, session)
        })
    }))
}

fn with_side_files(mut outcome: Outcome<(Output, Vec<SideFile>)>) -> Outcome<Output> {
    if let Some((_, files)) = &mut outcome.value {
        outcome.side_files.append(files);
    }
    outcome.map(|(output, _)| output)
}

pub fn add_coverage(input: &Input, lowered: &mut Outcome<Program>) {
    let Some(program) = lowered
        .value
        .as_mut()
        .filter(|_| !lowered.session.has_errors())
    else {
        return;
    };
    let coverage = &input.options.coverage;
    let folder = current_folder(&input.options.files);
    let usual_path = Path::new(&os_text::to_os(&folder)).join(input.side_path("gcda"));
    let data_path = coverage.data_path(&usual_path);
    let options = quad_instrument::coverage::Options {
        data_path: coverage.has_counters.then_some(&data_path),
        folder: &folder,
        is_atomic: coverage.is_atomic.unwrap_or(input.options.link.has_threads),
    };
    let notes = quad_instrument::coverage::add_coverage(program, &options, &lowered.session);
    if coverage.has_notes {
        lowered.side_files.push(("gcno", notes));
    }
}

/// `-fstack-usage`: a line for each function, in gcc's form.
fn stack_usage(module: &Module, functions: &[CompiledFunction], session: &Session) -> Vec<u8> {
    let mut text = String::new();
    for function in functions {
        let global = &module.globals[function.global];
        if let Some(position) = session.sources.position(global.loc) {
            let usage = function.stack_usage;
            let kind = if usage.is_dynamic {
                "dynamic"
            } else {
                "static"
            };
            text += &format!("{position}:{}\t{}\t{kind}\n", global.name, usage.bytes);
        }
    }
    os_text::to_bytes(&text).into_owned()
}

fn codegen_options(input: &Input, product: Product) -> quad_codegen::Options {
    quad_codegen::Options {
        product,
        // Checks make too many values for the quick allocator, which keeps few in registers.
        is_always_thorough: input.options.is_instrumented(),
        ..input.options.codegen
    }
}

/// Puts the functions and the data in one object or text, or reports why not.
fn join(
    input: &Input,
    module: &Module,
    compiled: Vec<Compiled>,
    options: &quad_codegen::Options,
    session: &mut Session,
) -> Option<(Output, Vec<SideFile>)> {
    let mut functions = Vec::with_capacity(compiled.len());
    for function in compiled {
        match function {
            Ok(function) => functions.push(function),
            Err(Failure::Refused(diagnostic)) => session.report(*diagnostic),
            Err(Failure::Panicked(global, loc)) => {
                session.fatal(internal_error(loc, &module.globals[global].name))
            }
        }
    }
    if session.has_errors() {
        return None;
    }

    let mut side_files = Vec::new();
    if input.options.extras.has_stack_usage {
        side_files.push(("su", stack_usage(module, &functions, session)));
    }
    let debug = &input.options.debug;
    let split_path = debug
        .is_split
        .then(|| os_text::from_os(input.side_path("dwo")));
    let folder;
    let mut debugging = None;
    if debug.is_on && input.language != Language::Ir {
        folder = current_folder(&input.options.files);
        debugging = Some(Debugging {
            session,
            version: debug.version(),
            path: &input.name,
            folder: &folder,
            prefix_map: &debug.prefix_map,
            split_path: split_path.as_deref(),
        });
    }
    let file_name = Path::new(&input.name).file_name().unwrap_or_default();
    match quad_codegen::join(
        module,
        &functions,
        &file_name.to_string_lossy(),
        debugging,
        options,
    ) {
        Ok(joined) => {
            side_files.extend(joined.split_dwarf.map(|bytes| ("dwo", bytes)));
            Some((joined.output, side_files))
        }
        Err(diagnostic) => {
            session.report(diagnostic);
            None
        }
    }
}

/// The shell's name for it if there is one, because that is what a build puts in `-fdebug-prefix-map=`.
fn current_folder(files: &Files) -> String {
    let real = files.canonical(Path::new(".")).unwrap_or_default();
    if let Some(logical) = std::env::var_os("PWD").map(PathBuf::from)
        && logical.is_absolute()
        && files.canonical(&logical).as_ref() == Some(&real)
    {
        return os_text::from_os(logical);
    }
    os_text::from_os(real)
}
