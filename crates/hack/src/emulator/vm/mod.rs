//! The VM emulator. It counts steps as the course's does: one for each command, and none for a label.

mod core;
mod decode;
mod guard;
mod heap;
mod phrases;
mod report;

use quad_base::{Diagnostic, Session, Symbol};

use self::core::{Base, Core, Op, Step};
use self::decode::{Decoded, Special};
pub use self::heap::{Block, HeapCheck, HeapFault};
use self::heap::{HeapWatch, Site, UNTAGGED};
use super::{Fault, Machine, Registers, Setting, Stop, phrase};
use crate::Service;
use crate::asm::Region;
use crate::memory::{ARG, FRAME_WORDS, HEAP, KEYBOARD, LCL, Ram, SP, STACK, THAT, THIS};
use crate::vm::{Command, Function, Origin, Program, Segment};

/// About the speed of the course's emulator, which games were tuned on.
const STEPS_PER_SECOND: u64 = 10_000_000;

#[derive(Clone)]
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
    /// The faults at which it does not stop.
    allowed: Vec<HeapCheck>,
    has_own_allocator: bool,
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
        let alloc = program.function_named(&session.names, "Memory.alloc");
        let has_own_allocator = alloc.is_some_and(|id| program.functions[id].origin != Origin::Os);
        let mut vm = Vm {
            program,
            decoded,
            ram: Ram::zeroed(),
            pc: 0,
            steps: 0,
            can_wait,
            has_announced_poll: false,
            heap: HeapWatch::new(),
            // A script judges as the course's emulator does.
            allowed: match setting {
                Setting::Program => Vec::new(),
                Setting::Script => HeapCheck::ALL.to_vec(),
            },
            has_own_allocator,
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

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The address of a static of the module that a line is in.
    pub fn static_address(&self, line: usize, index: u16) -> Option<u16> {
        Some(
            self.decoded
                .statics
                .get(&self.program.function_at(line).module)?
                + index,
        )
    }

    /// Whether the block with this tag has been allocated, and not yet freed.
    pub fn is_block_in_use(&self, tag: u16) -> bool {
        self.heap.is_in_use(tag)
    }

    /// The blocks that are in use, each with its tag.
    pub fn blocks(&self) -> impl Iterator<Item = (u16, &Block)> {
        self.heap.live_tags().map(|tag| (tag, self.heap.block(tag)))
    }

    /// The block whose address the word at `address` holds, be it in use or freed.
    pub fn block_named_at(&self, address: u16) -> Option<(u16, &Block)> {
        let tag = self.heap.shadow.tags[usize::from(address)];
        (tag != UNTAGGED).then(|| (tag, self.heap.block(tag)))
    }

    /// Lets the program go on after faults of these kinds.
    pub fn allow(&mut self, checks: &[HeapCheck]) {
        self.allowed.extend(checks);
    }

    #[inline(always)]
    fn with_core<R>(&mut self, work: impl FnOnce(&mut Core) -> R) -> R {
        let mut core = Core {
            code: &self.decoded.code,
            return_points: &self.decoded.return_points,
            sp: self.ram.pointer(SP),
            ram: &mut self.ram,
            shadow: &mut self.heap.shadow,
            pc: self.pc,
        };
        let result = work(&mut core);
        self.pc = core.pc;
        core.ram[SP] = core.sp as i16;
        result
    }

    /// Returns what is left of the budget. The core stays in registers only if it and its loop are in one function.
    #[inline(never)]
    fn run_usual_steps(&mut self, budget: u64) -> u64 {
        self.with_core(
            #[inline(always)]
            |core| phrase::run(core, budget),
        )
    }

    /// The program's line for the next step.
    pub fn line(&self) -> Option<usize> {
        self.decoded.lines.get(self.pc).copied()
    }

    pub(crate) fn current_function(&self) -> Option<&Function> {
        Some(self.program.function_at(self.line()?))
    }

    /// The lines of the calls that have yet to return, innermost first.
    pub fn callers(&self) -> impl Iterator<Item = usize> {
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
                Step::Push(base) | Step::Pop(base) => self.unusual_access(step, base),
                _ => Err(self.stack_fault(step)),
            };
        };
        match special {
            Special::Stop(stop) => return Err(stop),
            Special::Enter(service) => return self.enter(service),
            Special::EnterAlloc => {
                self.attempt(Step::Function)?;
                let site = self.user_site(1, Command::Pop(Segment::Pointer, 0));
                self.heap.request(self.first_argument(), site);
            }
            Special::LeaveAlloc => {
                self.attempt(Step::Return)?;
                let result = self.ram.pointer(SP).wrapping_sub(1);
                let tag = self.heap.grant(self.ram.pointer(result));
                self.heap.shadow.tags[usize::from(result)] = tag;
            }
            Special::EnterDeAlloc => self.enter_de_alloc()?,
            Special::Unframed(step) => {
                let base = if matches!(step, Step::Push(Base::Local) | Step::Pop(Base::Local)) {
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

    fn enter_de_alloc(&mut self) -> Result<(), Stop> {
        let argument = usize::from(self.ram.pointer(ARG));
        let misuse = self.heap.check_release(self.heap.shadow.tags[argument]);
        if let Some(fault) = misuse
            && !self.allowed.contains(&fault.check)
        {
            return Err(Stop::Fault(Fault::Heap(fault)));
        }
        self.attempt(Step::Function)?;
        // To the allocator, the block is only an address.
        self.heap.shadow.tags[argument] = UNTAGGED;
        let site = self.user_site(-1, Command::Push(Segment::Pointer, 0));
        self.heap.release(self.first_argument() as u16, site);
        Ok(())
    }

    /// A push or pop at the keyboard, outside its block, outside the heap and the screen, or at an end of the stack.
    fn unusual_access(&mut self, step: Step, base: Base) -> Result<Option<Stop>, Stop> {
        let operand = self.decoded.code[self.pc].operand;
        let address = self.with_core(|core| core.address(base, operand));
        let is_read = step == Step::Push(base);
        if let Some(fault) = self.access_fault(base, address, is_read) {
            return Err(Stop::Fault(fault));
        }
        let is_poll = is_read && address == KEYBOARD;
        if is_poll && !self.has_announced_poll {
            self.has_announced_poll = true;
            return Err(Stop::WillPoll);
        }
        self.has_announced_poll = false;
        let moved = self.with_core(|core| {
            if is_read {
                return core.push(core.load(address));
            }
            let word = core.pop()?;
            if address != KEYBOARD {
                core.store(address, word);
            }
            Some(())
        });
        moved.ok_or_else(|| self.stack_fault(step))?;
        self.pc += 1;
        Ok(is_poll.then_some(Stop::Polled))
    }

    fn access_fault(&self, base: Base, address: u16, is_read: bool) -> Option<Fault> {
        let pointer = match base {
            Base::This => THIS,
            Base::That => THAT,
            Base::Fixed | Base::Local | Base::Argument => return None,
        };
        // `Memory.peek` and `Memory.poke` reach everything, and the allocator reaches around its blocks.
        let is_in_memory_class = self
            .current_function()
            .is_some_and(|function| function.module == self.memory_class);
        let tag = self.heap.shadow.tags[usize::from(pointer)];
        if !is_in_memory_class
            && let Some(fault) = self.heap.check_access(tag, address, base == Base::This)
            && !self.allowed.contains(&fault.check)
            && !(is_read && self.is_innocent_read(fault))
        {
            return Some(Fault::Heap(fault));
        }
        let is_null = self.ram[pointer] == 0;
        if base == Base::This && is_null {
            return Some(Fault::NullObject);
        }
        if (HEAP..=KEYBOARD).contains(&address) {
            return None;
        }
        if base == Base::This {
            return Some(Fault::WildObject(address as i16));
        }
        // Reading `that` at 0 is allowed by the course's emulator.
        if address < HEAP && (is_in_memory_class || is_read && is_null) {
            return None;
        }
        Some(Fault::WildArray(address as i16))
    }

    fn is_innocent_read(&self, fault: HeapFault) -> bool {
        // Whoever writes an allocator looks at the headers that it puts before its blocks.
        if self.has_own_allocator && fault.offset < 0 {
            return true;
        }
        let Some(line) = self.line() else {
            return false;
        };
        let end = self.program.function_at(line).lines.end;
        let stack = &self.ram.words()[..usize::from(self.ram.pointer(SP).min(HEAP))];
        guard::is_masked(&self.program.lines[line + 1..end], stack)
    }

    fn enter(&mut self, service: Service) -> Result<Option<Stop>, Stop> {
        self.attempt(Step::Function)?;
        let argument = self.first_argument();
        if service == Service::Wait && argument >= 0 {
            self.with_core(|core| core.push(0.into()))
                .ok_or(Stop::Fault(Fault::StackOverflow))?;
            self.attempt(Step::Return)?;
        }
        // One printing function may be written with another, but it is one event.
        let is_nested = self
            .callers()
            .map(|line| self.program.function_at(line))
            .take_while(|caller| caller.module == self.output_class)
            .any(|caller| caller.service.is_some());
        if service.is_printing() && is_nested {
            return Ok(None);
        }
        Ok(Some(Stop::Service(service, argument)))
    }

    /// The line to blame for the call of `Memory.alloc` or `Memory.deAlloc` that has just begun. If that call is for
    /// the caller's own object, which shows by the command `neighbour` at this offset from it, then the caller is a
    /// constructor or a `dispose`, and its own caller says more.
    fn user_site(&self, offset: isize, neighbour: Command) -> Option<Site> {
        let is_library = |&line: &usize| self.program.function_at(line).origin == Origin::Os;
        let mut callers = self.callers().skip_while(is_library);
        let line = callers.next()?;
        let beside = self.program.lines.get(line.wrapping_add_signed(offset));
        if beside.is_some_and(|beside| beside.command == neighbour)
            && let Some(caller) = callers.next()
        {
            return Some(Site {
                line: caller,
                inner: Some(line),
            });
        }
        Some(Site { line, inner: None })
    }
}

impl Machine for Vm {
    fn run(&mut self, steps: u64) -> Stop {
        let end = self.steps.saturating_add(steps);
        loop {
            let budget = end - self.steps;
            self.steps = end - self.run_usual_steps(budget);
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
        let name = session.names.text(self.program.function_at(line).name);
        let line = self.program.lines[line];
        let command = line.command.text(&session.names);
        let sp = self.ram.pointer(SP);
        let top = if sp > STACK {
            self.ram[sp - 1].to_string()
        } else {
            "-".into()
        };
        Some(format!(
            "{name:<22} {command:<28} SP={sp:<4} top={top:<6} {}",
            report::file_and_line(session, line.span)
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
