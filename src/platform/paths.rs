//! How this system spells paths.

use std::borrow::Cow;
use std::path::PathBuf;

use etcetera::BaseStrategy;

/// Whether folders ignore the case of names, as they do by default on macOS and Windows.
pub const IGNORES_CASE: bool = cfg!(any(target_os = "macos", windows));

/// Git, briefings and other computers name files with forward slashes, and Windows takes them too.
pub fn with_slashes(path: &str) -> Cow<'_, str> {
    if cfg!(windows) { path.replace('\\', "/").into() } else { path.into() }
}

/// The folder for data that stays on this computer. On Windows, the usual one is copied between
/// computers at each login, which a database does not survive.
pub fn local_data_dir(folders: &impl BaseStrategy) -> PathBuf {
    if cfg!(windows) { folders.cache_dir() } else { folders.data_dir() }
}
