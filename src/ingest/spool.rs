//! Keeps, as files, the updates that the store could not take, until it can.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::config::Config;
use crate::log;
use crate::model::session::update::SessionUpdate;
use crate::platform::files;

const MAX_UPDATES: usize = 5000;

fn folder(config: &Config) -> PathBuf {
    config.home.join("spool")
}

/// The waiting updates' files, oldest first.
pub fn waiting(config: &Config) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder(config)).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries
        .map(|entry| entry.path())
        .filter(|path| path.extension() == Some("json".as_ref()))
        .collect();
    paths.sort();
    paths
}

pub fn keep(config: &Config, update: &SessionUpdate) -> Result<()> {
    ensure!(
        waiting(config).len() < MAX_UPDATES,
        "too many events wait for the store; run `orion-hook doctor`"
    );
    let draft =
        folder(config).join(format!("{:015}-{}.draft", update.made_at.0, std::process::id()));
    write_whole(&draft, update)
        .inspect_err(|_| drop(fs::remove_file(&draft)))
        .context("the event could not be kept for later either")
}

/// The file gets its real name only once it is complete.
fn write_whole(draft: &Path, update: &SessionUpdate) -> io::Result<()> {
    files::open_private(draft)?.write_all(&serde_json::to_vec(update)?)?;
    fs::rename(draft, draft.with_extension("json"))
}

/// Hands over up to `limit` of the oldest, and deletes each once it has been taken.
pub fn replay(
    config: &Config,
    limit: usize,
    take: impl Fn(&SessionUpdate) -> Result<()>,
) -> Result<()> {
    for path in waiting(config).iter().take(limit) {
        // Two processes may both replay one update, which does no harm.
        if let Ok(bytes) = fs::read(path) {
            match serde_json::from_slice(&bytes) {
                Ok(update) => take(&update)?,
                Err(error) => {
                    log::warn(format_args!(
                        "dropped the unreadable event {}: {error}",
                        path.display()
                    ));
                }
            }
        }
        let _ = fs::remove_file(path);
    }
    Ok(())
}
