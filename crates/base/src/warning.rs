//! The warnings that flags can name, and which of them are switched on.

/// The flag that switches a warning on, if the user does not name it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Group {
    Default,
    All,
    Extra,
    /// Only its own flag.
    Named,
}

macro_rules! warnings {
    ($($variant:ident $name:literal $group:ident,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Warning { $($variant,)* }

        const WARNINGS: &[(Warning, &str, Group)] = &[$((Warning::$variant, $name, Group::$group),)*];
    };
}

// The names are gcc's.
warnings! {
    Pedantic "pedantic" Named,

    Cpp "cpp" Default,
    MacroRedefined "macro-redefined" Default,
    EndifLabels "endif-labels" Default,
    Multichar "multichar" Default,
    Undef "undef" Named,

    Attributes "attributes" Default,
    BuiltinDeclarationMismatch "builtin-declaration-mismatch" Default,
    DeprecatedDeclarations "deprecated-declarations" Default,
    DiscardedQualifiers "discarded-qualifiers" Default,
    DivByZero "div-by-zero" Default,
    Format "format" All,
    FormatExtraArgs "format-extra-args" All,
    ImplicitFunctionDeclaration "implicit-function-declaration" Default,
    ImplicitInt "implicit-int" Default,
    IncompatiblePointerTypes "incompatible-pointer-types" Default,
    IntConversion "int-conversion" Default,
    IntToPointerCast "int-to-pointer-cast" Default,
    Overflow "overflow" Default,
    Parentheses "parentheses" All,
    PointerSign "pointer-sign" All,
    PointerToIntCast "pointer-to-int-cast" Default,
    Pragmas "pragmas" Default,
    ReturnType "return-type" All,
    SignCompare "sign-compare" Extra,
    Switch "switch" All,
    Trampolines "trampolines" Default,
    Uninitialized "uninitialized" All,
    UnusedButSetVariable "unused-but-set-variable" All,
    UnusedFunction "unused-function" All,
    UnusedLabel "unused-label" All,
    UnusedParameter "unused-parameter" Extra,
    UnusedResult "unused-result" Default,
    UnusedValue "unused-value" All,
    UnusedVariable "unused-variable" All,

    // These are for Jack.
    CallMismatch "call-mismatch" Default,
    TypeMismatch "type-mismatch" Default,
    UnknownSubroutine "unknown-subroutine" Default,
    UnreachableStatement "unreachable-statement" Default,
    VoidResult "void-result" Default,
    WhileCondition "while-condition" Default,

    // These are for chips.
    EmptyChip "empty-chip" Default,
    UndrivenOutput "undriven-output" Default,
}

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

/// What the `-W` flags and `#pragma GCC diagnostic` have asked for.
#[derive(Debug, Clone)]
pub struct WarningPolicy {
    /// `-w`
    pub silent: bool,
    /// `-Werror`
    pub fatal: bool,
    /// `-pedantic-errors`
    pub pedantic_errors: bool,
    /// `-Wall`
    pub all: bool,
    /// `-Wextra`
    pub extra: bool,
    /// `-WNAME` and `-Wno-NAME`, which win over the groups in any order.
    enabled: [Option<bool>; WARNINGS.len()],
    /// `-Werror=NAME` and `-Wno-error=NAME`, which win over `-Werror`.
    made_fatal: [Option<bool>; WARNINGS.len()],
}

impl Default for WarningPolicy {
    fn default() -> Self {
        let unset = [None; WARNINGS.len()];

        Self {
            silent: false,
            fatal: false,
            pedantic_errors: false,
            all: false,
            extra: false,
            enabled: unset,
            made_fatal: unset,
        }
    }
}

impl WarningPolicy {
    /// Applies a flag, given without its `-W`. Returns whether Quad has such a warning.
    pub fn apply_flag(&mut self, flag: &str) -> bool {
        let (on, name) = flag
            .strip_prefix("no-")
            .map_or((true, flag), |name| (false, name));
        match name {
            "all" => self.all = on,
            "extra" | "" => self.extra = on,
            "error" => self.fatal = on,
            _ => {
                let fatal_name = name.strip_prefix("error=");
                let members = members(fatal_name.unwrap_or(name));
                for &warning in &members {
                    if fatal_name.is_some() {
                        self.made_fatal[warning as usize] = Some(on);
                    }
                    if fatal_name.is_none() || on {
                        self.enabled[warning as usize] = Some(on);
                    }
                }
                return !members.is_empty();
            }
        }
        true
    }

    /// Fixes the level of the warning or family `name`, as `#pragma GCC diagnostic` does.
    pub fn set_level(&mut self, name: &str, level: WarningLevel) {
        for warning in members(name) {
            self.enabled[warning as usize] = Some(level != WarningLevel::Ignored);
            self.made_fatal[warning as usize] = Some(level == WarningLevel::Error);
        }
    }

    #[inline]
    pub fn is_enabled(&self, warning: Warning) -> bool {
        self.enabled[warning as usize].unwrap_or(match WARNINGS[warning as usize].2 {
            Group::Default => true,
            Group::All => self.all,
            Group::Extra => self.extra,
            Group::Named => warning == Warning::Pedantic && self.pedantic_errors,
        })
    }

    /// The level of a warning; `None` stands for those that have no flag of their own.
    pub fn level(&self, warning: Option<Warning>) -> WarningLevel {
        if self.silent || warning.is_some_and(|warning| !self.is_enabled(warning)) {
            WarningLevel::Ignored
        } else if warning
            .and_then(|warning| self.made_fatal[warning as usize])
            .unwrap_or(self.fatal)
        {
            WarningLevel::Error
        } else {
            WarningLevel::Warning
        }
    }
}

/// The warnings that a flag's name stands for: one, or a family such as `unused`.
fn members(name: &str) -> Vec<Warning> {
    let name = name.split_once('=').map_or(name, |(name, _level)| name);
    let mut members = Vec::new();
    for &(warning, own, group) in WARNINGS.iter() {
        let is_member = match name {
            "unused" => own.starts_with("unused-") && group == Group::All,
            "implicit" => own.starts_with("implicit-"),
            "format" => own.starts_with("format"),
            _ => own == name,
        };
        if is_member {
            members.push(warning);
        }
    }
    members
}
