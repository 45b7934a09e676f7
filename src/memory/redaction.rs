//! Masks what was stored earlier: by today's rules, or because a value has turned out to be secret.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::{learnings, sessions};
use crate::model::learning::LearningId;
use crate::model::session::SessionId;
use crate::store::{Item, Store, TEXT_COLUMNS, TextColumns};
use crate::text::redact::{self, Redacted, Secrets};
use crate::text::{line, tail};
use crate::time::Timestamp;

const MAX_CONTEXT_CHARS: usize = 40;

/// One stored text with secrets in it. It holds none of them.
#[derive(Serialize)]
pub struct StoredSecret {
    /// The session's or the learning's.
    pub id: String,
    pub place: &'static str,
    /// For each secret, the rule that found it.
    pub rules: Vec<&'static str>,
    /// What stands before the first.
    pub after: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RedactMode {
    Show,
    Mask,
}

/// Each item is masked in a transaction of its own, so that hooks need not wait. The old bytes
/// stay in the file until [`super::forget::scrub`].
pub fn redact_again(store: &Store, mode: RedactMode) -> Result<Vec<StoredSecret>> {
    let mut found = Vec::new();
    for columns in TEXT_COLUMNS {
        let redact = |finder: &mut Finder| redact_columns(store, columns, finder);
        found.extend(redact_each(store, &store.ids_in(columns)?, mode, redact)?);
    }
    let sessions = store.ids_of(Item::Session)?;
    found.extend(redact_each(store, &sessions, mode, |finder| redact_lines(store, finder))?);
    let learnings = store.ids_of(Item::Learning)?;
    found.extend(redact_each(store, &learnings, mode, |finder| redact_learning(store, finder))?);
    Ok(found)
}

/// Adds to a session's secrets, and masks the new ones in all that it has stored. Returns whether
/// any of that changed.
pub fn remember(store: &Store, id: &SessionId, secrets: &Secrets) -> Result<bool> {
    if secrets.is_empty() || store.secrets(id)?.merge(secrets).is_empty() {
        return Ok(false);
    }
    store.write(|store| {
        if store.session(id)?.is_none() {
            return Ok(false);
        }
        let mut known = store.secrets(id)?;
        let new = known.merge(secrets);
        store.save_secrets(id, &known)?;
        let mut changed = false;
        let mut mask = |id: &str, redact: &dyn Fn(&mut Finder) -> Result<()>| {
            let mut finder = Finder { values: Some(&new), ..Finder::new(id, RedactMode::Mask) };
            redact(&mut finder).map(|()| changed |= finder.must_save())
        };
        for columns in TEXT_COLUMNS {
            mask(id.as_str(), &|finder| redact_columns(store, columns, finder))?;
        }
        mask(id.as_str(), &|finder| redact_lines(store, finder))?;
        for learning in store.learnings_of_session(id)? {
            mask(learning.id.as_str(), &|finder| redact_learning(store, finder))?;
        }
        if changed {
            store.owe_scrub()?;
        }
        Ok(changed)
    })
}

/// Takes the write lock only for the items in which a first look found something.
fn redact_each(
    store: &Store,
    ids: &[String],
    mode: RedactMode,
    redact: impl Fn(&mut Finder) -> Result<()>,
) -> Result<Vec<StoredSecret>> {
    let mut found = Vec::new();
    for id in ids {
        let mut finder = Finder::new(id, RedactMode::Show);
        redact(&mut finder)?;
        if mode == RedactMode::Mask && !finder.found.is_empty() {
            finder = Finder::new(id, mode);
            store.write(|_| redact(&mut finder))?;
        }
        found.append(&mut finder.found);
    }
    Ok(found)
}

fn redact_columns(store: &Store, columns: &TextColumns, finder: &mut Finder) -> Result<()> {
    for cell in store.text_cells(columns, finder.id)? {
        let masked = if cell.is_json {
            let mut value = serde_json::from_str(&cell.text)?;
            finder.mask_json(columns.place, &mut value).then(|| value.to_string())
        } else {
            finder.masked(columns.place, &cell.text)
        };
        if let Some(masked) = masked
            && finder.must_save()
        {
            store.put_text_cell(columns, finder.id, &cell, &masked)?;
        }
    }
    // Saving a session queues its row, in which its brief travels too.
    if finder.must_save()
        && columns.are_shared()
        && let Some(session) = store.session(&finder.id.parse()?)?
    {
        sessions::write(store, &session)?;
    }
    Ok(())
}

fn redact_lines(store: &Store, finder: &mut Finder) -> Result<()> {
    let id: SessionId = finder.id.parse()?;
    let mut turns = store.turns(&id, 0, u32::MAX)?;
    for turn in &mut turns {
        finder.mask("turn", &mut turn.text);
    }
    let mut evidence = store.evidence(&id, 0, u32::MAX)?;
    for item in &mut evidence {
        finder.mask("evidence", &mut item.text);
        if let Some(errors) = &mut item.errors {
            finder.mask("evidence", errors);
        }
    }
    if !finder.must_save() {
        return Ok(());
    }
    sessions::drop_lines(store, &id, 0, u32::MAX)?;
    store.add_turns(&id, &turns)?;
    store.add_evidence(&id, &evidence)
}

fn redact_learning(store: &Store, finder: &mut Finder) -> Result<()> {
    let id: LearningId = finder.id.parse()?;
    let Some(mut learning) = store.learning(&id)? else { return Ok(()) };
    finder.mask("learning", &mut learning.content);
    if let Some(context) = &mut learning.context {
        finder.mask("learning", context);
    }
    let mut prerequisites = serde_json::to_value(&learning.prerequisites)?;
    finder.mask_json("learning", &mut prerequisites);
    if !finder.must_save() {
        return Ok(());
    }
    learning.prerequisites = serde_json::from_value(prerequisites)?;
    learning.updated_at = Timestamp::now();
    learnings::write(store, &learning)
}

/// Masks the texts of one item in memory, and notes what it found.
struct Finder<'a> {
    id: &'a str,
    mode: RedactMode,
    /// If set, it looks for these, and applies no rule.
    values: Option<&'a Secrets>,
    found: Vec<StoredSecret>,
}

