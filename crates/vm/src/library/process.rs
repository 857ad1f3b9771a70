//! The ends of threads and of the process, and `fork`.

use std::ops::Range;

use quad_host::process::functions::{fcloseall, on_exit};
use quad_ir::{Signature, Type};

use super::call::{Answer, LibraryCall, int};
use crate::Ending;
use crate::bytecode::frame;
use crate::machine::{Cpu, Pace, Unwind};
use crate::memory::Datum;
use crate::report::{Kind, Report};

/// What an exit handler is called with.
#[derive(Clone, Copy)]
pub enum Takes {
    Nothing,
    Argument,
    StatusAndArgument,
}

pub struct ExitHandler {
    function: Datum,
    takes: Takes,
    argument: Datum,
}

/// Calls a function that takes words, for its effect.
fn run(cpu: &mut Cpu, function: Datum, arguments: &[Datum]) -> Result<(), Unwind> {
    cpu.call_pointer(
        function,
        &Signature::scalar(&vec![Type::Ptr; arguments.len()], Type::Void),
        arguments,
    )
    .map(drop)
}

/// If a library calls the real `exit`, the program's handlers must still run.
pub fn watch_for_exit(cpu: &mut Cpu) {
    let exit = cpu.import_addresses[cpu.image.import_named("exit")];
    let _ = run(
        cpu,
        (on_exit as *const () as u64).into(),
        &[exit.into(), Datum::default()],
    );
}

pub fn at_exit(call: &mut LibraryCall, takes: Takes) -> Answer {
    let (function, argument) = (
        call.argument(0),
        call.arguments.get(1).copied().unwrap_or_default(),
    );
    call.cpu.library.exit_handlers.push(ExitHandler {
        function,
        takes,
        argument,
    });
    int(0)
}

pub fn exit(call: &mut LibraryCall) -> Answer {
    let status = call.int(0);
    Err(end_process(call.cpu, status))
}

/// Returns only if a handler jumps away.
fn end_process(cpu: &mut Cpu, status: i32) -> Unwind {
    if let Err(unwind) = run_exit_handlers(cpu, status) {
        return unwind;
    }
    let leaks = if cpu.process.allows(Kind::Leak) {
        Vec::new()
    } else {
        find_leaks(cpu)
    };
    cpu.finish(Ending::Exited { status, leaks })
}

fn run_exit_handlers(cpu: &mut Cpu, status: i32) -> Result<(), Unwind> {
    while let Some(ExitHandler {
        function,
        takes,
        argument,
    }) = cpu.library.exit_handlers.pop()
    {
        match takes {
            Takes::Nothing => run(cpu, function, &[])?,
            Takes::Argument => run(cpu, function, &[argument])?,
            Takes::StatusAndArgument => {
                run(cpu, function, &[u64::from(status as u32).into(), argument])?
            }
        }
    }
    // A stream of the program's own making calls back when it is flushed.
    run(cpu, (fcloseall as *const () as u64).into(), &[])
}

/// The variables of the functions that are still running count as roots.
fn find_leaks(cpu: &Cpu) -> Vec<Report> {
    let mut roots: Vec<Range<u64>> = Vec::new();
    for thread in cpu.threads() {
        roots.extend(
            cpu.memory
                .stack_objects(thread.stack)
                .map(|object| object.start..object.start + object.size),
        );
        for (bp, pc) in cpu.frames_from(thread.bp, thread.pc) {
            for local in cpu.image.body(pc.function).locals.as_slice() {
                let start = frame::address(bp, local.offset);
                roots.push(start..start + u64::from(local.size));
            }
        }
    }
    cpu.narrator().leaks(&cpu.memory.leaks(&roots))
}

