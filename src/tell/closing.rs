//! The last words that a session's agent said.

use anyhow::Result;

use crate::model::session::entry::Speaker;
use crate::model::session::{Session, summary};
use crate::store::Store;

const MAX_MESSAGES: usize = 6;
/// A last message shorter than this, such as "Running the tests.", needs those before it.
const ENOUGH_CHARS: usize = 200;

pub struct Closing {
    pub words: String,
    /// A later prompt got no words in reply.
    pub precedes_prompt: bool,
}

pub fn closing_words(store: &Store, session: &Session) -> Result<Option<Closing>> {
    let pending = &session.local.pending;
    if pending.answer().is_some() {
        let state = store.transcript_state(&session.id)?.unwrap_or_default();
        if let Some(words) = pending.unwritten_closing(&state) {
            return Ok(Some(Closing { words: words.to_string(), precedes_prompt: false }));
        }
    }
    // Another computer may have gone on from the turns that are stored here.
    if !session.remote
        && let Some(closing) = from_turns(store, session)?
    {
        return Ok(Some(closing));
    }
    match from_summary(session) {
        None if session.remote => from_turns(store, session),
        closing => Ok(closing),
    }
}

fn from_turns(store: &Store, session: &Session) -> Result<Option<Closing>> {
    let messages = store.last_messages(&session.id, MAX_MESSAGES)?;
    let Some(last) = messages.iter().position(|turn| turn.speaker == Speaker::Agent) else {
        return Ok(None);
    };
    let mut words = messages[last].text.to_string();
    for earlier in &messages[last + 1..] {
        if earlier.speaker != Speaker::Agent || words.chars().count() >= ENOUGH_CHARS {
            break;
        }
        words = format!("{}\n[…]\n{words}", earlier.text);
    }
    Ok(Some(Closing { words, precedes_prompt: last > 0 }))
}

fn from_summary(session: &Session) -> Option<Closing> {
    if session.summary.stated {
        return None;
    }
    let words = summary::last_said(session.summary.text.as_ref()?)?;
    Some(Closing { words: words.to_owned(), precedes_prompt: false })
}
