//! What one processor adds to the language. Each has a file here, with one table.

mod aarch64;
pub(crate) mod alias;
pub mod intrinsic;
mod x86_64;

use quad_target::{Features, Processor, Target};

use crate::builtin::{Builtin, Machine, Rule};
use crate::types::FloatKind;

pub(crate) struct Extensions {
    /// Names without `__builtin_`.
    pub builtins: &'static [(&'static str, Rule)],
    /// Finds a builtin that stands for an intrinsic, by its whole name.
    pub alias: fn(&str) -> Option<alias::Alias>,
    /// Answers `__has_builtin`.
    pub has_builtin: fn(&[u8]) -> bool,
    /// What `__builtin_cpu_supports` can ask about, in the order of libgcc's bits.
    pub features: &'static str,
    /// Its own names for floating types.
    pub float_names: &'static [(&'static str, FloatKind)],
    /// It has Microsoft's calling convention beside its own.
    pub has_microsoft_lists: bool,
    /// The letters of asm constraints that allow only a constant.
    pub immediate_letters: &'static str,
    /// Those that allow an operand in memory.
    pub memory_letters: &'static [char],
    /// What answers `__builtin_cpu_is` for a name.
    pub model: fn(&str) -> Option<Machine>,
}

const fn machine(builtin: Machine, signature: &'static str) -> Rule {
    Rule::Fixed(Builtin::Machine(builtin), signature)
}

pub(crate) const fn extensions(target: Target) -> &'static Extensions {
    match target.processor {
        Processor::X86_64 => &x86_64::EXTENSIONS,
        Processor::Aarch64 => &aarch64::EXTENSIONS,
    }
}

/// The target's features as the comma-separated `options` change them. Reports those that cannot be obeyed.
pub(crate) fn read_target_options(
    options: &str,
    target: Target,
    session: &mut quad_base::Session,
    loc: quad_base::Loc,
) -> Features {
    target.features_with(options).unwrap_or_else(|option| {
        session.error(loc, format!("the target '{option}' is not supported"));
        target.features
    })
}

/// The test at run time for a feature with this name.
pub fn feature_test(name: &str, target: Target) -> Option<Machine> {
    let mut names = extensions(target).features.split(' ');
    Some(Machine::HasFeature(
        names.position(|known| known == name)? as u8
    ))
}
