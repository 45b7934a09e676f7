//! What a starting session is told, most needed first, within a budget. No I/O.

use super::closing::Closing;
use crate::config::Config;
use crate::model::app_context::{ActiveProject, Contact};
use crate::model::learning::Learning;
use crate::model::session::summary::what_was_done;
use crate::model::session::{Session, State};
use crate::store::{Item, PassedCheck};
use crate::text;
use crate::text::block::Block;
use crate::text::ending::{Length, ending};
use crate::time::Timestamp;

const MAX_TOKENS: usize = 2000;
const MAX_TITLE: usize = 200;
const MAX_DETAIL: usize = 300;
const MAX_OWN_SUMMARY: usize = 1000;
const MAX_LEARNING: usize = 200;
const MAX_PINNED_LEARNING: usize = 400;
const MAX_NAME: usize = 80;

/// Together the quotations take at most half of the budget, and in English a third.
const FIRST_QUOTE: Length = Length { chars: 1000, tokens: 400 };
const LATER_QUOTE: Length = Length { chars: 450, tokens: 150 };
const LAST_SESSION_QUOTE: Length = Length { chars: 600, tokens: 300 };

const OFFER: &str = "If the user's request does not settle it, offer to continue this work. \
                     Do not start on it unasked.";
const HOW_TO_GET_A_BRIEF: &str = "Before you go on with a session's work, get its brief: \
                                  the MCP tool `brief`, or `orion-hook brief ID`.";

/// A session that the briefing names.
pub struct Mention {
    pub session: Session,
    /// Its person, if that is somebody else.
    pub by: Option<String>,
    /// Another folder of this work tree, in which it ran.
    pub folder: Option<String>,
    pub may_be_running: bool,
    pub resume: Option<String>,
    pub closing: Option<Closing>,
}

impl Mention {
    fn quote(&self, length: Length) -> Option<String> {
        let closing = self.closing.as_ref()?;
        let when = if closing.precedes_prompt { ", before the last prompt" } else { "" };
        Some(format!("The agent's closing words{when}: \"{}\"", ending(&closing.words, length)))
    }

    fn status(&self) -> &'static str {
        let session = &self.session;
        match session.outcome() {
            _ if session.closure.is_some() => "closed",
            _ if session.local.stale.is_some() => "probably done",
            Some(outcome) => outcome.as_str(),
            None if self.may_be_running => "may still be running",
            None if session.state == State::Working => "cut off",
            None => "no outcome",
        }
    }
}

#[derive(Default)]
pub struct Briefing {
    pub now: Timestamp,
    pub computer: String,
    /// The session itself, after a compaction.
    pub own: Option<Session>,
    pub threads: Vec<Mention>,
    /// How many open threads are not offered.
    pub more_threads: usize,
    /// The newest session, unless it is among the threads.
    pub last: Option<Mention>,
    pub peers: Vec<Mention>,
    pub pinned: Vec<Learning>,
    pub recent: Vec<Learning>,
    /// The builds, tests and linters that passed in several sessions.
    pub checks: Vec<PassedCheck>,
    pub projects: Vec<ActiveProject>,
    pub contacts: Vec<Contact>,
}

