//! Compiles, links and runs a program.

use std::process::Command;

use quad_codegen::{Compiler, Level, Options, Output, Product, join};
use quad_ir::Program;

/// With each allocator, as an object and as text.
pub fn every_way() -> impl Iterator<Item = Options> {
    let of_level = |level| {
        [Product::Object, Product::Assembly].map(|product| Options {
            level,
            product,
            ..Options::default()
        })
    };
    [Level::Unoptimized, Level::Speed]
        .into_iter()
        .flat_map(of_level)
}

/// What the program prints. It must succeed.
pub fn run(program: &Program, options: &Options) -> Vec<u8> {
    let mut compiler = Compiler::new(*options);
    let functions = Vec::from_iter(
        program
            .functions
            .iter()
            .map(|function| compiler.compile(function.clone()).unwrap()),
    );
    let (name, bytes) = match join(&program.module, &functions, "test", None, options)
        .unwrap()
        .output
    {
        Output::Object(bytes) => ("test.o", bytes),
        Output::Assembly(text) => ("test.s", text.into_bytes()),
    };
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join(name);
    let executable = folder.path().join("test");
    std::fs::write(&input, bytes).unwrap();
    let linked = Command::new("cc")
        .arg(&input)
        .arg("-o")
        .arg(&executable)
        .output()
        .unwrap();
    assert!(
        linked.status.success(),
        "with {options:?}: {}",
        String::from_utf8_lossy(&linked.stderr)
    );
    let output = Command::new(executable).output().unwrap();
    assert!(
        output.status.success(),
        "with {options:?}: {}",
        output.status
    );
    output.stdout
}
