//! The rules about a function's shape: its blocks, its edges, and that definitions dominate uses.

use quad_base::{Diagnostic, IdVec, Loc, limits};

use super::{Rule, Verified, require, types};
use crate::analysis::{ControlFlow, Dominators};
use crate::{BlockId, Case, Edge, Function, Op, Type, Value, eval};

/// Checks all that can be checked without the module.
pub fn verify_function(function: &Function) -> Verified {
    let mut verifier = Verifier {
        function,
        definitions: IdVec::filled(None, function.insts.len()),
        loc: function.loc,
    };
    verifier.function().map_err(|rule| {
        Box::new(Diagnostic::error(
            verifier.loc,
            format!("invalid IR: {rule}"),
        ))
    })
}

struct Verifier<'a> {
    function: &'a Function,
    /// Each value's block, and its rank among the block's parameters and instructions.
    definitions: IdVec<Value, Option<(BlockId, usize)>>,
    /// What is being checked.
    loc: Loc,
}

impl Verifier<'_> {
    fn function(&mut self) -> Rule {
        let function = self.function;
        require(!function.layout.is_empty(), "a function must have a block")?;
        types::check_signature(&function.signature)?;
        let params = function
            .params_of(function.entry())
            .iter()
            .map(|&param| function.ty(param));
        require(
            params.eq(function.signature.value_types()),
            "the entry's parameters must match the signature",
        )?;
        for slot in function.slots.as_slice() {
            let is_sound =
                slot.align.is_power_of_two() && u64::from(slot.size) <= limits::OBJECT_SIZE;
            require(
                is_sound,
                "a slot's alignment must be a power of two, and its size within the limit",
            )?;
        }

        let mut is_laid_out = IdVec::filled(false, function.blocks.len());
        for &block in &function.layout {
            require(
                !std::mem::replace(&mut is_laid_out[block], true),
                "a block must be in the layout only once",
            )?;
            self.define_values(block)?;
        }
        let mut is_label = IdVec::filled(false, function.blocks.len());
        for &(_, block) in &function.labels {
            let is_plain = is_laid_out[block]
                && block != function.entry()
                && function.params_of(block).is_empty();
            require(
                is_plain,
                "a label must be a block of the layout that has no parameters and is not the entry",
            )?;
            is_label[block] = true;
        }
        for &block in &function.layout {
            self.blame(function.terminator(block));
            self.check_edges(block, &is_laid_out, &is_label)?;
        }

        let flow = ControlFlow::of(function);
        let dominators = Dominators::of(&flow);
        for &block in &function.layout {
            self.blame(function.terminator(block));
            require(
                flow.position(block).is_some(),
                "every block must be reachable",
            )?;
            self.check_instructions(block, &dominators)?;
        }
        Ok(())
    }

    fn blame(&mut self, value: Value) {
        self.loc = match self.function.insts[value].loc {
            Loc::NONE => self.function.loc,
            loc => loc,
        };
    }

    fn define_values(&mut self, block: BlockId) -> Rule {
        let function = self.function;
        let params = function.params_of(block);
        let insts = function.insts_of(block);
        require(!insts.is_empty(), "a block must end with a terminator")?;
        for (rank, &value) in params.iter().chain(insts).enumerate() {
            self.blame(value);
            let op = function.op(value);
            require(
                self.definitions[value].replace((block, rank)).is_none(),
                "a value must be defined only once",
            )?;
            require(
                !op.is_floating(),
                "a constant or address must stand in no block",
            )?;
            require(
                (op == Op::Param) == (rank < params.len()),
                "parameters and instructions must not mix",
            )?;
            require(
                op != Op::Param || function.ty(value) != Type::Void,
                "a parameter must have a type",
            )?;
            require(
                op.is_terminator() == (rank + 1 == params.len() + insts.len()),
                "a block must end with its only terminator",
            )?;
        }
        Ok(())
    }

    fn check_edges(
        &self,
        block: BlockId,
        is_laid_out: &IdVec<BlockId, bool>,
        is_label: &IdVec<BlockId, bool>,
    ) -> Rule {
        let function = self.function;
        let edges = function.edges_of(block);
        for &Edge { target, args } in edges {
            require(
                is_laid_out[target] && target != function.entry(),
                "an edge must go to a block of the layout other than the entry",
            )?;
            let types = |values: &[Value]| {
                values
                    .iter()
                    .map(|&value| function.ty(value))
                    .collect::<Vec<_>>()
            };
            require(
                types(&function.operands[args]) == types(function.params_of(target)),
                "an edge's arguments must match its target's parameters",
            )?;
        }
        let has_no_args = edges.iter().all(|edge| edge.args.is_empty());
        match function.terminator_op(block) {
            Op::Jump => require(edges.len() == 1, "a jump must have one edge"),
            Op::Branch { .. } => require(edges.len() == 2, "a branch must have two edges"),
            Op::Switch { value, cases } => {
                check_cases(&function.cases[cases], function.ty(value), edges.len())
            }
            Op::IndirectJump(_) => require(
                edges.iter().all(|edge| is_label[edge.target]),
                "an indirect jump must go to labels",
            ),
            Op::AsmGoto { .. } => require(
                !edges.is_empty() && has_no_args,
                "an asm goto must have edges, with no arguments",
            ),
            _ => require(edges.is_empty(), "this terminator must have no edges"),
        }
    }

    fn check_instructions(&mut self, block: BlockId, dominators: &Dominators) -> Rule {
        let function = self.function;
        for (position, &value) in function.insts_of(block).iter().enumerate() {
            self.blame(value);
            let user = (block, function.params_of(block).len() + position);
            let mut outcome = Ok(());
            function.for_each_operand(value, |operand| {
                outcome = outcome.and_then(|()| self.check_use(operand, user, dominators))
            });
            outcome?;
            types::check_instruction(function, value)?;
        }
        for arg in function.outgoing_args(block) {
            self.check_use(arg, (block, usize::MAX), dominators)?;
        }
        Ok(())
    }

    fn check_use(
        &self,
        operand: Value,
        (block, rank): (BlockId, usize),
        dominators: &Dominators,
    ) -> Rule {
        let Some((home, home_rank)) = self.definitions[operand] else {
            return self.check_floating(operand);
        };
        let dominates = if home == block {
            home_rank < rank
        } else {
            dominators.dominates(home, block)
        };
        require(dominates, "a value's definition must dominate its uses")
    }

    fn check_floating(&self, value: Value) -> Rule {
        let ty = self.function.ty(value);
        match self.function.op(value) {
            Op::Const(integer) => {
                let is_canonical = (1..=8).contains(&ty.size())
                    && eval::sign_extend(ty, integer as u128) == integer.into();
                require(
                    is_canonical,
                    "a constant must be sign-extended from its type",
                )
            }
            Op::WideConst(_) => require(ty.size() > 8, "a wide constant must have a wide type"),
            Op::Undefined => require(ty != Type::Void, "an undefined value must have a type"),
            Op::SlotAddress(_) | Op::GlobalAddress { .. } => {
                require(ty == Type::Ptr, "an address must be a pointer")
            }
            _ => Err("an operand must be defined in a block of the layout"),
        }
    }
}

fn check_cases(cases: &[Case], ty: Type, edge_count: usize) -> Rule {
    require(
        edge_count > 0 && cases.iter().all(|case| (case.edge as usize) < edge_count),
        "a switch must have the edges that it names",
    )?;
    let fits = |bound: i64| ty != Type::I32 || i32::try_from(bound).is_ok();
    require(
        cases
            .iter()
            .all(|case| case.low <= case.high && fits(case.low) && fits(case.high)),
        "a case must be a range of its type",
    )?;
    require(
        cases.windows(2).all(|pair| pair[0].high < pair[1].low),
        "cases must be sorted and disjoint",
    )
}
