//! Which warnings are switched on, and which are fatal.

mod lacking;
mod table;

pub use table::Warning;
use table::{FIND_BUGS, Rule, WARNINGS};

const COUNT: usize = WARNINGS.len();

/// Other spellings that gcc takes.
const ALIASES: &[(&str, &str)] = &[
    ("", "extra"),
    ("comments", "comment"),
    ("shadow=global", "shadow"),
    ("shadow-local", "shadow=local"),
    (
        "error-implicit-function-declaration",
        "error=implicit-function-declaration",
    ),
];

/// The warnings whose flags take `=VALUE`.
#[rustfmt::skip]
const WITH_VALUE: &[Warning] = {
    use Warning::*;
    &[
        AllocSizeLargerThan, AllocaLargerThan, ArrayBounds, ArrayParameter, AttributeAlias, Attributes, BidiChars,
        DanglingPointer, Format, FormatOverflow, FormatTruncation, FrameLargerThan, ImplicitFallthrough, LargerThan,
        Normalized, ShiftOverflow, StrictAliasing, StringopOverflow, UnusedConstVariable, UseAfterFree, VlaLargerThan,
    ]
};

impl Warning {
    /// The flag's name, without `-W`.
    pub fn name(self) -> &'static str {
        WARNINGS[self as usize].1
    }

    pub fn named(name: &str) -> Option<Warning> {
        WARNINGS.iter().find(|row| row.1 == name).map(|row| row.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WarningLevel {
    Ignored,
    Warning,
    Error,
}

/// What Quad knows of the name in a `-W` flag.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FlagStatus {
    Obeyed,
    /// gcc has it for C, and Quad does not.
    Lacking,
    OtherLanguage,
    Unknown,
}

/// What the `-W` flags and `#pragma GCC diagnostic` have asked for.
#[derive(Debug, Clone)]
pub struct WarningPolicy {
    /// `-w`
    pub silent: bool,
    /// `-Werror`
    pub fatal: bool,
    /// `-Wimplicit-fallthrough=`, which says what comments count.
    pub fallthrough_level: u64,
    /// `-Wframe-larger-than=`
    pub largest_frame: u64,
    /// `-Walloc-size-larger-than=`
    pub largest_allocation: u64,
    /// `-Walloca-larger-than=`
    pub largest_alloca: u64,
    /// `-Wvla-larger-than=`
    pub largest_variable_array: u64,
    /// `-Wlarger-than=`
    pub largest_object: u64,
    /// Whether the optimiser of another compiler would rely on the types of pointers: `-fstrict-aliasing`.
    pub has_strict_aliasing: bool,
    pedantic_errors: bool,
    finds_bugs: bool,
    /// `-WNAME` and `-Wno-NAME`, which win over the groups in any order.
    named: [Option<bool>; COUNT],
    /// `-Werror=NAME` and `-Wno-error=NAME`, which win over `-Werror`.
    named_fatal: [Option<bool>; COUNT],

    // These follow from the above.
    enabled: [bool; COUNT],
    made_fatal: [Option<bool>; COUNT],
    is_thorough: bool,
}

impl Default for WarningPolicy {
    fn default() -> Self {
        let mut policy = Self {
            silent: false,
            fatal: false,
            fallthrough_level: 3,
            largest_frame: u64::MAX,
            largest_allocation: i64::MAX as u64,
            largest_alloca: i64::MAX as u64,
            largest_variable_array: i64::MAX as u64,
            largest_object: i64::MAX as u64,
            has_strict_aliasing: true,
            pedantic_errors: false,
            finds_bugs: false,
            named: [None; COUNT],
            named_fatal: [None; COUNT],
            enabled: [false; COUNT],
            made_fatal: [None; COUNT],
            is_thorough: false,
        };
        policy.settle();
        policy
    }
}

impl WarningPolicy {
    /// Applies a flag, given without its `-W`.
    pub fn apply_flag(&mut self, flag: &str) -> FlagStatus {
        let (on, name) = match flag.strip_prefix("no-") {
            Some(name) => (false, name),
            None => (true, flag),
        };
        let name = unaliased(name);
        if name == "error" {
            self.fatal = on;
            return FlagStatus::Obeyed;
        }
        match name.strip_prefix("error=") {
            Some(name) => self.set(name, on.then_some(true), Some(on)),
            None => self.set(name, Some(on), None),
        }
    }

    /// Fixes the level of the warning or group `name`, as `#pragma GCC diagnostic` does.
    pub fn set_level(&mut self, name: &str, level: WarningLevel) -> FlagStatus {
        self.set(
            name,
            Some(level != WarningLevel::Ignored),
            Some(level == WarningLevel::Error),
        )
    }

    /// `-pedantic-errors`
    pub fn make_pedantic_errors(&mut self) {
        self.pedantic_errors = true;
        self.named[Warning::Pedantic as usize].get_or_insert(true);
        self.settle();
    }

    pub fn has_pedantic_errors(&self) -> bool {
        self.pedantic_errors
    }

    /// Switches on the warnings that find bugs, unless a flag says otherwise. `-Werror` does not make these fatal.
    pub fn find_bugs(&mut self) {
        self.finds_bugs = true;
        self.settle();
    }

    fn set(&mut self, name: &str, mut enabled: Option<bool>, fatal: Option<bool>) -> FlagStatus {
        let name = unaliased(name);
        let (stem, value) = name.split_once('=').unwrap_or((name, ""));
        let with_value = || Warning::named(stem).filter(|warning| WITH_VALUE.contains(warning));
        let Some(warning) = Warning::named(name).or_else(with_value) else {
            return status_of_missing(name, stem);
        };
        match (warning, amount(value)) {
            (Warning::Format2, _) if enabled == Some(true) => {
                _ = self.set("format", enabled, fatal)
            }
            (Warning::FrameLargerThan, Some(size)) => self.largest_frame = size,
            (Warning::AllocSizeLargerThan, Some(size)) => self.largest_allocation = size,
            (Warning::AllocaLargerThan, Some(size)) => self.largest_alloca = size,
            (Warning::VlaLargerThan, Some(size)) => self.largest_variable_array = size,
            (Warning::LargerThan, Some(size)) => self.largest_object = size,
            (Warning::ImplicitFallthrough, Some(level @ 1..)) => self.fallthrough_level = level,
            (Warning::Attributes, _) if !value.is_empty() => return FlagStatus::Lacking,
            (Warning::BidiChars | Warning::Normalized, _) if value == "none" => {
                enabled = Some(false)
            }
            (Warning::Normalized, _) if matches!(value, "id" | "nfc" | "nfkc") => {}
            (Warning::BidiChars | Warning::CastAlignStrict | Warning::ShadowLocal, _) => {}
            (_, Some(0)) => enabled = Some(false),
            (_, None) if !value.is_empty() => return FlagStatus::Unknown,
            _ => {}
        }
        let index = warning as usize;
        self.named[index] = enabled.or(self.named[index]);
        self.named_fatal[index] = fatal.or(self.named_fatal[index]);
        self.settle();
        FlagStatus::Obeyed
    }

    /// Passes what was asked of each group down to its members.
    fn settle(&mut self) {
        let mut asked = self.named;
        self.made_fatal = self.named_fatal;
        // A limit that was lowered can be passed in any function.
        self.is_thorough = self.largest_alloca.min(self.largest_variable_array) < i64::MAX as u64;
        for (index, &(warning, _, rule)) in WARNINGS.iter().enumerate() {
            let of = |group: Warning| asked[group as usize];
            let (inherited, group) = match rule {
                Rule::Default | Rule::Named => (None, warning),
                Rule::In(group) | Rule::DefaultIn(group) => (of(group), group),
                Rule::Either(one, other) if of(other) == Some(true) && of(one) != Some(true) => {
                    (Some(true), other)
                }
                Rule::Either(one, _) => (of(one), one),
                Rule::Both(one, other) => (of(one).min(of(other)), other),
            };
            asked[index] = asked[index].or(inherited);
            self.made_fatal[index] = self.made_fatal[index].or(self.made_fatal[group as usize]);
            let is_default = matches!(rule, Rule::Default | Rule::DefaultIn(_));
            let is_offered =
                self.finds_bugs && asked[index].is_none() && FIND_BUGS.contains(&warning);
            if is_offered {
                self.made_fatal[index].get_or_insert(false);
            }
            self.enabled[index] = asked[index].unwrap_or(is_default || is_offered);
            self.is_thorough |= self.enabled[index] && !is_default;
        }
    }

    #[inline]
    pub fn is_enabled(&self, warning: Warning) -> bool {
        self.enabled[warning as usize]
    }

    /// Whether a warning is on only because it finds bugs, so that its cases of mere style should be left out.
    pub fn is_unasked(&self, warning: Warning) -> bool {
        self.finds_bugs && self.named[warning as usize].is_none() && !self.is_enabled(Warning::All)
    }

    /// Whether a flag or a pragma has switched a warning off by its own name.
    pub fn is_declined(&self, warning: Warning) -> bool {
        self.named[warning as usize] == Some(false)
    }

    /// Whether any warning is on that is not on by default. This one test keeps all their searches from costing time.
    #[inline]
    pub fn is_thorough(&self) -> bool {
        self.is_thorough && !self.silent
    }

    /// The level of a warning; `None` stands for those that have no flag of their own.
    pub fn level(&self, warning: Option<Warning>) -> WarningLevel {
        if self.silent || warning.is_some_and(|warning| !self.is_enabled(warning)) {
            return WarningLevel::Ignored;
        }
        let own = warning.and_then(|warning| self.made_fatal[warning as usize]);
        if own.unwrap_or(self.fatal) {
            WarningLevel::Error
        } else {
            WarningLevel::Warning
        }
    }
}

fn unaliased(name: &str) -> &str {
    ALIASES
        .iter()
        .find(|row| row.0 == name)
        .map_or(name, |row| row.1)
}

/// A level, or a size such as `4096` or `4KiB`.
fn amount(text: &str) -> Option<u64> {
    let unit = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let number: u64 = text[..text.len() - unit.len()].parse().ok()?;
    let scale = match unit {
        "" => 1,
        "kB" => 1000,
        "KB" | "KiB" => 1 << 10,
        "MB" => 1_000_000,
        "MiB" => 1 << 20,
        "GB" => 1_000_000_000,
        "GiB" => 1 << 30,
        "TB" | "TiB" | "PB" | "PiB" | "EB" | "EiB" => 1 << 40,
        _ => return None,
    };
    Some(number.saturating_mul(scale))
}

fn status_of_missing(name: &str, stem: &str) -> FlagStatus {
    let lists = |names: &str| names.split(' ').any(|listed| listed == stem);
    if lists(lacking::FOR_C)
        || name == "shadow=compatible-local"
        || name.starts_with("larger-than-")
    {
        FlagStatus::Lacking
    } else if lists(lacking::FOR_OTHER_LANGUAGES) {
        FlagStatus::OtherLanguage
    } else {
        FlagStatus::Unknown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn level(flags: &str, warning: Warning) -> WarningLevel {
        let mut policy = WarningPolicy::default();
        for flag in flags.split(' ') {
            assert_eq!(policy.apply_flag(flag), FlagStatus::Obeyed, "{flag}");
        }
        policy.level(Some(warning))
    }

    #[test]
    fn a_name_wins_over_its_groups_in_any_order() {
        assert_eq!(
            level("no-unused all", Warning::UnusedLabel),
            WarningLevel::Ignored
        );
        assert_eq!(
            level("extra", Warning::UnusedParameter),
            WarningLevel::Ignored
        );
        assert_eq!(
            level("extra all", Warning::UnusedParameter),
            WarningLevel::Warning
        );
        assert_eq!(
            level("all format=0", Warning::FormatExtraArgs),
            WarningLevel::Ignored
        );
        assert_eq!(
            level("error=format=2", Warning::FormatSecurity),
            WarningLevel::Error
        );
        assert_eq!(
            level("no-error=switch error=all", Warning::Switch),
            WarningLevel::Warning
        );
    }
}
