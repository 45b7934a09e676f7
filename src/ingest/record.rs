//! The one way in which a hook's update reaches the store.

use anyhow::Result;

use crate::git::refs;
use crate::lessons::learn::{Sighting, learn};
use crate::model::learning::{Kind, Lesson, Origin};
use crate::model::session::update::{SessionUpdate, Transition};
use crate::model::session::{Session, State};
use crate::store::{Item, Store};
use crate::time::Timestamp;

/// A session before an update, and after it.
pub struct Recorded {
    pub before: Session,
    pub session: Session,
}

/// None if the session was forgotten.
pub fn record(store: &Store, update: &SessionUpdate) -> Result<Option<Recorded>> {
    store.write(|store| {
        let mut session = match store.session(&update.session)? {
            Some(session) => session,
            None if store.is_forgotten(Item::Session, update.session.as_str())? => return Ok(None),
            None => {
                store.remember_key(&update.project)?;
                Session::new(
                    update.session.clone(),
                    update.host,
                    &update.project,
                    &update.computer,
                    update.at,
                )
            }
        };
        let before = session.clone();
        // After the clock was set back, every update would count as older than the last one.
        if session.local.updated_at > Timestamp::now() {
            session.local.updated_at = update.made_at;
        }
        session.apply(update);
        if matches!(update.change, Transition::TurnEnded(_)) && before.state != State::Idle {
            let turn = session.prompted_at.max(session.started_at).whole_second()..=update.made_at;
            session.add_commits(refs::commits_made_in(&update.project, turn));
        }
        if matches!(
            update.change,
            Transition::Prompted | Transition::TurnEnded(_) | Transition::Ended { .. }
        ) {
            session.refresh_from(
                &store.transcript_state(&session.id)?.unwrap_or_default(),
                &update.project,
            );
        }
        store.save_session(&session)?;
        if matches!(update.change, Transition::TurnEnded(_)) && session.local.transcript.is_some() {
            store.queue(&session.id)?;
        }
        for stated in &update.stated.learnings {
            let lesson = Lesson {
                context: stated.context.clone(),
                ..Lesson::new(stated.content.clone(), Kind::Decision, Origin::Payload)
            };
            // A payload need not name the project of a session that is already known.
            let project = &update.project.or_that_of(&session.project, &session.project_key);
            learn(
                store,
                lesson,
                Sighting {
                    project,
                    session: Some(&session.id),
                    line: None,
                    uid: None,
                    at: update.at,
                },
            )?;
        }
        Ok(Some(Recorded { before, session }))
    })
}
