//! Reads a test script.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use quad_base::{Diagnostic, FileId, Session, Span};

use super::table::Column;
use super::variable::{Variable, number};
use super::{ChipStep, Command, Condition, Emulator, Operand, Statement};
use crate::input::Code;
use crate::wording::quoted;

const TERMINATORS: [&str; 3] = [",", ";", "!"];
pub const NOT_EQUAL: &[Ordering] = &[Less, Greater];
const COMPARISONS: [(&str, &[Ordering]); 6] = [
    ("=", &[Equal]),
    ("<>", NOT_EQUAL),
    ("<", &[Less]),
    (">", &[Greater]),
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
];

type Parsed<T> = Result<T, Diagnostic>;

/// Returns `None` after reporting an error.
pub fn parse(session: &mut Session, file: FileId) -> Option<Vec<Statement>> {
    let code = Code::new(session, file)?;
    let mut parser = Parser {
        code: &code,
        rest: code.text().trim_ascii_start(),
        last: &code.text()[..0],
    };
    match parser.script() {
        Ok(script) => Some(script),
        Err(error) => {
            session.report(error);
            None
        }
    }
}

/// The word, punctuation, comparison or quoted text that `text` starts with.
fn first_word(text: &str) -> &str {
    let end = match text.as_bytes().first() {
        None => None,
        Some(b',' | b';' | b'!' | b'{' | b'}') => Some(1),
        Some(b'"') => text[1..].find(['"', '\n']).map(|end| end + 2),
        Some(b'<' | b'>' | b'=') => text.find(|character| !"<>=".contains(character)),
        Some(_) => end_of_name(text),
    };
    &text[..end.unwrap_or(text.len())]
}

/// A space ends a name, unless it stands before or inside a subscript: `RAM [ 0 ]%D1.6.1` is one word.
fn end_of_name(text: &str) -> Option<usize> {
    let mut end = 0;
    let mut is_in_subscript = false;
    loop {
        end += text[end..].find(|character| " \n,;!{}\"<>=[]".contains(character))?;
        let rest = text[end..].trim_start_matches(' ');
        let spaces = text.len() - end - rest.len();
        match rest.as_bytes().first() {
            Some(b'[') => is_in_subscript = true,
            Some(b']') => is_in_subscript = false,
            Some(b'0'..=b'9') if is_in_subscript => {}
            _ => return Some(end),
        }
        end += spaces + 1;
    }
}

struct Parser<'a> {
    code: &'a Code,
    /// Starts at the next word.
    rest: &'a str,
    last: &'a str,
}

