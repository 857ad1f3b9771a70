//! Builtins that allocate, copy and fill memory.

use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::types::Ty;
use quad_ir::{Access, Op, Type, Value};

use crate::function::Lowering;

/// A copy or fill of a constant size up to this is not worth a call.
const LARGEST_INLINE: i64 = 256;

impl Lowering<'_, '_> {
    pub(super) fn memory_builtin(&mut self, builtin: Builtin, arguments: &[(Value, Ty)]) -> Value {
        let values: Vec<Value> = arguments.iter().map(|argument| argument.0).collect();
        let name = match builtin {
            Builtin::MemoryCopy => "memcpy",
            Builtin::MemoryMove => "memmove",
            Builtin::MemorySet => "memset",
            Builtin::StringLength => return self.call_library("strlen", &values, Type::I64),
            _ => {
                let align = values
                    .get(1)
                    .map_or(0, |&bits| self.known(bits) as u32 / 8)
                    .max(16)
                    .next_power_of_two();
                let address = self.builder.emit(
                    Op::Alloca {
                        size: values[0],
                        align,
                    },
                    Type::Ptr,
                );
                self.keep_stack();
                self.save_contexts();
                return address;
            }
        };
        let (destination, size) = (values[0], self.builder.function.integer(values[2]));
        // The fortified forms have a fourth argument: the room at the destination, or -1.
        if let Some(room) = values
            .get(3)
            .map(|&room| self.builder.function.integer(room))
            && room != Some(-1)
            && room
                .zip(size)
                .is_none_or(|(room, size)| size as u64 > room as u64)
        {
            return self.call_library(&format!("__{name}_chk"), &values, Type::Ptr);
        }
        match (
            builtin,
            size.filter(|size| (0..=LARGEST_INLINE).contains(size) && !self.is_checked()),
        ) {
            (_, Some(0)) => {}
            (Builtin::MemoryCopy, Some(size)) => {
                self.builder.effect(Op::Copy {
                    destination,
                    source: values[1],
                    size: size as u32,
                    is_volatile: false,
                });
            }
            (Builtin::MemoryMove, Some(size @ ..=8))
                if let Some(word) = Type::integer_of_size(size as u64) =>
            {
                let value = self.builder.load(word, values[1], 0, Access::UNALIGNED);
                self.builder.store(value, destination, 0, Access::UNALIGNED);
            }
            (Builtin::MemorySet, Some(size))
                if let Some(byte) = self.builder.function.integer(values[1]) =>
            {
                self.builder.effect(Op::Fill {
                    destination,
                    byte: byte as u8,
                    size: size as u32,
                });
            }
            _ => return self.call_library(name, &values[..3], Type::Ptr),
        }
        destination
    }

    /// `bcopy`, `bzero` and `bcmp` become the functions that even a freestanding program has.
    pub(super) fn bytes_builtin(&mut self, builtin: Builtin, arguments: &[(Value, Ty)]) -> Value {
        match builtin {
            Builtin::BytesCopy => {
                self.memory_builtin(
                    Builtin::MemoryMove,
                    &[arguments[1], arguments[0], arguments[2]],
                );
            }
            Builtin::BytesZero => {
                let zero = (self.builder.integer(Type::I32, 0), Ty::INT);
                self.memory_builtin(Builtin::MemorySet, &[arguments[0], zero, arguments[1]]);
            }
            _ => {
                let values = [0, 1, 2].map(|position| arguments[position].0);
                return self.call_library("memcmp", &values, Type::I32);
            }
        }
        self.nothing()
    }
}
