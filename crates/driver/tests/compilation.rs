//! A compilation's stages, on files that are only in memory.

use quad_base::files::Memory;
use quad_base::{Files, Style};
use quad_codegen::{Output, Product};
use quad_driver::{Compilation, Options};

const PROJECT: [(&str, &str); 6] = [
    (
        "project/main.c",
        "#include \"util/text.h\"\n#include <config.h>\nint main(void) { return length(GREETING); }\n",
    ),
    (
        "project/util/text.c",
        "#include \"text.h\"\n#include \"../util/text.h\"\nconst char logo[] = {\n#embed \"../logo.txt\"\n};\nsize_t length(Text text) { return *text ? 1 + length(text + 1) : 0; }\n",
    ),
    (
        "project/util/text.h",
        "#pragma once\n#include <stddef.h>\nenum { ONCE };\ntypedef const char *Text;\nsize_t length(Text);\n",
    ),
    (
        "project/include/config.h",
        "#define GREETING \"a greeting from a header\"\n",
    ),
    ("project/logo.txt", "an embedded logo"),
    (
        "project/wrong.c",
        "int good(void) { return 1; }\nint bad(void) { return x; }\nint later(void) { return 2; }\n",
    ),
];

fn options(arguments: &[&str]) -> Options {
    let mut options = Options::parse(arguments).unwrap();
    options.files = Files::new(Memory::from_iter(PROJECT));
    options
}

fn first<'a>(options: &'a Options) -> Compilation<'a> {
    Compilation::open(options.sources().next().unwrap(), options).unwrap()
}

fn object(compilation: Compilation) -> Vec<u8> {
    let outcome = compilation.into_code(Product::Object, || 1);
    assert_eq!(outcome.session.render_diagnostics(Style::Plain), "");
    match outcome.value {
        Some(Output::Object(bytes)) => bytes,
        _ => panic!("no object"),
    }
}

fn holds(object: &[u8], text: &str) -> bool {
    object
        .windows(text.len())
        .any(|bytes| bytes == text.as_bytes())
}

#[test]
fn files_in_memory_become_objects() {
    for level in ["-O0", "-O2"] {
        let options = options(&[
            level,
            "-g",
            "-Iproject/include",
            "project/main.c",
            "project/util/text.c",
        ]);
        let mut objects = Vec::new();
        for source in options.sources() {
            objects.push(object(Compilation::open(source, &options).unwrap()));
        }
        assert!(objects.iter().all(|object| object.starts_with(b"\x7fELF")));
        assert!(holds(&objects[0], "a greeting from a header"));
        assert!(holds(&objects[1], "an embedded logo"));
    }
}

#[test]
fn the_disk_is_out_of_reach() {
    let options = options(&[]);
    let on_disk = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    for directive in ["include", "embed"] {
        let text = format!("#{directive} \"{on_disk}\"\n");
        let compilation = Compilation::from_bytes("a.c", text.into(), &options).unwrap();
        let session = compilation.into_checked().session;
        assert_eq!(
            session.diagnostics()[0].message,
            format!("cannot find '{on_disk}'")
        );
    }
}

#[test]
fn a_stage_is_made_once_and_changes_no_later_one() {
    for level in ["-O0", "-O2"] {
        let options = options(&[level, "project/util/text.c"]);
        let viewed = first(&options);
        assert!(std::ptr::eq(viewed.ir().unwrap(), viewed.ir().unwrap()));
        assert!(object(viewed) == object(first(&options)));
    }
}

#[test]
fn the_front_end_gives_what_it_has_beside_its_errors() {
    let options = options(&["project/wrong.c"]);
    let compilation = first(&options);
    let syntax = compilation.syntax();
    assert_eq!(
        syntax.session.diagnostics()[0].message,
        "'x' is not declared"
    );
    assert_eq!(syntax.value.as_ref().unwrap().bodies.len(), 3);
    assert!(syntax.valid().is_none() && compilation.ir().is_err());
}

/// Long enough for the preprocessor to get a thread, with all that it must tell the parser, or hear from it.
fn long_source(ending: &str) -> String {
    let mut text = String::from("#define TWICE(x) (x##_a + x##_b + unset)\n");
    for number in 0..11500 {
        text += &format!(
            "int f{number}(int n{number}_a, int n{number}_b) {{ int unset = __LINE__; return TWICE(n{number}); }}\n"
        );
        text += match number {
            3000 => "#pragma GCC diagnostic warning \"-Wundef\"\n#if FIRST\n#endif\n",
            // This one comes just as the next thread would start.
            5200 => "#pragma GCC diagnostic push\n",
            8200 => "#if SECOND\n#endif\n#line 5000 \"other.c\"\n#warning in between\n",
            8300 => "#pragma GCC diagnostic ignored \"-Wundef\"\n#if THIRD\n#endif\n",
            11300 => "#pragma pack(2)\n#include <stddef.h>\n",
            _ => "",
        };
    }
    text + ending
}

/// The object, if there is one, and the diagnostics.
fn compile_on(threads: usize, text: &str) -> (Option<Vec<u8>>, String) {
    let options = options(&["-g", "-Wall", "long.c"]);
    let compilation = Compilation::from_bytes("long.c", text.into(), &options).unwrap();
    let outcome = compilation.into_code(Product::Object, || threads);
    let diagnostics = outcome.session.render_diagnostics(Style::Plain);
    match outcome.value {
        Some(Output::Object(bytes)) => (Some(bytes), diagnostics),
        _ => (None, diagnostics),
    }
}

#[test]
fn a_thread_for_the_preprocessor_changes_no_object_or_warning() {
    let text = long_source("");
    let (object, diagnostics) = compile_on(1, &text);
    assert!(object.is_some());
    assert!(diagnostics.contains("FIRST") && diagnostics.contains("SECOND"));
    assert!(diagnostics.contains("other.c:5000") && !diagnostics.contains("THIRD"));
    assert_eq!(compile_on(2, &text), (object, diagnostics));
}

#[test]
fn a_thread_for_the_preprocessor_changes_no_error() {
    let many = "int g(void) { return undeclared; }\n".repeat(5000);
    for (ending, expected) in [
        ("int g(int n_a) { return TWICE(n); }\n", "TWICE"),
        ("#include \"missing.h\"\nint g(\n", "missing.h"),
        ("int g(void) { /* ", "unterminated comment"),
        (&many, "stopping after"),
    ] {
        let text = long_source(ending);
        let (object, diagnostics) = compile_on(1, &text);
        assert!(diagnostics.contains(expected), "{diagnostics}");
        assert_eq!(compile_on(2, &text), (object, diagnostics));
    }
}
