//! Keeps the full-text index and the sessions' topics up to date. A change to a session only marks
//! it, which is all that a hook can afford. The drainer, `import` and `search` do the indexing.

use std::time::Duration;

use anyhow::Result;

use super::Store;
use super::learnings::LearningNumber;
use super::parts::{Heading, Part, PartId, SessionNumber};
use crate::model::learning::Learning;
use crate::model::session::SessionId;
use crate::model::session::entry::Speaker;
use crate::model::session::passage::Source;
use crate::model::session::topic::TopicCounter;
use crate::text::terms::Terms;

// These bound how long a batch's transaction keeps hooks waiting.
const MAX_BATCH_SESSIONS: usize = 200;
const MAX_BATCH_BYTES: usize = 2 << 20;
/// Longer than a waiting hook sleeps between two tries for the lock.
pub const PAUSE_BETWEEN_BATCHES: Duration = Duration::from_millis(3);

/// In `unindexed`, a migration's request to build the whole index again.
const EVERYTHING: SessionNumber = SessionNumber(0);

/// A session that has changed from a line on.
struct Change {
    session: SessionNumber,
    line: u32,
}

/// What a batch changes in the full-text index.
#[derive(Default)]
struct Batch {
    outdated: Vec<PartId>,
    fresh: Vec<(PartId, String)>,
    bytes: usize,
}

impl Store {
    /// Call it after any change to a session's turns or evidence, with the first line that changed.
    pub(super) fn mark_unindexed(&self, id: &SessionId, line: u32) -> Result<()> {
        let sql = "INSERT INTO unindexed SELECT number, ?2 FROM sessions WHERE id = ?1 \
                   ON CONFLICT DO UPDATE SET line = min(line, excluded.line)";
        self.execute(sql, (id, line))?;
        Ok(())
    }

