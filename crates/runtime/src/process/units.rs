//! The checked files that are loaded, and the objects that last: their globals, and the program's own mappings.

use core::sync::atomic::{AtomicU32, Ordering};

use super::objects::{self, BLOCKS, Object, STATICS};
use super::system::Lock;
use super::{machine, shadow, state};
use crate::interface::{ORIGIN_MASK, READ_ONLY, Site, Storage, Task, UNKNOWN, Unit, Variable};

const MOST_UNITS: usize = 1 << 16;
const BUCKETS: usize = 1 << 21;
const PROBES: usize = 64;
const REMEMBERED_VARIABLES: usize = 256;
/// The first entries are for `argv` and for mappings. A program with more has the others unchecked.
const MOST_MAPPINGS: u32 = 256;

#[derive(Clone, Copy)]
struct Loaded {
    unit: Option<&'static Unit>,
    /// The entry of its first global, or zero if there was no room.
    first_entry: u32,
}

pub struct Units {
    pub lock: Lock,
    count: usize,
    entries_used: u32,
    variables: [Option<&'static Variable>; REMEMBERED_VARIABLES],
    loaded: [Loaded; MOST_UNITS],
    /// The entries of globals, in a hash table by their addresses.
    by_start: [AtomicU32; BUCKETS],
}

unsafe fn all() -> impl Iterator<Item = (&'static Unit, u32)> {
    let units = &state::get().units;
    units.loaded[..units.count]
        .iter()
        .filter_map(|loaded| Some((loaded.unit?, loaded.first_entry)))
}

/// The entry, address and description of each global of a unit.
unsafe fn globals(
    unit: &'static Unit,
    first_entry: u32,
) -> impl Iterator<Item = (u32, u64, &'static Variable)> {
    let variables = if first_entry == 0 {
        &[]
    } else {
        unit.contents.globals.items()
    };
    variables
        .iter()
        .enumerate()
        .filter_map(move |(position, variable)| {
            let variable = variable.get()?;
            let flag = if variable.storage == Storage::Static {
                0
            } else {
                READ_ONLY as u32
            };
            let address = *unit.addresses.as_ptr().add(position) as u64;
            Some((first_entry + 16 * position as u32 + flag, address, variable))
        })
}

unsafe fn buckets(start: u64) -> impl Iterator<Item = &'static AtomicU32> {
    let table = &state::get().units.by_start;
    (0..PROBES).map(move |probe| &table[((start >> 2) as usize + probe) % BUCKETS])
}

pub unsafe fn register(unit: &'static Unit) {
    let units = &mut state::get().units;
    let control = state::control();
    control.checks = control.checks | unit.contents.checks();
    let count = unit.contents.globals.items().len();

    units.lock.acquire();
    let mut first_entry = STATICS + 16 * (MOST_MAPPINGS + units.entries_used);
    if units.count == MOST_UNITS || u64::from(first_entry) + 16 * count as u64 > BLOCKS.into() {
        first_entry = 0;
    } else {
        units.entries_used += count as u32;
        units.loaded[units.count] = Loaded {
            unit: Some(unit),
            first_entry,
        };
        units.count += 1;
    }
    for (index, address, variable) in globals(unit, first_entry) {
        add_global(index, address, variable);
    }
    units.lock.release();

    let pairs = unit.addresses.as_ptr().add(count).cast::<[u64; 2]>();
    for &[home, target] in core::slice::from_raw_parts(pairs, unit.pointer_count) {
        let identity = starting_at(target).map_or(UNKNOWN, |object| object.identity);
        shadow::store_identity(home, (home as *const u64).read_unaligned(), identity);
    }
}

unsafe fn add_global(index: u32, address: u64, variable: &Variable) {
    if variable.storage == Storage::LargestLocal {
        return;
    }
    let size = u64::from(variable.size);
    // A library that was here before may have left its shadows.
    if !super::start::is_executable() && variable.storage == Storage::Static {
        shadow::define(address, size);
    }
    objects::begin(index, address, size, variable.origin);
    for bucket in buckets(address) {
        let other = bucket.load(Ordering::Relaxed);
        if other == 0 || Object::at(other).size == 0 {
            return bucket.store(index, Ordering::Release);
        }
        // Several files may define a common symbol, which then has the largest of their sizes.
        if Object::at(other).start == address {
            let entry = objects::entry(other);
            entry.limit = size.max(entry.limit);
            return;
        }
    }
}

pub unsafe fn unregister(unit: &'static Unit) {
    let units = &mut state::get().units;
    units.lock.acquire();
    units.variables.fill(None);
    for loaded in &mut units.loaded[..units.count] {
        if loaded
            .unit
            .take_if(|known| core::ptr::eq(*known, unit))
            .is_some()
        {
            for (index, ..) in globals(unit, loaded.first_entry) {
                objects::end(index);
            }
        }
    }
    units.lock.release();
}

