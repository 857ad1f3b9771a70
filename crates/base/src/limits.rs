//! The limits that Quad puts on its input, and the means to recurse safely up to them.

/// Brackets, statements, declarators and macro calls inside one another.
pub const NESTING: u32 = 5_000;
/// Files that include one another.
pub const INCLUDE_DEPTH: usize = 200;
/// Times that files are read for one translation unit.
pub const INCLUSIONS: usize = 200_000;
/// Tokens that one use of a macro may move, with all the macros that it uses in turn.
pub const EXPANSION: usize = 1 << 25;
/// Tokens that all the macros of one translation unit may move.
pub const TOTAL_EXPANSION: usize = 1 << 27;
/// Parameters of one macro.
pub const MACRO_PARAMETERS: usize = 32_767;
/// Bytes in one source file.
pub const FILE_SIZE: u64 = 512 << 20;
/// Bytes in one object with static storage, or in one stack frame: what 32-bit displacements can reach.
pub const OBJECT_SIZE: u64 = (1 << 31) - 1;
/// Bytes in all the objects of one translation unit that are not all zero, and so take room in the output.
pub const INITIALIZED_DATA: u64 = (1 << 31) - 1;
/// Parts in one type, when its typedefs are written out.
pub const TYPE_PARTS: u32 = 1 << 20;
/// Instructions that one function is lowered to.
pub const FUNCTION_SIZE: usize = 1 << 23;
/// Errors in one file, after which Quad stops reading it.
pub const ERRORS: usize = 50;
/// Warnings that are shown for one file.
pub const WARNINGS: usize = 1_000;

/// Runs `step` of a recursion, on a new stack segment if the current one is nearly used up.
#[inline]
pub fn with_stack<R>(step: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(256 << 10, 4 << 20, step)
}
