//! Asks the full-text index which documents have a query's terms.

use anyhow::Result;

use super::Store;
use super::columns::Json;
use super::learnings::LearningNumber;
use super::named_row::{NamedRow, by_name};
use super::parts::{PartId, SessionNumber};
use super::scope::{IN_SCOPE, Scope};
use crate::time::Timestamp;

/// What the index holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SearchDocument {
    Part(PartId),
    Learning(LearningNumber),
}

/// What a search finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SearchItem {
    Session(SessionNumber),
    Learning(LearningNumber),
}

impl SearchDocument {
    pub fn item(self) -> SearchItem {
        match self {
            Self::Part(part) => SearchItem::Session(part.session),
            Self::Learning(number) => SearchItem::Learning(number),
        }
    }

    fn rowid(self) -> i64 {
        match self {
            Self::Part(part) => part.rowid(),
            Self::Learning(number) => -number.0,
        }
    }
}

/// A term, or any term that starts with it.
#[derive(Clone)]
pub struct Pattern {
    pub term: String,
    pub is_prefix: bool,
}

impl Pattern {
    pub fn matches(&self, term: &str) -> bool {
        if self.is_prefix { term.starts_with(&self.term) } else { term == self.term }
    }

    /// In FTS5's syntax, in which a quoted string is only ever text.
    fn expression(&self) -> String {
        let star = if self.is_prefix { "*" } else { "" };
        format!("\"{}\"{star}", self.term.replace('"', "\"\""))
    }
}

impl Store {
    /// Each session and active learning, with when it was last active or seen.
    pub fn search_items(&self, scope: &Scope) -> Result<Vec<(SearchItem, Timestamp)>> {
        let sql = format!("SELECT number, last_heartbeat FROM sessions WHERE {IN_SCOPE}");
        let read = by_name(|row| {
            Ok((SearchItem::Session(SessionNumber(row.get("number")?)), row.get("last_heartbeat")?))
        });
        let mut items = self.rows(&sql, [scope.parameter()], read)?;
        let sql = format!("SELECT number, seen_at FROM learnings WHERE active AND {IN_SCOPE}");
        let read = by_name(|row| {
            Ok((SearchItem::Learning(LearningNumber(row.get("number")?)), row.get("seen_at")?))
        });
        items.extend(self.rows(&sql, [scope.parameter()], read)?);
        Ok(items)
    }

    pub fn documents_with(&self, pattern: &Pattern) -> Result<Vec<SearchDocument>> {
        self.matching(&pattern.expression())
    }

    /// Those in which at most `between` terms stand between the two.
    pub fn documents_with_pair(
        &self,
        first: &Pattern,
        second: &Pattern,
        between: u32,
    ) -> Result<Vec<SearchDocument>> {
        self.matching(&format!("NEAR({} {}, {between})", first.expression(), second.expression()))
    }

    fn matching(&self, expression: &str) -> Result<Vec<SearchDocument>> {
        self.rows("SELECT rowid FROM words WHERE words MATCH ?", [expression], by_name(document))
    }

    /// FTS5's own BM25 of these documents.
    pub fn bm25(
        &self,
        patterns: &[&Pattern],
        documents: &[SearchDocument],
    ) -> Result<Vec<(SearchDocument, f64)>> {
        let expressions: Vec<_> = patterns.iter().map(|pattern| pattern.expression()).collect();
        let rowids: Vec<i64> = documents.iter().map(|document| document.rowid()).collect();
        // Without the plus sign, SQLite would run the whole query again for each document.
        let sql = "SELECT rowid, -bm25(words) AS score FROM words \
                   WHERE words MATCH ? AND +rowid IN (SELECT value FROM json_each(?))";
        let read = by_name(|row| Ok((document(row)?, row.get("score")?)));
        self.rows(sql, (expressions.join(" OR "), Json(rowids)), read)
    }
}

fn document(row: &NamedRow) -> rusqlite::Result<SearchDocument> {
    let rowid: i64 = row.get("rowid")?;
    if rowid < 0 {
        return Ok(SearchDocument::Learning(LearningNumber(-rowid)));
    }
    Ok(SearchDocument::Part(PartId::from_rowid(rowid)))
}
