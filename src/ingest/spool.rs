//! Keeps, as files, the updates that the store could not take, until it can.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::config::Config;
use crate::model::session::SessionId;
use crate::model::session::update::SessionUpdate;
use crate::platform::files;
use crate::text::redact::Secrets;
use crate::{log, store};

const MAX_UPDATES: usize = 5000;
const UNREADABLE: &str = "unreadable";

fn folder(config: &Config) -> PathBuf {
    config.home.join("spool")
}

/// The waiting updates' files, oldest first.
pub fn waiting(config: &Config) -> Vec<PathBuf> {
    files_ending(config, "json")
}

/// The files that could not be read as an update, oldest first.
pub fn unreadable(config: &Config) -> Vec<PathBuf> {
    files_ending(config, UNREADABLE)
}

fn files_ending(config: &Config, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder(config)).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries
        .map(|entry| entry.path())
        .filter(|path| path.extension() == Some(extension.as_ref()))
        .collect();
    paths.sort();
    paths
}

/// Those of the session's latest waiting update, which has those of the earlier ones too.
pub fn secrets(config: &Config, session: &SessionId) -> Secrets {
    const MAX_OPENED: usize = 20;
    let read = |path: PathBuf| serde_json::from_slice(&fs::read(path).ok()?).ok();
    let mut latest = waiting(config).into_iter().rev().take(MAX_OPENED).filter_map(read);
    let is_wanted =
        |update: &SessionUpdate| update.session == *session && !update.secrets.is_empty();
    latest.find(is_wanted).map(|update| update.secrets).unwrap_or_default()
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

/// Hands over up to `limit` of the oldest, and deletes each once it has been taken. One that is
/// itself at fault is set aside, so that it holds up no other.
pub fn replay(
    config: &Config,
    limit: usize,
    take: impl Fn(&SessionUpdate) -> Result<()>,
) -> Result<()> {
    for path in waiting(config).iter().take(limit) {
        // Two processes may both replay one update, which does no harm.
        match read(path).and_then(|update| take(&update)) {
            Ok(()) => drop(fs::remove_file(path)),
            Err(error) if store::is_failing(&error) || store::is_locked(&error) => {
                return Err(error);
            }
            Err(error) => set_aside(path, &error),
        }
    }
    Ok(())
}

fn read(path: &Path) -> Result<SessionUpdate> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

fn set_aside(path: &Path, cause: &anyhow::Error) {
    let aside = path.with_extension(UNREADABLE);
    let place = match fs::rename(path, &aside) {
        Ok(()) => &aside,
        // Another process has just taken it.
        Err(error) if error.kind() == io::ErrorKind::NotFound => return,
        Err(_) => path,
    };
    log::warn(format_args!("an unreadable event is set aside in {}: {cause:#}", place.display()));
}
