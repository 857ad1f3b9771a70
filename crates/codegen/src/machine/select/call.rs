//! The arguments and results of calls. By now every aggregate goes in memory.

use quad_ir::abi::{Arguments, Convention, Location, Pieces};
use quad_ir::{GlobalId, Op, Passing, Signature, Type, Value};
use smallvec::SmallVec;

use super::{Select, Selector};
use crate::machine::code::RoutineId;
use crate::machine::isa::Basic;
use crate::machine::operands::Binding;
use crate::machine::register::{Reg, RegSet};

/// The registers that a convention counts. Vector registers are taken from the first on.
pub struct CallingRules {
    pub convention: Convention,
    pub integer_arguments: &'static [Reg],
    pub integer_results: &'static [Reg],
    /// Holds the address for a result that comes back in memory.
    pub result_address: Reg,
    pub static_chain: Reg,
    /// The bytes in which a variadic function keeps the registers that its arguments came in.
    pub save_area_size: u32,
}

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

impl<'a, P: Select> Selector<'a, P> {
    /// A call's signature, and its operands, of which the callee is the first.
    #[inline]
    pub fn call_parts(&self, call: Value) -> (&'a Signature, &'a [Value]) {
        let Op::Call {
            signature,
            operands,
        } = self.op(call)
        else {
            unreachable!("not a call")
        };
        let function = self.function;
        (
            &function.signatures[signature],
            &function.operands[operands],
        )
    }

    /// The first register of a call's result, if anything may read it.
    #[inline]
    pub fn wanted_result(&mut self, call: Value, signature: &Signature) -> Option<Reg> {
        let facts = self.survey.facts[call];
        // An `f80` must leave the x87's stack even if nobody wants it, and the uses of a tuple are
        // those of its outputs.
        let is_wanted = facts.reg.is_some()
            || facts.is_shared
            || matches!(
                signature.result,
                Passing::Tuple(_) | Passing::Scalar(Type::F80)
            );
        is_wanted.then(|| self.result(call))
    }

    /// Ties virtual registers to physical ones at this point in the code.
    pub fn emit_bind(&mut self, list: &[Binding], clobbers: RegSet) {
        let bindings = self.code.bindings.add(list, clobbers);
        self.emit_basic(Basic::Bind(bindings));
    }

    pub fn routine(&mut self, name: &str) -> RoutineId {
        self.code.routine(name)
    }

    /// The function at `address`, if one instruction can call it.
    pub fn direct_callee(&self, address: Value) -> Option<GlobalId> {
        let Op::GlobalAddress { global, offset: 0 } = self.op(address) else {
            return None;
        };
        let is_far = self.options.code_model == crate::CodeModel::Large;
        if is_far || self.options.avoids_plt && global.binding == quad_ir::Binding::Preemptible {
            return None;
        }
        if global.binding.is_thread_local() {
            return None;
        }
        Some(global.id)
    }

    /// Whether a call leaves the caller's stack alone, so that it can be a jump.
    pub fn takes_only_registers(signature: &Signature) -> bool {
        let mut arguments = P::CALLS.convention.arguments(signature);
        !signature.spares_registers
            && !signature.is_microsoft
            && signature
                .params
                .iter()
                .all(|param| matches!(arguments.place(param), Location::Registers { .. }))
    }

    /// Makes `value` the result of a function of the run-time library.
    pub fn compute_by_routine(&mut self, value: Value, name: &str, operands: &[Value]) {
        let arguments: SmallVec<[Argument; 2]> =
            operands.iter().map(|&operand| operand.into()).collect();
        let result = self.result(value);
        self.call_routine(name, &arguments, self.ty(value), Some(result));
    }

    pub fn call_routine(
        &mut self,
        name: &str,
        arguments: &[Argument],
        ty: Type,
        result: Option<Reg>,
    ) {
        let pieces = P::CALLS
            .convention
            .result_pieces(&Passing::Scalar(ty))
            .unwrap_or_default();
        let mut list = self.result_bindings(pieces, result);
        let mut assigned = P::CALLS.convention.arguments(&Signature::scalar(&[], ty));
        for &argument in arguments {
            let ty = if let Argument::Value(value) = argument {
                self.ty(value)
            } else {
                Type::I64
            };
            self.pass(argument, &Passing::Scalar(ty), &mut assigned, &mut list);
        }
        let routine = self.routine(name);
        P::call_routine(self, routine, &list, ty, result);
    }

    #[inline]
    pub fn result_bindings(&mut self, pieces: Pieces, result: Option<Reg>) -> BindingList {
        let mut list = BindingList::new();
        if let Some(result) = result {
            for (index, physical) in (0..).zip(registers(pieces, P::CALLS.integer_results, 0, 0)) {
                if let Some(physical) = physical {
                    list.push(self.code.write_in(result.plus(index), physical));
                }
            }
        }
        list
    }

    /// Gives the registers and the stack that the arguments have taken.
    pub fn pass_arguments(
        &mut self,
        signature: &Signature,
        mut values: &[Value],
        list: &mut BindingList,
    ) -> Arguments {
        let mut assigned = P::CALLS.convention.arguments(signature);
        if signature.spares_registers {
            let frame = &mut self.code.frame;
            frame.outgoing_size = frame.outgoing_size.max(8 * values.len() as u64);
            for (index, (&value, passing)) in (0..).zip(values.iter().zip(&signature.params)) {
                P::store_argument(self, value, passing, 8 * index);
            }
            return assigned;
        }
        if signature.has_aggregate_result() {
            let address = self.reg(values[0]);
            list.push(Binding::read_in(address, P::result_address(signature)));
            values = &values[1..];
        }
        for (&value, passing) in values.iter().zip(&signature.params) {
            self.pass(value.into(), passing, &mut assigned, list);
        }
        if signature.has_static_chain {
            let chain = self.reg(values[signature.params.len()]);
            list.push(Binding::read_in(chain, P::CALLS.static_chain));
        }
        assigned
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
                list.push(Binding::read_in(
                    reg,
                    P::CALLS.integer_arguments[integer as usize],
                ));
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
                    &mut registers(pieces, P::CALLS.integer_arguments, integer, vector).flatten(),
                    list,
                );
            }
            (Location::Stack(offset), Argument::Value(value)) => {
                let frame = &mut self.code.frame;
                frame.outgoing_size = frame.outgoing_size.max(assigned.stack_size);
                P::store_argument(self, value, passing, offset as i32);
            }
            (Location::Stack(_), Argument::Reg(_)) => {
                unreachable!("no routine takes so many arguments")
            }
        }
    }

    /// Puts a value in the next of `physicals`, or in the next two.
    #[inline]
    pub fn bind_value(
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
}
