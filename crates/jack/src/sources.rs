//! Finds the files of a program.

use std::path::{Path, PathBuf};

use quad_base::{Diagnostic, Session, Span};
use quad_hack::input::extension;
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
            let added = if path.is_dir() {
                sources.add_folder(path)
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

    fn add_folder(&mut self, folder: &Path) -> Result<(), Diagnostic> {
        self.is_whole_program = true;
        let entries = folder
            .read_dir()
            .and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
        let entries = entries
            .map_err(|cause| error(format!("cannot read '{}': {cause}", folder.display())))?;
        // Hidden files are editors' locks and macOS's `._Main.jack`.
        let visible = entries
            .iter()
            .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let in_folder = |name| {
            if folder == Path::new(".") {
                PathBuf::from(name)
            } else {
                folder.join(name)
            }
        };
        let mut files: Vec<_> = visible
            .map(|entry| in_folder(entry.file_name()))
            .filter(|path| path.is_file())
            .collect();
        files.sort();
        if files
            .iter()
            .filter(|file| self.add_file(file).is_ok())
            .count()
            > 0
        {
            return Ok(());
        }
        let error = error(format!(
            "there is no source in '{}': it has no .jack or .vm file",
            folder.display()
        ));
        Err(
            match files
                .iter()
                .find(|file| matches!(&*extension(file), "asm" | "hack"))
            {
                Some(file) => error.with_help(format!(
                    "Hack code is one file, so name it: '{}'",
                    file.display()
                )),
                None => error,
            },
        )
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
        if first.canonicalize().ok() != path.canonicalize().ok() {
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
