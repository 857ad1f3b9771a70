//! The command line, apart from the gcc-style flags.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::outcome::Failure;
use clap::{Args, Parser, Subcommand, ValueEnum};
use quad_fault::Kind;
use quad_inspect::{Moment, View};

const AFTER_HELP: &str = "\
Compiler flags may stand before or after the files:
  -O              Optimise
  -w, -W...       Silence or choose warnings; -Werror makes them fatal
  -I -D -U -l -L -f... -std= -pthread -x -shared -static --target=
                  As for gcc (C only)

Examples:
  quad run list.c main.c -lm -- input.txt
  quad run --native hello.c
  quad run -e 'a = 3; a * a'
  quad run --vm --max-steps 1000000 hello.c
  quad debug list.c
  quad show ir -O2 --function main hello.c
  quad explain --run list.c -o list.html
  quad run Pong
  quad build Pong -O --emit hack
  quad show vm Main.jack
  quad test projects/08
  quad show chip ALU.hdl
  quad run Pong -O --chips projects/05";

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
    /// Step through a program, forwards and backwards
    Debug(Debug),
    /// Compile a program, and write the result
    Build(Build),
    /// Print errors and warnings, and write nothing
    Check(Check),
    /// Print one stage of the compiler's work
    Show(Show),
    /// Write a page that shows every stage beside the source
    Explain(Explain),
    /// Run nand2tetris test scripts
    Test(Test),
    /// Print the script that completes quad's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

impl Command {
    pub fn sources(&self) -> Option<&Sources> {
        match self {
            Command::Run(Run { sources, .. })
            | Command::Debug(Debug { sources, .. })
            | Command::Build(Build { sources, .. })
            | Command::Check(Check { sources, .. })
            | Command::Show(Show { sources, .. })
            | Command::Explain(Explain { sources, .. }) => Some(sources),
            Command::Test(_) | Command::Completions { .. } | Command::Man => None,
        }
    }

    pub fn files(&self) -> &[PathBuf] {
        self.sources().map_or(&[], |sources| &sources.files)
    }

    pub fn is_textbook(&self) -> bool {
        matches!(
            self,
            Command::Build(Build { textbook: true, .. })
                | Command::Show(Show { textbook: true, .. })
                | Command::Explain(Explain { textbook: true, .. })
        )
    }

    pub fn snippet(&self) -> Option<&str> {
        self.sources()?.snippet.as_deref()
    }
}

#[derive(Args)]
pub struct Sources {
    /// Source files, or a folder of them
    #[arg(required_unless_present = "snippet")]
    pub files: Vec<PathBuf>,
    /// C statements in place of a file: the body of main, whose final expression is printed
    #[arg(short = 'e', value_name = "CODE", allow_hyphen_values = true)]
    pub snippet: Option<String>,
    #[command(flatten)]
    pub dialect: JackDialect,
}

impl Sources {
    /// What products are named after.
    pub fn first(&self) -> &Path {
        match self.files.first() {
            Some(file) if self.snippet.is_none() => file,
            _ => Path::new("snippet"),
        }
    }
}

#[derive(Args, Clone, Copy, Default)]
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
    /// Run on the Computer.hdl in this folder
    #[arg(long, value_name = "FOLDER", help_heading = "Jack")]
    pub chips: Option<PathBuf>,
    /// Run the Hack CPU in step with the chips, and stop at the first pin that differs
    #[arg(long, requires = "chips", help_heading = "Jack")]
    pub compare: bool,
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|factor| (1e-6..=1e6).contains(factor))
        .ok_or("expected a number from 0.000001 to 1000000")
}

#[derive(Args)]
pub struct Checking {
    /// Do not stop at faults of this kind, such as leak or use-after-free
    #[arg(
        long,
        value_name = "KIND",
        value_delimiter = ',',
        conflicts_with = "native"
    )]
    pub allow: Vec<String>,
    /// End standard error with one line of JSON that says how the run ended
    #[arg(long, conflicts_with = "native", help_heading = "C")]
    pub json: bool,
}

impl Checking {
    pub fn allowed(&self) -> Result<Vec<Kind>, Failure> {
        let kind = |name: &String| {
            Kind::named(name).ok_or_else(|| {
                let names = Vec::from_iter(Kind::ALL.iter().map(|kind| kind.name()));
                Failure::usage(format!(
                    "'{name}' is no kind of fault; the kinds are {}",
                    names.join(" ")
                ))
            })
        };
        self.allow.iter().map(kind).collect()
    }
}

/// Each of these implies the VM.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "C in the VM")]
pub struct Confinement {
    /// Let the program use the files under this folder
    #[arg(long, value_name = "FOLDER")]
    pub dir: Vec<PathBuf>,
    /// Stop when the variables and the heap need more, such as 64M, with exit status 123
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    pub max_memory: Option<u64>,
    /// Stop when the program has written more, such as 10K, with exit status 122
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    pub max_output: Option<u64>,
    /// Use a clock that repeats, and so make srand(time(NULL)) repeat
    #[arg(long, value_name = "N")]
    pub seed: Option<u32>,
}

fn bytes(text: &str) -> Result<u64, &'static str> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = ["", "K", "M", "G"]
        .iter()
        .position(|unit| unit.eq_ignore_ascii_case(&text[digits.len()..]));
    let count = digits.parse::<u64>().ok().zip(unit);
    count
        .and_then(|(count, unit)| count.checked_mul(1 << (10 * unit)))
        .ok_or("expected a number of bytes, which may end with K, M or G")
}

