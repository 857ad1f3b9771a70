//! The oracle for every processor's encodings.

use std::process::Command;

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};

/// The code that a GNU assembler makes of `text`.
pub fn system_assembler(program: &str, text: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("test.s");
    let object = folder.path().join("test.o");
    std::fs::write(&source, format!("{text}\n")).unwrap();
    let output = Command::new(program)
        .arg(&source)
        .arg("-o")
        .arg(&object)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let bytes = std::fs::read(object).unwrap();
    ElfFile64::<Endianness>::parse(&*bytes)
        .unwrap()
        .section_by_name(".text")
        .unwrap()
        .data()
        .unwrap()
        .to_vec()
}
