//! Shared libraries, found as the linker finds them.

use std::ffi::{CStr, CString, OsStr, OsString, c_void};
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
}

impl Libraries {
    /// Loads what `-lNAME` means. `folders` lists where to look, and is asked only if that is needed.
    ///
    /// # Safety
    /// The library's constructors run.
    pub unsafe fn load_named(
        &mut self,
        name: &str,
        folders: impl FnOnce() -> Vec<PathBuf>,
    ) -> io::Result<()> {
        if BUILT_IN.contains(&name) {
            return Ok(());
        }
        if name == "m" {
            return self.load_maths();
        }
        let folders = folders();
        let find = |file: &str| {
            let file = quad_base::os_text::to_os(file);
            folders
                .iter()
                .map(|folder| folder.join(&file))
                .find(|path| path.is_file())
        };
        let found = match name.strip_prefix(':') {
            Some(file) => find(file),
            None => find(&format!("lib{name}.so")),
        };
        match found {
            // SAFETY: the caller has agreed to the same.
            Some(path) => unsafe { self.load(&path) },
            None if find(&format!("lib{name}.a")).is_some() => Err(not_shared()),
            None => Err(io::Error::other("there is no such library")),
        }
    }

    /// Loads `libm` by its own name, since its linker script would bring in the vector library too, which is large.
    fn load_maths(&mut self) -> io::Result<()> {
        // SAFETY: it is a part of the C library that this process already runs on.
        unsafe { self.open("libm.so.6".as_ref()) }
    }

    /// Loads a shared library, or those that a linker script names.
    ///
    /// # Safety
    /// The library's constructors run.
    pub unsafe fn load(&mut self, path: &Path) -> io::Result<()> {
        for name in shared_libraries_at(path)? {
            // SAFETY: the caller has agreed to the same.
            unsafe { self.open(&name) }?;
        }
        Ok(())
    }

    /// # Safety
    /// The library's constructors run.
    unsafe fn open(&mut self, name: &OsStr) -> io::Result<()> {
        let name = CString::new(name.as_bytes())?;
        // SAFETY: the caller has agreed to run the library's code.
        let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL) };
        if handle.is_null() {
            // SAFETY: after a failure, `dlerror` gives a string.
            let reason = unsafe { CStr::from_ptr(libc::dlerror()) };
            return Err(io::Error::other(reason.to_string_lossy()));
        }
        self.handles.push(handle as usize);
        Ok(())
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

/// What to open for the file at `path`, which is a shared library or a linker script.
fn shared_libraries_at(path: &Path) -> io::Result<Vec<OsString>> {
    const LONGEST_SCRIPT: u64 = 4096;
    let mut start = Vec::new();
    File::open(path)?
        .take(LONGEST_SCRIPT)
        .read_to_end(&mut start)?;
    if start.starts_with(b"\x7fELF") {
        if start.get(16) != Some(&(libc::ET_DYN as u8)) {
            return Err(not_shared());
        }
        return Ok(vec![std::path::absolute(path)?.into()]);
    }
    let names = shared_libraries_in(&String::from_utf8_lossy(&start));
    let is_archive = start.starts_with(b"!<");
    if names.is_empty() || is_archive {
        return Err(not_shared());
    }
    Ok(names.into_iter().map(OsString::from).collect())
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
        libraries.load_maths().unwrap();
        assert!(libraries.symbol("cbrt").is_some());
        assert!(libraries.symbol("no such symbol").is_none());
        // SAFETY: with no folders, nothing is found.
        let error = unsafe { libraries.load_named("missing", Vec::new) }.unwrap_err();
        assert_eq!(error.to_string(), "there is no such library");
    }
}
