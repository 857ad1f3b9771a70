//! The entry points of the OS that the emulators recognise, so that they can keep time, echo text and explain errors.
//!
//! The VM emulator knows them by name. Machine code has no names, so the translators mark them with a pair of
//! instructions that does nothing on other machines: `@marker`, then a bare `D`, with the argument in D.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Service {
    Halt,
    Error,
    /// The emulator does the waiting. Under a marker it then clears D, which the code takes as the time left.
    Wait,
    PrintChar,
    NewLine,
    BackSpace,
    MoveCursor,
}

const FUNCTIONS: [(Service, &str); 7] = [
    (Service::Halt, "Sys.halt"),
    (Service::Error, "Sys.error"),
    (Service::Wait, "Sys.wait"),
    (Service::PrintChar, "Output.printChar"),
    (Service::NewLine, "Output.println"),
    (Service::BackSpace, "Output.backSpace"),
    (Service::MoveCursor, "Output.moveCursor"),
];

const FIRST_MARKER: u16 = 0x7140;

impl Service {
    pub(crate) fn of_function(name: &[u8]) -> Option<Service> {
        FUNCTIONS
            .iter()
            .find(|row| row.1.as_bytes() == name)
            .map(|row| row.0)
    }

    pub(crate) fn of_marker(word: u16) -> Option<Service> {
        FUNCTIONS
            .get(usize::from(word.checked_sub(FIRST_MARKER)?))
            .map(|row| row.0)
    }

    pub(crate) fn marker(self) -> u16 {
        FIRST_MARKER + self as u16
    }

    pub(crate) fn has_argument(self) -> bool {
        matches!(self, Service::Error | Service::Wait | Service::PrintChar)
    }

    pub(crate) fn is_printing(self) -> bool {
        !matches!(self, Service::Halt | Service::Error | Service::Wait)
    }
}

/// The code with which the OS says that the heap is full.
pub(crate) const HEAP_FULL: i16 = 6;

/// What an argument of `Sys.error` means.
pub(crate) fn describe_error(code: i16) -> String {
    let meaning = match code {
        1 => "Sys.wait was given a negative duration",
        2 => "Array.new was given a size that is not positive",
        3 => "division by zero",
        4 => "Math.sqrt was given a negative number",
        5 => "Memory.alloc was given a size that is not positive",
        HEAP_FULL => "the heap is full",
        7 => "Screen.drawPixel was given coordinates outside the screen",
        8 => "Screen.drawLine was given coordinates outside the screen",
        9 => {
            "Screen.drawRectangle was given coordinates outside the screen, or corners in the wrong order"
        }
        12 => "Screen.drawCircle was given a centre outside the screen",
        13 => "Screen.drawCircle was given a radius that leaves the screen",
        14 => "String.new was given a negative length",
        15 => "String.charAt was given an index out of bounds",
        16 => "String.setCharAt was given an index out of bounds",
        17 => "String.appendChar was called on a string that is full",
        18 => "String.eraseLastChar was called on a string that is empty",
        19 => "String.setInt was given a number too long for the string",
        20 => "Output.moveCursor was given a position outside the screen",
        _ => "the program reported an error",
    };
    format!("{meaning} (Sys.error {code})")
}
