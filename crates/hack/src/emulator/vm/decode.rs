//! Prepares a program for the emulator: labels vanish, statics get addresses, and unusual commands are set aside.

use std::collections::hash_map::Entry;

use quad_base::{Session, Span, Symbol};
use rustc_hash::FxHashMap;

use super::core::{Base, Core, EITHER_ORDER, Op, Step};
use crate::Service;
use crate::emulator::phrase::{self, NO_PHRASE};
use crate::emulator::{Fault, Stop};
use crate::memory::{STATICS, TEMP, THIS};
use crate::vm::{
    BinaryOp, Command, Function, FunctionId, Origin, Program, Segment, UnaryOp, statics_fit,
};

/// The most `call` commands in a program: a return address is one word, and two values are reserved.
const MOST_CALLS: usize = u16::MAX as usize - 1;

/// Why an operation is [`Step::Special`].
#[derive(Debug, Clone, Copy)]
pub enum Special {
    Stop(Stop),
    /// The `function` command of a service.
    Enter(Service),
    EnterAlloc,
    LeaveAlloc,
    EnterDeAlloc,
    /// A use of `local` or `argument` that may have no frame.
    Unframed(Step),
}

#[derive(Clone, Default)]
pub struct Decoded {
    /// Where each module's statics start.
    pub statics: FxHashMap<Symbol, u16>,
    pub code: Vec<Op>,
    /// The program's line for each operation. The last two operations have none.
    pub lines: Vec<usize>,
    pub specials: FxHashMap<usize, Special>,
    /// The first ends the program.
    pub return_points: Vec<u32>,
    /// The first operation at or after each line, and after the last.
    pub starts: Vec<u32>,
}

/// Returns `None` after reporting that the program is too large.
pub fn decode(session: &mut Session, program: &Program) -> Option<Decoded> {
    let calls = program
        .lines
        .iter()
        .filter_map(|line| line.command.callee());
    if calls.count() > MOST_CALLS {
        let message = format!("the emulator takes at most {MOST_CALLS} call commands");
        session.error(Span::default(), message);
        return None;
    }
    let mut decoder = Decoder {
        program,
        entry: program.entry(&session.names),
        alloc: program.function_named(&session.names, "Memory.alloc"),
        de_alloc: program.function_named(&session.names, "Memory.deAlloc"),
        out: Decoded {
            statics: static_bases(session, program)?,
            return_points: vec![0],
            ..Decoded::default()
        },
    };
    for function in program.functions.ids() {
        decoder.function(function);
    }
    Some(decoder.finish())
}

/// Each module gets a run of statics, as long as its highest index asks for.
fn static_bases(session: &mut Session, program: &Program) -> Option<FxHashMap<Symbol, u16>> {
    let uses = || {
        program
            .functions
            .ids()
            .flat_map(|function| program.static_uses(function))
    };
    let mut sizes = FxHashMap::<_, usize>::default();
    for (module, index) in uses() {
        let size = sizes.entry(module).or_default();
        *size = (usize::from(index) + 1).max(*size);
    }
    if !statics_fit(session, &sizes) {
        return None;
    }
    let mut bases = FxHashMap::default();
    let mut next = STATICS;
    for (module, _) in uses() {
        if let Entry::Vacant(base) = bases.entry(module) {
            base.insert(next);
            next += sizes[&module] as u16;
        }
    }
    Some(bases)
}

struct Decoder<'a> {
    program: &'a Program,
    entry: Option<FunctionId>,
    alloc: Option<FunctionId>,
    de_alloc: Option<FunctionId>,
    out: Decoded,
}

const SPECIAL: Op = Op {
    step: Step::Special,
    phrase: NO_PHRASE,
    operand: 0,
    target: 0,
    return_point: 0,
};

