//! Runs the C files under `tests/c`. Each ends with a comment that holds what it should print.
//!
//! - A program in `run` is built at `-O0`, at `-O2` and through `-S`, and must print the same each time.
//! - A file in `check` is given to `quad check`, and one in `show` to `quad show`.
//!
//! A first line `// flags: ...` adds arguments. With `QUAD_BLESS=1`, the comments are rewritten.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};

use libtest_mimic::{Arguments, Failed, Trial};

const QUAD: &str = env!("CARGO_BIN_EXE_quad");
const QUADCC: &str = env!("CARGO_BIN_EXE_quadcc");
const MARKER: &str = "// Expected:\n";

type Route = fn(&Case) -> Result<String, Failed>;

/// Each folder with the routes that its files take. The first route of a folder is the one that blesses.
const ROUTES: &[(&str, &str, Route)] = &[
    ("run", "O0", |case| case.run_natively("-O0", false)),
    ("run", "O2", |case| case.run_natively("-O2", false)),
    ("run", "assembly", |case| case.run_natively("-O0", true)),
    ("check", "check", |case| Ok(text(&case.command(QUAD, &["check"]).arg(case.name()).output()?.stderr))),
    ("show", "show", |case| succeed(case.command(QUAD, &["show"]).arg(case.name()))),
];

struct Case {
    path: PathBuf,
    text: String,
}

impl Case {
    fn name(&self) -> &Path {
        self.path.file_name().unwrap_or_default().as_ref()
    }

    fn flags(&self) -> impl Iterator<Item = &str> {
        self.text.lines().next().and_then(|line| line.strip_prefix("// flags:")).unwrap_or_default().split_whitespace()
    }

    /// Runs in the case's folder, so that messages hold no path.
    fn command(&self, program: &str, first: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path.with_file_name("")).args(first).args(self.flags());
        command
    }

    fn run_natively(&self, level: &str, is_through_text: bool) -> Result<String, Failed> {
        let folder = tempfile::tempdir()?;
        let (mut input, program) = (self.name().to_owned(), folder.path().join("program"));
        if is_through_text {
            input = folder.path().join("program.s");
            succeed(self.command(QUADCC, &[level, "-S"]).arg(self.name()).arg("-o").arg(&input))?;
        }
        succeed(self.command(QUADCC, &[level]).arg(input).args(["-lm", "-o"]).arg(&program))?;
        succeed(&mut Command::new(program))
    }

    fn test(&self, route: Route, blesses: bool) -> Result<(), Failed> {
        let (source, expected) = self.text.split_once(MARKER).unwrap_or((&self.text, ""));
        let actual: String =
            route(self)?.lines().map(|line| format!("// {line}").trim_end().to_owned() + "\n").collect();
        if blesses {
            fs::write(&self.path, format!("{}\n\n{MARKER}{actual}", source.trim_end()))?;
        } else if actual != expected || !self.text.contains(MARKER) {
            return Err(format!("expected:\n{expected}but got:\n{actual}").into());
        }
        Ok(())
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn succeed(command: &mut Command) -> Result<String, Failed> {
    let Output { status, stdout, stderr } = command.output()?;
    if status.success() {
        Ok(text(&stdout))
    } else {
        Err(format!("{command:?}: {status}\n{}{}", text(&stdout), text(&stderr)).into())
    }
}

fn main() -> ExitCode {
    let blesses = std::env::var_os("QUAD_BLESS").is_some();
    let mut trials = Vec::new();
    for (index, &(folder, label, route)) in ROUTES.iter().enumerate() {
        let can_run = folder != "run" || cfg!(all(target_arch = "x86_64", target_os = "linux"));
        if !can_run || blesses && index > 0 && ROUTES[index - 1].0 == folder {
            continue;
        }
        let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/c").join(folder))
            .expect("the folder exists");
        for path in entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "c"))
        {
            let case = Case { text: fs::read_to_string(&path).expect("a test is UTF-8"), path };
            trials.push(Trial::test(format!("{folder}/{}::{label}", case.name().display()), move || {
                case.test(route, blesses)
            }));
        }
    }
    trials.sort_by(|left, right| left.name().cmp(right.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
