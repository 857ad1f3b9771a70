//! How assemblers want names, labels, strings and unwinding rules written, on any processor.

use std::fmt::{self, Display, Write};

use quad_target::System;

use crate::{SymbolId, Unwind};

/// A symbol or a section, in quotes unless the assembler would read it as one word anyway.
pub struct Name<'a>(pub &'a str);

impl Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let is_letter =
            |it: char| it.is_ascii_alphabetic() || matches!(it, '_' | '.') || !it.is_ascii();
        let is_in_word = |it: char| is_letter(it) || it.is_ascii_digit() || it == '$';
        if self.0.starts_with(is_letter) && self.0.chars().all(is_in_word) {
            return out.write_str(self.0);
        }
        let escaped = self.0.replace('\\', "\\\\").replace('"', "\\\"");
        write!(out, "\"{escaped}\"")
    }
}

/// The names of two of a function's private labels.
pub const CONSTANTS: &str = "constants";
pub const START: &str = "start";

pub fn private_label(system: System, function: SymbolId, name: impl Display) -> impl Display {
    fmt::from_fn(move |out| write!(out, "{}{}_{name}", system.label_prefix(), function.index()))
}

pub fn unwind_directive(rule: Unwind) -> impl Display {
    fmt::from_fn(move |out| match rule {
        Unwind::FrameAddress { register, offset } => {
            write!(out, ".cfi_def_cfa {register}, {offset}")
        }
        Unwind::Saved { register, offset } => write!(out, ".cfi_offset {register}, {offset}"),
        Unwind::Restored { register } => write!(out, ".cfi_restore {register}"),
        Unwind::ToggleSigning => out.write_str(".cfi_negate_ra_state"),
    })
}

/// Bytes in quotes. Every escape has three digits, so a digit may follow it.
pub fn quoted(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |out| {
        out.write_char('"')?;
        for &byte in bytes {
            match byte {
                b'"' | b'\\' => write!(out, "\\{}", byte as char),
                b'\n' => out.write_str("\\n"),
                b' '..=b'~' => out.write_char(byte as char),
                _ => write!(out, "\\{byte:03o}"),
            }?;
        }
        out.write_char('"')
    })
}
