//! Shares a list of jobs among threads.

use std::sync::Mutex;
use std::thread;

/// `work` of each item, in their order. Items are also started in order, so a job may wait for an earlier one.
/// The calling thread is one of the `threads`, and does everything if no other can be started.
pub fn map<T: Send, U: Send>(
    items: Vec<T>,
    threads: usize,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    map_with(items, threads, || (), |(), item| work(item))
}

/// [`map`], where each thread has a state of its own.
pub fn map_with<T: Send, S, U: Send>(
    items: Vec<T>,
    threads: usize,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T) -> U + Sync,
) -> Vec<U> {
    let helpers = threads.min(items.len()).saturating_sub(1);
    let jobs = Mutex::new(items.into_iter().enumerate());
    let drain = || {
        let mut state = new_state();
        let jobs = std::iter::from_fn(|| jobs.lock().ok()?.next());
        Vec::from_iter(jobs.map(|(position, item)| (position, work(&mut state, item))))
    };
    let mut done = thread::scope(|scope| {
        let helpers = Vec::from_iter(
            (0..helpers).map_while(|_| thread::Builder::new().spawn_scoped(scope, drain).ok()),
        );
        let mut done = drain();
        for helper in helpers {
            match helper.join() {
                Ok(results) => done.extend(results),
                Err(panic) => std::panic::resume_unwind(panic),
            }
        }
        done
    });
    done.sort_unstable_by_key(|&(position, _)| position);
    done.into_iter().map(|(_, result)| result).collect()
}
