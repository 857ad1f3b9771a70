//! Runs a program on the user's `Computer.hdl`, as a machine like the two emulators.
//!
//! The chips do all the computing. This only loads the ROM, turns the clock, holds keys down, and watches the CPU's
//! pins and the screen to learn what the program is doing. It stops for the same reasons as the CPU emulator, after
//! the same steps, so a program and a key script give the same result on both.

mod board;
mod lockstep;

use std::path::Path;

use quad_base::{Diagnostic, Session, Span};
use quad_hack::Service;
use quad_hack::asm::{Compute, Region, Rom};
use quad_hack::emulator::{Fault, Machine, Registers, Stop};
use quad_hack::memory::{KEYBOARD, Ram, SCREEN};

use self::board::{Board, CpuPin};
use self::lockstep::{Divergence, Reference};
use crate::Library;

const READ_D: Compute = Compute::spelled("D");
const CLEAR_D: Compute = Compute::spelled("D=0");

pub struct Computer {
    board: Board,
    rom: Rom,
    /// The screen and the keyboard, and a copy of what the CPU has written below them.
    ram: Box<Ram>,
    reference: Option<Reference>,
    divergence: Option<Divergence>,
    /// The address of a marker's second word, while that is changed to end a wait.
    patched: Option<usize>,
    steps: u64,
    clock_rate: u64,
    can_wait: bool,
    /// Whether it has stopped for the read of the keyboard that comes next.
    has_announced_poll: bool,
}

impl Computer {
    /// Builds the computer in `folder`. If it `compares`, it stops where it first differs from a Hack computer.
    /// Returns `None` after reporting errors.
    pub fn new(session: &mut Session, folder: &Path, rom: Rom, compares: bool) -> Option<Computer> {
        let mut library = Library::new(session, folder)?;
        if !library.has_file("Computer") {
            let message = format!("there is no Computer.hdl in '{}'", folder.display());
            session.error(Span::default(), message);
            return None;
        }
        let top = library.load(session, Path::new("Computer.hdl"), Span::default())?;
        let mut board = Board::new(session, &library, top)?;
        board.simulator.fill(board.rom, &rom.words);
        let can_wait = rom.markers().any(|service| service == Service::Wait);
        Some(Computer {
            board,
            clock_rate: rom.clock_rate(),
            can_wait,
            rom,
            ram: Ram::zeroed(),
            reference: compares.then(Reference::new),
            divergence: None,
            patched: None,
            steps: 0,
            has_announced_poll: false,
        })
    }

    fn has_ended(&self, pc: usize) -> bool {
        pc >= self.rom.words.len()
            || self.rom.is_final_loop(pc)
            || self.rom.marker(pc) == Some(Service::Halt)
    }

    fn diverge(&mut self, divergence: Divergence) -> Stop {
        self.divergence = Some(divergence);
        Stop::Fault(Fault::Diverged)
    }

    /// Takes one step, unless there is a reason to stop before it.
    fn cycle(&mut self) -> Result<(), Stop> {
        if let Some(reference) = &self.reference
            && let Err(divergence) = reference.check_registers(&self.board)
        {
            return Err(self.diverge(divergence));
        }
        let pc = self.board.pc();
        if self.has_ended(pc) {
            return Err(Stop::Halted);
        }
        let reads_memory = Compute::decode(self.rom.words[pc]).is_some_and(Compute::reads_m);
        let is_poll = reads_memory && self.board.pin(CpuPin::AddressM) == KEYBOARD;
        if is_poll && !self.has_announced_poll {
            self.has_announced_poll = true;
            return Err(Stop::WillPoll);
        }
        self.has_announced_poll = false;

        self.board.simulator.tick();
        if let Some(reference) = &mut self.reference {
            if let Some(address) = reference.missing_word(&self.board) {
                return Err(Stop::Fault(Fault::NoSuchWord(address)));
            }
            if let Err(divergence) = reference.step(&self.board, self.ram[KEYBOARD]) {
                return Err(self.diverge(divergence));
            }
        }
        self.copy_writes();
        if let Some(address) = self.patched.take() {
            self.board.set_instruction(address, READ_D);
        }
        self.board.simulator.tock();
        self.steps += 1;

        match self.rom.marker(pc) {
            Some(service) => Err(self.enter(service, pc + 1)),
            None if is_poll => Err(Stop::Polled),
            None => Ok(()),
        }
    }