impl Briefing {
    /// Drops the threads and learnings that did not fit, so that what remains is what was shown.
    pub fn render(&mut self, config: &Config) -> Option<String> {
        let mut block = Block::new(MAX_TOKENS);
        block.section("This Session Before Compaction");
        if let Some(title) = self.own.as_ref().and_then(|own| own.working_on.text.as_ref()) {
            block.item(&format!("Working on: {}", title.line(MAX_TITLE)));
        }
        if let Some(summary) = self.own.as_ref().and_then(|own| own.summary.text.as_ref()) {
            block.item(&format!("So far: {}", summary.line(MAX_OWN_SUMMARY)));
        }
        self.add_past_sessions(&mut block);
        block.section("Sessions Running Now");
        for peer in &self.peers {
            let (title, state) = (title(&peer.session), peer.session.state);
            block.item(&format!("{title} ({state}, {})", self.whereabouts(peer)));
        }
        block.section("Pinned Learnings");
        self.pinned.retain(|learning| {
            block.item(&learning_line(learning, config, MAX_PINNED_LEARNING, self.now))
        });
        block.section("Recent Learnings");
        self.recent.retain(|learning| {
            block.item(&learning_line(learning, config, MAX_LEARNING, self.now))
        });
        block.section("Commands");
        if !self.checks.is_empty() {
            let commands: Vec<String> =
                self.checks.iter().map(|check| format!("`{}`", check.command)).collect();
            block.item(&format!("Passed here in several sessions: {}", commands.join(", ")));
        }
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

    /// The other sessions and the learnings that it names.
    pub fn items(&self) -> Vec<(Item, &str)> {
        let mut items = Vec::new();
        for mention in self.threads.iter().chain(&self.last).chain(&self.peers) {
            items.push((Item::Session, mention.session.id.as_str()));
        }
        for learning in self.pinned.iter().chain(&self.recent) {
            items.push((Item::Learning, learning.id.as_str()));
        }
        items
    }

    /// One line for the person, if there is a thread.
    pub fn notice(&self) -> Option<String> {
        let (first, rest) = self.threads.split_first()?;
        let title = text::line(&title(&first.session), MAX_NAME);
        let age = first.session.last_heartbeat.age(self.now);
        let by = match &first.by {
            Some(person) => format!(", by {}", text::line(person, MAX_NAME)),
            None => String::new(),
        };
        let more = if rest.is_empty() { "" } else { " and more; see `orion-hook threads`" };
        Some(format!("Unfinished from a previous session: \"{title}\" ({age}{by}){more}"))
    }

    fn add_past_sessions(&mut self, block: &mut Block) {
        block.section("Previous Session Context");
        if !self.threads.is_empty() {
            block.line("Unfinished work from a previous session:");
            for thread in std::mem::take(&mut self.threads) {
                let length = if self.threads.is_empty() { FIRST_QUOTE } else { LATER_QUOTE };
                if block.item(&self.thread(&thread, length)) {
                    self.threads.push(thread);
                } else {
                    self.more_threads += 1;
                }
            }
            block.line(OFFER);
        }
        if let Some(last) = &self.last {
            block.line("The last previous session:");
            block.item(&self.last_session(last));
        }
        if self.more_threads > 0 {
            block.line(&self.threads_not_shown());
        }
        if !self.threads.is_empty() || self.last.is_some() {
            block.line(HOW_TO_GET_A_BRIEF);
        }
    }

    fn threads_not_shown(&self) -> String {
        if self.threads.is_empty() {
            let count = text::count(self.more_threads, "open thread");
            return format!(
                "Not offered, as old or probably done: {count} (`orion-hook threads`)."
            );
        }
        let count = text::count(self.more_threads, "more open thread");
        format!("Not shown: {count} (`orion-hook threads`).")
    }

    fn thread(&self, thread: &Mention, length: Length) -> String {
        let session = &thread.session;
        let quote = thread.quote(length);
        let reason = session.reason().unwrap_or_else(|| "it never recorded an outcome".into());
        let mut details = vec![format!("Open because {}", text::line(&reason, MAX_DETAIL))];
        if session.summary.stated
            && let Some(summary) = &session.summary.text
        {
            details.push(format!("Summary: {}", summary.line(MAX_DETAIL)));
        }
        details.extend(left_unless_repeated(session, quote.as_deref()));
        if let Some(command) = &thread.resume {
            details.push(format!("Resume: `{command}`"));
        }
        let running = if thread.may_be_running { ", may still be running" } else { "" };
        let heading = format!("**{}** ({}{running})", title(session), self.whereabouts(thread));
        joined(heading, details, quote)
    }

    fn last_session(&self, last: &Mention) -> String {
        let session = &last.session;
        let quote = last.quote(LAST_SESSION_QUOTE);
        let mut details = Vec::new();
        if let Some(summary) = &session.summary.text {
            let done = if session.summary.stated { summary } else { what_was_done(summary) };
            if !done.is_empty() {
                details.push(text::line(done, MAX_DETAIL));
            }
        }
        match (&session.closure, &session.local.stale) {
            (Some(closure), _) => details.push(text::line(&closure.explanation(), MAX_DETAIL)),
            (None, Some(sign)) => details.push(text::line(sign, MAX_DETAIL)),
            (None, None) => details.extend(left_unless_repeated(session, quote.as_deref())),
        }
        let heading = format!("{} ({}, {})", title(session), last.status(), self.whereabouts(last));
        joined(heading, details, quote)
    }

    fn whereabouts(&self, mention: &Mention) -> String {
        let session = &mention.session;
        let mut parts = vec![session.last_heartbeat.age(self.now)];
        if let Some(branch) = &session.branch {
            parts.push(format!("branch {}", branch.line(MAX_NAME)));
        }
        if let Some(folder) = &mention.folder {
            parts.push(format!("in {}/", text::line(folder, MAX_NAME)));
        }
        if let Some(computer) = &session.computer
            && *computer != self.computer
        {
            parts.push(format!("on {}", text::line(computer, MAX_NAME)));
        }
        if let Some(person) = &mention.by {
            parts.push(format!("by {}", text::line(person, MAX_NAME)));
        }
        if session.local.unattended {
            parts.push("run by a script".into());
        }
        parts.push(format!("id: {}", session.id.short()));
        parts.join(", ")
    }
}

/// What is left often only repeats the task, or the agent's last sentence.
fn left_unless_repeated(session: &Session, quote: Option<&str>) -> Option<String> {
    let left = session.left()?.line(MAX_DETAIL);
    if left.strip_prefix("answer the request: ") == Some(&title(session)) {
        return None;
    }
    let words = left.strip_prefix("answer: ").unwrap_or(&left).trim_end_matches('…');
    if quote.is_some_and(|quote| quote.contains(words)) {
        return None;
    }
    Some(format!("Left: {left}"))
}

/// The quotation comes last, so that nothing after it can be taken for part of it.
fn joined(heading: String, details: Vec<String>, quote: Option<String>) -> String {
    let mut line = text::join_sentences(&[vec![heading], details].concat());
    if let Some(quote) = quote {
        line = format!("{line} {quote}");
    }
    line
}

pub(super) fn title(session: &Session) -> String {
    match &session.working_on.text {
        Some(title) => title.line(MAX_TITLE).to_string(),
        None => "no task yet".into(),
    }
}

/// Its age counts from when it was last said. A colleague's "I" must not be taken for the user.
pub(super) fn learning_line(
    learning: &Learning,
    config: &Config,
    max_chars: usize,
    now: Timestamp,
) -> String {
    let (age, id) = (learning.seen_at.age(now), learning.id.short());
    let by = config
        .colleague(&learning.person)
        .map(|name| format!("from colleague {name}, "))
        .unwrap_or_default();
    format!("{} ({by}{age}, id: {id})", learning.content.line(max_chars))
}
