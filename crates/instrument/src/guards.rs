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
//!
//! What only the call needs is computed in the cold block. And a comparison moves down to its one user, since the back end
//! keeps a condition in the flags only within a block.

use std::sync::Arc;

use quad_base::{IdRange, IdVec};
use quad_ir::edit::Replacements;
use quad_ir::{
    Block, BlockId, Edge, Function, GlobalId, Inst, Likelihood, Op, Program, Signature, Type, Value,
};

/// A guard's operands start with its callee, its condition, and what it gives otherwise.
const FIRST_ARGUMENT: usize = 3;

pub fn expand_guards(program: &mut Program) {
    let globals = &mut program.module.globals;
    let Some(guard) = globals
        .ids()
        .rev()
        .find(|&id| globals[id].name == quad_ir::GUARD)
    else {
        return;
    };
    globals[guard].name = quad_runtime::interface::GUARD.into();
    for function in &mut program.functions {
        expand_in(function, guard);
    }
}

fn expand_in(function: &mut Function, guard: GlobalId) {
    let mut expander = Expander {
        places: find_places(function, guard),
        function,
        cold_blocks: Vec::new(),
        replacements: Replacements::default(),
        signatures: Vec::new(),
    };
    let mut insts = Vec::new();
    for mut block in std::mem::take(&mut expander.function.layout) {
        let old = expander.function.blocks[block];
        expander.function.layout.push(block);
        for position in old.insts.iter() {
            let value = expander.function.schedule[position];
            if expander.places[value] != Place::Here {
                continue;
            }
            expander.function.for_each_operand(value, |operand| {
                if expander.places[operand] == Place::AtUser {
                    insts.push(operand);
                }
            });
            if expander.function.callee(value) == Some(guard) {
                block = expander.expand(value, block, &mut insts);
            } else {
                insts.push(value);
            }
        }
        expander.function.blocks[block].insts =
            expander.function.schedule.push_all(insts.drain(..));
        expander.function.blocks[block].edges = old.edges;
    }
    expander.function.layout.append(&mut expander.cold_blocks);
    expander.replacements.apply(expander.function);
}

/// Where a value is computed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Here,
    /// Just before the one instruction that uses it.
    AtUser,
    /// In each cold block that uses it.
    Cold,
}

fn find_places(function: &Function, guard: GlobalId) -> IdVec<Value, Place> {
    let mut usual_uses = IdVec::filled(0_u32, function.insts.len());
    let mut has_cold_use = IdVec::filled(false, function.insts.len());
    for &block in &function.layout {
        for &value in function.insts_of(block) {
            let first_cold = if function.callee(value) == Some(guard) {
                FIRST_ARGUMENT
            } else {
                usize::MAX
            };
            let mut index = 0;
            function.for_each_operand(value, |operand| {
                if index < first_cold {
                    usual_uses[operand] += 1;
                } else {
                    has_cold_use[operand] = true;
                }
                index += 1;
            });
        }
        for argument in function.outgoing_args(block) {
            usual_uses[argument] += 1;
        }
    }

    let mut places = IdVec::filled(Place::Here, function.insts.len());
    let mut last_users = IdVec::filled(None, function.insts.len());
    for &block in function.layout.iter().rev() {
        for &value in function.insts_of(block).iter().rev() {
            let op = function.op(value);
            let is_cheap =
                matches!(op, Op::Offset { .. } | Op::Convert { .. }) && !function.may_raise(value);
            if is_cheap && usual_uses[value] == 0 {
                places[value] = Place::Cold;
                function.for_each_operand(value, |operand| {
                    usual_uses[operand] -= 1;
                    has_cold_use[operand] = true;
                });
                continue;
            }
            let is_lone_test =
                matches!(op, Op::Compare { .. }) && usual_uses[value] == 1 && !has_cold_use[value];
            if is_lone_test && last_users[value] == Some(block) && !function.may_raise(value) {
                places[value] = Place::AtUser;
                continue;
            }
            function.for_each_operand(value, |operand| last_users[operand] = Some(block));
        }
    }
    places
}

