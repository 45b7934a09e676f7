//! Finds the sessions that hold another's words.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Store;
use super::columns::Json;
use crate::model::session::{Session, SessionId};

/// How a session comes to hold another's words.
#[derive(Clone, Copy)]
pub enum Kinship {
    /// Either was forked from the other.
    Fork,
    /// Both are of one host's session, which moved between projects.
    Part,
    Briefed,
}

/// Some hosts give a copied turn a new id, and some a new time.
const FORKS: &str = "
    WITH said AS MATERIALIZED (
        SELECT uid, at, text FROM turns JOIN sessions ON session = sessions.number
        WHERE id IN (SELECT value FROM json_each(?1)))
    SELECT DISTINCT id FROM turns JOIN sessions ON session = sessions.number
    WHERE text IN (SELECT text FROM said) AND (
        (uid, text) IN (SELECT uid, text FROM said WHERE uid NOTNULL)
        OR (at, text) IN (SELECT at, text FROM said WHERE at NOTNULL))";

const PARTS: &str = "SELECT id FROM sessions \
                     WHERE coalesce(local ->> 'part_of', id) IN (SELECT value FROM json_each(?1))";

/// A brief passes its task on to the next brief.
const BRIEFED: &str = "
    WITH RECURSIVE heirs(id) AS (
        SELECT value FROM json_each(?1)
        UNION SELECT session_id FROM briefs JOIN heirs ON brief ->> 'continues' = heirs.id)
    SELECT id FROM heirs JOIN sessions USING (id)";

impl Store {
    /// The other sessions that hold words of these. It reads every turn, so it is not for hooks.
    pub fn copies_of(&self, sessions: &[Session]) -> Result<BTreeMap<SessionId, Kinship>> {
        let mut copies = BTreeMap::new();
        if sessions.is_empty() {
            return Ok(copies);
        }
        let ids: Vec<_> = sessions.iter().map(|session| &session.id).collect();
        let host_ids: Vec<_> = sessions.iter().map(Session::host_id).collect();
        for (kinship, sql, of) in [
            (Kinship::Part, PARTS, &host_ids),
            (Kinship::Briefed, BRIEFED, &ids),
            (Kinship::Fork, FORKS, &ids),
        ] {
            for id in self.rows(sql, [Json(of)], |row| row.get("id"))? {
                copies.insert(id, kinship);
            }
        }
        for id in ids {
            copies.remove(id);
        }
        Ok(copies)
    }
}
