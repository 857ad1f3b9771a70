//! Calls, returns, and variable arguments.

use quad_ir::abi::Convention;
use quad_ir::abi::aapcs64::{self, va_list};
use quad_ir::{Passing, SlotId, Type, Value};

use super::Selector;
use crate::a64::access::Access;
use crate::a64::inst::{Address, Base, Callee, Inst};
use crate::a64::register::{
    CALLER_SAVED, INTEGER_ARGUMENTS, RESULT_ADDRESS, SP, STATIC_CHAIN, Size, X0, X9,
};
use crate::a64::symbol::{Symbol, Way};
use crate::a64::table::Op as A;
use crate::machine::code::RoutineId;
use crate::machine::operands::Binding;
use crate::machine::register::{Class, Reg, RegSet};
use crate::machine::select::call::{Argument, BindingList, CallingRules, registers};

/// Where the vector registers end in a variadic function's save area, and then the general ones.
const VECTORS_END: i32 = 16 * aapcs64::REGISTERS as i32;
const INTEGERS_END: i32 = VECTORS_END + 8 * aapcs64::REGISTERS as i32;

pub const RULES: CallingRules = CallingRules {
    convention: Convention::Aapcs64,
    integer_arguments: &INTEGER_ARGUMENTS,
    integer_results: &INTEGER_ARGUMENTS,
    result_address: RESULT_ADDRESS,
    static_chain: STATIC_CHAIN,
    save_area_size: INTEGERS_END as u32,
};

/// `bti c; ldr x17, .+12; ldr x18, .+16; br x17`, which the function and its chain follow.
const TRAMPOLINE: [u64; 2] = [0x5800_0071_d503_245f, 0xd61f_0220_5800_0092];

