//! What a checked program links: shadow memory, the heap, the contracts of library functions, and reports.
//!
//! The compiler uses [`interface`], to write code and tables that agree with the rest. The rest is compiled only by the
//! build script, with `--cfg standalone`, into [`OBJECT`], which `quadcc` carries and gives to the linker.
//!
//! This crate is internal to Quad and has no stable interface.
#![no_std]
// Its whole job is to look at another program's memory. Nothing in it is called from safe Rust.
#![allow(unsafe_code)]

pub mod contracts;
pub mod interface;

#[cfg(any(
    standalone,
    all(
        clippy,
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )
))]
mod process;

/// What every checked executable and shared library links. It is empty where there is no runtime.
#[cfg(not(standalone))]
pub static OBJECT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));

/// What only an executable links.
#[cfg(not(standalone))]
pub static OBJECT_FOR_EXECUTABLES: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/executable.o"));
