//! Worker rows, and the ids of relay messages that were acted on.

use std::path::PathBuf;

use anyhow::Result;
use rusqlite::{Row, params};

use super::Store;
use crate::model::session::SessionId;
use crate::platform::process::Process;
use crate::time::Timestamp;

#[derive(Clone, Debug)]
pub struct Worker {
    /// The session that it began with, which names it for good.
    pub id: SessionId,
    /// The session that it runs now.
    pub session: SessionId,
    /// With links resolved.
    pub dir: PathBuf,
    /// 1 if no worker started it.
    pub depth: u32,
    /// None until tmux has started it.
    pub process: Option<Process>,
    pub started_at: Timestamp,
    /// When a prompt was typed whose turn has not ended yet.
    pub typed_at: Option<Timestamp>,
    /// How many notifications in a row led to its present turn.
    pub hops: u32,
    /// Set once it is to end: when its grace period is over.
    pub end_by: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
}

impl Worker {
    pub fn is_running(&self) -> bool {
        self.ended_at.is_none() && self.process.is_none_or(Process::is_alive)
    }
}

impl Store {
    /// The worker that began with this session, or runs it now.
    pub fn worker(&self, id: &SessionId) -> Result<Option<Worker>> {
        match self.row("SELECT * FROM workers WHERE id = ?", [id], worker)? {
            None => self.row("SELECT * FROM workers WHERE session_id = ?", [id], worker),
            found => Ok(found),
        }
    }

    /// Those not yet cleared away, oldest first.
    pub fn live_workers(&self) -> Result<Vec<Worker>> {
        self.rows("SELECT * FROM workers WHERE ended_at ISNULL ORDER BY started_at", [], worker)
    }

    pub fn save_worker(&self, worker: &Worker) -> Result<()> {
        let row = params![
            worker.id,
            worker.session,
            worker.dir.to_string_lossy(),
            worker.depth,
            worker.process.map(|process| process.pid),
            worker.process.map(|process| process.started),
            worker.started_at,
            worker.typed_at,
            worker.hops,
            worker.end_by,
            worker.ended_at,
        ];
        self.execute("INSERT OR REPLACE INTO workers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            .map(drop)
    }

    /// Changes the row as it is now, whatever hooks have written since it was read.
    pub fn update_worker(&self, id: &SessionId, change: impl FnOnce(&mut Worker)) -> Result<()> {
        self.write(|store| {
            let Some(mut worker) = store.worker(id)? else { return Ok(()) };
            change(&mut worker);
            store.save_worker(&worker)
        })
    }

    /// For one that could not be started.
    pub fn remove_worker(&self, id: &SessionId) -> Result<()> {
        self.write(|store| {
            store.remove_listeners_of(id)?;
            store.execute("DELETE FROM workers WHERE id = ?", [id]).map(drop)
        })
    }

    /// True only the first time for an id.
    pub fn claim_relayed(&self, id: &str, keep_until: Timestamp, now: Timestamp) -> Result<bool> {
        self.write(|store| {
            store.execute("DELETE FROM relayed WHERE keep_until < ?", [now])?;
            Ok(store.execute("INSERT OR IGNORE INTO relayed VALUES (?, ?)", (id, keep_until))? == 1)
        })
    }
}

fn worker(row: &Row) -> rusqlite::Result<Worker> {
    Ok(Worker {
        id: row.get(0)?,
        session: row.get(1)?,
        dir: row.get::<_, String>(2)?.into(),
        depth: row.get(3)?,
        process: row
            .get::<_, Option<_>>(4)?
            .zip(row.get(5)?)
            .map(|(pid, started)| Process { pid, started }),
        started_at: row.get(6)?,
        typed_at: row.get(7)?,
        hops: row.get(8)?,
        end_by: row.get(9)?,
        ended_at: row.get(10)?,
    })
}
