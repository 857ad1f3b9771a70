//! Turns a linearised function into bytes, with its constants and jump tables.

use quad_base::IdVec;
use quad_ir::GlobalId;
use quad_object::{MachineCode, TableEntry};

use super::assembly::Printer;
use super::buffer::Buffer;
use super::code::{Code, TableId};
use super::isa::Isa;
use crate::Stage;
use crate::debug::Row;
use crate::module::symbol_id;

/// What the processor encodes an instruction with.
pub struct Encoder<'a, P: Isa> {
    pub buffer: &'a mut Buffer<P::Jump>,
    pub code: &'a Code<P::Inst>,
    pub function: GlobalId,
    /// Where each jump table starts among the function's constants.
    pub table_offsets: IdVec<TableId, u32>,
}

impl<'a, P: Isa> Encoder<'a, P> {
    /// Prints the text of asm statements, for the processor's own assembler to read.
    pub fn printer(&self) -> Printer<'a, P::Inst> {
        Printer {
            code: self.code,
            function: self.function,
            names: None,
            stage: Stage::Final,
        }
    }
}

/// Gives `None` if only the system's assembler can make the bytes. Otherwise `rows` come to count
/// bytes in place of instructions.
pub fn emit<P: Isa>(
    code: &Code<P::Inst>,
    function: GlobalId,
    rows: &mut [Row],
    buffer: &mut Buffer<P::Jump>,
) -> Option<MachineCode> {
    let entry_size = TableEntry::size(code.has_absolute_tables);
    let mut end = (code.constants.len() as u32).next_multiple_of(entry_size);
    let mut table_offsets = IdVec::new();
    for targets in code.tables.as_slice() {
        table_offsets.push(end);
        end += entry_size * targets.len() as u32;
    }

    buffer.reset(code.blocks.len());
    let mut encoder = Encoder::<P> {
        buffer,
        code,
        function,
        table_offsets,
    };
    let mut marks = Vec::with_capacity(rows.len());
    for (position, located) in code.insts.iter().enumerate() {
        if let Some(row) = rows.get(marks.len())
            && row.start as usize == position
        {
            marks.push(encoder.buffer.here());
        }
        P::encode(&mut encoder, &located.inst)?;
    }

    let table_offsets = encoder.table_offsets;
    let mut machine_code = buffer.finish()?;
    for (row, mark) in rows.iter_mut().zip(marks) {
        row.start = buffer.offset(mark);
    }
    machine_code.has_absolute_tables = code.has_absolute_tables;
    machine_code.constants = code.constants.clone();
    machine_code.constants.resize(end as usize, 0);
    for (id, &targets) in code.tables.iter() {
        let table = table_offsets[id];
        for (position, &label) in (0..).zip(&code.targets[targets]) {
            machine_code.table_entries.push(TableEntry {
                offset: table + entry_size * position,
                table,
                target: buffer.label_offset(label),
            });
        }
    }
    for &(name, label) in &code.named_labels {
        machine_code
            .labels
            .push((symbol_id(name), buffer.label_offset(label)));
    }
    machine_code.routines = code.routines.as_slice().to_vec();
    Some(machine_code)
}
