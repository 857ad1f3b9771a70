//! Finds the CPU, the ROM, the screen and the keyboard among a computer's parts, and reads their pins.

use std::ops::Range;

use quad_base::{Diagnostic, Session, Span, named_enum};
use quad_hack::asm::Compute;

use crate::Library;
use crate::chip::{Chip, ChipId};
use crate::netlist::Flattener;
use crate::simulator::Simulator;

/// With more gates than this, a computer takes well under 100,000 steps a second.
const MOST_PLAYABLE_GATES: usize = 20_000;

named_enum! {
    pub enum CpuPin {
        InM = "inM",
        Instruction = "instruction",
        OutM = "outM",
        WriteM = "writeM",
        AddressM = "addressM",
        Pc = "pc",
    }
}

pub struct Board {
    /// Its outputs are the CPU's pins.
    pub simulator: Simulator,
    /// By [`CpuPin`]: its bits among those outputs, and where the CPU declares it.
    pins: Vec<(Range<usize>, Span)>,
    /// These are indexes of the simulator's memories.
    pub rom: usize,
    screen: usize,
    keyboard: usize,
    d_register: Option<usize>,
}

/// A CPU is known by its pins, whatever it is called.
fn cpu_pins(chip: &Chip) -> Option<Vec<(Range<usize>, Span)>> {
    let mut pins = Vec::new();
    for wanted in CpuPin::ALL {
        let pin = &chip.pins[chip.pins.port(wanted.name())?];
        pins.push((pin.bits(), pin.span));
    }
    Some(pins)
}

impl Board {
    /// Returns `None` after reporting the parts that the computer lacks.
    pub fn new(session: &mut Session, library: &Library, top: ChipId) -> Option<Board> {
        let computer = &library.chips[top];
        let mut parts = computer.parts().iter().enumerate();
        let cpu =
            parts.find_map(|(index, part)| Some((index, cpu_pins(&library.chips[part.chip])?)));
        let Some((cpu, pins)) = cpu else {
            let error =
                Diagnostic::error(computer.span, "this computer has no CPU among its parts");
            let help = format!("a CPU is a chip with the pins{}", CpuPin::NAMES);
            session.report(error.with_help(help));
            return None;
        };
        let assembled = Flattener::simplified(&library.chips, top);
        let observed = assembled.parts[cpu].pins.clone();
        let simulator = Simulator::new(&assembled.observing(observed));

        let [rom, screen, keyboard] = ["ROM32K", "Screen", "Keyboard"].map(|name| {
            let memory = simulator.find_memory(name);
            if memory.is_none() {
                session.report(missing_device(library, computer, name));
            }
            memory
        });
        if simulator.gate_count() > MOST_PLAYABLE_GATES {
            session.report(too_slow(library, computer, simulator.gate_count()));
        }
        // Of several, there is no telling which is D.
        let memories = simulator.memories().iter();
        let d_register = match memories
            .filter(|each| each.kind.name == "DRegister")
            .count()
        {
            1 => simulator.find_memory("DRegister"),
            _ => None,
        };
        Some(Board {
            simulator,
            pins,
            rom: rom?,
            screen: screen?,
            keyboard: keyboard?,
            d_register,
        })
    }

    pub fn pin(&self, pin: CpuPin) -> u16 {
        self.simulator.output(self.pins[pin as usize].0.clone())
    }

    pub fn declaration(&self, pin: CpuPin) -> Span {
        self.pins[pin as usize].1
    }

    /// The address that the ROM is given.
    pub fn pc(&self) -> usize {
        self.simulator.memories()[self.rom].selected()
    }

    pub fn instruction(&self, address: usize) -> u16 {
        self.simulator.memories()[self.rom].word(address)
    }

    pub fn set_instruction(&mut self, address: usize, instruction: Compute) {
        self.simulator.set_word(self.rom, address, instruction.0);
    }

    /// D, if it is kept in the built-in DRegister.
    pub fn d_register(&self) -> Option<u16> {
        Some(self.simulator.memories()[self.d_register?].word(0))
    }

    /// After a tick: the offset and the word that the screen has taken.
    pub fn screen_write(&self) -> Option<(u16, u16)> {
        let (offset, word) = self.simulator.memories()[self.screen].pending()?;
        Some((offset as u16, word))
    }

    pub fn hold_key(&mut self, key: i16) {
        self.simulator.set_word(self.keyboard, 0, key as u16);
        self.simulator.settle();
    }
}

fn missing_device(library: &Library, computer: &Chip, name: &str) -> Diagnostic {
    let message = format!("this computer has no built-in '{name}' inside it");
    let error = Diagnostic::error(computer.span, message);
    if !library.has_file(name) {
        return error;
    }
    error.with_help(format!(
        "'{name}.hdl' hides the built-in chip; move it to another folder"
    ))
}

fn too_slow(library: &Library, computer: &Chip, gates: usize) -> Diagnostic {
    let message = format!("this computer will be slow: it has {gates} gates, even when simplified");
    let warning = Diagnostic::warning(computer.span, message);
    if !library.has_file("RAM16K") {
        return warning;
    }
    warning.with_help(
        "to play a game, move 'RAM16K.hdl' to another folder, so that the built-in RAM is used",
    )
}
