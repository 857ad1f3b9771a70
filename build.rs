//! Sets `cfg(host)` where C can run in this process, and links `quadcc` so that it starts quickly.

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
    // Whoever gives Rust flags or a linker knows better.
    let is_plain = is("CARGO_CFG_TARGET_ENV", "gnu")
        && env::var("TARGET") == env::var("HOST")
        && is("CARGO_ENCODED_RUSTFLAGS", "")
        && env::var_os("RUSTC_LINKER").is_none();
    if is_plain && is("CARGO_FEATURE_CLI", "1") {
        let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
        add_if_accepted(&static_arguments(&folder), &folder);
        if is("PROFILE", "release") {
            add_if_accepted(&ordering_arguments(&folder), &folder);
        }
    }
}

fn is(name: &str, value: &str) -> bool {
    env::var(name).is_ok_and(|actual| actual == value)
}

/// Not every system has the archives, and not every linker takes scripts. A trial link tells.
fn add_if_accepted(arguments: &[String], folder: &Path) {
    fs::write(folder.join("trial.c"), "int main(void) { return 0; }\n")
        .expect("the folder is ours");
    let trial = Command::new("cc")
        .args(["trial.c", "-o", "trial"])
        .args(arguments)
        .args(["-nodefaultlibs", "-Wl,-Bdynamic"])
        .args(LIBRARIES.map(|(name, _)| format!("-l{name}")))
        .current_dir(folder)
        .output();
    if trial.is_ok_and(|trial| trial.status.success()) {
        for argument in arguments {
            println!("cargo::rustc-link-arg-bin=quadcc={argument}");
        }
    }
}

/// Loading and relocating take a tenth of the time of a small file. Rust's own `crt-static` would hold for `quad` and
/// `libquad.so` too, which load libraries. So this one program finds, under the name of each shared library, a linker
/// script that leads to the archives.
fn static_arguments(folder: &Path) -> Vec<String> {
    for (name, archives) in LIBRARIES {
        let script = format!("GROUP({archives})\n");
        fs::write(folder.join(format!("lib{name}.so")), script).expect("the folder is ours");
    }
    vec![
        format!("-L{}", folder.display()),
        "-static".into(),
        "-no-pie".into(),
    ]
}

/// The kernel maps a program 64 KB at a time, as it runs. `-O0` runs a quarter of the code, but if that is scattered it
/// has nearly all mapped, which takes another tenth. So a linker script puts those functions together.
fn ordering_arguments(folder: &Path) -> Vec<String> {
    let names = include_str!("src/bin/hot-functions.txt").lines();
    let mut script = String::new();
    // A function's tables of jumps are in `.rodata`.
    for section in [".text", ".rodata"] {
        script += &format!("SECTIONS {{ {section}.quick : {{ *(\n");
        for name in names.clone().filter(|name| !name.starts_with('#')) {
            script += &format!("{section}.{name}* {section}.unlikely.{name}*\n");
        }
        script += &format!(") }} }} INSERT BEFORE {section};\n");
    }
    let path = folder.join("order.ld");
    fs::write(&path, script).expect("the folder is ours");
    vec!["-T".into(), path.display().to_string()]
}
