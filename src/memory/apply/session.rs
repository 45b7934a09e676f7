//! A session is taken whole from the side where it went on last. Only its closure is merged apart.

use std::cmp::Ordering;

use anyhow::Result;

use super::{Author, Merge, Merged, Source};
use crate::host;
use crate::memory::sessions;
use crate::model::project::ProjectKey;
use crate::model::session::brief::Brief;
use crate::model::session::evidence::Evidence;
use crate::model::session::{Session, SessionId};
use crate::model::version::{Revision, ServerClock};
use crate::store::{Item, StoredTurn, Why};
use crate::time::Timestamp;

impl Merge<'_> {
    /// None if it is excluded or forgotten.
    pub fn session(&self, theirs: Session, brief: Option<Brief>) -> Result<Option<Merged>> {
        self.store.write(|store| {
            let id = theirs.id.clone();
            let ours = store.session(&id)?;
            if !self.admits(&theirs.project, &theirs.project_key)
                || (ours.is_none() && self.is_barred(&theirs)?)
            {
                return Ok(None);
            }
            let order = self.order(&theirs, ours.as_ref())?;
            let (was_open, reopened_at) = (theirs.closure.is_none(), theirs.local.reopened_at);
            let merged = match ours.clone() {
                Some(ours) => self.combined(ours, theirs, order),
                None => theirs,
            };
            let is_changed = ours.as_ref() != Some(&merged);
            let texts = |session: &Session| {
                format!("{:?}", (&session.working_on, &session.summary, &session.verdict))
            };
            self.scrub_if_masked(ours.as_ref().map(texts), &texts(&merged))?;
            if self.shared_row().is_some() {
                if merged.remote && order.is_ge() {
                    store.keep_pulled_brief(&id, brief.as_ref())?;
                }
                if is_changed {
                    store.put_session(&merged)?;
                    if merged.remote && merged.has_open_work() {
                        store.expire_reviews(&merged)?;
                    }
                }
                // The rest of another computer's session reaches the folder from there.
                let is_closed_or_reopened = ours.as_ref().is_some_and(|ours| {
                    ours.closure != merged.closure
                        || ours.local.reopened_at != merged.local.reopened_at
                });
                if is_changed && (!merged.remote || is_closed_or_reopened) {
                    store.owe_folder(Item::Session, id.as_str())?;
                }
            } else if self.is_from_folder() {
                self.keep_from_folder(&merged, brief, order)?;
                if is_changed {
                    sessions::write_for_databases(store, &merged)?;
                }
            } else {
                if let Some(brief) = brief
                    && store.cursor(&id)?.bytes == 0
                    && (order.is_ge() || store.brief(&id)?.is_none())
                {
                    store.save_brief(&id, &brief)?;
                }
                if is_changed {
                    sessions::write(store, &merged)?;
                }
            }
            let is_ahead = (order.is_lt() && !merged.remote)
                || (was_open && merged.closure.is_some())
                || merged.local.reopened_at > reopened_at;
            Ok(Some(Merged { is_changed, is_ahead, contender: None }))
        })
    }

    /// For a session that was merged. Meanwhile it may have been forgotten, or its transcript read.
    pub fn lines(&self, id: &SessionId, turns: &[StoredTurn], evidence: &[Evidence]) -> Result<()> {
        self.store.write(|store| {
            if store.session(id)?.is_some() && store.cursor(id)?.bytes == 0 {
                store.add_turns(id, turns)?;
                store.add_evidence(id, evidence)?;
                sessions::owe_lines(store, id, turns, evidence)?;
            }
            Ok(())
        })
    }

    /// A session that went on elsewhere has left our reading of its transcript behind.
    fn keep_from_folder(
        &self,
        merged: &Session,
        brief: Option<Brief>,
        order: Ordering,
    ) -> Result<()> {
        let (store, id) = (self.store, &merged.id);
        if merged.remote && order.is_gt() {
            store.delete_checkpoint(id)?;
        }
        if let Some(brief) = brief
            && !self.reads_transcript(merged)?
            && (order.is_gt() || store.brief(id)?.is_none())
        {
            store.save_brief(id, &brief)?;
        }
        Ok(())
    }

    /// What a colleague withdrew, its own person can still bring back from a file.
    fn is_barred(&self, session: &Session) -> Result<bool> {
        let Some(tombstone) = self.store.tombstone(Item::Session, session.id.as_str())? else {
            return Ok(false);
        };
        Ok(tombstone.why != Why::Withdrawn
            || self.shared_row().is_some()
            || !session.is_own(self.config))
    }

    /// Whether their copy has newer work than ours. A database's stamps hold whatever the clocks say.
    fn order(&self, theirs: &Session, ours: Option<&Session>) -> Result<Ordering> {
        if let Source::Folder(revision) = self.source {
            return self.store.change_session_version(&theirs.id, |version| {
                if let Some(ours) = ours {
                    version.stamp_work(ours, ServerClock::default(), Timestamp::now());
                }
                let order = revision.cmp(&version.revision());
                Revision { stamp: version.stamp, saves: version.saves } =
                    revision.max(version.revision());
                order
            });
        }
        let Some(row) = self.shared_row() else {
            return Ok(Some(theirs.last_heartbeat).cmp(&ours.map(|ours| ours.last_heartbeat)));
        };
        self.store.change_session_version(&theirs.id, |version| {
            if let Some(ours) = ours {
                version.stamp_work(ours, row.clock, Timestamp::now());
            }
            let order = row.stamp.cmp(&version.stamp);
            version.stamp = version.stamp.max(row.stamp);
            if row.author == Author::OtherProgram { Ordering::Equal } else { order }
        })
    }

    fn combined(&self, mut ours: Session, mut theirs: Session, order: Ordering) -> Session {
        // No server says which of two closures came first, so each computer takes the later.
        if self.is_from_folder()
            && (ours.prompted_at, ours.local.reopened_at)
                == (theirs.prompted_at, theirs.local.reopened_at)
            && theirs.closure.as_ref().map(|it| it.at) > ours.closure.as_ref().map(|it| it.at)
        {
            ours.closure = theirs.closure.clone();
        }
        ours.merge_closure(&theirs);
        if self.went_on_there(&ours, order) {
            (theirs.prompted_at, theirs.closure) = (ours.prompted_at, ours.closure);
            theirs.local.reopened_at = ours.local.reopened_at;
            // What was found here holds until the session does more.
            if theirs.last_heartbeat == ours.last_heartbeat {
                theirs.local.stale = ours.local.stale;
                theirs.local.stale_by_session = ours.local.stale_by_session;
            }
            theirs.local.transcript = ours.local.transcript.or(theirs.local.transcript);
            theirs
        } else {
            match self.shared_row().filter(|_| !ours.remote) {
                None => ours,
                Some(row) => match row.author {
                    Author::ThisStore { edited_outside: false } => ours,
                    Author::ThisStore { .. } => with_outside_edits(ours, theirs, row.is_outdated),
                    author => taken_over(ours, theirs, author),
                },
            }
        }
    }

    fn went_on_there(&self, ours: &Session, order: Ordering) -> bool {
        match self.shared_row() {
            // A database that was restored may hold an older state of somebody else's session.
            Some(_) if ours.remote => order.is_ge(),
            Some(row) => {
                let is_newer = order.is_gt() || (order.is_eq() && !row.is_outdated);
                row.author == Author::OtherStore
                    && is_newer
                    && !row.is_running
                    && !host::is_alive(ours)
            }
            None => order.is_gt() && !host::is_alive(ours),
        }
    }
}

