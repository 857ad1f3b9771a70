//! Turns stack code into statements, by running it on a stack of expressions in place of values. This is symbolic
//! execution, as a decompiler does it.
//!
//! ```text
//! push local 0
//! push constant 1       becomes       s1 = s0 + 1
//! add
//! pop local 1
//! ```
//!
//! An expression waits on the stack until something consumes it. If a statement would change its value meanwhile, it is
//! first saved in a new slot. The stack must be empty between blocks, which is so in all compiled Jack.

use quad_base::IdVec;
use rustc_hash::FxHashMap;

use super::expr::{DEEPEST, Expr, Slot, Variable};
use super::ir::{Action, Block, BlockId, ENTRY, Exit, Function, Functions, Statement, Target};
use super::liveness::Liveness;
use crate::Service;
use crate::memory::{HEAP, STACK, TEMP_WORDS};
use crate::vm::{self, BinaryOp, Command, FunctionId, Origin, Program, Segment};

/// The later stages list the live values at each jump and call. This bounds the total, far above what fits in the ROM.
const MOST_LIVE_VALUES: usize = 1 << 20;

/// Returns `None` if some function leaves values on the stack across a jump, reaches outside its frame, or uses its
/// caller's `this` or `that`; or if there are too many values to follow.
pub fn lift(program: &Program, kept: &[FunctionId]) -> Option<Functions> {
    let shared_temps = shared_temps(program, kept);
    let mut functions = IdVec::filled(Function::default(), program.functions.len());
    let mut room = MOST_LIVE_VALUES;
    for &id in kept {
        functions[id] = Lifter::function(program, &program.functions[id], shared_temps, &mut room)?;
    }
    Some(functions)
}

/// The words of `temp` that may carry a value out of a straight run of commands. The rest can be slots.
fn shared_temps(program: &Program, kept: &[FunctionId]) -> [bool; TEMP_WORDS as usize] {
    let mut is_shared = [false; TEMP_WORDS as usize];
    let mut is_fresh = [false; TEMP_WORDS as usize];
    for line in kept.iter().flat_map(|&function| program.body(function)) {
        match line.command {
            Command::Pop(Segment::Temp, index) => is_fresh[usize::from(index)] = true,
            Command::Push(Segment::Temp, index) => {
                is_shared[usize::from(index)] |= !is_fresh[usize::from(index)]
            }
            Command::Function { .. } | Command::Label(_) | Command::Call { .. } => {
                is_fresh.fill(false)
            }
            _ => {}
        }
    }
    is_shared
}

/// A wait's argument comes back as the time that is left.
fn marker(service: Service) -> Action {
    let argument = Slot::new(0);
    let mut arguments = Vec::new();
    if service.has_argument() {
        arguments.push(argument.into());
    }
    Action::Call {
        target: Target::Marker(service),
        arguments,
        result: (service == Service::Wait).then_some(argument),
    }
}

struct Lifter<'a> {
    program: &'a Program,
    source: &'a vm::Function,
    shared_temps: [bool; TEMP_WORDS as usize],
    function: Function,
    locals: u16,
    /// The slots for locals, pointers and temps.
    slots: FxHashMap<(Segment, u16), Slot>,
    /// The block that starts at each line.
    starts: FxHashMap<usize, BlockId>,
    block: BlockId,
    stack: Vec<Expr>,
    /// The lines since the last statement.
    commands: std::ops::Range<u32>,
}

