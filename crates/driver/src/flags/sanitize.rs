//! The `-fsanitize` family.

use quad_c_preprocess::MacroFlag;
use quad_fault::{Check, Checks, Kind};
use quad_target::System;

use super::Reader;
use crate::{Error, Options};

/// Sanitizers of gcc and clang that Quad lacks. Turning one off asks for nothing.
const LACKING: &[&str] = &[
    "thread",
    "hwaddress",
    "kernel-address",
    "kernel-hwaddress",
    "shadow-call-stack",
    "function",
    "cfi",
    "integer",
    "unsigned-integer-overflow",
    "fuzzer",
];

/// The flags so far. Of two about one check, the later wins.
#[derive(Default)]
pub struct Flags {
    checks: Checks,
    /// Those that were asked for by the name of one of gcc's or clang's sanitizers, and so behave as those do.
    borrowed: Checks,
    recovers: Choice,
    traps: Choice,
    ignores_scopes: bool,
}

#[derive(Default, Clone, Copy)]
struct Choice {
    on: Checks,
    off: Checks,
}

impl Choice {
    fn set(&mut self, checks: Checks, is_on: bool) {
        if is_on {
            self.on = self.on | checks;
            self.off = self.off - checks;
        } else {
            self.off = self.off | checks;
        }
    }

    fn or(self, default: Checks) -> Checks {
        (default | self.on) - self.off
    }
}

/// All that a list of names can stand for.
fn covered_by(names: &str) -> Option<Checks> {
    let mut checks = Checks::NONE;
    for name in names.split(',').filter(|name| !LACKING.contains(name)) {
        checks = checks | Checks::turned_off_by(name)?;
    }
    Some(checks)
}

pub fn turn_on(reader: &mut Reader, names: &str) -> Option<()> {
    let flags = &mut reader.sanitizers;
    for name in names.split(',') {
        flags.checks = flags.checks | Checks::turned_on_by(name)?;
        flags.borrowed = flags.borrowed | Checks::of_sanitizer(name).unwrap_or_default();
    }
    Some(())
}

pub fn turn_off(reader: &mut Reader, names: &str) -> Option<()> {
    let flags = &mut reader.sanitizers;
    let checks = covered_by(names)?;
    flags.checks = flags.checks - checks;
    flags.borrowed = flags.borrowed - checks;
    Some(())
}

pub fn set_recovery(reader: &mut Reader, names: &str, is_on: bool) -> Option<()> {
    reader.sanitizers.recovers.set(covered_by(names)?, is_on);
    Some(())
}

/// With no names, it is about gcc's checks of undefined behaviour.
pub fn set_usual_recovery(reader: &mut Reader, is_on: bool) {
    reader.sanitizers.recovers.set(Checks::OF_VALUES, is_on);
}

pub fn set_trapping(reader: &mut Reader, names: &str, is_on: bool) -> Option<()> {
    let checks = covered_by(names)?;
    let is_possible = !is_on || names == "all" || (checks - Checks::OF_VALUES).is_empty();
    reader
        .sanitizers
        .traps
        .set(checks & Checks::OF_VALUES, is_on);
    is_possible.then_some(())
}

pub fn set_usual_trapping(reader: &mut Reader, is_on: bool) {
    reader.sanitizers.traps.set(Checks::OF_VALUES, is_on);
}

pub fn set_scopes(reader: &mut Reader, is_on: bool) {
    reader.sanitizers.ignores_scopes = !is_on;
}

pub fn complete(reader: &mut Reader) -> Result<(), Error> {
    let flags = &reader.sanitizers;
    let options = &mut reader.options;
    let mut checks = flags.checks;
    if flags.ignores_scopes {
        checks = checks - Checks::of(&[Check::UseAfterScope]);
    }
    if checks.is_empty() {
        return Ok(());
    }
    let checking = &mut options.checking;
    checking.checks = checks;
    checking.recovers =
        flags.recovers.or(flags.borrowed & Checks::OF_VALUES) - Checks::of(&[Check::Unreachable]);
    checking.traps = flags.traps.or(Checks::NONE) & checks;
    if flags.borrowed.has(Check::Leak) {
        options.link.runtime_settings.push("leaks_fail".into());
    }
    let checking = &options.checking;
    if checking.needs_runtime() && options.codegen.target.system != System::Linux {
        return Err(Error::new(
            "'-fsanitize=' is supported only for Linux, unless its checks trap",
        ));
    }
    if checking.needs_runtime() && options.link.is_static {
        let error = Error::new("'-fsanitize=' cannot be used with '-static'");
        return Err(error.with_help(
            "the checks find the C library's own functions through the dynamic linker",
        ));
    }
    Ok(())
}

/// Tells the program of the checks, so that it can mark its own pools and leave out what it does only for speed.
pub fn add_macros(options: &mut Options) {
    let checks = options.checking.checks;
    if checks.is_empty() {
        return;
    }
    let has_addresses = checks.has(Check::ObjectBounds);
    let features = [
        ("address_sanitizer", has_addresses),
        (
            "leak_sanitizer",
            checks.has_any(Checks::finding(Kind::Leak)),
        ),
        // A program takes this one to mean that libraries cannot be trusted, which is not so with Quad's checks.
        (
            "memory_sanitizer",
            checks.has(Check::Uninitialized) && !has_addresses,
        ),
        (
            "undefined_behavior_sanitizer",
            checks.has_any(Checks::OF_UNDEFINED - Checks::of(&[Check::Unreachable])),
        ),
    ];
    let preprocessor = &mut options.preprocessor;
    preprocessor.sanitizers = Some(
        features
            .iter()
            .filter(|feature| feature.1)
            .map(|feature| feature.0)
            .collect(),
    );
    if has_addresses {
        preprocessor
            .implied_macros
            .push(MacroFlag::Define("__SANITIZE_ADDRESS__".into()));
    }
    // The checks know the plain functions, and not the C library's fortified or inline forms of them.
    if has_addresses || checks.has(Check::Uninitialized) {
        preprocessor
            .macros
            .push(MacroFlag::Undefine("_FORTIFY_SOURCE".into()));
        preprocessor
            .implied_macros
            .push(MacroFlag::Define("__NO_INLINE__".into()));
    }
}
