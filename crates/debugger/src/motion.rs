//! Runs to the next place that is worth stopping at, or back to the last.
//!
//! One test serves both ways. Going back, each stretch between two checkpoints is run forward, the latest first, and the
//! last place in it that passes is the answer. A change of a watched value is seen just after it, but going back the
//! stop is just before it, on the line that makes it.

use std::path::Path;

use quad_vm::Datum;

use crate::expression::evaluate;
use crate::history::History;
use crate::subject::{Event, Subject};

#[derive(Clone, PartialEq)]
pub enum Trigger {
    Line {
        file: String,
        line: u32,
    },
    Function(String),
    /// `depth` is that of the call whose variable it is, or zero.
    Memory {
        address: u64,
        size: u64,
        depth: usize,
    },
    Expression(String),
    Life(u64),
}

#[derive(Clone)]
pub struct Breakpoint {
    pub number: u32,
    pub trigger: Trigger,
    /// As the user wrote them.
    pub text: String,
    pub condition: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// The start of a line, in a call that is no deeper than this.
    Line(usize),
    /// Any place outside the call at this depth.
    Outside(usize),
    Breakpoint,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Arrived,
    /// With its position in the list.
    Hit(usize),
    Changed(usize),
    /// The call whose variable was watched is not under way.
    OutOfScope(usize),
    Ended,
    Start,
    Waiting,
    Interrupted,
}

/// What a watchpoint compares.
#[derive(PartialEq, Default)]
struct Sight(Vec<Option<Datum>>, String);

/// How far a search backwards has come, so that it can go on after an interruption.
pub struct Retreat {
    origin: u64,
    /// All from here to the origin has been searched.
    end: u64,
    /// A change was seen before any point of its stretch, so the stop is the last point of an earlier one.
    pending: Option<Stop>,
}

impl Retreat {
    pub fn from(origin: u64) -> Retreat {
        Retreat {
            origin,
            end: origin,
            pending: None,
        }
    }
}

/// Before it asks whether it is interrupted, a search that has nothing to look for takes at most so many steps.
const STRIDE: u64 = 1 << 14;

pub struct Search<'a, S> {
    pub goal: Goal,
    pub breakpoints: &'a [Breakpoint],
    pub is_interrupted: &'a dyn Fn(&S) -> bool,
}

fn look<S: Subject>(subject: &S, trigger: &Trigger, sight: &mut Sight) {
    sight.0.clear();
    match *trigger {
        Trigger::Memory { address, size, .. } => {
            let piece = if S::UNIT_BITS == 8 { 16 } else { 1 };
            sight.0.extend((0..size).step_by(piece).map(|offset| {
                subject.read(
                    address.wrapping_add(offset),
                    (size - offset).min(piece as u64),
                )
            }));
        }
        Trigger::Expression(ref text) => {
            sight.1 = evaluate(subject, 0, text)
                .and_then(|value| value.text(subject))
                .unwrap_or_default()
        }
        Trigger::Life(object) => sight
            .0
            .push(Some(Datum::defined(subject.is_alive(object).into()))),
        Trigger::Line { .. } | Trigger::Function(_) => {}
    }
}

pub fn is_same_file(whole: &str, given: &str) -> bool {
    Path::new(whole).ends_with(given)
}

impl Breakpoint {
    /// One that no command names.
    pub fn unnumbered(trigger: Trigger) -> Breakpoint {
        Breakpoint {
            number: 0,
            trigger,
            text: String::new(),
            condition: None,
        }
    }

    fn is_hit<S: Subject>(&self, subject: &S, is_first: bool) -> bool {
        let is_here = match &self.trigger {
            Trigger::Line { file, line } => {
                subject.line() == *line
                    && subject
                        .frame(0)
                        .and_then(|(.., location)| location.file_and_line())
                        .is_some_and(|(own, _)| own == file)
            }
            Trigger::Function(name) => {
                is_first && subject.frame(0).is_some_and(|(own, ..)| own == *name)
            }
            _ => false,
        };
        is_here && self.holds(subject)
    }

    /// A condition that cannot be worked out stops the program, as in gdb.
    fn holds<S: Subject>(&self, subject: &S) -> bool {
        self.condition.as_ref().is_none_or(|text| {
            evaluate(subject, 0, text)
                .and_then(|value| value.is_true(subject))
                .unwrap_or(true)
        })
    }
}

/// The watched values, as they were last seen.
struct Watch {
    sights: Vec<Sight>,
    spare: Sight,
}

