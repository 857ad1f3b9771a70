//! Where reports go: to a log, or to what was standard error when the program started.
//!
//! A daemon may close that, and a file of its own may then get the same number. Keeping a copy open would keep a pipe from
//! ending, so the runtime remembers which file it was, and looks for it again.

use core::fmt::{self, Write};

use crate::process::system::{self, Descriptor, File, Path, libc};
use crate::process::{options, state};

pub struct StandardError {
    id: [u64; 2],
    is_open: bool,
    path: Path,
    /// A process that probably still has it.
    parent: u64,
}

/// One report, which is written whole so that those of several processes do not mix.
pub struct Output {
    pub has_colors: bool,
    length: usize,
    bytes: [u8; 1 << 16],
}

impl Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = self
            .bytes
            .get_mut(self.length..self.length + text.len())
            .ok_or(fmt::Error)?;
        room.copy_from_slice(text.as_bytes());
        self.length += text.len();
        Ok(())
    }
}

impl Output {
    pub unsafe fn begin(&mut self) {
        let options = &state::get().options;
        let is_logged = !options.log_file.is_empty() || !options.log_prefix.is_empty();
        let is_plain = options::variable("NO_COLOR").is_some_and(|value| !value.is_empty())
            || options::variable("TERM").is_none_or(|name| name == b"dumb");
        self.has_colors = !is_logged && !is_plain && libc::isatty(2) == 1;
        self.length = 0;
    }

    /// What does not fit is left out.
    pub fn put(&mut self, text: fmt::Arguments) {
        let _ = self.write_fmt(text);
    }

    pub unsafe fn send(&self) {
        let bytes = &self.bytes[..self.length];
        if let Some(log) = open_log() {
            return log.0.write_all(bytes);
        }
        let original = &state::get().reports.standard_error;
        if original.is_open && Descriptor::STANDARD_ERROR.file_id() == Some(original.id) {
            return Descriptor::STANDARD_ERROR.write_all(bytes);
        }
        if let Some(file) = original.reopen().or_else(|| open_last_resort()) {
            file.0.write_all(bytes);
        }
    }
}

pub unsafe fn remember_standard_error() {
    let id = Descriptor::STANDARD_ERROR.file_id();
    state::get().reports.standard_error = StandardError {
        id: id.unwrap_or_default(),
        is_open: id.is_some(),
        path: Path::of(&[b"/proc/self/fd/2"]).link_target(),
        parent: system::parent_id(),
    };
}

impl StandardError {
    fn reopen(&self) -> Option<File> {
        if !self.is_open {
            return None;
        }
        // Only a name that leads to the same file is opened, since opening a device can have effects.
        let open_through = |link: Path| {
            let is_same = link.link_target().as_bytes() == self.path.as_bytes();
            let file = if is_same { link.open_to_append() } else { None };
            file.filter(|file| file.0.file_id() == Some(self.id))
        };
        for process in [system::process_id(), self.parent] {
            for number in 0..64 {
                if let Some(file) =
                    open_through(Path::formatted(format_args!("/proc/{process}/fd/{number}")))
                {
                    return Some(file);
                }
            }
        }
        if !self.path.as_bytes().starts_with(b"/") {
            return None;
        }
        self.path
            .open_to_append()
            .filter(|file| file.0.file_id() == Some(self.id))
    }
}

unsafe fn open_log() -> Option<File> {
    let options = &state::get().options;
    if !options.log_file.is_empty() {
        return options.log_file.open_as_log();
    }
    if options.log_prefix.is_empty() {
        return None;
    }
    let mut path = Path::of(&[options.log_prefix.as_bytes()]);
    let _ = write!(path, ".{}", system::process_id());
    path.open_as_log()
}

unsafe fn open_last_resort() -> Option<File> {
    let mut path = Path::of(&[options::variable("TMPDIR").unwrap_or(b"/tmp")]);
    let _ = write!(path, "/quad-report.{}", system::process_id());
    path.open_as_log()
}
