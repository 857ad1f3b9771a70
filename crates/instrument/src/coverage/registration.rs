//! The tables that `libgcov` reads, and the functions that hand them over at the start and have them written at the end.

use quad_base::os_text;
use quad_ir::{
    Binding, Data, Definition, Global, GlobalId, GlobalRef, Initializer, Linkage, Program,
    Relocation,
};

use super::{COUNTER_SIZE, Counted, VERSION};
use crate::registration::add_caller;

/// Before the program's own constructors, and after its destructors.
const PRIORITY: Option<u16> = Some(100);
/// The kinds of counter that the library knows. Only the first is used.
const COUNTER_KINDS: usize = 8;

/// A C struct, a member at a time.
#[derive(Default)]
struct Table(Data);

impl Table {
    fn words(&mut self, words: &[u32]) {
        self.0
            .bytes
            .extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    fn pointer(&mut self, target: Option<(GlobalId, u32)>) {
        let offset = self.0.bytes.len().next_multiple_of(8);
        self.0.bytes.resize(offset + 8, 0);
        if let Some((target, addend)) = target {
            self.0.relocations.push(Relocation {
                offset: offset as u64,
                target,
                addend: addend.into(),
                minus: None,
                size: 8,
            });
        }
    }

    fn end(&self) -> u32 {
        self.0.bytes.len() as u32
    }
}

pub fn register(
    program: &mut Program,
    counted: &[Counted],
    counters: GlobalId,
    stamp: u32,
    path: &str,
) {
    let globals = &mut program.module.globals;
    let mut add =
        |name: &str, linkage| globals.push(Global::new(name.into(), linkage, Definition::Imported));
    let merge = add("__gcov_merge_add", Linkage::External);
    let start = add("__gcov_init", Linkage::External);
    let exit = add("__gcov_exit", Linkage::External);
    let info = add(".L.gcov.info", Linkage::Internal);
    let details = add(".L.gcov.details", Linkage::Internal);

    // Each function's `gcov_fn_info`, the list of their addresses, and the path.
    let mut table = Table::default();
    let mut offsets = Vec::new();
    for function in counted {
        offsets.push(table.end());
        table.pointer(Some((info, 0)));
        let padding = 0;
        table.words(&[
            function.id,
            function.checksum,
            function.checksum,
            padding,
            function.counter_count,
        ]);
        table.pointer(Some((counters, function.first_counter * COUNTER_SIZE)));
    }
    let list = table.end();
    for offset in offsets {
        table.pointer(Some((details, offset)));
    }
    let name = table.end();
    table.0.bytes.extend_from_slice(&os_text::to_bytes(path));
    table.0.bytes.push(0);

    // `gcov_info`
    let mut head = Table::default();
    head.words(&[VERSION]);
    head.pointer(None);
    head.words(&[stamp, stamp]);
    head.pointer(Some((details, name)));
    for kind in 0..COUNTER_KINDS {
        head.pointer((kind == 0).then_some((merge, 0)));
    }
    head.words(&[counted.len() as u32]);
    head.pointer(Some((details, list)));

    for (id, Table(data)) in [(info, head), (details, table)] {
        globals[id].align = 8;
        globals[id].definition = Definition::Data(Data {
            size: data.bytes.len() as u64,
            ..data
        });
    }
    let reference = |id, binding| GlobalRef { id, binding };
    let function = add_caller(
        program,
        reference(start, Binding::Preemptible),
        &[reference(info, Binding::Local)],
    );
    program.module.constructors.push(Initializer {
        function,
        priority: PRIORITY,
    });
    let function = add_caller(program, reference(exit, Binding::Preemptible), &[]);
    program.module.destructors.push(Initializer {
        function,
        priority: PRIORITY,
    });
}
