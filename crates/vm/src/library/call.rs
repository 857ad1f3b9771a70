//! One call of a library function, and the checks that any of them may need.

use quad_base::counted;
use quad_ir::{Passing, Signature, Type};

use crate::machine::{Arguments, Cpu, Pace, Site, Unwind};
use crate::memory::{Datum, Intent, Memory, Owner, Pointer};
use crate::report::{Attempt, Kind, Report, describe};

pub type Answer = Result<Datum, Unwind>;
pub type BuiltIn = fn(&mut LibraryCall) -> Answer;

pub struct LibraryCall<'a> {
    pub cpu: &'a mut Cpu,
    pub name: &'static str,
    /// The library's own function.
    pub address: u64,
    pub signature: &'a Signature,
    pub arguments: Arguments,
    /// Where an aggregate result goes.
    pub place: Option<u64>,
}

/// A string whose bytes have been checked.
#[derive(Clone, Copy)]
pub struct Text {
    pub site: Site,
    /// In bytes, without the terminator.
    pub length: u64,
}

/// A C `int`, as a result.
pub fn int(value: i32) -> Answer {
    Ok(u64::from(value as u32).into())
}

impl LibraryCall<'_> {
    /// An argument that must be there and be defined.
    #[inline]
    pub fn argument(&mut self, index: usize) -> Datum {
        let Some(&value) = self.arguments.get(index) else {
            self.bad_call(format!(
                "needs more than {}",
                counted(self.arguments.len(), "argument")
            ));
            return Datum::default();
        };
        if !value.is_defined() {
            self.cpu
                .uninitialized(&format!("argument {} of '{}'", index + 1, self.name));
        }
        value
    }

    #[inline]
    pub fn pointer(&mut self, index: usize) -> Pointer {
        let value = self.argument(index);
        if let Some(passing) = self.signature.params.get(index)
            && !matches!(passing, Passing::Scalar(Type::Ptr | Type::I64))
            && value.bits != 0
        {
            self.bad_call(format!(
                "takes a pointer as argument {}, but is called with {}",
                index + 1,
                describe(passing)
            ));
        }
        value.pointer()
    }

    /// A size or a count. Without a prototype it may have come as an `int`.
    #[inline]
    pub fn size(&mut self, index: usize) -> u64 {
        let bits = self.argument(index).bits;
        if self.signature.params.get(index) == Some(&Passing::Scalar(Type::I32)) {
            (bits as i32).max(0) as u64
        } else {
            bits as u64
        }
    }

    pub fn int(&mut self, index: usize) -> i32 {
        self.argument(index).bits as i32
    }

    #[cold]
    fn bad_call(&mut self, problem: String) {
        let message = format!("'{}' {problem}", self.name);
        self.cpu.raise(Report::fault(Kind::BadCall, message));
    }

    /// Checks that the function may touch `size` bytes. Touching none needs no object.
    #[inline]
    pub fn reach(&mut self, pointer: Pointer, size: u64, intent: Intent) -> Site {
        match size {
            0 => Site {
                pointer,
                owner: Owner::Foreign,
            },
            _ => self.cpu.check(Attempt {
                agent: Some(self.name),
                ..Attempt::new(pointer, size, intent)
            }),
        }
    }

    /// Checks bytes on which the function's behaviour depends.
    #[inline]
    pub fn inspect(&mut self, pointer: Pointer, size: u64) -> Site {
        let site = self.reach(pointer, size, Intent::Read);
        if !site.is_foreign()
            && let Some(offset) = self.cpu.memory.first_undefined(pointer.address, size)
        {
            let name = self.name;
            self.cpu.fault(Kind::Uninitialized, |narrator| {
                let (source, notes) = narrator
                    .byte(pointer.plus(offset))
                    .unwrap_or(("memory".into(), Vec::new()));
                Report::fault(
                    Kind::Uninitialized,
                    format!("'{name}' reads an uninitialized byte from {source}"),
                )
                .with_notes(notes)
            });
        }
        site
    }

    /// The bytes from `pointer` to the end of its object, if it has one.
    #[inline]
    pub fn room(&mut self, pointer: Pointer) -> Option<u64> {
        match self.reach(pointer, 1, Intent::Read).owner {
            Owner::Object(object) => Some(object.start + object.size - pointer.address),
            _ => None,
        }
    }

    pub fn text(&mut self, index: usize) -> Text {
        let pointer = self.pointer(index);
        self.text_at(pointer, u64::MAX, 1)
    }

    /// Checks a string of `unit`-byte characters. It needs no terminator if it has `limit` bytes.
    pub fn text_at(&mut self, pointer: Pointer, limit: u64, unit: usize) -> Text {
        let Some(room) = (limit > 0).then(|| self.room(pointer)).flatten() else {
            return self.unowned_text(pointer, limit, unit);
        };
        let bytes = self.cpu.memory.bytes(pointer.address, room.min(limit));
        let end = match unit {
            1 => memchr::memchr(0, bytes),
            _ => bytes
                .chunks_exact(unit)
                .position(|character| character.iter().all(|&byte| byte == 0))
                .map(|index| index * unit),
        };
        let site = self.inspect(pointer, end.map_or(bytes.len(), |end| end + unit) as u64);
        if let (None, Owner::Object(object), true) = (end, site.owner, room < limit) {
            let name = self.name;
            self.cpu.fault(Kind::OutOfBounds, |narrator| {
                let message = format!(
                    "'{name}' reads past the end of {}, which has no '\\0' to end the string",
                    narrator.describe(object)
                );
                Report::fault(Kind::OutOfBounds, message).with_notes(narrator.history(object))
            });
            return self.unowned_text(pointer, limit, unit);
        }
        Text {
            site,
            length: end.map_or(limit, |end| end as u64),
        }
    }

    fn unowned_text(&mut self, pointer: Pointer, limit: u64, unit: usize) -> Text {
        const PIECE: u64 = 256;
        let owner = if self.cpu.memory.is_ours(pointer.address) {
            Owner::Frame
        } else {
            Owner::Foreign
        };
        let (site, mut length, mut piece) = (Site { pointer, owner }, 0, [0; PIECE as usize]);
        while length < limit {
            // No piece crosses into the next page, which may not be there.
            let size =
                (PIECE - pointer.address.wrapping_add(length) % PIECE).max(unit as u64) as usize;
            self.cpu.read_bytes(site.plus(length), &mut piece[..size]);
            match piece[..size]
                .chunks_exact(unit)
                .position(|character| character.iter().all(|&byte| byte == 0))
            {
                Some(index) => {
                    return Text {
                        site,
                        length: limit.min(length + (index * unit) as u64),
                    };
                }
                None => length += (size - size % unit) as u64,
            }
        }
        Text {
            site,
            length: limit,
        }
    }

    pub fn bytes(&mut self, site: Site, size: u64) -> Vec<u8> {
        let mut bytes = vec![0; size as usize];
        self.cpu.read_bytes(site, &mut bytes);
        bytes
    }

    pub fn load(&mut self, pointer: Pointer, size: u32) -> Datum {
        let site = self.inspect(pointer, size.into());
        self.cpu.read(site, size)
    }

    pub fn store(&mut self, pointer: Pointer, size: u32, value: Datum) {
        let site = self.reach(pointer, size.into(), Intent::Write);
        self.cpu.write(site, size, value);
    }

    /// Gives up to the library the pointers that an argument is, or holds.
    pub fn hand_over(&mut self, index: usize, how: fn(&mut Memory, Pointer)) {
        let Some(passing) = self.signature.params.get(index) else {
            return;
        };
        let is_fixed = self
            .signature
            .fixed_params
            .is_none_or(|fixed| index < fixed as usize);
        // Callers of functions like `ioctl` often pass a last argument that means nothing.
        let value = if is_fixed {
            self.argument(index)
        } else {
            self.arguments[index]
        };
        match passing {
            Passing::Scalar(Type::Ptr | Type::I64) => how(&mut self.cpu.memory, value.pointer()),
            Passing::Aggregate(layout) => {
                let start = value.bits as u64;
                self.cpu
                    .memory
                    .for_each_tagged(start..start + u64::from(layout.size), how);
            }
            _ => {}
        }
    }

    pub fn check_stream(&mut self, stream: Pointer, if_closed: Kind) {
        let name = self.name;
        if stream.address == 0 {
            let report = Report::fault(
                Kind::NullDeref,
                format!("'{name}' is given a null pointer as its stream"),
            );
            self.cpu.raise(
                report.with_help("a function that opens something returns NULL when it fails"),
            );
        } else if let Some(&pc) = self.cpu.library.closed_streams.get(&stream.address) {
            let report = Report::fault(
                if_closed,
                format!("'{name}' is given a stream that is already closed"),
            );
            self.cpu.fault(if_closed, |narrator| {
                report.with_note(narrator.image.place_of(pc), "it was closed here")
            });
        }
    }

    /// Notes that the library has written some bytes.
    pub fn written(&mut self, site: Site, size: u64) {
        if !site.is_foreign() {
            self.cpu.memory.define(site.pointer.address, size);
        }
    }

    /// Calls the library's own function, with the arguments as they are now.
    pub fn forward(&mut self, pace: Pace) -> Answer {
        self.cpu.thread.passed_null = self
            .arguments
            .iter()
            .zip(&self.signature.params)
            .any(|(value, passing)| value.bits == 0 && *passing == Passing::Scalar(Type::Ptr));
        self.cpu.call_foreign(
            (self.name, self.address),
            self.signature,
            &self.arguments,
            self.place,
            pace,
        )
    }

    /// Calls some other function of the C library, which takes and gives words.
    pub fn call_host(
        &mut self,
        function: *const (),
        words: &[u64],
        pace: Pace,
    ) -> Result<u64, Unwind> {
        let signature = Signature::scalar(&vec![Type::I64; words.len()], Type::I64);
        let arguments: Arguments = words.iter().map(|&word| word.into()).collect();
        Ok(self
            .cpu
            .call_foreign(
                (self.name, function as u64),
                &signature,
                &arguments,
                None,
                pace,
            )?
            .bits as u64)
    }
}
