//! The call stack, with the values of parameters.

use quad_ir::{Encoding, SourceType, Type, eval};

use super::Typed;
use super::objects::quote;
use super::{Frame, Narrator};
use crate::bytecode::{Pc, frame};
use crate::memory::objects::Origin;
use crate::memory::{Owner, Pointer};

const INNERMOST_SHOWN: usize = 12;
const OUTERMOST_SHOWN: usize = 4;

impl Narrator<'_> {
    /// `frames` has the BP and PC of each call, innermost first.
    pub fn call_stack(self, frames: &[(u64, Pc)]) -> Vec<Frame> {
        let is_shown =
            |depth: usize| depth < INNERMOST_SHOWN || depth + OUTERMOST_SHOWN >= frames.len();
        frames
            .iter()
            .enumerate()
            .filter(|&(depth, _)| is_shown(depth))
            .map(|(depth, &(bp, pc))| self.frame(depth, bp, pc))
            .collect()
    }

    fn frame(self, depth: usize, bp: u64, pc: Pc) -> Frame {
        let mut parameters: Vec<_> = self
            .image
            .body(pc.function)
            .locals
            .iter()
            .filter(|(_, local)| local.is_parameter)
            .collect();
        parameters.sort_by_key(|(_, local)| std::cmp::Reverse(local.offset));
        let arguments = parameters.into_iter().filter_map(|(id, local)| {
            let declared = self.local(pc.function, id)?;
            Some((
                declared.name,
                self.value(frame::address(bp, local.offset), local.size, declared.ty),
            ))
        });
        let function = self.image.function_name(pc.function).into();
        Frame {
            depth,
            function,
            arguments: arguments.collect(),
            place: self.image.place_of(pc),
        }
    }

    pub(super) fn value(self, address: u64, size: u32, ty: Option<Typed>) -> String {
        let kind = ty.map(Typed::kind);
        let is_record = matches!(kind, Some(SourceType::Record { .. }));
        let Some(integer) = Type::integer_of_size(size.into()).filter(|_| !is_record) else {
            return "{...}".into();
        };
        let float =
            [Type::F16, Type::F32, Type::F64, Type::F80][(size.max(2).ilog2() - 1) as usize];
        let is_float = matches!(
            kind,
            Some(SourceType::Base {
                encoding: Encoding::Float,
                ..
            })
        );
        let datum = self
            .memory
            .read(address, if is_float { float.bits() / 8 } else { size });
        match kind {
            _ if !datum.is_defined() => "<uninitialized>".into(),
            Some(SourceType::Pointer(_)) => {
                self.pointer(datum.pointer(), ty.and_then(Typed::pointee))
            }
            Some(SourceType::Base { name, .. }) if is_float && name.contains("128") => {
                eval::format_float(Type::F128, self.memory.read(address, size).bits)
            }
            Some(SourceType::Base { encoding, .. }) => match encoding {
                Encoding::Float => eval::format_float(float, datum.bits),
                Encoding::Complex => "{...}".into(),
                Encoding::SignedChar if (0x20..0x7f).contains(&datum.bits) => {
                    format!("{:?}", datum.bits as u8 as char)
                }
                Encoding::Signed | Encoding::SignedChar => {
                    eval::sign_extend(integer, datum.bits).to_string()
                }
                _ => datum.bits.to_string(),
            },
            _ => eval::sign_extend(integer, datum.bits).to_string(),
        }
    }

    /// A string is shown as its text, and a pointer into a variable by that variable's name.
    fn pointer(self, pointer: Pointer, pointee: Option<Typed>) -> String {
        let address = format!("{:#x}", pointer.address);
        let object = match self.memory.owner(pointer) {
            _ if pointer.address == 0 => return "NULL".into(),
            Ok(Owner::Object(object)) if object.contains(pointer.address) => object,
            Err(crate::memory::Violation::Dangling) => return format!("{address} <dangling>"),
            _ => return address,
        };
        let rest = self.memory.bytes(
            pointer.address,
            object.start + object.size - pointer.address,
        );
        if matches!(pointee.map(Typed::kind), Some(SourceType::Base { name, .. }) if name == "char")
            && let Some(length) = memchr::memchr(0, rest)
            && self
                .memory
                .first_undefined(pointer.address, length as u64 + 1)
                .is_none()
        {
            return quote(&rest[..length]);
        }
        let offset = pointer.address - self.memory.objects.whole(object).start;
        match (self.declared(object), self.origin(object)) {
            (Some(declared), _) if offset == 0 => format!("&{}", declared.name),
            (Some(declared), _) => format!("&{}", declared.part_name(offset)),
            (_, Origin::Provided(what)) if offset == 0 => format!("<{what}>"),
            _ => address,
        }
    }
}
