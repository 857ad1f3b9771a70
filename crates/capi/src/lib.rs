//! The C API. `include/quad.h` is its documentation, and states what each function asks of its caller.
#![allow(unsafe_code, reason = "every function here takes pointers from C")]
#![allow(clippy::missing_safety_doc, reason = "the header says it")]

mod diagnostics;

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;

use quadcc::{Compiler, Module};

use crate::diagnostics::{Diagnostic, Diagnostics, attempt};

/// A null pointer counts as an empty string.
unsafe fn bytes<'a>(string: *const c_char) -> &'a [u8] {
    if string.is_null() {
        return &[];
    }
    // SAFETY: the header asks for a string.
    unsafe { CStr::from_ptr(string) }.to_bytes()
}

unsafe fn text(string: *const c_char) -> String {
    // SAFETY: as above.
    quad_base::os_text::from_bytes(unsafe { bytes(string) })
}

/// An array of strings that ends with a null pointer. A null array counts as an empty one.
unsafe fn texts(mut array: *const *const c_char) -> Vec<String> {
    let mut texts = Vec::new();
    // SAFETY: the caller vouches for the array, up to its end.
    unsafe {
        while !array.is_null() && !(*array).is_null() {
            texts.push(text(*array));
            array = array.add(1);
        }
    }
    texts
}

fn boxed<T>(value: Option<T>) -> *mut T {
    value.map_or(null_mut(), |value| Box::into_raw(Box::new(value)))
}

#[unsafe(no_mangle)]
pub extern "C" fn quad_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn quad_compiler_new(
    flags: *const *const c_char,
    out: Option<&mut *mut Diagnostics>,
) -> *mut Compiler {
    // SAFETY: the header asks for an array of strings that ends with a null pointer.
    let flags = unsafe { texts(flags) };
    boxed(attempt(out, || {
        Some(Compiler::new(flags).map(|compiler| (compiler, Vec::new())))
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn quad_compiler_free(_: Option<Box<Compiler>>) {}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn quad_define(
    compiler: Option<&mut Compiler>,
    name: *const c_char,
    address: *const c_void,
) {
    if let Some(compiler) = compiler {
        // SAFETY: the header asks for a string.
        compiler.define(&unsafe { text(name) }, address);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn quad_compile(
    compiler: Option<&Compiler>,
    name: *const c_char,
    source: *const c_char,
    out: Option<&mut *mut Diagnostics>,
) -> *mut Module {
    boxed(attempt(out, || {
        // SAFETY: the header asks for strings, and says that the code runs.
        let made = unsafe { compiler?.load(&text(name), bytes(source)) };
        Some(made.map(|made| (made.value, made.warnings)))
    }))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn quad_symbol(module: Option<&Module>, name: *const c_char) -> *mut c_void {
    // SAFETY: the header asks for a string.
    let name = unsafe { text(name) };
    module
        .and_then(|module| module.symbol(&name))
        .map_or(null_mut(), |address| address.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn quad_module_free(_: Option<Box<Module>>) {}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn quad_interface(
    compiler: Option<&Compiler>,
    name: *const c_char,
    source: *const c_char,
    out: Option<&mut *mut Diagnostics>,
) -> *mut c_char {
    let json = attempt(out, || {
        // SAFETY: the header asks for strings.
        let made = unsafe { compiler?.interface(&text(name), bytes(source)) };
        Some(made.map(|made| (made.value, made.warnings)))
    });
    json.and_then(|json| CString::new(json).ok())
        .map_or(null_mut(), CString::into_raw)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn quad_string_free(string: *mut c_char) {
    if !string.is_null() {
        // SAFETY: the header asks for a string that this library made.
        drop(unsafe { CString::from_raw(string) });
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn quad_diagnostic_at(
    diagnostics: Option<&Diagnostics>,
    index: usize,
) -> Option<&Diagnostic> {
    diagnostics?.0.get(index)
}

#[unsafe(no_mangle)]
pub extern "C" fn quad_diagnostics_free(_: Option<Box<Diagnostics>>) {}