impl Run {
    /// Whether the user has asked for the VM, or for something that only it can do.
    pub fn asks_for_vm(&self) -> bool {
        self.vm || self.confinement != Confinement::default()
    }
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub sources: Sources,
    /// Run machine code, without checks (C only)
    #[arg(long)]
    pub native: bool,
    /// Run in the portable VM, which the program cannot leave (C only)
    #[arg(long, conflicts_with = "native")]
    pub vm: bool,
    /// Stop after N steps, with exit status 124
    #[arg(long, value_name = "N")]
    pub max_steps: Option<u64>,
    /// Print each step to standard error
    #[arg(long)]
    pub trace: bool,
    #[command(flatten)]
    pub checking: Checking,
    #[command(flatten)]
    pub emulation: Emulation,
    /// The program's arguments (C only)
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
    #[command(flatten)]
    pub confinement: Confinement,
}

#[derive(Args)]
pub struct Debug {
    #[command(flatten)]
    pub sources: Sources,
    /// What the program reads, or what is typed on its keyboard
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// The program's arguments (C only)
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
    #[command(flatten)]
    pub confinement: Confinement,
}

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    pub sources: Sources,
    /// Make the plain stack-machine code of a compiler book (C only)
    #[arg(long)]
    pub textbook: bool,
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
    /// Make the plain stack-machine code of a compiler book (C only)
    #[arg(long)]
    pub textbook: bool,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Also what system headers contribute, or for Jack the OS
    #[arg(long)]
    pub headers: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// For ir, before the first run of a pass; for asm, 'allocation'
    #[arg(long, value_name = "PASS", conflicts_with = "after")]
    pub before: Option<String>,
    /// For ir, after the last run of a pass
    #[arg(long, value_name = "PASS")]
    pub after: Option<String>,
    /// For ir, the table of (operation, argument, argument, result); for chip, only the truth table
    #[arg(long)]
    pub table: bool,
}

impl Show {
    /// What is wrong with the combination of options, if anything.
    pub fn misuse(&self) -> Option<&'static str> {
        match (self.stage, self.before.as_deref()) {
            (stage, before) if self.textbook && (stage != Stage::Asm || before.is_some()) => {
                Some("'--textbook' is for the stage asm, without '--before'")
            }
            (Stage::Ir, _) => None,
            _ if self.table && self.stage != Stage::Chip => {
                Some("'--table' is for the stages ir and chip")
            }
            _ if self.after.is_some() => Some("'--after' is for the stage ir"),
            (Stage::Asm, Some("allocation")) | (_, None) => None,
            _ => Some("'--before' takes a pass for the stage ir, and 'allocation' for asm"),
        }
    }

    pub fn view(&self) -> View {
        let moment = match (&self.before, &self.after) {
            (Some(pass), _) => Some(Moment::Before(pass.clone())),
            (None, Some(pass)) => Some(Moment::After(pass.clone())),
            (None, None) => None,
        };
        View {
            function: self.function.clone(),
            includes_system: self.headers,
            is_before_allocation: self.stage == Stage::Asm && moment.is_some(),
            moment,
            is_table: self.table,
        }
    }
}

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    pub sources: Sources,
    /// Make the plain stack-machine code of a compiler book (C only)
    #[arg(long)]
    pub textbook: bool,
    /// Where to write the page; by default it is named after the first file
    #[arg(short, value_name = "PAGE")]
    pub output: Option<PathBuf>,
    /// Record a run in the VM, to step through (C only)
    #[arg(long)]
    pub run: bool,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS", requires = "run")]
    pub arguments: Vec<OsString>,
}

impl Explain {
    pub fn output_path(&self) -> PathBuf {
        let name = || {
            std::path::absolute(self.sources.first())
                .ok()?
                .file_stem()
                .map(PathBuf::from)
        };
        self.output
            .clone()
            .unwrap_or_else(|| name().unwrap_or("page".into()).with_added_extension("html"))
    }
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
    /// The checking VM's data and instructions (C)
    Bytecode,
    /// Stack frames (C)
    Frame,
    /// Assembly
    Asm,
    /// VM code (Jack)
    Vm,
    /// Hack assembly, with addresses and machine code (Jack)
    Hack,
    /// A chip's parts, Nands, longest path and truth table (HDL)
    Chip,
}

impl From<Stage> for quad_inspect::Stage {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::Tokens => Self::Tokens,
            Stage::Ast => Self::Ast,
            Stage::Symbols => Self::Symbols,
            Stage::Ir => Self::Ir,
            Stage::Bytecode => Self::Bytecode,
            Stage::Frame => Self::Frame,
            Stage::Asm => Self::Asm,
            Stage::Vm => Self::Vm,
            Stage::Hack => Self::Hack,
            Stage::Chip => Self::Chip,
        }
    }
}

#[derive(Args)]
pub struct Test {
    /// .tst files, or folders to search for them
    #[arg(required = true)]
    pub scripts: Vec<PathBuf>,
    /// Print the results as JSON, for graders
    #[arg(long)]
    pub json: bool,
    /// Write the waveforms of the chip's pins, as a VCD file
    #[arg(long, value_name = "FILE")]
    pub vcd: Option<PathBuf>,
    #[command(flatten)]
    pub dialect: JackDialect,
}
