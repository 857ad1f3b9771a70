//! A linearised function as lines of text, and its frame as a list of parts.

use std::cmp::Reverse;
use std::fmt::{self, Display, Write};

use quad_base::IdVec;
use quad_ir::{GlobalId, SlotId};
use quad_object::syntax::{self, Name};
use quad_object::{AssemblyText, LineKind, SymbolId, SymbolNames};

use super::code::{Code, Label, TableId};
use super::frame::SlotKind;
use super::isa::{Instruction, Isa, Kind, Reference};
use crate::Stage;
use crate::listing::{FrameContent, FramePart, Line, Listed};
use crate::module::symbol_id;

/// A function is encoded without its module, so in the text of asm statements that we assemble
/// ourselves, a global goes by this prefix and its number.
pub const GLOBAL_PREFIX: &str = ".Lglobal.";

/// What the processor prints an instruction with.
#[derive(Clone, Copy)]
pub struct Printer<'a, I: Instruction> {
    pub code: &'a Code<I>,
    pub function: GlobalId,
    pub names: Option<&'a dyn SymbolNames>,
    pub stage: Stage,
}

impl<I: Instruction> Printer<'_, I> {
    pub fn label(&self, label: Label) -> impl Display {
        self.private(label.index())
    }

    /// A label that only this function refers to.
    pub fn private(&self, name: impl Display) -> impl Display {
        syntax::private_label(self.code.system, symbol_id(self.function), name)
    }

    pub fn table(&self, table: TableId) -> impl Display {
        self.private(fmt::from_fn(move |out| {
            write!(out, "table{}", table.index())
        }))
    }

    pub fn global(&self, global: GlobalId) -> impl Display {
        fmt::from_fn(move |out| match self.names {
            Some(names) => Name(names.name(symbol_id(global))).fmt(out),
            None => write!(out, "{GLOBAL_PREFIX}{}", global.index()),
        })
    }

    /// Whether a global is known to be private to the file.
    pub fn is_internal(&self, global: GlobalId) -> bool {
        self.names
            .is_some_and(|names| names.is_internal(symbol_id(global)))
    }
}

pub struct Listing<P: Isa> {
    pub function: GlobalId,
    pub stage: Stage,
    /// How many slots the IR had. Later ones are the back end's own.
    pub source_slots: usize,
    pub code: Code<P::Inst>,
}

impl<P: Isa> Listing<P> {
    fn printer<'a>(&'a self, names: &'a dyn SymbolNames) -> Printer<'a, P::Inst> {
        Printer {
            code: &self.code,
            function: self.function,
            names: Some(names),
            stage: self.stage,
        }
    }

    fn is_from_source(&self, slot: SlotId) -> bool {
        slot.index() < self.source_slots
    }

    /// Which labels are worth printing.
    fn wanted_labels(&self) -> IdVec<Label, bool> {
        let mut is_wanted = IdVec::filled(self.stage == Stage::Selected, self.code.blocks.len());
        for &target in self.code.targets.as_slice() {
            is_wanted[target] = true;
        }
        P::for_each_reference(&self.code, |reference| {
            if let Reference::Label(label) = reference {
                is_wanted[label] = true;
            }
        });
        is_wanted
    }
}

impl<P: Isa> AssemblyText for Listing<P> {
    fn for_each_line(&self, names: &dyn SymbolNames, visit: &mut dyn FnMut(u32, LineKind, &str)) {
        let is_wanted = self.wanted_labels();
        let mut named = self.code.named_labels.clone();
        named.sort_unstable_by_key(|&(name, label)| (label, name));
        let mut text = String::new();
        for (position, located) in (0..).zip(&self.code.insts) {
            let printer = self.printer(names);
            text.clear();
            let (kind, is_printed) = match located.inst.kind() {
                Kind::Label(label) => {
                    let first = named.partition_point(|&(_, other)| other < label);
                    for &(name, _) in named[first..].iter().take_while(|it| it.1 == label) {
                        _ = writeln!(text, "{}:", printer.global(name));
                    }
                    (LineKind::Label, is_wanted[label])
                }
                Kind::Directive => (LineKind::Directive, true),
                _ => (LineKind::Instruction, true),
            };
            if is_printed {
                P::print(printer, &located.inst, &mut text);
            }
            for line in text.lines() {
                visit(position, kind, line.trim_start());
            }
        }
    }

