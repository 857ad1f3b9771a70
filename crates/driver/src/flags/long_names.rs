//! The names with two dashes that gcc has for its usual flags.

/// The value of these follows an `=`, or is the next argument.
const WITH_VALUE: &[(&str, &str)] = &[
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
    ("--imacros", "-imacros"),
    ("--include", "-include"),
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--language", "-x"),
    ("--library-directory", "-L"),
    ("--output", "-o"),
    ("--for-assembler", "-Xassembler"),
    ("--for-linker", "-Xlinker"),
    ("--entry", "-e"),
    ("--force-link", "-u"),
    ("--prefix", "-B"),
    ("--specs", "-specs"),
];

/// What follows the `=` of these is joined to the short name.
const WITH_SUFFIX: &[(&str, &str)] = &[("--debug", "-g"), ("--optimize", "-O"), ("--std", "-std=")];

const ALONE: &[(&str, &str)] = &[
    ("--all-warnings", "-Wall"),
    ("--ansi", "-ansi"),
    ("--assemble", "-S"),
    ("--comments", "-C"),
    ("--compile", "-c"),
    ("--dependencies", "-M"),
    ("--extra-warnings", "-Wextra"),
    ("--no-line-commands", "-P"),
    ("--no-standard-includes", "-nostdinc"),
    ("--no-standard-libraries", "-nostdlib"),
    ("--no-warnings", "-w"),
    ("--pedantic", "-pedantic"),
    ("--pedantic-errors", "-pedantic-errors"),
    ("--pie", "-pie"),
    ("--pipe", "-pipe"),
    ("--preprocess", "-E"),
    ("--save-temps", "-save-temps"),
    ("--shared", "-shared"),
    ("--static", "-static"),
    ("--static-pie", "-static-pie"),
    ("--trace-includes", "-H"),
    ("--trigraphs", "-trigraphs"),
    ("--user-dependencies", "-MM"),
    ("--verbose", "-v"),
    ("--write-dependencies", "-MD"),
    ("--write-user-dependencies", "-MMD"),
];

/// Any other name is that of a flag from one of these families: `--warn-all` is `-Wall`, and `--pic` is `-fpic`.
const FAMILIES: &[(&str, &str)] = &[
    ("--machine-", "-m"),
    ("--machine=", "-m"),
    ("--warn-", "-W"),
    ("--", "-f"),
];

/// The arguments that `flag` stands for. If it lacks its value, the short name takes the next argument.
pub fn shortened(flag: &str) -> Option<Vec<String>> {
    let (name, value) = match flag.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (flag, None),
    };
    if let Some(short) = find(WITH_SUFFIX, name) {
        return Some(vec![format!("{short}{}", value.unwrap_or_default())]);
    }
    if let Some(short) = find(WITH_VALUE, name) {
        let mut words = vec![short.to_owned()];
        words.extend(value.map(str::to_owned));
        return Some(words);
    }
    Some(vec![find(ALONE, flag)?.to_owned()])
}

pub fn in_family(flag: &str) -> Option<String> {
    let (prefix, short) = FAMILIES.iter().find(|row| flag.starts_with(row.0))?;
    Some(format!("{short}{}", &flag[prefix.len()..]))
}

fn find(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    let &(_, short) = table.iter().find(|row| row.0 == name)?;
    Some(short)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;

    #[test]
    fn each_short_name_is_a_flag() {
        for &(name, _) in ALONE {
            assert!(Options::parse([name]).is_ok(), "{name}");
        }
        for &(name, _) in WITH_VALUE.iter().filter(|row| row.0 != "--specs") {
            assert!(Options::parse([name, "c"]).is_ok(), "{name}");
            assert!(Options::parse([name]).is_err(), "{name}");
        }
    }
}
