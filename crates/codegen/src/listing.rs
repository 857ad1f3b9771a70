//! A function's code and frame in parts for people to look at, on any processor.

use quad_base::Loc;
use quad_ir::SlotId;

/// One line of a listing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub kind: LineKind,
    pub text: String,
    pub loc: Loc,
    /// The local that the instruction touches.
    pub slot: Option<SlotId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Label,
    Instruction,
    Directive,
}

/// A stretch of the stack frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FramePart {
    pub content: FrameContent,
    /// From the register that addresses the frame.
    pub offset: i32,
    pub size: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FrameContent {
    /// An aggregate that the caller copied to the stack.
    Argument,
    ReturnAddress,
    SavedRegister(&'static str),
    Canary,
    Local(SlotId),
    /// Space that the back end took for itself.
    Temporary,
    /// The arguments of the calls that this function makes.
    Outgoing,
}
