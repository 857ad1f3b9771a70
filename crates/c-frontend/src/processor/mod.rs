//! What one processor adds to the language. Each has a file here, with one table.

mod x86_64;

use quad_target::{Processor, Target};

use crate::builtin::Rule;
use crate::types::FloatKind;

pub(crate) struct Extensions {
    /// Names without `__builtin_`.
    pub builtins: &'static [(&'static str, Rule)],
    /// Answers `__has_builtin`.
    pub has_builtin: fn(&[u8]) -> bool,
    /// What `__builtin_cpu_supports` can ask about, in the order of libgcc's bits.
    pub features: &'static str,
    /// Its own names for floating types.
    pub float_names: &'static [(&'static str, FloatKind)],
    /// The letters of asm constraints that allow only a constant.
    pub immediate_letters: &'static str,
    pub target_option: fn(&str) -> TargetOption,
}

/// What one of the comma-separated options of the attribute `target` does to a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TargetOption {
    /// It allows or forbids instructions that Quad does not choose by itself.
    Harmless,
    /// It changes how large vectors are passed.
    WideVectors,
    /// It takes away registers or instructions that Quad's code uses.
    Unsupported,
}

pub(crate) const fn extensions(target: Target) -> &'static Extensions {
    match target.processor {
        Processor::X86_64 => &x86_64::EXTENSIONS,
    }
}

/// Reports the comma-separated `options` that cannot be obeyed. Tells whether any asks for wide vectors.
pub(crate) fn read_target_options(
    options: &str,
    target: Target,
    session: &mut quad_base::Session,
    loc: quad_base::Loc,
) -> bool {
    let mut has_wide_vectors = false;
    for option in options.split(',') {
        match (extensions(target).target_option)(option.trim()) {
            TargetOption::Harmless => {}
            TargetOption::WideVectors => has_wide_vectors = true,
            TargetOption::Unsupported => {
                session.error(loc, format!("the target '{option}' is not supported"))
            }
        }
    }
    has_wide_vectors
}
