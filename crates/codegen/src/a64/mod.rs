//! All that knows the AArch64 processor.
//!
//! Every instruction is one word of 32 bits. [`table`] and [`access`] list them, for the encoder,
//! the printer and the inline assembler alike. [`inst`] is the assembly AST, which [`select`] makes
//! from IR, and [`query`] is what the algorithms in `machine/` see of it.

mod access;
mod encode;
mod expand;
mod frame;
mod immediate;
mod inline_asm;
mod inst;
mod jump;
mod linking;
mod lower;
mod peephole;
mod print;
mod query;
mod register;
mod select;
mod symbol;
mod table;

use quad_ir::{Function, Value};
use quad_object::{Architecture, Property};

use self::inst::Inst;
use crate::Options;
use crate::machine;
use crate::machine::code::Label;
use crate::machine::frame::Frame;
use crate::machine::isa::{Isa, Reference};

pub struct A64;

type Code = machine::code::Code<Inst>;
type Located = machine::code::Located<Inst>;
type Sequence<'a> = machine::linearize::Sequence<'a, Inst>;
type Encoder<'a> = machine::emit::Encoder<'a, A64>;
type Printer<'a> = machine::assembly::Printer<'a, Inst>;

impl Isa for A64 {
    type Inst = Inst;
    type Jump = jump::JumpForm;

    const ARCHITECTURE: &'static Architecture = &linking::ARCHITECTURE;
    const MARKS_TABLE_TARGETS: bool = true;
    const SHARES_CONSTANTS: bool = true;

    #[inline]
    fn lacks(function: &Function, value: Value) -> bool {
        expand::is_needed(function, value)
    }

    fn expand(function: Function) -> Function {
        expand::expand(function)
    }

    fn improve(code: &mut Code) {
        peephole::improve(code);
    }

    fn lay_out_frame(frame: &mut Frame, options: &Options) -> u64 {
        frame::lay_out(frame, options)
    }

    fn prologue(frame: &Frame, options: &Options, out: &mut Sequence) {
        frame::prologue(frame, options, out);
    }

    fn epilogue(frame: &Frame, out: &mut Sequence) {
        frame::epilogue(frame, out);
    }

    #[inline]
    fn lower(inst: &Inst, next: Option<Label>, out: &mut Sequence) {
        lower::lower(inst, next, out);
    }

    fn lengthen_jumps(code: &mut Code) {
        jump::lengthen(code);
    }

    #[inline]
    fn encode(encoder: &mut Encoder, inst: &Inst) -> Option<()> {
        encoder.inst(inst)
    }

    fn print(printer: Printer, inst: &Inst, out: &mut String) {
        _ = printer.write(inst, out);
    }

    fn for_each_reference(code: &Code, visit: impl FnMut(Reference)) {
        query::for_each_reference(code, visit);
    }

    fn property(options: &Options) -> Option<Property> {
        linking::property(options)
    }
}
