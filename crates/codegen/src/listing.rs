//! A function's code and frame in parts for people to look at, on any processor.

use quad_base::Loc;
use quad_ir::{GlobalId, Linkage, Module, SlotId};
use quad_object::{AssemblyText, LineKind, SymbolId, SymbolNames};

/// A function as assembly AST.
pub struct Assembly {
    pub global: GlobalId,
    pub(crate) listing: Box<dyn Listed>,
}

/// The assembly AST of any processor.
pub(crate) trait Listed: AssemblyText + Send + Sync {
    fn lines(&self, names: &dyn SymbolNames) -> Vec<Line>;

    fn frame(&self) -> (&'static str, Vec<FramePart>);

    fn arguments_offset(&self) -> i32;
}

impl Assembly {
    /// The function's body as text.
    pub fn lines(&self, module: &Module) -> Vec<Line> {
        self.listing.lines(&SourceNames(module))
    }

    /// The name of the register that addresses the frame, and the frame's parts from high addresses
    /// to low. Gaps between them are padding. Only [`Stage::Final`](crate::Stage) has a frame.
    pub fn frame(&self) -> (&'static str, Vec<FramePart>) {
        self.listing.frame()
    }

    /// Where the arguments on the stack start, from that register.
    pub fn arguments_offset(&self) -> i32 {
        self.listing.arguments_offset()
    }
}

/// The names of globals, before a system has spelled them its own way.
struct SourceNames<'a>(&'a Module);

impl SymbolNames for SourceNames<'_> {
    fn name(&self, symbol: SymbolId) -> &str {
        &self.0.globals[GlobalId::new(symbol.index())].name
    }

    fn is_internal(&self, symbol: SymbolId) -> bool {
        self.0.globals[GlobalId::new(symbol.index())].linkage == Linkage::Internal
    }
}

/// One line of a listing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub kind: LineKind,
    pub text: String,
    pub loc: Loc,
    /// The local that the instruction touches.
    pub slot: Option<SlotId>,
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
