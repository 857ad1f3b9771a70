//! Searches for bytes, where the distance is usually short.
//!
//! The `memchr` crate's own functions first ask the processor what it has, which takes a hundredth of a small file's time in
//! a virtual machine, and cannot be inlined. Every x86-64 has SSE2.

/// The first position of either byte.
#[inline]
pub fn find_either(first: u8, second: u8, text: &[u8]) -> Option<usize> {
    #[cfg(target_arch = "x86_64")]
    if let Some(finder) = memchr::arch::x86_64::sse2::memchr::Two::new(first, second) {
        return finder.find(text);
    }
    memchr::memchr2(first, second, text)
}

#[inline]
pub fn find(byte: u8, text: &[u8]) -> Option<usize> {
    #[cfg(target_arch = "x86_64")]
    if let Some(finder) = memchr::arch::x86_64::sse2::memchr::One::new(byte) {
        return finder.find(text);
    }
    memchr::memchr(byte, text)
}

/// Each position of either byte, from `from` on.
#[inline]
pub fn positions(bytes: [u8; 2], text: &[u8], mut from: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        from += find_either(bytes[0], bytes[1], &text[from..])? + 1;
        Some(from - 1)
    })
}
