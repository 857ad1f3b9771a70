//! The Hack CPU.

mod core;
mod phrases;

use quad_base::{Diagnostic, Session};

use self::core::{Code, Core, Op};
use super::phrase::{self, NO_PHRASE};
use super::{Fault, Machine, Registers, Setting, Stop};
use crate::Service;
use crate::asm::{Compute, Region, Rom};
use crate::memory::{KEYBOARD, ROM_WORDS, Ram};

#[derive(Clone)]
pub struct Cpu {
    rom: Rom,
    setting: Setting,
    code: Box<Code>,
    ram: Box<Ram>,
    pub registers: Registers,
    steps: u64,
    clock_rate: u64,
    can_wait: bool,
    /// Whether it has stopped for the read of the keyboard that comes next.
    has_announced_poll: bool,
}

impl Cpu {
    pub fn new(rom: Rom, setting: Setting) -> Cpu {
        let can_wait = rom.markers().any(|service| service == Service::Wait);
        Cpu {
            code: decode(&rom, setting),
            clock_rate: rom.clock_rate(),
            can_wait,
            rom,
            setting,
            ram: Ram::zeroed(),
            registers: Registers::default(),
            steps: 0,
            has_announced_poll: false,
        }
    }

    pub(crate) fn rom_word(&self, address: u16) -> u16 {
        self.code[usize::from(address)].word
    }

    pub(crate) fn set_rom_word(&mut self, address: u16, word: u16) {
        let address = usize::from(address);
        if address >= self.rom.words.len() {
            self.rom.words.resize(address + 1, 0);
        }
        self.rom.words[address] = word;
        self.code[address].word = word;
        // No phrase that reached this word still holds.
        for op in &mut self.code[address.saturating_sub(phrase::LONGEST_PHRASE)..=address] {
            op.phrase = NO_PHRASE;
        }
    }

    fn with_core<R>(&mut self, work: impl FnOnce(&mut Core) -> R) -> R {
        let Registers { pc, a, d } = self.registers;
        let mut core = Core {
            code: &self.code,
            ram: &mut self.ram,
            pc: pc as u16,
            a,
            d,
        };
        let result = work(&mut core);
        self.registers = Registers {
            pc: core.pc.into(),
            a: core.a,
            d: core.d,
        };
        result
    }

    /// Deals with the step that the core declined.
    #[cold]
    fn unusual_step(&mut self) -> Option<Stop> {
        let Registers { pc, a, d } = self.registers;
        let op = self.code[pc];
        if op.is_special {
            let service = match self.rom.marker(pc) {
                _ if pc > ROM_WORDS => return Some(Stop::Fault(Fault::NoSuchInstruction)),
                None | Some(Service::Halt) => return Some(Stop::Halted),
                Some(service) => service,
            };
            self.steps += 1;
            self.registers = Registers {
                pc: pc + 1,
                a: op.word as i16,
                d: if service == Service::Wait {
                    d.min(0)
                } else {
                    d
                },
            };
            return Some(Stop::Service(service, d));
        }
        if a as u16 != KEYBOARD {
            return Some(Stop::Fault(Fault::NoSuchWord(a as u16)));
        }
        let compute = Compute(op.word);
        if compute.reads_m() && !self.has_announced_poll {
            self.has_announced_poll = true;
            return Some(Stop::WillPoll);
        }
        self.has_announced_poll = false;
        let key = self.ram[KEYBOARD];
        self.with_core(|core| core.compute(compute));
        self.steps += 1;
        // The keyboard's register cannot be written.
        self.ram[KEYBOARD] = key;
        compute.reads_m().then_some(Stop::Polled)
    }
}

fn decode(rom: &Rom, setting: Setting) -> Box<Code> {
    let blank = Op {
        word: 0,
        phrase: NO_PHRASE,
        is_special: true,
    };
    let mut code = vec![blank; 1 << 16];
    // A script sees the bare hardware, which runs on through the empty part of the ROM.
    if setting == Setting::Script {
        for op in &mut code[..ROM_WORDS] {
            op.is_special = false;
        }
    }
    for (address, &word) in rom.words.iter().enumerate() {
        code[address].word = word;
        code[address].is_special = setting == Setting::Program
            && (rom.marker(address).is_some() || rom.is_final_loop(address));
    }
    let steps: Vec<_> = code[..rom.words.len()].iter().map(|op| op.step()).collect();
    for (op, phrase) in code.iter_mut().zip(phrase::label::<Core>(&steps)) {
        op.phrase = phrase;
    }
    code.into_boxed_slice()
        .try_into()
        .ok()
        .expect("the vector has the array's length")
}

impl Machine for Cpu {
    fn run(&mut self, steps: u64) -> Stop {
        let end = self.steps.saturating_add(steps);
        loop {
            let budget = end - self.steps;
            self.steps = end - self.with_core(|core| phrase::run(core, budget));
            if self.steps == end {
                let has_ended =
                    self.setting == Setting::Program && self.registers.pc == self.rom.words.len();
                return if has_ended {
                    Stop::Halted
                } else {
                    Stop::OutOfSteps
                };
            }
            if let Some(stop) = self.unusual_step() {
                return stop;
            }
        }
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
        self.registers
    }

    fn is_parked(&self, _: &Session) -> bool {
        self.rom.is_parking(self.registers.pc)
    }

    fn describe_step(&self, session: &Session) -> Option<String> {
        let Registers { pc, a, d } = self.registers;
        self.rom.words.get(pc)?;
        let instruction = self.rom.instruction(pc).text(&session.names);
        let m = self
            .ram
            .words()
            .get(usize::from(a as u16))
            .map_or("-".into(), i16::to_string);
        let region = self.rom.region_at(pc).map_or("", |region| &region.name);
        Some(
            format!("{pc:5}  {instruction:<12} A={a:<6} D={d:<6} M={m:<6} {region}")
                .trim_end()
                .into(),
        )
    }

    fn regions(&self, _: &Session) -> Vec<Region> {
        self.rom.regions.clone()
    }

    fn explain(&self, _: &Session, fault: Fault) -> Diagnostic {
        fault.in_machine_code(&self.rom, self.registers.pc)
    }
}
