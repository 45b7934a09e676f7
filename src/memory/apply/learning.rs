//! A learning is merged part by part, so that a pin on one side and a new text on the other both hold.

use anyhow::Result;

use super::{Author, Merge, Merged};
use crate::memory::{learnings, sparing};
use crate::model::learning::version::{LearningVersion, Part, Stamps, Tie};
use crate::model::learning::{Learning, Origin, Status};
use crate::model::project::ProjectKey;
use crate::store::Item;
use crate::time::Timestamp;

impl Merge<'_> {
    /// None if it is excluded or forgotten.
    pub fn learning(&self, theirs: Learning, stamps: Option<Stamps>) -> Result<Option<Merged>> {
        self.store.write(|store| {
            if !self.admits(&theirs.project, &theirs.project_key) {
                return Ok(None);
            }
            let id = theirs.id.clone();
            // A colleague's file has no say in a rule that this person has given too.
            if self.shared_row().is_none()
                && self.config.colleague(&theirs.person).is_some()
                && store.is_user(&store.person_of_item(Item::Learning, id.as_str())?)
            {
                return Ok(Some(Merged::default()));
            }
            if store.tombstone(Item::Learning, id.as_str())?.is_some() {
                // The folder's clocks cannot tell what was added later. The tombstone's stamps do.
                if self.is_from_folder() {
                    return Ok(None);
                }
                return self.added_again(&theirs, stamps.as_ref());
            }
            let stored = store.learning(&id)?;
            let ours = self.as_first_met(stored.clone(), &theirs)?;
            let (mut merged, is_ahead) = store.change_learning_version(&id, |version| {
                if let Some(row) = self.shared_row() {
                    version.stamp_edits(row.clock, Timestamp::now());
                }
                let merged = self.parts_merged(
                    ours.as_ref().unwrap_or(&theirs),
                    &theirs,
                    stamps.as_ref(),
                    version,
                );
                (merged, stamps.as_ref() != Some(&version.stamps))
            })?;
            if theirs.guards.changed_at > merged.guards.changed_at {
                merged.guards = theirs.guards.clone();
            }
            let merged = self.held_if_unvouched(merged, ours.as_ref());
            let is_changed = stored.as_ref() != Some(&merged);
            if is_changed {
                self.scrub_if_masked(
                    stored.as_ref().map(Learning::full_text),
                    &merged.full_text(),
                )?;
                learnings::put(store, &merged)?;
                if self.shared_row().is_none() {
                    learnings::queue(store, &merged)?;
                }
                if !self.is_from_folder() {
                    store.owe_folder(Item::Learning, id.as_str())?;
                }
            }
            if !sparing::survives_its_session(store, &merged)? {
                return Ok(None);
            }
            let says_news = stored.is_none_or(|ours| {
                ours.content != merged.content
                    || ours.awaits_acceptance() != merged.awaits_acceptance()
                    || ours.project_key != merged.project_key
                    || ours.as_shared().status() != merged.as_shared().status()
            });
            Ok(Some(Merged {
                is_changed,
                is_ahead: is_ahead && !merged.suggested,
                contender: says_news.then_some(id),
            }))
        })
    }

    /// A colleague's agent may have been talked into a rule. It waits here until a person, on either
    /// side, has accepted its words.
    fn held_if_unvouched(&self, mut merged: Learning, ours: Option<&Learning>) -> Learning {
        let is_news =
            ours.is_none_or(|ours| ours.awaits_acceptance() || ours.content != merged.content);
        if is_news && merged.is_agents_wording() && self.config.colleague(&merged.person).is_some()
        {
            merged.disputed_by = Some(merged.id.clone());
        } else if merged.awaits_acceptance() {
            merged.disputed_by = None;
        }
        merged
    }

    /// The same words get the same id, so ours may turn out to be a colleague's too. What was done to
    /// ours was not meant for theirs: it holds only here, and other words stay a learning of our own.
    fn as_first_met(&self, ours: Option<Learning>, theirs: &Learning) -> Result<Option<Learning>> {
        let store = self.store;
        let Some(ours) = ours else { return Ok(None) };
        if self.config.colleague(&theirs.person).is_none() || !store.is_user(&ours.person) {
            return Ok(Some(ours));
        }
        store.delete_version(Item::Learning, ours.id.as_str())?;
        if ours.content.to_lowercase() != theirs.content.to_lowercase() {
            sparing::outlive_forget(store, &ours, Timestamp(i64::MAX))?;
            return Ok(None);
        }
        let seen_here =
            theirs.changed_by_colleague(&Learning { pinned: theirs.pinned, ..ours.clone() });
        let Learning { project, project_key, session, line, remote, .. } = ours;
        Ok(Some(Learning {
            project,
            project_key,
            session,
            line,
            remote,
            rating: theirs.rating,
            ..seen_here
        }))
    }

    /// Its id is forgotten, but a text that somebody added after that stays under another.
    fn added_again(&self, theirs: &Learning, stamps: Option<&Stamps>) -> Result<Option<Merged>> {
        let clock = self.shared_row().unwrap_or_default().clock;
        let added_at = match stamps {
            Some(stamps) => stamps.get(&Part::Added).map(|stamp| clock.time_of(*stamp)),
            None => (theirs.origin == Origin::Manual).then_some(theirs.created_at),
        };
        let Some(added_at) = added_at else { return Ok(None) };
        let contender = sparing::outlive_forget(self.store, theirs, added_at)?;
        Ok(contender.is_some().then_some(Merged { is_changed: true, is_ahead: true, contender }))
    }

    /// `version` is that of our copy, and is brought up to date.
    fn parts_merged(
        &self,
        ours: &Learning,
        theirs: &Learning,
        stamps: Option<&Stamps>,
        version: &mut LearningVersion,
    ) -> Learning {
        let times_seen = ours.times_seen.max(theirs.times_seen);
        let row = self.shared_row();
        // Saying a suggestion again undoes neither its acceptance nor its rejection elsewhere.
        let tie = match (row, theirs.status(), ours.as_shared().status()) {
            (Some(_), ..) if ours.suggested && theirs.suggested => None,
            (Some(_), ..) => Some(Tie::Database),
            (None, Status::Suggested, Status::Active | Status::Retired) => None,
            (None, Status::Active, Status::Suggested) => Some(Tie::Theirs),
            (None, Status::Retired, Status::Suggested) if self.is_from_folder() => {
                Some(Tie::Theirs)
            }
            _ if self.is_from_folder() && !(ours.suggested && theirs.suggested) => {
                Some(Tie::ByValue)
            }
            _ => Some(if ours.updated_at < theirs.updated_at { Tie::Theirs } else { Tie::Ours }),
        };
        let Some(tie) = tie else { return Learning { times_seen, ..ours.clone() } };
        let mut merged = version.merge(ours, theirs, stamps, tie);
        if ours.project_key == ProjectKey::unknown() {
            merged.project = theirs.project.clone();
            merged.project_key = theirs.project_key.clone();
        }
        let is_of_other_program = row.is_some_and(|row| row.author == Author::OtherProgram);
        // Of two people who said one rule, it is the one's who shared it first.
        let person = if row.is_some() {
            theirs.person.clone().or(merged.person)
        } else {
            merged.person.or(theirs.person.clone())
        };
        Learning {
            suggested: ours.suggested && (theirs.suggested || tie == Tie::Ours),
            times_seen,
            created_at: if row.is_some() {
                theirs.created_at
            } else {
                ours.created_at.min(theirs.created_at)
            },
            seen_at: if is_of_other_program {
                theirs.seen_at
            } else {
                ours.seen_at.max(theirs.seen_at)
            },
            updated_at: ours.updated_at.max(theirs.updated_at),
            person,
            ..merged
        }
    }
}
