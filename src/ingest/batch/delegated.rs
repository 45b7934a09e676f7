//! What a subagent's records add to its parent: its task, its calls and its final report.

use super::Batch;
use crate::ingest::screen::Screen;
use crate::ingest::subagents::Streams;
use crate::ingest::transcript::TranscriptSource;
use crate::model::session::entry::{Entry, Record, Speaker};
use crate::model::session::evidence::CallSite;
use crate::model::session::subagent::Subagent;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// Where the parent stands when a subagent's records come.
#[derive(Clone, Copy)]
pub(super) struct Parent<'a> {
    pub source: &'a TranscriptSource<'a>,
    pub screen: &'a Screen<'a>,
    pub line: u32,
    /// The turn is the session's, and not that of its part in another project.
    pub is_own: bool,
}

impl Batch {
    /// Takes what the subagents did before a time, or with none, all that is left.
    pub(super) fn take_streams(
        &mut self,
        streams: &mut Streams,
        before: Option<Timestamp>,
        parent: Parent,
    ) {
        while let Some((id, records)) =
            streams.next_before(before, &mut self.checkpoint.course.subagents)
        {
            self.take_run(&id, &records, parent);
        }
    }

    /// For a subagent's record in its parent's transcript, where a host may also repeat its own.
    pub(super) fn take_inline(&mut self, record: &Record, parent: Parent) {
        let Some(delegated) = &record.delegated else { return };
        let course = &mut self.checkpoint.course;
        let subagent = course.subagents.entry(delegated.agent.clone()).or_default();
        if subagent.file.is_none() {
            if parent.screen.is_withholding(&course.screening) {
                subagent.withhold();
            }
            self.take_run(&delegated.agent, std::slice::from_ref(record), parent);
        }
    }

    pub(super) fn take_run(&mut self, id: &str, records: &[Record], parent: Parent) {
        let mut subagent = self.checkpoint.course.subagents.remove(id).unwrap_or_default();
        // Its words are a report only if no call follows them.
        let mut report = None;
        for record in records {
            if !self.admit(&mut subagent, record, parent) {
                continue;
            }
            let line = subagent.line.unwrap_or(parent.line);
            for entry in record.all_entries() {
                match entry {
                    Entry::Say { text, more_follows: false } => report = Some((text, record, line)),
                    Entry::Say { .. } | Entry::Call { .. } => report = None,
                    _ => {}
                }
                if let Some(task) = task_in(entry) {
                    self.take_report(report.take());
                    self.add_text(Speaker::Subagent, task, record, line);
                }
                if let (Some(action), Entry::Result { result, .. }) = (subagent.apply(entry), entry)
                {
                    let state = &mut self.checkpoint.state;
                    state.finish_delegated(&action, result);
                    self.checkpoint.brief.finish_work(&action, result, state);
                    let project = parent.source.project;
                    let cwd = record.cwd.as_ref().unwrap_or(&project.dir);
                    let site = CallSite { line, at: record.at, cwd, project };
                    self.take_call(parent.source, &site, &action, result);
                }
            }
        }
        self.take_report(report);
        self.checkpoint.course.screening.has_withheld |= subagent.is_withheld;
        self.checkpoint.course.subagents.insert(id.to_owned(), subagent);
    }

    /// Whether the record counts. Work goes with the turn in which its task was given.
    fn admit(&mut self, subagent: &mut Subagent, record: &Record, parent: Parent) -> bool {
        let (course, splice) = (&self.checkpoint.course, &self.checkpoint.splice);
        let is_new_task =
            subagent.line.is_none() || record.all_entries().any(|entry| task_in(entry).is_some());
        if is_new_task {
            subagent.line = Some(parent.line.max(1));
            subagent.is_elsewhere = !parent.is_own;
        }
        if parent.screen.was_paused_at(record.at)
            || (is_new_task && parent.screen.is_withholding(&course.screening))
        {
            subagent.withhold();
        }
        subagent.last_at = subagent.last_at.max(record.at);
        let is_stored = record.at.is_some()
            && splice.as_ref().is_some_and(|splice| record.at <= splice.last_at);
        let is_taken_back = subagent.line.is_some_and(|line| course.rewinds.drops(line));
        if subagent.is_withheld || subagent.is_elsewhere || is_taken_back || is_stored {
            return false;
        }
        self.checkpoint.state.last_at = self.checkpoint.state.last_at.max(record.at);
        true
    }

    fn take_report(&mut self, report: Option<(&Redacted, &Record, u32)>) {
        if let Some((text, record, line)) = report {
            self.add_text(Speaker::Subagent, text, record, line);
        }
    }
}

fn task_in(entry: &Entry) -> Option<&Redacted> {
    match entry {
        Entry::Prompt { text, .. } | Entry::Relayed(text) => Some(text),
        _ => None,
    }
}
