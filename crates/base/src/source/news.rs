//! Keeps a copy of a source map up to date.

use super::{Expansion, FileId, FileOrigin, Renumbering, SourceMap, Text};
use crate::Symbol;

/// How far a source map had got.
#[derive(Clone, Copy)]
pub struct SourceMark {
    files: usize,
    expansions: usize,
    renumberings: usize,
}

/// What was added to it after a mark.
pub struct SourceNews {
    files: Vec<(String, Text, FileOrigin)>,
    expansions: Vec<Expansion>,
    next_expanded: u32,
    renumberings: Vec<(FileId, Renumbering)>,
}

impl SourceMap {
    pub(crate) fn mark(&self) -> SourceMark {
        SourceMark {
            files: self.files.len(),
            expansions: self.expansions.len(),
            renumberings: self.renumbered.len(),
        }
    }

    pub(crate) fn since(&self, mark: SourceMark) -> SourceNews {
        let mut files = Vec::new();
        for file in &self.files.as_slice()[mark.files..] {
            files.push((file.name.clone(), file.text.clone(), file.origin));
        }
        let mut renumberings = Vec::new();
        for &(id, position) in &self.renumbered[mark.renumberings..] {
            renumberings.push((id, self.files[id].renumberings[position].clone()));
        }
        SourceNews {
            files,
            expansions: self.expansions[mark.expansions..].to_vec(),
            next_expanded: self.next_expanded,
            renumberings,
        }
    }

    /// `translate` gives this map's symbol for the name of a macro.
    pub(crate) fn learn(&mut self, news: SourceNews, translate: impl Fn(Symbol) -> Symbol) {
        for (name, text, origin) in news.files {
            self.add_file(name, text, origin);
        }
        for (id, renumbering) in news.renumberings {
            self.add_renumbering(id, renumbering);
        }
        let expansions = news.expansions.into_iter().map(|expansion| Expansion {
            name: translate(expansion.name),
            ..expansion
        });
        self.expansions.extend(expansions);
        self.next_expanded = news.next_expanded;
    }
}
