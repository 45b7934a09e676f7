//! Types into a worker, and only when both its hooks and its screen show that it takes a prompt.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::keeper::has_reported;
use super::prompt::Prompt;
use super::tmux::TmuxSession;
use super::workspace::Workspace;
use super::{Workers, events};
use crate::host::terminal::{InputArea, Screen};
use crate::memory::sessions;
use crate::model::session::entry::AGENT_PREFIX;
use crate::model::session::{Session, SessionId, State};
use crate::store::{Listener, NotificationKind, Worker};
use crate::text;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// An Enter that follows a paste at once is taken as part of it.
const PASTE_SETTLES: Duration = Duration::from_millis(400);
const SCREEN_SETTLES: Duration = Duration::from_millis(80);
const DIALOG_SETTLES: Duration = Duration::from_secs(1);
/// A busy agent keeps its screen moving. One this still is idle, though no hook said so, as after
/// Esc.
const IDLE_AFTER: Duration = Duration::from_secs(3);
/// Each look starts tmux, so a worker that is held up gets one only this often.
const LOOK_INTERVAL: Duration = Duration::from_millis(500);
const FIRST_HOOK_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_NOTIFICATIONS: usize = 10;
const MAX_NOTIFICATION_CHARS: usize = 2000;
const MAX_SCREEN_CHARS: usize = 1500;

pub struct Typist<'a> {
    workers: &'a Workers<'a>,
    tmux: TmuxSession<'a>,
    workspace: Workspace,
    seen: Option<SeenScreen>,
    looked_at: Instant,
    /// Text that waits for its Enter.
    pasted: Option<Pasted>,
    /// Listeners know what holds the worker up.
    announced: bool,
    started: bool,
}

/// The last screen, and since when it has looked so.
struct SeenScreen {
    screen: Screen,
    since: Instant,
}

struct Pasted {
    at: Instant,
    /// Its own echo looks like a dialog.
    echoes_question: bool,
}

impl Pasted {
    fn awaits_enter(&self, input: &InputArea, state: State, still: Duration) -> bool {
        match input {
            InputArea::Box { .. } if holds_our_prompt(input) => still >= SCREEN_SETTLES,
            InputArea::Box { .. } => still >= IDLE_AFTER,
            // A line of the paste may have begun a turn that now asks something.
            _ if state == State::Waiting => false,
            InputArea::Line => true,
            InputArea::Dialog => self.echoes_question,
            InputArea::Unknown => false,
        }
    }
}

fn holds_our_prompt(input: &InputArea) -> bool {
    matches!(input, InputArea::Box { draft: Some(draft), .. } if draft.starts_with(AGENT_PREFIX))
}

impl<'a> Typist<'a> {
    pub fn new(workers: &'a Workers, id: &SessionId) -> Self {
        let workspace = Workspace::of(workers.config, id);
        let pasted = workspace
            .take_paste_note()
            .map(|echoes_question| Pasted { at: Instant::now(), echoes_question });
        Self {
            workers,
            tmux: TmuxSession::of(workers.config, id),
            workspace,
            seen: None,
            looked_at: Instant::now(),
            pasted,
            announced: false,
            started: false,
        }
    }

    pub fn tick(&mut self, worker: &Worker) -> Result<()> {
        let (Some(session), Some(agent)) =
            (self.workers.store.session(&worker.session)?, worker.process)
        else {
            return Ok(());
        };
        if !self.started && has_reported(&session) {
            self.started = true;
            self.announced = false;
            self.tmux.close_on_exit()?;
        }
        let unheard = worker.typed_at.is_some_and(|at| at > session.local.updated_at);
        let has_input = !self.workspace.messages().is_empty() || self.has_notifications(worker)?;
        if !(has_input || unheard || self.pasted.is_some() || !self.started) {
            self.seen = None;
            return Ok(());
        }
        let is_idle =
            matches!(session.state, State::Idle | State::Ended) && worker.typed_at.is_none();
        let is_held_up = match &self.seen {
            Some(seen) => !is_idle || seen.since.elapsed() > IDLE_AFTER,
            None => false,
        };
        if is_held_up && self.pasted.is_none() && self.looked_at.elapsed() < LOOK_INTERVAL {
            return Ok(());
        }
        self.looked_at = Instant::now();
        let screen = match self.tmux.look(agent, self.workers.terminal) {
            Err(_) if !agent.is_alive() => return Ok(()),
            screen => screen?,
        };
        let since = match &self.seen {
            Some(seen) if seen.screen == screen => seen.since,
            _ => Instant::now(),
        };
        self.seen = Some(SeenScreen { screen: screen.clone(), since });
        let still = since.elapsed();
        if self.takes_enter(&screen.input, session.state, still, unheard) {
            self.pasted = None;
            self.seen = None;
            self.workspace.take_paste_note();
            return self.tmux.press_enter();
        }
        let takes_prompt = match screen.input {
            InputArea::Box { draft: None, busy: false } if is_idle => still >= SCREEN_SETTLES,
            InputArea::Box { draft: None, busy: false } => still >= IDLE_AFTER,
            InputArea::Line => is_idle,
            _ => false,
        };
        if has_input && takes_prompt && self.pasted.is_none() {
            return self.type_next(worker, &screen.input);
        }
        self.announce(worker, session, &screen, still)
    }

