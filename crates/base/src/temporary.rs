//! Where temporary files go.

use std::io;
use std::path::Path;

/// Has `make` create something in `TMPDIR` or, as gcc does if that is gone or closed, in the next folder that will do.
pub fn in_temporary_folder<T>(make: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let error = match make(&std::env::temp_dir()) {
        Ok(made) => return Ok(made),
        Err(error) => error,
    };
    for folder in ["/tmp", "/var/tmp", "."] {
        if let Ok(made) = make(Path::new(folder)) {
            return Ok(made);
        }
    }
    Err(error)
}
