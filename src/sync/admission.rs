//! Which pulled rows are taken. A project's own database has no say in any other project.

use anyhow::Result;

use crate::config::DatabaseKind;
use crate::model::project::ProjectKey;
use crate::store::{Remote, Store};

/// `named` is the project that the row names, and `stored` that of our copy, if there is one.
pub fn admits(
    store: &Store,
    remote: &Remote,
    named: Option<&ProjectKey>,
    stored: Option<&ProjectKey>,
) -> Result<bool> {
    for key in [named, stored].into_iter().flatten() {
        // It would follow us into every project, and anybody can write to the team's tables.
        if key.is_global() {
            return Ok(false);
        }
        if remote.kind == DatabaseKind::Ambient && !store.counts_for(remote, key)? {
            store.note_passed_over(remote)?;
            return Ok(false);
        }
    }
    Ok(true)
}
