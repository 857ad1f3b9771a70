//! Sets `cfg(host)` where C can run in this process, and links `quadcc` statically where that is possible.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The libraries that Rust's own asks for, and the archives that stand for each.
const LIBRARIES: [(&str, &str); 7] = [
    ("c", "libc.a libgcc.a libgcc_eh.a"),
    ("gcc_s", "libgcc_eh.a"),
    ("m", "libm.a"),
    ("dl", "libdl.a"),
    ("pthread", "libpthread.a"),
    ("rt", "librt.a"),
    ("util", "libutil.a"),
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(host)");
    let is_host = is("CARGO_FEATURE_HOST", "1")
        && (is("CARGO_CFG_TARGET_ARCH", "x86_64") || is("CARGO_CFG_TARGET_ARCH", "aarch64"))
        && is("CARGO_CFG_TARGET_OS", "linux");
    if !is_host {
        return;
    }
    println!("cargo::rustc-cfg=host");
    if is("CARGO_FEATURE_CLI", "1") && can_link_statically() {
        link_statically();
    }
}

fn is(name: &str, value: &str) -> bool {
    env::var(name).is_ok_and(|actual| actual == value)
}

/// The archives are a package of their own on some systems. Whoever gives Rust flags or a linker knows better.
fn can_link_statically() -> bool {
    let is_plain = is("CARGO_CFG_TARGET_ENV", "gnu")
        && env::var("TARGET") == env::var("HOST")
        && is("CARGO_ENCODED_RUSTFLAGS", "")
        && env::var_os("RUSTC_LINKER").is_none();
    let mut archives = LIBRARIES.iter().flat_map(|row| row.1.split(' '));
    is_plain && archives.all(is_installed)
}

fn is_installed(archive: &str) -> bool {
    let question = format!("-print-file-name={archive}");
    let Ok(answer) = Command::new("cc").arg(question).output() else {
        return false;
    };
    Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_absolute()
}

/// Loading and relocating take a tenth of the time of a small file. Rust's own `crt-static` would hold for `quad` and
/// `libquad.so` too, which load libraries. So this one program finds, under the name of each shared library, a linker
/// script that leads to the archives.
fn link_statically() {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    for (name, archives) in LIBRARIES {
        let script = format!("GROUP({archives})\n");
        fs::write(folder.join(format!("lib{name}.so")), script).expect("the folder is ours");
    }
    for argument in [&format!("-L{}", folder.display()), "-static", "-no-pie"] {
        println!("cargo::rustc-link-arg-bin=quadcc={argument}");
    }
}
