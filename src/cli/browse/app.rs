//! The browser's state: what it asks the background for, and what it makes of the replies.

use std::collections::{HashSet, VecDeque};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use anyhow::Result;
use ratatui::crossterm::event::Event;

use super::actions::{Action, Deed, Done, Ready};
use super::background::{Background, Reply};
use super::document::Source;
use super::input::Input;
use super::list::List;
use super::pager::Pager;
use super::row::{Row, Tone};
use super::view::{Listing, View};
use crate::host::Host;
use crate::log;
use crate::store::Item;
use crate::text::redact::Redacted;

const WATCH_EVERY: Duration = Duration::from_secs(1);
/// A session that has no process we can see stops being live by silence, which writes nothing.
const RELIST_EVERY: Duration = Duration::from_secs(30);
/// After this long, the person is told why no key answers.
const SLOW_ACTION: Duration = Duration::from_millis(700);

/// What a key asks of the terminal itself.
pub enum Chore {
    Copy(String),
    Repaint,
    Suspend,
}

pub enum Exit {
    Quit,
    Resume(Box<Ready>),
}

/// What takes the keys for a while. Each names its row, since the list goes on changing.
pub enum Dialog {
    Help { top: usize },
    Agents { id: String, hosts: Vec<&'static Host>, cursor: usize },
    Edit { id: String, input: Input },
    Forget { id: String, plan: Vec<String> },
}

/// It stands in the footer's place until the next key.
pub struct Message {
    pub lines: Vec<String>,
    pub tone: Tone,
}

/// Requests for rows are numbered, because their replies can overtake each other.
#[derive(Default)]
struct Requests {
    sent: u64,
    answered: u64,
    /// The last that a key caused. Until it is answered, the rows are not what the person means.
    awaited: u64,
}

pub struct App {
    pub background: Background,
    pub view: View,
    pub input: Input,
    pub list: List,
    pub pager: Pager,
    pub is_reading: bool,
    pub shows_brief: bool,
    pub dialog: Option<Dialog>,
    pub message: Option<Message>,
    /// Keys that must wait for the rows which they are meant for.
    pub typed_ahead: VecDeque<Event>,
    pub chore: Option<Chore>,
    pub exit: Option<Exit>,
    requests: Requests,
    pub acting_since: Option<Instant>,
    /// What the preview was last asked for, and what it holds.
    asked: Option<Source>,
    shown: Option<Source>,
    /// Whether threads have been compared with git: this project's, and all.
    reviewed: [bool; 2],
    revision: Option<u64>,
    /// None while the live sessions are being read.
    watched_at: Option<Instant>,
    listed_at: Instant,
    warnings: Receiver<Redacted>,
    /// Each is shown once, or a store that is read-only would say so at every key.
    warned: HashSet<String>,
}

impl App {
    pub fn new(background: Background, query: &str, all_projects: bool) -> Self {
        let mut input = Input::default();
        input.paste(query.trim());
        let mut app = Self {
            background,
            view: View { all_projects, query: input.text.clone(), ..View::default() },
            input,
            list: List::default(),
            pager: Pager::default(),
            is_reading: false,
            shows_brief: false,
            dialog: None,
            message: None,
            typed_ahead: VecDeque::new(),
            chore: None,
            exit: None,
            requests: Requests::default(),
            acting_since: None,
            asked: None,
            shown: None,
            reviewed: [false; 2],
            revision: None,
            watched_at: Some(Instant::now()),
            listed_at: Instant::now(),
            warnings: log::divert_warnings(),
            warned: HashSet::new(),
        };
        app.await_rows();
        app
    }

    pub fn has_listed(&self) -> bool {
        self.requests.answered > 0
    }

    /// Whether the rows on show may not be those that the last keys lead to.
    pub fn is_behind(&self) -> bool {
        self.acting_since.is_some() || self.requests.answered < self.requests.awaited
    }

    pub fn is_busy(&self) -> bool {
        self.is_behind() || self.requests.answered < self.requests.sent || self.asked != self.shown
    }

    pub fn look_at(&mut self, view: View) {
        if !view.is_like(&self.view) {
            self.view = View { doublings: 0, ..view };
            self.await_rows();
        }
    }

    pub fn act(&mut self, id: String, deed: Deed) {
        self.acting_since = Some(Instant::now());
        self.background.actions.ask(Action { id, deed });
    }

    pub fn say(&mut self, line: impl Into<String>) {
        self.message = Some(Message { lines: vec![line.into()], tone: Tone::Plain });
    }

