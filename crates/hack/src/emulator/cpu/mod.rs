//! The Hack CPU.

mod core;
mod phrases;

use quad_base::{Diagnostic, Session, Span};

use self::core::{Code, Core, Op};
use super::phrase::{self, NO_PHRASE};
use super::{Fault, Machine, Registers, Setting, Stop};
use crate::Service;
use crate::asm::{Compute, Region, Rom, compute};
use crate::memory::{KEYBOARD, ROM_WORDS, Ram};

/// The clock at which the course's OS waits for about as long as it is asked to.
const COURSE_CLOCK: u64 = 4_000_000;
/// For code whose waits the emulator keeps: about the pace of the VM emulator.
const MARKED_CLOCK: u64 = 50_000_000;

pub struct Cpu {
    rom: Rom,
    setting: Setting,
    code: Box<Code>,
    ram: Box<Ram>,
    pub registers: Registers,
    steps: u64,
    has_markers: bool,
}

impl Cpu {
    pub fn new(rom: Rom, setting: Setting) -> Cpu {
        let has_markers = (0..rom.words.len()).any(|address| marker(&rom.words, address).is_some());
        let code = decode(&rom.words, setting);
        Cpu {
            rom,
            setting,
            code,
            ram: Ram::zeroed(),
            registers: Registers::default(),
            steps: 0,
            has_markers,
        }
    }

    pub(crate) fn rom_word(&self, address: u16) -> u16 {
        self.code[usize::from(address)].word
    }

    pub(crate) fn set_rom_word(&mut self, address: u16, word: u16) {
        let (address, words) = (usize::from(address), &mut self.rom.words);
        words.resize(words.len().max(address + 1), 0);
        words[address] = word;
        self.code[address].word = word;
        // No phrase that reached this word still holds.
        self.code[address.saturating_sub(phrase::LONGEST_PHRASE)..=address]
            .iter_mut()
            .for_each(|op| op.phrase = NO_PHRASE);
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
            let service = match marker(&self.rom.words, pc) {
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
        let (compute, key) = (Compute(op.word), self.ram[KEYBOARD]);
        self.with_core(|core| core.compute(compute));
        self.steps += 1;
        // The keyboard's register cannot be written.
        self.ram[KEYBOARD] = key;
        compute.reads_m().then_some(Stop::Polled)
    }

    fn region(&self) -> Option<&Region> {
        let regions = &self.rom.regions;
        regions.get(regions.partition_point(|region| region.addresses.end <= self.registers.pc))
    }
}

fn marker(words: &[u16], address: usize) -> Option<Service> {
    let &[number, next] = words.get(address..address + 2)? else {
        return None;
    };
    Service::of_marker(number).filter(|_| next == compute!("D").0)
}

/// `(END) @END 0;JMP`
fn is_final_loop(words: &[u16], address: usize) -> bool {
    let is_bare_jump =
        |jump: Compute| jump.always_jumps() && jump.writing_as(compute!("0")) == jump;
    usize::from(words[address]) == address
        && words
            .get(address + 1)
            .and_then(|&word| Compute::decode(word))
            .is_some_and(is_bare_jump)
}

fn decode(words: &[u16], setting: Setting) -> Box<Code> {
    let mut code = vec![
        Op {
            word: 0,
            phrase: NO_PHRASE,
            is_special: true
        };
        1 << 16
    ];
    // A script sees the bare hardware, which runs on through the empty part of the ROM.
    if setting == Setting::Script {
        code[..ROM_WORDS]
            .iter_mut()
            .for_each(|op| op.is_special = false);
    }
    for (address, &word) in words.iter().enumerate() {
        let is_special = setting == Setting::Program
            && (marker(words, address).is_some() || is_final_loop(words, address));
        code[address] = Op {
            word,
            phrase: NO_PHRASE,
            is_special,
        };
    }
    let steps: Vec<_> = code[..words.len()].iter().map(|op| op.step()).collect();
    code.iter_mut()
        .zip(phrase::label::<Core>(&steps))
        .for_each(|(op, phrase)| op.phrase = phrase);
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
        if self.has_markers {
            MARKED_CLOCK
        } else {
            COURSE_CLOCK
        }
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
        self.region()
            .is_some_and(|region| ["sys.halt", "sys.init"].contains(&&*region.name.to_lowercase()))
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
        let region = self.region().map_or("", |region| &region.name);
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
        let pc = self.registers.pc;
        let span = self
            .rom
            .spans
            .get(pc)
            .filter(|_| matches!(fault, Fault::NoSuchWord(_)));
        let region = self
            .region()
            .map(|region| format!(", in {}", region.name))
            .unwrap_or_default();
        let error = Diagnostic::error(span.copied().unwrap_or_default(), fault.message())
            .with_note(
                Span::default(),
                format!("the program counter is {pc}{region}"),
            );
        if self.has_markers {
            error.with_help("run the Jack source to see its line and the call stack")
        } else {
            error
        }
    }
}
