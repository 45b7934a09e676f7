//! A part of a session: what was asked, answered and run, in order.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use serde::Serialize;

use crate::model::session::SessionId;
use crate::model::session::evidence::{Evidence, EvidenceKind, RunResult};
use crate::store::{Store, StoredTurn};
use crate::text::redact::Redacted;
use crate::time::Rfc3339;

const DEFAULT_LIMIT: usize = 50;
/// Sizes are of the items in JSON.
const MAX_PAGE_BYTES: usize = 15_000;
/// For the line that was asked for.
const MAX_FOCUS_BYTES: usize = 10_000;
const MAX_ITEM_BYTES: usize = 2000;
const MIN_ITEM_BYTES: usize = 300;

#[derive(Clone, Copy)]
pub enum Position {
    Start,
    From(u32),
    Around(u32),
}

#[derive(Clone, Copy)]
pub enum Size {
    /// At most so many items, and few enough bytes for a model's context.
    Bounded(Option<usize>),
    /// So many items, each of them whole.
    Items(usize),
}

#[derive(Clone, Serialize)]
pub struct Item {
    pub line: u32,
    /// A turn's speaker, or `tool`.
    pub speaker: &'static str,
    pub text: Redacted,
    pub at: Option<Rfc3339>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<EvidenceKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<RunResult>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shortened: bool,
}

#[derive(Default)]
pub struct Page {
    pub items: Vec<Item>,
    /// The line of the item before the first, if there is one.
    pub previous: Option<u32>,
    /// The line of the item after the last, if there is one.
    pub next: Option<u32>,
    /// The line of the session's last item; none if it has no items.
    pub last_line: Option<u32>,
}

pub fn read(store: &Store, id: &SessionId, position: Position, size: Size) -> Result<Page> {
    let items = store.read(|store| all_items(store, id))?;
    // A page holds whole lines, so that a line's number is enough to go on from.
    let lines: Vec<&[Item]> = items.chunk_by(|a, b| a.line == b.line).collect();
    let last_line = items.last().map(|item| item.line);
    let focus = match position {
        Position::Start => 0,
        Position::From(line) => lines.partition_point(|items| items[0].line < line),
        Position::Around(line) => {
            lines.partition_point(|items| items[0].line < line).min(lines.len().saturating_sub(1))
        }
    };
    let mut room = Room::new(size);
    if focus >= lines.len() || room.items == 0 {
        return Ok(Page { last_line, ..Page::default() });
    }
    let mut page = room.take_focus(lines[focus]);
    let mut shown: Range<usize> = focus..focus + 1;
    let mut goes_back = matches!(position, Position::Around(_));
    let mut goes_on = true;
    while goes_back || goes_on {
        // What followed a hit is more often the answer than what led to it.
        let is_turn_of_earlier = 2 * (focus - shown.start) < shown.end - focus - 1;
        if goes_back && (is_turn_of_earlier || !goes_on) {
            match room.take(lines[..shown.start].last()) {
                Some(earlier) => {
                    page.splice(..0, earlier);
                    shown.start -= 1;
                }
                None => goes_back = false,
            }
        } else if let Some(later) = room.take(lines.get(shown.end)) {
            page.extend(later);
            shown.end += 1;
        } else {
            goes_on = false;
        }
    }
    Ok(Page {
        items: page,
        previous: lines[..shown.start].last().map(|items| items[0].line),
        next: lines.get(shown.end).map(|items| items[0].line),
        last_line,
    })
}

impl Page {
    /// Why it is empty, or how to get what it leaves out. `spell` writes an argument as the reader
    /// gives it.
    pub fn advice(&self, spell: fn(&str, u32) -> String) -> Vec<String> {
        let Some(last_line) = self.last_line else {
            return vec!["This computer has no turns of that session; `brief` tells more.".into()];
        };
        if self.items.is_empty() {
            return vec![format!("Nothing to show. The session ends at line {last_line}.")];
        }
        let mut advice = Vec::new();
        if let Some(line) = self.previous {
            advice.push(format!("For what came before, use {}.", spell("around", line)));
        }
        if let Some(line) = self.next {
            advice.push(format!("It goes on to line {last_line}; use {}.", spell("from", line)));
        }
        advice
    }
}

/// What a page can still take.
struct Room {
    items: usize,
    /// None if there is no bound.
    bytes: Option<usize>,
}

impl Room {
    fn new(size: Size) -> Self {
        match size {
            Size::Bounded(limit) => {
                Self { items: limit.unwrap_or(DEFAULT_LIMIT), bytes: Some(MAX_PAGE_BYTES) }
            }
            Size::Items(items) => Self { items, bytes: None },
        }
    }

