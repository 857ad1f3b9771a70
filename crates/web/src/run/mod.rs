//! A program that is being run or stepped. It runs a slice at a time, so that the page can always pause it or press a key.

mod console;
mod devices;

use std::cell::Cell;
use std::collections::VecDeque;

use quad_debugger::{Debugger, Detail, Journey, Motion, Picture, Progress};
use quad_hack::run::Key;
use quad_inspect::page::Tape;
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::console::Console;
use self::devices::Devices;
use crate::Clock;

/// The real time that one slice may take. All times are in milliseconds.
const SLICE: f64 = 15.0;
/// The steps between two looks at the real clock.
const STEPS_A_LOOK: u64 = 4096;
/// How much of its own time a program has to notice a key, before the next change of the keyboard comes anyway.
const KEY_PATIENCE: f64 = 200.0;
const HISTORY_BYTES: usize = 128 << 20;

#[derive(Deserialize)]
#[serde(
    tag = "name",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Command {
    /// Each of these four starts a journey, and takes its first slice.
    Go {
        motion: Way,
        is_backwards: bool,
    },
    Seek {
        clock: u64,
    },
    Origin,
    /// To the start of the next line, if that is near.
    Pause,
    /// Takes the next slice.
    Resume,
    /// Each as a file and a line.
    Breakpoints {
        lines: Vec<(String, u32)>,
    },
    /// Without text, it ends the input.
    Type {
        text: Option<String>,
    },
    /// The key that is down from now on, by its name in key scripts.
    Key {
        key: Option<String>,
    },
    Picture {
        opened: Vec<String>,
    },
    WholeOutput,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "camelCase")]
pub enum Way {
    Step,
    Next,
    Finish,
    Continue,
}

pub trait Run {
    fn obey(&mut self, command: Command) -> Value;
}

pub fn start<S: Devices + 'static>(subject: S, clock: Clock) -> Box<dyn Run> {
    let mut debugger = Debugger::new(subject);
    debugger.limit_history(HISTORY_BYTES);
    Box::new(Running {
        debugger,
        journey: None,
        clock,
        wake_at: 0.0,
        played: 0.0,
        keys: VecDeque::new(),
        key_changed_at: (0, f64::MIN),
        warnings: String::new(),
        sent_screen: Vec::new(),
        sent_output: None,
    })
}

struct Running<S: Devices> {
    debugger: Debugger<S>,
    journey: Option<Journey>,
    clock: Clock,
    /// The real time that the program has come to. It rests until then.
    wake_at: f64,
    /// All the time that it has run for, on its own clock.
    played: f64,
    /// The changes of the keyboard that it has yet to get.
    keys: VecDeque<Key>,
    /// The count of polls, and `played`, at the last of them.
    key_changed_at: (u64, f64),
    warnings: String,
    /// What the page has, so that it need not be sent again.
    sent_screen: Vec<i16>,
    sent_output: Option<usize>,
}

impl<S: Devices> Run for Running<S> {
    fn obey(&mut self, command: Command) -> Value {
        match command {
            Command::Go {
                motion,
                is_backwards,
            } => {
                let motion = match motion {
                    Way::Step => Motion::Step,
                    Way::Next => Motion::Next,
                    Way::Finish => Motion::Finish,
                    Way::Continue => Motion::Continue,
                };
                self.journey = Some(self.debugger.begin(motion, is_backwards));
            }
            Command::Seek { clock } => self.journey = Some(self.debugger.begin_at(clock)),
            Command::Origin => self.journey = self.debugger.begin_at_cause(),
            Command::Pause => return self.pause(),
            Command::Resume => {}
            Command::Breakpoints { lines } => {
                let lines = Vec::from_iter(lines.iter().map(|(file, line)| (&**file, *line)));
                self.debugger.break_at(&lines);
                return Value::Null;
            }
            Command::Type { text } => {
                self.debugger.subject_mut().type_text(text);
                return Value::Null;
            }
            Command::Key { key } => {
                self.keys
                    .push_back(key.and_then(|name| Key::named(&name)).unwrap_or(Key::NONE));
                return Value::Null;
            }
            Command::Picture { opened } => return self.picture(opened),
            Command::WholeOutput => {
                return String::from_utf8_lossy(self.debugger.subject().output()).into();
            }
        }
        let progress = self.take_slice();
        self.state(progress)
    }
}

