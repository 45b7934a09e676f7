//! `learnings` and its verbs.

use anyhow::{Context, Result};

use super::listing::Coverage;
use super::output;
use crate::config::Config;
use crate::lessons::learn;
use crate::model::learning::prerequisites::Prerequisites;
use crate::model::learning::{Kind, Learning, Lesson, Origin, Status};
use crate::store::Store;
use crate::text::redact::Redacted;
use crate::view::LearningView;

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
    Add {
        text: String,
        /// correction, preference, convention, decision, failed_approach or error_fix
        #[arg(long, default_value = "convention")]
        kind: Kind,
        /// Show it at every start
        #[arg(long)]
        pin: bool,
        /// Show it only on this system: linux or macos. May be repeated
        #[arg(long)]
        os: Vec<String>,
        /// Show it only where this path exists. May be repeated
        #[arg(long = "path", value_name = "PATH")]
        paths: Vec<String>,
        /// Show it only where this MCP server is configured. May be repeated
        #[arg(long = "mcp-server", value_name = "NAME")]
        mcp_servers: Vec<String>,
    },
    /// Replace a learning's text
    Edit { id: String, text: String },
    /// Show a learning at every start
    Pin { id: String },
    /// Show a learning only while it is recent or relevant
    Unpin { id: String },
    /// Rate a learning. One that keeps being rated wrong is retired
    Rate {
        id: String,
        /// From -3 (wrong and harmful) to 3 (it helped a lot)
        #[arg(allow_negative_numbers = true, value_parser = clap::value_parser!(i32).range(-3..=3))]
        score: i32,
    },
}

impl Args {
    pub fn run(mut self, config: &Config) -> Result<()> {
        let store = Store::open(config)?;

        let (done, learning) = match self.verb.take() {
            None => return self.list(&store, config),
            Some(Verb::Add { text, kind, pin, os, paths, mcp_servers }) => {
                let prerequisites = Prerequisites { os, paths, mcp_servers };
                let lesson =
                    Lesson { prerequisites, ..Lesson::new(content(&text)?, kind, Origin::Manual) };
                let learning =
                    learn::add(&store, config, &self.coverage.project(config), None, lesson, pin)?;
                (if learning.times_seen > 1 { "Merged into" } else { "Added" }, learning)
            }
            Some(Verb::Edit { id, text }) => {
                let content = content(&text)?;
                (
                    "Edited",
                    learn::change(&store, &id, |learning| {
                        (learning.content, learning.rating) = (content, 0)
                    })?,
                )
            }
            Some(Verb::Pin { id }) => (
                "Pinned",
                learn::change(&store, &id, |learning| {
                    (learning.pinned, learning.replaced_by) = (true, None)
                })?,
            ),
            Some(Verb::Unpin { id }) => {
                ("Unpinned", learn::change(&store, &id, |learning| learning.pinned = false)?)
            }
            Some(Verb::Rate { id, score }) => ("Rated", learn::rate(&store, None, &id, score)?),
        };
        if self.json {
            output::json(&LearningView::from(&learning))
        } else {
            output::say(format_args!("{done} {}", learning.id))
        }
    }

    fn list(&self, store: &Store, config: &Config) -> Result<()> {
        let mut learnings = store.learnings(&self.coverage.scope(store, config)?)?;
        learnings.retain(|learning| match learning.status() {
            Status::Suggested => self.suggested,
            Status::Active => !self.suggested,
            Status::Retired | Status::Replaced => self.retired,
        });
        if self.json {
            return output::json(&learnings.iter().map(LearningView::from).collect::<Vec<_>>());
        }

        output::table(
            &["ID", "KIND", "SEEN", "STATUS", "LEARNING"],
            learnings.iter().map(row).collect(),
            &self.coverage.nothing("learnings"),
        )
    }
}

pub fn status(learning: &Learning) -> &'static str {
    match learning.status() {
        Status::Active if learning.pinned => "pinned",
        status => status.as_str(),
    }
}

fn content(text: &str) -> Result<Redacted> {
    Redacted::non_empty(text).context("the text is empty; say what should be remembered")
}

fn row(learning: &Learning) -> Vec<String> {
    vec![
        learning.id.short().to_owned(),
        learning.kind.as_str().to_owned(),
        learning.times_seen.to_string(),
        status(learning).to_owned(),
        learning.content.line(100).to_string(),
    ]
}