struct Expander<'a> {
    function: &'a mut Function,
    places: IdVec<Value, Place>,
    cold_blocks: Vec<BlockId>,
    replacements: Replacements,
    /// Those of the cold calls so far.
    signatures: Vec<quad_ir::SignatureId>,
}

impl Expander<'_> {
    /// `value` as a cold block has it. What that must compute for itself is added to `insts`.
    fn in_cold_block(&mut self, value: Value, insts: &mut Vec<Value>) -> Value {
        let mut inst = self.function.insts[value];
        // Elsewhere this is a part of an addressing mode, which needs no register.
        let is_displacement =
            matches!(inst.op, Op::Offset { index, .. } if self.function.integer(index).is_some());
        if self.places[value] == Place::Cold {
            inst.op.for_each_inline_operand(|operand| {
                *operand = quad_base::limits::with_stack(|| self.in_cold_block(*operand, insts));
            });
        } else if !is_displacement {
            return value;
        }
        *insts.push_mut(self.function.insts.push(inst))
    }

    fn signature(&mut self, arguments: &[Value], result: Type) -> quad_ir::SignatureId {
        let function = &mut *self.function;
        let types = || arguments.iter().map(|&argument| function.ty(argument));
        let is_same = |known: &Signature| {
            known.result.value_type() == result
                && known
                    .params
                    .iter()
                    .map(|param| param.value_type())
                    .eq(types())
        };
        if let Some(&known) = self
            .signatures
            .iter()
            .find(|&&known| is_same(&function.signatures[known]))
        {
            return known;
        }
        let signature = Signature {
            spares_registers: true,
            ..Signature::scalar(&Vec::from_iter(types()), result)
        };
        *self
            .signatures
            .push_mut(function.signatures.push(Arc::new(signature)))
    }

    /// The instructions of a guard's cold block. Without arguments, it traps.
    fn cold_insts(
        &mut self,
        routine: Value,
        arguments: &[Value],
        Inst { ty, loc, .. }: Inst,
    ) -> Vec<Value> {
        if arguments.is_empty() {
            return Vec::from(
                [Op::Trap, Op::Unreachable].map(|op| self.function.add(op, Type::Void, loc)),
            );
        }
        let mut insts = Vec::new();
        let mut operands = vec![routine];
        for &argument in arguments {
            operands.push(self.in_cold_block(argument, &mut insts));
        }
        let signature = self.signature(arguments, ty);
        let operands = self.function.operands.push_all(operands);
        insts.push(self.function.add(
            Op::Call {
                signature,
                operands,
            },
            ty,
            loc,
        ));
        insts.push(self.function.add(Op::Jump, Type::Void, loc));
        insts
    }

    /// `insts` are those of `block` so far. Gives the block that goes on after the guard.
    fn expand(&mut self, guard: Value, block: BlockId, insts: &mut Vec<Value>) -> BlockId {
        let inst = self.function.insts[guard];
        let Op::Call { operands, .. } = inst.op else {
            unreachable!("a guard is a call");
        };
        let operands = self.function.operands[operands].to_vec();
        let (&[routine, condition, otherwise], arguments) = operands
            .split_first_chunk::<FIRST_ARGUMENT>()
            .expect("a guard has these");
        if self.function.integer(condition) == Some(0) {
            self.replacements.insert(guard, otherwise);
            return block;
        }

        let cold_insts = self.cold_insts(routine, arguments, inst);
        let answer = cold_insts[cold_insts.len() - 2];
        let function = &mut *self.function;
        let [params, usual_args, cold_args] =
            [guard, otherwise, answer].map(|value| match inst.ty {
                Type::Void => IdRange::EMPTY,
                _ => function.operands.push_all([value]),
            });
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
