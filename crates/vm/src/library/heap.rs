//! `malloc`, `free`, and the functions that allocate on the program's behalf.

use quad_base::counted;
use quad_host::process::set_errno;

use super::call::{Answer, LibraryCall, int};
use crate::machine::{Cpu, Pace, Site, Unwind};
use crate::memory::objects::{Flag, Object, Origin};
use crate::memory::{Contents, Datum, Owner, Pointer, Violation};
use crate::report::{Kind, Report};

const ALIGN: u64 = 16;

fn allocate(cpu: &mut Cpu, size: u64, align: u64, contents: Contents) -> Pointer {
    let trail = cpu.trail();
    let origin = cpu.memory.objects.intern(Origin::Heap(trail));
    cpu.memory
        .allocate(size, align, contents, origin)
        .map_or_else(
            || {
                set_errno(libc::ENOMEM);
                Pointer::plain(0)
            },
            |object| object.pointer(),
        )
}

pub fn malloc(call: &mut LibraryCall) -> Answer {
    let size = call.size(0);
    Ok(allocate(call.cpu, size, ALIGN, Contents::Undefined).into())
}

pub fn calloc(call: &mut LibraryCall) -> Answer {
    let size = call.size(0).saturating_mul(call.size(1));
    Ok(allocate(call.cpu, size, ALIGN, Contents::Zeros).into())
}

pub fn aligned_alloc(call: &mut LibraryCall) -> Answer {
    let (align, size) = (
        call.size(0).checked_next_power_of_two().unwrap_or(u64::MAX),
        call.size(1),
    );
    Ok(allocate(call.cpu, size, align, Contents::Undefined).into())
}

pub fn posix_memalign(call: &mut LibraryCall) -> Answer {
    let (result, align, size) = (call.pointer(0), call.size(1), call.size(2));
    if !align.is_power_of_two() || align < 8 {
        return int(libc::EINVAL);
    }
    match allocate(call.cpu, size, align, Contents::Undefined) {
        Pointer { address: 0, .. } => return int(libc::ENOMEM),
        block => call.store(result, 8, block.into()),
    }
    int(0)
}

/// What a pointer that is to be freed turns out to be.
enum Block {
    Ours(Object),
    /// A library allocated it.
    Foreign,
    /// It is null, or its fault is allowed.
    Nothing,
}

fn block(call: &mut LibraryCall, pointer: Pointer) -> Block {
    let (name, narrator) = (call.name, call.cpu.narrator());
    let invalid =
        |what: String| Report::fault(Kind::InvalidFree, format!("'{name}' is given {what}"));
    let report = match call.cpu.memory.owner(pointer) {
        _ if pointer.address == 0 => return Block::Nothing,
        Ok(Owner::Foreign) => return Block::Foreign,
        Ok(Owner::Object(object)) => {
            let whole = call.cpu.memory.objects.whole(object);
            let what = match (
                narrator.origin(whole),
                pointer.address.wrapping_sub(whole.start) as i64,
            ) {
                (Origin::Heap(_), 0) => return Block::Ours(whole),
                (Origin::Heap(_), offset @ ..0) => {
                    format!(
                        "a pointer {} before {}",
                        counted(offset.unsigned_abs(), "byte"),
                        narrator.describe(whole)
                    )
                }
                (Origin::Heap(_), offset) => {
                    format!(
                        "a pointer {} into {}",
                        counted(offset, "byte"),
                        narrator.describe(whole)
                    )
                }
                _ => format!(
                    "a pointer to {}, which did not come from 'malloc'",
                    narrator.describe(whole)
                ),
            };
            invalid(what).with_notes(narrator.history(whole))
        }
        Err(violation @ Violation::Dangling)
            if narrator.kind_of(violation, pointer) == Kind::UseAfterFree =>
        {
            let remains = narrator.remains(pointer);
            let what = remains.map_or("a heap block".into(), |object| narrator.describe(object));
            Report::fault(
                Kind::DoubleFree,
                format!("'{name}' is given {what} that is already freed"),
            )
            .with_notes(
                remains
                    .map(|object| narrator.history(object))
                    .unwrap_or_default(),
            )
        }
        _ => invalid(format!(
            "the address {:#x}, which did not come from 'malloc'",
            pointer.address
        )),
    };
    call.cpu.raise(report);
    Block::Nothing
}

fn release(cpu: &mut Cpu, object: Object) {
    let trail = cpu.trail();
    cpu.memory.free(object, trail);
}

