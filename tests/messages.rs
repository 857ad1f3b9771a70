//! Checks that every message of the C front end, its warnings and lowering is among the expectations in `tests/c/check`.
//!
//! A message is any string literal of three words or more, outside the tables and the reasons for panics. It is tested
//! if some expected diagnostic holds its fixed parts, in order.

use std::fs;
use std::path::{Path, PathBuf};

const SOURCES: &[&str] = &[
    "crates/c-frontend/src",
    "crates/c-flow/src",
    "crates/c-lower/src",
];

/// Their strings are lists of names and signatures, or assembly.
const TABLES: &[&str] = &[
    "src/builtin.rs",
    "src/library.rs",
    "parse/keyword.rs",
    "parse/openmp/table.rs",
    "types/scalar.rs",
    "c-lower/src/processor/aarch64.rs",
    "c-frontend/src/processor/x86_64.rs",
    "c-frontend/src/processor/aarch64.rs",
];

/// What comes just before a string that no user sees as a message.
const OTHER_USES: &[&str] = &[
    ".expect(",
    "panic!(",
    "template:",
    "unreachable!(",
    ": &str =",
    "instruction(out,",
    "statement(out,",
];

// These stand for escapes while the source is split at its quotes.
const BACKSLASH: &str = "\x01";
const QUOTE: &str = "\x02";

fn files_under(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files_under(&path, files);
        } else {
            files.push(path);
        }
    }
}

/// The string literals of some Rust that could be messages.
fn messages_in(source: &str) -> Vec<String> {
    let lines = source
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let code = lines.collect::<Vec<_>>().join("\n");
    // After this, the pieces between quotes are code and strings in turn.
    let code = code
        .replace("'\"'", "")
        .replace("\\\\", BACKSLASH)
        .replace("\\\"", QUOTE);
    let pieces: Vec<&str> = code.split('"').collect();
    let mut messages = Vec::new();
    for pair in pieces.chunks_exact(2) {
        let before = pair[0].trim_end();
        let has_other_use = OTHER_USES.iter().any(|call| before.ends_with(call));
        let is_directive = pair[1].starts_with('.');
        if !has_other_use && !is_directive && pair[1].split_whitespace().count() >= 3 {
            messages.push(pair[1].replace(BACKSLASH, "\\").replace(QUOTE, "\""));
        }
    }
    messages
}

/// Whether formatting `message` could give a part of `line`.
fn could_give(message: &str, mut line: &str) -> bool {
    for (index, piece) in message.split('{').enumerate() {
        let fixed = match piece.split_once('}') {
            Some((_, rest)) if index > 0 => rest,
            _ => piece,
        };
        match line.split_once(fixed) {
            Some((_, rest)) => line = rest,
            None => return false,
        }
    }
    true
}

/// The expected diagnostics, without the lines of source that they quote.
fn expectations(root: &Path) -> Vec<String> {
    let mut files = Vec::new();
    files_under(&root.join("tests/c/check"), &mut files);
    let mut lines = Vec::new();
    for file in files {
        let text = fs::read_to_string(file).unwrap();
        let (_, expected) = text.split_once("// Expected:\n").unwrap_or_default();
        let diagnostics = expected.lines().filter(|line| !line.contains(" | "));
        lines.extend(diagnostics.map(str::to_owned));
    }
    lines
}

#[test]
fn every_message_has_a_test() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let expected = expectations(root);
    let mut files = Vec::new();
    for folder in SOURCES {
        files_under(&root.join(folder), &mut files);
    }
    files.retain(|file| !TABLES.iter().any(|table| file.ends_with(table)));

    let mut count = 0;
    let mut untested = String::new();
    for file in files {
        for message in messages_in(&fs::read_to_string(&file).unwrap()) {
            count += 1;
            if !expected.iter().any(|line| could_give(&message, line)) {
                untested += &format!("{}: {message}\n", file.display());
            }
        }
    }
    assert!(count > 200, "only {count} messages were found");
    assert!(untested.is_empty(), "these have no test:\n{untested}");
}

#[test]
fn a_message_matches_only_with_all_its_parts() {
    let source = "// \"not this one\"\nx.expect(\"nor this one\"); f(\"cannot cast {} to {to}\");";
    assert_eq!(messages_in(source), ["cannot cast {} to {to}"]);
    assert!(could_give(
        "cannot cast {} to {to}",
        "error: cannot cast 'S' to 'int'"
    ));
    assert!(!could_give(
        "cannot cast {} to {to}",
        "error: cannot cast to the type 'S'"
    ));
}
