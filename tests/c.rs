//! Runs the C files under `tests/c`. Each ends with a comment that holds what it should print.
//!
//! - A program in `debug` is run in gdb, with the commands of its `// gdb:` lines. These tests need `--ignored`.
//! - A program in `run` is built at `-O0`, at `-O2` and through `-S`, with checks, and for the VM. It must print the
//!   same each time.
//!   With `--ignored` it is also built for AArch64, and run under QEMU. So are those in `aarch64`.
//! - A program in `faults` is built with checks, and one in `vm` is interpreted. Their reports and statuses count too.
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
/// Starts a comment that says why the VM cannot run a program.
const NATIVE_ONLY: &str = "// Native only:";

/// Starts a comment that says why a program is not for AArch64.
const X86_64_ONLY: &str = "// x86-64 only:";

/// Starts a comment that lists what the processor must have, as `/proc/cpuinfo` names it.
const NEEDS: &str = "// Needs:";

type Route = fn(&Case) -> Result<String, Failed>;

/// Each folder with the routes that its files take. The first route of a folder is the one that blesses.
const ROUTES: &[(&str, &str, Route)] = &[
    ("run", "O0", |case| case.run_natively("-O0", false)),
    ("run", "O2", |case| case.run_natively("-O2", false)),
    ("run", "assembly", |case| case.run_natively("-O0", true)),
    ("run", "debuggable", Case::compare_debuggable),
    ("run", "aarch64-O0", |case| {
        case.emulate(&["-O0", "-fsigned-char"], false)
    }),
    ("run", "aarch64-O2", |case| {
        case.emulate(&["-O2", "-fsigned-char"], false)
    }),
    ("aarch64", "aarch64-O0", |case| {
        case.emulate(&["-O0"], false)
    }),
    ("aarch64", "aarch64-O2", |case| {
        case.emulate(&["-O2"], false)
    }),
    ("aarch64", "aarch64-assembly", |case| {
        case.emulate(&["-O2", "-g", "-fPIC"], true)
    }),
    ("debug", "gdb", |case| case.debug("-g", false)),
    ("debug", "gdb-dwarf5", |case| case.debug("-gdwarf-5", false)),
    ("debug", "gdb-assembly", |case| case.debug("-g", true)),
    ("run", "interpreted", |case| {
        succeed(&mut case.run_by_quad(&["--vm", "-lm"]))
    }),
    ("run", "checked", |case| {
        succeed(&mut case.run_by_quad(&["-lm"]))
    }),
    ("run", "checked-O2", |case| {
        succeed(&mut case.run_by_quad(&["-O2", "-lm"]))
    }),
    ("vm", "interpreted", |case| {
        transcript(&mut case.run_by_quad(&["--vm", "-w"]))
    }),
    ("faults", "checked", |case| {
        transcript(&mut case.run_by_quad(&["-w"]))
    }),
    ("faults", "checked-O2", |case| case.compare_verdict("-O2")),
    ("faults", "interpreted", |case| {
        case.compare_verdict("--dir=.")
    }),
    ("textbook", "textbook", Case::run_by_textbook),
    ("textbook", "O0", |case| case.run_natively("-O0", false)),
    ("check", "check", |case| {
        Ok(text(
            &case
                .command(QUAD, &["check"])
                .arg(case.name())
                .output()?
                .stderr,
        ))
    }),
    ("show", "show", |case| {
        succeed(case.command(QUAD, &["show"]).arg(case.name()))
    }),
];

/// The routes that need more than a C toolchain.
const IGNORED: &[&str] = &["gdb", "aarch64"];

struct Case {
    path: PathBuf,
    text: String,
}

impl Case {
    fn name(&self) -> &Path {
        self.path.file_name().unwrap_or_default().as_ref()
    }

