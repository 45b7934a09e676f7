//! The sessions of which neither the store nor the spool could take an event. Only `import` can
//! bring those back.
//!
//! Each is noted by the name of an empty file, which a full disk still takes.

use std::fs;
use std::path::PathBuf;

use crate::config::Config;
use crate::model::session::SessionId;
use crate::platform::files;
use crate::text;

const PREFIX: &str = "missed-";

/// Does its best: the failure may be that nothing can be written.
pub fn note(config: &Config, session: &SessionId) {
    let _ = files::open_private(&file(config, session));
}

pub fn count(config: &Config) -> usize {
    notes(config).len()
}

/// For a session whose transcript has been imported.
pub fn clear(config: &Config, session: &SessionId) {
    let _ = fs::remove_file(file(config, session));
}

/// For when every transcript has been imported.
pub fn clear_all(config: &Config) {
    for note in notes(config) {
        let _ = fs::remove_file(note);
    }
}

fn file(config: &Config, session: &SessionId) -> PathBuf {
    config.home.join(format!("{PREFIX}{}", text::fingerprint(session.as_str())))
}

fn notes(config: &Config) -> Vec<PathBuf> {
    let entries = fs::read_dir(&config.home).into_iter().flatten().flatten();
    let notes = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX));
    notes.map(|entry| entry.path()).collect()
}
