//! What the functions of the C library do with their arguments. The runtime checks that around each call.
//!
//! The call itself is the real one, so it binds as it would in any link. This file is the language of contracts, and
//! `table.rs` has a row for each.

mod table;

pub use table::TABLE;

use crate::interface;

pub struct Contract {
    /// With spaces between.
    pub names: &'static str,
    /// For the first arguments. Any further pointer is [`Rule::Borrows`].
    pub rules: &'static [Rule],
    pub gives: Gives,
    pub special: Option<Special>,
}

/// What a function does with one argument. Numbers are the indices of other arguments.
#[derive(Clone, Copy)]
pub enum Rule {
    /// Nothing but look at its value.
    Value,
    /// Anything during the call, to the object that it points into.
    Borrows,
    /// The kernel holds on to it, so it is no leak.
    Keeps,
    /// The pointer may be null.
    Maybe(&'static Rule),
    Text,
    /// It reads only as far as it needs to.
    TextStart,
    /// It reads up to the character in that argument, or to the end of a number. No terminator need follow.
    TextUntil(usize),
    Number,
    TextUpTo(usize),
    WideText,
    /// It changes the string in place.
    EditsText,
    /// A list of strings that ends with a null pointer.
    Texts,
    /// It depends on every byte.
    Reads(Size),
    /// It reads a struct, whose padding and unused members may be undefined.
    Consults(Size),
    /// It depends on these members, each an offset and a size, of every struct of that size in the range.
    Members(Size, u64, &'static [(u64, u64)]),
    /// It writes the bytes out. They may be structs, with padding and unused ends.
    Emits(Size),
    Writes(Size, Filled),
    /// It reads and writes something opaque.
    Updates(Size),
    /// Both of these.
    And(&'static Rule, &'static Rule),
    /// It stores here a pointer into that argument.
    End(usize),
    /// An array of `struct iovec`, as long as that argument says, whose pieces it writes out or fills.
    Gathers(usize),
    Scatters(usize),
    /// It fills a buffer that is as large as the `socklen_t` at that argument says.
    SizedBy(usize),
    Stream,
    Closes,
    /// A format for `printf`, whose values are the rest of the arguments.
    Format,
    /// The same, with the values in the `va_list` that follows.
    FormatList,
    ScanFormat,
    ScanFormatList,
}

#[derive(Clone, Copy)]
pub enum Size {
    Bytes(u64),
    Argument(usize),
    Product(usize, usize),
    /// That argument counts things of this size.
    Times(usize, u64),
    /// One byte, unless that argument is zero.
    OneUnlessZero(usize),
    /// That of an address of the family in that argument.
    OfAddress(usize),
}

/// How much of a buffer a call has written.
#[derive(Clone, Copy)]
pub enum Filled {
    All,
    /// All, unless the result is negative.
    IfSuccessful,
    /// All, if the result is positive.
    IfPositive,
    /// As many bytes as the result says.
    Count,
    /// As many bytes as the result says, and a terminator.
    CountAndZero,
    /// As many things of this size as the result says.
    Things(u64),
    /// As many items as the result says, of the size in that argument. A last one may be partly there.
    Items(usize),
    /// A string, unless the result is null.
    String,
    /// A line, which may hold null bytes, unless the result is null.
    Line,
}

#[derive(Clone, Copy)]
pub enum Gives {
    Value,
    /// Null, or a pointer into that argument.
    Into(usize),
    /// Null, or a new block.
    New,
    /// That argument, or a new block if it is null.
    IntoOrNew(usize),
}

/// What rules cannot say. `process/library/special.rs` has the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Special {
    /// `memcpy`, `memmove` and `memset`, with the size of the things that they count.
    Copy(u8),
    Move(u8),
    Fill(u8),
    CompareBytes,
    FindByte,
    /// With the size of a character, and whether a third argument limits the count.
    CopyText(u8, bool),
    AppendText(u8, bool),
    /// Whether case counts, and whether a third argument limits the count.
    CompareText(bool, bool),
    /// It prints to standard output.
    Prints,
    /// It prints into its first argument, by the format that has this index. A limit comes between them.
    PrintsInto(u8),
    /// It stores a pointer to a new block at its first argument.
    Allocates,
    GetLine,
    Gets,
    Tokenize,
    TokenizeAt,
    Separate,
    SetBuffer,
    Reopen,
    PutEnvironment,
    GetEnvironment,
    Sort,
    SetJump,
    LongJump,
    Map,
    Unmap,
    Exit,
    /// It hands the kernel the pointer that is this far into its argument with this index.
    KeepsInside(u8, u8),
    CreateThread,
    FormatTime,
    ExtendsFormats,
}

impl Contract {
    /// Whether all is done before the call, if that has no more pointers than there are rules.
    pub fn is_done_before(&self) -> bool {
        use Special::*;
        let only_looks = |rule: &Rule| {
            matches!(
                rule,
                Rule::Value
                    | Rule::Text
                    | Rule::TextStart
                    | Rule::TextUntil(_)
                    | Rule::Number
                    | Rule::TextUpTo(_)
                    | Rule::WideText
                    | Rule::Reads(_)
                    | Rule::Consults(_)
            )
        };
        let is_simple = matches!(
            self.special,
            None | Some(
                Copy(_)
                    | Move(_)
                    | Fill(_)
                    | CompareBytes
                    | FindByte
                    | CopyText(..)
                    | AppendText(..)
                    | CompareText(..)
            )
        );
        is_simple && self.rules.iter().all(only_looks)
    }
}

/// What a call's site holds to name its contract. A hash stays the same when the table grows.
pub fn number(name: &str) -> u32 {
    interface::hash(name.as_bytes()) | 1
}

/// The functions that have contracts, each with its row of the [`TABLE`].
pub fn all() -> impl Iterator<Item = (&'static str, usize)> {
    let rows = TABLE.iter().enumerate();
    rows.flat_map(|(row, contract)| {
        contract
            .names
            .split_ascii_whitespace()
            .map(move |name| (name, row))
    })
}

#[cfg(test)]
mod tests {
    extern crate std;

    #[test]
    fn no_two_names_have_one_number() {
        let mut seen = std::collections::HashMap::new();
        for (name, _) in super::all() {
            assert_eq!(seen.insert(super::number(name), name), None, "{name}");
        }
    }
}
