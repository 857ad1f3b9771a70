//! The facts about x86-64: its types on each system, its features, and its vector instructions.

mod features;
pub mod instructions;

pub use self::features::{Feature, Features};
use crate::{CTypes, FloatFormat, Integer, Rank, VaList, VaListMember};

/// The registers that calls preserve: the number that instructions give each, and its names.
pub(crate) const LASTING_REGISTERS: &[(u8, &[&str])] = &[
    (3, &["rbx", "ebx", "bx"]),
    (4, &["rsp", "esp", "sp"]),
    (5, &["rbp", "ebp", "bp"]),
    (12, &["r12"]),
    (13, &["r13"]),
    (14, &["r14"]),
    (15, &["r15"]),
];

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
    largest_vector_align: u32::MAX,
    largest_bit_int_align: 8,
    large_array_align: 16,
    padding_aligns_records: false,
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
    wint_t: Integer::signed(Rank::Int),
    int64_t: Integer::signed(Rank::LongLong),
    int_fast16_t: Integer::signed(Rank::Short),
    int_fast32_t: Integer::signed(Rank::Int),
    ..LINUX_TYPES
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
