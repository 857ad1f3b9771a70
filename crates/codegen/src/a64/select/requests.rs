//! The answers to what the neutral half of selection asks for.

use quad_base::IdRange;
use quad_ir::{AsmId, Comparison, Function, Passing, SlotId, Type, Value, ValueList};

use super::{Selector, call};
use crate::Options;
use crate::a64::A64;
use crate::a64::access::Access;
use crate::a64::inst::{Address, Base, Inst, Memory, Operation, Test};
use crate::a64::register::{HALF_SAVED, Size};
use crate::a64::symbol::{Symbol, Way};
use crate::a64::table::Op as A;
use crate::a64::table::field::{Condition, Extend};
use crate::machine::code::{RoutineId, TableId, TargetId};
use crate::machine::frame::Frame;
use crate::machine::register::Reg;
use crate::machine::select::call::{BindingList, CallingRules};
use crate::machine::select::{Select, Targets};
use crate::machine::survey::Features;

impl Selector<'_> {
    #[inline]
    fn branch_if(&mut self, test: Test, Targets { if_true, if_false }: Targets) {
        self.emit(Inst::Branch {
            test,
            if_true,
            if_false,
        });
    }

    fn load_indexed(&mut self, access: Access, table: Reg, index: Reg) -> Reg {
        let is_scaled = access.row().size != Size::Byte;
        let address = Address::indexed(table, index, Extend::UnsignedDouble, is_scaled);
        self.make(|dst| Inst::memory(access, dst, address))
    }

    /// Whether some value takes a whole vector register. The constant of a fill is one, since it may
    /// be moved out of a loop.
    fn has_whole_vectors(&self) -> bool {
        let is_whole = |inst: &quad_ir::Inst| matches!(inst.ty, Type::F128 | Type::V128);
        let stores_whole = |located: &crate::a64::Located| {
            matches!(
                located.inst,
                Inst::Memory(Memory {
                    access: Access::StoreQ,
                    ..
                })
            )
        };
        self.function.insts.as_slice().iter().any(is_whole)
            || self.code.insts.iter().any(stores_whole)
    }
}

impl Select for A64 {
    const CALLS: CallingRules = call::RULES;

    fn start_frame(_: &Function, _: &Options, _: bool, features: Features, frame: &mut Frame) {
        frame.has_frame_pointer = features.has_alloca;
    }

    fn finish(selector: &mut Selector) {
        if selector.is_thorough && selector.code.frame.has_calls && selector.has_whole_vectors() {
            selector.code.frame.vectors.withheld = HALF_SAVED;
        }
    }

    #[inline]
    fn compute(selector: &mut Selector, value: Value) {
        selector.inst(value);
    }

    #[inline]
    fn materialize(selector: &mut Selector, value: Value) -> Reg {
        selector.materialize(value)
    }

    fn constant(selector: &mut Selector, value: i64) -> Reg {
        selector.constant(Size::Double, value)
    }

    #[inline]
    fn branch(selector: &mut Selector, condition: Value, targets: Targets) {
        let test = selector.test(condition);
        selector.branch_if(test, targets);
    }

    fn jump_indirect(selector: &mut Selector, target: Value, targets: IdRange<TargetId>) {
        let target = selector.reg(target);
        selector.emit(Inst::JumpIndirect { target, targets });
    }

    fn asm_goto(selector: &mut Selector, value: Value, asm: AsmId, operands: ValueList) {
        selector.asm(value, asm, operands);
    }

    fn subtract(selector: &mut Selector, ty: Type, reg: Reg, constant: i64) -> Reg {
        let size = Size::holding(ty);
        let difference: Operation = match constant {
            0 => A::Mov.sized(size).right(reg),
            _ => selector.add_constant(size, reg, constant.wrapping_neg()),
        };
        selector.get(difference)
    }

    fn compare_and_branch(
        selector: &mut Selector,
        op: Comparison,
        ty: Type,
        (reg, constant): (Reg, i64),
        targets: Targets,
    ) {
        let test = selector.compare_with(op, Size::holding(ty), reg, constant);
        selector.branch_if(test, targets);
    }

    fn branch_on_bit(selector: &mut Selector, mask: i64, index: Reg, targets: Targets) {
        let mask = selector.constant(Size::Double, mask);
        let test = Test::Bit {
            is_set: true,
            reg: selector.get(A::Lsr.wide().on(mask, index)),
            bit: 0,
        };
        selector.branch_if(test, targets);
    }

    fn load_element(selector: &mut Selector, ty: Type, start: i32, index: Reg) -> Reg {
        let table = selector.symbol(Way::Direct, Symbol::Constants, start);
        selector.load_indexed(Access::load(ty), table, index)
    }

    fn jump_through(selector: &mut Selector, table: TableId, index: Reg) {
        let targets = selector.code.tables[table];
        let table = selector.symbol(Way::Direct, Symbol::Table(table), 0);
        let distance = selector.load_indexed(Access::LoadSignedWord, table, index);
        let target = selector.get(A::Add.wide().on(table, distance));
        selector.emit(Inst::JumpIndirect { target, targets });
    }

    fn receive_arguments(selector: &mut Selector) {
        selector.receive_arguments();
    }

    fn store_argument(selector: &mut Selector, value: Value, passing: &Passing, offset: i32) {
        selector.store_argument(value, passing, offset);
    }

    fn load_argument(selector: &mut Selector, ty: Type, dst: Reg, offset: i32) {
        selector.load_reg(ty, dst, Address::new(Base::Incoming, offset), false);
    }

    fn call_routine(
        selector: &mut Selector,
        routine: RoutineId,
        list: &BindingList,
        _: Type,
        _: Option<Reg>,
    ) {
        selector.finish_routine_call(routine, list);
    }

    fn tail_call(selector: &mut Selector, call: Value) {
        selector.tail_call(call);
    }

    fn return_values(selector: &mut Selector, values: &[Value]) {
        selector.return_values(values);
    }

    fn check_canary(selector: &mut Selector, slot: SlotId, targets: Targets) {
        selector.compare_canary(slot);
        selector.branch_if(Test::Flags(Condition::NotEqual), targets);
    }
}
