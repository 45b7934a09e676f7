//! `doctor --repair`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::Finding;
use crate::cli::output;
use crate::config::Config;
use crate::dispatch;
use crate::host;
use crate::ingest::import;
use crate::ingest::repair::Repair;
use crate::store::{Scope, Store};
use crate::sync;
use crate::text::count;
use crate::time::Timestamp;

pub fn run(config: &Config) -> Result<Vec<Finding>> {
    let Some(repair) = Repair::begin(config)? else {
        return Ok(vec![Finding::ok("no damage was found, so nothing was changed")]);
    };
    let store = Store::open(config)?;
    let mut findings = Vec::new();
    for (folder, salvaged) in repair.folders.iter().zip(repair.salvage(&store, config)?) {
        findings.push(Finding::ok(format!("the damaged store is kept in {}", folder.display())));
        findings.push(Finding::ok(format!(
            "salvaged {}, {} and {}",
            count(salvaged.sessions, "session"),
            count(salvaged.learnings, "learning"),
            count(salvaged.tombstones, "tombstone")
        )));
        if !salvaged.unreadable.is_empty() {
            findings.push(losses(&salvaged.unreadable, folder));
        }
    }
    dispatch::replay_spool(&store, config, usize::MAX)?;
    // Before the transcripts, since the database may know of more that was forgotten.
    findings.extend(match sync::pull_everything(config, &store) {
        Ok(tally) => tally.map(|tally| {
            Finding::ok(format!("pulled {} from PostgreSQL", count(tally.pulled, "row")))
        }),
        Err(error) => Some(Finding::warn(error, "run `orion-hook sync` once the database answers")),
    });
    findings.extend(read_transcripts(&store, config)?);
    repair.finish().map(|()| findings)
}

fn losses(tables: &BTreeSet<&str>, folder: &Path) -> Finding {
    let names: Vec<&str> = tables.iter().copied().collect();
    Finding::warn(
        format!(
            "{} could not be salvaged in full ({}); rows that no transcript or database gives back \
             are lost",
            count(names.len(), "table"),
            names.join(", ")
        ),
        format!(
            "run `orion-hook import` on an earlier export, if you have one; \
             or try the command `.recover` of sqlite3 on {}",
            folder.join("store.db").display()
        ),
    )
}

/// The hosts' own, and those that salvaged sessions were read from.
fn read_transcripts(store: &Store, config: &Config) -> Result<Vec<Finding>> {
    let sessions = store.sessions(&Scope::ALL, Timestamp(i64::MIN))?;
    // What these taught is known already, and must not count as seen again.
    store.write(|store| {
        let sources =
            store.learnings(&Scope::ALL)?.into_iter().filter_map(|learning| learning.session);
        sources
            .chain(sessions.iter().map(|session| session.id.clone()))
            .try_for_each(|id| store.note_restored(&id))
    })?;
    let known = sessions.into_iter().filter_map(|session| session.local.transcript);
    let places =
        host::transcript_folders(config).into_iter().chain(known).filter(|place| place.exists());
    let files: BTreeSet<_> =
        places.flat_map(|place| import::transcripts(&place)).flatten().collect();
    let imported = import::import_all(
        store,
        config,
        output::with_progress(&Vec::from_iter(files))?,
        &[],
        false,
        None,
    )?;
    let read = Finding::ok(format!("read {} again", count(imported.sessions.len(), "transcript")));
    let unread = imported
        .failures
        .iter()
        .map(|error| Finding::warn(error, "correct that, and run `orion-hook import`"));
    Ok(unread.chain([read]).collect())
}
