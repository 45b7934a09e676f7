//! Orion's own SQLite file, which we only ever read.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, OpenFlags, Row};

use crate::config::Config;
use crate::model::app_context::{ActiveProject, AppContext, Contact};
use crate::text::redact::Redacted;
use crate::time::{DAY, Timestamp};

const MAX_PROJECTS: usize = 5;
const MAX_CONTACTS: usize = 10;
const BUSY_TIMEOUT: Duration = Duration::from_millis(100);

const PROJECTS: &str = "SELECT id, name, updated_at AS at FROM projects
    WHERE status = 'active' AND name NOTNULL";
const CONTACTS: &str = "SELECT id, name, last_interaction_at AS at FROM contacts
    WHERE last_interaction_at NOTNULL AND name NOTNULL";
/// A file has one of the two places, so a failing query is no error.
const EMAILS: [&str; 2] = [
    "SELECT email FROM contacts WHERE id = ?",
    "SELECT value AS email FROM contact_methods WHERE contact_id = ? AND type = 'email'
     ORDER BY is_primary DESC",
];

/// A row of `projects` or `contacts`.
struct NamedRow {
    id: Value,
    id_text: Option<String>,
    name: String,
    at: Option<Timestamp>,
}

/// A missing table drops its section alone.
pub fn read(config: &Config, now: Timestamp) -> Option<AppContext> {
    let path = locate(config)?;
    let db = or_log(open(&path), &path)?;
    Some(AppContext {
        projects: or_log(active_projects(&db), &path).unwrap_or_default(),
        contacts: or_log(recent_contacts(&db, now), &path).unwrap_or_default(),
    })
}

fn locate(config: &Config) -> Option<PathBuf> {
    let candidates = match &config.app_db {
        Some(chosen) => vec![chosen.clone()],
        None => {
            let data = config.hosts.data.as_ref()?;
            vec![data.join("Orion/orion.db"), data.join("com.orion.butler/orion.db")]
        }
    };
    candidates.into_iter().find(|path| path.is_file())
}

fn or_log<T>(result: Result<T>, path: &Path) -> Option<T> {
    if let Err(error) = &result {
        tracing::info!("left out a section from {}: {error:#}", path.display());
    }
    result.ok()
}

fn open(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = Connection::open_with_flags(path, flags)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    Ok(db)
}

fn active_projects(db: &Connection) -> Result<Vec<ActiveProject>> {
    let mut projects = Vec::new();
    for row in newest_rows(db, PROJECTS, MAX_PROJECTS)? {
        if let Some(id) = row.id_text {
            projects.push(ActiveProject { id: Redacted::new(&id), name: Redacted::new(&row.name) });
        }
    }
    Ok(projects)
}

fn recent_contacts(db: &Connection, now: Timestamp) -> Result<Vec<Contact>> {
    let mut contacts = Vec::new();
    for row in newest_rows(db, CONTACTS, MAX_CONTACTS)? {
        if let Some(last_seen) = row.at
            && last_seen > now - DAY * 7
        {
            contacts.push(Contact {
                name: Redacted::new(&row.name),
                email: email(db, &row.id),
                last_seen,
            });
        }
    }
    Ok(contacts)
}

fn email(db: &Connection, contact: &Value) -> Option<Redacted> {
    for sql in EMAILS {
        if let Ok(mut query) = db.prepare_cached(sql)
            && let Ok(Some(email)) = query.query_row([contact], |row| Ok(text(row, "email")))
            && let Some(email) = Redacted::non_empty(&email)
        {
            return Some(email);
        }
    }
    None
}

/// Times come in several spellings, which SQL cannot put in order.
fn newest_rows(db: &Connection, sql: &str, limit: usize) -> Result<Vec<NamedRow>> {
    let mut query = db.prepare(sql)?;
    let mut rows = query.query_map([], named_row)?.collect::<Result<Vec<_>, _>>()?;
    rows.sort_by_key(|row| Reverse(row.at));
    rows.truncate(limit);
    Ok(rows)
}

fn named_row(row: &Row) -> rusqlite::Result<NamedRow> {
    Ok(NamedRow {
        id: row.get("id")?,
        id_text: text(row, "id"),
        name: text(row, "name").unwrap_or_default(),
        at: text(row, "at").and_then(|at| Timestamp::parse(&at)),
    })
}

fn text(row: &Row, column: &str) -> Option<String> {
    match row.get_ref(column).ok()? {
        ValueRef::Null => None,
        ValueRef::Integer(number) => Some(number.to_string()),
        ValueRef::Real(number) => Some(number.to_string()),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            Some(String::from_utf8_lossy(bytes).into_owned())
        }
    }
}
