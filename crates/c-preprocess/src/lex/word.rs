//! Measures a run of letters, digits and underscores with no branch, since its length cannot be predicted.

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline(always)]
#[allow(unsafe_code)]
pub fn word_len(text: &[u8; 16]) -> usize {
    use std::arch::x86_64::*;
    // SAFETY: the build enables SSE2, and the one load is of the sixteen bytes of `text`.
    unsafe {
        let bytes = _mm_loadu_si128(text.as_ptr().cast());
        // Moves `first` to the least signed value, so that one comparison tests both ends of the range.
        let is_among = |bytes, first: u8, count: i8| {
            _mm_cmplt_epi8(
                _mm_add_epi8(bytes, _mm_set1_epi8((0x80 - first) as i8)),
                _mm_set1_epi8(i8::MIN + count),
            )
        };
        let letters = is_among(_mm_or_si128(bytes, _mm_set1_epi8(0x20)), b'a', 26);
        let others = _mm_or_si128(is_among(bytes, b'0', 10), is_among(bytes, b'_', 1));
        _mm_movemask_epi8(_mm_or_si128(letters, others)).trailing_ones() as usize
    }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
#[inline(always)]
pub fn word_len(text: &[u8; 16]) -> usize {
    text.iter()
        .take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        .count()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_byte_is_classified_at_every_position() {
        for (byte, position) in
            (0..=u8::MAX).flat_map(|byte| (0..16).map(move |position| (byte, position)))
        {
            let mut text = [b'x'; 16];
            text[position] = byte;
            assert_eq!(
                super::word_len(&text),
                if byte.is_ascii_alphanumeric() || byte == b'_' {
                    16
                } else {
                    position
                }
            );
        }
    }
}
