//! Interned spellings. A name is hashed once; everything known about it afterwards is an array lookup by symbol.
//!
//! ```text
//! x = y + x        becomes the symbols        7 3 8 5 7
//! ```
//!
//! The lexer does this for every token, so it is among the hottest code in the compiler. The table uses open addressing.
//! Nearly every name is shorter than 32 bytes, and those are read as four masked words, whatever their length: hashing and
//! comparing them has no loop whose end the processor would have to guess. Equal spellings always have one symbol, and a
//! symbol never goes away.

use std::borrow::Cow;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::{IdVec, define_id};

define_id! {
    /// An interned byte string. Symbols are dense, so they can index arrays.
    pub struct Symbol;
}

impl Symbol {
    /// The empty string, which every interner holds.
    pub const EMPTY: Symbol = Symbol::new(0);
}

#[derive(Clone)]
pub struct Interner {
    /// A hash table with linear probing, at most half full. Its length is a power of two.
    slots: Vec<Slot>,
    /// Where each symbol's bytes start and end in `bytes`.
    extents: IdVec<Symbol, (u32, u32)>,
    /// Ends with [`Interner::WINDOW`] spare bytes, so that a whole window can be read at any symbol.
    bytes: Vec<u8>,
}

/// Holds all that a lookup needs but the bytes, because each further load may miss the cache.
#[derive(Clone, Copy, Default)]
struct Slot {
    symbol: Option<Symbol>,
    tag: Tag,
    start: u32,
}

/// A spelling's hash, with its length in the low bits if it is short.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
struct Tag(u32);

impl Tag {
    #[inline(always)]
    fn new(hash: u64, len: usize) -> Tag {
        Tag((hash as u32 & !63) | len.min(Interner::WINDOW + 1) as u32)
    }

    #[inline(always)]
    fn home(self, slots: &[Slot]) -> usize {
        ((u64::from(self.0) * slots.len() as u64) >> 32) as usize
    }
}

impl Default for Interner {
    fn default() -> Self {
        let slots = vec![Slot::default(); 8192];
        let mut interner = Self {
            slots,
            extents: IdVec::new(),
            bytes: vec![0; Self::WINDOW],
        };
        interner.intern("");
        interner
    }
}

impl Interner {
    /// Spellings of up to this many bytes are hashed and compared whole, with no loop or branch on their length.
    pub const WINDOW: usize = 32;

    pub fn intern(&mut self, spelling: impl AsRef<[u8]>) -> Symbol {
        let spelling = spelling.as_ref();
        self.find(spelling)
            .unwrap_or_else(|tag| self.insert(spelling, tag))
    }

    /// Interns the first `len` bytes of `window`. This is the fast way, for a lexer that has text to spare.
    #[inline(always)]
    pub fn intern_prefix(&mut self, window: &[u8; Self::WINDOW], len: usize) -> Symbol {
        match self.find_short(Short::new(window, len), len) {
            Ok(symbol) => symbol,
            Err(tag) => self.insert_prefix(window, len, tag),
        }
    }

    /// The symbol for `spelling`, if it has been interned.
    pub fn lookup(&self, spelling: &[u8]) -> Option<Symbol> {
        self.find(spelling).ok()
    }

    fn find(&self, spelling: &[u8]) -> Result<Symbol, Tag> {
        if spelling.len() <= Self::WINDOW {
            return self.find_short(Short::of_whole(spelling), spelling.len());
        }
        self.probe(
            Tag::new(FxBuildHasher.hash_one(spelling), spelling.len()),
            |symbol, _| self.bytes(symbol) == spelling,
        )
    }

    #[inline(always)]
    fn find_short(&self, short: Short, len: usize) -> Result<Symbol, Tag> {
        self.probe(
            Tag::new(short.hash(), len),
            #[inline(always)]
            |_, start| match self.bytes[start..].first_chunk() {
                Some(stored) => Short::new(stored, len).is(short),
                None => false,
            },
        )
    }

    #[inline(always)]
    fn probe(&self, tag: Tag, is_match: impl Fn(Symbol, usize) -> bool) -> Result<Symbol, Tag> {
        let mut index = tag.home(&self.slots);
        loop {
            let slot = self.slots[index];
            let Some(symbol) = slot.symbol else {
                return Err(tag);
            };
            if slot.tag == tag && is_match(symbol, slot.start as usize) {
                return Ok(symbol);
            }
            index = (index + 1) & (self.slots.len() - 1);
        }
    }

    #[inline(never)]
    fn insert(&mut self, spelling: &[u8], tag: Tag) -> Symbol {
        let start = self.bytes.len() - Self::WINDOW;
        self.bytes.truncate(start);
        self.bytes.extend_from_slice(spelling);
        self.enter(start, tag)
    }

    /// Copying a whole window is quicker than copying a part of unknown length.
    #[inline(never)]
    fn insert_prefix(&mut self, window: &[u8; Self::WINDOW], len: usize, tag: Tag) -> Symbol {
        let start = self.bytes.len() - Self::WINDOW;
        self.bytes[start..][..Self::WINDOW].copy_from_slice(window);
        self.bytes.truncate(start + len);
        self.enter(start, tag)
    }

