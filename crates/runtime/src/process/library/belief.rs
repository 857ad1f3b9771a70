//! What unchecked code may have written counts as defined.
//!
//! A write shows anyway, as a change to the pattern in fresh memory. But a lone byte may get its old value by chance.

use quad_fault::words::Class;

use crate::interface::Site;
use crate::process::calls::Arguments;
use crate::process::objects::{self, BELIEVED, Object};
use crate::process::{definedness, shadow};

/// How many pointers deep it goes, as from a `msghdr` to its pieces and on to their bytes.
const DEPTH: u32 = 2;
/// The most words of one call's arguments that are searched for pointers, and the most of one object.
const MOST_WORDS: u64 = 96;
const MOST_WORDS_OF_ONE: u64 = 24;

/// Believes what the arguments from `first` on lead to.
#[inline]
pub unsafe fn believe_arguments(arguments: Arguments, first: usize) {
    if !shadow::tracks_definedness() {
        return;
    }
    let mut words_left = MOST_WORDS;
    for (index, &class) in arguments.classes.iter().enumerate().skip(first) {
        if class == Class::Pointer
            && let Some(object) = believe(arguments.companion(index))
        {
            let has_value = arguments.site.has(Site::HAS_VALUES);
            let start = if has_value {
                arguments.value(index)
            } else {
                object.start
            };
            follow_pointers(object, start, DEPTH, &mut words_left);
        }
    }
}

/// Believes what the words of `object` from `start` on point to.
unsafe fn follow_pointers(object: Object, start: u64, depth: u32, words_left: &mut u64) {
    if depth == 0 || !start.is_multiple_of(8) || !object.holds(start, 8) {
        return;
    }
    let count = ((object.end() - start) / 8)
        .min(MOST_WORDS_OF_ONE)
        .min(*words_left);
    *words_left -= count;
    for home in (start..start + 8 * count).step_by(8) {
        if *shadow::identities(home) != 0
            && let Some(inner) = believe(shadow::load_identity(home))
        {
            follow_pointers(inner, *(home as *const u64), depth - 1, words_left);
        }
    }
}

/// Makes all of the object with this identity defined, and gives it, unless it cannot be written.
pub unsafe fn believe(identity: u64) -> Option<Object> {
    /// For a larger object that is done only once, so a call costs the same however large its buffer is.
    const LARGEST_REPEATED: u64 = 4096;
    let object = objects::live(identity).filter(|object| !object.is_read_only())?;
    if object.size > LARGEST_REPEATED {
        if object.history & BELIEVED != 0 {
            return Some(object);
        }
        objects::entry(object.index()).history |= BELIEVED;
    }
    if definedness::first_undefined(object.start, object.size).is_some() {
        shadow::define(object.start, object.size);
    }
    Some(object)
}
