//! Compiles C from text.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::NonNull;

use quad_base::{Listing, Loc, Session, os_text};
use quad_codegen::Product;
use quad_driver::{Compilation, Options};
use quad_inspect::c::Shown;
use quad_inspect::{Rows, View};

use crate::{Diagnostic, Error, Output, host};

const NEEDS_ASSEMBLER: &str =
    "this inline assembly needs the system's assembler, which only the command line runs";

/// A set of flags, and of symbols that the host supplies. Each method takes a source's name, for messages, and its text.
#[derive(Debug, Clone)]
pub struct Compiler {
    pub(crate) options: Options,
    symbols: HashMap<String, u64>,
}

/// Code and data in this process's memory. Dropping it runs its destructors and frees that memory.
pub struct Module(host::Module);

/// What happened in a [checked run](Compiler::run_checked).
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct CheckedRun {
    /// The exit status that `quad run` would have: 70 after a fault, and 124 at the limit of steps.
    pub status: i32,
    /// What the program wrote to standard output.
    pub stdout: Vec<u8>,
    /// What it wrote to standard error.
    pub stderr: Vec<u8>,
    /// The kind of the fault, such as `out-of-bounds`.
    pub fault: Option<String>,
    /// Why the program was stopped, or else its leaks.
    pub reports: Vec<Diagnostic>,
}

/// A stage of the work, as `quad show` names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// The tokens.
    Tokens,
    /// The syntax tree.
    Ast,
    /// The symbol tables.
    Symbols,
    /// The quadruples of C.
    Ir,
    /// The stack frames of C.
    Frame,
    /// Assembly, for x86-64 or for Hack.
    Asm,
    /// The VM code of Jack.
    Vm,
    /// Hack assembly, with addresses and machine code.
    Hack,
}

/// How a stage is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// As `quad show` prints it.
    Text,
    /// As `quad show --json` prints it.
    Json,
}

impl Stage {
    pub(crate) fn inner(self) -> quad_inspect::Stage {
        use quad_inspect::Stage::*;
        [Tokens, Ast, Symbols, Ir, Frame, Asm, Vm, Hack][self as usize]
    }
}

impl Format {
    pub(crate) fn write(self, stage: Stage, listing: &Listing, session: &Session) -> String {
        if self == Format::Text {
            return listing.to_string();
        }
        let mut rows = Rows::default();
        rows.add(listing, session);
        rows.to_json(stage.inner())
    }
}

pub(crate) fn open<'a>(
    name: &str,
    text: &[u8],
    options: &'a Options,
) -> Result<Compilation<'a>, Error> {
    Compilation::from_bytes(name, text.into(), options).map_err(Error::from_driver)
}

