//! Checks a call against its contract, makes it, and notes what it has written.

use quad_ir::{SourceType, Type};
use smallvec::SmallVec;

use super::call::{Answer, LibraryCall};
use super::format::Values;
use super::rules::{Contract, Filled, Gives, Rule, Size};
use super::{heap, print};
use crate::machine::Site;
use crate::memory::{Datum, Intent, Memory, Owner, Pointer};
use crate::report::Kind;

/// How much of a string is checked for a function that mostly stops early. A parser may call it at every byte.
const TEXT_START: u64 = 256;

/// What is left to do after the call.
enum Pending {
    Written(Site, u64, Filled),
    End(Site, Pointer),
}

impl Contract {
    pub(super) fn fulfil(&self, call: &mut LibraryCall) -> Answer {
        let mut pending = SmallVec::new();
        for index in 0..call.arguments.len().max(self.rules.len()) {
            let rule = self.rules.get(index).copied().unwrap_or(self.others);
            before(call, index, rule, &mut pending);
            if matches!(rule, Rule::Format | Rule::FormatList) {
                break;
            }
        }
        let result = call.forward(self.pace)?;
        let number = if call.signature.result_type() == Type::I32 {
            i64::from(result.bits as i32)
        } else {
            result.bits as i64
        };
        pending
            .into_iter()
            .for_each(|pending| after(call, pending, number));
        if call.signature.result_type() == Type::Ptr && !call.cpu.library.closed_streams.is_empty()
        {
            call.cpu
                .library
                .closed_streams
                .remove(&(result.bits as u64));
        }
        let address = result.bits as u64;
        Ok(match self.gives {
            _ if address == 0 || call.signature.result_type() != Type::Ptr => result,
            Gives::IntoOrNew(index) if call.argument(index).bits == 0 => {
                heap::adopt_text(call, address)?.into()
            }
            Gives::Into(index) | Gives::IntoOrNew(index) => Pointer {
                address,
                ..call.argument(index).pointer()
            }
            .into(),
            Gives::Earlier => match call.cpu.memory.owner(Pointer::plain(address)) {
                Ok(Owner::Object(object)) => Pointer {
                    address,
                    ..object.pointer()
                }
                .into(),
                _ => result,
            },
            Gives::Value => call.cpu.memory.guess(address).into(),
        })
    }
}

impl Size {
    fn of(self, call: &mut LibraryCall) -> u64 {
        match self {
            Size::Bytes(bytes) => bytes,
            Size::Argument(index) => call.size(index),
            Size::Product(first, second) => call.size(first).saturating_mul(call.size(second)),
            Size::Times(index, unit) => call.size(index).saturating_mul(unit),
        }
    }
}

