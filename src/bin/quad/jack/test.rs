//! `quad test`

use std::path::{Path, PathBuf};

use quad_base::{Session, counted};
use quad_hack::input;
use quad_hack::script::{self, Verdict};
use quad_jack::load_program;

use super::{Done, Job, misuse};
use crate::outcome::Status;

pub(super) fn test(job: &mut Job, paths: &[PathBuf]) -> Done {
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
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    for path in &scripts {
        let (count, word, detail) = match run_script(job, path)? {
            Verdict::Passed(0) => (&mut passed, "ran", ", with nothing to compare".into()),
            Verdict::Passed(rows) => (
                &mut passed,
                "passed",
                format!(" ({})", counted(rows, "row")),
            ),
            Verdict::Failed => (&mut failed, "FAILED", String::new()),
            Verdict::Hardware if paths.contains(path) => {
                let advice = "Quad does not run those, so use the course's hardware simulator";
                let _ = job.fail::<()>(format!(
                    "'{}' is a hardware (HDL) script; {advice}",
                    path.display()
                ));
                (&mut failed, "FAILED", String::new())
            }
            Verdict::Hardware => (
                &mut skipped,
                "skipped",
                ": Quad does not run hardware (HDL) scripts".into(),
            ),
        };
        *count += 1;
        job.print_diagnostics();
        job.print(&format!("{word} {}{detail}\n", path.display()))?;
        job.restart();
    }
    if scripts.len() > 1 {
        let skipped = if skipped > 0 {
            format!(", {skipped} skipped")
        } else {
            String::new()
        };
        job.print(&format!("{passed} passed, {failed} failed{skipped}\n"))?;
    }
    Ok(if failed == 0 && passed > 0 {
        Status::SUCCESS
    } else {
        Status::ERRORS
    })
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

fn run_script(job: &mut Job, path: &Path) -> Done<Verdict> {
    let Ok(file) = job.read(path) else {
        return Ok(Verdict::Failed);
    };
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let dialect = job.dialect;
    let loader = |session: &mut Session, path: &Path| load_program(session, path, dialect);
    let report = script::run(&mut job.session, file, folder, &loader);
    for message in &report.messages {
        job.print(&format!("{}\n", message.replace(char::is_control, " ")))?;
    }
    let written = report
        .output
        .map_or(Ok(()), |(path, text)| job.write(&path, text));
    Ok(if written.is_ok() {
        report.verdict
    } else {
        Verdict::Failed
    })
}
