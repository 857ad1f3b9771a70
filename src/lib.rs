//! Quad, a toolchain for C and Jack, as a library.
//!
//! A [`Compiler`] takes C as text. It can load it into this process, run it with every check, write an object or
//! assembly, or show any stage. [`jack`] does the like for Jack. Nothing is printed, and there is no global state, so
//! any number of threads can compile at once.
//!
//! ```
//! # #[cfg(host)] {
//! let compiler = quadcc::Compiler::new(["-O2"])?;
//! // SAFETY: the code does nothing when it is loaded, and `twice` has this type.
//! let module = unsafe { compiler.load("twice.c", "double twice(double x) { return 2 * x; }") }?.value;
//! let twice: extern "C" fn(f64) -> f64 = unsafe { std::mem::transmute(module.symbol("twice").unwrap()) };
//! assert_eq!(twice(1.25), 2.5);
//! # }
//! # Ok::<(), quadcc::Error>(())
//! ```
//!
//! Running C needs Linux on x86-64 or AArch64 and the feature `host`, which is on by default. Elsewhere it gives an error.
#![warn(missing_docs)]

mod checked;
mod compiler;
mod diagnostic;
#[cfg_attr(not(host), path = "no_host.rs")]
mod host;
pub mod jack;
#[doc(hidden)]
pub mod terminal;

pub use compiler::{CheckedRun, Compiler, Format, Module, Stage};
pub use diagnostic::{Diagnostic, Error, Location, Output};
