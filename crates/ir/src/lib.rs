//! Quad's intermediate representation: functions made of blocks of quadruples, in SSA form with block parameters.
//!
//! It does not know C, and only [`abi`], [`machine`] and the recipes in [`vector`] know a processor. This crate is internal to Quad and has no stable interface.

pub mod abi;
pub mod analysis;
mod asm;
mod builder;
mod class;
pub mod debug;
pub mod edit;
mod emitter;
pub mod eval;
mod exceptions;
mod function;
mod landings;
pub mod machine;
mod module;
pub mod object_size;
mod op;
mod promote;
mod rules;
mod signature;
mod slot;
mod source_type;
mod split;
pub mod text;
mod typed;
mod types;
pub mod unwinding;
pub mod vector;
mod verify;

pub use asm::{AsmId, AsmOperand, InlineAsm};
pub use builder::Builder;
pub use emitter::Emitter;
pub use function::{
    Block, BlockId, Case, CaseId, Edge, EdgeId, Function, Inlining, Inst, OperandId, Position,
    SlotId, Value, ValueList, WideId,
};
pub use landings::add_landings;
pub use module::{
    Binding, Data, Definition, Effects, GUARD, Global, GlobalId, GlobalRef, IS_CONSTANT,
    Initializer, Linkage, Module, Program, Relocation, TlsModel, VIOLATION, Visibility,
};
pub use op::{
    Access, BinaryOp, Comparison, Conversion, Likelihood, Op, Ordering, OverflowOp, UnaryOp,
};
pub use promote::watch::{SourceVariables, Watcher};
pub use promote::{promotable_slots, promote, promote_watched, promote_with};
pub use rules::{Advice, ClearedRegisters, FloatRules, PatchArea, Rules, StackProtector};
pub use signature::{Anatomy, Field, Layout, LayoutId, Passing, Signature, SignatureId, Tuple};
pub use slot::{Contents, Life, Period, Slot};
pub use source_type::{
    Encoding, Member, Qualifier, RecordKind, Representation, SourceType, SourceTypeId,
};
pub use split::split_aggregates;
pub use typed::Typed;
pub use types::Type;
pub use verify::{Verified, verify_function};
