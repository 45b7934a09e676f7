//! Checks of the shared database. They connect, and change nothing there.

use anyhow::Result;

use super::{Finding, Status, Subject};
use crate::cli::projects::describe_shared;
use crate::config::{Config, Database, DatabaseKind};
use crate::git;
use crate::memory::projects;
use crate::store::{FailureKind, Remote, Store};
use crate::sync::choice::Choice;
use crate::sync::{self, Readiness};
use crate::text::count;
use crate::time::Timestamp;

const MAX_REFUSALS_SHOWN: usize = 3;

pub fn check(Subject { config, store, now, .. }: &Subject) -> Result<Vec<Finding>> {
    // If the store cannot be read, its own check says why.
    let store = store.as_ref().ok();
    let (own, others): (Vec<Remote>, Vec<Remote>) = store
        .and_then(|store| store.remotes().ok())
        .unwrap_or_default()
        .into_iter()
        .partition(|remote| config.uses(&remote.address));
    let mut findings = vec![match &config.database {
        Some(database) => reach(database, own.first(), *now),
        None => Finding::ok("no shared database is in use"),
    }];
    if let Some(database) = &config.database
        && findings[0].status == Status::Ok
        && let Some(notice) = sync::followers::notice(config, database)
    {
        findings
            .push(Finding::warn(notice, "upgrade orion-hook there; their changes wait until then"));
    }
    let Some(store) = store else { return Ok(findings) };
    if config.database.as_ref().is_some_and(|database| database.kind == DatabaseKind::Dedicated) {
        findings.extend(shared_projects(store, config)?);
    }
    for remote in own.iter().filter(|remote| is_ours(remote)) {
        findings.push(Finding::ok(progress(store, remote, *now)?));
        findings.extend(refused(store, remote)?);
    }
    for remote in
        others.iter().filter(|remote| remote.kind == DatabaseKind::Ambient && is_ours(remote))
    {
        if store.backlog(remote)? > 0 {
            let state = format!(
                "{}, another project's DATABASE_URL: {}",
                remote.address,
                progress(store, remote, *now)?
            );
            findings.push(Finding::warn(state, "run `orion-hook sync` with that DATABASE_URL"));
        }
    }
    for remote in &others {
        let waiting = store.unsent_erasures(remote)?;
        if waiting > 0 && !store.counts_for_a_project(remote)? {
            findings.push(Finding::warn(
                format!(
                    "{} is no longer configured, and still has {} that you forgot",
                    remote.address,
                    count(waiting, "item")
                ),
                "delete those rows there; naming it again would also send it what was recorded since",
            ));
        }
    }
    Ok(findings)
}

/// The list, and each entry of it that names nothing here, as a mistyped one does.
fn shared_projects(store: &Store, config: &Config) -> Result<Vec<Finding>> {
    let Some(list) = &config.share_projects else { return Ok(Vec::new()) };
    let mut findings = vec![Finding::ok(describe_shared(Some(list)))];
    let mut keys =
        Vec::from_iter(projects::known(store, config)?.into_iter().map(|known| known.key));
    keys.push(git::project_at(config, ".").key);
    'entries: for entry in list {
        let choice = Choice::of_list(store, config, std::slice::from_ref(entry))?;
        for key in &keys {
            if choice.covers(store, config, key)? {
                continue 'entries;
            }
        }
        findings.push(Finding::warn(
            format!("share_projects names {:?}, of which nothing is recorded", entry.text),
            "compare it with `orion-hook projects`; a folder stands for one project only",
        ));
    }
    Ok(findings)
}

fn is_ours(remote: &Remote) -> bool {
    remote.failure.as_ref().is_none_or(|failure| failure.kind == FailureKind::Outage)
}

fn reach(database: &Database, remote: Option<&Remote>, now: Timestamp) -> Finding {
    let name = format!("PostgreSQL at {}", database.address);
    match (sync::probe(database), remote.and_then(|remote| remote.failure.as_ref())) {
        (Err(failure), _) => {
            let mut finding = Finding::of_message(&sync::notice(&database.address, &failure));
            if failure.kind != FailureKind::Outage && database.kind == DatabaseKind::Ambient {
                finding.status = Status::Warn;
            }
            finding
        }
        (Ok(Readiness::NeedsMigrating), Some(last)) if last.kind == FailureKind::Outage => {
            Finding::of_message(&format!("{name} is not set up: {}", last.cause))
        }
        (Ok(_), Some(last)) => Finding::warn(
            format!("{name} answers, but the sync {} failed: {}", last.at.age(now), last.cause),
            "run `orion-hook sync`",
        ),
        (Ok(Readiness::NeedsMigrating), None) => {
            Finding::ok(format!("{name} answers, and is set up at its first use"))
        }
        (Ok(Readiness::Current), None) => Finding::ok(format!("{name} answers")),
    }
}

fn progress(store: &Store, remote: &Remote, now: Timestamp) -> Result<String> {
    let last = match remote.synced_at {
        Some(at) => format!("{} ({at})", at.age(now)),
        None => "never".into(),
    };
    Ok(format!("backlog: {} waiting, last sync: {last}", count(store.backlog(remote)?, "change")))
}

fn refused(store: &Store, remote: &Remote) -> Result<Option<Finding>> {
    let refusals = sync::refusals(store, remote)?;
    if refusals.is_empty() {
        return Ok(None);
    }
    let shown = refusals[..refusals.len().min(MAX_REFUSALS_SHOWN)].join("; ");
    Ok(Some(Finding::fail(
        format!("the server refused {}, set aside here: {shown}", count(refusals.len(), "row")),
        "lift the server's rule and run `orion-hook sync`, or run `orion-hook forget ID`",
    )))
}
