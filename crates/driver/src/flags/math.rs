//! `-ffast-math` and its parts. Each flag overrides those before it, and `-Ofast` counts as the first.

/// What may be assumed about floating point. By default, nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct Math {
    /// `-fno-math-errno`
    pub omits_errno: bool,
    /// `-fno-trapping-math`
    pub ignores_traps: bool,
    /// `-frounding-math`
    pub has_dynamic_rounding: bool,
    /// `-fsignaling-nans`
    pub has_signaling_nans: bool,
    /// `-fcx-limited-range`
    pub has_limited_complex_range: bool,
    /// `-funsafe-math-optimizations`, under which a program flushes subnormal numbers to zero.
    pub is_unsafe: bool,

    pub is_finite: bool,
    pub ignores_sign_of_zero: bool,
    pub is_associative: bool,

    // Quad makes no use of the rest, but macros tell the program about them.
    pub uses_reciprocals: bool,
    pub has_fortran_complex_rules: bool,
    pub has_fast_precision: bool,
}

/// What a flag does, when it is told whether the flag came without `no-`.
pub type Change = fn(&mut Math, bool);

impl Math {
    pub fn of(is_fast_level: bool, flags: &[(Change, bool)]) -> Math {
        let mut math = Math::default();
        math.set_fast(is_fast_level);
        for &(change, is_on) in flags {
            change(&mut math, is_on);
        }
        math
    }

    pub fn set_fast(&mut self, is_on: bool) {
        self.set_unsafe(is_on);
        self.omits_errno = is_on;
        self.is_finite = is_on;
        self.has_limited_complex_range = is_on;
        self.has_fast_precision |= is_on;
        self.has_dynamic_rounding &= !is_on;
        self.has_signaling_nans &= !is_on;
    }

    pub fn set_unsafe(&mut self, is_on: bool) {
        self.is_unsafe = is_on;
        self.ignores_traps = is_on;
        self.ignores_sign_of_zero = is_on;
        self.is_associative = is_on;
        self.uses_reciprocals = is_on;
    }

    /// gcc's macros, each with whether it is defined.
    pub fn macros(self) -> [(bool, &'static str); 11] {
        let may_reorder = self.ignores_traps && self.ignores_sign_of_zero;
        let is_fast = may_reorder
            && self.is_unsafe
            && self.is_finite
            && self.omits_errno
            && self.has_fast_precision;
        let breaks_reals =
            self.is_unsafe || self.is_finite || self.ignores_sign_of_zero || self.uses_reciprocals;
        let breaks_complex =
            breaks_reals || self.has_limited_complex_range || self.has_fortran_complex_rules;
        [
            (is_fast, "__FAST_MATH__"),
            (self.omits_errno, "__NO_MATH_ERRNO__"),
            (self.ignores_traps, "__NO_TRAPPING_MATH__"),
            (self.has_dynamic_rounding, "__ROUNDING_MATH__"),
            (self.has_signaling_nans, "__SUPPORT_SNAN__"),
            (self.is_finite, "__FINITE_MATH_ONLY__"),
            (self.ignores_sign_of_zero, "__NO_SIGNED_ZEROS__"),
            (self.is_associative && may_reorder, "__ASSOCIATIVE_MATH__"),
            (self.uses_reciprocals, "__RECIPROCAL_MATH__"),
            (breaks_reals, "__GCC_IEC_559=0"),
            (breaks_complex, "__GCC_IEC_559_COMPLEX=0"),
        ]
    }
}
