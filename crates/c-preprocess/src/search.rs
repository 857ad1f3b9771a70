//! Finds headers, reads each once, and remembers what lets a second `#include` of it be skipped.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use quad_base::{Files, IdVec, Symbol, Text, define_id, limits, text};
use quad_target::Processor;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{SearchPath, precompiled};

/// The name of the folder that holds Quad's own headers, which is inside the program.
pub const OWN_FOLDER: &str = "<quad>";
/// The last part of the path where copies of them are kept for other programs. In a search path it means `OWN_FOLDER`.
pub const COPIES_FOLDER: &str = "quad-own-headers";

/// About how many are tried for a file that includes a few of the C library's headers.
const USUAL_PATHS: usize = 400;

macro_rules! own_headers {
    ($($name:literal)*) => { &[$(($name, include_bytes!(concat!("../include/", $name))),)*] };
}

pub const OWN_HEADERS: &[(&str, &[u8])] = own_headers! {
    "cpuid.h" "float.h" "iso646.h" "limits.h" "mm_malloc.h" "stdalign.h" "stdarg.h" "stdatomic.h" "stdbool.h"
    "stdckdint.h" "stddef.h" "stdint.h" "stdnoreturn.h" "unwind.h" "cet.h" "gcov.h" "omp.h"
    "mmintrin.h" "xmmintrin.h" "emmintrin.h" "pmmintrin.h" "tmmintrin.h" "smmintrin.h" "nmmintrin.h" "wmmintrin.h"
    "immintrin.h" "x86gprintrin.h" "x86intrin.h" "popcntintrin.h" "snippet.h"
    "sanitizer/asan_interface.h" "sanitizer/common_interface_defs.h" "sanitizer/lsan_interface.h"
    "sanitizer/msan_interface.h"
};

define_id! {
    pub struct HeaderId;
}

pub struct Header {
    pub path: PathBuf,
    pub text: Text,
    /// Of the file, if the text was read from one here.
    pub size: Option<u64>,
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
    files: Files,
    processor: Processor,
    folders: Vec<Folder>,
    /// How many folders at the front serve only `"name"`.
    quoted_count: usize,
    pub headers: IdVec<HeaderId, Header>,
    /// Every path that has been tried.
    by_path: FxHashMap<OsString, Option<HeaderId>>,
    /// Whether each folder exists in which a header was not found.
    has_folder: FxHashMap<OsString, bool>,
}

impl Headers {
    pub fn new(search_path: &SearchPath, processor: Processor, files: Files) -> Self {
        let system = system_folders(search_path);
        let mut folders = Vec::new();
        let mut add = |path: &Path, is_system| {
            folders.push(Folder {
                path: path.into(),
                is_system,
            })
        };
        for path in search_path.quoted.iter().map(|path| meant(path)) {
            add(path, is_own(path));
        }
        // A folder is searched once, or `#include_next` would find the same file again;
        // and `-I` cannot move a system folder forward, as in gcc.
        let mut seen = Vec::new();
        for path in search_path.user.iter().map(|path| meant(path)) {
            if is_own(path) {
                if !system.contains(&path) {
                    add(path, true);
                }
                continue;
            }
            let Some(real) = files.canonical(path) else {
                continue;
            };
            let is_system = system.contains(&real.as_path()) || system.contains(&path);
            if !is_system && !seen.contains(&real) {
                add(path, false);
            }
            seen.push(real);
        }
        for path in system {
            add(path, true);
        }
        Self {
            files,
            processor,
            folders,
            quoted_count: search_path.quoted.len(),
            headers: IdVec::new(),
            by_path: FxHashMap::with_capacity_and_hasher(USUAL_PATHS, FxBuildHasher),
            has_folder: FxHashMap::default(),
        }
    }

