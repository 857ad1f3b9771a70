//! Runs the cases in `tests/jack` through `quad`. `QUAD_BLESS=1` rewrites what they expect.
//!
//! A case is one file. `--- NAME` starts a file in an empty folder. `$ quad ARGUMENTS [< FILE]` runs there, and
//! `$ cat FILE` shows a file. Under each command stand its output, its messages, and its exit status if that is not 0.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/jack");
    let mut paths: Vec<_> = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let trials = paths.into_iter().map(|path| {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        Trial::test(name, move || check(&path))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn check(path: &Path) -> Result<(), Failed> {
    let expected = fs::read_to_string(path)?.replace("\r\n", "\n");
    let actual = replay(&expected, tempfile::tempdir()?.path())?;
    if plain(&actual) == plain(&expected) {
        return Ok(());
    }
    if std::env::var_os("QUAD_BLESS").is_some() {
        return Ok(fs::write(path, actual)?);
    }
    let same = actual
        .lines()
        .zip(expected.lines())
        .take_while(|(actual, expected)| plain(actual) == plain(expected))
        .count();
    let rest: Vec<_> = actual.lines().skip(same).take(20).collect();
    Err(format!(
        "{}:{}: from here on, it is\n{}",
        path.display(),
        same + 1,
        rest.join("\n")
    )
    .into())
}

/// Windows joins the parts of a path with backslashes, which JSON doubles.
fn plain(text: &str) -> String {
    if cfg!(windows) {
        text.replace("\\\\", "/").replace('\\', "/")
    } else {
        text.into()
    }
}

/// The case, with what its commands print today.
fn replay(case: &str, folder: &Path) -> Result<String, Failed> {
    let lines: Vec<_> = case.split_inclusive('\n').collect();
    let mut replayed = String::new();
    for section in lines.chunk_by(|_, next| !next.starts_with("--- ") && !next.starts_with("$ ")) {
        let (heading, body) = (section[0], section[1..].concat());
        let body = match heading.split_whitespace().collect::<Vec<_>>()[..] {
            ["---", name] => {
                let path = folder.join(name);
                fs::create_dir_all(path.parent().unwrap())?;
                fs::write(path, &body)?;
                body
            }
            ["$", "cat", name] => {
                fs::read_to_string(folder.join(name)).unwrap_or("(no such file)\n".into())
            }
            ["$", "quad", ref arguments @ .., "<", name] => {
                quad(folder, arguments, File::open(folder.join(name))?)?
            }
            ["$", "quad", ref arguments @ ..] => quad(folder, arguments, Stdio::null())?,
            ["$", ..] => return Err(format!("unknown command: {heading}").into()),
            _ => body,
        };
        replayed.extend([heading, &body]);
    }
    Ok(replayed)
}

/// An argument that starts with `examples/` names one of the project's examples.
fn quad(folder: &Path, arguments: &[&str], input: impl Into<Stdio>) -> Result<String, Failed> {
    let root = |argument: &str| {
        Path::new(if argument.starts_with("examples/") {
            env!("CARGO_MANIFEST_DIR")
        } else {
            ""
        })
    };
    let arguments = arguments
        .iter()
        .map(|argument| root(argument).join(argument));
    let output = Command::new(env!("CARGO_BIN_EXE_quad"))
        .args(arguments)
        .current_dir(folder)
        .stdin(input)
        .output()?;
    let status = match output.status.code().ok_or("quad was ended by a signal")? {
        0 => String::new(),
        code => format!("[exit {code}]\n"),
    };
    Ok(String::from_utf8([output.stdout, output.stderr].concat())? + &status)
}
