//! What earlier sessions did on the branch that is checked out.

use anyhow::Result;

use super::mention::{self, MAX_DETAIL, title, whereabouts};
use super::{Fact, Listener, Message};
use crate::config::Config;
use crate::git::refs;
use crate::host;
use crate::model::project::Project;
use crate::model::session::{Outcome, Session, State, summary};
use crate::store::OnBranch;
use crate::text::ending::Length;
use crate::text::{self, redact::Redacted};

const MAX_SESSIONS: usize = 4;
/// An older session is named only so that the agent can ask for its brief.
const MAX_OLDER_TITLE: usize = 70;
/// How many of the branch's sessions are searched for its pull request, and for the person's own.
const MAX_SEARCHED: usize = 10;
/// With its lead-in. A shorter one says no more than "Done."
const MIN_TELLING_QUOTE: usize = 70;
/// Of work that may go on.
const LONG_QUOTE: Length = Length { chars: 700, tokens: 300 };
const SHORT_QUOTE: Length = Length { chars: 450, tokens: 200 };
/// On a branch that all work passes through, the next session is mostly about something else.
const TRUNK_QUOTE: Length = Length { chars: 250, tokens: 120 };

#[derive(Clone, Copy)]
pub enum Branch<'a> {
    /// Its sessions are about one thing.
    Feature(&'a Redacted),
    Trunk(&'a Redacted),
    /// All sessions count as on it.
    Unknown,
}

impl<'a> Branch<'a> {
    pub fn of(config: &Config, project: &'a Project) -> Self {
        match &project.branch {
            Some(name) if refs::is_trunk(config, project, name) => Self::Trunk(name),
            Some(name) => Self::Feature(name),
            None => Self::Unknown,
        }
    }

    pub fn has(self, session: &Session) -> bool {
        match self {
            Self::Feature(name) | Self::Trunk(name) => session.branch.as_ref() == Some(name),
            Self::Unknown => true,
        }
    }
}

/// Passes over the sessions that are `at_work`, and the threads that the message has offered.
pub fn add(
    message: &mut Message,
    listener: &Listener,
    branch: Branch,
    at_work: &[Session],
) -> Result<()> {
    let is_past = |session: &Session| {
        !listener.is(session) && at_work.iter().all(|running| running.id != session.id)
    };
    // Off a feature branch only one is told, and mostly that is the newest.
    let mut sessions = Vec::new();
    if !matches!(branch, Branch::Feature(_)) {
        sessions = sessions_on(listener, branch, true, at_work.len() + 1)?;
    }
    if !sessions.iter().find(|it| is_past(it)).is_some_and(|it| it.is_own(listener.config)) {
        sessions = sessions_on(listener, branch, true, at_work.len() + MAX_SEARCHED)?;
    }
    let pull_request = sessions.iter().find_map(|session| {
        summary::pull_request(session.summary.text.as_ref()?).map(str::to_owned)
    });
    sessions.retain(is_past);
    if sessions.is_empty() {
        sessions = sessions_on(listener, branch, false, MAX_SEARCHED)?;
        sessions.retain(|script| is_past(script) && has_left_something(script));
    }
    let is_story =
        matches!(branch, Branch::Feature(_)) && sessions.iter().any(|session| branch.has(session));
    if !is_story {
        sessions = Vec::from_iter(
            sessions.into_iter().min_by_key(|session| !session.is_own(listener.config)),
        );
    }
    sessions.truncate(MAX_SESSIONS);
    let newest = sessions.first().map(|session| session.id.clone());
    sessions.retain(|session| !message.facts().contains(&Fact::Thread(session.id.clone())));
    if !sessions.is_empty() {
        message.line(if is_story {
            "Earlier on this branch, newest first:"
        } else {
            "The last previous session:"
        });
    }
    for session in &sessions {
        let (title, status) = (title(session), status(listener, session));
        let place = whereabouts(listener, session);
        let is_done = status == Outcome::Completed.as_str();
        let line = if newest.as_ref() == Some(&session.id) {
            message.note(Fact::Closing(session.id.clone()));
            let length = match (branch, is_done) {
                (Branch::Feature(_), false) if is_story => LONG_QUOTE,
                (Branch::Trunk(_), true) => TRUNK_QUOTE,
                _ => SHORT_QUOTE,
            };
            with_ending(listener, session, format!("{title} ({status}, {place})"), length)?
        } else {
            let status = if is_done { String::new() } else { format!("{status}, ") };
            format!("{} ({status}{place})", text::line(&title, MAX_OLDER_TITLE))
        };
        message.tell(Fact::Session(session.id.clone()), &line);
    }
    if let (Branch::Feature(_), Some(url)) = (branch, pull_request) {
        message.item(&format!("This branch's pull request: {}", text::line(&url, MAX_DETAIL)));
    }
    Ok(())
}

/// Newest first.
fn sessions_on(
    listener: &Listener,
    branch: Branch,
    interactive: bool,
    limit: usize,
) -> Result<Vec<Session>> {
    let find = |on| listener.store.sessions_on(&listener.scope, on, interactive, limit);
    let (Branch::Feature(name) | Branch::Trunk(name)) = branch else { return find(OnBranch::Any) };
    let mut sessions = find(OnBranch::Named(name))?;
    let is_trunk = matches!(branch, Branch::Trunk(_));
    if is_trunk || sessions.is_empty() {
        // A transcript would have named a feature branch. An application's row names none.
        let unknown = find(OnBranch::Unknown)?.into_iter();
        sessions.extend(unknown.filter(|session| is_trunk || session.local.transcript.is_none()));
        sessions.sort_by_key(|session| std::cmp::Reverse(session.last_heartbeat));
    }
    Ok(sessions)
}

/// A scripted run that finished and changed nothing is never named.
pub(super) fn has_left_something(script: &Session) -> bool {
    let has_changed =
        script.summary.text.as_ref().is_some_and(|text| summary::tells_of_changes(text));
    has_changed || script.has_open_work()
}

fn status(listener: &Listener, session: &Session) -> &'static str {
    match session.outcome() {
        _ if session.closure.is_some() => "closed",
        _ if session.local.stale.is_some() => "probably done",
        Some(Outcome::Abandoned) => "unfinished",
        Some(outcome) => outcome.as_str(),
        None if host::may_be_running(session, listener.now) => "may still be running",
        None if session.state == State::Working => "cut off",
        None => "no outcome",
    }
}

fn with_ending(
    listener: &Listener,
    session: &Session,
    heading: String,
    length: Length,
) -> Result<String> {
    let quote = mention::quote(listener, session, length)?;
    let mut details = Vec::new();
    // Closing words say what was done, and git has the rest.
    if let Some(text) = &session.summary.text
        && (session.summary.stated
            || quote.as_ref().is_none_or(|quote| quote.len() < MIN_TELLING_QUOTE))
    {
        let done = if session.summary.stated { text } else { summary::what_was_done(text) };
        details.extend((!done.is_empty()).then(|| text::line(done, MAX_DETAIL)));
    }
    match (&session.closure, &session.local.stale) {
        (Some(closure), _) => details.push(text::line(&closure.explanation(), MAX_DETAIL)),
        (None, Some(sign)) => details.push(text::line(sign, MAX_DETAIL)),
        (None, None) => details.extend(mention::left_unless_repeated(session, quote.as_deref())),
    }
    Ok(mention::joined(heading, details, quote))
}
