//! Decides whether bytes are really undefined, and remembers where the latest undefined value came from.
//!
//! Unchecked code writes memory without telling the shadow. But the shadow of an undefined byte repeats the byte, so such a
//! write leaves a difference. One difference in a granule is taken as proof that all of it has been written, since the
//! other bytes may have got their old values by chance.

use core::fmt::Display;

use quad_fault::Check;

use super::report::{self, describe};
use super::{heap, objects, shadow, threads, units};
use crate::interface::{GRANULE, Relation, Site, VARIABLE_ORIGIN, Variable};

/// The top bit of each byte, which in the shadow says that the whole byte is undefined.
const TOPS: u64 = 0x8080_8080_8080_8080;
const REMEMBERED_STORES: usize = 64;

/// Where an undefined value was read from.
#[derive(Clone, Copy)]
pub struct Source {
    /// Zero for a variable that is not in memory.
    address: u64,
    variable: Option<&'static Variable>,
    offset: u32,
    /// Four bytes of what was read, which name its origin if they are still a pattern.
    sample: u32,
}

pub struct Culprit {
    latest: Source,
    /// The places that undefined results have lately been stored in, each with its own culprit.
    stores: [(u64, Source); REMEMBERED_STORES],
}

/// All the bits of the bytes whose top bit is set.
fn marked_bytes(word: u64) -> u64 {
    ((word & TOPS) >> 7) * 0xff
}

/// Reads 1, 2, 4 or 8 bytes.
unsafe fn read(at: *const u8, size: u64) -> u64 {
    match size {
        1 => at.read().into(),
        2 => at.cast::<u16>().read_unaligned().into(),
        4 => at.cast::<u32>().read_unaligned().into(),
        _ => at.cast::<u64>().read_unaligned(),
    }
}

/// Whether unchecked code has written in the granule of `address`. If so, all of it becomes defined.
#[inline]
unsafe fn is_overwritten(address: u64) -> bool {
    let start = address & !u64::from(GRANULE - 1);
    let data = (start as *const [u64; 2]).read_volatile();
    let shadow = shadow::definedness(start).cast::<[u64; 2]>();
    let marks = shadow.read_volatile();
    let changes = |half: usize| ((data[half] | TOPS) ^ marks[half]) & marked_bytes(marks[half]);
    let differs = changes(0) | changes(1) != 0;
    if differs {
        shadow.write([0; 2]);
    }
    differs
}

fn place_in_stores(address: u64) -> usize {
    (address >> 2) as usize % REMEMBERED_STORES
}

/// Makes the undefined byte at `address` the culprit.
pub unsafe fn blame_byte(address: u64) {
    let culprit = &mut threads::current().culprit;
    let (stored_at, source) = culprit.stores[place_in_stores(address)];
    culprit.latest = if stored_at == address {
        source
    } else {
        Source {
            address,
            variable: None,
            offset: 0,
            sample: shadow::definedness(address & !3).cast::<u32>().read(),
        }
    };
}

/// The mask of the undefined bits in 1, 2, 4 or 8 bytes.
pub unsafe fn decode(address: u64, size: u64) -> u64 {
    let last = address + size - 1;
    is_overwritten(address);
    if last / 16 != address / 16 {
        is_overwritten(last);
    }
    let marks = read(shadow::definedness(address), size);
    let mask = marks | marked_bytes(marks);
    if mask != 0 {
        blame_byte(address + u64::from(mask.trailing_zeros() / 8));
    }
    mask
}

/// The shadow for bytes that have just been stored with this mask.
pub unsafe fn encode(address: u64, size: u64, mask: u64) -> u64 {
    // Adding one to a byte's low seven bits carries into the top one if they are all set.
    let whole = marked_bytes(mask & ((mask & !TOPS) + (TOPS >> 7)));
    let values = read(address as *const u8, size);
    let marks = (values | TOPS) & whole | mask & !TOPS & !whole;
    let culprit = &mut threads::current().culprit;
    let first = address + u64::from(mask.trailing_zeros() / 8);
    culprit.stores[place_in_stores(first)] = (first, culprit.latest);
    marks
}

/// The address of the first byte in the range that has undefined bits.
#[inline]
pub unsafe fn first_undefined(mut address: u64, size: u64) -> Option<u64> {
    if !shadow::tracks_definedness() {
        return None;
    }
    let end = address + size;
    loop {
        address += shadow::first_nonzero(shadow::definedness(address), end - address)?;
        if !is_overwritten(address) {
            return Some(address);
        }
    }
}

