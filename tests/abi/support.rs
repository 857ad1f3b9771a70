//! What the generators share.

use std::collections::HashSet;
use std::fmt;
use std::fs;
use std::ops::Range;
use std::process::{Command, Output};

use tempfile::TempDir;

pub const QUADCC: &str = env!("CARGO_BIN_EXE_quadcc");

pub fn seeds() -> Range<u64> {
    0..std::env::var("QUAD_ABI_SEEDS").map_or(3, |count| count.parse().unwrap())
}

pub fn is_aarch64() -> bool {
    std::env::var_os("QUAD_ABI_AARCH64").is_some()
}

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(seed)
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) % bound
    }

    pub fn one_in(&mut self, count: u64) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u64) as usize].clone()
    }
}

/// A folder for one seed's files, which a failure leaves behind.
pub struct Scratch {
    folder: TempDir,
    seed: u64,
}

impl Scratch {
    pub fn new(seed: u64) -> Scratch {
        let folder = tempfile::tempdir().unwrap();
        Scratch { folder, seed }
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn output(&self, program: &str, arguments: &[&str]) -> Output {
        let words = match program {
            _ if !is_aarch64() => &[program][..],
            "cc" => &["aarch64-linux-gnu-gcc"],
            QUADCC => &[QUADCC, "--target=aarch64-linux-gnu"],
            _ => &["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", program],
        };
        let mut command = Command::new(words[0]);
        command
            .args(&words[1..])
            .args(arguments)
            .current_dir(&self.folder)
            .env("LC_ALL", "C");
        command.output().unwrap()
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = self.output(program, arguments);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success(),
            "{program} {arguments:?}, {self}: {}\n{errors}",
            output.status
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }
}

impl fmt::Display for Scratch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "seed {} in {:?}", self.seed, self.folder.path())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.folder.disable_cleanup(std::thread::panicking());
    }
}

const PRELUDE: &str = r#"
int printf(const char *, ...);
#define SHOW(number) printf(" %lu", (unsigned long)(number));
#define MEASURE(x) SHOW(sizeof(x)) SHOW(__alignof__(x)) SHOW(_Alignof(__typeof__(x)))
static void dump(const void *bytes, unsigned long size) {
    printf(" ");
    for (unsigned long i = 0; i < size; i++) printf("%02x", ((const unsigned char *)bytes)[i]);
}
"#;

/// Each case is the body of a block, on one line. Those that the system's compiler accepts must print the same with both.
pub fn compare_cases(seed: u64, prelude: &str, mut cases: Vec<String>, levels: &[&str]) {
    let scratch = Scratch::new(seed);
    let write = |cases: &[String]| {
        let mut text = format!("{PRELUDE}{prelude}\nint main(void) {{\n#line 1\n");
        for case in cases {
            text += &format!("{{ {case} printf(\"\\n\"); }}\n");
        }
        scratch.write("cases.c", &(text + "}\n"));
    };
    write(&cases);
    let flags = ["-w", "-std=gnu2x", "cases.c", "-o", "program"];
    let errors = scratch
        .output("cc", &[&flags[..], &["-ftrack-macro-expansion=0"]].concat())
        .stderr;
    let errors = String::from_utf8_lossy(&errors);
    let refused: HashSet<usize> = errors
        .lines()
        .filter(|line| line.contains(": error: "))
        .filter_map(|line| line.split(':').nth(1)?.parse().ok())
        .collect();
    assert!(
        refused.len() < cases.len() / 2,
        "most cases are invalid, {scratch}"
    );
    if !refused.is_empty() {
        let numbered = (1..).zip(cases);
        cases = numbered
            .filter(|(line, _)| !refused.contains(line))
            .map(|pair| pair.1)
            .collect();
        write(&cases);
        scratch.run("cc", &flags);
    }
    let expected = scratch.run("./program", &[]);
    for level in levels {
        scratch.run(QUADCC, &[&flags[..], &[level]].concat());
        let found = scratch.run("./program", &[]);
        assert_eq!(found.lines().count(), cases.len(), "{scratch}");
        let results = cases.iter().zip(found.lines().zip(expected.lines()));
        let mut differences: Vec<String> = results
            .filter(|(_, (found, expected))| found != expected)
            .map(|(case, (found, expected))| format!("{case}\ngives {found}\n  not {expected}\n"))
            .collect();
        differences.sort_by_key(String::len);
        differences.truncate(5);
        assert!(
            differences.is_empty(),
            "at {level}, {scratch}:\n{}",
            differences.concat()
        );
    }
}
