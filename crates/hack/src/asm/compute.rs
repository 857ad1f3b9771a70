//! The C-instruction: its bits, its spelling, and what the ALU does with it.

use std::fmt;

/// `111a cccc ccdd djjj`
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Compute(pub u16);

/// A C-instruction, assembled while Quad is compiled.
macro_rules! compute {
    ($text:expr) => {
        const { $crate::asm::Compute::spelled($text) }
    };
}
pub(crate) use compute;

/// The first spelling of each is the one that is printed.
const COMPUTATIONS: &[(&str, u16)] = &[
    ("0", 0b0_101010),
    ("1", 0b0_111111),
    ("-1", 0b0_111010),
    ("D", 0b0_001100),
    ("A", 0b0_110000),
    ("M", 0b1_110000),
    ("!D", 0b0_001101),
    ("!A", 0b0_110001),
    ("!M", 0b1_110001),
    ("-D", 0b0_001111),
    ("-A", 0b0_110011),
    ("-M", 0b1_110011),
    ("D+1", 0b0_011111),
    ("A+1", 0b0_110111),
    ("M+1", 0b1_110111),
    ("D-1", 0b0_001110),
    ("A-1", 0b0_110010),
    ("M-1", 0b1_110010),
    ("D+A", 0b0_000010),
    ("D+M", 0b1_000010),
    ("D-A", 0b0_010011),
    ("D-M", 0b1_010011),
    ("A-D", 0b0_000111),
    ("M-D", 0b1_000111),
    ("D&A", 0b0_000000),
    ("D&M", 0b1_000000),
    ("D|A", 0b0_010101),
    ("D|M", 0b1_010101),
    ("A+D", 0b0_000010),
    ("M+D", 0b1_000010),
    ("A&D", 0b0_000000),
    ("M&D", 0b1_000000),
    ("A|D", 0b0_010101),
    ("M|D", 0b1_010101),
];
const DESTINATIONS: &[(&str, u16)] = &[
    ("M", 1),
    ("D", 2),
    ("MD", 3),
    ("A", 4),
    ("AM", 5),
    ("AD", 6),
    ("AMD", 7),
    // As the second edition of the book spells them.
    ("DM", 3),
    ("ADM", 7),
];
const JUMPS: &[(&str, u16)] = &[
    ("JGT", 1),
    ("JEQ", 2),
    ("JGE", 3),
    ("JLT", 4),
    ("JNE", 5),
    ("JLE", 6),
    ("JMP", 7),
];

const PREFIX: u16 = 0b111 << 13;
const USES_M: u16 = 1 << 12;
const ZERO_X: u16 = 1 << 11;
const NEGATE_X: u16 = 1 << 10;
const ZERO_Y: u16 = 1 << 9;
const NEGATE_Y: u16 = 1 << 8;
const ADD: u16 = 1 << 7;
const NEGATE_OUT: u16 = 1 << 6;
const WRITES_A: u16 = 1 << 5;
const WRITES_D: u16 = 1 << 4;
const WRITES_M: u16 = 1 << 3;
const JUMP: u16 = 0b111;

/// The part of a C-instruction that is misspelt.
#[derive(Debug, Clone, Copy)]
pub enum Misspelt {
    Destination,
    Computation,
    Jump,
}

impl Compute {
    /// `text` holds no spaces.
    pub const fn parse(text: &str) -> Result<Compute, Misspelt> {
        let (destination, rest) = match split(text.as_bytes(), b'=') {
            (name, Some(rest)) => (bits(DESTINATIONS, name), rest),
            (rest, None) => (Some(0), rest),
        };
        let (computation, jump) = match split(rest, b';') {
            (computation, Some([]) | None) => (computation, Some(0)),
            (computation, Some(name)) => (computation, bits(JUMPS, name)),
        };
        match (destination, bits(COMPUTATIONS, computation), jump) {
            (None, _, _) => Err(Misspelt::Destination),
            (_, None, _) => Err(Misspelt::Computation),
            (_, _, None) => Err(Misspelt::Jump),
            (Some(destination), Some(computation), Some(jump)) => {
                Ok(Compute(PREFIX | computation << 6 | destination << 3 | jump))
            }
        }
    }

    /// For text that is known to be right.
    pub const fn spelled(text: &str) -> Compute {
        match Compute::parse(text) {
            Ok(compute) => compute,
            Err(_) => panic!("not a C-instruction"),
        }
    }

    /// The C-instruction in a word of ROM, unless the word is an A-instruction.
    #[inline(always)]
    pub fn decode(word: u16) -> Option<Compute> {
        ((word as i16) < 0).then_some(Compute(word))
    }

    #[inline(always)]
    fn has(self, bit: u16) -> bool {
        self.0 & bit != 0
    }

    pub fn reads_d(self) -> bool {
        !self.has(ZERO_X)
    }

    #[inline(always)]
    pub fn reads_m(self) -> bool {
        self.has(USES_M) && !self.has(ZERO_Y)
    }

    /// Whether A matters: as an operand, an address or the target of a jump.
    pub fn needs_a(self) -> bool {
        !self.has(ZERO_Y) || self.writes_m() || self.may_jump()
    }

