//! Gathers from the store what one call to the model is to read.

use anyhow::Result;

use super::excerpt::{self, Excerpt};
use super::prompt::{self, Background};
use crate::memory::{self, related};
use crate::model::learning::Learning;
use crate::model::project::Project;
use crate::model::session::entry::Speaker;
use crate::model::session::review::TurnId;
use crate::model::session::transcript_state::{Phase, TranscriptState};
use crate::model::session::{Session, SessionId, State};
use crate::store::{Extraction, Item, Store, StoredTurn};
use crate::text::terms::Terms;

const MAX_KNOWN: usize = 10;
const MAX_SHOWN: usize = 20;
/// Enough lines to hold the earlier context.
const CONTEXT_LINES: u32 = 400;

pub struct Request {
    pub session: Session,
    pub excerpt: Excerpt,
    /// The session's newest turn, if the excerpt ends with it. No other turn's ending counts.
    pub turn: Option<TurnId>,
}

impl Request {
    /// None if the session is gone, or if `is_patient` and only a running turn is left to read.
    pub fn of(store: &Store, extraction: &Extraction, is_patient: bool) -> Result<Option<Self>> {
        let Some(session) = store.session(&extraction.session)? else { return Ok(None) };
        let state = store.transcript_state(&session.id)?.unwrap_or_default();
        let mut turns = store.messages(&session.id, extraction.read_line, extraction.due_line)?;
        let mut until = extraction.due_line;
        let mut is_newest = session.local.pending.unwritten_text(&state).is_none()
            && store.messages(&session.id, until, u32::MAX)?.is_empty();

        if is_newest && is_patient && is_mid_turn(&session, &state) {
            let start = turns.iter().rposition(|turn| turn.speaker == Speaker::Person);
            let Some(start @ 1..) = start else { return Ok(None) };
            until = turns[start - 1].line;
            turns.truncate(start);
            is_newest = false;
        }
        // Stop often fires before the answer is in the transcript.
        if is_newest
            && let Some(text) = session.local.pending.unwritten_closing(&state)
            && let Some(last) = turns.last()
        {
            turns.push(StoredTurn { speaker: Speaker::Agent, text: text.clone(), ..last.clone() });
        }
        let excerpt = Excerpt::first_of(turns, until);
        let turn =
            if is_newest && excerpt.is_last { Some(session.latest_turn(&state)) } else { None };
        Ok(Some(Self { session, excerpt, turn }))
    }
}

fn is_mid_turn(session: &Session, state: &TranscriptState) -> bool {
    matches!(session.state, State::Working | State::Waiting)
        && matches!(state.turn.phase, Phase::Asked | Phase::Working)
}

pub fn prompt(
    store: &Store,
    project: &Project,
    session: &Session,
    extraction: &Extraction,
    excerpt: &Excerpt,
) -> Result<String> {
    let start = extraction.read_line;
    let earlier = store.messages(&session.id, start.saturating_sub(CONTEXT_LINES), start)?;
    let background = Background {
        title: session.working_on.text.as_deref().unwrap_or_default(),
        earlier: excerpt::context(&earlier),
        known: known_near(store, project, excerpt)?,
        shown: shown_and_unrated(store, &session.id)?,
    };
    Ok(prompt::build(excerpt, &background))
}

fn known_near(store: &Store, project: &Project, excerpt: &Excerpt) -> Result<Vec<Learning>> {
    let mut typed = Vec::new();
    for turn in &excerpt.turns {
        if turn.speaker == Speaker::Person {
            typed.push(&*turn.text);
        }
    }
    let terms = Terms::without_stop_words(&typed.join("\n"));
    related::nearest(store, &memory::scope(store, project)?, &terms.distinct(), MAX_KNOWN)
}

fn shown_and_unrated(store: &Store, session: &SessionId) -> Result<Vec<Learning>> {
    let mut shown = Vec::new();
    for item in store.shown(session)?.into_iter().rev() {
        if item.kind == Item::Learning && item.rating.is_none() && shown.len() < MAX_SHOWN {
            shown.extend(store.learning(&item.id.parse()?)?);
        }
    }
    Ok(shown)
}
