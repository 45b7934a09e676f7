//! `forget`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ArgGroup;

use super::{listing, output};
use crate::config::Config;
use crate::ingest::{repair, spool};
use crate::memory::erasure::{Erasure, Selection, SparedLearning};
use crate::memory::{self, Reach, forget};
use crate::model::project::ProjectKey;
use crate::store::{Item, ItemId, Kinship, Scope, StillRead, Store};
use crate::text::redact::Redacted;
use crate::text::{self, count};
use crate::time::Timestamp;
use crate::{dispatch, folder, git, log, sync};

const MAX_QUOTED_CHARS: usize = 80;
const FOLDER_TIME: Duration = Duration::from_secs(10);

#[derive(Default, clap::Args)]
#[command(group = ArgGroup::new("what").args(["ids", "project", "before"]).required(true).multiple(true))]
pub struct Args {
    /// Its id, or at least the first 4 characters. A session takes its turns with it, and those of its
    /// learnings that were seen only there and that no person took up
    #[arg(value_name = "ID", conflicts_with_all = ["project", "before", "all"])]
    ids: Vec<String>,
    /// Your own sessions and learnings in this folder's project
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Your own that were last active before then, except the learnings that a person pinned, added,
    /// accepted or edited: 12h, 7d, 2w, today, yesterday or a date
    #[arg(long, value_name = "WHEN", value_parser = listing::since)]
    before: Option<Timestamp>,
    /// With --before, cover every project and not only the current folder's
    #[arg(long, conflicts_with = "project")]
    all: bool,
    /// Erase other people's rows too. They keep what they never shared
    #[arg(long)]
    others: bool,
    /// Say what would go, and erase nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask before erasing by --project or --before
    #[arg(long)]
    yes: bool,
}

/// How the listing speaks of what goes and what stays.
struct Verbs {
    forget: &'static str,
    keep: &'static str,
}

const PLANNED: Verbs = Verbs { forget: "Would forget", keep: "Would keep" };
const DONE: Verbs = Verbs { forget: "Forgot", keep: "Kept" };

/// What `forget ID` does, or with `dry_run` would do. Returns the lines that it prints.
pub fn by_id(config: &Config, id: &str, dry_run: bool) -> Result<Vec<String>> {
    let mut said = Vec::new();
    let args = Args { ids: vec![id.to_owned()], dry_run, ..Args::default() };
    args.erase(config, |lines| {
        said.extend(lines);
        Ok(())
    })?;
    Ok(said)
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        self.erase(config, |lines| lines.iter().try_for_each(output::say))
    }

    fn erase(
        self,
        config: &Config,
        mut print: impl FnMut(Vec<String>) -> Result<()>,
    ) -> Result<()> {
        let store = Store::open(config)?;
        dispatch::replay_spool(&store, config, usize::MAX)?;
        let erasure = self.plan(&store, config)?;
        let copies = copies(&erasure, &store)?;
        if self.dry_run {
            return print([self.describe(&erasure, &PLANNED), copies].concat());
        }
        if self.ids.is_empty() && !self.yes && !erasure.is_empty() {
            self.ask(&erasure)?;
        }
        let mut lines = self.describe(&erasure, &DONE);
        lines.extend(copies);
        lines.extend(what_keeps_words(&erasure, &store, config)?);
        if config.sync_folder.is_some() {
            folder::await_erasure(config, &store, &erasure.own_ids(&store))?;
        }
        erasure.carry_out(&store)?;
        // A named item that is gone already may have been left in the file by an earlier release.
        let scrubbed = if erasure.gone.is_empty() {
            forget::finish(&store, true)
        } else {
            forget::scrub(&store)
        };
        let printed = print(lines);
        match scrubbed {
            Err(error) if error.is::<StillRead>() => log::warn(error),
            result => result?,
        }
        printed.and(print(erase_in_folder(&store, config)?))
    }

    fn plan<'a>(&self, store: &Store, config: &'a Config) -> Result<Erasure<'a>> {
        if let Err(error) = folder::catch_up(config, store, FOLDER_TIME) {
            tracing::info!("forgetting without the sync folder's news: {error:#}");
        }
        let (items, reach) = (Erasure::find(store, &self.ids)?, Reach::with(self.others));
        // Another computer may have pinned a session's learning, or seen it again.
        if items.is_empty() || items.iter().any(|item| item.kind == Item::Session) {
            sync::pull_news(config, store).unwrap_or_else(|error| {
                tracing::info!("forgetting without the database's news: {error:#}");
            });
        }
        if items.is_empty() {
            Erasure::of_selection(store, config, reach, &self.selection(store, config)?)
        } else {
            Erasure::of_items(store, config, reach, &items)
        }
    }

    fn selection(&self, store: &Store, config: &Config) -> Result<Selection> {
        let mut selection = Selection { scope: Scope::ALL, folder: None, before: self.before };
        let dir = self.project.clone().unwrap_or_else(|| ".".into());
        if !dir.is_dir() {
            // A deleted or mistyped folder must not stand for the repository around it.
            let absolute = ProjectKey::of_dir(std::path::absolute(dir)?);
            selection.folder = Some(absolute.label().into());
        } else if !self.all {
            selection.scope = memory::scope(store, &git::project_at(config, dir))?;
        }
        Ok(selection)
    }

    fn ask(&self, erasure: &Erasure) -> Result<()> {
        ensure!(
            io::stdin().is_terminal(),
            "this would erase {} for good; add --yes to do that, or --dry-run to list them",
            totals(erasure)
        );
        let mut stderr = io::stderr();
        for line in items(erasure, &PLANNED) {
            writeln!(stderr, "{line}")?;
        }
        write!(stderr, "Erase {} for good? [y/N] ", totals(erasure))?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        ensure!(matches!(&*answer.trim().to_lowercase(), "y" | "yes"), "nothing was erased");
        Ok(())
    }

    fn describe(&self, erasure: &Erasure, verbs: &Verbs) -> Vec<String> {
        let mut lines = items(erasure, verbs);
        if !self.ids.is_empty() {
            return lines;
        }
        if !erasure.is_empty() {
            lines.push(format!("{} {}.", verbs.forget, totals(erasure)));
        } else if self.all || self.project.is_some() {
            lines.push("Nothing of your own matches.".into());
        } else {
            lines.push("Nothing of your own matches here; --all covers every project.".into());
        }
        lines
    }
}

