//! `learnings guard` and `learnings unguard`.

use std::path::Path;

use anyhow::Result;

use crate::config::Config;
use crate::git;
use crate::lessons::curate;
use crate::model::learning::guard::Guard;
use crate::model::learning::{Learning, LearningScope};
use crate::platform::paths::with_slashes;
use crate::store::Store;
use crate::time::Timestamp;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("patterns").required(true).multiple(true))]
pub struct GuardArgs {
    id: String,
    /// Refuse each command that starts like this, such as 'pip install'. May be repeated
    #[arg(long = "command", value_name = "GLOB", group = "patterns")]
    commands: Vec<String>,
    /// Refuse edits of these files, from the top of the project. May be repeated
    #[arg(long = "path", value_name = "GLOB", group = "patterns")]
    paths: Vec<String>,
}

/// Adds to the learning's guards, and puts it in use.
pub fn guard(store: &Store, config: &Config, args: GuardArgs) -> Result<Learning> {
    store.write(|store| {
        let learning = curate::accept(store, config, &args.id)?;
        let paths = args.paths.iter().map(|path| Guard::Path(portable(config, &learning, path)));
        let guards: Vec<_> =
            args.commands.iter().cloned().map(Guard::Command).chain(paths).collect();
        guards.iter().try_for_each(Guard::check)?;
        curate::change(store, config, learning.id.as_str(), |learning| {
            for guard in guards {
                learning.guards.add(guard, Timestamp::now());
            }
        })
    })
}

pub fn unguard(store: &Store, config: &Config, id: &str) -> Result<Learning> {
    curate::change(store, config, id, |learning| {
        if learning.is_guarded() {
            learning.guards.clear(Timestamp::now());
        }
    })
}

/// A full path within the project is kept from its top, so that it holds in every checkout.
fn portable(config: &Config, learning: &Learning, pattern: &str) -> String {
    let pattern = with_slashes(pattern);
    if learning.scope() == LearningScope::Project && Path::new(&*pattern).has_root() {
        let project = git::project_at(config, &learning.project);
        let relative = project.relative(&pattern);
        if relative != pattern {
            return format!("./{relative}");
        }
    }
    pattern.into_owned()
}
