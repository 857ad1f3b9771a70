//! Files that are only in memory.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};

use super::{FileSystem, Kind, Status};

/// Files by their paths. The current folder is the root, and any other folder exists if there is a file inside it.
#[derive(Debug, Clone, Default)]
pub struct Memory {
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Memory {
    pub fn insert(&mut self, path: impl AsRef<Path>, contents: impl Into<Vec<u8>>) {
        self.files.insert(absolute(path.as_ref()), contents.into());
    }

    /// The paths of all the files below an absolute `folder`, starting from there.
    fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        let later = self
            .files
            .range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        later.map_while(move |(path, _)| path.strip_prefix(folder).ok())
    }

    fn kind(&self, path: &Path) -> io::Result<Kind> {
        if self.files.contains_key(path) {
            Ok(Kind::File)
        } else if path.parent().is_none() || self.below(path).next().is_some() {
            Ok(Kind::Folder)
        } else {
            Err(io::Error::new(
                ErrorKind::NotFound,
                "no such file or directory",
            ))
        }
    }
}

impl<P: AsRef<Path>, C: Into<Vec<u8>>> FromIterator<(P, C)> for Memory {
    fn from_iter<I: IntoIterator<Item = (P, C)>>(files: I) -> Memory {
        let mut memory = Memory::default();
        for (path, contents) in files {
            memory.insert(path, contents);
        }
        memory
    }
}

impl FileSystem for Memory {
    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
        let path = absolute(path);
        if self.kind(&path)? == Kind::Folder {
            return Err(ErrorKind::IsADirectory.into());
        }
        let contents = self.files[&path].as_slice();
        Ok((Box::new(contents), contents.len() as u64))
    }

    fn status(&self, path: &Path) -> io::Result<Status> {
        let kind = self.kind(&absolute(path))?;
        Ok(Status {
            kind,
            modified: None,
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let folder = absolute(folder);
        if self.kind(&folder)? != Kind::Folder {
            return Err(ErrorKind::NotADirectory.into());
        }
        let mut names = Vec::new();
        for path in self.below(&folder) {
            names.extend(path.iter().next().map(OsString::from));
        }
        names.dedup();
        Ok(names)
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        let path = absolute(path);
        self.kind(&path)?;
        Ok(path)
    }
}

/// There are no links, so `..` simply undoes the name before it.
fn absolute(path: &Path) -> PathBuf {
    let mut absolute = PathBuf::from("/");
    for component in path.components() {
        match component {
            Component::Normal(name) => absolute.push(name),
            Component::ParentDir => _ = absolute.pop(),
            Component::CurDir | Component::RootDir | Component::Prefix(_) => {}
        }
    }
    absolute
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Files;

    fn files() -> Files {
        let paths = ["main.c", "lib/a.h", "lib/sys/b.h", "lib/sys/c.h", "lib.h"];
        Files::new(Memory::from_iter(paths.map(|path| (path, path))))
    }

    #[test]
    fn a_file_has_many_names() {
        for name in ["lib/a.h", "./lib/sys/../a.h", "/lib//a.h"] {
            assert_eq!(files().read(Path::new(name), 100).unwrap(), b"lib/a.h");
        }
    }

    #[test]
    fn folders_exist_around_files() {
        assert_eq!(files().list(Path::new("lib")).unwrap(), ["a.h", "sys"]);
        assert_eq!(
            files().list(Path::new("")).unwrap(),
            ["lib", "lib.h", "main.c"]
        );
        assert_eq!(files().kind(Path::new("lib/sys")), Some(Kind::Folder));
        assert_eq!(files().kind(Path::new("li")), None);
    }

    #[test]
    fn errors_have_the_kinds_of_the_disk() {
        let error = |name| files().read(Path::new(name), 100).unwrap_err().kind();
        assert_eq!(error("other.c"), ErrorKind::NotFound);
        assert_eq!(error("lib"), ErrorKind::IsADirectory);
    }
}
