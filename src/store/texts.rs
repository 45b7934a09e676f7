//! The stored free text that has no type of its own, cell by cell.

use anyhow::Result;

use super::Store;

/// Columns of free text outside turns, evidence and learnings.
pub struct TextColumns {
    pub place: &'static str,
    table: &'static str,
    /// The column with the session's id.
    id: &'static str,
    plain: &'static [&'static str],
    json: &'static [&'static str],
}

pub const TEXT_COLUMNS: &[TextColumns] = &[
    TextColumns {
        place: "session",
        table: "sessions",
        id: "id",
        plain: &["branch", "working_on", "summary", "reason", "remaining", "closed_because"],
        json: &["local"],
    },
    TextColumns {
        place: "checkpoint",
        table: "readings",
        id: "session_id",
        plain: &[],
        json: &["digest", "watch", "decoder", "course"],
    },
    TextColumns { place: "brief", table: "briefs", id: "session_id", plain: &[], json: &["brief"] },
    TextColumns {
        place: "notification",
        table: "notifications",
        id: "session_id",
        plain: &["text"],
        json: &[],
    },
    TextColumns { place: "error", table: "jobs", id: "session_id", plain: &["error"], json: &[] },
    TextColumns {
        place: "error",
        table: "extractions",
        id: "session_id",
        plain: &["error"],
        json: &[],
    },
    TextColumns { place: "error", table: "shared", id: "id", plain: &["refusal"], json: &[] },
];

pub struct TextCell {
    column: &'static str,
    pub is_json: bool,
    pub text: String,
}

impl TextColumns {
    /// Whether they travel in a session's row.
    pub fn are_shared(&self) -> bool {
        matches!(self.table, "sessions" | "briefs")
    }
}

impl Store {
    pub fn ids_in(&self, columns: &TextColumns) -> Result<Vec<String>> {
        let TextColumns { table, id, .. } = columns;
        self.rows(&format!("SELECT DISTINCT {id} AS id FROM {table}"), [], |row| row.get("id"))
    }

    pub fn text_cells(&self, columns: &TextColumns, item: &str) -> Result<Vec<TextCell>> {
        let TextColumns { table, id, plain, json, .. } = columns;
        let mut cells = Vec::new();
        for &column in plain.iter().chain(*json) {
            let sql = format!("SELECT {column} FROM {table} WHERE {id} = ? AND {column} NOTNULL");
            cells.extend(self.rows(&sql, [item], |row| {
                Ok(TextCell { column, is_json: json.contains(&column), text: row.get(column)? })
            })?);
        }
        Ok(cells)
    }

    pub fn put_text_cell(
        &self,
        columns: &TextColumns,
        item: &str,
        old: &TextCell,
        text: &str,
    ) -> Result<()> {
        let (TextColumns { table, id, .. }, column) = (columns, old.column);
        let sql = format!("UPDATE {table} SET {column} = ? WHERE {id} = ? AND {column} = ?");
        self.execute(&sql, (text, item, &old.text)).map(drop)
    }
}
