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
        let project = |ItemId { kind, id }: &ItemId| match kind {
            Item::Session => anyhow::Ok(store.find_session(id)?.project_key),
            Item::Learning => Ok(store.find_learning(id)?.project_key),
        };
        let projects = items.iter().map(project).collect::<Result<Vec<_>>>()?;
        let learnings = items.iter().filter(|ItemId { kind, .. }| *kind == Item::Learning);
        let learnings = learnings
            .map(|ItemId { id, .. }| store.find_learning(id))
            .collect::<Result<Vec<_>>>()?;
        for (ItemId { kind, id }, project) in items.iter().zip(&projects) {
            store.forget(*kind, id, project, Timestamp::now())?;
        }
        store.scrub()?;
        items.iter().try_for_each(|ItemId { kind, id }| {
            output::say(format_args!("Forgot the {kind} {id}."))
        })?;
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
