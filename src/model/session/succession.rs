//! What a transcript shows of the earlier sessions whose work it takes up.

use serde::{Deserialize, Serialize};

use super::entry::{Action, BRIEF_MARK, Speaker};
use super::request;
use super::shell::CommandLine;
use super::transcript_state::push_bounded;
use crate::text::fingerprint;
use crate::time::Timestamp;

const MAX_LINKS: usize = 10;
const MAX_ID_BYTES: usize = 256;

/// A session's mention of an earlier one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub kind: LinkKind,
    /// What names the earlier session. See each kind.
    pub target: String,
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LinkKind {
    /// The first prompt was the brief of the session with this id.
    StartedFromBrief,
    /// The first prompt was a plan that names the transcript of the session with this id.
    PlanNamesTranscript,
    /// A person named that transcript, which they may do for any reason.
    NamesTranscript,
    /// The first prompt was a plan with this [`plan_key`], and names no transcript.
    SamePlan,
    /// It fetched the brief of the session whose id starts so, and then edited.
    FetchedBrief,
    /// The same, but it fetched other briefs too before that edit.
    FetchedAmongOthers,
}

/// A fold over a transcript that collects its links.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Links {
    pub found: Vec<Link>,
    /// The ids whose briefs were fetched since the last edit.
    fetched: Vec<String>,
}

impl Links {
    pub fn hear_first_prompt(&mut self, prompt: &str, speaker: Speaker, at: Timestamp) {
        if let Some(rest) = prompt.strip_prefix(BRIEF_MARK)
            && let Some((id, _)) = rest.split_once(']')
        {
            self.add(LinkKind::StartedFromBrief, id.trim(), at);
            return;
        }
        match (named_transcript(prompt), plan_key(prompt)) {
            (Some(id), _) if speaker == Speaker::Script => {
                self.add(LinkKind::PlanNamesTranscript, id, at)
            }
            (Some(id), _) => self.add(LinkKind::NamesTranscript, id, at),
            (None, Some(key)) => self.add(LinkKind::SamePlan, &key, at),
            (None, None) => {}
        }
    }

    /// Takes in a tool call that succeeded.
    pub fn hear_call(&mut self, action: &Action, at: Timestamp) {
        match action {
            Action::FetchBrief { id } => self.fetch(id),
            Action::Run { command } if command.contains("brief") => {
                for command in &CommandLine::parse(command).commands {
                    if command.program() == "orion-hook"
                        && let [verb, rest @ ..] = command.arguments()
                        && verb == "brief"
                        && let Some(id) = rest.iter().find(|word| !word.starts_with('-'))
                    {
                        self.fetch(id);
                    }
                }
            }
            Action::Edit { .. } => {
                let fetched = std::mem::take(&mut self.fetched);
                let kind = match fetched.len() {
                    1 => LinkKind::FetchedBrief,
                    _ => LinkKind::FetchedAmongOthers,
                };
                for id in &fetched {
                    self.add(kind, id, at);
                }
            }
            _ => {}
        }
    }

    fn fetch(&mut self, id: &str) {
        if id.len() <= MAX_ID_BYTES && !self.fetched.iter().any(|known| known == id) {
            push_bounded(&mut self.fetched, id.to_owned(), MAX_LINKS);
        }
    }

    fn add(&mut self, kind: LinkKind, target: &str, at: Timestamp) {
        if !target.is_empty() && target.len() <= MAX_ID_BYTES {
            push_bounded(&mut self.found, Link { kind, target: target.to_owned(), at }, MAX_LINKS);
        }
    }
}

/// The session id in the last transcript path of a text: `…/<id>.jsonl`.
fn named_transcript(text: &str) -> Option<&str> {
    let (before, _) = text.rsplit_once(".jsonl")?;
    let name = before.rsplit(['/', '\\', ' ']).next()?;
    if uuid::Uuid::try_parse(name).is_ok() { Some(name) } else { None }
}

/// Tells one plan from another, both as the agent proposed it and as the host passed it on.
pub fn plan_key(plan: &str) -> Option<String> {
    Some(fingerprint(request::plan_heading(plan)?))
}
