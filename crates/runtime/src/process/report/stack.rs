//! The calls in progress, from the chain of frames, with the values of their parameters.

use core::fmt::{self, Display};

use quad_fault::words::quoted;

use super::describe::Thing;
use crate::interface::{Form, Frame, Parameter, Site};
use crate::process::objects::{self, Owner};
use crate::process::system::{self, PAGE, libc};
use crate::process::{definedness, state, units};

/// A deep stack has its middle left out.
const INNERMOST_SHOWN: usize = 12;
const OUTERMOST_SHOWN: usize = 4;
/// A chain that a jump has broken may loop.
const DEEPEST: usize = 1 << 22;

#[derive(Clone, Copy)]
pub struct Stack {
    /// Where the innermost function is. Without it, that is its latest call.
    site: Option<&'static Site>,
    innermost: *const Frame,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub site: &'static Site,
    /// Missing if the function was inlined, or has none.
    frame: Option<*const Frame>,
}

/// The chain of frames, as far as it can be read.
pub unsafe fn frames_from(innermost: *const Frame) -> impl Iterator<Item = *const Frame> + Clone {
    let next = |&frame: &*const Frame| {
        let caller = (*frame).caller.cast_const();
        let is_near = caller as u64 / PAGE == frame as u64 / PAGE && caller > frame;
        let is_readable = caller.is_aligned()
            && (is_near || system::read_memory(caller as u64, &mut [0; 16]).len() == 16);
        is_readable.then_some(caller)
    };
    core::iter::successors(Some(innermost), next).take(DEEPEST)
}

/// Whether the function whose code `site` is in has a frame.
fn has_frame(site: &Site) -> bool {
    let mut context = site.context();
    while let Some(call) = context.inlined_at.get() {
        context = call.context();
    }
    context
        .function
        .get()
        .is_some_and(|function| function.has_frame != 0)
}

impl Stack {
    pub unsafe fn at(site: Option<&'static Site>) -> Stack {
        Stack {
            site,
            innermost: state::local().innermost,
        }
    }

    pub unsafe fn in_caller(call: &'static Site, callee: &Site) -> Stack {
        let innermost = state::local().innermost;
        let caller = if has_frame(callee) {
            (*innermost).caller
        } else {
            innermost
        };
        Stack {
            site: Some(call),
            innermost: caller,
        }
    }

    /// Innermost first.
    pub unsafe fn calls(self) -> impl Iterator<Item = Call> + Clone {
        let own_frame = self.site.is_some_and(has_frame).then_some(self.innermost);
        let first = self.site.map(|site| Call {
            site,
            frame: own_frame,
        });
        let mut latest: Option<&Site> = None;
        let outer = frames_from(self.innermost)
            .skip(own_frame.is_some().into())
            .filter_map(move |frame| {
                // Most of a deep stack is one call over and over.
                if latest.is_none_or(|site| !core::ptr::eq(site, (*frame).site)) {
                    latest = units::call_site((*frame).site);
                }
                Some(Call {
                    site: latest?,
                    frame: Some(frame),
                })
            });
        first.into_iter().chain(outer).flat_map(|call| {
            let sites =
                core::iter::successors(Some(call.site), |site| site.context().inlined_at.get());
            sites.map(move |site| {
                let is_inlined = site.context().inlined_at.get().is_some();
                Call {
                    site,
                    frame: if is_inlined { None } else { call.frame },
                }
            })
        })
    }

    /// The innermost place that is not in a system header.
    pub unsafe fn users_site(self) -> Option<&'static Site> {
        let mut sites = self.calls().map(|call| call.site);
        let is_users = |site: &&Site| {
            site.context()
                .file
                .get()
                .is_some_and(|file| file.is_system == 0)
        };
        sites.clone().find(is_users).or(sites.next())
    }

    /// The calls that a report shows, each with its depth.
    pub unsafe fn shown(self) -> impl Iterator<Item = (usize, Call)> {
        let count = self.calls().count();
        self.calls()
            .enumerate()
            .filter(move |&(depth, _)| depth < INNERMOST_SHOWN || depth + OUTERMOST_SHOWN >= count)
    }
}

