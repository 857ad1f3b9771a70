//! Where the system keeps the C library, its start files and libgcc.

use std::path::{Path, PathBuf};

use quad_base::os_text;

use crate::query::TARGET;
use crate::{Error, Options};

fn rooted(sysroot: Option<&Path>, path: &str) -> PathBuf {
    sysroot.unwrap_or(Path::new("/")).join(path)
}

pub fn header_folders(sysroot: Option<&Path>) -> Vec<PathBuf> {
    [
        "usr/local/include",
        &format!("usr/include/{TARGET}"),
        "usr/include",
    ]
    .map(|path| rooted(sysroot, path))
    .into()
}

pub struct Toolchain {
    /// Those that exist, in the order in which they are searched.
    pub library_folders: Vec<PathBuf>,
}

impl Toolchain {
    pub fn find(options: &Options) -> Self {
        let system = [
            &format!("usr/lib/{TARGET}"),
            &format!("lib/{TARGET}"),
            "usr/lib64",
            "lib64",
            "usr/lib",
            "lib",
        ];
        let system = system.map(|path| rooted(options.sysroot.as_deref(), path));
        let folders = options
            .link
            .tool_folders
            .iter()
            .cloned()
            .chain(libgcc_folder())
            .chain(system);
        Self {
            library_folders: folders.filter(|folder| folder.is_dir()).collect(),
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
    let name = options
        .link
        .flavour
        .as_ref()
        .filter(|_| name == "ld")
        .map_or(name.into(), |flavour| format!("ld.{flavour}"));
    let mut paths = options
        .link
        .tool_folders
        .iter()
        .map(|folder| folder.join(&name));
    paths
        .find(|path| path.is_file())
        .unwrap_or_else(|| name.into())
}

/// The newest `/usr/lib/gcc/x86_64-VENDOR-linux/VERSION` that has libgcc in it.
fn libgcc_folder() -> Option<PathBuf> {
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten();
    let targets = ["/usr/lib/gcc", "/usr/lib64/gcc"]
        .into_iter()
        .flat_map(|root| entries(root.into()));
    let targets = targets.filter(|entry| {
        entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with("x86_64") && name.contains("linux"))
    });
    let versions = targets
        .flat_map(|target| entries(target.path()))
        .filter(|entry| entry.path().join("libgcc.a").exists());
    let number = |name: &str| {
        name.split('.')
            .map(|part| part.parse().unwrap_or(0))
            .collect::<Vec<u32>>()
    };
    versions
        .max_by_key(|entry| number(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
}
