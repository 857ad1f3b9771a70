//! What a command line asks for.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use quad_base::{Files, PrefixMap, WarningPolicy, os_text};
use quad_c_lower::Purpose;
use quad_c_preprocess::PrintOptions;

use crate::Error;
use crate::flags::Math;

/// How the assembler's arguments start that ask for nothing which Quad's own objects lack, or only for smaller
/// debugging sections.
const INERT_ASSEMBLER_ARGUMENTS: &[&str] = &[
    "--64",
    "--noexecstack",
    "--fatal-warnings",
    "--no-warn",
    "--gdwarf",
    "-gdwarf",
    "--compress-debug-sections",
    "--nocompress-debug-sections",
];

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub goal: Goal,
    /// The command line, after `@FILE`.
    pub arguments: Vec<OsString>,
    /// `-m32` or `-m16`, which serve only for assembly.
    pub narrow_mode: Option<&'static str>,
    /// The IR is for the checking VM.
    pub is_checked: bool,
    /// Views of assembly come from the textbook's generator.
    pub is_textbook: bool,
    /// The IR keeps the source types, for foreign callers.
    pub describes_types: bool,
    /// Files and linker arguments, whose order matters to the linker.
    pub inputs: Vec<Input>,
    /// Where sources and headers are read from.
    pub files: Files,
    pub snippet: Option<String>,
    /// What the last `-x` names, which is the language of text in memory.
    pub language: Option<Language>,
    /// `-` is standard output.
    pub output: Option<PathBuf>,
    pub queries: Vec<Query>,
    pub verbosity: Verbosity,
    /// Whether diagnostics are in colour, if a flag says.
    pub colour: Option<bool>,
    /// By default, as many as there are processors.
    pub threads: Option<NonZeroUsize>,
    /// How many commands the `make` that runs this one runs at once, or zero.
    pub make_jobs: usize,

    pub warnings: WarningPolicy,
    /// Warnings about the flags themselves, to be given once.
    pub notices: Vec<String>,
    pub preprocessor: quad_c_preprocess::Options,
    pub printing: PrintOptions,
    pub dependencies: Dependencies,
    pub semantics: Semantics,
    pub checking: quad_instrument::Options,
    pub optimizer: quad_opt::Options,
    /// Where the optimiser's remarks go, if not to the standard error.
    pub remarks_file: Option<PathBuf>,
    pub codegen: quad_codegen::Options,
    pub debug: DebugInfo,
    pub coverage: Coverage,
    pub extras: Extras,
    /// `-ftime-report`
    pub reports_time: bool,
    /// `-march=` or `-mcpu=`, where only the assembler has a use for it.
    pub assembler_model: Option<String>,
    pub assembler_arguments: Vec<OsString>,
    pub link: Link,
    /// The root under which the C library's headers and files are.
    pub sysroot: Option<PathBuf>,
}

/// Where the work stops. Of two that are asked for, the earlier wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Goal {
    /// `-M`
    Dependencies,
    /// `-E`
    Preprocessed,
    /// `-fsyntax-only`
    Checked,
    Ir,
    /// `-S`
    Assembly,
    /// `-c`
    Object,
    #[default]
    Linked,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Input {
    Source(Source),
    /// An object, a library or a linker script.
    Linkable(PathBuf),
    LinkerArgument(OsString),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    /// `-` is standard input.
    pub path: PathBuf,
    pub language: Language,
}

impl Source {
    /// Its file. A snippet and standard input have only a name.
    pub fn file(&self) -> Option<&Path> {
        (self.language != Language::Snippet && self.path != Path::new("-")).then_some(&self.path)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    /// C that is only checked. Its product is a `.gch` file that names it.
    Header,
    PreprocessedC,
    /// The body of `main`, which is in [`Options::snippet`].
    Snippet,
    Ir,
    Assembly,
    AssemblyWithCpp,
}

/// Each language's name for `-x`, and the extensions of its files.
const LANGUAGES: &[(Language, &str, &[&str])] = &[
    (Language::C, "c", &["c"]),
    (Language::Header, "c-header", &["h"]),
    (Language::PreprocessedC, "cpp-output", &["i"]),
    (Language::Ir, "ir", &["ir"]),
    (Language::Assembly, "assembler", &["s"]),
    (
        Language::AssemblyWithCpp,
        "assembler-with-cpp",
        &["S", "sx"],
    ),
];

impl Language {
    pub fn named(name: &str) -> Option<Language> {
        let (language, ..) = LANGUAGES.iter().find(|(_, own, _)| *own == name)?;
        Some(*language)
    }

