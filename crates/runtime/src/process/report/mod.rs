//! Reports: whether one is wanted, what goes in it, and what happens afterwards.

pub mod describe;
mod json;
mod output;
pub mod stack;
mod suppressions;
mod text;

use core::fmt::Arguments;
use core::sync::atomic::{AtomicU64, Ordering};

use quad_fault::{Check, FAULT_STATUS, Kind, STEPS_STATUS};

use self::output::Output;
pub use self::output::remember_standard_error;
use self::stack::Stack;
use super::system::{self, Lock, libc};
use super::{heap, signals, state};
use crate::interface::Site;

const REMEMBERED_PLACES: usize = 1 << 13;

pub struct Reports {
    pub lock: Lock,
    /// The places that have had their one report, or whose reports are suppressed.
    seen: [AtomicU64; REMEMBERED_PLACES],
    standard_error: output::StandardError,
    output: Output,
}

/// What a report means for the run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    GoesOn,
    Fault,
    Steps,
    Signal,
}

struct Heading<'a> {
    kind: Option<Kind>,
    site: Option<&'static Site>,
    message: Arguments<'a>,
    ending: Ending,
}

/// Takes the lines that follow a report's heading. The help comes last.
pub struct Notes<'a> {
    output: &'a mut Output,
    is_json: bool,
    count: usize,
    has_help: bool,
}

impl Notes<'_> {
    pub fn add(&mut self, site: &Site, message: Arguments) {
        if self.is_json {
            json::note(self.output, self.count, site, message);
        } else {
            text::entry(self.output, text::Level::Note, Some(site), message);
        }
        self.count += 1;
    }

    pub fn help(&mut self, message: Arguments) {
        if self.is_json {
            json::help(self.output, Some(message));
        } else {
            text::entry(self.output, text::Level::Help, None, message);
        }
        self.has_help = true;
    }
}

pub fn function_name(site: &Site) -> &'static str {
    site.context()
        .function
        .get()
        .map_or("", |function| function.name.as_str())
}

/// The word in `seen` that holds this place, or else a free one.
unsafe fn memory_of(check: Check, site: &Site) -> Option<(&'static AtomicU64, u64)> {
    // One place in the source may have been inlined, or included, many times.
    let file = site.context().file.get().map_or(0, |file| file.hash);
    let key = (u64::from(file) << 32 | u64::from(site.line)).rotate_left(16)
        ^ u64::from(site.column)
        ^ (check as u64 + 1) << 42;
    let first = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize;
    let seen = &state::get().reports.seen;
    let mut words = (first..first + 16).map(|probe| &seen[probe % REMEMBERED_PLACES]);
    let word = words.find(|word| [0, key].contains(&word.load(Ordering::Relaxed)))?;
    Some((word, key))
}

/// Whether a report would be made, so that preparing it is worth the time.
pub unsafe fn is_wanted(check: Check, site: Option<&Site>) -> bool {
    if state::get().options.allowed.has(check) {
        return false;
    }
    let Some(site) = site else {
        return state::control().checks.has(check);
    };
    let is_seen =
        memory_of(check, site).is_some_and(|(word, key)| word.load(Ordering::Relaxed) == key);
    site.context().checks().has(check) && !is_seen
}

unsafe fn goes_on(check: Check, site: Option<&Site>) -> bool {
    let options = &state::get().options;
    let is_compiled_so = site.is_some_and(|site| site.context().recovers().has(check));
    options.recovering.has(check) || is_compiled_so && !options.halting.has(check)
}

/// Reports a fault in the innermost function, unless it is not wanted, and stops the program, unless it is to go on.
#[cold]
pub unsafe fn fault(
    check: Check,
    site: Option<&'static Site>,
    message: Arguments,
    notes: impl FnOnce(&mut Notes),
) {
    let mut notes = Some(notes);
    let stack = Stack::at(site);
    fault_at(check, stack, message, &mut |list| {
        notes.take().map_or((), |notes| notes(list))
    });
}

/// The same for a fault in the `call` of the function that `callee` is in.
#[cold]
pub unsafe fn fault_in_caller(
    check: Check,
    call: &'static Site,
    callee: &Site,
    message: Arguments,
    notes: impl FnOnce(&mut Notes),
) {
    let mut notes = Some(notes);
    let stack = Stack::in_caller(call, callee);
    fault_at(check, stack, message, &mut |list| {
        notes.take().map_or((), |notes| notes(list))
    });
}

