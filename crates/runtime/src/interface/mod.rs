//! What checked code and the runtime agree on. Objects depend on all of it, so it can only be added to.
//!
//! # Identities
//!
//! Beside each pointer travels the *identity* of the object that it came from. Its low half says where the object's
//! [`Entry`] is in one table, and its high half is a tag, which changes each time that the entry is used anew. An entry
//! holds the object's address plus twice its identity. So one subtraction and one comparison check the bounds and the
//! tag together:
//!
//! ```text
//! last_byte + 2 * identity - entry.biased  <  entry.limit
//! ```
//!
//! A stale tag makes the left side huge, and a dead object has a size of zero. Doubling drops the top bit, which is free
//! to mark an identity as [`WEAK`].
//!
//! # Shadows
//!
//! Every address has two shadows, each at `(address ^ mask) + skew`. The mask is chosen at start-up, and changes only the top
//! bits. The skew is a constant that changes the low ones, by which a cache places a line. Without it a value and its shadows
//! compete for one place, and on AMD's Zen 3 checked code takes three times as long.
//!
//! - The shadow of *identities* holds, for a stored pointer, its identity minus [`MIXER`] times its value. If unchecked
//!   code changes the pointer, what is loaded is garbage, which fails the check and is then found to be no real identity.
//! - The shadow of *definedness* holds zero for a defined byte. For an undefined one it holds the byte's own value with
//!   the top bit set, so a write by unchecked code shows as a difference. Any other number is the mask of the undefined
//!   bits of a byte that is partly set. Fresh memory is filled with a [`pattern`] that says where it came from.
//!
//! # Calls
//!
//! Each function has a [`Frame`] on its stack, and a thread-local points to the innermost. There a caller puts the
//! *companion* of each argument: a pointer's identity, or a number's mask of undefined bits. It stamps them with the
//! callee's address. A checked callee that finds its own stamp takes them and clears it, and so each side can tell
//! whether the other is checked.

mod tables;

pub use tables::*;

use quad_fault::words::Class;

/// `fn(unit: *const Unit)`, which each checked file calls before its constructors, and after its destructors.
pub const REGISTER: &str = "__quad_register";
pub const UNREGISTER: &str = "__quad_unregister";
/// `fn(site: *const Site, a, b, c, d, e: u64) -> u64`, which does what the site's [`Task`] says.
pub const PERFORM: &str = "__quad_perform";
/// The same, with its arguments on the stack. It changes no register but that of its result.
pub const GUARD: &str = "__quad_guard";
pub const MOST_ARGUMENTS: usize = 5;
/// The thread-local that points to the innermost [`Frame`]. Libraries share the executable's where they can, since the
/// dynamic linker has room for only a few such in those that are opened later.
pub const INNERMOST: &str = "__quad_innermost";
/// In a shared library, how far the process's own [`INNERMOST`] is from the library's.
pub const INNERMOST_DISTANCE: &str = "__quad_innermost_distance";

/// Starts the room in the runtime's object for options, which the driver fills in.
pub const OPTIONS_MARKER: &[u8; 16] = b"<quad options>\0\0";
pub const OPTIONS_SIZE: usize = 8192;

/// The addresses of the two masks. These and the table are low enough to be part of an instruction.
pub const DEFINEDNESS_MASK: u64 = 0x7ffe_0000;
pub const IDENTITY_MASK: u64 = 0x7ffe_0008;
/// Each is about a third of a page past some whole pages, and a multiple of a cache line.
pub const DEFINEDNESS_SKEW: u64 = 0x1_1540;
pub const IDENTITY_SKEW: u64 = 0x2_2a80;
/// The address of the count of steps that are left.
pub const STEPS_LEFT: u64 = 0x7ffe_0040;
/// An entry is at this address plus twice the low half of its identity.
pub const ENTRIES: u64 = 0x7fff_0000;

