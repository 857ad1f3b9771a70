//! Reads the files of the command line, from left to right, and takes from each what is wanted by then.
//!
//! An object is always taken. An archive gives only the members that define a wanted name, and those may want more. A
//! shared library is not copied, but noted as needed. This is why `-lm` must follow the files that use it.

use std::fs::File;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use object::archive::MAGIC;
use object::elf;
use object::read::archive::{ArchiveFile, ArchiveMember};
use object::read::elf::FileHeader;
use quad_base::os_text;
use rustc_hash::FxHashSet;
use typed_arena::Arena;

use crate::arguments::{Item, Mode, Plan};
use crate::input::library::Library;
use crate::input::object::Object;
use crate::input::{self, LE, script};
use crate::resolve::Program;
use crate::{Outcome, Request, decline, quoted};

/// Scripts that name scripts.
const DEEPEST: usize = 8;

pub fn load<'a>(
    plan: &'a Plan,
    request: &Request<'a>,
    files: &'a Arena<Mmap>,
) -> Outcome<Program<'a>> {
    let mut loader = Loader {
        plan,
        in_memory: request.in_memory,
        files,
        program: Program::default(),
        scripts: Vec::new(),
    };
    for item in &plan.items {
        loader.take(item)?;
    }
    loader.take_indirect_libraries(request.system_folders)?;
    loader.program.finish(plan)
}

struct Loader<'a> {
    plan: &'a Plan,
    in_memory: &'a [(&'a Path, &'a [u8])],
    files: &'a Arena<Mmap>,
    program: Program<'a>,
    /// The scripts that are being read.
    scripts: Vec<PathBuf>,
}

/// A file that may have more to give, if its group comes round again.
enum Reserve<'a> {
    Archive(Archive<'a>),
    Library(Option<Box<Library<'a>>>),
}

struct Archive<'a> {
    path: PathBuf,
    bytes: &'a [u8],
    file: ArchiveFile<'a>,
    /// The offsets of the members that have been taken.
    taken: FxHashSet<u64>,
}

