//! A scoped hash table: its entries hold only in the blocks that their own block dominates.
//!
//! Each key has a stack of entries, like a name in a symbol table. Nothing is done on leaving a block: the entries that are
//! out of scope are popped when their key is next looked up.

use std::hash::Hash;

use quad_ir::BlockId;
use quad_ir::analysis::Dominators;
use rustc_hash::FxHashMap;

/// Blocks must come in the dominator tree's pre-order, so that an entry that is out of scope stays so.
pub struct Scoped<'a, K, V> {
    dominators: &'a Dominators,
    latest: FxHashMap<K, Option<u32>>,
    entries: Vec<Entry<V>>,
}

struct Entry<V> {
    value: V,
    block: BlockId,
    /// The entry for the same key that this one hides.
    hidden: Option<u32>,
}

impl<'a, K: Hash + Eq, V: Copy> Scoped<'a, K, V> {
    pub fn new(dominators: &'a Dominators, capacity: usize) -> Self {
        let latest = FxHashMap::with_capacity_and_hasher(capacity, Default::default());
        Scoped {
            dominators,
            latest,
            entries: Vec::with_capacity(capacity),
        }
    }

    /// The values that `key` has in `block`, from the latest back.
    #[inline]
    pub fn get(&mut self, key: &K, block: BlockId) -> impl Iterator<Item = V> + use<'_, K, V> {
        let entries = &self.entries;
        let first = self
            .latest
            .get_mut(key)
            .and_then(|latest| leave_scopes(latest, entries, self.dominators, block));
        std::iter::successors(first, |&at| entries[at as usize].hidden)
            .map(|at| entries[at as usize].value)
    }

    #[inline]
    pub fn insert(&mut self, key: K, value: V, block: BlockId) {
        let latest = self.latest.entry(key).or_default();
        let hidden = leave_scopes(latest, &self.entries, self.dominators, block);
        *latest = Some(self.entries.len() as u32);
        self.entries.push(Entry {
            value,
            block,
            hidden,
        });
    }
}

#[inline]
fn leave_scopes<V>(
    latest: &mut Option<u32>,
    entries: &[Entry<V>],
    dominators: &Dominators,
    block: BlockId,
) -> Option<u32> {
    while let Some(at) = *latest {
        let entry = &entries[at as usize];
        if dominators.dominates(entry.block, block) {
            break;
        }
        *latest = entry.hidden;
    }
    *latest
}
