//! Orion's own SQLite file, which we only ever read.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Row};

use crate::config::Config;
use crate::host::database::open_read_only;
use crate::model::app_context::{ActiveProject, AppContext, Contact};
use crate::text::redact::Redacted;
use crate::time::{DAY, Timestamp};

const MAX_PROJECTS: usize = 5;
const MAX_CONTACTS: usize = 10;
const BUSY_TIMEOUT: Duration = Duration::from_millis(100);

/// Each section's tables, the current one first.
const PROJECTS: [&str; 2] = ["para_projects", "projects"];
const CONTACTS: [&str; 2] = ["para_contacts", "contacts"];
const EMAIL: &str = "SELECT value AS email FROM contact_methods
    WHERE contact_id = ? AND type = 'email' ORDER BY is_primary DESC";

/// A project or a contact, as far as its table has these columns.
struct NamedRow {
    id: Value,
    id_text: Option<String>,
    name: Option<String>,
    status: Option<String>,
    email: Option<String>,
    at: Option<Timestamp>,
}

/// A missing table drops its section alone.
pub fn read(config: &Config, now: Timestamp) -> Option<AppContext> {
    let path = locate(config)?;
    let db = or_log(open_read_only(&path, BUSY_TIMEOUT).map_err(Into::into), &path)?;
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

fn active_projects(db: &Connection) -> Result<Vec<ActiveProject>> {
    let mut projects = Vec::new();
    for row in newest_rows(db, PROJECTS, "updated_at")? {
        if let (Some(id), Some(name)) = (row.id_text, row.name)
            && row.status.as_deref() == Some("active")
            && projects.len() < MAX_PROJECTS
        {
            projects.push(ActiveProject { id: Redacted::new(&id), name: Redacted::new(&name) });
        }
    }
    Ok(projects)
}

fn recent_contacts(db: &Connection, now: Timestamp) -> Result<Vec<Contact>> {
    let mut contacts = Vec::new();
    for row in newest_rows(db, CONTACTS, "last_interaction_at")? {
        if let (Some(last_seen), Some(name)) = (row.at, &row.name)
            && last_seen > now - DAY * 7
            && contacts.len() < MAX_CONTACTS
        {
            contacts.push(Contact { name: Redacted::new(name), email: email(db, &row), last_seen });
        }
    }
    Ok(contacts)
}

/// A file has it in one of two places, so a failing query is no error.
fn email(db: &Connection, contact: &NamedRow) -> Option<Redacted> {
    if let Some(email) = contact.email.as_deref().and_then(Redacted::non_empty) {
        return Some(email);
    }
    let mut query = db.prepare_cached(EMAIL).ok()?;
    Redacted::non_empty(&query.query_row([&contact.id], |row| Ok(text(row, "email"))).ok()??)
}

/// Those of the first table that has any. Times come in several spellings, which SQL cannot put in
/// order.
fn newest_rows(db: &Connection, [current, former]: [&str; 2], time: &str) -> Result<Vec<NamedRow>> {
    let mut rows = match rows_of(db, current, time) {
        Ok(rows) if !rows.is_empty() => rows,
        _ => rows_of(db, former, time)?,
    };
    rows.sort_by_key(|row| Reverse(row.at));
    Ok(rows)
}

fn rows_of(db: &Connection, table: &str, time: &str) -> rusqlite::Result<Vec<NamedRow>> {
    let mut query = db.prepare(&format!("SELECT * FROM {table}"))?;
    let rows = query.query_map([], |row| {
        Ok(NamedRow {
            id: row.get("id")?,
            id_text: text(row, "id"),
            name: text(row, "name").or_else(|| text(row, "title")),
            status: text(row, "status"),
            email: text(row, "email"),
            at: text(row, time).and_then(|at| Timestamp::parse(&at)),
        })
    })?;
    rows.collect()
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
