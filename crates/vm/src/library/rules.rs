//! The language in which contracts are written.

use crate::machine::Pace;

pub struct Contract {
    /// With spaces between.
    pub names: &'static str,
    /// For the first arguments.
    pub rules: &'static [Rule],
    pub others: Rule,
    pub gives: Gives,
    pub pace: Pace,
}

/// What a function does with one argument. Numbers are the indices of other arguments.
#[derive(Clone, Copy)]
pub enum Rule {
    /// Nothing but look at its value.
    Value,
    /// Anything during the call, to what it points to and what is near that.
    Borrows,
    /// Anything at any time, to all that it leads to.
    Shares,
    /// It holds on to the pointer, only to give it back.
    Keeps,
    /// The pointer may be null.
    Maybe(&'static Rule),
    Text,
    /// It reads only as far as it needs to.
    TextStart,
    /// It reads this string and that one for as long as they agree.
    Compared(usize),
    TextUpTo(usize),
    WideText,
    /// It changes the string in place.
    EditsText,
    /// The same, but only as far as it needs to.
    EditsTextStart,
    /// It depends on every byte.
    Reads(Size),
    /// It reads a struct, whose padding and unused members may be undefined.
    Consults(Size),
    /// It writes the bytes out. They may be structs, with padding and unused ends, unless they are declared as text.
    Emits(Size),
    Writes(Size, Filled),
    /// It reads and writes something opaque.
    Updates(Size),
    /// It stores here a pointer into that argument.
    End(usize),
    Stream,
    Closes,
    /// A format for `printf`, whose values are the rest of the arguments.
    Format,
    /// The same, with the values in the `va_list` that follows.
    FormatList,
}

#[derive(Clone, Copy)]
pub enum Size {
    Bytes(u64),
    Argument(usize),
    Product(usize, usize),
    /// That argument counts things of this size.
    Times(usize, u64),
}

/// How much of a buffer a call has written.
#[derive(Clone, Copy)]
pub enum Filled {
    All,
    /// All, unless the result is negative.
    IfSuccessful,
    /// As many bytes as the result says.
    Count,
    /// As many bytes as the result says, and a terminator.
    CountAndZero,
    /// As many items as the result says, of the size in that argument. A last one may be partly there.
    Items(usize),
    /// A string, unless the result is zero.
    String,
}

#[derive(Clone, Copy)]
pub enum Gives {
    Value,
    /// Null, or a pointer into that argument.
    Into(usize),
    /// Null, or a pointer into something that it was given earlier.
    Earlier,
    /// Null, or that argument, or if that is null a string from `malloc`.
    IntoOrNew(usize),
}
