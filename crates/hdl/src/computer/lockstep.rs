//! Runs a Hack computer, as the book defines it, in step with the chips, and finds the first pin that differs.
//!
//! Only what the book promises is compared. `outM` may be anything unless `writeM` is set, and `inM` unless the
//! instruction reads M.

use quad_base::{Diagnostic, Session, Span};
use quad_hack::asm::{Compute, Rom};
use quad_hack::memory::{KEYBOARD, MAX_CONSTANT, Ram, SCREEN};

use super::board::{Board, CpuPin};

/// The registers as an instruction finds them.
#[derive(Clone, Copy, Default)]
struct State {
    /// How many instructions came before.
    cycle: u64,
    pc: u16,
    a: i16,
    d: i16,
}

pub struct Reference {
    state: State,
    /// The last instruction's.
    previous: Option<State>,
    ram: Box<Ram>,
}

#[derive(Clone, Copy)]
enum Subject {
    Cpu(CpuPin),
    RomAddress,
    DRegister,
    Screen(&'static str),
}

pub struct Divergence {
    subject: Subject,
    actual: u16,
    expected: u16,
    /// The instruction that is to blame, unless none has run.
    culprit: Option<State>,
    /// Whether the value is what that instruction left behind.
    is_afterwards: bool,
}

impl State {
    fn address(self) -> u16 {
        self.a as u16 & MAX_CONSTANT
    }
}

impl Reference {
    pub fn new() -> Reference {
        Reference {
            state: State::default(),
            previous: None,
            ram: Ram::zeroed(),
        }
    }

    /// Compares what the last instruction left behind.
    pub fn check_registers(&self, board: &Board) -> Result<(), Divergence> {
        let check = |subject, actual, expected| {
            self.check(subject, actual, expected)
                .map_err(|divergence| Divergence {
                    culprit: self.previous,
                    is_afterwards: true,
                    ..divergence
                })
        };
        if let Some(d) = board.d_register() {
            check(Subject::DRegister, d, self.state.d as u16)?;
        }
        for (pin, expected) in [
            (CpuPin::AddressM, self.state.address()),
            (CpuPin::Pc, self.state.pc),
        ] {
            check(Subject::Cpu(pin), board.pin(pin), expected)?;
        }
        check(Subject::RomAddress, board.pc() as u16, self.state.pc)
    }

    /// The address that the next instruction uses, if the Hack computer has no word there.
    pub fn missing_word(&self, board: &Board) -> Option<u16> {
        let compute = Compute::decode(board.instruction(self.state.pc.into()))?;
        let address = self.state.a as u16;
        if address > KEYBOARD && (compute.reads_m() || compute.writes_m()) {
            return Some(address);
        }
        None
    }

    /// Carries out one instruction. The board is between the tick and the tock of the same one.
    pub fn step(&mut self, board: &Board, key: i16) -> Result<(), Divergence> {
        let state = self.state;
        let mut next = State {
            cycle: state.cycle + 1,
            pc: (state.pc + 1) & MAX_CONSTANT,
            ..state
        };
        let word = board.instruction(state.pc.into());
        self.check_pin(board, CpuPin::Instruction, word)?;
        self.ram[KEYBOARD] = key;
        let mut written = None;
        if let Some(compute) = Compute::decode(word) {
            let mut operand = state.a;
            if compute.reads_m() {
                operand = self.ram[state.address()];
                self.check_pin(board, CpuPin::InM, operand as u16)?;
            }
            let result = compute.result(state.d, operand);
            if compute.writes_m() {
                self.ram[state.address()] = result;
                written = Some(result as u16);
            }
            if compute.writes_a() {
                next.a = result;
            }
            if compute.writes_d() {
                next.d = result;
            }
            if compute.jumps_on(result) {
                next.pc = state.address();
            }
        } else {
            next.a = word as i16;
        }
        self.check_write(board, written)?;
        self.previous = Some(state);
        self.state = next;
        Ok(())
    }