    /// The `attempt`th place to look for `name`.
    pub fn candidate(&self, name: &Path, start: Start, attempt: usize) -> Option<Candidate> {
        if name.is_absolute() {
            if attempt > 0 {
                return None;
            }
            return Some(Candidate {
                path: name.into(),
                is_system: false,
                next_folder: None,
            });
        }
        let position = match start {
            Start::Beside(folder) if attempt == 0 => {
                return Some(Candidate {
                    path: joined(folder, name),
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
            path: joined(&folder.path, name),
            is_system: folder.is_system,
            next_folder: Some(position + 1),
        })
    }

    /// If `may_be_precompiled`, then in each of the user's folders a precompiled header comes first.
    pub fn find(
        &mut self,
        name: &Path,
        start: Start,
        may_be_precompiled: bool,
    ) -> io::Result<Option<(HeaderId, Candidate)>> {
        let mut attempt = 0;
        while let Some(mut candidate) = self.candidate(name, start, attempt) {
            if may_be_precompiled && !candidate.is_system {
                let path = precompiled::path_for(&candidate.path);
                if precompiled::is_usable(&path, &self.files) {
                    candidate.path = path;
                }
            }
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
        let id = if is_own(path) {
            own_header(path, self.processor).map(|text| self.add(path, text))
        } else {
            self.read(path)?
        };
        self.by_path.insert(path.into(), id);
        Ok(id)
    }

    /// Most names are like `bits/types.h`, and most folders of the search path have no `bits`. That is found out once.
    fn read(&mut self, path: &Path) -> io::Result<Option<HeaderId>> {
        let folder = path.parent().unwrap_or(path);
        let has_folder = self.has_folder.get(folder.as_os_str()).copied();
        if has_folder == Some(false) {
            return Ok(None);
        }
        match self.files.read(path, limits::FILE_SIZE) {
            Ok(bytes) => {
                let size = bytes.len() as u64;
                let id = self.add(path, text::source_text(bytes)?);
                self.headers[id].size = Some(size);
                Ok(Some(id))
            }
            Err(error) if is_absence(&error) => {
                if has_folder.is_none() {
                    let exists = !self.files.is_absent(folder);
                    self.has_folder.insert(folder.into(), exists);
                }
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    pub fn add(&mut self, path: &Path, text: Text) -> HeaderId {
        self.headers.push(Header {
            path: path.into(),
            text,
            size: None,
            guard: None,
            is_once: false,
            has_been_read: false,
        })
    }

    /// Whether `#pragma once` has been seen in this file, under any of its names.
    pub fn is_once(&mut self, id: HeaderId) -> bool {
        let header = &self.headers[id];
        if !header.is_once && !header.has_been_read {
            // As in gcc, two names are one file if they have the same contents and the same time.
            let modified = |header: &Header| self.files.modified(&header.path);
            let is_same =
                |other: &Header| other.text == header.text && modified(other) == modified(header);
            let headers = self.headers.as_slice();
            self.headers[id].is_once = headers.iter().any(|other| other.is_once && is_same(other));
        }
        self.headers[id].is_once
    }
}

/// The folders of system headers in the order of the search, each once.
fn system_folders(search_path: &SearchPath) -> Vec<&Path> {
    let mut all: Vec<&Path> = search_path.system.iter().map(PathBuf::as_path).collect();
    if !search_path.omits_own_headers {
        all.push(Path::new(OWN_FOLDER));
    }
    all.extend(search_path.library.iter().map(PathBuf::as_path));
    let mut distinct = Vec::new();
    for path in all.into_iter().map(meant) {
        if !distinct.contains(&path) {
            distinct.push(path);
        }
    }
    distinct
}

/// The folder that `path` stands for in a search path.
fn meant(path: &Path) -> &Path {
    if path.ends_with(COPIES_FOLDER) {
        return Path::new(OWN_FOLDER);
    }
    path
}

/// Whether `path` is [`OWN_FOLDER`], or is in it.
pub fn is_own(path: &Path) -> bool {
    // Taking a path apart is slow, and the first byte nearly always tells.
    path.as_os_str().as_encoded_bytes().first() == OWN_FOLDER.as_bytes().first()
        && path.starts_with(OWN_FOLDER)
}

/// As [`Path::join`], with one allocation.
fn joined(folder: &Path, name: &Path) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + name.as_os_str().len());
    path.as_mut_os_string().push(folder);
    path.push(name);
    path
}

fn own_header(path: &Path, processor: Processor) -> Option<Text> {
    let name = path.strip_prefix(OWN_FOLDER).ok()?;
    let bytes = name.as_os_str().as_encoded_bytes();
    let is_for_x86 =
        bytes.ends_with(b"intrin.h") || matches!(bytes, b"cpuid.h" | b"cet.h" | b"mm_malloc.h");
    if is_for_x86 && processor != Processor::X86_64 {
        return None;
    }
    let (_, bytes) = OWN_HEADERS
        .iter()
        .find(|(own, _)| *own == name.as_os_str())?;
    Some(Text::new(Cow::Borrowed(bytes)))
}

fn is_absence(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::IsADirectory | ErrorKind::NotADirectory
    )
}
