//! Applies today's rules for secrets to what was stored earlier.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::Store;
use crate::model::learning::LearningId;
use crate::model::session::SessionId;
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

/// Columns of free text outside turns, evidence and learnings.
struct Columns {
    place: &'static str,
    table: &'static str,
    /// The column with the session's id.
    id: &'static str,
    plain: &'static [&'static str],
    json: &'static [&'static str],
}

const COLUMNS: &[Columns] = &[
    Columns {
        place: "session",
        table: "sessions",
        id: "id",
        plain: &["branch", "working_on", "summary", "reason", "remaining", "closed_because"],
        json: &["local"],
    },
    Columns {
        place: "checkpoint",
        table: "readings",
        id: "session_id",
        plain: &[],
        json: &["digest", "watch", "decoder"],
    },
    Columns { place: "brief", table: "briefs", id: "session_id", plain: &[], json: &["brief"] },
    Columns {
        place: "notification",
        table: "notifications",
        id: "session_id",
        plain: &["text"],
        json: &[],
    },
    Columns { place: "error", table: "jobs", id: "session_id", plain: &["error"], json: &[] },
    Columns {
        place: "error",
        table: "extractions",
        id: "session_id",
        plain: &["error"],
        json: &[],
    },
    Columns { place: "error", table: "shared", id: "id", plain: &["refusal"], json: &[] },
];

impl Store {
    /// Each item is masked in a transaction of its own, so that hooks need not wait. The old bytes
    /// stay in the file until [`Store::scrub`].
    pub fn redact_again(&self, mode: RedactMode) -> Result<Vec<StoredSecret>> {
        let mut found = Vec::new();
        for columns in COLUMNS {
            let Columns { table, id, .. } = columns;
            let sql = format!("SELECT DISTINCT {id} AS id FROM {table}");
            self.redact_each(&sql, mode, &mut found, |finder| {
                self.redact_columns(columns, finder)
            })?;
        }
        let sessions = "SELECT id FROM sessions";
        self.redact_each(sessions, mode, &mut found, |finder| self.redact_turns(finder))?;
        self.redact_each(sessions, mode, &mut found, |finder| self.redact_evidence(finder))?;
        let learnings = "SELECT id FROM learnings";
        self.redact_each(learnings, mode, &mut found, |finder| self.redact_learning(finder))?;
        Ok(found)
    }

    /// Takes the write lock only for the items in which a first look found something.
    fn redact_each(
        &self,
        select_ids: &str,
        mode: RedactMode,
        found: &mut Vec<StoredSecret>,
        redact: impl Fn(&mut Finder) -> Result<()>,
    ) -> Result<()> {
        for id in self.rows(select_ids, [], |row| row.get::<_, String>("id"))? {
            let mut finder = Finder { id: &id, mode: RedactMode::Show, found: Vec::new() };
            redact(&mut finder)?;
            if mode == RedactMode::Mask && !finder.found.is_empty() {
                finder = Finder { id: &id, mode, found: Vec::new() };
                self.write(|_| redact(&mut finder))?;
            }
            found.append(&mut finder.found);
        }
        Ok(())
    }

    fn redact_columns(&self, columns: &Columns, finder: &mut Finder) -> Result<()> {
        let Columns { place, table, id, plain, json } = columns;
        for column in plain.iter().chain(*json) {
            let sql = format!("SELECT {column} FROM {table} WHERE {id} = ? AND {column} NOTNULL");
            for old in self.rows(&sql, [finder.id], |row| row.get::<_, String>(*column))? {
                let new = if json.contains(column) {
                    let mut value = serde_json::from_str(&old)?;
                    if !finder.mask_json(place, &mut value) {
                        continue;
                    }
                    value.to_string()
                } else {
                    let Some(masked) = finder.masked(place, &old) else { continue };
                    masked
                };
                if finder.must_save() {
                    let sql =
                        format!("UPDATE {table} SET {column} = ? WHERE {id} = ? AND {column} = ?");
                    self.execute(&sql, (new, finder.id, old))?;
                }
            }
        }
        // Saving a session queues its row, in which its brief travels too.
        if finder.must_save()
            && matches!(*table, "sessions" | "briefs")
            && let Some(session) = self.session(&finder.id.parse()?)?
        {
            self.save_session(&session)?;
        }
        Ok(())
    }

    fn redact_turns(&self, finder: &mut Finder) -> Result<()> {
        let id: SessionId = finder.id.parse()?;
        let mut turns = self.turns(&id, 0, u32::MAX)?;
        for turn in &mut turns {
            finder.mask("turn", &mut turn.text);
        }
        if !finder.must_save() {
            return Ok(());
        }
        self.delete_turns(&id)?;
        self.add_turns(&id, &turns)
    }

    fn redact_evidence(&self, finder: &mut Finder) -> Result<()> {
        let id: SessionId = finder.id.parse()?;
        let mut evidence = self.evidence(&id, 0, u32::MAX)?;
        for item in &mut evidence {
            finder.mask("evidence", &mut item.text);
            if let Some(errors) = &mut item.errors {
                finder.mask("evidence", errors);
            }
        }
        if !finder.must_save() {
            return Ok(());
        }
        self.delete_evidence(&id)?;
        self.add_evidence(&id, &evidence)
    }

    fn redact_learning(&self, finder: &mut Finder) -> Result<()> {
        let id: LearningId = finder.id.parse()?;
        let Some(mut learning) = self.learning(&id)? else { return Ok(()) };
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
        self.save_learning(&learning)
    }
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
