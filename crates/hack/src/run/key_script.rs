//! Files that say which keys to press, and when.

use std::time::Duration;

use quad_base::{Diagnostic, FileId, Session};

use super::key::{Key, NAMES};
use crate::input::Code;
use crate::wording::quoted;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    /// Down and up again, at the pace at which the program reads the keyboard.
    Press(Key),
    Hold(Key, Duration),
    Quit,
}

#[derive(Debug, Clone, Default)]
pub struct KeyScript {
    pub(super) actions: Vec<Action>,
}

impl KeyScript {
    /// Returns `None` after reporting errors.
    pub fn parse(session: &mut Session, file: FileId) -> Option<KeyScript> {
        let code = Code::new(session, file)?;
        code.warn_if_empty(session, "keys");
        let mut script = KeyScript::default();
        for line in code.lines() {
            if let Err(diagnostic) = script.add_line(&code, line) {
                session.report(diagnostic);
            }
        }
        (!session.has_errors()).then_some(script)
    }

    fn add_line(&mut self, code: &Code, line: &str) -> Result<(), Diagnostic> {
        let error = |part: &str, what: &str| {
            Diagnostic::error(
                code.span(part),
                format!("expected {what}, found {}", quoted(part)),
            )
        };
        let key = |word: &str| {
            let help = format!(
                "a key is one character, space, {}, or f1 to f12",
                NAMES.join(", ")
            );
            Key::named(word).ok_or_else(|| error(word, "a key").with_help(help))
        };
        let time = |word: &str| {
            let time = word
                .parse::<u32>()
                .map_err(|_| error(word, "a whole number of milliseconds"))?;
            Ok::<_, Diagnostic>(Duration::from_millis(time.into()))
        };
        match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["wait", duration] => self.actions.push(Action::Hold(Key::NONE, time(duration)?)),
            ["hold", name, duration] => {
                self.actions.push(Action::Hold(key(name)?, time(duration)?))
            }
            ["press", name] => self.actions.push(Action::Press(key(name)?)),
            ["quit"] => self.actions.push(Action::Quit),
            ["type", _, ..] => {
                let argument = line["type".len()..].trim_ascii_start();
                let text = argument
                    .strip_prefix('"')
                    .and_then(|rest| rest.strip_suffix('"'));
                let text =
                    text.filter(|text| text.bytes().all(|byte| (b' '..=b'~').contains(&byte)));
                let text = text.ok_or_else(|| error(argument, "ASCII text in double quotes"))?;
                self.actions
                    .extend(text.bytes().filter_map(Key::typed).map(Action::Press));
            }
            _ => {
                return Err(error(
                    line,
                    "'wait MS', 'hold KEY MS', 'press KEY', 'type \"TEXT\"' or 'quit'",
                ));
            }
        }
        Ok(())
    }
}
