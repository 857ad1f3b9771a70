//! Writes files so that each appears whole or not at all, and nothing temporary is left behind.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use quad_base::in_temporary_folder;
use tempfile::TempDir;

use crate::{Error, Interrupts};

// The permissions of a new file, before the `umask`.
const DATA: u32 = 0o666;
const PROGRAM: u32 = 0o777;

/// Which path another program is told to write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// One in a temporary folder, so that the older output stays in place until the new one is whole.
    Staged,
    /// The output's own, since the program may record it: in a rule for make, a map, or the output itself.
    Real,
}

/// Where the bytes for an output go.
enum Destination {
    /// A device, a pipe or the like, which cannot be replaced.
    InPlace,
    File(PathBuf),
}

impl Interrupts {
    /// Lends `work` a temporary folder.
    pub fn with_scratch<T>(
        &self,
        work: impl FnOnce(&Path) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.postponed_during(|| work(temporary_folder()?.path()))
    }

    /// Writes to the file that `path` leads to, as gcc does with text.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        self.write_to(path, Destination::of_text(path), bytes, DATA)
    }

    pub fn write_object(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        self.write_to(path, Destination::of_object(path), bytes, DATA)
    }

    pub fn write_program(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        self.write_to(path, Destination::of_object(path), bytes, PROGRAM)
    }

    fn write_to(
        &self,
        path: &Path,
        destination: Destination,
        bytes: &[u8],
        mode: u32,
    ) -> Result<(), Error> {
        let written = match destination {
            Destination::InPlace => fs::write(path, bytes),
            Destination::File(file) => self.postponed_during(|| replace(&file, bytes, mode)),
        };
        written.map_err(|error| Error::io("write", path, &error))
    }

    /// Has another program make the object or program `path`. `make` is given the path to tell it.
    pub fn have_written(
        &self,
        path: &Path,
        naming: Naming,
        make: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let failure = |error: io::Error| Error::io("write", path, &error);
        let Some(name) = path.file_name() else {
            return Err(failure(io::ErrorKind::IsADirectory.into()));
        };
        let Destination::File(file) = Destination::of_object(path) else {
            let bytes = self.with_scratch(|folder| {
                let staged = folder.join(name);
                make(&staged)?;
                if !staged.exists() {
                    return Ok(Vec::new());
                }
                fs::read(staged).map_err(failure)
            })?;
            return self.write_to(path, Destination::InPlace, &bytes, DATA);
        };
        self.postponed_during(|| {
            let folder = folder_in(parent_of(&file)).map_err(failure)?;
            let aside = folder.path().join(name);
            if naming == Naming::Staged {
                make(&aside)?;
                return rename_if_present(&aside, &file).map_err(failure);
            }
            rename_if_present(&file, &aside).map_err(failure)?;
            let made = make(path);
            if made.is_err() || !file.exists() {
                let _ = fs::remove_file(&file);
                rename_if_present(&aside, &file).map_err(failure)?;
            }
            made
        })
    }
}

impl Destination {
    fn of_text(path: &Path) -> Destination {
        match Destination::behind_links(path) {
            Destination::File(file) if has_other_names(&file) => Destination::InPlace,
            destination => destination,
        }
    }

    /// The GNU assembler and linker replace a link to an older output, which may be in a cache or in use.
    fn of_object(path: &Path) -> Destination {
        match Destination::behind_links(path) {
            Destination::File(file) if file.metadata().is_ok_and(|old| old.len() > 0) => {
                Destination::File(path.into())
            }
            destination => destination,
        }
    }

    fn behind_links(path: &Path) -> Destination {
        /// As in Linux, which then reports the loop.
        const MOST_LINKS: usize = 40;
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let Ok(entry) = path.symlink_metadata() else {
                return Destination::File(path);
            };
            if entry.is_file() {
                return Destination::File(path);
            }
            // A link such as `/dev/stdout` stands for an open file, and not for its name.
            if path.starts_with("/dev/fd") || path.starts_with("/proc") {
                break;
            }
            let Ok(target) = path.read_link() else {
                break;
            };
            path = parent_of(&path).join(target);
        }
        Destination::InPlace
    }
}

#[cfg(unix)]
fn has_other_names(file: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.metadata().is_ok_and(|file| file.nlink() > 1)
}

#[cfg(not(unix))]
fn has_other_names(_: &Path) -> bool {
    false
}

/// There may be no older output, and a linker that is only asked for its version makes no new one.
fn rename_if_present(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// A folder that is removed when it is dropped.
pub fn temporary_folder() -> Result<TempDir, Error> {
    in_temporary_folder(folder_in)
        .map_err(|error| Error::io("write in", &std::env::temp_dir(), &error))
}

fn folder_in(parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix(".quad")
        .tempdir_in(parent)
        .map_err(without_path)
}

/// Drops the temporary name that `tempfile` puts in its errors.
fn without_path(error: io::Error) -> io::Error {
    error.kind().into()
}

fn parent_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

#[cfg(unix)]
fn create(path: &Path, mode: u32) -> io::Result<fs::File> {
    use std::os::unix::fs::OpenOptionsExt;
    fs::File::options()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)
}

#[cfg(not(unix))]
fn create(path: &Path, _: u32) -> io::Result<fs::File> {
    fs::File::create_new(path)
}

fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let mut file = tempfile::Builder::new()
        .prefix(".quad")
        .make_in(parent_of(path), |name| create(name, mode))?;
    file.as_file_mut().write_all(bytes)?;
    // A program cannot be started while it is open for writing.
    let file = file.into_temp_path();
    // A rename over an old file makes ext4 start writing to the disk, which takes a tenth as long as compiling.
    let _ = fs::remove_file(path);
    file.persist(path).map_err(|failure| failure.error)
}

/// Refuses an `output` that is one of `inputs`, under any name.
pub fn protect_inputs(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    let size = match output.metadata() {
        Ok(file) if file.is_file() => file.len(),
        _ => return Ok(()),
    };
    let is_same = |input: &Path| {
        input.metadata().is_ok_and(|file| file.len() == size)
            && input
                .canonicalize()
                .is_ok_and(|input| output.canonicalize().is_ok_and(|output| input == output))
    };
    match inputs.into_iter().find(|input| is_same(input.as_ref())) {
        Some(input) => Err(Error::new(format!(
            "the output would overwrite the input '{}'",
            input.as_ref().display()
        ))),
        None => Ok(()),
    }
}
