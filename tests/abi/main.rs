//! Compares Quad with the system's compiler on random programs: how they pass arguments, lay out types, read
//! initialisers, and place attributes.
//!
//! `QUAD_ABI_SEEDS=200 cargo test --test abi` tries more than the usual few. With `QUAD_ABI_AARCH64=1`, the programs are
//! for AArch64, and run under QEMU.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod attributes;
mod calls;
mod initializers;
mod layouts;
mod support;