impl Decoder<'_> {
    fn function(&mut self, id: FunctionId) {
        let function = &self.program.functions[id];
        for line in function.lines.clone() {
            self.out.starts.push(self.out.code.len() as u32);
            if let Some(op) = self.operation(function, line) {
                self.add(op, self.special(id, line, op));
                self.out.lines.push(line);
            }
        }
        self.mark_indexing(function);
        if function.is_declared {
            self.add(
                SPECIAL,
                Some(Special::Stop(Stop::Fault(Fault::MissingReturn))),
            );
            self.out.lines.push(function.lines.end - 1);
        }
    }

    /// Finds each `add` whose result is popped into `pointer 1`, by following which line made each word on the stack.
    fn mark_indexing(&mut self, function: &Function) {
        let mut makers: Vec<usize> = Vec::new();
        for line in function.lines.clone() {
            let (taken, has_result) = match self.program.lines[line].command {
                Command::Pop(Segment::Pointer, 1) => {
                    if let Some(maker) = makers.pop() {
                        self.make_index(function, maker);
                    }
                    continue;
                }
                Command::Push(..) => (0, true),
                Command::Unary(_) => (1, true),
                Command::Binary(_) => (2, true),
                Command::Call { arguments, .. } => (arguments.into(), true),
                Command::Pop(..) | Command::IfGoto(_) => (1, false),
                _ => (makers.len(), false),
            };
            makers.truncate(makers.len().saturating_sub(taken));
            if has_result {
                makers.push(line);
            }
        }
    }

    fn make_index(&mut self, function: &Function, line: usize) {
        let op = &mut self.out.code[self.out.starts[line] as usize];
        if op.step == Step::Add {
            op.step = Step::Index;
            if function.origin == Origin::Text {
                op.operand = EITHER_ORDER;
            }
        }
    }

    fn add(&mut self, mut op: Op, special: Option<Special>) {
        if let Some(special) = special {
            self.out.specials.insert(self.out.code.len(), special);
            op.step = Step::Special;
        }
        self.out.code.push(op);
    }

    /// For now, the target is a line of the program.
    fn operation(&mut self, function: &Function, line: usize) -> Option<Op> {
        let plain = |step, operand| Op {
            step,
            operand,
            ..SPECIAL
        };
        let jump = |step| Op {
            step,
            target: self.program.jump_target(line) as u32,
            ..SPECIAL
        };
        let locate = |segment, index| match segment {
            Segment::Local => (Base::Local, index),
            Segment::Argument => (Base::Argument, index),
            Segment::This => (Base::This, index),
            Segment::That => (Base::That, index),
            Segment::Pointer => (Base::Fixed, THIS + index),
            Segment::Temp => (Base::Fixed, TEMP + index),
            Segment::Static | Segment::Constant => {
                (Base::Fixed, self.out.statics[&function.module] + index)
            }
        };
        let access = |step: fn(Base) -> Step, (base, operand)| plain(step(base), operand);
        Some(match self.program.lines[line].command {
            Command::Label(_) => return None,
            Command::Push(Segment::Constant, value) => plain(Step::Constant, value),
            Command::Push(segment, index) => access(Step::Push, locate(segment, index)),
            Command::Pop(segment, index) => access(Step::Pop, locate(segment, index)),
            Command::Unary(UnaryOp::Neg) => plain(Step::Neg, 0),
            Command::Unary(UnaryOp::Not) => plain(Step::Not, 0),
            Command::Binary(op) => plain(binary_step(op), 0),
            Command::Goto(_) => jump(Step::Goto),
            Command::IfGoto(_) => jump(Step::IfGoto),
            Command::Function { locals, .. } => plain(Step::Function, locals),
            Command::Return => plain(Step::Return, 0),
            Command::Call { name, arguments } => {
                let target = self
                    .program
                    .function(name)
                    .map_or(0, |callee| self.program.functions[callee].lines.start);
                let return_point = self.out.return_points.len() as u16;
                self.out.return_points.push(self.out.code.len() as u32 + 1);
                Op {
                    target: target as u32,
                    return_point,
                    ..plain(Step::Call, arguments)
                }
            }
        })
    }

    fn special(&self, id: FunctionId, line: usize, op: Op) -> Option<Special> {
        let function = &self.program.functions[id];
        let id = Some(id);
        let is_missing = |name| self.program.function(name).is_none();
        Some(match op.step {
            Step::Function if id == self.alloc => Special::EnterAlloc,
            Step::Function if id == self.de_alloc => Special::EnterDeAlloc,
            Step::Function => match function.service? {
                Service::Halt if function.origin == Origin::Os => Special::Stop(Stop::Halted),
                service => Special::Enter(service),
            },
            Step::Return if id == self.alloc => Special::LeaveAlloc,
            Step::Call
                if self.program.lines[line]
                    .command
                    .callee()
                    .is_some_and(is_missing) =>
            {
                Special::Stop(Stop::Fault(Fault::MissingFunction))
            }
            Step::Goto
                if op.target as usize + 1 == line
                    && (id == self.entry || !function.is_declared) =>
            {
                Special::Stop(Stop::Halted)
            }
            Step::Push(Base::Local | Base::Argument) | Step::Pop(Base::Local | Base::Argument)
                if self.entry.is_none() =>
            {
                Special::Unframed(op.step)
            }
            _ => return None,
        })
    }

    fn finish(mut self) -> Decoded {
        let end = self.out.code.len() as u32;
        self.out.starts.push(end);
        self.add(SPECIAL, Some(Special::Stop(Stop::Halted)));
        self.add(
            SPECIAL,
            Some(Special::Stop(Stop::Fault(Fault::BadReturnAddress))),
        );
        let mut out = self.out;
        out.return_points[0] = end;
        out.return_points.push(end + 1);
        let steps: Vec<_> = out.code.iter().map(|op| op.step).collect();
        for (op, phrase) in out.code.iter_mut().zip(phrase::label::<Core>(&steps)) {
            op.phrase = phrase;
            op.target = out.starts[op.target as usize];
        }
        out
    }
}

fn binary_step(op: BinaryOp) -> Step {
    match op {
        BinaryOp::Add => Step::Add,
        BinaryOp::Sub => Step::Sub,
        BinaryOp::And => Step::And,
        BinaryOp::Or => Step::Or,
        BinaryOp::Eq => Step::Eq,
        BinaryOp::Gt => Step::Gt,
        BinaryOp::Lt => Step::Lt,
    }
}
