//! `doctor --redact`: the secrets that earlier rules let through.

use anyhow::Result;

use crate::cli::{output, table};
use crate::config::Config;
use crate::dispatch;
use crate::memory::forget;
use crate::memory::redaction::{self, RedactMode, StoredSecret};
use crate::store::Store;
use crate::text::{count, short_id};

pub fn run(config: &Config, mode: RedactMode, json: bool) -> Result<()> {
    let store = Store::open(config)?;
    dispatch::replay_spool(&store, config, usize::MAX)?;
    let found = redaction::redact_again(&store, mode)?;
    // Even if nothing was found: an earlier run may have been stopped before this step.
    if mode == RedactMode::Mask {
        forget::scrub(&store)?;
        crate::cli::forget::erase_in_folder(&store, config)?.iter().for_each(output::complain);
    }
    if json {
        return output::json(&found);
    }
    let rows = found.iter().map(row).collect();
    table::print(&["ID", "IN", "FOUND", "AFTER"], rows, "The rules find no secret in the store.")?;
    if found.is_empty() {
        return Ok(());
    }
    let texts = count(found.len(), "text");
    // A computer takes nobody's word on the sessions whose transcripts it has.
    let others =
        config.sync_folder.as_ref().map_or("", |_| "Run this on your other computers too. ");
    match mode {
        RedactMode::Show => output::say(format_args!(
            "Found secrets in {texts}. `orion-hook doctor --redact --yes` masks them for good."
        )),
        RedactMode::Mask => output::say(format_args!(
            "Masked the secrets in {texts}. Shared rows follow at the next sync. \
             {others}The hosts' own transcripts still hold them, so change any that is in use."
        )),
    }
}

fn row(secret: &StoredSecret) -> Vec<String> {
    let mut rules = secret.rules.clone();
    rules.sort_unstable();
    rules.dedup();
    let id = short_id(&secret.id).to_owned();
    vec![id, secret.place.to_owned(), rules.join(", "), secret.after.clone()]
}
