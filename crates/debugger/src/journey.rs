//! Motions that can be broken off and taken up again, for a caller that must not be kept waiting.

use crate::Debugger;
use crate::motion::{Breakpoint, Goal, Retreat, Search, Stop, Trigger};
use crate::subject::Subject;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    Step,
    Next,
    Finish,
    Continue,
}

impl Motion {
    /// `depth` is that of the call that it starts from.
    pub(crate) fn goal(self, depth: usize) -> Goal {
        match self {
            Motion::Next if depth > 0 => Goal::Line(depth),
            Motion::Step | Motion::Next => Goal::Line(usize::MAX),
            Motion::Finish => Goal::Outside(depth),
            Motion::Continue => Goal::Breakpoint,
        }
    }
}

/// A motion that is under way.
pub struct Journey {
    /// A moment of the run to go to first.
    clock: Option<u64>,
    /// What to search for from there.
    goal: Option<Goal>,
    retreat: Option<Retreat>,
    /// What it stops at, in place of the debugger's breakpoints.
    breakpoints: Option<Vec<Breakpoint>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// It was broken off, and can go on.
    UnderWay,
    /// It can go on once the program has input.
    Waiting,
    Arrived,
    AtBreakpoint,
}

impl Journey {
    pub fn is_forwards(&self) -> bool {
        self.retreat.is_none() && self.clock.is_none()
    }
}

impl<S: Subject> Debugger<S> {
    /// The clock at the first line, and the furthest that the program has come.
    pub fn extent(&self) -> (u64, u64) {
        (self.history.start(), self.history.furthest())
    }

    pub fn limit_history(&mut self, bytes: usize) {
        self.history.budget = bytes;
    }

    /// Replaces all breakpoints. A line that has no code stands for the next that has, if there is one.
    pub fn break_at(&mut self, lines: &[(&str, u32)]) {
        let place =
            |(file, line): &(&str, u32)| self.place_to_break(&format!("{file}:{line}")).ok();
        let triggers: Vec<Trigger> = lines.iter().filter_map(place).collect();
        self.breakpoints = triggers.into_iter().map(Breakpoint::unnumbered).collect();
    }

    pub fn begin(&self, motion: Motion, is_backwards: bool) -> Journey {
        let subject = self.subject();
        let can_move = is_backwards || subject.ending().is_none();
        Journey {
            clock: None,
            goal: can_move.then(|| motion.goal(subject.depth())),
            retreat: is_backwards.then(|| Retreat::from(subject.clock())),
            breakpoints: None,
        }
    }

    /// To the first line that starts after `clock`, or to an end of the run so far.
    pub fn begin_at(&self, clock: u64) -> Journey {
        let (start, furthest) = self.extent();
        let is_inside = start < clock && clock < furthest;
        Journey {
            clock: Some(clock.clamp(start, furthest)),
            goal: is_inside.then_some(Goal::Line(usize::MAX)),
            retreat: None,
            breakpoints: Some(Vec::new()),
        }
    }

    /// Back to the cause of the fault, if it has one.
    pub fn begin_at_cause(&self) -> Option<Journey> {
        Some(Journey {
            breakpoints: Some(vec![Breakpoint::unnumbered(self.cause()?)]),
            ..self.begin(Motion::Continue, true)
        })
    }

    /// Goes on until the journey ends or `is_interrupted`, which is asked often, says so.
    pub fn travel(
        &mut self,
        journey: &mut Journey,
        is_interrupted: &dyn Fn(&S) -> bool,
    ) -> Progress {
        while let Some(clock) = journey.clock {
            if self.history.head_for(clock) {
                journey.clock = None;
            } else if is_interrupted(self.subject()) {
                return Progress::UnderWay;
            }
        }
        let Some(goal) = journey.goal else {
            return Progress::Arrived;
        };
        let search = Search {
            goal,
            breakpoints: journey.breakpoints.as_deref().unwrap_or(&self.breakpoints),
            is_interrupted,
        };
        let stop = match &mut journey.retreat {
            Some(retreat) => search.backwards(&mut self.history, retreat),
            None => search.forwards(&mut self.history),
        };
        match stop {
            Stop::Interrupted => Progress::UnderWay,
            Stop::Waiting => Progress::Waiting,
            Stop::Hit(_) => Progress::AtBreakpoint,
            _ => Progress::Arrived,
        }
    }
}
