//! Calls whose stamps do not match, missing results, and variable arguments.

use core::fmt;

use quad_fault::Check;
use quad_fault::words::{Class, counted};

use super::machine::{LONG_DOUBLE_IS_STACKED, VaList};
use super::objects::Pointer;
use super::{objects, report, shadow, state, threads, units};
use crate::interface::{Frame, MOST_COMPANIONS, Signature, Site, UNKNOWN, WEAK};

/// Frames that stand for unchecked callers. There are a few, in case a signal comes before the callee has read one.
#[repr(C)]
pub struct Substitutes {
    turn: usize,
    frames: [(Frame, [u64; MOST_COMPANIONS]); 4],
}

pub unsafe fn signature(site: &Site) -> &'static Signature {
    site.detail()
        .get()
        .expect("the site of a call has a signature")
}

/// A call as its caller has described it.
#[derive(Clone, Copy)]
pub struct Arguments {
    pub site: &'static Site,
    pub classes: &'static [Class],
    /// The companions, and then the values.
    pub words: *const u64,
}

impl Arguments {
    #[inline]
    pub unsafe fn new(site: &'static Site, frame: *const Frame) -> Arguments {
        let classes = &signature(site).classes.items()[1..];
        Arguments {
            site,
            classes: &classes[..classes.len().min(MOST_COMPANIONS)],
            words: (&raw const (*frame).companions).cast(),
        }
    }

    #[inline]
    pub unsafe fn companion(self, index: usize) -> u64 {
        if index < self.classes.len() {
            *self.words.add(index)
        } else {
            0
        }
    }

    /// Only if the site has values.
    #[inline]
    pub unsafe fn pointer(self, index: usize) -> Pointer {
        let is_pointer = self.classes.get(index) == Some(&Class::Pointer);
        Pointer::new(
            self.value(index),
            if is_pointer {
                self.companion(index)
            } else {
                UNKNOWN
            },
        )
    }

    /// Only if the site has values.
    #[inline]
    pub unsafe fn value(self, index: usize) -> u64 {
        if index < self.classes.len() {
            *self.words.add(self.classes.len() + index)
        } else {
            0
        }
    }
}

/// Gives the frame from which a function takes the companions of its parameters.
pub unsafe fn enter(site: &'static Site, address: u64, pointers: [u64; 4]) -> *mut Frame {
    let own = signature(site);
    let innermost = state::local().innermost;
    let has_frame = site
        .context()
        .function
        .get()
        .is_some_and(|function| function.has_frame != 0);
    let caller = if has_frame {
        (*innermost).caller
    } else {
        innermost
    };
    let hash = (*caller).stamp.wrapping_sub(address);
    if hash < 1 << 24
        && let Some(call) = units::call_site((*caller).site)
        && u64::from(signature(call).hash) == hash
        && agrees(call, site)
    {
        return caller;
    }

    check_comparator(site, address, caller);
    let substitutes = &mut threads::current().substitutes;
    substitutes.turn = (substitutes.turn + 1) % substitutes.frames.len();
    let frame = &raw mut substitutes.frames[substitutes.turn].0;
    let companions = (&raw mut (*frame).companions).cast::<u64>();
    let mut pointers = pointers.into_iter();
    for (index, &class) in own.classes.items()[1..]
        .iter()
        .take(MOST_COMPANIONS)
        .enumerate()
    {
        *companions.add(index) = match class {
            Class::Pointer => pointers
                .next()
                .map_or(UNKNOWN, |pointer| guess_parameter(pointer, caller)),
            Class::Struct => crate::interface::NO_SHADOWS,
            _ => 0,
        };
    }
    frame
}

/// The function at `address`, which `callee` is in, may be the one that the call in progress has told to compare elements.
unsafe fn check_comparator(callee: &'static Site, address: u64, caller: *const Frame) {
    let own = signature(callee);
    if matches!(
        own.classes.items(),
        [Class::Int, Class::Pointer, Class::Pointer]
    ) || (*caller).stamp == 0
    {
        return;
    }
    let Some(call) = units::call_site((*caller).site).filter(|call| call.a != 0) else {
        return;
    };
    let sorter = signature(call).name.as_str();
    let arguments = Arguments::new(call, caller);
    let is_comparator = matches!(sorter, "qsort" | "bsearch")
        && arguments.value(arguments.classes.len().wrapping_sub(1)) == address;
    if is_comparator
        && !own
            .classes
            .items()
            .iter()
            .skip(1)
            .map(|class| class.agrees_with(Class::Pointer))
            .eq([true; 2])
    {
        let name = own.name.as_str();
        let message =
            format_args!("'{name}' does not take the two pointers that '{sorter}' calls it with");
        report::fault_in_caller(Check::BadCall, call, callee, message, |notes| {
            notes.add(callee, format_args!("'{name}' is defined here"));
        });
    }
}

/// An identity for a pointer that unchecked code passes. `caller` is the frame of the latest checked call.
unsafe fn guess_parameter(address: u64, caller: *const Frame) -> u64 {
    if let Some(identity) = units::identity_of_arguments(address) {
        return identity;
    }
    // A library mostly hands a callback what it has been given, as `qsort` does.
    if (*caller).stamp != 0
        && let Some(call) = units::call_site((*caller).site).filter(|call| call.a != 0)
    {
        let arguments = Arguments::new(call, caller);
        for index in 0..arguments.classes.len() {
            let identity = arguments.pointer(index).identity;
            if objects::live(identity).is_some_and(|object| object.holds(address, 1)) {
                return identity;
            }
        }
    }
    objects::guess_weakly(address) | WEAK
}

