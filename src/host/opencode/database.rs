//! opencode's database. It is opened read-only, and only the tables of sessions and messages are
//! read: others hold the person's credentials.
//!
//! Version 1 has `session`, `message` and `part`. Version 2 has `session_v2` and `session_message`,
//! and at its first start copies the old rows there, under the same ids.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use rusqlite::{Connection, OptionalExtension, Result, Row};

use super::rows::SessionLines;
use crate::config::variable;
use crate::host::database::{Database, RowLines, open_read_only};
use crate::platform::process::Process;
use crate::time::Timestamp;

const USUAL_NAME: &str = "opencode.db";
const BUSY_TIMEOUT: Duration = Duration::from_millis(300);
const OLD_SESSIONS: &str = "session";
const NEW_SESSIONS: &str = "session_v2";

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
}

/// A message without its content, which can be had without reading that.
pub struct MessageOutline {
    pub id: String,
    created: i64,
    /// How many rows hold its parts. None in version 2, where the message holds them.
    pub parts: Option<u32>,
    pub is_answer: bool,
}

pub struct History {
    db: Connection,
    /// Those of the two tables of sessions that it has, the old one first.
    tables: Vec<&'static str>,
}

impl History {
    /// None if it is another program's database.
    pub fn open(file: &Path) -> Result<Option<Self>> {
        let db = open_read_only(file, BUSY_TIMEOUT)?;
        // All queries see one state, and opencode can go on writing meanwhile.
        db.execute_batch("BEGIN")?;
        let mut tables = Vec::new();
        for (sessions, content) in [(OLD_SESSIONS, "part"), (NEW_SESSIONS, "session_message")] {
            if db.table_exists(None, sessions)? && db.table_exists(None, content)? {
                tables.push(sessions);
            }
        }
        Ok((!tables.is_empty()).then_some(Self { db, tables }))
    }

    /// The sessions of both versions, as a subquery. One that was copied is there twice.
    fn all_sessions(&self) -> String {
        let columns =
            "id, directory, title, permission, revert, parent_id, time_created, time_updated";
        let selects = self.tables.iter().map(|table| format!("SELECT {columns} FROM {table}"));
        format!("({})", Vec::from_iter(selects).join(" UNION ALL "))
    }

    /// As the version that ran it last has it.
    pub fn session(&self, id: &str) -> Result<Option<SessionRow>> {
        let sql = format!(
            "SELECT *, max(time_updated) FROM {} WHERE id = ? GROUP BY id",
            self.all_sessions()
        );
        self.db.query_row(&sql, [id], session_row).optional()
    }

    /// Copied messages are read from the old tables, which lose nothing and keep each line's number.
    pub fn outline(&self, session: &str) -> Result<Vec<MessageOutline>> {
        let old = "SELECT id, time_created, (SELECT count(*) FROM part WHERE message_id = message.id), \
                   NULL FROM message WHERE session_id = ? ORDER BY time_created, id";
        let new = "SELECT id, time_created, NULL, type FROM session_message WHERE session_id = ? \
                   AND (type IN ('user', 'synthetic', 'assistant', 'idle') OR (type = 'compaction' \
                   AND json_valid(data) AND data ->> 'status' = 'completed')) ORDER BY seq";
        let mut messages = self.outline_in(OLD_SESSIONS, old, session)?;
        let mut added = self.outline_in(NEW_SESSIONS, new, session)?;
        let mut kept = 0;
        for (index, message) in messages.iter().enumerate().rev() {
            if let Some(copy) = added.iter().position(|copy| copy.id == message.id) {
                added.drain(..=copy);
                added.retain(|later| later.created > message.created);
                kept = index + 1;
                break;
            }
        }
        if !added.is_empty() {
            // Old messages after the last copy were undone.
            messages.truncate(kept);
            messages.append(&mut added);
        }
        Ok(messages)
    }

    fn outline_in(&self, table: &str, sql: &str, session: &str) -> Result<Vec<MessageOutline>> {
        if !self.tables.contains(&table) {
            return Ok(Vec::new());
        }
        let outline = |row: &Row| {
            let is_answer = row.get_ref(3)? == "assistant".into();
            Ok(MessageOutline {
                id: row.get(0)?,
                created: row.get(1)?,
                parts: row.get(2)?,
                is_answer,
            })
        };
        self.db.prepare(sql)?.query_map([session], outline)?.collect()
    }

    /// As JSON. One of version 2 is given its `type`.
    pub fn message(&self, message: &MessageOutline) -> Result<String> {
        let sql = match message.parts {
            Some(_) => "SELECT data FROM message WHERE id = ?",
            None => {
                "SELECT iif(json_valid(data), json_set(data, '$.type', type), NULL) AS data \
                 FROM session_message WHERE id = ?"
            }
        };
        self.db.prepare_cached(sql)?.query_row([&message.id], data)
    }

    /// Each as JSON.
    pub fn parts(&self, message: &str) -> Result<Vec<String>> {
        let sql = "SELECT data FROM part WHERE message_id = ? ORDER BY id";
        self.db.prepare_cached(sql)?.query_map([message], data)?.collect()
    }

    /// The ids of a session's subagents, and of theirs.
    pub fn descendants(&self, session: &str) -> Result<Vec<String>> {
        let sql = format!(
            "WITH RECURSIVE below (id) AS (SELECT ?1 \
             UNION SELECT child.id FROM below JOIN {} AS child ON parent_id = below.id) \
             SELECT id FROM below WHERE id != ?1",
            self.all_sessions()
        );
        self.db.prepare(&sql)?.query_map([session], |row| row.get("id"))?.collect()
    }

    /// The id of the session for which a subagent works, through however many others.
    pub fn top_of(&self, subagent: &str) -> Result<String> {
        let sessions = self.all_sessions();
        let sql = format!(
            "WITH RECURSIVE above (link) AS (SELECT ?1 \
             UNION SELECT parent_id FROM above JOIN {sessions} ON id = link) \
             SELECT id FROM above JOIN {sessions} ON id = link WHERE parent_id ISNULL"
        );
        self.db.query_row(&sql, [subagent], |row| row.get("id"))
    }

    fn session_ids(&self) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT DISTINCT id FROM {} WHERE parent_id ISNULL ORDER BY time_created, id",
            self.all_sessions()
        );
        self.db.prepare(&sql)?.query_map([], |row| row.get("id"))?.collect()
    }
}

impl Database for History {
    fn sessions(&self) -> io::Result<Vec<String>> {
        self.session_ids().map_err(io::Error::other)
    }

    /// A turn that the person ends by refusing a call gets no `time_idle`.
    fn idle_since(&self, session: &str, host: Process) -> Option<Timestamp> {
        let sql = "SELECT max(ended) FROM (SELECT iif(time_idle >= time_busy, time_idle, \
                   (SELECT iif(data ->> '$.error.type' = 'aborted', time_updated, NULL) \
                   FROM session_message WHERE session_id = session_v2.id \
                   AND type IN ('user', 'assistant') ORDER BY seq DESC LIMIT 1)) AS ended \
                   FROM session_v2 WHERE (id = ?1 OR parent_id = ?1) AND time_busy NOTNULL) \
                   HAVING count(ended) = count(*)";
        // With `--stdio`, the server is one terminal's own, and ends with it.
        let words = host.command_line();
        if words.get(1)? != "serve" || words.iter().any(|word| word == "--stdio") {
            return None;
        }
        self.db.query_row(sql, [session], |row| row.get(0)).ok().map(Timestamp)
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
