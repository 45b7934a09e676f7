//! An empty file for each session that waits for its person. By it `post-tool` learns that it ends
//! a wait, without opening the store after every command.

use std::fs;
use std::path::PathBuf;

use crate::config::Config;
use crate::model::session::SessionId;
use crate::platform::files;
use crate::text;
use crate::time::DAY;

/// Does its best: the transcript also shows that a wait is over.
pub fn mark(config: &Config, session: &SessionId) {
    for entry in fs::read_dir(folder(config)).into_iter().flatten().flatten() {
        let made = entry.metadata().and_then(|file| file.modified());
        if made.is_ok_and(|made| made.elapsed().is_ok_and(|age| age > DAY)) {
            let _ = fs::remove_file(entry.path());
        }
    }
    let _ = files::open_private(&file(config, session));
}

/// Whether the session may have been waiting.
pub fn unmark(config: &Config, session: &SessionId) -> bool {
    fs::remove_file(file(config, session)).is_ok()
}

fn folder(config: &Config) -> PathBuf {
    config.home.join("waiting")
}

fn file(config: &Config, session: &SessionId) -> PathBuf {
    folder(config).join(text::fingerprint(session.as_str()))
}
