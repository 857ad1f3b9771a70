//! Asm statements: fetches their inputs, and collects their outputs.

use quad_ir::{AsmId, AsmOperand, InlineAsm, Type, Value, ValueList};

use super::Selector;
use crate::a64::inline_asm::constraint::{self, Constraint};
use crate::a64::inline_asm::{Argument, Statement, template};
use crate::a64::inst::Inst;
use crate::a64::lower::{from_vector, to_vector};
use crate::a64::register::{ALLOCATABLE, FRAME_POINTER, LINK, SP, Size};
use crate::a64::table::Op as A;
use crate::a64::table::field::Condition;
use crate::machine::asm::Choice;
use crate::machine::asm::registers::{self, Held, Kind};
use crate::machine::register::{Class, Reg};
use crate::machine::select::class_of;

#[derive(Default)]
struct Plan {
    arguments: Vec<Argument>,
    held: Vec<Held>,
    /// What brings the outputs to their own registers, once the statement has run.
    aftermath: Vec<Inst>,
}

/// Moves 64 bits into a register of this class from one of the other.
fn crossing(to: Class, dst: Reg, src: Reg) -> Inst {
    match to {
        Class::General => from_vector(Size::Double, src).to(dst),
        _ => to_vector(Size::Double, src).to(dst),
    }
}

fn flag(condition: Condition, dst: Reg) -> Inst {
    A::Cset.with(condition.negated().bits()).to(dst)
}

impl Selector<'_> {
    pub(super) fn asm(&mut self, value: Value, asm: AsmId, operands: ValueList) {
        let function = self.function;
        if let Err(message) = self.try_asm(value, &function.asms[asm], &function.operands[operands])
        {
            self.fail(message);
            self.emit(Inst::Unreachable);
        }
    }

    fn try_asm(&mut self, value: Value, asm: &InlineAsm, inputs: &[Value]) -> Result<(), String> {
        let edges = self.asm_edges(value);
        let clobbers = constraint::clobbers(&asm.clobbers)?;
        if clobbers.contains(FRAME_POINTER) {
            return Err("this asm statement clobbers 'x29', which holds the frame pointer".into());
        }
        let mut plan = self.plan(value, asm, inputs)?;
        let fragments = template::parse(&asm.template, &plan.arguments, edges.len())?;
        let names_link = |argument: &Argument| {
            matches!(
                argument,
                Argument::Unallocated {
                    reg: LINK | FRAME_POINTER,
                    ..
                }
            )
        };
        self.code.frame.has_calls |=
            clobbers.contains(LINK) || plan.arguments.iter().any(names_link);

        let clobbers = clobbers & ALLOCATABLE;
        if !edges.is_empty()
            || !clobbers.is_empty()
            || registers::needs_choosing::<Inst>(&plan.held)
        {
            registers::choose::<Inst>(&mut plan.held, clobbers)?;
        }
        let list = registers::bindings(&plan.held, |operand, chosen| {
            match &mut plan.arguments[operand] {
                Argument::Register(choice) | Argument::Memory(choice) => *choice = chosen,
                Argument::Unallocated { carrier, .. } => *carrier = chosen,
                _ => {}
            }
        });
        let chosen = plan.held.iter().filter_map(|held| held.chosen).collect();
        let collect = |this: &mut Self| plan.aftermath.iter().for_each(|&inst| this.emit(inst));
        let (bindings, targets) = self.bind_asm(&list, clobbers | chosen, edges, collect);
        let asm = self.code.asms.push(Statement {
            fragments,
            arguments: plan.arguments.clone(),
            is_intel: false,
            bindings,
            targets,
        });
        self.emit(Inst::Asm {
            asm,
            bindings,
            targets,
        });
        if edges.is_empty() {
            collect(self);
        }
        Ok(())
    }

    /// Fetches the inputs, and finds out what each operand needs.
    fn plan(&mut self, value: Value, asm: &InlineAsm, inputs: &[Value]) -> Result<Plan, String> {
        let results = self.result(value);
        let mut inputs = inputs.iter().copied();
        let mut plan = Plan::default();
        for (index, operand) in asm.operands.iter().enumerate() {
            if let AsmOperand::Output {
                constraint,
                ty,
                is_early_clobber,
            } = operand
            {
                let kind = if *is_early_clobber {
                    Kind::EarlyOutput
                } else {
                    Kind::Output
                };
                self.plan_output(&mut plan, constraint, *ty, results.plus(index as u32), kind)?;
                continue;
            }
            let input = inputs
                .next()
                .expect("each operand but an output has a value");
            match operand {
                AsmOperand::Input { constraint } => {
                    self.plan_input(&mut plan, constraint, input, Kind::Input)?
                }
                &AsmOperand::Tied(output) => {
                    let constraint = asm.output_constraint(output)?;
                    self.plan_input(&mut plan, constraint, input, Kind::Tied(output as usize))?;
                }
                AsmOperand::Memory => {
                    self.plan_input(&mut plan, "r", input, Kind::Input)?;
                    plan.arguments[index] = Argument::Memory(Choice::Unknown);
                }
                _ => plan.arguments.push(match self.asm_constant(input, index)? {
                    (Some(global), offset) => Argument::Symbol(global, offset as i32),
                    (None, integer) => Argument::Integer(integer),
                }),
            }
        }
        Ok(plan)
    }

    fn plan_output(
        &mut self,
        plan: &mut Plan,
        text: &str,
        ty: Type,
        dst: Reg,
        kind: Kind,
    ) -> Result<(), String> {
        let constraint = constraint::parse(text, ty)?;
        let mut reg = dst;
        match constraint {
            Constraint::Flag(condition) => {
                plan.aftermath.push(flag(condition, dst));
                plan.arguments.push(Argument::Flag);
                return Ok(());
            }
            _ if constraint.class() != class_of(ty) => {
                reg = self.code.new_reg(constraint.class());
                plan.aftermath.push(crossing(class_of(ty), dst, reg));
            }
            _ => {}
        }
        plan.hold(constraint, reg, kind);
        Ok(())
    }

    fn plan_input(
        &mut self,
        plan: &mut Plan,
        text: &str,
        input: Value,
        kind: Kind,
    ) -> Result<(), String> {
        let ty = self.ty(input);
        let constraint = constraint::parse(text, ty)?;
        if let Constraint::Flag(_) = constraint {
            return Err("a condition can only be an output of an asm statement".into());
        }
        let mut reg = self.reg(input);
        if constraint.class() != class_of(ty) {
            let src = std::mem::replace(&mut reg, self.code.new_reg(constraint.class()));
            self.emit(crossing(constraint.class(), reg, src));
        }
        plan.hold(constraint, reg, kind);
        Ok(())
    }
}

impl Plan {
    fn hold(&mut self, constraint: Constraint, reg: Reg, kind: Kind) {
        let (allowed, argument) = match constraint {
            Constraint::Registers(allowed) => (allowed, Argument::Register(Choice::Unknown)),
            Constraint::Unallocated(reg) => {
                let is_output = matches!(kind, Kind::Output | Kind::EarlyOutput);
                let argument = Argument::Unallocated {
                    reg,
                    carrier: Choice::Unknown,
                    is_output,
                    // These two hold what they always do, whatever the variable is given.
                    is_copied: is_output || !matches!(reg, SP | FRAME_POINTER),
                };
                (ALLOCATABLE.in_class(Class::General), argument)
            }
            Constraint::Flag(_) => unreachable!("a condition has no register"),
        };
        self.held.push(Held {
            operand: self.arguments.len(),
            reg,
            allowed,
            kind,
            chosen: None,
        });
        self.arguments.push(argument);
    }
}
