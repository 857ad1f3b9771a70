//! Functions as blocks of statements over expression trees.

use std::ops::Range;

use quad_base::{IdVec, define_id};

use super::expr::{Expr, Slot, Variable};
use crate::Service;
use crate::vm::FunctionId;

define_id! {
    pub struct BlockId;
}

pub const ENTRY: BlockId = BlockId::new(0);

/// A function that cannot be reached has no blocks.
pub type Functions = IdVec<FunctionId, Function>;

#[derive(Debug, Clone, Default)]
pub struct Function {
    /// The arguments are the first slots.
    pub parameters: usize,
    pub slots: usize,
    /// In the order in which they will be written.
    pub blocks: IdVec<BlockId, Block>,
    /// The line of the `function` command.
    pub commands: Range<u32>,
}

#[derive(Debug, Clone, Default)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub exit: Exit,
    /// The lines of the VM program that the exit stands for.
    pub commands: Range<u32>,
}

#[derive(Debug, Clone)]
pub struct Statement {
    pub action: Action,
    pub commands: Range<u32>,
}

#[derive(Debug, Clone)]
pub enum Action {
    /// The location is a variable or a word of memory.
    Assign { location: Expr, value: Expr },
    Call {
        target: Target,
        arguments: Vec<Expr>,
        result: Option<Slot>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Function(FunctionId),
    /// Calls `String.appendChar` with each character, on the argument and then on each result.
    Append(FunctionId, Vec<i16>),
    /// The emulator's marker. The result is the argument, as the emulator leaves it.
    Marker(Service),
}

#[derive(Debug, Clone, Default)]
pub enum Exit {
    Jump(BlockId),
    /// To the first block if the condition is not 0.
    Branch(Expr, [BlockId; 2]),
    /// Without a value if no caller wants one.
    Return(Option<Expr>),
    #[default]
    Halt,
}

impl Function {
    pub fn new_slot(&mut self) -> Slot {
        self.slots += 1;
        Slot::new(self.slots - 1)
    }

    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.blocks
            .as_slice()
            .iter()
            .flat_map(|block| &block.statements)
            .map(|statement| &statement.action)
    }

    /// The expressions that its statements compute, and then those that its exits do.
    pub fn inputs(&self) -> impl Iterator<Item = &Expr> {
        let blocks = self.blocks.as_slice().iter();
        let exits = blocks.filter_map(|block| block.exit.input());
        self.actions().flat_map(Action::inputs).chain(exits)
    }

    pub fn callees(&self) -> impl Iterator<Item = FunctionId> {
        self.actions().filter_map(Action::callee)
    }
}

impl Action {
    pub fn callee(&self) -> Option<FunctionId> {
        match self {
            Action::Call {
                target: Target::Function(callee) | Target::Append(callee, _),
                ..
            } => Some(*callee),
            _ => None,
        }
    }

    /// The slot that it sets.
    pub fn defined(&self) -> Option<Slot> {
        match self {
            Action::Assign { location, .. } => location.slot(),
            Action::Call { result, .. } => *result,
        }
    }

    /// The expressions that it computes, all of them before it has any effect.
    pub fn inputs(&self) -> impl Iterator<Item = &Expr> {
        let (address, values) = match self {
            Action::Assign {
                location: Expr::Memory(address),
                value,
            } => (Some(&**address), std::slice::from_ref(value)),
            Action::Assign { value, .. } => (None, std::slice::from_ref(value)),
            Action::Call { arguments, .. } => (None, &arguments[..]),
        };
        address.into_iter().chain(values)
    }

    pub fn substitute(&mut self, replacement: &impl Fn(Slot) -> Option<Expr>) {
        match self {
            Action::Assign { location, value } => {
                if let Expr::Memory(address) = location {
                    **address = address.substituted(replacement);
                }
                *value = value.substituted(replacement);
            }
            Action::Call { arguments, .. } => {
                for argument in arguments {
                    *argument = argument.substituted(replacement);
                }
            }
        }
    }

    /// Whether `value` may be different after it.
    pub fn disturbs(&self, value: &Expr) -> bool {
        value.any(&|part| match (self, part) {
            (_, Expr::Variable(Variable::Slot(slot))) => self.defined() == Some(*slot),
            (
                Action::Assign {
                    location: Expr::Memory(_),
                    ..
                },
                Expr::Memory(_),
            ) => true,
            (Action::Assign { location, .. }, Expr::Variable(_)) => location == part,
            (Action::Call { .. }, Expr::Variable(_) | Expr::Memory(_)) => true,
            _ => false,
        })
    }
}

impl Exit {
    pub fn input(&self) -> Option<&Expr> {
        if let Exit::Branch(input, _) | Exit::Return(Some(input)) = self {
            Some(input)
        } else {
            None
        }
    }

    pub fn substitute(&mut self, replacement: &impl Fn(Slot) -> Option<Expr>) {
        if let Exit::Branch(input, _) | Exit::Return(Some(input)) = self {
            *input = input.substituted(replacement);
        }
    }

    pub fn successors(&self) -> &[BlockId] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(_, targets) => targets,
            Exit::Return(_) | Exit::Halt => &[],
        }
    }

    pub fn successors_mut(&mut self) -> &mut [BlockId] {
        match self {
            Exit::Jump(target) => std::slice::from_mut(target),
            Exit::Branch(_, targets) => targets,
            Exit::Return(_) | Exit::Halt => &mut [],
        }
    }
}

/// Widens `commands` to take in `earlier`, if the two are neighbours.
pub fn absorb(commands: &mut Range<u32>, earlier: &Range<u32>) {
    if earlier.end == commands.start {
        commands.start = earlier.start;
    }
}
