//! What the attribute `optimize` and `#pragma GCC optimize` ask of a function.

use quad_ir::StackProtector;

use super::{Attribute, Attributes};

/// Each field that is set overrides the command line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Tuning {
    pub optimizes: Option<bool>,
    pub wraps: Option<bool>,
    pub ignores_float_traps: Option<bool>,
    pub has_dynamic_rounding: Option<bool>,
    pub omits_math_errno: Option<bool>,
    pub may_fuse: Option<bool>,
    pub may_reorder: Option<bool>,
    pub has_limited_complex_range: Option<bool>,
    pub protector: Option<StackProtector>,
    pub probes_stack: Option<bool>,
    pub keeps_slots_apart: Option<bool>,
    pub keeps_frame_pointer: Option<bool>,
    pub avoids_tail_calls: Option<bool>,
    pub traps_on_overflow: Option<bool>,
    pub has_signaling_nans: Option<bool>,
    pub avoids_jump_tables: Option<bool>,
}

#[derive(Clone, Copy)]
enum Treatment {
    /// It is told whether the option came without `no-`.
    Obeyed(fn(&mut Tuning, bool)),
    /// Quad can only be without it, so it is refused unless it has `no-` or this value.
    OnlyOff(&'static str),
}

use Treatment::{Obeyed, OnlyOff};

/// The options that change what a function does or how it is protected. The others only tune optimisations.
#[rustfmt::skip]
const OPTIONS: &[(&str, Treatment)] = &[
    ("wrapv", Obeyed(|tuning, on| tuning.wraps = Some(on))),
    ("strict-overflow", Obeyed(|tuning, on| tuning.wraps = Some(!on))),
    ("fast-math", Obeyed(Tuning::set_fast_math)),
    ("unsafe-math-optimizations", Obeyed(Tuning::set_unsafe_math)),
    ("associative-math", Obeyed(|tuning, on| tuning.may_reorder = Some(on))),
    ("trapping-math", Obeyed(|tuning, on| tuning.ignores_float_traps = Some(!on))),
    ("rounding-math", Obeyed(|tuning, on| tuning.has_dynamic_rounding = Some(on))),
    ("fp-contract=fast", Obeyed(|tuning, _| tuning.may_fuse = Some(true))),
    ("fp-contract", Obeyed(|tuning, _| tuning.may_fuse = Some(false))),
    ("math-errno", Obeyed(|tuning, on| tuning.omits_math_errno = Some(!on))),
    ("cx-limited-range", Obeyed(|tuning, on| tuning.has_limited_complex_range = Some(on))),
    ("stack-protector", Obeyed(|tuning, on| tuning.protect(StackProtector::Buffers, on))),
    ("stack-protector-explicit", Obeyed(|tuning, on| tuning.protect(StackProtector::Explicit, on))),
    ("stack-protector-strong", Obeyed(|tuning, on| tuning.protect(StackProtector::Strong, on))),
    ("stack-protector-all", Obeyed(|tuning, on| tuning.protect(StackProtector::All, on))),
    ("stack-clash-protection", Obeyed(|tuning, on| tuning.probes_stack = Some(on))),
    ("stack-reuse=all", Obeyed(|tuning, _| tuning.keeps_slots_apart = Some(false))),
    ("stack-reuse", Obeyed(|tuning, _| tuning.keeps_slots_apart = Some(true))),
    ("omit-frame-pointer", Obeyed(|tuning, on| tuning.keeps_frame_pointer = Some(!on))),
    ("optimize-sibling-calls", Obeyed(|tuning, on| tuning.avoids_tail_calls = Some(!on))),
    ("trapv", Obeyed(|tuning, on| tuning.traps_on_overflow = Some(on))),
    ("signaling-nans", Obeyed(|tuning, on| tuning.has_signaling_nans = Some(on))),
    ("jump-tables", Obeyed(|tuning, on| tuning.avoids_jump_tables = Some(!on))),

    ("exceptions", OnlyOff("")),
    ("harden-compares", OnlyOff("")),
    ("harden-conditional-branches", OnlyOff("")),
    ("non-call-exceptions", OnlyOff("")),
    ("pack-struct", OnlyOff("")),
    ("patchable-function-entry", OnlyOff("=0")),
    ("short-enums", OnlyOff("")),
    ("short-wchar", OnlyOff("")),
    ("single-precision-constant", OnlyOff("")),
    ("stack-check", OnlyOff("=no")),
    ("trivial-auto-var-init", OnlyOff("=uninitialized")),
    ("zero-call-used-regs", OnlyOff("=skip")),
];

impl Tuning {
    /// What a function's attributes ask for. They override the pragmas.
    #[inline]
    pub fn of(attributes: &Attributes) -> Tuning {
        let mut by_pragmas = Tuning::default();
        let mut by_attributes = Tuning::default();
        for attribute in attributes.iter() {
            match attribute {
                Attribute::OptimizePragma(tuning) => by_pragmas = by_pragmas.then(tuning),
                Attribute::Optimize(tuning) => by_attributes = by_attributes.then(tuning),
                _ => {}
            }
        }
        by_pragmas.then(by_attributes)
    }

