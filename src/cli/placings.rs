//! What `import` says of the folders that are gone.

use std::cmp::Reverse;

use anyhow::Result;

use super::output;
use crate::ingest::placing::{Placed, Placing};
use crate::text::{count, shell_word, without_controls};

const MAX_LEFT: usize = 20;

/// Every move, and the largest of the folders that were left.
pub fn print(mut placings: Vec<Placing>) -> Result<()> {
    placings.sort_by_key(|placing| Reverse(placing.sessions.len()));
    let mut left = Vec::new();
    for Placing { folder, sessions, result } in &placings {
        let sessions = count(sessions.len(), "session");
        let why = match result {
            Placed::Moved { into, because } => {
                let into = into.label();
                say(format!("Moved {sessions} of {folder} to {into}: {because}."))?;
                continue;
            }
            Placed::InExcludedRepository => {
                say(format!(
                    "{folder} was a work tree of an excluded repository, and is excluded from now \
                     on. `orion-hook forget --project {}` erases its {sessions}.",
                    shell_word(folder)
                ))?;
                continue;
            }
            Placed::NoEvidence => "nothing ties it to a known repository".into(),
            Placed::Disputed(keys) => {
                let names: Vec<_> = keys.iter().map(|key| key.label()).collect();
                format!("its work is in {}", names.join(" and "))
            }
            Placed::WouldBeShared(key) => {
                format!("it stays on this computer, and {} is shared", key.label())
            }
        };
        left.push(format!("  {folder} ({sessions}): {why}"));
    }
    if left.is_empty() {
        return Ok(());
    }
    say(format!("Could not place {}:", count(left.len(), "removed folder")))?;
    left.iter().take(MAX_LEFT).cloned().try_for_each(say)?;
    if left.len() > MAX_LEFT {
        let more = left.len() - MAX_LEFT;
        say(format!("  and {more} more, which `orion-hook projects` lists"))?;
    }
    output::say(
        "Run `orion-hook import` in the repository, or `orion-hook projects merge FOLDER... REPOSITORY`.",
    )
}

/// Folders' names come from transcripts.
fn say(line: String) -> Result<()> {
    output::say(without_controls(&line))
}
