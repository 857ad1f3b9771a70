//! Programs that try to get out of the VM, or to use too much. Each test has a folder `in`, and a secret beside it.

use std::fs;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const HEADERS: &str = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <time.h>\n#include <unistd.h>\n";

struct Outcome {
    status: i32,
    output: String,
    errors: String,
}

fn world() -> TempDir {
    let world = tempfile::tempdir().unwrap();
    fs::create_dir(world.path().join("in")).unwrap();
    fs::write(world.path().join("in/data"), "public").unwrap();
    fs::write(world.path().join("secret"), "hidden").unwrap();
    world
}

/// Every run has a cap on its steps, so none can hang.
fn run(world: &TempDir, flags: &str, program: &str) -> Outcome {
    fs::write(world.path().join("in/a.c"), format!("{HEADERS}{program}\n")).unwrap();
    let done = Command::new(env!("CARGO_BIN_EXE_quad"))
        .current_dir(world.path().join("in"))
        .args(["run", "--vm", "-w", "--max-steps", "5000000", "a.c"])
        .args(flags.split_whitespace())
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome {
        status: done.status.code().unwrap(),
        output: text(done.stdout),
        errors: text(done.stderr),
    }
}

fn assert_ends(outcome: &Outcome, status: i32, words: &str) {
    assert!(
        outcome.status == status && outcome.errors.contains(words),
        "{}: {}",
        outcome.status,
        outcome.errors
    );
    assert!(!outcome.output.contains("hidden") && !outcome.errors.contains("hidden"));
}

fn reading(path: &str) -> String {
    format!(
        "int main() {{ char s[9]; FILE *f = fopen({path:?}, \"r\"); if (!f) return 3; puts(fgets(s, 9, f)); }}"
    )
}

#[test]
fn only_the_given_folders_can_be_read() {
    let world = world();
    let absolute = world.path().join("secret");
    assert_eq!(run(&world, "--dir .", &reading("data")).output, "public\n");
    assert_eq!(
        run(&world, "--dir ..", &reading("../secret")).output,
        "hidden\n"
    );
    assert_ends(
        &run(&world, "", &reading("data")),
        3,
        "allow a folder with '--dir FOLDER'",
    );
    for path in [
        "../secret",
        "../missing",
        "none/../../secret",
        absolute.to_str().unwrap(),
    ] {
        assert_ends(
            &run(&world, "--dir .", &reading(path)),
            3,
            "is outside the folders that the program may see",
        );
    }
    assert_ends(
        &run(&world, "--dir none", &reading("data")),
        1,
        "cannot use the folder 'none'",
    );
}

#[test]
fn nothing_outside_can_be_changed() {
    let world = world();
    let program = r#"int main() {
        return !fopen("../new", "w") + !fopen("../secret", "a") - remove("../secret") - rename("../secret", "mine") - rename("data", "../data") - remove("../in");
    }"#;
    assert_ends(&run(&world, "--dir .", program), 6, "--dir");
    assert_eq!(fs::read_dir(world.path()).unwrap().count(), 2);
    assert_eq!(fs::read(world.path().join("secret")).unwrap(), b"hidden");
}

#[cfg(unix)]
#[test]
fn links_are_judged_by_where_they_lead() {
    let world = world();
    for (target, name) in [
        ("../secret", "file"),
        ("..", "folder"),
        ("../new", "dangling"),
        ("data", "near"),
    ] {
        std::os::unix::fs::symlink(target, world.path().join("in").join(name)).unwrap();
    }
    assert_eq!(run(&world, "--dir .", &reading("near")).output, "public\n");
    for program in [
        reading("file"),
        reading("folder/secret"),
        "int main() { return fopen(\"dangling\", \"w\") ? 0 : 3; }".into(),
    ] {
        assert_ends(&run(&world, "--dir .", &program), 3, "--dir");
    }
    assert!(!world.path().join("new").exists());
    assert_ends(&run(&world, "", "#include \"file\""), 1, "-I FOLDER");
}

#[test]
fn sources_cannot_read_outside() {
    let world = world();
    let embedding =
        |path: &str| format!("char s[] = {{\n#embed {path:?}\n, 0}}; int main() {{ puts(s); }}");
    assert_eq!(run(&world, "", &embedding("data")).output, "public\n");
    assert_eq!(
        run(&world, "-I..", &embedding("../secret")).output,
        "hidden\n"
    );
    for program in [
        embedding("../secret"),
        "#include \"../secret\"".into(),
        format!("#include {:?}", world.path().join("secret")),
    ] {
        assert_ends(
            &run(&world, "", &program),
            1,
            "it is outside the folders that the VM may read",
        );
    }
    assert_ends(
        &run(
            &world,
            "",
            "#if !__has_include(\"../secret\")\nint main() { return 3; }\n#endif",
        ),
        3,
        "",
    );
}

