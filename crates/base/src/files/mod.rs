//! The one way in which Quad reads files.
//!
//! Sources, headers, embedded resources, scripts and chips all come through [`Files`], which is the disk unless it is
//! made from another [`FileSystem`]. So an editor's buffer or a browser's tab is a file like any other.

mod disk;
mod memory;

use std::ffi::OsString;
use std::fmt::Debug;
use std::io::{self, Read};
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use disk::Disk;
pub use memory::Memory;

/// Something that holds files. Its errors have the kinds that the disk's would.
pub trait FileSystem: Debug + Send + Sync + RefUnwindSafe {
    /// A file's contents, and about how many bytes they are.
    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)>;

    fn status(&self, path: &Path) -> io::Result<Status>;

    /// The names in a folder, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>>;

    /// The one absolute path that all the names of a file or folder share.
    fn canonical(&self, path: &Path) -> io::Result<PathBuf>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Status {
    pub kind: Kind,
    pub modified: Option<SystemTime>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    /// A pipe or a device.
    Stream,
}

/// A shared handle to a file system. The default is the disk.
#[derive(Debug, Clone, Default)]
pub struct Files(Option<Arc<dyn FileSystem>>);

impl Files {
    pub fn new(system: impl FileSystem + 'static) -> Files {
        Files(Some(Arc::new(system)))
    }

    fn system(&self) -> &dyn FileSystem {
        self.0.as_deref().unwrap_or(&Disk)
    }

    /// Reads a whole file, unless it has more than `limit` bytes.
    pub fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let (contents, size) = self.system().open(path)?;
        read_all(contents, size, limit)
    }

    /// Reads no more than the first `count` bytes of a file, unless those are more than `limit`.
    pub fn read_start(&self, path: &Path, count: u64, limit: u64) -> io::Result<Vec<u8>> {
        let (contents, size) = self.system().open(path)?;
        read_all(contents.take(count), size.min(count), limit)
    }

    /// What is at `path`, if anything.
    pub fn kind(&self, path: &Path) -> Option<Kind> {
        Some(self.system().status(path).ok()?.kind)
    }

    /// Whether there is certainly no such folder on the disk. Other file systems need not know their folders.
    pub fn is_absent(&self, folder: &Path) -> bool {
        self.0.is_none()
            && !folder.as_os_str().is_empty()
            && folder.try_exists().ok() == Some(false)
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.kind(path) == Some(Kind::File)
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.kind(path) == Some(Kind::Folder)
    }

    pub fn modified(&self, path: &Path) -> Option<SystemTime> {
        self.system().status(path).ok()?.modified
    }

    /// The names in a folder, in any order.
    pub fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.system().list(folder)
    }

    /// The one absolute path that all the names of a file or folder share, if it exists.
    pub fn canonical(&self, path: &Path) -> Option<PathBuf> {
        self.system().canonical(path).ok()
    }
}

/// Reads about `expected_size` bytes, and gives up on an endless stream.
pub fn read_all(mut reader: impl Read, expected_size: u64, limit: u64) -> io::Result<Vec<u8>> {
    let too_large =
        || io::Error::other(format!("it is larger than the limit of {} MB", limit >> 20));
    if expected_size > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    if expected_size > 0 {
        // A read that gives just what was expected, with room for more, has reached the end.
        bytes = vec![0; expected_size as usize + 1];
        let count = reader.read(&mut bytes)?;
        bytes.truncate(count);
        if count as u64 == expected_size {
            return Ok(bytes);
        }
    }
    let room = limit + 1 - bytes.len() as u64;
    reader.take(room).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_stream_meets_the_limit() {
        let error = read_all(io::repeat(b' '), 0, 1 << 20).unwrap_err();
        assert_eq!(error.to_string(), "it is larger than the limit of 1 MB");
    }

    #[test]
    fn the_start_of_a_file_can_be_read_though_the_whole_is_too_large() {
        let files = Files::new(Memory::from_iter([("a", "0123456789")]));
        assert_eq!(files.read_start(Path::new("a"), 3, 5).unwrap(), b"012");
        assert!(files.read(Path::new("a"), 5).is_err());
    }
}
