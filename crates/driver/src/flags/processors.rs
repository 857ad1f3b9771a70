//! The models of processor that `-march=` and `-mtune=` name.

use quad_target::Features;

/// The features of a model, where `native` is the one that runs the compiler.
pub fn features(model: &str) -> Option<Features> {
    if model == "native" {
        return Some(native_features());
    }
    Features::of_model(model)
}

#[cfg(target_arch = "x86_64")]
fn native_features() -> Features {
    let mut features = Features::BASELINE;
    macro_rules! detect {
        ($($name:tt $feature:ident)*) => {$(
            if is_x86_feature_detected!($name) {
                features.add(quad_target::Feature::$feature);
            }
        )*};
    }
    detect! {
        "sse3" Sse3 "ssse3" Ssse3 "sse4.1" Sse41 "sse4.2" Sse42 "sse4a" Sse4a
        "popcnt" Popcnt "cmpxchg16b" Cx16 "aes" Aes "pclmulqdq" Pclmul "sha" Sha
        "gfni" Gfni "xsave" Xsave "xsaveopt" Xsaveopt "xsavec" Xsavec "xsaves" Xsaves
        "avx" Avx "avx2" Avx2 "fma" Fma "f16c" F16c "vaes" Vaes
        "vpclmulqdq" Vpclmulqdq "avxvnni" Avxvnni "bmi1" Bmi "bmi2" Bmi2 "lzcnt" Lzcnt
        "movbe" Movbe "adx" Adx "rdrand" Rdrnd "rdseed" Rdseed "avx512f" Avx512f
        "avx512cd" Avx512cd "avx512bw" Avx512bw "avx512dq" Avx512dq "avx512vl" Avx512vl "avx512vbmi" Avx512vbmi
        "avx512vnni" Avx512vnni "avx512ifma" Avx512ifma "avx512vpopcntdq" Avx512vpopcntdq
        "avx512vbmi2" Avx512vbmi2 "avx512bitalg" Avx512bitalg "rtm" Rtm
    }
    features
}

#[cfg(not(target_arch = "x86_64"))]
fn native_features() -> Features {
    Features::BASELINE
}
