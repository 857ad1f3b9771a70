//! What the user can choose when the program runs, in the syntax of the other sanitizers: `key=value:key=value`.

use quad_fault::{Checks, Kind};

use super::system::{Descriptor, Path, libc};
use super::{machine, state};
use crate::interface::{OPTIONS_MARKER, OPTIONS_SIZE};

pub struct Options {
    pub allowed: Checks,
    /// These override what the compiler was told about going on after a report.
    pub halting: Checks,
    pub recovering: Checks,
    pub exit_status: Option<u8>,
    pub aborts: bool,
    pub ignores_leaks: bool,
    pub leaks_fail: bool,
    pub writes_json: bool,
    pub explains_signals: bool,
    pub most_steps: u64,
    /// The process's number is added to the first, and not to the second.
    pub log_prefix: Path,
    pub log_file: Path,
    pub suppressions: Path,
}

/// The driver writes its own options after the marker, one to a line.
#[used]
static mut LINKED: [u8; OPTIONS_SIZE] = {
    let mut bytes = [0; OPTIONS_SIZE];
    bytes
        .split_at_mut(OPTIONS_MARKER.len())
        .0
        .copy_from_slice(OPTIONS_MARKER);
    bytes
};

pub unsafe fn c_string(start: *const u8) -> &'static [u8] {
    core::ffi::CStr::from_ptr(start.cast()).to_bytes()
}

pub unsafe fn environment() -> impl Iterator<Item = *const u8> {
    let list = libc::environ;
    (0..).map_while(move |index| {
        (!list.is_null())
            .then(|| *list.add(index))
            .filter(|text| !text.is_null())
    })
}

pub unsafe fn variable(name: &str) -> Option<&'static [u8]> {
    environment().find_map(|text| {
        c_string(text)
            .strip_prefix(name.as_bytes())?
            .strip_prefix(b"=")
    })
}

pub unsafe fn read() {
    // All-zero bytes need not be `None`.
    let options = &mut state::get().options;
    options.exit_status = None;
    let linked = core::hint::black_box(&raw const LINKED)
        .cast::<u8>()
        .add(OPTIONS_MARKER.len());
    for setting in c_string(linked).split(|&byte| byte == b'\n') {
        options.set(setting, Checks::ALL);
    }
    let of_addresses = Checks::OF_ADDRESSES | Checks::finding(Kind::PointerCompare);
    let of_values = Checks::ALL - of_addresses;
    let sources = [
        ("ASAN_OPTIONS", of_addresses),
        ("LSAN_OPTIONS", Checks::NONE),
        ("UBSAN_OPTIONS", of_values),
    ];
    for ((name, scope), hook) in sources.into_iter().zip(machine::__quad_option_hooks) {
        if let Some(hook) = hook {
            options.set_all(c_string(hook()), scope);
        }
        options.set_all(variable(name).unwrap_or_default(), scope);
    }
    options.set_all(variable("QUAD_OPTIONS").unwrap_or_default(), Checks::ALL);
    if options.most_steps != 0 {
        state::control().steps_left = options.most_steps.min(i64::MAX as u64) as i64;
    }
}

impl Options {
    /// Settings are separated by colons, commas or spaces, outside quotes.
    fn set_all(&mut self, text: &[u8], scope: Checks) {
        let mut quote = None;
        let is_separator = |&byte: &u8| {
            match quote {
                None if matches!(byte, b'"' | b'\'') => quote = Some(byte),
                Some(open) if open == byte => quote = None,
                _ => {}
            }
            quote.is_none() && matches!(byte, b':' | b',' | b' ' | b'\t' | b'\n')
        };
        for setting in text.split(is_separator) {
            self.set(setting, scope);
        }
    }

    /// `scope` holds the checks that the variable speaks for. Only Quad's own can have no unknown keys.
    fn set(&mut self, setting: &[u8], scope: Checks) {
        if setting.is_empty() {
            return;
        }
        let equals = setting
            .iter()
            .position(|&byte| byte == b'=')
            .unwrap_or(setting.len());
        let value = match setting.get(equals + 1..).unwrap_or(b"1") {
            [b'"', inside @ .., b'"'] | [b'\'', inside @ .., b'\''] => inside,
            value => value,
        };
        if self.try_to_set(&setting[..equals], value, scope).is_none() && scope == Checks::ALL {
            for part in [b"warning: QUAD_OPTIONS has no setting '", setting, b"'\n"] {
                Descriptor::STANDARD_ERROR.write_all(part);
            }
        }
    }

    fn try_to_set(&mut self, key: &[u8], value: &[u8], scope: Checks) -> Option<()> {
        let is_on = !matches!(value, b"0" | b"false" | b"no");
        let text = core::str::from_utf8(value).unwrap_or_default();
        match key {
            b"allow" => self.allowed = self.allowed | Checks::finding(Kind::named(text)?),
            b"halt_on_error" if is_on => {
                self.halting = self.halting | scope;
                self.recovering = self.recovering - scope;
            }
            b"halt_on_error" => {
                self.recovering = self.recovering | scope;
                self.halting = self.halting - scope;
            }
            b"exitcode" => self.exit_status = Some(text.parse::<i32>().ok()? as u8),
            b"abort_on_error" => self.aborts = is_on,
            b"detect_leaks" => self.ignores_leaks = !is_on,
            b"leaks_fail" => self.leaks_fail = is_on,
            b"json" => self.writes_json = is_on,
            b"explain_signals" => self.explains_signals = is_on,
            b"max_steps" => self.most_steps = text.parse().ok()?,
            b"log_path" if value == b"stderr" => self.log_prefix = Path::of(&[]),
            b"log_path" => self.log_prefix = Path::of(&[value]),
            b"log_file" => self.log_file = Path::of(&[value]),
            b"suppressions" => self.suppressions = Path::of(&[value]),
            _ => return None,
        }
        Some(())
    }
}
