//! What each instruction does.

use quad_ir::{Comparison, Conversion, Type, eval};

use super::{Cpu, Flow, Unwind, arithmetic};
use crate::bytecode::{Body, Case, Cell, Inst, Operand, Stop, Target, frame, width};
use crate::memory::objects::{Flag, ObjectId};
use crate::memory::{Datum, Pointer};
use crate::report::{Kind, Place, Report, bad_conversion, bad_operation};

impl Cpu {
    #[inline]
    pub(super) fn frame_address(&self, offset: i32) -> u64 {
        frame::address(self.thread.bp, offset)
    }

    #[inline]
    pub(super) fn get(&mut self, operand: Operand) -> Datum {
        match operand {
            Operand::Constant(ty, bits) => Datum {
                bits: eval::truncate(ty, bits as u128),
                shadow: 0,
            },
            Operand::Cell(cell) => {
                let datum = self
                    .memory
                    .read(self.frame_address(cell.offset), width(cell.ty));
                if !datum.is_defined() {
                    self.suspect_cell(cell);
                }
                datum
            }
        }
    }

    #[inline]
    pub(super) fn set(&mut self, cell: Cell, datum: Datum) {
        let address = self.frame_address(cell.offset);
        self.memory.write(address, width(cell.ty), datum);
    }

    #[inline]
    fn jump(&mut self, target: Target) -> Result<Flow, Unwind> {
        self.thread.pc.index = target;
        Ok(Flow::Jumped)
    }

    #[inline]
    pub(super) fn step(&mut self, inst: &'static Inst) -> Result<Flow, Unwind> {
        match *inst {
            Inst::Enter => {
                self.enter();
                return self.jump(1);
            }
            Inst::Leave { has_result } => return Ok(self.leave(has_result)),
            Inst::Call(ref call) => return self.call(call),
            Inst::Jump(target) => return self.jump(target),
            Inst::Branch {
                op,
                left,
                right,
                when,
                target,
            } => {
                let next = self.thread.pc.index + 1;
                let target = match self.compare(op, left, right) {
                    Some(holds) if holds == when => target,
                    Some(_) => next,
                    None => self.branch_on_undefined([next, target]),
                };
                return self.jump(target);
            }
            Inst::Switch {
                value,
                ref cases,
                default,
            } => {
                let datum = self.get(value);
                if !datum.is_defined() {
                    self.uninitialized("this switch");
                }
                return self.jump(
                    choose(cases, eval::sign_extend(value.ty(), datum.bits) as i64)
                        .unwrap_or(default),
                );
            }
            Inst::Stop(stop) => self.stop(stop),

            Inst::Move { to, from } => {
                let datum = self.get(from);
                self.set(to, datum);
            }
            Inst::Wide { to, low, high } => self.set(
                to,
                Datum {
                    bits: u128::from(high) << 64 | u128::from(low),
                    shadow: 0,
                },
            ),
            Inst::Undefine(extent) => {
                let address = self.frame_address(extent.offset);
                self.memory.undefine(address, extent.size.into());
            }
            Inst::End(id) => {
                let local = &self.image.body(self.thread.pc.function).locals[id];
                let [start, tag] = [local.offset, local.tag_offset.expect("it escapes")]
                    .map(|it| self.frame_address(it));
                self.memory.end_local(start, tag);
            }

            Inst::Unary { op, to, operand } => {
                let result = arithmetic::unary(op, to.ty, self.get(operand));
                self.set(to, result);
            }
            Inst::Binary {
                op,
                no_overflow,
                to,
                left,
                right,
            } => {
                let (first, second) = (self.get(left), self.get(right));
                let (result, fault) = arithmetic::binary(op, no_overflow, to.ty, first, second);
                match fault {
                    Some(Kind::Uninitialized) => self.uninitialized("this divisor"),
                    Some(kind) => self.fault(kind, |_| {
                        bad_operation(kind, op, to.ty, first, (right.ty(), second))
                    }),
                    None => {}
                }
                if fault == Some(Kind::DivisionByZero) {
                    self.die(libc::SIGFPE, "the program divided by zero");
                }
                self.set(to, result);
            }
            Inst::Lanes {
                op,
                lane,
                to,
                left,
                right,
            } => {
                let result = arithmetic::lanes(op, lane, self.get(left), self.get(right));
                self.set(to, result);
            }
            Inst::Compare {
                op,
                to,
                left,
                right,
            } => {
                let result = arithmetic::truth(self.compare(op, left, right));
                self.set(to, result);
            }
            Inst::Overflows {
                op,
                to,
                left,
                right,
            } => {
                let (first, second) = (self.get(left), self.get(right));
                let answer = (first.is_defined() && second.is_defined())
                    .then(|| eval::overflows(op, left.ty(), first.bits, second.bits));
                self.set(to, arithmetic::truth(answer));
            }
            Inst::Convert { op, to, operand } => self.convert(op, to, operand),
            Inst::Select {
                to,
                condition,
                if_true,
                if_false,
            } => {
                let result = match self.compare(
                    Comparison::NotEqual,
                    condition,
                    Operand::Constant(condition.ty(), 0),
                ) {
                    Some(holds) => self.get(if holds { if_true } else { if_false }),
                    None => Datum::UNDEFINED,
                };
                self.set(to, result);
            }
            Inst::Distance { to, left, right } => {
                let (first, second) = (self.get(left), self.get(right));
                self.check_same_object(first.pointer(), second.pointer(), "subtraction");
                let (result, _) =
                    arithmetic::binary(quad_ir::BinaryOp::Sub, false, Type::I64, first, second);
                self.set(to, result);
            }

            Inst::Locate { to, ref address } => {
                let pointer = self.locate(address);
                self.set(to, pointer.into());
            }
            Inst::Load {
                to,
                ref address,
                alignment,
            } => {
                let datum = self.load(address, to.ty, alignment);
                self.set(to, datum);
            }
            Inst::Store {
                ref address,
                from,
                alignment,
            } => self.store(address, from, alignment),
            Inst::Copy {
                ref to,
                ref from,
                size,
            } => self.copy(to, from, size),
            Inst::Fill {
                ref address,
                byte,
                size,
            } => self.fill(address, byte, size),

            Inst::NextArgument {
                to,
                list,
                ref passing,
            } => {
                let (list, to) = (self.get(list).pointer(), self.frame_address(to.offset));
                self.next_argument(list, passing, to);
            }
            Inst::Special {
                op,
                to,
                ref operands,
            } => self.special(op, to, operands)?,
            Inst::Asm {
                asm,
                cells,
                ref types,
            } => self.asm(asm, cells, types)?,
        }
        Ok(Flow::Next)
    }

