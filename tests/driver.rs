//! Runs the shell scripts under `tests/driver`, which use `quadcc` as builds do. Each starts in an empty folder, with
//! the functions of `prelude.sh`, and fails at the first command that does.
//!
//! Those in `tools` need more than a C toolchain, and run only with `--ignored`.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

fn run(root: &Path, script: &Path) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let output = Command::new("sh")
        .args(["-euc", r#". "$0"; set -x; . "$1""#])
        .args([&root.join("prelude.sh"), script])
        .envs([
            ("CC", env!("CARGO_BIN_EXE_quadcc")),
            ("QUAD", env!("CARGO_BIN_EXE_quad")),
            ("LC_ALL", "C"),
        ])
        .env("TESTS", root.join(".."))
        .env("XDG_CACHE_HOME", folder.path().join("cache"))
        .current_dir(folder.path())
        .output()?;
    let trace = String::from_utf8_lossy(&output.stderr);
    let lines = Vec::from_iter(trace.lines());
    if output.status.success() {
        Ok(())
    } else {
        Err(lines[lines.len().saturating_sub(30)..].join("\n").into())
    }
}

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/driver");
    let mut trials = Vec::new();
    for folder in ["plain", "tools"]
        .into_iter()
        .filter(|_| cfg!(all(target_arch = "x86_64", target_os = "linux")))
    {
        for entry in fs::read_dir(root.join(folder))
            .expect("the folder exists")
            .flatten()
        {
            let (name, root) = (
                format!("{folder}/{}", entry.file_name().display()),
                root.clone(),
            );
            trials.push(
                Trial::test(name, move || run(&root, &entry.path()))
                    .with_ignored_flag(folder == "tools"),
            );
        }
    }
    trials.sort_by(|left, right| left.name().cmp(right.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
