//! Notes that a session needs only while it runs.

use anyhow::Result;

use super::Store;
use crate::model::learning::LearningId;
use crate::model::project::ProjectKey;
use crate::model::session::{HostName, SessionId};
use crate::text;
use crate::time::{DAY, Timestamp};

#[derive(Clone, Copy)]
pub enum Note<'a> {
    /// It edited the file at this absolute path.
    Edited(&'a str),
    /// It was warned that another session edits this file.
    Warned(&'a str),
    /// It was told this learning before a tool call.
    Told(&'a LearningId),

    /// It was told how the error with this fingerprint was overcome.
    ToldFix(&'a str),
    /// Its briefing quoted this session's closing words.
    ToldClosing(&'a SessionId),
    /// A prompt of its own brought up this session.
    Recalled(&'a SessionId),
    /// Its briefing is to come with its first prompt.
    Unbriefed,
    /// It was compacted, and has not been told since what it lost.
    Compacted,
    /// The compaction whose summary has this hash was noticed.
    Summary(&'a str),
    /// Its present turn has touched an excluded project.
    Crossed,
    /// `resume` has given its brief to a new session of this host.
    HandedTo(HostName, &'a ProjectKey),
    /// One end hook has ended it without being given its id, and this is the other.
    AwaitsHook(&'a str),
}

impl Note<'_> {
    fn key(self) -> String {
        match self {
            Self::Edited(path) => format!("edited:{}", text::fingerprint(path)),
            Self::Told(id) => format!("told:{id}"),

            Self::ToldFix(error) => format!("fix:{error}"),
            Self::ToldClosing(id) => format!("told:closing:{id}"),
            Self::Recalled(id) => format!("recalled:{id}"),
            Self::AwaitsHook(hook) => format!("awaits:{hook}"),
            Self::HandedTo(host, key) => format!("handed:{host}:{}", text::fingerprint(&key.0)),
            Self::Compacted => "compacted".into(),
            Self::Summary(hash) => format!("summary:{hash}"),
            Self::Crossed => "crossed".into(),
            Self::Unbriefed => "unbriefed".into(),
            Self::Warned(path) => format!("warned:{}", text::fingerprint(path)),
        }
    }
}

impl Store {
    pub fn has_note(&self, id: &SessionId, note: Note) -> Result<bool> {
        self.exists("SELECT 1 FROM scratch WHERE session_id = ? AND note = ?", (id, note.key()))
    }

    /// The session that got this note last, and when.
    pub fn newest_note(&self, note: Note) -> Result<Option<(SessionId, Timestamp)>> {
        let sql = "SELECT session_id, at FROM scratch WHERE note = ? ORDER BY at DESC LIMIT 1";
        self.row(sql, [note.key()], |row| Ok((row.get("session_id")?, row.get("at")?)))
    }

    pub fn sessions_with_note(&self, note: Note) -> Result<Vec<SessionId>> {
        self.rows(
            "SELECT session_id FROM scratch WHERE note = ? ORDER BY at DESC",
            [note.key()],
            |row| row.get("session_id"),
        )
    }

    pub fn add_note(&self, id: &SessionId, note: Note, at: Timestamp) -> Result<()> {
        self.execute("INSERT OR REPLACE INTO scratch VALUES (?, ?, ?)", (id, note.key(), at))?;
        Ok(())
    }

    pub fn remove_note(&self, id: &SessionId, note: Note) -> Result<()> {
        self.execute("DELETE FROM scratch WHERE session_id = ? AND note = ?", (id, note.key()))?;
        Ok(())
    }

    /// How much of its transcript was searched for a compaction.
    pub fn searched_bytes(&self, id: &SessionId) -> Result<Option<u64>> {
        let sql = "SELECT note FROM scratch WHERE session_id = ? AND note GLOB 'searched:*'";
        let note: Option<String> = self.row(sql, [id], |row| row.get("note"))?;
        Ok(note.and_then(|note| note.strip_prefix("searched:")?.parse().ok()))
    }

    pub fn set_searched_bytes(&self, id: &SessionId, bytes: u64, at: Timestamp) -> Result<()> {
        self.execute("DELETE FROM scratch WHERE session_id = ? AND note GLOB 'searched:*'", [id])?;
        self.execute(
            "INSERT INTO scratch VALUES (?, ?, ?)",
            (id, format!("searched:{bytes}"), at),
        )?;
        Ok(())
    }

    /// Notes that a settings entry answers an event. False, with nothing noted, if another entry
    /// has answered it since `since`.
    pub fn claim_answer(
        &self,
        id: &SessionId,
        event: &str,
        entry: &str,
        since: Timestamp,
        now: Timestamp,
    ) -> Result<bool> {
        let prefix = format!("answered:{}:", text::fingerprint(event));
        let added = self.execute(
            "INSERT OR REPLACE INTO scratch SELECT ?1, ?2 || ?3, ?5 WHERE NOT EXISTS (
                 SELECT 1 FROM scratch WHERE session_id = ?1 AND note > ?2 AND note < ?2 || '~'
                 AND note != ?2 || ?3 AND at > ?4)",
            (id, prefix, entry, since, now),
        )?;
        Ok(added > 0)
    }

    pub fn prune_scratch(&self, now: Timestamp) -> Result<()> {
        self.execute("DELETE FROM scratch WHERE at < ?", [now - DAY])?;
        Ok(())
    }
}