impl<'a> Finder<'a> {
    fn new(id: &'a str, mode: RedactMode) -> Self {
        Self { id, mode, values: None, found: Vec::new() }
    }

    fn must_save(&self) -> bool {
        self.mode == RedactMode::Mask && !self.found.is_empty()
    }

    fn masked(&mut self, place: &'static str, text: &str) -> Option<String> {
        let (masked, rules) = match self.values {
            Some(values) => (values.mask(text)?, Vec::new()),
            None => {
                let masked = redact::mask(text)?;
                (masked.text, masked.secrets.iter().map(|secret| secret.rule).collect())
            }
        };
        let same = text.bytes().zip(masked.bytes()).take_while(|(old, new)| old == new).count();
        let before = tail(&text[..text.floor_char_boundary(same)], MAX_CONTEXT_CHARS);
        let after = line(before, MAX_CONTEXT_CHARS);
        self.found.push(StoredSecret { id: self.id.to_owned(), place, rules, after });
        Some(masked)
    }

    fn mask(&mut self, place: &'static str, text: &mut Redacted) {
        if let Some(masked) = self.masked(place, text) {
            *text = Redacted::assembled(masked);
        }
    }

    /// Returns whether any string in it changed.
    fn mask_json(&mut self, place: &'static str, value: &mut Value) -> bool {
        let mut changed = false;
        match value {
            Value::String(text) if self.values.is_some() && is_structure(text) => {}
            Value::String(text) => {
                if let Some(masked) = self.masked(place, text) {
                    *text = masked;
                    changed = true;
                }
            }
            Value::Array(items) => {
                for item in items {
                    changed |= self.mask_json(place, item);
                }
            }
            Value::Object(fields) => {
                for field in fields.values_mut() {
                    changed |= self.mask_json(place, field);
                }
            }
            _ => {}
        }
        changed
    }
}

/// A variant's name, an id or a path in stored JSON. A value may equal one by chance, and the row
/// could not be used without it.
fn is_structure(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphabetic() || c == '_' || c == '-')
        || text.len() >= 32 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
        || Path::new(text).is_absolute() && (!text.contains(' ') || Path::new(text).exists())
}
