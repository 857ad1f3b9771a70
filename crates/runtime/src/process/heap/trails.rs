//! The innermost calls that led to an allocation or a `free`, each set of them kept once and known by a number.

use core::sync::atomic::{AtomicUsize, Ordering};

use crate::interface::{Frame, Site};
use crate::process::{state, units};

pub const BITS: u32 = 17;
pub const MASK: u32 = (1 << BITS) - 1;
const DEPTH: usize = 3;
const PROBES: u32 = 8;

/// Innermost first. They are only compared until a report needs them, so they may be anything.
struct Trail([AtomicUsize; DEPTH]);

pub struct Trails([Trail; 1 << BITS]);

/// The trail of the calls in progress, or zero if no checked function is running.
#[inline]
pub unsafe fn current() -> u32 {
    let mut sites = [0; DEPTH];
    let mut frame: *const Frame = state::local().innermost;
    for site in &mut sites {
        *site = (*frame).site as usize;
        let caller = (*frame).caller;
        // One that is not just above may be on a stack that has gone.
        if (caller as usize).wrapping_sub(frame as usize + 1) >= 1 << 20 {
            break;
        }
        frame = caller;
    }
    if sites[0] == 0 {
        return 0;
    }
    number(sites)
        .or_else(|| number([sites[0], 0, 0]))
        .unwrap_or(0)
}

#[inline]
unsafe fn number(sites: [usize; DEPTH]) -> Option<u32> {
    let mixed = sites[0] ^ sites[1] << 7 ^ sites[2] << 14;
    let first = ((mixed as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BITS)) as u32;
    for probe in first..first + PROBES {
        let number = (probe & MASK).max(1);
        let Trail(known) = &state::get().heap.trails.0[number as usize];
        if known
            .iter()
            .zip(sites)
            .all(|(known, site)| known.load(Ordering::Relaxed) == site)
        {
            return Some(number);
        }
        if known[0].load(Ordering::Relaxed) == 0
            && known[0]
                .compare_exchange(0, sites[0], Ordering::Relaxed, Ordering::Relaxed)
                .is_ok()
        {
            known[1].store(sites[1], Ordering::Relaxed);
            known[2].store(sites[2], Ordering::Relaxed);
            return Some(number);
        }
    }
    None
}

pub unsafe fn exists(origin: u32) -> bool {
    origin <= MASK && state::get().heap.trails.0[origin as usize].0[0].load(Ordering::Relaxed) != 0
}

/// The calls of the trail in a block's history, with those that were inlined.
pub unsafe fn sites(history: u32) -> impl Iterator<Item = &'static Site> + Clone {
    let Trail(known) = &state::get().heap.trails.0[(history & MASK) as usize];
    let calls = known
        .iter()
        .map_while(|site| units::call_site(site.load(Ordering::Relaxed) as *const Site));
    calls
        .flat_map(|site| core::iter::successors(Some(site), |site| site.context().inlined_at.get()))
}
