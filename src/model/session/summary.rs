//! What a session did, in a few sentences.

use super::transcript_state::{Phase, TranscriptState};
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
        let named: Vec<&str> =
            state.files.iter().rev().take(FILES_NAMED).map(|file| project.relative(file)).collect();
        let rest = state.files.len() - named.len();
        let more = if rest > 0 { format!(" and {rest} more") } else { String::new() };
        parts.push(format!("Changed {}{more}", named.join(", ")));
    }
    if !state.commits.is_empty() {
        let subjects =
            state.commits.iter().rev().filter(|subject| !subject.is_empty()).take(COMMITS_NAMED);
        let subjects: Vec<String> = subjects.map(|subject| format!("\"{subject}\"")).collect();
        let named =
            if subjects.is_empty() { String::new() } else { format!(": {}", subjects.join(", ")) };
        parts.push(format!("Made {}{named}", text::count(state.commits.len(), "commit")));
    }
    parts.extend(state.pull_request.iter().map(|url| format!("Pull request: {url} ")));
    if let Some(check) = &state.check {
        let result = check.passed.map_or("", |passed| if passed { " passed" } else { " failed" });
        parts.push(format!("Last check: `{}`{result}", check.command));
    }
    let opening = state.turn.answer.lines().find(|line| line.contains(char::is_alphanumeric));
    match (&state.turn.recap, opening) {
        (Some(recap), _)
            if verdict
                .left
                .as_ref()
                .is_none_or(|left| !recap.starts_with(left.trim_end_matches('…'))) =>
        {
            parts.push(recap.to_string());
        }
        (None, Some(opening)) if state.turn.phase == Phase::Answered => {
            parts.push(format!("Last said: {}", text::line(opening, MAX_ANSWER)));
        }
        _ => {}
    }
    parts.extend(verdict.left.iter().map(|left| format!("Left: {left}")));
    (!parts.is_empty()).then(|| Redacted::assembled(text::join_sentences(&parts)))
}