pub unsafe fn blame(site: &Site, value: u64) {
    threads::current().culprit.latest = Source {
        address: 0,
        variable: site.detail::<Variable>().get(),
        offset: site.a,
        sample: value as u32,
    };
}

pub unsafe fn unset_variable(site: &Site, address: u64, size: u64) {
    let origin = site
        .detail::<Variable>()
        .get()
        .map_or(0, |variable| variable.origin);
    shadow::unset(address, size, origin);
}

/// The origin that four bytes name, if they are a pattern.
unsafe fn origin_in(sample: u32) -> Option<u32> {
    if sample & 0x8080_8080 != 0x8080_8080 {
        return None;
    }
    let origin = sample & 0x7f
        | (sample >> 1) & 0x3f80
        | (sample >> 2) & 0x1f_c000
        | (sample >> 3) & 0xfe0_0000;
    let origin = origin ^ crate::interface::ORIGIN_DISGUISE;
    let exists = if origin & VARIABLE_ORIGIN != 0 {
        units::variable(origin).is_some()
    } else {
        heap::trails::exists(origin)
    };
    exists.then_some(origin)
}

/// Whether a pointer was made from fresh memory. Arithmetic may have moved it a little.
pub unsafe fn is_pattern(pointer: u64) -> bool {
    let high = (pointer >> 32) as u32;
    let distance = (pointer as u32).wrapping_sub(high) as i32;
    high != u32::MAX && distance.unsigned_abs() < 1 << 20 && origin_in(high).is_some()
}

/// Makes `pointer` the culprit if it is undefined, and tells whether it is.
#[inline]
pub unsafe fn blame_pointer(pointer: u64) -> bool {
    if pointer as i64 >= 0 || !is_pattern(pointer) {
        return false;
    }
    threads::current().culprit.latest = Source {
        address: 0,
        variable: None,
        offset: 0,
        sample: (pointer >> 32) as u32,
    };
    true
}

/// Reports that `subject` depends on `pointer`, if that is undefined, and tells whether it is.
#[inline]
pub unsafe fn complain_of_pointer(
    site: &'static Site,
    pointer: u64,
    subject: &dyn Display,
) -> bool {
    let is_undefined = blame_pointer(pointer);
    if is_undefined {
        complain(site, subject);
    }
    is_undefined
}

/// Reports a comparison, unless it has one outcome whatever the bits in `mask` are.
pub unsafe fn check_comparison(site: &'static Site, left: u64, right: u64, mask: u64) {
    // With their sign bits flipped, signed numbers are in the order of unsigned ones.
    let flip = if site.has(Site::SIGNED) {
        1 << (site.b - 1)
    } else {
        0
    };
    let [left, right] = [left, right].map(|number| (number ^ flip) & !mask);
    let is_decided = match site.a {
        relation if relation == Relation::Equality as u32 => left != right,
        relation if relation == Relation::Less as u32 => {
            left | mask < right || left >= right | mask
        }
        _ => left > right | mask || left | mask <= right,
    };
    if !is_decided {
        complain(site, &site.detail().as_str());
    }
}

/// Reports that `subject` depends on the undefined value that was read last.
#[cold]
pub unsafe fn complain(site: &'static Site, subject: &dyn Display) {
    if !report::is_wanted(Check::Uninitialized, Some(site)) {
        return;
    }
    let source = threads::current().culprit.latest;
    let mut holder = source.variable.map(|variable| {
        (
            describe::Thing::of_variable(variable),
            u64::from(source.offset),
        )
    });
    if let Some(object) = objects::search(source.address) {
        holder = Some((
            describe::Thing::of_object(object),
            source.address - object.start,
        ));
    }
    // A value that was only copied still says where it came from.
    let origin = origin_in(source.sample)
        .filter(|&origin| holder.is_none_or(|holder| holder.0.origin != origin));
    let origin = origin.map(|origin| describe::Thing::of_origin(origin));

    let from = core::fmt::from_fn(|out| match (holder, origin) {
        (Some((thing, offset)), None) => write!(out, " from {}", thing.part(offset)),
        (Some((thing, offset)), Some(origin)) => write!(
            out,
            " from {}, by way of {}",
            origin.name(),
            thing.part(offset)
        ),
        (None, Some(origin)) => write!(out, " from {}", origin.name()),
        (None, None) => Ok(()),
    });
    let message = format_args!("{subject} depends on an uninitialized value{from}");
    report::fault(Check::Uninitialized, Some(site), message, |notes| {
        if let Some(thing) = origin.or(holder.map(|holder| holder.0)) {
            thing.add_history(notes, "it");
        }
    });
}