fn before(call: &mut LibraryCall, index: usize, rule: Rule, pending: &mut SmallVec<[Pending; 2]>) {
    let pointer = match rule {
        Rule::Value => {
            call.argument(index);
            return;
        }
        Rule::Borrows => return call.hand_over(index, Memory::lend),
        Rule::Shares => return call.hand_over(index, Memory::share),
        _ => call.pointer(index),
    };
    match rule {
        Rule::Value | Rule::Borrows | Rule::Shares => {}
        Rule::Keeps => call.cpu.memory.keep(pointer),
        Rule::Maybe(_) | Rule::End(_) if pointer.address == 0 => {}
        Rule::Maybe(&rule) => before(call, index, rule, pending),
        Rule::Text => _ = call.text(index),
        Rule::TextStart => _ = call.text_at(pointer, TEXT_START, 1),
        Rule::Compared(other) => {
            let other = call.pointer(other);
            check_compared(call, [pointer, other]);
        }
        Rule::TextUpTo(limit) => {
            let limit = call.size(limit);
            call.text_at(pointer, limit, 1);
        }
        Rule::WideText => _ = call.text_at(pointer, u64::MAX, 4),
        Rule::EditsText | Rule::EditsTextStart => {
            let limit = if matches!(rule, Rule::EditsText) {
                u64::MAX
            } else {
                TEXT_START
            };
            let length = call.text_at(pointer, limit, 1).length;
            call.reach(pointer, length, Intent::Write);
        }
        Rule::Reads(size) => {
            let size = size.of(call);
            call.inspect(pointer, size);
        }
        Rule::Consults(size) => {
            let size = size.of(call);
            call.reach(pointer, size, Intent::Read);
        }
        Rule::Emits(size) => {
            let size = size.of(call);
            if !call.reach(pointer, size, Intent::Read).is_foreign()
                && call
                    .cpu
                    .memory
                    .first_undefined(pointer.address, size)
                    .is_some()
                && (call.cpu.memory.read(pointer.address, 1).undefined() == 0xff
                    || is_text(call, pointer))
            {
                call.inspect(pointer, size);
            }
        }
        Rule::Writes(size, filled) => {
            let size = size.of(call);
            pending.push(Pending::Written(
                call.reach(pointer, size, Intent::Write),
                size,
                filled,
            ));
        }
        Rule::Updates(size) => {
            let size = size.of(call);
            let site = call.reach(pointer, size, Intent::Write);
            call.written(site, size);
        }
        Rule::End(source) => pending.push(Pending::End(
            call.reach(pointer, 8, Intent::Write),
            call.pointer(source),
        )),
        Rule::Stream => call.check_stream(pointer, Kind::UseAfterFree),
        Rule::Closes => {
            call.check_stream(pointer, Kind::DoubleFree);
            let pc = call.cpu.thread.pc;
            call.cpu.library.closed_streams.insert(pointer.address, pc);
        }
        Rule::Format => print::check(call, index, Values::Arguments),
        Rule::FormatList => print::check(call, index, Values::List),
    }
}

/// Takes time in proportion to what the two strings have in common, as the comparison itself does.
fn check_compared(call: &mut LibraryCall, pointers: [Pointer; 2]) {
    let mut limit = TEXT_START;
    loop {
        let texts = pointers.map(|pointer| call.text_at(pointer, limit, 1));
        if texts.iter().any(|text| text.length < limit) {
            return;
        }
        let [left, right] = texts.map(|text| call.bytes(text.site, limit));
        if left != right && !left.eq_ignore_ascii_case(&right) {
            return;
        }
        limit *= 8;
    }
}

fn is_text(call: &LibraryCall, pointer: Pointer) -> bool {
    let Ok(Owner::Object(object)) = call.cpu.memory.owner(pointer) else {
        return false;
    };
    let element = call
        .cpu
        .narrator()
        .declared(object)
        .and_then(|declared| declared.ty?.element());
    element.is_some_and(
        |element| matches!(element.kind(), SourceType::Base { name, .. } if name == "char"),
    )
}

fn after(call: &mut LibraryCall, pending: Pending, result: i64) {
    match pending {
        Pending::Written(
            Site {
                owner: Owner::Foreign,
                ..
            },
            ..,
        ) => {}
        Pending::Written(site, size, filled) => {
            let written = match filled {
                Filled::All => size,
                Filled::IfSuccessful if result >= 0 => size,
                Filled::Count => result.max(0) as u64,
                Filled::CountAndZero => (result as u64).saturating_add(1),
                Filled::Items(unit) => (result as u64 + 1).saturating_mul(call.size(unit)) - 1,
                Filled::String if result != 0 => {
                    line_length(call.cpu.memory.bytes(site.pointer.address, size))
                }
                _ => 0,
            };
            call.written(site, written.min(size));
        }
        Pending::End(site, source) => {
            let address = call.cpu.read(site, 8).bits as u64;
            call.cpu
                .write(site, 8, Datum::from(Pointer { address, ..source }));
        }
    }
}

/// With its terminator.
fn line_length(bytes: &[u8]) -> u64 {
    memchr::memchr(0, bytes).map_or(bytes.len(), |end| end + 1) as u64
}
