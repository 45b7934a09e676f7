//! `sync`, and the part of it that other commands do first.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::{listing, output};
use crate::config::{Config, Database};
use crate::ingest::queue;
use crate::store::Store;
use crate::sync::{self, SyncCounts};
use crate::text::{self, count};
use crate::{dispatch, folder, log};

/// How long a command reads the sync folder before it answers with what it has.
const FOLDER_TIME: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        ensure!(
            config.database.is_some() || config.sync_folder.is_some(),
            "no database is configured, and no folder; run `orion-hook install --sync-folder DIR` \
             or `orion-hook install --postgres URL`"
        );
        let store = listing::settled_store(config)?;
        // One that fails does not keep the other from its turn.
        let mut of_folder = dispatch::sync_folder_now(&store, config);
        let database = config.database.as_ref();
        let of_database = database.map(|database| self.with_database(config, &store, database));
        if let (Ok(done), Some(Ok(_))) = (&mut of_folder, &of_database) {
            // What the database has brought goes on to the folder.
            done.written += folder::now(config, &store)?.written;
        }
        if let (Ok(done), Some(top)) = (&of_folder, &config.sync_folder) {
            let (top, written, read) = (top.display(), done.written, done.read);
            if !self.json {
                output::say(format_args!("Synced with {top}: {written} written, {read} read."))?;
            }
            done.online_only.iter().try_for_each(|line| self.mention(&format!("{line}.")))?;
            yet_to_erase(&store)?.iter().try_for_each(|line| self.mention(line))?;
        }
        if let (Err(error), Some(Err(_))) = (&of_folder, &of_database) {
            log::warn(error);
        }
        let mut counts = of_database.transpose()?.unwrap_or_default();
        let of_folder = of_folder?;
        counts.pushed += of_folder.written;
        counts.pulled += of_folder.read;
        if self.json {
            output::json(&counts)?;
        }
        database.map_or(Ok(()), |database| check_refusals(&store, database))
    }

    fn with_database(
        &self,
        config: &Config,
        store: &Store,
        database: &Database,
    ) -> Result<SyncCounts> {
        let remote = store.remote(database)?;
        sync::note_current_project(config, store, &remote)?;
        store.retry_refused(&remote)?;
        let counts = sync::now(config, store, database)?;
        sync::take_news(config, store, &remote, None)?
            .iter()
            .try_for_each(|line| self.mention(line))?;
        if !self.json {
            output::say(format_args!(
                "Synced with {}: {} pushed, {} pulled.",
                database.address, counts.pushed, counts.pulled
            ))?;
        }
        sync::followers::warn(config, database);
        Ok(counts)
    }

    fn mention(&self, line: &str) -> Result<()> {
        let line = text::without_controls(line);
        if !self.json {
            return output::say(line);
        }
        eprintln!("{line}");
        Ok(())
    }
}

/// Reads what is new in the sync folder. Whatever goes wrong, the command goes on.
pub fn read_folder(config: &Config) {
    // If the store does not open, the command says why.
    let Some(Ok(store)) = config.sync_folder.as_ref().map(|_| Store::open(config)) else { return };
    let notice = match store.briefly(|store| folder::catch_up(config, store, FOLDER_TIME)) {
        Ok(Ok(glance)) => {
            if glance.needs_drainer {
                queue::wake(config).unwrap_or_else(log::warn);
            }
            glance.notice
        }
        Ok(Err(error)) | Err(error) => Some(format!("{error:#}")),
    };
    notice.iter().for_each(|notice| output::complain(&text::without_controls(notice)));
}

fn check_refusals(store: &Store, database: &Database) -> Result<()> {
    let refusals = sync::refusals(store, &store.remote(database)?)?;
    ensure!(
        refusals.is_empty(),
        "the server refused {}, kept here until the next change or `sync`:\n  {}",
        count(refusals.len(), "row"),
        refusals.join("\n  ")
    );
    Ok(())
}

/// One line that names the computers which still have something that was forgotten here.
pub fn yet_to_erase(store: &Store) -> Result<Option<String>> {
    let names = folder::yet_to_erase(store)?.join(", ");
    Ok((!names.is_empty()).then(|| {
        format!("These computers have yet to erase what you forgot, and do so at their next sync: {names}.")
    }))
}
