//! Interned spellings. A name is hashed once; everything known about it afterwards is an array lookup by symbol.

use std::borrow::Cow;
use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::{IdVec, define_id};

define_id! {
    /// An interned byte string. Symbols are dense, so they can index arrays.
    pub struct Symbol;
}

impl Symbol {
    /// The empty string, which every interner holds.
    pub const EMPTY: Symbol = Symbol::new(0);
}

pub struct Interner {
    table: HashTable<Symbol>,
    /// Where each symbol's bytes start and end in `bytes`.
    extents: IdVec<Symbol, (u32, u32)>,
    bytes: Vec<u8>,
}

impl Default for Interner {
    fn default() -> Self {
        let mut interner = Self { table: HashTable::new(), extents: IdVec::new(), bytes: Vec::new() };
        interner.intern("");
        interner
    }
}

impl Interner {
    #[inline]
    pub fn intern(&mut self, spelling: impl AsRef<[u8]>) -> Symbol {
        let spelling = spelling.as_ref();
        self.lookup(spelling).unwrap_or_else(|| self.insert(spelling))
    }

    /// The symbol for `spelling`, if it has been interned.
    #[inline]
    pub fn lookup(&self, spelling: &[u8]) -> Option<Symbol> {
        self.table.find(hash(spelling), |&symbol| self.bytes(symbol) == spelling).copied()
    }

    fn insert(&mut self, spelling: &[u8]) -> Symbol {
        let Self { table, extents, bytes } = self;
        let start = bytes.len() as u32;
        bytes.extend_from_slice(spelling);
        let symbol = extents.push((start, bytes.len() as u32));
        table.insert_unique(hash(spelling), symbol, |&other| {
            let (start, end) = extents[other];
            hash(&bytes[start as usize..end as usize])
        });
        symbol
    }

    #[inline]
    pub fn bytes(&self, symbol: Symbol) -> &[u8] {
        let (start, end) = self.extents[symbol];
        &self.bytes[start as usize..end as usize]
    }

    /// The spelling as text, for people to read.
    pub fn text(&self, symbol: Symbol) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(symbol))
    }

    /// One more than the highest symbol's index.
    pub fn count(&self) -> usize {
        self.extents.len()
    }
}

#[inline]
fn hash(spelling: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(spelling);
    hasher.finish()
}
