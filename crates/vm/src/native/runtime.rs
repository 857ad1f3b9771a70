//! The way into machine code and out of it, and the few services that it calls.

#![allow(
    unsafe_code,
    reason = "it runs the code that this module's neighbours write"
)]

use std::io;
use std::mem::offset_of;

use quad_host::CodeSpace;

use super::assembler::{Alu, Assembler, Mem, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP, Reg};
use super::{Callable, Exit};
use crate::bytecode::Pc;
use crate::image::FunctionId;
use crate::machine::Machine;
use crate::memory::objects::OriginId;
use crate::memory::{Pointer, SHADOW};

// The registers with one job. `rax`, `rcx` and `rdx` hold nothing from one instruction to the next.
pub const BP: Reg = RBX;
pub const OBJECTS: Reg = Reg(13);
/// The distance from a byte to its shadow.
pub const TO_SHADOW: Reg = Reg(14);
pub const FUEL: Reg = Reg(15);
/// The registers for temporaries. Each comes with the vector register of its number.
pub const POOL: [Reg; 8] = [RSI, RDI, RBP, Reg(8), Reg(9), Reg(10), Reg(11), Reg(12)];

/// The room left on the program's stack.
pub const ROOM: Mem = Mem::at(RSP, 0);
const CONTEXT: Mem = Mem::at(RSP, 8);
const MACHINE: Mem = Mem::at(RSP, 16);

const CALLEE_SAVED: [Reg; 6] = [RBX, RBP, Reg(12), Reg(13), Reg(14), Reg(15)];
const CALLER_SAVED: [Reg; 6] = [RSI, RDI, Reg(8), Reg(9), Reg(10), Reg(11)];
/// Stands for an instruction's index after a return to the machine.
const RETURNED: u32 = u32::MAX;
/// Marks the origin of a local that is `const`.
pub const IS_CONST: u64 = 1 << 31;

#[repr(C)]
struct Context {
    bp: u64,
    fuel: i64,
    room: i64,
    objects: u64,
    /// A function, or the BP of the frame that has returned.
    function: u64,
    index: u32,
}

/// The addresses of the shared pieces of code.
#[derive(Clone, Copy)]
pub struct Runtime {
    enter: u64,
    /// Declines instruction `eax` of function `edx`.
    pub decline: u64,
    /// Declines the start of the function whose [`Callable`] is at `rcx`.
    pub not_compiled: u64,

    // These take `rax`, `rdx` and `rcx`, give `rax`, and keep the general registers of the pool.
    pub create_local: u64,
    pub end_local: u64,
    pub leave_frame: u64,
    pub narrow: u64,
    pub guess: u64,
}

type Service = extern "C" fn(&mut Machine, u64, u64, u64, u64) -> u64;

extern "C" fn create_local(
    machine: &mut Machine,
    start: u64,
    tag_address: u64,
    size_and_origin: u64,
    bp: u64,
) -> u64 {
    let (origin, is_const) = (
        OriginId::new((size_and_origin % IS_CONST) as usize),
        size_and_origin & IS_CONST != 0,
    );
    let tag = machine
        .memory
        .push_object(
            machine.thread.stack,
            bp,
            start,
            size_and_origin >> 32,
            origin,
            is_const,
        )
        .tag();
    machine.memory.set_word(tag_address, tag);
    tag
}

extern "C" fn end_local(
    machine: &mut Machine,
    start: u64,
    tag_address: u64,
    _: u64,
    _: u64,
) -> u64 {
    machine.memory.end_local(start, tag_address);
    0
}

extern "C" fn leave_frame(machine: &mut Machine, _: u64, _: u64, _: u64, bp: u64) -> u64 {
    machine.memory.leave_frames(machine.thread.stack, bp);
    0
}

extern "C" fn narrow(machine: &mut Machine, address: u64, shadow: u64, member: u64, _: u64) -> u64 {
    let (member, objects) = (
        &mut machine.native.members[member as usize],
        &mut machine.memory.objects,
    );
    let (pointer, last_byte) = (
        Pointer { address, shadow },
        address.wrapping_add(member.size.into()).wrapping_sub(1),
    );
    // A loop asks about one object again and again. The answer stands while both it and its member reach that far.
    if let Some((asked, tag)) = member.latest
        && asked == pointer
        && [shadow, tag].iter().all(|&shadow| {
            objects.admits(Pointer {
                address: last_byte,
                shadow,
            })
        })
    {
        return tag;
    }
    let tag = objects.narrow(pointer, member.size.into(), member.pc);
    member.latest = Some((pointer, tag)).filter(|_| tag != shadow);
    tag
}

