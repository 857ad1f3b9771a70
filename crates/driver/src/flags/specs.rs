//! `-specs=FILE`: flags that a distribution adds, depending on those that are given.
//!
//! ```text
//! *self_spec:
//! + %{!static:%{!shared:-pie}}        adds -pie, unless -static or -shared is there
//! ```
//!
//! In gcc these files can rewrite every command that its driver runs. Quad runs no such commands, so it obeys only the
//! entries that add flags, and refuses the rest.

use std::path::Path;

use quad_base::text::source_text;
use quad_base::{Files, os_text};

use super::is_match;
use crate::Error;

const MOST_BYTES: u64 = 1 << 20;
const DEEPEST: usize = 100;

/// The entries whose words are flags of the compiler.
const FOR_COMPILER: &[&str] = &["self_spec", "cc1", "cc1_options", "cpp", "cpp_options"];

/// The flags that the file adds. `given` are the command line's.
pub fn read(path: &Path, given: &[String]) -> Result<Vec<String>, Error> {
    let text = Files::default()
        .read(path, MOST_BYTES)
        .and_then(source_text);
    let text = os_text::from_bytes(&text.map_err(|error| Error::io("read", path, &error))?);
    flags(text.trim_start_matches('\u{feff}'), given)
        .map_err(|problem| Error::new(format!("in '{}': {problem}", os_text::from_os(path))))
}

fn flags(text: &str, given: &[String]) -> Result<Vec<String>, String> {
    let mut flags = Vec::new();
    let mut lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('#'));
    while let Some(heading) = lines.find(|line| !line.is_empty()) {
        let Some(name) = heading
            .strip_prefix('*')
            .and_then(|rest| rest.strip_suffix(':'))
        else {
            return Err(format!(
                "'{}' is not supported; expected an entry such as '*self_spec:'",
                heading.escape_debug()
            ));
        };
        // An entry ends at a blank line.
        let mut body = String::new();
        for line in lines.by_ref().take_while(|line| !line.is_empty()) {
            body += line.trim_end_matches('\\');
            body.push(' ');
        }
        let added = match body.strip_prefix('+') {
            Some(added) => added,
            // gcc's own is empty, so to replace it is to add to it.
            None if name == "self_spec" => &body,
            None => {
                return Err(format!(
                    "replacing '{name}' is not supported; an entry can only add, with '+'"
                ));
            }
        };
        let mut expanded = String::new();
        expand(added, given, 0, &mut expanded)?;
        for word in expanded.split(SEPARATOR).filter(|word| !word.is_empty()) {
            match name {
                _ if FOR_COMPILER.contains(&name) => {}
                "link" => flags.push("-Xlinker".into()),
                "asm" => flags.push("-Xassembler".into()),
                _ => return Err(format!("the entry '{name}' is not supported")),
            }
            flags.push(word.into());
        }
    }
    Ok(flags)
}

/// Stands between words, so that a variable's value may have spaces.
const SEPARATOR: char = '\0';

fn expand(mut spec: &str, given: &[String], depth: usize, out: &mut String) -> Result<(), String> {
    if depth > DEEPEST {
        return Err(format!("conditions are nested more than {DEEPEST} deep"));
    }
    while let Some(next) = spec.chars().next() {
        if let Some(rest) = spec.strip_prefix("%{") {
            let (inside, after) = enclosed(rest, '{', '}')?;
            choose(inside, given, depth, out)?;
            spec = after;
        } else if let Some(rest) = spec.strip_prefix("%:getenv(") {
            let (inside, after) = enclosed(rest, '(', ')')?;
            let (name, tail) = inside.split_once(' ').unwrap_or((inside, ""));
            let value =
                std::env::var_os(name).ok_or_else(|| format!("the variable {name} is not set"))?;
            *out += &os_text::from_os(value);
            expand(tail.trim(), given, depth + 1, out)?;
            spec = after;
        } else if let Some(after) = spec.strip_prefix("%:find-plugindir()") {
            spec = after;
        } else if next == '%' {
            return Err(format!(
                "'{}' is not supported",
                spec.split(' ').next().unwrap_or(spec)
            ));
        } else {
            let mut rest = spec[next.len_utf8()..].chars();
            match next {
                '\\' => out.extend(rest.next()),
                ' ' | '\t' => out.push(SEPARATOR),
                _ => out.push(next),
            }
            spec = rest.as_str();
        }
    }
    Ok(())
}

/// What comes before the bracket that closes one which is open, and what comes after it.
fn enclosed(text: &str, open: char, close: char) -> Result<(&str, &str), String> {
    match unnested(text, close, open, close) {
        Some(at) => Ok((&text[..at], &text[at + 1..])),
        None => Err(format!("a '{close}' is missing")),
    }
}

/// The first place of `wanted` that is outside any brackets.
fn unnested(text: &str, wanted: char, open: char, close: char) -> Option<usize> {
    let mut depth = 0;
    for (at, next) in text.char_indices() {
        if next == wanted && depth == 0 {
            return Some(at);
        }
        depth += i32::from(next == open) - i32::from(next == close);
    }
    None
}

/// `a|!b:text; c*:text; :text` expands the text of the first arm that has a flag given, or after `!`, not given.
fn choose(mut arms: &str, given: &[String], depth: usize, out: &mut String) -> Result<(), String> {
    let is_given = |pattern: &str| {
        given.iter().any(|flag| {
            flag.strip_prefix('-')
                .is_some_and(|name| is_match(pattern, name))
        })
    };
    let holds = |test: &str| match test.trim().strip_prefix('!') {
        Some(pattern) => !is_given(pattern),
        None => test.trim().is_empty() || is_given(test.trim()),
    };
    while !arms.is_empty() {
        let end = unnested(arms, ';', '{', '}').unwrap_or(arms.len());
        let (tests, text) = match arms[..end].split_once(':') {
            Some((tests, text)) if !tests.contains(['%', '.', ',', '&']) => (tests, text),
            _ => return Err(format!("'%{{{arms}}}' is not supported")),
        };
        if tests.split('|').any(holds) {
            return expand(text, given, depth + 1, out);
        }
        arms = arms.get(end + 1..).unwrap_or_default();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    fn added(text: &str, given: &str) -> Result<String, String> {
        let given = Vec::from_iter(given.split(' ').map(String::from));
        Ok(super::flags(text, &given)?.join(" "))
    }

    #[test]
    fn conditions_look_at_the_given_flags() {
        let text = "*cc1_options:\r\n+ %{!r:%{fpic|fPIC:;O*:-fPIE -g;:-fpie}}\r\n\r\n# note\n*link:\n+ -z \\\n now\n";
        let linked = "-Xlinker -z -Xlinker now";
        assert_eq!(added(text, "-c"), Ok(format!("-fpie {linked}")));
        assert_eq!(added(text, "-O2"), Ok(format!("-fPIE -g {linked}")));
        assert_eq!(added(text, "-fPIC -O2"), Ok(linked.into()));
        assert_eq!(added(text, "-r"), Ok(linked.into()));
    }

    #[test]
    fn what_cannot_be_obeyed_is_refused() {
        for text in [
            "%rename link old",
            "*link:\n-static",
            "*startfile:\n+ a.o",
            "*cc1:\n+ %(other)",
            "*cc1:\n+ %{a:b",
            "*cc1:\n+ %{a}",
        ] {
            assert!(added(text, "-c").is_err(), "{text}");
        }
    }
}
