//! C, down to an object.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| quad_fuzz::compile::compile(
    text,
    quad_driver::Language::C
));
