//! What each pass of the optimiser changes, line by line.
//!
//! IR text numbers its values in order, so removing one instruction renumbers all that follow, and a comparison of texts
//! says little. Here an instruction keeps its identity and its number for as long as it lives. Then the lines before and
//! after a pass are matched by identity, and each is the same, changed, moved, new or gone.
//!
//! ```text
//! %1 = load $n              - %1 = load $n
//! %2 = add %1, 1            < %2 = add %1, 1        changed from this
//! return %2                 > %2 = add %0, 1        to this
//!                             return %2
//! ```

mod purposes;
mod version;

use quad_base::{IdVec, Loc};
use quad_driver::{Compilation, Error};
use quad_ir::{Function, GlobalId};
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag};

pub use self::purposes::purpose;
use self::version::{Kinship, Version};
use super::ir::watch_passes;
use crate::View;

/// What the optimiser does between its stages, which is no pass.
const COPY: &str = "copy";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Same,
    Added,
    Removed,
    ChangedFrom,
    ChangedTo,
    MovedFrom,
    MovedTo,
}

pub struct Change {
    pub function: String,
    /// Empty for the function as it was lowered.
    pub pass: &'static str,
    pub lines: Vec<(Fate, String, Loc)>,
}

struct History {
    latest: Version,
    changes: Vec<Change>,
}

impl History {
    fn add(&mut self, pass: &'static str, next: Version) {
        let lines = compare(&self.latest, &next);
        if lines.iter().any(|&(fate, ..)| fate != Fate::Same) {
            let function = self.changes[0].function.clone();
            self.changes.push(Change {
                function,
                pass,
                lines,
            });
        }
        self.latest = next;
    }
}

/// What the optimiser does to the user's functions, in order.
pub fn changes(compilation: &Compilation) -> Result<Vec<Change>, Error> {
    let program = compilation.lowered().valid().ok_or(Error::Reported)?;
    let session = &compilation.lowered().session;
    let options = &compilation.options().optimizer;
    // Passes call functions of the library that the program never named, so a first run finds the names.
    let module = watch_passes(program, options, |_, function, run| run(function));
    let version = |function: &Function, earlier: &Version, kinship| {
        Version::new(function, &module, &session.names, earlier, kinship)
    };

    let mut histories: IdVec<GlobalId, Option<History>> = IdVec::new();
    for function in &program.functions {
        if View::default().shows(function.loc, session) {
            let latest = version(function, &Version::default(), Kinship::Copy);
            let first = Change {
                function: module.globals[function.global].name.clone(),
                pass: "",
                lines: compare(&latest, &latest),
            };
            *histories.grow_to(function.global) = Some(History {
                latest,
                changes: vec![first],
            });
        }
    }
    watch_passes(program, options, |pass, function, run| {
        let Some(history) = histories.grow_to(function.global) else {
            return run(function);
        };
        if !history.latest.is_of(function) {
            history.add(COPY, version(function, &history.latest, Kinship::Copy));
        }
        run(function);
        history.add(pass, version(function, &history.latest, Kinship::Edit));
    });

    let mut changes = Vec::new();
    for function in &program.functions {
        if let Some(history) = histories.grow_to(function.global).take() {
            changes.extend(history.changes);
        }
    }
    Ok(changes)
}

fn compare(before: &Version, after: &Version) -> Vec<(Fate, String, Loc)> {
    let identities =
        |version: &Version| Vec::from_iter(version.lines.iter().map(|line| line.identity));
    let old = identities(before);
    let new = identities(after);
    let old_lines = FxHashMap::from_iter(old.iter().zip(&before.lines));
    let new_lines = FxHashMap::from_iter(new.iter().zip(&after.lines));

    let mut lines = Vec::new();
    let mut add = |fate, line: &version::Line| lines.push((fate, line.text.clone(), line.loc));
    for stretch in similar::capture_diff_slices(Algorithm::Patience, &old, &new) {
        let (tag, old_range, new_range) = stretch.as_tag_tuple();
        if tag != DiffTag::Equal {
            for line in &before.lines[old_range] {
                let survives = new_lines.contains_key(&line.identity);
                add(
                    if survives {
                        Fate::MovedFrom
                    } else {
                        Fate::Removed
                    },
                    line,
                );
            }
        }
        for line in &after.lines[new_range] {
            match old_lines.get(&line.identity) {
                None => add(Fate::Added, line),
                Some(_) if tag != DiffTag::Equal => add(Fate::MovedTo, line),
                Some(earlier) if earlier.text == line.text => add(Fate::Same, line),
                Some(earlier) => {
                    add(Fate::ChangedFrom, earlier);
                    add(Fate::ChangedTo, line);
                }
            }
        }
    }
    lines
}
