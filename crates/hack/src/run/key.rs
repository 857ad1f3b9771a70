//! The keys of the Hack keyboard.

/// What the keyboard's register holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Key(pub i16);

/// The keys from 128 up. F1 to F12 follow them.
pub(super) const NAMES: [&str; 13] = [
    "enter",
    "backspace",
    "left",
    "up",
    "right",
    "down",
    "home",
    "end",
    "pageup",
    "pagedown",
    "insert",
    "delete",
    "escape",
];

impl Key {
    pub const NONE: Key = Key(0);
    pub const ENTER: Key = Key(128);
    pub const BACKSPACE: Key = Key(129);

    /// The key for a byte of typed text. A character beyond ASCII becomes one question mark.
    pub fn typed(byte: u8) -> Option<Key> {
        match byte {
            b' '..=b'~' => Some(Key(byte.into())),
            b'\n' => Some(Key::ENTER),
            b'\t' => Key::typed(b' '),
            0x08 | 0x7f => Some(Key::BACKSPACE),
            0x1b => Key::named("escape"),
            0xc0.. => Key::typed(b'?'),
            _ => None,
        }
    }

    /// The key that is called `name`, in either case, or that types its one character.
    pub fn named(name: &str) -> Option<Key> {
        if let [byte @ b'!'..=b'~'] = name.as_bytes() {
            return Some(Key((*byte).into()));
        }
        let name = name.to_ascii_lowercase();
        if name == "space" {
            return Key::typed(b' ');
        }
        let position = match name.strip_prefix('f').map(str::parse::<usize>) {
            Some(Ok(number @ 1..=12)) => NAMES.len() + number - 1,
            _ => NAMES.iter().position(|&known| known == name)?,
        };
        Some(Key(Key::ENTER.0 + position as i16))
    }
}
