//! Stopping the program, and saying where it was.

use std::sync::atomic::Ordering;

use super::Cpu;
use crate::Ending;
use crate::bytecode::Cell;
use crate::image::FunctionId;
use crate::memory::{Pointer, Violation};
use crate::report::{Attempt, Kind, Narrator, Place, Report};

/// Where the latest undefined value was read from.
#[derive(Debug, Clone, Copy)]
pub enum Suspect {
    Cell(FunctionId, Cell),
    Byte(Pointer),
}

impl Cpu {
    pub fn narrator(&self) -> Narrator<'_> {
        Narrator {
            image: self.image,
            memory: &self.memory,
        }
    }

    /// Stops the program, unless faults of this kind are allowed.
    #[cold]
    pub fn fault(&mut self, kind: Kind, report: impl FnOnce(Narrator) -> Report) {
        if !self.process.allows(kind) {
            self.halt(report(self.narrator()));
        }
    }

    /// The same, for a report that needs no narrator.
    #[cold]
    pub fn raise(&mut self, report: Report) {
        if !report.kind.is_some_and(|kind| self.process.allows(kind)) {
            self.halt(report);
        }
    }

    /// Stops the program at a fault after which it cannot go on.
    #[cold]
    pub(super) fn halt(&mut self, report: Report) -> ! {
        let report = self.located(report);
        self.finish(Ending::Faulted(report))
    }

    #[cold]
    pub(super) fn missing_return(&mut self, function: FunctionId, end: Place) {
        let message = format!(
            "the result of '{}' is used, but it returned none",
            self.image.function_name(function)
        );
        self.raise(Report::fault(Kind::MissingReturn, message).with_note(end, "it ended here"));
    }

    #[cold]
    pub fn violation(&mut self, violation: Violation, attempt: Attempt) {
        match (violation, attempt.agent) {
            (Violation::UndefinedPointer, None) => {
                self.uninitialized(&format!("the address of this {}", attempt.action()))
            }
            _ => self.fault(
                self.narrator().kind_of(violation, attempt.pointer),
                |narrator| narrator.violation(violation, attempt),
            ),
        }
    }

    #[cold]
    pub(super) fn suspect_cell(&mut self, cell: Cell) {
        let function = self.thread.pc.function;
        let mut locals = self
            .image
            .body(function)
            .locals
            .as_slice()
            .iter()
            .filter(|local| local.name != quad_base::Symbol::EMPTY);
        if locals.any(|local| local.extent().overlaps(cell.into())) {
            self.thread.suspect = Some(Suspect::Cell(function, cell));
        }
    }

    /// Reports that `subject` depends on the undefined value that was read last.
    #[cold]
    pub fn uninitialized(&mut self, subject: &str) {
        let suspect = self.thread.suspect;
        self.fault(Kind::Uninitialized, |narrator| {
            let culprit = suspect.and_then(|suspect| match suspect {
                Suspect::Cell(function, cell) => narrator.cell(function, cell),
                Suspect::Byte(pointer) => narrator.byte(pointer),
            });
            let (source, notes) = culprit
                .map(|(name, notes)| (format!(" from {name}"), notes))
                .unwrap_or_default();
            Report::fault(
                Kind::Uninitialized,
                format!("{subject} depends on an uninitialized value{source}"),
            )
            .with_notes(notes)
        });
    }

    /// Ends the run as a native build's would end.
    #[cold]
    pub fn die(&mut self, signal: i32, message: &str) -> ! {
        let report = self.located(Report::error(Place::NONE, message));
        self.finish(Ending::Signalled { signal, report })
    }

    #[cold]
    pub fn refuse(&mut self, what: &str) -> ! {
        let report = self.located(Report::unsupported(Place::NONE, what));
        self.finish(Ending::Refused(report))
    }

    /// Adds the call stack, and points the report at the innermost line that is the user's own.
    pub fn located(&self, report: Report) -> Report {
        let frames: Vec<_> = self.frames().collect();
        let mut places = frames.iter().map(|&(_, pc)| self.image.place_of(pc));

        let place = places
            .clone()
            .find(|&place| self.image.is_users(place))
            .or(places.next())
            .unwrap_or(Place::NONE);
        Report {
            place: if report.place == Place::NONE {
                place
            } else {
                report.place
            },
            stack: self.narrator().call_stack(&frames),
            ..report
        }
    }

    #[cold]
    pub fn finish(&mut self, ending: Ending) -> ! {
        self.process.is_over.store(true, Ordering::SeqCst);
        // SAFETY: this thread has the turn, so the program's others are stopped or waiting.
        #[allow(unsafe_code)]
        unsafe {
            quad_host::process::flush_streams();
        }
        if self.process.settings.watched_lines > 0 {
            self.show_memory();
        }
        self.process.supervisor.finish(ending, self.image)
    }
}
