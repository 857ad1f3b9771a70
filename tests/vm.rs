//! What `quad run` does with a C program's surroundings: arguments, input, libraries and Ctrl-C.

#![cfg(host)]

use std::fs;
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files
        .iter()
        .for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn quad(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_quad"));
    command.current_dir(folder).args(arguments.split(' '));
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

fn parts(
    Output {
        status,
        stdout,
        stderr,
    }: Output,
) -> (Option<i32>, String, String) {
    (
        status.code(),
        String::from_utf8(stdout).unwrap(),
        String::from_utf8(stderr).unwrap(),
    )
}

#[test]
fn a_program_of_two_files_gets_its_arguments_environment_and_input() {
    let main = r#"
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        int twice(int);
        int main(int argc, char **argv) {
            int number;
            scanf("%d", &number);
            printf("%s %s %s\n", strrchr(argv[0], '/') + 1, argv[argc - 1], getenv("GREETING"));
            return twice(number);
        }"#;
    let folder = folder(&[
        ("main.c", main),
        ("twice.c", "int twice(int n) { return 2 * n; }"),
    ]);
    let mut child = quad(&folder, "run main.c twice.c -- one -two")
        .env("GREETING", "hello")
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"21").unwrap();
    assert_eq!(
        parts(child.wait_with_output().unwrap()),
        (Some(42), "main -two hello\n".into(), String::new())
    );
}

#[test]
fn a_library_calls_back_with_any_values_and_frees_what_it_is_given() {
    let header = "
        #include <stdarg.h>
        #include <stdio.h>
        #include <stdlib.h>
        typedef struct { double x; int n; } Small;
        typedef struct { long words[5]; } Big;
        long double visit(Big (*make)(Small, Big), long double (*sum)(int, ...), int *owned);";
    let library = r#"
        #include "visit.h"
        long double visit(Big (*make)(Small, Big), long double (*sum)(int, ...), int *owned) {
            owned = realloc(owned, 4000);
            Big big = make((Small){1.5, *owned}, (Big){{1, 2, 3, 4, 5}});
            free(owned);
            return sum(9, 1., 1., 1., 1., 1., 1., 1., 1., (double)big.words[4]);
        }"#;
    let main = r#"
        #include "visit.h"
        static Big make(Small small, Big big) { big.words[4] += small.x * small.n; return big; }
        static long double sum(int count, ...) {
            va_list values;
            long double total = 0.25;
            for (va_start(values, count); count--;) total += va_arg(values, double);
            return total;
        }
        int main(void) {
            int *number = malloc(sizeof *number);
            *number = 10;
            printf("%.2Lf\n", visit(make, sum, number));
        }"#;
    let folder = folder(&[("visit.h", header), ("visit.c", library), ("main.c", main)]);
    let mut compiler = Command::new(env!("CARGO_BIN_EXE_quadcc"));
    assert!(
        compiler
            .current_dir(&folder)
            .args(["-shared", "-fPIC", "visit.c", "-o", "libvisit.so"])
            .status()
            .unwrap()
            .success()
    );
    let output = quad(&folder, "run main.c -L. -lvisit").output().unwrap();
    assert_eq!(parts(output), (Some(0), "28.25\n".into(), String::new()));
}

#[test]
fn an_interrupt_says_where_the_program_was() {
    for wait in ["for (;;) {}", "getchar();"] {
        let source = format!(
            "#include <stdio.h>\nint main(void) {{\n putchar('!'); fflush(stdout); {wait}\n}}"
        );
        let folder = folder(&[("wait.c", &source)]);
        let mut child = quad(&folder, "run wait.c").spawn().unwrap();
        let _input = child.stdin.take();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -INT {}", child.id())])
                .status()
                .unwrap()
                .success()
        );
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.signal(), Some(2));
        let (.., report) = parts(output);
        assert!(
            report.starts_with("wait.c:3:") && report.contains("the program was interrupted"),
            "{report}"
        );
    }
}

#[test]
fn a_trace_has_a_line_for_each_step() {
    let folder = folder(&[(
        "a.c",
        "int twice(int n) { return n + n; } int main(void) { for (;;) twice(2); }",
    )]);
    let (status, _, trace) = parts(
        quad(&folder, "run --trace --max-steps 5 a.c")
            .output()
            .unwrap(),
    );
    let steps: Vec<Vec<_>> = trace
        .lines()
        .take_while(|line| line.starts_with("pc="))
        .map(|line| line.split_whitespace().collect())
        .collect();
    let pcs: Vec<_> = steps.iter().map(|step| step[0]).collect();
    assert_eq!(
        (status, &pcs[..]),
        (
            Some(124),
            &[
                "pc=main+0",
                "pc=twice+0",
                "pc=twice+1",
                "pc=main+1",
                "pc=main+0"
            ][..]
        )
    );
    assert!(
        steps
            .iter()
            .all(|step| step[1].starts_with("sp=0x") && step[2].starts_with("bp=0x"))
    );
}

#[test]
fn endless_recursion_shows_both_ends_of_the_stack() {
    let folder = folder(&[(
        "a.c",
        "int down(int n) { return down(n + 1) + 1; }\nint main(void) { return down(0); }",
    )]);
    let (status, _, report) = parts(quad(&folder, "run a.c").output().unwrap());
    assert_eq!(status, Some(70));
    assert!(
        report.contains("[stack-overflow]") && report.contains(" more calls\n"),
        "{report}"
    );
    assert!(
        report.ends_with("  down(n=0) at a.c:1\n  main() at a.c:2\n"),
        "{report}"
    );
}
