//! Machine code, and its text form, the `.hack` file.

use std::ops::Range;

use quad_base::{Diagnostic, FileId, Session, Span};

use super::{Assembly, Compute, Instruction, Line, compute};
use crate::Service;
use crate::input::Code;
use crate::memory::ROM_WORDS;
use crate::wording::quoted;

/// The clock at which the course's OS waits for about as long as it is asked to.
const COURSE_CLOCK: u64 = 4_000_000;
/// For code whose waits the emulator keeps: about the pace of the VM emulator.
const MARKED_CLOCK: u64 = 50_000_000;

#[derive(Debug, Clone, Default)]
pub struct Rom {
    pub words: Vec<u16>,
    /// The source of each word.
    pub spans: Vec<Span>,
    /// Its functions or labelled parts, in order, if their names are known.
    pub regions: Vec<Region>,
}

#[derive(Debug, Clone)]
pub struct Region {
    pub name: String,
    pub addresses: Range<usize>,
}

fn binary_word(line: &str) -> Option<u16> {
    if line.len() != 16 || line.starts_with('+') {
        return None;
    }
    u16::from_str_radix(line, 2).ok()
}

impl Rom {
    /// Reads a `.hack` file. Returns `None` after reporting errors.
    pub fn parse(session: &mut Session, file: FileId) -> Option<Rom> {
        let code = Code::new(session, file)?;
        code.warn_if_empty(session, "instructions");
        let mut rom = Rom::default();
        for line in code.lines() {
            let span = code.span(line);
            if rom.words.len() == ROM_WORDS {
                session.error(
                    span,
                    format!("the program is longer than the ROM's {ROM_WORDS} words"),
                );
                return None;
            }
            let Some(word) = binary_word(line) else {
                let error = Diagnostic::error(
                    span,
                    format!("expected 16 binary digits, found {}", quoted(line)),
                );
                let is_assembly = line.starts_with(['@', '(']);
                session.report(if is_assembly {
                    error.with_help("assembly belongs in an .asm file")
                } else {
                    error
                });
                return None;
            };
            rom.words.push(word);
            rom.spans.push(span);
        }
        Some(rom)
    }

    /// The text of a `.hack` file.
    pub fn text(&self) -> String {
        self.words
            .iter()
            .map(|word| format!("{word:016b}\n"))
            .collect()
    }

    pub fn instruction(&self, address: usize) -> Instruction {
        let word = self.words.get(address).copied().unwrap_or(0);
        Compute::decode(word).map_or(Instruction::Number(word), Instruction::Compute)
    }

    /// The part of the OS whose marker starts at `address`.
    pub fn marker(&self, address: usize) -> Option<Service> {
        match *self.words.get(address..address + 2)? {
            [number, next] if next == compute!("D").0 => Service::of_marker(number),
            _ => None,
        }
    }

    pub fn markers(&self) -> impl Iterator<Item = Service> {
        (0..self.words.len()).filter_map(|address| self.marker(address))
    }

    /// The instructions in a second at which the program is meant to run.
    pub fn clock_rate(&self) -> u64 {
        match self.markers().next() {
            Some(_) => MARKED_CLOCK,
            None => COURSE_CLOCK,
        }
    }

    /// Whether `(END) @END 0;JMP` starts at `address`.
    pub fn is_final_loop(&self, address: usize) -> bool {
        let Some(&[target, next]) = self.words.get(address..address + 2) else {
            return false;
        };
        let is_bare_jump =
            |jump: Compute| jump.always_jumps() && jump.writing_as(compute!("0")) == jump;
        usize::from(target) == address && Compute::decode(next).is_some_and(is_bare_jump)
    }

    pub fn region_at(&self, address: usize) -> Option<&Region> {
        let before = |region: &Region| region.addresses.end <= address;
        self.regions.get(self.regions.partition_point(before))
    }

    /// Whether `address` is in `Sys.halt` or `Sys.init`, where an endless loop is the way to end.
    pub fn is_parking(&self, address: usize) -> bool {
        self.region_at(address).is_some_and(|region| {
            region.name.eq_ignore_ascii_case("Sys.halt")
                || region.name.eq_ignore_ascii_case("Sys.init")
        })
    }

    pub fn disassemble(&self) -> Assembly {
        let line = |(address, &span)| Line {
            instruction: self.instruction(address),
            span,
            commands: 0..0,
        };
        Assembly {
            lines: self.spans.iter().enumerate().map(line).collect(),
        }
    }
}
