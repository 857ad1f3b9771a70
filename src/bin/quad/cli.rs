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
  quad run hello.c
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
    Check(Sources),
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
            | Command::Check(sources)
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
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub sources: Sources,
    /// Stop after N steps, with exit status 124
    #[arg(long, value_name = "N")]
    pub max_steps: Option<u64>,
    /// Print each step to standard error
    #[arg(long)]
    pub trace: bool,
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
}