    /// The heading belongs to the last part.
    pub(super) fn mark_heading_unindexed(&self, session: SessionNumber) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO unindexed VALUES (?, ?)", (session.0, u32::MAX))?;
        Ok(())
    }

    /// Indexes all that has changed. It writes nothing if nothing has.
    pub fn update_index(&self) -> Result<()> {
        let mut is_first = true;
        while self.exists("SELECT 1 FROM unindexed", [])? {
            if !std::mem::take(&mut is_first) {
                std::thread::sleep(PAUSE_BETWEEN_BATCHES);
            }
            self.write(Self::index_batch)?;
        }
        Ok(())
    }

    fn index_batch(&self) -> Result<()> {
        let sql = format!("SELECT * FROM unindexed ORDER BY session LIMIT {MAX_BATCH_SESSIONS}");
        let changes = self.rows(&sql, [], |row| {
            Ok(Change { session: SessionNumber(row.get("session")?), line: row.get("line")? })
        })?;
        let mut batch = Batch::default();
        for change in &changes {
            if change.session == EVERYTHING {
                return self.start_index_afresh();
            }
            if batch.bytes < MAX_BATCH_BYTES {
                self.add_change(&mut batch, change)?;
            }
        }
        // In a run of their own, since any other statement may make FTS5 write out what it holds.
        for part in batch.outdated {
            self.unindex_words(part.rowid())?;
        }
        for (part, terms) in batch.fresh {
            self.index_words(part.rowid(), &terms)?;
        }
        Ok(())
    }

    fn start_index_afresh(&self) -> Result<()> {
        self.conn.execute_batch(
            "INSERT INTO words (words) VALUES ('delete-all'); DELETE FROM unindexed; \
             INSERT INTO unindexed SELECT number, 0 FROM sessions; \
             DELETE FROM topics; DELETE FROM topic_terms",
        )?;
        let sql = "SELECT number FROM learnings WHERE active ORDER BY number DESC";
        for number in self.rows(sql, [], |row| row.get("number").map(LearningNumber))? {
            if let Some(learning) = self.learning_by_number(number)? {
                self.index_learning_text(number, &learning)?;
            }
        }
        Ok(())
    }

    /// Replaces the part that holds the changed line, and as many after it as fit in the batch.
    fn add_change(&self, batch: &mut Batch, change: &Change) -> Result<()> {
        let session = change.session;
        self.execute("DELETE FROM unindexed WHERE session = ?", [session.0])?;
        let indexed = self.indexed_parts(session)?;
        let mut id = PartId { session, first_line: 0 };
        // A part also changes if lines come or go where the next one starts.
        if let Some(changed) = indexed.iter().rfind(|part| part.first_line < change.line) {
            id = *changed;
        }
        batch.outdated.extend(indexed.iter().filter(|part| **part >= id));
        let Some(heading) = self.heading(session)? else { return self.delete_topic(session) };
        loop {
            let part = self.part(id)?;
            batch.bytes += part.bytes;
            batch.fresh.push((id, self.terms_of_part(id, &part, &heading)?));
            let Some(next_line) = part.next_line else { return Ok(()) };
            if batch.bytes >= MAX_BATCH_BYTES && id.first_line > change.line {
                self.execute("INSERT INTO unindexed VALUES (?, ?)", (session.0, next_line))?;
                return Ok(());
            }
            id.first_line = next_line;
        }
    }

    fn indexed_parts(&self, session: SessionNumber) -> Result<Vec<PartId>> {
        let first = PartId { session, first_line: 0 };
        let last = PartId { session, first_line: u32::MAX };
        self.rows(
            "SELECT rowid FROM words WHERE rowid BETWEEN ? AND ? ORDER BY rowid",
            (first.rowid(), last.rowid()),
            |row| row.get("rowid").map(PartId::from_rowid),
        )
    }

    /// The first part also gives the session its topic, which is saved on the way.
    fn terms_of_part(&self, id: PartId, part: &Part, heading: &Heading) -> Result<String> {
        let has_topic = id.first_line == 0 && is_worth_recalling(part, heading);
        let mut all = String::with_capacity(part.bytes);
        let mut topic = TopicCounter::default();
        for passage in &part.passages {
            let terms = Terms::for_search(&passage.text);
            all.push_str(terms.as_str());
            if has_topic {
                topic.add(passage, &terms);
            }
        }
        if part.next_line.is_none() {
            all.push_str(Terms::for_search(&heading.text()).as_str());
        }
        if id.first_line == 0 {
            self.delete_topic(id.session)?;
        }
        if has_topic {
            if part.passages.is_empty() {
                topic.add_summary(heading.summary.as_deref().unwrap_or_default());
            }
            let topic = topic.finish(heading.title.as_deref().unwrap_or_default());
            self.add_topic(id.session, &heading.project_key, &topic)?;
        }
        Ok(all)
    }

    /// A learning stands in the index under its number, negated.
    pub(super) fn index_learning_text(
        &self,
        number: LearningNumber,
        learning: &Learning,
    ) -> Result<()> {
        self.index_words(-number.0, Terms::for_search(&learning.full_text()).as_str())
    }

    pub(super) fn unindex_learning_text(&self, number: LearningNumber) -> Result<()> {
        self.unindex_words(-number.0)
    }

    fn index_words(&self, rowid: i64, terms: &str) -> Result<()> {
        self.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (rowid, terms))?;
        Ok(())
    }

    fn unindex_words(&self, rowid: i64) -> Result<()> {
        self.execute("DELETE FROM words WHERE rowid = ?", [rowid])?;
        Ok(())
    }
}

/// Something must have come of it. A script that only had a text written did no work on the project.
fn is_worth_recalling(part: &Part, heading: &Heading) -> bool {
    if part.passages.is_empty() {
        return heading.summary.is_some();
    }
    part.passages.iter().any(|passage| match passage.source {
        Source::Said(speaker) => speaker == Speaker::Agent && !heading.unattended,
        Source::Evidence(_) | Source::Errors => true,
    })
}
