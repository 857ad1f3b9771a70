//! Advice for the linker's errors.

use std::ffi::OsString;

/// The functions of `libm`, without their `f` and `l` suffixes.
const MATH_FUNCTIONS: &str = "\
    acos acosh asin asinh atan atan2 atanh cabs carg cbrt ceil cexp clog cos cosh cpow csqrt erf erfc exp exp2 expm1 \
    fabs fdim feclearexcept fegetround fesetround fetestexcept floor fma fmax fmin fmod hypot ilogb lgamma llrint \
    llround log log10 log1p log2 logb lrint lround nan nearbyint nextafter pow remainder rint round sin sincos sinh \
    sqrt tan tanh tgamma trunc";

/// The symbols that the linker's `complaint` says have no definition.
pub fn undefined_names(complaint: &str) -> impl Iterator<Item = &str> {
    complaint.lines().filter_map(|line| {
        let (_, name) = line
            .split_once("undefined reference to ")
            .or_else(|| line.split_once("undefined symbol: "))?;
        Some(name.trim_matches(['`', '\'']))
    })
}

/// What to do about the linker's `complaint`, where that is obvious.
pub fn hint(complaint: &str, inputs: &[OsString]) -> Option<&'static str> {
    let is_math = |name: &str| {
        MATH_FUNCTIONS
            .split(' ')
            .any(|base| matches!(name.strip_prefix(base), Some("" | "f" | "l")))
    };
    let has_libm = inputs.iter().any(|input| input == "-lm");
    let mut hints = undefined_names(complaint).filter_map(|name| match name {
        "main" => Some(
            "a program needs a function called 'main'; to compile only a part of one, use '-c'",
        ),
        _ if is_math(name) && has_libm => Some("put '-lm' after the files that use it"),
        _ if is_math(name) => {
            Some("the mathematical functions are in a library of their own: add '-lm' at the end")
        }
        _ if name.starts_with("__quad_") => {
            Some("some of the objects are checked: give the same '-fsanitize=' when linking")
        }
        _ if name.starts_with("__gcov_") => {
            Some("some of the objects count their lines: give '--coverage' when linking")
        }
        _ if name.starts_with("__atomic_") => {
            Some("atomic operations on large objects need '-latomic' at the end")
        }
        _ => None,
    });
    hints.next().or_else(|| {
        let lacks_libc = complaint
            .lines()
            .any(|line| line.contains("cannot find -lc:") || line.ends_with("cannot find -lc"));
        lacks_libc.then_some(
            "install the C library: libc6-dev on Debian, glibc-devel and glibc-static on Fedora",
        )
    })
}
