//! Rules for make that list the files from which an object is made.

use std::path::Path;

use quad_base::os_text;
use quad_c_preprocess::Dependency;

use crate::options::Dependencies;

const LINE_WIDTH: usize = 78;

pub fn rule(
    source: &Path,
    headers: &[Dependency],
    default_target: &Path,
    options: &Dependencies,
) -> String {
    let name = |path: &Path| quote(&os_text::from_os(path.strip_prefix(".").unwrap_or(path)));
    let wanted = headers
        .iter()
        .filter(|header| !(header.is_system && options.omits_system_headers));
    let headers: Vec<String> = wanted.map(|header| name(&header.path)).collect();
    let source = (source != Path::new("-")).then(|| name(source));

    let mut text = if options.targets.is_empty() {
        name(default_target)
    } else {
        options.targets.join(" ")
    };
    text += ":";
    let mut line_start = 0;
    for file in source.iter().chain(&headers) {
        if text.len() - line_start + file.len() >= LINE_WIDTH {
            text += " \\\n";
            line_start = text.len();
        }
        text.extend([" ", file]);
    }
    text += "\n";
    if options.has_phony_targets {
        text.extend(headers.iter().flat_map(|header| [header, ":\n"]));
    }
    text
}

/// `-H`: each header, after a dot for each level of inclusion.
pub fn tree(headers: &[Dependency]) -> String {
    let mut text = String::new();
    for header in headers {
        // No source asks for this one.
        if header.depth > 1 || !header.path.ends_with("stdc-predef.h") {
            text += &format!(
                "{} {}\n",
                ".".repeat(header.depth),
                os_text::from_os(&header.path)
            );
        }
    }
    text
}

/// A file's name as make reads it.
pub fn quote(name: &str) -> String {
    let mut text = String::new();
    for character in name.chars() {
        match character {
            ' ' | '\t' => {
                let backslashes = text.len() - text.trim_end_matches('\\').len();
                text += &"\\".repeat(backslashes + 1);
            }
            '#' | '\n' => text.push('\\'),
            '$' => text.push('$'),
            _ => {}
        }
        text.push(character);
    }
    text
}
