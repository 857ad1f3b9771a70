//! What a page needs of a machine besides what the debugger does: its time, and its terminal or its screen and keyboard.

use quad_debugger::{C, Hack, Source, Subject};
use quad_hack::Screen;
use quad_hack::emulator::Machine;
use quad_hack::run::Key;

use super::Console;

pub trait Devices: Subject {
    /// How far its own time may run ahead of real time, in milliseconds. It is zero if only sleeping takes time.
    const LEAD: f64;

    /// Its own time in milliseconds. Only differences within a slice that goes forwards have a meaning.
    fn time(&self) -> f64;

    /// Gives the time.
    fn start_slice(&mut self) -> f64 {
        self.time()
    }

    /// What it has printed up to its present step.
    fn output(&self) -> &[u8] {
        &[]
    }

    fn type_text(&mut self, _: Option<String>) {}

    fn screen(&self) -> Option<&[i16]> {
        None
    }

    fn press(&mut self, _: Key) {}

    /// How often it has read the keyboard.
    fn polls(&self) -> u64 {
        0
    }
}

impl Devices for C<Console> {
    const LEAD: f64 = 0.0;

    fn time(&self) -> f64 {
        self.journal.host.sleep
    }

    fn start_slice(&mut self) -> f64 {
        self.journal.host.sleep = 0.0;
        0.0
    }

    fn output(&self) -> &[u8] {
        self.journal.host.output_before(self.machine.requests())
    }

    fn type_text(&mut self, text: Option<String>) {
        self.journal.host.type_text(text);
    }
}

impl<S: Source> Devices for Hack<'_, S> {
    /// About a frame.
    const LEAD: f64 = 16.0;

    fn time(&self) -> f64 {
        let machine = self.replay.machine();
        let seconds = machine.steps() as f64 / machine.steps_per_second() as f64;
        1000.0 * (seconds + self.replay.waited().as_secs_f64())
    }

    fn screen(&self) -> Option<&[i16]> {
        Some(Screen::of(self.replay.machine().ram()).words())
    }

    fn press(&mut self, key: Key) {
        self.replay.keyboard.live = key;
    }

    fn polls(&self) -> u64 {
        self.replay.polls()
    }
}
