//! What AArch64 adds to the language.

use super::{Extensions, machine};
use crate::builtin::{self, Machine};

pub const EXTENSIONS: Extensions = Extensions {
    builtins: &[
        ("thread_pointer", machine(Machine::ThreadPointer, "void*:")),
        ("unwind_init", machine(Machine::SaveRegisters, "void:")),
        (
            "__clear_cache",
            machine(Machine::ClearCache, "void: void* void*"),
        ),
        (
            "aarch64_get_fpcr",
            machine(Machine::ReadFloatControl, "uint:"),
        ),
        (
            "aarch64_set_fpcr",
            machine(Machine::WriteFloatControl, "void: uint"),
        ),
        (
            "aarch64_get_fpsr",
            machine(Machine::ReadFloatStatus, "uint:"),
        ),
        (
            "aarch64_set_fpsr",
            machine(Machine::WriteFloatStatus, "void: uint"),
        ),
    ],
    alias: |_| None,
    has_builtin,
    features: "",
    float_names: &[],
    has_microsoft_lists: false,
    immediate_letters: "insIJKLMNSZ",
    memory_letters: &['m', 'o', 'V', 'Q'],
    model: |_| None,
};

fn has_builtin(name: &[u8]) -> bool {
    builtin::exists(name, &EXTENSIONS)
}
