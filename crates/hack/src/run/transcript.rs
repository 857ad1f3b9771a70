//! The text that a program prints, as lines.

use std::io::{self, Write};

use super::Key;
use crate::Service;

/// A program that never ends its line still has its text written.
const LONGEST_PENDING: usize = 4096;
/// The box that `Keyboard.readChar` shows while it waits, and then erases.
const CURSOR: char = '\0';

pub struct Transcript<'a> {
    out: Option<&'a mut dyn Write>,
    /// The end of the current line, held back because a backspace may yet erase it.
    pending: Vec<char>,
    /// How much of the current line has been written.
    written: usize,
    /// Whether the cursor is the last thing on the line, after what has been written.
    shows_cursor: bool,
    events: u64,
}

impl<'a> Transcript<'a> {
    pub fn new(out: Option<&'a mut dyn Write>) -> Self {
        Transcript {
            out,
            pending: Vec::new(),
            written: 0,
            shows_cursor: false,
            events: 0,
        }
    }

    pub fn events(&self) -> u64 {
        self.events
    }

    pub fn record(&mut self, service: Service, argument: i16) -> io::Result<()> {
        self.events += 1;
        let showed_cursor = std::mem::take(&mut self.shows_cursor);
        match (service, Key(argument)) {
            (Service::MoveCursor, _) => self.finish()?,
            (Service::NewLine, _) | (Service::PrintChar, Key::ENTER) => self.end_line()?,
            (Service::BackSpace, _) | (Service::PrintChar, Key::BACKSPACE) => {
                if !showed_cursor && self.pending.pop().is_none() && self.written > 0 {
                    self.write("\x08 \x08")?;
                    self.written -= 1;
                }
            }
            _ => match char::from_u32(u32::from(argument as u16)) {
                Some(CURSOR) => self.shows_cursor = true,
                // The screen shows a box for these.
                character => self
                    .pending
                    .push(character.filter(|c| !c.is_control()).unwrap_or('\u{25a1}')),
            },
        }
        if self.pending.len() > LONGEST_PENDING {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// Writes the line so far, which may be a prompt.
    pub fn flush(&mut self) -> io::Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        self.written += self.pending.len();
        let text: String = self.pending.drain(..).collect();
        self.write(&text)
    }

    /// Ends the line, unless it is empty.
    pub fn finish(&mut self) -> io::Result<()> {
        if self.written + self.pending.len() > 0 {
            self.end_line()
        } else {
            Ok(())
        }
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.pending.push('\n');
        self.flush()?;
        self.written = 0;
        Ok(())
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        self.out.as_mut().map_or(Ok(()), |out| {
            out.write_all(text.as_bytes()).and_then(|()| out.flush())
        })
    }
}
