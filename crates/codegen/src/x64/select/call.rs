//! Calls and returns. By now every aggregate goes in memory.

use quad_ir::abi::{Convention, Pieces, microsoft, system_v};
use quad_ir::{Passing, Signature, Type, Value};

use super::Selector;
use crate::machine::code::RoutineId;
use crate::machine::operands::{Binding, Role};
use crate::machine::register::{Class, Reg, RegSet};
use crate::machine::select::call::{BindingList, CallingRules, registers};
use crate::x64::inst::{Address, Base, Callee, Inst};
use crate::x64::opcode::{Bare, MemoryOp, SseOp};
use crate::x64::register::{
    ALL_VECTORS, CALL_CLOBBERS, INTEGER_ARGUMENTS, INTEGER_RESULTS, MASKS, R11, RAX, RDI, RSP,
    STATIC_CHAIN, Size, UPPER_VECTORS,
};
use crate::{CodeModel, RelocationModel};

pub const RULES: CallingRules = CallingRules {
    convention: Convention::SystemV,
    integer_arguments: &INTEGER_ARGUMENTS,
    integer_results: &INTEGER_RESULTS,
    result_address: RDI,
    static_chain: STATIC_CHAIN,
    save_area_size: system_v::va_list::VECTORS_END,
};

impl Selector<'_> {
    pub(super) fn call(&mut self, value: Value) {
        let (signature, operands) = self.call_parts(value);
        let pieces = system_v::result_pieces(&signature.result).unwrap_or_default();
        let result = self.wanted_result(value, signature);
        let mut list = self.result_bindings(pieces, result);
        self.pass_and_count(signature, &operands[1..], &mut list);
        let callee = match self.direct_callee(operands[0]) {
            Some(global) => Callee::Global(global),
            None => Callee::Indirect(self.reg_or_memory(operands[0], Size::Quad)),
        };
        // Such a callee saves only the low sixteen bytes of the first sixteen vector registers.
        let clobbers = if signature.spares_registers && self.code.frame.vectors.wide_size.is_some()
        {
            RegSet::of(RAX) | ALL_VECTORS | MASKS
        } else if signature.spares_registers {
            RegSet::of(RAX) | UPPER_VECTORS | MASKS
        } else {
            CALL_CLOBBERS
        };
        self.finish_call(callee, clobbers, &list, pieces, result);
        if self.options.marks_branch_targets && self.function.calls_returns_twice {
            self.emit(Inst::Bare(Bare::BranchTarget));
        }
    }

    pub(super) fn tail_call(&mut self, value: Value) {
        let (signature, operands) = self.call_parts(value);
        let mut list = BindingList::new();
        self.pass_and_count(signature, &operands[1..], &mut list);
        let callee = match self.direct_callee(operands[0]) {
            Some(global) => Callee::Global(global),
            None => {
                // The epilogue comes between, and it leaves this register alone.
                list.push(Binding::read_in(self.reg(operands[0]), R11));
                Callee::Indirect(R11.into())
            }
        };
        let bindings = self.code.bindings.add(&list, CALL_CLOBBERS);
        self.emit(Inst::TailCall { callee, bindings });
    }

    pub(super) fn finish_routine_call(
        &mut self,
        routine: RoutineId,
        list: &[Binding],
        ty: Type,
        result: Option<Reg>,
    ) {
        let pieces = system_v::result_pieces(&Passing::Scalar(ty)).unwrap_or_default();
        let is_far = self.options.code_model == CodeModel::Large;
        let callee = if is_far && self.options.relocation_model == RelocationModel::Static {
            Callee::Indirect(
                self.address_in_reg(Address::new(Base::FarRoutine(routine), 0))
                    .into(),
            )
        } else if is_far || self.options.avoids_plt {
            let address = self.make(|dst| Inst::Mov {
                size: Size::Quad,
                dst,
                src: Address::new(Base::RoutineGot(routine), 0).into(),
            });
            Callee::Indirect(address.into())
        } else {
            Callee::Routine(routine)
        };
        self.finish_call(callee, CALL_CLOBBERS, list, pieces, result);
    }

    /// A variadic callee is told how many vector registers hold arguments.
    #[inline]
    fn pass_and_count(&mut self, signature: &Signature, values: &[Value], list: &mut BindingList) {
        let assigned = self.pass_arguments(signature, values, list);
        if signature.is_microsoft {
            self.finish_microsoft_arguments(signature, list);
        } else if signature.fixed_params.is_some() {
            let count = self.constant(Size::Long, assigned.vectors_used.into());
            list.push(Binding::read_in(count, RAX));
        }
    }

    /// The callee may store the first four arguments on the stack. A variadic one looks for them in the general registers.
    #[cold]
    fn finish_microsoft_arguments(&mut self, signature: &Signature, list: &mut BindingList) {
        let frame = &mut self.code.frame;
        frame.outgoing_size = frame.outgoing_size.max(microsoft::HOME_AREA);
        if signature.fixed_params.is_none() {
            return;
        }
        for binding in list.clone() {
            if let Role::ReadIn(physical) = binding.role
                && physical.class() == Class::Vector
            {
                let op = SseOp::MovqFromVector;
                let bits = self.make(|dst| Inst::SseMove {
                    op,
                    dst,
                    src: binding.reg.into(),
                });
                let place = microsoft::INTEGER_REGISTERS[usize::from(physical.position())];
                list.push(Binding::read_in(
                    bits,
                    INTEGER_ARGUMENTS[usize::from(place)],
                ));
            }
        }
    }

    pub(super) fn store_argument(&mut self, value: Value, passing: &Passing, offset: i32) {
        let destination = Address::at(RSP, offset);
        if let Passing::Aggregate(layout) = passing {
            let source = self.address(value, 0);
            self.copy_memory(destination, source, layout.size);
        } else {
            self.store_value(value, destination);
        }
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
        if self.options.cleared_registers != quad_ir::ClearedRegisters::None {
            let rules = &mut self.code.frame.entry;
            let pieces = system_v::result_pieces(result).unwrap_or_default();
            rules.x87_results = pieces.iter().filter(|piece| piece.ty == Type::F80).count() as u8;
            for binding in &list {
                if let Role::ReadIn(physical) = binding.role {
                    rules.results.insert(physical);
                }
            }
        }
        let bindings = self.code.bindings.add(&list, RegSet::EMPTY);
        self.emit(Inst::Return(bindings));
    }
}