/// Takes the text out of this computer's files, and says where it still is.
pub fn erase_in_folder(store: &Store, config: &Config) -> Result<Vec<String>> {
    if config.sync_folder.is_none() {
        return Ok(Vec::new());
    }
    let mut lines = Vec::new();
    if let Err(error) = folder::now(config, store) {
        lines.push(format!(
            "The sync folder may hold the text until `orion-hook sync` works: {error:#}."
        ));
    }
    lines.extend(super::sync::yet_to_erase(store)?);
    Ok(lines)
}

/// One line for each item. The text of one that the person named is not repeated.
fn items(erasure: &Erasure, Verbs { forget, keep }: &Verbs) -> Vec<String> {
    let line = |kind: Item, id: &str, text: Option<&Redacted>| match text {
        Some(text) if !erasure.names(id) => format!("{forget} the {kind} {id}: {}", quoted(text)),
        _ => format!("{forget} the {kind} {id}."),
    };
    let mut lines = Vec::new();
    for ItemId { kind, id } in &erasure.gone {
        lines.push(format!("The {kind} {id} is forgotten already."));
    }
    for session in &erasure.sessions {
        lines.push(line(Item::Session, session.id.as_str(), session.working_on.text.as_ref()));
    }
    for learning in &erasure.learnings {
        lines.push(line(Item::Learning, learning.id.as_str(), Some(&learning.content)));
    }
    for SparedLearning { learning, because } in &erasure.spared {
        let (id, content) = (&learning.id, quoted(&learning.content));
        lines.push(format!("{keep} the learning {id} ({because}): {content}"));
    }
    lines
}

/// One line for each place that `forget` leaves alone, though it may hold the same text.
fn what_keeps_words(erasure: &Erasure, store: &Store, config: &Config) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for session in erasure.sessions_that_keep_words(store)? {
        lines.push(format!(
            "What was said in its session is kept; `orion-hook forget {}` erases that too.",
            session.short()
        ));
    }
    for file in spool::unreadable(config) {
        let file = file.display();
        lines.push(format!("The unreadable event {file} may still hold the text; remove it."));
    }
    for folder in repair::damaged_folders(config) {
        lines.push(format!(
            "The damaged store in {} may still hold the text; remove that folder.",
            folder.display()
        ));
    }
    Ok(lines)
}

/// One line for each session that stays, and holds words of one that goes.
fn copies(erasure: &Erasure, store: &Store) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for (id, kinship) in store.copies_of(&erasure.sessions)? {
        let why = match kinship {
            Kinship::Fork => "holds some of the same turns, as a fork does",
            Kinship::Part => "is the same conversation, in another project",
            Kinship::Briefed => "was started from its brief",
        };
        lines.push(format!("The session {id} {why}; `orion-hook forget {id}` erases that too."));
    }
    Ok(lines)
}

fn quoted(text: &Redacted) -> String {
    text::without_controls(&text.line(MAX_QUOTED_CHARS)).into_owned()
}

fn totals(erasure: &Erasure) -> String {
    let sessions = count(erasure.sessions.len(), "session");
    format!("{sessions} and {}", count(erasure.learnings.len(), "learning"))
}
