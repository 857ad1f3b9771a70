//! The usual host: three standard streams, the files in some folders, and the system's clock.

use std::fs::{self, File};
use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use super::{Folders, Host, Reply, Request, flags};

const MOST_FILES: usize = 256;
/// For all nameless files together, which are kept in memory.
const MOST_TEMPORARY_BYTES: u64 = 64 << 20;
/// How far past its end a file can be written. The gap would take room that no limit has counted.
const LARGEST_GAP: u64 = 1 << 20;

/// What `errno` calls each kind of error. Any other is `EIO`.
const ERRORS: &[(ErrorKind, u8)] = &[
    (ErrorKind::NotFound, 2),
    (ErrorKind::PermissionDenied, 13),
    (ErrorKind::AlreadyExists, 17),
    (ErrorKind::NotADirectory, 20),
    (ErrorKind::IsADirectory, 21),
    (ErrorKind::InvalidInput, 22),
    (ErrorKind::FileTooLarge, 27),
    (ErrorKind::StorageFull, 28),
    (ErrorKind::NotSeekable, 29),
    (ErrorKind::BrokenPipe, 32),
    (ErrorKind::InvalidFilename, 36),
    (ErrorKind::DirectoryNotEmpty, 39),
];
const BAD_FILE: Reply = Reply::Failed(9);
const TOO_MANY_FILES: Reply = Reply::Failed(24);

enum Open {
    Input,
    Output,
    Errors,
    /// `/dev/null`, which is the same on every host.
    Null,
    Disk(File, u32),
    Temporary(Cursor<Vec<u8>>),
}

pub struct Streams<I, O, E> {
    pub input: I,
    pub output: O,
    pub errors: E,
    folders: Folders,
    files: Vec<Option<Open>>,
    started: Option<Instant>,
}

impl From<io::Error> for Reply {
    fn from(error: io::Error) -> Reply {
        Reply::Failed(
            ERRORS
                .iter()
                .find(|(kind, _)| *kind == error.kind())
                .map_or(5, |&(_, number)| number),
        )
    }
}

impl<I: Read, O: Write, E: Write> Streams<I, O, E> {
    pub fn new(input: I, output: O, errors: E, folders: Folders) -> Self {
        let files = vec![Some(Open::Input), Some(Open::Output), Some(Open::Errors)];
        Streams {
            input,
            output,
            errors,
            folders,
            files,
            started: None,
        }
    }

    fn path(
        &self,
        name: &[u8],
        resolve: fn(&Folders, &std::path::Path) -> Option<PathBuf>,
    ) -> Result<PathBuf, Reply> {
        let text = str::from_utf8(name)
            .ok()
            .filter(|text| !text.is_empty())
            .ok_or(io::Error::from(ErrorKind::NotFound))?;
        resolve(&self.folders, text.as_ref()).ok_or_else(|| Reply::Refused(name.into()))
    }

    fn add(&mut self, open: impl FnOnce() -> io::Result<Open>) -> Result<u64, Reply> {
        let free = self
            .files
            .iter()
            .position(Option::is_none)
            .unwrap_or(self.files.len());
        if free == MOST_FILES {
            return Err(TOO_MANY_FILES);
        }
        self.files
            .resize_with(self.files.len().max(free + 1), || None);
        self.files[free] = Some(open()?);
        Ok(free as u64)
    }

