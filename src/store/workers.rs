//! Worker rows, and the ids of relay messages that were acted on.

use std::path::PathBuf;

use anyhow::Result;
use rusqlite::{Row, named_params};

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
        let sql = "
            INSERT OR REPLACE INTO workers (
                id, session_id, dir, depth, pid, pid_started, started_at, typed_at, hops,
                end_by, ended_at
            ) VALUES (
                :id, :session_id, :dir, :depth, :pid, :pid_started, :started_at, :typed_at, :hops,
                :end_by, :ended_at
            )";
        let row = named_params! {
            ":id": worker.id,
            ":session_id": worker.session,
            ":dir": worker.dir.to_string_lossy(),
            ":depth": worker.depth,
            ":pid": worker.process.map(|process| process.pid),
            ":pid_started": worker.process.map(|process| process.started),
            ":started_at": worker.started_at,
            ":typed_at": worker.typed_at,
            ":hops": worker.hops,
            ":end_by": worker.end_by,
            ":ended_at": worker.ended_at,
        };
        self.execute(sql, row).map(drop)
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
            let sql = "INSERT OR IGNORE INTO relayed (id, keep_until) VALUES (:id, :keep_until)";
            let added =
                store.execute(sql, named_params! { ":id": id, ":keep_until": keep_until })?;
            Ok(added == 1)
        })
    }
}

fn worker(row: &Row) -> rusqlite::Result<Worker> {
    let process = match (row.get("pid")?, row.get("pid_started")?) {
        (Some(pid), Some(started)) => Some(Process { pid, started, namespace: None }),
        _ => None,
    };
    Ok(Worker {
        id: row.get("id")?,
        session: row.get("session_id")?,
        dir: row.get::<_, String>("dir")?.into(),
        depth: row.get("depth")?,
        process,
        started_at: row.get("started_at")?,
        typed_at: row.get("typed_at")?,
        hops: row.get("hops")?,
        end_by: row.get("end_by")?,
        ended_at: row.get("ended_at")?,
    })
}
