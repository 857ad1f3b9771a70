//! Sets `cfg(host)` where C can run in this process: on Linux for x86-64 or AArch64, with the feature `host`.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(host)");
    let is = |name: &str, value: &str| env::var(name).is_ok_and(|actual| actual == value);
    if is("CARGO_FEATURE_HOST", "1")
        && (is("CARGO_CFG_TARGET_ARCH", "x86_64") || is("CARGO_CFG_TARGET_ARCH", "aarch64"))
        && is("CARGO_CFG_TARGET_OS", "linux")
    {
        println!("cargo::rustc-cfg=host");
    }
}
