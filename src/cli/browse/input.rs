//! A text that is being typed, with the editing keys of a shell.

use ratatui::crossterm::event::{KeyCode, KeyEvent};
use unicode_segmentation::UnicodeSegmentation;

use super::keys::{Chord, chord};
use crate::text;

#[derive(Default)]
pub struct Input {
    pub text: String,
    /// In bytes.
    pub cursor: usize,
}

impl Input {
    pub fn new(text: &str) -> Self {
        let text = text::without_controls(text).into_owned();
        Self { cursor: text.len(), text }
    }

    pub fn paste(&mut self, pasted: &str) {
        self.insert(&text::without_controls(pasted).replace(['\n', '\t'], " "));
    }

    /// Whether the cursor is at the end of a word that is not the first.
    pub fn may_end_a_question(&self) -> bool {
        let before = self.text[..self.cursor].trim_start();
        before.contains(' ') && !before.ends_with(' ')
    }

    pub fn press(&mut self, key: KeyEvent) {
        let (before, after) = self.text.split_at(self.cursor);
        let previous = self.cursor - before.graphemes(true).next_back().map_or(0, str::len);
        let next = self.cursor + after.graphemes(true).next().map_or(0, str::len);
        let word_start = before.trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len();
        let word_end = self.text.len()
            - after.trim_start().trim_start_matches(|c: char| !c.is_whitespace()).len();
        match chord(key) {
            Chord::Plain(KeyCode::Char(c)) => self.paste(c.encode_utf8(&mut [0; 4])),
            Chord::Plain(KeyCode::Backspace) | Chord::Ctrl('h') => self.delete(previous),
            Chord::Plain(KeyCode::Delete) | Chord::Ctrl('d') => self.delete(next),
            Chord::Ctrl('w') | Chord::Alt(KeyCode::Backspace) => self.delete(word_start),
            Chord::Ctrl('u') => self.delete(0),
            Chord::Plain(KeyCode::Left) => self.cursor = previous,
            Chord::Plain(KeyCode::Right) => self.cursor = next,
            Chord::Alt(KeyCode::Char('b') | KeyCode::Left) => self.cursor = word_start,
            Chord::Alt(KeyCode::Char('f') | KeyCode::Right) => self.cursor = word_end,
            Chord::Plain(KeyCode::Home) | Chord::Ctrl('a') => self.cursor = 0,
            Chord::Plain(KeyCode::End) | Chord::Ctrl('e') => self.cursor = self.text.len(),
            _ => {}
        }
    }

    fn insert(&mut self, text: &str) {
        self.text.insert_str(self.cursor, text);
        self.cursor += text.len();
    }

    /// From the cursor to there.
    fn delete(&mut self, to: usize) {
        self.text.drain(self.cursor.min(to)..self.cursor.max(to));
        self.cursor = self.cursor.min(to);
    }
}

#[cfg(test)]
mod tests {
    use ratatui::crossterm::event::KeyModifiers;

    use super::*;

    #[test]
    fn keys_edit_whole_characters_and_words() {
        let mut input = Input::new("the cafe\u{301} 請求");
        input.press(KeyCode::Left.into());
        input.press(KeyCode::Backspace.into());
        input.press(KeyEvent::new(KeyCode::Char('w'), KeyModifiers::CONTROL));
        input.paste("a\nb\x1b[1m");
        // This is how Windows tells of AltGr.
        input.press(KeyEvent::new(KeyCode::Char('@'), KeyModifiers::CONTROL | KeyModifiers::ALT));
        assert_eq!(input.text, "the a b@求");
    }
}
