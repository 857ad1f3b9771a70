//! All that a C program can reach in the playground: a terminal, a clock, and copies of the project's files.

use std::collections::{HashMap, VecDeque};
use std::io::{Cursor, Read, Seek, SeekFrom, Write};

use quad_vm::Host;
use quad_vm::host::{Reply, Request, flags};

use crate::Clock;
use crate::project::Project;

/// So much of the end of the output is sent unasked.
const SHOWN_OUTPUT: usize = 1 << 15;
const MOST_OPEN_FILES: usize = 256;
/// How far past its end a file can be written. The gap would take room that no limit has counted.
const LARGEST_GAP: u64 = 1 << 20;
/// For all files together.
const MOST_BYTES: usize = 64 << 20;

// The values of `errno`.
const NO_SUCH_FILE: Reply = Reply::Failed(2);
const BAD_FILE: Reply = Reply::Failed(9);
const EXISTS: Reply = Reply::Failed(17);
const INVALID: Reply = Reply::Failed(22);
const TOO_MANY_FILES: Reply = Reply::Failed(24);
const NO_ROOM: Reply = Reply::Failed(28);
const NOT_SEEKABLE: Reply = Reply::Failed(29);

#[derive(Clone, Copy)]
enum Open {
    Input,
    Output,
    Null,
    File {
        contents: usize,
        position: u64,
        mode: u32,
    },
}

pub struct Console {
    clock: Clock,
    started_at: f64,
    /// The milliseconds of sleep that the program has asked for, and that the page has yet to give it.
    pub sleep: f64,
    /// The lines that have been typed and not read. An empty one is the end of the input.
    typed: VecDeque<Vec<u8>>,
    /// What the terminal shows: both streams, and what was read.
    output: Vec<u8>,
    /// For each request that added to it, the request's number and the length before.
    writes: Vec<(u64, usize)>,
    /// The folder that the program runs in.
    folder: Vec<u8>,
    /// Each file's position in `contents`, by its path from the project's root.
    names: HashMap<Vec<u8>, usize>,
    contents: Vec<Vec<u8>>,
    open: Vec<Option<Open>>,
}

/// How many bytes of the output are hidden at first, and the rest, which starts with a whole character.
pub fn split_off_end(output: &[u8]) -> (usize, &[u8]) {
    let mut hidden = output.len().saturating_sub(SHOWN_OUTPUT);
    while hidden > 0 && output[hidden] & 0xc0 == 0x80 {
        hidden -= 1;
    }
    (hidden, &output[hidden..])
}

impl Console {
    pub fn new(project: &Project, clock: Clock) -> Console {
        let paths = project.files.keys().map(|path| path.clone().into_bytes());
        Console {
            clock,
            started_at: clock(),
            sleep: 0.0,
            typed: VecDeque::new(),
            output: Vec::new(),
            writes: Vec::new(),
            folder: project.folder().as_os_str().as_encoded_bytes().into(),
            names: paths.zip(0..).collect(),
            contents: project
                .files
                .values()
                .map(|text| text.clone().into())
                .collect(),
            open: vec![Some(Open::Input), Some(Open::Output), Some(Open::Output)],
        }
    }

    pub fn type_text(&mut self, text: Option<String>) {
        match text {
            Some(text) => self.typed.extend(text.split_inclusive('\n').map(Vec::from)),
            None => self.typed.push_back(Vec::new()),
        }
    }

    /// The output as it was before the request with this number.
    pub fn output_before(&self, request: u64) -> &[u8] {
        let later = self.writes.partition_point(|&(number, _)| number < request);
        let length = self
            .writes
            .get(later)
            .map_or(self.output.len(), |&(_, length)| length);
        &self.output[..length]
    }

    fn print(&mut self, request: u64, bytes: &[u8]) {
        self.writes.push((request, self.output.len()));
        self.output.extend(bytes);
    }

    fn path(&self, name: &[u8]) -> Vec<u8> {
        let start = if name.starts_with(b"/") {
            &[][..]
        } else {
            &self.folder
        };
        let mut parts = Vec::new();
        for part in [start, name]
            .into_iter()
            .flat_map(|path| path.split(|&byte| byte == b'/'))
        {
            match part {
                b"" | b"." => {}
                b".." => _ = parts.pop(),
                _ => parts.push(part),
            }
        }
        parts.join(&b'/')
    }

    fn add(&mut self, open: Open) -> Result<u64, Reply> {
        let free = self
            .open
            .iter()
            .position(Option::is_none)
            .unwrap_or(self.open.len());
        if free == MOST_OPEN_FILES {
            return Err(TOO_MANY_FILES);
        }
        self.open.resize(self.open.len().max(free + 1), None);
        self.open[free] = Some(open);
        Ok(free as u64)
    }

    fn new_contents(&mut self) -> usize {
        self.contents.push(Vec::new());
        self.contents.len() - 1
    }

    fn open(&mut self, name: &[u8], mode: u32) -> Result<u64, Reply> {
        if name == b"/dev/null" {
            return self.add(Open::Null);
        }
        let has = |flag| mode & flag != 0;
        let path = self.path(name);
        let contents = match self.names.get(&path) {
            Some(_) if has(flags::CREATE) && has(flags::EXCLUSIVE) => return Err(EXISTS),
            Some(&contents) => contents,
            None if has(flags::CREATE) && !name.is_empty() => self.new_contents(),
            None => return Err(NO_SUCH_FILE),
        };
        self.names.insert(path, contents);
        if has(flags::TRUNCATE) {
            self.contents[contents] = Vec::new();
        }
        self.add(Open::File {
            contents,
            position: 0,
            mode,
        })
    }

