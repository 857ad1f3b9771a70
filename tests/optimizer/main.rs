//! Optimised programs against unoptimised ones, and the flags that steer the optimiser.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod random_c;

use std::fs;
use std::process::{Command, Output};

use quad_codegen::Product;
use quad_driver::{Compilation, Options};
use tempfile::TempDir;

/// A folder with `test.c` in it.
struct Project(TempDir);

impl Project {
    fn new(source: &str) -> Project {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("test.c"), source).unwrap();
        Project(folder)
    }

    fn quadcc(&self, flags: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_quadcc"));
        command
            .current_dir(&self.0)
            .args(["-w", "test.c"])
            .args(flags.split(' '))
            .output()
            .unwrap()
    }

    fn build(&self, flags: &str) -> String {
        let output = self.quadcc(flags);
        assert!(
            output.status.success(),
            "{flags}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    fn run(&self, flags: &str) -> String {
        self.build(flags);
        let output = Command::new(self.0.path().join("a.out")).output().unwrap();
        assert!(output.status.success(), "{flags}: {}", output.status);
        String::from_utf8(output.stdout).unwrap()
    }
}

/// The mnemonics of a file's code.
fn instructions(source: &str, flags: &str) -> Vec<String> {
    let text = Project::new(source).build(&format!("{flags} -S -o -"));
    let words = text
        .lines()
        .filter_map(|line| line.strip_prefix('\t')?.split(' ').next());
    words
        .filter(|word| !word.starts_with('.'))
        .map(String::from)
        .collect()
}

#[test]
fn random_programs_print_the_same_when_optimised() {
    for seed in 0..std::env::var("QUAD_SEEDS").map_or(4, |count| count.parse().unwrap()) {
        let project = Project::new(&random_c::program(seed));
        let expected = project.run("-O0");
        // Without one pass, the others meet code that they otherwise would not.
        let optional = Vec::from_iter(quad_opt::PASSES.iter().filter(|pass| !pass.is_required()));
        let other = format!(
            "{} -fdisable-pass={}",
            ["-O2", "-Os -fPIC"][seed as usize % 2],
            optional[seed as usize / 2 % optional.len()].name
        );
        for flags in ["-O2", &other] {
            if project.run(&format!("{flags} -fchecking")) != expected {
                panic!(
                    "seed {seed} differs with {flags}; its program is in {}",
                    project.0.keep().display()
                );
            }
        }
    }
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let project = Project::new(&random_c::program(0));
    let options =
        Options::parse(["-O2".as_ref(), project.0.path().join("test.c").as_os_str()]).unwrap();
    let [one, several] = [1, 5].map(|threads| {
        let compilation = Compilation::open(options.sources().next().unwrap(), &options).unwrap();
        let Some(quad_codegen::Output::Object(bytes)) =
            compilation.into_code(Product::Object, || threads).value
        else {
            panic!("no object")
        };
        bytes
    });
    assert!(one == several);
}

#[test]
fn idioms_become_their_instructions() {
    for (source, expected) in [
        (
            "long f(long x, long y, long z) { return x + 4*y + 12*z; }",
            "leaq leaq leaq ret",
        ),
        (
            "unsigned f(unsigned x) { return x << 5 | x >> 27; }",
            "roll movq ret",
        ),
        (
            "int f(unsigned char *p) { return p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3]; }",
            "movl bswap ret",
        ),
        (
            "int f(int a, int b) { if (a < b) return a; return b; }",
            "cmpl cmovl movq ret",
        ),
        ("void f(int *p, long i) { p[i + 1] += 3; }", "addl ret"),
        (
            "void *memcpy(void *, const void *, unsigned long); void f(char *p, char *q) { memcpy(p, q, 8); }",
            "movq movq ret",
        ),
        (
            "unsigned f(unsigned x) { return x / 10; }",
            "movl movl imulq shrq ret",
        ),
        ("int g(int); int f(int x) { return g(x + 1); }", "addl jmp"),
        (
            "static int unused(void) { return 1; } void f(volatile int *p) { *p; *p; }",
            "movl movl ret",
        ),
    ] {
        assert_eq!(instructions(source, "-O2").join(" "), expected, "{source}");
    }
}

#[test]
fn what_is_only_known_after_inlining_still_decides() {
    let project = Project::new(
        "#include <stdio.h>
        void undefined(void);
        static inline int is_constant(int x) { return __builtin_constant_p(x + 1); }
        static inline int shifted(int x, int count) { return x >> count; }
        int main(int count, char **arguments) {
            if (shifted(-1, count) != -1 || count < __builtin_nan(\"\")) undefined();
            printf(\"%d %d\", is_constant(3), is_constant(count));
        }",
    );
    assert_eq!(project.run("-O2"), "1 0");
}

#[test]
fn flags_restrain_the_optimiser() {
    let calls = "static int g(int x) { return x + 1; } int f(int x) { return g(x) * 3; }";
    let length = "unsigned long strlen(const char *); int f(void) { const char *s = \"ab\"; return strlen(s) + 1; }";
    let index = "int f(int *p, int i) { return p[i + 1]; }";
    for (source, flag, sign) in [
        (calls, "-fno-inline", "call"),
        (calls, "-fdisable-pass=inline", "call"),
        (calls, "-foptimize-first=1", "call"),
        (calls, "-fno-omit-frame-pointer", "pushq"),
        (length, "-fno-builtin", "call"),
        (length, "-fno-builtin-strlen", "call"),
        (index, "-fwrapv", "leal"),
    ] {
        let shows = |flags: &str| instructions(source, flags).iter().any(|word| word == sign);
        assert!(!shows("-O2") && shows(&format!("-O2 {flag}")), "{flag}");
    }
}

#[test]
fn passes_can_be_listed_and_timed() {
    let project = Project::new("int f(int x) { return x; }");
    let message = |flags| String::from_utf8(project.quadcc(flags).stderr).unwrap();
    assert!(message("-fdisable-pass=nonsense").contains("the passes are promote, "));
    let report = message("-O2 -c -ftime-report");
    assert!(
        ["front end", "  simplify", "back end"]
            .iter()
            .all(|row| report.contains(row)),
        "{report}"
    );
}
