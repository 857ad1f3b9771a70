//! Words for things, in messages and in text formats.

use std::fmt::Display;

/// "1 byte", "2 bytes".
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Declares an enum whose variants each have a name.
#[macro_export]
macro_rules! named_enum {
    ($(#[$attribute:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];
            /// Each after a space. LLVM 22 takes exponential time over a `join` of twenty constants.
            pub const NAMES: &str = concat!($(" ", $word,)*);

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }

            pub fn named(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)* _ => None }
            }
        }
    };
}
