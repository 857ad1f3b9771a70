//! A damaged input is linked or declined, and never makes the linker panic.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use quad_link::Request;

const LIBRARY: &str = "int variable = 1; __thread int shared; int function(void) { return 2; }";
const MEMBER: &str = "const char *member(void) { return \"text\"; }";
const MAIN: &str = "extern int variable, function(void); extern __thread int shared; __thread int own = 1; char zeros[9];
    const char *member(void); void *pointers[] = { function, zeros, \"text\" }; extern char _end[];
    int _start(void) { return variable + function() + shared + own + *member() + *_end; }";
const INPUTS: [&str; 3] = ["main.o", "member.a", "library.so"];

fn make_inputs(folder: &Path) {
    for (name, text) in [
        ("library.c", LIBRARY),
        ("member.c", MEMBER),
        ("main.c", MAIN),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
    let script =
        "cc -g -O1 -fPIE -fcf-protection=none -c main.c member.c && ar rc member.a member.o &&
        cc -shared -fPIC -nostdlib -s -Wl,-z,noseparate-code,-z,norelro library.c -o library.so";
    let status = Command::new("sh")
        .args(["-c", script])
        .current_dir(folder)
        .status();
    assert!(status.unwrap().success());
}

fn links(folder: &Path) -> bool {
    let mut arguments = Vec::from(["-pie", "--dynamic-linker=ld.so"].map(OsString::from));
    arguments.extend(INPUTS.map(|name| folder.join(name).into()));
    let request = Request {
        arguments: &arguments,
        in_memory: &[],
        system_folders: &[],
    };
    quad_link::link(&request).is_ok()
}

#[test]
fn damage_causes_no_panic() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    make_inputs(folder);
    assert!(links(folder));

    let bytes = prop_oneof![Just(0), Just(1), Just(0xff), any::<u8>()];
    let changes = prop::collection::vec((any::<Index>(), bytes), 1..6);
    let mut runner = TestRunner::new(Config {
        cases: Config::default().cases * 4,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let outcome = runner.run(&(0..INPUTS.len(), changes), |(input, changes)| {
        let path = folder.join(INPUTS[input]);
        let whole = fs::read(&path).unwrap();
        let mut damaged = whole.clone();
        for (position, byte) in changes {
            *position.get_mut(&mut damaged) = byte;
        }
        fs::write(&path, damaged).unwrap();
        let has_panicked = std::panic::catch_unwind(|| links(folder)).is_err();
        fs::write(&path, whole).unwrap();
        prop_assert!(!has_panicked);
        Ok(())
    });
    outcome.unwrap();
}
