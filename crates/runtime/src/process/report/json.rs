//! A report as one line of JSON, in the form of a diagnostic of `quad check --json`.

use core::fmt::{self, Arguments, Display, Write};

use quad_fault::words::printable;

use super::output::Output;
use super::stack::Stack;
use super::{Ending, Heading, function_name, text};
use crate::interface::Site;

struct Escaper<'a, 'b>(&'a mut fmt::Formatter<'b>);

impl Write for Escaper<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            match character {
                '"' | '\\' => write!(self.0, "\\{character}")?,
                ..' ' => write!(self.0, "\\u{:04x}", u32::from(character))?,
                _ => self.0.write_char(character)?,
            }
        }
        Ok(())
    }
}

fn string(text: impl Display) -> impl Display {
    fmt::from_fn(move |out| {
        out.write_char('"')?;
        write!(Escaper(out), "{text}")?;
        out.write_char('"')
    })
}

fn or_null(value: Option<impl Display>) -> impl Display {
    fmt::from_fn(move |out| match &value {
        Some(value) => value.fmt(out),
        None => out.write_str("null"),
    })
}

fn location(site: &Site) -> impl Display {
    let name = site
        .context()
        .file
        .get()
        .map_or(&[][..], |file| file.name.items());
    let file = string(printable(name));
    fmt::from_fn(move |out| {
        write!(
            out,
            r#"{{"column":{},"file":{file},"length":1,"line":{}}}"#,
            site.column, site.line
        )
    })
}

fn comma(index: usize) -> &'static str {
    if index == 0 { "" } else { "," }
}

/// All up to the start of the list of notes.
pub unsafe fn heading(output: &mut Output, heading: &Heading) {
    let ending = match heading.ending {
        Ending::GoesOn => None,
        Ending::Fault => Some("fault"),
        Ending::Steps => Some("steps"),
        Ending::Signal => Some("signal"),
    };
    output.put(format_args!(
        r#"{{"severity":"{}","kind":{},"ending":{},"message":{},"location":{},"notes":["#,
        if text::is_warning(heading) {
            "warning"
        } else {
            "error"
        },
        or_null(heading.kind.map(|kind| string(kind.name()))),
        or_null(ending.map(string)),
        string(heading.message),
        or_null(heading.site.map(location)),
    ));
}

pub fn note(output: &mut Output, index: usize, site: &Site, message: Arguments) {
    output.put(format_args!(
        r#"{}{{"location":{},"message":{}}}"#,
        comma(index),
        location(site),
        string(message)
    ));
}

/// Ends the notes too.
pub fn help(output: &mut Output, message: Option<Arguments>) {
    output.put(format_args!(r#"],"help":{}"#, or_null(message.map(string))));
}

/// Ends the report too.
pub unsafe fn stack(output: &mut Output, stack: Option<Stack>) {
    output.put(format_args!(r#","stack":["#));
    for (depth, call) in stack.into_iter().flat_map(|stack| stack.shown()) {
        let function = string(function_name(call.site));
        let location = location(call.site);
        output.put(format_args!(
            r#"{}{{"depth":{depth},"function":{function},"location":{location},"arguments":["#,
            comma(depth)
        ));
        for (index, (name, value)) in call.arguments().enumerate() {
            output.put(format_args!(
                r#"{}{{"name":{},"value":{}}}"#,
                comma(index),
                string(name),
                string(value)
            ));
        }
        output.put(format_args!("]}}"));
    }
    output.put(format_args!("]}}\n"));
}