    /// Makes a symbol of the bytes from `start` to the end.
    fn enter(&mut self, start: usize, tag: Tag) -> Symbol {
        let symbol = self.extents.push((start as u32, self.bytes.len() as u32));
        self.bytes.extend_from_slice(&[0; Self::WINDOW]);
        if self.extents.len() * 2 > self.slots.len() {
            self.grow();
        }
        self.place(Slot {
            symbol: Some(symbol),
            tag,
            start: start as u32,
        });
        symbol
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Slot::default(); self.slots.len() * 2];
        let old = std::mem::replace(&mut self.slots, larger);
        for slot in old {
            if slot.symbol.is_some() {
                self.place(slot);
            }
        }
    }

    fn place(&mut self, slot: Slot) {
        let mut index = slot.tag.home(&self.slots);
        while self.slots[index].symbol.is_some() {
            index = (index + 1) & (self.slots.len() - 1);
        }
        self.slots[index] = slot;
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

    /// The spellings of all but the first `count` symbols, one after another, and the length of each.
    pub(crate) fn spellings_from(&self, count: usize) -> (Vec<u8>, Vec<u32>) {
        let extents = &self.extents.as_slice()[count..];
        let end = self.bytes.len() - Self::WINDOW;
        let start = extents.first().map_or(end, |extent| extent.0 as usize);
        let lengths = extents.iter().map(|(start, end)| end - start);
        (self.bytes[start..end].to_vec(), lengths.collect())
    }

    /// One more than the highest symbol's index.
    pub fn count(&self) -> usize {
        self.extents.len()
    }
}

/// A short spelling, filled out with zeros.
#[derive(Clone, Copy)]
struct Short([u64; 4]);

impl Short {
    #[inline(always)]
    fn new(window: &[u8; Interner::WINDOW], len: usize) -> Self {
        const ONES_THEN_ZEROS: [[u8; Interner::WINDOW]; 2] =
            [[0xff; Interner::WINDOW], [0; Interner::WINDOW]];
        let mask = &ONES_THEN_ZEROS.as_flattened()[Interner::WINDOW - len..][..Interner::WINDOW];
        let (words, _) = window.as_chunks();
        let (masks, _) = mask.as_chunks();
        let word =
            |index: usize| u64::from_le_bytes(words[index]) & u64::from_le_bytes(masks[index]);
        Self([word(0), word(1), word(2), word(3)])
    }

    /// For a spelling with nothing to spare after it. A window made by copying would stall the loads that follow.
    #[inline(always)]
    fn of_whole(spelling: &[u8]) -> Self {
        let (chunks, tail) = spelling.as_chunks();
        let last = match spelling.last_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes).unbounded_shr(64 - 8 * tail.len() as u32),
            None => tail
                .iter()
                .rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        Self(std::array::from_fn(|index| match chunks.get(index) {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None if index == chunks.len() => last,
            None => 0,
        }))
    }

    /// `==` on the arrays would send them through memory.
    #[inline(always)]
    fn is(self, other: Self) -> bool {
        let difference = |index: usize| self.0[index] ^ other.0[index];
        difference(0) | difference(1) | difference(2) | difference(3) == 0
    }

    #[inline(always)]
    fn hash(self) -> u64 {
        // Digits of pi. Each half of a wide product depends on all the bits of both factors.
        const SEEDS: [u64; 4] = [
            0x243f6a8885a308d3,
            0x13198a2e03707344,
            0xa4093822299f31d0,
            0x082efa98ec4e6c89,
        ];
        let word = |index: usize| u128::from(self.0[index] ^ SEEDS[index]);
        let mixed = (word(0) * word(1)) ^ (word(2) * word(3));
        (mixed >> 64) as u64 ^ mixed as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_and_a_whole_spelling_are_one_symbol() {
        let window = *b"abcdefghijklmnopqrstuvwxyz012345";
        let mut names = Interner::default();
        for len in 0..=Interner::WINDOW {
            let symbol = names.intern_prefix(&window, len);
            assert_eq!(names.bytes(symbol), &window[..len]);
            assert_eq!(names.lookup(&window[..len]), Some(symbol));
        }
    }

    #[test]
    fn spellings_of_every_length_keep_their_symbols() {
        let mut names = Interner::default();
        let spellings: Vec<Vec<u8>> = (0..=u8::MAX)
            .flat_map(|byte| (1..40).map(move |len| vec![byte; len]))
            .collect();
        let symbols: Vec<Symbol> = spellings
            .iter()
            .map(|spelling| names.intern(spelling))
            .collect();
        assert_eq!(names.count(), spellings.len() + 1);
        for (spelling, symbol) in spellings.iter().zip(symbols) {
            assert_eq!(
                (names.bytes(symbol), names.lookup(spelling)),
                (&spelling[..], Some(symbol))
            );
            if spelling.len() <= Interner::WINDOW {
                assert_eq!(
                    names.intern_prefix(&[spelling[0]; Interner::WINDOW], spelling.len()),
                    symbol
                );
            }
        }
    }
}
