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
    pub linker_flags: &'static [&'static str],
    /// What ends the names of Debian's packages for it.
    debian: &'static str,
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
                linker_flags: &[],
                debian: "amd64",
            },
            Processor::Aarch64 => Names {
                processor: "aarch64",
                multiarch: "aarch64-linux-gnu",
                emulation: "aarch64linux",
                dynamic_linker: "/lib/ld-linux-aarch64.so.1",
                assembler_flags: &["-EL", "-mabi=lp64"],
                linker_flags: &["--fix-cortex-a53-843419"],
                debian: "arm64",
            },
        }
    }
}

/// Debian's package of a linker or an assembler.
pub fn package_of(program: &Path) -> String {
    let name = os_text::from_os(program.file_name().unwrap_or_default());
    match (name.rsplit_once('.'), name.rsplit_once('-')) {
        (Some((_, flavour @ ("lld" | "mold"))), _) => flavour.into(),
        (_, Some((triple, _))) => format!("binutils-{}", triple.replace('_', "-")),
        _ => "binutils".into(),
    }
}

/// How to get a library for another processor.
fn cross_advice(package: &str, target: Target) -> String {
    let debian = Names::of(target).debian;
    format!("install {package}-{debian}-cross on Debian, or give a '--sysroot'")
}

/// What to do if the C library's headers for another processor are missing.
pub fn advice_for_headers(target: Target, sysroot: Option<&Path>) -> Option<String> {
    let is_missing = || {
        !header_folders(target, sysroot)
            .iter()
            .any(|folder| folder.join("bits/wordsize.h").exists())
    };
    (is_cross(target) && sysroot.is_none() && is_missing())
        .then(|| cross_advice("libc6-dev", target))
}

/// Whether the system's own tools and libraries are for another processor.
fn is_cross(target: Target) -> bool {
    target.processor != Target::HOST.processor
}

fn rooted(sysroot: Option<&Path>, path: &str) -> PathBuf {
    sysroot.unwrap_or(Path::new("/")).join(path)
}

pub fn header_folders(target: Target, sysroot: Option<&Path>) -> Vec<PathBuf> {
    let multiarch = Names::of(target).multiarch;
    let own = format!("usr/include/{multiarch}");
    let first = if is_cross(target) && sysroot.is_none() {
        &format!("usr/{multiarch}/include")
    } else {
        "usr/local/include"
    };
    [first, &own, "usr/include"]
        .map(|path| rooted(sysroot, path))
        .into()
}

pub struct Toolchain {
    /// Those that exist, in the order in which they are searched.
    pub library_folders: Vec<PathBuf>,
    target: Target,
}

impl Toolchain {
    pub fn find(options: &Options) -> Self {
        let target = options.codegen.target;
        let sysroot = options.sysroot.as_deref();
        let Names {
            processor,
            multiarch,
            ..
        } = Names::of(target);
        let mut system = vec![format!("usr/lib/{multiarch}"), format!("lib/{multiarch}")];
        if is_cross(target) && sysroot.is_none() {
            system.insert(0, format!("usr/{multiarch}/lib"));
        } else {
            system.extend(["usr/lib64", "lib64", "usr/lib", "lib"].map(String::from));
        }
        let mut library_folders = options.link.tool_folders.clone();
        library_folders
            .extend(libgcc_folder(processor, None).or_else(|| libgcc_folder(processor, sysroot)));
        library_folders.extend(system.iter().map(|path| rooted(sysroot, path)));
        library_folders.retain(|folder| folder.is_dir());
        Self {
            library_folders,
            target,
        }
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
            let (package, on_fedora) = if is_from_libgcc {
                ("libgcc-12-dev", "gcc")
            } else {
                ("libc6-dev", "glibc-devel")
            };
            let help = if is_cross(self.target) {
                cross_advice(package, self.target)
            } else {
                format!("install {package} on Debian, {on_fedora} on Fedora")
            };
            Error::new(format!("cannot find '{name}', which linking needs")).with_help(help)
        })
    }
}

/// A program in a `-B` folder, or else its name for `PATH` to find, which for another processor starts with its triple.
pub fn program(name: &str, options: &Options) -> PathBuf {
    let name = match &options.link.flavour {
        Some(flavour) if name == "ld" && flavour != crate::link::own::FLAVOUR => {
            format!("ld.{flavour}")
        }
        _ => name.into(),
    };
    for folder in &options.link.tool_folders {
        let path = folder.join(&name);
        if path.is_file() {
            return path;
        }
    }
    let target = options.codegen.target;
    // LLVM's linker and mold serve every processor.
    if is_cross(target) && !matches!(name.as_str(), "ld.lld" | "ld.mold") {
        return format!("{}-{name}", Names::of(target).multiarch).into();
    }
    name.into()
}

/// The newest `/usr/lib/gcc/PROCESSOR-VENDOR-linux/VERSION` that has libgcc in it.
fn libgcc_folder(processor: &str, sysroot: Option<&Path>) -> Option<PathBuf> {
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
    let mut found = Vec::new();
    for root in ["usr/lib/gcc", "usr/lib64/gcc", "usr/lib/gcc-cross"] {
        for target in entries(&rooted(sysroot, root)) {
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