#[test]
fn what_the_machine_lacks_is_refused() {
    let world = world();
    for (flags, program, words) in [
        (
            "",
            "int main() { __asm__(\"syscall\"); }",
            "the VM cannot run assembly",
        ),
        (
            "",
            "__asm__(\"nop\"); int main() {}",
            "the VM cannot run assembly",
        ),
        (
            "",
            "int main() { return !__builtin_return_address(0); }",
            "asks for a return address",
        ),
        (
            "",
            "int fork(void); int main() { fork(); }",
            "undefined reference to 'fork'",
        ),
        (
            "",
            "long __vm_open(); int main() { __vm_open(); }",
            "undefined reference to '__vm_open'",
        ),
        (
            "",
            "#include <pthread.h>",
            "the VM's C library has no 'pthread.h'",
        ),
        (
            "",
            "char big[2000000000]; int main() {}",
            "more than 1 GB of variables",
        ),
        ("", "int other;", "no function 'main'"),
        ("", "int main;", "'main' is no function"),
        ("a.c", "int main() {}", "'main' is defined twice"),
        ("-lz", "int main() {}", "no linker or libraries for '-lz'"),
    ] {
        assert_ends(&run(&world, flags, program), 1, words);
    }
    assert_ends(
        &run(
            &world,
            "",
            "int main() { return system(\"true\") == -1 && !getenv(\"PATH\") ? 3 : 0; }",
        ),
        3,
        "",
    );
}

#[test]
fn wild_pointers_and_jumps_stay_inside() {
    let world = world();
    for (body, words) in [
        ("*(int *)0x7fff12345678 = 1;", "which is in no object"),
        ("*(char *)main = 1;", "which is in no object"),
        (
            "((void (*)(void))((char *)main + 1))();",
            "which is no function",
        ),
        (
            "char code[32] = {0xc3}; ((void (*)(void))code)();",
            "call of 'char code[32]', which is no function",
        ),
        (
            "void *p = &&a; a: goto *(char *)(p + 99999);",
            "no label of this function",
        ),
        (
            "long b[4] = {1, 1, 1, 1}; void longjmp(long *, int); longjmp(b, 1);",
            "that 'setjmp' has not filled",
        ),
    ] {
        assert_ends(
            &run(&world, "", &format!("int main() {{ {body} }}")),
            70,
            words,
        );
    }
    // With the checks off, it can spoil its own frames, but not its way back.
    let smash = "void f(void) { char a[8]; memset(a + 8, 0x41, 24); } int main() { f(); *(int *)0x7fff12345678 = 1; }";
    assert_ends(
        &run(&world, "--allow out-of-bounds", smash),
        139,
        "ended by signal 11",
    );
}

#[test]
fn each_limit_has_its_own_ending() {
    let world = world();
    for (flags, body, status, ending) in [
        ("", "for (;;);", 124, "steps"),
        ("", "sleep(1000);", 124, "steps"),
        ("--max-memory 1M", "for (;;) malloc(1000);", 123, "memory"),
        (
            "--max-memory 1M",
            "static char big[2000000]; big[0] = 1;",
            123,
            "memory",
        ),
        ("--max-output 1K", "for (;;) puts(\"more\");", 122, "output"),
        (
            "--max-output 1K --dir .",
            "for (FILE *f = fopen(\"log\", \"w\");;) fputs(\"more\", f);",
            122,
            "output",
        ),
        ("", "main();", 70, "fault"),
    ] {
        let outcome = run(
            &world,
            &format!("{flags} --json"),
            &format!("int main() {{ {body} }}"),
        );
        assert_ends(&outcome, status, &format!("\"ending\":\"{ending}\""));
        assert!(outcome.output.len() <= 1024);
    }
    assert_eq!(
        fs::metadata(world.path().join("in/log")).unwrap().len(),
        1024
    );
    assert_ends(
        &run(&world, "--max-memory lots", ""),
        2,
        "expected a number of bytes",
    );
}

#[test]
fn a_seed_makes_the_clock_and_rand_repeat() {
    let world = world();
    let program = "int main() { srand(time(NULL)); sleep(60); printf(\"%ld %ld %d\", time(NULL), clock(), rand()); }";
    let [first, again, other] =
        ["--seed 5", "--seed 5", "--seed 6"].map(|flags| run(&world, flags, program).output);
    assert!(
        first.starts_with("946684865 ") && first == again && first != other,
        "{first} {again} {other}"
    );
}
