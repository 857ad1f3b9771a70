//! The files that a compilation for the VM may read: the VM's own headers, and what is under some folders.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use quad_base::files::{FileSystem, Files, Kind, Status};
use quad_base::{Session, limits};

/// Where the headers of the VM's library seem to be.
pub const LIBRARY_FOLDER: &str = "<vm>";

#[derive(Debug, Clone, Default)]
pub struct Confined {
    pub files: Files,
    /// Canonical paths of folders and of single files.
    pub allowed: Vec<PathBuf>,
    /// What was looked for outside them, or in the library in vain.
    pub misses: Arc<Mutex<Vec<PathBuf>>>,
}

fn library_text(path: &Path) -> Option<&'static str> {
    let name = path.strip_prefix(LIBRARY_FOLDER).ok()?;
    quad_vm::libc::files()
        .find(|(own, _)| Path::new(own) == name)
        .map(|(_, text)| text)
}

impl Confined {
    /// The real path of something that may be read. What is outside seems not to exist.
    fn admit(&self, path: &Path) -> io::Result<PathBuf> {
        let real = if path.starts_with(LIBRARY_FOLDER) {
            None
        } else {
            self.files.canonical(path)
        };
        let may_be_outside = real.is_some()
            || path.starts_with(LIBRARY_FOLDER)
            || path.components().any(|part| part == Component::ParentDir);
        if let Some(real) =
            real.filter(|real| self.allowed.iter().any(|folder| real.starts_with(folder)))
        {
            return Ok(real);
        }
        if may_be_outside {
            self.misses
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(path.into());
        }
        Err(ErrorKind::NotFound.into())
    }

    /// Says why a file that an error names was not found.
    pub fn explain(&self, session: &mut Session) {
        let misses = self.misses.lock().unwrap_or_else(PoisonError::into_inner);
        session.advise(|diagnostic| {
            let name = diagnostic.message.strip_prefix("cannot find '")?.strip_suffix('\'')?;
            let mut paths = misses.iter().filter(|path| path.ends_with(name)).peekable();
            let was_sought = paths.peek().is_some();
            match paths.find(|path| !path.starts_with(LIBRARY_FOLDER) || name.starts_with("..")) {
                Some(_) => Some("it is outside the folders that the VM may read; allow a folder with '-I FOLDER'".into()),
                None if was_sought && diagnostic.help.is_none() => Some(format!("the VM's C library has no '{name}'; plain 'quad run' uses the system's headers")),
                None => None,
            }
        });
    }
}

impl FileSystem for Confined {
    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
        if let Some(text) = library_text(path) {
            return Ok((Box::new(text.as_bytes()), text.len() as u64));
        }
        self.admit(path)?;
        let bytes = self.files.read(path, limits::FILE_SIZE)?;
        let size = bytes.len() as u64;
        Ok((Box::new(io::Cursor::new(bytes)), size))
    }

    fn status(&self, path: &Path) -> io::Result<Status> {
        let kind = match library_text(path) {
            Some(_) => Kind::File,
            None if path == Path::new(LIBRARY_FOLDER) => Kind::Folder,
            None => self
                .files
                .kind(&self.admit(path)?)
                .ok_or(ErrorKind::NotFound)?,
        };
        Ok(Status {
            kind,
            modified: None,
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.files.list(&self.admit(folder)?)
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        if path.starts_with(LIBRARY_FOLDER) {
            Ok(path.into())
        } else {
            self.admit(path)
        }
    }
}
