//! `--compile-commands`: keeps a JSON compilation database, from which editors learn each file's flags.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use quad_base::os_text;
use serde_json::{Value, json};

use crate::{Error, Goal, Interrupts, Options, Source};

/// Adds an entry for each of `sources`, in place of any older one for the same source and output.
pub fn record(
    file: &Path,
    sources: &[&Source],
    options: &Options,
    interrupts: &Interrupts,
) -> Result<(), Error> {
    let sources = Vec::from_iter(sources.iter().filter(|source| source.path.is_file()));
    if options.goal < Goal::Checked || sources.is_empty() {
        return Ok(());
    }
    let absolute = std::path::absolute(file).map_err(|error| Error::io("write", file, &error))?;
    // Several compilers may run at once. The file is replaced as a whole, so the lock is on its folder.
    let folder = File::open(absolute.parent().unwrap_or(&absolute));
    let lock = folder.and_then(|folder| folder.lock().map(|()| folder));
    let _lock = lock.map_err(|error| Error::io("write", file, &error))?;

    let mut entries = read(file)?;
    let directory = os_text::from_os(std::env::current_dir().unwrap_or_default());
    let mut arguments = vec!["quadcc".to_owned()];
    arguments.extend(options.arguments.iter().map(os_text::from_os));
    arguments.retain(|argument| !argument.starts_with("--compile-commands"));
    for source in sources {
        let mut entry = json!({ "directory": directory, "file": os_text::from_os(&source.path), "arguments": arguments });
        if let Some(output) = &options.output {
            entry["output"] = os_text::from_os(output).into();
        }
        entries.retain(|old| {
            ["directory", "file", "output"]
                .iter()
                .any(|key| old[key] != entry[key])
        });
        entries.push(entry);
    }
    let lines = Vec::from_iter(entries.iter().map(Value::to_string));
    interrupts.write(file, format!("[\n{}\n]\n", lines.join(",\n")).as_bytes())
}

fn read(file: &Path) -> Result<Vec<Value>, Error> {
    let bytes = match fs::read(file) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        Err(error) => return Err(Error::io("read", file, &error)),
    };
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    if text.trim_ascii().is_empty() {
        return Ok(Vec::new());
    }
    serde_json::from_slice(text).map_err(|error| {
        Error::new(format!(
            "'{}' is not a list of commands in JSON: {error}",
            os_text::from_os(file)
        ))
    })
}