impl Call {
    /// The name of each parameter that the frame holds, and the value that the function was called with.
    pub unsafe fn arguments(self) -> impl Iterator<Item = (&'static str, impl Display)> {
        let function = self
            .site
            .context()
            .function
            .get()
            .filter(|_| self.frame.is_some());
        let parameters = function.map_or(&[][..], |function| function.parameters.items());
        parameters
            .iter()
            .enumerate()
            .map(move |(index, parameter)| {
                let bits = self
                    .frame
                    .map_or(0, |frame| *frame.cast::<u64>().sub(index + 1));
                (
                    parameter.name.as_str(),
                    fmt::from_fn(move |out| write_value(out, parameter, bits)),
                )
            })
    }
}

unsafe fn write_value(out: &mut fmt::Formatter, parameter: &Parameter, bits: u64) -> fmt::Result {
    let Some(shape) = parameter
        .shape
        .get()
        .filter(|shape| (1..=8).contains(&shape.size))
    else {
        return out.write_str("{...}");
    };
    let spare = 64 - 8 * shape.size;
    let signed = (bits << spare) as i64 >> spare;
    let widened = if shape.size == 4 {
        (bits & 0xffff_ffff) * 0x1_0000_0001
    } else {
        bits
    };
    match shape.form {
        Form::Other | Form::Array | Form::Struct => out.write_str("{...}"),
        _ if shape.size >= 4 && definedness::is_pattern(widened) => {
            out.write_str("<uninitialized>")
        }
        Form::Character if (0x20..0x7f).contains(&signed) => {
            write!(out, "{:?}", char::from(bits as u8))
        }
        Form::Signed | Form::Character => write!(out, "{signed}"),
        Form::Unsigned => write!(out, "{}", bits << spare >> spare),
        Form::Float if shape.size == 4 => write!(out, "{:?}", f32::from_bits(bits as u32)),
        Form::Float if shape.size == 8 => write!(out, "{:?}", f64::from_bits(bits)),
        Form::Float => out.write_str("{...}"),
        Form::Pointer | Form::String => write_pointer(out, bits, shape.form == Form::String),
    }
}

/// A string is shown as its text, and a pointer into a variable by that variable's name.
unsafe fn write_pointer(out: &mut fmt::Formatter, address: u64, is_string: bool) -> fmt::Result {
    if address == 0 {
        return out.write_str("NULL");
    }
    if address == state::get().arguments {
        return out.write_str("<argv>");
    }
    if matches!(objects::at_address(address), Owner::Dead(_)) {
        return write!(out, "{address:#x} <dangling>");
    }
    let object = objects::search(address);
    if is_string {
        let mut buffer = [0; 64];
        let room = object.map_or(64, |object| object.end().saturating_sub(address).min(64));
        let bytes = system::read_memory(address, &mut buffer[..room as usize]);
        let length = bytes
            .iter()
            .position(|&byte| byte == 0)
            .or((bytes.len() == 64).then_some(63));
        if let Some(length) = length
            && definedness::first_undefined(address, length as u64 + 1).is_none()
        {
            return write!(out, "{}", quoted(&bytes[..length]));
        }
    }
    if let Some(object) = object
        && let Some(path) = Thing::of_object(object).path_to(address - object.start)
    {
        return write!(out, "&{path}");
    }
    let streams = [
        (libc::stdin, "stdin"),
        (libc::stdout, "stdout"),
        (libc::stderr, "stderr"),
    ];
    match streams.iter().find(|stream| stream.0 == address) {
        Some((_, name)) => out.write_str(name),
        None => write!(out, "{address:#x}"),
    }
}
