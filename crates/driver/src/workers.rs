//! Generates code for functions on several threads, even while the front end is still making more.
//!
//! Compiling a function depends on nothing else, and the results are put back in order, so the output is the same for
//! any number of threads.
//!
//! At `-O0` the front end is a producer, which fills a bounded queue with batches of functions. Workers are started one
//! for each batch, up to a limit, so a small file starts none. When the queue is full the producer compiles the batch
//! itself, and so never waits.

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

pub type Compiled = Result<CompiledFunction, Failure>;

/// Consecutive functions, or their results.
struct Batch<T> {
    /// How many batches come before it in the file.
    position: usize,
    items: Vec<T>,
}

impl Batch<Function> {
    fn compile(self, compiler: &mut Compiler) -> Batch<Compiled> {
        let functions = self.items.into_iter();
        Batch {
            position: self.position,
            items: functions
                .map(|function| compile(function, compiler))
                .collect(),
        }
    }
}

/// The batch that is being filled.
#[derive(Default)]
struct Batcher {
    position: usize,
    functions: Vec<Function>,
    size: usize,
}

impl Batcher {
    /// Gives the batch once it is full.
    fn add(&mut self, function: Function) -> Option<Batch<Function>> {
        self.size += function.insts.len();
        self.functions.push(function);
        if self.size < BATCH_SIZE {
            return None;
        }
        Some(self.take())
    }

    fn take(&mut self) -> Batch<Function> {
        let batch = Batch {
            position: self.position,
            items: std::mem::take(&mut self.functions),
        };
        self.position += 1;
        self.size = 0;
        batch
    }
}

/// Runs `produce`, and compiles each function that it hands over. `threads` is asked only for a large file.
pub fn compile_all<T>(
    options: Options,
    threads: impl Fn() -> usize,
    produce: impl FnOnce(&mut dyn FnMut(Function)) -> T,
) -> (T, Vec<Compiled>) {
    let (sender, receiver) = sync_channel(BACKLOG);
    let receiver = Mutex::new(receiver);
    thread::scope(|scope| {
        let mut compiler = Compiler::new(options);
        let mut batcher = Batcher::default();
        let mut workers = Vec::new();
        let mut most_workers = None;
        let mut done = Vec::new();
        let product = produce(&mut |function| {
            let Some(batch) = batcher.add(function) else {
                return;
            };
            let most = *most_workers.get_or_insert_with(|| (threads() - 1).min(MOST_WORKERS));
            if workers.len() < most {
                let work = || drain(&receiver, &mut Compiler::new(options));
                workers.extend(thread::Builder::new().spawn_scoped(scope, work));
            }
            if workers.is_empty() {
                done.push(batch.compile(&mut compiler));
            } else if let Err(TrySendError::Full(batch) | TrySendError::Disconnected(batch)) =
                sender.try_send(batch)
            {
                done.push(batch.compile(&mut compiler));
            }
        });

        drop(sender);
        done.push(batcher.take().compile(&mut compiler));
        done.extend(drain(&receiver, &mut compiler));
        for worker in workers {
            done.extend(worker.join().expect("workers catch their panics"));
        }
        done.sort_unstable_by_key(|batch| batch.position);
        let compiled = done.into_iter().flat_map(|batch| batch.items);
        (product, compiled.collect())
    })
}

/// Compiles batches until there will be no more.
fn drain(
    receiver: &Mutex<Receiver<Batch<Function>>>,
    compiler: &mut Compiler,
) -> Vec<Batch<Compiled>> {
    let next_batch = || receiver.lock().ok()?.recv().ok();
    let mut done = Vec::new();
    while let Some(batch) = next_batch() {
        done.push(batch.compile(compiler));
    }
    done
}

/// Compiles functions that are all at hand, each as `is_optimized` says.
pub fn compile_finished(
    functions: Vec<Function>,
    options: Options,
    threads: usize,
    is_optimized: impl Fn(GlobalId) -> bool + Sync,
) -> Vec<Compiled> {
    let size: usize = functions.iter().map(|function| function.insts.len()).sum();
    let threads = threads.min(1 + size / INSTS_PER_THREAD);
    // The largest go first, so that no thread is left with one at the end.
    let mut jobs = Vec::from_iter(functions.into_iter().enumerate());
    jobs.sort_by_key(|(_, function)| Reverse(function.insts.len()));

    let plain_options = Options {
        level: Level::Unoptimized,
        ..options
    };
    let new_compilers = || (Compiler::new(options), Compiler::new(plain_options));
    let work = |(optimizing, plain): &mut (Compiler, Compiler),
                (position, function): (usize, Function)| {
        let compiler = if is_optimized(function.global) {
            optimizing
        } else {
            plain
        };
        (position, compile(function, compiler))
    };
    let mut done = parallel::map_with(jobs, threads, new_compilers, work);
    done.sort_unstable_by_key(|&(position, _)| position);
    done.into_iter().map(|(_, compiled)| compiled).collect()
}

fn compile(function: Function, compiler: &mut Compiler) -> Compiled {
    if cfg!(debug_assertions) {
        quad_ir::verify_function(&function).map_err(Failure::Refused)?;
    }
    let (global, loc) = (function.global, function.loc);
    match catch_unwind(AssertUnwindSafe(|| compiler.compile(function))) {
        Ok(Ok(compiled)) => Ok(compiled),
        Ok(Err(diagnostic)) => Err(Failure::Refused(Box::new(diagnostic))),
        Err(_) => Err(Failure::Panicked(global, loc)),
    }
}
