//! Calls and returns. By now every aggregate goes in memory.

use quad_ir::abi::system_v;
use quad_ir::abi::{Arguments, Location, Pieces};
use quad_ir::{Op, Passing, Signature, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use crate::machine::code::RoutineId;
use crate::machine::operands::Binding;
use crate::machine::register::{Reg, RegSet};
use crate::x64::inst::{Address, Base, Callee, Inst};
use crate::x64::opcode::{Bare, MemoryOp};
use crate::x64::register::{
    ALL_VECTORS, CALL_CLOBBERS, INTEGER_ARGUMENTS, INTEGER_RESULTS, R11, RAX, RDI, RSP,
    STATIC_CHAIN, Size, UPPER_VECTORS,
};

#[derive(Clone, Copy)]
pub enum Argument {
    Value(Value),
    /// An integer that the back end made up.
    Reg(Reg),
}

impl From<Value> for Argument {
    fn from(value: Value) -> Argument {
        Argument::Value(value)
    }
}

pub type BindingList = SmallVec<[Binding; 16]>;

/// The physical register of each piece, counting from these places in `integers` and in the vector
/// registers.
/// A piece on the x87's stack has none.
#[inline]
pub fn registers(
    pieces: Pieces,
    integers: &[Reg],
    mut integer: u8,
    mut vector: u8,
) -> impl Iterator<Item = Option<Reg>> {
    pieces.iter().map(move |piece| match piece.ty {
        Type::F80 => None,
        _ if piece.is_integer() => {
            integer += 1;
            Some(integers[usize::from(integer - 1)])
        }
        _ => {
            vector += 1;
            Some(Reg::vector(vector - 1))
        }
    })
}

impl Selector<'_> {
    /// Ties virtual registers to physical ones at this point in the code.
    pub(super) fn emit_bind(&mut self, list: &[Binding], clobbers: RegSet) {
        let bindings = self.code.bindings.add(list, clobbers);
        self.emit(Inst::Bind(bindings));
    }

    pub(super) fn routine(&mut self, name: &str) -> RoutineId {
        let name = [self.options.target.system.symbol_prefix(), name].concat();
        let routines = &mut self.code.routines;
        match routines.ids().find(|&id| routines[id] == name) {
            Some(known) => known,
            None => routines.push(name),
        }
    }

    pub(super) fn call(&mut self, value: Value) {
        let Op::Call {
            signature,
            operands,
        } = self.op(value)
        else {
            unreachable!("not a call")
        };
        let signature = &*self.function.signatures[signature];
        let operands = &self.function.operands[operands];
        let pieces = system_v::result_pieces(&signature.result).unwrap_or_default();
        // An `f80` must leave the x87's stack even if nobody wants it, and the uses of a pair are
        // those of its outputs.
        let is_wanted = self.survey.facts[value].reg.is_some()
            || self.survey.facts[value].is_shared
            || matches!(
                signature.result,
                Passing::Pair(..) | Passing::Scalar(Type::F80)
            );
        let result = if is_wanted {
            Some(self.result(value))
        } else {
            None
        };
        let mut list = self.result_bindings(pieces, result);
        self.pass_arguments(signature, &operands[1..], &mut list);
        let callee = match self.direct_callee(operands[0]) {
            Some(callee) => callee,
            None => Callee::Indirect(self.reg_or_memory(operands[0], Size::Quad)),
        };
        // Such a callee saves only the low sixteen bytes of the first sixteen vector registers.
        let clobbers = if signature.spares_registers && self.code.frame.vectors.wide_size.is_some()
        {
            RegSet::of(RAX) | ALL_VECTORS
        } else if signature.spares_registers {
            RegSet::of(RAX) | UPPER_VECTORS
        } else {
            CALL_CLOBBERS
        };
        self.finish_call(callee, clobbers, &list, pieces, result);
        if self.options.marks_branch_targets && self.function.calls_returns_twice {
            self.emit(Inst::Bare(Bare::BranchTarget));
        }
    }

    fn direct_callee(&self, address: Value) -> Option<Callee> {
        let Op::GlobalAddress { global, offset: 0 } = self.op(address) else {
            return None;
        };
        if self.options.avoids_plt && global.binding == quad_ir::Binding::Preemptible {
            return None;
        }
        if global.binding.is_thread_local() {
            return None;
        }
        Some(Callee::Global(global.id))
    }

    /// Whether a call leaves the caller's stack alone, so that it can be a jump.
    pub(super) fn takes_only_registers(signature: &Signature) -> bool {
        let mut arguments = system_v::arguments(signature);
        !signature.spares_registers
            && signature
                .params
                .iter()
                .all(|param| matches!(arguments.place(param), Location::Registers { .. }))
    }

    pub(super) fn tail_call(&mut self, value: Value) {
        let Op::Call {
            signature,
            operands,
        } = self.op(value)
        else {
            unreachable!("not a call")
        };
        let signature = &*self.function.signatures[signature];
        let operands = &self.function.operands[operands];
        let mut list = BindingList::new();
        self.pass_arguments(signature, &operands[1..], &mut list);
        let callee = match self.direct_callee(operands[0]) {
            Some(callee) => callee,
            None => {
                // The epilogue comes between, and it leaves this register alone.
                list.push(Binding::read_in(self.reg(operands[0]), R11));
                Callee::Indirect(R11.into())
            }
        };
        let bindings = self.code.bindings.add(&list, CALL_CLOBBERS);
        self.emit(Inst::TailCall { callee, bindings });
    }

    /// Makes `value` the result of a function of the run-time library.
    pub(super) fn compute_by_routine(&mut self, value: Value, name: &str, operands: &[Value]) {
        let arguments: SmallVec<[Argument; 2]> =
            operands.iter().map(|&operand| operand.into()).collect();
        let result = self.result(value);
        self.call_routine(name, &arguments, self.ty(value), Some(result));
    }

    pub(super) fn call_routine(
        &mut self,
        name: &str,
        arguments: &[Argument],
        ty: Type,
        result: Option<Reg>,
    ) {
        let pieces = system_v::result_pieces(&Passing::Scalar(ty)).unwrap_or_default();
        let mut list = self.result_bindings(pieces, result);
        let mut assigned = system_v::arguments(&Signature::scalar(&[], ty));
        for &argument in arguments {
            let ty = if let Argument::Value(value) = argument {
                self.ty(value)
            } else {
                Type::I64
            };
            self.pass(argument, &Passing::Scalar(ty), &mut assigned, &mut list);
        }
        let routine = self.routine(name);
        let callee = if self.options.avoids_plt {
            let address = self.make(|dst| Inst::Mov {
                size: Size::Quad,
                dst,
                src: Address::new(Base::RoutineGot(routine), 0).into(),
            });
            Callee::Indirect(address.into())
        } else {
            Callee::Routine(routine)
        };
        self.finish_call(callee, CALL_CLOBBERS, &list, pieces, result);
    }

    #[inline]
    fn result_bindings(&mut self, pieces: Pieces, result: Option<Reg>) -> BindingList {
        let mut list = BindingList::new();
        if let Some(result) = result {
            for (index, physical) in (0..).zip(registers(pieces, &INTEGER_RESULTS, 0, 0)) {
                if let Some(physical) = physical {
                    list.push(self.code.write_in(result.plus(index), physical));
                }
            }
        }
        list
    }

    /// `clobbers` are the registers that the callee's convention lets it change.
    fn finish_call(
        &mut self,
        callee: Callee,
        clobbers: RegSet,
        list: &[Binding],
        pieces: Pieces,
        result: Option<Reg>,
    ) {
        self.code.frame.has_calls = true;
        let bindings = self.code.bindings.add(list, clobbers);
        self.emit(Inst::Call { callee, bindings });
        for (index, piece) in (0..).zip(pieces.iter()) {
            if piece.ty == Type::F80 {
                self.x87_pop(result.expect("an f80 is always wanted").plus(index));
            }
        }
    }

    fn pass_arguments(
        &mut self,
        signature: &Signature,
        mut values: &[Value],
        list: &mut BindingList,
    ) {
        if signature.spares_registers {
            let frame = &mut self.code.frame;
            frame.outgoing_size = frame.outgoing_size.max(8 * values.len() as u64);
            for (index, &value) in (0..).zip(values) {
                self.store_value(value, Address::at(RSP, 8 * index));
            }
            return;
        }
        if signature.has_aggregate_result() {
            list.push(Binding::read_in(self.reg(values[0]), RDI));
            values = &values[1..];
        }
        let mut assigned = system_v::arguments(signature);
        for (&value, passing) in values.iter().zip(&signature.params) {
            self.pass(value.into(), passing, &mut assigned, list);
        }
        if signature.has_static_chain {
            list.push(Binding::read_in(
                self.reg(values[signature.params.len()]),
                STATIC_CHAIN,
            ));
        }
        if signature.fixed_params.is_some() {
            list.push(Binding::read_in(
                self.constant(Size::Long, assigned.vectors_used.into()),
                RAX,
            ));
        }
    }

    #[inline]
    fn pass(
        &mut self,
        argument: Argument,
        passing: &Passing,
        assigned: &mut Arguments,
        list: &mut BindingList,
    ) {
        match (assigned.place(passing), argument) {
            (Location::Registers { integer, .. }, Argument::Reg(reg)) => {
                list.push(Binding::read_in(reg, INTEGER_ARGUMENTS[integer as usize]));
            }
            (
                Location::Registers {
                    pieces,
                    integer,
                    vector,
                },
                Argument::Value(value),
            ) => {
                self.bind_value(
                    value,
                    &mut registers(pieces, &INTEGER_ARGUMENTS, integer, vector).flatten(),
                    list,
                );
            }
            (Location::Stack(offset), Argument::Value(value)) => {
                let frame = &mut self.code.frame;
                frame.outgoing_size = frame.outgoing_size.max(assigned.stack_size);
                let destination = Address::at(RSP, offset as i32);
                if let Passing::Aggregate(layout) = passing {
                    let source = self.address(value, 0);
                    self.copy_memory(destination, source, layout.size);
                } else {
                    self.store_value(value, destination);
                }
            }
            (Location::Stack(_), Argument::Reg(_)) => {
                unreachable!("no routine takes so many arguments")
            }
        }
    }

    /// Puts a value in the next of `physicals`, or in the next two.
    #[inline]
    fn bind_value(
        &mut self,
        value: Value,
        physicals: &mut impl Iterator<Item = Reg>,
        list: &mut BindingList,
    ) {
        let mut bind = |reg| {
            list.push(Binding::read_in(
                reg,
                physicals.next().expect("each piece has a register"),
            ))
        };
        if self.ty(value) == Type::I128 {
            let (low, high) = self.pair(value);
            bind(low);
            bind(high);
        } else {
            bind(self.reg(value));
        }
    }

    pub(super) fn return_values(&mut self, values: &[Value]) {
        let mut list = BindingList::new();
        let result = &self.function.signature.result;
        match system_v::result_pieces(result) {
            None => {
                let given = self.function.params_of(self.function.entry())[0];
                list.push(Binding::read_in(
                    self.reg(values.first().copied().unwrap_or(given)),
                    RAX,
                ));
            }
            Some(pieces) if pieces.iter().any(|piece| piece.ty == Type::F80) => match *values {
                [only] => self.x87_push([only]),
                [real, imaginary] => self.x87_push([imaginary, real]),
                // The caller pops a result whether or not there is one.
                _ => {
                    for _ in pieces.iter() {
                        let zero = self.literal(0, 16);
                        self.x87(MemoryOp::X87Load, zero);
                    }
                }
            },
            Some(pieces) => {
                let mut physicals = registers(pieces, &INTEGER_RESULTS, 0, 0).flatten();
                for &value in values {
                    self.bind_value(value, &mut physicals, &mut list);
                }
            }
        }
        let bindings = self.code.bindings.add(&list, RegSet::EMPTY);
        self.emit(Inst::Return(bindings));
    }
}
