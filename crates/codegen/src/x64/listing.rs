//! A function's assembly AST as lines of text, and its frame as a list of parts.

use std::fmt::Write;

use quad_base::IdVec;
use quad_ir::{GlobalId, Module};

use super::code::Code;
use super::frame::SlotKind;
use super::inline_asm::Argument;
use super::inst::{Base, Callee, Inst, Label};
use super::print::Printer;
use super::register::Size;
use crate::Stage;
use crate::listing::{FrameContent, FramePart, Line, LineKind};
use crate::object::syntax::Name;

/// A function as assembly AST.
#[derive(Debug, Clone)]
pub struct Assembly {
    pub global: GlobalId,
    stage: Stage,
    /// How many slots the IR had. Later ones are the back end's own.
    source_slots: usize,
    code: Code,
}

impl Assembly {
    pub(super) fn new(
        global: GlobalId,
        stage: Stage,
        source_slots: usize,
        code: &Code,
    ) -> Assembly {
        Assembly {
            global,
            stage,
            source_slots,
            code: code.clone(),
        }
    }

    fn printer<'a>(&'a self, module: &'a Module) -> Printer<'a> {
        Printer {
            code: &self.code,
            function: self.global,
            module: Some(module),
            stage: self.stage,
        }
    }

    /// The function's body as AT&T text.
    pub fn lines(&self, module: &Module) -> Vec<Line> {
        let mut lines = Vec::new();
        self.for_each_line(module, |position, kind, text| {
            let located = &self.code.insts[position];
            let slot = match located.inst.address().map(|address| address.base) {
                Some(Base::Slot(slot)) if slot.index() < self.source_slots => Some(slot),
                _ => None,
            };
            lines.push(Line {
                kind,
                text: text.into(),
                loc: located.loc,
                slot,
            });
        });
        lines
    }

    /// Visits each line, with the position of its instruction.
    pub(crate) fn for_each_line(
        &self,
        module: &Module,
        mut visit: impl FnMut(usize, LineKind, &str),
    ) {
        let (printer, is_wanted, mut text) =
            (self.printer(module), self.wanted_labels(), String::new());
        let mut names = Vec::from_iter(
            self.code
                .named_labels
                .iter()
                .map(|&(name, label)| (label, name)),
        );
        names.sort_unstable();
        for (position, located) in self.code.insts.iter().enumerate() {
            text.clear();
            let kind = match located.inst {
                Inst::Label(label) => {
                    let named = names[names.partition_point(|it| it.0 < label)..]
                        .iter()
                        .take_while(|it| it.0 == label);
                    named.for_each(|&(_, name)| {
                        _ = writeln!(text, "{}:", Name(&module.globals[name].name))
                    });
                    LineKind::Label
                }
                Inst::Align { .. } | Inst::Unwind(_) => LineKind::Directive,
                _ => LineKind::Instruction,
            };
            if !matches!(located.inst, Inst::Label(label) if !is_wanted[label]) {
                _ = write!(text, "{}", printer.inst(&located.inst));
            }
            text.lines()
                .for_each(|line| visit(position, kind, line.trim_start()));
        }
    }

    /// Which labels something refers to.
    fn wanted_labels(&self) -> IdVec<Label, bool> {
        let mut is_wanted = IdVec::filled(self.stage == Stage::Selected, self.code.blocks.len());
        self.code
            .targets
            .as_slice()
            .iter()
            .for_each(|&target| is_wanted[target] = true);
        for located in &self.code.insts {
            match located.inst {
                Inst::Jump { target, .. } | Inst::JumpIf { target, .. } => is_wanted[target] = true,
                Inst::Lea { src, .. } if let Base::Label(target) = src.base => {
                    is_wanted[target] = true
                }
                _ => {}
            }
        }
        is_wanted
    }

    pub(crate) fn literals(&self) -> &[u8] {
        &self.code.constants
    }

    pub(crate) fn has_constants(&self) -> bool {
        !self.code.constants.is_empty() || !self.code.tables.is_empty()
    }

    /// The directives that define the jump tables.
    pub(crate) fn write_tables(&self, module: &Module, out: &mut String) -> std::fmt::Result {
        let printer = self.printer(module);
        for (table, &targets) in self.code.tables.iter() {
            let name = printer.table(table);
            writeln!(out, "\t.balign 4\n{name}:")?;
            for &target in &self.code.targets[targets] {
                writeln!(out, "\t.long {}-{name}", printer.label(target))?;
            }
        }
        Ok(())
    }

    /// Visits the globals that the code refers to.
    pub(crate) fn for_each_global(&self, mut visit: impl FnMut(GlobalId)) {
        let of_base = |base| match base {
            Base::Global(id) | Base::Got(id) | Base::ThreadGot(id) | Base::ThreadOffset(id) => {
                Some(id)
            }
            _ => None,
        };
        let in_insts = self
            .code
            .insts
            .iter()
            .filter_map(|located| match located.inst {
                Inst::Call {
                    callee: Callee::Global(id),
                    ..
                }
                | Inst::TailCall {
                    callee: Callee::Global(id),
                    ..
                } => Some(id),
                Inst::ThreadAddress { global, .. } => Some(global),
                ref inst => of_base(inst.address()?.base),
            });
        let arguments = self
            .code
            .asms
            .as_slice()
            .iter()
            .flat_map(|statement| &statement.arguments);
        let in_asms = arguments.filter_map(|argument| match *argument {
            Argument::Symbol(id, _) => Some(id),
            Argument::Memory(address) => of_base(address.base),
            _ => None,
        });
        in_insts.chain(in_asms).for_each(&mut visit);
    }

    pub(crate) fn named_labels(&self) -> impl Iterator<Item = GlobalId> {
        self.code.named_labels.iter().map(|&(name, _)| name)
    }

    /// The register that addresses the frame, without `%`, and the frame's parts from high addresses to low. Gaps
    /// between them are padding. Only [`Stage::Final`] has a frame.
    pub fn frame(&self) -> (&'static str, Vec<FramePart>) {
        let frame = &self.code.frame;
        let (base, below) = frame.anchor();
        let part = |content, offset: i32, size| FramePart {
            content,
            offset: offset + below,
            size,
        };
        let mut parts = vec![part(FrameContent::ReturnAddress, -8, 8)];
        parts.extend(frame.saves().map(|(reg, offset)| {
            part(FrameContent::SavedRegister(reg.name(Size::Quad)), offset, 8)
        }));
        for (id, slot) in frame.slots.iter() {
            let content = match slot.kind {
                SlotKind::Unused => continue,
                SlotKind::Argument => FrameContent::Argument,
                SlotKind::Canary => FrameContent::Canary,
                _ if id.index() < self.source_slots => FrameContent::Local(id),
                _ => FrameContent::Temporary,
            };
            parts.push(part(content, slot.offset, slot.size));
        }
        if frame.outgoing_size > 0 {
            parts.push(part(
                FrameContent::Outgoing,
                -((frame.pushed() + frame.reserved) as i32),
                frame.outgoing_size as u32,
            ));
        }
        parts.sort_by_key(|part| std::cmp::Reverse(part.offset));
        (base.name(Size::Quad), parts)
    }
}
