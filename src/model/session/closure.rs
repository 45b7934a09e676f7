//! Closing a thread and opening it again, on any computer.

use super::{Session, SessionId};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// Why a thread is no longer offered.
#[derive(Clone, Debug, PartialEq)]
pub struct Closure {
    pub at: Timestamp,
    /// The session that took the work up; none if git, a person or an agent closed it.
    pub successor: Option<SessionId>,
    /// The evidence, as a sentence; none if it was closed on request, or by an earlier release.
    pub because: Option<Redacted>,
}

impl Closure {
    /// Why it was closed, as a sentence for a person.
    pub fn explanation(&self) -> String {
        match (&self.because, &self.successor) {
            (Some(because), _) => because.to_string(),
            (None, Some(successor)) => format!("Session {} took the work up.", successor.short()),
            (None, None) => "It was closed on request.".into(),
        }
    }

    pub fn is_by_git(&self) -> bool {
        self.because.is_some() && self.successor.is_none()
    }
}

impl Session {
    /// Each of `close` and `reopen` is dated after the one that it undoes, whatever the clocks say.
    pub fn close(&mut self, closure: Closure) {
        let at = closure.at.max(just_after(self.local.reopened_at));
        self.closure = Some(Closure { at, ..closure });
    }

    /// `default_tips` are where the default branch stands, or empty if that is not known.
    pub fn reopen_thread(&mut self, now: Timestamp, default_tips: Vec<String>) {
        let closed_at = self.closure.take().map(|closure| closure.at);
        self.local.reopened_at = Some(now.max(just_after(closed_at.max(self.local.reopened_at))));
        self.local.default_tips = default_tips;
        self.local.merged_at = None;
        self.offer_again();
    }

    /// Drops the weak signs that its work has moved on.
    pub fn offer_again(&mut self) {
        (self.local.stale, self.local.stale_by_session) = (None, false);
    }

    /// Joins what another copy knows of prompts, closing and reopening.
    pub fn merge_closure(&mut self, other: &Self) {
        let closure = self.closure_despite(other).or(other.closure_despite(self)).cloned();
        if other.local.reopened_at > self.local.reopened_at {
            self.local.reopened_at = other.local.reopened_at;
            self.local.default_tips.clear();
            self.local.merged_at = None;
            self.offer_again();
        }
        self.prompted_at = self.prompted_at.max(other.prompted_at);
        self.closure = closure;
    }

    /// A prompt voids any closure that did not know of it. So does a reopen, except one that was
    /// asked for afterwards.
    fn closure_despite(&self, other: &Self) -> Option<&Closure> {
        let reopened_at = other.local.reopened_at;
        self.closure.as_ref().filter(|closure| {
            let is_later_request = closure.because.is_none() && Some(closure.at) > reopened_at;
            self.prompted_at >= other.prompted_at
                && (self.local.reopened_at >= reopened_at || is_later_request)
        })
    }
}

fn just_after(time: Option<Timestamp>) -> Timestamp {
    time.map(|time| Timestamp(time.0.saturating_add(1))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::project::{Project, ProjectKey};

    /// A session after these steps: `c` closes on request, `g` by git, and `r` reopens.
    fn after(steps: &[(char, i64)]) -> Session {
        let project = Project::without_checkout("/shop", ProjectKey::of_dir("/shop"));
        let host = "claude".parse().unwrap();
        let mut session = Session::new("a".parse().unwrap(), host, &project, "pc", Timestamp(0));
        for &(step, at) in steps {
            let because = (step == 'g').then(|| Redacted::new("Merged."));
            match step {
                'r' => session.reopen_thread(Timestamp(at), Vec::new()),
                _ => session.close(Closure { at: Timestamp(at), successor: None, because }),
            }
        }
        session
    }

    #[test]
    fn the_later_request_wins_and_old_evidence_loses() {
        for (one, other, is_closed) in [
            (after(&[('c', 10)]), after(&[('c', 10), ('r', 20)]), false),
            (after(&[('c', 30)]), after(&[('c', 10), ('r', 20)]), true),
            (after(&[('g', 30)]), after(&[('g', 10), ('r', 20)]), false),
            (after(&[('r', 20), ('g', 30)]), after(&[('r', 20)]), true),
            (after(&[('r', 20), ('c', 30)]), after(&[('r', 40)]), false),
            // One computer's clock is behind.
            (after(&[('c', 10)]), after(&[('c', 10), ('r', 5)]), false),
            (after(&[('r', 20), ('c', 5)]), after(&[('r', 20)]), true),
        ] {
            for (mut ours, theirs) in [(one.clone(), &other), (other.clone(), &one)] {
                ours.merge_closure(theirs);
                assert_eq!(ours.closure.is_some(), is_closed, "{one:?}\n{other:?}");
            }
        }
    }
}
