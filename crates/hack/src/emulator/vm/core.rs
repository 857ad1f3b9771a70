//! What each VM command does. The stack, the frames and the pointers are in RAM, where the course puts them.

use crate::emulator::phrase::{self, Flow};
use crate::memory::{ARG, FRAME_WORDS, HEAP, KEYBOARD, LCL, Ram, STACK, THAT, THIS};
use crate::vm::{BinaryOp, UnaryOp};

/// Where a command finds the word that it pushes or pops.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    /// At the operand: a static, a temp or a pointer.
    Fixed,
    Local,
    Argument,
    This,
    That,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    Constant,
    Push(Place),
    Pop(Place),
    Add,
    Sub,
    And,
    Or,
    Eq,
    Gt,
    Lt,
    Neg,
    Not,
    Goto,
    IfGoto,
    Function,
    Call,
    Return,
    /// Always declined.
    Special,
}

#[derive(Clone, Copy)]
pub struct Op {
    pub step: Step,
    pub phrase: u8,
    /// A constant, an index, an address, or a number of locals or arguments.
    pub operand: u16,
    /// Where a jump or a call goes.
    pub target: u32,
    /// What a call leaves as its return address: an index into [`Core::return_points`]. The program counter
    /// itself may not fit in a word.
    pub return_point: u16,
}

pub struct Core<'a> {
    pub code: &'a [Op],
    /// The last one stands for every return address that is not valid.
    pub return_points: &'a [u32],
    pub ram: &'a mut Ram,
    pub pc: usize,
    pub sp: u16,
}

impl Core<'_> {
    /// Whether the stack holds `taken` words, and has room for `added` more.
    #[inline(always)]
    fn stack_allows(&self, taken: u16, added: u16) -> Option<()> {
        (self.sp >= STACK + taken && u32::from(self.sp) + u32::from(added) <= u32::from(HEAP))
            .then_some(())
    }

    #[inline(always)]
    pub fn push(&mut self, value: i16) -> Option<()> {
        self.stack_allows(0, 1)?;
        self.ram[self.sp] = value;
        self.sp += 1;
        Some(())
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<i16> {
        self.stack_allows(1, 0)?;
        self.sp -= 1;
        Some(self.ram[self.sp])
    }

    #[inline(always)]
    pub fn address(&self, place: Place, operand: u16) -> u16 {
        let base = match place {
            Place::Fixed => return operand,
            Place::Local => LCL,
            Place::Argument => ARG,
            Place::This => THIS,
            Place::That => THAT,
        };
        self.ram.pointer(base).wrapping_add(operand)
    }

    #[inline(always)]
    fn usual_address(&self, place: Place, operand: u16) -> Option<u16> {
        let address = self.address(place, operand);
        (!matches!(place, Place::This | Place::That) || (HEAP..KEYBOARD).contains(&address))
            .then_some(address)
    }

    #[inline(always)]
    fn unary(&mut self, op: UnaryOp) -> Option<()> {
        let value = self.pop()?;
        self.push(op.apply(value))
    }

    #[inline(always)]
    fn binary(&mut self, op: BinaryOp) -> Option<()> {
        self.stack_allows(2, 0)?;
        let (right, left) = (self.pop()?, self.pop()?);
        self.push(op.apply(left, right))
    }

    #[inline(always)]
    pub fn call(&mut self, op: &Op) -> Option<Flow> {
        self.stack_allows(op.operand, FRAME_WORDS)?;
        self.ram[self.sp] = op.return_point as i16;
        for register in [LCL, ARG, THIS, THAT] {
            self.ram[self.sp + register] = self.ram[register];
        }
        self.ram[ARG] = (self.sp - op.operand) as i16;
        self.sp += FRAME_WORDS;
        self.ram[LCL] = self.sp as i16;
        self.jump(op.target)
    }

    #[inline(always)]
    fn leave(&mut self) -> Option<Flow> {
        let result = self.pop()?;
        let (frame, arguments) = (
            self.ram.pointer(LCL).wrapping_sub(FRAME_WORDS),
            self.ram.pointer(ARG),
        );
        let return_point = usize::from(self.ram.pointer(frame)).min(self.return_points.len() - 1);
        self.ram[arguments] = result;
        self.sp = arguments.wrapping_add(1);
        for register in [LCL, ARG, THIS, THAT] {
            self.ram[register] = self.ram[frame.wrapping_add(register)];
        }
        self.jump(self.return_points[return_point])
    }

    #[inline(always)]
    fn jump(&mut self, target: u32) -> Option<Flow> {
        self.pc = target as usize;
        Some(Flow::Jumped)
    }

    /// Changes nothing if it returns `None`.
    #[inline(always)]
    pub fn attempt(&mut self, step: Step) -> Option<Flow> {
        let op = &self.code[self.pc];
        match step {
            Step::Constant => self.push(op.operand as i16)?,
            Step::Push(place) => self.push(self.ram[self.usual_address(place, op.operand)?])?,
            Step::Pop(place) => {
                let address = self.usual_address(place, op.operand)?;
                self.ram[address] = self.pop()?;
            }
            Step::Add => self.binary(BinaryOp::Add)?,
            Step::Sub => self.binary(BinaryOp::Sub)?,
            Step::And => self.binary(BinaryOp::And)?,
            Step::Or => self.binary(BinaryOp::Or)?,
            Step::Eq => self.binary(BinaryOp::Eq)?,
            Step::Gt => self.binary(BinaryOp::Gt)?,
            Step::Lt => self.binary(BinaryOp::Lt)?,
            Step::Neg => self.unary(UnaryOp::Neg)?,
            Step::Not => self.unary(UnaryOp::Not)?,
            Step::Goto => return self.jump(op.target),
            Step::IfGoto => {
                if self.pop()? != 0 {
                    return self.jump(op.target);
                }
            }
            Step::Function => {
                self.stack_allows(0, op.operand)?;
                for _ in 0..op.operand {
                    self.push(0)?;
                }
            }
            Step::Call => return self.call(op),
            Step::Return => return self.leave(),
            Step::Special => return None,
        }
        self.pc += 1;
        Some(Flow::Next)
    }
}

impl phrase::Core for Core<'_> {
    type Step = Step;
    const PHRASES: &'static [&'static [Step]] = super::phrases::PHRASES;

    #[inline(always)]
    fn phrase(&self) -> u8 {
        self.code[self.pc].phrase
    }

    #[inline(always)]
    fn step(&self) -> Step {
        self.code[self.pc].step
    }

    #[inline(always)]
    fn execute(&mut self, step: Step) -> Flow {
        self.attempt(step).unwrap_or_else(|| {
            std::hint::cold_path();
            Flow::Declined
        })
    }
}
