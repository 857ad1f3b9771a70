//! Machine code, and its text form, the `.hack` file.

use std::ops::Range;

use quad_base::{Diagnostic, FileId, Session, Span};

use super::{Assembly, Compute, Instruction, Line};
use crate::input::Code;
use crate::memory::ROM_WORDS;
use crate::wording::quoted;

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
            let Some(word) = u16::from_str_radix(line, 2)
                .ok()
                .filter(|_| line.len() == 16 && !line.starts_with('+'))
            else {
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
