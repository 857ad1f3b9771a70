//! What the flags imply once all have been read, and what the environment adds.

use std::env;
use std::path::PathBuf;

use quad_c_preprocess::MacroFlag;
use quad_codegen::{Level, RelocationModel, StackProtector};
use quad_opt::Goal;
use quad_target::{Processor, System};

use super::{Math, Reader};
use crate::{Error, Options, toolchain};

pub fn complete_semantics(reader: &mut Reader) {
    reader.options.link.has_threads |= reader.options.preprocessor.has_openmp;
    let semantics = &mut reader.options.semantics;
    semantics.math = Math::of(reader.is_fast_level, &reader.math_flags);
    let features = &mut reader.options.codegen.target.features;
    for option in &reader.feature_options {
        *features = features.with_option(option).unwrap_or(*features);
    }
}

/// `-fstack-protector` leaves buffers of less than eight bytes alone. The next level guards them all.
pub fn widen_stack_protector(reader: &mut Reader) {
    let protector = &mut reader.options.codegen.stack_protector;
    let wants_smaller = reader
        .smallest_protected_buffer
        .is_some_and(|size| size < 8);
    if *protector == StackProtector::Buffers && wants_smaller {
        *protector = StackProtector::Strong;
    }
}

/// Settles what the target system and other flags mean for the back end.
pub fn complete_codegen(reader: &mut Reader) -> Result<(), Error> {
    let options = &mut reader.options;
    if options.codegen.target.system == System::Darwin && options.goal == crate::Goal::Object {
        options.refuse_assembler_arguments()?;
    }
    let debug = &mut options.debug;
    debug.is_split &= debug.is_on;
    options.preprocessor.keeps_history = debug.is_on && debug.has_macros;
    if options.codegen.target.system == System::Darwin
        && (debug.is_split || debug.compression.is_some())
    {
        return Err(Error::new(
            "'-gsplit-dwarf' and '-gz' are not supported for Darwin",
        ));
    }
    let codegen = &mut options.codegen;
    codegen.checks_allocation = options.optimizer.verifies;
    if reader.wants_unwind_tables || options.semantics.has_exceptions {
        codegen.omits_unwind_tables = false;
    }
    if codegen.target.system == System::Darwin {
        if codegen.stack_protector != StackProtector::None {
            return Err(Error::new(
                "'-fstack-protector' is not supported for Darwin",
            ));
        }
        // All code there can move, and no library's symbol takes the place of another's.
        codegen.relocation_model = RelocationModel::Pie;
    }
    Ok(())
}

/// The predefined macros that tell a program how it is being compiled.
pub fn macros(reader: &Reader) -> Vec<MacroFlag> {
    let options = &reader.options;
    let codegen = &options.codegen;
    let mut macros = Vec::new();
    let mut define = |text: &str| macros.push(MacroFlag::Define(text.into()));

    if options.optimizes() {
        define("__OPTIMIZE__");
    }
    if codegen.level == Level::Size {
        define("__OPTIMIZE_SIZE__");
    }
    if !options.optimizes() || options.optimizer.avoids_inlining {
        define("__NO_INLINE__");
    }
    let tables = if reader.has_small_tables { 1 } else { 2 };
    if codegen.relocation_model != RelocationModel::Static {
        define(&format!("__pic__={tables}"));
        define(&format!("__PIC__={tables}"));
    }
    if codegen.relocation_model == RelocationModel::Pie && codegen.target.system == System::Linux {
        define(&format!("__pie__={tables}"));
        define(&format!("__PIE__={tables}"));
    }
    match codegen.stack_protector {
        StackProtector::None => {}
        StackProtector::Buffers => define("__SSP__=1"),
        StackProtector::All => define("__SSP_ALL__=2"),
        StackProtector::Strong => define("__SSP_STRONG__=3"),
        StackProtector::Explicit => define("__SSP_EXPLICIT__=4"),
    }
    match codegen.target.processor {
        Processor::X86_64 => match (codegen.marks_branch_targets, codegen.allows_shadow_stack) {
            (false, false) => {}
            (true, false) => define("__CET__=1"),
            (false, true) => define("__CET__=2"),
            (true, true) => define("__CET__=3"),
        },
        Processor::Aarch64 => super::aarch64::macros(reader).for_each(&mut define),
    }
    if options.link.has_threads {
        define("_REENTRANT");
    }
    if options.preprocessor.has_openmp {
        // Version 3.1 is the latest that Quad has all of.
        define("_OPENMP=201107");
    }
    if options.semantics.has_exceptions {
        define("__EXCEPTIONS");
    }
    if options.has_unsigned_char() {
        define("__CHAR_UNSIGNED__");
    }
    for (is_defined, definitions) in options.semantics.math.macros() {
        if is_defined {
            for definition in definitions.split(' ') {
                define(definition);
            }
        }
    }
    let (removed, added) = super::x86::macros(reader);
    macros.extend(
        removed
            .into_iter()
            .map(|name| MacroFlag::Undefine(name.into())),
    );
    macros.extend(added.into_iter().map(MacroFlag::Define));
    let (chosen, other) = match options.semantics.gnu89_inline {
        Some(true) => ("__GNUC_GNU_INLINE__", "__GNUC_STDC_INLINE__"),
        Some(false) => ("__GNUC_STDC_INLINE__", "__GNUC_GNU_INLINE__"),
        None => return macros,
    };
    macros.push(MacroFlag::Define(chosen.into()));
    macros.push(MacroFlag::Undefine(other.into()));
    macros
}

