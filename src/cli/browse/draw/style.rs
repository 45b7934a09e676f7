//! Colours, and the one way in which text gets onto the screen. Only the terminal's own colours are
//! used, and none that is faint on white or on black.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::cli::browse::row::Tone;
use crate::history::search::Marks;
use crate::text::{self, wrap};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().add_modifier(Modifier::BOLD);
pub const DIM: Style = Style::new().add_modifier(Modifier::DIM);
pub const SELECTED: Style = Style::new().add_modifier(Modifier::REVERSED);
const MARKED: Style = Style::new()
    .fg(Color::Black)
    .bg(Color::LightYellow)
    .remove_modifier(Modifier::DIM.union(Modifier::BOLD).union(Modifier::REVERSED));

pub fn of(tone: Tone) -> Style {
    match tone {
        Tone::Urgent => BOLD.fg(Color::Red),
        Tone::Open => PLAIN.fg(Color::Magenta),
        Tone::Live => PLAIN.fg(Color::Green),
        Tone::Person => BOLD,
        Tone::Plain => PLAIN,
        Tone::Quiet => DIM,
    }
}

/// For `NO_COLOR`. A match is then bold and underlined.
pub fn remove_colours(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        if cell.bg != Color::Reset {
            cell.modifier |= Modifier::BOLD | Modifier::UNDERLINED;
        }
        (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
    }
}

/// Writes one row from left to right. What does not fit is cut, and no control character passes.
pub struct Pen<'a> {
    buffer: &'a mut Buffer,
    /// What is left of the row.
    rest: Rect,
}

impl<'a> Pen<'a> {
    /// A row outside the area takes nothing.
    pub fn new(buffer: &'a mut Buffer, area: Rect, row: usize) -> Self {
        let is_inside = row < area.height.into();
        let rest = if is_inside { Rect { y: area.y + row as u16, ..area } } else { Rect::ZERO };
        Self { buffer, rest }
    }

    pub fn room(&self) -> usize {
        self.rest.width.into()
    }

    pub fn x(&self) -> u16 {
        self.rest.x
    }

    pub fn put(&mut self, text: &str, style: Style) -> &mut Self {
        let text = wrap::fit(&inert(text), self.room());
        let mut rest = text.as_str();
        // A flag is one grapheme but two cells in most terminals, and each must be erased by itself.
        while !rest.is_empty() && self.room() > 0 {
            let next = rest.char_indices().skip(1).find(|(_, c)| c.width() != Some(0));
            let character;
            (character, rest) = rest.split_at(next.map_or(rest.len(), |(at, _)| at));
            let Rect { x, y, .. } = self.rest;
            let (end, _) = self.buffer.set_stringn(x, y, character, self.room(), style);
            (self.rest.x, self.rest.width) = (end, self.rest.width - (end - x));
        }
        self
    }

    pub fn put_marked(&mut self, text: &str, style: Style, marks: &Marks) -> &mut Self {
        for (piece, is_match) in marks.split(&wrap::fit(&inert(text), self.room())) {
            self.put(piece, if is_match { style.patch(MARKED) } else { style });
        }
        self
    }

    /// Writes a text in a column of that width, which ends in a blank.
    pub fn cell(&mut self, text: &str, width: usize, style: Style, marks: &Marks) -> &mut Self {
        let room_after = self.room().saturating_sub(width);
        self.put_marked(&wrap::fit(&inert(text), width.saturating_sub(1)), style, marks);
        self.fill(" ", room_after, style)
    }

    /// Repeats a character until only so much room is left.
    pub fn fill(&mut self, filler: &str, left: usize, style: Style) -> &mut Self {
        self.put(&filler.repeat(self.room().saturating_sub(left)), style)
    }

    /// Writes at the row's end, if there is room.
    pub fn put_last(&mut self, text: &str, style: Style) {
        if text.width() < self.room() {
            self.fill(" ", text.width(), PLAIN).put(text, style);
        }
    }
}

fn inert(text: &str) -> String {
    text::without_controls(text).replace(['\n', '\t'], " ").graphemes(true).map(simple).collect()
}

/// Terminals disagree on the width of an emoji of several characters. The rest of the row would
/// shift, and leave scraps on later screens. So only its first character is drawn.
fn simple(grapheme: &str) -> &str {
    let is_emoji_part = |c| matches!(c, '\u{fe0f}' | '\u{1f300}'..='\u{1faff}');
    if grapheme.contains(is_emoji_part) {
        &grapheme[..grapheme.ceil_char_boundary(1)]
    } else {
        grapheme
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_emoji_lose_their_later_characters() {
        assert_eq!(super::inert("⚠\u{fe0f} 👍🏽 👩\u{200d}👧 1\u{fe0f}\u{20e3}"), "⚠ 👍 👩 1");
        let kept = "cafe\u{301} 🇩🇪 नमस्ते 請求書 🙂";
        assert_eq!(super::inert(kept), kept);
    }
}
