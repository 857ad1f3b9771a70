//! A checked class to VM code, command for command as the course's compiler writes it.
//!
//! The VM is a stack machine, so an expression's code is its tree in post-order: the operands, then the operator. A
//! statement is a fixed pattern of labels and jumps around its parts. This is syntax-directed translation.
//!
//! ```text
//! let x = y + 1;       becomes       push local 1, push constant 1, add, pop local 0
//! ```

use quad_base::{Interner, Span, Symbol, limits};
use quad_hack::memory::MAX_CONSTANT;
use quad_hack::vm::{self, Command, Line, Module, Origin, Segment};

use crate::ast::{
    Arm, BinaryOp, Block, Class, Expr, ExprId, ExprKind, Statement, StatementKind, Subroutine,
    SubroutineKind, UnaryOp, VariableKind,
};
use crate::check::Callees;
use crate::symbols::{Scope, Symbols};

const NOT: Command = Command::Unary(vm::UnaryOp::Not);
const ADD: Command = Command::Binary(vm::BinaryOp::Add);

/// `class` has no errors.
pub fn generate(
    names: &mut Interner,
    class: &Class,
    symbols: &Symbols,
    callees: &Callees,
    origin: Origin,
) -> Module {
    let mut lines = Vec::new();
    for (position, subroutine) in class.subroutines.iter().enumerate() {
        Generator {
            names,
            class,
            scope: symbols.scope(position),
            callees,
            lines: &mut lines,
            ifs: 0,
            whiles: 0,
            loops: Vec::new(),
        }
        .subroutine(subroutine);
    }
    Module {
        name: class.name.symbol,
        origin,
        lines,
    }
}

/// Where `continue` and `break` go.
#[derive(Clone, Copy)]
struct Loop {
    next: Symbol,
    end: Symbol,
}

struct Generator<'a> {
    names: &'a mut Interner,
    class: &'a Class,
    scope: Scope<'a>,
    callees: &'a Callees,
    lines: &'a mut Vec<Line>,
    /// How many of each statement have been numbered.
    ifs: usize,
    whiles: usize,
    loops: Vec<Loop>,
}

