//! What the flags imply once all have been read, and what the environment adds.

use std::env;
use std::path::PathBuf;

use quad_c_preprocess::MacroFlag;
use quad_codegen::{Level, RelocationModel, StackProtector};
use quad_opt::Goal;
use quad_target::System;

use super::{Math, Reader};
use crate::{Error, Options, toolchain};

/// What the macros for Linux must lose on Darwin, and what they gain or change.
const NOT_ON_DARWIN: &str =
    "linux unix __linux __linux__ __gnu_linux__ __unix __unix__ __ELF__ __pie__ __PIE__";
const ON_DARWIN: &str = "\
    __APPLE__=1,__APPLE_CC__=1,__MACH__=1,__DYNAMIC__=1,__USER_LABEL_PREFIX__=_,__STDC_NO_THREADS__=1,\
    __WINT_TYPE__=int,__WINT_MAX__=0x7fffffff,__WINT_MIN__=(-__WINT_MAX__ - 1),__INT64_C(c)=c ## LL,__UINT64_C(c)=c ## ULL";
/// The integer types that differ there: the stem of each one's macros, its type, its width, and the suffix of its constants.
const DARWIN_INTEGERS: [(&str, &str, u32, &str); 5] = [
    ("INT64", "long long int", 64, "LL"),
    ("INT_LEAST64", "long long int", 64, "LL"),
    ("INT_FAST64", "long long int", 64, "LL"),
    ("INT_FAST32", "int", 32, ""),
    ("INT_FAST16", "short int", 16, ""),
];

pub fn complete_semantics(reader: &mut Reader) {
    let semantics = &mut reader.options.semantics;
    semantics.math = Math::of(reader.is_fast_level, &reader.math_flags);
    let features = &mut reader.options.codegen.target.features;
    for &limit in &reader.vector_size_limits {
        features.vector_size = features.vector_size.min(Some(limit));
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
    let codegen = &mut options.codegen;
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

fn darwin_macros() -> impl Iterator<Item = MacroFlag> {
    let integers = DARWIN_INTEGERS
        .into_iter()
        .flat_map(|(stem, ty, width, suffix)| {
            let (most, unsigned) = (u64::MAX >> (64 - width), if width < 32 { "" } else { "U" });
            [
                format!("__{stem}_TYPE__={ty}"),
                format!("__U{stem}_TYPE__=unsigned {ty}"),
                format!("__{stem}_WIDTH__={width}"),
                format!("__{stem}_MAX__={:#x}{suffix}", most / 2),
                format!("__U{stem}_MAX__={most:#x}{unsigned}{suffix}"),
            ]
        });
    let changed = ON_DARWIN
        .split(',')
        .map(String::from)
        .chain(integers)
        .flat_map(|text| {
            [
                MacroFlag::Undefine(text.split(['=', '(']).next().unwrap_or_default().into()),
                MacroFlag::Define(text),
            ]
        });
    NOT_ON_DARWIN
        .split(' ')
        .map(|name| MacroFlag::Undefine(name.into()))
        .chain(changed)
}

/// The predefined macros that tell a program how it is being compiled.
pub fn macros(reader: &Reader) -> Vec<MacroFlag> {
    let (codegen, semantics) = (&reader.options.codegen, &reader.options.semantics);
    let tables = if reader.has_small_tables { 1 } else { 2 };
    let control_flow =
        u8::from(codegen.marks_branch_targets) + 2 * u8::from(codegen.allows_shadow_stack);
    let math = semantics.math.macros();
    let definitions: &[(bool, &str)] = &[
        (codegen.level != Level::Unoptimized, "__OPTIMIZE__"),
        (codegen.level == Level::Size, "__OPTIMIZE_SIZE__"),
        (
            codegen.level == Level::Unoptimized || reader.options.optimizer.avoids_inlining,
            "__NO_INLINE__",
        ),
        (
            codegen.relocation_model != RelocationModel::Static,
            &format!("__pic__={tables} __PIC__={tables}"),
        ),
        (
            codegen.relocation_model == RelocationModel::Pie,
            &format!("__pie__={tables} __PIE__={tables}"),
        ),
        (
            codegen.stack_protector == StackProtector::Buffers,
            "__SSP__=1",
        ),
        (
            codegen.stack_protector == StackProtector::All,
            "__SSP_ALL__=2",
        ),
        (
            codegen.stack_protector == StackProtector::Strong,
            "__SSP_STRONG__=3",
        ),
        (
            codegen.stack_protector == StackProtector::Explicit,
            "__SSP_EXPLICIT__=4",
        ),
        (control_flow != 0, &format!("__CET__={control_flow}")),
        (reader.options.link.has_threads, "_REENTRANT"),
        (semantics.unsigned_char, "__CHAR_UNSIGNED__"),
        (semantics.gnu89_inline == Some(true), "__GNUC_GNU_INLINE__"),
        (
            semantics.gnu89_inline == Some(false),
            "__GNUC_STDC_INLINE__",
        ),
    ];
    let other_inline = semantics.gnu89_inline.map(|is_gnu| {
        if is_gnu {
            "__GNUC_STDC_INLINE__"
        } else {
            "__GNUC_GNU_INLINE__"
        }
    });
    let defined = definitions
        .iter()
        .chain(&math)
        .filter(|row| row.0)
        .flat_map(|row| row.1.split(' '));
    defined
        .map(|text| MacroFlag::Define(text.into()))
        .chain(other_inline.map(|name| MacroFlag::Undefine(name.into())))
        .chain(
            (codegen.target.system == System::Darwin)
                .then(darwin_macros)
                .into_iter()
                .flatten(),
        )
        .collect()
}

/// Tells the optimiser what the flags for other stages mean for it.
pub fn complete_optimizer(options: &mut Options) {
    let optimizer = &mut options.optimizer;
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

/// Completes the search paths, and fixes the date if a reproducible build asks for that.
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
        search_path.library = toolchain::header_folders(root);
    }
    search_path.library.append(&mut reader.last_folders);
    options.link.folders.extend(folders("LIBRARY_PATH"));
    let date = env::var("SOURCE_DATE_EPOCH")
        .ok()
        .map(|seconds| seconds.parse())
        .transpose();
    options.preprocessor.source_date =
        date.map_err(|_| Error::new("SOURCE_DATE_EPOCH must be a number of seconds"))?;
    Ok(())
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
