//! Diagnostics as C sees them, and the boundary that no panic crosses.

use std::ffi::{CString, c_char, c_int, c_uint};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub struct Diagnostics(pub Vec<Diagnostic>);

/// `quad_diagnostic`, followed by the strings that it points to.
#[repr(C)]
pub struct Diagnostic {
    is_error: c_int,
    line: c_uint,
    column: c_uint,
    pointers: [*const c_char; 3],
    strings: [CString; 3],
}

impl Diagnostic {
    /// `texts` are the file, the message and the whole.
    fn new(is_error: bool, (line, column): (u32, u32), texts: [&str; 3]) -> Diagnostic {
        let strings = texts.map(|text| {
            CString::new(quad_base::os_text::to_bytes(&text.replace('\0', " "))).unwrap_or_default()
        });
        Diagnostic {
            is_error: is_error.into(),
            line,
            column,
            pointers: strings.each_ref().map(|string| string.as_ptr()),
            strings,
        }
    }

    fn of(diagnostic: &quadcc::Diagnostic) -> Diagnostic {
        let (file, place) = diagnostic
            .location
            .as_ref()
            .map_or(("", (0, 0)), |at| (&at.file, (at.line, at.column)));
        Diagnostic::new(
            diagnostic.is_error,
            place,
            [file, &diagnostic.message, &diagnostic.to_string()],
        )
    }

    fn failure(message: &str) -> Diagnostic {
        Diagnostic::new(true, (0, 0), ["", message, &format!("error: {message}\n")])
    }
}

type Outcome<T> = Result<(T, Vec<quadcc::Diagnostic>), quadcc::Error>;

/// Does `work`, which gives nothing if it was handed a null pointer, and stores its diagnostics in `out`.
pub fn attempt<T>(
    out: Option<&mut *mut Diagnostics>,
    work: impl FnOnce() -> Option<Outcome<T>>,
) -> Option<T> {
    let (value, diagnostics) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Some(Ok((value, warnings)))) => {
            (Some(value), warnings.iter().map(Diagnostic::of).collect())
        }
        Ok(Some(Err(error))) => (
            None,
            error.diagnostics().iter().map(Diagnostic::of).collect(),
        ),
        Ok(None) => (
            None,
            vec![Diagnostic::failure("the compiler is a null pointer")],
        ),
        Err(_) => (
            None,
            vec![Diagnostic::failure(
                "internal error, which is a bug in Quad",
            )],
        ),
    };
    if let Some(out) = out {
        *out = Box::into_raw(Box::new(Diagnostics(diagnostics)));
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message_of(work: impl FnOnce() -> Option<Outcome<()>>) -> CString {
        let mut out = std::ptr::null_mut();
        assert!(attempt(Some(&mut out), work).is_none());
        // SAFETY: `attempt` has just made it from a box.
        let diagnostics = unsafe { Box::from_raw(out) };
        diagnostics.0[0].strings[1].clone()
    }

    #[test]
    fn a_null_compiler_and_a_panic_become_errors() {
        assert_eq!(message_of(|| None), c"the compiler is a null pointer");
        assert_eq!(
            message_of(|| panic!("a bug")),
            c"internal error, which is a bug in Quad"
        );
    }
}