    pub fn is_assembly(self) -> bool {
        matches!(self, Language::Assembly | Language::AssemblyWithCpp)
    }

    pub fn of(path: &Path) -> Option<Language> {
        let extension = path.extension()?.to_str()?;
        let (language, ..) = LANGUAGES
            .iter()
            .find(|(.., extensions)| extensions.contains(&extension))?;
        Some(*language)
    }
}

/// A question that is answered in place of compiling.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Query {
    Help,
    Version,
    Target,
    Multiarch,
    /// One whose answer never changes.
    Fact(&'static str),
    FileName(String),
    ProgramName(String),
    SearchFolders,
    Sysroot,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Verbosity {
    #[default]
    Quiet,
    /// `-v`
    Commands,
    /// `-###`: show the commands, and do nothing.
    DryRun,
}

/// The `-g` family.
#[derive(Debug, Clone, Default)]
pub struct DebugInfo {
    pub is_on: bool,
    /// `-gdwarf-N`
    pub version: Option<u16>,
    /// `-g3`
    pub has_macros: bool,
    /// `-gsplit-dwarf`
    pub is_split: bool,
    /// `-gz`, as the assembler and the linker name the method.
    pub compression: Option<&'static str>,
    /// `-fdebug-prefix-map=`
    pub prefix_map: PrefixMap,
}

impl DebugInfo {
    /// By default, the newest that every debugger and profiler in use can read.
    pub fn version(&self) -> u16 {
        if self.is_split {
            return quad_codegen::SPLIT_DWARF_VERSION;
        }
        self.version.unwrap_or(4)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Coverage {
    /// `-fprofile-arcs`
    pub has_counters: bool,
    /// `-ftest-coverage`
    pub has_notes: bool,
    /// `-fprofile-update=`. Without it, counting is atomic under `-pthread`.
    pub is_atomic: Option<bool>,
    /// `-fprofile-dir=`
    pub folder: Option<PathBuf>,
}

impl Coverage {
    pub fn is_on(&self) -> bool {
        self.has_counters || self.has_notes
    }

    /// Where a program keeps the counts that would otherwise go to the whole path `usual`.
    pub fn data_path(&self, usual: &Path) -> String {
        let usual = os_text::from_os(usual);
        match &self.folder {
            Some(folder) => format!("{}/{}", os_text::from_os(folder), usual.replace('/', "#")),
            None => usual,
        }
    }
}

/// What is written beside the product.
#[derive(Debug, Clone, Default)]
pub struct Extras {
    /// `-save-temps`
    pub stages: Option<Folder>,
    /// `-H`
    pub lists_headers: bool,
    /// `-fstack-usage`
    pub has_stack_usage: bool,
    /// `--compile-commands`
    pub commands_file: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Folder {
    OfOutput,
    Current,
}

/// The `-M` family.
#[derive(Debug, Clone, Default)]
pub struct Dependencies {
    /// `-MD`: write a file of them beside the other work.
    pub is_side_effect: bool,
    /// `-MM`, `-MMD`
    pub omits_system_headers: bool,
    /// `-MF`
    pub file: Option<PathBuf>,
    /// `-MT`, `-MQ`, ready for make to read.
    pub targets: Vec<String>,
    /// `-MP`
    pub has_phony_targets: bool,
}

/// The flags that change what a C program means.
#[derive(Debug, Clone, Default)]
pub struct Semantics {
    /// `-fgnu89-inline` or its opposite. Without either, the dialect decides.
    pub gnu89_inline: Option<bool>,
    /// `-ffp-contract=`. Without it, only GNU's dialects fuse.
    pub may_fuse: Option<bool>,
    /// `-funsigned-char` or its opposite. Without either, the target decides.
    pub unsigned_char: Option<bool>,
    pub short_enums: bool,
    /// `-fsingle-precision-constant`
    pub has_single_constants: bool,
    pub no_builtins: bool,
    pub disabled_builtins: Vec<String>,
    pub visibility: quad_ir::Visibility,
    /// `-fwrapv`
    pub wraps: bool,
    /// `-ftrapv`
    pub traps_on_overflow: bool,
    /// `-ftrivial-auto-var-init=`
    pub local_filler: Option<u8>,
    pub layout: quad_c_frontend::types::layout::Defaults,
    /// `-fms-extensions`
    pub embeds_named_records: bool,
    /// `-flax-vector-conversions`
    pub has_lax_vectors: bool,
    /// `-masm=intel`
    pub has_intel_asm: bool,
    /// `-fcommon`
    pub has_common_symbols: bool,
    pub math: Math,
    /// `-fstack-reuse=`, with any value but `all`.
    pub keeps_slots_apart: bool,
    /// `-fexceptions`
    pub has_exceptions: bool,
    /// `-finstrument-functions`
    pub instruments_functions: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Link {
    /// `-shared`
    pub is_shared: bool,
    /// `-r`
    pub is_relocatable: bool,
    /// `-static`, `-static-pie`
    pub is_static: bool,
    /// `-pie` or `-no-pie`. Without either, an executable is position-independent unless it is static.
    pub pie: Option<bool>,
    pub omits_start_files: bool,
    pub omits_default_libraries: bool,
    pub has_static_libgcc: bool,
    pub has_threads: bool,
    /// `-L`
    pub folders: Vec<PathBuf>,
    /// `-B`: where to look first for start files and programs.
    pub tool_folders: Vec<PathBuf>,
    /// `-mpc64` and its like: the start file that sets the x87's precision.
    pub precision_file: Option<&'static str>,
    /// `-fuse-ld=`
    pub flavour: Option<String>,
    /// What a checked program starts with, each as in `QUAD_OPTIONS`.
    pub runtime_settings: Vec<String>,
}

impl Options {
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.inputs.iter().filter_map(|input| {
            if let Input::Source(source) = input {
                Some(source)
            } else {
                None
            }
        })
    }

    /// Makes `code` the first source file. It gets the maths library.
    pub fn add_snippet(&mut self, code: &str) {
        self.snippet = Some(code.into());
        self.inputs.insert(
            0,
            Input::Source(Source {
                path: "snippet".into(),
                language: Language::Snippet,
            }),
        );
        self.inputs.push(Input::LinkerArgument("-lm".into()));
    }

    pub fn frontend(&self) -> quad_c_frontend::Options {
        let semantics = &self.semantics;
        quad_c_frontend::Options {
            dialect: self.preprocessor.dialect,
            target: self.codegen.target,
            gnu89_inline: semantics.gnu89_inline == Some(true),
            signed_char: Some(!self.has_unsigned_char()),
            short_enums: semantics.short_enums,
            has_single_constants: semantics.has_single_constants,
            short_wchar: self.preprocessor.has_short_wchar,
            layout: semantics.layout,
            embeds_named_records: semantics.embeds_named_records,
            has_lax_vectors: semantics.has_lax_vectors,
            allows_large_objects: self.codegen.code_model.has_far_data(),
            no_builtins: semantics.no_builtins,
            disabled_builtins: semantics.disabled_builtins.clone(),
            visibility: semantics.visibility,
            prefix_map: self.preprocessor.prefix_map.clone(),
            keeps_initializers: false,
            is_snippet: false,
            is_header: false,
            follow_flow: Some(quad_c_flow::check),
            obeys_simd: self.preprocessor.has_openmp_simd || self.preprocessor.has_openmp,
            has_openmp: self.preprocessor.has_openmp,
            keeps_final_value: self.is_textbook,
            checks: self.checking.checks,
        }
    }

    pub fn lowering(&self) -> quad_c_lower::Options {
        let purpose = if self.is_checked || self.is_instrumented() && !self.optimizes() {
            Purpose::Checked
        } else if self.optimizes() {
            Purpose::Optimized
        } else {
            Purpose::Unoptimized
        };
        quad_c_lower::Options {
            purpose,
            checks: self.checking.checks,
            is_instrumented: self.is_checked || self.is_instrumented(),
            wraps: self.semantics.wraps,
            traps_on_overflow: self.semantics.traps_on_overflow,
            has_signaling_nans: self.semantics.math.has_signaling_nans,
            local_filler: self.semantics.local_filler,
            has_loose_stack: self.codegen.incoming_stack == quad_codegen::IncomingStack::Loose,
            has_intel_asm: self.semantics.has_intel_asm,
            may_fuse: self
                .semantics
                .may_fuse
                .unwrap_or(self.preprocessor.dialect.gnu),
            may_reorder: self.semantics.math.is_associative
                && self.semantics.math.ignores_sign_of_zero,
            has_only_finite_floats: self.semantics.math.is_finite,
            target: self.codegen.target,
            has_common_symbols: self.semantics.has_common_symbols,
            ignores_float_traps: self.semantics.math.ignores_traps,
            has_dynamic_rounding: self.semantics.math.has_dynamic_rounding,
            protects_stack: self.codegen.stack_protector != quad_codegen::StackProtector::None,
            keeps_slots_apart: self.semantics.keeps_slots_apart,
            omits_math_errno: self.semantics.math.omits_errno,
            has_limited_complex_range: self.semantics.math.has_limited_complex_range,
            is_interposable: self.optimizer.is_interposable,
            // Nothing unwinds in the VM.
            has_exceptions: self.semantics.has_exceptions && !self.is_checked,
            instruments_functions: self.semantics.instruments_functions,
            debugs: self.debug.is_on,
            describes_types: self.is_checked || self.is_instrumented() || self.describes_types,
        }
    }

    /// The same, for code that is loaded into this process: like a shared library's, but nothing takes its symbols.
    pub fn for_memory(&self) -> Options {
        let mut options = self.clone();
        options.codegen.relocation_model = quad_codegen::RelocationModel::Pic;
        options.codegen.tls_model = None;
        options.codegen.omits_unwind_tables = true;
        options.optimizer.is_interposable = false;
        options.debug.is_on = false;
        options.semantics.has_exceptions = false;
        options.codegen.code_model = quad_codegen::CodeModel::Small;
        options
    }

    /// An argument of `-Wa,` that only the system's assembler can obey.
    pub fn argument_for_assembler(&self) -> Option<&OsString> {
        self.assembler_arguments.iter().find(|argument| {
            let argument = argument.as_encoded_bytes();
            !INERT_ASSEMBLER_ARGUMENTS
                .iter()
                .any(|start| argument.starts_with(start.as_bytes()))
        })
    }

    /// Whether even an object from C must be made by the system's assembler.
    pub fn needs_assembler(&self) -> bool {
        self.argument_for_assembler().is_some()
            || self.debug.is_on && self.debug.compression.is_some()
            || self.extras.stages.is_some()
    }

    /// Where a file goes that is written beside the product of `source`. As in gcc, it is named after the object, or
    /// else after the program and the source.
    pub fn side_path(&self, source: &Path, extension: &str) -> PathBuf {
        let own = source.file_stem().unwrap_or_default();
        let output = self
            .output
            .as_deref()
            .filter(|path| *path != Path::new("-") && !path.starts_with("/dev"));
        let mut path = match output {
            Some(object) if self.goal != Goal::Linked => object.with_extension("").into_os_string(),
            None if self.goal != Goal::Linked => own.into(),
            _ => {
                let program = output.unwrap_or(Path::new("a"));
                if program.file_name() == Some(own) && self.sources().count() == 1 {
                    program.into()
                } else {
                    OsString::from_iter([program.as_os_str(), "-".as_ref(), own])
                }
            }
        };
        path.extend([".".as_ref(), std::ffi::OsStr::new(extension)]);
        let path = PathBuf::from(path);
        match self.extras.stages {
            Some(Folder::Current) => path.file_name().unwrap_or_default().into(),
            _ => path,
        }
    }

    /// For where the system's assembler is not run.
    pub fn refuse_assembler_arguments(&self) -> Result<(), Error> {
        match self.argument_for_assembler() {
            Some(argument) => Err(Error::new(format!(
                "'-Wa,{}' needs the system's assembler, which is not run here",
                argument.display()
            ))),
            None => Ok(()),
        }
    }

    pub fn has_unsigned_char(&self) -> bool {
        let by_default = !self.codegen.target.c_types().char_is_signed;
        self.semantics.unsigned_char.unwrap_or(by_default)
    }

    /// Whether the code is for the processor and the system that this build of Quad runs on.
    pub fn is_for_host(&self) -> bool {
        self.codegen.target.triple() == quad_target::Target::HOST.triple()
    }

    /// Whether checks are compiled into the code.
    pub fn is_instrumented(&self) -> bool {
        !self.is_checked && (!self.checking.checks.is_empty() || self.checking.counts_steps)
    }

    /// Whether anything changes the IR between the front end and the back end.
    pub fn has_passes(&self) -> bool {
        self.optimizes() || self.is_instrumented()
    }

    pub fn optimizes(&self) -> bool {
        self.codegen.level != quad_codegen::Level::Unoptimized
    }

    /// Why the textbook's generator, if it is asked for, cannot serve.
    pub fn textbook_obstacle(&self) -> Option<&'static str> {
        (self.is_textbook && self.codegen.target.processor != quad_target::Processor::X86_64)
            .then_some("'--textbook' writes code only for x86-64")
    }

    pub fn thread_count(&self) -> usize {
        // Asking reads several files.
        static AVAILABLE: LazyLock<Option<NonZeroUsize>> =
            LazyLock::new(|| std::thread::available_parallelism().ok());
        self.threads
            .or_else(|| *AVAILABLE)
            .map_or(1, NonZeroUsize::get)
    }
}
