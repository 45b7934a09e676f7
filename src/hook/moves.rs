//! Follows a session that has left the folder in which its host was started.

use anyhow::Result;

use super::Hook;
use super::context::HookContext;
use crate::config::Config;
use crate::git::{self, Place};
use crate::host::event::HookEvent;
use crate::ingest::queue;
use crate::memory::{Admitted, sessions};
use crate::model::project::Project;
use crate::model::session::{Session, SessionId, State};
use crate::store::Store;

/// The project that the session is in now. None if that is excluded.
pub fn current_project<'a>(
    config: &'a Config,
    hook: Hook,
    event: &HookEvent,
) -> Result<Option<Admitted<'a>>> {
    let home = git::project_at(config, event.dir.as_deref().unwrap_or("."));
    let Some(home) = Admitted::new(config, home) else { return Ok(None) };
    let Some(cwd) = &event.cwd else { return Ok(Some(home)) };
    let there = match git::place_of(config, &home, cwd) {
        Place::Within => return Ok(Some(home)),
        Place::Beside(there) => Project { dir: home.dir.clone(), ..there },
        Place::Elsewhere(there) | Place::Excluded(there) => there,
    };
    let there = Admitted::new(config, there);
    if let (None, Hook::PromptSubmit | Hook::StopTurn | Hook::EndCleanup, Some(id)) =
        (&there, hook, &event.session)
    {
        leave_for_excluded(config, hook, id)?;
    }
    Ok(there)
}

/// The turn may have begun outside. Reading it takes back the prompt that its hook stored.
fn leave_for_excluded(config: &Config, hook: Hook, whole: &SessionId) -> Result<()> {
    let store = Store::open(config)?;
    let mut left = store.all_running_sessions()?;
    left.retain(|session| session.host_id() == whole);
    for session in &left {
        store.queue(&session.id)?;
    }
    if hook != Hook::StopTurn {
        end_others(&store, whole, None)?;
    }
    if left.is_empty() { Ok(()) } else { queue::wake(config) }
}

impl HookContext<'_> {
    /// The session that holds the turns in this project, if the host's began in another. Only a
    /// prompt or a resume makes one: a turn stays where it began, wherever its commands go.
    pub(super) fn find_part(&self, store: &Store) -> Result<Option<SessionId>> {
        let (Some(id), Some(cwd)) = (&self.event.session, &self.event.cwd) else { return Ok(None) };
        let Some(whole) = store.session(id)? else { return Ok(None) };
        let begins_turn = self.hook == Hook::PromptSubmit;
        if whole.remote || whole.ran_in(&self.project) {
            if begins_turn && whole.state == State::Ended {
                end_others(store, id, Some(id))?;
            }
            return Ok(None);
        }
        let home = git::project_of(self.config, &whole);
        let Place::Elsewhere(there) = git::place_of(self.config, &home, cwd) else {
            return Ok(None);
        };
        let part = id.part_in(&there);
        if !begins_turn && !self.hook.is_at_start() {
            return Ok(store
                .session(&part)?
                .filter(|part| part.state != State::Ended)
                .map(|part| part.id));
        }
        if whole.working_on.text.is_none() && store.count_turns(id)? == 0 {
            sessions::save(store, &self.project, &moved_whole(whole, &self.project))?;
            return Ok(None);
        }
        end_others(store, id, Some(&part))?;
        Ok(Some(part))
    }
}

/// A session that moves before its first prompt leaves nothing behind.
fn moved_whole(mut session: Session, project: &Project) -> Session {
    session.project = project.dir.clone();
    session.project_key = project.key.clone();
    session.local.checkout = project.checkout.clone();
    session
}

/// Ends the host's session in each project that it has left.
fn end_others(store: &Store, whole: &SessionId, current: Option<&SessionId>) -> Result<()> {
    for session in store.all_running_sessions()? {
        if session.host_id() == whole && Some(&session.id) != current {
            sessions::set_state(store, session, State::Ended)?;
        }
    }
    Ok(())
}
