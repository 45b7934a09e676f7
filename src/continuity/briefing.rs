//! What a starting session is told, most needed first, within a budget. No I/O.

use crate::model::app_context::{ActiveProject, Contact};
use crate::model::learning::Learning;
use crate::model::session::{Session, State};
use crate::store::Item;
use crate::text;
use crate::text::block::Block;
use crate::time::Timestamp;

const MAX_TOKENS: usize = 2000;
const MAX_TITLE: usize = 200;
const MAX_DETAIL: usize = 300;
const MAX_OWN_SUMMARY: usize = 1000;
const MAX_LEARNING: usize = 200;
const MAX_PINNED_LEARNING: usize = 400;
const MAX_NAME: usize = 80;

const OFFER: &str = "If the user's request does not settle it, offer to continue this work. \
                     Do not start on it unasked.";

pub struct Thread {
    pub session: Session,
    pub resume: Option<String>,
}

#[derive(Default)]
pub struct Briefing {
    pub now: Timestamp,
    pub computer: String,
    /// The session itself, after a compaction.
    pub own: Option<Session>,
    pub threads: Vec<Thread>,
    pub last: Option<Session>,
    pub peers: Vec<Session>,
    pub pinned: Vec<Learning>,
    pub recent: Vec<Learning>,
    pub projects: Vec<ActiveProject>,
    pub contacts: Vec<Contact>,
}

impl Briefing {
    /// Drops the threads and learnings that did not fit, so that what remains is what was shown.
    pub fn render(&mut self) -> Option<String> {
        let mut block = Block::new(MAX_TOKENS);
        block.section("This Session Before Compaction");
        if let Some(title) = self.own.as_ref().and_then(|own| own.working_on.text.as_ref()) {
            block.item(&format!("Working on: {}", title.line(MAX_TITLE)));
        }
        if let Some(summary) = self.own.as_ref().and_then(|own| own.summary.text.as_ref()) {
            block.item(&format!("So far: {}", summary.line(MAX_OWN_SUMMARY)));
        }
        block.section("Previous Session Context");
        if !self.threads.is_empty() {
            block.line("Unfinished work from a previous session:");
            let mut threads = std::mem::take(&mut self.threads);
            threads.retain(|thread| block.item(&self.thread(thread)));
            self.threads = threads;
            block.line(OFFER);
        }
        if let Some(last) = &self.last {
            block.line("The last previous session:");
            block.item(&self.last_session(last));
        }
        block.section("Sessions Running Now");
        for peer in &self.peers {
            block.item(&format!("{} ({}, {})", title(peer), peer.state, self.whereabouts(peer)));
        }
        block.section("Pinned Learnings");
        self.pinned.retain(|learning| block.item(&learning_line(learning, MAX_PINNED_LEARNING)));
        block.section("Recent Learnings");
        self.recent.retain(|learning| block.item(&learning_line(learning, MAX_LEARNING)));
        block.section("Active Projects");
        for project in &self.projects {
            block.item(&format!(
                "{} (id: {})",
                project.name.line(MAX_NAME),
                project.id.line(MAX_NAME)
            ));
        }
        block.section("Recent Contacts");
        for contact in &self.contacts {
            let email = match &contact.email {
                Some(email) => format!(" <{}>", email.line(MAX_NAME)),
                None => String::new(),
            };
            block.item(&format!(
                "{}{email} (last: {})",
                contact.name.line(MAX_NAME),
                contact.last_seen.age(self.now)
            ));
        }
        block.finish()
    }

    /// The threads and learnings that it names.
    pub fn items(&self) -> Vec<(Item, &str)> {
        let mut items = Vec::new();
        for thread in &self.threads {
            items.push((Item::Session, thread.session.id.as_str()));
        }
        for learning in self.pinned.iter().chain(&self.recent) {
            items.push((Item::Learning, learning.id.as_str()));
        }
        items
    }

    /// One line for the person, if there is a thread.
    pub fn notice(&self) -> Option<String> {
        let (first, rest) = self.threads.split_first()?;
        let more = if rest.is_empty() {
            String::new()
        } else {
            " and more; see `orion-hook threads`".into()
        };
        let title = text::line(&title(&first.session), MAX_NAME);
        let age = first.session.last_heartbeat.age(self.now);
        Some(format!("Unfinished from a previous session: \"{title}\" ({age}){more}"))
    }

    fn thread(&self, Thread { session, resume }: &Thread) -> String {
        let running = if crate::host::may_be_running(session, self.now) {
            ", may still be running"
        } else {
            ""
        };
        let reason = session.reason().unwrap_or_else(|| "it never recorded an outcome".into());
        let mut details = vec![format!("Open because {}", text::line(&reason, MAX_DETAIL))];
        if session.summary.stated
            && let Some(summary) = &session.summary.text
        {
            details.push(format!("Summary: {}", summary.line(MAX_DETAIL)));
        }
        if let Some(left) = session.left() {
            details.push(format!("Left: {}", left.line(MAX_DETAIL)));
        }
        if let Some(command) = resume {
            details.push(format!("Resume: `{command}`"));
        }
        format!(
            "**{}** ({}{running}). {}",
            title(session),
            self.whereabouts(session),
            text::join_sentences(&details)
        )
    }

    fn last_session(&self, last: &Session) -> String {
        let outcome = match last.outcome() {
            Some(outcome) => outcome.as_str(),
            None if last.state == State::Working => "cut off",
            None => "no outcome",
        };
        let heading = format!("{} ({outcome}, {})", title(last), self.whereabouts(last));
        match &last.summary.text {
            Some(summary) => format!("{heading}. {}", summary.line(MAX_DETAIL)),
            None => heading,
        }
    }

    fn whereabouts(&self, session: &Session) -> String {
        let mut parts = vec![session.last_heartbeat.age(self.now)];
        if let Some(branch) = &session.branch {
            parts.push(format!("branch {}", branch.line(MAX_NAME)));
        }
        if let Some(computer) = &session.computer
            && *computer != self.computer
        {
            parts.push(format!("on {}", text::line(computer, MAX_NAME)));
        }
        parts.push(format!("id: {}", session.id.short()));
        parts.join(", ")
    }
}

pub(super) fn title(session: &Session) -> String {
    match &session.working_on.text {
        Some(title) => title.line(MAX_TITLE).to_string(),
        None => "no task yet".into(),
    }
}

pub(super) fn learning_line(learning: &Learning, max_chars: usize) -> String {
    format!("{} (id: {})", learning.content.line(max_chars), learning.id.short())
}
