//! The example, compiled by the system's compiler and by Quad, with the shared and the static library.
#![cfg(all(feature = "host", target_arch = "x86_64", target_os = "linux"))]

use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn the_example_works_under_both_compilers() {
    let (root, folder) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        tempfile::tempdir().unwrap(),
    );
    let (source, include) = (
        root.join("examples/embed.c"),
        format!("-I{}", root.join("include").display()),
    );
    let (object, program) = (folder.path().join("embed.o"), folder.path().join("embed"));
    let compiled = quadcc::Compiler::new([&include, "-Wall", "-Werror"])
        .unwrap()
        .object("embed.c", fs::read(&source).unwrap());
    fs::write(&object, compiled.unwrap().value).unwrap();

    let libraries = std::env::current_exe().unwrap().with_file_name("");
    for (input, library) in [(source, "libquad.so"), (object, "libquad.a")] {
        let mut build = Command::new("cc");
        build
            .arg(&include)
            .args([input, root.join("tests/surface.c")])
            .arg(libraries.join(library))
            .args(["-lm", "-Wl,--strip-debug", "-o"])
            .arg(&program);
        assert!(build.status().unwrap().success());
        let output = Command::new(&program).output().unwrap();
        assert_eq!(
            String::from_utf8_lossy(&output.stdout),
            "30\nwrong.c:1:22: 'missing' is not declared\n"
        );
        assert!(output.status.success());
    }
}
