//! The text that is read before the main file: predefined macros, then `-D`, `-U` and `-include`.

use std::fmt::Write;

use crate::{Dialect, Language, MacroFlag, Options, Standard};

/// The facts about x86-64 Linux, under gcc's names.
const TARGET_MACROS: &str = include_str!("../include/predefined.h");

pub fn built_in(options: &Options) -> String {
    let Dialect { standard, gnu } = options.dialect;
    let mut text = String::with_capacity(TARGET_MACROS.len() + 1024);
    let mut define = |name: &str, value: &str| text.extend(["#define ", name, " ", value, "\n"]);
    define("__STDC__", "1");
    define(
        "__STDC_HOSTED__",
        if options.is_freestanding { "0" } else { "1" },
    );
    define("__STDC_EMBED_NOT_FOUND__", "0");
    define("__STDC_EMBED_FOUND__", "1");
    define("__STDC_EMBED_EMPTY__", "2");
    if options.language == Language::Assembly {
        define("__ASSEMBLER__", "1");
    } else {
        match standard {
            Standard::C89 => {}
            Standard::C99 => define("__STDC_VERSION__", "199901L"),
            Standard::C11 => define("__STDC_VERSION__", "201112L"),
            Standard::C17 => define("__STDC_VERSION__", "201710L"),
            Standard::C23 => define("__STDC_VERSION__", "202311L"),
        }
        if standard >= if gnu { Standard::C99 } else { Standard::C11 } {
            define("__STDC_UTF_16__", "1");
            define("__STDC_UTF_32__", "1");
        }
    }
    if !options.omits_target_macros {
        define(
            if standard == Standard::C89 {
                "__GNUC_GNU_INLINE__"
            } else {
                "__GNUC_STDC_INLINE__"
            },
            "1",
        );
        if gnu {
            define("linux", "1");
            define("unix", "1");
        } else {
            define("__STRICT_ANSI__", "1");
        }
        define(
            "__VERSION__",
            concat!("\"12.2.0 (Quad ", env!("CARGO_PKG_VERSION"), ")\""),
        );
        text.push_str(TARGET_MACROS);
        write_flags(&options.implied_macros, &mut text);
    }
    text
}

pub fn command_line(options: &Options) -> String {
    let mut text = String::new();
    write_flags(&options.macros, &mut text);
    // The C library says here what it supports, such as `__STDC_IEC_559__`.
    if !options.is_freestanding && !options.search_path.omits_own_headers {
        text.push_str("#if __has_include(<stdc-predef.h>)\n#include <stdc-predef.h>\n#endif\n");
    }
    for path in &options.forced_includes {
        let _ = writeln!(text, "#include \"{path}\"");
    }
    if options.is_snippet {
        text.push_str("#include <snippet.h>\n");
    }
    text
}

fn write_flags(flags: &[MacroFlag], text: &mut String) {
    for flag in flags {
        let (MacroFlag::Define(operand) | MacroFlag::Undefine(operand)) = flag;
        let operand = operand.lines().next().unwrap_or_default();
        let (name, body) = operand.split_once('=').unwrap_or((operand, "1"));
        let _ = match flag {
            // The comment keeps a final backslash from splicing the next flag on.
            MacroFlag::Define(_) if body.trim_end().ends_with('\\') => {
                writeln!(text, "#define {name} {body}/**/")
            }
            MacroFlag::Define(_) => writeln!(text, "#define {name} {body}"),
            MacroFlag::Undefine(_) => writeln!(text, "#undef {operand}"),
        };
    }
}
