//! The keys under which each checkout has stored rows, and where each learning was seen.

use anyhow::Result;

use super::Store;
use crate::model::learning::LearningId;
use crate::model::project::{CheckoutId, Project, ProjectKey};

impl Store {
    pub fn add_alias(&self, checkout: &CheckoutId, key: &ProjectKey) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO aliases VALUES (?, ?)", (checkout, key)).map(drop)
    }

    pub fn aliases_of(&self, checkout: &CheckoutId) -> Result<Vec<ProjectKey>> {
        let sql = "SELECT project_key FROM aliases WHERE checkout = ?";
        self.rows(sql, [checkout], |row| row.get("project_key"))
    }

    pub fn delete_aliases(&self, checkout: &CheckoutId) -> Result<()> {
        self.execute("DELETE FROM aliases WHERE checkout = ?", [checkout]).map(drop)
    }

    pub fn move_aliases(&self, from: &ProjectKey, into: &ProjectKey) -> Result<()> {
        let sql = "UPDATE OR REPLACE aliases SET project_key = ?2 WHERE project_key = ?1";
        self.execute(sql, (from, into)).map(drop)
    }

    /// Whether another checkout has the key, or once had it.
    pub fn is_key_shared(&self, key: &ProjectKey, checkout: &CheckoutId) -> Result<bool> {
        let sql = "SELECT 1 FROM aliases WHERE project_key = ?1 AND checkout != ?2 \
                   UNION ALL SELECT 1 FROM former_keys WHERE former = ?1";
        self.exists(sql, (key, checkout))
    }

    /// Where the newest session under the key ran.
    pub fn last_checkout_under(&self, key: &ProjectKey) -> Result<Option<CheckoutId>> {
        let sql = "SELECT local->>'checkout' AS checkout FROM sessions \
                   WHERE project_key = ? ORDER BY last_heartbeat DESC LIMIT 1";
        Ok(self.row(sql, [key], |row| row.get("checkout"))?.flatten())
    }

    /// The folders in which something was recorded.
    pub fn own_folders(&self) -> Result<Vec<String>> {
        let sql = "SELECT project FROM sessions WHERE NOT remote \
                   UNION SELECT project FROM learnings WHERE session_id ISNULL";
        self.rows(sql, [], |row| row.get("project"))
    }

    pub fn note_seen_in(&self, learning: &LearningId, project: &Project) -> Result<()> {
        if let Some(checkout) = &project.checkout {
            let sql = "INSERT OR IGNORE INTO learning_checkouts VALUES (?, ?)";
            self.execute(sql, (learning, checkout))?;
        }
        Ok(())
    }

    pub fn unnote_seen_in(&self, learning: &LearningId, checkout: &CheckoutId) -> Result<()> {
        let sql = "DELETE FROM learning_checkouts WHERE learning_id = ? AND checkout = ?";
        self.execute(sql, (learning, checkout)).map(drop)
    }

    pub fn move_seen_in(&self, from: &LearningId, to: &LearningId) -> Result<()> {
        let sql = "UPDATE OR REPLACE learning_checkouts SET learning_id = ? WHERE learning_id = ?";
        self.execute(sql, (to, from)).map(drop)
    }

    pub fn checkouts_of_learning(&self, learning: &LearningId) -> Result<Vec<CheckoutId>> {
        let sql = "SELECT checkout FROM learning_checkouts WHERE learning_id = ?";
        self.rows(sql, [learning], |row| row.get("checkout"))
    }
}