pub unsafe fn starting_at(address: u64) -> Option<Object> {
    for bucket in buckets(address) {
        let index = bucket.load(Ordering::Acquire);
        if index == 0 {
            break;
        }
        let object = Object::at(index);
        if object.start == address && object.size != 0 {
            return Some(object);
        }
    }
    None
}

/// The identity of a global, which `cell` then remembers.
pub unsafe fn identify(address: u64, cell: u64) -> u64 {
    let identity = starting_at(address).map_or(UNKNOWN, |object| object.identity);
    *(cell as *mut u64) = identity;
    identity
}

/// The global or mapping that holds `address`. This is slow.
pub unsafe fn around(address: u64) -> Option<Object> {
    let globals =
        all().flat_map(|(unit, first_entry)| globals(unit, first_entry).map(|global| global.0));
    let mut objects = mappings().chain(globals).map(|index| Object::at(index));
    objects.find(|object| object.holds(address, 1))
}

/// If `instruction` is making a huge frame: the largest variable in that.
pub unsafe fn largest_local_of(instruction: u64) -> Option<&'static Variable> {
    const LONGEST_PROLOGUE: u64 = 96;
    let mut globals = all().flat_map(|(unit, first_entry)| globals(unit, first_entry));
    let found = globals.find(|&(_, function, variable)| {
        variable.storage == Storage::LargestLocal
            && instruction.wrapping_sub(function) < LONGEST_PROLOGUE
    });
    found.map(|(.., variable)| variable)
}

/// The variable that has this origin.
pub unsafe fn variable(history: u32) -> Option<&'static Variable> {
    let origin = history & ORIGIN_MASK;
    let remembered = &mut state::get().units.variables[origin as usize % REMEMBERED_VARIABLES];
    if let Some(variable) = remembered.filter(|variable| variable.origin == origin) {
        return Some(variable);
    }
    let mut variables = all().flat_map(|(unit, _)| unit.contents.variables.items());
    let found = variables
        .find_map(|variable| variable.get().filter(|variable| variable.origin == origin))?;
    Some(*remembered.insert(found))
}

/// The site of a call, if `site` is one. A frame that a jump has left may hold anything.
pub unsafe fn call_site(site: *const Site) -> Option<&'static Site> {
    let is_inside = |unit: &Unit| {
        let offset = (site as usize).wrapping_sub(core::ptr::from_ref(unit.contents) as usize);
        offset.is_multiple_of(4)
            && offset.saturating_add(size_of::<Site>()) <= unit.contents.size as usize
    };
    let is_call = all().any(|(unit, _)| is_inside(unit))
        && *(&raw const (*site).task).cast::<u8>() == Task::Call as u8;
    is_call.then(|| &*site)
}

/// Makes an object of `argv`, but not of its strings, which programs run on past to change their titles.
pub unsafe fn add_arguments(count: u64, start: u64) {
    state::get().arguments = start;
    objects::begin(STATICS, start, 8 * (count + 1), 0);
}

pub unsafe fn identity_of_arguments(address: u64) -> Option<u64> {
    (address != 0 && address == state::get().arguments).then(|| Object::at(STATICS).identity)
}

pub fn is_arguments(object: Object) -> bool {
    object.index() == STATICS
}

fn mappings() -> impl Iterator<Item = u32> {
    (1..MOST_MAPPINGS).map(|position| STATICS + 16 * position)
}

/// Gives the identity of a new mapping. `was_placed` tells whether the program chose its address.
pub unsafe fn add_mapping(start: u64, size: u64, was_placed: bool, trail: u32) -> u64 {
    let size = size.next_multiple_of(machine::page_size());
    if size <= 1 << 32 {
        shadow::define(start, size);
    }
    // One that is put in or beside another is meant to be a part of it.
    if was_placed {
        end_mappings(start.saturating_sub(1), size + 2);
        return UNKNOWN;
    }
    end_mappings(start, size);
    state::get().units.lock.with(|| {
        let free = mappings().find(|&index| Object::at(index).size == 0);
        free.map_or(UNKNOWN, |index| objects::begin(index, start, size, trail))
    })
}

/// Pointers into the mappings that meet this range lose their identities.
pub unsafe fn end_mappings(start: u64, size: u64) {
    let end = start.saturating_add(size).min(machine::ADDRESS_LIMIT);
    for index in mappings() {
        let mapping = Object::at(index);
        if mapping.size != 0 && mapping.start < end && start < mapping.end() {
            objects::end(index);
        }
    }
}

pub fn is_mapping(object: Object) -> bool {
    (STATICS..STATICS + 16 * MOST_MAPPINGS).contains(&object.index())
}