    #[inline]
    fn compare(&mut self, op: Comparison, left: Operand, right: Operand) -> Option<bool> {
        let (first, second) = (self.get(left), self.get(right));
        if left.ty() == Type::Ptr && !matches!(op, Comparison::Equal | Comparison::NotEqual) {
            self.check_same_object(first.pointer(), second.pointer(), "ordering");
        }
        arithmetic::compare(op, left.ty(), first, second)
    }

    /// `*p = x > limit ? limit : x` only passes an undefined value on, as arithmetic does. Any other branch is a fault.
    #[cold]
    fn branch_on_undefined(&mut self, arms: [Target; 2]) -> Target {
        let body = self.image.body(self.thread.pc.function);
        match arms.map(|arm| store_of_choice(body, arm)) {
            [Some((store, choice)), other] if other == Some((store, choice)) => {
                self.set(choice, Datum::UNDEFINED);
                store
            }
            _ => {
                self.uninitialized("this condition");
                arms[0]
            }
        }
    }

    fn check_same_object(&mut self, left: Pointer, right: Pointer, operation: &str) {
        let (Some(first), Some(second), false) =
            (left.tag(), right.tag(), left.shadow == right.shadow)
        else {
            return;
        };
        let objects = &self.memory.objects;
        let are_apart = match (objects.live(first), objects.live(second)) {
            (Some(first), Some(second)) => objects.whole(first).id != objects.whole(second).id,
            // A dead member has forgotten its parent.
            _ => [first, second]
                .map(ObjectId::of)
                .iter()
                .all(|&id| objects.exists(id) && !objects.get(id).is(Flag::Member)),
        };
        if are_apart {
            self.fault(Kind::PointerCompare, |narrator| {
                narrator.apart(operation, left, right)
            });
        }
    }

    fn convert(&mut self, op: Conversion, to: Cell, operand: Operand) {
        let datum = self.get(operand);
        if op == Conversion::IntegerToPointer && datum.shadow == 0 {
            let pointer = self.memory.guess(datum.bits as u64);
            return self.set(to, pointer.into());
        }
        let (result, fault) = arithmetic::convert(op, operand.ty(), to.ty, datum);
        if let Some(kind) = fault {
            self.fault(kind, |_| {
                bad_conversion(op, operand.ty(), to.ty, datum.bits)
            });
        }
        self.set(to, result);
    }

    fn stop(&mut self, stop: Stop) -> ! {
        let report = match stop {
            Stop::Trap => self.die(libc::SIGILL, "the program reached a trap"),
            Stop::AsmGoto => self.refuse("'asm goto'"),
            Stop::Unreachable => Report::error(
                Place::NONE,
                "the program reached a place that it says cannot be reached",
            ),
            Stop::NoSuchLabel => Report::fault(
                Kind::BadCall,
                "'goto' to an address that is no label of this function",
            ),
        };
        self.halt(report)
    }
}

/// The store that an arm of `?:` leads to, and the cell with its number, if the arm only computes that.
fn store_of_choice(body: &Body, mut index: Target) -> Option<(Target, Cell)> {
    let mut choice: Option<Cell> = None;
    loop {
        index = match body.insts[index as usize] {
            Inst::Unary { to, .. } | Inst::Binary { to, .. } | Inst::Convert { to, .. }
                if choice.is_none() =>
            {
                body.temporaries.contains(&to.offset).then_some(index + 1)?
            }
            Inst::Move { to, .. } if choice.is_none() && to.ty != Type::Ptr => {
                choice = Some(to);
                body.locals
                    .as_slice()
                    .iter()
                    .all(|local| !local.extent().overlaps(to.into()))
                    .then_some(index + 1)?
            }
            Inst::Jump(target) if target > index => target,
            Inst::Store {
                from: Operand::Cell(from),
                ..
            } => {
                return Some((index, choice.filter(|it| it.offset == from.offset)?));
            }
            _ => return None,
        };
    }
}

fn choose(cases: &[Case], value: i64) -> Option<Target> {
    cases
        .get(cases.partition_point(|case| case.high < value))
        .filter(|case| case.low <= value)
        .map(|case| case.target)
}