    fn open(&mut self, name: &[u8], mode: u32) -> Result<u64, Reply> {
        if name == b"/dev/null" {
            return self.add(|| Ok(Open::Null));
        }
        let path = self.path(name, Folders::resolve)?;
        // A pipe or a device could wait for ever, or lead anywhere.
        if fs::metadata(&path).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            return Err(io::Error::from(ErrorKind::PermissionDenied).into());
        }
        let has = |flag| mode & flag != 0;
        let mut options = File::options();
        options.read(mode & flags::ACCESS != flags::WRITE_ONLY);
        options.write(mode & flags::ACCESS != flags::READ_ONLY || has(flags::CREATE));
        options
            .create(has(flags::CREATE))
            .create_new(has(flags::CREATE) && has(flags::EXCLUSIVE));
        options.truncate(has(flags::TRUNCATE));
        self.add(|| Ok(Open::Disk(options.open(path)?, mode)))
    }

    fn read(&mut self, file: i32, size: u32) -> Result<Vec<u8>, Reply> {
        let mut bytes = vec![0; size.min(1 << 20) as usize];
        let count = match self.files.get_mut(file as usize).and_then(Option::as_mut) {
            Some(Open::Input) => {
                // The program may have asked a question.
                let _ = self.output.flush();
                self.input.read(&mut bytes)?
            }
            Some(Open::Disk(file, mode)) if *mode & flags::ACCESS != flags::WRITE_ONLY => {
                file.read(&mut bytes)?
            }
            Some(Open::Null) => 0,
            Some(Open::Temporary(file)) => file.read(&mut bytes)?,
            _ => return Err(BAD_FILE),
        };
        bytes.truncate(count);
        Ok(bytes)
    }

    fn write(&mut self, file: i32, bytes: &[u8]) -> Result<u64, Reply> {
        let size = |open: &Open| {
            if let Open::Temporary(file) = open {
                file.position().max(file.get_ref().len() as u64)
            } else {
                0
            }
        };
        let temporary = self
            .files
            .iter()
            .flatten()
            .map(size)
            .fold(bytes.len() as u64, u64::saturating_add);
        match self.files.get_mut(file as usize).and_then(Option::as_mut) {
            Some(Open::Null) => {}
            Some(Open::Output) => self.output.write_all(bytes)?,
            Some(Open::Errors) => {
                let _ = self.output.flush();
                self.errors.write_all(bytes)?;
            }
            Some(Open::Disk(file, mode)) if *mode & flags::ACCESS != flags::READ_ONLY => {
                if *mode & flags::APPEND != 0 {
                    file.seek(SeekFrom::End(0))?;
                } else if file.stream_position()? > file.metadata()?.len() + LARGEST_GAP {
                    return Err(io::Error::from(ErrorKind::FileTooLarge).into());
                }
                file.write_all(bytes)?;
            }
            Some(Open::Temporary(_)) if temporary > MOST_TEMPORARY_BYTES => {
                return Err(io::Error::from(ErrorKind::StorageFull).into());
            }
            Some(Open::Temporary(file)) => file.write_all(bytes)?,
            _ => return Err(BAD_FILE),
        }
        Ok(bytes.len() as u64)
    }

    fn seek(&mut self, file: i32, offset: i64, whence: u32) -> Result<u64, Reply> {
        let target = match whence {
            0 if offset >= 0 => SeekFrom::Start(offset as u64),
            1 => SeekFrom::Current(offset),
            2 => SeekFrom::End(offset),
            _ => return Err(io::Error::from(ErrorKind::InvalidInput).into()),
        };
        match self.files.get_mut(file as usize).and_then(Option::as_mut) {
            Some(Open::Disk(file, _)) => Ok(file.seek(target)?),
            Some(Open::Temporary(file)) => Ok(file.seek(target)?),
            Some(_) => Err(io::Error::from(ErrorKind::NotSeekable).into()),
            None => Err(BAD_FILE),
        }
    }

    fn attempt(&mut self, request: Request) -> Result<Reply, Reply> {
        let done = |()| 0;
        Ok(Reply::Number(match request {
            Request::Open { path, flags } => self.open(path, flags)?,
            Request::Temporary => self.add(|| Ok(Open::Temporary(Cursor::default())))?,
            Request::Close(file) => self
                .files
                .get_mut(file as usize)
                .and_then(Option::take)
                .map(|_| 0)
                .ok_or(BAD_FILE)?,
            Request::Read { file, size } => return self.read(file, size).map(Reply::Bytes),
            Request::Write { file, bytes } => self.write(file, bytes)?,
            Request::Seek {
                file,
                offset,
                whence,
            } => self.seek(file, offset, whence)?,
            Request::Remove(name) => {
                let path = self.path(name, Folders::resolve_name)?;
                let is_folder = fs::symlink_metadata(&path)?.is_dir();
                if is_folder {
                    fs::remove_dir(path)
                } else {
                    fs::remove_file(path)
                }
                .map(done)?
            }
            Request::Rename(from, to) => fs::rename(
                self.path(from, Folders::resolve_name)?,
                self.path(to, Folders::resolve_name)?,
            )
            .map(done)?,
            Request::Flush => self.output.flush().map(done)?,
            Request::Now => SystemTime::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .as_nanos() as u64,
            Request::Elapsed => self
                .started
                .get_or_insert_with(Instant::now)
                .elapsed()
                .as_nanos() as u64,
            Request::Sleep { nanoseconds } => {
                let _ = self.output.flush();
                self.started.get_or_insert_with(Instant::now);
                std::thread::sleep(Duration::from_nanos(nanoseconds));
                0
            }
        }))
    }
}

impl<I: Read, O: Write, E: Write> Host for Streams<I, O, E> {
    fn serve(&mut self, _: u64, request: Request) -> Reply {
        self.attempt(request).unwrap_or_else(|failure| failure)
    }
}
