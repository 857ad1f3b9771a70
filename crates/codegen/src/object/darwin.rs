//! What differs on Darwin in objects and in text alike: symbols, sections and thread-locals.

use quad_base::Diagnostic;
use quad_ir::{Data, Definition, Global, Linkage, Module, Relocation, Visibility};
use quad_target::{System, VERBATIM};

use super::sections::Kind;

/// Holds the descriptors of thread-locals.
pub const DESCRIPTORS: &str = "__DATA,__thread_vars";
/// The longest name of a segment or a section.
const LONGEST_NAME: usize = 16;

/// The same module, with each name as the symbol that Darwin has for it, and each thread-local as two globals.
pub fn adapt(module: &Module) -> Result<Module, Diagnostic> {
    let mut module = module.clone();
    for global in module.globals.as_mut_slice() {
        check(global)?;
        global.name = match (
            global.name.strip_prefix(VERBATIM),
            global.name.strip_prefix(".L"),
        ) {
            (Some(symbol), _) => symbol.to_owned(),
            (_, Some(label)) => format!("{}{label}", System::Darwin.label_prefix()),
            _ => format!("{}{}", System::Darwin.symbol_prefix(), global.name),
        };
    }
    add_descriptors(&mut module);
    // The linker knows no priorities, so they hold only within a file.
    for list in [&mut module.constructors, &mut module.destructors] {
        list.sort_by_key(|initializer| initializer.priority.map_or(u32::MAX, u32::from));
    }
    Ok(module)
}

fn check(global: &Global) -> Result<(), Diagnostic> {
    let is_name =
        |name: &str| (1..=LONGEST_NAME).contains(&name.len()) && !name.contains([',', ' ']);
    let is_section = |text: &str| {
        text.split_once(',')
            .is_some_and(|(segment, name)| is_name(segment) && is_name(name))
    };
    let complaint = match (&global.definition, &global.section) {
        (Definition::Resolved(_), _) => "is an 'ifunc', which Darwin does not have",
        (Definition::Imported, _) | (_, None) => return Ok(()),
        _ if global.is_thread_local => "is thread-local, so on Darwin it cannot choose its section",
        (_, Some(section)) if is_section(section) => return Ok(()),
        _ => {
            "needs a section of the form 'SEGMENT,section' on Darwin, with at most 16 characters in each"
        }
    };
    Err(Diagnostic::error(
        global.loc,
        format!("'{}' {complaint}", global.name),
    ))
}

/// A thread-local's symbol names three pointers: a function that gives this thread's copy, a key for that function,
/// and the first value.
fn add_descriptors(module: &mut Module) {
    let (globals, mut getter) = (&mut module.globals, None);
    for id in globals.ids() {
        if !globals[id].is_thread_local || !matches!(globals[id].definition, Definition::Data(_)) {
            continue;
        }
        let name = format!("{}$tlv$init", globals[id].name);
        let value = Global {
            name,
            linkage: Linkage::Internal,
            visibility: Visibility::Default,
            ..globals[id].clone()
        };
        let value = globals.push(value);
        let getter = *getter.get_or_insert_with(|| {
            globals.push(Global::new(
                "__tlv_bootstrap".into(),
                Linkage::External,
                Definition::Imported,
            ))
        });
        let pointer = |offset, target| Relocation {
            offset,
            target,
            addend: 0,
            minus: None,
            size: 8,
        };
        let data = Data {
            size: 24,
            relocations: vec![pointer(0, getter), pointer(16, value)],
            ..Data::default()
        };
        let global = &mut globals[id];
        (global.definition, global.section, global.align) =
            (Definition::Data(data), Some(DESCRIPTORS.into()), 8);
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
