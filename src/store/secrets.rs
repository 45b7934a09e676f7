//! The hashes of the values that were masked in each session. They never leave this store.

use anyhow::Result;

use super::Store;
use super::columns::Json;
use super::named_row::by_name;
use super::scope::{IN_SCOPE, Scope};
use crate::model::session::SessionId;
use crate::text::redact::Secrets;

impl Store {
    pub fn secrets(&self, id: &SessionId) -> Result<Secrets> {
        let sql = "SELECT hashes FROM secrets WHERE session_id = ?";
        Ok(self.row(sql, [id], by_name(|row| row.json("hashes")))?.unwrap_or_default())
    }

    /// Those of the latest sessions that have any.
    pub fn latest_secrets(&self, scope: &Scope) -> Result<Vec<Secrets>> {
        let sql = format!(
            "SELECT hashes FROM secrets JOIN sessions ON id = session_id WHERE {IN_SCOPE} \
             ORDER BY last_heartbeat DESC LIMIT 20"
        );
        self.rows(&sql, [scope.parameter()], by_name(|row| row.json("hashes")))
    }

    pub fn save_secrets(&self, id: &SessionId, secrets: &Secrets) -> Result<()> {
        self.execute("INSERT OR REPLACE INTO secrets VALUES (?, ?)", (id, Json(secrets))).map(drop)
    }
}
