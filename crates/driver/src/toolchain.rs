//! Where the system keeps the C library, its start files and libgcc.

use std::path::{Path, PathBuf};

use quad_base::os_text;
use quad_target::{Processor, Target};

use crate::{Error, Options};

/// What the GNU tools and Linux systems call a processor.
pub struct Names {
    /// The start of the names of gcc's folders.
    processor: &'static str,
    /// The folders in which Debian keeps libraries and headers.
    pub multiarch: &'static str,
    /// For the linker's `-m`.
    pub emulation: &'static str,
    pub dynamic_linker: &'static str,
    /// What chooses the processor on the assembler's command line.
    pub assembler_flags: &'static [&'static str],
}

impl Names {
    pub fn of(target: Target) -> Names {
        match target.processor {
            Processor::X86_64 => Names {
                processor: "x86_64",
                multiarch: "x86_64-linux-gnu",
                emulation: "elf_x86_64",
                dynamic_linker: "/lib64/ld-linux-x86-64.so.2",
                assembler_flags: &["--64"],
            },
        }
    }
}

fn rooted(sysroot: Option<&Path>, path: &str) -> PathBuf {
    sysroot.unwrap_or(Path::new("/")).join(path)
}

pub fn header_folders(target: Target, sysroot: Option<&Path>) -> Vec<PathBuf> {
    let own = format!("usr/include/{}", Names::of(target).multiarch);
    let folders = ["usr/local/include", &own, "usr/include"];
    folders.map(|path| rooted(sysroot, path)).into()
}

pub struct Toolchain {
    /// Those that exist, in the order in which they are searched.
    pub library_folders: Vec<PathBuf>,
}

impl Toolchain {
    pub fn find(options: &Options) -> Self {
        let Names {
            processor,
            multiarch,
            ..
        } = Names::of(options.codegen.target);
        let system = [
            &format!("usr/lib/{multiarch}"),
            &format!("lib/{multiarch}"),
            "usr/lib64",
            "lib64",
            "usr/lib",
            "lib",
        ];
        let system = system.map(|path| rooted(options.sysroot.as_deref(), path));
        let mut library_folders = options.link.tool_folders.clone();
        library_folders.extend(libgcc_folder(processor));
        library_folders.extend(system);
        library_folders.retain(|folder| folder.is_dir());
        Self { library_folders }
    }

    pub fn file(&self, name: &str) -> Option<PathBuf> {
        self.library_folders
            .iter()
            .map(|folder| folder.join(os_text::to_os(name)))
            .find(|path| path.exists())
    }

    pub fn start_file(&self, name: &str) -> Result<PathBuf, Error> {
        self.file(name).ok_or_else(|| {
            let is_from_libgcc = ["crtbegin", "crtend", "crtfastmath"]
                .iter()
                .any(|start| name.starts_with(start));
            let packages = if is_from_libgcc {
                "libgcc-12-dev on Debian, gcc on Fedora"
            } else {
                "libc6-dev on Debian, glibc-devel on Fedora"
            };
            Error::new(format!("cannot find '{name}', which linking needs"))
                .with_help(format!("install {packages}"))
        })
    }
}

/// A program in a `-B` folder, or else its bare name, for `PATH` to find.
pub fn program(name: &str, options: &Options) -> PathBuf {
    let name = match &options.link.flavour {
        Some(flavour) if name == "ld" => format!("ld.{flavour}"),
        _ => name.into(),
    };
    for folder in &options.link.tool_folders {
        let path = folder.join(&name);
        if path.is_file() {
            return path;
        }
    }
    name.into()
}

/// The newest `/usr/lib/gcc/PROCESSOR-VENDOR-linux/VERSION` that has libgcc in it.
fn libgcc_folder(processor: &str) -> Option<PathBuf> {
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
    let mut found = Vec::new();
    for root in ["/usr/lib/gcc", "/usr/lib64/gcc"] {
        for target in entries(Path::new(root)) {
            let name = os_text::from_os(target.file_name());
            if name.starts_with(processor) && name.contains("linux") {
                found.extend(entries(&target.path()).map(|version| version.path()));
            }
        }
    }
    found.retain(|folder| folder.join("libgcc.a").exists());
    found.into_iter().max_by_key(|folder| version_of(folder))
}

fn version_of(folder: &Path) -> Vec<u32> {
    let name = os_text::from_os(folder.file_name().unwrap_or_default());
    name.split('.')
        .map(|part| part.parse().unwrap_or(0))
        .collect()
}
