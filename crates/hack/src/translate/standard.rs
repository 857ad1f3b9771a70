//! Translation one command at a time, with the stack, frames and pointers where the course puts them. Each command has a
//! template, which is known as macro expansion.
//!
//! ```text
//! push constant 7       becomes       @7, D=A, @SP, AM=M+1, A=A-1, M=D
//! pop temp 0                          @SP, AM=M-1, D=M, @5, M=D
//! ```
//!
//! Calls, returns and comparisons jump to shared routines, which come after the program. Under `-O`, the top of the stack
//! stays in D from one command to the next (top-of-stack caching).

use quad_base::{Interner, Symbol};
use rustc_hash::FxHashMap;

use super::{Effort, Labels, Writer, emit};
use crate::Service;
use crate::asm::{Assembly, compute};
use crate::memory::{FRAME_WORDS, STACK, TEMP};
use crate::vm::{BinaryOp, Command, Function, FunctionId, Origin, Program, Segment, UnaryOp};

/// The largest index that is reached by counting up in A, which leaves D alone.
const COUNTED_INDEX: u16 = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Routine {
    /// Takes the function in R13, the number of arguments in R14, and the return address where SP points.
    Call,
    /// Takes the result in D.
    Return,
    /// Takes the right operand in R13 and the return address in D. Pops the left operand, and gives the result in D.
    Compare(BinaryOp),
    Halt,
}

pub fn translate(
    names: &mut Interner,
    program: &Program,
    functions: &[FunctionId],
    effort: Effort,
) -> Assembly {
    let entry = program.entry(names);
    let mut labels = Labels::new(names, program);
    let owner = labels.fresh("$start");
    let out = Writer::new(labels);
    let mut translator = Translator {
        program,
        effort,
        out,
        owner,
        routines: Vec::new(),
        callers: FxHashMap::default(),
        jumps: FxHashMap::default(),
        top_is_in_d: false,
    };
    if let Some(entry) = entry {
        emit!(translator.out, @STACK, "D=A", @"SP", "M=D");
        translator.call(entry, 0);
        translator.jump_to(Routine::Halt);
    }
    for &function in functions {
        translator.function(function);
    }
    translator.out.attribute_to(program, 0..0);
    translator.shared_code();
    translator.out.assembly
}

struct Translator<'a> {
    program: &'a Program,
    effort: Effort,
    out: Writer<'a>,
    /// The label of the function that is being translated.
    owner: Symbol,
    routines: Vec<(Routine, Symbol)>,
    /// For each function and number of arguments, the label of the code that sets up [`Routine::Call`].
    callers: FxHashMap<(FunctionId, u16), Symbol>,
    /// The label for each line that is one.
    jumps: FxHashMap<usize, Symbol>,
    /// Whether the top of the stack has yet to be stored. Only `-O` lets this last from one command to the next.
    top_is_in_d: bool,
}