extern "C" fn guess(machine: &mut Machine, address: u64, _: u64, _: u64, _: u64) -> u64 {
    machine.memory.guess(address).shadow
}

impl Runtime {
    pub fn new(space: &mut CodeSpace) -> io::Result<Runtime> {
        let mut asm = Assembler::new(space.next_address(), 512);
        let field = |base, offset: usize| Mem::at(base, offset as i32);

        // The return stub comes first. The frame that has returned is at `rdx`.
        asm.constant(RAX, RETURNED.into());
        let decline = asm.address();
        asm.load(8, RDI, CONTEXT);
        asm.store(4, field(RDI, offset_of!(Context, index)), RAX);
        asm.store(8, field(RDI, offset_of!(Context, function)), RDX);
        asm.store(8, field(RDI, offset_of!(Context, bp)), BP);
        asm.store(8, field(RDI, offset_of!(Context, fuel)), FUEL);
        asm.pop(RAX);
        asm.store(8, field(RDI, offset_of!(Context, room)), RAX);
        asm.alu(Alu::Add, 8, RSP, 16);
        CALLEE_SAVED.into_iter().rev().for_each(|reg| asm.pop(reg));
        asm.ret();

        // fn(context, code, machine)
        let enter = asm.address();
        asm.load(8, RAX, field(RDI, offset_of!(Context, room)));
        CALLEE_SAVED
            .into_iter()
            .chain([RDX, RDI, RAX])
            .for_each(|reg| asm.push(reg));
        asm.load(8, BP, field(RDI, offset_of!(Context, bp)));
        asm.load(8, FUEL, field(RDI, offset_of!(Context, fuel)));
        asm.load(8, OBJECTS, field(RDI, offset_of!(Context, objects)));
        asm.constant(TO_SHADOW, SHADOW);
        asm.jump_through(RSI);

        let not_compiled = asm.address();
        asm.load(4, RDX, field(RCX, offset_of!(Callable, function)));
        asm.constant(RAX, 0);
        asm.jump_to(decline);

        let services: [Service; 5] = [create_local, end_local, leave_frame, narrow, guess];
        let [create_local, end_local, leave_frame, narrow, guess] = services.map(|service| {
            let start = asm.address();
            CALLER_SAVED
                .into_iter()
                .chain([RAX])
                .for_each(|reg| asm.push(reg));
            asm.load(8, RDI, MACHINE.plus(8 * (CALLER_SAVED.len() as i32 + 2)));
            asm.load(8, RSI, RAX);
            asm.load(8, Reg(8), BP);
            asm.call_far(service as usize as u64);
            [RCX]
                .into_iter()
                .chain(CALLER_SAVED.into_iter().rev())
                .for_each(|reg| asm.pop(reg));
            asm.ret();
            start
        });
        space.append(&asm.finish())?;
        Ok(Runtime {
            enter,
            decline,
            not_compiled,
            create_local,
            end_local,
            leave_frame,
            narrow,
            guess,
        })
    }
}

#[inline]
pub fn enter(machine: &mut Machine, code: u64) -> Exit {
    let runtime = machine
        .native
        .runtime
        .as_ref()
        .expect("there is compiled code");
    let (thread, objects) = (&machine.thread, machine.memory.objects.table_address());
    let mut context = Context {
        bp: thread.bp,
        fuel: machine.fuel,
        room: thread.room,
        objects,
        function: 0,
        index: 0,
    };
    // SAFETY: `Runtime::new` wrote a function of this type. `code` is an entry point for the thread's PC, and what it
    // leads to touches only the thread's frame and objects that it has checked.
    unsafe {
        let enter: extern "C" fn(&mut Context, u64, &mut Machine) =
            std::mem::transmute(runtime.enter);
        enter(&mut context, code, machine);
    }
    (machine.thread.bp, machine.thread.room, machine.fuel) =
        (context.bp, context.room, context.fuel);
    if context.index == RETURNED {
        return Exit::Returned {
            callee_bp: context.function,
        };
    }
    machine.thread.pc = Pc {
        function: FunctionId::new(context.function as usize),
        index: context.index,
    };
    Exit::Declined
}
