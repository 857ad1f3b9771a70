//! `quad check` and `quad show`, for chips.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use quad_base::{Listing, Session, Span};
use quad_hack::input;
use quad_hdl::{Library, view};

use super::{Done, Job, Reported, misuse};
use crate::cli::Show;

fn is_chip(path: &Path) -> bool {
    input::extension(path) == "hdl"
}

/// Splits `paths` into the `.hdl` files that they name or hold, and those that stand for something else too.
pub(super) fn separate(paths: &[PathBuf]) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let mut chips = Vec::new();
    let mut others = Vec::new();
    for path in paths {
        let files = if path.is_dir() {
            input::list(&Session::default(), path).unwrap_or_default()
        } else {
            vec![path.clone()]
        };
        let is_code = |file: &PathBuf| matches!(&*input::extension(file), "jack" | "vm");
        if files.iter().any(is_code) || !files.iter().any(|file| is_chip(file)) {
            others.push(path.clone());
        }
        chips.extend(files.into_iter().filter(|file| is_chip(file)));
    }
    (chips, others)
}

/// The libraries of the folders that have come up, so that no chip's errors are reported twice.
#[derive(Default)]
struct Libraries(BTreeMap<PathBuf, Library>);

impl Libraries {
    fn around(&mut self, job: &mut Job, file: &Path) -> Done<&mut Library> {
        Ok(match self.0.entry(file.with_file_name("")) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Library::around(&mut job.session, file).ok_or(Reported)?)
            }
        })
    }
}

pub(super) fn check(job: &mut Job, files: &[PathBuf]) -> Done<()> {
    let mut libraries = Libraries::default();
    for file in files {
        let library = libraries.around(job, file)?;
        library.load(&mut job.session, file, Span::default());
    }
    Ok(())
}

pub(super) fn listing(job: &mut Job, arguments: &Show) -> Done<Listing> {
    let (files, _) = separate(&arguments.sources.files);
    if files.is_empty() {
        return misuse("the stage chip needs .hdl files, or a folder of them");
    }
    if arguments.function.is_some() || arguments.headers {
        return misuse("'--function' and '--headers' are not for chips");
    }
    let mut libraries = Libraries::default();
    let mut listing = Listing::default();
    for file in &files {
        let library = libraries.around(job, file)?;
        let Some(chip) = library.load(&mut job.session, file, Span::default()) else {
            continue;
        };
        let part = if arguments.table {
            view::truth_table(&mut job.session, library, chip).unwrap_or_default()
        } else {
            view::summary(library, chip)
        };
        listing.separate();
        listing.rows.extend(part.rows);
    }
    if job.session.has_errors() {
        return Err(Reported);
    }
    Ok(listing)
}
