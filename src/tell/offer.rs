//! Which open threads a starting session is offered, and in what order.

use std::cmp::Reverse;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;

use super::Listener;
use super::story::Branch;
use crate::continuity::review;
use crate::continuity::threads::{MAX_OFFERED, THREAD_DAYS, is_open};
use crate::log;
use crate::memory::Admitted;
use crate::model::project::Project;
use crate::model::session::Session;
use crate::store::OfferFilter;
use crate::time::{DAY, Timestamp};

/// No thread older than the newest this many is counted or looked at.
const MAX_COUNTED: usize = 1000;
/// Of the sessions that ran outside git and edited only here.
const MAX_VISITORS: usize = 20;
/// A thread that its person has left alone for this many sessions is only counted.
const PATIENCE: usize = 10;

pub struct Offer {
    pub threads: Vec<Session>,
    /// How many other threads are open, old and stale ones included.
    pub more: usize,
}

/// Compared field by field; the least comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_scripted: bool,
    is_not_own: bool,
    folders_away: usize,
    is_on_other_branch: bool,
    is_in_other_checkout: bool,
    age: Reverse<Timestamp>,
}

/// `at_work` are the starting session and those that are running, which are no threads.
pub fn choose(
    listener: &Listener,
    branch: Branch,
    at_work: &[Session],
    deadline: Instant,
) -> Result<Offer> {
    let Listener { store, config, project, scope, now, .. } = listener;
    let count = store.count_open_sessions(scope, MAX_COUNTED)?;
    let open_at_work = at_work.iter().filter(|session| session.has_open_work()).count();
    let open = count.sessions.saturating_sub(open_at_work);
    // Any of them may have been merged.
    if open > 0 && review::is_unfinished(store, project)? {
        return Ok(Offer { threads: Vec::new(), more: open });
    }
    let since = (*now - DAY * THREAD_DAYS).max(count.stopped_at.unwrap_or_default());

    let (mut threads, mut passed_over) = (Vec::new(), Vec::new());
    for filter in filters(listener) {
        if threads.len() >= MAX_OFFERED || threads.len() + passed_over.len() >= open {
            break;
        }
        for session in store.sessions_to_offer(scope, filter, since, MAX_OFFERED + open_at_work)? {
            if threads.iter().chain(&passed_over).chain(at_work).any(|known| known.id == session.id)
            {
                continue;
            }
            let is_checked_out = matches!(branch, Branch::Feature(_)) && branch.has(&session);
            if is_checked_out || store.count_later_sessions(scope, &session, PATIENCE)? < PATIENCE {
                threads.push(session);
            } else {
                passed_over.push(session);
            }
        }
    }
    let mut visitors = store.open_visitors(scope, &(since..=Timestamp(i64::MAX)), MAX_VISITORS)?;
    visitors.retain(|session| {
        is_open(session)
            && at_work.iter().all(|known| known.id != session.id)
            && Admitted::of_row(config, &session.project, &session.project_key).is_some()
    });
    let open = open + visitors.len();
    for session in visitors.into_iter().filter(|session| session.local.stale.is_none()) {
        if store.count_later_sessions(scope, &session, PATIENCE)? < PATIENCE {
            threads.push(session);
        } else {
            passed_over.push(session);
        }
    }
    if threads.len() < MAX_OFFERED {
        let lingering =
            review::with_uncommitted_files(store, config, project, passed_over, deadline);
        threads.extend(lingering.map_err(log::warn).unwrap_or_default());
    }
    threads.sort_by_key(|session| rank(session, listener));
    threads.truncate(MAX_OFFERED);
    Ok(Offer { more: open.saturating_sub(threads.len()), threads })
}

/// From the narrowest to the widest, so that many newer threads hide no nearer one.
fn filters<'a>(listener: &Listener<'a>) -> Vec<OfferFilter<'a>> {
    let project = listener.project;
    let interactive = OfferFilter { interactive: true, ..OfferFilter::default() };
    let own = OfferFilter { own: Some(listener.config), ..interactive };
    let branch = project.branch.as_ref();
    let mut filters = Vec::new();
    for folder in folders_below_root(project) {
        let in_folder = OfferFilter { folder: folder.to_str(), ..own };
        if branch.is_some() {
            filters.push(OfferFilter { branch, ..in_folder });
        }
        filters.push(in_folder);
    }
    if branch.is_some() {
        filters.push(OfferFilter { branch, ..own });
    }
    filters.extend([own, interactive, OfferFilter::default()]);
    filters
}

fn rank(session: &Session, listener: &Listener) -> Rank {
    let project = listener.project;
    let ran_in = Path::new(&session.project);
    let folders = folders_below_root(project);
    let shared = folders.iter().position(|folder| ran_in.starts_with(folder));
    Rank {
        is_scripted: session.is_scripted(),
        is_not_own: !session.is_own(listener.config),
        folders_away: shared.unwrap_or(folders.len()),
        is_on_other_branch: project.branch.is_some() && session.branch != project.branch,
        is_in_other_checkout: !ran_in.starts_with(&project.root),
        age: Reverse(session.last_heartbeat),
    }
}

/// The folder of the start and those above it, short of the top of the work tree.
fn folders_below_root(project: &Project) -> Vec<&Path> {
    let dir = Path::new(&project.dir);
    match dir.strip_prefix(&project.root) {
        Ok(relative) => dir.ancestors().take(relative.components().count()).collect(),
        // It was reached through a link.
        Err(_) => vec![dir],
    }
}
