//! What only a sync folder needs of the merge. Its files come in any order, and it has no clock that
//! all computers share, so each record says what its writer had seen.

use std::collections::HashSet;

use anyhow::Result;

use super::{Buried, Merge};
use crate::host::transcript;
use crate::memory::sparing;
use crate::model::learning::version::{Part, Stamps};
use crate::model::learning::{Learning, LearningId};
use crate::model::session::cuts::Cut;
use crate::model::session::evidence::Evidence;
use crate::model::session::{Session, SessionId};
use crate::model::version::ServerClock;
use crate::store::{Item, StoredTurn, Tombstone, Why};
use crate::time::Timestamp;

impl Merge<'_> {
    /// Puts a piece in the place of the lines that it decides.
    pub fn piece(
        &self,
        id: &SessionId,
        cut: Cut,
        mut turns: Vec<StoredTurn>,
        mut evidence: Vec<Evidence>,
    ) -> Result<()> {
        self.store.write(|store| {
            let Some(session) = store.session(id)? else { return Ok(()) };
            let mut cuts = store.session_version(id)?.cuts;
            let has_pieces = !cuts.is_empty();
            let Some(last) = cuts.add(cut) else { return Ok(()) };
            if !self.admits(&session.project, &session.project_key) {
                return Ok(());
            }
            if self.reads_transcript(&session)? {
                // If the store was restored, the transcript has more than it has read.
                return store.queue(id);
            }
            if !has_pieces && !session.remote && store.cursor(id)?.bytes > 0 {
                return Ok(());
            }
            let is_decided = |line: u32| line > cut.after && line <= last;
            turns.retain(|turn| is_decided(turn.line));
            evidence.retain(|item| is_decided(item.line) && self.config.tool_evidence);
            let old = (store.turns(id, cut.after, last)?, store.evidence(id, cut.after, last)?);
            if !texts(&old.0, &old.1).is_subset(&texts(&turns, &evidence)) {
                // It may have been a secret, or about an excluded project.
                store.owe_scrub()?;
            }
            store.delete_checkpoint(id)?;
            store.delete_turns_between(id, cut.after, last)?;
            store.delete_evidence_between(id, cut.after, last)?;
            store.add_turns(id, &turns)?;
            store.add_evidence(id, &evidence)?;
            store.change_session_version(id, |version| version.cuts = cuts)
        })
    }

    /// Whether this computer has the session at first hand.
    pub(super) fn reads_transcript(&self, session: &Session) -> Result<bool> {
        Ok(!session.remote
            && self.store.cursor(&session.id)?.bytes > 0
            && session.local.transcript.as_deref().and_then(transcript::size).is_some())
    }

    /// `seen` has the stamps of the copy that was forgotten, and is empty if those are unknown.
    pub fn forgotten_learning(&self, tombstone: Tombstone, seen: Stamps) -> Result<Buried> {
        self.store.write(|store| {
            let id: LearningId = tombstone.id.parse()?;
            let is_news = store.tombstone(Item::Learning, id.as_str())?.is_none();
            if let Some(learning) = store.learning(&id)? {
                self.keep_if_not_meant(&learning, &tombstone, &seen)?;
            }
            let buried = self.tombstone(tombstone)?;
            if is_news {
                // The tombstone is passed on as it came.
                store.change_learning_version(&id, |version| version.stamps = seen)?;
            }
            Ok(buried)
        })
    }

    /// A learning stays, under another id, if it was added here afterwards, or if it only went along
    /// with something while a person took it up.
    fn keep_if_not_meant(&self, ours: &Learning, gone: &Tombstone, seen: &Stamps) -> Result<()> {
        let store = self.store;
        let version = store.learning_version(&ours.id)?;
        let stamps = version.all_stamps();
        let unseen_at = |part: Part| {
            let stamp = stamps.get(&part).filter(|stamp| Some(*stamp) > seen.get(&part))?;
            Some(ServerClock::default().time_of(*stamp))
        };
        if let Some(added_at) = unseen_at(Part::Added).filter(|at| *at > gone.at.0)
            && version.is_unsent_addition
        {
            return sparing::outlive_forget(store, ours, added_at).map(drop);
        }
        let is_taken_up = [Part::Content, Part::Curated, Part::Pinned]
            .into_iter()
            .filter_map(unseen_at)
            .any(|at| !seen.is_empty() || at > gone.at.0);
        if gone.why == Why::Along
            && is_taken_up
            && store.tombstone(Item::Learning, ours.id.successor().as_str())?.is_none()
            && let Some(id) = sparing::outlive_forget(store, ours, Timestamp(i64::MAX))?
        {
            // Several computers may do this, and none of them has added the text anew.
            store.change_learning_version(&id, |version| version.is_unsent_addition = false)?;
        }
        Ok(())
    }
}

fn texts<'a>(turns: &'a [StoredTurn], evidence: &'a [Evidence]) -> HashSet<&'a str> {
    let errors = evidence.iter().filter_map(|item| item.errors.as_ref());
    let texts = turns.iter().map(|turn| &turn.text).chain(evidence.iter().map(|item| &item.text));
    texts.chain(errors).map(|text| &**text).collect()
}
