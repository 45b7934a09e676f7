//! The sessions that are running on this computer, and which of them need their person.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;

use crate::config::Config;
use crate::host;
use crate::memory::Admitted;
use crate::model::session::subagent::Subagents;
use crate::model::session::wait::{Activity, Need};
use crate::model::session::{Session, State};
use crate::platform::process::Process;
use crate::store::Store;
use crate::text::redact::Redacted;
use crate::time::{DAY, HOUR, Timestamp};

/// How long a session whose process cannot be seen is believed to wait.
const UNSEEN_WAIT: Duration = HOUR;

pub struct LiveSession {
    pub session: Session,
    pub activity: Activity,
    /// When the activity began.
    pub since: Timestamp,
}

impl LiveSession {
    pub fn need(&self) -> Option<Need> {
        match self.activity {
            Activity::Needs { need, .. } => Some(need),
            Activity::Working | Activity::Idle => None,
        }
    }

    /// The command, the question or the error, on one line.
    pub fn detail(&self) -> Option<&Redacted> {
        match &self.activity {
            Activity::Needs { detail, .. } => detail.as_ref(),
            Activity::Working | Activity::Idle => None,
        }
    }

    /// Where no process shows that the session is over, its silence has to.
    fn is_current(&self, now: Timestamp) -> bool {
        let session = &self.session;
        if !host::is_alive(session) {
            return self.need().is_some() || host::may_be_running(session, now);
        }
        match self.activity {
            _ if !host::holds_many_sessions(session) => true,
            Activity::Idle => self.since > now - HOUR,
            Activity::Needs { .. } | Activity::Working => session.last_heartbeat > now - DAY,
        }
    }
}

/// Of all projects: those that need the person, the longest wait of each kind first, then those at
/// work, then the idle ones. It only reads, so call `catch_up::read_live` first.
pub fn live_sessions(store: &Store, config: &Config, now: Timestamp) -> Result<Vec<LiveSession>> {
    let mut live = Vec::new();
    store.read(|store| {
        for mut session in candidates(store, config, now)? {
            if runs_what_it_asked_for(&session) {
                (session.state, session.local.wait) = (State::Working, None);
            }
            let state = store.transcript_state(&session.id)?.unwrap_or_default();
            let subagents = match session.local.wait {
                Some(_) => store.subagents(&session.id)?,
                None => Subagents::new(),
            };
            let (activity, since) = session.activity(&state, &subagents);
            live.push(LiveSession { session, activity, since });
        }
        Ok(())
    })?;
    live.retain(|row| row.is_current(now));
    live.sort_by_key(|row| match row.need() {
        Some(need) => (0, Some(need), row.since.0),
        None => (1 + u8::from(row.activity == Activity::Idle), None, -row.since.0),
    });
    Ok(live)
}

/// Codex and Gemini CLI record nothing from a request for permission until its command has ended.
fn runs_what_it_asked_for(session: &Session) -> bool {
    let (Some(host), Some(wait)) = (session.process, &session.local.wait) else { return false };
    let dialog = &wait.dialog;
    let Some(hook) = dialog.hook.filter(|hook| hook.is_visible()) else { return false };
    dialog.need == Need::Permission
        && dialog.subject.is_some()
        && host.descendants_since(hook).iter().any(|child| dialog.is_run_by(&child.command_line()))
}

/// The sessions that may be running, newest first.
pub fn candidates(store: &Store, config: &Config, now: Timestamp) -> Result<Vec<Session>> {
    let mut sessions = store.all_running_sessions()?;
    sessions.extend(store.unended_without_process(now - UNSEEN_WAIT)?);
    sessions.sort_by_key(|session| Reverse(session.last_heartbeat));
    // A session that has moved between projects has a row in each.
    let mut seen = HashSet::new();
    sessions.retain(|session| {
        let is_unseen = !session.process.is_some_and(Process::is_visible)
            && session.last_heartbeat > now - UNSEEN_WAIT;
        !session.remote
            && (is_unseen || host::is_alive(session))
            && !session.is_hosts_helper()
            && seen.insert(session.host_id().clone())
            && Admitted::of_row(config, &session.project, &session.project_key).is_some()
    });
    Ok(sessions)
}
