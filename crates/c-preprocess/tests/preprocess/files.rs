use std::fs;

use quad_base::Session;
use quad_c_preprocess::{Options, SearchPath, Standard};
use tempfile::TempDir;

use crate::{run_with, start, strict};

/// Writes `files`, and gives options that search the folders `quoted`, `first`, `second` and `system` among them.
fn project(files: &[(&str, &str)]) -> (TempDir, Options) {
    let root = TempDir::new().unwrap();
    for (name, text) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let folders = |names: &[&str]| names.iter().map(|name| root.path().join(name)).collect();
    let (quoted, user, system) = (
        folders(&["quoted"]),
        folders(&["system", "first", "first/.", "second"]),
        folders(&["system"]),
    );
    (
        root,
        Options {
            search_path: SearchPath {
                quoted,
                user,
                system,
                ..SearchPath::default()
            },
            ..Options::default()
        },
    )
}

#[test]
fn headers_are_searched_for_in_order() {
    let (_root, options) = project(&[
        ("quoted/a.h", "quoted\n#include_next <a.h>"),
        ("first/a.h", "first\n#include_next <a.h>"),
        ("second/a.h", "second\n#include_next \"a.h\""),
        (
            "system/a.h",
            "system\n#if __has_include_next(<a.h>)\nmore\n#endif",
        ),
        ("first/子 目录/b.h", "#include \"a.h\""),
        ("first/子 目录/a.h", "beside __INCLUDE_LEVEL__"),
    ]);
    assert_eq!(
        run_with("#include \"a.h\"", &options),
        "quoted first second system"
    );
    assert_eq!(
        run_with("#define H(x) <x.h>\n#include H(a)", &options),
        "first second system"
    );
    assert_eq!(run_with("#include <子 目录//b.h>", &options), "beside 2");
    assert_eq!(
        run_with("\n#include <b.h>\n#error", &options),
        "2: cannot find 'b.h'"
    );
}

#[test]
fn a_header_is_skipped_only_if_reading_it_would_give_nothing() {
    let (root, options) = project(&[
        (
            "first/guarded.h",
            "/**/\n#if !defined(G)\n#define G\ng\n#endif /**/\n",
        ),
        (
            "first/else.h",
            "#ifndef E\n#define E\ne\n#else\nagain\n#endif",
        ),
        ("first/tail.h", "#ifndef T\n#define T\n#endif\ntail"),
        ("first/once.h", "#pragma once\nonce"),
    ]);
    let twice = |name: &str, between: &str| {
        run_with(
            format!("#include <{name}>\n{between}\n#include <{name}>"),
            &options,
        )
    };
    assert_eq!(
        [twice("guarded.h", ""), twice("guarded.h", "#undef G")],
        ["g", "g g"]
    );
    assert_eq!(
        [twice("else.h", ""), twice("tail.h", "")],
        ["e again", "tail tail"]
    );
    assert_eq!(twice("once.h", "#include <../first/once.h>"), "once");

    let mut session = Session::default();
    let mut preprocessor = start(
        "#include <tail.h>\n#include <stddef.h>\n#include <tail.h>",
        &options,
        &mut session,
    );
    preprocessor.print(Default::default(), &mut session);
    assert_eq!(
        preprocessor
            .dependencies()
            .iter()
            .map(|found| &found.path)
            .collect::<Vec<_>>(),
        [&root.path().join("first/tail.h")]
    );
}

#[test]
fn system_headers_are_quiet() {
    let text = "#define A 1\n#define A 2\n#if 1\n#endif extra\nA";
    let (_root, options) = project(&[
        ("system/a.h", text),
        ("first/b.h", &format!("#pragma GCC system_header\n{text}")),
    ]);
    assert_eq!(run_with("#include <a.h>\n#include <b.h>", &options), "2 2");
}

#[test]
fn a_file_that_includes_itself_twice_is_stopped() {
    let (_root, options) = project(&[("first/a.h", "#include <a.h>\n#include <a.h>")]);
    assert_eq!(
        run_with("#include <a.h>", &options),
        "1: '#include' is nested more than 200 deep"
    );
}

#[test]
fn resources_are_embedded() {
    let (_root, options) = project(&[("first/data", "A\0\u{7f}"), ("first/empty", "")]);
    for (source, expected) in [
        ("#embed <data>", "65 , 0 , 127"),
        (
            "#define N 1 + 1\n#embed \"data\" limit(N) __prefix__((a),) suffix(,) if_empty(no)\nb",
            "( a ) , 65 , 0 , b",
        ),
        ("#embed <empty> prefix(no) if_empty(-1)", "- 1"),
        ("#define second(a, b, c) b\nsecond(\n#embed <data>\n)", "0"),
        (
            "#if __has_embed(<data>) == 1 && __has_embed(<data> limit(0)) == 2 && !__has_embed(<data> a::b)\nyes\n#endif",
            "yes",
        ),
        (
            "#embed <data> offset(1)",
            "1: unknown parameter 'offset' of '#embed'",
        ),
    ] {
        assert_eq!(run_with(source, &options), expected);
    }
}

#[test]
fn own_headers_give_only_what_is_asked_for() {
    let pieces = "#define __need_size_t\n#include <stddef.h>\nNULL\n#define __need_size_t\n#define __need_NULL\n#include <stddef.h>\nNULL";
    assert_eq!(
        run_with(pieces, &Options::default()),
        "typedef long unsigned int size_t ; NULL ( ( void * ) 0 )"
    );
    let source =
        "#include <stdbool.h>\n#include <limits.h>\n#include <float.h>\nbool CHAR_BIT DBL_DIG";
    assert_eq!(
        [Standard::C17, Standard::C23].map(|standard| run_with(source, &strict(standard))),
        ["_Bool 8 15", "bool 8 15"]
    );
}
