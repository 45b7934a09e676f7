//! Scrolls through a document. Only the paragraphs on show are wrapped, however long it is.

use std::ops::Range;

use super::document::{Document, Paragraph, Spot};
use crate::history::search::Marks;
use crate::text::wrap::{self, LongWords};

/// How many rows are shown above a match.
const LEAD: usize = 2;

#[derive(Clone, Copy, Default)]
enum Anchor {
    /// It stays there as a live session grows.
    #[default]
    End,
    Top(Spot),
    Match(Spot),
}

#[derive(Default)]
pub struct Pager {
    document: Document,
    anchor: Anchor,
    /// The width of the labels' column, with its gap.
    pub gutter: usize,
    width: usize,
    pub height: usize,
}

/// A row of the screen.
pub struct Slice<'a> {
    pub paragraph: &'a Paragraph,
    pub range: Range<usize>,
    index: usize,
}

impl Slice<'_> {
    fn spot(&self) -> Spot {
        Spot { paragraph: self.index, offset: self.range.start }
    }
}

impl Pager {
    pub fn open(&mut self, document: Document) {
        self.anchor = document.focus.map_or(Anchor::End, Anchor::Match);
        self.update(document);
    }

    /// Takes a newer state of the same document, and keeps its place.
    pub fn update(&mut self, document: Document) {
        let widest = document.paragraphs.iter().map(|it| it.label.len()).max().unwrap_or(0);
        self.gutter = if widest == 0 { 0 } else { widest.max(6) + 2 };
        self.document = document;
    }

    pub fn resize(&mut self, width: usize, height: usize) {
        (self.width, self.height) = (width, height);
    }

    pub fn visible(&self) -> Vec<Slice<'_>> {
        self.from(self.top()).take(self.height).collect()
    }

    /// How far the last row on show is into the document. None if all of it is on show.
    pub fn percent(&self) -> Option<usize> {
        let top = self.top();
        match self.from(top).nth(self.height) {
            Some(next) => Some(100 * next.index / self.document.paragraphs.len()),
            None => (top != Spot::default()).then_some(100),
        }
    }

    pub fn scroll(&mut self, rows: isize) {
        let top = self.top();
        let wanted = match usize::try_from(rows) {
            Ok(rows) => self.from(top).take(rows + 1).last().map_or(top, |row| row.spot()),
            Err(_) => self.back(top, rows.unsigned_abs()),
        };
        self.anchor = if wanted >= self.last_page() { Anchor::End } else { Anchor::Top(wanted) };
    }

    pub fn go_to_start(&mut self) {
        self.anchor = Anchor::Top(Spot::default());
    }

    pub fn go_to_end(&mut self) {
        self.anchor = Anchor::End;
    }

    /// Goes to the next row that has a match, or the one before. Returns whether there is one.
    pub fn find(&mut self, marks: &Marks, forward: bool) -> bool {
        let has_match = |row: &Slice| marks.count_in(&row.paragraph.text[row.range.clone()]) > 0;
        let found = match (self.anchor, forward) {
            (Anchor::Match(spot), true) => self.from(spot).skip(1).find(has_match),
            (Anchor::Match(spot), false) => self.before(spot).find(has_match),
            (_, true) => self.from(self.top()).find(has_match),
            (_, false) => self.before(self.top()).find(has_match),
        };
        let Some(spot) = found.map(|row| row.spot()) else { return false };
        self.anchor = Anchor::Match(spot);
        true
    }

    fn top(&self) -> Spot {
        let last_page = self.last_page();
        match self.anchor {
            Anchor::End => last_page,
            Anchor::Top(spot) => spot.min(last_page),
            Anchor::Match(spot) => self.back(spot, LEAD.min(self.height / 3)).min(last_page),
        }
    }

    fn last_page(&self) -> Spot {
        self.back(Spot { paragraph: self.document.paragraphs.len(), offset: 0 }, self.height)
    }

    fn back(&self, spot: Spot, rows: usize) -> Spot {
        let here = || self.from(spot).next();
        self.before(spot).take(rows).last().or_else(here).map_or(Spot::default(), |it| it.spot())
    }

    /// The rows from the one that holds the spot.
    fn from(&self, spot: Spot) -> impl Iterator<Item = Slice<'_>> {
        let mut own = self.rows(spot.paragraph);
        own.drain(..row_at(&own, spot));
        let later = spot.paragraph + 1..self.document.paragraphs.len();
        own.into_iter().chain(later.flat_map(|index| self.rows(index)))
    }

    /// The rows before that one, the nearest first.
    fn before(&self, spot: Spot) -> impl Iterator<Item = Slice<'_>> {
        let mut own = self.rows(spot.paragraph);
        own.truncate(row_at(&own, spot));
        let earlier = (0..spot.paragraph).flat_map(|index| self.rows(index));
        earlier.chain(own).rev()
    }

    fn rows(&self, index: usize) -> Vec<Slice<'_>> {
        let Some(paragraph) = self.document.paragraphs.get(index) else { return Vec::new() };
        let width = self.width.saturating_sub(self.gutter);
        let ranges = wrap::rows(&paragraph.text, width, LongWords::Split);
        ranges.into_iter().map(|range| Slice { paragraph, range, index }).collect()
    }
}

fn row_at(rows: &[Slice], spot: Spot) -> usize {
    rows.iter().rposition(|row| row.range.start <= spot.offset).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::browse::row::Tone;

    fn pager(text: &str) -> Pager {
        let (mut pager, mut document) = (Pager::default(), Document::default());
        document.add("", text, Tone::Plain, None);
        pager.open(document);
        pager.resize(5, 2);
        pager
    }

    fn shown(pager: &Pager) -> Vec<&str> {
        pager.visible().into_iter().map(|row| &row.paragraph.text[row.range]).collect()
    }

    #[test]
    fn scrolling_stops_at_both_ends_and_keeps_its_place_at_another_width() {
        let mut pager = pager("one two three\nfour\nfive six");
        assert_eq!(shown(&pager), ["five", "six"]);
        pager.scroll(-2);
        assert_eq!(shown(&pager), ["three", "four"]);
        pager.resize(9, 2);
        assert_eq!(shown(&pager), ["three", "four"]);
        pager.scroll(-9);
        assert_eq!(shown(&pager), ["one two", "three"]);
        pager.scroll(9);
        assert_eq!((shown(&pager), pager.percent()), (vec!["four", "five six"], Some(100)));
    }

    #[test]
    fn matches_are_visited_in_both_directions() {
        let (mut pager, marks) = (pager("tax a\nb\ntax c\nd\ne"), Marks::of("tax", false));
        assert!(pager.find(&marks, false) && shown(&pager)[0] == "tax c");
        assert!(pager.find(&marks, false) && shown(&pager)[0] == "tax a");
        assert!(!pager.find(&marks, false));
        assert!(pager.find(&marks, true) && !pager.find(&marks, true));
    }

    #[test]
    fn stored_text_keeps_no_control_character() {
        let mut pager = pager("a\x1b[2Jb\x07\u{9b}\x1b]0;c\u{202e}");
        pager.resize(20, 2);
        assert_eq!(shown(&pager), ["ab]0;c"]);
    }
}
