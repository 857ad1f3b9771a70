//! Hack assembly and machine code.
#![no_main]

use quad_fuzz::hack::{run_rom, with_file};
use quad_hack::asm;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    for name in ["Program.asm", "Program.hack"] {
        with_file(name, text, |session, file| {
            asm::load(session, file).map(|rom| run_rom(session, rom))
        });
    }
});