    fn descriptor(&self, file: i32) -> Result<Open, Reply> {
        self.open
            .get(file as usize)
            .copied()
            .flatten()
            .ok_or(BAD_FILE)
    }

    /// Does `work` at the position of an open file, which then moves as the cursor did.
    fn at_position<T>(
        &mut self,
        file: i32,
        work: impl FnOnce(&mut Cursor<&mut Vec<u8>>, u32) -> Result<T, Reply>,
    ) -> Result<T, Reply> {
        let Some(Some(Open::File {
            contents,
            position,
            mode,
        })) = self.open.get_mut(file as usize)
        else {
            return Err(BAD_FILE);
        };
        let mut cursor = Cursor::new(&mut self.contents[*contents]);
        cursor.set_position(*position);
        let result = work(&mut cursor, *mode)?;
        *position = cursor.position();
        Ok(result)
    }

    fn read(&mut self, request: u64, file: i32, size: usize) -> Result<Vec<u8>, Reply> {
        match self.descriptor(file)? {
            Open::Null => Ok(Vec::new()),
            Open::Input => {
                let mut line = self.typed.pop_front().unwrap_or_default();
                if line.len() > size {
                    self.typed.push_front(line.split_off(size));
                }
                self.print(request, &line);
                Ok(line)
            }
            _ => self.at_position(file, |cursor, mode| {
                if mode & flags::ACCESS == flags::WRITE_ONLY {
                    return Err(BAD_FILE);
                }
                let mut bytes = Vec::new();
                cursor.take(size as u64).read_to_end(&mut bytes)?;
                Ok(bytes)
            }),
        }
    }

    fn write(&mut self, request: u64, file: i32, bytes: &[u8]) -> Result<u64, Reply> {
        match self.descriptor(file)? {
            Open::Null => {}
            Open::Output => self.print(request, bytes),
            _ if self.contents.iter().map(Vec::len).sum::<usize>() > MOST_BYTES => {
                return Err(NO_ROOM);
            }
            _ => self.at_position(file, |cursor, mode| {
                let length = cursor.get_ref().len() as u64;
                if mode & flags::ACCESS == flags::READ_ONLY {
                    return Err(BAD_FILE);
                } else if mode & flags::APPEND != 0 {
                    cursor.set_position(length);
                } else if cursor.position() > length + LARGEST_GAP {
                    return Err(NO_ROOM);
                }
                Ok(cursor.write_all(bytes)?)
            })?,
        }
        Ok(bytes.len() as u64)
    }

    fn seek(&mut self, file: i32, offset: i64, whence: u32) -> Result<u64, Reply> {
        let target = match whence {
            0 if offset >= 0 => SeekFrom::Start(offset as u64),
            1 => SeekFrom::Current(offset),
            2 => SeekFrom::End(offset),
            _ => return Err(INVALID),
        };
        match self.descriptor(file)? {
            Open::File { .. } => self.at_position(file, |cursor, _| Ok(cursor.seek(target)?)),
            _ => Err(NOT_SEEKABLE),
        }
    }

    fn attempt(&mut self, number: u64, request: Request) -> Result<Reply, Reply> {
        let nanoseconds = |milliseconds: f64| (milliseconds * 1e6) as u64;
        let result = match request {
            Request::Open { path, flags } => self.open(path, flags)?,
            Request::Temporary => {
                let contents = self.new_contents();
                self.add(Open::File {
                    contents,
                    position: 0,
                    mode: flags::READ_WRITE,
                })?
            }
            Request::Close(file) => {
                self.descriptor(file)?;
                self.open[file as usize] = None;
                0
            }
            Request::Read { file, size } => {
                return self.read(number, file, size as usize).map(Reply::Bytes);
            }
            Request::Write { file, bytes } => self.write(number, file, bytes)?,
            Request::Seek {
                file,
                offset,
                whence,
            } => self.seek(file, offset, whence)?,
            Request::Remove(name) => {
                self.names.remove(&self.path(name)).ok_or(NO_SUCH_FILE)?;
                0
            }
            Request::Rename(from, to) => {
                let contents = self.names.remove(&self.path(from)).ok_or(NO_SUCH_FILE)?;
                self.names.insert(self.path(to), contents);
                0
            }
            Request::Flush => 0,
            Request::Now => nanoseconds((self.clock)() + self.sleep),
            Request::Elapsed => nanoseconds((self.clock)() + self.sleep - self.started_at),
            Request::Sleep { nanoseconds } => {
                self.sleep += nanoseconds as f64 / 1e6;
                0
            }
        };
        Ok(Reply::Number(result))
    }
}

impl Host for Console {
    fn serve(&mut self, number: u64, request: Request) -> Reply {
        self.attempt(number, request)
            .unwrap_or_else(|failure| failure)
    }

    fn must_wait(&self, _: u64, file: i32) -> bool {
        matches!(self.descriptor(file), Ok(Open::Input)) && self.typed.is_empty()
    }

    fn wants_pause(&self) -> bool {
        self.sleep > 0.0
    }
}
