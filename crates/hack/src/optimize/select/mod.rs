//! Instruction selection: chooses Hack instructions for each function, by matching its trees from the top down.
//!
//! ```text
//! y = call f(x + 1)       becomes       @x, D=M+1, @f.argument0, M=D
//!                                       @back, D=A, @f, 0;JMP
//!                                       (back) @y, M=D
//! ```
//!
//! A caller stores the arguments straight into the callee's slots, and jumps with the return address in D. The
//! result comes back in D. Around a recursive call, the caller keeps the slots that it still needs on a stack.

mod condition;
mod value;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use quad_base::{IdVec, Symbol};

use super::calls::CallGraph;
use super::code::{Address, Item, Op, Routine};
use super::expr::{Expr, Slot};
use super::ir::{Action, Block, BlockId, ENTRY, Exit, Functions, Target};
use super::liveness::Liveness;
use crate::asm::Compute;
use crate::translate::{Labels, emit};
use crate::vm::FunctionId;

/// Holds the address of the current item of a list of characters.
const LIST_POSITION: &str = "R14";

impl From<u16> for Address {
    fn from(number: u16) -> Address {
        Address::Number(number)
    }
}

impl From<Symbol> for Address {
    fn from(symbol: Symbol) -> Address {
        Address::Symbol(symbol)
    }
}

/// The first routine starts the program.
pub fn select(functions: &Functions, graph: &CallGraph, labels: &mut Labels) -> Vec<Routine> {
    let liveness = functions.as_slice().iter().map(Liveness::of).collect();
    let owner = labels.fresh("$start");
    let mut selector = Selector {
        functions,
        graph,
        liveness: &liveness,
        labels,
        function: graph.entry,
        owner,
        slots: 0,
        items: Vec::new(),
        commands: 0..0,
        characters: BTreeMap::new(),
        in_d: None,
    };
    let mut routines = vec![selector.start()];
    for id in functions.ids() {
        if graph.is_reached(id) {
            routines.push(selector.function(id));
        }
    }
    routines.extend(selector.list_routine());
    routines
}

struct Selector<'a, 'names> {
    functions: &'a Functions,
    graph: &'a CallGraph,
    liveness: &'a IdVec<FunctionId, Liveness>,
    labels: &'a mut Labels<'names>,
    function: FunctionId,
    owner: Symbol,
    /// How many slots the function has, with the selector's own.
    slots: usize,
    items: Vec<Item>,
    commands: Range<u32>,
    /// The entry point for each character that is in some list, and the function that it calls.
    characters: BTreeMap<i16, (Symbol, FunctionId)>,
    /// What the last statement probably left in D. It guides the order of operands; the peephole pass does the rest.
    in_d: Option<Expr>,
}

impl Selector<'_, '_> {
    fn add(&mut self, op: Op) {
        self.items.push(Item {
            op,
            commands: self.commands.clone(),
        });
    }

    fn load(&mut self, address: impl Into<Address>) {
        self.add(Op::At(address.into()));
    }

    fn compute(&mut self, compute: Compute) {
        self.add(Op::Compute(compute));
    }

    fn register(&mut self, name: &str) -> Symbol {
        self.labels.names.intern(name)
    }

    fn new_label(&mut self, name: &str) -> Symbol {
        self.labels.inside(self.owner, name)
    }

    fn new_slot(&mut self) -> Slot {
        self.slots += 1;
        Slot::new(self.slots - 1)
    }

    fn slot(&self, slot: Slot) -> Address {
        Address::Slot(self.function, slot)
    }

    fn return_slot(&self) -> Slot {
        Slot::new(self.functions[self.function].slots)
    }

    fn halt(&mut self) {
        let label = self.new_label("halt");
        self.add(Op::Label(label));
        emit!(self, @label, "0;JMP");
    }

    fn finish(&mut self, function: Option<FunctionId>, lasting: Vec<Slot>) -> Routine {
        Routine {
            function,
            lasting,
            items: std::mem::take(&mut self.items),
        }
    }

