//! Takes gcc-style flags out of the command line. Their spellings (`-Wall`, `-std=c11`, `-O`) do not fit clap.

use std::ffi::OsString;

use quad_base::os_text;

/// Flags whose value is the next argument, if it is not attached.
const WITH_VALUE: &[&str] = &[
    "-I",
    "-D",
    "-U",
    "-l",
    "-L",
    "-x",
    "-include",
    "-isystem",
    "-iquote",
    "-idirafter",
];
/// How the other flags start.
const PREFIXES: &[&str] = &[
    "-O",
    "-w",
    "-W",
    "-f",
    "-g",
    "-m",
    "-std=",
    "-pthread",
    "-pedantic",
    "-shared",
    "-static",
    "--target=",
];
/// Quad's own short options that take a value, which may look like a flag.
const OWN_WITH_VALUE: &[&str] = &["-o", "-e"];

/// Splits `arguments` into those for clap and the compiler's flags. Both keep their order.
pub fn separate(arguments: impl IntoIterator<Item = OsString>) -> (Vec<OsString>, Vec<String>) {
    let mut rest = Vec::new();
    let mut flags = Vec::new();
    let mut arguments = arguments.into_iter();
    while let Some(argument) = arguments.next() {
        let text = os_text::from_os(&argument);
        if WITH_VALUE
            .iter()
            .chain(PREFIXES)
            .any(|start| text.starts_with(start))
        {
            let value = if WITH_VALUE.contains(&&*text) {
                arguments.next()
            } else {
                None
            };
            flags.push(text);
            flags.extend(value.map(os_text::from_os));
            continue;
        }
        rest.push(argument);
        if text == "--" {
            rest.extend(&mut arguments);
        } else if OWN_WITH_VALUE.contains(&&*text) {
            rest.extend(arguments.next());
        }
    }
    (rest, flags)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_found_around_files_but_not_among_the_programs_arguments() {
        let line = "quad run -I inc -DX=1 a.c -O2 -o -Wout -lm -- -Wall";
        let (rest, flags) = separate(line.split(' ').map(OsString::from));
        assert_eq!(rest, ["quad", "run", "a.c", "-o", "-Wout", "--", "-Wall"]);
        assert_eq!(flags, ["-I", "inc", "-DX=1", "-O2", "-lm"]);
    }
}
