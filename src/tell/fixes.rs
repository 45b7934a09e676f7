//! Recall at an error: how an earlier session of the project got past the same one.

use anyhow::Result;

use super::{Fact, Listener, Message};
use crate::model::session::SessionId;
use crate::model::session::error_signature::ErrorSignature;
use crate::model::session::fix::{self, Fix, Step};
use crate::store::{PastFailure, Store};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// So many failures are followed up, and no more than so many of them in one session.
const MAX_FOLLOWED: usize = 8;
const MAX_OF_SESSION: usize = 2;
/// A success that comes more tool calls later than this says little about the failure.
const MAX_DISTANCE: usize = 50;

const MAX_STEPS: usize = 6;
const MAX_PATHS: usize = 4;
const MAX_TEXT: usize = 160;

pub struct PastFix {
    pub failure: PastFailure,
    command: Redacted,
    error: ErrorSignature,
    fix: Fix,
}

pub fn add(message: &mut Message, listener: &Listener, error: &ErrorSignature) -> Result<()> {
    let Some(found) = find(listener, error)? else { return Ok(()) };
    let fact = Fact::Fix { error: error.fingerprint(), by: found.failure.session.clone() };
    if !listener.has_heard(&fact)? {
        found.render(message, fact, listener.now);
    }
    Ok(())
}

/// The newest fix from a session other than `asking`.
fn find(listener: &Listener, error: &ErrorSignature) -> Result<Option<PastFix>> {
    let Listener { store, scope, .. } = listener;
    let failures = store.failures(&error.fingerprint())?;

    let mut followed: Vec<SessionId> = Vec::new();
    for failure in failures {
        let of_session = followed.iter().filter(|id| **id == failure.session).count();
        if Some(&failure.session) == listener.session
            || !scope.contains(&failure.project_key)
            || of_session == MAX_OF_SESSION
        {
            continue;
        }
        followed.push(failure.session.clone());
        if let Some(found) = follow(store, failure, error)? {
            return Ok(Some(found));
        }
        if followed.len() == MAX_FOLLOWED {
            break;
        }
    }
    Ok(None)
}

fn follow(store: &Store, failure: PastFailure, error: &ErrorSignature) -> Result<Option<PastFix>> {
    let evidence = store.evidence_from(&failure.session, failure.line, MAX_DISTANCE)?;
    // One line of a transcript may hold several calls.
    for (index, failed) in evidence.iter().enumerate() {
        if failed.line == failure.line
            && let Some(past_error) = fix::error_in(failed)
            && past_error.matches(error)
            && let Some(fix) = Fix::find(failed, error, &evidence[index + 1..])
        {
            let command = failed.text.clone();
            return Ok(Some(PastFix { failure, command, error: past_error, fix }));
        }
    }
    Ok(None)
}

impl PastFix {
    fn render(&self, message: &mut Message, fact: Fact, now: Timestamp) {
        let PastFailure { session, line, at, .. } = &self.failure;
        let id = session.short();

        message.section("This Error Was Overcome Before");
        message.tell(
            fact,
            &format!(
                "In session {id}, {}, `{}` failed with: {}",
                at.age(now),
                self.command.line(MAX_TEXT),
                self.error.headline()
            ),
        );
        for step in self.step_lines() {
            message.item(&step);
        }
        message.item(&format!("Then `{}` passed.", self.fix.passed.line(MAX_TEXT)));
        message.item(&format!("More: `orion-hook read {id} --around {line}`"));
    }

    /// Of too many steps, the first two and the last ones.
    fn step_lines(&self) -> Vec<String> {
        let mut lines: Vec<String> = self.fix.steps.iter().map(describe).collect();
        if lines.len() > MAX_STEPS {
            let left_out = lines.len() - MAX_STEPS + 1;
            lines.splice(2..2 + left_out, [format!("({left_out} more steps)")]);
        }
        lines
    }
}

fn describe(step: &Step) -> String {
    let paths = match step {
        Step::Ran(command) => return format!("Ran `{}`", command.line(MAX_TEXT)),
        Step::Edited(paths) => paths,
    };
    let named: Vec<&str> = paths.iter().take(MAX_PATHS).map(|path| &**path).collect();
    let list = crate::text::line(&named.join(", "), MAX_TEXT);
    match paths.len() - named.len() {
        0 => format!("Edited {list}"),
        more => format!("Edited {list} and {more} more"),
    }
}
