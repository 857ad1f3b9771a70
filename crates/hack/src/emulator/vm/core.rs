//! What each VM command does. The stack, the frames and the pointers are in RAM, where the course puts them.

use super::heap::{Shadow, Tag, UNTAGGED};
use crate::emulator::phrase::{self, Flow};
use crate::memory::{ARG, FRAME_WORDS, HEAP, LCL, Ram, STACK, THAT, THIS};
use crate::vm::{BinaryOp, UnaryOp};

/// What the operand of a push or a pop is added to, to give an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Base {
    /// Nothing: the word is a static, a temp or a pointer.
    Fixed,
    Local,
    Argument,
    This,
    That,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    Constant,
    Push(Base),
    Pop(Base),
    Add,
    /// An `add` that gives the address of an array's element. The array is on top, as Jack compilers put it, unless the
    /// operand is [`EITHER_ORDER`].
    Index,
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

pub const EITHER_ORDER: u16 = 1;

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

/// A value, and the heap block that it is known to point to.
#[derive(Clone, Copy)]
pub struct Word {
    pub value: i16,
    pub tag: Tag,
}

impl From<i16> for Word {
    #[inline(always)]
    fn from(value: i16) -> Word {
        Word {
            value,
            tag: UNTAGGED,
        }
    }
}

pub struct Core<'a> {
    pub code: &'a [Op],
    /// The last one stands for every return address that is not valid.
    pub return_points: &'a [u32],
    pub ram: &'a mut Ram,
    pub shadow: &'a mut Shadow,
    pub pc: usize,
    pub sp: u16,
}

impl Base {
    /// Where in RAM it is kept.
    #[inline(always)]
    pub fn register(self) -> Option<u16> {
        match self {
            Base::Fixed => None,
            Base::Local => Some(LCL),
            Base::Argument => Some(ARG),
            Base::This => Some(THIS),
            Base::That => Some(THAT),
        }
    }
}

impl Core<'_> {
    #[inline(always)]
    pub fn load(&self, address: u16) -> Word {
        Word {
            value: self.ram[address],
            tag: self.shadow.tags[usize::from(address)],
        }
    }

    #[inline(always)]
    pub fn store(&mut self, address: u16, word: Word) {
        self.ram[address] = word.value;
        self.shadow.tags[usize::from(address)] = word.tag;
    }

    /// Whether the stack holds `taken` words, and has room for `added` more.
    #[inline(always)]
    fn stack_allows(&self, taken: u16, added: u16) -> Option<()> {
        (self.sp >= STACK + taken && u32::from(self.sp) + u32::from(added) <= u32::from(HEAP))
            .then_some(())
    }

    #[inline(always)]
    pub fn push(&mut self, word: Word) -> Option<()> {
        self.stack_allows(0, 1)?;
        self.store(self.sp, word);
        self.sp += 1;
        Some(())
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Word> {
        self.stack_allows(1, 0)?;
        self.sp -= 1;
        Some(self.load(self.sp))
    }

    #[inline(always)]
    pub fn address(&self, base: Base, operand: u16) -> u16 {
        match base.register() {
            Some(register) => self.ram.pointer(register).wrapping_add(operand),
            None => operand,
        }
    }

    /// The address, unless it is a field or an element that needs a closer look.
    #[inline(always)]
    fn usual_address(&self, base: Base, operand: u16) -> Option<u16> {
        let address = self.address(base, operand);
        if let Some(pointer @ (THIS | THAT)) = base.register()
            && !self.shadow.allows(self.load(pointer).tag, address)
        {
            return None;
        }
        Some(address)
    }

    #[inline(always)]
    fn unary(&mut self, op: UnaryOp) -> Option<()> {
        let operand = self.pop()?;
        self.push(op.apply(operand.value).into())
    }

    #[inline(always)]
    fn binary(&mut self, op: BinaryOp) -> Option<()> {
        self.stack_allows(2, 0)?;
        let right = self.pop()?;
        let left = self.pop()?;
        self.push(op.apply(left.value, right.value).into())
    }

    #[inline(always)]
    fn index(&mut self, op: &Op) -> Option<()> {
        self.stack_allows(2, 0)?;
        let top = self.pop()?;
        let below = self.pop()?;
        let is_array_below = top.tag == UNTAGGED && op.operand == EITHER_ORDER;
        self.push(Word {
            value: below.value.wrapping_add(top.value),
            tag: if is_array_below { below.tag } else { top.tag },
        })
    }

    #[inline(always)]
    pub fn call(&mut self, op: &Op) -> Option<Flow> {
        self.stack_allows(op.operand, FRAME_WORDS)?;
        self.ram[self.sp] = op.return_point as i16;
        for register in [LCL, ARG] {
            self.ram[self.sp + register] = self.ram[register];
        }
        for register in [THIS, THAT] {
            self.store(self.sp + register, self.load(register));
        }
        self.ram[ARG] = (self.sp - op.operand) as i16;
        self.sp += FRAME_WORDS;
        self.ram[LCL] = self.sp as i16;
        self.jump(op.target)
    }

    #[inline(always)]
    fn leave(&mut self) -> Option<Flow> {
        let result = self.pop()?;
        let frame = self.ram.pointer(LCL).wrapping_sub(FRAME_WORDS);
        let arguments = self.ram.pointer(ARG);
        let return_point = usize::from(self.ram.pointer(frame)).min(self.return_points.len() - 1);
        self.store(arguments, result);
        self.sp = arguments.wrapping_add(1);
        for register in [LCL, ARG] {
            self.ram[register] = self.ram[frame.wrapping_add(register)];
        }
        for register in [THIS, THAT] {
            self.store(register, self.load(frame.wrapping_add(register)));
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
            Step::Constant => self.push((op.operand as i16).into())?,
            Step::Push(base) => {
                let address = self.usual_address(base, op.operand)?;
                self.push(self.load(address))?;
            }
            Step::Pop(base) => {
                let address = self.usual_address(base, op.operand)?;
                let word = self.pop()?;
                self.store(address, word);
            }
            Step::Add => self.binary(BinaryOp::Add)?,
            Step::Index => self.index(op)?,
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
                if self.pop()?.value != 0 {
                    return self.jump(op.target);
                }
            }
            Step::Function => {
                self.stack_allows(0, op.operand)?;
                for _ in 0..op.operand {
                    self.push(0.into())?;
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
