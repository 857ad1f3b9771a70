//! The commands, which follow gdb's, and what they print.

use std::fmt::Write;

use crate::expression::evaluate;
use crate::history::History;
use crate::journey::Motion;
use crate::motion::{Breakpoint, Goal, Retreat, Search, Stop, Trigger, is_same_file};
use crate::subject::{Culprit, Event, Location, Subject};
use crate::value::{Outcome, Value};

/// Each command's names, its operand, and what it does.
const COMMANDS: &[(&str, &str, &str)] = &[
    ("step s", "[N]", "Run to the next line, also in a callee"),
    ("next n", "[N]", "Run to the next line of this call"),
    ("finish fin", "", "Run until this call has returned"),
    (
        "continue c",
        "[N]",
        "Run to a breakpoint, a fault or the end",
    ),
    ("reverse-step rs", "[N]", "Step backwards"),
    (
        "reverse-next rn",
        "[N]",
        "Go back to the previous line of this call",
    ),
    ("reverse-finish rf", "", "Go back to before this call"),
    (
        "reverse-continue rc",
        "[N]",
        "Go back to a breakpoint, or the start",
    ),
    (
        "origin",
        "[EXPRESSION]",
        "Go back to where it last changed; at a fault, to the cause",
    ),
    ("run r", "", "Go back to the start, and continue"),
    (
        "break b",
        "[FILE:]LINE | FUNCTION [if CONDITION]",
        "Stop there",
    ),
    ("watch", "EXPRESSION [if CONDITION]", "Stop when it changes"),
    (
        "delete d",
        "[NUMBER]",
        "Remove a breakpoint or watchpoint, or all",
    ),
    (
        "print p",
        "EXPRESSION",
        "Show its value; print/x in hexadecimal",
    ),
    (
        "x",
        "ADDRESS",
        "Show memory; x/N shows N bytes, or words of Hack",
    ),
    (
        "backtrace bt where",
        "",
        "Show the calls that are under way",
    ),
    ("frame f", "[NUMBER]", "Look at one of them"),
    ("up", "", "Look at its caller"),
    ("down", "", "Look at its callee"),
    (
        "info i",
        "locals | args | registers | breakpoints | history",
        "List them",
    ),
    ("list l", "", "Show the lines around this one"),
    ("help h", "", "Show this"),
    ("quit q", "", "End"),
];

const MOST_FRAMES: usize = 100;
/// How much memory one watchpoint or `x` can cover.
const MOST_UNITS: u64 = 4096;

pub struct Debugger<S: Subject> {
    pub(crate) history: History<S>,
    pub(crate) breakpoints: Vec<Breakpoint>,
    last_number: u32,
    /// The call that expressions are about, counted from the innermost.
    frame: usize,
    /// It is asked often while the program runs.
    pub is_interrupted: Box<dyn Fn() -> bool>,
    pub has_quit: bool,
}

fn number(text: &str, default: usize) -> Outcome<usize> {
    if text.is_empty() {
        Ok(default)
    } else {
        text.parse().map_err(|_| format!("'{text}' is no number"))
    }
}

impl<S: Subject> Debugger<S> {
    /// Runs to the program's first line, which is as far back as it will go.
    pub fn new(mut subject: S) -> Self {
        while matches!(subject.advance(subject.clock() + (1 << 24)), Event::Within) {}
        Debugger {
            history: History::new(subject),
            breakpoints: Vec::new(),
            last_number: 0,
            frame: 0,
            is_interrupted: Box::new(|| false),
            has_quit: false,
        }
    }

    pub fn subject(&self) -> &S {
        &self.history.subject
    }

    /// For giving it input. Its clock must stay as it is.
    pub fn subject_mut(&mut self) -> &mut S {
        &mut self.history.subject
    }

    /// Where the program is, or how it has ended.
    pub fn status(&self) -> String {
        match self.subject().ending() {
            Some(ending) if self.cause().is_some() => ending + "'origin' goes back to the cause.\n",
            Some(ending) => ending,
            None => self.position(true),
        }
    }

