//! Reads `instructions.txt`, the table of encodings.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::x64::opcode::Condition;
use crate::x64::register::Size;

/// In the order of the immediate that selects them.
const FLOAT_COMPARISONS: [&str; 8] = ["eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord"];
const CONDITIONS: &str =
    "o no b c nae ae nb nc e z ne nz be na a nbe s ns p pe np po l nge ge nl le ng g nle";

/// What one operand must be, and where it goes. The head of the table explains them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    Reg,
    RegOrMemory(Option<Size>),
    OtherReg,
    RegInOpcode,
    Indirect,
    Memory,
    Vector,
    VectorOrMemory,
    OtherVector,
    X87Top,
    X87InOpcode,
    Accumulator,
    /// One register by name.
    Named(&'static str),
    Immediate(Option<Size>),
    SignedByte,
    One,
}

#[derive(Debug, Clone)]
pub struct Row {
    pub sizes: &'static str,
    pub patterns: Vec<Pattern>,
    /// Zero for none.
    pub prefix: u8,
    pub opcode: u32,
    pub extension: u8,
    /// An immediate that the mnemonic implies.
    pub implied: Option<u8>,
}

pub static ROWS: LazyLock<FxHashMap<String, Vec<Row>>> = LazyLock::new(|| {
    let mut rows: FxHashMap<String, Vec<Row>> = FxHashMap::default();
    for line in include_str!("instructions.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let (mnemonics, row) = parse(line).unwrap_or_else(|| panic!("a faulty row: {line}"));
        let mut add = |mnemonic, row| rows.entry(mnemonic).or_default().push(row);
        for mnemonic in mnemonics.split('|') {
            if mnemonic.contains('*') {
                for name in CONDITIONS.split(' ') {
                    let code = Condition::named(name)
                        .expect("a known condition")
                        .encoding();
                    add(
                        mnemonic.replace('*', name),
                        Row {
                            opcode: row.opcode | u32::from(code),
                            ..row.clone()
                        },
                    );
                }
            } else if mnemonic.contains('?') {
                for (code, name) in (0..).zip(FLOAT_COMPARISONS) {
                    add(
                        mnemonic.replace('?', name),
                        Row {
                            implied: Some(code),
                            ..row.clone()
                        },
                    );
                }
            } else {
                add(mnemonic.into(), row.clone());
            }
        }
    }
    rows
});

fn parse(line: &'static str) -> Option<(&'static str, Row)> {
    let mut fields = line
        .split_whitespace()
        .map(|field| if field == "-" { "" } else { field });
    let mnemonics = fields.next()?;
    let sizes = fields.next()?;
    let patterns = fields.next()?;
    let encoding = fields.next()?;
    let (prefix, encoding) = encoding.split_once(':').unwrap_or(("0", encoding));
    let (opcode, extension) = encoding.split_once('/').unwrap_or((encoding, "0"));
    let row = Row {
        sizes,
        patterns: patterns
            .split_terminator(',')
            .map(pattern)
            .collect::<Option<_>>()?,
        prefix: u8::from_str_radix(prefix, 16).ok()?,
        opcode: u32::from_str_radix(opcode, 16).ok()?,
        extension: extension.parse().ok()?,
        implied: None,
    };
    Some((mnemonics, row))
}

fn pattern(word: &'static str) -> Option<Pattern> {
    Some(match word {
        "r" => Pattern::Reg,
        "rm" => Pattern::RegOrMemory(None),
        "rm8" => Pattern::RegOrMemory(Some(Size::Byte)),
        "rm16" => Pattern::RegOrMemory(Some(Size::Word)),
        "rm32" => Pattern::RegOrMemory(Some(Size::Long)),
        "R" => Pattern::OtherReg,
        "+r" => Pattern::RegInOpcode,
        "*rm" => Pattern::Indirect,
        "m" => Pattern::Memory,
        "x" => Pattern::Vector,
        "xm" => Pattern::VectorOrMemory,
        "X" => Pattern::OtherVector,
        "st" => Pattern::X87Top,
        "+st" => Pattern::X87InOpcode,
        "a" => Pattern::Accumulator,
        "cl" | "dx" | "ax" => Pattern::Named(word),
        "i" => Pattern::Immediate(None),
        "i8" => Pattern::Immediate(Some(Size::Byte)),
        "i64" => Pattern::Immediate(Some(Size::Quad)),
        "s8" => Pattern::SignedByte,
        "1" => Pattern::One,
        _ => return None,
    })
}
