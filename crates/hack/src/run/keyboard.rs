//! Decides which key is down.
//!
//! The Hack keyboard has no buffer: a key that is pressed while the program looks elsewhere is lost. So typed keys
//! wait for the program. Each stays down until the program has seen it, and then up for as many reads.

use std::collections::VecDeque;
use std::time::Duration;

use super::Key;
use super::key_script::{Action, KeyScript};
use super::stroke::Stroke;
use crate::emulator::Machine;

/// A stream of typed text, such as standard input.
pub trait Typing {
    /// The next byte, if one is at hand.
    fn next(&mut self) -> Option<u8>;
    /// Waits for a byte to be at hand. Returns false if the stream has ended.
    fn wait(&mut self) -> bool;
}

impl Typing for VecDeque<u8> {
    fn next(&mut self) -> Option<u8> {
        self.pop_front()
    }

    fn wait(&mut self) -> bool {
        !self.is_empty()
    }
}

enum State {
    Idle,
    Down(Stroke),
    /// Until the program has read the keyboard this many more times.
    Up(u32),
    Until(Key, Duration),
}

pub struct Keyboard {
    script: VecDeque<Action>,
    state: State,
    /// Read once the script has ended. Without it, a person is at the keyboard.
    typing: Option<Box<dyn Typing>>,
    /// What that person is holding down.
    pub live: Key,
    is_starved: bool,
}

impl Keyboard {
    pub fn new(script: KeyScript, typing: Option<Box<dyn Typing>>) -> Keyboard {
        Keyboard {
            script: script.actions.into(),
            state: State::Idle,
            typing,
            live: Key::NONE,
            is_starved: false,
        }
    }

    pub(super) fn key(&self) -> i16 {
        match self.state {
            State::Down(Stroke { key, .. }) | State::Until(key, _) if key != Key::NONE => key.0,
            _ => self.live.0,
        }
    }

    /// Plays the script up to `now`. Returns the time of the next change, or `None` if the script says to quit.
    pub(super) fn advance(&mut self, now: Duration) -> Option<Duration> {
        loop {
            let start = match self.state {
                State::Until(_, end) if end > now => return Some(end),
                State::Until(_, end) => end,
                State::Down(_) | State::Up(_) => return Some(Duration::MAX),
                State::Idle => now,
            };
            self.state = match self.script.pop_front() {
                Some(Action::Quit) => return None,
                Some(Action::Hold(key, time)) => State::Until(key, start + time),
                Some(Action::Press(key)) => State::Down(Stroke::new(key)),
                None => {
                    self.state = State::Idle;
                    return Some(Duration::MAX);
                }
            };
        }
    }

    /// The program is about to read the keyboard.
    pub(super) fn will_poll(&mut self, machine: &dyn Machine) {
        if let State::Down(stroke) = &mut self.state
            && !stroke.lasts(machine)
        {
            self.state = State::Up(stroke.reads);
        }
    }

    /// The program has waited or printed.
    pub(super) fn program_acted(&mut self) {
        if let State::Down(stroke) = &mut self.state {
            stroke.program_acted();
        }
    }

    /// The program has read the keyboard.
    pub(super) fn polled(&mut self) {
        match self.state {
            State::Up(reads @ 2..) => self.state = State::Up(reads - 1),
            State::Up(_) => self.state = State::Idle,
            State::Idle if self.script.is_empty() => {
                let Some(typing) = &mut self.typing else {
                    return;
                };
                let key = std::iter::from_fn(|| typing.next()).find_map(Key::typed);
                self.is_starved = key.is_none();
                self.script.extend(key.map(Action::Press));
            }
            State::Idle | State::Down(_) | State::Until(..) => {}
        }
    }

    pub(super) fn is_live(&self) -> bool {
        self.typing.is_none()
    }

    /// Whether the program has read the keyboard since the typed text ran dry.
    pub(super) fn is_starved(&self) -> bool {
        self.is_starved
    }

    /// Waits, if need be, until a key is on its way. Returns false if none ever will be.
    pub(super) fn wait_for_more(&mut self) -> bool {
        !self.is_starved || self.typing.as_mut().is_none_or(|typing| typing.wait())
    }
}
