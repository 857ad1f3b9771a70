//! File names and arguments as strings, with no loss.
//!
//! To the system they are bytes, which need not be UTF-8. Quad keeps them as strings, in which a byte that is no part of
//! a character has a stand-in from the last private-use plane, as in Python's `surrogateescape` (PEP 383). A name is
//! turned back into bytes wherever it leaves: for the system, an object, or a terminal.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};

/// The stand-in for a byte is this plus the byte, which is at least 0x80.
const STAND_INS: u32 = 0x10_FF00;

fn stand_in(byte: u8) -> char {
    char::from_u32(STAND_INS + u32::from(byte)).expect("the plane has 256 more characters")
}

fn byte_behind(character: char) -> Option<u8> {
    let byte = u32::from(character).checked_sub(STAND_INS)? as u8;
    (!byte.is_ascii()).then_some(byte)
}

pub fn from_bytes(bytes: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(bytes)
        && text.is_ascii()
    {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if byte_behind(character).is_none() {
                text.push(character);
            } else {
                // It would be taken for a stand-in, so each of its own bytes gets one.
                text.extend(character.encode_utf8(&mut [0; 4]).bytes().map(stand_in));
            }
        }
        text.extend(chunk.invalid().iter().copied().map(stand_in));
    }
    text
}

pub fn to_bytes(text: &str) -> Cow<'_, [u8]> {
    // The first byte of every stand-in.
    if crate::bytes::find(0xf4, text.as_bytes()).is_none() {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match byte_behind(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    Cow::Owned(bytes)
}

/// For where only Unicode will do, as in JSON: each stand-in becomes U+FFFD.
pub fn to_unicode(text: &str) -> String {
    String::from_utf8_lossy(&to_bytes(text)).into_owned()
}

pub fn from_os(name: impl AsRef<OsStr>) -> String {
    from_bytes(name.as_ref().as_encoded_bytes())
}

#[cfg(unix)]
pub fn to_os(text: &str) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(to_bytes(text).into_owned())
}

#[cfg(not(unix))]
pub fn to_os(text: &str) -> OsString {
    to_unicode(text).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_bytes_come_back() {
        let looks_like_a_stand_in = stand_in(0xe9).to_string();
        let names: [&[u8]; 5] = [
            b"plain.c",
            b"caf\xe9.c",
            b"\xf4\x8f\xbf",
            "\u{fffd}\u{10ff41}".as_bytes(),
            looks_like_a_stand_in.as_bytes(),
        ];
        for name in names {
            assert_eq!(to_bytes(&from_bytes(name)), name);
        }
    }

    #[test]
    fn utf8_stays_as_it_is() {
        assert_eq!(from_bytes("程序.c".as_bytes()), "程序.c");
    }
}
