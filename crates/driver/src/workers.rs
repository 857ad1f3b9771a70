//! Generates code for functions while the front end is still making more.
//!
//! Compiling a function depends on nothing else, and the results are put back in order,
//! so the output is the same for any number of threads.

use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, TrySendError, sync_channel};
use std::thread;

use quad_base::{Diagnostic, Loc, parallel};
use quad_codegen::{CompiledFunction, Compiler, Level, Options};
use quad_ir::{Function, GlobalId};

/// Instructions in a batch: a few hundred microseconds of work. A file with fewer starts no thread.
const BATCH_SIZE: usize = 4096;
/// Batches that may wait. Past that the front end's thread helps, so that memory stays bounded.
const BACKLOG: usize = 8;
/// The front end cannot keep more than this many busy.
const MOST_WORKERS: usize = 8;
/// Optimised code for fewer instructions than this would not pay for starting a thread.
const INSTS_PER_THREAD: usize = 500;

pub enum Failure {
    Refused(Box<Diagnostic>),
    Panicked(GlobalId, Loc),
}

pub type Outcome = Result<CompiledFunction, Failure>;

/// Consecutive functions, or their results, with the batch's place in the file.
type Batch<T> = (usize, Vec<T>);

/// Runs `produce`, and compiles each function that it hands over. `threads` is asked only for a large file.
pub fn compile_all<T>(
    options: Options,
    threads: impl Fn() -> usize,
    produce: impl FnOnce(&mut dyn FnMut(Function)) -> T,
) -> (T, Vec<Outcome>) {
    let (sender, receiver) = sync_channel(BACKLOG);
    let receiver = Mutex::new(receiver);
    thread::scope(|scope| {
        let mut compiler = Compiler::new(options);
        let (mut workers, mut done, mut most_workers) = (Vec::new(), Vec::new(), None);
        let (mut functions, mut size, mut count) = (Vec::new(), 0, 0);
        let product = produce(&mut |function| {
            size += function.insts.len();
            functions.push(function);
            if size < BATCH_SIZE {
                return;
            }
            let batch = (count, std::mem::take(&mut functions));
            (size, count) = (0, count + 1);
            if workers.len()
                < *most_workers.get_or_insert_with(|| (threads() - 1).min(MOST_WORKERS))
            {
                let work = || drain(&receiver, &mut Compiler::new(options));
                workers.extend(thread::Builder::new().spawn_scoped(scope, work));
            }
            let sent = if workers.is_empty() {
                Err(TrySendError::Full(batch))
            } else {
                sender.try_send(batch)
            };
            if let Err(TrySendError::Full(batch) | TrySendError::Disconnected(batch)) = sent {
                done.push(compile_batch(batch, &mut compiler));
            }
        });
        drop(sender);
        done.push(compile_batch((count, functions), &mut compiler));
        done.extend(drain(&receiver, &mut compiler));
        done.extend(
            workers
                .into_iter()
                .flat_map(|worker| worker.join().expect("workers catch their panics")),
        );
        done.sort_unstable_by_key(|&(position, _)| position);
        (
            product,
            done.into_iter()
                .flat_map(|(_, outcomes)| outcomes)
                .collect(),
        )
    })
}

fn drain(
    receiver: &Mutex<Receiver<Batch<Function>>>,
    compiler: &mut Compiler,
) -> Vec<Batch<Outcome>> {
    std::iter::from_fn(|| receiver.lock().ok()?.recv().ok())
        .map(|batch| compile_batch(batch, compiler))
        .collect()
}

fn compile_batch(
    (position, functions): Batch<Function>,
    compiler: &mut Compiler,
) -> Batch<Outcome> {
    (
        position,
        functions
            .into_iter()
            .map(|function| compile(function, compiler))
            .collect(),
    )
}

/// Compiles functions that are all at hand, each as `is_optimized` says.
pub fn compile_finished(
    functions: Vec<Function>,
    options: Options,
    threads: usize,
    is_optimized: impl Fn(GlobalId) -> bool + Sync,
) -> Vec<Outcome> {
    let threads = threads.min(
        1 + functions
            .iter()
            .map(|function| function.insts.len())
            .sum::<usize>()
            / INSTS_PER_THREAD,
    );
    // The largest go first, so that no thread is left with one at the end.
    let mut jobs = Vec::from_iter(functions.into_iter().enumerate());
    jobs.sort_by_key(|(_, function)| Reverse(function.insts.len()));
    let compilers = || {
        [
            Options {
                level: Level::Unoptimized,
                ..options
            },
            options,
        ]
        .map(Compiler::new)
    };
    let mut done = parallel::map_with(
        jobs,
        threads,
        compilers,
        |compilers, (position, function)| {
            let compiler = &mut compilers[usize::from(is_optimized(function.global))];
            (position, compile(function, compiler))
        },
    );
    done.sort_unstable_by_key(|&(position, _)| position);
    done.into_iter().map(|(_, outcome)| outcome).collect()
}

fn compile(function: Function, compiler: &mut Compiler) -> Outcome {
    if cfg!(debug_assertions) {
        quad_ir::verify_function(&function).map_err(Failure::Refused)?;
    }
    let panicked = Failure::Panicked(function.global, function.loc);
    let outcome =
        catch_unwind(AssertUnwindSafe(|| compiler.compile(function))).or(Err(panicked))?;
    outcome.map_err(|diagnostic| Failure::Refused(Box::new(diagnostic)))
}
