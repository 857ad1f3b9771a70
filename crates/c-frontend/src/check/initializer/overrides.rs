//! Works out what is left of an initialiser in which later parts override earlier ones (C17 6.7.9p19).
//!
//! The walker lists every store in the order written. Here those that lose are dropped, so they are not evaluated and
//! need not be constant, and the rest are sorted by offset. That is what gcc does too.
//!
//! ```c
//! struct { char name[4]; int id; } user = {.id = f(), .name = "abc", .id = 2, .name = "x"};
//! // Left: "x" at 0, and 2 at 4.
//! ```
//!
//! A store loses in three ways: later ones cover all its bits; another member of a union around it is chosen; or it
//! copies a whole struct, and a part of that is then initialised anew. A string and a static compound literal stand for
//! lists, so they survive the last of these.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ast::{ExprId, Store};
use crate::types::{Length, Ty, TypeKind, Types};

/// The initialiser has gone into a member of the union of type `ty` at `offset`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Choice {
    /// How many stores came before.
    pub position: usize,
    pub offset: u64,
    pub ty: Ty,
    pub member: u64,
}

/// `is_list` tells whether a value of a struct or union type stands for a list of its parts.
pub(super) fn resolve(
    stores: Vec<Store>,
    choices: &[Choice],
    types: &Types,
    is_list: impl Fn(ExprId) -> bool,
) -> Vec<Store> {
    let stores = clear_changed_unions(stores, choices, types);
    if is_in_order(&stores, types) {
        return stores;
    }
    let mut survivors = Vec::new();
    let mut covered = Ranges::default();
    for store in stores.into_iter().rev() {
        let bits = bits_of(&store, types);
        let is_copy =
            types.record(store.ty).is_some() && store.value.is_some_and(|value| !is_list(value));
        if bits.is_empty() {
            survivors.push(store);
        } else if is_copy && covered.meets(&bits) {
            survivors.push(Store {
                value: None,
                ..store
            });
        } else if !covered.contains(&bits) {
            survivors.push(store);
        }
        covered.add(bits);
    }
    // The sort is stable, so a list stays before the stores that override its parts.
    survivors.reverse();
    survivors.sort_by_key(|store| bits_of(store, types).start);

    // All starts as zero, so clearing matters only inside a list.
    let mut end = 0;
    survivors.retain(|store| {
        let bits = bits_of(store, types);
        if store.value.is_none() {
            return bits.start < end;
        }
        end = end.max(bits.end);
        true
    });
    survivors
}

/// Adds a store that clears a union wherever the initialiser turns to another of its members.
fn clear_changed_unions(stores: Vec<Store>, choices: &[Choice], types: &Types) -> Vec<Store> {
    if choices.len() < 2 {
        return stores;
    }
    let mut members = FxHashMap::default();
    let mut result = Vec::with_capacity(stores.len());
    let mut copied = 0;
    for choice in choices {
        let earlier = members.insert((choice.offset, types.kind(choice.ty)), choice.member);
        if earlier.is_some_and(|member| member != choice.member) {
            result.extend_from_slice(&stores[copied..choice.position]);
            copied = choice.position;
            result.push(Store {
                offset: choice.offset,
                ty: choice.ty,
                bit_field: None,
                is_big_endian: false,
                value: None,
            });
        }
    }
    result.extend_from_slice(&stores[copied..]);
    result
}

fn is_in_order(stores: &[Store], types: &Types) -> bool {
    let mut end = 0;
    for store in stores {
        let bits = bits_of(store, types);
        if bits.start < end || store.value.is_none() {
            return false;
        }
        end = bits.end;
    }
    true
}

#[inline]
fn bits_of(store: &Store, types: &Types) -> Range<u64> {
    let start = store.offset.saturating_mul(8);
    if let Some(field) = store.bit_field {
        let start = start.saturating_add(field.shift.into());
        return start..start.saturating_add(field.width.into());
    }
    match types.kind(store.ty) {
        TypeKind::Array(_, Length::Unknown) => start..u64::MAX,
        _ => start..start.saturating_add(types.size(store.ty).saturating_mul(8)),
    }
}

/// A set of numbers, as the end of each run by its start. No two runs touch.
#[derive(Default)]
struct Ranges(BTreeMap<u64, u64>);

impl Ranges {
    fn contains(&self, range: &Range<u64>) -> bool {
        let run = self.0.range(..=range.start).next_back();
        run.is_some_and(|(_, &end)| end >= range.end)
    }

    fn meets(&self, range: &Range<u64>) -> bool {
        let run = self.0.range(..range.end).next_back();
        run.is_some_and(|(_, &end)| end > range.start)
    }

    fn add(&mut self, mut range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        while let Some((&start, &end)) = self.0.range(..=range.end).next_back()
            && end >= range.start
        {
            self.0.remove(&start);
            range = range.start.min(start)..range.end.max(end);
        }
        self.0.insert(range.start, range.end);
    }
}
