//! The suggestions that wait for a person, and the notice that says so.

use std::cmp::Reverse;

use anyhow::Result;

use crate::memory;
use crate::model::learning::{Learning, Status};
use crate::model::project::Project;
use crate::store::{Scope, Store};
use crate::text::count;
use crate::time::{DAY, Timestamp};

const DAYS_BETWEEN_NOTICES: u32 = 7;

/// Most often said first, then newest first.
pub fn waiting(store: &Store, scope: &Scope) -> Result<Vec<Learning>> {
    let mut learnings = store.learnings(scope)?;
    learnings.retain(|learning| learning.status() == Status::Suggested);
    learnings.sort_by_key(|learning| Reverse(learning.times_seen));
    Ok(learnings)
}

/// A line for the person, if suggestions wait and they were not told within a week.
pub fn notice(store: &Store, project: &Project, now: Timestamp) -> Result<Option<String>> {
    let week_ago = now - DAY * DAYS_BETWEEN_NOTICES;
    if !store.may_notify_of_suggestions(week_ago)? {
        return Ok(None);
    }
    let waiting = store.count_suggestions(&memory::scope(store, project)?.and_global())?;
    if waiting == 0 || !store.claim_suggestions_notice(now, week_ago)? {
        return Ok(None);
    }
    Ok(Some(format!(
        "Waiting for you: {}; see `orion-hook learnings review`",
        count(waiting, "suggested learning")
    )))
}
