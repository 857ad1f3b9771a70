//! Each program in `tests/c/faults/kinds.txt` is stopped with its kind of fault, whether or not it is optimised.
#![cfg(host)]

use std::process::Command;

const HEADERS: &str =
    "ctype limits setjmp stdarg stdio stdlib string sys/mman sanitizer/asan_interface";

fn check_all(level: &str) {
    let folder = tempfile::tempdir().unwrap();
    let includes = String::from_iter(
        HEADERS
            .split(' ')
            .map(|name| format!("#include <{name}.h>\n")),
    );
    let place = format!("a.c:{}:", includes.lines().count() + 1);
    for line in include_str!("c/faults/kinds.txt").lines().skip(1) {
        let (kind, program) = line.split_once(' ').unwrap();
        std::fs::write(folder.path().join("a.c"), includes.clone() + program).unwrap();
        let mut quad = Command::new(env!("CARGO_BIN_EXE_quad"));
        let output = quad
            .current_dir(&folder)
            .args(["run", "-w", level, "a.c"])
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stderr);
        let heading = report.lines().next().unwrap_or_default();
        assert!(
            heading.starts_with(&place) && heading.ends_with(&format!("[{kind}]")),
            "{line}\n{report}"
        );
        assert_eq!(output.status.code(), Some(70), "{line}");
    }
}

#[test]
fn each_is_found_unoptimized() {
    check_all("-O0");
}

#[test]
fn each_is_found_optimized() {
    check_all("-O2");
}
