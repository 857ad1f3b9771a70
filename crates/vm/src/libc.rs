//! The text of the C library, which is in `libc/`.

macro_rules! files {
    ($folder:literal: $($name:literal)*) => {
        &[$(($name, include_str!(concat!("../libc/", $folder, "/", $name)))),*]
    };
}

/// By the names that `#include` uses. The compiler has the headers that need no library.
const HEADERS: &[(&str, &str)] = files!("include":
    "__vm.h" "alloca.h" "assert.h" "complex.h" "ctype.h" "errno.h" "fcntl.h" "fenv.h" "getopt.h" "inttypes.h" "locale.h"
    "malloc.h" "math.h" "memory.h" "setjmp.h" "signal.h" "stdio.h" "stdlib.h" "string.h" "strings.h" "sys/time.h" "sys/types.h"
    "tgmath.h" "time.h" "uchar.h" "unistd.h" "wchar.h" "wctype.h"
);

/// Those that most programs need come first.
const SOURCES: &[(&str, &str)] = files!("src":
    "exit.c" "stream.c" "printf.c" "string.c" "malloc.c" "stdio.c" "scanf.c" "number.c" "stdlib.c" "ctype.c" "error.c"
    "signal.c" "unistd.c" "getopt.c" "time.c" "math.c" "fenv.c" "complex.c" "multibyte.c" "wchar.c" "wide_io.c"
);

/// Every file, by its name.
pub fn files() -> impl Iterator<Item = (&'static str, &'static str)> {
    HEADERS.iter().chain(SOURCES).copied()
}

/// The name and text of the file that defines a function or variable. Each file lists what it defines in its first
/// comment, after "Defines:". A word that ends with `*` stands also for the forms that end with `f` and `l`.
pub fn file_defining(name: &str) -> Option<(&'static str, &'static str)> {
    let is_name = |word: &str| match word.strip_suffix('*') {
        Some(stem) => matches!(name.strip_prefix(stem), Some("" | "f" | "l")),
        None => word == name,
    };
    SOURCES
        .iter()
        .copied()
        .find(|(_, text)| defined_by(text).any(is_name))
}

fn defined_by(text: &str) -> impl Iterator<Item = &str> {
    let list = text
        .split_once("Defines:")
        .and_then(|(_, rest)| rest.split_once(" */"));
    list.map_or("", |(list, _)| list).split_ascii_whitespace()
}

/// Every name that the library defines.
pub fn names() -> impl Iterator<Item = String> {
    let words = SOURCES.iter().flat_map(|(_, text)| defined_by(text));
    words.flat_map(|word| match word.strip_suffix('*') {
        Some(stem) => ["", "f", "l"]
            .map(|suffix| format!("{stem}{suffix}"))
            .to_vec(),
        None => vec![word.into()],
    })
}