impl Generator<'_> {
    fn emit<const N: usize>(&mut self, span: Span, commands: [Command; N]) {
        self.lines
            .extend(commands.map(|command| Line { command, span }));
    }

    fn call_os(&mut self, span: Span, name: &str, arguments: u16) {
        let name = self.names.intern(name);
        self.emit(span, [Command::Call { name, arguments }]);
    }

    fn full_name(&mut self, class: Symbol, name: Symbol) -> Symbol {
        let full_name = [self.names.bytes(class), b".", self.names.bytes(name)].concat();
        self.names.intern(full_name)
    }

    fn labels<const N: usize>(&mut self, stems: [&str; N], number: usize) -> [Symbol; N] {
        stems.map(|stem| self.names.intern(format!("{stem}{number}")))
    }

    fn segment_and_index(&self, name: Symbol) -> (Segment, u16) {
        let variable = self
            .scope
            .find(name)
            .expect("the checker has found every variable");
        let segment = match variable.kind {
            VariableKind::Static => Segment::Static,
            VariableKind::Field => Segment::This,
            VariableKind::Argument => Segment::Argument,
            VariableKind::Local => Segment::Local,
        };
        (segment, variable.index as u16)
    }

    fn subroutine(&mut self, subroutine: &Subroutine) {
        let name = self.full_name(self.class.name.symbol, subroutine.name.symbol);
        let span = subroutine.name.span;
        self.emit(
            span,
            [Command::Function {
                name,
                locals: subroutine.locals.len() as u16,
            }],
        );
        match subroutine.kind {
            SubroutineKind::Function => {}
            SubroutineKind::Method => self.emit(
                span,
                [
                    Command::Push(Segment::Argument, 0),
                    Command::Pop(Segment::Pointer, 0),
                ],
            ),
            SubroutineKind::Constructor => {
                self.constant(span, self.scope.class.count(VariableKind::Field) as u16);
                self.call_os(span, "Memory.alloc", 1);
                self.emit(span, [Command::Pop(Segment::Pointer, 0)]);
            }
        }
        self.block(&subroutine.body);
    }

    fn block(&mut self, block: &Block) {
        for statement in block {
            limits::with_stack(|| self.statement(statement));
        }
    }

    fn statement(&mut self, &Statement { ref kind, span }: &Statement) {
        match kind {
            StatementKind::Let { target, value } => self.assignment(*target, *value),
            StatementKind::If { arms, otherwise } => self.branches(arms, otherwise.as_ref()),
            StatementKind::While { condition, body } => {
                self.repetition(span, Some(*condition), body, &Vec::new())
            }
            StatementKind::For {
                start,
                condition,
                step,
                body,
            } => {
                self.block(start);
                self.repetition(span, *condition, body, step);
            }
            StatementKind::Do(call) => {
                self.expression(*call);
                self.emit(
                    self.class.expressions[*call].span,
                    [Command::Pop(Segment::Temp, 0)],
                );
            }
            StatementKind::Return(value) => {
                match value {
                    Some(value) => self.expression(*value),
                    None => self.constant(span, 0),
                }
                self.emit(span, [Command::Return]);
            }
            StatementKind::Break => self.emit(span, [Command::Goto(self.innermost_loop().end)]),
            StatementKind::Continue => self.emit(span, [Command::Goto(self.innermost_loop().next)]),
        }
    }

    fn innermost_loop(&self) -> Loop {
        *self.loops.last().expect("the checker has found the loop")
    }

    fn assignment(&mut self, target: ExprId, value: ExprId) {
        let Expr { ref kind, span } = self.class.expressions[target];
        match *kind {
            ExprKind::Variable(name) => {
                self.expression(value);
                let (segment, index) = self.segment_and_index(name);
                self.emit(span, [Command::Pop(segment, index)]);
            }
            // The value may use `that` too, so the address waits on the stack.
            ExprKind::Element { array, index } => {
                self.element_address(span, array, index);
                self.expression(value);
                self.emit(
                    span,
                    [
                        Command::Pop(Segment::Temp, 0),
                        Command::Pop(Segment::Pointer, 1),
                    ],
                );
                self.emit(
                    span,
                    [
                        Command::Push(Segment::Temp, 0),
                        Command::Pop(Segment::That, 0),
                    ],
                );
            }
            _ => unreachable!("the parser allows no other target"),
        }
    }

    /// Any value but 0 takes an arm.
    fn branches(&mut self, arms: &[Arm], otherwise: Option<&Block>) {
        let mut ends = Vec::new();
        for (position, arm) in arms.iter().enumerate() {
            let span = arm.span;
            let [taken, skipped, end] = self.labels(["IF_TRUE", "IF_FALSE", "IF_END"], self.ifs);
            self.ifs += 1;
            self.expression(arm.condition);
            self.emit(
                span,
                [
                    Command::IfGoto(taken),
                    Command::Goto(skipped),
                    Command::Label(taken),
                ],
            );
            self.block(&arm.body);
            if otherwise.is_some() || position + 1 < arms.len() {
                self.emit(span, [Command::Goto(end)]);
                ends.push((span, end));
            }
            self.emit(span, [Command::Label(skipped)]);
        }
        if let Some(block) = otherwise {
            self.block(block);
        }
        for (span, end) in ends.into_iter().rev() {
            self.emit(span, [Command::Label(end)]);
        }
    }

    /// Only -1 keeps a loop going.
    fn repetition(&mut self, span: Span, condition: Option<ExprId>, body: &Block, step: &Block) {
        let [start, before_step, end] =
            self.labels(["WHILE_EXP", "WHILE_STEP", "WHILE_END"], self.whiles);
        self.whiles += 1;
        self.emit(span, [Command::Label(start)]);
        if let Some(condition) = condition {
            self.expression(condition);
            self.emit(span, [NOT, Command::IfGoto(end)]);
        }
        self.loops.push(Loop {
            next: if step.is_empty() { start } else { before_step },
            end,
        });
        self.block(body);
        self.loops.pop();
        if !step.is_empty() {
            self.emit(span, [Command::Label(before_step)]);
            self.block(step);
        }
        self.emit(span, [Command::Goto(start), Command::Label(end)]);
    }

    fn expression(&mut self, id: ExprId) {
        let Expr { ref kind, span } = self.class.expressions[id];
        limits::with_stack(|| match *kind {
            ExprKind::Integer(value) => self.constant(span, value),
            ExprKind::String(text) => self.string(span, text),
            ExprKind::Boolean(true) => self.constant(span, u16::MAX),
            ExprKind::Boolean(false) | ExprKind::Null => self.constant(span, 0),
            ExprKind::This => self.emit(span, [Command::Push(Segment::Pointer, 0)]),
            ExprKind::Variable(name) => {
                let (segment, index) = self.segment_and_index(name);
                self.emit(span, [Command::Push(segment, index)]);
            }
            ExprKind::Element { array, index } => {
                self.element_address(span, array, index);
                self.emit(
                    span,
                    [
                        Command::Pop(Segment::Pointer, 1),
                        Command::Push(Segment::That, 0),
                    ],
                );
            }
            ExprKind::Call {
                receiver,
                name,
                ref arguments,
            } => {
                let callee = self.callees[&id];
                match receiver {
                    Some(receiver) if callee.is_method => self.expression(receiver),
                    Some(_) => {}
                    None => self.emit(span, [Command::Push(Segment::Pointer, 0)]),
                }
                for &argument in arguments {
                    self.expression(argument);
                }
                let name = self.full_name(callee.class, name);
                self.emit(
                    span,
                    [Command::Call {
                        name,
                        arguments: arguments.len() as u16 + u16::from(callee.is_method),
                    }],
                );
            }
            ExprKind::Unary(op, operand) => {
                self.expression(operand);
                let op = match op {
                    UnaryOp::Not => vm::UnaryOp::Not,
                    UnaryOp::Negate => vm::UnaryOp::Neg,
                };
                self.emit(span, [Command::Unary(op)]);
            }
            ExprKind::Binary(op, left, right) => {
                self.expression(left);
                self.expression(right);
                self.operator(span, op);
            }
        });
    }

    fn element_address(&mut self, span: Span, array: ExprId, index: ExprId) {
        self.expression(index);
        self.expression(array);
        self.emit(span, [ADD]);
    }

    fn constant(&mut self, span: Span, word: u16) {
        if word <= MAX_CONSTANT {
            self.emit(span, [Command::Push(Segment::Constant, word)]);
        } else {
            self.emit(span, [Command::Push(Segment::Constant, !word), NOT]);
        }
    }

    fn string(&mut self, span: Span, text: Symbol) {
        let characters: Vec<_> = self.names.text(text).encode_utf16().collect();
        self.constant(span, characters.len() as u16);
        self.call_os(span, "String.new", 1);
        for character in characters {
            self.constant(span, character);
            self.call_os(span, "String.appendChar", 2);
        }
    }

    fn operator(&mut self, span: Span, op: BinaryOp) {
        let command = match op {
            BinaryOp::Multiply => return self.call_os(span, "Math.multiply", 2),
            BinaryOp::Divide => return self.call_os(span, "Math.divide", 2),
            BinaryOp::Add => vm::BinaryOp::Add,
            BinaryOp::Subtract => vm::BinaryOp::Sub,
            BinaryOp::And => vm::BinaryOp::And,
            BinaryOp::Or => vm::BinaryOp::Or,
            BinaryOp::Less | BinaryOp::GreaterEqual => vm::BinaryOp::Lt,
            BinaryOp::Greater | BinaryOp::LessEqual => vm::BinaryOp::Gt,
            BinaryOp::Equal | BinaryOp::NotEqual => vm::BinaryOp::Eq,
        };
        self.emit(span, [Command::Binary(command)]);
        if matches!(
            op,
            BinaryOp::LessEqual | BinaryOp::GreaterEqual | BinaryOp::NotEqual
        ) {
            self.emit(span, [NOT]);
        }
    }
}