/// Our hooks ran for a session that somebody else began.
fn taken_over(mut ours: Session, theirs: Session, author: Author) -> Session {
    if author == Author::OtherStore {
        ours.last_heartbeat = ours.last_heartbeat.max(theirs.last_heartbeat);
    } else if ProjectKey::of_dir(&ours.project) != theirs.project_key && !theirs.project.is_empty()
    {
        (ours.project, ours.project_key, ours.branch) =
            (theirs.project.clone(), theirs.project_key.clone(), None);
        ours.local.checkout = None;
    }
    if theirs.started_at != Timestamp::default() {
        ours.started_at = ours.started_at.min(theirs.started_at);
    }
    with_outside_edits(ours, theirs, true)
}

/// Takes on what others wrote into a session of ours. While ours has newer changes, only its gaps
/// are filled.
fn with_outside_edits(mut ours: Session, theirs: Session, only_gaps: bool) -> Session {
    let outcome = theirs.outcome();
    for (field, theirs) in
        [(&mut ours.working_on, theirs.working_on), (&mut ours.summary, theirs.summary)]
    {
        if field.text.is_none() {
            *field = theirs;
        } else if !only_gaps && field.text != theirs.text {
            field.state(theirs.text);
        }
    }
    if !only_gaps {
        if outcome != ours.outcome() {
            (ours.state, ours.stated_outcome) = (theirs.state, outcome);
        }
        (ours.started_at, ours.last_heartbeat) = (theirs.started_at, theirs.last_heartbeat);
    }
    ours
}
