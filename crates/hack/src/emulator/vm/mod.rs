//! The VM emulator. It counts steps as the course's does: one for each command, and none for a label.

mod core;
mod decode;
mod heap;
mod phrases;
mod report;

use quad_base::{Diagnostic, Session, Symbol};

use self::core::{Core, Op, Place, Step};
use self::decode::{Decoded, Special};
use self::heap::{HeapWatch, Site};
use super::{Fault, Machine, Registers, Setting, Stop, phrase};
use crate::Service;
use crate::asm::Region;
use crate::memory::{ARG, FRAME_WORDS, HEAP, KEYBOARD, LCL, Ram, SP, STACK, THAT, THIS};
use crate::vm::{Command, Function, Origin, Program, Segment};

/// About the speed of the course's emulator, which games were tuned on.
const STEPS_PER_SECOND: u64 = 10_000_000;

pub struct Vm {
    program: Program,
    decoded: Decoded,
    ram: Box<Ram>,
    pc: usize,
    steps: u64,
    can_wait: bool,
    /// Whether it has stopped for the read of the keyboard that comes next.
    has_announced_poll: bool,
    heap: HeapWatch,
    memory_class: Symbol,
    output_class: Symbol,
}

impl Vm {
    /// Returns `None` after reporting that the program is too large.
    pub fn new(session: &mut Session, program: Program, setting: Setting) -> Option<Vm> {
        let decoded = decode::decode(session, &program)?;
        let entry = program
            .entry(&session.names)
            .map(|entry| program.functions[entry].lines.start);
        let [memory_class, output_class] =
            ["Memory", "Output"].map(|name| session.names.intern(name));
        let can_wait = program.function_named(&session.names, "Sys.wait").is_some();
        let mut vm = Vm {
            program,
            decoded,
            ram: Ram::zeroed(),
            pc: 0,
            steps: 0,
            can_wait,
            has_announced_poll: false,
            heap: HeapWatch::default(),
            memory_class,
            output_class,
        };
        vm.ram[SP] = STACK as i16;
        if let Some(entry) = entry {
            vm.pc = vm.decoded.starts[entry] as usize;
            let start = vm.decoded.code[vm.pc];
            // The course's scripts expect Sys.init to start without a frame, which serves unless it has locals.
            if setting == Setting::Program || start.operand > 0 {
                let call = Op {
                    operand: 0,
                    target: vm.pc as u32,
                    ..start
                };
                vm.with_core(|core| core.call(&call));
            }
        }
        Some(vm)
    }

    fn with_core<R>(&mut self, work: impl FnOnce(&mut Core) -> R) -> R {
        let Decoded {
            code,
            return_points,
            ..
        } = &self.decoded;
        let sp = self.ram.pointer(SP);
        let mut core = Core {
            code,
            return_points,
            ram: &mut self.ram,
            pc: self.pc,
            sp,
        };
        let result = work(&mut core);
        (self.pc, core.ram[SP]) = (core.pc, core.sp as i16);
        result
    }

    /// The program's line for the next step.
    pub(crate) fn line(&self) -> Option<usize> {
        self.decoded.lines.get(self.pc).copied()
    }

    pub(crate) fn current_function(&self) -> Option<&Function> {
        Some(self.program.function_at(self.line()?))
    }

    /// The lines of the calls that have yet to return, innermost first.
    fn callers(&self) -> impl Iterator<Item = usize> {
        self.ram.frames().map_while(|frame| {
            let return_point = usize::from(self.ram.pointer(frame));
            let after_call = *self.decoded.return_points.get(return_point)? as usize;
            // The last two operations stand for the end of the program and for a bad address.
            if after_call >= self.decoded.lines.len() {
                return None;
            }
            Some(self.decoded.lines[after_call.checked_sub(1)?])
        })
    }

    fn first_argument(&self) -> i16 {
        self.ram[self.ram.pointer(ARG)]
    }

    /// Carries out the step that the core declined, if that can be done.
    #[cold]
    fn unusual_step(&mut self) -> Result<Option<Stop>, Stop> {
        let step = self.decoded.code[self.pc].step;
        let Some(&special) = self.decoded.specials.get(&self.pc) else {
            return match step {
                Step::Push(place) | Step::Pop(place) => self.unusual_access(step, place),
                _ => Err(self.stack_fault(step)),
            };
        };
        match special {
            Special::Stop(stop) => return Err(stop),
            Special::Enter(service) => return self.enter(service),
            Special::EnterAlloc => {
                self.attempt(Step::Function)?;
                self.heap
                    .request(self.first_argument(), self.allocation_site());
            }
            Special::LeaveAlloc => {
                self.attempt(Step::Return)?;
                self.heap
                    .grant(self.ram[self.ram.pointer(SP).wrapping_sub(1)]);
            }
            Special::EnterDeAlloc => {
                self.attempt(Step::Function)?;
                self.heap.release(self.first_argument());
            }
            Special::Unframed(step) => {
                let base = if matches!(step, Step::Push(Place::Local) | Step::Pop(Place::Local)) {
                    LCL
                } else {
                    ARG
                };
                if self.ram.pointer(base) < STACK {
                    return Err(Stop::Fault(Fault::NoFrame));
                }
                self.attempt(step)?;
            }
        }
        Ok(None)
    }

    fn attempt(&mut self, step: Step) -> Result<(), Stop> {
        self.with_core(|core| core.attempt(step))
            .map(drop)
            .ok_or_else(|| self.stack_fault(step))
    }

