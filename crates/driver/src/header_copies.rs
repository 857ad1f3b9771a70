//! Puts Quad's own headers on the disk, for editors and scripts that ask where they are.

use std::path::PathBuf;
use std::{env, fs};

use quad_c_preprocess::{COPIES_FOLDER, OWN_HEADERS};

use crate::Interrupts;

/// The folder of the copies, made or mended now. There is none if the user has no cache that can be written.
pub fn folder(interrupts: &Interrupts) -> Option<PathBuf> {
    let cache = match env::var_os("XDG_CACHE_HOME").map(PathBuf::from) {
        Some(cache) if cache.is_absolute() => cache,
        _ => env::home_dir().filter(|home| home.is_dir())?.join(".cache"),
    };
    let version = env!("CARGO_PKG_VERSION");
    let folder = cache.join("quad").join(version).join(COPIES_FOLDER);
    for &(name, text) in OWN_HEADERS {
        let path = folder.join(name);
        if !fs::read(&path).is_ok_and(|copy| copy == text) {
            fs::create_dir_all(path.parent()?).ok()?;
            interrupts.write(&path, text).ok()?;
        }
    }
    Some(folder)
}
