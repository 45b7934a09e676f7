//! `projects`.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{listing, output, table};
use crate::config::{Config, DatabaseKind, SharedProject};
use crate::git;
use crate::memory::Admitted;
use crate::memory::projects::{self, KnownProject, Moved};
use crate::store::Store;
use crate::sync::choice;
use crate::text::{self, count};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Option<Verb>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Start sending a project to the database, with its history
    Share {
        /// Its folder or its key
        #[arg(default_value = ".")]
        dir: String,
    },
    /// Stop sending a project to the database. What was sent stays there
    Unshare {
        /// Its folder or its key
        #[arg(default_value = ".")]
        dir: String,
    },
    /// Join projects for good, as after a folder was renamed
    Merge {
        /// The projects that are given up: keys, or folders that need not exist
        #[arg(required = true)]
        from: Vec<String>,
        /// The project that gets their sessions and learnings: a key or a folder
        into: String,
    },
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = listing::settled_store(config)?;
        listing::follow_checkouts(&store, config, None)?;
        let known = projects::known(&store, config)?;
        match &self.verb {
            None => self.list(known),
            Some(Verb::Share { dir }) => self.choose(&store, config, &known, dir, true),
            Some(Verb::Unshare { dir }) => self.choose(&store, config, &known, dir, false),
            Some(Verb::Merge { from, into }) => self.merge(&store, config, &known, from, into),
        }
    }

    fn merge(
        &self,
        store: &Store,
        config: &Config,
        known: &[KnownProject],
        names: &[String],
        into: &str,
    ) -> Result<()> {
        let mut sources = Vec::new();
        for name in names {
            let key = projects::key_named(config, known, name)?;
            if !sources.contains(&key) {
                sources.push(key);
            }
        }
        let into = projects::key_named(config, known, into)?;
        let moved = projects::merge(store, config, &sources, &into)?;
        if self.json {
            return output::json(&json!({
                "from": sources.first(),
                "into": into,
                "sessions": moved.iter().map(|moved| moved.sessions).sum::<usize>(),
                "learnings": moved.iter().map(|moved| moved.learnings).sum::<usize>(),
                "sources": sources,
            }));
        }
        for (from, Moved { sessions, learnings }) in sources.iter().zip(moved) {
            output::say(if *from == into {
                format!("Both are the project {} already.", into.0)
            } else {
                format!(
                    "Merged {} into {}: {} and {} moved.",
                    from.0,
                    into.0,
                    count(sessions, "session"),
                    count(learnings, "learning")
                )
            })?;
        }
        Ok(())
    }

    fn choose(
        &self,
        store: &Store,
        config: &Config,
        known: &[KnownProject],
        name: &str,
        shares: bool,
    ) -> Result<()> {
        config.check_share_projects_is_ours()?;
        let key = projects::key_named(config, known, name)?;
        let is_listed = config.share_projects.iter().flatten().any(|entry| entry.text == key.0);
        if !Path::new(name).is_dir() {
            ensure!(
                is_listed || known.iter().any(|project| project.key == key),
                "{name} is no folder, and no project that is known; see `orion-hook projects`"
            );
        } else if shares {
            Admitted::require(config, git::project_at(config, name))?;
        }
        let list = match choice::present_list(store, config, config.database.as_ref())? {
            list if !shares => Some(choice::without_project(store, config, list, &key)?),
            Some(list) => Some(choice::with_project(store, config, list, &key)?),
            None => None,
        };
        if let Some(list) = &list {
            config.store_share_projects(list)?;
        }
        if self.json {
            let list = list.map(|list| Vec::from_iter(list.into_iter().map(|entry| entry.text)));
            return output::json(&json!({"key": key, "shared": shares, "share_projects": list}));
        }
        let project = text::without_controls(key.label());
        output::say(match config.database.as_ref().map(|database| database.kind) {
            Some(DatabaseKind::Ambient) => {
                "DATABASE_URL is used as before. This list is for database_url.".into()
            }
            None => {
                "No database is configured yet; `orion-hook install --postgres URL` sets one up."
                    .into()
            }
            Some(_) if shares => format!("{project} is shared. `orion-hook sync` sends it now."),
            Some(_) => {
                format!("{project} stays on this computer. What was sent stays in the database.")
            }
        })?;
        output::say(describe_shared(list.as_deref()))
    }

    fn list(&self, known: Vec<KnownProject>) -> Result<()> {
        if self.json {
            return output::json(&known);
        }
        let mut rows = Vec::new();
        for KnownProject { key, folders, sessions, learnings } in known {
            let folders = Vec::from_iter(folders).join(", ");
            rows.push(vec![key.0, sessions.to_string(), learnings.to_string(), folders]);
        }
        table::print(
            &["KEY", "SESSIONS", "LEARNINGS", "FOLDERS"],
            rows,
            &format!("No projects yet. {}", listing::IMPORT_HINT),
        )
    }
}

/// `None` stands for a database of one person's, with no list.
pub fn describe_shared(list: Option<&[SharedProject]>) -> String {
    const MORE: &str = "`orion-hook projects share` in a project's folder adds it.";
    let Some(list) = list else {
        return "Shared projects: all, until another person uses the database.".into();
    };
    let names: Vec<_> = list.iter().map(|entry| text::without_controls(&entry.text)).collect();
    if list.iter().any(SharedProject::is_every_project) {
        "Shared projects: all.".into()
    } else if list.is_empty() {
        format!("Shared projects: none. {MORE}")
    } else {
        format!("Shared projects: {}. {MORE}", names.join(", "))
    }
}