impl Compiler {
    /// `flags` are gcc's, such as `-O2`, `-Iinclude`, `-DNAME=1` and `-lm`.
    ///
    /// ```
    /// let error = quadcc::Compiler::new(["-std=c99"])?.object("a.c", "int f(void) { return x; }").unwrap_err();
    /// assert_eq!(error.diagnostics()[0].message, "'x' is not declared");
    /// assert_eq!(error.diagnostics()[0].location.as_ref().unwrap().column, 22);
    /// # Ok::<(), quadcc::Error>(())
    /// ```
    pub fn new(flags: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Compiler, Error> {
        let options = Options::parse(flags.into_iter().map(|flag| os_text::to_os(flag.as_ref())))
            .map_err(Error::from_driver)?;
        if options.sources().next().is_some()
            || options.output.is_some()
            || !options.queries.is_empty()
        {
            return Err(Error::new(
                "the flags of an embedded compiler name no source, no output and no question",
            ));
        }
        Ok(Compiler {
            options,
            symbols: HashMap::new(),
        })
    }

    /// Supplies a function or variable to the modules that are [loaded](Self::load) from now on. It takes the place of
    /// a library's symbol of that name.
    pub fn define(&mut self, name: &str, address: *const c_void) {
        self.symbols.insert(name.into(), address as u64);
    }

    /// Compiles into memory, and runs the constructors. The code can use what [`define`](Self::define) has supplied,
    /// the C library, and the libraries that `-l` names.
    ///
    /// # Safety
    /// The code and its libraries run in this process with no checks, and what it was supplied must outlive it.
    #[allow(unsafe_code)]
    pub unsafe fn load(&self, name: &str, text: impl AsRef<[u8]>) -> Result<Output<Module>, Error> {
        let options = self.options.for_memory();
        let Output {
            value: object,
            warnings,
        } = object(name, text.as_ref(), &options)?;
        // SAFETY: the caller has agreed to the same.
        let module = unsafe { host::load(&object, &options, &self.symbols) }?;
        Ok(Output {
            value: Module(module),
            warnings,
        })
    }

    /// Runs a program in the VM, with `input` as its standard input. It can reach nothing else of this process or
    /// of the computer.
    ///
    /// ```
    /// let program = "int main(void) { int a[3] = {0}, i = 3; return a[i]; }";
    /// let run = quadcc::Compiler::new(["-Wall"])?.run_checked("a.c", program, &[], b"", 1_000_000)?.value;
    /// assert_eq!((run.status, run.fault.as_deref()), (70, Some("out-of-bounds")));
    /// # Ok::<(), quadcc::Error>(())
    /// ```
    pub fn run_checked(
        &self,
        name: &str,
        text: impl AsRef<[u8]>,
        arguments: &[&str],
        input: &[u8],
        max_steps: u64,
    ) -> Result<Output<CheckedRun>, Error> {
        let settings = quad_vm::Settings {
            arguments: [name]
                .iter()
                .chain(arguments)
                .map(|&argument| argument.into())
                .collect(),
            max_steps: Some(max_steps),
            ..Default::default()
        };
        crate::checked::run(name, text.as_ref(), &self.options, settings, input)
    }

    /// An object file.
    pub fn object(&self, name: &str, text: impl AsRef<[u8]>) -> Result<Output<Vec<u8>>, Error> {
        object(name, text.as_ref(), &self.options)
    }

    /// The text of `-S`.
    pub fn assembly(&self, name: &str, text: impl AsRef<[u8]>) -> Result<Output<String>, Error> {
        let compilation = open(name, text.as_ref(), &self.options)?;
        let code = compilation.into_code(Product::Assembly, || self.options.thread_count());
        Output::of_outcome(code.and_then(|output, _| match output {
            quad_codegen::Output::Assembly(text) => Some(text),
            quad_codegen::Output::Object(_) => None,
        }))
    }

    /// One stage of the work.
    ///
    /// ```
    /// use quadcc::{Compiler, Format, Stage};
    /// let ir = Compiler::new(["-O2"])?.show("a.c", "int f(int x) { return x + 1; }", Stage::Ir, Format::Text)?.value;
    /// assert!(ir.contains("add %0, 1"));
    /// # Ok::<(), quadcc::Error>(())
    /// ```
    pub fn show(
        &self,
        name: &str,
        text: impl AsRef<[u8]>,
        stage: Stage,
        format: Format,
    ) -> Result<Output<String>, Error> {
        let compilation = open(name, text.as_ref(), &self.options)?;
        let Shown { value, session } =
            quad_inspect::c::stage(stage.inner(), &View::default(), &compilation);
        let value = value.map(|listing| format.write(stage, &listing, session));
        Output::of_view(Shown { value, session })
    }

    /// JSON that gives the types of the functions and variables that the source defines and uses.
    pub fn interface(&self, name: &str, text: impl AsRef<[u8]>) -> Result<Output<String>, Error> {
        let options = Options {
            describes_types: true,
            ..self.options.clone()
        };
        let lowered = open(name, text.as_ref(), &options)?.into_lowered();
        Output::of_outcome(lowered.map(|program| quad_inspect::interface(&program.module)))
    }
}

fn object(name: &str, text: &[u8], options: &Options) -> Result<Output<Vec<u8>>, Error> {
    options
        .refuse_assembler_arguments()
        .map_err(Error::from_driver)?;
    let code = open(name, text, options)?.into_code(Product::Object, || options.thread_count());
    Output::of_outcome(code.and_then(|output, session| match output {
        quad_codegen::Output::Object(bytes) => Some(bytes),
        quad_codegen::Output::Assembly(_) => {
            session.error(Loc::NONE, NEEDS_ASSEMBLER);
            None
        }
    }))
}

impl Module {
    /// The address of a function or variable that is not `static`. It is valid until the module is dropped.
    pub fn symbol(&self, name: &str) -> Option<NonNull<c_void>> {
        NonNull::new(self.0.symbol(name)? as *mut c_void)
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Module").finish_non_exhaustive()
    }
}