/// Nothing is ever written in the shadows of this address, so it stands for an aggregate that unchecked code has passed.
pub const NO_SHADOWS: u64 = ENTRIES;

pub const MIXER: u64 = 0x5bd1_e995;

/// The identity was guessed from an address, so a failed check asks again about the address that is accessed.
pub const WEAK: u64 = 1 << 63;
pub const READ_ONLY: u64 = 2;
/// The identity of memory that nothing is known about. It passes every check but that for null.
pub const UNKNOWN: u64 = WEAK | 0x1000;
/// How many of a call's values have their companions passed.
pub const MOST_COMPANIONS: usize = 128;
/// And how many of its results. Any more are floats, and count as defined.
pub const MOST_RESULTS: usize = 2;
/// What is added to an entry's tag for each new object, modulo [`TAG_MASK`] plus one.
pub const TAG_STEP: u32 = 0x1e37_79b1;
pub const TAG_MASK: u32 = 0x7fff_ffff;

/// The low half of the identity of a local object is that of its address, with this bit set. So it needs no allocator.
pub const LOCAL: u32 = 1 << 31;
/// A local object that has an entry or shadows is aligned to this, and padded to it.
pub const GRANULE: u32 = 16;
/// Where the low halves of the identities of array members start, and how far they go.
pub const MEMBERS: u32 = 0x20_0000;
pub const MEMBERS_EXTENT: u32 = 0x40_0000;

#[repr(C, packed(4))]
pub struct Entry {
    pub biased: u64,
    /// How far the quick check lets accesses go: the object's size, or zero once it is dead.
    pub limit: u64,
    pub tag: u32,
    /// An origin, and flags above it.
    pub history: u32,
}

/// In an entry's history: some array member of the object has an entry, which must die with it.
pub const HAS_MEMBERS: u32 = 1 << 31;

/// An *origin* is a number for a variable, or for the calls that allocated a block.
pub const ORIGIN_MASK: u32 = (1 << 28) - 1;
pub const VARIABLE_ORIGIN: u32 = 1 << 27;

/// Flipped in a pattern, so that the high bytes of a small origin are ones that unchecked code seldom writes. It would
/// otherwise seem not to have written a zero there.
pub const ORIGIN_DISGUISE: u32 = 0x1d << 21 | 0x18 << 14;

/// What fills fresh memory: seven bits of the origin in each byte, under a set top bit. As a pointer it is no address.
pub const fn pattern(origin: u32) -> u64 {
    let origin = origin ^ ORIGIN_DISGUISE;
    let spread = origin & 0x7f
        | (origin << 1) & 0x7f00
        | (origin << 2) & 0x7f_0000
        | (origin << 3) & 0x7f00_0000;
    (spread | 0x8080_8080) as u64 * 0x1_0000_0001
}

/// Below it are the values of the function's parameters, if its [`Function`] lists any, the first one highest.
#[repr(C)]
pub struct Frame {
    pub caller: *mut Frame,
    /// The call that is in progress.
    pub site: *const Site,
    /// The callee's address plus the [`Signature::hash`].
    pub stamp: u64,
    /// The companions of what the callee returns.
    pub results: [u64; MOST_RESULTS],
    /// One for each value that the call passes. If the site [has values](Site::HAS_VALUES), those follow.
    pub companions: [u64; 0],
}

/// What a stamp says of a call's result and fixed arguments.
pub const fn signature_hash(mut classes: &[Class]) -> u32 {
    let mut hash: u32 = 0;
    while let [first, rest @ ..] = classes {
        hash = (hash + first.merged() as u32 + 1).wrapping_mul(0x9e37_79b1) >> 8;
        classes = rest;
    }
    hash
}

/// FNV-1a
pub const fn hash(mut bytes: &[u8]) -> u32 {
    let mut hash: u32 = 0x811c_9dc5;
    while let [first, rest @ ..] = bytes {
        hash = (hash ^ *first as u32).wrapping_mul(0x0100_0193);
        bytes = rest;
    }
    hash
}
