//! opencode's database. It is opened read-only, and only the tables `session`, `message` and
//! `part` are read: others hold the person's credentials.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use rusqlite::{Connection, OpenFlags, OptionalExtension, Result, Row};

use super::rows::SessionLines;
use crate::config::variable;
use crate::host::database::{Database, RowLines};

const USUAL_NAME: &str = "opencode.db";
const BUSY_TIMEOUT: Duration = Duration::from_millis(300);

/// The databases on this computer, the usual one first. Each release channel has its own.
pub fn files(home: Option<&Path>) -> Vec<PathBuf> {
    // It uses these folders on every operating system.
    let folder = match (variable("XDG_DATA_HOME"), home) {
        (Some(data), _) => Path::new(&data).join("opencode"),
        (None, Some(home)) => home.join(".local/share/opencode"),
        (None, None) => return Vec::new(),
    };
    let first = folder.join(variable("OPENCODE_DB").as_deref().unwrap_or(USUAL_NAME));
    let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.retain(|file| has_database_name(file) && *file != first);
    files.sort();
    if first.is_file() {
        files.insert(0, first);
    }
    files
}

pub fn has_database_name(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name == USUAL_NAME || (name.starts_with("opencode-") && name.ends_with(".db"))
}

pub struct SessionRow {
    pub id: String,
    pub directory: String,
    pub title: String,
    /// Its own permission rules, as JSON.
    pub permission: Option<String>,
    /// Set by `/undo`, as JSON. The rows stay until the next prompt.
    pub revert: Option<String>,
    /// Set if it is a subagent's.
    pub parent: Option<String>,
    pub has_messages: bool,
}

/// A message without its content, which the indexes alone can tell.
pub struct MessageOutline {
    pub id: String,
    pub parts: u32,
}

pub struct History(Connection);

impl History {
    /// None if it is another program's database.
    pub fn open(file: &Path) -> Result<Option<Self>> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(file, flags)?;
        db.busy_timeout(BUSY_TIMEOUT)?;
        // All queries see one state, and opencode can go on writing meanwhile.
        db.execute_batch("BEGIN")?;
        let sql = "SELECT count(*) FROM sqlite_schema \
                   WHERE type = 'table' AND name IN ('session', 'message', 'part')";
        let tables: u32 = db.query_row(sql, [], |row| row.get(0))?;
        Ok(if tables == 3 { Some(Self(db)) } else { None })
    }

    pub fn session(&self, id: &str) -> Result<Option<SessionRow>> {
        let sql = "SELECT id, directory, title, permission, revert, parent_id, \
                   EXISTS (SELECT 1 FROM message WHERE session_id = ?1) AS has_messages \
                   FROM session WHERE id = ?1";
        self.0.query_row(sql, [id], session_row).optional()
    }

    pub fn outline(&self, session: &str) -> Result<Vec<MessageOutline>> {
        let sql = "SELECT id, (SELECT count(*) FROM part WHERE message_id = message.id) AS parts \
                   FROM message WHERE session_id = ? ORDER BY time_created, id";
        let mut query = self.0.prepare(sql)?;
        let outline =
            |row: &Row| Ok(MessageOutline { id: row.get("id")?, parts: row.get("parts")? });
        query.query_map([session], outline)?.collect()
    }

    /// As JSON.
    pub fn message(&self, id: &str) -> Result<String> {
        self.0.prepare_cached("SELECT data FROM message WHERE id = ?")?.query_row([id], data)
    }

    /// Each as JSON.
    pub fn parts(&self, message: &str) -> Result<Vec<String>> {
        let sql = "SELECT data FROM part WHERE message_id = ? ORDER BY id";
        self.0.prepare_cached(sql)?.query_map([message], data)?.collect()
    }

    /// The ids of a session's subagents, and of theirs.
    pub fn descendants(&self, session: &str) -> Result<Vec<String>> {
        let sql = "WITH RECURSIVE below (id) AS (SELECT id FROM session WHERE parent_id = ?1 \
                   UNION SELECT session.id FROM session JOIN below ON parent_id = below.id) \
                   SELECT id FROM below WHERE id != ?1";
        self.0.prepare(sql)?.query_map([session], |row| row.get("id"))?.collect()
    }

    fn session_ids(&self) -> Result<Vec<String>> {
        let sql = "SELECT id FROM session WHERE parent_id ISNULL ORDER BY time_created, id";
        self.0.prepare(sql)?.query_map([], |row| row.get("id"))?.collect()
    }
}

impl Database for History {
    fn sessions(&self) -> io::Result<Vec<String>> {
        self.session_ids().map_err(io::Error::other)
    }

    fn transcript(self: Box<Self>, session: &str) -> io::Result<Box<dyn RowLines>> {
        let session = self.session(session).map_err(io::Error::other)?;
        let session = session.ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(SessionLines::new(*self, session).map_err(io::Error::other)?))
    }
}

fn session_row(row: &Row) -> Result<SessionRow> {
    Ok(SessionRow {
        id: row.get("id")?,
        directory: row.get("directory")?,
        title: lossy_text(row, "title")?,
        permission: row.get("permission")?,
        revert: row.get("revert")?,
        parent: row.get("parent_id")?,
        has_messages: row.get("has_messages")?,
    })
}

fn data(row: &Row) -> Result<String> {
    lossy_text(row, "data")
}

/// Text that was cut in the middle of a character is not valid UTF-8.
fn lossy_text(row: &Row, column: &str) -> Result<String> {
    let bytes = row.get_ref(column)?.as_bytes().unwrap_or_default();
    Ok(String::from_utf8_lossy(bytes).into_owned())
}
