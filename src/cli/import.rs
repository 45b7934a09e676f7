//! `import`.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{output, placings};
use crate::archive::restore::{Restored, is_export, restore};
use crate::config::{Config, ModelExtractor};
use crate::continuity::review;
use crate::git;
use crate::host::{self, database};
use crate::ingest::import::{self, Imported};
use crate::ingest::missed;
use crate::ingest::placing::{self, Placed, Placing};
use crate::lessons::{discover, extract, host_memory};
use crate::log;
use crate::memory::forget;
use crate::model::project::ProjectKey;
use crate::store::{Scope, Store};
use crate::sync::choice;
use crate::text::count;

const MAX_WARNINGS: usize = 10;

#[derive(clap::Args, Default)]
pub struct Args {
    /// Transcripts, exports, or folders of them [default: the hosts' own]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read each from the top and judge it again. What people stated is kept
    #[arg(long)]
    rebuild: bool,
    /// Have the configured model read the new turns too, within its daily cap. This spends tokens
    #[arg(long)]
    extract: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let (mut files, unreadable) =
            if self.paths.is_empty() { transcripts_of_hosts(config) } else { (Vec::new(), None) };
        for path in &self.paths {
            files.extend(import::transcripts(path)?);
        }
        let extractor =
            config.extractor.as_ref().filter(|_| self.extract).map(ModelExtractor::concealed);
        ensure!(
            extractor.is_some() || !self.extract,
            "--extract needs a model; set ORION_EXTRACTOR to claude or command"
        );
        let store = Store::open(config)?;
        // Exports go first, since they say what was forgotten.
        let (exports, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| is_export(file));
        let bad_lines =
            if exports.is_empty() { 0 } else { import_exports(&store, config, &exports)? };
        if !files.is_empty() || exports.is_empty() {
            self.import_transcripts(&store, config, &files, extractor.as_ref())?;
            host_memory::refresh_all(&store, config, &git::project_at(config, "."))?;
        }
        review::thoroughly(&store, config, &Scope::ALL, &git::project_at(config, "."));
        store.update_index()?;
        forget::finish(&store, false).unwrap_or_else(log::warn);
        ensure!(bad_lines == 0, "{} could not be read", count(bad_lines, "line"));
        match unreadable {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    fn import_transcripts(
        &self,
        store: &Store,
        config: &Config,
        files: &[PathBuf],
        extractor: Option<&ModelExtractor>,
    ) -> Result<()> {
        let named: Vec<_> = self.paths.iter().flat_map(std::path::absolute).collect();
        let earlier: Vec<_> = store.known_folders()?.into_iter().map(|known| known.key).collect();
        let Imported { sessions, skipped, unknown, failures } = import::import_all(
            store,
            config,
            output::with_progress(files)?,
            &named,
            self.rebuild,
            extractor,
        )?;
        for failure in &failures {
            log::warn(failure);
        }
        sessions.iter().for_each(|session| missed::clear(config, session));
        if self.paths.is_empty() && failures.is_empty() {
            missed::clear_all(config);
        }
        let mut placings = place(store, config, &earlier)?;
        placings.retain(|placing| {
            self.paths.is_empty()
                || matches!(placing.result, Placed::Moved { .. } | Placed::InExcludedRepository)
                || placing.sessions.iter().any(|session| sessions.contains(&session.id))
        });
        if self.extract {
            extract::extract(store, config, true)?;
        }
        output::say(format_args!(
            "Imported {} from {}.",
            count(sessions.len(), "session"),
            count(files_on_disk(files), "file")
        ))?;
        for (reason, number) in skipped {
            output::say(format_args!("Skipped {}: {reason}.", count(number, "transcript")))?;
        }
        for (path, census) in unknown.iter().take(MAX_WARNINGS) {
            output::say(format_args!("Skipped lines of {}: {census}.", path.display()))?;
        }
        if !unknown.is_empty() {
            output::say(format_args!(
                "A host may have changed its format in {}; {}. Then run `orion-hook import --rebuild`.",
                count(unknown.len(), "transcript"),
                import::UPDATE
            ))?;
        }
        placings::print(placings)?;
        if !sessions.is_empty() && discover::claim_mention(store)? {
            super::discover::mention();
        }
        ensure!(failures.is_empty(), "{} could not be read", count(failures.len(), "file"));
        Ok(())
    }
}

/// With the error for a place that cannot be read, which must not keep the other hosts' history out.
pub fn transcripts_of_hosts(config: &Config) -> (Vec<PathBuf>, Option<anyhow::Error>) {
    let (mut files, mut unreadable) = (Vec::new(), None);
    for place in host::transcript_folders(config).iter().filter(|place| place.exists()) {
        match import::transcripts(place) {
            Ok(found) => files.extend(found),
            Err(error) => unreadable = Some(error),
        }
    }
    (files, unreadable)
}

/// Only a project that was there `earlier` can have been kept home. A folder that is new to the
/// store is simply part of its repository's history.
fn place(store: &Store, config: &Config, earlier: &[ProjectKey]) -> Result<Vec<Placing>> {
    let list = OnceCell::new();
    placing::place_all(store, config, &git::project_at(config, "."), |from, into| {
        if !earlier.contains(from) {
            return Ok(false);
        }
        let shared = match list.get() {
            Some(shared) => shared,
            None => {
                let shared = choice::present_list(store, config, config.database.as_ref())?;
                list.get_or_init(|| shared)
            }
        };
        shared.as_ref().map_or(Ok(false), |it| choice::would_share(store, config, it, from, into))
    })
}

/// A database counts once, however many transcripts it holds.
fn files_on_disk(transcripts: &[PathBuf]) -> usize {
    let files: BTreeSet<&Path> =
        transcripts.iter().map(|path| database::holding(path).unwrap_or(path)).collect();
    files.len()
}

/// Returns how many lines had to be passed over.
fn import_exports(store: &Store, config: &Config, exports: &[PathBuf]) -> Result<usize> {
    let mut restored = Restored::default();
    for export in exports {
        restore(store, config, export, &mut restored)?;
    }
    let Restored { sessions, learnings, erased, spared, skipped, problems } = restored;
    for problem in problems.iter().take(MAX_WARNINGS) {
        log::warn(problem);
    }
    let sessions = count(sessions.len(), "session");
    let learnings = count(learnings, "learning");
    output::say(format_args!(
        "Imported {sessions} and {learnings} from {}.",
        count(exports.len(), "export")
    ))?;
    if skipped > 0 {
        output::say(format_args!("Skipped {}: excluded or forgotten.", count(skipped, "item")))?;
    }
    if erased > 0 {
        output::say(format_args!(
            "Erased {} that had been forgotten there.",
            count(erased, "item")
        ))?;
    }
    if spared > 0 {
        output::say(format_args!(
            "Kept {} that had been forgotten there by a colleague, or came up again here later.",
            count(spared, "item")
        ))?;
    }
    Ok(problems.len())
}