unsafe fn fault_at(
    check: Check,
    stack: Stack,
    message: Arguments,
    notes: &mut dyn FnMut(&mut Notes),
) {
    let site = stack.calls().next().map(|call| call.site);
    if !is_wanted(check, site) {
        return;
    }
    let suppression = suppressions::find(check.kind(), stack.calls().map(|call| call.site));
    // One that depends on the callers may not hold the next time.
    if suppression.is_none_or(|depth| depth == 0)
        && let Some((word, key)) = site.and_then(|site| memory_of(check, site))
    {
        word.store(key, Ordering::Relaxed);
    }
    if suppression.is_some() {
        return;
    }
    let ending = if goes_on(check, site) {
        Ending::GoesOn
    } else {
        Ending::Fault
    };
    let heading = Heading {
        kind: Some(check.kind()),
        site: stack.users_site(),
        message,
        ending,
    };
    write(heading, Some(stack), notes);
    if ending == Ending::Fault {
        stop(None);
    }
}

/// Reports a segmentation fault, after which the program cannot go on. It returns if the check is off.
pub unsafe fn crash(
    check: Check,
    site: Option<&'static Site>,
    message: Arguments,
    help: Option<Arguments>,
) {
    if !is_wanted(check, None) {
        return;
    }
    let stack = Stack::at(None);
    let heading = Heading {
        kind: Some(check.kind()),
        site: site.or_else(|| stack.users_site()),
        message,
        ending: Ending::Fault,
    };
    write(heading, Some(stack), &mut |notes| {
        if let Some(help) = help {
            notes.help(help);
        }
    });
    stop(None);
}

pub unsafe fn signal(message: Arguments) {
    let stack = Stack::at(None);
    write(
        Heading {
            kind: None,
            site: stack.users_site(),
            message,
            ending: Ending::Signal,
        },
        Some(stack),
        &mut |_| {},
    );
}

pub unsafe fn out_of_steps(site: &'static Site) -> ! {
    let steps = state::get().options.most_steps;
    let message = format_args!("the program was still running after {steps} steps");
    let stack = Stack::at(Some(site));
    write(
        Heading {
            kind: None,
            site: stack.users_site(),
            message,
            ending: Ending::Steps,
        },
        Some(stack),
        &mut |_| {},
    );
    system::exit(STEPS_STATUS)
}

/// Tells whether the report was made.
pub unsafe fn leak(trail: u32, message: Arguments) -> bool {
    let sites = heap::trails::sites(trail);
    let site = sites.clone().next();
    if site.is_none()
        || !is_wanted(Check::Leak, site)
        || suppressions::find(Kind::Leak, sites).is_some()
    {
        return false;
    }
    write(
        Heading {
            kind: Some(Kind::Leak),
            site,
            message,
            ending: Ending::GoesOn,
        },
        None,
        &mut |_| {},
    );
    true
}

/// Ends the process as the options say.
pub unsafe fn stop(status: Option<u8>) -> ! {
    let options = &state::get().options;
    libc::fcloseall();
    if options.aborts {
        signals::die_of(signals::ABORT);
    }
    system::exit(status.or(options.exit_status).unwrap_or(FAULT_STATUS))
}

/// A debugger can stop here, with the whole stack still in place.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __quad_on_report() {
    core::hint::black_box(());
}

unsafe fn write(heading: Heading, stack: Option<Stack>, add_notes: &mut dyn FnMut(&mut Notes)) {
    let saved_errno = *libc::__errno_location();
    // What the program has printed comes first. After a signal, its streams may be in the middle of something.
    if matches!(heading.ending, Ending::Fault | Ending::Steps) {
        libc::fcloseall();
    }
    let is_json = state::get().options.writes_json;
    let reports = &mut state::get().reports;
    reports.lock.acquire();
    let output = &mut reports.output;
    output.begin();
    if is_json {
        json::heading(output, &heading);
    } else {
        text::heading(output, &heading);
    }
    let mut notes = Notes {
        output,
        is_json,
        count: 0,
        has_help: false,
    };
    add_notes(&mut notes);
    if is_json {
        if !notes.has_help {
            json::help(output, None);
        }
        json::stack(output, stack);
    } else if let Some(stack) = stack {
        text::stack(output, stack);
    }
    output.send();
    // After the last report, other threads wait for the end.
    if matches!(heading.ending, Ending::GoesOn | Ending::Signal) {
        reports.lock.release();
    }
    *libc::__errno_location() = saved_errno;
    __quad_on_report();
}
