//! The one way in which a hook's update reaches the store.

use anyhow::Result;

use crate::config::Config;
use crate::git::reflog;
use crate::lessons::learn::{Sighting, learn};
use crate::memory::{Admitted, checkouts, sessions};
use crate::model::learning::{Kind, Lesson, Origin};
use crate::model::session::update::{SessionUpdate, Transition};
use crate::model::session::{Session, State};
use crate::store::{Item, Store};
use crate::time::Timestamp;

/// A session before an update, and after it.
pub struct Recorded<'a> {
    pub project: Admitted<'a>,
    pub before: Session,
    pub session: Session,
}

/// None if the session was forgotten, or its project is excluded.
pub fn record<'a>(
    store: &Store,
    config: &'a Config,
    update: &SessionUpdate,
) -> Result<Option<Recorded<'a>>> {
    let Some(here) = Admitted::new(config, update.project.clone()) else { return Ok(None) };
    store.write(|store| {
        let mut session = match store.session(&update.session)? {
            Some(session) => session,
            None if store.is_forgotten(Item::Session, update.session.as_str())? => return Ok(None),
            None => {
                checkouts::remember_key(store, &update.project)?;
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
        // A payload need not name the project of a session that is already known.
        let Some(project) = here.or_that_of(&session.project, &session.project_key) else {
            return Ok(None);
        };
        if matches!(update.change, Transition::TurnEnded(_)) && before.state != State::Idle {
            let turn = session.prompted_at.max(session.started_at).whole_second()..=update.made_at;
            session.add_commits(reflog::commits_made_in(&update.project, turn));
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
        sessions::save(store, &project, &session)?;
        if matches!(update.change, Transition::TurnEnded(_)) && session.local.transcript.is_some() {
            store.queue(&session.id)?;
        }
        for stated in &update.stated.learnings {
            let lesson = Lesson {
                context: stated.context.clone(),
                ..Lesson::new(stated.content.clone(), Kind::Decision, Origin::Payload)
            };

            learn(
                store,
                lesson,
                Sighting {
                    project: &project,
                    session: Some(&session.id),
                    line: None,
                    uid: None,
                    at: update.at,
                },
            )?;
        }
        Ok(Some(Recorded { project, before, session }))
    })
}