    /// Gives what the command prints, or what is wrong with it.
    pub fn execute(&mut self, line: &str) -> Outcome<String> {
        let (word, operand) = line
            .trim()
            .split_once(char::is_whitespace)
            .unwrap_or((line.trim(), ""));
        let (word, format) = word.split_once('/').unwrap_or((word, ""));
        let operand = operand.trim();
        let mut rows = COMMANDS.iter().map(|(names, ..)| names.split(' '));
        let name = rows.find_map(|mut names| {
            names
                .clone()
                .any(|name| name == word)
                .then(|| names.next())?
        });
        match name.ok_or_else(|| format!("there is no command '{word}'; try 'help'"))? {
            "origin" => self.origin(operand),
            "run" if self.subject().clock() == self.history.start() => self.go("continue", 1),
            "run" => {
                self.history.go_to(self.history.start());
                self.go("continue", 1)
            }
            "break" => self.add_breakpoint(operand, Self::place_to_break),
            "watch" => self.add_breakpoint(operand, Self::thing_to_watch),
            "delete" => self.delete(operand),
            "print" => self.print(operand, format),
            "x" => self.examine(operand, format),
            "backtrace" => Ok((0..MOST_FRAMES)
                .map_while(|frame| Some(format!("#{frame}  {}\n", self.heading(frame)?)))
                .collect()),
            "frame" => self.select(number(operand, self.frame)?),
            "up" => self.select(self.frame + 1),
            "down" => self.select(self.frame.wrapping_sub(1)),
            "info" => self.info(operand),
            "list" => Ok(self
                .subject()
                .frame(self.frame)
                .map(|(.., location)| source(location, 5))
                .unwrap_or_default()),
            "help" => Ok(help()),
            "quit" => {
                self.has_quit = true;
                Ok(String::new())
            }
            motion => self.go(motion, number(operand, 1)?),
        }
    }

    fn go(&mut self, command: &str, count: usize) -> Outcome<String> {
        let (motion, is_backwards) = command
            .strip_prefix("reverse-")
            .map_or((command, false), |motion| (motion, true));
        if !is_backwards && self.subject().ending().is_some() {
            return Err("the run has ended; only going back is possible".into());
        }
        let before = self
            .subject()
            .frame(0)
            .map(|(name, ..)| (name, self.subject().depth()));
        let mut stop = Stop::Arrived;
        let mut values = Vec::new();
        for _ in 0..count {
            let depth = self
                .subject()
                .depth()
                .saturating_sub(std::mem::take(&mut self.frame));
            let goal = match motion {
                "step" => Motion::Step,
                "next" => Motion::Next,
                "finish" => Motion::Finish,
                _ => Motion::Continue,
            }
            .goal(depth);
            values = self
                .breakpoints
                .iter()
                .map(|breakpoint| self.watched_value(breakpoint))
                .collect();
            let search = Search {
                goal,
                breakpoints: &self.breakpoints,
                is_interrupted: &|_: &S| (self.is_interrupted)(),
            };
            stop = if is_backwards {
                let mut retreat = Retreat::from(self.history.subject.clock());
                search.backwards(&mut self.history, &mut retreat)
            } else {
                search.forwards(&mut self.history)
            };
            if stop != Stop::Arrived
                && !(goal == Goal::Breakpoint && matches!(stop, Stop::Hit(_) | Stop::Changed(_)))
            {
                break;
            }
        }

        let mut text = self.history.subject.flush();
        text += &match stop {
            Stop::Ended => return Ok(text + &self.status()),
            Stop::Arrived => String::new(),
            Stop::Hit(position) => format!("Breakpoint {}, ", self.breakpoints[position].number),
            Stop::Changed(position) => {
                let watch = &self.breakpoints[position];
                format!(
                    "Watchpoint {}: {}\nOld value = {}\nNew value = {}\n",
                    watch.number,
                    watch.text,
                    values[position],
                    self.watched_value(watch)
                )
            }
            Stop::OutOfScope(position) => format!(
                "Watchpoint {} is deleted, since its call is not under way.\n",
                self.breakpoints.remove(position).number
            ),
            Stop::Start => "This is the start of the run.\n".into(),
            Stop::Waiting => "The program is waiting for input.\n".into(),
            Stop::Interrupted => "Interrupted.\n".into(),
        };
        let is_elsewhere = before
            != self
                .subject()
                .frame(0)
                .map(|(name, ..)| (name, self.subject().depth()));
        Ok(text + &self.position(is_elsewhere || stop != Stop::Arrived))
    }

