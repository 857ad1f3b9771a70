//! Where the time goes, for `-ftime-report`.

use std::fmt::Write;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Stages take wall time. Passes are summed over the threads, and are listed under the stage that they end in.
#[derive(Default)]
pub struct Timings {
    stages: Vec<(String, Duration)>,
    passes: Mutex<Vec<(&'static str, Duration)>>,
}

impl Timings {
    pub fn end_stage(&mut self, name: &str, start: Instant) {
        self.stages.push((name.into(), start.elapsed()));
        let passes = self
            .passes
            .get_mut()
            .map(std::mem::take)
            .unwrap_or_default();
        let total = |name| {
            passes
                .iter()
                .find(|pass| pass.0 == name)
                .map(|pass| (format!("  {name}"), pass.1))
        };
        self.stages
            .extend(quad_opt::PASSES.iter().filter_map(|pass| total(pass.name)));
    }

    pub fn add_pass(&self, name: &'static str, time: Duration) {
        let Ok(mut passes) = self.passes.lock() else {
            return;
        };
        match passes.iter_mut().find(|pass| pass.0 == name) {
            Some(pass) => pass.1 += time,
            None => passes.push((name, time)),
        }
    }

    pub fn report(&self, file: &str) -> String {
        self.stages.iter().fold(
            format!("Time spent on {file}:\n"),
            |mut text, (name, time)| {
                let _ = writeln!(text, "  {name:<32}{:>10.1} ms", time.as_secs_f64() * 1000.0);
                text
            },
        )
    }
}
