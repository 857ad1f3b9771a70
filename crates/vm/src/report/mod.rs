//! What the VM tells the user: a fault, the places that explain it, and the calls that led there.

mod access;
mod blocks;
mod objects;
mod stack;
mod undefined;
mod variables;

use std::fmt::Write;

use quad_base::{Diagnostic, Loc, Note, Session, Style};
use quad_fault::{Check, Kind, words};
use quad_ir::{Conversion, Type, eval};

pub use self::blocks::{Block, Pointee};
pub use self::variables::Variable;
use crate::Machine;
use crate::image::{Image, UnitId};
use crate::memory::Memory;

/// A location in one of the program's files. [`Image::session`] explains it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub(crate) unit: UnitId,
    pub loc: Loc,
}

impl Place {
    pub const NONE: Place = Place {
        unit: UnitId::new(0),
        loc: Loc::NONE,
    };

    pub(crate) fn new(unit: UnitId, loc: Loc) -> Place {
        Place { unit, loc }
    }
}

#[derive(Debug, Clone)]
pub struct Report {
    /// Missing if the program stopped for some other reason than a fault with a name.
    pub kind: Option<Kind>,
    /// It does not end the run.
    pub is_warning: bool,
    pub message: String,
    pub place: Place,
    pub notes: Vec<(Place, String)>,
    pub help: Option<String>,
    /// Innermost first. A deep stack has its middle left out.
    pub stack: Vec<Frame>,
}

#[derive(Debug, Clone)]
pub struct Frame {
    /// How many calls lie between it and the fault.
    pub depth: usize,
    pub function: String,
    /// Each parameter's name, and the value that it has now.
    pub arguments: Vec<(String, String)>,
    pub place: Place,
}

impl Report {
    pub(crate) fn error(place: Place, message: impl Into<String>) -> Report {
        Report {
            kind: None,
            is_warning: false,
            message: message.into(),
            place,
            notes: Vec::new(),
            help: None,
            stack: Vec::new(),
        }
    }

    /// The machine adds the place and the stack.
    pub(crate) fn new(message: impl Into<String>) -> Report {
        Report::error(Place::NONE, message)
    }

    pub(crate) fn unsupported(place: Place, what: &str) -> Report {
        Report::error(place, format!("the VM cannot run {what}"))
            .with_help("plain 'quad run' runs a program on the processor")
    }

    #[must_use]
    pub(crate) fn with_note(self, place: Place, message: impl Into<String>) -> Report {
        self.with_notes([(place, message.into())])
    }

    #[must_use]
    pub(crate) fn with_notes(mut self, notes: impl IntoIterator<Item = (Place, String)>) -> Report {
        self.notes.extend(
            notes
                .into_iter()
                .filter(|(place, _)| place.loc != Loc::NONE),
        );
        self
    }

    #[must_use]
    pub(crate) fn with_help(self, help: impl Into<String>) -> Report {
        Report {
            help: Some(help.into()),
            ..self
        }
    }

    pub fn render(&self, image: &Image, style: Style) -> String {
        let label = self
            .kind
            .map(|kind| format!(" [{}]", kind.name()))
            .unwrap_or_default();
        let heading = if self.is_warning {
            Diagnostic::warning
        } else {
            Diagnostic::error
        };
        let mut text = heading(self.place.loc, format!("{}{label}", self.message))
            .render(image.session(self.place), style);
        for (place, message) in &self.notes {
            text += &Note {
                message: message.clone(),
                span: place.loc.into(),
            }
            .render(image.session(*place), style);
        }
        if let Some(help) = &self.help {
            text += &quad_base::render_help(help, style);
        }
        if !self.stack.is_empty() {
            text += "call stack:\n";
        }
        let mut expected = 0;
        for Frame {
            depth,
            function,
            arguments,
            place,
        } in &self.stack
        {
            if *depth > expected {
                let _ = writeln!(text, "  ... {} more calls", depth - expected);
            }
            expected = depth + 1;
            let arguments: Vec<_> = arguments
                .iter()
                .map(|(name, value)| format!("{name}={value}"))
                .collect();
            let _ = writeln!(
                text,
                "  {function}({}){}",
                arguments.join(", "),
                at_line(image.session(*place), place.loc)
            );
        }
        text
    }
}

fn at_line(session: &Session, loc: Loc) -> String {
    let place = session.sources.file_and_line(loc);
    place
        .map(|(file, line)| format!(" at {}:{line}", file.replace(char::is_control, "?")))
        .unwrap_or_default()
}

/// Puts the program's state into words.
#[derive(Clone, Copy)]
pub struct Narrator<'a> {
    pub(crate) image: &'a Image,
    pub(crate) memory: &'a Memory,
    pub(crate) machine: &'a Machine,
}

/// For a value that a type or an attribute forbids.
pub(crate) fn violation(check: Check, number: i64) -> Report {
    Report::new(words::violation(check, number).to_string())
}

pub(crate) fn bad_conversion(op: Conversion, from: Type, to: Type, bits: u128) -> Report {
    // The shortest text for a `float` may hide that it is just too large.
    let number = match from {
        Type::F32 => format!("{:?}", f64::from(f32::from_bits(bits as u32))),
        _ => eval::format_float(from, bits),
    };
    let target = words::integer_type(to.bits(), op == Conversion::FloatToSigned);
    Report::new(format!("{number} does not fit in {target}"))
}
