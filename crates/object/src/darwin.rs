//! What differs on Darwin in objects and in text alike: symbols, sections and thread-locals.

use quad_base::{Diagnostic, IdVec, Loc};
use quad_target::{System, VERBATIM};

use crate::sections::Kind;
use crate::{Data, DataRelocation, Definition, Linkage, Module, Symbol, SymbolId, Visibility};

/// Holds the descriptors of thread-locals.
pub const DESCRIPTORS: &str = "__DATA,__thread_vars";
/// The longest name of a segment or a section.
const LONGEST_NAME: usize = 16;

/// Gives each symbol the name that Darwin has for it, and makes each thread-local two symbols.
pub fn adapt(module: &mut Module) -> Result<(), Diagnostic> {
    let is_special =
        |function: &&crate::Function| function.handler.is_some() || function.patch_point.is_some();
    if let Some(function) = module.functions.iter().find(is_special) {
        let complaint = "has a patch area, or cleanups under '-fexceptions', which are not supported for Darwin";
        return Err(module.symbols[function.symbol].error(complaint));
    }
    for symbol in module.symbols.as_mut_slice() {
        check(symbol)?;
        symbol.name = spelling(&symbol.name).into();
    }
    add_descriptors(&mut module.symbols);
    // The linker knows no priorities, so they hold only within a file.
    for list in [&mut module.constructors, &mut module.destructors] {
        list.sort_by_key(|initializer| initializer.priority.map_or(u32::MAX, u32::from));
    }
    Ok(())
}

fn spelling(name: &str) -> String {
    if let Some(verbatim) = name.strip_prefix(VERBATIM) {
        verbatim.into()
    } else if let Some(label) = name.strip_prefix(System::Linux.label_prefix()) {
        format!("{}{label}", System::Darwin.label_prefix())
    } else {
        format!("{}{name}", System::Darwin.symbol_prefix())
    }
}

fn check(symbol: &Symbol) -> Result<(), Diagnostic> {
    let section = match (&symbol.definition, symbol.section) {
        (Definition::Resolved(_), _) => {
            return Err(symbol.error("is an 'ifunc', which Darwin does not have"));
        }
        (Definition::Imported, _) | (_, None) => return Ok(()),
        (_, Some(section)) => section,
    };
    if symbol.is_thread_local {
        return Err(symbol.error("is thread-local, so on Darwin it cannot choose its section"));
    }
    let is_name =
        |name: &str| (1..=LONGEST_NAME).contains(&name.len()) && !name.contains([',', ' ']);
    match section.split_once(',') {
        Some((segment, name)) if is_name(segment) && is_name(name) => Ok(()),
        _ => Err(symbol.error(
            "needs a section of the form 'SEGMENT,section' on Darwin, with at most 16 characters in each",
        )),
    }
}

/// A thread-local's symbol names three pointers: a function that gives this thread's copy, a key
/// for that function, and the first value.
fn add_descriptors(symbols: &mut IdVec<SymbolId, Symbol>) {
    let mut getter = None;
    for id in symbols.ids() {
        if !symbols[id].is_thread_local || !matches!(symbols[id].definition, Definition::Data(_)) {
            continue;
        }
        let first_value = symbols.push(Symbol {
            name: format!("{}$tlv$init", symbols[id].name).into(),
            linkage: Linkage::Internal,
            visibility: Visibility::Default,
            ..symbols[id].clone()
        });
        let getter = *getter.get_or_insert_with(|| symbols.push(import("__tlv_bootstrap")));
        let pointer = |offset, target| DataRelocation {
            offset,
            target,
            addend: 0,
            minus: None,
            size: 8,
        };
        let descriptor = &mut symbols[id];
        descriptor.definition = Definition::Data(Data {
            size: 24,
            bytes: &[],
            relocations: vec![pointer(0, getter), pointer(16, first_value)],
            is_read_only: false,
        });
        descriptor.section = Some(DESCRIPTORS);
        descriptor.align = 8;
    }
}

fn import(name: &str) -> Symbol<'_> {
    Symbol {
        name: name.into(),
        definition: Definition::Imported,
        linkage: Linkage::External,
        visibility: Visibility::Default,
        is_thread_local: false,
        is_retained: false,
        section: None,
        align: 1,
        loc: Loc::NONE,
    }
}

/// Darwin's segment and section for what ELF puts in the section `name`.
pub fn section(name: &str, kind: Kind) -> String {
    let whole = match kind {
        Kind::Debug => return format!("__DWARF,__{}", name.trim_start_matches('.')),
        Kind::Code => "__TEXT,__text",
        Kind::ReadOnly | Kind::Note => "__TEXT,__const",
        Kind::Unwind => "__TEXT,__eh_frame",
        Kind::Writable if name == ".data.rel.ro" => "__DATA,__const",
        Kind::Writable => "__DATA,__data",
        Kind::Zeroed => "__DATA,__bss",
        Kind::Thread => "__DATA,__thread_data",
        Kind::ThreadZeroed => "__DATA,__thread_bss",
        Kind::ThreadDescriptors => DESCRIPTORS,
        Kind::InitArray | Kind::PreinitArray => "__DATA,__mod_init_func",
        Kind::FiniArray => "__DATA,__mod_term_func",
    };
    whole.into()
}
