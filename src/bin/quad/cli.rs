//! The command line, apart from the gcc-style flags.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

const AFTER_HELP: &str = "\
Compiler flags may stand before or after the files:
  -O              Optimise
  -w, -W...       Silence or choose warnings; -Werror makes them fatal
  -I -D -U -l -L -f... -std= -pthread
                  As for gcc (C only)

Examples:
  quad run --native hello.c
  quad run Pong
  quad build Pong -O --emit hack
  quad show vm Main.jack
  quad test projects/08";

/// A fast toolchain for C and Jack that shows every stage of its work.
#[derive(Parser)]
#[command(name = "quad", version, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a program
    Run(Run),
    /// Compile a program, and write the result
    Build(Build),
    /// Print errors and warnings, and write nothing
    Check(Check),
    /// Print one stage of the compiler's work
    Show(Show),
    /// Run nand2tetris test scripts
    Test(Test),
}

impl Command {
    pub fn files(&self) -> &[PathBuf] {
        match self {
            Command::Run(Run { sources, .. })
            | Command::Build(Build { sources, .. })
            | Command::Check(Check { sources, .. })
            | Command::Show(Show { sources, .. }) => &sources.files,
            Command::Test(test) => &test.scripts,
        }
    }
}

#[derive(Args)]
pub struct Sources {
    /// Source files, or a folder of them
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub dialect: JackDialect,
}

#[derive(Args, Clone, Copy)]
pub struct JackDialect {
    /// Allow break, continue, else if, for, <= >= !=, 'c', 0xFF, a[i][j] and f().g()
    #[arg(long, help_heading = "Jack")]
    pub extensions: bool,
    /// Give operators the precedence that they have in C
    #[arg(long, help_heading = "Jack")]
    pub precedence: bool,
}

#[derive(Args)]
pub struct Emulation {
    /// Open no screen: print the program's text, type standard input, and skip waits
    #[arg(long, help_heading = "Jack")]
    pub headless: bool,
    /// Press keys as this script says
    #[arg(long, value_name = "FILE", help_heading = "Jack")]
    pub keys: Option<PathBuf>,
    /// Save the final screen, as .png or .pbm
    #[arg(long, value_name = "FILE", help_heading = "Jack")]
    pub screenshot: Option<PathBuf>,
    /// Run this many times as fast as usual, such as 2 or 0.5
    #[arg(long, value_name = "FACTOR", default_value = "1", value_parser = speed, help_heading = "Jack")]
    pub speed: f64,
    /// Print the steps taken in each function to standard error
    #[arg(long, help_heading = "Jack")]
    pub profile: bool,
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|factor| (1e-6..=1e6).contains(factor)).ok_or("expected a number from 0.000001 to 1000000")
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub sources: Sources,
    /// Run machine code (C only)
    #[arg(long)]
    pub native: bool,
    /// Stop after N steps, with exit status 124
    #[arg(long, value_name = "N")]
    pub max_steps: Option<u64>,
    /// Print each step to standard error
    #[arg(long)]
    pub trace: bool,
    #[command(flatten)]
    pub emulation: Emulation,
    /// The program's arguments (C only)
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
}

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    pub sources: Sources,
    /// What to write
    #[arg(long, value_name = "STAGE")]
    pub emit: Option<Product>,
    /// Where to write it
    #[arg(short, value_name = "OUT")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Product {
    /// An executable (C)
    Exe,
    /// An object file (C)
    Obj,
    /// Assembly
    Asm,
    /// Quadruples (C)
    Ir,
    /// The course's token and parse-tree files (Jack)
    Xml,
    /// VM code (Jack)
    Vm,
    /// Hack machine code (Jack)
    Hack,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub sources: Sources,
    /// Print them as JSON, for editors
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Show {
    pub stage: Stage,
    #[command(flatten)]
    pub sources: Sources,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Stage {
    /// Tokens, with their kinds and locations
    Tokens,
    /// The syntax tree
    Ast,
    /// The symbol tables
    Symbols,
    /// Quadruples (C)
    Ir,
    /// Stack frames (C)
    Frame,
    /// Assembly
    Asm,
    /// VM code (Jack)
    Vm,
    /// Hack assembly, with addresses and machine code (Jack)
    Hack,
}

#[derive(Args)]
pub struct Test {
    /// .tst files, or folders to search for them
    #[arg(required = true)]
    pub scripts: Vec<PathBuf>,
    #[command(flatten)]
    pub dialect: JackDialect,
}
