//! Describes a module of the IR, and its compiled functions, to the writer of objects.

use quad_base::{Diagnostic, IdVec};
use quad_ir::{Data, Definition, Global, GlobalId, Initializer, Linkage, Module, Visibility};
use quad_object::{self as object, Output, SymbolId};

use crate::debug::{self, Debugging};
use crate::{Body, CompiledFunction, Level, Options, RelocationModel, back_end};

/// What functions are aligned to when optimising for speed.
const FAST_FUNCTION_ALIGN: u32 = 16;

/// Each global is the symbol with the same number.
#[inline]
pub(crate) fn symbol_id(global: GlobalId) -> SymbolId {
    SymbolId::new(global.index())
}

pub struct Joined {
    pub output: Output,
    /// The `.dwo` file of `-gsplit-dwarf`.
    pub split_dwarf: Option<Vec<u8>>,
}

/// Makes one file of a module and its functions, which keep their order. `source_name` names the
/// file's symbol.
pub fn join(
    module: &Module,
    functions: &[CompiledFunction],
    source_name: &str,
    debugging: Option<Debugging>,
    options: &Options,
) -> Result<Joined, Diagnostic> {
    // A function may have been compiled before it turned out to be only an inline definition.
    let is_defined =
        |it: &&CompiledFunction| module.globals[it.global].definition == Definition::Function;
    let functions = Vec::from_iter(functions.iter().filter(is_defined));

    let mut symbols = IdVec::from_iter(module.globals.as_slice().iter().map(symbol));
    let mut bodies = Vec::with_capacity(functions.len());
    let mut personality = None;
    if functions.iter().any(|function| function.cleanups.is_some()) {
        personality = module
            .globals
            .ids()
            .find(|&id| module.globals[id].name == quad_ir::unwinding::PERSONALITY);
    }
    for function in &functions {
        let symbol = symbol_id(function.global);
        symbols[symbol].align = symbols[symbol].align.max(function_align(options));
        bodies.push(object::Function {
            symbol,
            body: match &function.body {
                Body::Encoded(code) => object::Body::Encoded(code),
                Body::Listed(assembly) => object::Body::Text(&*assembly.listing),
            },
            handler: personality
                .zip(function.cleanups)
                .map(|(routine, data)| object::Handler {
                    personality: symbol_id(routine),
                    data,
                }),
            patch_point: function.patch_point,
            is_cold: module.globals[function.global].is_cold && options.level != Level::Unoptimized,
        });
    }

    let back_end = back_end(options.target);
    let file = object::Module {
        architecture: back_end.architecture(),
        options: object::Options {
            system: options.target.system,
            function_sections: options.function_sections,
            data_sections: options.data_sections,
            is_position_independent: options.relocation_model != RelocationModel::Static,
            has_large_data: options.code_model.has_far_data(),
            keeps_constants_near: options.code_model == crate::CodeModel::Large,
            // A debugger finds variables by them.
            has_unwind_tables: !options.omits_unwind_tables || debugging.is_some(),
            needs_executable_stack: functions.iter().any(|it| it.needs_executable_stack),
            property: back_end.property(options),
        },
        source_name,
        symbols,
        functions: bodies,
        constructors: module.constructors.iter().map(initializer).collect(),
        destructors: module.destructors.iter().map(initializer).collect(),
        asm: &module.asm,
        dwarf: debugging.map(|debugging| {
            debug::describe(module, &functions, debugging, back_end.architecture())
        }),
    };
    let split_dwarf = file
        .dwarf
        .as_ref()
        .and_then(|dwarf| dwarf.split_file(file.architecture));
    let output = object::write(file, options.product)?;
    Ok(Joined {
        output,
        split_dwarf,
    })
}

fn function_align(options: &Options) -> u32 {
    match options.function_align {
        0 if options.level == Level::Speed => FAST_FUNCTION_ALIGN,
        asked => asked.max(1),
    }
}

fn symbol(global: &Global) -> object::Symbol<'_> {
    object::Symbol {
        name: global.name.as_str().into(),
        definition: match global.definition {
            Definition::Imported => object::Definition::Imported,
            Definition::Function => object::Definition::Function,
            Definition::Data(ref contents) => object::Definition::Data(data(contents)),
            Definition::Alias(target) => object::Definition::Alias(symbol_id(target)),
            Definition::Resolved(resolver) => object::Definition::Resolved(symbol_id(resolver)),
            Definition::Label(_) => object::Definition::Label,
        },
        linkage: match global.linkage {
            Linkage::Internal => object::Linkage::Internal,
            Linkage::External => object::Linkage::External,
            Linkage::Weak => object::Linkage::Weak,
            Linkage::Common => object::Linkage::Common,
        },
        visibility: match global.visibility {
            Visibility::Default => object::Visibility::Default,
            Visibility::Protected => object::Visibility::Protected,
            Visibility::Hidden => object::Visibility::Hidden,
            Visibility::Internal => object::Visibility::Internal,
        },
        is_thread_local: global.is_thread_local,
        is_retained: global.is_retained,
        section: global.section.as_deref(),
        align: global.align,
        loc: global.loc,
    }
}

fn data(data: &Data) -> object::Data<'_> {
    let relocations = data
        .relocations
        .iter()
        .map(|relocation| object::DataRelocation {
            offset: relocation.offset,
            target: symbol_id(relocation.target),
            addend: relocation.addend,
            minus: relocation.minus.map(symbol_id),
            size: relocation.size,
        });
    object::Data {
        size: data.size,
        bytes: &data.bytes,
        relocations: relocations.collect(),
        is_read_only: data.is_read_only,
    }
}

fn initializer(initializer: &Initializer) -> object::Initializer {
    object::Initializer {
        function: symbol_id(initializer.function),
        priority: initializer.priority,
    }
}
