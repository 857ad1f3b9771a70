//! Calls that leave checked code: those of functions that have [contracts](crate::contracts), and all others.

mod belief;
mod call;
mod formats;
mod rules;
mod special;
mod streams;
mod strings;

pub use belief::believe;
pub use formats::Snapshot;

use quad_fault::words::Class;

use self::call::Call;
use super::calls::{self, Arguments};
use super::objects::{self, Pointer};
use super::{state, threads};
use crate::contracts::{self, Contract, Gives, Rule, TABLE};
use crate::interface::{Frame, Site, UNKNOWN};

const PLACES: usize = 2048;

/// What the runtime remembers between calls.
pub struct Memory {
    /// A hash table of the contracts' numbers, each with its row.
    contracts: [(u32, u32); PLACES],
    streams: streams::Streams,
    has_own_conversions: bool,
    /// Where `strtok` goes on.
    token: Pointer,
    /// The strings that `putenv` has been given.
    environment: [Pointer; 32],
}

unsafe fn place(number: u32) -> &'static mut (u32, u32) {
    let table = &mut state::get().library.contracts;
    let mut index = (number >> 1) as usize % PLACES;
    while table[index].0 != 0 && table[index].0 != number {
        index = (index + 1) % PLACES;
    }
    &mut table[index]
}

pub unsafe fn start() {
    for (name, row) in contracts::all() {
        let number = contracts::number(name);
        *place(number) = (number, row as u32);
    }
}

#[inline]
unsafe fn contract(site: &Site) -> Option<&'static Contract> {
    let &mut (number, row) = place(site.a);
    (number != 0).then(|| &TABLE[row as usize])
}

pub unsafe fn before(site: &'static Site, frame: *mut Frame, stack_pointer: u64) {
    let Some(contract) = contract(site) else {
        // Afterwards, the library may have moved the pointers that say where it has written.
        return belief::believe_arguments(Arguments::new(site, frame), 0);
    };
    let call = Call::new(site, frame);
    if contract.special != Some(contracts::Special::Exit) {
        call.require_defined_numbers();
    }
    for (index, &rule) in contract
        .rules
        .iter()
        .enumerate()
        .take(call.arguments.classes.len())
    {
        if !matches!(rule, Rule::Value) {
            rules::before(&call, index, rule);
        }
    }
    if let Some(special) = contract.special {
        special::before(&call, special, stack_pointer);
    }
}

/// Does what a checked callee would have, unless the callee was one.
pub unsafe fn after(site: &'static Site, frame: *mut Frame, result: u64) {
    if (*frame).stamp == 0 {
        return;
    }
    // The callee may have switched stacks, or caught a jump.
    state::local().innermost = frame;
    let gives_pointer = calls::signature(site).classes.items()[0] == Class::Pointer;
    let identity = finish(site, frame, result, gives_pointer);
    if gives_pointer {
        (*frame).results[0] = identity;
    }
}

/// Gives the identity of the result.
#[inline]
unsafe fn finish(site: &'static Site, frame: *mut Frame, result: u64, gives_pointer: bool) -> u64 {
    let Some(contract) = contract(site).filter(|_| site.a != 0) else {
        if !site.has(Site::IS_ANNOUNCED) {
            belief::believe_arguments(Arguments::new(site, frame), 0);
        }
        return if gives_pointer {
            objects::guess(result)
        } else {
            0
        };
    };
    let call = Call::new(site, frame);
    let mut has_format = false;
    for (index, &rule) in contract
        .rules
        .iter()
        .enumerate()
        .take(call.arguments.classes.len())
    {
        if !matches!(rule, Rule::Value) {
            has_format |= matches!(rule, Rule::Format | Rule::ScanFormat);
            rules::after(&call, index, rule, result);
        }
    }
    if !has_format {
        belief::believe_arguments(call.arguments, contract.rules.len());
    }
    if let Some(identity) = contract
        .special
        .and_then(|special| special::after(&call, special, result))
    {
        return identity;
    }
    match contract.gives {
        _ if !gives_pointer || result == 0 => 0,
        Gives::Value => objects::guess(result),
        Gives::Into(index) => call.pointer(index).identity,
        Gives::IntoOrNew(index) if call.value(index) != 0 => call.pointer(index).identity,
        Gives::New | Gives::IntoOrNew(_) => new_block(result),
    }
}

/// The identity of a block that the library has just allocated.
unsafe fn new_block(address: u64) -> u64 {
    match objects::at_address(address) {
        objects::Owner::Live(block) => block.identity,
        _ if address == 0 => 0,
        _ => UNKNOWN,
    }
}

/// The identity of the argument that checked code has just given to `pthread_create`.
pub unsafe fn identity_for_new_thread(argument: u64) -> Option<u64> {
    let pointer = core::mem::replace(&mut threads::current().thread_argument, Pointer::new(0, 0));
    (pointer.address == argument).then_some(pointer.identity)
}
