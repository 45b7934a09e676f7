//! Cuts function bodies, comments and data out of a file before it is parsed.
//!
//! They are most of a file and define nothing that is indexed, and skipping them costs a small part
//! of what parsing them does. Line breaks stay, so line numbers hold.

mod c;
mod c_macros;
mod python;
mod rust;
mod typescript;

use std::ops::Range;

pub use c::outline as c;
pub use python::outline as python;
pub use rust::outline as rust;
pub use typescript::{outline as typescript, outline_unless_jsx as script_with_jsx};

/// Gives `None` for text that it cannot follow, such as an unclosed bracket; that is parsed whole.
pub type Outliner = fn(&str) -> Option<String>;

/// A copy of a text with parts cut out, from front to back.
struct Outline<'a> {
    text: &'a str,
    kept: String,
    copied_to: usize,
}

impl<'a> Outline<'a> {
    fn of(text: &'a str) -> Self {
        Self { text, kept: String::new(), copied_to: 0 }
    }

    /// Leaves only the line breaks of `range`, followed by `filler`.
    fn cut(&mut self, range: Range<usize>, filler: &str) -> Option<()> {
        self.kept.push_str(self.text.get(self.copied_to..range.start)?);
        self.copied_to = range.end;
        let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes().get(range)?).count();
        self.kept.extend(std::iter::repeat_n('\n', breaks));
        self.kept.push_str(filler);
        Some(())
    }

    fn finish(mut self) -> Option<String> {
        self.kept.push_str(self.text.get(self.copied_to..)?);
        Some(self.kept)
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The end of the run of bytes from `at` that `belongs` accepts.
fn run_end(bytes: &[u8], at: usize, belongs: impl Fn(u8) -> bool) -> usize {
    at + bytes[at..].iter().take_while(|&&byte| belongs(byte)).count()
}

/// The position of the next line break, or the end of the text.
fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length)
}

/// The position after the next `closer`.
fn after(bytes: &[u8], at: usize, closer: &[u8]) -> Option<usize> {
    memchr::memmem::find(bytes.get(at..)?, closer).map(|length| at + length + closer.len())
}

/// The position after the next `quote` that no backslash escapes.
fn after_quote(bytes: &[u8], mut at: usize, quote: &[u8]) -> Option<usize> {
    loop {
        at += memchr::memchr2(quote[0], b'\\', bytes.get(at..)?)?;
        if bytes[at..].starts_with(quote) {
            return Some(at + quote.len());
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
}

/// Refuses a string that runs past its line, which would make all later code look like strings.
fn after_short_string(bytes: &[u8], at: usize) -> Option<usize> {
    let end = after_quote(bytes, at + 1, &bytes[at..=at])?;
    let string = &bytes[at..end];
    let is_continued = |position| string[..position].trim_ascii_end().ends_with(b"\\");
    memchr::memchr_iter(b'\n', string).all(is_continued).then_some(end)
}
