//! Finds chips by name, and reads and checks each of them once.
//!
//! The course's rule is that a part `P` is the file `P.hdl` in the same folder, and if there is no such file, the
//! built-in chip.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use quad_base::text::describe_io_error;
use quad_base::{Diagnostic, FileId, FileOrigin, Session, Span, limits};
use quad_hack::{input, quoted};
use rustc_hash::FxHashMap;

use crate::check::{self, closest};
use crate::chip::{ChipId, Chips};
use crate::syntax::{Definition, Name};
use crate::{built_in, parse};

/// Whose parts are being looked for. A built-in chip is made of built-in chips, whatever is in the folder.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Folder,
    BuiltIn,
}

#[derive(Clone, Copy)]
enum Entry {
    /// Its parts are being loaded.
    Open,
    /// It has errors that leave its pins unknown.
    Broken,
    Loaded(ChipId),
}

pub struct Library {
    folder: PathBuf,
    /// The `.hdl` files in the folder, by the name of the chip that each should hold.
    files: FxHashMap<String, PathBuf>,
    entries: FxHashMap<(Scope, String), Entry>,
    /// The chips that are open, outermost first, each with the place that asked for it.
    open: Vec<Name>,
    pub(crate) chips: Chips,
}

impl Library {
    /// Returns `None` after reporting that the folder cannot be read.
    pub fn new(session: &mut Session, folder: &Path) -> Option<Library> {
        let mut files = FxHashMap::default();
        match input::list(session, folder) {
            Ok(paths) => {
                for path in paths {
                    if input::extension(&path) == "hdl" {
                        files.insert(chip_name(&path), path);
                    }
                }
            }
            Err(cause) => {
                let cause = describe_io_error(&cause);
                let message = format!("cannot read '{}': {cause}", folder.display());
                session.error(Span::default(), message);
                return None;
            }
        }
        Some(Library {
            folder: folder.into(),
            files,
            entries: FxHashMap::default(),
            open: Vec::new(),
            chips: Chips::new(),
        })
    }

    /// The library of the folder that holds `file`.
    pub fn around(session: &mut Session, file: &Path) -> Option<Library> {
        Library::new(session, file.parent().unwrap_or(Path::new("")))
    }

    /// The chip that `file` stands for, which was named at `wanted_at`. Returns `None` if it has errors, or one of
    /// its parts has. They are reported the first time.
    pub fn load(&mut self, session: &mut Session, file: &Path, wanted_at: Span) -> Option<ChipId> {
        let name = Name {
            text: chip_name(file),
            span: wanted_at,
        };
        let id = self.find(session, Scope::Folder, &name)?;
        if self.chips[id].is_faulty {
            return None;
        }
        Some(id)
    }

    pub(crate) fn has_file(&self, chip: &str) -> bool {
        self.files.contains_key(chip)
    }

    /// Returns `None` if the chip's pins are unknown.
    fn find(&mut self, session: &mut Session, scope: Scope, name: &Name) -> Option<ChipId> {
        if scope == Scope::Folder && !self.has_file(&name.text) {
            if !built_in::exists(&name.text) {
                session.report(self.unknown_chip(name));
                return None;
            }
            return self.find(session, Scope::BuiltIn, name);
        }
        let key = (scope, name.text.clone());
        match self.entries.get(&key) {
            Some(Entry::Loaded(id)) => return Some(*id),
            Some(Entry::Broken) => return None,
            Some(Entry::Open) => {
                session.report(self.chip_inside_itself(name));
                return None;
            }
            None => {}
        }
        self.entries.insert(key.clone(), Entry::Open);
        self.open.push(name.clone());
        let id = limits::with_stack(|| match scope {
            Scope::Folder => self.read_file(session, name),
            Scope::BuiltIn => self.read_built_in(session, name),
        });
        self.open.pop();
        self.entries
            .insert(key, id.map_or(Entry::Broken, Entry::Loaded));
        id
    }

