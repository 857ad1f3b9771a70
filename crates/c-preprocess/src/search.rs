//! Finds headers, reads each once, and remembers what lets a second `#include` of it be skipped.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use quad_base::{IdVec, Symbol, Text, define_id, limits, text};
use rustc_hash::FxHashMap;

use crate::SearchPath;

/// The name of the folder that holds Quad's own headers, which is inside the program.
pub const OWN_FOLDER: &str = "<quad>";

macro_rules! own_headers {
    ($($name:literal)*) => { &[$(($name, include_bytes!(concat!("../include/", $name))),)*] };
}

const OWN_HEADERS: &[(&str, &[u8])] = own_headers! {
    "cpuid.h" "float.h" "iso646.h" "limits.h" "mm_malloc.h" "stdalign.h" "stdarg.h" "stdatomic.h" "stdbool.h"
    "stdckdint.h" "stddef.h" "stdint.h" "stdnoreturn.h" "unwind.h"
    "mmintrin.h" "xmmintrin.h" "emmintrin.h" "immintrin.h" "x86intrin.h" "snippet.h"
};

define_id! {
    pub struct HeaderId;
}

pub struct Header {
    pub path: PathBuf,
    pub text: Text,
    /// The macro of an `#ifndef` that encloses the whole file.
    pub guard: Option<Symbol>,
    /// `#pragma once`
    pub is_once: bool,
    pub has_been_read: bool,
}

struct Folder {
    path: PathBuf,
    is_system: bool,
}

/// Where a search starts.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    /// `"name"`: in this folder of the including file, then in all the others.
    Beside(&'a Path),
    /// `<name>`
    Bracketed,
    /// `#include_next`: at this position of the search path.
    From(usize),
}

/// A path at which a header may be.
pub struct Candidate {
    pub path: PathBuf,
    pub is_system: bool,
    /// Where an `#include_next` in that header goes on.
    pub next_folder: Option<usize>,
}

pub struct Headers {
    folders: Vec<Folder>,
    /// How many folders at the front serve only `"name"`.
    quoted_count: usize,
    pub headers: IdVec<HeaderId, Header>,
    /// Every path that has been tried.
    by_path: FxHashMap<OsString, Option<HeaderId>>,
}

impl Headers {
    pub fn new(search_path: &SearchPath) -> Self {
        let own = (!search_path.omits_own_headers).then(|| PathBuf::from(OWN_FOLDER));
        let mut system: Vec<PathBuf> = Vec::new();
        for path in search_path
            .system
            .iter()
            .chain(&own)
            .chain(&search_path.library)
        {
            if !system.contains(path) {
                system.push(path.clone());
            }
        }
        // A folder is searched once, or `#include_next` would find the same file again;
        // and `-I` cannot move a system folder forward, as in gcc.
        let mut seen = system.clone();
        let user = search_path.user.iter().filter(|path| {
            let Ok(real) = path.canonicalize() else {
                return false;
            };
            let is_new = !seen.contains(&real) && !system.contains(path);
            seen.push(real);
            is_new
        });
        let user = search_path.quoted.iter().chain(user).map(|path| Folder {
            path: path.clone(),
            is_system: false,
        });
        let mut folders: Vec<Folder> = user.collect();
        folders.extend(system.into_iter().map(|path| Folder {
            path,
            is_system: true,
        }));
        Self {
            folders,
            quoted_count: search_path.quoted.len(),
            headers: IdVec::new(),
            by_path: FxHashMap::default(),
        }
    }

    /// The `attempt`th place to look for `name`.
    pub fn candidate(&self, name: &Path, start: Start, attempt: usize) -> Option<Candidate> {
        if name.is_absolute() {
            return (attempt == 0).then(|| Candidate {
                path: name.into(),
                is_system: false,
                next_folder: None,
            });
        }
        let position = match start {
            Start::Beside(folder) if attempt == 0 => {
                return Some(Candidate {
                    path: folder.join(name),
                    is_system: false,
                    next_folder: Some(0),
                });
            }
            Start::Beside(_) => attempt - 1,
            Start::Bracketed => self.quoted_count + attempt,
            Start::From(first) => first + attempt,
        };
        let folder = self.folders.get(position)?;
        Some(Candidate {
            path: folder.path.join(name),
            is_system: folder.is_system,
            next_folder: Some(position + 1),
        })
    }

    pub fn find(&mut self, name: &Path, start: Start) -> io::Result<Option<(HeaderId, Candidate)>> {
        let mut attempt = 0;
        while let Some(candidate) = self.candidate(name, start, attempt) {
            if let Some(id) = self.open(&candidate.path)? {
                return Ok(Some((id, candidate)));
            }
            attempt += 1;
        }
        Ok(None)
    }

    fn open(&mut self, path: &Path) -> io::Result<Option<HeaderId>> {
        if let Some(&known) = self.by_path.get(path.as_os_str()) {
            return Ok(known);
        }
        let text = match path.strip_prefix(OWN_FOLDER) {
            Ok(name) => OWN_HEADERS
                .iter()
                .find(|row| row.0 == name.as_os_str())
                .map(|row| Text::new(Cow::Borrowed(row.1))),
            Err(_) => read_if_present(path)?.map(text::source_text).transpose()?,
        };
        let id = text.map(|text| self.add(path, text));
        self.by_path.insert(path.into(), id);
        Ok(id)
    }

    pub fn add(&mut self, path: &Path, text: Text) -> HeaderId {
        self.headers.push(Header {
            path: path.into(),
            text,
            guard: None,
            is_once: false,
            has_been_read: false,
        })
    }

    /// Whether `#pragma once` has been seen in this file, under any of its names.
    pub fn is_once(&mut self, id: HeaderId) -> bool {
        let header = &self.headers[id];
        if !header.is_once && !header.has_been_read {
            let modified =
                |header: &Header| header.path.metadata().and_then(|file| file.modified()).ok();
            let is_same =
                |other: &Header| other.text == header.text && modified(other) == modified(header);
            self.headers[id].is_once = self
                .headers
                .as_slice()
                .iter()
                .any(|other| other.is_once && is_same(other));
        }
        self.headers[id].is_once
    }
}

pub fn read_if_present(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match text::read_file(path, limits::FILE_SIZE) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if is_absence(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::IsADirectory | ErrorKind::NotADirectory
    )
}