    fn for_each_reference(&self, visit: &mut dyn FnMut(SymbolId)) {
        P::for_each_reference(&self.code, |reference| {
            if let Reference::Global(global) = reference {
                visit(symbol_id(global));
            }
        });
    }

    fn for_each_label(&self, visit: &mut dyn FnMut(SymbolId)) {
        for &(name, _) in &self.code.named_labels {
            visit(symbol_id(name));
        }
    }

    fn has_constants(&self) -> bool {
        !self.code.constants.is_empty() || !self.code.tables.is_empty()
    }

    fn literals(&self) -> &[u8] {
        &self.code.constants
    }

    fn write_tables(&self, names: &dyn SymbolNames, out: &mut String) -> fmt::Result {
        let printer = self.printer(names);
        for (table, &targets) in self.code.tables.iter() {
            let name = printer.table(table);
            let is_absolute = self.code.has_absolute_tables;
            writeln!(
                out,
                "\t.balign {}\n{name}:",
                quad_object::TableEntry::size(is_absolute)
            )?;
            for &target in &self.code.targets[targets] {
                if is_absolute {
                    writeln!(out, "\t.quad {}", printer.label(target))?;
                } else {
                    writeln!(out, "\t.long {}-{name}", printer.label(target))?;
                }
            }
        }
        Ok(())
    }
}

impl<P: Isa> Listed for Listing<P> {
    fn lines(&self, names: &dyn SymbolNames) -> Vec<Line> {
        let mut lines = Vec::new();
        self.for_each_line(names, &mut |position, kind, text| {
            let located = &self.code.insts[position as usize];
            let slot = located
                .inst
                .slot()
                .filter(|&slot| self.is_from_source(slot));
            lines.push(Line {
                kind,
                text: text.into(),
                loc: located.loc,
                slot,
            });
        });
        lines
    }

    fn arguments_offset(&self) -> i32 {
        self.code.frame.anchor.depth
    }

    fn frame(&self) -> (&'static str, Vec<FramePart>) {
        let registers = P::Inst::REGISTERS;
        let frame = &self.code.frame;
        let mut parts = Vec::new();
        let mut add = |content, offset: i32, size| {
            parts.push(FramePart {
                content,
                offset: offset + frame.anchor.depth,
                size,
            });
        };
        // A call that pushes anything pushes the return address.
        let pushed = registers.entry_anchor.depth;
        if pushed > 0 {
            add(FrameContent::ReturnAddress, -pushed, pushed as u32);
        }
        for save in &frame.saves {
            let content = if Some(save.reg) == registers.link {
                FrameContent::ReturnAddress
            } else {
                FrameContent::SavedRegister((registers.name)(save.reg))
            };
            add(
                content,
                save.offset,
                registers.save_sizes[save.reg.class() as usize],
            );
        }
        for (id, slot) in frame.slots.iter() {
            let content = match slot.kind {
                SlotKind::Unused => continue,
                SlotKind::Argument => FrameContent::Argument,
                SlotKind::Canary => FrameContent::Canary,
                _ if self.is_from_source(id) => FrameContent::Local(id),
                _ => FrameContent::Temporary,
            };
            add(content, slot.offset, slot.size);
        }
        if frame.outgoing_size > 0 {
            add(
                FrameContent::Outgoing,
                -(frame.size as i32),
                frame.outgoing_size as u32,
            );
        }
        parts.sort_by_key(|part| Reverse(part.offset));
        ((registers.name)(frame.anchor.reg), parts)
    }
}
