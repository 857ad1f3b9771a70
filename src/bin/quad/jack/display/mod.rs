//! Plays a program in real time, in a window or in the terminal.

mod picture;
mod terminal;
mod window;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use quad_driver::Interrupts;
use quad_hack::Screen;
use quad_hack::run::{End, Key, Run};

use self::terminal::Terminal;
use self::window::Window;

const FRAME: Duration = Duration::from_micros(16_667);
/// The least of the program's own time that is run between two looks at the real clock.
const SHORTEST_SLICE: Duration = Duration::from_nanos(100);
/// How long a key waits for a program that is not reading the keyboard.
const KEY_PATIENCE: Duration = Duration::from_millis(200);

pub enum Display {
    Window(Box<Window>),
    Terminal,
}

impl Display {
    pub fn open(title: &str, may_use_terminal: bool) -> Option<Display> {
        if let Some(window) = Window::open(title) {
            return Some(Display::Window(Box::new(window)));
        }
        if may_use_terminal && Terminal::is_available() {
            return Some(Display::Terminal);
        }
        None
    }
}

trait Surface {
    /// Adds each change of the key that is down. Returns false once the user has asked to leave.
    fn read_keys(&mut self, changes: &mut VecDeque<Key>) -> bool;
    /// `ending` says how the program ended, once it has.
    fn draw(&mut self, screen: Screen, ending: Option<&str>);
}

pub fn play(display: Display, run: &mut Run, speed: f64, interrupts: &Interrupts) -> End {
    match display {
        Display::Window(mut window) => play_on(&mut *window, run, speed),
        Display::Terminal => interrupts.postponed_during(|| match Terminal::enter() {
            Ok(mut terminal) => play_on(&mut terminal, run, speed),
            Err(error) => error.into(),
        }),
    }
}

fn play_on(surface: &mut dyn Surface, run: &mut Run, speed: f64) -> End {
    let mut changes = VecDeque::new();
    let mut changed_at = Instant::now();
    let mut polls_at_change = 0;
    // When this frame ends: in real time, and on the program's clock.
    let mut due = Instant::now();
    let mut deadline = Duration::ZERO;
    let mut end = None;
    let mut slice = SHORTEST_SLICE;
    while surface.read_keys(&mut changes) {
        // Fast typing must not slip past a program between two of its looks at the keyboard.
        if (run.polls() > polls_at_change || changed_at.elapsed() > KEY_PATIENCE)
            && let Some(key) = changes.pop_front()
        {
            run.keyboard.live = key;
            changed_at = Instant::now();
            polls_at_change = run.polls();
        }
        due = (due + FRAME).max(Instant::now() + FRAME / 2);
        deadline += FRAME.mul_f64(speed);
        while end.is_none() && run.clock() < deadline {
            let started = Instant::now();
            end = run.until(deadline.min(run.clock() + slice));
            slice = next_slice(slice, started.elapsed());
            if Instant::now() > due {
                deadline = deadline.min(run.clock());
            }
        }
        // The last picture stays up, unless the run was meant to be unattended.
        let ending = match &end {
            None => None,
            Some(End::Halted) => Some("the program has ended"),
            Some(End::Fault(diagnostic)) => Some(&*diagnostic.message),
            Some(_) => break,
        };
        surface.draw(run.screen(), ending);
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
    }
    end.unwrap_or(End::Quit)
}

/// A machine made of gates may be far slower than the program's clock. Running it in slices that take a small part of a
/// frame keeps the picture and the keys alive all the same.
fn next_slice(slice: Duration, time_taken: Duration) -> Duration {
    if time_taken > FRAME / 4 {
        (slice / 2).max(SHORTEST_SLICE)
    } else if time_taken < FRAME / 16 {
        (slice + slice / 8).min(FRAME / 16)
    } else {
        slice
    }
}

/// As in the course's emulators, letters are always capitals.
fn key_for(character: char) -> Option<Key> {
    match character.to_ascii_uppercase() {
        typed @ (' '..='~' | '\n') => Key::typed(typed as u8),
        _ => None,
    }
}