    /// Workers that listen to each other would wake each other for ever, so a chain of
    /// notifications stops once it is longer than workers can be nested. The rest comes with the
    /// next prompt.
    fn has_notifications(&self, worker: &Worker) -> Result<bool> {
        let pending = self.workers.store.notifications(&Listener::local(&worker.id))?;
        Ok(pending
            .iter()
            .any(|notification| notification.hops <= self.workers.config.workers.max_depth))
    }

    /// `unheard` if no hook has run since we typed: then an Enter may have been swallowed.
    fn takes_enter(&self, input: &InputArea, state: State, still: Duration, unheard: bool) -> bool {
        let Some(pasted) = &self.pasted else {
            return holds_our_prompt(input) && unheard && still >= DIALOG_SETTLES;
        };
        pasted.at.elapsed() >= PASTE_SETTLES && pasted.awaits_enter(input, state, still)
    }

    fn type_next(&mut self, worker: &Worker, input: &InputArea) -> Result<()> {
        let store = &self.workers.store;
        let message = self.workspace.messages().into_iter().next();
        let news = store.write(|store| {
            let limit = if message.is_some() { 0 } else { MAX_NOTIFICATIONS };
            let news = events::take(store, &Listener::local(&worker.id), limit)?;
            if message.is_some() || !news.is_empty() {
                let hops = news.iter().map(|notification| notification.hops).max().unwrap_or(0);
                store.update_worker(&worker.id, |worker| {
                    worker.typed_at = Some(Timestamp::now());
                    worker.hops = hops;
                })?;
            }
            Ok(news)
        })?;
        let prompt = match message {
            Some(path) => Workspace::take_message(&path)?,
            None if news.is_empty() => return Ok(()),
            None => {
                Prompt::notifications(&events::format_notifications(&news, MAX_NOTIFICATION_CHARS))
            }
        };
        let terminal = self.workers.terminal;
        let is_line = *input == InputArea::Line;
        if is_line {
            self.tmux.paste(&format!("{}{}", prompt.head, prompt.body))?;
        } else {
            // A long paste is wrapped in tags, and the head has to stay outside them.
            self.tmux.paste(&prompt.head)?;
            self.tmux.paste(&(terminal.escape_for_input_box)(&prompt.body))?;
        }
        let echoes_question = is_line && (terminal.ends_with_question)(&prompt.body);
        self.pasted = Some(Pasted { at: Instant::now(), echoes_question });
        self.seen = None;
        self.workspace.note_paste(echoes_question)
    }

    /// Tells listeners of what no hook will: a dialog outside a turn, or hooks that do not run.
    fn announce(
        &mut self,
        worker: &Worker,
        session: Session,
        screen: &Screen,
        still: Duration,
    ) -> Result<()> {
        let is_dialog = screen.input == InputArea::Dialog
            || (!self.started && (self.workers.terminal.mentions_question)(screen));
        let problem = if is_dialog
            && still >= DIALOG_SETTLES
            && (!self.started || session.state == State::Idle)
        {
            "It shows a dialog, which only a person may answer"
        } else if !self.started && worker.started_at < Timestamp::now() - FIRST_HOOK_TIMEOUT {
            "No hook has reported from it, so it cannot be heard (is `orion-hook install` done?)"
        } else {
            self.announced &= is_dialog || !self.started;
            return Ok(());
        };
        if self.announced {
            return Ok(());
        }
        self.announced = true;
        let shown = Redacted::new(&screen.text);
        let text = format!(
            "{problem}: `orion-hook workers attach {}`.\n{}",
            worker.id,
            text::tail(&shown, MAX_SCREEN_CHARS)
        );
        self.workers.store.write(|store| {
            if let Some(session) = store.session(&session.id)?
                && !has_reported(&session)
            {
                sessions::set_state(store, session, State::Waiting)?;
            }
            events::raise(
                store,
                &worker.id,
                NotificationKind::NeedsInput,
                &Redacted::assembled(text),
                0,
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enter_waits_once_a_hook_has_told_of_a_question() {
        let pasted = Pasted { at: Instant::now(), echoes_question: true };
        for input in [InputArea::Line, InputArea::Dialog] {
            assert!(pasted.awaits_enter(&input, State::Idle, IDLE_AFTER));
            assert!(!pasted.awaits_enter(&input, State::Waiting, IDLE_AFTER));
        }
    }
}
