//! Finds the session that made a commit, for the lines that no edit accounts for.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;

use super::{Author, FoundBy};
use crate::git::blame::Origin;
use crate::store::{Committer, Scope, Store};
use crate::time::{DAY, MINUTE};

/// How long after a session its work may land under a new hash.
const MAX_WAIT: Duration = DAY.saturating_mul(30);

/// By the commits' hashes. `file_name` is the last part of the file's path.
pub fn authors<'a>(
    store: &Store,
    scope: &Scope,
    commits: &[&'a Origin],
    file_name: &str,
) -> Result<HashMap<&'a str, Author>> {
    let times = || commits.iter().flat_map(|commit| [commit.authored_at, commit.committed_at]);
    let mut authors = HashMap::new();
    let (Some(first), Some(last)) = (times().min(), times().max()) else { return Ok(authors) };
    let sessions = store.committers(scope, first - MAX_WAIT, last + DAY)?;
    let mut by_hash = HashMap::<&str, Vec<&Committer>>::new();
    for session in &sessions {
        for hash in &session.hashes {
            by_hash.entry(hash).or_default().push(session);
        }
    }
    for commit in commits {
        let starts = (7..=commit.hash.len()).filter_map(|length| commit.hash.get(..length));
        let mut makers: Vec<&Committer> =
            starts.filter_map(|start| by_hash.get(start)).flatten().copied().collect();
        let mut found_by = FoundBy::Commit;
        if makers.is_empty() {
            makers.extend(sessions.iter().filter(|session| has_subject(session, commit)));
            found_by = FoundBy::Subject;
        }
        let mut ranked = Vec::new();
        for session in makers {
            let last =
                store.last_line_by(&session.session, file_name, commit.committed_at + MINUTE)?;
            let wrote_it = last.is_some_and(|(wrote_it, _)| wrote_it);
            let rank = (wrote_it, session.started_at, Reverse(session.last_heartbeat));
            let line = last.map(|(_, line)| line);
            ranked.push((rank, Author { session: session.session.clone(), line, found_by }));
        }
        if let Some((_, author)) = ranked.into_iter().max_by_key(|(rank, _)| *rank) {
            authors.insert(&*commit.hash, author);
        }
    }
    Ok(authors)
}

/// A rebase keeps the time of writing. A squash does not, and may add a pull request's number.
fn has_subject(session: &Committer, commit: &Origin) -> bool {
    let written_at = commit.authored_at;
    if written_at < session.started_at.whole_second()
        || written_at > session.last_heartbeat + MAX_WAIT
    {
        return false;
    }
    session.subjects.iter().any(|subject| {
        let is_same = match subject.strip_suffix('…') {
            Some(start) => commit.subject.starts_with(start),
            None => commit
                .subject
                .strip_prefix(subject)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(" (#")),
        };
        // Anyone might write "wip" or "fix tests".
        is_same
            && (written_at <= session.last_heartbeat + MINUTE
                || subject.split_whitespace().count() >= 3)
    })
}
