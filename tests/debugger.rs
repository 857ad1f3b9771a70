//! Each `.txt` file in `debugger` is a session: a command line, and then all that it prints, with the commands after
//! their prompts. With `QUAD_BLESS=1`, they are rewritten.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use quad_debugger::{C, Debugger};
use quad_driver::{Compilation, Options, vm};
use quad_vm::host::{Folders, Streams};
use quad_vm::{Machine, Settings};

fn replay(folder: &Path, session: &str) -> String {
    let first = session.lines().next().unwrap();
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut child = Command::new(env!("CARGO_BIN_EXE_quad"))
        .current_dir(folder)
        .args(first.split(' ').skip(2))
        .stdin(Stdio::piped())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let script: String = session
        .lines()
        .filter_map(|line| Some(line.split_once("(quad) ")?.1.to_owned() + "\n"))
        .collect();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(script.as_bytes())
        .unwrap();
    let mut printed = format!("{first}\n");
    reader.read_to_string(&mut printed).unwrap();
    printed + &format!("exit status {}\n", child.wait().unwrap().code().unwrap())
}

#[test]
fn sessions_print_what_they_did() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/debugger");
    for entry in fs::read_dir(&folder).unwrap() {
        let path = entry.unwrap().path();
        let session = fs::read_to_string(&path).unwrap_or_default();
        if !session.starts_with("$ quad") {
            continue;
        }
        let printed = replay(&folder, &session);
        if std::env::var_os("QUAD_BLESS").is_some() {
            fs::write(path, printed).unwrap();
        } else {
            let plain = |text: &str| text.replace(std::path::MAIN_SEPARATOR, "/");
            assert_eq!(plain(&printed), plain(&session), "{}", path.display());
        }
    }
}

/// It reads, writes, allocates and asks the time, and takes enough steps to have several checkpoints.
const BUSY: &str = "#include <stdio.h>
#include <stdlib.h>
#include <time.h>
int *kept[8]; unsigned sum;
int main(void) {
    for (int i = 0; i < 40; i++) {
        free(kept[i % 8]);
        kept[i % 8] = calloc(1 + rand() % 3000, sizeof(int));
        *kept[i % 8] = getchar() + clock();
        for (int j = 0; j < 8000; j++) sum = sum * 3 + j;
        printf(\"%d,\", i);
    }
}";

type Session = Debugger<C<Streams<&'static [u8], Vec<u8>, Vec<u8>>>>;

fn busy_session() -> Session {
    let compiler = vm::Compiler::new(&Options::default(), &[])
        .unwrap()
        .with_scopes();
    let (session, program) =
        compiler.lower(Compilation::from_bytes("a.c", BUSY.into(), compiler.options()).unwrap());
    let (image, _) = vm::link(vec![(session, program.unwrap())], true);
    let host = Streams::new(
        &b"some input"[..],
        Vec::new(),
        Vec::new(),
        Folders::default(),
    );
    Debugger::new(C::new(
        Machine::new(Arc::new(image), Settings::default()),
        host,
    ))
}

fn state(debugger: &mut Session) -> (u64, Vec<String>) {
    let views = [
        "info registers",
        "info locals",
        "p sum",
        "p kept",
        "x/64 kept[0]",
        "x/64 kept[7]",
    ];
    (
        debugger.subject().machine.steps(),
        views
            .map(|view| debugger.execute(view).unwrap_or_else(|problem| problem))
            .into(),
    )
}

proptest! {
    #![proptest_config(Config { cases: 2, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn going_back_and_forth_gives_the_same_states(moves in prop::collection::vec(0..100usize, 6)) {
        let mut debugger = busy_session();
        let mut states = vec![state(&mut debugger)];
        for _ in 0..100 {
            debugger.execute("next 2").unwrap();
            states.push(state(&mut debugger));
        }
        let written = debugger.subject().journal.host.output.clone();
        prop_assert!(states[100].0 > 1 << 20);
        let mut here = 100;
        for offset in moves {
            let there = (here + offset % 20).saturating_sub(14).min(100);
            let command = if there < here { "reverse-next" } else { "next" };
            debugger.execute(&format!("{command} {}", 2 * there.abs_diff(here))).unwrap();
            prop_assert_eq!(&state(&mut debugger), &states[there]);
            here = there;
        }
        debugger.execute("reverse-continue").unwrap();
        prop_assert_eq!(&state(&mut debugger), &states[0]);
        debugger.execute("next 200").unwrap();
        prop_assert_eq!(&state(&mut debugger), &states[100]);
        prop_assert_eq!(&debugger.subject().journal.host.output, &written);
    }
}

#[test]
#[ignore = "needs `script` for a terminal"]
fn a_terminal_edits_recalls_repeats_and_interrupts() {
    let folder = tempfile::tempdir().unwrap();
    let program = "#include <stdio.h>\nint main(void) {\nint a = 1;\na = 2;\nputs(\"looping\");\nfor (;;) a = 3;\n}\n";
    fs::write(folder.path().join("a.c"), program).unwrap();
    let mut child = Command::new("timeout")
        .args([
            "60",
            "script",
            "-qec",
            "exec \"$QUAD\" debug a.c",
            "/dev/null",
        ])
        .current_dir(folder.path())
        .env("QUAD", env!("CARGO_BIN_EXE_quad"))
        .env("TERM", "xterm")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    let mut screen = std::io::BufReader::new(child.stdout.take().unwrap()).bytes();
    let prompt = "(quad) ";
    for (keys, answers) in [
        ("", &[prompt][..]),
        // Left twice and a digit, then Ctrl-A and a letter.
        (" 4*3\x1b[D\x1b[D1\x01p\r", &["123", prompt]),
        // Up, and Backspace.
        ("\x1b[A\x7f5\r", &["205", prompt]),
        ("next\r", &["a = 2;", prompt]),
        ("\r", &["puts(", prompt]),
        ("continue\r", &["looping"]),
        ("\x03", &["for (;;)", prompt]),
        ("\x04", &[]),
    ] {
        keyboard.write_all(keys.as_bytes()).unwrap();
        for answer in answers {
            let mut shown = Vec::new();
            while !shown.ends_with(answer.as_bytes()) {
                let Some(byte) = screen.next() else {
                    panic!("no {answer:?} in {:?}", String::from_utf8_lossy(&shown));
                };
                shown.push(byte.unwrap());
            }
        }
    }
    assert!(child.wait().unwrap().success());
}