impl Translator<'_> {
    fn function(&mut self, id: FunctionId) {
        let function = &self.program.functions[id];
        self.owner = self.out.labels.functions[id];
        for at in function.lines.clone() {
            self.out
                .attribute_to(self.program, at as u32..at as u32 + 1);
            self.command(function, at);
            if self.effort == Effort::Plain {
                self.store_top();
            }
        }
        self.store_top();
        let last = self.program.lines[function.lines.end - 1].command;
        if function.is_declared && !matches!(last, Command::Return | Command::Goto(_)) {
            self.jump_to(Routine::Halt);
        }
    }

    fn command(&mut self, function: &Function, at: usize) {
        match self.program.lines[at].command {
            Command::Push(segment, index) => self.push(function, segment, index),
            Command::Pop(segment, index) => self.pop(function, segment, index),
            Command::Unary(op) => self.unary(op),
            Command::Binary(op) => self.binary(op),
            Command::Label(name) => {
                self.store_top();
                let label = self.jump_label(at, name);
                self.out.label(label);
            }
            Command::Goto(name) => {
                self.store_top();
                emit!(self.out, @(self.jump_label(self.program.jump_target(at), name)), "0;JMP");
            }
            Command::IfGoto(name) => {
                self.pop_to_d();
                emit!(self.out, @(self.jump_label(self.program.jump_target(at), name)), "D;JNE");
            }
            Command::Function { locals, .. } => self.prologue(function, locals),
            Command::Call { name, arguments } => match self.program.function(name) {
                Some(callee) => self.call(callee, arguments),
                None => self.jump_to(Routine::Halt),
            },
            Command::Return => {
                self.pop_to_d();
                self.jump_to(Routine::Return);
            }
        }
    }

    fn jump_label(&mut self, at: usize, name: Symbol) -> Symbol {
        let labels = &mut self.out.labels;
        *self.jumps.entry(at).or_insert_with(|| {
            let name = labels.names.text(name).into_owned();
            labels.inside(self.owner, &name)
        })
    }

    fn store_top(&mut self) {
        if std::mem::take(&mut self.top_is_in_d) {
            emit!(self.out, @"SP", "AM=M+1", "A=A-1", "M=D");
        }
    }

    fn pop_to_d(&mut self) {
        if !std::mem::take(&mut self.top_is_in_d) {
            emit!(self.out, @"SP", "AM=M-1", "D=M");
        }
    }

    /// Points A at a word of a segment, without touching D.
    fn address(&mut self, function: &Function, segment: Segment, index: u16) {
        match (base_register(segment), segment) {
            (Some(base), _) => {
                self.out.load(base);
                self.out.compute(if index == 0 {
                    compute!("A=M")
                } else {
                    compute!("A=M+1")
                });
                for _ in 1..index {
                    emit!(self.out, "A=A+1");
                }
            }
            (_, Segment::Pointer) => self.out.load(if index == 0 { "THIS" } else { "THAT" }),
            (_, Segment::Temp) => self.out.load(TEMP + index),
            _ => emit!(self.out, @(self.out.labels.static_variable(function.module, index))),
        }
    }

    fn push(&mut self, function: &Function, segment: Segment, index: u16) {
        self.store_top();
        match (base_register(segment), segment, index) {
            (_, Segment::Constant, 0) => emit!(self.out, "D=0"),
            (_, Segment::Constant, 1) => emit!(self.out, "D=1"),
            (_, Segment::Constant, _) => emit!(self.out, @index, "D=A"),
            (Some(base), _, 3..) => emit!(self.out, @index, "D=A", @base, "A=D+M", "D=M"),
            _ => {
                self.address(function, segment, index);
                emit!(self.out, "D=M");
            }
        }
        self.top_is_in_d = true;
    }

    fn pop(&mut self, function: &Function, segment: Segment, index: u16) {
        if let Some(base) = base_register(segment)
            && index > COUNTED_INDEX
        {
            // D holds the address plus the value, from which either can be had by subtracting the other.
            self.store_top();
            emit!(self.out, @index, "D=A", @base, "D=D+M", @"SP", "AM=M-1", "D=D+M", "A=D-M", "M=D-A");
        } else {
            self.pop_to_d();
            self.address(function, segment, index);
            emit!(self.out, "M=D");
        }
    }

    fn unary(&mut self, op: UnaryOp) {
        match (op, self.top_is_in_d) {
            (UnaryOp::Neg, true) => emit!(self.out, "D=-D"),
            (UnaryOp::Not, true) => emit!(self.out, "D=!D"),
            (UnaryOp::Neg, false) => emit!(self.out, @"SP", "A=M-1", "M=-M"),
            (UnaryOp::Not, false) => emit!(self.out, @"SP", "A=M-1", "M=!M"),
        }
    }

    fn binary(&mut self, op: BinaryOp) {
        let was_in_d = self.top_is_in_d;
        self.pop_to_d();
        let computation = match op {
            BinaryOp::Add => compute!("M=D+M"),
            BinaryOp::Sub => compute!("M=M-D"),
            BinaryOp::And => compute!("M=D&M"),
            BinaryOp::Or => compute!("M=D|M"),
            BinaryOp::Eq | BinaryOp::Gt | BinaryOp::Lt => {
                let routine = self.routine(Routine::Compare(op));
                emit!(self.out, @"R13", "M=D");
                self.jump_and_link(routine);
                self.top_is_in_d = true;
                return;
            }
        };
        if was_in_d {
            emit!(self.out, @"SP", "AM=M-1");
            self.out.compute(computation.writing_as(compute!("D=0")));
            self.top_is_in_d = true;
        } else {
            emit!(self.out, "A=A-1");
            self.out.compute(computation);
        }
    }

    fn prologue(&mut self, function: &Function, locals: u16) {
        self.out.label(self.owner);
        match locals {
            0..=2 => {
                for _ in 0..locals {
                    emit!(self.out, @"SP", "AM=M+1", "A=A-1", "M=0");
                }
            }
            _ => {
                let again = self.out.labels.inside(self.owner, "clear");
                emit!(self.out, @locals, "D=A");
                self.out.label(again);
                emit!(self.out, @"SP", "AM=M+1", "A=A-1", "M=0", @again, "D=D-1;JGT");
            }
        }
        if let Some(service) = function.service
            && function.origin == Origin::Os
        {
            self.marker(service);
        }
    }

    fn marker(&mut self, service: Service) {
        if service.has_argument() {
            emit!(self.out, @"ARG", "A=M", "D=M");
        }
        self.out.mark(service);
        if service == Service::Wait {
            emit!(self.out, @"ARG", "A=M", "M=D");
        }
    }

    fn call(&mut self, callee: FunctionId, arguments: u16) {
        self.store_top();
        let labels = &mut self.out.labels;
        let caller = *self.callers.entry((callee, arguments)).or_insert_with(|| {
            let name = labels.names.text(labels.functions[callee]).into_owned();
            labels.fresh(&format!("$call${name}"))
        });
        self.jump_and_link(caller);
    }

    /// Jumps to `target` with the return address in D.
    fn jump_and_link(&mut self, target: Symbol) {
        let back = self.out.labels.inside(self.owner, "ret");
        emit!(self.out, @back, "D=A", @target, "0;JMP");
        self.out.label(back);
    }

    fn routine(&mut self, routine: Routine) -> Symbol {
        if let Some(&(_, label)) = self.routines.iter().find(|row| row.0 == routine) {
            return label;
        }
        let label = self.out.labels.fresh(match routine {
            Routine::Call => "$call",
            Routine::Return => "$return",
            Routine::Compare(BinaryOp::Eq) => "$eq",
            Routine::Compare(BinaryOp::Gt) => "$gt",
            Routine::Compare(_) => "$lt",
            Routine::Halt => "$halt",
        });
        self.routines.push((routine, label));
        label
    }

    fn jump_to(&mut self, routine: Routine) {
        emit!(self.out, @(self.routine(routine)), "0;JMP");
    }

    fn shared_code(&mut self) {
        // A program without functions runs into this one.
        let halt = self.routine(Routine::Halt);
        self.out.label(halt);
        emit!(self.out, @halt, "0;JMP");
        if !self.callers.is_empty() {
            self.routine(Routine::Call);
        }
        for (routine, label) in self.routines.clone() {
            match routine {
                Routine::Call => self.call_routine(label),
                Routine::Return => self.return_routine(label),
                Routine::Compare(op) => self.compare_routine(label, op),
                Routine::Halt => {}
            }
        }
    }

    fn call_routine(&mut self, label: Symbol) {
        let out = &mut self.out;
        out.label(label);
        for register in ["LCL", "ARG", "THIS", "THAT"] {
            emit!(out, @register, "D=M", @"SP", "AM=M+1", "M=D");
        }
        emit!(out, @"SP", "MD=M+1", @"LCL", "M=D", @"R14", "D=D-M", @FRAME_WORDS, "D=D-A", @"ARG", "M=D");
        emit!(out, @"R13", "A=M", "0;JMP");

        let mut callers: Vec<_> = self.callers.iter().collect();
        callers.sort();
        for (&(callee, arguments), &caller) in callers {
            out.label(caller);
            emit!(out, @"SP", "A=M", "M=D", @(out.labels.functions[callee]), "D=A", @"R13", "M=D");
            match arguments {
                0 => emit!(out, @"R14", "M=0"),
                1 => emit!(out, @"R14", "M=1"),
                _ => emit!(out, @arguments, "D=A", @"R14", "M=D"),
            }
            emit!(out, @label, "0;JMP");
        }
    }

    fn return_routine(&mut self, label: Symbol) {
        let out = &mut self.out;
        out.label(label);
        // With no arguments, the result overwrites the return address, so that is fetched first.
        emit!(out, @"R13", "M=D", @FRAME_WORDS, "D=A", @"LCL", "A=M-D", "D=M", @"R14", "M=D");
        emit!(out, @"R13", "D=M", @"ARG", "A=M", "M=D", "D=A+1", @"SP", "M=D");
        for register in ["THAT", "THIS", "ARG", "LCL"] {
            emit!(out, @"LCL", "AM=M-1", "D=M", @register, "M=D");
        }
        emit!(out, @"R14", "A=M", "0;JMP");
    }

    fn compare_routine(&mut self, label: Symbol, op: BinaryOp) {
        let out = &mut self.out;
        let [holds, fails, negative, subtract] =
            ["true", "false", "negative", "subtract"].map(|name| out.labels.inside(label, name));
        out.label(label);
        emit!(out, @"R14", "M=D", @"SP", "AM=M-1", "D=M");
        if op != BinaryOp::Eq {
            // Subtraction can overflow when the signs differ, but then the signs give the answer.
            let (less, greater) = if op == BinaryOp::Lt {
                (holds, fails)
            } else {
                (fails, holds)
            };
            emit!(out, @negative, "D;JLT", @"R13", "D=M", @greater, "D;JLT", @subtract, "0;JMP");
            out.label(negative);
            emit!(out, @"R13", "D=M", @less, "D;JGE");
            out.label(subtract);
            emit!(out, @"SP", "A=M", "D=M");
        }
        emit!(out, @"R13", "D=D-M", @holds);
        out.compute(match op {
            BinaryOp::Eq => compute!("D;JEQ"),
            BinaryOp::Gt => compute!("D;JGT"),
            _ => compute!("D;JLT"),
        });
        out.label(fails);
        emit!(out, "D=0", @"R14", "A=M", "0;JMP");
        out.label(holds);
        emit!(out, "D=-1", @"R14", "A=M", "0;JMP");
    }
}

fn base_register(segment: Segment) -> Option<&'static str> {
    match segment {
        Segment::Local => Some("LCL"),
        Segment::Argument => Some("ARG"),
        Segment::This => Some("THIS"),
        Segment::That => Some("THAT"),
        _ => None,
    }
}
