//! Runs a program on any machine, with a clock, a keyboard and a transcript of its text.
//!
//! The clock is the program's own: steps taken, at the machine's pace, plus the time asked of `Sys.wait`. Nothing here
//! sleeps. A window keeps this clock level with real time, and a headless run lets it race ahead.

mod key;
mod key_script;
mod keyboard;
mod profile;
mod replay;
mod stroke;
mod transcript;

use std::io::Write;
use std::time::Duration;

pub use key::Key;
pub use key_script::KeyScript;
pub use keyboard::{Keyboard, Typing};
use quad_base::{Diagnostic, Listing, Session};
pub use replay::Replay;

use self::profile::Profile;
use self::transcript::Transcript;
use crate::emulator::{Fault, Machine, Stop};
use crate::memory::KEYBOARD;
use crate::{Screen, Service};

/// The longest loop, in steps, that is recognised as making no progress.
const LONGEST_IDLE_LOOP: u64 = 2_000;
/// The most steps between two looks for such a loop.
const IDLE_CHECK_INTERVAL: u64 = 1 << 24;
/// The steps that `Sys.error` is given to show its code on the screen.
const ERROR_DISPLAY_STEPS: u64 = 500_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum End {
    Halted,
    /// The key script said `quit`.
    Quit,
    StepLimit,
    Fault(Diagnostic),
    /// The text or the trace could not be written.
    Unwritable(std::io::ErrorKind),
}

#[derive(Default)]
pub struct Options<'a> {
    pub max_steps: Option<u64>,
    /// Receives the text that the program prints.
    pub text: Option<&'a mut dyn Write>,
    /// Receives a line for each step.
    pub trace: Option<&'a mut dyn Write>,
    pub profile: bool,
}

pub struct Run<'a> {
    session: &'a Session,
    machine: Box<dyn Machine>,
    pub keyboard: Keyboard,
    max_steps: Option<u64>,
    transcript: Transcript<'a>,
    trace: Option<&'a mut dyn Write>,
    profile: Option<Profile>,
    waited: Duration,
    polls: u64,
    /// The step at which to look for a loop that makes no progress.
    idle_check: u64,
}

impl<'a> Run<'a> {
    pub fn new(
        session: &'a Session,
        machine: Box<dyn Machine>,
        keyboard: Keyboard,
        options: Options<'a>,
    ) -> Self {
        Run {
            session,
            machine,
            keyboard,
            max_steps: options.max_steps,
            transcript: Transcript::new(options.text),
            trace: options.trace,
            profile: options.profile.then(Profile::default),
            waited: Duration::ZERO,
            polls: 0,
            idle_check: LONGEST_IDLE_LOOP,
        }
    }

    pub fn machine(&self) -> &dyn Machine {
        &*self.machine
    }

