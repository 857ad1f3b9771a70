//! The text that is read before the main file: predefined macros, then `-D`, `-U` and `-include`.

mod integers;

use std::fmt::Write;

use quad_target::{FloatFormat, Integer, Processor, Rank, System, Target};

use crate::{Dialect, Language, MacroFlag, Options, Standard};

/// Room for all the definitions, so that the text is never moved.
const CAPACITY: usize = 16 << 10;

/// Lines of `#define`. They are made on every run, so they are put together from pieces and not formatted.
struct Definitions(String);

impl Definitions {
    fn define(&mut self, name: &str, value: &str) {
        self.define_pieces(&[name], &[value]);
    }

    fn define_pieces(&mut self, name: &[&str], value: &[&str]) {
        self.0.push_str("#define ");
        self.0.extend(name.iter().copied());
        self.0.push(' ');
        self.0.extend(value.iter().copied());
        self.0.push('\n');
    }
}

pub fn built_in(options: &Options) -> String {
    let mut macros = Definitions(String::with_capacity(CAPACITY));
    define_standard(options, &mut macros);
    if !options.omits_target_macros {
        define_dialect(options, &mut macros);
        define_target(options.target, &mut macros);
        let mut c_types = *options.target.c_types();
        if options.has_short_wchar {
            c_types.wchar_t = Integer {
                rank: Rank::Short,
                is_signed: false,
            };
        }
        integers::define_all(&c_types, &mut macros);
        write_flags(&options.implied_macros, &mut macros.0);
    }
    macros.0
}

/// C23 6.10.10.
fn define_standard(options: &Options, macros: &mut Definitions) {
    let Dialect { standard, gnu } = options.dialect;
    let is_hosted = if options.is_freestanding { "0" } else { "1" };
    macros.define("__STDC__", "1");
    macros.define("__STDC_HOSTED__", is_hosted);
    macros.define("__STDC_EMBED_NOT_FOUND__", "0");
    macros.define("__STDC_EMBED_FOUND__", "1");
    macros.define("__STDC_EMBED_EMPTY__", "2");
    if options.language == Language::Assembly {
        macros.define("__ASSEMBLER__", "1");
        return;
    }
    match standard {
        Standard::C89 => {}
        Standard::C99 => macros.define("__STDC_VERSION__", "199901L"),
        Standard::C11 => macros.define("__STDC_VERSION__", "201112L"),
        Standard::C17 => macros.define("__STDC_VERSION__", "201710L"),
        Standard::C23 => macros.define("__STDC_VERSION__", "202311L"),
    }
    let first_with_unicode = if gnu { Standard::C99 } else { Standard::C11 };
    if standard >= first_with_unicode {
        macros.define("__STDC_UTF_16__", "1");
        macros.define("__STDC_UTF_32__", "1");
    }
}

fn define_dialect(options: &Options, macros: &mut Definitions) {
    if options.dialect.standard == Standard::C89 {
        macros.define("__GNUC_GNU_INLINE__", "1");
    } else {
        macros.define("__GNUC_STDC_INLINE__", "1");
    }
    if !options.dialect.gnu {
        macros.define("__STRICT_ANSI__", "1");
    } else if options.target.system == System::Linux {
        // The standard leaves these names to the program.
        macros.define("linux", "1");
        macros.define("unix", "1");
    }
    let version = concat!("\"12.2.0 (Quad ", env!("CARGO_PKG_VERSION"), ")\"");
    macros.define("__VERSION__", version);
}

/// The facts about the target, under gcc's names.
fn define_target(target: Target, macros: &mut Definitions) {
    let processor = match target.processor {
        Processor::X86_64 => include_str!("x86_64.h"),
        Processor::Aarch64 => include_str!("aarch64.h"),
    };
    let system = match target.system {
        System::Linux => include_str!("linux.h"),
        System::Darwin => include_str!("darwin.h"),
    };
    let long_double = match target.c_types().long_double {
        FloatFormat::X87Extended => include_str!("x87_extended.h"),
        FloatFormat::Binary128 => include_str!("binary128.h"),
    };
    macros
        .0
        .extend([include_str!("common.h"), processor, system, long_double]);
    if target.has_decimal_floats() {
        macros.0.push_str(include_str!("decimal.h"));
    }
    macros.define("__USER_LABEL_PREFIX__", target.system.symbol_prefix());
    for feature in target.features.iter() {
        macros.define(&feature.macro_name(), "1");
    }
}

pub fn command_line(options: &Options) -> String {
    let mut text = String::new();
    write_flags(&options.macros, &mut text);
    // The C library says here what it supports, such as `__STDC_IEC_559__`.
    if !options.is_freestanding && !options.search_path.omits_own_headers {
        text.push_str("#if __has_include(<stdc-predef.h>)\n#include <stdc-predef.h>\n#endif\n");
    }
    text
}

/// `#include` lines for these files.
pub fn inclusions(paths: &[String]) -> String {
    let mut text = String::new();
    for path in paths {
        let _ = writeln!(text, "#include \"{path}\"");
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
