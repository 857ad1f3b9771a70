//! Finds the blocks that nothing points to, by the marking half of a conservative garbage collector.
//!
//! Any word in writable memory outside the heap may be a pointer, whatever its top sixteen bits are, and keeps the block
//! that it points into. If blocks remain, a second round also looks at words that are not aligned.

use core::ops::Range;
use core::sync::atomic::Ordering;

use quad_fault::words::counted;
use quad_fault::{Check, FAULT_STATUS};

use super::{KEPT, trails};
use crate::process::objects::{self, LIVE, Object};
use crate::process::report::{self, describe};
use crate::process::start::region_set;
use crate::process::state::{self, CONTROL, STATE, State};
use crate::process::system::{self, PAGE, Path};
use crate::process::{heap, machine, threads};

/// In a block's history.
const MARKED: u32 = 1 << 25;

pub unsafe fn check_at_exit() {
    let options = &state::get().options;
    if state::control().checks.has(Check::Leak)
        && !options.ignores_leaks
        && check()
        && options.leaks_fail
    {
        report::stop(Some(options.exit_status.unwrap_or(FAULT_STATUS)));
    }
}

/// Reports what has leaked so far, and tells whether anything has.
pub unsafe fn check() -> bool {
    // Another thread may have the only pointer to a block in a register.
    let has_other_threads = state::get().threads.running.load(Ordering::Acquire) > 0;
    if has_other_threads || unmarked().next().is_none() {
        return false;
    }
    let count = u64::from(state::get().heap.entries_used);
    let size = (4 * count)
        .max(size_of::<Total>() as u64 * (1 << trails::BITS))
        .next_multiple_of(PAGE);
    let Some(scratch) = system::map_anywhere(size) else {
        return false;
    };
    let mut marker = Marker {
        pending: scratch as *mut u32,
        count: 0,
        step: 8,
        scratch: scratch..scratch + size,
    };
    let mut has_leaks = marker.mark() && unmarked().next().is_some();
    if has_leaks {
        marker.step = 1;
        has_leaks = marker.mark() && unmarked().next().is_some();
    }
    if has_leaks {
        system::discard(scratch, size);
        has_leaks = report_leaks(core::slice::from_raw_parts_mut(
            scratch as *mut Total,
            1 << trails::BITS,
        ));
    }
    system::unmap(scratch, size);
    has_leaks
}

unsafe fn live_blocks() -> impl Iterator<Item = Object> {
    heap::entries()
        .filter(|&index| objects::entry(index).history & LIVE != 0)
        .map(|index| Object::at(index))
}

/// Only blocks that checked code has asked for count.
unsafe fn unmarked() -> impl Iterator<Item = Object> {
    live_blocks()
        .filter(|block| block.history & (MARKED | KEPT) == 0 && block.history & trails::MASK != 0)
}

struct Marker {
    /// The entries of blocks that are marked and not yet searched.
    pending: *mut u32,
    count: usize,
    /// The distance between the words that are looked at.
    step: usize,
    scratch: Range<u64>,
}

impl Marker {
    /// Tells whether all memory could be searched.
    unsafe fn mark(&mut self) -> bool {
        for block in live_blocks() {
            objects::entry(block.index()).history &= !MARKED;
            if block.history & KEPT != 0 || block.history & trails::MASK == 0 {
                self.reach(block.start);
            }
        }
        let Some(maps) = Path::of(&[b"/proc/self/maps"]).open_to_read() else {
            return false;
        };
        let mut is_complete = true;
        maps.0.for_each_line(|line| {
            if let Some((start, end)) = writable_range(line) {
                is_complete &= self.search_mapping(start, end);
            }
            is_complete
        });
        while self.count > 0 {
            self.count -= 1;
            let block = Object::at(*self.pending.add(self.count));
            self.search(core::slice::from_raw_parts(
                block.start as *const u8,
                block.size as usize,
            ));
        }
        is_complete
    }