    pub fn screen(&self) -> Screen<'_> {
        Screen::of(self.machine.ram())
    }

    pub fn profile(&self) -> Option<Listing> {
        let profile = self.profile.as_ref()?;
        Some(profile.listing(self.machine.regions(self.session)))
    }

    /// How often the program has read the keyboard.
    pub fn polls(&self) -> u64 {
        self.polls
    }

    pub fn clock(&self) -> Duration {
        let steps = self.machine.steps();
        let pace = self.machine.steps_per_second();
        self.waited + Duration::new(steps / pace, (steps % pace * 1_000_000_000 / pace) as u32)
    }

    pub fn to_end(&mut self) -> End {
        loop {
            if let Some(end) = self.until(self.clock() + Duration::from_secs(3600)) {
                return end;
            }
        }
    }

    /// Runs until the clock reaches `deadline`, or the program ends.
    pub fn until(&mut self, deadline: Duration) -> Option<End> {
        let end = self.advance_to(deadline).err()?;
        match self.flush() {
            Ok(()) => Some(end),
            Err(error) => Some(error.into()),
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.transcript.finish()?;
        match &mut self.trace {
            Some(trace) => trace.flush(),
            None => Ok(()),
        }
    }

    fn advance_to(&mut self, deadline: Duration) -> Result<(), End> {
        loop {
            let now = self.clock();
            let steps = self.machine.steps();
            if now >= deadline {
                return Ok(());
            }
            let change = self.update_keyboard(now)?;
            if steps >= self.idle_check {
                self.check_for_idle_loop()?;
                continue;
            }
            let time = change.min(deadline).saturating_sub(now).as_secs_f64();
            let steps_in_time = (time * self.machine.steps_per_second() as f64) as u64 + 1;
            self.advance(steps_in_time.min(self.idle_check - steps))?;
        }
    }

    /// Returns the time at which the key may next change by itself.
    fn update_keyboard(&mut self, now: Duration) -> Result<Duration, End> {
        let change = self.keyboard.advance(now).ok_or(End::Quit)?;
        self.machine.ram_mut()[KEYBOARD] = self.keyboard.key();
        Ok(change)
    }

    /// Takes at most `steps` steps, and deals with whatever stops the machine.
    fn advance(&mut self, steps: u64) -> Result<(), End> {
        let allowed = self
            .max_steps
            .map_or(u64::MAX, |most| most - self.machine.steps());
        if allowed == 0 {
            return Err(End::StepLimit);
        }
        let stop = if self.trace.is_some() || self.profile.is_some() {
            self.observed_steps(steps.min(allowed))?
        } else {
            self.machine.run(steps.min(allowed))
        };
        if let Stop::Service(..) = stop {
            self.keyboard.program_acted();
        }
        match stop {
            Stop::OutOfSteps => {}
            Stop::WillPoll => {
                self.keyboard.will_poll(&*self.machine);
                self.machine.ram_mut()[KEYBOARD] = self.keyboard.key();
                self.advance(1)?;
            }
            Stop::Halted => return Err(End::Halted),
            Stop::Fault(fault) => return Err(self.fault(fault)),
            Stop::Polled => self.polled()?,
            Stop::Service(Service::Halt, _) => self.idle_check = 0,
            Stop::Service(Service::Wait, time) => {
                self.waited += Duration::from_millis(time.max(0) as u64)
            }
            Stop::Service(Service::Error, code) => {
                let end = self.fault(Fault::Reported(code));
                let last = self.machine.steps() + ERROR_DISPLAY_STEPS;
                while let Stop::Service(..) = self.machine.run(last - self.machine.steps()) {}
                return Err(end);
            }
            Stop::Service(service, argument) => self.transcript.record(service, argument)?,
        }
        Ok(())
    }

    fn observed_steps(&mut self, steps: u64) -> Result<Stop, End> {
        for _ in 0..steps {
            let before = self.machine.steps();
            let pc = self.machine.registers().pc;
            let description = match self.trace {
                Some(_) => self.machine.describe_step(self.session),
                None => None,
            };
            let stop = self.machine.run(1);
            if self.machine.steps() > before {
                if let Some(profile) = &mut self.profile {
                    profile.count(pc);
                }
                if let (Some(trace), Some(description)) = (&mut self.trace, description) {
                    writeln!(trace, "{before:>8}  {description}")?;
                }
            }
            if stop != Stop::OutOfSteps {
                return Ok(stop);
            }
        }
        Ok(Stop::OutOfSteps)
    }

    fn polled(&mut self) -> Result<(), End> {
        self.polls += 1;
        let was_starved = self.keyboard.is_starved();
        self.keyboard.polled();
        if self.keyboard.is_starved() {
            self.transcript.flush()?;
            if !was_starved {
                self.idle_check = 0;
            }
        }
        Ok(())
    }

    fn fault(&self, fault: Fault) -> End {
        End::Fault(self.machine.explain(self.session, fault))
    }

    /// Hack has no instruction that halts. A program has ended if it comes back to the very same state, unless it is
    /// reading the keyboard and a key may yet come.
    fn check_for_idle_loop(&mut self) -> Result<(), End> {
        let steps = self.machine.steps();
        let polls = self.polls;
        self.idle_check = steps + (steps / 4).clamp(8 * LONGEST_IDLE_LOOP, IDLE_CHECK_INTERVAL);
        // The first lap of a loop may still be overwriting what earlier code left in RAM.
        if !(self.returns_to_same_state()? || self.returns_to_same_state()?) {
            return Ok(());
        }
        let wants_key = self.polls > polls;
        if wants_key && self.keyboard.wait_for_more() {
            return Ok(());
        }
        Err(match self.max_steps {
            _ if !wants_key && self.machine.is_parked(self.session) => End::Halted,
            Some(_) => End::StepLimit,
            None if wants_key => self.fault(Fault::InputEnded),
            None => End::Halted,
        })
    }

    fn returns_to_same_state(&mut self) -> Result<bool, End> {
        let registers = self.machine.registers();
        let ram = self.machine.ram().words().to_vec();
        let hidden_state = self.machine.hidden_state();
        let printed = self.transcript.events();
        for _ in 0..LONGEST_IDLE_LOOP {
            let polls = self.polls;
            let waited = self.waited;
            self.advance(1)?;
            // For a person, time must not race ahead.
            if self.waited != waited && self.keyboard.is_live() {
                break;
            }
            if self.polls != polls || self.waited != waited {
                self.update_keyboard(self.clock())?;
            }
            if self.machine.registers() == registers
                && self.machine.ram().words() == ram
                && self.machine.hidden_state() == hidden_state
            {
                return Ok(self.transcript.events() == printed);
            }
        }
        Ok(false)
    }
}

impl From<std::io::Error> for End {
    fn from(error: std::io::Error) -> End {
        End::Unwritable(error.kind())
    }
}
