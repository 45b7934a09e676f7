//! What a session did, in a few sentences.

use super::transcript_state::{LatestTurn, Phase, TranscriptState};
use super::verdict::Verdict;
use crate::model::project::Project;
use crate::text;
use crate::text::ending::{Length, ending};
use crate::text::redact::Redacted;

const FILES_NAMED: usize = 6;
const COMMITS_NAMED: usize = 3;
const LAST_WORDS: Length = Length { chars: 240, tokens: 240 };
/// A line that ends in a colon and is longer than this says something by itself.
const MAX_LEAD_IN: usize = 40;
const LAST_SAID: &str = "Last said: ";
const CHANGED: &str = "Changed ";
const LEFT: &str = "Left: ";
const PULL_REQUEST: &str = "Pull request: ";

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
        parts.push(format!("{PULL_REQUEST}{url} "));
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
        parts.push(format!("{LEFT}{left}"));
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
        0 => format!("{CHANGED}{}", named.join(", ")),
        rest => format!("{CHANGED}{} and {rest} more", named.join(", ")),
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

/// The host's recap, unless the verdict repeats it. Without one, the end of the answer.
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
    let words = ending(without_lead_in(&turn.answer), LAST_WORDS);
    if words.contains(char::is_alphanumeric) { Some(format!("{LAST_SAID}{words}")) } else { None }
}

/// Drops a heading, or a short line that only announces what follows.
fn without_lead_in(mut answer: &str) -> &str {
    while let Some((first, rest)) = answer.trim().split_once('\n') {
        let announces = first.trim_end_matches(['*', ' ']).ends_with([':', '：'])
            && first.chars().count() <= MAX_LEAD_IN
            && text::sentences(first).len() == 1;
        if !announces && !first.starts_with('#') {
            break;
        }
        answer = rest;
    }
    answer
}

/// A derived summary without the agent's words and what is left.
pub fn what_was_done(summary: &str) -> &str {
    let end = summary.find(LAST_SAID).or_else(|| summary.rfind(LEFT));
    summary[..end.unwrap_or(summary.len())].trim_end()
}

/// The agent's words in a derived summary, which is all that another computer has of them.
pub fn last_said(summary: &str) -> Option<&str> {
    let (_, rest) = summary.split_once(LAST_SAID)?;
    Some(rest[..rest.rfind(LEFT).unwrap_or(rest.len())].trim_end())
}

pub fn pull_request(summary: &str) -> Option<&str> {
    what_was_done(summary).split_once(PULL_REQUEST)?.1.split_whitespace().next()
}

/// The files that a derived summary names, which are the latest few.
pub fn named_files(summary: &str) -> Vec<&str> {
    let Some(rest) = summary.strip_prefix(CHANGED) else { return Vec::new() };
    let list = rest.split(". ").next().unwrap_or(rest).trim_end_matches('.');
    let cut = list.strip_suffix(" more").and_then(|list| list.rsplit_once(" and "));
    cut.map_or(list, |(named, _)| named).split(", ").collect()
}

/// Whether a derived summary names files or commits.
pub fn tells_of_changes(summary: &str) -> bool {
    [CHANGED, "Made ", PULL_REQUEST].iter().any(|start| summary.starts_with(start))
}
