//! What is known about calls across the whole program.
//!
//! Two analyses live here. One finds the functions that never return, as a least fixed point: a function returns once some
//! path through it reaches a `return` past only calls that return.
//!
//! ```text
//! do Sys.error(3);       becomes       do Sys.error(3);
//! return x / y;                        (halt)
//! ```
//!
//! The other builds the call graph, and splits it into strongly connected components (Tarjan, 1972). A call is recursive
//! if it stays inside a component. Only those calls need a stack.

use quad_base::{IdVec, limits};

use super::ir::{Block, Exit, Function, Functions};
use crate::vm::FunctionId;

/// Removes the code after each call that never returns, such as those of `Sys.error`.
pub fn cut_after_endless_calls(functions: &mut Functions) {
    let mut callers = IdVec::<FunctionId, _>::filled(Vec::new(), functions.len());
    for (caller, function) in functions.iter() {
        for callee in function.callees() {
            if callers[callee].last() != Some(&caller) {
                callers[callee].push(caller);
            }
        }
    }
    let mut returns = IdVec::filled(false, functions.len());
    let mut pending: Vec<_> = functions.ids().collect();
    while let Some(function) = pending.pop() {
        if !returns[function] && can_return(&functions[function], &returns) {
            returns[function] = true;
            pending.extend(&callers[function]);
        }
    }
    for function in functions.as_mut_slice() {
        for block in function.blocks.as_mut_slice() {
            if let Some(position) = endless_call(block, &returns) {
                block.statements.truncate(position + 1);
                block.exit = Exit::Halt;
            }
        }
    }
}

fn endless_call(block: &Block, returns: &IdVec<FunctionId, bool>) -> Option<usize> {
    block.statements.iter().position(|statement| {
        statement
            .action
            .callee()
            .is_some_and(|callee| !returns[callee])
    })
}

fn can_return(function: &Function, returns: &IdVec<FunctionId, bool>) -> bool {
    let mut is_seen = IdVec::filled(false, function.blocks.len());
    let mut pending = Vec::from_iter(function.blocks.ids().next());
    while let Some(id) = pending.pop() {
        let block = &function.blocks[id];
        if is_seen[id] || endless_call(block, returns).is_some() {
            continue;
        }
        is_seen[id] = true;
        if let Exit::Return(_) = block.exit {
            return true;
        }
        pending.extend(block.exit.successors());
    }
    false
}

/// Spares `void` functions the 0 that they return.
pub fn drop_unused_results(functions: &mut Functions) {
    let mut is_used = IdVec::filled(false, functions.len());
    for action in functions.as_slice().iter().flat_map(Function::actions) {
        if let Some(callee) = action.callee() {
            is_used[callee] |= action.defined().is_some();
        }
    }
    for function in functions.ids().filter(|&function| !is_used[function]) {
        for block in functions[function].blocks.as_mut_slice() {
            if let Exit::Return(value) = &mut block.exit {
                *value = None;
            }
        }
    }
}

/// Who can be active while whom. A call that never returns is no edge: its caller's variables are dead.
pub struct CallGraph {
    pub entry: FunctionId,
    pub returns: IdVec<FunctionId, bool>,
    /// The callees that return.
    pub callees: IdVec<FunctionId, Vec<FunctionId>>,
    /// The functions that can be reached, in groups that call one another. Callers come before their callees.
    pub groups: Vec<Vec<FunctionId>>,
    group_of: IdVec<FunctionId, Option<usize>>,
}

impl CallGraph {
    pub fn of(functions: &Functions, entry: FunctionId) -> CallGraph {
        let mut returns = IdVec::new();
        for function in functions.as_slice() {
            let mut blocks = function.blocks.as_slice().iter();
            returns.push(blocks.any(|block| matches!(block.exit, Exit::Return(_))));
        }
        let mut callees = IdVec::new();
        for function in functions.as_slice() {
            let returning = function.callees().filter(|&callee| returns[callee]);
            callees.push(returning.collect());
        }
        let mut graph = CallGraph {
            entry,
            returns,
            callees,
            groups: Vec::new(),
            group_of: IdVec::filled(None, functions.len()),
        };
        let mut open = Vec::new();
        let mut depths = IdVec::filled(None, functions.len());
        // A function that never returns is no edge's target, so it starts a search of its own.
        let mut roots = vec![entry];
        let mut searched = 0;
        while let Some(root) = roots.pop() {
            graph.visit(root, &mut open, &mut depths);
            let found = graph.groups[searched..].iter().flatten();
            roots.extend(found.flat_map(|&function| functions[function].callees()));
            searched = graph.groups.len();
        }
        graph.groups.reverse();
        graph
    }

    /// Tarjan's search for strongly connected components. Returns the least depth in `open` that it leads back to.
    fn visit(
        &mut self,
        function: FunctionId,
        open: &mut Vec<FunctionId>,
        depths: &mut IdVec<FunctionId, Option<usize>>,
    ) -> usize {
        if let Some(depth) = depths[function] {
            return if self.group_of[function].is_some() {
                usize::MAX
            } else {
                depth
            };
        }
        let depth = open.len();
        depths[function] = Some(depth);
        open.push(function);
        let mut least = depth;
        for callee in self.callees[function].clone() {
            least = least.min(limits::with_stack(|| self.visit(callee, open, depths)));
        }
        if least == depth {
            let group = open.split_off(depth);
            for &member in &group {
                self.group_of[member] = Some(self.groups.len());
            }
            self.groups.push(group);
        }
        least
    }

    pub fn is_reached(&self, function: FunctionId) -> bool {
        self.group_of[function].is_some()
    }

    /// Whether `caller` may be entered again before `callee` returns to it.
    pub fn is_recursive(&self, caller: FunctionId, callee: FunctionId) -> bool {
        self.returns[callee] && self.group_of[caller] == self.group_of[callee]
    }
}
