//! Compares Quad with the system's compiler on random programs: how they pass arguments, lay out types, read
//! initialisers, and place attributes.
//!
//! `QUAD_ABI_SEEDS=200 cargo test --test abi` tries more than the usual few.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod attributes;
mod calls;
mod initializers;
mod layouts;
mod support;
