//! What a session did, in a few sentences.

use super::transcript_state::{LatestTurn, Phase, TranscriptState};
use super::verdict::Verdict;
use crate::model::project::Project;
use crate::text;
use crate::text::redact::Redacted;

const FILES_NAMED: usize = 6;
const COMMITS_NAMED: usize = 3;
const MAX_ANSWER: usize = 200;

pub fn summarize(
    state: &TranscriptState,
    verdict: &Verdict,
    project: &Project,
) -> Option<Redacted> {
    let mut parts = Vec::new();
    if !state.files.is_empty() {
        parts.push(changed_files(&state.files, project));
    }
    if !state.commits.is_empty() {
        parts.push(commits_made(&state.commits));
    }
    if let Some(url) = &state.pull_request {
        parts.push(format!("Pull request: {url} "));
    }
    if let Some(check) = &state.check {
        let result = match check.passed {
            Some(true) => " passed",
            Some(false) => " failed",
            None => "",
        };
        parts.push(format!("Last check: `{}`{result}", check.command));
    }
    if let Some(words) = last_words(&state.turn, verdict) {
        parts.push(words);
    }
    if let Some(left) = &verdict.left {
        parts.push(format!("Left: {left}"));
    }
    if parts.is_empty() {
        return None;
    }
    Some(Redacted::assembled(text::join_sentences(&parts)))
}

fn changed_files(files: &[String], project: &Project) -> String {
    let named: Vec<&str> =
        files.iter().rev().take(FILES_NAMED).map(|file| project.relative(file)).collect();
    match files.len() - named.len() {
        0 => format!("Changed {}", named.join(", ")),
        rest => format!("Changed {} and {rest} more", named.join(", ")),
    }
}

fn commits_made(subjects: &[Redacted]) -> String {
    let count = text::count(subjects.len(), "commit");
    let newest = subjects.iter().rev().filter(|subject| !subject.is_empty()).take(COMMITS_NAMED);
    let named: Vec<String> = newest.map(|subject| format!("\"{subject}\"")).collect();
    if named.is_empty() {
        return format!("Made {count}");
    }
    format!("Made {count}: {}", named.join(", "))
}

/// The host's recap, unless the verdict repeats it. Without one, the answer's first line.
fn last_words(turn: &LatestTurn, verdict: &Verdict) -> Option<String> {
    if let Some(recap) = &turn.recap {
        return match &verdict.left {
            Some(left) if recap.starts_with(left.trim_end_matches('…')) => None,
            _ => Some(recap.to_string()),
        };
    }
    if turn.phase != Phase::Answered {
        return None;
    }
    let opening = turn.answer.lines().find(|line| line.contains(char::is_alphanumeric))?;
    Some(format!("Last said: {}", text::line(opening, MAX_ANSWER)))
}
