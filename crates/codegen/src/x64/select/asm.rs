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
use crate::x64::register::{ALLOCATABLE, RBP, Size, UPPER_VECTORS};
use crate::x64::vector::VectorOp;

/// What is left to do with an output once the statement has run.
#[derive(Clone, Copy)]
enum Aftermath {
    Flag(Condition, Reg),
    /// Moves it from the register that the statement wrote, which is of another class.
    Cross {
        dst: Reg,
        src: Reg,
    },
    /// Or which is never allocated.
    Move {
        dst: Reg,
        src: Reg,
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
}

impl Plan {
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
        let has_avx = self.has(quad_target::Feature::Avx);
        let fragments = template::parse(asm, &plan.arguments, edges.len(), has_avx)?;
        let is_fixed = !edges.is_empty()
            || !clobbers.registers.is_empty()
            || needs_choosing::<Inst>(&plan.held);
        if is_fixed {
            choose::<Inst>(
                &mut plan.held,
                clobbers.registers | self.code.frame.reserved_registers,
            )?;
        }
        self.allow_for_upper_vectors(&mut plan.held);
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

    /// Not every instruction can name the upper sixteen vector registers, be it the statement or what makes an input.
    fn allow_for_upper_vectors(&mut self, all: &mut [Held]) {
        for held in all {
            match held.chosen {
                None if held.allowed == ALLOCATABLE.in_class(Class::Vector) => {
                    self.code.frame.vectors.has_limited_asm = true;
                }
                Some(chosen) if UPPER_VECTORS.contains(chosen) && !held.is_output() => {
                    // The local allocator hands out none of them, but makes an input where it is wanted.
                    if !self.is_thorough {
                        self.code.frame.vectors.extra_registers = UPPER_VECTORS;
                    }
                    let length = self.code.frame.vectors.wide_size.unwrap_or(16);
                    let right = held.reg.into();
                    held.reg = self.make_vector(|dst| Inst::Vector {
                        op: VectorOp::named("movaps", length),
                        dst: Some(dst),
                        left: None,
                        right,
                    });
                }
                _ => {}
            }
        }
    }

    /// Fetches the inputs, and finds out what each operand needs.
    fn plan(&mut self, value: Value, asm: &InlineAsm, inputs: &[Value]) -> Result<Plan, String> {
        let results = self.result(value);
        let mut inputs = inputs.iter().copied();
        let mut plan = Plan::default();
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
        let constraint = constraint::parse(text, ty, self.options.target.features)?;
        if matches!(constraint, Constraint::Registers(Class::Mask, _))
            && !self.has(Feature::Avx512f)
        {
            return Err("the asm constraint 'k' needs '-mavx512f'".into());
        }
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
                plan.aftermath.push(Aftermath::Move { dst, src });
                Argument::Reserved(src, exact_size(ty))
            }
            Constraint::Registers(class, allowed) => {
                let mut reg = dst;
                if class != class_of(ty) {
                    reg = self.code.new_reg(class);
                    plan.aftermath.push(Aftermath::Cross { dst, src: reg });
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

    /// Moves bits between a general register and one of another class.
    fn cross(&mut self, dst: Reg, src: Reg) {
        let op = match (self.code.class(dst), self.code.class(src)) {
            (Class::Mask, _) => return self.move_to_mask(dst, src),
            (_, Class::Mask) => return self.move_from_mask(dst, src),
            (Class::Vector, _) => SseOp::MovqToVector,
            (Class::General, _) => SseOp::MovqFromVector,
        };
        self.emit(Inst::SseMove {
            op,
            dst,
            src: src.into(),
        });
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
                    self.cross(dst, reg);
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
                Aftermath::Cross { dst, src } => self.cross(dst, src),
                Aftermath::Move { dst, src } => self.emit(Inst::Mov {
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

fn register_argument(ty: Type) -> Argument {
    match ty.size() {
        ..=16 => Argument::Register(Choice::Unknown, exact_size(ty)),
        size => Argument::Wide(Choice::Unknown, size),
    }
}
