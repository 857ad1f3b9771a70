//! VM code, down to machine code. The OS is left out, for speed.
#![no_main]

use quad_fuzz::hack::{run_and_translate, with_file};
use quad_hack::vm::{self, Program};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    with_file("Main.vm", text, |session, file| {
        let module = vm::parse(session, file)?;
        let program = Program::link(session, &[module])?;
        run_and_translate(session, &program)
    });
});