impl Selector<'_> {
    pub(super) fn call(&mut self, value: Value) {
        let (signature, operands) = self.call_parts(value);
        let pieces = aapcs64::result_pieces(&signature.result).unwrap_or_default();
        let result = self.wanted_result(value, signature);
        let mut list = self.result_bindings(pieces, result);
        self.pass_arguments(signature, &operands[1..], &mut list);
        let callee = match self.direct_callee(operands[0]) {
            Some(global) => Callee::Global(global),
            None => Callee::Indirect(self.reg(operands[0])),
        };
        let clobbers = if signature.spares_registers {
            RegSet::of(X0)
        } else {
            CALLER_SAVED
        };
        self.finish_call(callee, &list, clobbers);
        // `longjmp` comes back by a jump.
        if self.options.marks_branch_targets && self.function.calls_returns_twice {
            self.emit(A::BtiJump.bare().into());
        }
    }

    fn finish_call(&mut self, callee: Callee, list: &[Binding], clobbers: RegSet) {
        self.code.frame.has_calls = true;
        let bindings = self.code.bindings.add(list, clobbers);
        self.emit(Inst::Call { callee, bindings });
    }

    pub(super) fn finish_routine_call(&mut self, routine: RoutineId, list: &[Binding]) {
        let callee = if self.options.avoids_plt {
            Callee::Indirect(self.symbol(Way::Got, Symbol::Routine(routine), 0))
        } else {
            Callee::Routine(routine)
        };
        self.finish_call(callee, list, CALLER_SAVED);
    }

    pub(super) fn tail_call(&mut self, value: Value) {
        let (signature, operands) = self.call_parts(value);
        let mut list = BindingList::new();
        self.pass_arguments(signature, &operands[1..], &mut list);
        let callee = match self.direct_callee(operands[0]) {
            Some(global) => Callee::Global(global),
            None => {
                // The epilogue comes between, and it leaves this register alone.
                list.push(Binding::read_in(self.reg(operands[0]), X9));
                Callee::Indirect(X9)
            }
        };
        let bindings = self.code.bindings.add(&list, CALLER_SAVED);
        self.emit(Inst::TailCall { callee, bindings });
    }

    pub(super) fn store_argument(&mut self, value: Value, passing: &Passing, offset: i32) {
        let destination = Address::at(SP, offset);
        match passing {
            Passing::Aggregate(layout) => {
                let source = self.plain_address(value, 0);
                self.copy_memory(destination, source, layout.size, false);
            }
            _ => self.store_value(value, destination, false),
        }
    }

    /// A result in memory is already there, and its address is not given back.
    pub(super) fn return_values(&mut self, values: &[Value]) {
        let mut list = BindingList::new();
        if let Some(pieces) = aapcs64::result_pieces(&self.function.signature.result) {
            let mut physicals = registers(pieces, &INTEGER_ARGUMENTS, 0, 0).flatten();
            for &value in values {
                self.bind_value(value, &mut physicals, &mut list);
            }
        }
        let bindings = self.code.bindings.add(&list, RegSet::EMPTY);
        self.emit(Inst::Return(bindings));
    }

    pub(super) fn receive_arguments(&mut self) {
        let mut unnamed = Vec::new();
        if self.entry.save_area.is_some() {
            let fixed = self.entry.fixed;
            let integers = (fixed.integers_used..aapcs64::REGISTERS).map(Reg::general);
            let vectors = (fixed.vectors_used..aapcs64::REGISTERS).map(Reg::vector);
            for physical in integers.chain(vectors) {
                unnamed.push((self.code.new_reg(physical.class()), physical));
            }
        }
        self.receive_named(&unnamed, |this| this.save_unnamed(&unnamed));
        if let Some(slot) = self.entry.canary {
            let canary = self.canary();
            self.store_pointer(canary, Address::slot(slot));
        }
    }

    fn save_unnamed(&mut self, unnamed: &[(Reg, Reg)]) {
        let Some(area) = self.entry.save_area else {
            return;
        };
        for &(reg, physical) in unnamed {
            let position = i32::from(physical.position());
            let (access, offset) = match physical.class() {
                Class::General => (Access::StoreX, VECTORS_END + 8 * position),
                _ => (Access::StoreQ, 16 * position),
            };
            self.emit(Inst::memory(access, reg, Address::slot(area).plus(offset)));
        }
    }

    /// glibc keeps it in a variable. It is read afresh each time, so that no copy lies in the frame
    /// for an overrun to change along with the canary.
    fn canary(&mut self) -> Reg {
        let symbol = Symbol::Routine(self.routine("__stack_chk_guard"));
        self.symbol(Way::Guard, symbol, 0)
    }

    pub(super) fn compare_canary(&mut self, slot: SlotId) {
        let kept = self.load_pointer(Address::slot(slot));
        let original = self.canary();
        self.emit(A::Cmp.wide().on(kept, original).into());
    }

    pub(super) fn va_start(&mut self, list: Value) {
        let list = self.plain_address(list, 0);
        let fixed = self.entry.fixed;
        let area = Address::slot(
            self.entry
                .save_area
                .expect("the survey saw this instruction"),
        );
        for (member, address) in [
            (
                va_list::STACK,
                Address::new(Base::Incoming, fixed.stack_size as i32),
            ),
            (va_list::INTEGERS_TOP, area.plus(INTEGERS_END)),
            (va_list::VECTORS_TOP, area.plus(VECTORS_END)),
        ] {
            let address = self.address_in_reg(address);
            self.store_pointer(address, list.plus(member));
        }
        for (member, step, used) in [
            (va_list::INTEGER_OFFSET, 8, fixed.integers_used),
            (va_list::VECTOR_OFFSET, 16, fixed.vectors_used),
        ] {
            let offset = self.constant(Size::Word, -step * i64::from(aapcs64::REGISTERS - used));
            self.emit(Inst::memory(Access::StoreW, offset, list.plus(member)));
        }
    }

    /// The cache of instructions does not see stores, so libgcc must bring it up to date.
    pub(super) fn trampoline(&mut self, buffer: Value, function: Value, chain: Value) {
        let start = self.reg(buffer);
        let code = TRAMPOLINE.map(|bits| self.constant(Size::Double, bits as i64));
        let words = [code[0], code[1], self.reg(function), self.reg(chain)];
        for (index, word) in (0..).zip(words) {
            self.store_pointer(word, Address::at(start, 8 * index));
        }
        let end = self.address_in_reg(Address::at(start, size_of_val(&TRAMPOLINE) as i32));
        self.call_routine(
            "__clear_cache",
            &[start, end].map(Argument::Reg),
            Type::Void,
            None,
        );
    }
}
