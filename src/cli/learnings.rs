//! `learnings` and its verbs.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::listing::Coverage;
use super::{discover, guards, output, review, table};
use crate::config::Config;
use crate::ingest::caller::calling_session;
use crate::ingest::secrets;
use crate::lessons::agents_file::{self, Written};
use crate::lessons::{curate, host_memory, learn, suggestions};
use crate::log;
use crate::memory::{self, Admitted, Reach};
use crate::model::learning::prerequisites::Prerequisites;
use crate::model::learning::{Kind, Learning, LearningScope, Lesson, Origin, Status};
use crate::store::{Scope, Store};
use crate::text::count;
use crate::text::redact::Redacted;
use crate::view::LearningView;

const IN_USE_HINT: &str = "`orion-hook learnings` lists what is in use.";

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Option<Verb>,
    /// List the retired and the replaced too
    #[arg(long)]
    retired: bool,
    /// List only the suggestions, which are not used until you accept them
    #[arg(long, conflicts_with = "retired")]
    suggested: bool,
    #[command(flatten)]
    coverage: Coverage,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Add a learning to the project
    Add(AddArgs),
    /// Put suggestions or retired learnings in use
    Accept {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Take learnings or suggestions out of use, and keep them. `accept` undoes it
    Retire {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Retire another person's for everybody, and not only for you
        #[arg(long)]
        others: bool,
    },
    /// Go through the suggestions at a terminal, with one key for each
    Review {
        /// Cover every project
        #[arg(long)]
        all: bool,
    },
    /// Have a model read what you typed in this project, and suggest the standing rules
    Discover(discover::Args),
    /// Keep the learnings that a person added, accepted or pinned in a marked block of a file
    Write {
        /// [default: AGENTS.md at the top of the project]
        file: Option<PathBuf>,
    },
    /// Replace a learning's text
    Edit {
        id: String,
        text: String,
        /// Edit it even if it is another person's
        #[arg(long)]
        others: bool,
    },
    /// Tell a learning first, however many there are
    Pin { id: String },
    /// Tell a learning only as far as there is room
    Unpin { id: String },
    /// Have hosts refuse a command or an edit, with a learning as the reason
    Guard(guards::GuardArgs),
    /// Remove a learning's guards
    Unguard { id: String },
    /// Rate a learning. One that keeps being rated wrong is retired
    Rate {
        id: String,
        /// From -3 (wrong and harmful) to 3 (it helped a lot)
        #[arg(allow_negative_numbers = true, value_parser = clap::value_parser!(i32).range(-3..=3))]
        score: i32,
    },
}

#[derive(clap::Args)]
struct AddArgs {
    text: String,
    /// correction, preference, convention, decision, failed_approach or error_fix
    #[arg(long, default_value = "convention")]
    kind: Kind,
    /// Tell it first, however many there are
    #[arg(long)]
    pin: bool,
    /// Use it in all of your projects, and show it to nobody else
    #[arg(long)]
    global: bool,
    /// Show it only on this system: linux, macos or windows. May be repeated
    #[arg(long)]
    os: Vec<String>,
    /// Show it only where this path exists. May be repeated
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// Show it only where this MCP server is configured. May be repeated
    #[arg(long = "mcp-server", value_name = "NAME")]
    mcp_servers: Vec<String>,
}

impl Args {
    pub fn run(mut self, config: &Config) -> Result<()> {
        let store = &Store::open(config)?;
        match self.verb.take() {
            None => self.list(store, config),
            Some(Verb::Add(args)) => self.add(store, config, args),
            Some(Verb::Accept { ids }) => {
                self.change_all(store, "Accepted", &ids, |id| curate::accept(store, config, id))
            }
            Some(Verb::Retire { ids, others }) => self.change_all(store, "Retired", &ids, |id| {
                curate::retire(store, config, Reach::with(others), id)
            }),
            Some(Verb::Review { all }) => {
                self.coverage.all |= all;
                let scope = self.listed_scope(store, config)?;
                review::run(
                    store,
                    config,
                    &scope,
                    &self.coverage.nothing("suggestions", IN_USE_HINT),
                )
            }
            Some(Verb::Discover(args)) => self.discover(store, config, args),
            Some(Verb::Write { file }) => self.write(store, config, file),
            Some(Verb::Edit { id, text, others }) => {
                let edited = curate::edit(
                    store,
                    config,
                    Reach::with(others),
                    &id,
                    content(store, config, &text)?,
                )?;
                self.report("Edited", &edited)
            }
            Some(Verb::Pin { id }) => self.report("Pinned", &curate::pin(store, config, &id)?),
            Some(Verb::Unpin { id }) => {
                let unpinned =
                    curate::change(store, config, &id, |learning| learning.pinned = false)?;
                self.report("Unpinned", &unpinned)
            }
            Some(Verb::Guard(args)) => self.report("Guarded", &guards::guard(store, config, args)?),
            Some(Verb::Unguard { id }) => {
                self.report("Unguarded", &guards::unguard(store, config, &id)?)
            }
            Some(Verb::Rate { id, score }) => {
                self.report("Rated", &curate::change(store, config, &id, |it| it.rate(score))?)
            }
        }
    }

    fn add(&self, store: &Store, config: &Config, args: AddArgs) -> Result<()> {
        let AddArgs { text, kind, pin, global, os, paths, mcp_servers } = args;
        let lesson = Lesson {
            prerequisites: Prerequisites { os, paths, mcp_servers },
            scope: if global { LearningScope::Global } else { LearningScope::Project },
            ..Lesson::new(content(store, config, &text)?, kind, Origin::Manual)
        };
        let project = if global {
            Admitted::global(config)
        } else {
            Admitted::require(config, self.coverage.project(config))?
        };
        let learning = store.write(|store| {
            let added =
                learn::add(store, &project, lesson, calling_session(store, None)?.is_some())?;
            if pin { curate::pin(store, config, added.id.as_str()) } else { Ok(added) }
        })?;
        if learning.status() == Status::Suggested {
            log::warn(format_args!(
                "it reverses a learning in use, so it is a suggestion; `orion-hook learnings accept {}` uses it",
                learning.id.short()
            ));
        }
        self.report(if learning.times_seen > 1 { "Merged into" } else { "Added" }, &learning)
    }

