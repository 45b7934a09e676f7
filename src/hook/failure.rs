//! Hooks fail quietly, so a failing store is said to the person, once, at the next start.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::platform::files;

fn paths(config: &Config) -> (PathBuf, PathBuf) {
    (config.home.join("failure.new"), config.home.join("failure.said"))
}

/// The failure that the store has not been seen to recover from, if any.
pub fn last_failure(config: &Config) -> Option<String> {
    let (new, said) = paths(config);
    read(&new).or_else(|| read(&said))
}

/// A full disk takes a new file, but none of its text.
fn read(note: &Path) -> Option<String> {
    fs::read_to_string(note)
        .ok()
        .map(|cause| if cause.is_empty() { "the disk had no room".into() } else { cause })
}

/// Does its best: the failure may be that nothing can be written.
pub fn note(config: &Config, cause: &str) {
    let (new, _) = paths(config);
    if !new.exists() && last_failure(config).is_none_or(|known| known != cause) {
        let _ = files::open_private(&new).and_then(|mut file| file.write_all(cause.as_bytes()));
    }
}

/// What to tell the person at a start that itself met `present`, or no failure.
pub fn announce(config: &Config, present: Option<String>) -> Option<String> {
    let (new, said) = paths(config);
    present.iter().for_each(|cause| note(config, cause));
    let untold = read(&new).inspect(|_| drop(fs::rename(&new, &said)));
    match present {
        Some(cause) => (untold.is_some() || !said.exists())
            .then(|| format!("orion-hook is not recording: {cause}.")),
        None => {
            let _ = fs::remove_file(&said);
            untold.map(|cause| {
                format!("orion-hook failed earlier: {cause}. `orion-hook doctor` checks it.")
            })
        }
    }
}