    fn flags(&self) -> impl Iterator<Item = &str> {
        self.text
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("// flags:"))
            .unwrap_or_default()
            .split_whitespace()
    }

    fn suits_this_processor(&self) -> bool {
        let Some(needs) = self.text.lines().find_map(|line| line.strip_prefix(NEEDS)) else {
            return true;
        };
        let present = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        needs
            .split_whitespace()
            .all(|need| present.split_whitespace().any(|word| word == need))
    }

    /// Runs in the case's folder, so that messages hold no path.
    fn command(&self, program: &str, first: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path.with_file_name(""))
            .args(first)
            .args(self.flags());
        command
    }

    fn build(
        &self,
        flags: &[&str],
        is_through_text: bool,
        folder: &Path,
    ) -> Result<PathBuf, Failed> {
        let (mut input, program) = (self.name().to_owned(), folder.join("program"));
        if is_through_text {
            input = folder.join("program.s");
            succeed(
                self.command(QUADCC, flags)
                    .arg("-S")
                    .arg(self.name())
                    .arg("-o")
                    .arg(&input),
            )?;
        }
        succeed(
            self.command(QUADCC, flags)
                .arg(input)
                .args(["-lm", "-o"])
                .arg(&program),
        )?;
        Ok(program)
    }

    fn run_natively(&self, level: &str, is_through_text: bool) -> Result<String, Failed> {
        let folder = tempfile::tempdir()?;
        succeed(&mut Command::new(self.build(
            &[level],
            is_through_text,
            folder.path(),
        )?))
    }

    fn emulate(&self, flags: &[&str], is_through_text: bool) -> Result<String, Failed> {
        let folder = tempfile::tempdir()?;
        let flags = [flags, &["--target=aarch64-linux-gnu"]].concat();
        let program = self.build(&flags, is_through_text, folder.path())?;
        succeed(
            Command::new("qemu-aarch64")
                .args(["-L", "/usr/aarch64-linux-gnu"])
                .arg(program),
        )
    }

    fn run_by_textbook(&self) -> Result<String, Failed> {
        let folder = tempfile::tempdir()?;
        let program = folder.path().join("program");
        succeed(
            self.command(QUAD, &["build", "--textbook"])
                .arg(self.name())
                .arg("-o")
                .arg(&program),
        )?;
        succeed(&mut Command::new(program))
    }

    /// Checks that `-g` changes no instruction, and that the program still runs.
    fn compare_debuggable(&self) -> Result<String, Failed> {
        for level in ["-O0", "-O2"] {
            let [plain, described] = ["-g0", "-g"].map(|flag| {
                let text = succeed(
                    self.command(QUADCC, &[level, flag, "-S", "-o", "-"])
                        .arg(self.name()),
                )?;
                let is_code =
                    |line: &&str| !line.starts_with("\t.") && !line.starts_with(".Ldebug");
                Ok::<_, Failed>(String::from_iter(text.lines().filter(is_code)))
            });
            if plain? != described? {
                return Err(format!("'-g' changes the code at {level}").into());
            }
        }
        self.run_natively("-g", false)
    }

    /// What gdb says, without addresses and what it says of the host.
    fn debug(&self, flag: &str, is_through_text: bool) -> Result<String, Failed> {
        let folder = tempfile::tempdir()?;
        let commands = self
            .text
            .lines()
            .filter_map(|line| line.strip_prefix("// gdb:"))
            .flat_map(|line| line.split('|'));
        let mut gdb = Command::new("gdb");
        gdb.args(["-batch", "-nx", "-ex", "set print address off"])
            .args(commands.flat_map(|command| ["-ex", command]));
        let said = succeed(gdb.arg(self.build(&[flag], is_through_text, folder.path())?))?;
        Ok(said
            .lines()
            .filter(|line| !line.is_empty() && !line.contains("libthread_db"))
            .flat_map(|line| [line, "\n"])
            .collect())
    }

    fn run_by_quad(&self, flags: &[&str]) -> Command {
        let mut command = self.command(QUAD, &["run"]);
        command.arg(self.name()).args(flags);
        command
    }

    /// Checks that a flag changes neither the first line of a report nor the status.
    fn compare_verdict(&self, flag: &str) -> Result<String, Failed> {
        let plain = transcript(&mut self.run_by_quad(&["-w"]))?;
        let other = transcript(&mut self.run_by_quad(&["-w", flag]))?;
        let is_verdict = |line: &&str| {
            line.contains("error: ") || line.contains("warning: ") || line.contains("status: ")
        };
        if !plain
            .lines()
            .filter(is_verdict)
            .eq(other.lines().filter(is_verdict))
        {
            return Err(format!("with {flag}:\n{other}").into());
        }
        Ok(plain)
    }

    fn test(&self, route: Route, blesses: bool) -> Result<(), Failed> {
        let (source, expected) = self.text.split_once(MARKER).unwrap_or((&self.text, ""));
        let actual: String = route(self)?
            .lines()
            .map(|line| format!("// {line}").trim_end().to_owned() + "\n")
            .collect();
        if blesses {
            fs::write(
                &self.path,
                format!("{}\n\n{MARKER}{actual}", source.trim_end()),
            )?;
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
    let Output {
        status,
        stdout,
        stderr,
    } = command.output()?;
    if status.success() {
        Ok(text(&stdout))
    } else {
        Err(format!("{command:?}: {status}\n{}{}", text(&stdout), text(&stderr)).into())
    }
}

/// All that a command prints and how it ends, without the addresses, which differ from run to run.
fn transcript(command: &mut Command) -> Result<String, Failed> {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output()?;
    let report = text(&stderr);
    let pieces = report.split("0x").enumerate();
    let pieces = pieces.map(|(index, piece)| {
        piece.trim_start_matches(|c: char| index > 0 && c.is_ascii_hexdigit())
    });
    let status = match status.code() {
        Some(code) => format!("exit status: {code}"),
        None => status.to_string().replace(" (core dumped)", ""),
    };
    Ok(format!(
        "{}{}{status}",
        text(&stdout),
        pieces.collect::<Vec<_>>().join("0x...")
    ))
}

fn main() -> ExitCode {
    let blesses = std::env::var_os("QUAD_BLESS").is_some();
    let mut trials = Vec::new();
    for (index, &(folder, label, route)) in ROUTES.iter().enumerate() {
        let can_run = !["run", "faults", "textbook"].contains(&folder)
            || (folder, label) == ("run", "interpreted")
            || cfg!(all(target_arch = "x86_64", target_os = "linux"));
        if !can_run || blesses && index > 0 && ROUTES[index - 1].0 == folder {
            continue;
        }
        let entries = fs::read_dir(
            Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("tests/c")
                .join(folder),
        )
        .expect("the folder exists");
        for path in entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "c"))
        {
            let case = Case {
                text: fs::read_to_string(&path).expect("a test is UTF-8"),
                path,
            };
            let name = format!("{folder}/{}::{label}", case.name().display());
            let is_ignored = IGNORED.iter().any(|start| label.starts_with(start));
            let is_native_only = label == "interpreted" && case.text.contains(NATIVE_ONLY);
            let is_foreign = label.starts_with("aarch64") && case.text.contains(X86_64_ONLY);
            if is_native_only || is_foreign || !case.suits_this_processor() {
                continue;
            }
            trials.push(
                Trial::test(name, move || case.test(route, blesses)).with_ignored_flag(is_ignored),
            );
        }
    }
    trials.sort_by(|left, right| left.name().cmp(right.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
