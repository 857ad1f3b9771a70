//! Builtins that allocate, copy and fill memory.

use crate::emit::checks;
use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::types::Ty;
use quad_fault::Check;
use quad_ir::{Access, Op, Type, Value};

use crate::emit::{Emitter, Operand};

/// A copy or fill of a constant size up to this is not worth a call.
const LARGEST_INLINE: i64 = 256;

pub fn alloca(out: &mut Emitter, arguments: &[Operand]) -> Value {
    let asked = match arguments.get(1) {
        Some(bits) => super::constant(out, bits.value) as u32 / 8,
        None => 0,
    };
    let align = asked
        .max(out.options.target.stack_align())
        .next_power_of_two();
    let size = arguments[0].value;
    out.builder.emit(Op::Alloca { size, align }, Type::Ptr)
}

/// `memcpy`, `memmove` or `memset`.
pub fn write(out: &mut Emitter, builtin: Builtin, arguments: &[Operand]) -> Value {
    let name = match builtin {
        Builtin::MemoryCopy => "memcpy",
        Builtin::MemoryMove => "memmove",
        _ => "memset",
    };
    let [destination, source, size] = [0, 1, 2].map(|position| arguments[position].value);
    checks::require_nonzero(out, Check::NullArgument, destination, 1);
    if name != "memset" {
        checks::require_nonzero(out, Check::NullArgument, source, 2);
    }
    // The fortified forms have a fourth argument: the room at the destination, or -1.
    if let Some(room) = arguments.get(3)
        && !surely_fits(out.known(size), out.known(room.value))
    {
        let values = [destination, source, size, room.value];
        return out.call_library(&format!("__{name}_chk"), &values, Type::Ptr);
    }
    if let Some(size @ 0..=LARGEST_INLINE) = out.known(size)
        && !out.is_checked()
        && write_inline(out, builtin, destination, source, size as u32)
    {
        return destination;
    }
    out.call_library(name, &[destination, source, size], Type::Ptr)
}

fn surely_fits(size: Option<i64>, room: Option<i64>) -> bool {
    match (size, room) {
        (_, Some(-1)) => true,
        (Some(size), Some(room)) => size as u64 <= room as u64,
        _ => false,
    }
}

/// Tells whether it could do without a call.
fn write_inline(
    out: &mut Emitter,
    builtin: Builtin,
    destination: Value,
    source: Value,
    size: u32,
) -> bool {
    if size == 0 {
        return true;
    }
    match builtin {
        Builtin::MemoryCopy => out.builder.effect(Op::Copy {
            destination,
            source,
            size,
            is_volatile: false,
        }),
        // The two may overlap, so all must be read before any is written.
        Builtin::MemoryMove
            if size <= out.options.target.register_size()
                && let Some(word) = Type::integer_of_size(size.into()) =>
        {
            let value = out.builder.load(word, source, 0, Access::UNALIGNED);
            out.builder.store(value, destination, 0, Access::UNALIGNED);
        }
        Builtin::MemorySet if let Some(byte) = out.known(source) => {
            out.builder.effect(Op::Fill {
                destination,
                byte: byte as u8,
                size,
            });
        }
        _ => return false,
    }
    true
}

/// `bcopy`, `bzero` and `bcmp` become the functions that even a freestanding program has.
pub fn old_form(out: &mut Emitter, builtin: Builtin, arguments: &[Operand]) -> Value {
    match builtin {
        Builtin::BytesCopy => {
            let swapped = [arguments[1], arguments[0], arguments[2]];
            write(out, Builtin::MemoryMove, &swapped);
            out.nothing()
        }
        Builtin::BytesZero => {
            let zero = Operand {
                value: out.builder.integer(Type::I32, 0),
                ty: Ty::INT,
            };
            write(out, Builtin::MemorySet, &[arguments[0], zero, arguments[1]]);
            out.nothing()
        }
        _ => {
            let values = [0, 1, 2].map(|position| arguments[position].value);
            out.call_library("memcmp", &values, Type::I32)
        }
    }
}
