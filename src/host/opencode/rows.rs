//! A session's rows as lines that are only ever added to, although opencode rewrites a row while
//! its text streams or its tool runs.
//!
//! A message has a line for its opening, two for each of its parts, and one for its closing. So
//! the number of every line follows from the number of parts, without reading them.

use std::io;

use rusqlite::Result;
use serde::Serialize;
use serde_json::value::RawValue;

use super::database::{History, SessionRow};
use crate::host::database::RowLines;
use crate::host::wire::json::{self, Object};
use crate::time::Timestamp;

/// The key that says what a line is. Its values are those of `Step::name`.
pub const STEP_KEY: &str = "opencode_step";

pub struct SessionLines {
    history: History,
    session: SessionRow,
    places: Vec<Place>,
    count: u64,
    /// The message that the last line was made from.
    loaded: Option<Message>,
}

/// Where a message's lines begin.
struct Place {
    id: String,
    first_line: u64,
}

struct Message {
    id: String,
    data: Box<RawValue>,
    parts: Vec<Box<RawValue>>,
    is_answer: bool,
}

/// What one of a message's lines is about.
#[derive(Clone, Copy)]
enum Step {
    Opening,
    PartStart(usize),
    PartEnd(usize),
    Closing,
}

#[derive(Serialize)]
struct Line<'a> {
    opencode_step: &'static str,
    session_id: &'a str,
    directory: &'a str,
    title: &'a str,
    permission: Option<&'a str>,
    message: &'a RawValue,
    /// All of a prompt's, or the one that this line of an answer is about.
    parts: &'a [Box<RawValue>],
    /// The same message goes on with a tool call.
    call_follows: bool,
}

impl SessionLines {
    pub fn new(history: History, session: SessionRow) -> Result<Self> {
        let mut places = Vec::new();
        let mut count = 0;
        let revert = json_or_null(session.revert.clone().unwrap_or_default());
        let first_undone = fields(&revert).owned("messageID");
        for message in history.outline(&session.id)? {
            if first_undone.as_ref() == Some(&message.id) {
                break;
            }
            places.push(Place { id: message.id, first_line: count });
            count += 2 + 2 * u64::from(message.parts);
        }
        let count = first_unsettled_line(&history, &places)?.unwrap_or(count);
        Ok(Self { history, session, places, count, loaded: None })
    }

    /// `index` is below `count`, so there is a message at or before it.
    fn place_of(&self, index: u64) -> &Place {
        &self.places[self.places.partition_point(|place| place.first_line <= index) - 1]
    }

    fn render(&self, message: &Message, step: Step) -> serde_json::Result<Vec<u8>> {
        let parts = match (step, message.is_answer) {
            (Step::Opening, false) => &message.parts[..],
            (Step::PartStart(part) | Step::PartEnd(part), true) => &message.parts[part..=part],
            (Step::Closing, true) => &[],
            _ => return Ok(Vec::new()),
        };
        serde_json::to_vec(&Line {
            opencode_step: step.name(),
            session_id: &self.session.id,
            directory: &self.session.directory,
            title: &self.session.title,
            permission: self.session.permission.as_deref(),
            message: &message.data,
            parts,
            call_follows: matches!(step, Step::PartStart(part) if message.calls_after_text(part)),
        })
    }
}

impl RowLines for SessionLines {
    fn count(&self) -> u64 {
        self.count
    }

    fn key(&self, index: u64) -> String {
        let place = self.place_of(index);
        format!("{} {}", place.id, index - place.first_line)
    }

    fn line(&mut self, index: u64) -> io::Result<Vec<u8>> {
        let loaded = self.loaded.take();
        let place = self.place_of(index);
        let message = match loaded {
            Some(message) if message.id == place.id => message,
            _ => Message::load(&self.history, &place.id).map_err(io::Error::other)?,
        };
        let line = self.render(&message, message.step((index - place.first_line) as usize))?;
        self.loaded = Some(message);
        Ok(line)
    }

    fn has_gone_back(&self, last_read: Option<Timestamp>) -> bool {
        let newest = self.places.last().and_then(|place| self.history.message(&place.id).ok());
        let newest = json_or_null(newest.unwrap_or_default());
        self.session.revert.is_some() || fields(&newest).object("time").time("created") > last_read
    }
}

/// Only the newest answer, and the prompts that follow it, can still change.
fn first_unsettled_line(history: &History, places: &[Place]) -> Result<Option<u64>> {
    let mut unsettled = None;
    for place in places.iter().rev() {
        let message = Message::load(history, &place.id)?;
        if message.is_answer {
            if !message.is_complete() {
                unsettled = Some(place.first_line + message.settled_lines());
            }
            break;
        }
        // A prompt's row is written before its text, and opencode may add parts of its own later.
        let opening = u64::from(!message.parts.is_empty());
        unsettled = unsettled.or(Some(place.first_line + opening));
    }
    Ok(unsettled)
}

impl Message {
    fn load(history: &History, id: &str) -> Result<Self> {
        let data = json_or_null(history.message(id)?);
        let parts = history.parts(id)?.into_iter().map(json_or_null).collect();
        let is_answer = fields(&data).is("role", "assistant");
        Ok(Self { id: id.to_owned(), data, parts, is_answer })
    }

    fn step(&self, line: usize) -> Step {
        let Some(after_opening) = line.checked_sub(1) else { return Step::Opening };
        let part = after_opening / 2;
        if part >= self.parts.len() {
            Step::Closing
        } else if after_opening % 2 == 0 {
            Step::PartStart(part)
        } else {
            Step::PartEnd(part)
        }
    }

    fn is_complete(&self) -> bool {
        fields(&self.data).object("time").get("completed").is_some()
    }

    /// How many lines of an answer that is not complete can no longer change.
    fn settled_lines(&self) -> u64 {
        let mut lines = 1;
        for (index, part) in self.parts.iter().enumerate() {
            let part = fields(part);
            let state = part.object("state");
            let is_streaming = part.is("type", "text") && !self.calls_after_text(index);
            if is_streaming || state.is("status", "pending") {
                return lines;
            }
            if state.is("status", "running") {
                return lines + 1;
            }
            lines += 2;
        }
        lines
    }

    /// Whether the part is a text, and a later one is a tool call.
    fn calls_after_text(&self, part: usize) -> bool {
        fields(&self.parts[part]).is("type", "text")
            && self.parts[part + 1..].iter().any(|later| fields(later).is("type", "tool"))
    }
}

impl Step {
    fn name(self) -> &'static str {
        match self {
            Self::Opening => "opening",
            Self::PartStart(_) => "part-start",
            Self::PartEnd(_) => "part-end",
            Self::Closing => "closing",
        }
    }
}

/// A damaged row must not hide the rest of its session.
fn json_or_null(text: String) -> Box<RawValue> {
    RawValue::from_string(text).unwrap_or_default()
}

fn fields(value: &RawValue) -> Object<'_> {
    json::objects(value.get()).next().and_then(|object| object.ok()).unwrap_or_default()
}
