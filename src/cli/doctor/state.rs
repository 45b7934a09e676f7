//! Checks of our own files: settings, store, queue and log.

use anyhow::Result;

use super::{Finding, Subject};
use crate::hook;
use crate::ingest::{missed, repair, spool};
use crate::log;
use crate::store;
use crate::text::count;
use crate::time::DAY;

pub fn config(Subject { config, .. }: &Subject) -> Result<Vec<Finding>> {
    if !config.problems.is_empty() {
        return Ok(config.problems.iter().map(|problem| Finding::of_message(problem)).collect());
    }
    let state = if config.file.exists() { "is valid" } else { "does not exist, and need not" };
    Ok(vec![Finding::ok(format!("{} {state}", config.file.display()))])
}

pub fn store(Subject { config, store, .. }: &Subject) -> Result<Vec<Finding>> {
    let store::ItemCounts { sessions, learnings } = match store.as_ref().map(store::Store::examine)
    {
        Ok(Ok(counts)) => counts,
        Ok(Err(error)) => return Ok(vec![unusable(&error)]),
        Err(error) => return Ok(vec![unusable(error)]),
    };
    let (sessions, learnings) = (count(sessions, "session"), count(learnings, "learning"));
    let sound =
        Finding::ok(format!("{} holds {sessions} and {learnings}", config.store_file().display()));
    let earlier = match missed::count(config) {
        0 => hook::last_failure(config).map(|cause| {
            Finding::warn(
                format!("a hook failed earlier: {cause}"),
                "none is needed now; the next start clears this",
            )
        }),
        missed => Some(Finding::warn(
            format!("hooks could not record all of {}", count(missed, "session")),
            "run `orion-hook import`",
        )),
    };
    Ok([sound].into_iter().chain(earlier).collect())
}

/// A repair or an erasure that was cut short.
pub fn unfinished_work(Subject { config, store, .. }: &Subject) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    if let Some(folder) = repair::unfinished(config).first() {
        findings.push(Finding::warn(
            format!("the repair of the store in {} was not finished", folder.display()),
            "run `orion-hook doctor --repair`",
        ));
    }
    // If the store cannot be read, its own check says why.
    if let Ok(store) = store
        && store.has_unfinished_erasure().unwrap_or(false)
    {
        findings.push(Finding::warn(
            "an erasure is not finished, so the store's files may still hold forgotten text",
            "close any other program that reads the store, and run `orion-hook process-turn`",
        ));
    }
    Ok(findings)
}

fn unusable(error: &anyhow::Error) -> Finding {
    if store::is_locked(error) {
        return Finding::fail(
            format!("{error:#}"),
            "end the program that holds it open for writing",
        );
    }
    // The store's messages give their advice in brackets.
    let message = error.to_string();
    match message.strip_suffix(')').and_then(|message| message.rsplit_once(" (")) {
        Some((cause, fix)) => Finding::fail(format!("{cause}: {}", error.root_cause()), fix),
        None => Finding::of_error(error),
    }
}

pub fn queue(Subject { config, store, .. }: &Subject) -> Result<Vec<Finding>> {
    // If the store cannot be read, its own check says why.
    let jobs = store.as_ref().ok().and_then(|store| store.jobs().ok()).unwrap_or_default();
    let failed: Vec<_> =
        jobs.iter().filter_map(|job| Some((job.session.short(), job.error.as_ref()?))).collect();
    let mut findings = Vec::new();
    if let Some((session, error)) = failed.first() {
        findings.push(Finding::fail(
            format!(
                "{} could not be read; session {session}: {error}",
                count(failed.len(), "transcript")
            ),
            format!(
                "correct that and run `orion-hook process-turn`, \
                     or run `orion-hook forget {session}`"
            ),
        ));
    }
    let spooled = spool::waiting(config).len();
    if spooled > 0 {
        let cause = format!("the store has yet to take {}", count(spooled, "event"));
        findings.push(Finding::warn(cause, "run `orion-hook process-turn` once the store works"));
    }
    let unreadable = spool::unreadable(config);
    if let Some(first) = unreadable.first() {
        let events = count(unreadable.len(), "unreadable event");
        findings.push(Finding::warn(
            format!("{events} set aside, the first in {}", first.display()),
            "run `orion-hook import` to read the transcripts instead, and delete those files",
        ));
    }
    if findings.is_empty() {
        findings.push(Finding::ok(format!("{} waiting", count(jobs.len(), "job"))));
    }
    Ok(findings)
}

pub fn log(Subject { config, now, .. }: &Subject) -> Result<Vec<Finding>> {
    let path = config.log_file();
    let warnings = log::warnings_since(&path, *now - DAY);
    Ok(vec![match warnings.last() {
        None => Finding::ok(format!("no warnings in the last 24 hours in {}", path.display())),
        Some(log::LoggedWarning { at, message }) => Finding::warn(
            format!(
                "{} in the last 24 hours; the last, {}: {message}",
                count(warnings.len(), "warning"),
                at.age(*now)
            ),
            format!("see {}", path.display()),
        ),
    }])
}
