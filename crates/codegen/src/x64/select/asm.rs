//! Asm statements: fetches their inputs, and collects their outputs.

use quad_ir::{AsmId, AsmOperand, InlineAsm, Op, Type, Value, ValueList};
use quad_target::{Feature, System};

use super::{Selector, class_of, exact_size};
use crate::RelocationModel;
use crate::machine::asm::registers::{self, Held, Kind, choose, needs_choosing};
use crate::machine::frame::SlotKind;
use crate::machine::operands::Binding;
use crate::machine::register::{Class, Reg, RegSet};
use crate::x64::inline_asm::constraint::{self, Constraint};
use crate::x64::inline_asm::{Argument, Choice, Statement, template};
use crate::x64::inst::{Address, Base, Inst};
use crate::x64::opcode::{Bare, Condition, MemoryOp, SseOp};
use crate::x64::register::{ALLOCATABLE, RBP, Size};

/// What is left to do with an output once the statement has run.
#[derive(Clone, Copy)]
enum Aftermath {
    Flag(Condition, Reg),
    /// Moves it from the mask register with this number.
    Mask(u8, Reg),
    /// Moves it from the register that the statement wrote, which is of another class or is never
    /// allocated.
    Move {
        dst: Reg,
        src: Reg,
        op: Option<SseOp>,
    },
}

#[derive(Default)]
struct Plan {
    arguments: Vec<Argument>,
    held: Vec<Held>,
    aftermath: Vec<Aftermath>,
    /// By depth in the x87's stack, where they ask for one.
    x87_inputs: Vec<(Option<u8>, usize, Address, Type)>,
    x87_outputs: Vec<(u8, Reg, Type)>,
    /// One bit for each mask register that an operand has, or that the statement clobbers.
    taken_masks: u8,
}

impl Plan {
    /// No mask stays in a register from one quadruple to the next, so each operand can have its own.
    fn new_mask(&mut self) -> Result<u8, String> {
        let number = (self.taken_masks | 1).trailing_ones() as u8;
        if number == 8 {
            return Err(registers::TOO_FEW.into());
        }
        self.taken_masks |= 1 << number;
        Ok(number)
    }

    /// Lists the registers for the allocator, and tells each argument where to find its own.
    fn bindings(&mut self) -> Vec<Binding> {
        registers::bindings(&self.held, |operand, chosen| {
            if let Argument::Register(choice, _)
            | Argument::Wide(choice, _)
            | Argument::MemoryAt(choice) = &mut self.arguments[operand]
            {
                *choice = chosen;
            }
        })
    }
}