impl<'a> Loader<'a> {
    fn take(&mut self, item: &Item) -> Outcome<Vec<Reserve<'a>>> {
        match item {
            Item::File(path, mode) => {
                let Some((found, bytes)) = self.find_file(path) else {
                    return decline(format!("'{}', which it cannot read", path.display()));
                };
                self.take_file(&found, &found, bytes, *mode)
            }
            Item::Library(name, mode) => {
                let Some((path, bytes)) = self.find_library(name, *mode) else {
                    return decline(format!("'-l{name}', which it cannot find"));
                };
                let name = match name.strip_prefix(':') {
                    Some(file) => Path::new(file),
                    None => Path::new(path.file_name().unwrap_or_default()),
                };
                self.take_file(&path, name, bytes, *mode)
            }
            Item::Group(items) => {
                let mut reserves = self.take_each(items)?;
                while self.draw_on(&mut reserves)? {}
                Ok(reserves)
            }
        }
    }

    fn take_each(&mut self, items: &[Item]) -> Outcome<Vec<Reserve<'a>>> {
        let mut reserves = Vec::new();
        for item in items {
            reserves.append(&mut self.take(item)?);
        }
        Ok(reserves)
    }

    /// `name` is what the program would call it, were it a library with no name of its own.
    fn take_file(
        &mut self,
        path: &Path,
        name: &Path,
        bytes: &'a [u8],
        mode: Mode,
    ) -> Outcome<Vec<Reserve<'a>>> {
        let reserve = if bytes.starts_with(&MAGIC) {
            let mut archive = Archive {
                path: path.into(),
                bytes,
                file: ArchiveFile::parse(bytes)?,
                taken: FxHashSet::default(),
            };
            if mode.takes_whole_archives {
                for member in archive.file.members() {
                    self.take_member(&mut archive, &member?)?;
                }
            }
            Reserve::Archive(archive)
        } else if !bytes.starts_with(&elf::ELFMAG) {
            return self.take_script(path, bytes, mode);
        } else if input::header(bytes)?.e_type(LE) != elf::ET_DYN {
            self.program
                .add_object(Object::parse(path.into(), bytes)?)?;
            return Ok(Vec::new());
        } else if mode.is_static {
            return decline("a shared library after '-Bstatic'");
        } else if !mode.is_as_needed {
            self.program
                .add_library(Library::parse(path, name, bytes)?)?;
            return Ok(Vec::new());
        } else {
            Reserve::Library(Some(Box::new(Library::parse(path, name, bytes)?)))
        };
        let mut reserves = vec![reserve];
        self.draw_on(&mut reserves)?;
        Ok(reserves)
    }

    fn take_script(&mut self, path: &Path, text: &[u8], mode: Mode) -> Outcome<Vec<Reserve<'a>>> {
        let items = script::parse(text, mode).filter(|_| self.scripts.len() < DEEPEST);
        let Some(items) = items else {
            return decline(format!("the contents of '{}'", path.display()));
        };
        self.scripts.push(path.into());
        let reserves = self.take_each(&items);
        self.scripts.pop();
        reserves
    }

    /// Takes what is wanted now, and says whether there was anything.
    fn draw_on(&mut self, reserves: &mut [Reserve<'a>]) -> Outcome<bool> {
        let mut has_taken = false;
        for reserve in reserves {
            match reserve {
                Reserve::Archive(archive) => {
                    while self.search(archive)? {
                        has_taken = true;
                    }
                }
                Reserve::Library(library) => {
                    if let Some(library) = library.take_if(|it| self.program.would_use(it)) {
                        self.program.add_library(*library)?;
                        has_taken = true;
                    }
                }
            }
        }
        Ok(has_taken)
    }

    /// Goes once through the archive's index, and says whether any member was taken.
    fn search(&mut self, archive: &mut Archive<'a>) -> Outcome<bool> {
        if !self.program.wants_anything() {
            return Ok(false);
        }
        let Some(index) = archive.file.symbols()? else {
            if archive.file.members().next().is_some() {
                return decline("an archive that has no index");
            }
            return Ok(false);
        };
        let before = archive.taken.len();
        for entry in index {
            let entry = entry?;
            // `name@@VERSION` defines `name`. Its member is taken, and then declined.
            let name = entry.name();
            let name = &name[..quad_base::bytes::find(b'@', name).unwrap_or(name.len())];
            if self.program.wants(name) {
                let member = archive.file.member(entry.offset())?;
                self.take_member(archive, &member)?;
            }
        }
        Ok(archive.taken.len() > before)
    }

    fn take_member(
        &mut self,
        archive: &mut Archive<'a>,
        member: &ArchiveMember<'a>,
    ) -> Outcome<()> {
        if !archive.taken.insert(member.file_range().0) {
            return Ok(());
        }
        let mut path = archive.path.clone().into_os_string();
        path.push(format!("({})", String::from_utf8_lossy(member.name())));
        let object = Object::parse(path.into(), member.data(archive.bytes)?)?;
        self.program.add_object(object)
    }

    /// Reads the libraries that libraries need. The program cannot use their symbols, but they may use its own.
    fn take_indirect_libraries(&mut self, system_folders: &[PathBuf]) -> Outcome<()> {
        let mut position = 0;
        while let Some(library) = self.program.libraries.get(position) {
            let folders = self.folders_for_needs(library, system_folders);
            for name in library.needs.clone() {
                if self.program.has_library(name) {
                    continue;
                }
                let file = PathBuf::from(os_text::to_os(&os_text::from_bytes(name)));
                let paths = folders.iter().map(|folder| folder.join(&file));
                let Some((path, bytes)) = self.first_of(paths) else {
                    return decline(format!("{}, which it cannot find", quoted(name)));
                };
                let mut needed = Library::parse(&path, &file, bytes)?;
                needed.name = name.into();
                self.program.add_indirect_library(needed)?;
            }
            position += 1;
        }
        Ok(())
    }

    fn folders_for_needs(&self, library: &Library, system_folders: &[PathBuf]) -> Vec<PathBuf> {
        let origin = os_text::from_os(Path::new(".").join(&library.path).with_file_name(""));
        let own = os_text::from_bytes(library.run_path).replace("$ORIGIN", &origin);
        let environment = os_text::from_os(std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default());
        let mut folders = Vec::new();
        for list in self.plan.run_paths.iter().chain([&environment, &own]) {
            let named = list.split(':').filter(|folder| !folder.is_empty());
            folders.extend(named.map(|folder| PathBuf::from(os_text::to_os(folder))));
        }
        folders.extend_from_slice(system_folders);
        folders
    }

    /// A script's files may also be beside it, or in the folders of libraries.
    fn find_file(&self, path: &Path) -> Option<(PathBuf, &'a [u8])> {
        if let Some(&(_, bytes)) = self.in_memory.iter().find(|file| file.0 == path) {
            return Some((path.into(), bytes));
        }
        let Some(script) = self.scripts.last() else {
            return self.first_of([path.into()]);
        };
        let near = [script.with_file_name("").join(path), path.into()];
        let far = self.plan.folders.iter().map(|folder| folder.join(path));
        self.first_of(near.into_iter().chain(far))
    }

    fn find_library(&self, name: &str, mode: Mode) -> Option<(PathBuf, &'a [u8])> {
        let files = match name.strip_prefix(':') {
            Some(file) => vec![file.into()],
            None if mode.is_static => vec![format!("lib{name}.a")],
            None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
        };
        let folders = self.plan.folders.iter();
        self.first_of(folders.flat_map(|folder| files.iter().map(|file| folder.join(file))))
    }

    fn first_of(&self, paths: impl IntoIterator<Item = PathBuf>) -> Option<(PathBuf, &'a [u8])> {
        let (file, path) = paths
            .into_iter()
            .find_map(|path| Some((File::open(&path).ok()?, path)))?;
        // SAFETY: as for any linker, its inputs must not change while it runs.
        #[allow(unsafe_code)]
        let mapping = unsafe { Mmap::map(&file) }.ok()?;
        Some((path, self.files.alloc(mapping)))
    }
}
