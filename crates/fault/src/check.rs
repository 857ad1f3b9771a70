//! The checks that can be turned on and off one by one. Several may find one kind of fault.

use core::ops::{BitAnd, BitOr, Sub};

use crate::Kind;

macro_rules! checks {
    ($($(#[$doc:meta])* $variant:ident finds $kind:ident,)*) => {
        /// Objects hold these as bits, so a new one goes at the end.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Check {
            $($(#[$doc])* $variant,)*
        }

        impl Check {
            pub const ALL: &[Check] = &[$(Check::$variant,)*];

            pub fn kind(self) -> Kind {
                match self {
                    $(Check::$variant => Kind::$kind,)*
                }
            }
        }
    };
}

checks! {
    /// An access stays within the object that its pointer came from.
    ObjectBounds finds OutOfBounds,
    /// It stays within the array member that its pointer came from.
    MemberBounds finds OutOfBounds,
    UseAfterFree finds UseAfterFree,
    UseAfterScope finds UseAfterScope,
    DoubleFree finds DoubleFree,
    InvalidFree finds InvalidFree,
    NullDeref finds NullDeref,
    Uninitialized finds Uninitialized,
    Misaligned finds Misaligned,
    WriteToConst finds WriteToConst,
    Overlap finds Overlap,
    PointerOrder finds PointerCompare,
    PointerDifference finds PointerCompare,
    SignedOverflow finds SignedOverflow,
    DivisionByZero finds DivisionByZero,
    ShiftCount finds BadShift,
    ShiftOverflow finds BadShift,
    FloatCast finds FloatCast,
    BadCall finds BadCall,
    BadFormat finds BadFormat,
    MissingReturn finds MissingReturn,
    StackOverflow finds StackOverflow,
    Leak finds Leak,
    Unreachable finds Unreachable,
    /// A `bool` in memory is 0 or 1.
    BoolValue finds BadValue,
    /// The zeros of zero are not counted.
    BuiltinArgument finds BadValue,
    /// An array of variable length has at least one element.
    ArrayLength finds BadValue,
    NullArgument finds BadValue,
    NullResult finds BadValue,
    /// Arithmetic on a pointer does not wrap around.
    PointerOverflow finds OutOfBounds,
    FloatDivision finds DivisionByZero,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[repr(transparent)]
pub struct Checks(pub u64);

impl Checks {
    pub const NONE: Checks = Checks(0);
    pub const ALL: Checks = Checks::of(Check::ALL);

    /// Those for which pointers must carry the identities of their objects.
    pub const OF_IDENTITY: Checks = Checks::of(&[
        Check::ObjectBounds,
        Check::UseAfterFree,
        Check::UseAfterScope,
        Check::WriteToConst,
        Check::PointerOrder,
        Check::PointerDifference,
    ]);

    pub const fn of(mut checks: &[Check]) -> Checks {
        let mut bits = 0;
        while let [first, rest @ ..] = checks {
            bits |= 1 << *first as u8;
            checks = rest;
        }
        Checks(bits)
    }

    /// Every check that finds this kind of fault.
    pub fn finding(kind: Kind) -> Checks {
        let mut checks = Checks::NONE;
        for &check in Check::ALL {
            if check.kind() == kind {
                checks = checks | Checks::of(&[check]);
            }
        }
        checks
    }

    #[inline]
    pub fn has(self, check: Check) -> bool {
        self.0 & (1 << check as u8) != 0
    }

    #[inline]
    pub fn has_any(self, others: Checks) -> bool {
        self.0 & others.0 != 0
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl BitOr for Checks {
    type Output = Checks;

    fn bitor(self, other: Checks) -> Checks {
        Checks(self.0 | other.0)
    }
}

impl BitAnd for Checks {
    type Output = Checks;

    fn bitand(self, other: Checks) -> Checks {
        Checks(self.0 & other.0)
    }
}

impl Sub for Checks {
    type Output = Checks;

    fn sub(self, other: Checks) -> Checks {
        Checks(self.0 & !other.0)
    }
}