pub fn free(call: &mut LibraryCall) -> Answer {
    let pointer = call.pointer(0);
    match block(call, pointer) {
        Block::Ours(object) => release(call.cpu, object),
        Block::Foreign => return call.forward(Pace::MayBlock),
        Block::Nothing => {}
    }
    Ok(Datum::default())
}

pub fn realloc(call: &mut LibraryCall) -> Answer {
    let (pointer, size) = (call.pointer(0), call.size(1));
    Ok(resize(call, pointer, size)?.into())
}

pub fn reallocarray(call: &mut LibraryCall) -> Answer {
    let (pointer, size) = (call.pointer(0), call.size(1).saturating_mul(call.size(2)));
    Ok(resize(call, pointer, size)?.into())
}

pub fn resize(call: &mut LibraryCall, pointer: Pointer, size: u64) -> Result<Pointer, Unwind> {
    let old = match block(call, pointer) {
        Block::Ours(old) => old,
        Block::Foreign => {
            return call
                .call_host(libc::realloc as _, &[pointer.address, size], Pace::MayBlock)
                .map(Pointer::plain);
        }
        Block::Nothing => return Ok(allocate(call.cpu, size, ALIGN, Contents::Undefined)),
    };
    if size == 0 {
        release(call.cpu, old);
        return Ok(Pointer::plain(0));
    }
    if call.cpu.memory.resize_in_place(old, size) {
        return Ok(old.pointer());
    }
    let new = allocate(call.cpu, size, ALIGN, Contents::Undefined);
    if new.address != 0 {
        call.cpu
            .memory
            .copy(new.address, old.start, size.min(old.size));
        if old.is(Flag::Kept) || old.is(Flag::Shared) {
            call.cpu.memory.keep(new);
        }
        release(call.cpu, old);
    }
    Ok(new)
}

pub fn usable_size(call: &mut LibraryCall) -> Answer {
    let pointer = call.pointer(0);
    match block(call, pointer) {
        Block::Ours(object) => Ok(object.size.into()),
        Block::Foreign => call.forward(Pace::Quick),
        Block::Nothing => Ok(Datum::default()),
    }
}

/// A new block with `length` bytes from `from`, and then `unit` zeros.
fn terminated_copy(cpu: &mut Cpu, from: Site, length: u64, unit: u64) -> Pointer {
    let copy = allocate(cpu, length + unit, ALIGN, Contents::Zeros);
    if copy.address != 0 {
        cpu.transfer(Site::ours(copy.address), from, length);
    }
    copy
}

pub fn duplicate(call: &mut LibraryCall, limit: u64, unit: usize) -> Answer {
    let pointer = call.pointer(0);
    let text = call.text_at(pointer, limit, unit);
    Ok(terminated_copy(call.cpu, text.site, text.length, unit as u64).into())
}

pub fn strndup(call: &mut LibraryCall) -> Answer {
    let limit = call.size(1);
    duplicate(call, limit, 1)
}

/// Moves `length` bytes that the C library has allocated into the VM's heap, as a string.
pub fn adopt(call: &mut LibraryCall, address: u64, length: u64) -> Result<Pointer, Unwind> {
    let copy = terminated_copy(call.cpu, Site::foreign(address), length, 1);
    call.call_host(libc::free as _, &[address], Pace::Quick)
        .map(|_| copy)
}

pub fn adopt_text(call: &mut LibraryCall, address: u64) -> Result<Pointer, Unwind> {
    let length = call.text_at(Pointer::plain(address), u64::MAX, 1).length;
    adopt(call, address, length)
}

/// Takes `length` bytes that the C library has allocated, and frees them.
pub fn take(call: &mut LibraryCall, address: u64, length: u64) -> Result<Vec<u8>, Unwind> {
    let bytes = call.bytes(Site::foreign(address), length);
    call.call_host(libc::free as _, &[address], Pace::Quick)
        .map(|_| bytes)
}

/// A library may free or resize a block that the program hands over, so its calls of those must come here.
pub fn lend_to_libraries(cpu: &mut Cpu) {
    let replacements =
        ["free", "realloc"].map(|name| (name, cpu.import_addresses[cpu.image.import_named(name)]));
    // SAFETY: these are the stubs of the VM's own `free` and `realloc`, which last as long as the process.
    #[allow(unsafe_code)]
    unsafe {
        cpu.process.libraries.redirect(&replacements);
    }
}
