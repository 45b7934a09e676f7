//! `forget`.

use anyhow::Result;

use super::output;
use crate::config::Config;
use crate::dispatch;
use crate::store::{Item, ItemId, Store};
use crate::time::Timestamp;

#[derive(clap::Args)]
pub struct Args {
    /// Its id, or a unique start of it. A session takes its turns and learnings with it
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = Store::open(config)?;
        dispatch::replay_spool(&store, config, usize::MAX)?;
        let items =
            self.ids.iter().map(|id| store.resolve(Item::ALL, id)).collect::<Result<Vec<_>>>()?;
        let mut projects = Vec::new();
        for ItemId { kind, id } in &items {
            projects.push(match kind {
                Item::Session => store.find_session(id)?.project_key,
                Item::Learning => store.find_learning(id)?.project_key,
            });
        }
        let mut learnings = Vec::new();
        for ItemId { kind, id } in &items {
            if *kind == Item::Learning {
                learnings.push(store.find_learning(id)?);
            }
        }
        for (ItemId { kind, id }, project) in items.iter().zip(&projects) {
            store.forget(*kind, id, project, Timestamp::now())?;
        }
        store.scrub()?;
        for ItemId { kind, id } in &items {
            output::say(format_args!("Forgot the {kind} {id}."))?;
        }
        for session in
            learnings.iter().filter_map(|learning| learning.line.and(learning.session.as_ref()))
        {
            if store.session(session)?.is_some() {
                output::say(format_args!(
                    "What was said in its session is kept; `orion-hook forget {}` erases that too.",
                    session.short()
                ))?;
            }
        }
        Ok(())
    }
}
