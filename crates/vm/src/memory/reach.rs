//! Following pointers from object to object: to give them up to a library, and to find leaks.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::objects::{Flag, Object};
use super::{Memory, Owner, Pointer, shadow};

/// The program writes its variables directly, and may put tags back. Those up to this size are cleaned each time.
const RESHARED: u64 = 4096;
/// The C library's deepest structure is a message, with its array of buffers, and those.
const LENT_LEVELS: usize = 3;
/// Shadow is looked at this much at a time, so that what is empty is never written.
const BLOCK: u64 = 4096;

impl Memory {
    /// The whole object that a word points into or just past, if it is a pointer.
    fn target(&self, pointer: Pointer) -> Option<Object> {
        if pointer.tag().is_none() && !self.is_ours(pointer.address) {
            return None;
        }
        match self.owner(pointer) {
            Ok(Owner::Object(object)) => Some(self.objects.whole(object)),
            _ => None,
        }
    }

    fn words(&self, range: Range<u64>) -> impl Iterator<Item = Pointer> {
        (range.start.next_multiple_of(8)..range.end.saturating_sub(7))
            .step_by(8)
            .map(|address| self.read(address, 8).pointer())
    }

    /// Makes bytes defined, and their tags mere guesses, since a library may overwrite them unseen. Gives the pointers.
    fn blur(&mut self, range: Range<u64>) -> Vec<Pointer> {
        let mut pointers = Vec::new();
        for address in (range.start - range.start % BLOCK..range.end).step_by(BLOCK as usize) {
            let block = address.max(range.start)..range.end.min(address + BLOCK);
            if self.has_shadow(block.start, block.end - block.start) {
                let words = (block.start.next_multiple_of(8)..)
                    .step_by(8)
                    .zip(self.words(block.clone()));
                let tagged: Vec<_> = words
                    .filter(|(_, word)| shadow::is_tag(word.shadow))
                    .collect();
                self.define(block.start, block.end - block.start);
                for (address, pointer) in tagged {
                    let guess = self.guess(pointer.address);
                    self.write(address, 8, guess.into());
                    pointers.push(pointer);
                }
            }
        }
        pointers
    }

    /// Lets the C library read and write, for one call, what `pointer` points to and what lies a few steps beyond.
    pub fn lend(&mut self, pointer: Pointer) {
        self.keep(pointer);
        let (mut pointers, mut seen) = (vec![pointer], FxHashSet::default());
        for _ in 0..LENT_LEVELS {
            for pointer in std::mem::take(&mut pointers) {
                if let Some(object) = self
                    .target(pointer)
                    .filter(|object| object.contains(pointer.address))
                    && seen.insert(pointer.address)
                {
                    let rest = pointer.address..object.start + object.size;
                    match object.is(Flag::ReadOnly) {
                        true => pointers.extend(
                            self.words(rest)
                                .take(BLOCK as usize)
                                .filter(|word| word.tag().is_some()),
                        ),
                        false => pointers.extend(self.blur(rest)),
                    }
                }
            }
        }
    }

    /// Gives up knowing the contents of all that `pointer` leads to, because a library may change them unseen.
    pub fn share(&mut self, pointer: Pointer) {
        let Some(first) = self.target(pointer) else {
            return;
        };
        let is_rewritten = |object: &Object| {
            object.size <= RESHARED && !object.is(Flag::ReadOnly) && !self.is_in_heap(object.start)
        };
        if first.is(Flag::Shared) && !is_rewritten(&first) {
            return;
        }
        let mut pending = vec![first];
        self.objects.mark_shared(first);
        while let Some(object) = pending.pop() {
            let found: Vec<_> = self
                .words(object.start..object.start + object.size)
                .filter_map(|word| self.target(word))
                .collect();
            for target in found.into_iter().map(|target| target.id) {
                let target = self.objects.get(target);
                if !target.is(Flag::Shared) {
                    self.objects.mark_shared(target);
                    pending.push(target);
                }
            }
            if !object.is(Flag::ReadOnly) {
                self.blur(object.start..object.start + object.size);
            }
        }
    }

    /// Notes that a pointer has gone where the VM cannot follow it.
    pub fn keep(&mut self, pointer: Pointer) {
        if let Some(object) = self.target(pointer) {
            self.objects.set(object.with(Flag::Kept));
        }
    }

    /// Calls `visit` with each pointer that has a tag among some bytes.
    pub fn for_each_tagged(&mut self, range: Range<u64>, visit: fn(&mut Memory, Pointer)) {
        let tagged: Vec<_> = self
            .words(range)
            .filter(|word| shadow::is_tag(word.shadow))
            .collect();
        tagged.into_iter().for_each(|pointer| visit(self, pointer));
    }

    /// The heap's objects that nothing leads to from the data segment or from `roots`.
    pub fn leaks(&self, roots: &[Range<u64>]) -> Vec<Object> {
        // A packed struct may hold a pointer anywhere, but looking everywhere is slow.
        let suspects = self.unreached(roots, 8);
        if suspects.is_empty() {
            suspects
        } else {
            self.unreached(roots, 1)
        }
    }

    fn unreached(&self, roots: &[Range<u64>], step: usize) -> Vec<Object> {
        let extent = |object: Object| object.start..object.start + object.size;
        let is_root = |object: &Object| object.is(Flag::Kept) || object.is(Flag::Shared);
        let (mut is_unreached, mut left) = (vec![false; self.objects.count()], 0);
        for suspect in self.heap_objects().filter(|object| !is_root(object)) {
            is_unreached[suspect.id.number()] = true;
            left += 1;
        }
        let variables = self
            .variables
            .iter()
            .map(|&id| self.objects.get(id))
            .filter(|it| !it.is(Flag::ReadOnly));
        let mut pending: Vec<_> = variables
            .chain(self.heap_objects().filter(is_root))
            .map(extent)
            .chain(roots.to_vec())
            .collect();
        // Big arrays come last, and are often not needed at all.
        pending.sort_by_key(|range| std::cmp::Reverse(range.end - range.start));
        while left > 0
            && let Some(range) = pending.pop()
        {
            for address in (range.start.next_multiple_of(step as u64)..range.end.saturating_sub(7))
                .step_by(step)
            {
                let Some(target) = self.target(self.read(address, 8).pointer()) else {
                    continue;
                };
                if std::mem::take(&mut is_unreached[target.id.number()]) {
                    left -= 1;
                    pending.push(extent(target));
                }
            }
        }
        self.heap_objects()
            .filter(|object| is_unreached[object.id.number()])
            .collect()
    }
}