/// Tells the optimiser what the flags for other stages mean for it.
pub fn complete_optimizer(options: &mut Options) {
    let optimizer = &mut options.optimizer;
    options.codegen.avoids_tail_calls |= optimizer.keeps_variables;
    optimizer.goal = if options.codegen.level == Level::Size {
        Goal::Size
    } else {
        Goal::Speed
    };
    optimizer.target = options.codegen.target;
    optimizer.is_interposable = options.codegen.relocation_model == RelocationModel::Pic;
    optimizer.avoids_tail_calls = options.codegen.avoids_tail_calls;
    optimizer.ignores_builtins = options.semantics.no_builtins;
    optimizer
        .disabled_builtins
        .clone_from(&options.semantics.disabled_builtins);
}

/// Completes the search paths, notes a parallel build, and fixes the date if a reproducible build asks for that.
pub fn read_environment(reader: &mut Reader) -> Result<(), Error> {
    let options = &mut reader.options;
    let search_path = &mut options.preprocessor.search_path;
    search_path.user.extend(folders("CPATH"));
    search_path.system.extend(folders("C_INCLUDE_PATH"));
    let root = reader.header_root.as_deref().or(options.sysroot.as_deref());
    // Linux's headers would give Darwin the wrong symbols and layouts.
    if !search_path.omits_own_headers
        && (root.is_some() || options.codegen.target.system == System::Linux)
    {
        search_path.library = toolchain::header_folders(options.codegen.target, root);
        search_path.advice = toolchain::advice_for_headers(options.codegen.target, root);
    }
    search_path.library.append(&mut reader.last_folders);
    options.link.folders.extend(folders("LIBRARY_PATH"));
    options.make_jobs = env::var("MAKEFLAGS").map_or(0, |flags| jobs(&flags));
    if let Ok(seconds) = env::var("SOURCE_DATE_EPOCH") {
        let Ok(seconds) = seconds.parse() else {
            return Err(Error::new("SOURCE_DATE_EPOCH must be a number of seconds"));
        };
        options.preprocessor.source_date = Some(seconds);
    }
    Ok(())
}

/// The number after `-j` in the flags that GNU make passes down. Variables follow the `--`.
fn jobs(flags: &str) -> usize {
    let mut words = flags.split(' ').take_while(|&word| word != "--");
    let count = words.find_map(|word| word.strip_prefix("-j")?.parse().ok());
    count.unwrap_or(0)
}

/// The folders in an environment variable, where an empty entry is the current folder.
fn folders(variable: &str) -> Vec<PathBuf> {
    let Some(list) = env::var_os(variable).filter(|list| !list.is_empty()) else {
        return Vec::new();
    };
    env::split_paths(&list)
        .map(|path| {
            if path.as_os_str().is_empty() {
                ".".into()
            } else {
                path
            }
        })
        .collect()
}

#[test]
fn jobs_are_read_from_the_flags_of_make() {
    assert_eq!(jobs("ks -j8 --jobserver-auth=3,4 -- CC=quadcc"), 8);
    assert_eq!(jobs("s -- TEST=a -j8"), 0);
    assert_eq!(jobs(""), 0);
}
