//! Outcomes, threads and costs, by project and week.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use chrono::{NaiveDate, Weekday};
use serde::Serialize;

use crate::continuity::threads;
use crate::history::snapshot::Snapshot;
use crate::model::project::ProjectKey;
use crate::model::session::{Outcome, Session, SessionId};
use crate::store::Counter;
use crate::time::Timestamp;

/// Declares the counts once, so that none can be left out of a sum.
macro_rules! tally {
    ($($count:ident),+) => {
        #[derive(Clone, Copy, Default, Serialize)]
        pub struct Tally {
            $(pub $count: u64),+
        }

        impl Tally {
            fn add(&mut self, other: &Self) {
                $(self.$count += other.$count;)+
            }
        }
    };
}

tally!(
    sessions,
    completed,
    abandoned,
    error,
    handoff,
    unended,
    threads_opened,
    threads_closed,
    threads_open,
    learnings,
    rules_repeated,
    tokens_injected,
    model_calls
);

impl Tally {
    pub fn count_outcome(&mut self, outcome: Option<Outcome>) {
        self.sessions += 1;
        match outcome {
            Some(Outcome::Completed) => self.completed += 1,
            Some(Outcome::Abandoned) => self.abandoned += 1,
            Some(Outcome::Error) => self.error += 1,
            Some(Outcome::Handoff) => self.handoff += 1,
            Some(Outcome::Other(_)) | None => self.unended += 1,
        }
    }

    /// Its sessions, under the names that [`status`] gives.
    pub fn by_status(&self) -> [(&'static str, u64); 5] {
        [
            (Some(Outcome::Completed), self.completed),
            (Some(Outcome::Abandoned), self.abandoned),
            (Some(Outcome::Error), self.error),
            (Some(Outcome::Handoff), self.handoff),
            (None, self.unended),
        ]
        .map(|(outcome, sessions)| (status(outcome), sessions))
    }

    /// Of the sessions that have ended; none if none has.
    pub fn percent_completed(&self) -> Option<u64> {
        let ended = self.sessions - self.unended;
        (100 * self.completed + ended / 2).checked_div(ended)
    }
}

pub fn status(outcome: Option<Outcome>) -> &'static str {
    outcome.map_or("unended", Outcome::as_str)
}

pub fn monday(day: NaiveDate) -> NaiveDate {
    day.week(Weekday::Mon).checked_first_day().unwrap_or(day)
}

#[derive(Serialize)]
pub struct WeeklyStats<'a> {
    project: &'a str,
    /// Its Monday, in UTC.
    week: String,
    #[serde(flatten)]
    tally: Tally,
}

pub struct Stats<'a> {
    since: Timestamp,
    tallies: BTreeMap<ProjectWeek<'a>, Tally>,
}

/// Sorts the newest week first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ProjectWeek<'a> {
    monday: Reverse<NaiveDate>,
    project: &'a str,
}

impl<'a> Stats<'a> {
    /// Counts what happened since then. Daily totals count from the start of that day.
    pub fn of(snapshot: &'a Snapshot, since: Timestamp) -> Self {
        let mut stats = Self { since, tallies: BTreeMap::new() };
        stats.count_sessions(&snapshot.sessions);
        for learning in &snapshot.learnings {
            if learning.is_active()
                && let Some(tally) = stats.tally_at(&learning.project_key, learning.created_at)
            {
                tally.learnings += 1;
            }
        }
        for total in &snapshot.totals {
            let Some(tally) = stats.tally_at(&total.project, total.until) else { continue };
            match total.counter {
                Counter::TokensInjected => tally.tokens_injected += u64::from(total.amount),
                Counter::RulesRepeated => tally.rules_repeated += u64::from(total.amount),
                Counter::ModelCalls => tally.model_calls += u64::from(total.amount),
            }
        }
        stats
    }

    fn count_sessions(&mut self, sessions: &'a [Session]) {
        let starts: HashMap<_, _> =
            sessions.iter().map(|session| (&session.id, session.started_at)).collect();
        for session in sessions {
            let is_open = threads::is_open(session);
            let closed_at = thread_closed_at(session, &starts);
            if let Some(tally) = self.tally_at(&session.project_key, session.last_heartbeat) {
                tally.count_outcome(session.outcome());
                tally.threads_open += u64::from(is_open);
                tally.threads_opened += u64::from(is_open || closed_at.is_some());
            }
            if let Some(at) = closed_at
                && let Some(tally) = self.tally_at(&session.project_key, at)
            {
                tally.threads_closed += 1;
            }
        }
    }

    /// None for a time that is too early to count.
    fn tally_at(&mut self, project: &'a ProjectKey, at: Timestamp) -> Option<&mut Tally> {
        if at < self.since {
            return None;
        }
        let monday = Reverse(monday(at.utc().date_naive()));
        Some(self.tallies.entry(ProjectWeek { monday, project: project.label() }).or_default())
    }

    /// Newest week first.
    pub fn rows(&self) -> Vec<WeeklyStats<'a>> {
        let mut rows = Vec::new();
        for (key, &tally) in &self.tallies {
            rows.push(WeeklyStats { project: key.project, week: key.monday.0.to_string(), tally });
        }
        rows
    }

    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        for tally in self.tallies.values() {
            total.add(tally);
        }
        total
    }

    /// Newest first.
    pub fn by_week(&self) -> Vec<(NaiveDate, Tally)> {
        let mut weeks = BTreeMap::<NaiveDate, Tally>::new();
        for (key, tally) in &self.tallies {
            weeks.entry(key.monday.0).or_default().add(tally);
        }
        weeks.into_iter().rev().collect()
    }

    /// Most sessions first.
    pub fn by_project(&self) -> Vec<(&'a str, Tally)> {
        let mut sums = BTreeMap::<&str, Tally>::new();
        for (key, tally) in &self.tallies {
            sums.entry(key.project).or_default().add(tally);
        }
        let mut projects = Vec::from_iter(sums);
        projects.sort_by_key(|(_, tally)| Reverse(tally.sessions));
        projects
    }
}

/// None if the session's thread is still open, or if it left no work.
fn thread_closed_at(
    session: &Session,
    starts: &HashMap<&SessionId, Timestamp>,
) -> Option<Timestamp> {
    let closure = session.closure.as_ref()?;
    let reopened = Session { closure: None, ..session.clone() };
    if !reopened.has_open_work() {
        return None;
    }
    // An import notices long afterwards that a later session took the work up.
    if let Some(successor) = &closure.successor
        && let Some(&taken_up_at) = starts.get(successor)
    {
        return Some(session.last_heartbeat.max(taken_up_at));
    }
    Some(closure.at)
}