    /// All of them, or none if an id is wrong.
    fn change_all(
        &self,
        store: &Store,
        done: &str,
        ids: &[String],
        change: impl Fn(&str) -> Result<Learning>,
    ) -> Result<()> {
        let changed: Vec<Learning> = store.write(|_| ids.iter().map(|id| change(id)).collect())?;
        if self.json {
            return output::json(&changed.iter().map(LearningView::from).collect::<Vec<_>>());
        }
        for learning in &changed {
            self.report(done, learning)?;
        }
        Ok(())
    }

    fn discover(mut self, store: &Store, config: &Config, args: discover::Args) -> Result<()> {
        ensure!(!self.coverage.all, "`learnings discover` covers one project; leave out --all");
        let project = Admitted::require(config, self.coverage.project(config))?;
        let scope = self.listed_scope(store, config)?;
        if !args.run(store, &project, self.json)? && !self.json {
            return Ok(());
        }
        self.suggested = true;
        self.list(store, config)?;
        if !self.json && store.count_suggestions(&scope)? > 0 {
            output::say("`orion-hook learnings review` accepts or rejects each with one key.")?;
        }
        Ok(())
    }

    fn write(&self, store: &Store, config: &Config, file: Option<PathBuf>) -> Result<()> {
        ensure!(!self.coverage.all, "`learnings write` covers one project; leave out --all");
        let project = self.coverage.project(config);
        let path = match file {
            Some(file) => std::path::absolute(file)?,
            None => project.root.join(agents_file::DEFAULT_NAME),
        };
        let Written { learnings, changed } =
            agents_file::write(store, &memory::scope(store, &project)?, &path)?;
        let file = path.display().to_string();
        if self.json {
            output::json(&json!({"file": file, "learnings": learnings, "changed": changed}))
        } else if changed {
            output::say(format_args!("Wrote {} to {file}.", count(learnings, "learning")))
        } else if learnings == 0 {
            output::say(
                "This project has no learnings to write. Only those that a person added, accepted or \
                 pinned are written, and no personal ones.",
            )
        } else {
            output::say(format_args!("{file} is up to date."))
        }
    }

    fn report(&self, done: &str, learning: &Learning) -> Result<()> {
        if self.json {
            output::json(&LearningView::from(learning))
        } else {
            output::say(format_args!("{done} {}", learning.id))
        }
    }

    fn listed_scope(&self, store: &Store, config: &Config) -> Result<Scope> {
        let project = self.coverage.project(config);
        Ok(memory::with_global(self.coverage.scope(store, config)?, config, project))
    }

    fn list(&self, store: &Store, config: &Config) -> Result<()> {
        let project = self.coverage.project(config);
        store
            .briefly(|store| host_memory::refresh_project(store, config, &project))?
            .unwrap_or_else(log::warn);
        let scope = self.listed_scope(store, config)?;
        let learnings = if self.suggested {
            suggestions::waiting(store, &scope)?
        } else {
            let mut all = store.learnings(&scope)?;
            all.retain(|learning| match learning.status() {
                Status::Active => true,
                Status::Suggested => false,
                Status::Retired | Status::Replaced => self.retired,
            });
            all
        };
        if self.json {
            return output::json(&learnings.iter().map(LearningView::from).collect::<Vec<_>>());
        }
        let nothing = if self.suggested {
            self.coverage.nothing("suggestions", IN_USE_HINT)
        } else if store.count_suggestions(&scope)? > 0 {
            self.coverage
                .nothing("learnings", "`orion-hook learnings review` goes through suggestions.")
        } else {
            self.coverage.nothing("learnings", "`orion-hook learnings add TEXT` adds one.")
        };
        table::print(
            &["ID", "KIND", "SEEN", "STATUS", "LEARNING"],
            learnings.iter().map(|learning| row(learning, config)).collect(),
            &nothing,
        )
    }
}

pub fn status(learning: &Learning) -> &'static str {
    match learning.status() {
        Status::Active if learning.pinned => "pinned",
        status => status.as_str(),
    }
}

/// An agent may be running this command, with a secret of its session in the text.
pub fn content(store: &Store, config: &Config, text: &str) -> Result<Redacted> {
    let caller = calling_session(store, None)?;
    let caller = caller.filter(|session| Admitted::of_session(config, session).is_some());
    secrets::as_part_of(store, caller.as_ref(), || Redacted::non_empty(text))?
        .context("the text is empty; say what should be remembered")
}

/// Such as "pinned, global".
pub fn standing(learning: &Learning, config: &Config) -> String {
    let mut state = status(learning).to_owned();
    if learning.is_guarded() {
        state.push_str(", guarded");
    }
    if learning.scope() == LearningScope::Global {
        state.push_str(", global");
    } else if learning.origin == Origin::Host {
        state.push_str(", host");
    } else if let Some(name) = config.colleague(&learning.person) {
        state.push_str(&format!(", from {name}"));
    }
    state
}

fn row(learning: &Learning, config: &Config) -> Vec<String> {
    vec![
        learning.id.short().to_owned(),
        learning.kind.as_str().to_owned(),
        learning.times_seen.to_string(),
        standing(learning, config),
        learning.content.line(usize::MAX).to_string(),
    ]
}