/// `status` is what `main` returned. Without one, it has called `pthread_exit`, and the last thread ends the process.
pub fn end_main_thread(cpu: &mut Cpu, status: Option<Datum>) -> ! {
    const PAUSE_IN_MICROSECONDS: u64 = 1000;
    while status.is_none()
        && std::fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() > 1)
    {
        let _ = run(
            cpu,
            (libc::usleep as *const () as u64).into(),
            &[PAUSE_IN_MICROSECONDS.into()],
        );
    }
    loop {
        end_process(cpu, status.unwrap_or_default().bits as i32);
    }
}

/// Destructors run after the handlers that the program registers later.
pub fn register_destructors(cpu: &mut Cpu) {
    for symbol in cpu.image.initializers(|module| &module.destructors) {
        let function = cpu.address_of(symbol, cpu.process).into();
        cpu.library.exit_handlers.push(ExitHandler {
            function,
            takes: Takes::Nothing,
            argument: Datum::default(),
        });
    }
}

pub fn at_quick_exit(call: &mut LibraryCall) -> Answer {
    let function = call.argument(0);
    call.cpu.library.quick_exit_handlers.push(function);
    int(0)
}

pub fn quick_exit(call: &mut LibraryCall) -> Answer {
    let status = call.int(0);
    while let Some(function) = call.cpu.library.quick_exit_handlers.pop() {
        run(call.cpu, function, &[])?;
    }
    call.call_host(libc::_exit as _, &[status as u64], Pace::Quick)
        .map(Datum::from)
}

pub fn at_fork(call: &mut LibraryCall) -> Answer {
    let handlers = [0, 1, 2].map(|index| call.argument(index));
    call.cpu.library.fork_handlers.push(handlers);
    int(0)
}

/// The thread keeps its turn, so that the child gets a machine in which nothing is half done.
pub fn fork(call: &mut LibraryCall) -> Answer {
    let handlers = call.cpu.library.fork_handlers.clone();
    for &[prepare, ..] in handlers
        .iter()
        .rev()
        .filter(|[prepare, ..]| prepare.bits != 0)
    {
        run(call.cpu, prepare, &[])?;
    }
    let child = call.call_host(libc::fork as _, &[], Pace::Quick)? as i32;
    if child == 0 {
        call.cpu.forget_other_threads();
    }
    for handler in handlers
        .iter()
        .map(|handlers| handlers[if child == 0 { 2 } else { 1 }])
        .filter(|it| it.bits != 0)
    {
        run(call.cpu, handler, &[])?;
    }
    int(child)
}

pub fn exit_thread(call: &mut LibraryCall) -> Answer {
    let value = call.argument(0).pointer();
    call.cpu.memory.keep(value);
    call.cpu.thread.exit_value = Some(value.address);
    unwind_thread(call)
}

/// `pthread_cleanup_push` is a macro that saves a context. Going back there runs the handler, and then calls this.
pub fn unwind_thread(call: &mut LibraryCall) -> Answer {
    Err(match call.cpu.thread.cleanups.pop() {
        Some(context) => call.cpu.restore_context(context, 1),
        None => call.cpu.abandon_frames(),
    })
}

pub fn push_cleanup(call: &mut LibraryCall) -> Answer {
    let context = call.pointer(0);
    call.cpu.thread.cleanups.push(context);
    int(0)
}

pub fn pop_cleanup(call: &mut LibraryCall) -> Answer {
    call.cpu.thread.cleanups.pop();
    int(0)
}

pub fn set_stack_size(call: &mut LibraryCall) -> Answer {
    /// The VM itself runs on the host's stack, and needs this much.
    const SMALLEST: u64 = 1 << 20;
    let (attributes, size) = (call.pointer(0), call.size(1));
    call.cpu.memory.lend(attributes);
    call.cpu.library.largest_stack = call.cpu.library.largest_stack.max(size);
    let size = if size < libc::PTHREAD_STACK_MIN as u64 {
        size
    } else {
        size.max(SMALLEST)
    };
    call.call_host(call.address as _, &[attributes.address, size], Pace::Quick)
        .map(Datum::from)
}
