//! The part of GNU `ld`'s command line that this linker knows.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::{Outcome, decline};

/// The settings that hold from one place of the command line onwards.
#[derive(Clone, Copy, Default)]
pub struct Mode {
    /// A shared library counts only if it defines something that is wanted just then.
    pub is_as_needed: bool,
    /// `-l` finds only archives.
    pub is_static: bool,
    pub takes_whole_archives: bool,
}

pub enum Item {
    File(PathBuf, Mode),
    /// `-l`
    Library(String, Mode),
    /// Archives that are searched again and again, since they need each other.
    Group(Vec<Item>),
}

#[derive(Default)]
pub struct Plan {
    pub items: Vec<Item>,
    /// `-L`
    pub folders: Vec<PathBuf>,
    pub interpreter: String,
    /// `-rpath`
    pub run_paths: Vec<String>,
    /// The run paths serve the libraries of libraries too, and come before `LD_LIBRARY_PATH`.
    pub has_old_run_path: bool,
    pub exports_all: bool,
    pub exported: Vec<String>,
    /// Functions are bound at the start, and not at their first call.
    pub binds_now: bool,
    pub is_stripped: bool,
}

#[derive(Default)]
struct Reader {
    plan: Plan,
    is_pie: bool,
    has_output: bool,
    mode: Mode,
    saved_modes: Vec<Mode>,
    /// Where the open group starts among the items.
    group: Option<usize>,
}

/// The options that take a value, after `=` or as the next argument.
const WITH_VALUE: &[&str] = &[
    "L",
    "dynamic-linker",
    "export-dynamic-symbol",
    "hash-style",
    "l",
    "m",
    "o",
    "rpath",
    "z",
];

pub fn parse(arguments: &[OsString]) -> Outcome<Plan> {
    let mut reader = Reader::default();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        if !matches!(argument.as_encoded_bytes(), [b'-' | b'@', ..]) {
            let file = Item::File(argument.into(), reader.mode);
            reader.plan.items.push(file);
            continue;
        }
        let argument = argument.to_str().unwrap_or("@");
        let (name, mut value) = split(argument);
        if value.is_none() && WITH_VALUE.contains(&name) {
            value = arguments.next().and_then(|value| value.to_str());
        }
        let is_known = match value {
            Some(value) => reader.option(name, value),
            None => reader.flag(name),
        };
        if is_known.is_none() {
            return decline(format!("the option '{argument}'"));
        }
    }
    if !reader.is_pie || reader.plan.interpreter.is_empty() {
        return decline("anything but a position-independent program");
    }
    if reader.group.is_some() {
        return decline("a group that has no end");
    }
    Ok(reader.plan)
}

/// An option's name without dashes, and the value that is joined to it.
fn split(argument: &str) -> (&str, Option<&str>) {
    for short in ["-l", "-L", "-z"] {
        if let Some(value) = argument.strip_prefix(short)
            && !value.is_empty()
        {
            return (&short[1..], Some(value));
        }
    }
    let name = argument.strip_prefix("--").or(argument.strip_prefix('-'));
    let name = name.unwrap_or(argument);
    match name.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (name, None),
    }
}

impl Reader {
    fn flag(&mut self, name: &str) -> Option<()> {
        match name {
            "pie" => self.is_pie = true,
            "as-needed" => self.mode.is_as_needed = true,
            "no-as-needed" => self.mode.is_as_needed = false,
            "Bstatic" => self.mode.is_static = true,
            "Bdynamic" => self.mode.is_static = false,
            "whole-archive" => self.mode.takes_whole_archives = true,
            "no-whole-archive" => self.mode.takes_whole_archives = false,
            "push-state" => self.saved_modes.push(self.mode),
            "pop-state" => self.mode = self.saved_modes.pop()?,
            "start-group" | "(" if self.group.is_none() => self.group = Some(self.plan.items.len()),
            "end-group" | ")" => {
                let members = self.plan.items.split_off(self.group.take()?);
                self.plan.items.push(Item::Group(members));
            }
            "E" | "export-dynamic" => self.plan.exports_all = true,
            "disable-new-dtags" => self.plan.has_old_run_path = true,
            "enable-new-dtags" => self.plan.has_old_run_path = false,
            "s" | "strip-all" => self.plan.is_stripped = true,
            // These ask for what is always done.
            "build-id" | "eh-frame-hdr" | "no-undefined" | "O1" => {}
            _ => return None,
        }
        Some(())
    }

    fn option(&mut self, name: &str, value: &str) -> Option<()> {
        let is_in_sysroot = value.starts_with('=') || value.starts_with("$SYSROOT");
        let is_pattern = value.contains(['*', '?', '[']);
        match (name, value) {
            ("l", _) => self.plan.items.push(Item::Library(value.into(), self.mode)),
            ("L", _) if !is_in_sysroot => self.plan.folders.push(value.into()),
            ("o", _) if !self.has_output => self.has_output = true,
            ("dynamic-linker", _) => self.plan.interpreter = value.into(),
            ("export-dynamic-symbol", _) if !is_pattern => self.plan.exported.push(value.into()),
            ("rpath", _) if self.plan.run_paths.iter().any(|path| path == value) => {}
            ("rpath", _) => self.plan.run_paths.push(value.into()),
            ("z", "now") => self.plan.binds_now = true,
            ("z", "lazy") => self.plan.binds_now = false,
            // These ask for what is always done.
            ("z", "relro" | "noexecstack" | "defs" | "separate-code") => {}
            ("m", "elf_x86_64") | ("hash-style", "gnu") => {}
            _ => return None,
        }
        Some(())
    }
}
