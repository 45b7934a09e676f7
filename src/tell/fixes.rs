//! Recall at an error: what an earlier session of the project did about the same one.

use std::path::Path;

use anyhow::Result;

use super::{Fact, Listener, Message};
use crate::model::session::SessionId;
use crate::model::session::error_signature::ErrorSignature;
use crate::model::session::fix::{self, Change, Fix};
use crate::store::PastFailure;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// So many failures are followed up, and no more than so many of them in one session.
const MAX_FOLLOWED: usize = 12;
const MAX_OF_SESSION: usize = 3;
/// The same, once there is a fix to tell.
const MAX_FOLLOWED_FOR_SURER: usize = 4;
/// A success that comes more tool calls later than this says little about the failure.
const MAX_DISTANCE: usize = 50;

const MAX_FAILED_COMMAND: usize = 100;
const MAX_COMMAND: usize = 200;

struct PastFix {
    failure: PastFailure,
    command: Redacted,
    error: ErrorSignature,
    fix: Fix,
}

/// `command` has just failed with `error`.
pub fn add(
    message: &mut Message,
    listener: &Listener,
    command: &str,
    error: &ErrorSignature,
) -> Result<()> {
    for fingerprint in error.fingerprints() {
        let Some(found) = find(listener, &fingerprint, command, error)? else { continue };
        let fact = Fact::Fix { error: fingerprint, by: found.failure.session.clone() };
        if !listener.has_heard(&fact)? {
            found.render(message, fact, listener.now);
        }
        break;
    }
    Ok(())
}

/// The newest fix from another session. One with no edits beside it is surer, and comes first.
fn find(
    listener: &Listener,
    fingerprint: &str,
    command: &str,
    error: &ErrorSignature,
) -> Result<Option<PastFix>> {
    let mut followed: Vec<SessionId> = Vec::new();
    let mut with_edits = None;
    for failure in listener.store.failures(fingerprint)? {
        let of_session = followed.iter().filter(|id| **id == failure.session).count();
        if Some(&failure.session) == listener.session
            || !listener.scope.contains(&failure.project_key)
            || of_session == MAX_OF_SESSION
        {
            continue;
        }
        followed.push(failure.session.clone());
        match follow(listener, failure, command, error)? {
            Some(found) if !found.fix.has_edits => return Ok(Some(found)),
            found => with_edits = with_edits.or(found),
        }
        if followed.len()
            >= if with_edits.is_some() { MAX_FOLLOWED_FOR_SURER } else { MAX_FOLLOWED }
        {
            break;
        }
    }
    Ok(with_edits)
}

fn follow(
    listener: &Listener,
    failure: PastFailure,
    command: &str,
    error: &ErrorSignature,
) -> Result<Option<PastFix>> {
    let evidence = listener.store.evidence_from(&failure.session, failure.line, MAX_DISTANCE)?;
    let exists = |path: &Path| Path::new(&listener.project.dir).join(path).exists();
    // One line of a transcript may hold several calls.
    for (index, failed) in evidence.iter().enumerate() {
        if failed.line == failure.line
            && let Some(past) = fix::error_in(failed)
            && let Some(fix) = Fix::find(&failed.text, &past, &evidence[index + 1..])
            && fix.helps_with(command, error, &past, exists)
        {
            return Ok(Some(PastFix { failure, command: failed.text.clone(), error: past, fix }));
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
                self.command.line(MAX_FAILED_COMMAND),
                self.error.headline()
            ),
        );
        for step in &self.fix.steps {
            message.item(&format!("Ran `{}`", step.line(MAX_COMMAND)));
        }
        let how = match &self.fix.change {
            Some(Change::Quoted { .. }) => ", with that argument in quotes",
            Some(Change::Folder(Some(_))) => ": the shell had been in the wrong folder",
            Some(Change::Folder(None)) => ", without the `cd`",
            _ if self.fix.has_edits => ", after changes to files as well",
            _ => "",
        };
        message.item(&format!("Then `{}` passed{how}.", self.fix.passed.line(MAX_COMMAND)));
        message.item(&format!("More: `orion-hook read {id} --around {line}`"));
    }
}
