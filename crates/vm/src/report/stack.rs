//! The calls that are under way, and values as text.

use quad_fault::words::quoted;
use quad_ir::{Encoding, SourceType, Type, Typed, eval};

use super::{Frame, Narrator};
use crate::bytecode::Pc;
use crate::machine::Activation;
use crate::memory::{Datum, Word};

const INNERMOST_SHOWN: usize = 12;
const OUTERMOST_SHOWN: usize = 4;

impl<'a> Narrator<'a> {
    /// The user's calls, innermost first. A deep stack has its middle left out.
    pub fn call_stack(self) -> Vec<Frame> {
        let count = self.machine.own_calls().count();
        let is_shown = |depth: usize| depth < INNERMOST_SHOWN || depth + OUTERMOST_SHOWN >= count;
        let shown = self
            .machine
            .own_calls()
            .enumerate()
            .filter(|&(depth, _)| is_shown(depth));
        shown
            .map(|(depth, (call, pc))| self.describe_call(depth, call, pc))
            .collect()
    }

    pub fn frame(self, depth: usize) -> Option<Frame> {
        let (call, pc) = self.machine.own_call(depth)?;
        Some(self.describe_call(depth, call, pc))
    }

    fn describe_call(self, depth: usize, call: &Activation, pc: Pc) -> Frame {
        let function = &self.image.functions[call.function];
        let mut parameters = Vec::from_iter(
            self.image.locals[function.body.locals]
                .iter()
                .filter(|local| local.position.is_some()),
        );
        parameters.sort_by_key(|local| local.position);
        let arguments = parameters.into_iter().filter_map(|local| {
            let declared = self.local(local)?;
            let address = call.address_of(local).into();
            let value = self.value(address, local.size.into(), declared.ty);
            Some((declared.name.into(), value))
        });
        Frame {
            depth,
            function: function.name.clone(),
            arguments: arguments.collect(),
            place: self.image.place_of(pc),
        }
    }

    pub fn enumerator(self, name: &str) -> Option<i128> {
        let own = self
            .image
            .units
            .as_slice()
            .iter()
            .filter(|unit| !unit.is_library);
        own.flat_map(|unit| unit.module.source_types.as_slice())
            .find_map(|ty| match ty {
                SourceType::Enum { enumerators, .. } => enumerators
                    .iter()
                    .find(|(own, _)| own == name)
                    .map(|&(_, value)| value),
                _ => None,
            })
    }

    /// Up to 16 bytes, if the machine has memory there.
    pub fn read(self, address: u64, size: u64) -> Option<Datum> {
        (size <= 16 && self.memory.is_mapped(address, size))
            .then(|| self.memory.read(address as u32, size as u32))
    }

    pub fn pointer_at(self, address: u64) -> Option<Word> {
        self.memory
            .is_mapped(address, 8)
            .then(|| self.memory.read_pointer(address as u32))
    }

    /// Whether the pointer's object is there, by its identity.
    pub fn is_live(self, pointer: Word) -> bool {
        self.memory.objects.live(pointer).is_some()
    }

    pub fn function_at(self, address: u64) -> Option<&'a str> {
        let function = self.image.function_with_address(address)?;
        Some(&self.image.functions[function].name)
    }

    /// A scalar as text. Anything else is `{...}`.
    pub fn value(self, address: u64, size: u64, ty: Option<Typed>) -> String {
        let kind = ty.map(Typed::kind);
        let is_scalar = matches!(
            kind,
            None | Some(SourceType::Pointer(_) | SourceType::Base { .. })
        );
        let Some(integer) = Type::integer_of_size(size).filter(|_| is_scalar) else {
            return "{...}".into();
        };
        let float = match kind {
            Some(SourceType::Base {
                encoding: Encoding::Float,
                name,
                ..
            }) if name.contains("128") => Some(Type::F128),
            Some(SourceType::Base {
                encoding: Encoding::Float,
                ..
            }) => {
                Some([Type::F16, Type::F32, Type::F64, Type::F80][size.max(2).ilog2() as usize - 1])
            }
            _ => None,
        };
        let Some(datum) = self.read(
            address,
            float.map_or(size, |float| (float.bits() / 8).into()),
        ) else {
            return "<no memory>".into();
        };
        match (kind, float) {
            _ if !datum.is_defined() => "<uninitialized>".into(),
            (_, Some(float)) => eval::format_float(float, datum.bits),
            (Some(SourceType::Pointer(_)), _) => self.pointer(
                self.memory.read_pointer(address as u32),
                ty.and_then(Typed::pointee),
            ),
            (Some(SourceType::Base { encoding, .. }), _) => match encoding {
                Encoding::Complex | Encoding::Decimal => "{...}".into(),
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

    /// The quoted text at `address`, if it is defined and ends within `room` bytes.
    pub fn text(self, address: u64, room: u64) -> Option<String> {
        let mut bytes = Vec::new();
        for offset in 0..room {
            match self
                .read(address + offset, 1)
                .filter(|byte| byte.is_defined())?
                .bits
            {
                0 => return Some(quoted(&bytes).to_string()),
                byte => bytes.push(byte as u8),
            }
        }
        None
    }

    /// A string is shown as its text, and a pointer into a variable by that variable's name.
    pub fn pointer(self, pointer: Word, pointee: Option<Typed>) -> String {
        let address = format!("{:#x}", pointer.bits);
        let object = match self.memory.objects.live(self.machine.identified(pointer)) {
            _ if pointer.bits == 0 => return "NULL".into(),
            Some(object) if object.holds(pointer.bits, 1) => object,
            None if pointer.has_identity() => return format!("{address} <dangling>"),
            _ => return address,
        };
        let offset = pointer.bits - u64::from(object.start);
        if matches!(pointee.map(Typed::kind), Some(SourceType::Base { name, .. }) if name == "char")
            && let Some(text) = self.text(pointer.bits, u64::from(object.size) - offset)
        {
            return text;
        }
        match self.declared(object) {
            Some(declared) if offset == 0 => format!("&{}", declared.name),
            Some(declared) => format!("&{}", declared.part_name(offset)),
            None => address,
        }
    }
}
