//! Which sessions a commit came from. The first kind of evidence that names any is the answer.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Lookup;
use crate::git::command::Git;
use crate::git::history::{self, Commit};
use crate::git::message::{PullRequest, merged_branch, repeats_subject};
use crate::memory;
use crate::model::session::evidence::{EvidenceKind, RunResult};
use crate::model::session::transcript_state::TranscriptState;
use crate::model::session::{Session, SessionId};
use crate::time::{MINUTE, Timestamp};

const GIT_TIMEOUT: Duration = Duration::from_secs(20);
/// Each costs a call of git.
const MAX_FILES: usize = 50;

/// Each session with the reason.
type Ties = HashMap<SessionId, String>;

/// `typed` is any start of a hash, or a name that git knows, such as `HEAD`.
pub fn tied_to(lookup: &Lookup, sessions: &[Session], typed: &str) -> Result<Ties> {
    let typed = typed.trim();
    ensure!(
        !typed.is_empty() && !typed.starts_with('-'),
        "{typed:?} is no commit; give its hash, or the start of it"
    );
    let is_hash = typed.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_hash {
        let ties = makers(lookup, sessions, &typed.to_ascii_lowercase())?;
        if !ties.is_empty() {
            return Ok(ties);
        }
    }
    let git = Git::new(&lookup.project.root, Instant::now() + GIT_TIMEOUT)?;
    let mut commit = None;
    if lookup.project.git_dir.is_some() {
        commit = history::named_commit(&git, typed)?;
    }
    let Some(commit) = commit else {
        ensure!(is_hash, "git knows no commit {typed:?} here; give a hash, or the start of one");
        return Ok(Ties::new());
    };
    let ties = makers(lookup, sessions, &commit.hash)?;
    if !ties.is_empty() {
        return Ok(ties);
    }
    let scope = memory::scope(lookup.store, lookup.project)?;
    let mut earlier: Vec<&Session> = sessions.iter().collect();
    earlier.retain(|session| {
        scope.contains(&session.project_key)
            && session.started_at.whole_second() <= commit.committed_at
    });
    let mut ties = Ties::new();
    for session in &earlier {
        let state = lookup.store.transcript_state(&session.id)?.unwrap_or_default();
        if let Some(reason) = tie_by_message(&commit, session, &state) {
            ties.insert(session.id.clone(), reason);
        }
    }
    if ties.is_empty() { writers(lookup, &git, &earlier, &commit) } else { Ok(ties) }
}

fn makers(lookup: &Lookup, sessions: &[Session], hash: &str) -> Result<Ties> {
    let mut ties = Ties::new();
    for session in sessions {
        let state = lookup.store.transcript_state(&session.id)?.unwrap_or_default();
        for made in session.commits(&state) {
            if made.hash.starts_with(hash) || hash.starts_with(&made.hash) {
                ties.insert(session.id.clone(), format!("made commit {}", made.short_hash()));
            }
        }
    }
    Ok(ties)
}

/// A quiet commit prints no hash, and a rebase, a squash or a merge makes a new one.
fn tie_by_message(commit: &Commit, session: &Session, state: &TranscriptState) -> Option<String> {
    let is_of_its_time = commit.authored_at >= session.started_at.whole_second()
        && commit.authored_at <= session.last_heartbeat + MINUTE;
    // A rebase keeps the time of writing, and a squash lists the subjects below its own.
    for subject in &state.commits {
        let is_same = **subject == *commit.subject();
        if (is_same && is_of_its_time) || (!is_same && repeats_subject(commit, subject)) {
            return Some(format!("committed \"{subject}\""));
        }
    }
    if let Some(request) = state.pull_request.as_deref().and_then(PullRequest::parse)
        && request.is_landed_by(commit)
    {
        return Some(format!("worked on pull request {}", request.number));
    }
    let branch = merged_branch(commit)?;
    // Merging the default branch into another says nothing of who worked on the default one.
    let is_landing = !commit.subject().contains("' into ") && !commit.subject().contains("' of ");
    let has_work = !state.files.is_empty() || !state.commits.is_empty();
    if is_landing && has_work && session.branch.as_deref() == Some(branch) {
        return Some(format!("worked on {branch}, which it merges"));
    }
    None
}

/// For a commit made by hand: its author's sessions that wrote one of its files since that file's
/// commit before.
fn writers(lookup: &Lookup, git: &Git, sessions: &[&Session], commit: &Commit) -> Result<Ties> {
    let is_by_user = git.settings()?.iter().any(|setting| {
        setting.key == "user.email" && setting.value.eq_ignore_ascii_case(&commit.author_email)
    });
    let mut changed_before = HashMap::<&str, Timestamp>::new();
    for path in commit.paths.iter().take(MAX_FILES) {
        changed_before.insert(path, history::previous_change(git, commit, path)?);
    }
    let Some(earliest) = changed_before.values().min() else { return Ok(Ties::new()) };
    let mut ties = Ties::new();
    for session in sessions.iter().filter(|session| session.last_heartbeat >= *earliest) {
        let person = session.person.as_deref().unwrap_or_default();
        let is_authors = person.eq_ignore_ascii_case(&commit.author_email)
            || (is_by_user && session.is_own(lookup.config));
        if !is_authors {
            continue;
        }
        for row in lookup.store.evidence(&session.id, 0, u32::MAX)? {
            let at = row.at.unwrap_or(session.last_heartbeat).whole_second();
            if row.kind == EvidenceKind::Write
                && row.result == Some(RunResult::Passed)
                && let Some(since) = changed_before.get(&*row.text)
                && at > *since
                && at <= commit.authored_at
            {
                ties.insert(session.id.clone(), format!("wrote {} before it", row.text));
            }
        }
    }
    Ok(ties)
}
