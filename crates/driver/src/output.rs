//! Writes files so that each appears whole or not at all, and nothing temporary is left behind.

use std::ffi::c_int;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use signal_hook::consts::{SIGINT, SIGTERM};
use tempfile::TempDir;

use crate::Error;

/// Puts off Ctrl-C while temporary files exist. The default does nothing, and suits a host with its own handlers.
#[derive(Default)]
pub struct Interrupts {
    are_immediate: Arc<AtomicBool>,
    /// The signal that has been put off, or zero.
    postponed: Arc<AtomicUsize>,
}

impl Interrupts {
    /// Takes over the process's handlers for `SIGINT` and `SIGTERM`.
    pub fn install() -> io::Result<Self> {
        let interrupts = Self {
            are_immediate: Arc::new(true.into()),
            ..Self::default()
        };
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(
                signal,
                interrupts.are_immediate.clone(),
            )?;
            signal_hook::flag::register_usize(
                signal,
                interrupts.postponed.clone(),
                signal as usize,
            )?;
        }
        Ok(interrupts)
    }

    /// Runs `work`, which cleans up after itself, and only then obeys a signal that came meanwhile.
    pub fn postponed_during<T>(&self, work: impl FnOnce() -> T) -> T {
        let were_immediate = self.are_immediate.swap(false, SeqCst);
        let result = work();
        self.are_immediate.store(were_immediate, SeqCst);
        if let signal @ 1.. = self.postponed.load(SeqCst)
            && were_immediate
        {
            let _ = signal_hook::low_level::emulate_default_handler(signal as c_int);
        }
        result
    }

    /// Lends `work` a temporary folder.
    pub fn with_scratch<T>(
        &self,
        work: impl FnOnce(&Path) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let parent = std::env::temp_dir();
        self.postponed_during(|| {
            work(
                folder_in(&parent)
                    .map_err(|error| Error::io("write in", &parent, &error))?
                    .path(),
            )
        })
    }

    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let written = if is_device(path) {
            fs::write(path, bytes)
        } else {
            self.postponed_during(|| replace(path, bytes))
        };
        written.map_err(|error| Error::io("write", path, &error))
    }

    /// Has another program make `path`, by giving it a path with the same file name to write.
    pub fn have_written(
        &self,
        path: &Path,
        make: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let failure = |error: io::Error| Error::io("write", path, &error);
        let name = path
            .file_name()
            .ok_or_else(|| failure(io::ErrorKind::IsADirectory.into()))?;
        if is_device(path) {
            let bytes = self.with_scratch(|folder| {
                make(&folder.join(name)).and_then(|()| fs::read(folder.join(name)).map_err(failure))
            })?;
            return self.write(path, &bytes);
        }
        self.postponed_during(|| {
            let folder = folder_in(parent_of(path)).map_err(failure)?;
            let staged = folder.path().join(name);
            make(&staged)?;
            // A linker that is only asked for its version writes nothing.
            if staged.exists() {
                fs::rename(staged, path).map_err(failure)
            } else {
                Ok(())
            }
        })
    }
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

/// Whether `path` must be written in place, as `/dev/null`, `/dev/stdout` and pipes must.
fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| {
        !file.is_file()
            || (path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc")))
    })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::Builder::new()
        .prefix(".quad")
        .make_in(parent_of(path), |name| fs::File::create_new(name))?;
    file.as_file_mut().write_all(bytes)?;
    // A rename over an old file makes ext4 start writing to the disk, which takes a tenth as long as compiling.
    let _ = fs::remove_file(path);
    file.persist(path)
        .map(drop)
        .map_err(|failure| failure.error)
}

/// Refuses an `output` that is one of `inputs`, under any name.
pub fn protect_inputs(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    let Some(size) = output
        .metadata()
        .ok()
        .filter(|file| file.is_file())
        .map(|file| file.len())
    else {
        return Ok(());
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
