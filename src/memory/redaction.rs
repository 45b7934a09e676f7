//! Applies today's rules for secrets to what was stored earlier.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::{learnings, sessions};
use crate::model::learning::LearningId;
use crate::model::session::SessionId;
use crate::store::{Item, Store, TEXT_COLUMNS, TextColumns};
use crate::text::redact::{self, Redacted};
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

/// Takes the write lock only for the items in which a first look found something.
fn redact_each(
    store: &Store,
    ids: &[String],
    mode: RedactMode,
    redact: impl Fn(&mut Finder) -> Result<()>,
) -> Result<Vec<StoredSecret>> {
    let mut found = Vec::new();
    for id in ids {
        let mut finder = Finder { id, mode: RedactMode::Show, found: Vec::new() };
        redact(&mut finder)?;
        if mode == RedactMode::Mask && !finder.found.is_empty() {
            finder = Finder { id, mode, found: Vec::new() };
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
    found: Vec<StoredSecret>,
}

impl Finder<'_> {
    fn must_save(&self) -> bool {
        self.mode == RedactMode::Mask && !self.found.is_empty()
    }

    fn masked(&mut self, place: &'static str, text: &str) -> Option<String> {
        let masked = redact::mask(text)?;
        let same =
            text.bytes().zip(masked.text.bytes()).take_while(|(old, new)| old == new).count();
        let before = tail(&text[..text.floor_char_boundary(same)], MAX_CONTEXT_CHARS);
        let after = line(before, MAX_CONTEXT_CHARS);
        self.found.push(StoredSecret { id: self.id.to_owned(), place, rules: masked.rules, after });
        Some(masked.text)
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
