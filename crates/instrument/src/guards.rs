//! Turns guards into branches, once the optimiser is done.
//!
//! Until then a guard is one call of [`GUARD`](quad_ir::GUARD), so the flow graph stays that of the program.
//!
//! ```text
//! %r = call @guard(%c, %x, %site, ...)         branch %c, cold, after(%x)
//!                                          cold:
//!                                              jump after(call @guard(%site, ...))
//!                                          after(%r):
//! ```

use std::sync::Arc;

use quad_base::{IdRange, IdVec};
use quad_ir::{
    Block, BlockId, Edge, Function, GlobalId, Likelihood, Module, Op, Signature, Type, Value,
};

use crate::body;

pub fn expand_guards(function: &mut Function, module: &Module) {
    let is_guard = |id: GlobalId| module.globals[id].name == quad_ir::GUARD;
    let mut expander = Expander {
        function,
        cold_blocks: Vec::new(),
        replacements: IdVec::new(),
    };
    for mut block in std::mem::take(&mut expander.function.layout) {
        let old = expander.function.blocks[block];
        let mut insts = Vec::new();
        expander.function.layout.push(block);
        for position in old.insts.iter() {
            let value = expander.function.schedule[position];
            if body::callee(expander.function, value).is_some_and(is_guard) {
                block = expander.expand(value, block, &mut insts);
            } else {
                insts.push(value);
            }
        }
        expander.function.blocks[block].insts = expander.function.schedule.push_all(insts);
        expander.function.blocks[block].edges = old.edges;
    }
    expander.function.layout.append(&mut expander.cold_blocks);
    body::replace_uses(expander.function, &expander.replacements);
}

struct Expander<'a> {
    function: &'a mut Function,
    cold_blocks: Vec<BlockId>,
    replacements: IdVec<Value, Option<Value>>,
}

impl Expander<'_> {
    /// `insts` are those of `block` so far. Gives the block that goes on after the guard.
    fn expand(&mut self, guard: Value, block: BlockId, insts: &mut Vec<Value>) -> BlockId {
        let function = &mut *self.function;
        let inst = function.insts[guard];
        let Op::Call { operands, .. } = inst.op else {
            unreachable!("a guard is a call");
        };
        let (&[routine, condition, otherwise], arguments) = function.operands[operands]
            .split_first_chunk()
            .expect("a guard has these");
        if function.integer(condition) == Some(0) {
            *self.replacements.grow_to(guard) = Some(otherwise);
            return block;
        }

        let arguments = arguments.to_vec();
        let cold_insts = match arguments.first() {
            None => vec![
                function.add(Op::Trap, Type::Void, inst.loc),
                function.add(Op::Unreachable, Type::Void, inst.loc),
            ],
            Some(_) => {
                let types: Vec<Type> = arguments
                    .iter()
                    .map(|&argument| function.ty(argument))
                    .collect();
                let signature = Signature {
                    spares_registers: true,
                    ..Signature::scalar(&types, inst.ty)
                };
                let signature = function.signatures.push(Arc::new(signature));
                let operands = function
                    .operands
                    .push_all([routine].into_iter().chain(arguments.iter().copied()));
                vec![
                    function.add(
                        Op::Call {
                            signature,
                            operands,
                        },
                        inst.ty,
                        inst.loc,
                    ),
                    function.add(Op::Jump, Type::Void, inst.loc),
                ]
            }
        };
        let mut list = |value: Value| {
            if inst.ty == Type::Void {
                IdRange::EMPTY
            } else {
                function.operands.push_all([value])
            }
        };
        let (params, usual_args, cold_args) = (list(guard), list(otherwise), list(cold_insts[0]));
        function.insts[guard].op = Op::Param;

        let after = function.blocks.push(Block {
            params,
            ..Block::default()
        });
        let way_back = (!arguments.is_empty()).then_some(Edge {
            target: after,
            args: cold_args,
        });
        let cold = Block {
            params: IdRange::EMPTY,
            insts: function.schedule.push_all(cold_insts),
            edges: function.edges.push_all(way_back),
        };
        let cold = function.blocks.push(cold);
        insts.push(function.add(
            Op::Branch {
                condition,
                likelihood: Likelihood::Unlikely,
            },
            Type::Void,
            inst.loc,
        ));
        function.blocks[block].insts = function.schedule.push_all(insts.drain(..));
        let edges = [
            Edge {
                target: cold,
                args: IdRange::EMPTY,
            },
            Edge {
                target: after,
                args: usual_args,
            },
        ];
        function.blocks[block].edges = function.edges.push_all(edges);
        function.layout.push(after);
        self.cold_blocks.push(cold);
        after
    }
}
