//! Hooks fail quietly, so a failing store is said to the person, once, at the next start.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::ingest::missed;
use crate::platform::files;

/// Holds a failure that the person has not been told of.
fn new_file(config: &Config) -> PathBuf {
    config.home.join("failure.new")
}

fn said_file(config: &Config) -> PathBuf {
    config.home.join("failure.said")
}

/// The failure that the store has not been seen to recover from, if any.
pub fn last_failure(config: &Config) -> Option<String> {
    read(&new_file(config)).or_else(|| read(&said_file(config)))
}

/// A full disk takes a new file, but none of its text.
fn read(note: &Path) -> Option<String> {
    let cause = fs::read_to_string(note).ok()?;
    Some(if cause.is_empty() { "the disk had no room".into() } else { cause })
}

/// Does its best: the failure may be that nothing can be written.
pub fn note(config: &Config, cause: &str) {
    let new = new_file(config);
    if !new.exists() && last_failure(config).as_deref() != Some(cause) {
        let _ = files::open_private(&new).and_then(|mut file| file.write_all(cause.as_bytes()));
    }
}

/// What to tell the person at a start that itself met `present`, or no failure.
pub fn announce(config: &Config, present: Option<String>) -> Option<String> {
    let said = said_file(config);
    if let Some(cause) = &present {
        note(config, cause);
    }
    let untold = read(&new_file(config));
    if untold.is_some() {
        let _ = fs::rename(new_file(config), &said);
    }
    match present {
        Some(_) if untold.is_none() && said.exists() => None,
        Some(cause) => Some(format!("orion-hook is not recording: {cause}.")),
        None => {
            let _ = fs::remove_file(&said);
            let cause = untold?;
            let advice = match missed::count(config) {
                0 => "`orion-hook doctor` checks it",
                _ => "`orion-hook import` reads what it missed",
            };
            Some(format!("orion-hook failed earlier: {cause}. {advice}."))
        }
    }
}
