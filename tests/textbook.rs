//! `--textbook` on snippets, and what it refuses. Whole programs are in `c/textbook`.
#![cfg(host)]

use std::process::{Command, Output};

fn quad(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_quad"))
        .args(arguments)
        .output()
        .unwrap()
}

#[test]
fn the_last_value_of_a_snippet_is_its_status() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    for (snippet, status) in [
        ("a=3; z=5; a+z;", 8),
        ("5*(9-6)", 15),
        ("int a[2] = {4, 6}; if (*a) return a[1]; 1", 6),
        ("int a = 3;", 0),
    ] {
        assert!(
            quad(&[
                "build",
                "--textbook",
                "-e",
                snippet,
                "-o",
                program.to_str().unwrap()
            ])
            .status
            .success()
        );
        assert_eq!(
            Command::new(&program).status().unwrap().code(),
            Some(status),
            "{snippet}"
        );
    }
}

#[test]
fn the_rest_is_refused_by_name() {
    for (snippet, name) in [
        ("1.5", "floating point"),
        ("struct { int a : 1; } s; s.a", "bit-fields"),
        ("div(1, 2).quot", "passing or returning a struct by value"),
        ("n = 2; int a[n];", "arrays of variable length"),
        ("__int128 a; a", "'__int128'"),
        ("_Atomic int a; a", "atomics"),
        (
            "int __attribute__((vector_size(16))) v; v[0]",
            "this kind of expression",
        ),
        ("asm(\"nop\");", "assembly"),
        ("void *p; goto *p;", "computed goto"),
        ("(int){1}", "compound literals"),
        ("a = 1; __builtin_popcount(a)", "builtins"),
        ("switch (1) { case 1 ... 3:; }", "ranges of cases"),
        ("int f(void) { return 1; } f()", "nested functions"),
        ("static _Thread_local int a; a", "thread-local variables"),
        ("_Alignas(64) int a;", "alignment beyond 16 bytes"),
        ("({ 1; }) + 1", "statements inside an operand"),
    ] {
        let errors =
            String::from_utf8(quad(&["show", "asm", "--textbook", "-e", snippet]).stderr).unwrap();
        assert!(
            errors.contains(&format!("'--textbook' does not cover {name}")),
            "{snippet}: {errors}"
        );
    }
    for (arguments, words) in [
        (["show", "ir", "-w"], "is for the stage asm"),
        (["show", "asm", "-O2"], "cannot be combined with '-O2'"),
        (["build", "--emit", "ir"], "makes no IR"),
    ] {
        let errors =
            String::from_utf8(quad(&[&arguments[..], &["--textbook", "-e", "1"]].concat()).stderr)
                .unwrap();
        assert!(errors.contains(words), "{errors}");
    }
}