    /// Its value, in the call that it was set in.
    fn watched_value(&self, breakpoint: &Breakpoint) -> String {
        let subject = self.subject();
        let is_same = |value: &Value| match (value, &breakpoint.trigger) {
            (Value::Place(place), Trigger::Memory { address, .. }) => place.address == *address,
            (_, trigger) => matches!(trigger, Trigger::Expression(_)),
        };
        let frames =
            (0..MOST_FRAMES).take_while(|&frame| frame == 0 || subject.frame(frame).is_some());
        let value = frames
            .filter_map(|frame| evaluate(subject, frame, &breakpoint.text).ok())
            .find(is_same);
        match (
            value.and_then(|value| value.text(subject).ok()),
            &breakpoint.trigger,
        ) {
            (None, &Trigger::Memory { address, size, .. }) => subject
                .read(address, size)
                .map_or("?".into(), |datum| format!("{:#x}", datum.bits)),
            (text, _) => text.unwrap_or("?".into()),
        }
    }

    /// What `origin` looks for at a fault.
    pub(crate) fn cause(&self) -> Option<Trigger> {
        Some(match self.subject().culprit()? {
            Culprit::Value(address, size) => Trigger::Memory {
                address,
                size,
                depth: 0,
            },
            Culprit::Object(object) => Trigger::Life(object),
        })
    }

    fn origin(&mut self, operand: &str) -> Outcome<String> {
        let trigger = if operand.is_empty() {
            self.cause()
                .ok_or("say what to follow, as in 'origin count'")?
        } else {
            self.thing_to_watch(operand)?
        };
        let event = if matches!(trigger, Trigger::Life(_)) {
            "The object's life ends"
        } else {
            "The value last changes"
        };
        let breakpoints = &[Breakpoint::unnumbered(trigger)];
        let mut retreat = Retreat::from(self.subject().clock());
        let stop = Search {
            goal: Goal::Breakpoint,
            breakpoints,
            is_interrupted: &|_: &S| (self.is_interrupted)(),
        }
        .backwards(&mut self.history, &mut retreat);
        self.frame = 0;
        let remark = match stop {
            Stop::Changed(_) => format!("{event} on this line."),
            Stop::OutOfScope(_) => "The value comes from this call.".into(),
            Stop::Interrupted => "Interrupted.".into(),
            _ => "It has not changed since the start of the run.".into(),
        };
        Ok(format!("{remark}\n{}", self.position(true)))
    }

    fn heading(&self, frame: usize) -> Option<String> {
        let (name, arguments, location) = self.subject().frame(frame)?;
        let place = location
            .file_and_line()
            .map(|(file, line)| format!(" at {file}:{line}"));
        Some(format!("{name}{arguments}{}", place.unwrap_or_default()))
    }

    fn position(&self, has_heading: bool) -> String {
        let heading = self
            .heading(self.frame)
            .filter(|_| has_heading)
            .map(|heading| heading + "\n");
        let line = self
            .subject()
            .frame(self.frame)
            .map(|(.., location)| source(location, 0));
        heading.unwrap_or_default() + &line.unwrap_or_default()
    }

    fn select(&mut self, frame: usize) -> Outcome<String> {
        self.subject().frame(frame).ok_or("there is no such call")?;
        self.frame = frame;
        Ok(format!("#{frame}  {}", self.position(true)))
    }

