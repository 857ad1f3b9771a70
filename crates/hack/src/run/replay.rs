//! Runs a program a few steps at a time, for a debugger that may put the machine back.
//!
//! Only steps that were never taken before reach the keyboard and the transcript. The others get the keys that they got then.

use std::io::{self, Write};
use std::time::Duration;

use quad_base::Session;

use super::transcript::Transcript;
use super::{End, Keyboard};
use crate::Service;
use crate::emulator::{Fault, Machine, Stop};
use crate::memory::KEYBOARD;

/// A program that reads the keyboard so often in a row after the input has ended is taken to be waiting for a key.
const MOST_IDLE_POLLS: u32 = 100_000;

pub struct Replay<'a, M> {
    session: &'a Session,
    machine: M,
    pub keyboard: Keyboard,
    transcript: Transcript<'a>,
    /// How many steps have ever been taken.
    frontier: u64,
    /// Each change of the key, with its step.
    keys: Vec<(u64, i16)>,
    idle_polls: u32,
    stop: Option<Stop>,
    /// All the time that was asked of `Sys.wait`, in steps that were taken again too.
    waited: Duration,
    polls: u64,
}

impl<'a, M: Machine> Replay<'a, M> {
    pub fn new(
        session: &'a Session,
        machine: M,
        keyboard: Keyboard,
        text: &'a mut dyn Write,
    ) -> Self {
        Replay {
            session,
            machine,
            keyboard,
            transcript: Transcript::new(Some(text)),
            frontier: 0,
            keys: vec![(0, 0)],
            idle_polls: 0,
            stop: None,
            waited: Duration::ZERO,
            polls: 0,
        }
    }

    pub fn machine(&self) -> &M {
        &self.machine
    }

    /// The machine must be an earlier copy of this one.
    pub fn restore(&mut self, machine: M) {
        self.machine = machine;
        self.stop = None;
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.transcript.flush()
    }

    pub fn fault(&self) -> Option<Fault> {
        match self.stop? {
            Stop::Fault(fault) => Some(fault),
            Stop::Service(Service::Error, code) => Some(Fault::Reported(code)),
            _ => None,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.stop.is_some()
    }

    pub fn end(&self) -> Option<End> {
        self.stop?;
        Some(self.fault().map_or(End::Halted, |fault| {
            End::Fault(self.machine.explain(self.session, fault))
        }))
    }

    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// How often the keyboard has really been read.
    pub fn polls(&self) -> u64 {
        self.polls
    }

    /// Takes at most `most` steps, and none after a read of the keyboard or a call of the OS. Gives false if the program
    /// has ended.
    pub fn run(&mut self, most: u64) -> bool {
        let mut stop = self.machine.run(most);
        if stop == Stop::WillPoll {
            let steps = self.machine.steps();
            let is_new = steps >= self.frontier;
            if is_new {
                self.press_key(steps);
            }
            self.machine.ram_mut()[KEYBOARD] =
                self.keys[self.keys.partition_point(|&(step, _)| step <= steps) - 1].1;
            stop = if is_new && self.idle_polls >= MOST_IDLE_POLLS {
                Stop::Fault(Fault::InputEnded)
            } else {
                self.machine.run(1)
            };
        }
        let is_new = self.machine.steps() > self.frontier;
        self.frontier = self.frontier.max(self.machine.steps());
        if let Stop::Service(Service::Wait, time) = stop {
            self.waited += Duration::from_millis(time.max(0) as u64);
        }
        match stop {
            Stop::Halted | Stop::Fault(_) | Stop::Service(Service::Halt | Service::Error, _) => {
                self.stop = Some(stop)
            }
            Stop::Polled if is_new => {
                self.polls += 1;
                self.keyboard.polled();
                self.idle_polls += u32::from(self.keyboard.is_starved());
            }
            Stop::Service(Service::Wait, _) if is_new => self.keyboard.program_acted(),
            Stop::Service(service, argument) if is_new => {
                self.keyboard.program_acted();
                // A stream that fails here fails again at the next flush.
                let _ = self.transcript.record(service, argument);
            }
            _ => {}
        }
        self.stop.is_none()
    }

    fn press_key(&mut self, step: u64) {
        self.keyboard.advance(Duration::ZERO);
        self.keyboard.will_poll(&self.machine);
        let key = self.keyboard.key();
        if self.keys.last().is_some_and(|&(_, last)| last != key) {
            self.keys.push((step, key));
        }
    }
}