impl<S: Devices> Running<S> {
    fn pause(&mut self) -> Value {
        self.journey = Some(self.debugger.begin(Motion::Step, false));
        self.wake_at = 0.0;
        self.take_slice();
        self.journey = None;
        self.state(Progress::Arrived)
    }

    /// Fast typing must not slip past a program between two of its looks at the keyboard.
    fn press_next_key(&mut self) {
        let subject = self.debugger.subject_mut();
        let (polls, played) = self.key_changed_at;
        if (subject.polls() > polls || self.played > played + KEY_PATIENCE)
            && let Some(key) = self.keys.pop_front()
        {
            subject.press(key);
            self.key_changed_at = (subject.polls(), self.played);
        }
    }

    fn take_slice(&mut self) -> Progress {
        self.press_next_key();
        let Some(journey) = &mut self.journey else {
            return Progress::Arrived;
        };
        let now = (self.clock)();
        let is_timed = journey.is_forwards();
        if !is_timed {
            self.wake_at = 0.0;
        } else if self.wake_at > now {
            return Progress::UnderWay;
        }
        // A program that has fallen far behind does not race to catch up.
        self.wake_at = self.wake_at.max(now - 4.0 * S::LEAD);
        let allowed = now + S::LEAD - self.wake_at;
        let started_at = self.debugger.subject_mut().start_slice();
        let last_look = Cell::new(self.debugger.subject().clock());
        let progress = self.debugger.travel(journey, &|subject| {
            if is_timed && subject.time() - started_at > allowed {
                return true;
            }
            if subject.clock().abs_diff(last_look.get()) < STEPS_A_LOOK {
                return false;
            }
            last_look.set(subject.clock());
            (self.clock)() > now + SLICE
        });
        if is_timed {
            let used = self.debugger.subject().time() - started_at;
            self.played += used;
            self.wake_at = if S::LEAD > 0.0 {
                self.wake_at
            } else {
                (self.clock)()
            } + used;
        }
        if matches!(progress, Progress::Arrived | Progress::AtBreakpoint) {
            self.journey = None;
        }
        progress
    }

    fn state(&mut self, progress: Progress) -> Value {
        self.warnings += &self.debugger.subject_mut().flush();
        let subject = self.debugger.subject();
        let (start, furthest) = self.debugger.extent();
        let mut state = json!({
            "progress": match progress {
                Progress::UnderWay => "underWay",
                Progress::Waiting => "waiting",
                Progress::Arrived => "arrived",
                Progress::AtBreakpoint => "atBreakpoint",
            },
            "rest": (self.wake_at - (self.clock)()).max(0.0),
            "clock": subject.clock(),
            "start": start,
            "furthest": furthest,
            "played": self.played,
            "ending": subject.ending().map(|ending| self.warnings.clone() + &ending),
            "isFault": subject.has_failed(),
            "hasCause": subject.culprit().is_some(),
        });
        if let Some(screen) = subject.screen()
            && screen != self.sent_screen
        {
            self.sent_screen = screen.into();
            state["screen"] = json!(screen);
        }
        let output = subject.output();
        if self.sent_output.replace(output.len()) != Some(output.len()) {
            let (hidden, shown) = console::split_off_end(output);
            state["output"] = json!({ "text": String::from_utf8_lossy(shown), "hidden": hidden });
        }
        state
    }

    fn picture(&self, opened: Vec<String>) -> Value {
        let subject = self.debugger.subject();
        let detail = Detail {
            paths: opened.into_iter().collect(),
            spare_scalars: 0,
        };
        let mut tape = Tape::default();
        let mut picture = tape.add(Picture::of(subject, &detail));
        picture["cells"] = tape.into_cells();
        if subject.screen().is_some() {
            let registers = subject.registers().into_iter();
            picture["registers"] = registers
                .map(|(name, value)| json!([name, value as i64]))
                .collect();
        }
        picture
    }
}