    unsafe fn search_mapping(&mut self, mut start: u64, end: u64) -> bool {
        /// In a larger mapping, only the pages that are in memory are searched.
        const LARGEST_SEARCHED_WHOLE: u64 = 1 << 20;
        let state = state::get();
        let is_own = state.shadows & region_set(start) != 0
            || region_set(start) == region_set(state::control().heap_start)
            || (CONTROL..STATE + size_of::<State>() as u64).contains(&start);
        if is_own {
            return true;
        }
        let stack_pointer = machine::stack_pointer();
        if (start..end).contains(&stack_pointer) {
            if state.has_main_returned {
                return true;
            }
            start = stack_pointer & !(PAGE - 1);
        }
        let is_sparse = end - start > LARGEST_SEARCHED_WHOLE;
        let mut is_resident = [1; 256];
        let mut buffer = [0; PAGE as usize + 7];
        while start < end {
            let pages = &mut is_resident[..((end - start) / PAGE).min(256) as usize];
            if is_sparse && !system::residence(start, pages) {
                return false;
            }
            for flag in pages {
                // The kernel joins neighbouring mappings, so the runtime's may be anywhere in this one.
                let is_own = self.scratch.contains(&start) || threads::has_record_at(start);
                if *flag & 1 != 0 && !is_own {
                    let bytes = system::read_memory(start, &mut buffer);
                    // A page of a file past its end cannot be read, but the stack can, unless the call is forbidden.
                    if bytes.is_empty() && (start..end).contains(&stack_pointer) {
                        return false;
                    }
                    self.search(bytes);
                }
                start += PAGE;
            }
        }
        true
    }

    unsafe fn search(&mut self, bytes: &[u8]) {
        for word in bytes.array_windows::<8>().step_by(self.step) {
            self.reach(u64::from_le_bytes(*word) & ((1 << 48) - 1));
        }
    }

    #[inline]
    unsafe fn reach(&mut self, address: u64) {
        if !heap::contains(address) {
            return;
        }
        let Some(index) = heap::index_at(address) else {
            return;
        };
        let entry = objects::entry(index);
        if entry.history & (LIVE | MARKED) == LIVE {
            entry.history |= MARKED;
            *self.pending.add(self.count) = index;
            self.count += 1;
        }
    }
}

/// The addresses in a line of `/proc/self/maps`, if they can be read and written.
fn writable_range(line: &[u8]) -> Option<(u64, u64)> {
    let mut fields = line.split(|&byte| byte == b' ');
    let (start, end) = core::str::from_utf8(fields.next()?).ok()?.split_once('-')?;
    if !fields.next()?.starts_with(b"rw") {
        return None;
    }
    Some((
        u64::from_str_radix(start, 16).ok()?,
        u64::from_str_radix(end, 16).ok()?,
    ))
}

#[derive(Clone, Copy)]
struct Total {
    trail: u32,
    blocks: u64,
    bytes: u64,
}

/// One report for each trail, the worst first. Tells whether any was made.
unsafe fn report_leaks(totals: &mut [Total]) -> bool {
    let mut count = 0;
    for block in unmarked() {
        let trail = block.history & trails::MASK;
        let position = totals[..count]
            .iter()
            .rposition(|total| total.trail == trail)
            .unwrap_or(count);
        count = count.max(position + 1);
        totals[position].trail = trail;
        totals[position].blocks += 1;
        totals[position].bytes += block.size;
    }
    let mut has_reported = false;
    while let Some(worst) =
        (0..count).max_by_key(|&position| (totals[position].bytes, count - position))
    {
        let total = totals[worst];
        totals.copy_within(worst + 1..count, worst);
        count -= 1;
        let message = format_args!(
            "{} in {} never freed, allocated here{}",
            counted(total.bytes, "byte"),
            counted(total.blocks, "block"),
            describe::callers(total.trail),
        );
        has_reported |= report::leak(total.trail, message);
    }
    has_reported
}
