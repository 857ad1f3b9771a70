//! Tells a program's language from its files.

use std::path::{Path, PathBuf};

use quad_base::text::describe_io_error;

use crate::outcome::Failure;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    /// Jack and all that lies below it: VM code, Hack assembly and machine code, chips, and test scripts.
    Jack,
}

const C_EXTENSIONS: &[&str] = &["c", "h", "i", "s", "o", "a", "so", "ir"];
const JACK_EXTENSIONS: &[&str] = &["jack", "vm", "asm", "hack", "hdl", "tst"];

impl Language {
    pub fn of(files: &[PathBuf]) -> Result<Language, Failure> {
        let languages = files
            .iter()
            .map(|file| Self::of_path(file))
            .collect::<Result<Vec<_>, _>>()?;
        match languages.split_first() {
            Some((&first, rest)) if rest.iter().all(|&other| other == first) => Ok(first),
            _ => Err(Failure::usage(
                "give either C files or Jack files, not both",
            )),
        }
    }

    fn of_path(path: &Path) -> Result<Language, Failure> {
        let unreadable = |error| {
            Failure::input(format!(
                "cannot read '{}': {}",
                path.display(),
                describe_io_error(&error)
            ))
        };
        if !path.metadata().map_err(unreadable)?.is_dir() {
            return Self::of_extension(path).ok_or_else(|| {
                let known = ".c, .jack, .vm, .asm, .hack, .hdl or .tst";
                Failure::input(format!(
                    "cannot tell the language of '{}': its name should end in {known}",
                    path.display()
                ))
            });
        }
        let entries = path.read_dir().map_err(unreadable)?;
        let found: Vec<_> = entries
            .flatten()
            .filter_map(|entry| Self::of_extension(&entry.path()))
            .collect();
        let is_c = found.contains(&Language::C) && !found.contains(&Language::Jack);
        Ok(if is_c { Language::C } else { Language::Jack })
    }

    fn of_extension(path: &Path) -> Option<Language> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        if C_EXTENSIONS.contains(&&*extension) {
            Some(Language::C)
        } else if JACK_EXTENSIONS.contains(&&*extension) {
            Some(Language::Jack)
        } else {
            None
        }
    }
}