    pub fn then(self, later: Tuning) -> Tuning {
        Tuning {
            optimizes: later.optimizes.or(self.optimizes),
            wraps: later.wraps.or(self.wraps),
            ignores_float_traps: later.ignores_float_traps.or(self.ignores_float_traps),
            has_dynamic_rounding: later.has_dynamic_rounding.or(self.has_dynamic_rounding),
            omits_math_errno: later.omits_math_errno.or(self.omits_math_errno),
            has_limited_complex_range: later
                .has_limited_complex_range
                .or(self.has_limited_complex_range),
            may_reorder: later.may_reorder.or(self.may_reorder),
            may_fuse: later.may_fuse.or(self.may_fuse),
            protector: later.protector.or(self.protector),
            probes_stack: later.probes_stack.or(self.probes_stack),
            keeps_slots_apart: later.keeps_slots_apart.or(self.keeps_slots_apart),
            keeps_frame_pointer: later.keeps_frame_pointer.or(self.keeps_frame_pointer),
            avoids_tail_calls: later.avoids_tail_calls.or(self.avoids_tail_calls),
            traps_on_overflow: later.traps_on_overflow.or(self.traps_on_overflow),
            has_signaling_nans: later.has_signaling_nans.or(self.has_signaling_nans),
            avoids_jump_tables: later.avoids_jump_tables.or(self.avoids_jump_tables),
        }
    }

    /// Applies options that have commas between them. Fails with a message if one cannot be obeyed.
    pub(crate) fn apply(&mut self, options: &str) -> Result<(), String> {
        for option in options.split(',') {
            let option = option.trim();
            if !self.apply_one(option) {
                return Err(format!(
                    "the optimisation option '{option}' is not supported"
                ));
            }
        }
        Ok(())
    }

    fn apply_one(&mut self, option: &str) -> bool {
        let option = option
            .strip_prefix("-f")
            .or(option.strip_prefix('-'))
            .unwrap_or(option);
        if let Some(level) = option.strip_prefix('O') {
            self.set_level(level);
            return true;
        }
        if option.starts_with(|first: char| first.is_ascii_digit()) {
            self.set_level(option);
            return true;
        }
        let (is_on, option) = match option.strip_prefix("no-") {
            Some(rest) => (false, rest),
            None => (true, option),
        };
        let (name, value) = option.split_at(option.find('=').unwrap_or(option.len()));
        let Some(&(_, treatment)) = OPTIONS.iter().find(|row| row.0 == option || row.0 == name)
        else {
            return true;
        };
        match treatment {
            Obeyed(obey) => {
                obey(self, is_on);
                true
            }
            OnlyOff(off) => !is_on || !value.is_empty() && value == off,
        }
    }

    fn set_level(&mut self, level: &str) {
        self.optimizes = Some(level.parse() != Ok(0));
        if level == "fast" {
            self.set_fast_math(true);
        }
    }

    fn set_unsafe_math(&mut self, is_on: bool) {
        self.ignores_float_traps = Some(is_on);
        self.may_reorder = Some(is_on);
    }

    fn set_fast_math(&mut self, is_on: bool) {
        self.set_unsafe_math(is_on);
        self.omits_math_errno = Some(is_on);
        self.has_limited_complex_range = Some(is_on);
    }

    fn protect(&mut self, protector: StackProtector, is_on: bool) {
        self.protector = Some(if is_on {
            protector
        } else {
            StackProtector::None
        });
    }
}