    fn copy_writes(&mut self) {
        if self.board.pin(CpuPin::WriteM) != 0 {
            let address = self.board.pin(CpuPin::AddressM);
            if address < SCREEN {
                self.ram[address] = self.board.pin(CpuPin::OutM) as i16;
            }
        }
        if let Some((offset, word)) = self.board.screen_write() {
            self.ram[SCREEN + offset] = word as i16;
        }
    }

    /// The CPU is at the second word of a marker, which puts D through the ALU.
    fn enter(&mut self, service: Service, address: usize) -> Stop {
        let argument = match self.board.d_register() {
            Some(d) => d as i16,
            None => self.board.pin(CpuPin::OutM) as i16,
        };
        // The host does the waiting, and the code takes D as the time that is left. The CPU clears D itself, by
        // being handed another instruction for this one cycle.
        if service == Service::Wait && argument > 0 {
            self.board.set_instruction(address, CLEAR_D);
            self.patched = Some(address);
        }
        Stop::Service(service, argument)
    }
}

impl Machine for Computer {
    fn run(&mut self, steps: u64) -> Stop {
        self.board.hold_key(self.ram[KEYBOARD]);
        for _ in 0..steps {
            if let Err(stop) = self.cycle() {
                return stop;
            }
        }
        Stop::OutOfSteps
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn steps_per_second(&self) -> u64 {
        self.clock_rate
    }

    fn can_wait(&self) -> bool {
        self.can_wait
    }

    fn ram(&self) -> &Ram {
        &self.ram
    }

    fn ram_mut(&mut self) -> &mut Ram {
        &mut self.ram
    }

    fn registers(&self) -> Registers {
        Registers {
            pc: self.board.pc(),
            a: self.board.pin(CpuPin::AddressM) as i16,
            d: self.board.d_register().unwrap_or(0) as i16,
        }
    }

    fn hidden_state(&self) -> Vec<u16> {
        let simulator = &self.board.simulator;
        let flip_flops = simulator.flip_flop_values().iter();
        let mut state: Vec<_> = flip_flops.map(|&bit| u16::from(bit)).collect();
        for memory in simulator.memories() {
            if memory.kind.is_writable {
                state.extend_from_slice(memory.words());
            }
        }
        state
    }

    fn is_parked(&self, _: &Session) -> bool {
        self.rom.is_parking(self.board.pc())
    }

    fn describe_step(&self, session: &Session) -> Option<String> {
        let pc = self.board.pc();
        self.rom.words.get(pc)?;
        let instruction = self.rom.instruction(pc).text(&session.names);
        let mut line = format!("{pc:5}  {instruction:<12}");
        for pin in [CpuPin::AddressM, CpuPin::InM, CpuPin::OutM, CpuPin::WriteM] {
            line += &format!(" {}={:<6}", pin.name(), self.board.pin(pin) as i16);
        }
        if let Some(region) = self.rom.region_at(pc) {
            line += &region.name;
        }
        Some(line.trim_end().into())
    }

    fn regions(&self, _: &Session) -> Vec<Region> {
        self.rom.regions.clone()
    }

    fn explain(&self, session: &Session, fault: Fault) -> Diagnostic {
        match &self.divergence {
            Some(divergence) => divergence.explain(session, &self.rom, &self.board),
            None => fault.in_machine_code(&self.rom, self.board.pc()),
        }
    }
}
