//! What happens when the stack is full.

use core::fmt::{self, Display};

use quad_fault::Check;

use super::{machine, report, state, system, units};
use crate::interface::Site;

fn is_main_thread() -> bool {
    system::thread_id() == system::process_id()
}

unsafe fn full() -> impl Display {
    let size = state::get().original_stack_limit >> 10;
    fmt::from_fn(move |out| match is_main_thread() {
        true => write!(out, "the stack of {size} KB is full"),
        false => write!(out, "the stack of this thread is full"),
    })
}

/// Reports an array that the main stack has no room for. Anywhere else, the end of the stack is found by touching it.
pub unsafe fn check_room(site: &'static Site, size: u64) {
    let [limit, _] = system::stack_limits();
    let used = state::get()
        .arguments
        .wrapping_sub(machine::stack_pointer());
    if size > limit && used < limit || size > 1 << 46 {
        let message = format_args!("{}: this array takes {size} bytes", full());
        report::fault(Check::StackOverflow, Some(site), message, |notes| {
            notes.help(format_args!("allocate it with 'malloc'"));
        });
    }
}

/// Reports that `instruction` has touched the end of the stack.
pub unsafe fn explain(instruction: u64) {
    if let Some(variable) = units::largest_local_of(instruction) {
        let name = variable.name.as_str();
        let message = format_args!(
            "{}: '{}' takes {} bytes",
            full(),
            variable.declaration.as_str(),
            variable.size
        );
        let help = format_args!("make '{name}' static, or allocate it with 'malloc'");
        return report::crash(
            Check::StackOverflow,
            variable.site.get(),
            message,
            Some(help),
        );
    }
    report::crash(Check::StackOverflow, None, format_args!("{}", full()), None);
}

/// Checked frames are larger than others, so the main stack gets that much more room. Tells whether it has.
pub unsafe fn grow_stack() -> bool {
    const MORE_PER_FRAME: u64 = 1024;
    const MOST_GROWTH: u64 = 8;
    let original = state::get().original_stack_limit;
    let [current, hard] = system::stack_limits();
    if !is_main_thread() || current < original {
        return false;
    }
    let frames = report::stack::frames_from(state::local().innermost).count() as u64;
    let deserved = original.saturating_add(frames * MORE_PER_FRAME);
    let wanted = deserved.min(original.saturating_mul(MOST_GROWTH)).min(hard);
    wanted > current.saturating_add(1 << 16) && system::set_stack_limits([wanted, hard])
}
