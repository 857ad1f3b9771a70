//! The table of vector and bit instructions, which intrinsics name and the back end encodes.
//!
//! One row serves all three encodings of an instruction (SSE's, VEX and EVEX) and all three lengths. The rows are in
//! `instructions.txt`, which explains its columns. Most files need a few rows or none, so each is read when it is first needed.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::{Feature, Features};
use crate::table;

/// The position of a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct RowId(pub u16);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Legacy,
    Vex,
    Evex,
}

#[derive(Debug)]
pub struct Row {
    pub name: String,
    /// The letters for the result and for each source.
    pub result: u8,
    pub sources: Vec<u8>,
    /// 0 for none, or 1 to 3 for `66`, `f3` and `f2`.
    pub prefix: u8,
    /// 1 to 3 for `0f`, `0f 38` and `0f 3a`.
    pub map: u8,
    pub opcode: u8,
    /// More bits of the opcode, in the place of a register.
    pub extension: Option<u8>,
    /// The size of the lanes that a mask can choose among, in one that treats whole vectors alike.
    pub lane: Option<u32>,
    /// One bit for each flag, by its distance from `A`.
    flags: u64,
    /// What the first encoding needs, which is VEX if the row has the flag `V`.
    first: Option<Features>,
    evex: Option<Feature>,
}

/// Where a row is written.
struct Entry {
    line: &'static str,
    /// Which of that line's rows it is.
    index: usize,
    row: OnceLock<Box<Row>>,
}

#[derive(Default)]
struct Table {
    entries: Vec<Entry>,
    by_name: FxHashMap<String, RowId>,
}

/// No two rows have one name, so the first column of a line tells how many rows it has.
static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut found = Table::default();
    for line in table::lines(include_str!("instructions.txt")) {
        let (names, _) = line.split_once(' ').expect("there are several columns");
        for (index, name) in table::rows_of_line(names).into_iter().enumerate() {
            let id = RowId(found.entries.len() as u16);
            let row = OnceLock::new();
            found.by_name.insert(name, id);
            found.entries.push(Entry { line, index, row });
        }
    }
    found
});

impl RowId {
    pub fn named(name: &str) -> Option<RowId> {
        TABLE.by_name.get(name).copied()
    }

    pub fn all() -> impl Iterator<Item = RowId> {
        (0..TABLE.entries.len() as u16).map(RowId)
    }

    pub fn row(self) -> &'static Row {
        let entry = &TABLE.entries[usize::from(self.0)];
        entry.row.get_or_init(|| {
            let text = &table::rows_of_line(entry.line)[entry.index];
            Box::new(Row::parse(text).unwrap_or_else(|| panic!("the row '{text}' is malformed")))
        })
    }
}

impl Row {
    fn parse(line: &str) -> Option<Row> {
        let mut columns = line.split_ascii_whitespace();
        let name = columns.next()?.to_owned();
        let (&result, sources) = columns.next()?.as_bytes().split_first()?;
        let code = columns.next()?;
        let first = match columns.next()? {
            "-" => None,
            "sse2" => Some(Features::BASELINE),
            name => Some(Features::from_iter([Feature::named(name)?])),
        };
        let evex = match columns.next()? {
            "-" => None,
            name => Some(Feature::named(&format!("avx512{name}"))?),
        };
        let mut flags = 0;
        let mut lane = None;
        for flag in columns.flat_map(str::bytes) {
            match flag {
                b'1'..=b'8' => lane = Some(u32::from(flag - b'0')),
                _ => flags |= 1 << (flag - b'A'),
            }
        }
        Some(Row {
            name,
            result,
            sources: sources.to_vec(),
            prefix: "n632".find(&code[..1])? as u8,
            map: " f8a".find(&code[1..2])? as u8,
            opcode: u8::from_str_radix(&code[2..4], 16).ok()?,
            extension: code.get(5..).and_then(|digit| digit.parse().ok()),
            lane,
            flags,
            first,
            evex,
        })
    }

    #[inline]
    pub fn has(&self, flag: u8) -> bool {
        self.flags & 1 << (flag - b'A') != 0
    }

