//! The C front end: from tokens to a typed AST and a symbol table.
//!
//! `parse` knows the grammar, and calls `check`, which knows the rules and builds the tree. `check` tells `lint`
//! what it has built, for the warnings.
//!
//! This crate is internal to Quad and has no stable interface.

pub mod ast;
pub mod attribute;
pub mod builtin;
mod check;
pub mod constant;
mod library;
mod lint;
mod parse;
mod processor;
pub mod query;
pub mod types;
pub mod unit;

use quad_c_preprocess::{Dialect, Features};
use quad_ir::Visibility;
use quad_target::Target;

pub use ast::FunctionBody;
pub use lint::Finished;
pub use parse::Parser;
pub use unit::Unit;

/// What the preprocessor's `__has_*` operators ask of the front end.
pub const fn features(target: Target) -> Features {
    Features {
        has_builtin: processor::extensions(target).has_builtin,
        has_attribute: attribute::table::is_supported,
        c_attribute_version: attribute::table::standard_version,
    }
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub dialect: Dialect,
    pub target: Target,
    /// `-fgnu89-inline`. The dialects of C89 have it anyway.
    pub gnu89_inline: bool,
    /// `-fsigned-char` or `-funsigned-char`. Without either, the target decides.
    pub signed_char: Option<bool>,
    /// `-fopenmp-simd`
    pub obeys_simd: bool,
    /// `-fopenmp`
    pub has_openmp: bool,
    /// `-fshort-enums`
    pub short_enums: bool,
    /// `-fsingle-precision-constant`: a floating constant without a suffix is a `float`.
    pub has_single_constants: bool,
    /// `-fshort-wchar`
    pub short_wchar: bool,
    pub layout: types::layout::Defaults,
    /// `-fms-extensions`: a member without a declarator may have any struct or union type.
    pub embeds_named_records: bool,
    /// `-flax-vector-conversions`: vectors of integers convert to each other if their sizes are the same.
    pub has_lax_vectors: bool,
    /// The code model can reach static objects of more than 2 GB.
    pub allows_large_objects: bool,
    /// `-fno-builtin` or `-ffreestanding`: a name from the C library means nothing special.
    pub no_builtins: bool,
    /// `-fno-builtin-NAME`
    pub disabled_builtins: Vec<String>,
    /// `-fvisibility=`, which applies to definitions.
    pub visibility: Visibility,
    /// `-fmacro-prefix-map=`, for `__builtin_FILE`.
    pub prefix_map: quad_base::PrefixMap,
    /// Keep the trees of variables' initialisers in [`Unit::initialized`], for people to see.
    pub keeps_initializers: bool,
    /// The body of `main` runs to the end of the file, and takes the liberties of `quad -e`.
    pub is_snippet: bool,
    /// The file is a header, whose functions and variables are for others to use.
    pub is_header: bool,
    /// Looks at each function for the warnings that need its flow.
    pub follow_flow: Option<fn(Finished, &mut quad_base::Session)>,
    /// A snippet's final value is left as it is, and not printed.
    pub keeps_final_value: bool,
    /// What `-fsanitize=` asks for.
    pub checks: quad_fault::Checks,
}