    fn check_write(&self, board: &Board, written: Option<u16>) -> Result<(), Divergence> {
        self.check_pin(board, CpuPin::WriteM, written.is_some().into())?;
        if let Some(word) = written {
            self.check_pin(board, CpuPin::OutM, word)?;
        }
        let address = self.state.address();
        // The book does not say where a write to the keyboard goes.
        if written.is_some() && address == KEYBOARD {
            return Ok(());
        }
        let is_for_screen = written.is_some() && address >= SCREEN;
        let taken = board.screen_write();
        self.check(
            Subject::Screen("load"),
            taken.is_some().into(),
            is_for_screen.into(),
        )?;
        if let (Some((offset, actual)), Some(expected)) = (taken, written) {
            self.check(Subject::Screen("address"), offset, address - SCREEN)?;
            self.check(Subject::Screen("in"), actual, expected)?;
        }
        Ok(())
    }

    fn check_pin(&self, board: &Board, pin: CpuPin, expected: u16) -> Result<(), Divergence> {
        self.check(Subject::Cpu(pin), board.pin(pin), expected)
    }

    fn check(&self, subject: Subject, actual: u16, expected: u16) -> Result<(), Divergence> {
        if actual == expected {
            return Ok(());
        }
        Err(Divergence {
            subject,
            actual,
            expected,
            culprit: Some(self.state),
            is_afterwards: false,
        })
    }
}

impl Divergence {
    pub fn explain(&self, session: &Session, rom: &Rom, board: &Board) -> Diagnostic {
        let (subject, span) = match self.subject {
            Subject::Cpu(pin) => (
                format!("the CPU's pin '{}'", pin.name()),
                board.declaration(pin),
            ),
            Subject::RomAddress => ("the ROM's pin 'address'".into(), Span::default()),
            Subject::DRegister => ("the pin 'out' of DRegister".into(), Span::default()),
            Subject::Screen(pin) => (format!("the Screen's pin '{pin}'"), Span::default()),
        };
        let difference = format!(
            "{subject} is {}, but should be {}",
            self.actual as i16, self.expected as i16
        );
        let Some(State { cycle, pc, a, d }) = self.culprit else {
            return Diagnostic::error(span, format!("before the first cycle, {difference}"));
        };
        let pc = usize::from(pc);
        let instruction = rom.instruction(pc).text(&session.names);
        let when = if self.is_afterwards {
            "after"
        } else {
            "during"
        };
        let message = format!("cycle {}: {when} '{instruction}', {difference}", cycle + 1);
        let bits = format!(
            "in binary it is {:016b}, and should be {:016b}",
            self.actual, self.expected
        );
        let mut origin = format!("the instruction is {:016b}, at ROM[{pc}]", rom.words[pc]);
        if let Some(region) = rom.region_at(pc) {
            origin += &format!(" in {}", region.name);
        }
        let mut error = Diagnostic::error(span, message);
        if self.actual.max(self.expected) > 1 {
            error = error.with_note(Span::default(), bits);
        }
        error
            .with_note(rom.spans[pc], origin)
            .with_note(Span::default(), format!("before it, A is {a} and D is {d}"))
            .with_help(self.advice(board))
    }

    fn advice(&self, board: &Board) -> &'static str {
        match self.subject {
            Subject::Cpu(CpuPin::InM) => {
                "the CPU's address is right, so look at how Memory stores and selects that word"
            }
            Subject::Screen(_) => "the CPU's outputs are right, so look at Memory",
            Subject::Cpu(CpuPin::Instruction) | Subject::RomAddress => {
                "look at the wires between the CPU and the ROM"
            }
            Subject::Cpu(CpuPin::WriteM) => "look at how the CPU decodes the instruction",
            _ if board.d_register().is_none() => {
                "D may have gone wrong earlier; keep it in a DRegister, and it is compared too"
            }
            Subject::Cpu(CpuPin::Pc) => "look at the jump's logic, the ALU's 'zr' and 'ng', and PC",
            Subject::Cpu(CpuPin::OutM) => "look at the ALU, and at what the CPU feeds it",
            Subject::Cpu(CpuPin::AddressM) | Subject::DRegister => {
                "look at when that register is loaded and from where, and at the ALU"
            }
        }
    }
}
