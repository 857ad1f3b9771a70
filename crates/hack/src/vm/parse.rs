//! Reads a `.vm` file.

use quad_base::{Diagnostic, FileId, Interner, Session};

use super::code::{BARE_COMMANDS, SEGMENTS};
use super::{Command, Line, Module, Origin, Segment};
use crate::input::{self, Code};
use crate::memory::{MAX_CONSTANT, TEMP_WORDS};
use crate::wording::quoted;

/// Returns `None` after reporting errors.
pub fn parse(session: &mut Session, file: FileId) -> Option<Module> {
    let code = Code::new(session, file)?;
    let errors = session.error_count();
    code.warn_if_empty(session, "commands");
    let mut lines = Vec::new();
    for text in code.lines() {
        let mut parser = LineParser {
            code: &code,
            names: &mut session.names,
            text,
            rest: text,
        };
        match parser.line() {
            Ok(command) => lines.push(Line {
                command,
                span: code.span(text),
            }),
            Err(diagnostic) => session.report(diagnostic),
        }
        if session.has_too_many_errors() {
            return None;
        }
    }
    if session.error_count() > errors {
        return None;
    }
    let name = input::stem(session, file);
    Some(Module {
        name: session.names.intern(name),
        origin: Origin::Text,
        lines,
    })
}

struct LineParser<'a> {
    code: &'a Code,
    names: &'a mut Interner,
    text: &'a str,
    rest: &'a str,
}

impl<'a> LineParser<'a> {
    fn line(&mut self) -> Result<Command, Diagnostic> {
        let command = self.command()?;
        match self.rest {
            "" => Ok(command),
            rest => Err(self.error(
                rest,
                format!("unexpected {} after the command", quoted(rest)),
            )),
        }
    }

    fn command(&mut self) -> Result<Command, Diagnostic> {
        let keyword = self.word("a command")?;
        Ok(match keyword {
            "push" => {
                let (segment, index) = self.segment_and_index()?;
                Command::Push(segment, index)
            }
            "pop" => match self.segment_and_index()? {
                (Segment::Constant, _) => {
                    return Err(self.error(self.text, "cannot pop into a constant".into()));
                }
                (segment, index) => Command::Pop(segment, index),
            },
            "label" => Command::Label(self.name()?),
            "goto" => Command::Goto(self.name()?),
            "if-goto" => Command::IfGoto(self.name()?),
            "function" => Command::Function {
                name: self.name()?,
                locals: self.count("the number of locals")?,
            },
            "call" => Command::Call {
                name: self.name()?,
                arguments: self.count("the number of arguments")?,
            },
            _ => self.look_up(&BARE_COMMANDS, keyword, "command")?,
        })
    }

    fn segment_and_index(&mut self) -> Result<(Segment, u16), Diagnostic> {
        let name = self.word("a segment")?;
        let segment = self.look_up(&SEGMENTS, name, "segment")?;
        let index = match segment {
            Segment::Constant => self.count("a constant"),
            Segment::Pointer => self.number("an index", 1),
            Segment::Temp => self.number("an index", TEMP_WORDS - 1),
            _ => self.count("an index"),
        };
        Ok((segment, index?))
    }

    fn look_up<T: Copy>(
        &self,
        table: &[(T, &str)],
        word: &str,
        what: &str,
    ) -> Result<T, Diagnostic> {
        if let Some(&(meaning, _)) = table.iter().find(|(_, known)| *known == word) {
            return Ok(meaning);
        }
        let mut error = self.error(word, format!("unknown {what} {}", quoted(word)));
        if word.contains(char::is_uppercase) {
            error = error.with_help("VM code is written in lower case");
        }
        Err(error)
    }

    fn name(&mut self) -> Result<quad_base::Symbol, Diagnostic> {
        let word = self.word("a name")?;
        Ok(self.names.intern(word))
    }

    fn count(&mut self, what: &str) -> Result<u16, Diagnostic> {
        self.number(what, MAX_CONSTANT)
    }

    fn number(&mut self, what: &str, most: u16) -> Result<u16, Diagnostic> {
        let word = self.word(what)?;
        let number = word.parse().ok().filter(|&number| number <= most);
        number.ok_or_else(|| {
            self.error(
                word,
                format!("expected {what} from 0 to {most}, found {}", quoted(word)),
            )
        })
    }

    fn word(&mut self, what: &str) -> Result<&'a str, Diagnostic> {
        let (word, rest) = self
            .rest
            .split_at(self.rest.find(' ').unwrap_or(self.rest.len()));
        self.rest = rest.trim_ascii_start();
        if word.is_empty() {
            Err(self.error(word, format!("expected {what}")))
        } else {
            Ok(word)
        }
    }

    fn error(&self, part: &str, message: String) -> Diagnostic {
        Diagnostic::error(self.code.span(part), message)
    }
}
