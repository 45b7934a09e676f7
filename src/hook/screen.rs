//! Keeps out of an event what must not be stored. `ingest/screen.rs` does so for the transcript.

use anyhow::Result;

use super::Hook;
use super::context::HookContext;
use crate::config::Config;
use crate::git::{self, Fence};
use crate::host::event::HookEvent;
use crate::host::protocol::Notice;
use crate::host::transcript;
use crate::host::wire::json::Object;
use crate::ingest::survey;
use crate::ingest::withheld::{Reason, Withheld};
use crate::memory::{Admitted, sessions};
use crate::model::session::Session;
use crate::model::session::update::{Transition, TurnEnd};
use crate::model::session::wait::Dialog;
use crate::store::Note;
use crate::text::redact::Redacted;

/// A hook has no time to survey more.
const MAX_UNREAD_BYTES: u64 = 2 << 20;
const TOOL_INPUT_KEYS: [&str; 2] = ["tool_input", "toolArgs"];

/// A chat may draw on any folder that its window has open, without a trace in its transcript.
/// Returns whether one of them is excluded.
pub fn pause_for_excluded_root(config: &Config, event: &HookEvent) -> Result<bool> {
    let is_excluded = |root| Admitted::new(config, git::project_at(config, root)).is_none();
    if config.exclude.is_empty() || !event.roots.iter().any(is_excluded) {
        return Ok(false);
    }
    if let Some(id) = &event.session {
        Withheld::of(&config.home, id).pause(Reason::ExcludedRoot)?;
    }
    Ok(true)
}

impl HookContext<'_> {
    /// A session that was paused is recorded again from its next start or prompt.
    pub(super) fn stays_paused(&self) -> Result<bool> {
        let (Some(id), Some(path)) = (&self.event.session, &self.event.transcript) else {
            return Ok(false);
        };
        let mut withheld = Withheld::of(&self.config.home, id);
        if withheld.is_paused() && (self.hook.is_at_start() || self.hook == Hook::PromptSubmit) {
            let store = self.store()?;
            let read_bytes = store.cursor(id)?.bytes.max(store.cursor(self.session_id()?)?.bytes);
            withheld.resume(path, read_bytes)?;
        }
        Ok(withheld.is_paused())
    }

    /// Takes out of the event whatever may be about an excluded project.
    pub(super) fn screen(&mut self, payload: &Object) {
        let Some(mut fence) = Fence::new(self.config) else { return };
        let cwd = &self.event.cwd.clone().unwrap_or_else(|| self.project.dir.clone());
        let is_prompt_out =
            self.event.prompt.take_if(|prompt| fence.is_named_in(prompt, cwd)).is_some();
        self.keep_for_spool();
        if is_prompt_out || self.event.prompt.is_some() {
            self.warn_on_error(self.note_turn(is_prompt_out));
        }
        let input = payload.any(&TOOL_INPUT_KEYS).map(|input| input.raw()).unwrap_or_default();
        let crosses = |tool: &mut _| fence.is_crossed_by(tool, cwd) || fence.is_in_json(input, cwd);
        let is_call_out = self.event.tool.take_if(crosses).is_some();
        if is_call_out {
            self.warn_on_error(self.withdraw_turn());
        }
        if self.hook == Hook::Notify
            && let Notice::NeedsInput(reason, dialog) = &self.event.notice
            && (is_call_out
                || dialog.subject.iter().chain([reason]).any(|text| fence.is_named_in(text, cwd))
                || self.may_have_crossed().unwrap_or(true))
        {
            let dialog = Dialog::new(dialog.need, None);
            self.event.notice = Notice::NeedsInput(Redacted::default(), dialog);
        }
        if let Some(TurnEnd::Answered(Some(text)) | TurnEnd::Failed(text)) = &self.event.turn_end
            && (fence.is_named_in(text, cwd) || self.may_have_crossed().unwrap_or(true))
        {
            self.event.turn_end = self.event.turn_end.as_ref().map(without_words);
        }
    }

    /// The deadline may come while the store or the transcript is asked. The event is then spooled
    /// without its answer.
    fn keep_for_spool(&self) {
        let transition = match (self.hook, &self.event.turn_end) {
            (Hook::PromptSubmit, _) => Transition::Prompted,
            (Hook::StopTurn, Some(end)) => Transition::TurnEnded(without_words(end)),
            _ => return,
        };
        if let Some(id) = &self.event.session {
            self.update(id, transition);
        }
    }

    fn note_turn(&self, has_crossed: bool) -> Result<()> {
        let (store, id) = (self.store()?, self.session_id()?);
        match (store.has_note(id, Note::Crossed)?, has_crossed) {
            (false, true) => store.add_note(id, Note::Crossed, self.now),
            (true, false) => store.remove_note(id, Note::Crossed),
            _ => Ok(()),
        }
    }

    /// Takes back the prompt, which was stored before anything showed what it is about.
    fn withdraw_turn(&self) -> Result<()> {
        if let (Some(_), Some(id), Some(path)) =
            (&self.event.agent, &self.event.session, &self.event.transcript)
            && let Some(size) = transcript::size(path)
        {
            Withheld::of(&self.config.home, id).note_crossing(size)?;
        }
        let (store, id) = (self.store()?, self.session_id()?);
        if store.has_note(id, Note::Crossed)? {
            return Ok(());
        }
        store.write(|store| {
            store.add_note(id, Note::Crossed, self.now)?;
            let Some(mut session) = store.session(id)? else { return Ok(()) };
            session.forget_derived();
            session.local.pending = Default::default();
            session.refresh_from(&store.transcript_state(id)?.unwrap_or_default(), &self.project);
            sessions::save(store, &self.project, &session)?;
            store.owe_scrub()
        })
    }

    fn may_have_crossed(&self) -> Result<bool> {
        let (store, id) = (self.store()?, self.session_id()?);
        let mut session = match store.session(id)? {
            Some(session) => session,
            None => {
                let (host, computer) = (self.event.host.name, &self.config.computer);
                Session::new(id.clone(), host, &self.project, computer, self.now)
            }
        };
        session.local.transcript = self.event.transcript.clone().or(session.local.transcript);
        let size = session.local.transcript.as_deref().and_then(transcript::size).unwrap_or(0);
        Ok(size.saturating_sub(store.cursor(id)?.bytes) > MAX_UNREAD_BYTES
            || survey::has_crossed(store, &self.project, &session)?)
    }
}

fn without_words(end: &TurnEnd) -> TurnEnd {
    match end {
        TurnEnd::Answered(_) => TurnEnd::Answered(None),
        TurnEnd::Failed(_) => TurnEnd::Failed(Redacted::default()),
        TurnEnd::Interrupted => TurnEnd::Interrupted,
    }
}
