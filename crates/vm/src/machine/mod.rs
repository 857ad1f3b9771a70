//! The machine that runs bytecode, one instruction at a time, with every check.

mod access;
mod arithmetic;
mod asm;
mod call;
mod callback;
mod context;
mod fault;
mod foreign;
mod site;
mod stack;
mod start;
mod step;
mod threads;
mod varargs;
mod watch;

use std::ops::{Deref, DerefMut};
use std::sync::MutexGuard;
use std::sync::atomic::AtomicBool;

use quad_base::{IdVec, counted};
use quad_host::{Libraries, Stubs};
use quad_ir::AsmId;
use rustc_hash::FxHashMap;

pub use self::call::Arguments;
pub use self::foreign::Pace;
pub use self::site::Site;
pub use self::start::run;
use self::threads::{Thread, Turns};
use crate::bytecode::{Pc, Printer};
use crate::image::{FunctionId, Image, ImportId, Symbol, VariableId};
use crate::library::{self, Linked};
use crate::memory::{Memory, Pointer};
use crate::native::{Exit, Native};
use crate::report::{Kind, Place, Report};
use crate::{Ending, Engine, Settings, Supervisor};

/// The steps between two looks at signals and at other threads.
const SLICE: i64 = 200_000;

/// What never changes while the program runs.
pub struct Process {
    pub image: Image,
    pub settings: Settings,
    pub libraries: Libraries,
    supervisor: Box<dyn Supervisor>,
    pub imports: IdVec<ImportId, Linked>,
    /// What function pointers point to: one for each function, and then one for each import.
    pub stubs: Stubs,
    turns: Turns,
    is_over: AtomicBool,
}

/// What changes. Only the thread whose turn it is can see it.
pub struct Machine {
    pub memory: Memory,
    pub thread: Thread,
    others: Vec<Thread>,
    pub variables: IdVec<VariableId, Pointer>,
    /// What a pointer to each import holds.
    pub import_addresses: IdVec<ImportId, u64>,
    pub library: library::State,
    /// The static chain for calls of a nested function from a library.
    chains: FxHashMap<FunctionId, Pointer>,
    pub asm_stubs: FxHashMap<(FunctionId, AsmId), u64>,
    pub native: Native,
    watch: watch::Watch,
    /// The steps left in this slice.
    pub fuel: i64,
    /// The steps left after it.
    reserve: i64,
}

/// A thread's hold on the machine.
pub struct Cpu {
    pub process: &'static Process,
    pub image: &'static Image,
    /// Missing only while a foreign call runs.
    turn: Option<MutexGuard<'static, Option<Machine>>>,
}

impl Deref for Cpu {
    type Target = Machine;

    #[inline]
    fn deref(&self) -> &Machine {
        self.turn
            .as_ref()
            .and_then(|turn| turn.as_ref())
            .expect("it is this thread's turn")
    }
}

impl DerefMut for Cpu {
    #[inline]
    fn deref_mut(&mut self) -> &mut Machine {
        self.turn
            .as_mut()
            .and_then(|turn| turn.as_mut())
            .expect("it is this thread's turn")
    }
}

/// The thread has jumped to an outer frame, and the host's calls on the way there must end too.
#[derive(Debug)]
pub struct Unwind;

/// What follows an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    /// It has set the PC. Nothing is half done, so this is a good moment for other threads and for signals.
    Jumped,
    /// The function that the host called has returned.
    Returned,
}

impl Process {
    pub fn allows(&self, kind: Kind) -> bool {
        self.settings.allowed.contains(&kind)
    }
}

impl Machine {
    pub fn address_of(&self, symbol: Symbol, process: &Process) -> Pointer {
        match symbol {
            Symbol::Variable(variable) if process.image.variables[variable].is_thread_local => {
                self.thread.variables[&variable]
            }
            Symbol::Variable(variable) => self.variables[variable],
            Symbol::Function(function) => Pointer::plain(process.stubs.address(function.index())),
            Symbol::Import(import) if process.image.imports[import].is_thread_local => {
                Pointer::plain(
                    process
                        .libraries
                        .symbol(&process.image.imports[import].name)
                        .unwrap_or(0),
                )
            }
            Symbol::Import(import) => Pointer::plain(self.import_addresses[import]),
            Symbol::Absolute(number) => Pointer::plain(number.into()),
            Symbol::Boundary(offset) => {
                Pointer::plain(self.memory.data_segment() + u64::from(offset))
            }
        }
    }
}

impl Cpu {
    /// Runs the frame that the host has just pushed, until it returns.
    fn run_activation(&mut self) -> Result<(), Unwind> {
        let base = self.thread.bp;
        self.thread.activations.push(base);
        let outcome = loop {
            match self.run_until_return() {
                Err(Unwind) if self.thread.bp != 0 && self.thread.bp <= base => {}
                outcome => break outcome,
            }
        };
        self.thread.activations.pop();
        outcome
    }

    fn run_until_return(&mut self) -> Result<(), Unwind> {
        let uses_native =
            self.process.settings.engine != Engine::Interpreted && !self.process.settings.traces;
        let mut flow = Flow::Next;
        loop {
            if self.fuel <= 0 {
                self.refuel(flow)?;
            }
            if self.watch.remaining > 0 {
                self.watch_line();
            } else if uses_native && self.fuel > 0 {
                let process = self.process;
                match crate::native::run(self, process) {
                    Some(Exit::Declined) => self.thread.suspect = None,
                    Some(Exit::Returned { callee_bp }) => match self.resume_caller(callee_bp) {
                        Flow::Returned => return Ok(()),
                        _ => continue,
                    },
                    None => {}
                }
                if self.fuel + self.reserve <= 0 {
                    continue;
                }
            }
            if self.process.settings.traces {
                self.trace();
            }
            self.fuel -= 1;
            let Pc { function, index } = self.thread.pc;
            flow = self.step(&self.image.body(function).insts[index as usize])?;
            match flow {
                Flow::Next => self.thread.pc.index += 1,
                Flow::Jumped => {}
                Flow::Returned => return Ok(()),
            }
        }
    }

    #[cold]
    fn refuel(&mut self, flow: Flow) -> Result<(), Unwind> {
        if flow == Flow::Jumped && self.thread.pc.index != 0 {
            let left = self.reserve + self.fuel;
            (self.fuel, self.reserve) = (left.min(SLICE), left - left.min(SLICE));
            self.let_others_run()?;
        }
        if self.reserve + self.fuel <= 0 {
            let steps = counted(self.process.settings.max_steps.unwrap_or_default(), "step");
            let report = self.located(Report::error(
                Place::NONE,
                format!("the program was still running after {steps}"),
            ));
            self.finish(Ending::OutOfSteps(report));
        }
        Ok(())
    }

    #[cold]
    fn trace(&mut self) {
        let (Pc { function, index }, bp) = (self.thread.pc, self.thread.bp);
        let inst = Printer::new(self.image, function)
            .inst(&self.image.body(function).insts[index as usize]);
        // Until `enter` has claimed the frame, the stack ends at the header.
        let sp = if index == 0 { bp } else { self.sp() };
        let pc = format!("{}+{index}", self.image.function_name(function));
        quad_host::process::keeping_errno(|| {
            self.process
                .supervisor
                .trace(&format!("pc={pc:<16} sp={sp:#x} bp={bp:#x}  {inst}"))
        });
    }
}
