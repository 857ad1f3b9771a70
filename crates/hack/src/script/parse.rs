//! Reads a test script.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::iter::Peekable;

use quad_base::{Diagnostic, FileId, Session};

use super::table::Column;
use super::variable::{Value, Variable, number};
use super::{Command, Condition, Emulator, Operand, Statement, Verdict};
use crate::input::Code;
use crate::wording::quoted;

const TERMINATORS: [&str; 3] = [",", ";", "!"];
const COMPARISONS: [(&str, &[Ordering]); 6] = [
    ("=", &[Equal]),
    ("<>", &[Less, Greater]),
    ("<", &[Less]),
    (">", &[Greater]),
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
];

type Parsed<T> = Result<T, Diagnostic>;

pub fn parse(session: &mut Session, file: FileId) -> Result<Vec<Statement>, Verdict> {
    let code = Code::new(session, file).ok_or(Verdict::Failed)?;
    let is_for_hardware = |word: &str| {
        ["eval", "tick", "tock"].contains(&word)
            || word.len() < 256 && word.to_ascii_lowercase().ends_with(".hdl")
    };
    if words(code.text()).any(is_for_hardware) {
        return Err(Verdict::Hardware);
    }
    let mut parser = Parser {
        code: &code,
        words: words(code.text()).peekable(),
        last: &code.text()[..0],
    };
    parser.script().map_err(|diagnostic| {
        session.report(diagnostic);
        Verdict::Failed
    })
}

/// Words, punctuation, comparisons and quoted text.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_ascii_start();
        let end_of = |is_end: fn(char) -> bool| text.find(is_end).unwrap_or(text.len());
        let length = match text.as_bytes().first()? {
            b',' | b';' | b'!' | b'{' | b'}' => 1,
            b'"' => text[1..]
                .find(['"', '\n'])
                .map_or(text.len(), |end| end + 2),
            b'<' | b'>' | b'=' => end_of(|character| !"<>=".contains(character)),
            _ => end_of(|character| " \n,;!{}\"<>=".contains(character)),
        };
        let word;
        (word, text) = text.split_at(length);
        Some(word)
    })
}

struct Parser<'a, Words: Iterator<Item = &'a str>> {
    code: &'a Code,
    words: Peekable<Words>,
    last: &'a str,
}

impl<'a, Words: Iterator<Item = &'a str>> Parser<'a, Words> {
    /// script: (loop | command)*
    fn script(&mut self) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        while self.skip_terminators().is_some() {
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
        }
        if statements.is_empty() {
            Err(self.error("the script has no commands".into()))
        } else {
            Ok(statements)
        }
    }

    /// body: `{` command* `}`
    fn body(&mut self) -> Parsed<Vec<Statement>> {
        self.parse("'{'", |word| (word == "{").then_some(()))?;
        let mut statements = Vec::new();
        loop {
            self.skip_terminators();
            match self.word("'}'")? {
                "}" => return Ok(statements),
                "repeat" | "while" => return Err(self.error("loops cannot be nested".into())),
                keyword => statements.push(Statement {
                    command: self.command(keyword)?,
                    span: self.code.span(keyword),
                }),
            }
        }
    }

    fn count(&mut self) -> Parsed<u64> {
        let count = self.parse("a count", |word| word.parse().ok());
        if self.last == "{" {
            let message = "'repeat' without a count never ends, so this script is for watching, not for testing";
            return Err(self
                .error(message.into())
                .with_help("use 'quad run' to try the program"));
        }
        count
    }

    /// condition: operand comparison operand
    fn condition(&mut self) -> Parsed<Condition> {
        let left = self.operand()?;
        let orderings = self
            .parse("a comparison", |word| {
                COMPARISONS.iter().find(|row| row.0 == word)
            })?
            .1;
        Ok(Condition {
            left,
            orderings,
            right: self.operand()?,
        })
    }

    fn operand(&mut self) -> Parsed<Operand> {
        self.parse("a variable or a value", |word| {
            let is_function = word.contains('.') && !word.contains('[');
            let value = number(word)
                .map(Value::from)
                .or(is_function.then(|| Value::Text(word.into())));
            Variable::parse(word)
                .map(Operand::Variable)
                .or(value.map(Operand::Value))
        })
    }

    /// command: keyword argument* terminator
    fn command(&mut self, keyword: &str) -> Parsed<Command> {
        let command = match &*keyword.to_ascii_lowercase() {
            "load" if self.at_end_of_command() => Command::Load(String::new()),
            "load" => Command::Load(self.text("a file")?),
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
                self.parse("a 16-bit number", number)?,
            ),
            "vmstep" => Command::Step(Emulator::Vm),
            "ticktock" => Command::Step(Emulator::Cpu),
            "breakpoint" => self
                .operand()
                .and_then(|_| self.operand())
                .map(|_| Command::Ignored)?,
            "clear-breakpoints" | "clear-echo" => Command::Ignored,
            _ => return Err(self.error(format!("unknown command {}", quoted(keyword)))),
        };
        if self.at_end_of_command() {
            Ok(command)
        } else {
            self.parse("',' or ';'", |_| None)
        }
    }

    fn text(&mut self, what: &str) -> Parsed<String> {
        self.parse(what, |word| match word.strip_prefix('"') {
            Some(rest) => rest.strip_suffix('"').map(String::from),
            None => (!TERMINATORS.contains(&word)).then(|| word.into()),
        })
    }

    fn at_end_of_command(&mut self) -> bool {
        self.words
            .peek()
            .is_none_or(|word| TERMINATORS.contains(word) || *word == "}")
    }

    fn skip_terminators(&mut self) -> Option<&&'a str> {
        while self
            .words
            .next_if(|word| TERMINATORS.contains(word))
            .is_some()
        {}
        self.words.peek()
    }

    fn parse<T>(&mut self, what: &str, meaning: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
        let word = self.word(what)?;
        meaning(word).ok_or_else(|| {
            self.error(format!(
                "expected {what}, found {}",
                quoted(word.trim_end())
            ))
        })
    }

    fn word(&mut self, what: &str) -> Parsed<&'a str> {
        self.last = self
            .words
            .next()
            .ok_or_else(|| self.error(format!("expected {what} after this")))?;
        Ok(self.last)
    }

    /// An error at the last word read.
    fn error(&self, message: String) -> Diagnostic {
        Diagnostic::error(self.code.span(self.last), message)
    }
}
