//! Variable arguments. A `va_list` has the ABI's layout, so a library can read it too.
//!
//! The VM puts them all in the overflow area, which is an object that knows its call, and so the type of each.

use quad_ir::abi::system_v::{self, va_list};
use quad_ir::{Passing, Signature};

use super::{Cpu, Site};
use crate::bytecode::frame::{self, Class};
use crate::bytecode::{Inst, Pc, width};
use crate::memory::objects::Origin;
use crate::memory::{Datum, Intent, Owner, Pointer};
use crate::report::{Attempt, Kind, Report, describe};

/// Where each argument starts in the area, and where it ends.
fn places(passings: &[Passing]) -> impl Iterator<Item = (u64, u64)> {
    passings.iter().scan(0_u64, |end, passing| {
        let (size, align) = system_v::stack_extent(passing);
        let start = end.next_multiple_of(align.min(frame::ALIGN).into());
        *end = start + u64::from(size);
        Some((start, *end))
    })
}

pub(super) fn area_size(passings: &[Passing]) -> u64 {
    places(passings)
        .last()
        .map_or(0, |(_, end)| end)
        .next_multiple_of(frame::ALIGN.into())
}

/// The arguments that a `va_list` has not come to yet.
pub struct Remaining {
    pub passings: &'static [Passing],
    pub values: super::Arguments,
    pub call: Pc,
}

impl Cpu {
    /// Fills in the area above the frame at `bp`, and the `va_list` for it in that frame.
    pub(super) fn pass_variable_arguments(
        &mut self,
        bp: u64,
        defined: &Signature,
        call: &Signature,
        arguments: &[Datum],
    ) {
        let (fixed, area) = (
            defined.params.len().min(arguments.len()),
            bp + u64::from(frame::linkage_size(defined)),
        );
        let list = frame::parameters(defined)
            .last()
            .map_or(0, |list| frame::address(bp, list.offset));
        let (passings, values, mut size) = (&call.params[fixed..], &arguments[fixed..], 0);
        for ((passing, &value), (start, end)) in passings.iter().zip(values).zip(places(passings)) {
            self.memory.fill(area + start, 0, end - start);
            self.pass(area + start, passing, value);
            size = end;
        }
        let (pc, stack) = (self.thread.pc, self.thread.stack);
        let origin = self
            .memory
            .objects
            .intern(Origin::Arguments(pc, fixed as u32));
        let area = self
            .memory
            .push_object(stack, bp, area, size, origin, false)
            .pointer();
        self.write_list(
            list,
            [va_list::INTEGERS_END, va_list::VECTORS_END],
            area,
            Pointer::plain(0),
        );
    }

    pub(super) fn write_list(
        &mut self,
        list: u64,
        [integers, vectors]: [u32; 2],
        overflow: Pointer,
        saved: Pointer,
    ) {
        self.memory.write(
            list + va_list::INTEGER_OFFSET as u64,
            4,
            u64::from(integers).into(),
        );
        self.memory.write(
            list + va_list::VECTOR_OFFSET as u64,
            4,
            u64::from(vectors).into(),
        );
        self.memory
            .write(list + va_list::OVERFLOW_AREA as u64, 8, overflow.into());
        self.memory
            .write(list + va_list::SAVE_AREA as u64, 8, saved.into());
    }

    /// Gives nothing if the list comes from a library's call.
    pub fn remaining_arguments(&mut self, list: Pointer) -> Option<Remaining> {
        let site = self.check(Attempt::new(list, frame::VA_LIST_SIZE.into(), Intent::Read));
        let next = self
            .read(site.plus(va_list::OVERFLOW_AREA as u64), 8)
            .pointer();
        let Ok(Owner::Object(area)) = self.memory.owner(next) else {
            self.check(Attempt::new(next, 0, Intent::Read));
            return None;
        };
        let Origin::Arguments(call, fixed) = self.memory.objects.origin(area.origin()) else {
            return None;
        };
        let Inst::Call(inst) = &self.image.body(call.function).insts[call.index as usize] else {
            return None;
        };
        // A function that the VM itself calls has some other instruction behind it.
        let fills_area =
            |rest: &&[Passing]| places(rest).last().map_or(0, |(_, end)| end) == area.size;
        let passings = inst
            .signature
            .params
            .get(fixed as usize..)
            .filter(fills_area)?;
        let taken = places(passings)
            .take_while(|&(_, end)| area.start + end <= next.address)
            .count();
        let value = |(passing, (start, _)): (&Passing, (u64, u64))| match passing {
            Passing::Scalar(ty) => self.memory.read(area.start + start, width(*ty)),
            _ => (area.start + start).into(),
        };
        Some(Remaining {
            values: passings
                .iter()
                .zip(places(passings))
                .skip(taken)
                .map(value)
                .collect(),
            passings: &passings[taken..],
            call,
        })
    }

