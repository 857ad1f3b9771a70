//! What the command line and the rest of the compiler tell the preprocessor.

use std::path::PathBuf;

use quad_base::PrefixMap;
use quad_target::Target;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standard {
    C89,
    C99,
    C11,
    C17,
    C23,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dialect {
    pub standard: Standard,
    /// `-std=gnu17` rather than `-std=c17`.
    pub gnu: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Self {
            standard: Standard::C17,
            gnu: true,
        }
    }
}

/// The answers to `__has_builtin`, `__has_attribute` and `__has_c_attribute`, which only the front end knows.
#[derive(Debug, Clone, Copy)]
pub struct Features {
    pub has_builtin: fn(&[u8]) -> bool,
    pub has_attribute: fn(&[u8]) -> bool,
    /// The date of a standard attribute, or 0.
    pub c_attribute_version: fn(&[u8]) -> u32,
}

impl Default for Features {
    fn default() -> Self {
        Self {
            has_builtin: |_| false,
            has_attribute: |_| false,
            c_attribute_version: |_| 0,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Language {
    #[default]
    C,
    /// The output of `-E`, in which nothing is predefined.
    PreprocessedC,
    /// Assembly, in which `#` may also open a comment.
    Assembly,
}

/// A `-D` or `-U` flag.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MacroFlag {
    /// `NAME`, `NAME=BODY` or `NAME(PARAMETERS)=BODY`.
    Define(String),
    Undefine(String),
}

/// Where `#include` looks, in the order of the fields.
#[derive(Debug, Clone, Default)]
pub struct SearchPath {
    /// `-iquote`
    pub quoted: Vec<PathBuf>,
    /// `-I`
    pub user: Vec<PathBuf>,
    /// `-isystem`
    pub system: Vec<PathBuf>,
    /// `-nostdinc`: leave out Quad's own headers.
    pub omits_own_headers: bool,
    /// The C library's folders, then `-idirafter`.
    pub library: Vec<PathBuf>,
    /// What to do about a missing header, if the C library's own are known to be missing.
    pub advice: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub target: Target,
    pub dialect: Dialect,
    pub language: Language,
    pub features: Features,
    pub search_path: SearchPath,
    /// `-trigraphs`. The strict dialects before C23 have them anyway.
    pub trigraphs: bool,
    /// `-undef`: predefine only what the standard asks for.
    pub omits_target_macros: bool,
    /// `-ffreestanding`
    pub is_freestanding: bool,
    /// `-fopenmp`: its pragmas go to the parser, with their macros replaced.
    pub has_openmp: bool,
    /// `-fopenmp-simd`: the same, for those that end in `simd`.
    pub has_openmp_simd: bool,
    /// `-fshort-wchar`
    pub has_short_wchar: bool,
    /// Changes to the predefined macros that other flags imply, such as `__OPTIMIZE__`.
    pub implied_macros: Vec<MacroFlag>,
    pub macros: Vec<MacroFlag>,
    /// In a checked build, the names for which `__has_feature` is true.
    pub sanitizers: Option<Vec<&'static str>>,
    /// `-imacros`
    pub macro_files: Vec<String>,
    /// `-include`
    pub forced_includes: Vec<String>,
    /// The file is the body of `main`, so the standard headers and the start of that function come first.
    pub is_snippet: bool,
    /// `-fmacro-prefix-map`, for `__FILE__`.
    pub prefix_map: PrefixMap,
    /// `-MG`: list a missing header as a dependency, and go on.
    pub allows_missing_headers: bool,
    /// `-g3`: remember each `#define` and `#undef`, and each file that is entered and left.
    pub keeps_history: bool,
    /// `SOURCE_DATE_EPOCH`: the time that `__DATE__` and `__TIME__` give, in seconds since 1970.
    pub source_date: Option<u64>,
}
