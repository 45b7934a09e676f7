//! What each listener was told. `show` lists it, and a compaction empties it.

use anyhow::Result;

use super::{Fact, Listener, Told};
use crate::host::event::Hook;
use crate::model::session::SessionId;
use crate::store::{Counter, Item, Note};
use crate::text;

impl Fact {
    /// The session or learning that it shows.
    fn item(&self) -> Option<(Item, &str)> {
        match self {
            Self::Session(id)
            | Self::Thread(id)
            | Self::Recalled(id)
            | Self::Fix { by: id, .. } => Some((Item::Session, id.as_str())),
            Self::Learning(id) | Self::LearningAtCall(id) => Some((Item::Learning, id.as_str())),
            Self::Withdrawn(_) | Self::Closing(_) | Self::Clash(_) | Self::Compaction => None,
        }
    }
}

impl Listener<'_> {
    /// Under whose name it is noted. A subagent has not heard what the main agent has.
    fn name(&self) -> Result<Option<SessionId>> {
        match (self.session, self.agent) {
            (Some(session), Some(agent)) => {
                text::fingerprint(format!("{session}\n{agent}")).parse().map(Some)
            }
            (session, _) => Ok(session.cloned()),
        }
    }

    /// None for a fact that is kept only in the session's audit.
    fn note<'f>(&self, fact: &'f Fact) -> Option<Note<'f>> {
        match fact {
            Fact::LearningAtCall(id) => Some(Note::Told(id)),
            Fact::Learning(id) if self.agent.is_some() => Some(Note::Told(id)),
            Fact::Fix { error, .. } => Some(Note::ToldFix(error)),
            Fact::Closing(id) => Some(Note::ToldClosing(id)),
            Fact::Recalled(id) => Some(Note::Recalled(id)),
            Fact::Clash(file) => Some(Note::Warned(file)),
            Fact::Session(_)
            | Fact::Thread(_)
            | Fact::Learning(_)
            | Fact::Withdrawn(_)
            | Fact::Compaction => None,
        }
    }

    /// Whether it was told that since its last compaction.
    pub fn has_heard(&self, fact: &Fact) -> Result<bool> {
        match (self.name()?, self.note(fact), fact.item()) {
            (Some(name), Some(note), _) => self.store.has_note(&name, note),
            (_, None, Some((_, id))) => Ok(self.heard_ids()?.iter().any(|heard| heard == id)),
            _ => Ok(false),
        }
    }

    /// The ids of the sessions and learnings that the main agent has in its context.
    pub(super) fn heard_ids(&self) -> Result<Vec<String>> {
        match (self.session, self.agent) {
            (Some(session), None) => self.store.in_context(session),
            _ => Ok(Vec::new()),
        }
    }
}

/// Enters what the listener is about to hear, and counts its cost.
pub fn enter(listener: &Listener, hook: Hook, told: &Told) -> Result<()> {
    let Listener { store, now, .. } = *listener;
    if let Some(name) = listener.name()? {
        if told.facts.contains(&Fact::Compaction) {
            store.clear_context(&name)?;
            store.remove_note(&name, Note::Compacted)?;
        }
        for fact in &told.facts {
            if let Some(note) = listener.note(fact) {
                store.add_note(&name, note, now)?;
            }
            if let (Some((kind, id)), None) = (fact.item(), listener.agent) {
                store.mark_shown(&name, kind, id, hook.as_str(), now)?;
            }
            match fact {
                Fact::Thread(thread) => store.mark_offered(&name, thread)?,
                Fact::Withdrawn(id) => store.take_from_context(&name, id.as_str())?,
                _ => {}
            }
        }
        for (id, words) in told.wordings.iter().filter(|_| listener.agent.is_none()) {
            store.mark_words(&name, id, words)?;
        }
    }
    store.count(
        Counter::TokensInjected,
        &listener.project.key,
        text::tokens(&told.text) as u32,
        now,
    )
}