    fn check_next_argument(&mut self, list: Pointer, wanted: &Passing) {
        let Some(Remaining { passings, call, .. }) = self.remaining_arguments(list) else {
            return;
        };
        let is_integer = |passing: &Passing| matches!(Class::of(passing), Class::Scalar(ty) if ty.is_integer() && ty.size() <= 8);
        let problem = match passings.iter().find(|passing| frame::size_of(passing) > 0) {
            _ if frame::size_of(wanted) == 0 => return,
            Some(given) if Class::of(given) == Class::of(wanted) => return,
            // Reading the low half of a word works on every processor that Quad knows, and much code relies on it.
            Some(given)
                if is_integer(given)
                    && is_integer(wanted)
                    && frame::size_of(wanted) < frame::size_of(given) =>
            {
                return;
            }
            Some(given) => format!("the next argument is {}", describe(given)),
            None => "the call has no more arguments".into(),
        };
        let (message, place) = (
            format!("'va_arg' reads {}, but {problem}", describe(wanted)),
            self.image.place_of(call),
        );
        self.raise(Report::fault(Kind::BadCall, message).with_note(place, "the call is here"));
    }

    /// `va_arg`, as section 3.5.7 of the ABI has it.
    pub(super) fn next_argument(&mut self, list: Pointer, passing: &Passing, to: u64) {
        self.check_next_argument(list, passing);
        let site = self.check(Attempt::new(
            list,
            frame::VA_LIST_SIZE.into(),
            Intent::Write,
        ));
        let field = |offset: i32| site.plus(offset as u64);
        let destination = Site::ours(to);
        let mut used = [va_list::INTEGER_OFFSET, va_list::VECTOR_OFFSET]
            .map(|offset| self.read(field(offset), 4).bits as u32);
        if let Some(pieces) = system_v::argument_pieces(passing)
            && used[0] + 8 * u32::from(pieces.counts().0) <= va_list::INTEGERS_END
            && used[1] + 16 * u32::from(pieces.counts().1) <= va_list::VECTORS_END
        {
            let saved = self.read(field(va_list::SAVE_AREA), 8).pointer();
            for piece in pieces.iter() {
                let (which, offset, step) = if piece.is_integer() {
                    (0, va_list::INTEGER_OFFSET, 8)
                } else {
                    (1, va_list::VECTOR_OFFSET, 16)
                };
                let from = self.check(Attempt::new(
                    saved.plus(used[which].into()),
                    piece.size.into(),
                    Intent::Read,
                ));
                self.transfer(
                    destination.plus(piece.offset.into()),
                    from,
                    piece.size.into(),
                );
                used[which] += step;
                self.write(field(offset), 4, u64::from(used[which]).into());
            }
            return;
        }
        let (next, (room, align)) = (
            self.read(field(va_list::OVERFLOW_AREA), 8).pointer(),
            system_v::stack_extent(passing),
        );
        let is_ours = self.memory.is_ours(next.address);
        let align = if is_ours {
            align.min(frame::ALIGN)
        } else {
            align
        };
        let next = Pointer {
            address: next.address.next_multiple_of(align.into()),
            ..next
        };
        let size = frame::size_of(passing).into();
        let from = match is_ours && self.process.allows(Kind::BadCall) {
            true => Site::ours(next.address),
            false => self.check(Attempt::new(next, size, Intent::Read)),
        };
        self.transfer(destination, from, size);
        self.write(
            field(va_list::OVERFLOW_AREA),
            8,
            next.plus(room.into()).into(),
        );
    }
}
