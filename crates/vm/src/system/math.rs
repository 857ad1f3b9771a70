//! The functions of `<math.h>` that are only approximated. They are done in software, so every host gives the same bits.

pub fn by_name(name: &[u8], x: f64, y: f64) -> f64 {
    let result = match name {
        b"acos" => libm::acos(x),
        b"acosh" => libm::acosh(x),
        b"asin" => libm::asin(x),
        b"asinh" => libm::asinh(x),
        b"atan" => libm::atan(x),
        b"atan2" => libm::atan2(x, y),
        b"atanh" => libm::atanh(x),
        b"cbrt" => libm::cbrt(x),
        b"cos" => libm::cos(x),
        b"cosh" => libm::cosh(x),
        b"erf" => libm::erf(x),
        b"erfc" => libm::erfc(x),
        b"exp" => libm::exp(x),
        b"exp2" => libm::exp2(x),
        b"expm1" => libm::expm1(x),
        b"hypot" => libm::hypot(x, y),
        b"lgamma" => libm::lgamma(x),
        b"log" => libm::log(x),
        b"log10" => libm::log10(x),
        b"log1p" => libm::log1p(x),
        b"log2" => libm::log2(x),
        b"pow" => libm::pow(x, y),
        b"sin" => libm::sin(x),
        b"sinh" => libm::sinh(x),
        b"tan" => libm::tan(x),
        b"tanh" => libm::tanh(x),
        b"tgamma" => libm::tgamma(x),
        _ => f64::NAN,
    };
    // The sign of a new NaN depends on the processor, so it is chosen here, as glibc's comes out on x86.
    match name {
        _ if !result.is_nan() => result,
        _ if x.is_nan() => x,
        _ if y.is_nan() => y,
        b"acos" | b"asin" | b"log10" | b"tgamma" => f64::NAN,
        _ => -f64::NAN,
    }
}