/// Whether a checked call passes what its callee takes. If not, that is reported.
unsafe fn agrees(call: &'static Site, callee: &'static Site) -> bool {
    let own = signature(callee);
    let name = own.name.as_str();
    let (&result, taken) = own
        .classes
        .items()
        .split_first()
        .expect("there is a result");
    let (&expected, given) = signature(call)
        .classes
        .items()
        .split_first()
        .expect("there is a result");
    let wrong = taken
        .iter()
        .zip(given)
        .position(|(taken, &given)| !taken.agrees_with(given));
    let is_variadic = own.fixed != u32::MAX;
    let has_wrong_count = given.len() < taken.len() || given.len() > taken.len() && !is_variadic;
    // Old programs call a function that returns nothing as if it gave an `int`, and drop the result.
    let is_stacked = LONG_DOUBLE_IS_STACKED && [result, expected].contains(&Class::LongDouble);
    let is_result_harmless = !call.has(Site::USES_RESULT) && !is_stacked;
    let has_wrong_result = !result.agrees_with(expected) && !is_result_harmless;
    if wrong.is_none() && !has_wrong_count && !has_wrong_result {
        // A number's companion is no use to a pointer, but it does no harm.
        return taken
            .iter()
            .zip(given)
            .all(|(&taken, &given)| taken == given || taken == Class::Pointer)
            && (result == expected || is_result_harmless);
    }
    let problem = fmt::from_fn(|out| match wrong {
        Some(index) => write!(
            out,
            "takes {} as argument {}, but is called with {}",
            taken[index],
            index + 1,
            given[index]
        ),
        None if has_wrong_count => write!(
            out,
            "takes {}, but is called with {}",
            counted(taken.len() as u64, "argument"),
            given.len()
        ),
        None => write!(
            out,
            "returns {result}, but is called as if it returned {expected}"
        ),
    });
    report::fault_in_caller(
        Check::BadCall,
        call,
        callee,
        format_args!("'{name}' {problem}"),
        |notes| {
            notes.add(callee, format_args!("'{name}' is defined here"));
        },
    );
    false
}

pub unsafe fn no_result(site: &'static Site, caller: *const Frame) {
    let Some(call) = (*caller)
        .site
        .as_ref()
        .filter(|call| call.has(Site::USES_RESULT))
    else {
        return;
    };
    let name = report::function_name(site);
    let message = format_args!("the result of '{name}' is used, but it returned none");
    report::fault_in_caller(Check::MissingReturn, call, site, message, |notes| {
        notes.add(site, format_args!("it ended here"));
    });
}

/// What the shadow of identities holds for a `va_list`. Copying the list copies it.
#[repr(C)]
struct Cursor {
    frame: *const Frame,
    site: *const Site,
    next: u32,
    /// Ties it to the list's own bytes, which differ if unchecked code has made another list there.
    seal: u32,
}

unsafe fn cursor(list: u64) -> &'static mut Cursor {
    &mut *shadow::identities(list).cast()
}

/// Only what does not change as arguments are taken goes into it.
unsafe fn seal(list: u64, cursor: &Cursor) -> u32 {
    let save_area = *((list + 16) as *const u64);
    ((save_area ^ cursor.frame as u64 ^ (cursor.site as u64) << 16)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        >> 32) as u32
        | 1
}

pub unsafe fn start_list(site: &Site, list: u64, caller: *const Frame) {
    shadow::define(list, size_of::<VaList>() as u64);
    let cursor = cursor(list);
    *cursor = Cursor {
        frame: caller,
        site: (*caller).site,
        next: site.a,
        seal: 0,
    };
    if cursor
        .site
        .as_ref()
        .is_some_and(|call| call.has(Site::HAS_VALUES))
    {
        cursor.seal = seal(list, cursor);
    }
}

/// The call that a list holds the arguments of, and the index of the next one, if checked code has made it.
pub unsafe fn rest_of_list(list: u64) -> Option<(Arguments, usize)> {
    let cursor = cursor(list);
    if cursor.seal != seal(list, cursor) || (*cursor.frame).site != cursor.site {
        return None;
    }
    // Unchecked code may have made a list in the same place, when that call was long over.
    let mut frames = report::stack::frames_from(state::local().innermost).take(64);
    if !frames.any(|frame| frame == cursor.frame) {
        return None;
    }
    Some((
        Arguments::new(&*cursor.site, cursor.frame),
        cursor.next as usize,
    ))
}

/// Unchecked code has had the list, and may have taken arguments from it.
pub unsafe fn forget_list(list: u64) {
    cursor(list).seal = 0;
}

pub unsafe fn next_in_list(site: &'static Site, list: u64) -> u64 {
    let wanted: Class = core::mem::transmute(site.a as u8);
    let unknown = if wanted == Class::Pointer { UNKNOWN } else { 0 };
    let Some((arguments, index)) = rest_of_list(list) else {
        return unknown;
    };
    // A struct may have come in any number of pieces.
    if wanted == Class::Struct || index >= MOST_COMPANIONS {
        forget_list(list);
        return unknown;
    }
    cursor(list).next += 1;
    let given = arguments.classes.get(index).copied();
    if given == Some(wanted) {
        return arguments.companion(index);
    }
    if !given.is_some_and(|given| given.agrees_with(wanted)) {
        let problem = fmt::from_fn(|out| match given {
            Some(given) => write!(out, "the next argument is {given}"),
            None => write!(out, "there are no more arguments"),
        });
        report::fault(
            Check::BadCall,
            Some(site),
            format_args!("'va_arg' reads {wanted}, but {problem}"),
            |notes| {
                notes.add(arguments.site, format_args!("the call is here"));
            },
        );
    }
    unknown
}
