//! Links ELF objects into this process's memory, with no other program and no file.

mod layout;
mod link;
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod processor;
mod thread_local;

use std::collections::HashMap;
use std::ffi::{c_char, c_int, c_void};
use std::{fmt, io};

use crate::Reservation;
use thread_local::ThreadStorage;

/// What a relocation wants of its symbol.
#[derive(Clone, Copy)]
enum Use {
    Address,
    /// The same, which must be in the module.
    Near,
    /// Its address or its stub's.
    Call,
    /// The address of its entry, which holds its address, or describes it if it is a thread-local.
    Entry,
    ThreadLocal,
}

/// Puts a target into the bytes at a place, unless it is out of their reach.
type Patch = fn(bytes: &mut [u8], target: u64, place: u64) -> Option<()>;

fn whole(bytes: &mut [u8], target: u64, _: u64) -> Option<()> {
    *bytes.first_chunk_mut()? = target.to_le_bytes();
    Some(())
}

fn distance(bytes: &mut [u8], target: u64, place: u64) -> Option<()> {
    let distance = i32::try_from(target.wrapping_sub(place) as i64).ok()?;
    *bytes.first_chunk_mut()? = distance.to_le_bytes();
    Some(())
}

unsafe extern "C" {
    fn __cxa_finalize(handle: *mut c_void);
}

/// Loaded code and data, which are freed with it. No page is ever both writable and executable.
pub struct Module {
    memory: Reservation,
    symbols: HashMap<String, u64>,
    constructors: Vec<u64>,
    /// In the order in which they run.
    destructors: Vec<u64>,
    has_started: bool,
    /// The code holds its address.
    _thread_storage: Option<Box<ThreadStorage>>,
}

#[derive(Debug)]
pub enum LoadError {
    Undefined(String),
    Duplicate(String),
    /// What the objects have that only the system's linker can deal with.
    Unsupported(String),
    Memory(io::Error),
}

impl fmt::Display for LoadError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            LoadError::Undefined(name) => {
                write!(formatter, "'{name}' is used, but nothing defines it")
            }
            LoadError::Duplicate(name) => write!(formatter, "'{name}' is defined more than once"),
            LoadError::Unsupported(what) => {
                write!(
                    formatter,
                    "{what} is not supported in code that is loaded into memory"
                )
            }
            LoadError::Memory(error) => {
                write!(formatter, "cannot get memory for the code: {error}")
            }
        }
    }
}

impl From<object::Error> for LoadError {
    fn from(error: object::Error) -> Self {
        LoadError::Unsupported(format!("this object ({error})"))
    }
}

impl Module {
    /// `resolve` gives the address of a symbol that the objects do not define.
    ///
    /// # Safety
    /// The resolvers of indirect functions run.
    pub unsafe fn load(
        objects: &[&[u8]],
        resolve: &dyn Fn(&str) -> Option<u64>,
    ) -> Result<Module, LoadError> {
        // SAFETY: the caller has agreed to the same.
        unsafe { link::link(objects, resolve) }
    }

    /// The address of a function or variable with external linkage.
    pub fn symbol(&self, name: &str) -> Option<u64> {
        self.symbols.get(name).copied()
    }

    /// Runs the constructors. From then on, dropping the module runs its exit handlers and destructors.
    ///
    /// # Safety
    /// The module's code runs. `arguments` ends with a null pointer.
    pub unsafe fn start(&mut self, arguments: &[*const c_char]) {
        type Constructor = unsafe extern "C" fn(c_int, *const *const c_char, u64);
        self.has_started = true;
        for &address in &self.constructors {
            // SAFETY: the address is that of a function, which may take the arguments of `main`.
            unsafe {
                std::mem::transmute::<u64, Constructor>(address)(
                    arguments.len() as c_int - 1,
                    arguments.as_ptr(),
                    environment(),
                )
            };
        }
    }

    /// Runs the exit handlers and the destructors, once.
    pub(crate) fn stop(&mut self) {
        if std::mem::take(&mut self.has_started) {
            // SAFETY: whoever started the module agreed to run its code. Its handlers were registered under this handle.
            unsafe {
                __cxa_finalize(self.memory.start() as *mut c_void);
                for &address in &self.destructors {
                    std::mem::transmute::<u64, extern "C" fn()>(address)();
                }
            }
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The address of the array of environment variables.
fn environment() -> u64 {
    unsafe extern "C" {
        static environ: u64;
    }
    // SAFETY: only the C library changes it.
    unsafe { environ }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_no_object_is_refused() {
        // SAFETY: there is no code to run.
        let loaded = unsafe { Module::load(&[b"plain text"], &|_| None) };
        let message = loaded.err().unwrap().to_string();
        assert!(message.starts_with("this object ("), "{message}");
    }

    #[test]
    fn a_lack_of_memory_is_an_error() {
        let error = LoadError::Memory(Reservation::new(1 << 62).err().unwrap());
        assert!(
            error
                .to_string()
                .starts_with("cannot get memory for the code: ")
        );
    }
}
