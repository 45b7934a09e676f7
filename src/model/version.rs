//! Orders the edits of several computers, whatever their clocks say.
//!
//! An edit gets a stamp at the first sync after it. The stamp is higher than any that the edit was
//! made on top of, so an edit always beats what its computer had seen. Between edits that did not
//! see each other the time decides, read on the database server's clock. A sync folder has
//! no server, so there each computer reads its own.

use serde::{Deserialize, Serialize};

use super::session::Session;
use super::session::cuts::Cuts;
use crate::time::Timestamp;

/// The network's delay blurs a smaller difference between two clocks.
const CLOCK_STEP_MS: i64 = 2000;

/// The higher one is of the newer edit. The default is that of something never edited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize)]
pub struct Stamp(i64);

impl Stamp {
    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

/// The server's clock, as one sync found it.
#[derive(Clone, Copy, Debug, Default)]
pub struct ServerClock {
    /// How far it is ahead of ours.
    offset_ms: i64,
}

impl ServerClock {
    /// From our time when a statement was sent, and the server's when it arrived.
    pub fn measure(sent: Timestamp, arrived: Timestamp) -> Self {
        let steps = (arrived.0 - sent.0 + CLOCK_STEP_MS / 2).div_euclid(CLOCK_STEP_MS);
        Self { offset_ms: steps * CLOCK_STEP_MS }
    }

    /// A time of ours, on its clock.
    pub fn to_server(self, at: Timestamp) -> Timestamp {
        Timestamp(at.0.saturating_add(self.offset_ms))
    }

    /// A time of its, on our clock.
    pub fn to_local(self, at: Timestamp) -> Timestamp {
        Timestamp(at.0.saturating_sub(self.offset_ms))
    }

    /// The stamp of something that happened here, by its time alone.
    pub fn stamp_at(self, at: Timestamp) -> Stamp {
        Stamp(self.to_server(at).0)
    }

    /// When that was, on our clock.
    pub fn time_of(self, stamp: Stamp) -> Timestamp {
        self.to_local(Timestamp(stamp.0))
    }

    /// The stamp of an edit that was made on top of `seen`. One that is dated after `now` was made
    /// before our clock was set back.
    pub fn stamp(self, seen: Stamp, edited_at: Timestamp, now: Timestamp) -> Stamp {
        self.stamp_at(edited_at.min(now)).max(seen.next())
    }
}

/// Orders the states of a session in a sync folder, which may arrive in any order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision {
    pub stamp: Stamp,
    pub saves: u32,
}

/// Where our copy of a session stands. Only work in the session raises its stamp, so a computer
/// that merely tidies up an old copy never takes the session back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionVersion {
    pub stamp: Stamp,
    /// The work here that the stamp covers.
    active_at: Timestamp,
    /// How often its own computer wrote a change to a sync folder. Not every change is new work.
    pub saves: u32,
    #[serde(skip_serializing_if = "Cuts::is_empty")]
    pub cuts: Cuts,
}

impl SessionVersion {
    pub fn revision(&self) -> Revision {
        Revision { stamp: self.stamp, saves: self.saves }
    }

    pub fn stamp_work(&mut self, session: &Session, clock: ServerClock, now: Timestamp) {
        let has_run_hooks = session.local.updated_at != Timestamp::default();
        let active_at =
            if has_run_hooks { session.local.updated_at } else { session.last_heartbeat };
        if !session.remote && active_at != self.active_at {
            self.stamp = clock.stamp(self.stamp, active_at, now);
            self.active_at = active_at;
        }
    }
}
