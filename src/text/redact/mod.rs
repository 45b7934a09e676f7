//! Removes secrets and `<private>` spans. The store takes free text only as [`Redacted`].

mod answer;
mod assignment;
mod blocks;
mod commands;
mod connections;
mod cues;
mod gate;
mod look_alikes;
mod manifests;
mod names;
mod references;
mod repeats;
mod rules;
mod scan;
mod sentence;
mod shape;
mod spellings;
mod tokens;
mod value;

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::text;
pub use repeats::Secrets;
pub use scan::mask;
use spellings::Source;

pub const MASK: &str = "[REDACTED]";
const MAX_ROUNDS: usize = 4;

/// Adds the secrets in a tool's output to those that are being watched for, and keeps no text.
pub fn note_secrets(output: &str) {
    if let Some(masked) = mask(output) {
        Secrets::with_watched(|secrets| secrets.add(spellings::of(&masked, Source::Output)));
    }
}

/// Redacts text that is not kept, such as a file's content. What looks like a secret in it is not
/// watched for elsewhere.
pub fn in_passing(raw: &str) -> Redacted {
    Secrets::with_watched(|secrets| secrets.clone()).watch(|| Redacted::new(raw))
}

/// Text that holds no known kind of secret and no control character but newline and tab.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Redacted(String);

impl Redacted {
    pub fn new(raw: &str) -> Self {
        let text = text::without_controls(raw);
        let mut text = text.trim().to_owned();
        Secrets::with_watched(|secrets| {
            // A mask changes what stands beside the next word, so the rules look again.
            for _ in 0..MAX_ROUNDS {
                if let Some(masked) = mask(&text) {
                    secrets.add(spellings::of(&masked, Source::Said));
                    text = masked.text;
                }
                let Some(masked) = secrets.mask(&text) else { break };
                text = masked;
            }
        });
        Self(text)
    }

    /// An answer may be a bare secret, which only its question shows to be one.
    pub fn answer_to(question: &str, raw: &str) -> Self {
        let text = Self::new(raw);
        let Some(masked) = answer::mask(question, &text) else { return text };
        Secrets::with_watched(|secrets| secrets.add(spellings::of(&masked, Source::Said)));
        Self::new(&masked.text)
    }

    /// For text that was redacted before its session's secrets were known.
    pub fn remove(&mut self, secrets: &Secrets) {
        if let Some(masked) = secrets.mask(&self.0) {
            self.0 = masked;
        }
    }

    /// `None` for blank text.
    pub fn non_empty(raw: &str) -> Option<Self> {
        Some(Self::new(raw)).filter(|text| !text.is_empty())
    }

    /// The start of a text that may be huge. A secret that straddles the cut is still found whole.
    pub fn head(raw: &str, max_chars: usize) -> Self {
        const LONGEST_SECRET: usize = 4000;
        Self::new(&text::cut(raw, max_chars + LONGEST_SECRET)).cut(max_chars)
    }

    /// For text put together from redacted parts and our own words, or read back from the store.
    pub fn assembled(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn cut(&self, max_chars: usize) -> Self {
        Self(text::cut(&self.0, max_chars).into_owned())
    }

    /// At most `max_bytes` of it: its start, and more of its end.
    pub fn excerpt(&self, max_bytes: usize) -> Self {
        const GAP: &str = " […] ";
        if self.0.len() <= max_bytes {
            return self.clone();
        }
        let kept = max_bytes.saturating_sub(GAP.len());
        let head = &self.0[..self.0.floor_char_boundary(kept * 2 / 5)];
        let tail = &self.0[self.0.ceil_char_boundary(self.0.len() - kept * 3 / 5)..];
        Self(format!("{head}{GAP}{tail}"))
    }

    pub fn line(&self, max_chars: usize) -> Self {
        Self(text::line(&self.0, max_chars))
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_cannot_hide_a_secret() {
        assert_eq!(&*Redacted::new("\u{1b}[1mghp_\0a1B2c3D4e5F6g7H8i9J0\u{1b}[0m"), MASK);
    }
}
