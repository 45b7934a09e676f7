//! Finding a session or learning by a prefix of its id, and erasing one for good.

use anyhow::{Context, Result, bail, ensure};

use super::{Edits, Store};
use crate::model::learning::Learning;
use crate::model::project::ProjectKey;
use crate::model::session::{Field, Session, SessionId};
use crate::named::named_enum;
use crate::time::Timestamp;

named_enum! {
    pub enum Item as "kind" {
        Session = "session",
        Learning = "learning",
    }
}

impl Store {
    /// The one item among `kinds` whose id is `prefix`, or starts with it.
    pub fn resolve(&self, kinds: &[Item], prefix: &str) -> Result<(Item, String)> {
        ensure!(!prefix.is_empty(), "the id is empty; give an id, or the start of one");
        let mut found = Vec::new();
        for kind in kinds {
            let sql = format!(
                "SELECT id FROM {kind}s WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT 4"
            );
            found.extend(self.rows(&sql, [prefix], |row| Ok((*kind, row.get::<_, String>(0)?)))?);
        }
        let names =
            |glue, form: fn(&Item) -> String| kinds.iter().map(form).collect::<Vec<_>>().join(glue);
        match (found.iter().find(|(_, id)| id == prefix), &found[..]) {
            (Some(only), _) | (None, [only]) => Ok(only.clone()),
            (None, []) => bail!(
                "no {} has an id that starts with {prefix:?}; see {}",
                names(" or ", Item::to_string),
                names(" and ", |kind| format!("`orion-hook {kind}s --all`"))
            ),
            (None, several) => {
                let ids: Vec<&str> = several.iter().map(|(_, id)| id.as_str()).collect();
                bail!("{prefix:?} is ambiguous ({}); give more of the id", ids.join(", "))
            }
        }
    }

    pub fn find_session(&self, prefix: &str) -> Result<Session> {
        self.session(&self.resolve(&[Item::Session], prefix)?.1.parse()?)?
            .context("the session has just been forgotten")
    }

    pub fn find_learning(&self, prefix: &str) -> Result<Learning> {
        self.learning(&self.resolve(&[Item::Learning], prefix)?.1.parse()?)?
            .context("the learning has just been forgotten")
    }

    pub fn is_forgotten(&self, kind: Item, id: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM forgotten WHERE id = ? AND kind = ?", (id, kind))
    }

    /// Deletes the item and leaves a tombstone. A session takes its turns and learnings with it.
    /// The bytes stay in the file until [`Store::scrub`].
    pub fn forget(&self, kind: Item, id: &str, project: &ProjectKey, at: Timestamp) -> Result<()> {
        self.write(|store| {
            match kind {
                Item::Session => {
                    for learning in store.select_learnings("session_id = ?", -1, [id])? {
                        store.forget(
                            Item::Learning,
                            learning.id.as_str(),
                            &learning.project_key,
                            at,
                        )?;
                    }
                    store.take_back_title(&id.parse()?)?;
                    store.delete_turns(&id.parse()?)?;
                    store.execute(
                        "DELETE FROM workers WHERE ?1 IN (id, session_id) AND ended_at NOTNULL",
                        [id],
                    )?;
                    for table in
                        ["readings", "jobs", "scratch", "shown", "extractions", "notifications"]
                    {
                        store
                            .execute(&format!("DELETE FROM {table} WHERE session_id = ?"), [id])?;
                    }
                }
                Item::Learning => drop(store.unindex_learning(&id.parse()?)?),
            }
            store.execute(&format!("DELETE FROM {kind}s WHERE id = ?"), [id])?;
            store.note_change((kind, id), None, Edits::NONE)?;
            store
                .execute(
                    "INSERT OR IGNORE INTO forgotten VALUES (?, ?, ?, ?)",
                    (id, kind, project, at),
                )
                .map(drop)
        })
    }

    /// A session that only said "continue" has the title of the one that it took up.
    fn take_back_title(&self, id: &SessionId) -> Result<()> {
        let Some(mut giver) = self.session(id)? else { return Ok(()) };
        let title = giver.working_on.text.take();
        while let Some(next) = giver.closure.and_then(|closure| closure.successor)
            && let Some(mut heir) = self.session(&next)?
            && title.is_some()
            && heir.working_on == (Field { text: title.clone(), stated: false })
        {
            heir.working_on.text = self.digest(&next)?.and_then(|digest| digest.subject.title());
            if heir.working_on.text == title {
                break;
            }
            self.save_session(&heir)?;
            giver = heir;
        }
        Ok(())
    }

    /// Rewrites the search index and the file, so that nothing deleted is left in either or in the log.
    pub fn scrub(&self) -> Result<()> {
        self.save_tombstones()?;
        self.conn.execute_batch("INSERT INTO words (words) VALUES ('optimize'); VACUUM")?;
        ensure!(
            self.empty_wal()?,
            "another process is reading the store, so its log may still hold the text; close it"
        );
        Ok(())
    }
}
