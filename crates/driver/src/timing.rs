//! Where the time goes, for `-ftime-report`.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A handle to one file's times. The default one records nothing, and never reads the clock.
#[derive(Clone, Default)]
pub struct Timings(Option<Arc<Mutex<Times>>>);

/// Stages take wall time. Passes are summed over the threads, and are listed under the stage that they ran in.
#[derive(Default)]
struct Times {
    rows: Vec<(String, Duration)>,
    passes: HashMap<&'static str, Duration>,
}

impl Timings {
    pub fn new(is_on: bool) -> Timings {
        Timings(is_on.then(Arc::default))
    }

    /// Does `work`, and records its time.
    pub fn stage<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        let start = self.0.is_some().then(Instant::now);
        let result = work();
        if let Some(start) = start {
            self.with_times(|times| {
                times.rows.push((name.into(), start.elapsed()));
                for pass in quad_opt::PASSES {
                    if let Some(time) = times.passes.remove(pass.name) {
                        times.rows.push((format!("  {}", pass.name), time));
                    }
                }
            });
        }
        result
    }

    /// Does `work`, and adds its time to that of the pass.
    pub fn pass(&self, name: &'static str, work: impl FnOnce()) {
        let start = Instant::now();
        work();
        let time = start.elapsed();
        self.with_times(|times| *times.passes.entry(name).or_default() += time);
    }

    pub fn report(&self, file: &str) -> String {
        let mut text = format!("Time spent on {file}:\n");
        self.with_times(|times| {
            for (name, time) in &times.rows {
                let milliseconds = time.as_secs_f64() * 1000.0;
                let _ = writeln!(text, "  {name:<32}{milliseconds:>10.1} ms");
            }
        });
        text
    }

    fn with_times(&self, action: impl FnOnce(&mut Times)) {
        if let Some(times) = &self.0
            && let Ok(mut times) = times.lock()
        {
            action(&mut times);
        }
    }
}