    /// Takes in the replies, and asks for what is now missing. Returns whether anything came.
    pub fn catch_up(&mut self) -> Result<bool> {
        let mut has_news = false;
        while let Ok(reply) = self.background.replies.try_recv() {
            has_news = true;
            if let Reply::NoStore(error) = reply {
                return Err(error);
            }
            self.take(reply).unwrap_or_else(|error| self.warn(&format!("{error:#}")));
        }
        while let Ok(warning) = self.warnings.try_recv() {
            if self.warned.insert(warning.to_string()) {
                has_news = true;
                self.warn(&warning);
            }
        }
        if self.message.is_none() && self.acting_since.is_some_and(|at| at.elapsed() > SLOW_ACTION)
        {
            has_news = true;
            self.say("Still at it. Another program may be writing to the store.");
        }
        has_news |= self.replay_typed_ahead();
        if self.list.needs_more() && self.list.listing.view == self.view {
            self.view.doublings += 1;
            self.ask_for_rows();
        }
        self.ask_for_preview(false);
        if self.watched_at.take_if(|at| at.elapsed() >= WATCH_EVERY).is_some() {
            self.background.watches.ask(());
        }
        Ok(has_news)
    }

    fn take(&mut self, reply: Reply) -> Result<()> {
        match reply {
            Reply::Listed(number, listing) if number > self.requests.answered => {
                self.requests.answered = number;
                // After a failure, no key may act on the rows of an earlier query.
                let empty = || Listing { view: self.view.clone(), ..Listing::default() };
                let (listing, result) = match listing {
                    Ok(listing) => (listing, Ok(())),
                    Err(error) => (empty(), Err(error)),
                };
                self.show_rows(listing);
                result?;
            }
            Reply::Read(source, document) if self.asked.as_ref() == Some(&source) => {
                if self.shown.replace(*source) == self.asked {
                    self.pager.update(document?);
                } else {
                    self.pager.open(Default::default());
                    self.pager.open(document?);
                }
            }
            Reply::Acted(done) => {
                (self.acting_since, self.message) = (None, None);
                self.finish(done?);
            }
            Reply::Watched(revision) => {
                self.watched_at = Some(Instant::now());
                // A store that cannot be written to would fail so every second.
                let revision = revision.inspect_err(|error| tracing::debug!("{error:#}")).ok();
                let has_changed = std::mem::replace(&mut self.revision, revision) != revision;
                if has_changed || self.listed_at.elapsed() >= RELIST_EVERY {
                    self.ask_for_rows();
                }
            }
            Reply::Reviewed(result) => result.unwrap_or_else(log::warn),
            Reply::Listed(..) | Reply::Read(..) | Reply::NoStore(_) => {}
        }
        Ok(())
    }

    fn show_rows(&mut self, listing: Listing) {
        self.list.replace(listing);
        self.is_reading &= self.list.selected().is_some();
        self.ask_for_preview(true);
        let all_projects = self.view.all_projects;
        if !std::mem::replace(&mut self.reviewed[usize::from(all_projects)], true) {
            self.background.reviews.ask(all_projects);
        }
    }

    fn finish(&mut self, done: Done) {
        match done {
            Done::Said(lines) => {
                self.message = Some(Message { lines, tone: Tone::Plain });
                self.await_rows();
            }
            Done::Planned(id, plan) => self.dialog = Some(Dialog::Forget { id, plan }),
            Done::Ready(ready) => self.exit = Some(Exit::Resume(ready)),
        }
    }

    fn warn(&mut self, text: &str) {
        let lines = vec![Redacted::new(text).to_string()];
        self.message = Some(Message { lines, tone: Tone::Urgent });
    }

    fn ask_for_rows(&mut self) {
        (self.requests.sent, self.listed_at) = (self.requests.sent + 1, Instant::now());
        self.background.lists.ask((self.requests.sent, self.view.clone()));
    }

    fn await_rows(&mut self) {
        self.ask_for_rows();
        self.requests.awaited = self.requests.sent;
    }

    /// `again` asks even for what is on show, which may have grown.
    fn ask_for_preview(&mut self, again: bool) {
        let wanted = self.list.selected().map(|row| Source {
            kind: if matches!(row, Row::Session(_)) { Item::Session } else { Item::Learning },
            id: row.id().to_owned(),
            brief: self.shows_brief,
            query: self.list.listing.query().to_owned(),
            line: row.hit().and_then(|hit| hit.line),
        });
        match &wanted {
            Some(source) if again || wanted != self.asked => {
                self.background.previews.ask(source.clone());
            }
            Some(_) => {}
            None => {
                self.shown = None;
                self.pager.open(Default::default());
            }
        }
        self.asked = wanted;
    }
}