    fn start(&mut self) -> Routine {
        self.add(Op::Label(self.owner));
        emit!(self, @(Address::StackBase), "D=A-1", @(self.register("SP")), "M=D");
        self.add(Op::Call(self.labels.functions[self.graph.entry]));
        self.halt();
        self.finish(None, Vec::new())
    }

    fn function(&mut self, id: FunctionId) -> Routine {
        let function = &self.functions[id];
        self.function = id;
        self.owner = self.labels.functions[id];
        self.slots = function.slots + 1;
        self.commands = function.commands.clone();
        self.add(Op::Label(self.owner));
        if self.graph.returns[id] {
            emit!(self, @(self.slot(self.return_slot())), "M=D");
        }
        let labels: IdVec<BlockId, _> = function
            .blocks
            .ids()
            .map(|block| self.new_label(&format!("L{}", block.index())))
            .collect();
        for (block_id, block) in function.blocks.iter() {
            self.add(Op::Label(labels[block_id]));
            self.block(block, &labels);
        }
        let mut lasting: BTreeSet<_> = (0..function.parameters).map(Slot::new).collect();
        if self.graph.returns[id] {
            lasting.insert(self.return_slot());
        }
        for live in self.liveness[id].live_in.as_slice() {
            lasting.extend(live);
        }
        self.finish(Some(id), lasting.into_iter().collect())
    }

    fn block(&mut self, block: &Block, labels: &IdVec<BlockId, Symbol>) {
        self.in_d = None;
        for (statement, saved) in block.statements.iter().zip(self.slots_to_save(block)) {
            self.commands = statement.commands.clone();
            match &statement.action {
                Action::Assign { location, value } => self.assign(location, value),
                Action::Call {
                    target,
                    arguments,
                    result,
                } => self.call(target, arguments, *result, &saved),
            }
        }
        if !block.commands.is_empty() {
            self.commands = block.commands.clone();
        }
        let ends_in_endless_call = || {
            block
                .statements
                .last()
                .and_then(|last| last.action.callee())
                .is_some_and(|callee| !self.graph.returns[callee])
        };
        match &block.exit {
            Exit::Jump(target) => emit!(self, @(labels[*target]), "0;JMP"),
            Exit::Branch(condition, [yes, no]) => self.branch(condition, labels[*yes], labels[*no]),
            Exit::Return(value) => {
                if let Some(value) = value {
                    self.value(value);
                }
                emit!(self, @(self.slot(self.return_slot())), "A=M", "0;JMP");
            }
            Exit::Halt if ends_in_endless_call() => {}
            Exit::Halt => self.halt(),
        }
    }

    /// For each statement, the slots that a recursive call there would overwrite while they are still needed.
    fn slots_to_save(&self, block: &Block) -> Vec<Vec<Slot>> {
        let is_recursive = |action: &Action| {
            action
                .callee()
                .is_some_and(|callee| self.graph.is_recursive(self.function, callee))
        };
        let mut saved = vec![Vec::new(); block.statements.len()];
        if !block
            .statements
            .iter()
            .any(|statement| is_recursive(&statement.action))
        {
            return saved;
        }
        let mut live: BTreeSet<_> = self.liveness[self.function]
            .live_out(block.exit.successors())
            .collect();
        live.insert(self.return_slot());
        let read =
            |live: &mut BTreeSet<_>, input: &Expr| input.each_slot(&mut |slot| live.extend([slot]));
        if let Some(input) = block.exit.input() {
            read(&mut live, input);
        }
        for (statement, saved) in block.statements.iter().zip(&mut saved).rev() {
            if let Some(slot) = statement.action.defined() {
                live.remove(&slot);
            }
            if is_recursive(&statement.action) {
                saved.extend(&live);
            }
            for input in statement.action.inputs() {
                read(&mut live, input);
            }
        }
        saved
    }

