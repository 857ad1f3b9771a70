//! Pins what `docs/compatibility.md` promises. The lists and files here may grow, but nothing in them may change.
#![cfg(host)]

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::fs;
use std::path::Path;
use std::process::{Command, Output as Finished};
use std::ptr::NonNull;

use quadcc::{
    CheckedRun, Compiler, Diagnostic, Error, Format, Location, Module, Output, Stage, jack,
};
use serde_json::Value;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/surface");

fn quad(arguments: &str) -> Finished {
    Command::new(env!("CARGO_BIN_EXE_quad"))
        .args(arguments.split(' '))
        .current_dir(FOLDER)
        .output()
        .unwrap()
}

#[test]
fn the_flags_of_quadcc() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.c"), "int main(void) { return 0; }\n").unwrap();
    for flags in include_str!("surface/flags.txt").lines() {
        let mut command = Command::new(env!("CARGO_BIN_EXE_quadcc"));
        let finished = command
            .args(flags.split(' '))
            .arg("a.c")
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(
            finished.status.success(),
            "{flags}: {}",
            String::from_utf8_lossy(&finished.stderr)
        );
    }
}

#[test]
fn the_options_of_quad() {
    for (command, options) in [
        (
            "run",
            "-e --native --max-steps --trace --allow --json --headless --keys --screenshot --speed --profile",
        ),
        ("run", "--extensions --precedence --chips --compare"),
        ("run", "--vm --dir --max-memory --max-output --seed"),
        (
            "debug",
            "-e --input --dir --seed --max-memory --max-output --extensions --precedence",
        ),
        ("show", "--textbook"),
        ("explain", "--textbook"),
        ("build", "--textbook"),
        (
            "build",
            "-e --emit -o exe obj asm ir xml vm hack --extensions --precedence",
        ),
        ("check", "-e --json --extensions --precedence"),
        (
            "show",
            "-e --function --headers --json --before --after --table --extensions --precedence",
        ),
        (
            "show",
            "tokens ast symbols ir bytecode frame asm vm hack chip",
        ),
        ("explain", "-e -o --run --extensions --precedence"),
        ("test", "--extensions --precedence --json --vcd"),
        ("completions", "bash zsh fish"),
        ("man", "--help"),
    ] {
        let help = String::from_utf8(quad(&format!("{command} --help")).stdout).unwrap();
        let words = BTreeSet::from_iter(help.split(|it: char| !it.is_alphabetic() && it != '-'));
        options
            .split(' ')
            .for_each(|option| assert!(words.contains(option), "quad {command} lacks {option}"));
    }
}

#[test]
fn the_exit_statuses_of_quad() {
    let commands = [
        "check program.c",
        "check missing.c",
        "check --what",
        "run program.c",
        "run -e for(;;); --max-steps 9",
        "run -e for(;;)malloc(999); --max-memory 1M",
        "run -e for(;;)putchar(10); --max-output 9",
    ];
    assert_eq!(
        commands.map(|command| quad(command).status.code().unwrap()),
        [0, 1, 2, 70, 124, 123, 122]
    );
}

/// Adds the path and type of each value in `value` that is not null.
fn add_shape(path: &str, value: &Value, shape: &mut BTreeSet<String>) {
    match value {
        Value::Object(keys) => keys
            .iter()
            .for_each(|(key, value)| add_shape(&format!("{path}.{key}"), value, shape)),
        Value::Array(items) => items
            .iter()
            .for_each(|item| add_shape(&format!("{path}[]"), item, shape)),
        Value::String(_) => _ = shape.insert(format!("{path} string")),
        Value::Number(_) => _ = shape.insert(format!("{path} number")),
        Value::Bool(_) => _ = shape.insert(format!("{path} boolean")),
        Value::Null => {}
    }
}

