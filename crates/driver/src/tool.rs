//! Runs the system's assembler and linker.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use quad_base::os_text;

use crate::{Error, Language, Options, toolchain};

/// What a program printed, and whether it succeeded.
#[derive(Default)]
pub struct Finished {
    pub is_success: bool,
    pub complaint: String,
}

pub fn assembler_command(
    input: &Path,
    language: Language,
    output: &Path,
    options: &Options,
) -> Command {
    let mut command = Command::new(toolchain::program("as", options));
    for folder in &options.preprocessor.search_path.user {
        command.arg("-I").arg(folder);
    }
    if options.debug.is_on && language.is_assembly() {
        command.arg(format!("--gdwarf-{}", options.debug.version()));
        for (old, new) in &options.debug.prefix_map.pairs {
            command.arg(os_text::to_os(&format!("--debug-prefix-map={old}={new}")));
        }
    }
    if let Some(method) = options.debug.compression {
        command.arg(format!("--compress-debug-sections={method}"));
    }
    let processor = match options.narrow_mode {
        Some(_) => &["--32"],
        None => toolchain::Names::of(options.codegen.target).assembler_flags,
    };
    command
        .args(processor)
        .args(&options.assembler_model)
        .args(&options.assembler_arguments)
        .arg("-o")
        .arg(output)
        .arg(input);
    command
}

pub fn run(mut command: Command, out: &mut dyn Write) -> Result<Finished, Error> {
    let program = Path::new(command.get_program()).to_owned();
    match command.stdin(Stdio::null()).output() {
        Ok(output) => {
            let _ = out.write_all(&output.stdout);
            Ok(Finished {
                is_success: output.status.success(),
                complaint: os_text::from_bytes(&output.stderr),
            })
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let package = toolchain::package_of(&program);
            let error = Error::new(format!("cannot find the program '{}'", program.display()));
            Err(error.with_help(format!("install the package {package}")))
        }
        Err(error) => Err(Error::io("run", &program, &error)),
    }
}

/// The command as a line that a shell would read back.
pub fn describe(command: &Command) -> String {
    let is_plain =
        |character: char| character.is_alphanumeric() || "_-+=/.,:@%".contains(character);
    let mut line = String::new();
    for word in std::iter::once(command.get_program()).chain(command.get_args()) {
        let word = os_text::from_os(word);
        if !word.is_empty() && word.chars().all(is_plain) {
            line += &format!(" {word}");
        } else {
            line += &format!(" '{}'", word.replace('\'', r"'\''"));
        }
    }
    line + "\n"
}
