//! A report for people, in the form of the compiler's own messages.

use core::fmt::{self, Arguments, Write};

use quad_fault::Kind;
use quad_fault::words::printable;

use super::describe::file_and_line;
use super::output::Output;
use super::stack::Stack;
use super::{Heading, function_name};
use crate::interface::{File, Site};
use crate::process::state;
use crate::process::system::Path;

#[derive(Clone, Copy)]
pub enum Level {
    Error,
    Warning,
    Note,
    Help,
}

impl Level {
    /// The word, and the number of its colour for a terminal.
    fn appearance(self) -> (&'static str, u8) {
        match self {
            Level::Error => ("error", 91),
            Level::Warning => ("warning", 33),
            Level::Note => ("note", 92),
            Level::Help => ("help", 96),
        }
    }
}

pub unsafe fn is_warning(heading: &Heading) -> bool {
    heading.kind == Some(Kind::Leak) && !state::get().options.leaks_fail
}

pub unsafe fn heading(output: &mut Output, heading: &Heading) {
    let level = if is_warning(heading) {
        Level::Warning
    } else {
        Level::Error
    };
    let label = fmt::from_fn(|out| {
        heading
            .kind
            .map_or(Ok(()), |kind| write!(out, " [{}]", kind.name()))
    });
    entry(
        output,
        level,
        heading.site,
        format_args!("{}{label}", heading.message),
    );
}

pub fn entry(output: &mut Output, level: Level, site: Option<&Site>, message: Arguments) {
    if let Some(site) = site {
        output.put(format_args!("{}:{}: ", file_and_line(site), site.column));
    }
    let (word, color) = level.appearance();
    if output.has_colors {
        output.put(format_args!(
            "\x1b[1;{color}m{word}\x1b[0;1m: {message}\x1b[0m\n"
        ));
    } else {
        output.put(format_args!("{word}: {message}\n"));
    }
    if let Some(site) = site
        && let Some(file) = site.context().file.get()
    {
        with_line(file, site.line, |line| excerpt(output, site, line));
    }
}

/// Shows `show` a line of the source, if that can still be found.
fn with_line(file: &File, number: u32, mut show: impl FnMut(&[u8])) {
    let index = number.saturating_sub(1) as usize;
    if file.text.get().is_some() {
        return file
            .text
            .items()
            .split(|&byte| byte == b'\n')
            .nth(index)
            .map_or((), show);
    }
    let name = file.name.items();
    let path = if name.starts_with(b"/") {
        Path::of(&[name])
    } else {
        Path::of(&[file.folder.items(), b"/", name])
    };
    let Some(source) = path.open_to_read() else {
        return;
    };
    let mut lines_before = 0;
    source.0.for_each_line(|line| {
        if lines_before == index {
            show(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line));
        }
        lines_before += 1;
        lines_before <= index
    });
}

/// The line, and a caret under the site's column. A tab counts as four spaces.
fn excerpt(output: &mut Output, site: &Site, line: &[u8]) {
    let line = line.trim_ascii_end();
    let column = usize::from(site.column).saturating_sub(1);
    if column >= line.len() {
        return;
    }
    output.put(format_args!("  {} | ", site.line));
    for (index, part) in line.split(|&byte| byte == b'\t').enumerate() {
        output.put(format_args!(
            "{}{}",
            if index == 0 { "" } else { "    " },
            printable(part)
        ));
    }
    let starts = line.iter().filter(|&&byte| byte & 0xc0 != 0x80);
    let indent: usize = starts
        .take(column)
        .map(|&byte| if byte == b'\t' { 4 } else { 1 })
        .sum();
    let margin = site.line.max(1).ilog10() as usize + 1;
    let _ = write!(output, "\n  {:margin$} | {:indent$}^\n", "", "");
}

pub unsafe fn stack(output: &mut Output, stack: Stack) {
    let mut expected = 0;
    for (depth, call) in stack.shown() {
        if depth == 0 {
            output.put(format_args!("call stack:\n"));
        } else if depth > expected {
            output.put(format_args!("  ... {} more calls\n", depth - expected));
        }
        expected = depth + 1;
        output.put(format_args!("  {}(", function_name(call.site)));
        for (index, (name, value)) in call.arguments().enumerate() {
            output.put(format_args!(
                "{}{name}={value}",
                if index == 0 { "" } else { ", " }
            ));
        }
        output.put(format_args!(") at {}\n", file_and_line(call.site)));
    }
}
