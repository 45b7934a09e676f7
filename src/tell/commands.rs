//! How a project is really built, tested and linted: the checks that passed in its sessions.

use anyhow::Result;

use super::{Listener, Message, instructions};
use crate::model::session::checks;
use crate::store::{PassedCheck, Scope, Store};

/// The briefing goes by this many of the newest sessions.
const RECENT_SESSIONS: usize = 40;
const MIN_SESSIONS: u32 = 2;
const MAX_USUAL: usize = 3;
const MAX_USUAL_LENGTH: usize = 100;

/// Leaves out those that the host's instruction files name.
pub fn add(message: &mut Message, listener: &Listener) -> Result<()> {
    let checks = usual(listener.store, &listener.scope)?;
    let known = if checks.is_empty() { String::new() } else { instructions::text(listener) };
    let news: Vec<String> = checks
        .iter()
        .filter(|check| !known.contains(&*check.command))
        .map(|check| format!("`{}`", check.command))
        .collect();
    if !news.is_empty() {
        message.section("Commands");
        message.item(&format!("Passed here in several sessions: {}", news.join(", ")));
    }
    Ok(())
}

/// The few checks that several recent sessions passed: the most used one for each goal.
fn usual(store: &Store, scope: &Scope) -> Result<Vec<PassedCheck>> {
    let mut usual = Vec::new();
    let mut goals = Vec::new();
    for check in store.recent_checks(scope, RECENT_SESSIONS)? {
        if check.sessions < MIN_SESSIONS || usual.len() == MAX_USUAL {
            break;
        }
        let goal = checks::goal(&check.command);
        if check.command.len() <= MAX_USUAL_LENGTH && !goals.contains(&goal) {
            goals.push(goal);
            usual.push(check);
        }
    }
    Ok(usual)
}
