//! All that knows the x86-64 processor.
//!
//! [`inst`] is the assembly AST, and [`query`] is what the algorithms in `machine/` see of it.
//! [`select`] makes it from IR, and [`encode`] and [`print`] both consume it.

mod encode;
mod expand;
mod forms;
mod frame;
mod guess;
mod inline_asm;
mod inst;
mod jump;
mod linking;
mod lower;
mod opcode;
mod peephole;
mod print;
mod protect;
mod query;
mod register;
mod select;
#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod testing;
mod vector;
mod visit;

use quad_ir::{Function, Value};
use quad_object::{Architecture, Property};

use self::inst::Inst;
use crate::Options;
use crate::machine;
use crate::machine::code::Label;
use crate::machine::frame::Frame;
use crate::machine::isa::{Isa, Reference};

pub struct X64;

type Code = machine::code::Code<Inst>;
type Located = machine::code::Located<Inst>;
type Sequence<'a> = machine::linearize::Sequence<'a, Inst>;
type Encoder<'a> = machine::emit::Encoder<'a, X64>;
type Printer<'a> = machine::assembly::Printer<'a, Inst>;

impl Isa for X64 {
    type Inst = Inst;
    type Jump = jump::JumpForm;

    const ARCHITECTURE: &'static Architecture = &linking::ARCHITECTURE;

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

    #[inline]
    fn protect(code: &mut Code, options: &Options) {
        protect::protect(code, options);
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

    #[inline]
    fn encode(encoder: &mut Encoder, inst: &Inst) -> Option<()> {
        if let Inst::Asm { asm, .. } = *inst {
            return inline_asm::assemble(encoder, asm);
        }
        encoder.inst(inst);
        Some(())
    }

    fn print(printer: Printer, inst: &Inst, out: &mut String) {
        use std::fmt::Write;
        _ = write!(out, "{}", printer.inst(inst));
    }

    fn for_each_reference(code: &Code, visit: impl FnMut(Reference)) {
        query::for_each_reference(code, visit);
    }

    fn property(options: &Options) -> Option<Property> {
        linking::property(options)
    }
}
