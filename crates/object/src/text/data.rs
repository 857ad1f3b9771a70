//! Data as assembly text.

use std::fmt::{self, Write};

use super::Writer;
use crate::sections::Kind;
use crate::syntax::quoted;
use crate::{Data, DataRelocation, SymbolId};

/// The bytes on one line.
const LINE: usize = 32;

impl Writer<'_> {
    pub(super) fn data(&mut self, id: SymbolId, data: &Data) -> fmt::Result {
        let symbol = &self.module.symbols[id];
        let name = self.name(id);
        let size = data.size;
        if symbol.is_common() {
            self.linkage(symbol, false)?;
            let align = if self.unit.is_darwin() {
                symbol.align.ilog2()
            } else {
                symbol.align
            };
            return writeln!(self.out, "\t.comm {name}, {size}, {align}");
        }
        if let Some(directive) = self.zero_filler(id) {
            self.linkage(symbol, true)?;
            return writeln!(
                self.out,
                "\t{directive}{name},{size},{}",
                symbol.align.ilog2()
            );
        }

        self.open(id, "object", symbol.align)?;
        writeln!(self.out, "{name}:")?;
        let mut done = 0;
        for relocation in &data.relocations {
            self.stretch(data, done, relocation.offset)?;
            self.relocation(relocation)?;
            done = relocation.offset + u64::from(relocation.size);
        }
        self.stretch(data, done, size)?;
        if self.has_type_and_size(id) {
            writeln!(self.out, "\t.size {name}, {size}")?;
        }
        Ok(())
    }

    /// Darwin's assembler cannot switch to a zeroed section, and has directives that define
    /// something in one.
    fn zero_filler(&self, id: SymbolId) -> Option<&'static str> {
        if !self.unit.is_darwin() {
            return None;
        }
        let sections = &self.unit.sections;
        match sections.all[sections.of_symbol[id]?].kind {
            Kind::Zeroed => Some(".zerofill __DATA,__bss,"),
            Kind::ThreadZeroed => Some(".tbss "),
            _ => None,
        }
    }

    fn relocation(&mut self, relocation: &DataRelocation) -> fmt::Result {
        let directive = match relocation.size {
            1 => "byte",
            2 => "short",
            4 => "long",
            _ => "quad",
        };
        write!(self.out, "\t.{directive} {}", self.name(relocation.target))?;
        if let Some(minus) = relocation.minus {
            write!(self.out, "-{}", self.name(minus))?;
        }
        if relocation.addend != 0 {
            write!(self.out, "{:+}", relocation.addend)?;
        }
        writeln!(self.out)
    }

    /// The bytes from `start` to `end`: as a string if they look like one, and with zeros counted.
    fn stretch(&mut self, data: &Data, start: u64, end: u64) -> fmt::Result {
        let stored = start as usize..data.bytes.len().min(end as usize);
        let mut bytes = data.bytes.get(stored).unwrap_or_default();
        while let [rest @ .., 0] = bytes {
            bytes = rest;
        }
        let is_text = bytes
            .iter()
            .all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t'));
        if is_text && bytes.len() > 1 {
            writeln!(self.out, "\t.ascii {}", quoted(bytes))?;
        } else {
            self.numbers(bytes)?;
        }
        let zeros = end - start - bytes.len() as u64;
        if zeros > 0 {
            writeln!(self.out, "\t.zero {zeros}")?;
        }
        Ok(())
    }

    pub(super) fn numbers(&mut self, bytes: &[u8]) -> fmt::Result {
        for line in bytes.chunks(LINE) {
            write!(self.out, "\t.byte {}", line[0])?;
            for byte in &line[1..] {
                write!(self.out, ",{byte}")?;
            }
            self.out.push('\n');
        }
        Ok(())
    }
}
