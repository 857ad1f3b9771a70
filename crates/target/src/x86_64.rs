//! The facts about x86-64: its types on each system, and its models.

use crate::{CTypes, FloatFormat, Integer, Rank, VaList, VaListMember};

/// The System V psABI, 3.1.2 and 3.5.7, with glibc's choices for `<stdint.h>`.
pub(crate) const LINUX_TYPES: CTypes = CTypes {
    short_size: 2,
    int_size: 4,
    long_size: 8,
    long_long_size: 8,
    pointer_size: 8,
    char_is_signed: true,
    long_double: FloatFormat::X87Extended,
    largest_align: 16,
    large_array_align: 16,
    size_t: Integer::unsigned(Rank::Long),
    ptrdiff_t: Integer::signed(Rank::Long),
    wchar_t: Integer::signed(Rank::Int),
    wint_t: Integer::unsigned(Rank::Int),
    intmax_t: Integer::signed(Rank::Long),
    int64_t: Integer::signed(Rank::Long),
    int_fast16_t: Integer::signed(Rank::Long),
    int_fast32_t: Integer::signed(Rank::Long),
    va_list: VA_LIST,
};

pub(crate) const DARWIN_TYPES: CTypes = CTypes {
    short_size: 2,
    int_size: 4,
    long_size: 8,
    long_long_size: 8,
    pointer_size: 8,
    char_is_signed: true,
    long_double: FloatFormat::X87Extended,
    largest_align: 16,
    large_array_align: 16,
    size_t: Integer::unsigned(Rank::Long),
    ptrdiff_t: Integer::signed(Rank::Long),
    wchar_t: Integer::signed(Rank::Int),
    wint_t: Integer::signed(Rank::Int),
    intmax_t: Integer::signed(Rank::Long),
    int64_t: Integer::signed(Rank::LongLong),
    int_fast16_t: Integer::signed(Rank::Short),
    int_fast32_t: Integer::signed(Rank::Int),
    va_list: VA_LIST,
};

const UNSIGNED: VaListMember = VaListMember::Integer(Integer::unsigned(Rank::Int));

const VA_LIST: VaList = VaList {
    tag: "__va_list_tag",
    members: &[
        ("gp_offset", UNSIGNED),
        ("fp_offset", UNSIGNED),
        ("overflow_arg_area", VaListMember::Pointer),
        ("reg_save_area", VaListMember::Pointer),
    ],
    is_array: true,
};

/// The size of a vector register in bytes, with SSE, AVX and AVX-512.
pub const SSE: u32 = 16;
pub const AVX: u32 = 32;
pub const AVX_512: u32 = 64;

/// The models that `-march=`, `-mtune=` and the attribute `target("arch=…")` name, by the size of their vector registers.
///
/// All can run the baseline code that Quad writes. But a vector travels in a register if one is wide enough for it
/// (psABI 3.2.3), so the model changes the calling convention.
///
/// A name that ends in `*` stands for all that start like it. The first row that fits is used.
#[rustfmt::skip]
const MODELS: &[(u32, &[&str])] = &[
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

/// The size of the vector registers of a model, if it is known.
pub fn vector_size(model: &str) -> Option<u32> {
    let fits = |name: &&str| match name.strip_suffix('*') {
        Some(start) => model.starts_with(start),
        None => model == *name,
    };
    let (size, _) = MODELS.iter().find(|(_, names)| names.iter().any(fits))?;
    Some(*size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_found_by_its_name_or_its_family() {
        assert_eq!(vector_size("skylake"), Some(AVX));
        assert_eq!(vector_size("skylake-avx512"), Some(AVX_512));
        assert_eq!(vector_size("goldmont-plus"), Some(SSE));
        assert_eq!(vector_size("skylake-"), None);
    }
}
