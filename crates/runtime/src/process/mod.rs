//! The runtime proper: the part that lives in the checked process.
//!
//! Each executable and shared library carries a copy of this code, with its symbols hidden. They all share one
//! [`State`](state::State), at a fixed address, which the first to start sets up.
//!
//! # Safety
//!
//! Every `unsafe fn` here asks the same of its caller: the runtime has started, and each address is one that checked code
//! has passed for that purpose, or that has passed a check.
#![allow(unsafe_op_in_unsafe_fn)]

mod access;
mod annotations;
mod arithmetic;
mod calls;
mod definedness;
mod heap;
mod library;
mod machine;
mod members;
mod objects;
mod options;
mod overflow;
mod report;
mod shadow;
mod signals;
mod start;
mod state;
mod system;
mod threads;
mod units;

use quad_fault::Check;

use self::objects::Pointer;
use crate::interface::{Frame, NO_SHADOWS, Site, Task, Unit};

#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_register(unit: &'static Unit) {
    start::ensure();
    start::read_options();
    units::register(unit);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_unregister(unit: &'static Unit) {
    // An executable's tables stay, for the reports of leaks.
    if !start::is_executable() {
        units::unregister(unit);
    }
}

type Handler = unsafe extern "C" fn(&'static Site, u64, u64, u64, u64, u64) -> u64;

/// Does what `site` says. [`Task`] tells what the arguments are.
#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_perform(
    site: &'static Site,
    a: u64,
    b: u64,
    c: u64,
    d: u64,
    e: u64,
) -> u64 {
    // The tasks of a right program each get a function, so that none pays for saving the registers that another needs.
    macro_rules! apart {
        ($($task:ident)*) => {
            match site.task {
                $(Task::$task => perform_one::<{ Task::$task as u8 }> as Handler,)*
                _ => perform_any,
            }
        };
    }
    let handler = apart! {
        Access AfterCall Allocate Call CopyShadows Decode Encode EndMembers Enter Identify IdentifyInteger Narrow NextInList
        Release Set StartList Unset Widen
    };
    handler(site, a, b, c, d, e)
}

#[inline(never)]
unsafe extern "C" fn perform_one<const TASK: u8>(
    site: &'static Site,
    a: u64,
    b: u64,
    c: u64,
    d: u64,
    e: u64,
) -> u64 {
    perform(
        core::mem::transmute::<u8, Task>(TASK),
        site,
        [a, b, c, d, e],
    )
}

#[inline(never)]
unsafe extern "C" fn perform_any(
    site: &'static Site,
    a: u64,
    b: u64,
    c: u64,
    d: u64,
    e: u64,
) -> u64 {
    perform(site.task, site, [a, b, c, d, e])
}

#[inline(always)]
unsafe fn perform(task: Task, site: &'static Site, [a, b, c, d, e]: [u64; 5]) -> u64 {
    match task {
        Task::IdentifyInteger => return objects::guess_weakly(a),
        Task::IdentifyGlobal => return units::identify(a, b),
        Task::Identify => return objects::identify(a, b),
        Task::IdentifyThreadLocal => return objects::identify_thread_local(a, site),
        Task::MaskOfPointer => return u64::from(definedness::blame_pointer(a)).wrapping_neg(),
        Task::Narrow => return members::narrow(Pointer::new(b, a), site),
        Task::Widen => return members::widen(a),
        Task::Allocate => return objects::allocate_local(a, b, site),
        Task::Decode => return definedness::decode(a, site.a.into()),
        Task::Encode => return definedness::encode(a, site.a.into(), b),
        Task::Enter => return calls::enter(site, a, [b, c, d, e]) as u64,
        Task::NextInList => return calls::next_in_list(site, a),
        Task::ClientRequest => return annotations::client_request(a, b),

        Task::Place => {}
        Task::Access => access::recheck(site, Pointer::new(a, b), c),
        Task::OutsideMember => access::outside_member(site, Pointer::new(a, c), b),
        Task::OutsideVariable => access::outside_variable(site, a as i64),
        Task::Misaligned => access::misaligned(site, a),
        Task::Null => access::null(site),
        Task::Apart => access::apart(site, [Pointer::new(a, b), Pointer::new(c, d)]),
        Task::Overlap if a == b => {}
        Task::Overlap => access::overlap(site, "memcpy", [(a, site.a.into()), (b, site.a.into())]),
        Task::EndMembers => members::end(a as u32),
        Task::Release => objects::release_locals(a, b),
        Task::Blame => definedness::blame(site, a),
        Task::Undefined => definedness::complain(site, &site.detail().as_str()),
        Task::UndefinedComparison => definedness::check_comparison(site, a, b, c),
        Task::UndefinedPointer => {
            definedness::complain_of_pointer(site, a, &site.detail().as_str());
        }
        Task::Unset => definedness::unset_variable(site, a, b),
        Task::Set => shadow::define(a, b),
        Task::CopyShadows if b == NO_SHADOWS => shadow::define(a, c),
        Task::CopyShadows => shadow::copy(a, b, c),
        Task::Arithmetic => arithmetic::integers(site, [a, b, c, d, e]),
        Task::FloatCast => arithmetic::conversion(site, a, b),
        Task::Reserve => overflow::check_room(site, a),
        Task::Violation => arithmetic::violation(site, a, b as i64),
        Task::Unreachable => {
            let problem = quad_fault::words::violation(Check::Unreachable, 0);
            let message = format_args!("{problem}");
            report::fault(Check::Unreachable, Some(site), message, |_| {});
            report::stop(None);
        }
        Task::OutOfSteps => report::out_of_steps(site),
        Task::NoResult => calls::no_result(site, a as *const Frame),
        Task::Call => library::before(site, a as *mut Frame, b),
        Task::AfterCall => library::after(site, a as *mut Frame, b),
        Task::Believe => _ = library::believe(a),
        Task::StartList => calls::start_list(site, a, b as *const Frame),
        Task::EndMain => state::get().has_main_returned |= (*(a as *const Frame)).site.is_null(),
    }
    0
}

#[cfg(standalone)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    system::give_up("Quad's checks have failed; this is a bug in Quad")
}
