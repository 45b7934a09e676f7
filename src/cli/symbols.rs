//! `symbols`, and the detached half of the `symbol-index` hook.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{output, table};
use crate::config::Config;
use crate::git;
use crate::log;
use crate::symbols::{self, Root};

#[derive(clap::Args)]
pub struct Args {
    /// A name or part of one; `Type.name` asks for one type's member
    query: String,
    /// Look in this folder's project [default: the current folder's]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Print at most this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let project = git::project_at(config, self.project.as_deref().unwrap_or(Path::new(".")));
        let root = Root::enclosing(&project, config)?;
        let found = symbols::find(&root, &self.query, self.limit)?;
        found.index.note.iter().for_each(log::warn);
        if self.json {
            return output::json(&found.matches);
        }
        if found.matches.is_empty() {
            return output::say(format_args!(
                "No symbol like {:?} in {}.\nTry a shorter part of its name.",
                self.query,
                root.path().display()
            ));
        }
        // Each path is to open from where the person stands.
        let is_at_root = dunce::canonicalize(".").is_ok_and(|here| here == root.path());
        let base = if is_at_root { Path::new("") } else { root.path() };
        let rows = found.matches.iter().map(|symbol| {
            let place = format!("{}:{}", base.join(&symbol.path).display(), symbol.line);
            vec![place, symbol.kind.to_string(), symbol.qualified_name()]
        });
        table::print(&[], rows.collect(), "")
    }
}

#[derive(clap::Args)]
pub struct BackgroundArgs {
    folder: PathBuf,
}

impl BackgroundArgs {
    pub fn run(self, config: &Config) -> Result<()> {
        Root::at(&git::project_at(config, &self.folder), config)
            .and_then(|root| symbols::index_in_background(&root))
            // Nobody reads this process's stderr.
            .inspect_err(|error| tracing::warn!("symbol-index: {error:#}"))
    }
}
