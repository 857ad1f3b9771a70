//! Machine code for busy functions.
//!
//! The code does only the case in which all is well. When a check fails, or an instruction is too rare to be worth
//! compiling, it *declines*: it hands the PC to the machine, which does the work again in full, reports any fault, and
//! comes back at the next entry point. So nothing here ever reports a fault.
//!
//! The code keeps nothing on the host's stack. A call is a jump, and frames are just as the machine makes them.

mod access;
mod arithmetic;
mod assembler;
mod compare;
mod compiler;
mod control;
mod registers;
mod runtime;

use std::io;

use quad_base::IdVec;
use quad_host::CodeSpace;

use self::runtime::Runtime;
use crate::Engine;
use crate::bytecode::{Pc, frame};
use crate::image::{FunctionId, Image};
use crate::machine::{Machine, Process};
use crate::memory::Pointer;

/// Every jump inside it must fit in 32 bits.
const CAPACITY: u64 = 1 << 30;
/// A function is compiled once the machine has run about as long in it as that will take.
const STEPS_BEFORE_COMPILING: usize = 200;
const STEPS_PER_INSTRUCTION: usize = 2;

pub struct Native {
    code: CodeSpace,
    /// It is written when it is first needed, at the start of the code.
    runtime: Option<Runtime>,
    runtime_address: u64,
    functions: IdVec<FunctionId, State>,
    /// The machine code reads this, so it never moves.
    table: Box<[Callable]>,
    members: Vec<Member>,
}

/// A place where the code narrows a pointer to an array member.
struct Member {
    size: u32,
    pc: Pc,
    /// The pointer that last came here, and the tag that it got.
    latest: Option<(Pointer, u64)>,
}

#[derive(Clone)]
enum State {
    Interpreted {
        steps: usize,
    },
    /// For each instruction, how far from `start` the code may be entered for it.
    Compiled {
        start: u64,
        entries: Box<[Option<u32>]>,
    },
}

/// What a call through a pointer needs to know of a function.
#[repr(C)]
struct Callable {
    code: u64,
    /// Zero if only the machine can call it.
    shape: u32,
    function: u32,
}

/// Why the machine code stopped.
pub enum Exit {
    /// The thread's PC says where.
    Declined,
    /// A function has returned to a call that the machine made.
    Returned { callee_bp: u64 },
}

impl Native {
    pub fn new(image: &Image) -> io::Result<Native> {
        let (code, functions) = (
            CodeSpace::new(CAPACITY)?,
            IdVec::filled(State::Interpreted { steps: 0 }, image.functions.len()),
        );
        Ok(Native {
            runtime_address: code.next_address(),
            code,
            runtime: None,
            functions,
            table: Box::default(),
            members: Vec::new(),
        })
    }

    /// Where machine code must go on after a call that the machine has made.
    pub fn return_stub(&self) -> u64 {
        self.runtime_address
    }

    /// Adds code that was made elsewhere.
    pub fn add_code(&mut self, code: &[u8], image: &Image) -> Option<u64> {
        self.start_runtime(image)?;
        self.code.append(code).ok()
    }

    fn start_runtime(&mut self, image: &Image) -> Option<Runtime> {
        if self.runtime.is_none() {
            let runtime = Runtime::new(&mut self.code).ok()?;
            let callables = image.functions.iter().map(|(id, routine)| {
                let is_unusual =
                    routine.reads_variable_arguments || routine.ir.signature.has_static_chain;
                let shape = if is_unusual {
                    0
                } else {
                    frame::shape(&routine.ir.signature)
                };
                Callable {
                    code: runtime.not_compiled,
                    shape,
                    function: id.index() as u32,
                }
            });
            (self.runtime, self.table) = (Some(runtime), callables.collect());
        }
        self.runtime
    }
}

/// Runs machine code from the thread's PC, if there is any for that.
#[inline]
pub fn run(machine: &mut Machine, process: &Process) -> Option<Exit> {
    let Pc { function, index } = machine.thread.pc;
    if let State::Interpreted { steps } = &mut machine.native.functions[function] {
        *steps += 1;
        let patience = STEPS_BEFORE_COMPILING
            + STEPS_PER_INSTRUCTION * process.image.body(function).insts.len();
        if *steps < patience && process.settings.engine != Engine::Compiled {
            return None;
        }
        *steps = 0;
        quad_host::process::keeping_errno(|| compile(machine, process, function));
    }
    let State::Compiled { start, entries } = &machine.native.functions[function] else {
        return None;
    };
    let address = start + u64::from(entries[index as usize]?);
    Some(runtime::enter(machine, address))
}

/// If the system will not have more machine code, the function stays as it is.
#[cold]
fn compile(machine: &mut Machine, process: &Process, function: FunctionId) -> Option<()> {
    let runtime = machine.native.start_runtime(&process.image)?;
    let (code, entries) = compiler::compile(machine, process, runtime, function);
    let native = &mut machine.native;
    let start = native.code.append(&code).ok()?;
    native.functions[function] = State::Compiled { start, entries };
    native.table[function.index()].code = start;
    Some(())
}
