//! What was forgotten elsewhere goes here too, but nothing that a colleague does erases what was
//! never shared.

use anyhow::Result;

use super::Merge;
use crate::memory::{forget, sparing};
use crate::model::learning::Learning;
use crate::model::learning::version::Part;
use crate::model::session::Session;
use crate::store::{Item, Tombstone, Why};
use crate::time::Timestamp;

/// What a tombstone did to our copy.
#[derive(Clone, Copy, PartialEq)]
pub enum Buried {
    Absent,
    Erased,
    Spared,
}

impl Merge<'_> {
    pub fn tombstone(&self, mut tombstone: Tombstone) -> Result<Buried> {
        tombstone.at.0 = tombstone.at.0.min(Timestamp::now());
        self.store.write(|store| {
            let buried = match tombstone.kind {
                Item::Session => match store.session(&tombstone.id.parse()?)? {
                    Some(session) => self.bury_session(&session, &mut tombstone)?,
                    None => Buried::Absent,
                },
                Item::Learning => match store.learning(&tombstone.id.parse()?)? {
                    Some(learning) => self.bury_learning(&learning, &tombstone)?,
                    None => Buried::Absent,
                },
            };
            match buried {
                Buried::Spared => {}
                Buried::Absent if store.tombstone(tombstone.kind, &tombstone.id)?.is_some() => {
                    forget::note(store, &tombstone)?
                }
                // This queues the tombstone again, which deletes a copy that we pushed at the same moment.
                _ => {
                    let project = store.project_of_item(tombstone.kind, &tombstone.id)?;
                    tombstone.project_key = project.unwrap_or(tombstone.project_key.clone());
                    forget::item(store, &tombstone)?;
                    self.bury_learnings_of(&tombstone)?;
                }
            }
            Ok(buried)
        })
    }

    fn bury_session(&self, session: &Session, tombstone: &mut Tombstone) -> Result<Buried> {
        let Some(colleague) = self.config.colleague(&tombstone.person) else {
            return Ok(Buried::Erased);
        };
        if session.person.as_ref().is_some_and(|owner| owner.eq_ignore_ascii_case(colleague)) {
            return Ok(Buried::Erased);
        }
        tombstone.why = Why::Withdrawn;
        let holds_more = session.local.transcript.is_some()
            || self.store.count_turns(&session.id)? + self.store.count_evidence(&session.id)? > 0
            || !(session.remote || self.store.is_shared(Item::Session, session.id.as_str())?);
        Ok(if holds_more { Buried::Spared } else { Buried::Erased })
    }

    fn bury_learning(&self, learning: &Learning, tombstone: &Tombstone) -> Result<Buried> {
        let store = self.store;
        // A colleague who said the same rule forgets only their own.
        let is_not_meant = self.config.colleague(&tombstone.person).is_some()
            && !learning.remote
            && (tombstone.why != Why::Withdrawn
                || !store.is_shared(Item::Learning, learning.id.as_str())?);
        if self.is_from_folder() {
            return Ok(Buried::Erased);
        }
        if self.shared_row().is_none() {
            let stays = is_not_meant || learning.seen_at > tombstone.at.0;
            return Ok(if stays { Buried::Spared } else { Buried::Erased });
        }
        // The database will not take that id again.
        let version = store.learning_version(&learning.id)?;
        let has_unsent_edit =
            [Part::Content, Part::Curated].iter().any(|part| version.edited.contains_key(part));
        if is_not_meant
            || version.is_unsent_addition
            || (has_unsent_edit && tombstone.why != Why::Named)
        {
            let own = Learning { person: None, remote: false, ..learning.clone() };
            sparing::outlive_forget(store, &own, Timestamp(i64::MAX))?;
        }
        Ok(Buried::Erased)
    }

    /// The computer that forgot a session tells the database what became of the learnings there.
    fn bury_learnings_of(&self, tombstone: &Tombstone) -> Result<()> {
        if tombstone.kind != Item::Session {
            return Ok(());
        }
        for learning in self.store.learnings_of_session(&tombstone.id.parse()?)? {
            if self.shared_row().is_none()
                || !self.store.is_shared(Item::Learning, learning.id.as_str())?
            {
                sparing::survives_its_session(self.store, &learning)?;
            }
        }
        Ok(())
    }
}
