//! Asm statements, as far as they are the same for every processor.

pub mod labels;
pub mod registers;
pub mod template;

use quad_base::IdRange;
use quad_ir::{BinaryOp, Conversion, Edge, GlobalId, Op, Value};

use super::code::TargetId;
use super::operands::{Binding, BindingPool, Bindings};
use super::register::{Reg, RegSet};
use super::select::{Select, Selector};

/// An asm statement whose operands have been selected. An `Argument` is what an operand's number
/// stands for in the template.
#[derive(Debug, Clone)]
pub struct Statement<Argument> {
    pub fragments: Vec<template::Fragment>,
    pub arguments: Vec<Argument>,
    pub bindings: Bindings,
    pub is_intel: bool,
    /// For a statement with labels: where it continues, and then the labels.
    pub targets: IdRange<TargetId>,
}

/// Which register an operand is in.
#[derive(Debug, Clone, Copy)]
pub enum Choice {
    /// Selection has not got that far.
    Unknown,
    Fixed(Reg),
    /// Wherever the allocator puts the statement's binding at this index.
    Bound(usize),
}

impl Choice {
    pub fn register(self, pool: &BindingPool, bindings: Bindings) -> Reg {
        match self {
            Choice::Fixed(reg) => reg,
            Choice::Bound(binding) => pool.get(bindings)[binding].reg,
            Choice::Unknown => unreachable!("selection places every operand"),
        }
    }
}

impl<'a, P: Select> Selector<'a, P> {
    /// The edges of a statement with labels.
    pub fn asm_edges(&self, statement: Value) -> &'a [Edge] {
        if self.op(statement).is_terminator() {
            self.function.edges_of(self.source)
        } else {
            &[]
        }
    }

    /// An operand that must be a constant, as a symbol and what is added to it.
    pub fn asm_constant(
        &self,
        input: Value,
        index: usize,
    ) -> Result<(Option<GlobalId>, i64), String> {
        match self.op(input) {
            Op::Const(integer) => Ok((None, integer)),
            Op::GlobalAddress { global, offset } if !global.binding.is_thread_local() => {
                Ok((Some(global.id), offset.into()))
            }
            // (long)&object + 1
            Op::Convert {
                op: Conversion::PointerToInteger | Conversion::IntegerToPointer,
                operand,
            } => self.asm_constant(operand, index),
            Op::Binary {
                op: BinaryOp::Add,
                left,
                right,
                ..
            } if let Some(addend) = self.function.integer(right) => {
                let (global, offset) = self.asm_constant(left, index)?;
                Ok((global, offset.wrapping_add(addend)))
            }
            _ => Err(format!(
                "operand {index} of this asm statement must be a constant"
            )),
        }
    }

    /// Gives a statement's bindings and targets. Nothing can follow a statement with labels in its
    /// own block, so each of its edges takes the outputs afresh, and has `collect` finish them.
    pub fn bind_asm(
        &mut self,
        list: &[Binding],
        clobbers: RegSet,
        edges: &[Edge],
        collect: impl Fn(&mut Self),
    ) -> (Bindings, IdRange<TargetId>) {
        let (writes, reads) = list.split_at(list.iter().take_while(|it| !it.is_read()).count());
        let mut targets = Vec::new();
        for &edge in edges {
            targets.push(self.side_block(|this| {
                this.emit_bind(writes, RegSet::EMPTY);
                collect(this);
                this.jump(edge);
            }));
        }
        let own = if edges.is_empty() { list } else { reads };
        let bindings = self.code.bindings.add(own, clobbers);
        (bindings, self.code.targets.push_all(targets))
    }
}
