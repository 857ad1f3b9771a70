//! A call of a library function, and the checks that contracts are made of.

use core::fmt::Display;

use quad_fault::Check;
use quad_fault::words::{Action, Class, Intent};

use crate::contracts::Size;
use crate::interface::{Frame, Site};
use crate::process::access::{self, Attempt};
use crate::process::calls::{self, Arguments};
use crate::process::definedness;
use crate::process::objects::Pointer;

pub struct Call {
    pub site: &'static Site,
    pub frame: *mut Frame,
    pub arguments: Arguments,
}

impl Call {
    #[inline]
    pub unsafe fn new(site: &'static Site, frame: *mut Frame) -> Call {
        Call {
            site,
            frame,
            arguments: Arguments::new(site, frame),
        }
    }

    /// As the program writes it.
    pub unsafe fn name(&self) -> &'static str {
        let symbol = calls::signature(self.site).name.as_str();
        let name = symbol
            .strip_prefix("__isoc99_")
            .or(symbol.strip_prefix("__isoc23_"));
        name.or(symbol
            .strip_suffix("_chk")
            .map(|name| name.trim_start_matches('_')))
            .unwrap_or(symbol)
    }

    #[inline]
    pub unsafe fn value(&self, index: usize) -> u64 {
        self.arguments.value(index)
    }

    #[inline]
    pub unsafe fn pointer(&self, index: usize) -> Pointer {
        self.arguments.pointer(index)
    }

    pub unsafe fn size(&self, size: Size) -> u64 {
        const INTERNET_6: u64 = 10;
        // A negative `int` asks for nothing.
        let count = |index: usize| match self.arguments.classes.get(index) {
            Some(Class::Int) => (self.value(index) as i64).max(0) as u64,
            _ => self.value(index),
        };
        match size {
            Size::Bytes(bytes) => bytes,
            Size::Argument(index) => count(index),
            Size::Product(one, other) => count(one).saturating_mul(count(other)),
            Size::Times(index, bytes) => count(index).saturating_mul(bytes),
            Size::OneUnlessZero(index) => count(index).min(1),
            Size::OfAddress(index) if self.value(index) == INTERNET_6 => 16,
            Size::OfAddress(_) => 4,
        }
    }

    #[inline]
    pub fn tracks_definedness(&self) -> bool {
        self.site.context().checks().has(Check::Uninitialized)
    }

    #[inline]
    pub unsafe fn require_defined_numbers(&self) {
        if !self.tracks_definedness() {
            return;
        }
        let fixed = calls::signature(self.site).fixed as usize;
        for (index, &class) in self.arguments.classes.iter().enumerate().take(fixed) {
            if !matches!(class, Class::Pointer | Class::Struct)
                && self.arguments.companion(index) != 0
            {
                definedness::complain(
                    self.site,
                    &format_args!("argument {} of '{}'", index + 1, self.name()),
                );
            }
        }
    }

    pub unsafe fn attempt(&self, pointer: Pointer, size: u64, intent: Intent) -> Attempt<'static> {
        let action = Action {
            intent,
            size,
            agent: Some(self.name()),
        };
        Attempt {
            site: self.site,
            pointer,
            action,
            stride: 0,
        }
    }

    /// Tells whether the function may make this access. No bytes are always allowed.
    #[inline]
    pub unsafe fn may_access(&self, pointer: Pointer, size: u64, intent: Intent) -> bool {
        size == 0
            || access::is_plainly_right(pointer, size, intent)
            || access::check(self.attempt(pointer, size, intent))
    }

    /// The function depends on these bytes, which it may read.
    #[inline]
    pub unsafe fn require_defined(&self, address: u64, size: u64) {
        if let Some(byte) = definedness::first_undefined(address, size) {
            self.complain_of_byte(byte, &format_args!("what '{}' reads", self.name()));
        }
    }

    #[cold]
    pub unsafe fn complain_of_byte(&self, address: u64, subject: &dyn Display) {
        definedness::blame_byte(address);
        definedness::complain(self.site, subject);
    }

    #[inline]
    pub unsafe fn read(&self, pointer: Pointer, size: u64) -> bool {
        let may_read = self.may_access(pointer, size, Intent::Read);
        if may_read {
            self.require_defined(pointer.address, size);
        }
        may_read
    }
}
