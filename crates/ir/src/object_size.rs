//! How IR asks the optimiser for the size of an object, and what it tells the optimiser about sizes.
//!
//! Both are calls of functions that only the optimiser knows, and that it always removes. A member is marked by
//! [`Op::Bound`](crate::Op::Bound).

/// `(ptr, i32) -> i64`: the bytes from the pointer to the end of its object. The constant is a [`Question`].
pub const ASK: &str = "__builtin_object_size";

/// `(ptr, i64) -> ptr`: gives the pointer back, and promises that it starts an object of that many bytes.
pub const PROMISE: &str = "__builtin_object_of_size";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Question {
    /// The innermost member counts as the object.
    pub is_about_member: bool,
    /// Where the size is in doubt, the answer is the least that it may be, and not the most.
    pub is_minimum: bool,
    /// The answer may be computed at run time.
    pub is_dynamic: bool,
}

impl Question {
    /// The two low bits are gcc's type of question.
    pub fn from_bits(bits: i64) -> Question {
        Question {
            is_about_member: bits & 1 != 0,
            is_minimum: bits & 2 != 0,
            is_dynamic: bits & 4 != 0,
        }
    }

    pub fn bits(self) -> i64 {
        i64::from(self.is_about_member)
            | i64::from(self.is_minimum) << 1
            | i64::from(self.is_dynamic) << 2
    }

    /// The answer when nothing is known.
    pub fn unknown(self) -> i64 {
        if self.is_minimum { 0 } else { -1 }
    }
}