impl<'a> Parser<'a> {
    /// script: (loop | command)*
    fn script(&mut self) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        self.skip_separators();
        while !self.rest.is_empty() {
            let keyword = self.word("a command")?;
            let command = match &*keyword.to_ascii_lowercase() {
                "repeat" => Command::Repeat(self.count()?, self.body()?),
                "while" => Command::While(self.condition()?, self.body()?),
                _ => self.command(keyword)?,
            };
            statements.push(Statement {
                command,
                span: self.code.span(keyword),
            });
            self.skip_separators();
        }
        if statements.is_empty() {
            return Err(self.error("the script has no commands"));
        }
        Ok(statements)
    }

    /// body: `{` command* `}`
    fn body(&mut self) -> Parsed<Vec<Statement>> {
        if self.word("'{'")? != "{" {
            return Err(self.unexpected("'{'"));
        }
        let mut statements = Vec::new();
        loop {
            self.skip_separators();
            match self.word("'}'")? {
                "}" => return Ok(statements),
                "repeat" | "while" => return Err(self.error("loops cannot be nested")),
                keyword => statements.push(Statement {
                    command: self.command(keyword)?,
                    span: self.code.span(keyword),
                }),
            }
        }
    }

    fn count(&mut self) -> Parsed<u64> {
        let count = self.parse("a count", |word, _| word.parse().ok());
        if self.last == "{" {
            let message = "'repeat' without a count never ends, so this script is for watching, not for testing";
            let error = self.error(message);
            return Err(error.with_help("use 'quad run' to try the program"));
        }
        count
    }

    /// condition: operand comparison operand
    fn condition(&mut self) -> Parsed<Condition> {
        let left = self.operand()?;
        let (_, orderings) = self.parse("a comparison", |word, _| {
            COMPARISONS.iter().find(|(symbol, _)| *symbol == word)
        })?;
        let right = self.operand()?;
        Ok(Condition {
            left,
            orderings,
            right,
        })
    }

    fn operand(&mut self) -> Parsed<Operand> {
        self.parse("a variable or a value", |word, span| match number(word) {
            Some(number) => Some(Operand::Number(number)),
            None => Variable::parse(word, span).map(Operand::Variable),
        })
    }

    /// command: keyword argument* terminator
    fn command(&mut self, keyword: &str) -> Parsed<Command> {
        let command = match &*keyword.to_ascii_lowercase() {
            "!" => return Ok(Command::Stop),
            "load" if self.at_end_of_command() => Command::Load(String::new()),
            "load" => Command::Load(self.text("a file")?),
            "rom32k" => {
                if !self.word("'load'")?.eq_ignore_ascii_case("load") {
                    return Err(self.unexpected("'load'"));
                }
                Command::LoadRom(self.text("a file")?)
            }
            "output-file" => Command::OutputFile(self.text("a file")?),
            "compare-to" => Command::CompareTo(self.text("a file")?),
            "output-list" => {
                let mut columns = Vec::new();
                while !self.at_end_of_command() {
                    columns.push(self.parse("a column such as RAM[0]%D1.6.1", Column::parse)?);
                }
                Command::OutputList(columns)
            }
            "output" => Command::Output,
            "echo" => Command::Echo(self.text("a message")?),
            "set" => Command::Set(
                self.parse("a variable", Variable::parse)?,
                self.parse("a number from -32768 to 32767", |word, _| number(word))?,
            ),
            "vmstep" => Command::Step(Emulator::Vm),
            "ticktock" => Command::Step(Emulator::Cpu),
            "eval" => Command::ChipStep(ChipStep::Eval),
            "tick" => Command::ChipStep(ChipStep::Tick),
            "tock" => Command::ChipStep(ChipStep::Tock),
            "breakpoint" => {
                self.operand()?;
                self.operand()?;
                Command::Ignored
            }
            "clear-echo" => Command::ClearEcho,
            "clear-breakpoints" => Command::Ignored,
            _ => return Err(self.error(format!("unknown command {}", quoted(keyword)))),
        };
        if !self.at_end_of_command() {
            self.advance();
            return Err(self.unexpected("',' or ';'"));
        }
        Ok(command)
    }

    fn text(&mut self, what: &str) -> Parsed<String> {
        self.parse(what, |word, _| match word.strip_prefix('"') {
            Some(rest) => rest.strip_suffix('"').map(String::from),
            None if TERMINATORS.contains(&word) => None,
            None => Some(word.into()),
        })
    }

    fn at_end_of_command(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with([',', ';', '!', '}'])
    }

    /// `!` ends a command too, but is also one itself.
    fn skip_separators(&mut self) {
        self.rest = self.rest.trim_start_matches([',', ';', ' ', '\n']);
    }

    fn parse<T>(&mut self, what: &str, meaning: impl FnOnce(&str, Span) -> Option<T>) -> Parsed<T> {
        let word = self.word(what)?;
        meaning(word, self.code.span(word)).ok_or_else(|| self.unexpected(what))
    }

    fn word(&mut self, what: &str) -> Parsed<&'a str> {
        if self.rest.is_empty() {
            return Err(self.error(format!("expected {what} after this")));
        }
        self.advance();
        Ok(self.last)
    }

    fn advance(&mut self) {
        self.last = first_word(self.rest);
        self.rest = self.rest[self.last.len()..].trim_ascii_start();
    }

    fn unexpected(&self, what: &str) -> Diagnostic {
        let found = quoted(self.last.trim_end());
        self.error(format!("expected {what}, found {found}"))
    }

    /// An error at the last word read.
    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.code.span(self.last), message)
    }
}
