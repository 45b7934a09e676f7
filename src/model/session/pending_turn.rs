//! The newest turn as hooks told it. Hosts fire hooks before they write to the transcript, so this
//! stands in for lines that are not there yet.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::entry::{Entry, Speaker};
use super::transcript_state::{self, Phase, TranscriptState};
use super::update::TurnEnd;
use crate::text;
use crate::text::redact::Redacted;

const MAX_TEXT: usize = 2000;
const MAX_CLOSING: usize = 1200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PendingTurn {
    prompt: Option<Told<Option<Redacted>>>,
    end: Option<Told<TurnEnd>>,
    #[serde(default)]
    pub(super) awaits_agent: bool,
    /// The real end of the answer, where `end` lacks its code or quotations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    closing: Option<Redacted>,
}

/// What a hook told, and the transcript's size at that moment. It is stored as a pair.
#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Told<T> {
    value: T,
    transcript_bytes: u64,
}

impl<T: Serialize> Serialize for Told<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.value, self.transcript_bytes).serialize(serializer)
    }
}

impl<T> Told<T> {
    /// Whether the transcript has had a prompt, a wake-up or an interrupt since.
    fn is_overtaken(&self, state: &TranscriptState) -> bool {
        state.input_offset.is_some_and(|offset| offset >= self.transcript_bytes)
    }
}

impl PendingTurn {
    pub(super) fn prompted(prompt: Option<&Redacted>, transcript_bytes: u64) -> Self {
        let value = prompt.map(|text| text.cut(MAX_TEXT));
        Self { prompt: Some(Told { value, transcript_bytes }), ..Self::default() }
    }

    pub(super) fn end_with(&mut self, end: &TurnEnd, transcript_bytes: u64) {
        let value = match end {
            TurnEnd::Answered(text) => {
                TurnEnd::Answered(text.as_ref().map(transcript_state::abridged))
            }
            TurnEnd::Failed(cause) => TurnEnd::Failed(cause.cut(MAX_TEXT)),
            TurnEnd::Interrupted => TurnEnd::Interrupted,
        };
        self.end = Some(Told { value, transcript_bytes });
        self.closing = None;
        if let TurnEnd::Answered(Some(answer)) = end {
            let closing = text::tail(answer, MAX_CLOSING);
            if !self.answer().is_some_and(|abridged| abridged.ends_with(closing)) {
                let dropped = if closing.len() < answer.len() { "… " } else { "" };
                self.closing = Some(Redacted::assembled(format!("{dropped}{closing}")));
            }
        }
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// Abridged, and only while no new turn has begun.
    pub fn answer(&self) -> Option<&Redacted> {
        match &self.end.as_ref()?.value {
            TurnEnd::Answered(answer) => answer.as_ref(),
            TurnEnd::Failed(_) | TurnEnd::Interrupted => None,
        }
    }

    /// The end of the answer, if the transcript has neither that answer nor a later turn.
    pub fn unwritten_closing(&self, state: &TranscriptState) -> Option<&Redacted> {
        let answer = self.answer()?;
        let is_past = self.end.as_ref()?.is_overtaken(state) && state.turn.phase != Phase::Asked;
        if is_past || (!answer.is_empty() && state.turn.ended_with(answer)) {
            return None;
        }
        Some(self.closing.as_ref().unwrap_or(answer))
    }

    /// Drops what hooks told before the transcript had that size.
    pub fn forget_before(&mut self, bytes: u64) {
        self.prompt.take_if(|prompt| prompt.transcript_bytes < bytes);
        if self.prompt.is_none()
            && self.end.as_ref().is_some_and(|end| end.transcript_bytes <= bytes)
        {
            *self = Self::default();
        }
    }

    /// For a transcript that was replaced by a shorter one, to which the sizes no longer apply.
    pub fn forget_sizes(&mut self) {
        if let Some(prompt) = &mut self.prompt {
            prompt.transcript_bytes = 0;
        }
        if let Some(end) = &mut self.end {
            end.transcript_bytes = 0;
        }
    }

    /// `title` is the session's present one, which may be all that is known of earlier prompts.
    pub fn overlay<'a>(
        &self,
        state: &'a TranscriptState,
        title: Option<&Redacted>,
    ) -> Cow<'a, TranscriptState> {
        let mut shown = Cow::Borrowed(state);
        if let Some(prompt) = self.unwritten_prompt(state) {
            let entry = match &prompt.value {
                Some(text) => Entry::Prompt { text: text.clone(), speaker: Speaker::Script },
                None => Entry::Wake,
            };
            if let Some(title) = title {
                shown.to_mut().subject.resume_from(title);
            }
            shown.to_mut().apply(&entry, prompt.transcript_bytes);
            // Not every hook gives a prompt's text, so this may be the person's.
            shown.to_mut().turn.lull = None;
        }
        let Some(end) = &self.end else { return shown };
        if end.is_overtaken(state) && state.turn.phase != Phase::Asked {
            return shown;
        }
        match &end.value {
            TurnEnd::Failed(cause) => {
                shown.to_mut().apply(&Entry::Failure(cause.clone()), end.transcript_bytes);
            }
            TurnEnd::Interrupted => {
                shown.to_mut().apply(&Entry::Interrupt, end.transcript_bytes);
            }
            // Some hosts tell of these as of any answer.
            _ if shown.turn.phase == Phase::Failed || shown.awaits_approval() => {}
            TurnEnd::Answered(Some(text)) if !shown.turn.ended_with(text) => {
                let answer = Entry::Say { text: text.clone(), more_follows: false };
                shown.to_mut().apply(&answer, end.transcript_bytes);
            }
            TurnEnd::Answered(None) if state.turn.phase == Phase::Unstarted => {
                shown.to_mut().turn.phase = Phase::Answered;
            }
            TurnEnd::Answered(_) => {}
        }
        if self.awaits_agent && !end.is_overtaken(state) {
            shown.to_mut().turn.awaits_agent = true;
        }
        shown
    }

    /// The text of a prompt that the transcript does not have yet.
    pub fn unwritten_text(&self, state: &TranscriptState) -> Option<&Redacted> {
        self.unwritten_prompt(state)?.value.as_ref()
    }

    /// The prompt, unless the transcript has it by now.
    fn unwritten_prompt(&self, state: &TranscriptState) -> Option<&Told<Option<Redacted>>> {
        let prompt = self.prompt.as_ref()?;
        if prompt.is_overtaken(state) {
            return None;
        }
        match &prompt.value {
            None if self.has_ended() => None,
            Some(text) if self.has_ended() && state.turn.began_with(text) => None,
            _ => Some(prompt),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_is_stored_as_a_pair() {
        let stored = r#"{"prompt":["Add tax",7],"end":[{"Answered":null},9],"awaits_agent":false}"#;
        let turn: PendingTurn = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_string(&turn).unwrap(), stored);
    }
}
