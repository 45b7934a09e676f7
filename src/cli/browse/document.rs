//! What the preview shows: a conversation, a brief, or what is known of a learning.

use anyhow::Result;

use super::row::Tone;
use crate::cli::review;
use crate::config::Config;
use crate::continuity::brief;
use crate::history::read::{self, Position, Size};
use crate::history::search::Marks;
use crate::model::session::Session;
use crate::store::{Item, Store};
use crate::text::{self, block};

/// How much text after a match is looked at for the query's other words.
const NEAR_CHARS: usize = 200;
const MAX_MATCHES_TRIED: usize = 50;

#[derive(Clone, PartialEq)]
pub struct Source {
    pub kind: Item,
    pub id: String,
    pub brief: bool,
    pub query: String,
    /// The line of the transcript on which the search found it.
    pub line: Option<u32>,
}

/// One line of stored text, with nothing in it that a terminal would act on.
pub struct Paragraph {
    /// Who said it, or what it is.
    pub label: &'static str,
    /// It is the first under that label.
    pub opens: bool,
    pub text: String,
    pub tone: Tone,
    line: Option<u32>,
}

/// A paragraph, and a byte in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub paragraph: usize,
    pub offset: usize,
}

#[derive(Default)]
pub struct Document {
    pub paragraphs: Vec<Paragraph>,
    /// What to show first. None for the end.
    pub focus: Option<Spot>,
}

pub fn read(store: &Store, config: &Config, source: &Source) -> Result<Document> {
    let mut document = Document { focus: Some(Spot::default()), ..Document::default() };
    // It may have been forgotten since it was listed.
    match source.kind {
        Item::Session => {
            if let Some(session) = store.session(&source.id.parse()?)? {
                document.add_session(store, config, &session, source)?;
            }
        }
        Item::Learning => {
            if let Some(learning) = store.learning(&source.id.parse()?)? {
                document.add("lesson", &learning.content, Tone::Person, None);
                for (label, value) in review::describe(store, config, &learning)?.iter().skip(1) {
                    document.add(label.trim(), value.as_deref().unwrap_or(""), Tone::Plain, None);
                }
                for guard in &learning.guards.list {
                    document.add("guard", &guard.to_string(), Tone::Plain, None);
                }
            }
        }
    }
    Ok(document)
}

impl Document {
    fn add_session(
        &mut self,
        store: &Store,
        config: &Config,
        session: &Session,
        source: &Source,
    ) -> Result<()> {
        if !source.brief {
            let all = read::read(store, &session.id, Position::Start, Size::Items(usize::MAX))?;
            for item in all.items {
                let tone = match item.speaker {
                    "person" | "choice" => Tone::Person,
                    "tool" => Tone::Quiet,
                    _ => Tone::Plain,
                };
                self.add(item.speaker, &item.text, tone, Some(item.line));
            }
        }
        if !self.paragraphs.is_empty() {
            self.focus = self.best_match(&Marks::of(&source.query, true), source.line);
            return Ok(());
        }
        // Of another computer's session, only this is here.
        let brief = brief::render(session, &brief::gather(store, config, session)?);
        for line in block::contents(&brief).lines() {
            match line.strip_prefix("## ") {
                Some(heading) => self.add("", heading, Tone::Person, None),
                None => self.add("", &format!("{line}\n"), Tone::Plain, None),
            }
        }
        Ok(())
    }

    pub fn add(&mut self, label: &'static str, text: &str, tone: Tone, line: Option<u32>) {
        for (index, text) in text::without_controls(text).lines().enumerate() {
            let text = text.replace('\t', "    ");
            self.paragraphs.push(Paragraph { label, opens: index == 0, text, tone, line });
        }
    }

    /// On the line that the search names. A title has no line, and then the first match will do.
    fn best_match(&self, marks: &Marks, line: Option<u32>) -> Option<Spot> {
        let all = self.paragraphs.iter().enumerate();
        let on_line = all.clone().filter(|(_, paragraph)| paragraph.line == line);
        let best = on_line.rev().max_by_key(|(_, paragraph)| marks.count_in(&paragraph.text));
        let (paragraph, Paragraph { text, .. }) =
            best.into_iter().chain(all).find(|(_, it)| marks.count_in(&it.text) > 0)?;
        let starts = marks.ranges(text).into_iter().take(MAX_MATCHES_TRIED).map(|it| it.start);
        let near = |start: &usize| marks.count_in(&text::cut(&text[*start..], NEAR_CHARS));
        Some(Spot { paragraph, offset: starts.rev().max_by_key(near).unwrap_or(0) })
    }
}
