//! The facts about AArch64: its types, and the constants that its logical instructions take.

use crate::{CTypes, FloatFormat, Integer, Rank, VaList, VaListMember, x86_64};

/// AAPCS64, section 10. What it leaves open is as on x86-64.
pub(crate) const LINUX_TYPES: CTypes = CTypes {
    char_is_signed: false,
    long_double: FloatFormat::Binary128,
    largest_vector_align: 16,
    largest_bit_int_align: 16,
    padding_aligns_records: true,
    wchar_t: Integer::unsigned(Rank::Int),
    va_list: VA_LIST,
    ..x86_64::LINUX_TYPES
};

const INT: VaListMember = VaListMember::Integer(Integer::signed(Rank::Int));

const VA_LIST: VaList = VaList {
    tag: "__va_list",
    members: &[
        ("__stack", VaListMember::Pointer),
        ("__gr_top", VaListMember::Pointer),
        ("__vr_top", VaListMember::Pointer),
        ("__gr_offs", INT),
        ("__vr_offs", INT),
    ],
    is_array: false,
};

/// Whether an option of the attribute `target` leaves code for Armv8.0 right, and as well protected.
pub(crate) fn only_tunes(option: &str) -> bool {
    let is_reduced = option
        .split('+')
        .any(|part| matches!(part, "nofp" | "nosimd"));
    let starts = [
        "+",
        "arch=",
        "cpu=",
        "tune=",
        "outline-atomics",
        "no-outline-atomics",
    ];
    !is_reduced && starts.iter().any(|start| option.starts_with(start))
}

/// The thirteen bits by which `and`, `orr` and `eor` name a constant that has `width` bits, if they can.
///
/// Such a constant repeats a pattern of 2, 4, 8, 16, 32 or 64 bits, which is one run of ones, rotated.
pub fn logical_immediate(mut value: u64, width: u32) -> Option<u32> {
    if width == 32 {
        value |= value << 32;
    }
    if value == 0 || value == u64::MAX {
        return None;
    }
    // Bring the start of some run down to bit 0.
    let start = (value & value.wrapping_add(1)).trailing_zeros() % 64;
    let aligned = value.rotate_right(start);
    let ones = aligned.trailing_ones();
    let period = ones + aligned.leading_zeros();
    if value.rotate_right(period) != value {
        return None;
    }
    let rotation = start.wrapping_neg() & (period - 1);
    let pattern = (2 * period).wrapping_neg() & 63 | (ones - 1);
    Some(u32::from(period == 64) << 12 | rotation << 6 | pattern)
}