    pub fn touches_memory(&self) -> bool {
        self.result == b'p' || self.sources.contains(&b'p')
    }

    /// Whether a mask is among its sources.
    pub fn takes_mask(&self) -> bool {
        self.sources.contains(&b'k')
    }

    /// Whether it works on whole vectors, and may be given a mask that its shape does not list.
    pub fn is_maskable(&self) -> bool {
        self.lane.is_some() && !self.takes_mask()
    }

    /// Whether it is a gather or a scatter.
    pub fn is_indexed(&self) -> bool {
        self.has(b'J')
    }

    /// The size of the register for an operand with this letter, if that is a vector.
    pub fn size_of(letter: u8, length: u32) -> Option<u32> {
        let size = match letter {
            b'v' => length,
            b'h' => length / 2,
            b'q' => length / 4,
            b'x' => 16,
            _ => return None,
        };
        Some(size.max(16))
    }

    /// The bit of the prefix that widens lanes or general registers.
    pub fn is_wide(&self, encoding: Encoding) -> bool {
        self.has(b'W') || self.has(b'w') && encoding == Encoding::Evex
    }

    /// The shortest encoding for vectors of `length` bytes, or else a feature that would give it one, if any would.
    /// A mask, a rounding and the upper sixteen registers all need EVEX.
    pub fn encoding(
        &self,
        length: u32,
        needs_evex: bool,
        features: Features,
    ) -> Result<Encoding, Option<Feature>> {
        let shortest = if self.has(b'Z') {
            64
        } else if self.has(b'Y') {
            32
        } else {
            16
        };
        if length < shortest {
            return Err(None);
        }
        let mut lacking = None;
        let longest = if self.has(b'X') || self.has(b'L') {
            16
        } else {
            32
        };
        if let Some(mut needed) = self.first
            && length <= longest
            && !needs_evex
        {
            let is_vex = !self.has(b'L') && (self.has(b'V') || features.has(Feature::Avx));
            if length == 32 && self.has(b'A') | self.has(b'C') {
                needed = Features::from_iter([Feature::Avx]);
            }
            if length == 32 {
                needed.add(self.feature_for_width());
            }
            match features.first_lacking(needed) {
                None if is_vex => return Ok(Encoding::Vex),
                None => return Ok(Encoding::Legacy),
                feature => lacking = feature,
            }
        }
        let Some(feature) = self.evex else {
            return Err(lacking);
        };
        let mut needed = Features::from_iter([feature]);
        if self.has(b'A') || self.has(b'C') {
            needed.add(self.feature_for_width());
        }
        if self.has(b'G') {
            needed.add(Feature::Gfni);
        }
        if length < 64 && !self.has(b'X') {
            needed.add(Feature::Avx512vl);
        }
        match features.first_lacking(needed) {
            None => Ok(Encoding::Evex),
            feature => Err(lacking.or(feature)),
        }
    }

    /// What it takes to use the instruction on more than sixteen bytes.
    fn feature_for_width(&self) -> Feature {
        if self.has(b'A') {
            Feature::Vaes
        } else if self.has(b'C') {
            Feature::Vpclmulqdq
        } else if self.has(b'I') || self.name.starts_with('p') && !self.has(b'F') {
            Feature::Avx2
        } else {
            Feature::Avx
        }
    }

    /// What an assembler calls it.
    pub fn mnemonic(&self, encoding: Encoding) -> String {
        let name = self.name.split('.').next().unwrap_or_default();
        if encoding == Encoding::Legacy || self.has(b'N') {
            return name.into();
        }
        let has_suffix = encoding == Encoding::Evex && self.has(b'D');
        format!("v{name}{}", if has_suffix { "d" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_found_by_its_name() {
        let rows = table::rows(include_str!("instructions.txt"));
        assert_eq!(RowId::all().count(), rows.len());
        for (id, text) in RowId::all().zip(rows) {
            assert!(text.starts_with(&format!("{} ", id.row().name)));
            assert_eq!(RowId::named(&id.row().name), Some(id));
        }
    }
}
