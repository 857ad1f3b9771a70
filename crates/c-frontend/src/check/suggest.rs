//! Guesses at what a misspelt or undeclared name should have been.

use quad_base::{Interner, Symbol};

use super::Checker;
use crate::library;
use crate::unit::DeclKind;

const KEYWORDS: &str = "break case char const continue default double else enum extern float goto int long return \
    short signed sizeof static struct switch typedef union unsigned void volatile while";

/// Advice on a name that nothing declares, where one of a `wanted` kind would do.
pub fn help_for_unknown(
    check: &Checker,
    name: Symbol,
    wanted: impl Fn(DeclKind) -> bool,
) -> Option<String> {
    let text = check.text(name);
    if let Some(header) = library::header_of(&text) {
        return Some(format!(
            "'{text}' is declared in <{header}>; add '#include <{header}>'"
        ));
    }
    if let Some((ty, _)) = check.scopes.lookup_tag(name)
        && wanted(DeclKind::Typedef)
    {
        return Some(format!("write {} in full", check.quote(ty)));
    }
    let decls = check.scopes.visible().map(|id| &check.unit.decls[id]);
    let names = decls
        .filter(|decl| wanted(decl.kind) && !decl.ty.is_error())
        .map(|decl| decl.name);
    did_you_mean(&check.session.names, name, names)
        .or_else(|| suggestion(text.as_bytes(), KEYWORDS.split(' ').map(str::as_bytes)))
}

pub(super) fn did_you_mean(
    names: &Interner,
    name: Symbol,
    candidates: impl Iterator<Item = Symbol>,
) -> Option<String> {
    let spellings = candidates.map(|candidate| names.bytes(candidate));
    suggestion(names.bytes(name), spellings)
}

/// The nearest candidate, if at most a third of the name has to change.
fn suggestion<'a>(name: &[u8], candidates: impl Iterator<Item = &'a [u8]>) -> Option<String> {
    const LONGEST: usize = 64;
    let limit = name.len() / 3;
    let plausible = candidates
        .filter(|candidate| name.len() <= LONGEST && candidate.len().abs_diff(name.len()) <= limit);
    let (distance, best) = plausible
        .map(|candidate| (edit_distance(name, candidate), candidate))
        .min()?;
    if distance > limit || best == name {
        return None;
    }
    Some(format!("did you mean '{}'?", String::from_utf8_lossy(best)))
}

/// The Damerau-Levenshtein distance. Counts insertions, deletions, changes and swaps of neighbours. Case is free.
fn edit_distance(from: &[u8], to: &[u8]) -> usize {
    let mut rows = [
        vec![0; to.len() + 1],
        vec![0; to.len() + 1],
        (0..=to.len()).collect(),
    ];
    for i in 0..from.len() {
        rows.rotate_left(1);
        let [older, above, row] = &mut rows;
        row[0] = i + 1;
        for j in 0..to.len() {
            let changed = above[j] + usize::from(!from[i].eq_ignore_ascii_case(&to[j]));
            let is_swap = i > 0 && j > 0 && from[i] == to[j - 1] && from[i - 1] == to[j];
            row[j + 1] = changed.min(above[j + 1] + 1).min(row[j] + 1);
            if is_swap {
                row[j + 1] = row[j + 1].min(older[j - 1] + 1);
            }
        }
    }
    rows[2][to.len()]
}
