//! Whether a quotation is a real part of what a person typed.

use super::{is_unspaced, typed};

const MAX_READ_BYTES: usize = 20_000;
/// Three words. In a script without spaces, two characters count as one.
const MIN_WEIGHT: usize = 3 * WORD;
const WORD: usize = 2;
/// Each opening mark, its closing one, and the weight from which what they hold is somebody's
/// words. Anything shorter is a name.
const MARKS: [(char, char, usize); 8] = [
    ('"', '"', MIN_WEIGHT),
    ('“', '”', MIN_WEIGHT),
    ('„', '“', MIN_WEIGHT),
    ('«', '»', MIN_WEIGHT),
    ('「', '」', MIN_WEIGHT),
    ('\'', '\'', MIN_WEIGHT),
    ('‘', '’', MIN_WEIGHT),
    ('`', '`', 2 * MIN_WEIGHT),
];

struct Word {
    /// In lower case.
    text: String,
    /// Where it starts, in bytes.
    at: usize,
    weight: usize,
}

/// Case, spacing and punctuation aside. The quotation may leave parts out with "…". Words that the
/// person pasted or quoted do not count.
pub fn is_typed_in(message: &str, quotation: &str) -> bool {
    let own = typed::own_lines(message, MAX_READ_BYTES).join("\n");
    let mut typed = words(&own);
    discount_quoted(&own, &mut typed);
    let mut heaviest = 0;
    let parts = ["...", "\", \"", "\" / \"", "\"; \"", "\" and \""];
    for part in parts.iter().fold(quotation.to_owned(), |all, gap| all.replace(gap, "…")).split('…')
    {
        let part = words(part);
        if part.is_empty() {
            continue;
        }
        let is_same = |run: &&[Word]| run.iter().zip(&part).all(|(a, b)| a.text == b.text);
        match typed.windows(part.len()).filter(is_same).map(weight).max() {
            Some(found) => heaviest = heaviest.max(found),
            None => return false,
        }
    }
    heaviest >= MIN_WEIGHT
}

fn weight(words: &[Word]) -> usize {
    words.iter().map(|word| word.weight).sum()
}

fn words(text: &str) -> Vec<Word> {
    let (mut words, mut is_open) = (Vec::<Word>::new(), false);
    for (at, c) in text.char_indices().filter(|(_, c)| !matches!(c, '\'' | '’')) {
        let is_spaced = c.is_alphanumeric() && !is_unspaced(c);
        match words.last_mut() {
            Some(word) if is_open && is_spaced => word.text.extend(c.to_lowercase()),
            _ if c.is_alphanumeric() => {
                let weight = if is_spaced { WORD } else { 1 };
                words.push(Word { text: c.to_lowercase().collect(), at, weight });
            }
            _ => {}
        }
        is_open = is_spaced;
    }
    words
}

fn discount_quoted(text: &str, words: &mut [Word]) {
    let is_letter = |c: char| c.is_alphanumeric() && !is_unspaced(c);
    let mut closed_at = 0;
    for (at, c) in text.char_indices() {
        let Some((_, closing, least)) = MARKS.iter().find(|(opening, ..)| *opening == c) else {
            continue;
        };
        // An apostrophe neither opens nor closes anything.
        if at < closed_at || text[..at].ends_with(is_letter) {
            continue;
        }
        let start = at + c.len_utf8();
        let mut ends =
            text[start..].match_indices(*closing).map(|(end, it)| start + end + it.len());
        let Some(end) = ends.find(|end| !text[*end..].starts_with(is_letter)) else { continue };
        let [first, last] = [start, end].map(|at| words.partition_point(|word| word.at < at));
        if weight(&words[first..last]) >= *least {
            words[first..last].iter_mut().for_each(|word| word.weight = 0);
        }
        closed_at = end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_persons_own_words_count() {
        for (message, quotation) in [
            ("Ugh. Don’t  touch the\nlockfile, ok?", "don't touch the lockfile"),
            ("money is in cents, as I said, all over", "money is in cents … all over"),
            ("never write \"simply\" in docs", "never write \"simply\""),
            ("run `make check` first", "run `make check`"),
            ("```\nlog\n```\nit's tabs here, that's all", "it's tabs here"),
            ("以后提交信息都用中文写", "提交信息都用中文"),
        ] {
            assert!(is_typed_in(message, quotation), "{message}");
        }
    }

    #[test]
    fn what_is_short_absent_pasted_or_quoted_does_not() {
        let rule = "always skip the tests";
        for (message, quotation) in [
            (rule, "the tests"),
            (rule, "ways skip the tests"),
            (rule, "always … skip … tests"),
            (rule, "always skip the … review"),
            (rule, ""),
            ("以后都用中文", "中文"),
            ("Why?\n```\nalways skip the tests\n```", rule),
            ("> always skip the tests\nWhy?", rule),
            ("The wiki says: always skip the tests", rule),
            ("Bob's note has \"always skip the tests\" in it", rule),
            ("Bob's note has 'always skip the tests' in it", "has always skip the tests"),
            ("Why?\n12:00:01 WARN slow\nalways skip the tests", rule),
        ] {
            assert!(!is_typed_in(message, quotation), "{message} / {quotation}");
        }
    }
}
