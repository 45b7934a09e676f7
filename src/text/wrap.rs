//! Breaking a line into rows of a terminal's width.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::is_unspaced;

/// What becomes of a word that is wider than a row.
#[derive(Clone, Copy, PartialEq)]
pub enum LongWords {
    Split,
    /// It gets a row of its own, so that an address can still be copied.
    Kept,
}

/// The rows of a text without line breaks; at least one. The spaces at a break are in neither row.
pub fn rows(line: &str, width: usize, long_words: LongWords) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let (mut start, mut used) = (0, 0);
    // Where the row could end, and how wide it would be with the spaces there.
    let mut gap = None;
    let (mut has_text, mut follows_gap) = (false, false);
    for (at, grapheme) in line.grapheme_indices(true) {
        let (is_space, stands_alone) = (grapheme == " ", grapheme.starts_with(stands_alone));
        if !is_space && has_text && (follows_gap || stands_alone) {
            gap = Some((at, used));
        }
        while !is_space && used > 0 && used + grapheme.width() > width {
            let split = (long_words == LongWords::Split).then_some((at, used));
            let Some((end, taken)) = gap.take().or(split) else { break };
            rows.push(start..start + line[start..end].trim_end_matches(' ').len());
            (start, used) = (end, used - taken);
        }
        used += grapheme.width();
        has_text |= !is_space;
        follows_gap = is_space || stands_alone;
    }
    rows.push(start..start + line[start..].trim_end_matches(' ').len());
    rows
}

/// Korean has spaces between its words, though it is searched as if it had none.
fn stands_alone(c: char) -> bool {
    is_unspaced(c) && !('\u{ac00}'..='\u{d7af}').contains(&c)
}

/// At most `width` columns of the text, the last of them an ellipsis if any were dropped.
pub fn fit(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |grapheme: &&str| {
        used += grapheme.width();
        used <= width
    };
    text.graphemes(true).take_while(fits).chain((width > 0).then_some("…")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(line: &str, width: usize, long_words: LongWords) -> Vec<&str> {
        rows(line, width, long_words).into_iter().map(|row| &line[row]).collect()
    }

    #[test]
    fn rows_break_between_words_and_count_columns() {
        assert_eq!(wrapped("  one two  three", 9, LongWords::Split), ["  one two", "three"]);
        assert_eq!(wrapped("a 請求書です", 5, LongWords::Kept), ["a 請", "求書", "です"]);
        assert_eq!(wrapped("", 5, LongWords::Split), [""]);
        assert_eq!(wrapped("🙂🙂", 0, LongWords::Split), ["🙂", "🙂"]);
    }

    #[test]
    fn a_long_word_is_split_only_if_asked() {
        assert_eq!(wrapped("a abcdefg b", 4, LongWords::Split), ["a", "abcd", "efg", "b"]);
        assert_eq!(wrapped("a abcdefg b", 4, LongWords::Kept), ["a", "abcdefg", "b"]);
    }

    #[test]
    fn a_cut_text_is_never_too_wide() {
        assert_eq!([fit("請求書", 6), fit("請求書", 4), fit("abc", 0)], ["請求書", "請…", ""]);
    }
}