#[test]
fn the_shapes_of_json() {
    let interface = Compiler::new(["-w"])
        .unwrap()
        .interface("program.c", include_str!("surface/program.c"));
    let mut texts = vec![
        ("interface", interface.unwrap().value.into_bytes()),
        ("check", quad("check --json program.c").stdout),
        (
            "check",
            quad("check --json -e malloc(nothing=1),nothink").stdout,
        ),
        ("check", quad("check --json -e printf(\"%d\",1L)").stdout),
        ("run", quad("run --json program.c").stderr),
        ("run-vm", quad("run --vm --json program.c").stderr),
        ("table", quad("show ir --table --json program.c").stdout),
    ];
    let show = |stage, files| (stage, quad(&format!("show {stage} --json {files}")).stdout);
    texts.extend(
        ["tokens", "ast", "symbols", "ir", "bytecode", "frame", "asm"]
            .map(|stage| show(stage, "program.c")),
    );
    texts.extend(["tokens", "ast", "symbols", "vm", "hack"].map(|stage| show(stage, "Main.jack")));

    texts.push(show("chip", "Toggle.hdl"));

    let mut shape = BTreeSet::new();
    texts.iter().for_each(|(name, text)| {
        add_shape(name, &serde_json::from_slice(text).unwrap(), &mut shape)
    });
    let path = Path::new(FOLDER).join("json.txt");
    let pinned = fs::read_to_string(&path).unwrap();
    assert_eq!(
        Vec::from_iter(pinned.lines().filter(|&line| !shape.contains(line))),
        [""; 0]
    );
    if std::env::var_os("QUAD_BLESS").is_some() {
        fs::write(path, Vec::from_iter(shape).join("\n") + "\n").unwrap();
    }
}

#[test]
fn stored_ir_text_runs() {
    for command in [
        "run version-1.ir",
        "run --native version-1.ir",
        "run --native -O2 version-1.ir",
    ] {
        assert_eq!(
            String::from_utf8(quad(command).stdout).unwrap(),
            "first 2.5 120 3 7\n",
            "{command}"
        );
    }
}

#[test]
fn a_stored_key_script_types() {
    let finished = quad("run Main.jack --headless --keys typed.keys");
    assert_eq!(
        String::from_utf8(finished.stdout).unwrap().trim_end(),
        "21\n42"
    );
}

#[test]
#[allow(clippy::type_complexity)]
fn the_rust_api() {
    type Made<T> = Result<Output<T>, Error>;
    type Text = &'static str;
    let _: fn(Vec<Text>) -> Result<Compiler, Error> = Compiler::new;
    let _: fn(&mut Compiler, &str, *const c_void) = Compiler::define;
    let _: unsafe fn(&Compiler, &str, Text) -> Made<Module> = Compiler::load;
    let _: fn(&Compiler, &str, Text, &[&str], &[u8], u64) -> Made<CheckedRun> =
        Compiler::run_checked;
    let _: fn(&Compiler, &str, Text) -> Made<Vec<u8>> = Compiler::object;
    let _: [fn(&Compiler, &str, Text) -> Made<String>; 2] =
        [Compiler::assembly, Compiler::interface];
    let _: fn(&Compiler, &str, Text, Stage, Format) -> Made<String> = Compiler::show;
    let _: fn(&Module, &str) -> Option<NonNull<c_void>> = Module::symbol;
    let _: fn(&Error) -> &[Diagnostic] = Error::diagnostics;
    let _: fn(&[(&str, &str)]) -> Made<Vec<String>> = jack::compile;
    let _: fn(&[(&str, &str)], Stage, Format) -> Made<String> = jack::show;
    let _: fn(&[(&str, &str)], &str, u64) -> Made<String> = jack::run;

    let _: fn(Output<()>) -> ((), Vec<Diagnostic>) = |it| (it.value, it.warnings);
    let _: fn(Diagnostic) -> (bool, String, Option<Location>) =
        |it| (it.is_error, it.message, it.location);
    let _: fn(Location) -> (String, u32, u32) = |it| (it.file, it.line, it.column);
    let _: fn(CheckedRun) -> (i32, Vec<u8>, Vec<u8>, Option<String>, Vec<Diagnostic>) =
        |it| (it.status, it.stdout, it.stderr, it.fault, it.reports);
    let _: fn(Error) -> Box<dyn std::error::Error + Send + Sync> = Box::from;
    let _: fn(Compiler, Module) -> Box<dyn Send + Sync> =
        |compiler, module| Box::new((compiler.clone(), module));

    let (compiler, class) = (
        Compiler::new(["-w"]).unwrap(),
        [("Main.jack", include_str!("surface/Main.jack"))],
    );
    let name_in = |json: Made<String>| {
        serde_json::from_str::<Value>(&json.unwrap().value).unwrap()["stage"].clone()
    };
    let of_c = [
        Stage::Tokens,
        Stage::Ast,
        Stage::Symbols,
        Stage::Ir,
        Stage::Frame,
        Stage::Asm,
    ]
    .map(|stage| name_in(compiler.show("a.c", "int a;", stage, Format::Json)));
    assert_eq!(of_c, ["tokens", "ast", "symbols", "ir", "frame", "asm"]);
    assert_eq!(
        [Stage::Vm, Stage::Hack].map(|stage| name_in(jack::show(&class, stage, Format::Json))),
        ["vm", "hack"]
    );
}
