//! A session's rows as lines that are only ever added to, although opencode rewrites a row while
//! its text streams or its tool runs.
//!
//! A message has a line for its opening, two for each of its parts, and one for its closing. So
//! the number of every line follows from the number of parts, without reading them. Version 2
//! keeps an answer's parts inside its row, so there they count as two: the last, and all before it.

use std::io;

use rusqlite::Result;
use serde::Serialize;
use serde_json::value::RawValue;

use super::database::{History, MessageOutline, SessionRow};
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
    message: MessageOutline,
    first_line: u64,
}

struct Message {
    id: String,
    data: Box<RawValue>,
    /// Each has a line for its start and one for its end.
    groups: Vec<Vec<Box<RawValue>>>,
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
    /// All of a prompt's, or those that this line of an answer is about.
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
            let groups = message.parts.unwrap_or(if message.is_answer { 2 } else { 0 });
            places.push(Place { message, first_line: count });
            count += 2 + 2 * u64::from(groups);
        }
        let count = first_unsettled_line(&history, &places)?.unwrap_or(count);
        Ok(Self { history, session, places, count, loaded: None })
    }

    /// `index` is below `count`, so there is a message at or before it.
    fn place_of(&self, index: u64) -> &Place {
        &self.places[self.places.partition_point(|place| place.first_line <= index) - 1]
    }

    fn render(&self, message: &Message, step: Step) -> serde_json::Result<Vec<u8>> {
        let parts: &[_] = match (step, message.is_answer) {
            (Step::Opening, false) => &message.groups.concat(),
            (Step::PartStart(part) | Step::PartEnd(part), true) => &message.groups[part][..],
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
            call_follows: matches!(step, Step::PartStart(part)
                if any(parts, |part| part.is("type", "text")) && message.calls_after(part)),
        })
    }
}

impl RowLines for SessionLines {
    fn count(&self) -> u64 {
        self.count
    }

    fn key(&self, index: u64) -> String {
        let place = self.place_of(index);
        format!("{} {}", place.message.id, index - place.first_line)
    }

    fn line(&mut self, index: u64) -> io::Result<Vec<u8>> {
        let loaded = self.loaded.take();
        let place = self.place_of(index);
        let message = match loaded {
            Some(message) if message.id == place.message.id => message,
            _ => Message::load(&self.history, &place.message).map_err(io::Error::other)?,
        };
        let line = self.render(&message, message.step((index - place.first_line) as usize))?;
        self.loaded = Some(message);
        Ok(line)
    }

    fn has_gone_back(&self, last_read: Option<Timestamp>) -> bool {
        let newest = self.places.last().and_then(|place| self.history.message(&place.message).ok());
        let newest = json_or_null(newest.unwrap_or_default());
        self.session.revert.is_some() || fields(&newest).object("time").time("created") > last_read
    }
}

/// Only the newest answer, and the prompts that follow it, can still change.
fn first_unsettled_line(history: &History, places: &[Place]) -> Result<Option<u64>> {
    let mut unsettled = None;
    for place in places.iter().rev() {
        let message = Message::load(history, &place.message)?;
        if message.is_answer {
            if !message.is_complete() {
                unsettled = Some(place.first_line + message.settled_lines());
            }
            break;
        }
        // A prompt's row is written before its text, and opencode may add parts of its own later.
        let opening = u64::from(!message.groups.is_empty());
        unsettled = unsettled.or(Some(place.first_line + opening));
    }
    Ok(unsettled)
}

impl Message {
    fn load(history: &History, outline: &MessageOutline) -> Result<Self> {
        let data = json_or_null(history.message(outline)?);
        let is_answer = outline.is_answer || fields(&data).is("role", "assistant");
        let groups = if outline.parts.is_some() {
            history.parts(&outline.id)?.into_iter().map(|part| vec![json_or_null(part)]).collect()
        } else if is_answer {
            let content = fields(&data).get("content").map(|content| content.raw());
            let mut parts: Vec<_> =
                serde_json::from_str(content.unwrap_or_default()).unwrap_or_default();
            let last = Vec::from_iter(parts.pop());
            vec![parts, last]
        } else {
            vec![vec![data.clone()]]
        };
        Ok(Self { id: outline.id.clone(), data, groups, is_answer })
    }

    fn step(&self, line: usize) -> Step {
        let Some(after_opening) = line.checked_sub(1) else { return Step::Opening };
        let part = after_opening / 2;
        if part >= self.groups.len() {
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
        let message = fields(&self.data);
        if message.is("type", "assistant") && message.object("time").get("streamed").is_none() {
            return lines;
        }
        for (index, group) in self.groups.iter().enumerate() {
            let has = |status| any(group, |part| part.object("state").is("status", status));
            let is_streaming =
                any(group, |part| part.is("type", "text")) && !self.calls_after(index);
            if is_streaming || has("pending") || has("streaming") {
                return lines;
            }
            if has("running") {
                return lines + 1;
            }
            lines += 2;
        }
        lines
    }

    fn calls_after(&self, group: usize) -> bool {
        self.groups[group + 1..].iter().any(|later| any(later, |part| part.is("type", "tool")))
    }
}

fn any(parts: &[Box<RawValue>], test: impl Fn(Object) -> bool) -> bool {
    parts.iter().any(|part| test(fields(part)))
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
