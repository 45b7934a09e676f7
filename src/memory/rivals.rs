//! Of a rule and its reverse, only one is in use.

use anyhow::Result;

use super::learnings;
use super::related::Related;
use crate::model::learning::{Learning, LearningId};
use crate::store::{Scope, Store};
use crate::time::Timestamp;

/// For a learning that has come from elsewhere, moved or changed its words, and so was never weighed
/// against those that are here.
pub fn meet(store: &Store, id: &LearningId) -> Result<()> {
    store.write(|store| {
        let mut contenders = Vec::from_iter(store.learning(id)?);
        contenders.extend(store.learnings_disputed_by(id)?);
        for learning in contenders
            .iter()
            .filter(|learning| learning.disputed_by.is_some() && !learning.awaits_acceptance())
        {
            learnings::put(store, &Learning { disputed_by: None, ..learning.clone() })?;
        }
        break_circle(store, id)?;
        contenders.iter().try_for_each(|learning| contend(store, &learning.id))
    })
}

/// Two computers may each have replaced the other's. The one that was said last then holds.
fn break_circle(store: &Store, id: &LearningId) -> Result<()> {
    let Some(one) = store.learning(id)? else { return Ok(()) };
    let Some(rival) = &one.replaced_by else { return Ok(()) };
    if let Some(other) = store.learning(rival)?
        && other.replaced_by.as_ref() == Some(id)
        && store.is_user(&one.person)
    {
        let later = if said_later(&one, &other) { one } else { other };
        learnings::write(
            store,
            &Learning { replaced_by: None, updated_at: Timestamp::now(), ..later },
        )?;
    }
    Ok(())
}

fn contend(store: &Store, id: &LearningId) -> Result<()> {
    let Some(mut learning) = store.learning(id)?.filter(Learning::is_active) else { return Ok(()) };
    let scope = Scope::of(vec![learning.project_key.clone()]);
    for mut rival in Related::to(store, &scope, &learning)?.reversed {
        if !learning.may_replace(&rival) || !rival.may_replace(&learning) {
            continue;
        }
        if !prevails(store, &learning, &rival) {
            return give_way(store, learning, &mut rival);
        }
        give_way(store, rival, &mut learning)?;
    }
    Ok(())
}

/// A person's last word counts. Between people one's own does, and else the one that stood first.
fn prevails(store: &Store, one: &Learning, other: &Learning) -> bool {
    let (is_own, other_is_own) = (store.is_user(&one.person), store.is_user(&other.person));
    if lacks_consent(one, other) || lacks_consent(other, one) {
        lacks_consent(other, one)
    } else if (is_own && other_is_own) || one.is_by(other.person.as_deref()) {
        said_later(one, other)
    } else if is_own || other_is_own {
        is_own
    } else {
        (one.created_at, &one.id) < (other.created_at, &other.id)
    }
}

/// An agent does not overrule a person, and a pin or a guard gives way only to a command.
fn lacks_consent(learning: &Learning, rival: &Learning) -> bool {
    (learning.is_agents_own() && !rival.is_agents_own())
        || (rival.is_held() && !learning.is_held() && !learning.curated)
}

fn said_later(one: &Learning, other: &Learning) -> bool {
    (one.seen_at, &one.id) > (other.seen_at, &other.id)
}

/// Only this person's own is replaced. Any other waits here as a suggestion.
fn give_way(store: &Store, loser: Learning, winner: &mut Learning) -> Result<()> {
    let rival = Some(winner.id.clone());
    if !store.is_user(&loser.person) || lacks_consent(&loser, winner) {
        return learnings::put(store, &Learning { disputed_by: rival, ..loser });
    }
    if loser.pinned && !winner.pinned {
        (winner.pinned, winner.updated_at) = (true, Timestamp::now());
        learnings::write(store, winner)?;
    }
    learnings::write(store, &Learning { replaced_by: rival, updated_at: Timestamp::now(), ..loser })
}
