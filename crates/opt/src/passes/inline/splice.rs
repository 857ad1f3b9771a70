//! Puts copies of bodies in the places of calls.
//!
//! The call's block is cut in two. The first half jumps to the copy, whose returns jump to the second half and pass the
//! results as its parameters. A struct that is passed by value is copied first, since the callee may change it.

use quad_base::IdRange;
use quad_ir::edit::{self, Replacements, Values};
use quad_ir::{BlockId, Edge, Function, Op, Passing, Type, Value, ValueList};
use rustc_hash::FxHashMap;

use super::lives::Calls;
use crate::support::copy::copy_body;

/// Replaces each chosen call with the body that it is paired with.
pub fn splice(function: &mut Function, chosen: &FxHashMap<Value, &Function>) {
    let mut replacements = Replacements::default();
    let mut calls = Calls::of(function);
    let mut results: FxHashMap<Value, ValueList> = FxHashMap::default();
    for mut block in std::mem::take(&mut function.layout) {
        function.layout.push(block);
        if !function
            .insts_of(block)
            .iter()
            .any(|value| chosen.contains_key(value))
        {
            continue;
        }
        let old = function.blocks[block].insts;
        let edges = function.blocks[block].edges;
        let mut insts = Vec::new();
        for position in old.iter() {
            let value = function.schedule[position];
            let Some(body) = chosen.get(&value) else {
                insts.push(value);
                continue;
            };
            function.rules.take_in(body.rules);
            let first_slot = function.slots.len();
            let exit = enter(function, block, &mut insts, value, body);
            calls.add(&mut function.slots.as_mut_slice()[first_slot..]);
            results.insert(value, function.blocks[exit].params);
            if let &[only] = function.params_of(exit) {
                replacements.insert(value, only);
            }
            block = exit;
        }
        function.blocks[block].insts = function.schedule.push_all(insts);
        function.blocks[block].edges = edges;
    }
    for block in function.layout.clone() {
        edit::retain_insts(function, block, |function, value| {
            match function.op(value) {
                Op::Output { of, index } if let Some(&params) = results.get(&of) => {
                    replacements.insert(value, function.operands[params][index as usize]);
                    false
                }
                _ => true,
            }
        });
    }
    replacements.apply(function);
    edit::remove_unreachable(function);
}

/// Ends `block` with `insts` and a jump to a copy of `body`, and gives the block that the copy returns to.
fn enter(
    function: &mut Function,
    block: BlockId,
    insts: &mut Vec<Value>,
    call: Value,
    body: &Function,
) -> BlockId {
    let Op::Call { operands, .. } = function.op(call) else {
        unreachable!("not a call")
    };
    let loc = function.insts[call].loc;
    let mut arguments = Values::from_slice(&function.operands[operands][1..]);
    let signature = &*body.signature;
    for (argument, passing) in arguments
        .iter_mut()
        .skip(signature.has_aggregate_result().into())
        .zip(&signature.params)
    {
        if let Passing::Aggregate(layout) = passing {
            let destination = edit::add_temporary(function, layout.size, layout.align, loc);
            let source = std::mem::replace(argument, destination);
            insts.push(function.add(
                Op::Copy {
                    destination,
                    source,
                    size: layout.size,
                    is_volatile: false,
                },
                Type::Void,
                loc,
            ));
        }
    }
    let exit = match signature.result {
        Passing::Scalar(Type::Void) | Passing::Aggregate(_) => edit::add_block(function, &[], loc),
        Passing::Scalar(ty) => edit::add_block(function, &[ty], loc),
        Passing::Tuple(tuple) => edit::add_block(function, tuple.as_slice(), loc),
    };
    let target = copy_body(body, function, &arguments, exit, loc);
    let edge = Edge {
        target,
        args: IdRange::EMPTY,
    };
    edit::fill_block(function, block, insts, Op::Jump, &[edge], loc);
    insts.clear();
    function.layout.push(exit);
    exit
}