impl Selector<'_> {
    pub(super) fn asm(&mut self, value: Value, asm: AsmId, operands: ValueList) {
        if let Err(message) = self.try_asm(
            value,
            &self.function.asms[asm],
            &self.function.operands[operands],
        ) {
            self.fail(message);
            self.emit(Inst::Unreachable);
        }
    }

    fn try_asm(&mut self, value: Value, asm: &InlineAsm, inputs: &[Value]) -> Result<(), String> {
        let edges = self.asm_edges(value);
        let clobbers = constraint::clobbers(&asm.clobbers)?;
        if clobbers.registers.contains(RBP) && self.code.frame.has_frame_pointer {
            return Err("this asm statement clobbers 'rbp', which holds the frame pointer".into());
        }
        let mut plan = self.plan(value, asm, inputs)?;
        let fragments = template::parse(asm, &plan.arguments, edges.len())?;
        let is_fixed = !edges.is_empty()
            || !clobbers.registers.is_empty()
            || needs_choosing::<Inst>(&plan.held);
        if is_fixed {
            choose::<Inst>(
                &mut plan.held,
                clobbers.registers | self.code.frame.reserved_registers,
            )?;
        }
        let list = plan.bindings();
        let chosen = RegSet::from_iter(plan.held.iter().filter_map(|held| held.chosen));
        let leftovers = self.push_x87_inputs(&mut plan, asm, clobbers.x87_depth);

        let collect = |this: &mut Self| this.collect_outputs(&plan, leftovers);
        let (bindings, targets) = self.bind_asm(&list, chosen | clobbers.registers, edges, collect);
        let id = self.code.asms.push(Statement {
            fragments,
            arguments: plan.arguments.clone(),
            is_intel: asm.is_intel,
            bindings,
            targets,
        });
        self.code.frame.has_calls |= asm.is_volatile && !asm.template.trim().is_empty();
        self.emit(Inst::Asm {
            asm: id,
            bindings,
            targets,
        });
        if edges.is_empty() {
            self.collect_outputs(&plan, leftovers);
        }
        Ok(())
    }

    /// Fetches the inputs, and finds out what each operand needs.
    fn plan(&mut self, value: Value, asm: &InlineAsm, inputs: &[Value]) -> Result<Plan, String> {
        let results = self.result(value);
        let mut inputs = inputs.iter().copied();
        let mut plan = Plan::default();
        for number in 1..8 {
            if asm
                .clobbers
                .iter()
                .any(|name| name.trim_start_matches('%') == format!("k{number}"))
            {
                plan.taken_masks |= 1 << number;
            }
        }
        let mut next_input = || {
            inputs
                .next()
                .expect("each operand but an output has a value")
        };
        for (index, operand) in asm.operands.iter().enumerate() {
            let argument = match operand {
                AsmOperand::Output {
                    constraint,
                    ty,
                    is_early_clobber,
                } => {
                    let kind = if *is_early_clobber {
                        Kind::EarlyOutput
                    } else {
                        Kind::Output
                    };
                    let constraint = self.constraint(constraint, *ty)?;
                    self.plan_output(&mut plan, constraint, *ty, results.plus(index as u32), kind)?
                }
                AsmOperand::Input { constraint } => {
                    let input = next_input();
                    match self.fixed_address(input) {
                        Some(address) if constraint == "p" => address,
                        _ => self.plan_input(
                            &mut plan,
                            self.constraint(constraint, self.ty(input))?,
                            input,
                            Kind::Input,
                        )?,
                    }
                }
                &AsmOperand::Tied(output) => {
                    let constraint = asm.output_constraint(output)?;
                    let input = next_input();
                    self.plan_input(
                        &mut plan,
                        self.constraint(constraint, self.ty(input))?,
                        input,
                        Kind::Tied(output as usize),
                    )?
                }
                AsmOperand::Memory => match self.address(next_input(), 0) {
                    address @ Address {
                        base: Base::Slot(_) | Base::Global(_),
                        index: None,
                        ..
                    } => Argument::Memory(address),
                    address => {
                        let reg = self.address_in_reg(address);
                        let allowed = ALLOCATABLE.in_class(Class::General);
                        plan.held.push(Held {
                            operand: index,
                            reg,
                            allowed,
                            kind: Kind::Input,
                            chosen: None,
                        });
                        Argument::MemoryAt(Choice::Unknown)
                    }
                },
                AsmOperand::Immediate => match self.asm_constant(next_input(), index)? {
                    (Some(global), offset) => Argument::Symbol(global, offset as i32),
                    (None, integer) => Argument::Integer(integer),
                },
            };
            plan.arguments.push(argument);
        }
        Ok(plan)
    }

    /// The register of a global variable is never allocated, just as the stack pointer is not.
    fn constraint(&self, text: &str, ty: Type) -> Result<Constraint, String> {
        let constraint = constraint::parse(text, ty)?;
        if let Constraint::Registers(_, allowed) = constraint
            && allowed.len() == 1
            && let Some(reg) = (allowed & self.code.frame.reserved_registers).first()
        {
            return Ok(Constraint::Reserved(reg));
        }
        Ok(constraint)
    }

    /// An address that an instruction can name without a register.
    fn fixed_address(&self, address: Value) -> Option<Argument> {
        match self.op(address) {
            Op::Const(integer) if i32::try_from(integer).is_ok() => {
                Some(Argument::Integer(integer))
            }
            Op::GlobalAddress { global, offset } => {
                let is_direct = match global.binding {
                    quad_ir::Binding::Local => true,
                    // An executable gets its own copy of a library's variable.
                    quad_ir::Binding::Preemptible => {
                        self.options.relocation_model != RelocationModel::Pic
                            && self.options.target.system != System::Darwin
                    }
                    _ => false,
                };
                is_direct.then_some(Argument::Symbol(global.id, offset))
            }
            _ => None,
        }
    }

    fn plan_output(
        &mut self,
        plan: &mut Plan,
        constraint: Constraint,
        ty: Type,
        dst: Reg,
        kind: Kind,
    ) -> Result<Argument, String> {
        Ok(match constraint {
            Constraint::Mask => {
                self.require_masks()?;
                let number = plan.new_mask()?;
                plan.aftermath.push(Aftermath::Mask(number, dst));
                Argument::Mask(number)
            }
            Constraint::Flag(condition) => {
                plan.aftermath.push(Aftermath::Flag(condition, dst));
                Argument::Flag
            }
            Constraint::X87(depth) => {
                plan.x87_outputs.push((depth.unwrap_or(0), dst, ty));
                Argument::X87(depth.unwrap_or(0))
            }
            Constraint::Reserved(src) => {
                self.code.frame.has_frame_pointer |= src == RBP;
                plan.aftermath.push(Aftermath::Move { dst, src, op: None });
                Argument::Reserved(src, exact_size(ty))
            }
            Constraint::Registers(class, allowed) => {
                let mut reg = dst;
                if class != class_of(ty) {
                    reg = self.code.new_reg(class);
                    plan.aftermath.push(Aftermath::Move {
                        dst,
                        src: reg,
                        op: Some(crossing(class_of(ty))),
                    });
                }
                plan.held.push(Held {
                    operand: plan.arguments.len(),
                    reg,
                    allowed,
                    kind,
                    chosen: None,
                });
                register_argument(ty)
            }
        })
    }

    fn require_masks(&self) -> Result<(), String> {
        if self.has(Feature::Avx512f) {
            return Ok(());
        }
        Err("the asm constraint 'k' needs '-mavx512f'".into())
    }

    fn plan_input(
        &mut self,
        plan: &mut Plan,
        constraint: Constraint,
        input: Value,
        kind: Kind,
    ) -> Result<Argument, String> {
        let ty = self.ty(input);
        let operand = plan.arguments.len();
        Ok(match constraint {
            Constraint::Mask => {
                self.require_masks()?;
                let number = match kind {
                    Kind::Tied(output)
                        if let Some(&Argument::Mask(number)) = plan.arguments.get(output) =>
                    {
                        number
                    }
                    _ => plan.new_mask()?,
                };
                let src = self.reg(input);
                self.move_to_mask(Reg::physical(Class::Mask, number), src);
                Argument::Mask(number)
            }
            Constraint::Flag(_) => {
                return Err("a condition can only be an output of an asm statement".into());
            }
            Constraint::X87(depth) => {
                let address = Address::slot(self.code.frame.new_slot(16, SlotKind::Local));
                self.store_value(input, address);
                plan.x87_inputs.push((depth, operand, address, ty));
                Argument::X87(0)
            }
            Constraint::Reserved(reg) => {
                self.code.frame.has_frame_pointer |= reg == RBP;
                if self.op(input) != Op::Undefined && reg != RBP && reg != crate::x64::register::RSP
                {
                    let src = self.reg(input).into();
                    self.emit(Inst::Mov {
                        size: Size::Quad,
                        dst: reg,
                        src,
                    });
                }
                Argument::Reserved(reg, exact_size(ty))
            }
            // Whatever the register holds will do, so another operand may fill it.
            Constraint::Registers(Class::General, allowed)
                if self.op(input) == Op::Undefined
                    && kind == Kind::Input
                    && allowed.len() == 1
                    && let Some(reg) = allowed.first() =>
            {
                Argument::Reserved(reg, exact_size(ty))
            }
            Constraint::Registers(class, allowed) => {
                let mut reg = self.reg(input);
                if class != class_of(ty) {
                    let dst = self.code.new_reg(class);
                    self.emit(Inst::SseMove {
                        op: crossing(class),
                        dst,
                        src: reg.into(),
                    });
                    reg = dst;
                }
                plan.held.push(Held {
                    operand,
                    reg,
                    allowed,
                    kind,
                    chosen: None,
                });
                register_argument(ty)
            }
        })
    }

    /// Gives the number of inputs that the statement leaves on the x87's stack.
    fn push_x87_inputs(&mut self, plan: &mut Plan, asm: &InlineAsm, clobbered_depth: u8) -> usize {
        plan.x87_inputs
            .sort_by_key(|&(depth, ..)| depth.unwrap_or(u8::MAX));
        let mut leftovers = 0;
        for (depth, &(_, operand, address, ty)) in plan.x87_inputs.iter().enumerate().rev() {
            plan.arguments[operand] = Argument::X87(depth as u8);
            let load = match ty {
                Type::F32 => MemoryOp::X87LoadSingle,
                Type::F64 => MemoryOp::X87LoadDouble,
                _ => MemoryOp::X87Load,
            };
            self.x87(load, address);
            let is_consumed = matches!(asm.operands[operand], AsmOperand::Tied(_))
                || depth < clobbered_depth.into();
            leftovers += usize::from(!is_consumed);
        }
        plan.x87_outputs.sort_by_key(|&(depth, ..)| depth);
        leftovers
    }

    fn collect_outputs(&mut self, plan: &Plan, x87_leftovers: usize) {
        for &aftermath in &plan.aftermath {
            match aftermath {
                Aftermath::Flag(condition, dst) => self.set(condition, dst),
                Aftermath::Mask(number, dst) => {
                    self.move_from_mask(dst, Reg::physical(Class::Mask, number))
                }
                Aftermath::Move {
                    dst,
                    src,
                    op: Some(op),
                } => self.emit(Inst::SseMove {
                    op,
                    dst,
                    src: src.into(),
                }),
                Aftermath::Move { dst, src, op: None } => self.emit(Inst::Mov {
                    size: Size::Quad,
                    dst,
                    src: src.into(),
                }),
            }
        }
        for &(_, dst, ty) in &plan.x87_outputs {
            let scratch = self.scratch();
            let store = match ty {
                Type::F32 => MemoryOp::X87StoreSingle,
                Type::F64 => MemoryOp::X87StoreDouble,
                _ => MemoryOp::X87Store,
            };
            self.x87(store, scratch);
            self.load_reg(ty, dst, scratch);
        }
        for _ in 0..x87_leftovers {
            self.emit(Inst::Bare(Bare::X87Drop));
        }
    }
}

/// The move into a register of this class from one of the other.
fn crossing(to: Class) -> SseOp {
    if to == Class::Vector {
        SseOp::MovqToVector
    } else {
        SseOp::MovqFromVector
    }
}

fn register_argument(ty: Type) -> Argument {
    match ty.size() {
        ..=16 => Argument::Register(Choice::Unknown, exact_size(ty)),
        size => Argument::Wide(Choice::Unknown, size),
    }
}
