//! The half of the back end that serves every processor. It names no register and no opcode.
//!
//! [`pipeline`] takes one function through these steps. Those in brackets are the processor's, and
//! those with a star run only when optimising.
//!
//! | Step | What it does |
//! | --- | --- |
//! | [`survey`] | Counts the uses of each value of the IR. |
//! | (expand), [`select`] | Makes [`code`]: blocks of instructions on virtual registers. |
//! | [`flow`], [`frequency`] * | Find the loops, and guess how often each block runs. |
//! | [`shrink_wrap`] * | Finds the ways through the function that need no frame. |
//! | [`hoist`], [`share`] * | Move constants out of loops, and reuse them. |
//! | [`allocate`] | Replaces virtual registers with physical ones and slots. |
//! | (improve), [`layout`] * | Shorten instructions, and order the blocks. |
//! | [`frame`] | Gives each slot its offset. |
//! | [`linearize`] | Strings the blocks into one list, with prologues and epilogues. |
//! | [`emit`] or [`assembly`] | Makes bytes, or text. |
//!
//! A processor implements the two traits in [`isa`], and the one in [`select`].

pub mod allocate;
pub mod asm;
pub mod assembly;
pub mod buffer;
pub mod code;
mod describe;
pub mod emit;
pub mod expand;
mod flow;
pub mod frame;
pub mod frequency;
mod hoist;
pub mod isa;
mod layout;
pub mod linearize;
pub mod operands;
pub mod pipeline;
pub mod register;
pub mod select;
mod share;
mod shrink_wrap;
mod stack_coloring;
pub mod survey;
pub mod switch;
#[cfg(test)]
pub mod testing;
pub mod whereabouts;