    fn add_breakpoint(
        &mut self,
        operand: &str,
        find: fn(&Self, &str) -> Outcome<Trigger>,
    ) -> Outcome<String> {
        let (text, condition) = operand
            .split_once(" if ")
            .map_or((operand, None), |(text, condition)| {
                (text.trim(), Some(condition.into()))
            });
        let trigger = find(self, text)?;
        self.last_number += 1;
        let breakpoint = Breakpoint {
            number: self.last_number,
            trigger,
            text: text.into(),
            condition,
        };
        let description = describe(&breakpoint);
        self.breakpoints.push(breakpoint);
        Ok(description)
    }

    /// A line that has no code stands for the next that has.
    pub(crate) fn place_to_break(&self, text: &str) -> Outcome<Trigger> {
        let lines = self.subject().lines();
        let here = self
            .subject()
            .frame(self.frame)
            .and_then(|(.., location)| location.file_and_line());
        let (own_file, own_line) = here
            .or(lines
                .first()
                .and_then(|(_, location)| location.file_and_line()))
            .unwrap_or_default();
        let (file, line) = text.rsplit_once(':').unwrap_or((own_file, text));
        let Ok(wanted) = number(line, own_line as usize) else {
            let is_known = lines.iter().any(|(function, _)| function == text);
            return if is_known {
                Ok(Trigger::Function(text.into()))
            } else {
                Err(format!("there is no function '{text}'"))
            };
        };
        let places = lines
            .iter()
            .filter_map(|(_, location)| location.file_and_line());
        let found = places
            .filter(|&(own, line)| is_same_file(own, file) && line as usize >= wanted)
            .min_by_key(|&(_, line)| line);
        let (file, line) = found
            .ok_or_else(|| format!("there is no code at or after line {wanted} of '{file}'"))?;
        Ok(Trigger::Line {
            file: file.into(),
            line,
        })
    }

    fn thing_to_watch(&self, text: &str) -> Outcome<Trigger> {
        let subject = self.subject();
        let Value::Place(place) = evaluate(subject, self.frame, text)? else {
            return Ok(Trigger::Expression(text.into()));
        };
        let size = subject.size_of(place.ty);
        if size > MOST_UNITS {
            return Err(format!(
                "'{text}' is too large to watch; choose a part of it"
            ));
        }
        let holds = |start: u64, ty| (start..start + subject.size_of(ty)).contains(&place.address);
        let is_local = subject
            .locals(self.frame)
            .iter()
            .any(|local| holds(local.place.address, local.place.ty));
        let depth = if is_local && subject.ending().is_none() {
            subject.depth().saturating_sub(self.frame)
        } else {
            0
        };
        Ok(Trigger::Memory {
            address: place.address,
            size,
            depth,
        })
    }

    fn delete(&mut self, operand: &str) -> Outcome<String> {
        let wanted = number(operand, 0)?;
        let count = self.breakpoints.len();
        self.breakpoints
            .retain(|breakpoint| !operand.is_empty() && breakpoint.number as usize != wanted);
        if !operand.is_empty() && count == self.breakpoints.len() {
            return Err(format!("there is no breakpoint {wanted}"));
        }
        Ok(String::new())
    }

    fn print(&self, text: &str, format: &str) -> Outcome<String> {
        let value = evaluate(self.subject(), self.frame, text)?;
        let shown = match format {
            "" => value.text(self.subject())?,
            "d" => value.integer(self.subject())?.to_string(),
            "x" => {
                let size = if let Value::Place(place) = value {
                    self.subject().size_of(place.ty).clamp(1, 8)
                } else {
                    8
                };
                format!(
                    "{:#x}",
                    value.integer(self.subject())? as u64
                        & u64::MAX >> 64u32.saturating_sub(size as u32 * S::UNIT_BITS)
                )
            }
            _ => return Err(format!("'{format}' is no format; there are x and d")),
        };
        Ok(format!("{text} = {shown}\n"))
    }