    #[inline(always)]
    pub fn writes_a(self) -> bool {
        self.has(WRITES_A)
    }

    #[inline(always)]
    pub fn writes_d(self) -> bool {
        self.has(WRITES_D)
    }

    #[inline(always)]
    pub fn writes_m(self) -> bool {
        self.has(WRITES_M)
    }

    #[inline(always)]
    pub fn may_jump(self) -> bool {
        self.has(JUMP)
    }

    pub fn always_jumps(self) -> bool {
        self.0 & JUMP == JUMP
    }

    /// The same computation, jumping exactly when this one does not.
    pub fn with_opposite_jump(self) -> Compute {
        Compute(self.0 ^ JUMP)
    }

    /// The same computation, with the destinations of `other` too.
    pub fn also_writing(self, other: Compute) -> Compute {
        Compute(self.0 | other.0 & (WRITES_A | WRITES_D | WRITES_M))
    }

    /// The same computation, with the destinations of `other` instead.
    pub fn writing_as(self, other: Compute) -> Compute {
        Compute(self.0 & !(WRITES_A | WRITES_D | WRITES_M)).also_writing(other)
    }

    /// The same computation, on M instead of A.
    pub fn on_m(self) -> Compute {
        Compute(self.0 | USES_M)
    }

    /// For a computation on one register: the same on D instead of A or M, or on A instead of D.
    pub fn with_operands_swapped(self) -> Compute {
        let x = ZERO_X | NEGATE_X;
        let y = ZERO_Y | NEGATE_Y;
        Compute(self.0 & !(USES_M | x | y) | (self.0 & x) >> 2 | (self.0 & y) << 2)
    }

    /// The ALU. `y` is A or M.
    #[inline(always)]
    pub fn result(self, d: i16, y: i16) -> i16 {
        let mask = |bit| -i16::from(self.has(bit));
        let x = d & !mask(ZERO_X) ^ mask(NEGATE_X);
        let y = y & !mask(ZERO_Y) ^ mask(NEGATE_Y);
        let result = if self.has(ADD) {
            x.wrapping_add(y)
        } else {
            x & y
        };
        result ^ mask(NEGATE_OUT)
    }

    #[inline(always)]
    pub fn jumps_on(self, result: i16) -> bool {
        (self.has(4) & (result < 0)) | (self.has(2) & (result == 0)) | (self.has(1) & (result > 0))
    }
}

impl fmt::Display for Compute {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |table: &[(&'static str, u16)], bits| {
            table.iter().find(|row| row.1 == bits).map(|row| row.0)
        };
        if let Some(destination) = name(DESTINATIONS, self.0 >> 3 & 7) {
            write!(formatter, "{destination}=")?;
        }
        match name(COMPUTATIONS, self.0 >> 6 & 0x7f) {
            Some(computation) => formatter.write_str(computation)?,
            None => write!(formatter, "<{:07b}>", self.0 >> 6 & 0x7f)?,
        }
        name(JUMPS, self.0 & JUMP).map_or(Ok(()), |jump| write!(formatter, ";{jump}"))
    }
}

// These two use loops because iterators and comparisons of slices are not `const`.

const fn split(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    let mut at = 0;
    while at < text.len() {
        if text[at] == separator {
            return (text.split_at(at).0, Some(text.split_at(at + 1).1));
        }
        at += 1;
    }
    (text, None)
}

const fn bits(mut table: &[(&str, u16)], name: &[u8]) -> Option<u16> {
    while let [(spelling, bits), rest @ ..] = table {
        let spelling = spelling.as_bytes();
        let mut same = 0;
        while same < name.len() && same < spelling.len() && name[same] == spelling[same] {
            same += 1;
        }
        if same == name.len() && same == spelling.len() {
            return Some(*bits);
        }
        table = rest;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_computation_means_what_it_says() {
        let (d, y) = (0x1234_i16, -77_i16);
        let term = |text: &str| match text {
            "D" => d,
            "A" | "M" => y,
            "" => 0,
            number => number.parse().unwrap(),
        };
        for &(spelling, _) in COMPUTATIONS {
            let expected = match spelling.find(['+', '-', '&', '|', '!']) {
                None => term(spelling),
                Some(at) => match (
                    term(&spelling[..at]),
                    &spelling[at..=at],
                    term(&spelling[at + 1..]),
                ) {
                    (left, "+", right) => left + right,
                    (left, "-", right) => left - right,
                    (left, "&", right) => left & right,
                    (left, "|", right) => left | right,
                    (_, _, right) => !right,
                },
            };
            let compute = Compute::spelled(spelling);
            assert_eq!(compute.result(d, y), expected, "{spelling}");
            assert_eq!(
                (compute.reads_d(), compute.reads_m()),
                (spelling.contains('D'), spelling.contains('M'))
            );
        }
    }

    #[test]
    fn printing_and_parsing_are_inverses() {
        let named = (PREFIX..=u16::MAX)
            .map(Compute)
            .filter(|compute| !compute.to_string().contains('<'));
        assert_eq!(
            named
                .inspect(|&compute| assert_eq!(Compute::spelled(&compute.to_string()), compute))
                .count(),
            28 * 64
        );
    }
}
