//! Lists a project's source files.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::SystemTime;

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::language::LanguageId;
use super::manifest::Stamp;
use super::root::Root;
use super::source::MAX_FILE_BYTES;
use crate::platform::paths::with_slashes;

const DEPENDENCY_FOLDERS: &[&str] = &[
    "node_modules",
    "bower_components",
    "jspm_packages",
    "vendor",
    "site-packages",
    "dist-packages",
    "__pycache__",
    "Pods",
];
/// Names that tools use for their output, but people also give to a module.
const AMBIGUOUS_FOLDERS: &[&str] = &["target", "venv"];
/// Files that mark a virtual environment or a build cache, whatever it is called.
const GENERATED_MARKERS: &[&str] = &["pyvenv.cfg", "CACHEDIR.TAG"];

pub struct SourceFile {
    /// Relative to the root.
    pub path: String,
    pub size: u64,
    /// `None` while the file is too fresh for its stamp to vouch for it.
    pub stamp: Option<Stamp>,
}

pub struct Listing {
    /// Sorted by path.
    pub files: Vec<SourceFile>,
    pub truncated: bool,
}

/// Leaves out what is hidden, ignored, excluded, a symlink or unreadable.
pub fn list(root: &Root, max_files: usize) -> Listing {
    let now = SystemTime::now();
    let seen = AtomicUsize::new(0);
    let (sender, receiver) = mpsc::channel();
    let in_checkout = root.in_checkout;
    // Outside a checkout, the project's own ignore files count and those above it do not.
    let walker = WalkBuilder::new(root.path())
        .require_git(in_checkout)
        .parents(in_checkout)
        .build_parallel();
    walker.run(|| {
        Box::new(|entry| {
            let Ok(entry) = entry else { return WalkState::Continue };
            let Ok(relative) = entry.path().strip_prefix(root.path()) else {
                return WalkState::Skip;
            };
            if entry.depth() > 0 && entry.file_type().is_some_and(|kind| kind.is_dir()) {
                return if is_foreign(entry.path(), relative) || root.excludes(entry.path()) {
                    WalkState::Skip
                } else {
                    WalkState::Continue
                };
            }
            let Some(file) = source_file(&entry, relative, now) else { return WalkState::Continue };
            if seen.fetch_add(1, Ordering::Relaxed) >= max_files || sender.send(file).is_err() {
                return WalkState::Quit;
            }
            WalkState::Continue
        })
    });
    let mut files: Vec<_> = receiver.try_iter().collect();
    files.sort_unstable_by(|left, right| left.path.cmp(&right.path));
    Listing { files, truncated: seen.into_inner() > max_files }
}

fn is_foreign(folder: &Path, relative: &Path) -> bool {
    if is_named(folder, DEPENDENCY_FOLDERS) || holds(folder, GENERATED_MARKERS) {
        return true;
    }
    is_named(folder, AMBIGUOUS_FOLDERS) && !is_module(folder, relative)
}

fn is_module(folder: &Path, relative: &Path) -> bool {
    relative.iter().any(|part| part == "src") || holds(folder, &["__init__.py", "mod.rs"])
}

fn is_named(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.ends_with(name))
}

fn holds(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).exists())
}

fn source_file(entry: &DirEntry, relative: &Path, now: SystemTime) -> Option<SourceFile> {
    LanguageId::of_path(relative)?;
    if relative.file_stem()?.to_str()?.ends_with(".min") {
        return None;
    }
    let metadata = entry.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return None;
    }
    let stamp = Stamp::if_settled(&metadata, now);
    Some(SourceFile {
        path: with_slashes(relative.to_str()?).into_owned(),
        size: metadata.len(),
        stamp,
    })
}