impl<S: Subject> Search<'_, S> {
    fn watch(&self, subject: &S) -> Watch {
        let mut sights = Vec::from_iter(self.breakpoints.iter().map(|_| Sight::default()));
        for (breakpoint, sight) in self.breakpoints.iter().zip(&mut sights) {
            look(subject, &breakpoint.trigger, sight);
        }
        Watch {
            sights,
            spare: Sight::default(),
        }
    }

    /// The first watchpoint whose value has changed.
    fn change(&self, subject: &S, watch: &mut Watch) -> Option<Stop> {
        let mut stop = None;
        for (position, breakpoint) in self.breakpoints.iter().enumerate() {
            if matches!(
                breakpoint.trigger,
                Trigger::Line { .. } | Trigger::Function(_)
            ) {
                continue;
            }
            watch.spare.1.clear();
            look(subject, &breakpoint.trigger, &mut watch.spare);
            std::mem::swap(&mut watch.spare, &mut watch.sights[position]);
            if watch.spare != watch.sights[position] && breakpoint.holds(subject) {
                stop = stop.or(Some(Stop::Changed(position)));
            }
        }
        stop
    }

    fn out_of_scope(&self, subject: &S) -> Option<Stop> {
        let has_left = |breakpoint: &Breakpoint| match breakpoint.trigger {
            Trigger::Memory { depth, .. } => depth > 0 && subject.depth() < depth,
            _ => false,
        };
        self.breakpoints
            .iter()
            .position(has_left)
            .map(Stop::OutOfScope)
    }

    fn arrival(&self, subject: &S, event: Event) -> Option<Stop> {
        if let Event::Line { is_first } = event
            && let Some(position) = self
                .breakpoints
                .iter()
                .position(|breakpoint| breakpoint.is_hit(subject, is_first))
        {
            return Some(Stop::Hit(position));
        }
        let has_arrived = match (self.goal, event) {
            (Goal::Line(depth), Event::Line { .. }) => subject.depth() <= depth,
            (Goal::Outside(depth), Event::Line { .. } | Event::Within) => subject.depth() < depth,
            _ => false,
        };
        has_arrived.then_some(Stop::Arrived)
    }

    fn is_aimless(&self) -> bool {
        self.goal == Goal::Breakpoint && self.breakpoints.is_empty()
    }

    pub fn forwards(&self, history: &mut History<S>) -> Stop {
        let mut watch = self.watch(&history.subject);
        loop {
            let event = if self.is_aimless() {
                history.hurry(history.subject.clock() + STRIDE)
            } else {
                history.advance(history.subject.clock() + STRIDE)
            };
            let subject = &history.subject;
            let stop = match event {
                Event::Ended => Some(Stop::Ended),
                Event::Waiting => Some(Stop::Waiting),
                Event::Between => None,
                _ => self
                    .out_of_scope(subject)
                    .or_else(|| self.change(subject, &mut watch))
                    .or_else(|| self.arrival(subject, event)),
            };
            if let Some(stop) = stop {
                return stop;
            }
            if (self.is_interrupted)(subject) {
                return Stop::Interrupted;
            }
        }
    }

    pub fn backwards(&self, history: &mut History<S>, retreat: &mut Retreat) -> Stop {
        if self.is_aimless() {
            retreat.end = history.start();
        }
        while retreat.end > history.start() {
            while !history.is_near(retreat.end - 1) {
                history.head_for(retreat.end - 1);
                if (self.is_interrupted)(&history.subject) {
                    return Stop::Interrupted;
                }
            }
            let start = history.rewind(retreat.end - 1);
            let (found, last_point) = self.last_stop(history, retreat.end, retreat.origin);
            let found = match retreat.pending {
                Some(stop) => Some((last_point, stop)),
                None => found,
            };
            if let Some((Some(clock), stop)) = found {
                history.go_to(clock);
                return stop;
            }
            retreat.pending = found.map(|(_, stop)| stop);
            retreat.end = start;
            if (self.is_interrupted)(&history.subject) {
                history.go_to(start);
                return Stop::Interrupted;
            }
        }
        history.go_to(retreat.end);
        retreat.pending.unwrap_or(Stop::Start)
    }

    /// Runs to `end`. Gives the last stop before `origin` with its clock, and the clock of the last point of any kind.
    fn last_stop(
        &self,
        history: &mut History<S>,
        end: u64,
        origin: u64,
    ) -> (Option<(Option<u64>, Stop)>, Option<u64>) {
        let mut watch = self.watch(&history.subject);
        let mut found = None;
        let mut last_point = None;
        while history.subject.clock() < end {
            let event = history.advance(end);
            let subject = &history.subject;
            if let Some(stop) = self.change(subject, &mut watch) {
                found = Some((last_point, stop));
            }
            if matches!(event, Event::Ended | Event::Waiting) {
                break;
            }
            if event != Event::Between && subject.clock() < origin {
                last_point = Some(subject.clock());
                if let Some(stop) = self
                    .arrival(subject, event)
                    .or_else(|| self.out_of_scope(subject))
                {
                    found = Some((last_point, stop));
                }
            }
        }
        (found, last_point)
    }
}