    /// The first line is always shown, as far as the bytes allow.
    fn take_focus(&mut self, line: &[Item]) -> Vec<Item> {
        self.items = self.items.saturating_sub(line.len());
        let Some(bytes) = &mut self.bytes else { return line.to_vec() };
        let texts = line.iter().filter(|item| item.kind.is_none()).count();
        let share = |among: usize| (MAX_FOCUS_BYTES / among).max(MIN_ITEM_BYTES);
        // All of a subagent's work is on one line, and its words and edits say the most.
        let mut by_worth: Vec<_> = line.iter().enumerate().collect();
        by_worth.sort_by_key(|(_, item)| match item.kind {
            None => 0,
            Some(EvidenceKind::Write) => 1,
            Some(EvidenceKind::Command) => 2,
            Some(_) => 3,
        });
        let mut kept = BTreeMap::new();
        for (place, item) in by_worth {
            let among = if item.kind.is_none() { line.len().min(texts + 1) } else { line.len() };
            let item = item.within(share(among));
            let Some(left) = bytes.checked_sub(item.bytes()) else { break };
            *bytes = left;
            kept.insert(place, item);
        }
        let mut items: Vec<Item> = kept.into_values().collect();
        if items.len() < line.len()
            && let Some(last) = items.last_mut()
        {
            last.shortened = true;
        }
        items
    }

    /// All of a line's items, or none.
    fn take(&mut self, line: Option<&&[Item]>) -> Option<Vec<Item>> {
        let line = line?;
        let items_left = self.items.checked_sub(line.len())?;
        let mut items = line.to_vec();
        if let Some(bytes) = &mut self.bytes {
            items = line.iter().map(|item| item.within(MAX_ITEM_BYTES)).collect();
            *bytes = bytes.checked_sub(items.iter().map(Item::bytes).sum())?;
        }
        self.items = items_left;
        Some(items)
    }
}

impl Item {
    fn bytes(&self) -> usize {
        serde_json::to_string(self).unwrap_or_default().len() + 1
    }

    /// With the middle of its text left out, if that is needed.
    fn within(&self, max_bytes: usize) -> Self {
        let mut item = self.clone();
        let mut text_bytes = self.text.len().min(max_bytes);
        while item.bytes() > max_bytes && text_bytes > 0 {
            text_bytes = text_bytes * 9 / 10;
            item.text = self.text.excerpt(text_bytes);
            item.shortened = true;
        }
        item
    }
}

impl From<StoredTurn> for Item {
    fn from(turn: StoredTurn) -> Self {
        Self {
            line: turn.line,
            speaker: turn.speaker.as_str(),
            text: turn.text,
            at: turn.at.map(Rfc3339),
            kind: None,
            result: None,
            shortened: false,
        }
    }
}

impl From<&Evidence> for Item {
    fn from(evidence: &Evidence) -> Self {
        let mut text = match evidence.kind {
            EvidenceKind::Command => format!("$ {}", evidence.text),
            kind => format!("{kind} {}", evidence.text),
        };
        if let Some(result @ (RunResult::Failed | RunResult::Refused)) = evidence.result {
            text.push_str(&format!("  ({result})"));
        }
        if let Some(errors) = &evidence.errors {
            text.push_str(&format!("\n{errors}"));
        }
        Self {
            line: evidence.line,
            speaker: "tool",
            text: Redacted::assembled(text),
            at: evidence.at.map(Rfc3339),
            kind: Some(evidence.kind),
            result: evidence.result,
            shortened: false,
        }
    }
}

fn all_items(store: &Store, id: &SessionId) -> Result<Vec<Item>> {
    let mut items: Vec<Item> = store.turns(id, 0, u32::MAX)?.into_iter().map(Item::from).collect();
    let mut command: Option<&Evidence> = None;
    let evidence = store.evidence(id, 0, u32::MAX)?;
    for row in &evidence {
        if row.kind == EvidenceKind::Command {
            command = Some(row);
        } else if command.is_some_and(|command| names(command, row)) {
            continue;
        }
        items.push(row.into());
    }
    // On one line, the agent speaks before its calls, and the person after them. A subagent's calls
    // come between its task and its report.
    let mut lines_with_task = BTreeSet::new();
    let with_place = |item: Item| {
        let place = match item.speaker {
            "agent" | "plan" => (0, None, false),
            "subagent" if lines_with_task.insert(item.line) => (1, item.at.map(|at| at.0), false),
            "tool" | "subagent" => (1, item.at.map(|at| at.0), item.kind.is_none()),
            _ => (2, None, false),
        };
        ((item.line, place), item)
    };
    let mut placed: Vec<_> = items.into_iter().map(with_place).collect();
    placed.sort_by_key(|(place, _)| *place);
    let mut items: Vec<Item> = placed.into_iter().map(|(_, item)| item).collect();
    // Some hosts give a plan as the agent's message too.
    items.dedup_by(|plan, said| {
        let is_same = plan.speaker == "plan" && plan.line == said.line && plan.text == said.text;
        if is_same {
            said.speaker = plan.speaker;
        }
        is_same
    });
    Ok(items)
}

/// Whether a path was taken from the command, which shows it already.
fn names(command: &Evidence, file: &Evidence) -> bool {
    let name = file.text.rsplit('/').next().unwrap_or_default();
    command.line == file.line && command.text.contains(name)
}
