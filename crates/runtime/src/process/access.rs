//! Judges an access that has failed its quick check, or that a library function is about to make.

use core::fmt;

use quad_fault::Check;
use quad_fault::words::{Action, Intent, counted};

use super::objects::{self, NULL_EXTENT, Object, Owner, POISONED, Pointer, Region};
use super::report::{self, describe::Thing};
use super::{definedness, members, shadow};
use crate::interface::{Member, READ_ONLY, Site, Storage, Variable};

/// An access, with what a report needs.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub site: &'static Site,
    pub pointer: Pointer,
    pub action: Action<'a>,
    /// The size of the elements that it indexes, or zero.
    pub stride: u64,
}

fn own_action(site: &Site, size: u64) -> Action<'static> {
    let intent = if site.has(Site::WRITES) {
        Intent::Write
    } else {
        Intent::Read
    };
    Action {
        intent,
        size,
        agent: None,
    }
}

pub unsafe fn recheck(site: &'static Site, pointer: Pointer, size: u64) {
    let action = own_action(site, size);
    check(Attempt {
        site,
        pointer,
        action,
        stride: site.a.into(),
    });
}

/// The quick check that compiled code makes, for a range that is not empty.
#[inline]
pub unsafe fn is_plainly_right(pointer: Pointer, size: u64, intent: Intent) -> bool {
    let is_forbidden = intent == Intent::Write && pointer.identity & READ_ONLY != 0;
    !is_forbidden && size <= plain_room(pointer)
}

/// How many bytes from `pointer` on pass the quick check.
#[inline]
pub unsafe fn plain_room(pointer: Pointer) -> u64 {
    let entry = objects::entry(pointer.identity as u32);
    let offset = pointer
        .address
        .wrapping_add(pointer.identity << 1)
        .wrapping_sub(entry.biased);
    { entry.limit }.saturating_sub(offset)
}

/// Reports the attempt if it is wrong, and tells whether it is right.
#[inline]
pub unsafe fn check(attempt: Attempt) -> bool {
    let Attempt {
        pointer, action, ..
    } = attempt;
    let owner = objects::owner(pointer);
    match owner {
        Owner::Live(object) if permits(object, pointer.address, action) => true,
        Owner::Unknown => true,
        _ => {
            refuse(attempt, owner);
            false
        }
    }
}

#[inline]
unsafe fn permits(object: Object, address: u64, action: Action) -> bool {
    object.holds(address, action.size)
        && !(action.intent == Intent::Write && object.is_read_only())
        && (object.history & POISONED == 0 || shadow::is_zero(shadow::poison(address), action.size))
}

#[cold]
pub unsafe fn refuse(attempt: Attempt, owner: Owner) {
    let Attempt {
        site,
        pointer,
        action,
        ..
    } = attempt;
    let thing = Thing::of_owner(owner);
    let preposition = action.preposition();
    let fault = |check, message: fmt::Arguments| {
        report::fault(check, Some(site), message, |notes| {
            if let Some(thing) = thing {
                thing.add_history(notes, "it");
            }
        });
    };
    match (owner, thing) {
        _ if definedness::complain_of_pointer(site, pointer.address, &subject(action)) => {}
        (Owner::Live(object), Some(thing)) if !object.holds(pointer.address, action.size) => {
            let check = if object.region() == Region::Member {
                Check::MemberBounds
            } else {
                Check::ObjectBounds
            };
            let offset = pointer.address.wrapping_sub(object.start) as i64;
            fault(
                check,
                format_args!(
                    "{action} {}",
                    position(thing, offset, action, attempt.stride)
                ),
            );
        }
        (Owner::Live(object), Some(thing))
            if action.intent == Intent::Write && object.is_read_only() =>
        {
            fault(
                Check::WriteToConst,
                format_args!("{action} to {thing}, which is read-only"),
            );
        }
        (Owner::Live(object), Some(thing)) => {
            let offset = pointer.address - object.start;
            let message = format_args!(
                "{action} at offset {offset} of {thing}, which the program has marked as off limits"
            );
            fault(Check::ObjectBounds, message);
        }
        (_, Some(thing)) if thing.region == Region::Heap => {
            fault(
                Check::UseAfterFree,
                format_args!("{action} {preposition} {thing} after it was freed"),
            );
        }
        (_, Some(thing)) => {
            fault(
                Check::UseAfterScope,
                format_args!("{action} {preposition} {thing} after its lifetime ended"),
            );
        }
        _ if pointer.address < NULL_EXTENT || pointer.identity == 0 => {
            fault(
                Check::NullDeref,
                format_args!("{action} through a null pointer"),
            );
        }
        _ => {
            let address = pointer.address;
            fault(
                Check::ObjectBounds,
                format_args!("{action} at address {address:#x}, which is in no object"),
            );
        }
    }
}

fn subject(action: Action) -> impl fmt::Display {
    fmt::from_fn(move |out| match action.agent {
        Some(agent) => write!(out, "a pointer that is given to '{agent}'"),
        None => write!(out, "the address of this {action}"),
    })
}

/// Such as "at index 10 of 'int scores[10]'".
fn position(thing: Thing, offset: i64, action: Action, stride: u64) -> impl fmt::Display {
    let element = thing.element_size();
    let stride = element.unwrap_or(stride);
    fmt::from_fn(move |out| {
        if action.agent.is_none() && (1..=stride).contains(&action.size) {
            write!(
                out,
                "at index {} of {thing}",
                offset.div_euclid(stride as i64)
            )?;
            match (element, thing.size) {
                (None, Some(size)) => write!(
                    out,
                    ", which has room for {}",
                    counted(size / stride, "element")
                ),
                _ => Ok(()),
            }
        } else if offset == 0 {
            write!(out, "{} {thing}", action.preposition())
        } else {
            write!(out, "at offset {offset} of {thing}")
        }
    })
}

