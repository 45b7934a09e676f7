//! Outcomes, threads and costs, by project and week.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use chrono::{NaiveDate, Weekday};
use serde::Serialize;

use crate::continuity::threads;
use crate::history::snapshot::Snapshot;
use crate::model::project::ProjectKey;
use crate::model::session::{Outcome, Session};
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
    tokens_injected,
    model_calls
);

impl Tally {
    pub fn count_outcome(&mut self, outcome: Option<Outcome>) {
        self.sessions += 1;
        *match outcome {
            Some(Outcome::Completed) => &mut self.completed,
            Some(Outcome::Abandoned) => &mut self.abandoned,
            Some(Outcome::Error) => &mut self.error,
            Some(Outcome::Handoff) => &mut self.handoff,
            None => &mut self.unended,
        } += 1;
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
pub struct Row<'a> {
    project: &'a str,
    /// Its Monday, in UTC.
    week: String,
    #[serde(flatten)]
    tally: Tally,
}

pub struct Stats<'a>(BTreeMap<(Reverse<NaiveDate>, &'a str), Tally>);

impl<'a> Stats<'a> {
    /// Counts what happened since then. Daily totals count from the start of that day.
    pub fn of(snapshot: &'a Snapshot, since: Timestamp) -> Self {
        let mut cells = BTreeMap::new();
        let mut count = |project: &'a ProjectKey, at: Timestamp, add: &dyn Fn(&mut Tally)| {
            if at >= since {
                add(cells
                    .entry((Reverse(monday(at.utc().date_naive())), project.label()))
                    .or_default());
            }
        };
        let starts: HashMap<_, _> =
            snapshot.sessions.iter().map(|session| (&session.id, session.started_at)).collect();
        for session in &snapshot.sessions {
            let is_open = threads::is_open(session);
            let closure = session
                .closure
                .as_ref()
                .filter(|_| Session { closure: None, ..session.clone() }.has_open_work());
            count(&session.project_key, session.last_heartbeat, &|tally| {
                tally.count_outcome(session.outcome());
                tally.threads_open += u64::from(is_open);
                tally.threads_opened += u64::from(is_open || closure.is_some());
            });
            if let Some(closure) = closure {
                // An import notices long afterwards that a later session took the work up.
                let taken_up = closure.successor.as_ref().and_then(|id| starts.get(id));
                let at = taken_up.map_or(closure.at, |at| session.last_heartbeat.max(*at));
                count(&session.project_key, at, &|tally| tally.threads_closed += 1);
            }
        }
        for learning in snapshot.learnings.iter().filter(|learning| learning.is_active()) {
            count(&learning.project_key, learning.created_at, &|tally| tally.learnings += 1);
        }
        for total in &snapshot.totals {
            count(&total.project, total.until, &|tally| match total.counter {
                Counter::TokensInjected => tally.tokens_injected += u64::from(total.amount),
                Counter::ModelCalls => tally.model_calls += u64::from(total.amount),
            });
        }
        Self(cells)
    }

    /// Newest week first.
    pub fn rows(&self) -> Vec<Row<'a>> {
        self.0
            .iter()
            .map(|((week, project), tally)| Row {
                project,
                week: week.0.to_string(),
                tally: *tally,
            })
            .collect()
    }

    pub fn total(&self) -> Tally {
        self.sum_by(|_, _| ()).pop().unwrap_or_default().1
    }

    /// Newest first.
    pub fn by_week(&self) -> Vec<(NaiveDate, Tally)> {
        self.sum_by(|week, _| week).into_iter().rev().collect()
    }

    /// Most sessions first.
    pub fn by_project(&self) -> Vec<(&'a str, Tally)> {
        let mut projects = self.sum_by(|_, project| project);
        projects.sort_by_key(|(_, tally)| Reverse(tally.sessions));
        projects
    }

    fn sum_by<K: Ord>(&self, key: impl Fn(NaiveDate, &'a str) -> K) -> Vec<(K, Tally)> {
        let mut sums = BTreeMap::<K, Tally>::new();
        for ((week, project), tally) in &self.0 {
            sums.entry(key(week.0, project)).or_default().add(tally);
        }
        sums.into_iter().collect()
    }
}
