//! The one way in which a hook's report reaches the store.

use anyhow::Result;

use crate::lessons::learn::{Sighting, learn};
use crate::model::learning::{Kind, Lesson, Origin};
use crate::model::session::Session;
use crate::model::session::update::{Change, Report};
use crate::store::{Item, Store};
use crate::time::Timestamp;

/// A session before an update, and after it.
pub struct Recorded {
    pub before: Session,
    pub session: Session,
}

/// None if the session was forgotten.
pub fn record(store: &Store, report: &Report) -> Result<Option<Recorded>> {
    store.write(|store| {
        let mut session = match store.session(&report.session)? {
            Some(session) => session,
            None if store.is_forgotten(Item::Session, report.session.as_str())? => return Ok(None),
            None => {
                store.remember_key(&report.project)?;
                Session::new(
                    report.session.clone(),
                    report.host,
                    &report.project,
                    &report.computer,
                    report.at,
                )
            }
        };
        let before = session.clone();
        // After the clock was set back, every report would count as older than the last one.
        if session.local.reported_at > Timestamp::now() {
            session.local.reported_at = report.made_at;
        }
        session.apply(report);
        if matches!(report.change, Change::Prompted | Change::TurnEnded(_) | Change::Ended { .. }) {
            session.absorb(&store.digest(&session.id)?.unwrap_or_default(), &report.project);
        }
        store.save_session(&session)?;
        if matches!(report.change, Change::TurnEnded(_)) && session.local.transcript.is_some() {
            store.queue(&session.id)?;
        }
        for stated in &report.stated.learnings {
            let lesson = Lesson {
                context: stated.context.clone(),
                ..Lesson::new(stated.content.clone(), Kind::Decision, Origin::Payload)
            };
            // A payload need not name the project of a session that is already known.
            let project = &report.project.or_that_of(&session.project, &session.project_key);
            learn(
                store,
                lesson,
                Sighting { project, session: Some(&session.id), line: None, uid: None, at: report.at },
            )?;
        }
        Ok(Some(Recorded { before, session }))
    })
}
