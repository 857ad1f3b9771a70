//! The library, as a host uses it.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

use quadcc::{Compiler, Format, Stage};

fn compiler(flags: &[&str]) -> Compiler {
    Compiler::new(flags).unwrap()
}

#[test]
fn what_only_the_command_line_can_do_is_an_error() {
    let message = |error: quadcc::Error| error.diagnostics()[0].message.clone();
    assert_eq!(
        message(Compiler::new(["a.c"]).unwrap_err()),
        "the flags of an embedded compiler name no source, no output and no question"
    );
    assert_eq!(
        message(compiler(&["-xassembler"]).object("a.s", "nop").unwrap_err()),
        "assembly needs the system's assembler, which is not run here"
    );
    assert_eq!(
        message(
            compiler(&[])
                .object("a.c", r#"asm(".macro odd\n.endm");"#)
                .unwrap_err()
        ),
        "this inline assembly needs the system's assembler, which only the command line runs"
    );
    assert_eq!(
        message(
            compiler(&[])
                .show("a.c", "", Stage::Hack, Format::Text)
                .unwrap_err()
        ),
        "C's stages are tokens, ast, symbols, ir, frame and asm"
    );
}

#[test]
fn a_jack_program_must_start_and_end() {
    let message = |name, text| {
        let error = quadcc::jack::run(&[(name, text)], "", 1_000_000).unwrap_err();
        error.diagnostics().last().unwrap().message.clone()
    };
    assert_eq!(
        message(
            "Main.jack",
            "class Main { function void main() { while (true) {} return; } }"
        ),
        "the program was still running after 1000000 steps"
    );
    assert_eq!(
        message("Other.jack", "class Other {}"),
        "there is nothing to run: the program has no Main.main"
    );
}

#[test]
#[cfg(not(host))]
fn without_a_host_nothing_runs() {
    let error = unsafe { compiler(&[]).load("a.c", "int a;") }.unwrap_err();
    assert_eq!(
        error.diagnostics()[0].message,
        "running C needs Linux on x86-64 or AArch64, and a build of Quad with the feature 'host'"
    );
}

#[test]
fn products_come_with_their_warnings() {
    let (compiler, source) = (compiler(&["-Wall"]), "int f(void) { int idle; return 1; }");
    let object = compiler.object("a.c", source).unwrap();
    assert!(object.value.starts_with(b"\x7fELF") && !object.warnings[0].is_error);
    assert!(
        compiler
            .assembly("a.c", source)
            .unwrap()
            .value
            .contains("movl")
    );
    assert!(
        compiler
            .show("a.c", source, Stage::Symbols, Format::Json)
            .unwrap()
            .value
            .contains(r#""name":"idle""#)
    );
    assert!(
        compiler
            .show("a.c", source, Stage::Vm, Format::Text)
            .is_err()
    );
    assert!(Compiler::new(["-fnonsense"]).is_err() && Compiler::new(["a.c"]).is_err());
}

#[test]
fn deep_source_does_not_overflow_a_small_stack() {
    let deep = move || {
        let nested = |depth| {
            format!(
                "int f(int x) {{ return {}x{}; }}",
                "-(".repeat(depth),
                ")".repeat(depth)
            )
        };
        let long = format!("int f(int x) {{ return x{}; }}", "+x".repeat(50_000));
        [nested(2000), long, nested(1_000_000)]
            .map(|source| compiler(&["-O2"]).object("a.c", source).is_ok())
    };
    assert_eq!(
        std::thread::Builder::new()
            .stack_size(128 << 10)
            .spawn(deep)
            .unwrap()
            .join()
            .unwrap(),
        [true, true, false]
    );
}

#[test]
fn jack_faults_are_errors() {
    let main = |body: &str| format!("class Main {{ function void main() {{ {body} return; }} }}");
    let run = |body| quadcc::jack::run(&[("Main.jack", &main(body))], "21\n", 5_000_000);
    assert!(
        run("do Output.printInt(Keyboard.readInt(\"\") * 2);")
            .unwrap()
            .value
            .contains("42")
    );
    assert!(
        run("do Output.printInt(1 / 0);")
            .unwrap_err()
            .to_string()
            .contains("zero")
    );
    assert!(
        quadcc::jack::show(&[("Main.jack", &main(""))], Stage::Hack, Format::Text)
            .unwrap()
            .value
            .contains("(Main.main)")
    );
}

#[test]
#[cfg(not(host))]
fn running_c_is_refused_by_name() {
    let error = unsafe { compiler(&[]).load("a.c", "int x;") }.unwrap_err();
    assert!(error.to_string().contains("needs Linux on x86-64"));
}

#[cfg(host)]
mod running {
    use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

    use quadcc::Module;

    use super::*;

    fn load(compiler: &Compiler, source: &str) -> Module {
        unsafe { compiler.load("a.c", source) }.unwrap().value
    }

    fn function(module: &Module, name: &str) -> extern "C" fn(i32) -> i32 {
        unsafe { std::mem::transmute(module.symbol(name).unwrap()) }
    }

    #[test]
    fn a_module_starts_calls_its_host_and_ends() {
        static LOG: AtomicI32 = AtomicI32::new(0);
        extern "C" fn note(digit: i32) {
            LOG.store(LOG.load(SeqCst) * 10 + digit, SeqCst);
        }
        let mut compiler = compiler(&["-O2", "-lm"]);
        compiler.define("note", note as *const _);
        let source = "#include <math.h>\n#include <stdlib.h>\nvoid note(int); static void handler(void) { note(3); }
            __attribute__((constructor)) static void second(void) { note(2); atexit(handler); }
            __attribute__((constructor(101))) static void first(void) { note(1); }
            __attribute__((destructor)) static void last(void) { note(4); }
            int root(int x) { return cbrt(x) + (__int128)x / (x + 1); }";
        let module = load(&compiler, source);
        assert_eq!(
            (
                function(&module, "root")(30),
                LOG.load(SeqCst),
                module.symbol("first")
            ),
            (3, 12, None)
        );
        drop(module);
        assert_eq!(LOG.load(SeqCst), 1234);
    }

    #[test]
    fn each_thread_compiles_and_has_its_own_thread_locals() {
        let shared = load(
            &compiler(&[]),
            "_Thread_local int sum = 100; int add(int x) { return sum += x; }",
        );
        std::thread::scope(|scope| {
            for (number, shared) in (0..8).zip([&shared; 8]) {
                scope.spawn(move || {
                    let own = load(
                        &compiler(&["-O2"]),
                        &format!("int f(int x) {{ return x * {number}; }}"),
                    );
                    function(shared, "add")(1);
                    assert_eq!(
                        function(shared, "add")(function(&own, "f")(2)),
                        101 + 2 * number
                    );
                });
            }
        });
    }

    #[test]
    fn code_is_not_writable_and_data_not_executable() {
        let module = load(
            &compiler(&[]),
            "int data = 1; const int fixed = 2; int code(void) { return data; }",
        );
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let protection = |name| {
            let address = module.symbol(name).unwrap().as_ptr() as u64;
            let bound = |text| u64::from_str_radix(text, 16).unwrap();
            let mut rows = maps
                .lines()
                .map(|line| {
                    line.split([' ', '-'])
                        .take(2)
                        .map(bound)
                        .collect::<Vec<_>>()
                })
                .zip(maps.lines());
            rows.find(|(range, _)| (range[0]..range[1]).contains(&address))
                .unwrap()
                .1
                .split(' ')
                .nth(1)
                .unwrap()
        };
        assert_eq!(
            ["code", "fixed", "data"].map(protection),
            ["r-xp", "r--p", "rw-p"]
        );
    }

    #[test]
    fn what_cannot_be_loaded_is_an_error() {
        let message = |source| {
            unsafe { compiler(&["-w"]).load("a.c", source) }
                .unwrap_err()
                .to_string()
        };
        let unsupported =
            |what| format!("error: {what} is not supported in code that is loaded into memory\n");
        assert_eq!(
            message("int absent(void); int f(void) { return absent(); }"),
            "error: 'absent' is used, but nothing defines it\n"
        );
        assert_eq!(
            message("void *f(int x) { int g(void) { return x; } return g; }"),
            unsupported("a trampoline for a nested function")
        );
        assert_eq!(
            message("_Alignas(8192) char a;"),
            unsupported("an alignment of more than a page")
        );
        assert_eq!(
            message(
                "extern char **environ __attribute__((visibility(\"hidden\"))); void *f(void) { return environ; }"
            ),
            unsupported("this use of 'environ'")
        );
        assert_eq!(
            message(
                "static char a[2000000000], b[2000000000], c[2000000000]; int f(int i) { return a[i] + b[i] + c[i]; }"
            ),
            unsupported("a program of more than 2 GB")
        );
    }

    #[test]
    fn a_checked_run_reaches_no_library_and_no_file() {
        let program =
            "#include <stdio.h>\nint main(void) { return !fopen(\"Cargo.toml\", \"r\"); }";
        let run = |flag: &str| compiler(&[flag]).run_checked("a.c", program, &[], b"", 100_000);
        let refusal = run("-lz").unwrap_err().to_string();
        assert!(refusal.contains("the VM has no linker or libraries for '-lz'"));
        let run = run("-lm").unwrap().value;
        assert_eq!((run.status, run.reports.len()), (1, 1));
    }

    #[test]
    fn a_checked_run_has_its_streams_and_leaks() {
        let source = "#include <stdio.h>\n#include <stdlib.h>
            int main(int count, char **words) { printf(\"%c%s\", getchar(), words[1]); fputs(\"e\", stderr); return !!malloc(1); }";
        let run = compiler(&[])
            .run_checked("a.c", source, &["b"], b"a", 10_000)
            .unwrap()
            .value;
        assert_eq!(
            (run.status, &run.stdout[..], &run.stderr[..], run.fault),
            (1, &b"ab"[..], &b"e"[..], None)
        );
        assert_eq!(
            (
                run.reports[0].is_error,
                run.reports[0].location.as_ref().unwrap().line
            ),
            (false, 3)
        );
        assert_eq!(
            compiler(&[])
                .run_checked("a.c", "int main(void) { for (;;); }", &[], b"", 1000)
                .unwrap()
                .value
                .status,
            124
        );
    }
}
