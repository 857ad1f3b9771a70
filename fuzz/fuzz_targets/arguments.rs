//! A file of arguments, as `@file` names one.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    // The fuzzer must not read this machine's files.
    if !text.contains(&b'@') {
        let file = tempfile::NamedTempFile::new().expect("there is a temporary folder");
        std::fs::write(&file, text).expect("the file can be written");
        let _ = quad_driver::Options::parse([format!("@{}", file.path().display())]);
    }
});
