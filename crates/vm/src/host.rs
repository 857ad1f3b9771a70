//! All that a program can reach outside the machine.

mod folders;
mod journal;
mod streams;

pub use self::folders::Folders;
pub use self::journal::Journal;
pub use self::streams::Streams;

/// The flags of `open`, with Linux's numbers.
pub mod flags {
    pub const ACCESS: u32 = 3;
    pub const READ_ONLY: u32 = 0;
    pub const WRITE_ONLY: u32 = 1;
    pub const READ_WRITE: u32 = 2;
    pub const CREATE: u32 = 0o100;
    pub const EXCLUSIVE: u32 = 0o200;
    pub const TRUNCATE: u32 = 0o1000;
    pub const APPEND: u32 = 0o2000;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Request<'a> {
    Open {
        path: &'a [u8],
        flags: u32,
    },
    /// Opens a file that has no name.
    Temporary,
    Close(i32),
    Read {
        file: i32,
        size: u32,
    },
    Write {
        file: i32,
        bytes: &'a [u8],
    },
    /// `whence` is 0 for the start, 1 for the current position, and 2 for the end.
    Seek {
        file: i32,
        offset: i64,
        whence: u32,
    },
    Remove(&'a [u8]),
    Rename(&'a [u8], &'a [u8]),
    /// Shows what has been written to standard output so far.
    Flush,
    /// The nanoseconds since 1970.
    Now,
    /// The nanoseconds for which the program has run.
    Elapsed,
    Sleep {
        nanoseconds: u64,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    Number(u64),
    Bytes(Vec<u8>),
    /// A value for `errno`, as Linux numbers them.
    Failed(u8),
    /// This path is outside the folders that the program may see.
    Refused(Vec<u8>),
}

pub trait Host {
    /// `number` counts the requests of a run. It comes again if the machine has gone back to a checkpoint.
    fn serve(&mut self, number: u64, request: Request) -> Reply;

    /// Whether the request with this number, a read of `file`, must wait for input. The machine then pauses before it.
    fn must_wait(&self, _number: u64, _file: i32) -> bool {
        false
    }

    /// Whether whoever runs the machine should stop soon, as for a sleep that the host cannot do itself.
    fn wants_pause(&self) -> bool {
        false
    }
}
