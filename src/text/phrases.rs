//! Phrase matching on whole words, without the start-up cost of regular expressions.

/// Lower-case words, each between single spaces. Apostrophes are dropped: "don't" is `dont`.
pub struct Words(String);

impl Words {
    pub fn new(text: &str) -> Self {
        let mut words = String::with_capacity(text.len() + 2);
        words.push(' ');
        for c in text.chars().filter(|c| !matches!(c, '\'' | '’')) {
            if c.is_ascii_alphanumeric() {
                words.push(c.to_ascii_lowercase());
            } else if !c.is_ascii() && c.is_alphanumeric() {
                words.extend(c.to_lowercase());
            } else if !words.ends_with(' ') {
                words.push(' ');
            }
        }
        if !words.ends_with(' ') {
            words.push(' ');
        }
        Self(words)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_ascii_whitespace()
    }

    /// Whether any of the `|`-separated phrases occurs.
    pub fn has(&self, phrases: &str) -> bool {
        let text = self.0.as_bytes();
        let starts: Vec<&[u8]> =
            memchr::memchr_iter(b' ', text).map(|at| &text[at + 1..]).collect();
        each(phrases).any(|phrase| {
            starts
                .iter()
                .any(|rest| rest.get(phrase.len()) == Some(&b' ') && rest.starts_with(phrase))
        })
    }

    /// Whether the text opens with any of the `|`-separated phrases.
    pub fn opens_with(&self, phrases: &str) -> bool {
        self.after(phrases).is_some()
    }

    /// Whether the whole text is one of the `|`-separated phrases.
    pub fn is(&self, phrases: &str) -> bool {
        is_among(self.0.trim(), phrases)
    }

    /// The words after the first of the phrases that occurs.
    pub fn following(&self, phrases: &str) -> Option<Self> {
        let ends = phrases.split('|').filter_map(|phrase| {
            self.0.find(&format!(" {phrase} ")).map(|at| (at, at + 1 + phrase.len()))
        });
        ends.min_by_key(|(at, end)| (*at, std::cmp::Reverse(*end)))
            .map(|(_, end)| Self(self.0[end..].to_owned()))
    }

    /// The words that remain once the phrases have been dropped, wherever they occur.
    pub fn without(&self, phrases: &str) -> Self {
        Self(
            phrases
                .split('|')
                .fold(self.0.clone(), |words, phrase| words.replace(&format!(" {phrase} "), " ")),
        )
    }

    /// The words that remain once opening phrases have been dropped, as often as they occur.
    pub fn skipping(&self, phrases: &str) -> Self {
        let mut rest = Self(self.0.clone());
        while let Some(shorter) = rest.after(phrases) {
            rest = Self(shorter.to_owned());
        }
        rest
    }

    fn after(&self, phrases: &str) -> Option<&str> {
        let rest = &self.0.as_bytes()[1..];
        let opening = each(phrases)
            .find(|phrase| rest.get(phrase.len()) == Some(&b' ') && rest.starts_with(phrase));
        opening.map(|phrase| &self.0[1 + phrase.len()..])
    }
}

/// Whether `word` is one of the `|`-separated words.
pub fn is_among(word: &str, words: &str) -> bool {
    let words = words.as_bytes();
    let is_edge = |at: usize| words.get(at).is_none_or(|byte| *byte == b'|');
    let mut starts = word.bytes().take(1).flat_map(|first| memchr::memchr_iter(first, words));
    starts.any(|at| {
        is_edge(at.wrapping_sub(1))
            && is_edge(at + word.len())
            && words[at..].starts_with(word.as_bytes())
    }) && !word.contains('|')
}

/// As bytes, which split several times faster than text does.
fn each(phrases: &str) -> impl Iterator<Item = &[u8]> {
    phrases.as_bytes().split(|byte| *byte == b'|')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_match_whole_words_only() {
        let words = Words::new("OK, so: don’t use **npm**!");
        assert!(words.has("yarn|dont use"));
        assert!(!words.has("do|pm"));
        assert!(words.skipping("so|ok").opens_with("dont"));
    }
}
