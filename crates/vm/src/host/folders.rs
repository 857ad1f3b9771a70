//! Decides which paths a program may use.

use std::io;
use std::path::{Component, Path, PathBuf};

/// Folders that may be seen, with all that is under them.
#[derive(Debug, Clone, Default)]
pub struct Folders(Vec<PathBuf>);

impl Folders {
    pub fn allow(&mut self, folder: &Path) -> io::Result<()> {
        let folder = if folder.as_os_str().is_empty() {
            Path::new(".")
        } else {
            folder
        };
        self.0.push(folder.canonicalize()?);
        Ok(())
    }

    fn holds(&self, path: &Path) -> bool {
        self.0.iter().any(|folder| path.starts_with(folder))
    }

    /// Where a path leads once every link and `..` is followed, unless that is outside. The file need not exist.
    ///
    /// The answer for a path outside is the same whether it exists or not.
    pub fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let path = std::path::absolute(path).ok()?;
        let (known, mut real) = path
            .ancestors()
            .find_map(|ancestor| Some((ancestor, ancestor.canonicalize().ok()?)))?;
        for component in path.strip_prefix(known).ok()?.components() {
            real.push(component);
            // A link that leads nowhere could be used to make a file anywhere.
            if !matches!(component, Component::Normal(_)) || real.is_symlink() {
                return None;
            }
        }
        self.holds(&real).then_some(real)
    }

    /// The same for a name that is removed or renamed: if it is a link, that is not followed.
    pub fn resolve_name(&self, path: &Path) -> Option<PathBuf> {
        let path = std::path::absolute(path).ok()?;
        Some(self.resolve(path.parent()?)?.join(path.file_name()?))
    }
}
