//! The files of the machine that Quad runs on.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{FileSystem, Kind, Status};

#[derive(Debug)]
pub struct Disk;

impl FileSystem for Disk {
    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        Ok((Box::new(file), size))
    }

    fn status(&self, path: &Path) -> io::Result<Status> {
        let metadata = path.metadata()?;
        let kind = if metadata.is_file() {
            Kind::File
        } else if metadata.is_dir() {
            Kind::Folder
        } else {
            Kind::Stream
        };
        let modified = metadata.modified().ok();
        Ok(Status { kind, modified })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        // The parent of a plain file name is empty, and means the current folder.
        let entries = Path::new(".").join(folder).read_dir()?;
        entries.map(|entry| Ok(entry?.file_name())).collect()
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        path.canonicalize()
    }
}
