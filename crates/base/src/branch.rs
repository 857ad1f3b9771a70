//! Lets a stage work on another thread, in a session of its own, and tell the first session what it has added.
//!
//! A [`Branch`] starts as a copy. Only the branch may add files and expansions, so locations mean the same in both. Both
//! add names, so the first session has its own symbols for the branch's, and a [`Trunk`] translates them.

use crate::source::{SourceMark, SourceNews};
use crate::{Diagnostic, IdVec, Session, Symbol};

pub struct Branch {
    pub session: Session,
    // How much has been told already.
    names: usize,
    sources: SourceMark,
    diagnostics: usize,
}

/// What a branch has added.
pub struct News {
    /// The spellings of the new symbols, one after another, and the length of each.
    spellings: Vec<u8>,
    lengths: Vec<u32>,
    sources: SourceNews,
    diagnostics: Vec<Diagnostic>,
    is_fatal: bool,
}

/// The first session's side of a branch.
pub struct Trunk {
    /// Its symbol for each of the branch's.
    symbols: IdVec<Symbol, Symbol>,
}

impl Session {
    pub fn branch(&self) -> (Trunk, Branch) {
        let mut session = Session::default();
        session.files = self.files.clone();
        session.sources = self.sources.clone();
        session.names = self.names.clone();
        session.warnings = self.warnings.clone();
        let branch = Branch {
            session,
            names: self.names.count(),
            sources: self.sources.mark(),
            diagnostics: 0,
        };
        let mut symbols = IdVec::new();
        symbols.push_all((0..branch.names).map(Symbol::new));
        (Trunk { symbols }, branch)
    }
}

impl Branch {
    /// What has been added since this was last asked.
    pub fn news(&mut self) -> News {
        let Session { names, sources, .. } = &self.session;
        let (spellings, lengths) = names.spellings_from(self.names);
        let news = News {
            spellings,
            lengths,
            sources: sources.since(self.sources),
            diagnostics: self.session.diagnostics()[self.diagnostics..].to_vec(),
            is_fatal: self.session.has_fatal_error,
        };
        self.names = names.count();
        self.sources = sources.mark();
        self.diagnostics = self.session.diagnostics().len();
        news
    }
}

impl Trunk {
    /// Makes `session` as it would be had the branch's work been done in it. News must come in order.
    pub fn learn(&mut self, news: News, session: &mut Session) {
        let mut rest = &news.spellings[..];
        for length in news.lengths {
            let (spelling, after) = rest.split_at(length as usize);
            self.symbols.push(session.names.intern(spelling));
            rest = after;
        }
        session
            .sources
            .learn(news.sources, |name| self.symbol(name));
        for diagnostic in news.diagnostics {
            session.report(diagnostic);
        }
        session.has_fatal_error |= news.is_fatal;
    }

    #[inline]
    pub fn symbol(&self, in_branch: Symbol) -> Symbol {
        self.symbols[in_branch]
    }
}
