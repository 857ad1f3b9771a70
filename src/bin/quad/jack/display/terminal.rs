//! The screen and keyboard in the terminal.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::style::{Color, Colors, Print, ResetColor, SetColors};
use crossterm::terminal::{self, Clear, ClearType};
use crossterm::{cursor, execute, queue};
use quad_hack::Screen;
use quad_hack::run::Key;
use quad_jack::Font;

use super::{Surface, key_for, picture};

/// A terminal says when a key is typed, but not when it is let go. So a key stays down for this long.
const HOLD: Duration = Duration::from_millis(90);
/// The same key again after such a time is the terminal repeating it, not a second stroke or pasted text.
const REPEAT: std::ops::Range<Duration> = Duration::from_millis(5)..Duration::from_millis(75);

#[cfg(unix)]
const SIGNALS: &[c_int] = {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    &[SIGHUP, SIGINT, SIGQUIT, SIGTERM]
};
#[cfg(not(unix))]
const SIGNALS: &[c_int] = signal_hook::consts::TERM_SIGNALS;

/// While this exists, the terminal is in raw mode and shows its alternate screen.
pub struct Terminal {
    font: Font,
    /// The signal that has asked Quad to end, or zero.
    signal: Arc<AtomicUsize>,
    held: Option<(Key, Instant)>,
    has_ended: bool,
    /// What is on show.
    size: (u16, u16),
    words: Vec<i16>,
    lines: Vec<String>,
}

impl Terminal {
    pub fn is_available() -> bool {
        io::stdin().is_terminal()
            && io::stdout().is_terminal()
            && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
    }

    pub fn enter() -> io::Result<Terminal> {
        let terminal = Terminal {
            font: Font::of_os(),
            signal: Arc::default(),
            held: None,
            has_ended: false,
            size: (0, 0),
            words: Vec::new(),
            lines: Vec::new(),
        };
        for &signal in SIGNALS {
            signal_hook::flag::register_usize(signal, terminal.signal.clone(), signal as usize)?;
        }
        terminal::enable_raw_mode()?;
        execute!(
            io::stdout(),
            terminal::EnterAlternateScreen,
            terminal::DisableLineWrap,
            cursor::Hide
        )?;
        Ok(terminal)
    }

    /// Returns false if the key ends the run.
    fn press(&mut self, event: KeyEvent, changes: &mut VecDeque<Key>) -> bool {
        let key = match event.code {
            KeyCode::Char('c') if event.modifiers.contains(KeyModifiers::CONTROL) => return false,
            KeyCode::Esc if self.has_ended && self.held.is_none() => return false,
            KeyCode::Char('h') if event.modifiers.contains(KeyModifiers::CONTROL) => {
                Some(Key::BACKSPACE)
            }
            KeyCode::Char(character) => key_for(character),
            KeyCode::Esc => Key::named("escape"),
            KeyCode::F(number) => Key::named(&format!("f{number}")),
            code => Key::named(&format!("{code:?}")),
        };
        let Some(key) = key else { return true };
        match self.held.replace((key, Instant::now())) {
            Some((held, since)) if held == key && REPEAT.contains(&since.elapsed()) => {}
            Some(_) => changes.extend([Key::NONE, key]),
            None => changes.push_back(key),
        }
        true
    }

    fn redraw(&mut self, screen: Screen, ending: Option<&str>) -> io::Result<()> {
        let size = terminal::size()?;
        if size == self.size && screen.words() == self.words && ending.is_some() == self.has_ended {
            return Ok(());
        }
        let mut out = Vec::new();
        if size != self.size {
            self.lines.clear();
            queue!(out, ResetColor, Clear(ClearType::All))?;
        }
        let lines = picture::draw(
            screen,
            &self.font,
            size.0.into(),
            size.1.saturating_sub(1).into(),
        );
        queue!(
            out,
            SetColors(Colors::new(Color::AnsiValue(16), Color::AnsiValue(231)))
        )?;
        for (row, line) in lines
            .iter()
            .enumerate()
            .filter(|&(row, line)| self.lines.get(row) != Some(line))
        {
            queue!(out, cursor::MoveTo(0, row as u16), Print(line))?;
        }
        let status = ending.map_or("Ctrl-C quits".into(), |ending| {
            format!("Esc quits: {ending}")
        });
        let status = status.replace(char::is_control, " ");
        queue!(
            out,
            ResetColor,
            cursor::MoveTo(0, lines.len() as u16),
            Clear(ClearType::CurrentLine),
            Print(status)
        )?;
        self.size = size;
        self.words = screen.words().to_vec();
        self.lines = lines;
        self.has_ended = ending.is_some();
        let mut stdout = io::stdout().lock();
        stdout.write_all(&out).and_then(|()| stdout.flush())
    }
}

impl Surface for Terminal {
    fn read_keys(&mut self, changes: &mut VecDeque<Key>) -> bool {
        while self.signal.load(Ordering::Relaxed) == 0 {
            match event::poll(Duration::ZERO) {
                Ok(true) => {}
                Ok(false) => {
                    if self.held.is_some_and(|(_, since)| since.elapsed() > HOLD) {
                        self.held = None;
                        changes.push_back(Key::NONE);
                    }
                    return true;
                }
                Err(_) => return false,
            }
            let Ok(event) = event::read() else {
                return false;
            };
            if let Event::Key(event) = event
                && event.kind != KeyEventKind::Release
                && !self.press(event, changes)
            {
                return false;
            }
        }
        false
    }

    fn draw(&mut self, screen: Screen, ending: Option<&str>) {
        // A terminal that has gone away is noticed when its keys are read.
        let _ = self.redraw(screen, ending);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = execute!(
            io::stdout(),
            ResetColor,
            cursor::Show,
            terminal::EnableLineWrap,
            terminal::LeaveAlternateScreen
        );
        let _ = terminal::disable_raw_mode();
        if let signal @ 1.. = self.signal.load(Ordering::Relaxed) {
            let _ = signal_hook::low_level::emulate_default_handler(signal as c_int);
        }
    }
}
