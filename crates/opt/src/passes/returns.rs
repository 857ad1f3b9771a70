//! Gives a function one return, so that its exits share an epilogue and a choice of results can become a `select`.
//!
//! ```text
//! a:  return %x                 a:  jump exit(%x)
//! b:  return %y     becomes     b:  jump exit(%y)
//!                               exit(%r):  return %r
//! ```

use quad_ir::edit;
use quad_ir::{Edge, Function, Op};

use crate::Context;

pub fn run(function: &mut Function, _: &Context) -> bool {
    let mut returns = Vec::new();
    for &block in &function.layout {
        if let Op::Return(values) = function.terminator_op(block) {
            returns.push((block, values));
        }
    }
    // One that leaves the result undefined stays as it is.
    let count = returns.iter().map(|(_, values)| values.len()).max();
    returns.retain(|(_, values)| Some(values.len()) == count);
    let &[_, .., (last, values)] = &returns[..] else {
        return false;
    };
    let types = Vec::from_iter(
        function.operands[values]
            .iter()
            .map(|&value| function.ty(value)),
    );
    let loc = function.loc_without_state(function.terminator(last));
    let exit = edit::add_block(function, &types, loc);
    let results = edit::extended(function, function.blocks[exit].params, []);
    edit::fill_block(function, exit, &[], Op::Return(results), &[], loc);
    function.layout.push(exit);
    for (block, args) in returns {
        let edge = function.edges.push(Edge { target: exit, args });
        edit::jump_along(function, block, edge);
    }
    true
}
