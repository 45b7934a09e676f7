//! `brief`.

use anyhow::Result;

use super::{listing, output};
use crate::config::Config;
use crate::continuity::brief;
use crate::git;
use crate::ingest::catch_up;
use crate::view::BriefView;

#[derive(clap::Args)]
pub struct Args {
    /// The session's id, or a unique start of it
    id: String,
    /// Print one JSON object, with the text and each of its parts
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = listing::settled_store(config)?;
        let session = catch_up::find_current(&store, config, &self.id)?;
        let parts = brief::gather(&store, config, &session)?;
        if self.json {
            output::json(&BriefView::new(&session, &parts, &git::project_at(config, ".").dir))
        } else {
            output::say(brief::render(&session, &parts))
        }
    }
}
