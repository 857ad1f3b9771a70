//! The answers to what the neutral half of selection asks for.

use quad_base::IdRange;
use quad_ir::{AsmId, Comparison, Function, Passing, SlotId, Type, Value, ValueList};
use quad_target::Feature;

use super::condition::integer_condition;
use super::{Selector, call, entry, register_size};
use crate::Options;
use crate::machine::code::{RoutineId, TableId, TargetId};
use crate::machine::frame::{Frame, SlotKind};
use crate::machine::register::Reg;
use crate::machine::select::call::{BindingList, CallingRules};
use crate::machine::select::{Select, Targets};
use crate::machine::survey::Features;
use crate::x64::X64;
use crate::x64::inst::{Address, Base, Inst, Operand, Sign};
use crate::x64::opcode::{AluOp, CompareOp, Condition};
use crate::x64::register::{Size, UPPER_VECTORS};

impl Selector<'_> {
    /// Without AVX-512 VL, only moves of 64 bytes reach the upper sixteen registers.
    fn can_move_upper_vectors(&self) -> bool {
        self.has(Feature::Avx512vl) || self.code.frame.vectors.wide_size == Some(64)
    }

    #[inline]
    fn branch_if(&mut self, condition: Condition, Targets { if_true, if_false }: Targets) {
        self.emit(Inst::Branch {
            condition,
            if_true,
            if_false,
        });
    }
}

impl Select for X64 {
    const CALLS: CallingRules = call::RULES;

    fn start_frame(
        function: &Function,
        options: &Options,
        is_thorough: bool,
        features: Features,
        frame: &mut Frame,
    ) {
        entry::start_frame(function, options, is_thorough, features, frame);
    }

    #[inline]
    fn result_address(signature: &quad_ir::Signature) -> Reg {
        if signature.is_microsoft {
            crate::x64::register::RCX
        } else {
            Self::CALLS.result_address
        }
    }

    fn finish(selector: &mut Selector) {
        if selector.is_thorough && selector.can_move_upper_vectors() {
            selector.code.frame.vectors.extra_registers = UPPER_VECTORS;
        }
        selector.obey_restrictions();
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
        selector.constant(Size::Quad, value)
    }

    /// The parameters all change at once, so each argument is first put aside.
    fn pass_in_memory(selector: &mut Selector, arguments: &[Value], params: &[Value]) {
        let mut staged = Vec::new();
        for (&argument, &param) in arguments.iter().zip(params) {
            if selector.ty(argument) == Type::F80 {
                let aside = Address::slot(selector.code.frame.new_slot(16, SlotKind::Local));
                selector.store_value(argument, aside);
                staged.push((selector.result(param), aside));
            }
        }
        for (param, aside) in staged {
            selector.load_reg(Type::F80, param, aside);
        }
    }

    #[inline]
    fn branch(selector: &mut Selector, condition: Value, targets: Targets) {
        let condition = selector.test(condition);
        selector.branch_if(condition, targets);
    }

    fn jump_indirect(selector: &mut Selector, target: Value, targets: IdRange<TargetId>) {
        let target = selector.reg_or_memory(target, Size::Quad);
        selector.emit(Inst::JumpIndirect {
            target,
            targets,
            is_untracked: false,
        });
    }

    fn asm_goto(selector: &mut Selector, value: Value, asm: AsmId, operands: ValueList) {
        selector.asm(value, asm, operands);
    }

    fn subtract(selector: &mut Selector, ty: Type, reg: Reg, constant: i64) -> Reg {
        let size = register_size(ty);
        match selector
            .constant_source(size, constant.wrapping_neg())
            .into()
        {
            Operand::Immediate(0) => selector.make(|dst| Inst::Mov {
                size,
                dst,
                src: reg.into(),
            }),
            Operand::Immediate(offset) => selector.make(|dst| Inst::Lea {
                size,
                dst,
                src: Address::at(reg, offset),
            }),
            offset => selector.alu(AluOp::Add, size, reg, offset),
        }
    }

    fn compare_and_branch(
        selector: &mut Selector,
        op: Comparison,
        ty: Type,
        (reg, constant): (Reg, i64),
        targets: Targets,
    ) {
        selector.compare_reg_with(register_size(ty), reg, constant);
        selector.branch_if(integer_condition(op), targets);
    }

    fn branch_on_bit(selector: &mut Selector, mask: i64, index: Reg, targets: Targets) {
        let mask = selector.constant(Size::Quad, mask);
        selector.emit(Inst::Compare {
            op: CompareOp::BitTest,
            size: Size::Quad,
            left: mask,
            right: index.into(),
        });
        selector.branch_if(Condition::Below, targets);
    }

    fn load_element(selector: &mut Selector, ty: Type, start: i32, index: Reg) -> Reg {
        let table = selector.address_in_reg(Address::new(Base::Constants, start));
        let dst = selector.temporary();
        let element = Address::indexed(table, index, ty.size().ilog2() as u8);
        selector.load_reg(ty, dst, element);
        dst
    }

    fn jump_through(selector: &mut Selector, table: TableId, index: Reg) {
        let targets = selector.code.tables[table];
        let is_untracked = selector.options.marks_branch_targets;
        // This is the one form that a kernel's tools can follow.
        if selector.options.code_model == crate::CodeModel::Kernel {
            selector.code.has_absolute_tables = true;
            let entry = Address {
                index: Some(index),
                shift: 3,
                ..Address::new(Base::AbsoluteTable(table), 0)
            };
            return selector.emit(Inst::JumpIndirect {
                target: entry.into(),
                targets,
                is_untracked,
            });
        }
        let table = selector.address_in_reg(Address::new(Base::Table(table), 0));
        let distance = selector.make(|dst| Inst::Extend {
            sign: Sign::Signed,
            from: Size::Long,
            to: Size::Quad,
            dst,
            src: Address::indexed(table, index, 2).into(),
        });
        let target = selector.alu(AluOp::Add, Size::Quad, distance, table).into();
        selector.emit(Inst::JumpIndirect {
            target,
            targets,
            is_untracked,
        });
    }

    fn receive_arguments(selector: &mut Selector) {
        selector.receive_arguments();
    }

    fn store_argument(selector: &mut Selector, value: Value, passing: &Passing, offset: i32) {
        selector.store_argument(value, passing, offset);
    }

    fn load_argument(selector: &mut Selector, ty: Type, dst: Reg, offset: i32) {
        selector.load_reg(ty, dst, Address::new(Base::Incoming, offset));
    }

    fn call_routine(
        selector: &mut Selector,
        routine: RoutineId,
        list: &BindingList,
        ty: Type,
        result: Option<Reg>,
    ) {
        selector.finish_routine_call(routine, list, ty, result);
    }

    fn tail_call(selector: &mut Selector, call: Value) {
        selector.tail_call(call);
    }

    #[inline]
    fn return_values(selector: &mut Selector, values: &[Value]) {
        selector.return_values(values);
    }

    fn check_canary(selector: &mut Selector, slot: SlotId, targets: Targets) {
        let condition = selector.test_canary(slot);
        selector.branch_if(condition, targets);
    }
}
