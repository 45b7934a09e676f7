//! What people and agents do to a stored learning: accept, reject, pin, edit and rate it.

use anyhow::{Result, bail, ensure};

use crate::config::Config;
use crate::git;
use crate::memory::related::Related;
use crate::memory::{self, Admitted, Reach, learnings};
use crate::model::learning::{Learning, Origin, RETIRED_AT, Status};
use crate::model::session::SessionId;
use crate::store::{Item, Store};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// Synced rows may replace each other in a circle.
const MAX_REPLACEMENTS: usize = 16;

/// Changes the learning whose id starts with `prefix`.
pub fn change(
    store: &Store,
    config: &Config,
    prefix: &str,
    edit: impl FnOnce(&mut Learning),
) -> Result<Learning> {
    store.write(|store| {
        let mut learning = store.find_learning(prefix)?;
        let project = Admitted::of_learning(config, &learning)?;
        edit(&mut learning);
        learning.updated_at = Timestamp::now();
        learnings::save(store, &project, &learning)
    })
}

pub fn edit(
    store: &Store,
    config: &Config,
    reach: Reach,
    prefix: &str,
    content: Redacted,
) -> Result<Learning> {
    store.write(|store| {
        let old = store.find_learning(prefix)?;
        reach.check(config, Item::Learning, old.id.as_str(), &old.person)?;
        let project = Admitted::of_learning(config, &old)?;
        let new = Learning {
            content,
            rating: 0,
            retired_here: false,
            curated: true,
            updated_at: Timestamp::now(),
            ..old
        };
        learnings::save_within(store, &project, &new, reach)?;
        memory::rivals::meet(store, &new.id)?;
        store.find_learning(new.id.as_str())
    })
}

/// Adds a model's rating, from -3 to 3, and notes it in the audit of the session that gave it. It
/// cannot retire a guarded learning, which would lift the guard.
pub fn rate(
    store: &Store,
    config: &Config,
    by: Option<&SessionId>,
    prefix: &str,
    score: i32,
) -> Result<Learning> {
    ensure!(
        (-3..=3).contains(&score),
        "a score runs from -3 (wrong and harmful) to 3 (it helped a lot)"
    );
    store.write(|store| {
        let learning = change(store, config, prefix, |learning| {
            let floor = learning.rating.min(RETIRED_AT + 1);
            learning.rate(score);
            if learning.is_guarded() {
                learning.rating = learning.rating.max(floor);
            }
        })?;
        if let Some(session) = by {
            store.mark_rated(session, learning.id.as_str(), score)?;
        }
        Ok(learning)
    })
}

/// Puts a learning in use, whatever its status, in place of those that say the reverse.
pub fn accept(store: &Store, config: &Config, prefix: &str) -> Result<Learning> {
    store.write(|store| {
        let mut learning = store.find_learning(prefix)?;
        let project = Admitted::of_learning(config, &learning)?;
        if let Some(name) = config.colleague(&learning.person) && let status @ (Status::Retired | Status::Replaced) = learning.as_shared().status() {
            bail!("{name} has {status} that learning; `orion-hook learnings add TEXT` makes one of your own");
        }
        learning.curated = true;
        if learning.is_active() {
            return learnings::save(store, &project, &learning);
        }
        let rivals = rivals(store, config, &learning)?;
        learning.suggested = false;
        // A replaced learning's pin went to its rival, and comes back if that still has it.
        learning.pinned &= learning.replaced_by.is_none(); learning.replaced_by = None; learning.disputed_by = None; learning.retired_here = false;
        learning.rating = learning.rating.max(0);
        // Accepting it is saying it anew, so the next briefing has it.
        learning.updated_at = Timestamp::now();
        learning.seen_at = learning.updated_at;
        // First, since a suggestion can replace nothing.
        learnings::save(store, &project, &learning)?;
        for rival in rivals {
            replace(store, &project, rival, &mut learning)?;
        }
        learnings::save(store, &project, &learning)
    })
}

pub fn pin(store: &Store, config: &Config, prefix: &str) -> Result<Learning> {
    store.write(|store| {
        let mut learning = store.find_learning(prefix)?;
        if !learning.is_active() {
            learning = accept(store, config, prefix)?;
        }
        change(store, config, learning.id.as_str(), |learning| learning.pinned = true)
    })
}

/// Takes a learning or a suggestion out of use. It is kept, so that saying it again does not bring
/// it back. A colleague's goes only for this person, unless `reach` covers it. What an agent's line
/// replaced comes back.
pub fn retire(store: &Store, config: &Config, reach: Reach, prefix: &str) -> Result<Learning> {
    store.write(|store| {
        let mut learning = store.find_learning(prefix)?;
        let project = Admitted::of_learning(config, &learning)?;
        if reach.covers(config, &learning.person) {
            learning.retire();
            learning.pinned = false;
            // Or the guard would take it for the colleague's doing, and stay.
            learning.retired_here |= learning.is_guarded() && !store.is_user(&learning.person);
            if learning.origin == Origin::Agent {
                learnings::restore_replaced_by(store, &learning.id)?;
            }
        } else {
            learning.retired_here = true;
        }
        learning.updated_at = Timestamp::now();
        learnings::save_within(store, &project, &learning, reach)
    })
}

/// The learnings in use that would be replaced if this one were accepted.
pub fn rivals(store: &Store, config: &Config, learning: &Learning) -> Result<Vec<Learning>> {
    let project = git::project_at(config, &learning.project)
        .or_that_of(&learning.project, &learning.project_key);
    let mut rivals = Related::to(store, &memory::scope(store, &project)?, learning)?.reversed;
    if let Some(successor) = successor_in_use(store, learning)?
        && rivals.iter().all(|rival| rival.id != successor.id)
    {
        rivals.push(successor);
    }
    rivals.retain(|rival| learning.may_replace(rival));
    Ok(rivals)
}

/// The learning that replaced it, or the one that replaced that in turn.
fn successor_in_use(store: &Store, learning: &Learning) -> Result<Option<Learning>> {
    let mut next = learning.replaced_by.clone();
    for _ in 0..MAX_REPLACEMENTS {
        let Some(id) = next else { break };
        let Some(successor) = store.learning(&id)? else { break };
        if successor.is_active() {
            return Ok(Some(successor));
        }
        next = successor.replaced_by;
    }
    Ok(None)
}

/// Of a learning and each of its rivals, the one that was said last stays. The caller saves `kept`.
pub(super) fn settle_rivals(
    store: &Store,
    project: &Admitted,
    kept: &mut Learning,
    rivals: Vec<Learning>,
) -> Result<()> {
    for rival in rivals {
        if rival.seen_at > kept.seen_at {
            if rival.may_replace(kept) {
                kept.replaced_by = Some(rival.id);
            }
        } else if kept.may_replace(&rival) {
            replace(store, project, rival, kept)?;
        }
    }
    Ok(())
}

fn replace(store: &Store, project: &Admitted, mut old: Learning, new: &mut Learning) -> Result<()> {
    new.pinned |= old.pinned;
    old.replaced_by = Some(new.id.clone());
    old.updated_at = new.updated_at;
    learnings::save(store, project, &old).map(drop)
}
