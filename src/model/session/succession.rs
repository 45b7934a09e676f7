//! What a transcript shows of the earlier sessions whose work it takes up.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::entry::{Action, BRIEF_MARK, Speaker};
use super::shell::CommandLine;
use super::transcript_state::push_bounded;
use super::{request, title};
use crate::text::fingerprint;
use crate::text::phrases::Words;
use crate::text::terms::{Terms, is_commonplace};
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
        // A person may name a transcript for any reason. The host does so to hand a plan over.
        if speaker != Speaker::Script {
            return;
        }
        if let Some(id) = named_transcript(prompt) {
            self.add(LinkKind::PlanNamesTranscript, id, at);
        } else if let Some(key) = plan_key(prompt) {
            self.add(LinkKind::SamePlan, &key, at);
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
    let name = before.rsplit(['/', '\\']).next()?;
    if uuid::Uuid::try_parse(name).is_ok() { Some(name) } else { None }
}

/// Tells one plan from another, both as the agent proposed it and as the host passed it on.
pub fn plan_key(plan: &str) -> Option<String> {
    Some(fingerprint(request::plan_heading(plan)?))
}

/// Whether a later title has every distinctive word of an earlier title's task. Most of them would
/// not do: "Limit the login rate" is not "Limit the search rate".
pub fn repeats_task(later: &str, earlier: &str) -> bool {
    let wanted = distinctive_words(title::task_of(earlier));
    wanted.len() >= 2 && wanted.is_subset(&distinctive_words(later))
}

/// Lone digits count too, since they may be all that tells "step 1" from "step 2".
fn distinctive_words(text: &str) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    for term in Terms::without_stop_words(text).iter() {
        if !is_commonplace(term) {
            words.insert(term.to_owned());
        }
    }
    for word in Words::new(text).iter() {
        if word.parse::<u8>().is_ok() {
            words.insert(word.to_owned());
        }
    }
    words
}
