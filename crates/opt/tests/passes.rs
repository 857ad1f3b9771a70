//! Runs the files in `passes`. Each names its passes on its first line, and ends with the functions that they should
//! give. With `QUAD_BLESS=1`, that ending is rewritten.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use quad_base::{FileOrigin, Session, Style, Text};
use quad_opt::{Options, PASSES, Pass};

const MARKER: &str = "# Expected:\n";

fn passes(source: &str) -> Result<Vec<Pass>, Failed> {
    let names = source
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("# passes:"))
        .ok_or("no passes are named")?;
    let find = |name| {
        PASSES
            .iter()
            .copied()
            .find(|pass| pass.name == name)
            .ok_or(format!("no pass '{name}'").into())
    };
    names.split_whitespace().map(find).collect()
}

fn check(path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?.replace("\r\n", "\n");
    let (source, expected) = text.split_once(MARKER).unwrap_or((&text, ""));
    let mut session = Session::default();
    let bytes = Text::new(source.as_bytes().to_vec().into());
    let file = session
        .sources
        .add_file("test.ir".into(), bytes, FileOrigin::default())
        .ok_or("too large")?;
    let mut program = quad_ir::text::parse(file, &mut session)
        .ok_or_else(|| session.render_diagnostics(Style::Plain))?;
    quad_opt::run_passes(
        &mut program,
        &Options {
            verifies: true,
            ..Options::default()
        },
        &passes(source)?,
    );

    let print = |function| quad_ir::text::print_function(function, &program.module, &session.names);
    let actual = Vec::from_iter(program.functions.iter().map(print)).join("\n");
    if std::env::var_os("QUAD_BLESS").is_some() {
        fs::write(path, format!("{}\n\n{MARKER}{actual}", source.trim_end()))?;
    } else if actual != expected {
        return Err(format!("expected:\n{expected}but got:\n{actual}").into());
    }
    Ok(())
}

fn check_coverage(paths: &[PathBuf]) -> Result<(), Failed> {
    let is_tested = |pass: &&Pass| {
        paths
            .iter()
            .any(|path| path.file_stem().is_some_and(|stem| stem == pass.name))
    };
    PASSES
        .iter()
        .find(|pass| !is_tested(pass))
        .map_or(Ok(()), |pass| {
            Err(format!("there is no {}.ir", pass.name).into())
        })
}

fn main() -> ExitCode {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    let mut paths = Vec::from_iter(
        folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    );
    paths.sort();
    let trial = |path: PathBuf| {
        Trial::test(
            path.file_name().unwrap().to_string_lossy().into_owned(),
            move || check(&path),
        )
    };
    let mut trials = Vec::from_iter(paths.iter().cloned().map(trial));
    trials.push(Trial::test("every pass has a file", move || {
        check_coverage(&paths)
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