/// The access is outside the member at `start`, which the same function has chosen.
pub unsafe fn outside_member(site: &'static Site, pointer: Pointer, start: u64) {
    let Some(member) = site.detail::<Member>().get() else {
        return;
    };
    let size = u64::from(site.b);
    let whole = match objects::owner(Pointer::new(start, pointer.identity)) {
        Owner::Live(object) => Some(object.whole()),
        Owner::Unknown => None,
        // The check of the whole object has more to say.
        _ => return,
    };
    let is_last = member.padding != u32::MAX;
    if is_last && whole.is_none_or(|whole| members::may_extend(member, start + size, whole)) {
        return;
    }
    if !report::is_wanted(Check::MemberBounds, Some(site)) {
        return;
    }
    let whole = whole.or_else(|| objects::search(start));
    let thing = Thing::of_member(member.name.as_str(), size, whole);
    let action = own_action(site, site.a.into());
    let position = position(
        thing,
        pointer.address.wrapping_sub(start) as i64,
        action,
        action.size,
    );
    report::fault(
        Check::MemberBounds,
        Some(site),
        format_args!("{action} {position}"),
        |notes| {
            thing.add_history(notes, "it");
        },
    );
}

pub unsafe fn outside_variable(site: &'static Site, offset: i64) {
    let Some(variable) = site.detail::<Variable>().get() else {
        return;
    };
    let thing = Thing::of_variable(variable);
    let action = own_action(site, site.a.into());
    let history = |notes: &mut report::Notes| thing.add_history(notes, "it");
    let is_inside = offset >= 0 && offset as u64 + action.size <= variable.size.into();
    if is_inside && variable.storage != Storage::Static {
        let message = format_args!("{action} to {thing}, which is read-only");
        report::fault(Check::WriteToConst, Some(site), message, history);
    } else {
        let message = format_args!("{action} {}", position(thing, offset, action, 0));
        let check = if site.context().checks().has(Check::ObjectBounds) {
            Check::ObjectBounds
        } else {
            Check::MemberBounds
        };
        report::fault(check, Some(site), message, history);
    }
}

pub unsafe fn misaligned(site: &'static Site, address: u64) {
    // The check of the object has more to say about a pointer that leads nowhere.
    if matches!(objects::at_address(address), Owner::Nothing)
        && site.context().checks().has(Check::ObjectBounds)
    {
        return;
    }
    let action = own_action(site, site.a.into());
    let align = u64::from(site.b);
    let past = counted(address % align, "byte");
    let message = format_args!("{action} at an address that is {past} past a multiple of {align}");
    report::fault(Check::Misaligned, Some(site), message, |notes| {
        // A wild pointer is not cured by copying. One may lead into the runtime's own tables.
        if super::system::is_mapped(address)
            && !(super::state::CONTROL..super::state::STATE).contains(&address)
        {
            notes.help(format_args!("'memcpy' works at any address"));
        }
    });
}

pub unsafe fn null(site: &'static Site) {
    let action = own_action(site, site.a.into());
    report::fault(
        Check::NullDeref,
        Some(site),
        format_args!("{action} through a null pointer"),
        |_| {},
    );
}

/// Two pointers with different identities are ordered or subtracted.
pub unsafe fn apart(site: &'static Site, pointers: [Pointer; 2]) {
    // Only real identities of live objects prove anything. Programs subtract stale pointers after `realloc`.
    let whole = |pointer: Pointer| {
        let is_sure = pointer.identity & crate::interface::WEAK == 0;
        objects::live(pointer.identity)
            .filter(|_| is_sure)
            .map(|object| object.whole())
    };
    let [Some(first), Some(second)] = pointers.map(whole) else {
        return;
    };
    if first.identity == second.identity {
        return;
    }
    let (check, operation) = match site.a {
        0 => (Check::PointerOrder, "ordering"),
        _ => (Check::PointerDifference, "subtraction"),
    };
    if !report::is_wanted(check, Some(site)) {
        return;
    }
    let first = Thing::of_object(first);
    let second = Thing::of_object(second);
    let message =
        format_args!("{operation} of pointers into different objects: {first} and {second}");
    report::fault(check, Some(site), message, |notes| {
        first.add_history(notes, "the first");
        second.add_history(notes, "the second");
    });
}

/// Reports it if the two ranges, each a start and a size, have bytes in common.
#[inline]
pub unsafe fn overlap(site: &'static Site, agent: &str, [one, other]: [(u64, u64); 2]) {
    let start = one.0.max(other.0);
    let end = one
        .0
        .saturating_add(one.1)
        .min(other.0.saturating_add(other.1));
    if start >= end || !report::is_wanted(Check::Overlap, Some(site)) {
        return;
    }
    let message = format_args!(
        "the source and destination of '{agent}' overlap by {}",
        counted(end - start, "byte")
    );
    report::fault(Check::Overlap, Some(site), message, |notes| {
        if let Some(object) = objects::search(start) {
            Thing::of_object(object).add_history(notes, "it");
        }
        notes.help(format_args!("'memmove' allows them to overlap"));
    });
}
