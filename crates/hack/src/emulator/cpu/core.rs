//! What each Hack instruction does.

use super::phrases::PHRASES;
use crate::asm::Compute;
use crate::emulator::phrase::{self, Flow};
use crate::memory::{KEYBOARD, Ram};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    Load,
    Compute(Compute),
    /// Always declined.
    Special,
}

#[derive(Clone, Copy)]
pub struct Op {
    pub word: u16,
    pub phrase: u8,
    pub is_special: bool,
}

impl Op {
    #[inline(always)]
    pub fn step(self) -> Step {
        if self.is_special {
            Step::Special
        } else {
            Compute::decode(self.word).map_or(Step::Load, Step::Compute)
        }
    }
}

/// An operation for every value of the program counter.
pub type Code = [Op; 1 << 16];

pub struct Core<'a> {
    pub code: &'a Code,
    pub ram: &'a mut Ram,
    pub pc: u16,
    pub a: i16,
    pub d: i16,
}

impl Core<'_> {
    /// Carries out a C-instruction, whatever address it uses.
    #[inline(always)]
    pub fn compute(&mut self, compute: Compute) -> Flow {
        let address = self.a as u16;
        let result = compute.result(
            self.d,
            if compute.reads_m() {
                self.ram[address]
            } else {
                self.a
            },
        );
        if compute.writes_m() {
            self.ram[address] = result;
        }
        if compute.writes_d() {
            self.d = result;
        }
        if compute.writes_a() {
            self.a = result;
        }
        if compute.may_jump() && (compute.always_jumps() || compute.jumps_on(result)) {
            self.pc = address;
            return Flow::Jumped;
        }
        self.pc = self.pc.wrapping_add(1);
        Flow::Next
    }
}

impl phrase::Core for Core<'_> {
    type Step = Step;
    const PHRASES: &'static [&'static [Step]] = PHRASES;

    #[inline(always)]
    fn phrase(&self) -> u8 {
        self.code[usize::from(self.pc)].phrase
    }

    #[inline(always)]
    fn step(&self) -> Step {
        self.code[usize::from(self.pc)].step()
    }

    #[inline(always)]
    fn execute(&mut self, step: Step) -> Flow {
        match step {
            Step::Load => {
                self.a = self.code[usize::from(self.pc)].word as i16;
                self.pc = self.pc.wrapping_add(1);
                Flow::Next
            }
            Step::Compute(compute)
                if !(compute.reads_m() || compute.writes_m()) || (self.a as u16) < KEYBOARD =>
            {
                self.compute(compute)
            }
            _ => {
                std::hint::cold_path();
                Flow::Declined
            }
        }
    }
}
