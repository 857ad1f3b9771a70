//! Compiles the objects that checked programs link, so that `quadcc` can carry them inside itself.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The systems that there is a runtime for. A Quad that is built for another carries empty objects.
const TARGETS: [&str; 2] = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];

fn target() -> String {
    env::var("TARGET").expect("cargo sets it")
}

fn compile(root: &Path, name: &str, folder: &Path, flags: &[&str]) {
    let mut command = Command::new(env::var_os("RUSTC").expect("cargo sets it"));
    command.args([
        "--edition=2024",
        "--target",
        &target(),
        "--cfg=standalone",
        "--crate-name",
        name,
    ]);
    command.args([
        "-Copt-level=3",
        "-Cpanic=abort",
        "-Crelocation-model=pic",
        "-Ccodegen-units=1",
    ]);
    command.args([
        "-Cstrip=debuginfo",
        "-Cforce-unwind-tables",
        "-Cforce-frame-pointers",
    ]);
    command
        .args(flags)
        .arg("-L")
        .arg(folder)
        .arg("--out-dir")
        .arg(folder)
        .arg(root);
    let status = command.status().expect("rustc can be run");
    assert!(status.success(), "'{name}' does not compile");
}

/// Joins the object's thousand sections and drops its debugging information, which would slow every link that takes it.
fn compact(folder: &Path) {
    const SCRIPT: &str = "SECTIONS {
        .text 0 : { *(.text .text.*) }
        .rodata 0 : { *(.rodata .rodata.*) }
        .data.rel.ro 0 : { *(.data.rel.ro .data.rel.ro.*) }
        .data 0 : { *(.data .data.*) }
        .bss 0 : { *(.bss .bss.*) }
    }";
    fs::write(folder.join("compact.ld"), SCRIPT).expect("cargo's folder can be written");
    let arguments = [
        "-r",
        "--strip-debug",
        "--discard-locals",
        "-T",
        "compact.ld",
        "runtime.o",
        "-o",
        "compact.o",
    ];
    let status = Command::new("ld")
        .current_dir(folder)
        .args(arguments)
        .status();
    assert!(
        status.is_ok_and(|status| status.success()),
        "building Quad needs 'ld'"
    );
    fs::rename(folder.join("compact.o"), folder.join("runtime.o")).expect("it has just been made");
}

fn main() {
    println!("cargo::rerun-if-changed=src");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    if !TARGETS.contains(&&*target()) {
        for name in ["runtime.o", "executable.o"] {
            fs::write(folder.join(name), []).expect("cargo's folder can be written");
        }
        return;
    }
    let fault = env::var_os("DEP_QUAD_FAULT_ROOT").expect("its build script sets it");
    compile(
        fault.as_ref(),
        "quad_fault",
        &folder,
        &["--crate-type=rlib"],
    );
    // Link-time optimisation puts what is needed of `core` in the object, and runs only if a library is made too.
    let whole = [
        "--crate-type=staticlib",
        "-Clto",
        "--emit=obj,link",
        "--extern=quad_fault",
    ];
    compile("src/lib.rs".as_ref(), "runtime", &folder, &whole);
    if env::var("HOST") == Ok(target()) {
        compact(&folder);
    }
    compile(
        "src/executable.rs".as_ref(),
        "executable",
        &folder,
        &["--crate-type=rlib", "--emit=obj"],
    );
}
