//! Orion's own SQLite file, which we only ever read.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row};

use crate::model::app_context::{ActiveProject, Contact};
use crate::text::redact::Redacted;
use crate::time::{DAY, Timestamp};

const MAX_PROJECTS: usize = 5;
const MAX_CONTACTS: usize = 10;
const PATIENCE: Duration = Duration::from_millis(100);

pub struct AppDb(Connection);

impl AppDb {
    pub fn open(path: &Path) -> Result<Self> {
        let conn = Connection::open_with_flags(
            path,
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        conn.busy_timeout(PATIENCE)?;
        Ok(Self(conn))
    }

    pub fn active_projects(&self) -> Result<Vec<ActiveProject>> {
        let mut query = self.0.prepare(
            "SELECT id, name, updated_at FROM projects WHERE status = 'active' AND name NOTNULL",
        )?;
        let rows = query.query_map([], |row| Ok((time(row, 2), text(row, 0), text(row, 1))))?;
        let projects = newest(rows.collect::<Result<_, _>>()?, MAX_PROJECTS);
        Ok(projects
            .filter_map(|(_, id, name)| {
                Some(ActiveProject { id: Redacted::new(&id?), name: Redacted::new(&name?) })
            })
            .collect())
    }

    pub fn recent_contacts(&self, now: Timestamp) -> Result<Vec<Contact>> {
        let mut query = self.0.prepare(
            "SELECT last_interaction_at, id, name FROM contacts WHERE last_interaction_at NOTNULL AND name NOTNULL",
        )?;
        let rows = query.query_map([], |row| {
            Ok((time(row, 0), row.get::<_, rusqlite::types::Value>(1)?, text(row, 2)))
        })?;
        let mut rows: Vec<_> = rows.collect::<Result<_, _>>()?;
        rows.retain(|(at, ..)| *at > Some(now - DAY * 7));
        let contact = |(at, id, name): (Option<Timestamp>, _, Option<String>)| {
            Some(Contact { name: Redacted::new(&name?), email: self.email(&id), last_seen: at? })
        };
        Ok(newest(rows, MAX_CONTACTS).filter_map(contact).collect())
    }

    /// A file has one of the two places, so a failing query is no error.
    fn email(&self, contact: &rusqlite::types::Value) -> Option<Redacted> {
        [
            "SELECT email FROM contacts WHERE id = ?",
            "SELECT value FROM contact_methods WHERE contact_id = ? AND type = 'email' ORDER BY is_primary DESC",
        ]
        .into_iter()
        .find_map(|sql| Redacted::non_empty(&self.0.prepare_cached(sql).ok()?.query_row([contact], |row| Ok(text(row, 0))).ok()??))
    }
}

/// Times come in several spellings, which SQL cannot put in order.
fn newest<A, B>(
    mut rows: Vec<(Option<Timestamp>, A, B)>,
    limit: usize,
) -> impl Iterator<Item = (Option<Timestamp>, A, B)> {
    rows.sort_by_key(|(at, ..)| std::cmp::Reverse(*at));
    rows.into_iter().take(limit)
}

fn time(row: &Row, column: usize) -> Option<Timestamp> {
    Timestamp::parse(&text(row, column)?)
}

fn text(row: &Row, column: usize) -> Option<String> {
    match row.get_ref(column).ok()? {
        ValueRef::Null => None,
        ValueRef::Integer(number) => Some(number.to_string()),
        ValueRef::Real(number) => Some(number.to_string()),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            Some(String::from_utf8_lossy(bytes).into_owned())
        }
    }
}
