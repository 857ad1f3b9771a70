//! The processors that `-march=` and `-mtune=` name.
//!
//! All can run the baseline code that Quad writes. But a vector travels in a register if one is wide enough for it
//! (x86-64 psABI 3.2.3), so `-march=` changes the calling convention.

use super::is_match;

/// The size of a vector register in bytes, with SSE, AVX and AVX-512.
pub const SSE: u32 = 16;
pub const AVX: u32 = 32;
pub const AVX_512: u32 = 64;

/// A name that ends in `*` stands for all that start like it. The first row that fits is used.
#[rustfmt::skip]
const PROCESSORS: &[(u32, &[&str])] = &[
    (AVX_512, &[
        "x86-64-v4", "skylake-avx512", "cannonlake", "icelake-*", "cascadelake", "cooperlake", "tigerlake",
        "rocketlake", "sapphirerapids", "knl", "knm", "znver4", "znver5",
    ]),
    (AVX, &[
        "x86-64-v3", "corei7-avx", "core-avx*", "sandybridge", "ivybridge", "haswell", "broadwell", "skylake",
        "alderlake", "bdver*", "btver2", "znver1", "znver2", "znver3",
    ]),
    (SSE, &[
        "generic", "intel", "x86-64", "x86-64-v2", "nocona", "core2", "corei7", "nehalem", "westmere", "atom",
        "bonnell", "silvermont", "slm", "goldmont*", "tremont", "k8*", "opteron*", "athlon64*", "athlon-fx",
        "amdfam10", "barcelona", "btver1", "nano*", "eden-x*",
    ]),
];

pub fn vector_size(processor: &str) -> Option<u32> {
    if processor == "native" {
        return Some(native_vector_size());
    }
    for &(size, names) in PROCESSORS {
        if names.iter().any(|name| is_match(name, processor)) {
            return Some(size);
        }
    }
    None
}

fn native_vector_size() -> u32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        return AVX_512;
    } else if is_x86_feature_detected!("avx") {
        return AVX;
    }
    SSE
}
