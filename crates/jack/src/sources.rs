//! Finds the files of a program.

use std::path::{Path, PathBuf};

use quad_base::{Diagnostic, Session, Span};
use quad_hack::input::{self, extension};
use quad_hack::vm::Program;
use rustc_hash::FxHashMap;

#[derive(Debug, Clone, Default)]
pub struct Sources {
    pub jack: Vec<PathBuf>,
    /// Those for classes that have no Jack source.
    pub vm: Vec<PathBuf>,
    /// Whether a folder was named, so that a class which is not here does not exist.
    pub is_whole_program: bool,
}

impl Sources {
    /// `paths` are files and folders. Returns `None` after reporting errors.
    pub fn gather(session: &mut Session, paths: &[impl AsRef<Path>]) -> Option<Sources> {
        let mut sources = Sources::default();
        for path in paths.iter().map(AsRef::as_ref) {
            let added = if session.files.is_folder(path) {
                sources.add_folder(session, path)
            } else {
                sources.add_file(path)
            };
            added.unwrap_or_else(|error| session.report(error));
        }
        let with_source = by_class(session, &mut sources.jack);
        sources
            .vm
            .retain(|path| !with_source.contains_key(path.file_stem().unwrap_or_default()));
        by_class(session, &mut sources.vm);
        (!session.has_errors()).then_some(sources)
    }

    /// Bare VM code starts at its first command, but Jack needs a `Main.main`. Returns `None` after reporting that.
    pub fn check_for_entry(&self, session: &mut Session, program: &Program) -> Option<()> {
        let can_start = match program.functions.as_slice().first() {
            Some(first) => !first.is_declared || self.jack.is_empty(),
            None => false,
        };
        if can_start || program.entry(&session.names).is_some() {
            return Some(());
        }
        let help = if self.is_whole_program {
            "add 'function void main()' to class Main"
        } else {
            "name the program's folder"
        };
        let error = error("there is nothing to run: the program has no Main.main".into());
        session.report(error.with_help(help));
        None
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Diagnostic> {
        match &*extension(path) {
            "jack" => self.jack.push(path.into()),
            "vm" => self.vm.push(path.into()),
            _ => {
                return Err(error(format!(
                    "'{}' is not a .jack or .vm file",
                    path.display()
                )));
            }
        }
        Ok(())
    }

    fn add_folder(&mut self, session: &Session, folder: &Path) -> Result<(), Diagnostic> {
        self.is_whole_program = true;
        let files = input::list(session, folder)
            .map_err(|cause| error(format!("cannot read '{}': {cause}", folder.display())))?;
        let mut has_source = false;
        for file in &files {
            has_source |= self.add_file(file).is_ok();
        }
        if has_source {
            return Ok(());
        }
        let mut error = error(format!(
            "there is no source in '{}': it has no .jack or .vm file",
            folder.display()
        ));
        let is_hack_code = |file: &&PathBuf| matches!(&*extension(file), "asm" | "hack");
        if let Some(file) = files.iter().find(is_hack_code) {
            let help = format!("Hack code is one file, so name it: '{}'", file.display());
            error = error.with_help(help);
        }
        Err(error)
    }
}

/// Drops a file that was named twice, and reports two files for one class.
fn by_class(
    session: &mut Session,
    paths: &mut Vec<PathBuf>,
) -> FxHashMap<std::ffi::OsString, PathBuf> {
    let mut classes = FxHashMap::default();
    paths.retain(|path| {
        let Some(first) = classes.insert(
            path.file_stem().unwrap_or_default().to_owned(),
            path.clone(),
        ) else {
            return true;
        };
        if session.files.canonical(&first) != session.files.canonical(path) {
            session.report(error(format!(
                "'{}' and '{}' are the same class",
                first.display(),
                path.display()
            )));
        }
        false
    });
    classes
}

fn error(message: String) -> Diagnostic {
    Diagnostic::error(Span::default(), message)
}