    fn examine(&self, text: &str, format: &str) -> Outcome<String> {
        let start = evaluate(self.subject(), self.frame, text)?.integer(self.subject())? as u64;
        let count = (number(format, 8)? as u64).min(MOST_UNITS);
        let mut shown = String::new();
        for offset in 0..count {
            let address = start.wrapping_add(offset);
            let datum = self
                .subject()
                .read(address, 1)
                .ok_or_else(|| format!("there is no memory at {address:#x}"))?;
            let _ = match (offset % 8, S::UNIT_BITS) {
                (0, 8) => write!(shown, "\n{address:#x}:"),
                (0, _) => write!(shown, "\n{address}:"),
                _ => Ok(()),
            };
            let _ = match S::UNIT_BITS {
                _ if !datum.is_defined() => write!(shown, " ??"),
                8 => write!(shown, " {:02x}", datum.bits),
                _ => write!(shown, " {}", datum.bits as i16),
            };
        }
        Ok(format!("{}\n", shown.trim_start()))
    }

    fn info(&self, topic: &str) -> Outcome<String> {
        let subject = self.subject();
        Ok(match topic {
            "locals" | "args" => {
                let variables = subject.locals(self.frame).into_iter().filter(|variable| {
                    variable.is_parameter == (topic == "args") && !variable.is_hidden
                });
                variables
                    .map(|variable| {
                        format!("{} = {}\n", variable.name, variable.place.text(subject))
                    })
                    .collect()
            }
            "registers" | "r" => subject
                .registers()
                .iter()
                .map(|&(name, value)| {
                    format!(
                        "{name:<5}{:<12}{:#x}\n",
                        value as i64,
                        value & u64::MAX >> (64 - 32 * 8 / S::UNIT_BITS)
                    )
                })
                .collect(),
            "breakpoints" | "b" => self.breakpoints.iter().map(describe).collect(),
            "history" => format!(
                "step {}, with {} KB of checkpoints\n",
                subject.clock(),
                self.history.weight() >> 10
            ),
            _ => return Err("'info' takes locals, args, registers, breakpoints or history".into()),
        })
    }
}

fn describe(breakpoint: &Breakpoint) -> String {
    let number = breakpoint.number;
    let condition = breakpoint
        .condition
        .as_ref()
        .map(|condition| format!(" if {condition}"))
        .unwrap_or_default();
    match &breakpoint.trigger {
        Trigger::Line { file, line } => {
            format!("Breakpoint {number} at {file}:{line}{condition}\n")
        }
        Trigger::Function(name) => format!("Breakpoint {number} at {name}{condition}\n"),
        _ => format!("Watchpoint {number}: {}{condition}\n", breakpoint.text),
    }
}

/// The line, with so many on each side.
fn source(location: Location, margin: usize) -> String {
    let sources = &location.session.sources;
    let Some((file, offset)) = sources.file_and_offset(sources.use_site(location.loc)) else {
        return String::new();
    };
    let text: &[u8] = &sources.file(file).text;
    let own = text[..offset as usize]
        .iter()
        .filter(|&&byte| byte == b'\n')
        .count();
    let text = String::from_utf8_lossy(text).replace(
        |character: char| character.is_control() && !"\n\t".contains(character),
        "",
    );
    let lines = text
        .lines()
        .enumerate()
        .take(own + margin + 1)
        .skip(own.saturating_sub(margin));
    lines
        .map(|(index, line)| format!("{}\t{line}\n", index + 1))
        .collect()
}

fn help() -> String {
    let usages = COMMANDS
        .iter()
        .map(|(names, operand, _)| format!("{} {operand}", names.replace(' ', ", ")));
    let width = usages.clone().map(|usage| usage.len()).max().unwrap_or(0);
    usages
        .zip(COMMANDS)
        .map(|(usage, (.., purpose))| format!("{usage:<width$}  {purpose}\n"))
        .collect()
}
