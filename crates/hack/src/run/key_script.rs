//! The keys of the Hack keyboard, and files that say when to press them.

use std::time::Duration;

use quad_base::{Diagnostic, FileId, Session};

use crate::input::{Code, quoted};

/// What the keyboard's register holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Key(pub i16);

/// The keys from 128 up. F1 to F12 follow them.
const NAMES: [&str; 13] = [
    "enter",
    "backspace",
    "left",
    "up",
    "right",
    "down",
    "home",
    "end",
    "pageup",
    "pagedown",
    "insert",
    "delete",
    "escape",
];

impl Key {
    pub const NONE: Key = Key(0);
    pub const ENTER: Key = Key(128);
    pub const BACKSPACE: Key = Key(129);

    /// The key for a byte of typed text. A character beyond ASCII becomes one question mark.
    pub fn typed(byte: u8) -> Option<Key> {
        match byte {
            b' '..=b'~' => Some(Key(byte.into())),
            b'\n' => Some(Key::ENTER),
            b'\t' => Key::typed(b' '),
            0x08 | 0x7f => Some(Key::BACKSPACE),
            0x1b => Key::named("escape"),
            0xc0.. => Key::typed(b'?'),
            _ => None,
        }
    }

    /// The key that is called `name`, in either case, or that types its one character.
    pub fn named(name: &str) -> Option<Key> {
        if let [byte @ b'!'..=b'~'] = name.as_bytes() {
            return Some(Key((*byte).into()));
        }
        let name = name.to_ascii_lowercase();
        let function_key = name.strip_prefix('f').and_then(|number| number.parse::<usize>().ok());
        let function_key =
            function_key.filter(|number| (1..=12).contains(number)).map(|number| NAMES.len() + number - 1);
        let position = NAMES.iter().position(|&known| known == name).or(function_key);
        if name == "space" { Key::typed(b' ') } else { position.map(|position| Key(Key::ENTER.0 + position as i16)) }
    }
}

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
            Diagnostic::error(code.span(part), format!("expected {what}, found {}", quoted(part)))
        };
        let key = |word: &str| {
            let help = format!("a key is one character, space, {}, or f1 to f12", NAMES.join(", "));
            Key::named(word).ok_or_else(|| error(word, "a key").with_help(help))
        };
        let time = |word: &str| {
            let time = word.parse::<u32>().map_err(|_| error(word, "a whole number of milliseconds"))?;
            Ok::<_, Diagnostic>(Duration::from_millis(time.into()))
        };
        match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["wait", duration] => self.actions.push(Action::Hold(Key::NONE, time(duration)?)),
            ["hold", name, duration] => self.actions.push(Action::Hold(key(name)?, time(duration)?)),
            ["press", name] => self.actions.push(Action::Press(key(name)?)),
            ["quit"] => self.actions.push(Action::Quit),
            ["type", _, ..] => {
                let argument = line["type".len()..].trim_ascii_start();
                let text = argument.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
                let text = text.filter(|text| text.bytes().all(|byte| (b' '..=b'~').contains(&byte)));
                let text = text.ok_or_else(|| error(argument, "ASCII text in double quotes"))?;
                self.actions.extend(text.bytes().filter_map(Key::typed).map(Action::Press));
            }
            _ => return Err(error(line, "'wait MS', 'hold KEY MS', 'press KEY', 'type \"TEXT\"' or 'quit'")),
        }
        Ok(())
    }
}
