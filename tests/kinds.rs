//! Each program in `tests/c/faults/kinds.txt` is stopped with its kind of fault, whether or not it is optimised, and in
//! the VM.
#![cfg(host)]

use std::process::Command;

const HEADERS: &str = "ctype limits setjmp stdarg stdio stdlib string";
/// The VM lacks these headers, and the functions that start with these words.
const OF_HOST: [(&str, &str); 2] = [
    ("sys/mman", "mmap("),
    ("sanitizer/asan_interface", "__asan_"),
];

fn check_all(flag: &str) {
    let folder = tempfile::tempdir().unwrap();
    let is_in_vm = flag == "--vm";
    let of_host = OF_HOST
        .iter()
        .filter(|_| !is_in_vm)
        .map(|&(header, _)| header);
    let includes = String::from_iter(
        HEADERS
            .split(' ')
            .chain(of_host)
            .map(|name| format!("#include <{name}.h>\n")),
    );
    let place = format!("a.c:{}:", includes.lines().count() + 1);
    for line in include_str!("c/faults/kinds.txt").lines().skip(1) {
        let (kind, program) = line.split_once(' ').unwrap();
        if is_in_vm && OF_HOST.iter().any(|(_, word)| program.contains(word)) {
            continue;
        }
        std::fs::write(folder.path().join("a.c"), includes.clone() + program).unwrap();
        let mut quad = Command::new(env!("CARGO_BIN_EXE_quad"));
        let output = quad
            .current_dir(&folder)
            .args(["run", "-w", flag, "a.c"])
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

#[test]
fn each_is_found_in_the_vm() {
    check_all("--vm");
}
