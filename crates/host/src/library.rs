//! Shared libraries, found as the linker finds them.

use std::ffi::{CStr, CString, OsStr, c_void};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Parts of the C library, which are there without being named. Their `.so` files are missing or empty nowadays.
const BUILT_IN: &[&str] = &["c", "pthread", "dl", "rt", "util", "anl", "gcc", "gcc_s"];

/// The libraries that a program uses, besides those that the process has. They stay loaded for good.
#[derive(Default)]
pub struct Libraries {
    handles: Vec<usize>,
    /// Whether any is not a part of the C library.
    has_others: bool,
}

impl Libraries {
    /// Loads what `-lNAME` means. `folders` lists where to look, and is asked only if that is needed.
    pub fn load_named(
        &mut self,
        name: &str,
        folders: impl FnOnce() -> Vec<PathBuf>,
    ) -> io::Result<()> {
        match name {
            _ if BUILT_IN.contains(&name) => return Ok(()),
            // Its script would bring in the vector library too, which is large.
            "m" => return self.open("libm.so.6".as_ref()),
            _ => {}
        }
        let folders = folders();
        let find = |file: String| {
            folders
                .iter()
                .map(|folder| folder.join(quad_base::os_text::to_os(&file)))
                .find(|path| path.is_file())
        };
        match find(
            name.strip_prefix(':')
                .map_or_else(|| format!("lib{name}.so"), String::from),
        ) {
            Some(path) => self.load(&path),
            None if find(format!("lib{name}.a")).is_some() => Err(not_shared()),
            None => Err(io::Error::other("there is no such library")),
        }
    }

    /// Loads a shared library, or those that a linker script names.
    pub fn load(&mut self, path: &Path) -> io::Result<()> {
        const LONGEST_SCRIPT: u64 = 4096;
        let mut start = Vec::new();
        self.has_others = true;
        File::open(path)?
            .take(LONGEST_SCRIPT)
            .read_to_end(&mut start)?;
        if start.starts_with(b"\x7fELF") {
            let is_shared = start.get(16) == Some(&(libc::ET_DYN as u8));
            return if is_shared {
                self.open(std::path::absolute(path)?.as_os_str())
            } else {
                Err(not_shared())
            };
        }
        let names = shared_libraries_in(&String::from_utf8_lossy(&start));
        if names.is_empty() || start.starts_with(b"!<") {
            return Err(not_shared());
        }
        names.iter().try_for_each(|name| self.open(name.as_ref()))
    }

    fn open(&mut self, name: &OsStr) -> io::Result<()> {
        let name = CString::new(name.as_bytes())?;
        // SAFETY: the user asked for this library's code to run. After a failure `dlerror` gives a string.
        unsafe {
            match libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL) as usize {
                0 => {
                    return Err(io::Error::other(
                        CStr::from_ptr(libc::dlerror()).to_string_lossy(),
                    ));
                }
                handle => self.handles.push(handle),
            }
        }
        Ok(())
    }

    /// Whether an address that [`symbol`](Self::symbol) gave belongs to the C library.
    pub fn is_in_c_library(&self, address: u64) -> bool {
        // SAFETY: zeroes are a valid record, and if the call succeeds it puts a string there.
        let file_name = || unsafe {
            let mut facts: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(address as *const _, &mut facts) != 0)
                .then(|| CStr::from_ptr(facts.dli_fname).to_bytes())
        };
        !self.has_others
            || file_name()
                .is_some_and(|name| name.ends_with(b"/libc.so.6") || name.ends_with(b"/libm.so.6"))
    }

    /// Makes the libraries that were loaded by name call other functions in place of those with these names.
    pub fn redirect(&self, replacements: &[(&str, u64)]) {
        // SAFETY: the handles are open.
        self.handles
            .iter()
            .filter(|_| self.has_others)
            .for_each(|&handle| unsafe {
                crate::redirect::redirect(handle as *mut c_void, replacements)
            });
    }

    /// The address of a function or variable. The process's own come first, since its variables may be copies.
    pub fn symbol(&self, name: &str) -> Option<u64> {
        let name = CString::new(name).ok()?;
        let handles = [libc::RTLD_DEFAULT]
            .into_iter()
            .chain(self.handles.iter().map(|&handle| handle as *mut c_void));
        // SAFETY: the handles are open, and the name is a string.
        let current = handles.map(|handle| unsafe { libc::dlsym(handle, name.as_ptr()) });
        // SAFETY: the same. The shared libgcc has what `__builtin_cpu_supports` needs, but only in an old version.
        let old = std::iter::once_with(|| unsafe {
            libc::dlvsym(libc::RTLD_DEFAULT, name.as_ptr(), c"GCC_4.8.0".as_ptr())
        });
        current
            .chain(old)
            .map(|address| address as u64)
            .find(|&address| address != 0)
    }
}

fn not_shared() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "it is not a shared library")
}

fn shared_libraries_in(script: &str) -> Vec<String> {
    let code = script
        .split("/*")
        .enumerate()
        .map(|(position, part)| match part.split_once("*/") {
            Some((_, rest)) if position > 0 => rest,
            _ => part,
        });
    let words = code.flat_map(|part| part.split(|c: char| c.is_whitespace() || "(),".contains(c)));
    let file = |word: &str| match word.strip_prefix("-l") {
        Some(name) => Some(format!("lib{name}.so")),
        None => (word.ends_with(".so") || word.contains(".so.")).then(|| word.into()),
    };
    words.filter_map(file).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_linker_script_names_its_shared_libraries() {
        let script = "/* not libx.so */ GROUP ( /lib/liba.so.6 libb.a AS_NEEDED(-lc) )";
        assert_eq!(shared_libraries_in(script), ["/lib/liba.so.6", "libc.so"]);
    }

    #[test]
    fn symbols_come_from_named_libraries() {
        let mut libraries = Libraries::default();
        libraries.load_named("m", Vec::new).unwrap();
        assert!(libraries.symbol("cbrt").is_some());
        assert!(libraries.symbol("no such symbol").is_none());
        assert!(libraries.load_named("missing", Vec::new).is_err());
    }
}