impl Lifter<'_> {
    fn function(
        program: &Program,
        source: &vm::Function,
        shared_temps: [bool; TEMP_WORDS as usize],
        room: &mut usize,
    ) -> Option<Function> {
        let lines = || {
            source
                .lines
                .clone()
                .map(|line| (line, program.lines[line].command))
        };
        let parameters = lines().filter_map(|(_, command)| match command {
            Command::Push(Segment::Argument, index) | Command::Pop(Segment::Argument, index) => {
                Some(usize::from(index) + 1)
            }
            _ => None,
        });
        let parameters = parameters.max().unwrap_or(0);
        let start = source.lines.start as u32;
        let mut function = Function {
            parameters,
            slots: parameters,
            blocks: IdVec::new(),
            commands: start..start + 1,
        };
        function.blocks.push(Block::default());
        let mut starts = FxHashMap::default();
        for (line, command) in lines() {
            let start = match command {
                Command::Label(_) => line,
                Command::Function { .. }
                | Command::Goto(_)
                | Command::IfGoto(_)
                | Command::Return => line + 1,
                _ => continue,
            };
            starts
                .entry(start)
                .or_insert_with(|| function.blocks.push(Block::default()));
        }
        let mut lifter = Lifter {
            program,
            source,
            shared_temps,
            function,
            locals: 0,
            slots: FxHashMap::default(),
            starts,
            block: ENTRY,
            stack: Vec::new(),
            commands: start..start,
        };
        for (line, command) in lines() {
            if matches!(
                command,
                Command::Label(_) | Command::IfGoto(_) | Command::Call { .. }
            ) {
                *room =
                    room.checked_sub(parameters + usize::from(lifter.locals) + lifter.stack.len())?;
            }
            lifter.command(line, command)?;
        }
        lifter.finish()
    }

    fn finish(mut self) -> Option<Function> {
        let mut locals = Vec::new();
        for (&(segment, _), &slot) in &self.slots {
            if segment == Segment::Local {
                locals.push(slot);
            }
        }
        locals.sort();
        self.block = ENTRY;
        for local in locals {
            self.commands = self.function.commands.clone();
            self.add(Action::Assign {
                location: local.into(),
                value: Expr::Constant(0),
            });
        }
        if let Some(service) = self.source.service
            && self.source.origin == Origin::Os
        {
            self.add(marker(service));
        }
        // Any other slot that is read before it is set is the caller's `this` or `that`.
        let is_parameter = |slot: &Slot| slot.index() < self.function.parameters;
        if !Liveness::of(&self.function).live_in[ENTRY]
            .iter()
            .all(is_parameter)
        {
            return None;
        }
        Some(self.function)
    }

    fn command(&mut self, line: usize, command: Command) -> Option<()> {
        self.commands.end = line as u32 + 1;
        let target = || self.starts[&self.program.jump_target(line)];
        let next = self.starts.get(&(line + 1)).copied();
        let mut exit = next.map(Exit::Jump);
        match command {
            Command::Function { locals, .. } => self.locals = locals,
            Command::Label(_) => self.commands.start = self.commands.end,
            Command::Goto(_) => exit = Some(Exit::Jump(target())),
            Command::IfGoto(_) => {
                let targets = [target(), next?];
                exit = Some(Exit::Branch(self.stack.pop()?, targets));
            }
            Command::Return => {
                exit = Some(Exit::Return(Some(self.stack.pop()?)));
                self.stack.clear();
            }
            _ => self.computation(command)?,
        }
        if let (Some(exit), Some(next)) = (exit, next) {
            let commands = self.take_commands();
            let block = &mut self.function.blocks[self.block];
            block.exit = exit;
            block.commands = commands;
            self.block = next;
            return self.stack.is_empty().then_some(());
        }
        (self.stack.len() < usize::from(HEAP - STACK)).then_some(())
    }

    fn computation(&mut self, command: Command) -> Option<()> {
        let value = match command {
            Command::Push(Segment::Constant, value) => Expr::Constant(value as i16),
            Command::Push(segment, index) => self.location(segment, index)?,
            Command::Unary(op) => Expr::unary(op, self.stack.pop()?),
            Command::Binary(op) => {
                let right = self.stack.pop()?;
                let left = self.stack.pop()?;
                Expr::binary(op, left, right)
            }
            Command::Pop(segment, index) => {
                let action = Action::Assign {
                    location: self.location(segment, index)?,
                    value: self.stack.pop()?,
                };
                self.perform(action);
                return Some(());
            }
            Command::Call { name, arguments } => {
                let first = self.stack.len().checked_sub(arguments.into())?;
                let arguments = self.stack.split_off(first);
                match self.program.function(name) {
                    Some(callee) => self.call(callee, arguments),
                    // The translator has made sure that this call cannot run.
                    None => Expr::Constant(0),
                }
            }
            _ => return None,
        };
        self.stack.push(value);
        if self.stack.last()?.depth() >= DEEPEST {
            self.spill(self.stack.len() - 1);
        }
        Some(())
    }

    fn call(&mut self, callee: FunctionId, arguments: Vec<Expr>) -> Expr {
        let result = self.function.new_slot();
        self.perform(Action::Call {
            target: Target::Function(callee),
            arguments,
            result: Some(result),
        });
        result.into()
    }

    fn location(&mut self, segment: Segment, index: u16) -> Option<Expr> {
        let offset = |base| {
            Expr::memory(Expr::binary(
                BinaryOp::Add,
                base,
                Expr::Constant(index as i16),
            ))
        };
        Some(match segment {
            Segment::Argument => Slot::new(index.into()).into(),
            Segment::Local if index >= self.locals => return None,
            Segment::Static => Expr::Variable(Variable::Static(self.source.module, index)),
            Segment::Temp if self.shared_temps[usize::from(index)] => {
                Expr::Variable(Variable::Temp(index))
            }
            Segment::This => offset(self.location(Segment::Pointer, 0)?),
            Segment::That => offset(self.location(Segment::Pointer, 1)?),
            _ => {
                let slot = self.slots.entry((segment, index));
                Expr::from(*slot.or_insert_with(|| self.function.new_slot()))
            }
        })
    }

    /// Adds a statement, after saving the values on the stack that it would change.
    fn perform(&mut self, action: Action) {
        for position in 0..self.stack.len() {
            if action.disturbs(&self.stack[position]) {
                self.spill(position);
            }
        }
        self.add(action);
    }

    fn spill(&mut self, position: usize) {
        let slot = self.function.new_slot();
        let value = std::mem::replace(&mut self.stack[position], slot.into());
        let statement = Statement {
            action: Action::Assign {
                location: slot.into(),
                value,
            },
            commands: self.commands.clone(),
        };
        self.function.blocks[self.block].statements.push(statement);
    }

    fn add(&mut self, action: Action) {
        let commands = self.take_commands();
        self.function.blocks[self.block]
            .statements
            .push(Statement { action, commands });
    }

    fn take_commands(&mut self) -> std::ops::Range<u32> {
        let end = self.commands.end;
        std::mem::replace(&mut self.commands, end..end)
    }
}