    fn call(&mut self, target: &Target, arguments: &[Expr], result: Option<Slot>, saved: &[Slot]) {
        let stack_pointer = self.register("SP");
        for &slot in saved {
            emit!(self, @(self.slot(slot)), "D=M", @stack_pointer, "AM=M+1", "M=D");
            self.in_d = None;
        }
        match *target {
            Target::Function(callee) => {
                self.pass(callee, arguments);
                match self.labels.functions[callee] {
                    label if self.graph.returns[callee] => self.add(Op::Call(label)),
                    label => emit!(self, @label, "0;JMP"),
                }
            }
            Target::Append(callee, ref characters) => self.list(callee, &arguments[0], characters),
            Target::Marker(service) => {
                for argument in arguments {
                    self.value(argument);
                }
                self.add(Op::Marker(service));
            }
        }
        if let Some(result) = result {
            emit!(self, @(self.slot(result)), "M=D");
        }
        for &slot in saved.iter().rev() {
            emit!(self, @stack_pointer, "M=M-1", "A=M+1", "D=M", @(self.slot(slot)), "M=D");
        }
        self.in_d = if saved.is_empty() {
            result.map(Expr::from)
        } else {
            None
        };
    }

    /// Stores the arguments that `callee` reads. If the call has too few, the rest are 0.
    fn pass(&mut self, callee: FunctionId, arguments: &[Expr]) {
        let argument = |parameter: Slot| {
            arguments
                .get(parameter.index())
                .cloned()
                .unwrap_or(Expr::Constant(0))
        };
        let mut moves: Vec<_> = self.liveness[callee].live_in[ENTRY]
            .iter()
            .map(|&parameter| (parameter, argument(parameter)))
            .collect();
        moves.sort_by_key(|(_, value)| !self.starts_from_d(value));
        if callee == self.function {
            // Storing one argument must not spoil those that follow.
            moves.retain(|(parameter, value)| value.slot() != Some(*parameter));
            let mut overwritten = BTreeSet::new();
            for (parameter, value) in &mut moves {
                if value.any(&|part| part.slot().is_some_and(|slot| overwritten.contains(&slot))) {
                    *value = self.copy(value);
                }
                overwritten.insert(*parameter);
            }
        }
        for (parameter, value) in moves {
            self.store(&value, |selector| {
                selector.load(Address::Slot(callee, parameter))
            });
        }
    }

    /// A list has two words for each character: a jump to that character's entry point.
    fn list(&mut self, append: FunctionId, string: &Expr, characters: &[i16]) {
        let start = self.new_label("text");
        self.store(string, |selector| {
            selector.load(Address::Slot(append, Slot::new(0)))
        });
        emit!(self, @start, "D=A", @(self.register(LIST_POSITION)), "M=D");
        self.add(Op::Label(start));
        for &character in characters {
            let new_entry = || {
                (
                    self.labels.fresh(&format!("$append${}", character as u16)),
                    append,
                )
            };
            let (entry, _) = *self.characters.entry(character).or_insert_with(new_entry);
            self.add(Op::ListItem(entry));
        }
    }

    fn list_routine(&mut self) -> Option<Routine> {
        let characters = std::mem::take(&mut self.characters);
        let &(_, append) = characters.values().next()?;
        let routine = self.labels.fresh("$append");
        let string = Address::Slot(append, Slot::new(0));
        let character = Address::Slot(append, Slot::new(1));
        self.commands = 0..0;
        self.add(Op::Label(routine));
        emit!(self, @character, "M=D");
        self.add(Op::Call(self.labels.functions[append]));
        emit!(self, @string, "M=D", @(self.register(LIST_POSITION)), "M=M+1", "AM=M+1", "0;JMP");
        for (character, (entry, _)) in characters {
            self.add(Op::Label(entry));
            self.value(&Expr::Constant(character));
            emit!(self, @routine, "0;JMP");
        }
        Some(self.finish(None, Vec::new()))
    }
}
