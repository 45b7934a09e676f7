//! What one `forget` takes and what it spares, worked out before anything is erased.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::sparing::{self, SparedBecause};
use super::{Reach, forget};
use crate::config::Config;
use crate::model::learning::Learning;
use crate::model::session::{Session, SessionId};
use crate::store::{Item, ItemId, Scope, Store, Why};
use crate::time::Timestamp;

/// A shorter start of an id is too easily a slip.
const MIN_PREFIX_CHARS: usize = 4;

/// Rows chosen by project and age.
pub struct Selection {
    pub scope: Scope,
    /// Only those that were stored from this folder, or from one below it.
    pub folder: Option<PathBuf>,
    pub before: Option<Timestamp>,
}

pub struct SparedLearning {
    pub learning: Learning,
    pub because: SparedBecause,
}

pub struct Erasure<'a> {
    config: &'a Config,
    reach: Reach,
    pub sessions: Vec<Session>,
    pub learnings: Vec<Learning>,
    pub spared: Vec<SparedLearning>,
    /// They were named, and an earlier `forget` has taken them.
    pub gone: Vec<ItemId>,
    /// The ids that the person gave.
    named: HashSet<String>,
}

impl<'a> Erasure<'a> {
    fn new(config: &'a Config, reach: Reach) -> Self {
        let (sessions, learnings, spared, gone, named) = Default::default();
        Self { config, reach, sessions, learnings, spared, gone, named }
    }

    /// Each prefix names a session or a learning.
    pub fn find(store: &Store, prefixes: &[String]) -> Result<Vec<ItemId>> {
        let find = |prefix: &String| {
            let item = store.resolve_even_forgotten(prefix);
            ensure!(
                prefix.is_empty()
                    || prefix.chars().count() >= MIN_PREFIX_CHARS
                    || item.as_ref().is_ok_and(|item| item.id == *prefix),
                "{prefix:?} is too short to erase by; give at least {MIN_PREFIX_CHARS} characters of the id"
            );
            item
        };
        prefixes.iter().map(find).collect()
    }

    pub fn of_items(
        store: &Store,
        config: &'a Config,
        reach: Reach,
        items: &[ItemId],
    ) -> Result<Self> {
        let mut erasure = Self::new(config, reach);
        for item @ ItemId { kind, id } in items {
            if store.project_of_item(*kind, id)?.is_none() {
                erasure.gone.push(item.clone());
            } else if !erasure.named.insert(id.clone()) {
                continue;
            } else if *kind == Item::Session {
                let session = store.find_session(id)?;
                if session.remote {
                    reach.check(config, *kind, id, &session.person)?;
                }
                erasure.sessions.push(session);
            } else {
                let learning = store.find_learning(id)?;
                reach.check(config, *kind, id, &learning.person)?;
                erasure.learnings.push(learning);
            }
        }
        erasure.add_learnings_of_sessions(store)?;
        Ok(erasure)
    }

    pub fn of_selection(
        store: &Store,
        config: &'a Config,
        reach: Reach,
        selection: &Selection,
    ) -> Result<Self> {
        let mut erasure = Self::new(config, reach);
        // Another program's rows are not erased in bulk either.
        let may_take = |person: &Option<String>| {
            reach == Reach::Others || (person.is_some() && reach.covers(config, person))
        };
        for session in store.sessions(&selection.scope, Timestamp(i64::MIN))? {
            if selection.covers(&session.project, session.last_heartbeat)
                && (!session.remote || may_take(&session.person))
            {
                erasure.sessions.push(session);
            }
        }
        for learning in store.learnings(&selection.scope)? {
            // What a person has taken up does not age.
            let is_timeless =
                (learning.is_held() || learning.curated) && selection.before.is_some();
            if !is_timeless
                && selection.covers(&learning.project, learning.seen_at)
                && may_take(&learning.person)
            {
                erasure.learnings.push(learning);
            }
        }
        erasure.add_learnings_of_sessions(store)?;
        Ok(erasure)
    }

    fn add_learnings_of_sessions(&mut self, store: &Store) -> Result<()> {
        let taken: HashSet<String> =
            self.learnings.iter().map(|learning| learning.id.to_string()).collect();
        for session in &self.sessions {
            for learning in store.learnings_of_session(&session.id)? {
                if taken.contains(learning.id.as_str()) {
                    continue;
                }
                let mut because = sparing::reason_to_spare(store, &learning)?;
                if !self.reach.covers(self.config, &learning.person) {
                    because = Some(SparedBecause::OfColleague);
                }
                match because {
                    Some(because) => self.spared.push(SparedLearning { learning, because }),
                    None => self.learnings.push(learning),
                }
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty() && self.learnings.is_empty()
    }

    /// Those of the items that are this person's.
    pub fn own_ids(&self, store: &Store) -> Vec<String> {
        let sessions = self.sessions.iter().map(|it| (it.id.to_string(), &it.person));
        let learnings = self.learnings.iter().map(|it| (it.id.to_string(), &it.person));
        let own = sessions.chain(learnings).filter(|(_, person)| store.is_user(person));
        own.map(|(id, _)| id).collect()
    }

    pub fn names(&self, id: &str) -> bool {
        self.named.contains(id)
    }

    /// The sessions that stay, and in whose turns a named learning was said.
    pub fn sessions_that_keep_words(&self, store: &Store) -> Result<Vec<SessionId>> {
        let mut keeping = Vec::new();
        for learning in &self.learnings {
            if let Some(id) = &learning.session
                && learning.line.is_some()
                && self.names(learning.id.as_str())
                && !self.names(id.as_str())
                && !keeping.contains(id)
                && store.session(id)?.is_some()
            {
                keeping.push(id.clone());
            }
        }
        Ok(keeping)
    }

    /// Deletes the rows. Their bytes stay in the file until [`forget::finish`]. Once the first
    /// transaction is through, the drainer finishes both if this process dies.
    pub fn carry_out(&self, store: &Store) -> Result<()> {
        store.write(|store| {
            // Learnings go first, so that a session spares none of those that were chosen.
            for learning in &self.learnings {
                let (id, is_own) =
                    (learning.id.as_str(), Reach::Own.covers(self.config, &learning.person));
                store.order_erasure(Item::Learning, id, self.why(id, is_own))?;
            }
            for session in &self.sessions {
                let (id, is_own) =
                    (session.id.as_str(), Reach::Own.covers(self.config, &session.person));
                store.order_erasure(Item::Session, id, self.why(id, is_own || !session.remote))?;
            }
            Ok(())
        })?;
        forget::ordered(store)?;
        store.save_tombstones()
    }

    fn why(&self, id: &str, is_own: bool) -> Why {
        match (is_own, self.names(id)) {
            (false, _) => Why::Withdrawn,
            (true, false) => Why::Along,
            (true, true) => Why::Named,
        }
    }
}

impl Selection {
    fn covers(&self, folder: &str, last_active: Timestamp) -> bool {
        self.before.is_none_or(|before| last_active < before)
            && self.folder.as_ref().is_none_or(|top| Path::new(folder).starts_with(top))
    }
}
