//! The kinds of fault, by the names that reports give in brackets.

macro_rules! kinds {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Kind {
            $($variant,)*
        }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Kind::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Kind::$variant => $name,)*
                }
            }
        }
    };
}

kinds! {
    OutOfBounds = "out-of-bounds",
    UseAfterFree = "use-after-free",
    UseAfterScope = "use-after-scope",
    DoubleFree = "double-free",
    InvalidFree = "invalid-free",
    NullDeref = "null-deref",
    Uninitialized = "uninitialized",
    Misaligned = "misaligned",
    WriteToConst = "write-to-const",
    Overlap = "overlap",
    PointerCompare = "pointer-compare",
    SignedOverflow = "signed-overflow",
    DivisionByZero = "division-by-zero",
    BadShift = "bad-shift",
    FloatCast = "float-cast",
    BadCall = "bad-call",
    BadFormat = "bad-format",
    MissingReturn = "missing-return",
    StackOverflow = "stack-overflow",
    Leak = "leak",
    BadValue = "bad-value",
    Unreachable = "unreachable",
}

impl Kind {
    pub fn named(name: &str) -> Option<Kind> {
        Kind::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}
