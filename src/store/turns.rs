//! What was asked and answered.

use anyhow::Result;
use rusqlite::named_params;

use super::Store;
use super::named_row::{NamedRow, by_name};
use crate::model::session::SessionId;
use crate::model::session::entry::Speaker;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

#[derive(Clone, Debug)]
pub struct StoredTurn {
    pub line: u32,
    pub speaker: Speaker,
    /// The host's id for the line.
    pub uid: Option<String>,
    pub at: Option<Timestamp>,
    pub text: Redacted,
}

/// How many of a session's last messages recall reads.
pub const MAX_RECALLED_MESSAGES: usize = 160;

const OF_SESSION: &str = "session = (SELECT number FROM sessions WHERE id = ?1)";

impl Store {
    pub fn add_turns(&self, id: &SessionId, turns: &[StoredTurn]) -> Result<()> {
        let Some(first_line) = turns.iter().map(|turn| turn.line).min() else { return Ok(()) };
        let session: Option<i64> =
            self.row("SELECT number FROM sessions WHERE id = ?", [id], |row| row.get("number"))?;
        for turn in turns {
            let sql = "INSERT INTO turns \
                       VALUES (NULL, :session, 0, :line, :speaker, :uid, :at, :text)";
            let values = named_params! {
                ":session": session,
                ":line": turn.line,
                ":speaker": turn.speaker,
                ":uid": turn.uid,
                ":at": turn.at,
                ":text": turn.text,
            };
            self.execute(sql, values)?;
        }
        self.mark_unindexed(id, first_line)
    }

    /// Those on the lines after `after`, up to and with `until`.
    pub fn turns(&self, id: &SessionId, after: u32, until: u32) -> Result<Vec<StoredTurn>> {
        let sql = format!(
            "SELECT line, speaker, uid, at, text FROM turns \
             WHERE {OF_SESSION} AND line > ?2 AND line <= ?3 ORDER BY line, number"
        );
        self.rows(&sql, (id, after, until), by_name(turn))
    }

    /// Those of [`Self::turns`] that the person, a script or the agent said.
    pub fn messages(&self, id: &SessionId, after: u32, until: u32) -> Result<Vec<StoredTurn>> {
        let mut turns = self.turns(id, after, until)?;
        turns.retain(|turn| turn.speaker.converses());
        Ok(turns)
    }

    /// The last messages of the person, a script or the agent, newest first.
    pub fn last_messages(&self, id: &SessionId, limit: usize) -> Result<Vec<StoredTurn>> {
        self.last_said_by(id, Speaker::Agent, limit)
    }

    /// The last prompts of the person or a script, newest first.
    pub fn last_prompts(&self, id: &SessionId) -> Result<Vec<String>> {
        let prompts = self.last_said_by(id, Speaker::Person, MAX_RECALLED_MESSAGES)?;
        Ok(prompts.iter().map(|prompt| prompt.text.to_string()).collect())
    }

    /// The prompts, and what `also` said. One statement serves both uses, so a hook compiles one.
    fn last_said_by(&self, id: &SessionId, also: Speaker, limit: usize) -> Result<Vec<StoredTurn>> {
        let sql = format!(
            "SELECT line, speaker, uid, at, text FROM turns \
             WHERE {OF_SESSION} AND speaker IN (?2, ?3, ?4) \
             ORDER BY line DESC, number DESC LIMIT {limit}"
        );
        self.rows(&sql, (id, Speaker::Person, Speaker::Script, also), by_name(turn))
    }

    pub fn count_turns(&self, id: &SessionId) -> Result<usize> {
        let sql = format!("SELECT count(*) AS count FROM turns WHERE {OF_SESSION}");
        let count: Option<u32> = self.row(&sql, [id], |row| row.get("count"))?;
        Ok(count.unwrap_or(0) as usize)
    }

    /// Whether a session holds another's last turn, as a fork does, and has gone on from there.
    pub fn goes_beyond(&self, id: &SessionId, other: &SessionId) -> Result<bool> {
        let own = self.turn_uids(id)?;
        let Some(Some(last)) = self.turn_uids(other)?.pop() else { return Ok(false) };
        let last = Some(last);
        Ok(own.contains(&last) && own.last() != Some(&last))
    }

    fn turn_uids(&self, id: &SessionId) -> Result<Vec<Option<String>>> {
        let sql = format!(
            "SELECT uid FROM turns WHERE {OF_SESSION} AND speaker IN (?2, ?3, ?4) ORDER BY line"
        );
        self.rows(&sql, (id, Speaker::Person, Speaker::Script, Speaker::Agent), |row| {
            row.get("uid")
        })
    }

    /// Those on the lines after `after`, up to and with `until`.
    pub fn delete_turns_between(&self, id: &SessionId, after: u32, until: u32) -> Result<()> {
        let sql = format!("DELETE FROM turns WHERE {OF_SESSION} AND line > ?2 AND line <= ?3");
        self.execute(&sql, (id, after, until))?;
        self.mark_unindexed(id, after)
    }
}

pub(super) fn turn(row: &NamedRow) -> rusqlite::Result<StoredTurn> {
    Ok(StoredTurn {
        line: row.get("line")?,
        speaker: row.get("speaker")?,
        uid: row.get("uid")?,
        at: row.get("at")?,
        text: row.get("text")?,
    })
}