    fn stack_fault(&self, step: Step) -> Stop {
        let sp = self.ram.pointer(SP);
        let is_overflow = match step {
            Step::Function => sp >= STACK,
            _ => sp > HEAP - FRAME_WORDS,
        };
        Stop::Fault(if is_overflow {
            Fault::StackOverflow
        } else {
            Fault::StackUnderflow
        })
    }

    /// A push or pop at the keyboard, outside the heap and the screen, or at an end of the stack.
    fn unusual_access(&mut self, step: Step, place: Place) -> Result<Option<Stop>, Stop> {
        let operand = self.decoded.code[self.pc].operand;
        let address = self.with_core(|core| core.address(place, operand));
        let is_read = step == Step::Push(place);
        // `Memory.peek` and `Memory.poke` reach everything. Reading `that` at 0 is allowed by the course's emulator.
        let is_exempt = self
            .current_function()
            .is_some_and(|function| function.module == self.memory_class);
        match place {
            Place::This if self.ram[THIS] == 0 => return Err(Stop::Fault(Fault::NullObject)),
            Place::This if !(HEAP..=KEYBOARD).contains(&address) => {
                return Err(Stop::Fault(Fault::WildObject(address as i16)));
            }
            Place::That
                if address > KEYBOARD
                    || (address < HEAP && !is_exempt && !(is_read && self.ram[THAT] == 0)) =>
            {
                return Err(Stop::Fault(Fault::WildArray(address as i16)));
            }
            _ => {}
        }
        let is_poll = is_read && address == KEYBOARD;
        if is_poll && !self.has_announced_poll {
            self.has_announced_poll = true;
            return Err(Stop::WillPoll);
        }
        self.has_announced_poll = false;
        let word = self.ram[address];
        let moved = self.with_core(|core| {
            if is_read {
                core.push(word).map(|()| word)
            } else {
                core.pop()
            }
        });
        let moved = moved.ok_or_else(|| self.stack_fault(step))?;
        if !is_read && address != KEYBOARD {
            self.ram[address] = moved;
        }
        self.pc += 1;
        Ok(is_poll.then_some(Stop::Polled))
    }

    fn enter(&mut self, service: Service) -> Result<Option<Stop>, Stop> {
        self.attempt(Step::Function)?;
        let argument = self.first_argument();
        if service == Service::Wait && argument >= 0 {
            self.with_core(|core| core.push(0))
                .ok_or(Stop::Fault(Fault::StackOverflow))?;
            self.attempt(Step::Return)?;
        }
        // One printing function may be written with another, but it is one event.
        let callers = self.callers().map(|line| self.program.function_at(line));
        let mut printers = callers
            .take_while(|caller| service.is_printing() && caller.module == self.output_class);
        Ok((!printers.any(|caller| caller.service.is_some()))
            .then_some(Stop::Service(service, argument)))
    }

    /// The line to blame for the call of `Memory.alloc` that has just begun.
    fn allocation_site(&self) -> Option<Site> {
        let is_library = |&line: &usize| self.program.function_at(line).origin == Origin::Os;
        let mut callers = self.callers().skip_while(is_library);
        let line = callers.next()?;
        let next = self.program.lines.get(line + 1).map(|line| line.command);
        let is_constructor = next == Some(Command::Pop(Segment::Pointer, 0));
        Some(match callers.next().filter(|_| is_constructor) {
            Some(caller) => Site {
                line: caller,
                constructor: Some(line),
            },
            None => Site {
                line,
                constructor: None,
            },
        })
    }
}

impl Machine for Vm {
    fn run(&mut self, steps: u64) -> Stop {
        let end = self.steps.saturating_add(steps);
        loop {
            let budget = end - self.steps;
            self.steps = end - self.with_core(|core| phrase::run(core, budget));
            if self.steps == end {
                let has_ended = matches!(
                    self.decoded.specials.get(&self.pc),
                    Some(Special::Stop(Stop::Halted))
                );
                return if has_ended {
                    Stop::Halted
                } else {
                    Stop::OutOfSteps
                };
            }
            match self.unusual_step() {
                Err(stop) => return stop,
                Ok(stop) => {
                    self.steps += 1;
                    if let Some(stop) = stop {
                        return stop;
                    }
                }
            }
        }
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn steps_per_second(&self) -> u64 {
        STEPS_PER_SECOND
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
            pc: self.pc,
            ..Registers::default()
        }
    }

    fn is_parked(&self, session: &Session) -> bool {
        self.current_function().is_some_and(|function| {
            matches!(
                session.names.bytes(function.name),
                b"Sys.halt" | b"Sys.init"
            )
        })
    }

    fn describe_step(&self, session: &Session) -> Option<String> {
        let line = self.line()?;
        let (function, line) = (self.program.function_at(line), self.program.lines[line]);
        let (name, command) = (
            session.names.text(function.name),
            line.command.text(&session.names),
        );
        let sp = self.ram.pointer(SP);
        let top = if sp > STACK {
            self.ram[sp - 1].to_string()
        } else {
            "-".into()
        };
        Some(format!(
            "{name:<22} {command:<28} SP={sp:<4} top={top:<6} {}",
            report::place(session, line.span)
        ))
    }

    fn regions(&self, session: &Session) -> Vec<Region> {
        let start = |line: usize| self.decoded.starts[line] as usize;
        let region = |function: &Function| Region {
            name: session.names.text(function.name).into_owned(),
            addresses: start(function.lines.start)..start(function.lines.end),
        };
        self.program
            .functions
            .as_slice()
            .iter()
            .map(region)
            .collect()
    }

    fn explain(&self, session: &Session, fault: Fault) -> Diagnostic {
        let stack: Vec<_> = self.line().into_iter().chain(self.callers()).collect();
        report::fault(session, &self.program, &self.heap, fault, &stack)
    }
}
