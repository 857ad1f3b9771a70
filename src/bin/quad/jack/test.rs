//! `quad test`

use std::path::{Path, PathBuf};

use quad_base::{Span, counted};
use quad_hack::input;
use quad_hack::script::{self, Report};
use quad_inspect::jack::{Loader, TestResults};

use super::{Done, Job, misuse};
use crate::cli::Test;
use crate::outcome::Status;

pub(super) fn test(job: &mut Job, arguments: &Test) -> Done {
    let scripts = gather(job, &arguments.scripts)?;
    if arguments.vcd.is_some() && scripts.len() > 1 {
        return misuse("'--vcd' records one script, so name only one");
    }
    let mut results = TestResults::default();
    let mut failed = 0;
    for path in &scripts {
        let report = run_script(job, path, arguments.vcd.as_deref());
        if !report.has_passed {
            failed += 1;
        }
        if arguments.json {
            results.add(path, &report, &job.session);
        } else {
            print_report(job, path, &report)?;
        }
        job.restart();
    }
    if arguments.json {
        job.print(&results.to_json())?;
    } else if scripts.len() > 1 {
        let passed = scripts.len() - failed;
        job.print(&format!("{passed} passed, {failed} failed\n"))?;
    }
    if failed > 0 {
        return Ok(Status::ERRORS);
    }
    Ok(Status::SUCCESS)
}

fn gather(job: &mut Job, paths: &[PathBuf]) -> Done<Vec<PathBuf>> {
    let mut scripts = Vec::new();
    for path in paths {
        let before = scripts.len();
        if path.is_dir() {
            find_scripts(path, &mut scripts);
        } else if input::extension(path) == "tst" || !path.exists() {
            scripts.push(path.clone());
        } else {
            return misuse(format!(
                "'{}' is not a .tst file or a folder",
                path.display()
            ));
        }
        if scripts.len() == before {
            return job.fail(format!("there is no .tst file under '{}'", path.display()));
        }
    }
    Ok(scripts)
}

/// Does not follow links to folders, which may form a loop.
fn find_scripts(folder: &Path, scripts: &mut Vec<PathBuf>) {
    let mut entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().collect();
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(|entry| entry.file_name());
    for entry in entries {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            find_scripts(&entry.path(), scripts);
        } else if input::extension(&entry.path()) == "tst" {
            scripts.push(entry.path());
        }
    }
}

/// Also writes the files that it makes. A script fails if one of those cannot be written.
fn run_script(job: &mut Job, path: &Path, vcd: Option<&Path>) -> Report {
    let Ok(file) = job.read(path) else {
        return Report::default();
    };
    let folder = match path.parent() {
        Some(folder) if folder != Path::new("") => folder,
        _ => Path::new("."),
    };
    let loader = Loader {
        dialect: job.dialect,
        records_waveform: vcd.is_some(),
    };
    let mut report = script::run(&mut job.session, file, folder, &loader);
    if let Some((path, text)) = &report.output {
        report.has_passed &= job.write(path, text).is_ok();
    }
    match (vcd, &report.waveform) {
        (Some(path), Some(text)) => report.has_passed &= job.write(path, text).is_ok(),
        (Some(_), None) if report.has_passed => {
            let message = "'--vcd' records a chip's pins, but this script loads no chip";
            job.session.error(Span::default(), message);
            report.has_passed = false;
        }
        _ => {}
    }
    report
}

fn print_report(job: &mut Job, path: &Path, report: &Report) -> Done<()> {
    for message in &report.messages {
        job.print(&format!("{}\n", message.replace(char::is_control, " ")))?;
    }
    job.print_diagnostics();
    let path = path.display();
    job.print(&match report.matched_rows {
        _ if !report.has_passed => format!("FAILED {path}\n"),
        0 => format!("ran {path}, with nothing to compare\n"),
        rows => format!("passed {path} ({})\n", counted(rows, "row")),
    })
}