    fn read_file(&mut self, session: &mut Session, name: &Name) -> Option<ChipId> {
        let file = input::read(session, &self.files[&name.text], name.span)?;
        self.define(session, Scope::Folder, file, name)
    }

    fn read_built_in(&mut self, session: &mut Session, name: &Name) -> Option<ChipId> {
        let Some(text) = built_in::source(&name.text) else {
            return Some(self.chips.push(built_in::primitive(&name.text)?));
        };
        let origin = FileOrigin {
            included_at: None,
            is_system: true,
        };
        let file = session.sources.add_file(
            format!("<built-in>/{}.hdl", name.text),
            Arc::new(Cow::Borrowed(text.as_bytes())),
            origin,
        )?;
        self.define(session, Scope::BuiltIn, file, name)
    }

    fn define(
        &mut self,
        session: &mut Session,
        scope: Scope,
        file: FileId,
        wanted: &Name,
    ) -> Option<ChipId> {
        let errors = session.error_count();
        let definition = parse::parse(session, file)?;
        let mut chip = if definition.built_in.is_some() {
            let target = self.declared_built_in(session, &definition)?;
            check::alias(session, &definition, target, &self.chips)
        } else {
            let mut parts = Vec::new();
            for part in &definition.parts {
                parts.push(self.find(session, scope, &part.name));
            }
            check::chip(session, &definition, &parts, &self.chips)
        };
        check::file_name(session, &definition, wanted);
        check::skeleton(session, &definition, wanted, self.open.len() > 1);
        chip.is_built_in |= scope == Scope::BuiltIn;
        chip.is_faulty |= session.error_count() > errors || session.has_too_many_errors();
        if definition.has_lost_pins {
            return None;
        }
        Some(self.chips.push(chip))
    }

    /// The chip that a `BUILTIN` clause means. The course's own files say `BUILTIN And` for And16, and so on.
    fn declared_built_in(
        &mut self,
        session: &mut Session,
        definition: &Definition,
    ) -> Option<ChipId> {
        let mut name = definition.built_in.as_ref()?.name.clone();
        if !built_in::exists(&name.text) {
            let message = format!("there is no built-in chip {}", quoted(&name.text));
            let mut error = Diagnostic::error(name.span, message);
            if let Some(meant) = closest(&name.text, built_in::names()) {
                error = error.with_help(format!("did you mean '{meant}'?"));
            }
            session.report(error);
            return None;
        }
        let wide_name = format!("{}16", name.text);
        if definition.outputs.iter().any(|pin| pin.width > 1) && built_in::exists(&wide_name) {
            name.text = wide_name;
        }
        self.find(session, Scope::BuiltIn, &name)
    }

    fn unknown_chip(&self, name: &Name) -> Diagnostic {
        let message = format!("there is no chip {}", quoted(&name.text));
        let error = Diagnostic::error(name.span, message);
        let mut candidates: Vec<&str> = built_in::names().collect();
        candidates.extend(self.files.keys().map(String::as_str));
        match closest(&name.text, candidates) {
            Some(meant) => error.with_help(format!("did you mean {}?", quoted(meant))),
            None => error.with_help(format!(
                "it is not built in, so it needs a file '{}'",
                self.folder.join(format!("{}.hdl", name.text)).display()
            )),
        }
    }

    fn chip_inside_itself(&self, name: &Name) -> Diagnostic {
        let message = format!("chip {} is a part of itself", quoted(&name.text));
        let mut error = Diagnostic::error(name.span, message);
        let first = self.open.iter().position(|open| open.text == name.text);
        for pair in self.open[first.unwrap_or(0)..].windows(2) {
            let note = format!("{} uses {}", quoted(&pair[0].text), quoted(&pair[1].text));
            error = error.with_note(pair[1].span, note);
        }
        error.with_help("a chip is built from simpler chips, and in the end from Nand and DFF")
    }
}

fn chip_name(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default();
    stem.to_string_lossy().into_owned()
}
