//! Turns text into the terms by which it is indexed and looked up. Stores hold these terms, so
//! a change here needs a migration that rebuilds the indexes: one that puts session 0 in
//! `unindexed`, for the search index and the topics, and rebuilds `learning_terms`.

use std::cell::RefCell;
use std::collections::HashMap;

use foldhash::fast::RandomState;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::filler::{is_filler, is_foreign};
use super::is_unspaced;

const MAX_WORD_BYTES: usize = 64;
const MAX_CACHED_STEMS: usize = 50_000;
/// As in "e-mail", "re-run" and "pre-commit".
const MAX_HYPHENATED_PREFIX: usize = 3;
/// Opens an option's term. To FTS5, only a dash outside ASCII is part of a word.
const OPTION_MARK: char = '–';

/// Stemmed, lower-case words without accents, each followed by a space. An identifier gives its
/// parts and their join. Scripts without spaces give each character and each pair.
#[derive(Clone, Debug, Default)]
pub struct Terms(String);

/// What becomes of the signs in "C++", "C#", "e-mail" and "--force".
#[derive(Clone, Copy, PartialEq)]
enum Signs {
    Dropped,
    /// They give the terms of "cpp", "csharp" and "email", and an option gets one of its own.
    Spelled,
}

impl Terms {
    pub fn of(text: &str) -> Self {
        Self::collect(text, |_| true, Signs::Dropped)
    }

    /// Without the words that any sentence has, and without single characters.
    pub fn without_stop_words(text: &str) -> Self {
        Self::collect(text, is_content_word, Signs::Dropped)
    }

    /// Those of [`Terms::without_stop_words`], less the filler words of other languages.
    pub fn without_filler(text: &str) -> Self {
        Self::collect(text, words_kept_in(text), Signs::Dropped)
    }

    /// The terms of the search index.
    pub fn for_search(text: &str) -> Self {
        Self::collect(text, |_| true, Signs::Spelled)
    }

    /// Those of [`Terms::for_search`], without stop words and single characters.
    pub fn of_query(text: &str) -> Self {
        Self::collect(text, is_content_word, Signs::Spelled)
    }

    /// Those of [`Terms::of_query`], less the filler words of other languages.
    pub fn of_prompt(text: &str) -> Self {
        Self::collect(text, words_kept_in(text), Signs::Spelled)
    }

    /// As [`Terms::of_prompt`], but only letters outside ASCII mark a text as foreign. Looking at each
    /// word costs more than all the rest, which is too much for a stored conversation.
    pub fn of_message(text: &str) -> Self {
        let is_foreign =
            !text.is_ascii() && text.chars().any(|c| c.is_alphabetic() && !c.is_ascii());
        Self::collect(text, if is_foreign { is_no_filler } else { is_content_word }, Signs::Spelled)
    }

    fn collect(text: &str, keep: fn(&str) -> bool, signs: Signs) -> Self {
        let mut terms = Self(String::with_capacity(text.len()));
        let folded: String;
        let text = if text.is_ascii() {
            text
        } else {
            folded = without_accents(text);
            &folded
        };
        let mut rest = text;
        while let Some(start) = rest.find(is_word_character) {
            let is_option = rest[..start].ends_with(" -") || rest[..start].ends_with("--");
            let word;
            (word, rest) = split_word(&rest[start..]);
            if signs == Signs::Spelled
                && let Some(name) = language_name(word, rest)
            {
                terms.add_word(&name, keep);
                continue;
            }
            terms.add_scripts(word, keep);
            if signs == Signs::Spelled && is_option {
                terms.add_option(word);
            }
            if signs == Signs::Spelled
                && let Some(joined) = without_hyphen(word, rest)
            {
                terms.add_word(&joined, keep);
            }
        }
        terms
    }

    /// Options are named with plain words or single letters, which by themselves find too much.
    fn add_option(&mut self, name: &str) {
        if name.len() <= MAX_WORD_BYTES && name.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            self.0.push(OPTION_MARK);
            self.0.extend([&name.to_ascii_lowercase(), " "]);
        }
    }

    /// A run of letters may change between scripts with spaces and scripts without.
    fn add_scripts(&mut self, mut word: &str, keep: fn(&str) -> bool) {
        if word.is_ascii() {
            return self.add_identifier(word, keep);
        }
        while let Some(first) = word.chars().next() {
            let end = word.find(|c| is_unspaced(c) != is_unspaced(first)).unwrap_or(word.len());
            if is_unspaced(first) {
                self.add_characters(&word[..end], keep);
            } else {
                self.add_identifier(&word[..end], keep);
            }
            word = &word[end..];
        }
    }

    fn add_characters(&mut self, run: &str, keep: fn(&str) -> bool) {
        let edges: Vec<usize> = run.char_indices().map(|(at, _)| at).chain([run.len()]).collect();
        for term in
            edges.windows(2).chain(edges.windows(3)).map(|span| &run[span[0]..span[span.len() - 1]])
        {
            if keep(term) {
                self.0.extend([term, " "]);
            }
        }
    }

    fn add_identifier(&mut self, word: &str, keep: fn(&str) -> bool) {
        if word.len() > MAX_WORD_BYTES {
            return;
        }
        // Nearly all words are in lower case or capitalized, and need none of the steps below.
        if let [first, rest @ ..] = word.as_bytes()
            && first.is_ascii_alphanumeric()
            && rest.iter().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
        {
            if first.is_ascii_uppercase() {
                return self.add_word(&word.to_ascii_lowercase(), keep);
            }
            return self.add_word(word, keep);
        }
        let word = word
            .strip_suffix("'s")
            .or(word.strip_suffix("’s"))
            .unwrap_or(word)
            .replace(['\'', '’'], "");
        let parts = parts(&word);
        if parts.len() > 1 {
            for part in &parts {
                self.add_word(&part.to_lowercase(), keep);
            }
        }
        self.add_word(&parts.concat().to_lowercase().replace('ß', "ss"), keep);
    }

    fn add_word(&mut self, word: &str, keep: fn(&str) -> bool) {
        thread_local!(static STEMS: RefCell<HashMap<String, String, RandomState>> = RefCell::default());
        if word.is_empty() || !keep(word) {
            return;
        }
        STEMS.with_borrow_mut(|stems| match stems.get(word) {
            Some(stem) => self.0.extend([stem, " "]),
            None => {
                let stem = Stemmer::create(Algorithm::English).stem(base_form(word)).into_owned();
                self.0.extend([&stem, " "]);
                if stems.len() < MAX_CACHED_STEMS {
                    stems.insert(word.into(), stem);
                }
            }
        });
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_ascii_whitespace()
    }

    pub fn count(&self) -> u32 {
        memchr::memchr_iter(b' ', self.0.as_bytes()).count() as u32
    }

    /// Each term once, in the order of first use.
    pub fn distinct(&self) -> Vec<&str> {
        let mut seen = std::collections::HashSet::new();
        self.iter().filter(|term| seen.insert(*term)).collect()
    }
}

/// Only Latin, Greek and Cyrillic accents go: other scripts' marks change the word.
fn without_accents(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    // Normalising is slow, and most words of most texts need none.
    for word in text.split_inclusive(' ') {
        if word.is_ascii() {
            folded.push_str(word);
        } else {
            folded.extend(word.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc());
        }
    }
    folded
}

fn is_word_character(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric() || matches!(c, '_' | '\'');
    }
    c.is_alphanumeric() || c == '’' || is_combining_mark(c)
}

/// The word that a text starts with, and what follows it.
fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_word_character(c)).unwrap_or(text.len()))
}

/// "cpp" for a "C" that "++" follows, and "fsharp" for an "F" that "#" follows.
fn language_name(word: &str, after: &str) -> Option<String> {
    let [letter] = word.as_bytes() else { return None };
    let ending = match after.as_bytes() {
        _ if !letter.is_ascii_alphabetic() => return None,
        [b'+', b'+', ..] => "pp",
        [b'#', ..] => "sharp",
        _ => return None,
    };
    Some(word.to_ascii_lowercase() + ending)
}

/// "email" for an "e" that "-mail" follows.
fn without_hyphen(word: &str, after: &str) -> Option<String> {
    if word.len() > MAX_HYPHENATED_PREFIX {
        return None;
    }
    let (next, _) = split_word(after.strip_prefix('-')?);
    let joined = format!("{word}{next}").to_ascii_lowercase();
    let is_word = joined.len() <= MAX_WORD_BYTES && joined.bytes().all(|b| b.is_ascii_lowercase());
    if is_word && !next.is_empty() { Some(joined) } else { None }
}

fn is_content_word(word: &str) -> bool {
    word.chars().nth(1).is_some() && !is_stop_word(word)
}

/// "todo" and "die" are filler in Spanish and German, but not in English.
fn words_kept_in(text: &str) -> fn(&str) -> bool {
    if is_foreign(text) { is_no_filler } else { is_content_word }
}

fn is_no_filler(word: &str) -> bool {
    is_content_word(word) && !is_filler(word)
}

/// Splits `parse_config`, `parseConfig` and `HTTPServer`, but not `APIs`.
fn parts(word: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for piece in word.split('_').filter(|piece| !piece.is_empty()) {
        let chars: Vec<(usize, char)> = piece.char_indices().collect();
        let mut start = 0;
        for (index, &(at, c)) in chars.iter().enumerate().skip(1) {
            let opens_word = chars
                .get(index + 1..index + 3)
                .is_some_and(|next| next.iter().all(|(_, c)| c.is_lowercase()));
            if c.is_uppercase() && (chars[index - 1].1.is_lowercase() || opens_word) {
                parts.push(&piece[start..at]);
                start = at;
            }
        }
        parts.push(&piece[start..]);
    }
    parts
}

/// Irregular forms, which a stemmer cannot reach. A question asks "when did we write", its answer
/// says "wrote".
#[rustfmt::skip]
fn base_form(word: &str) -> &str {
    match word {
        "became" => "become", "began" | "begun" => "begin", "bought" => "buy", "broke" | "broken" => "break",
        "brought" => "bring", "built" => "build", "came" => "come", "caught" => "catch", "children" => "child",
        "chose" | "chosen" => "choose", "drew" | "drawn" => "draw", "drove" | "driven" => "drive", "ate" | "eaten" => "eat",
        "fell" | "fallen" => "fall", "felt" => "feel", "flew" | "flown" => "fly", "forgot" | "forgotten" => "forget",
        "found" => "find", "froze" | "frozen" => "freeze", "gave" | "given" => "give", "got" | "gotten" => "get",
        "grew" | "grown" => "grow", "heard" => "hear", "held" => "hold", "hid" | "hidden" => "hide", "hung" => "hang",
        "indices" => "index", "kept" => "keep", "knew" | "known" => "know", "led" => "lead", "lost" => "lose",
        "made" => "make", "meant" => "mean", "met" => "meet", "paid" => "pay", "ran" => "run",
        "rewrote" | "rewritten" => "rewrite", "said" => "say", "saw" | "seen" => "see", "sent" => "send", "shown" => "show",
        "sold" => "sell", "spent" => "spend", "spoke" | "spoken" => "speak", "taught" => "teach", "thought" => "think",
        "threw" | "thrown" => "throw", "told" => "tell", "took" | "taken" => "take", "went" | "gone" => "go",
        "won" => "win", "wrote" | "written" => "write",
        _ => word,
    }
}

#[rustfmt::skip]
fn is_stop_word(word: &str) -> bool {
    matches!(word,
        "about" | "after" | "again" | "all" | "also" | "am" | "an" | "and" | "any" | "are" | "as" | "at" | "be" | "because"
        | "been" | "before" | "being" | "both" | "but" | "by" | "can" | "cant" | "could" | "did" | "didnt" | "do" | "does"
        | "doesnt" | "doing" | "dont" | "each" | "for" | "from" | "had" | "has" | "have" | "having" | "he" | "her" | "here"
        | "him" | "his" | "how" | "if" | "im" | "in" | "into" | "is" | "isnt" | "it" | "its" | "ive" | "just" | "let" | "lets"
        | "may" | "me" | "might" | "more" | "most" | "my" | "no" | "nor" | "not" | "now" | "of" | "off" | "ok" | "okay" | "on"
        | "only" | "or" | "other" | "our" | "out" | "over" | "own" | "please" | "same" | "she" | "should" | "so" | "some"
        | "such" | "than" | "that" | "the" | "their" | "them" | "then" | "there" | "these" | "they" | "this" | "those" | "to"
        | "too" | "up" | "us" | "very" | "was" | "we" | "were" | "what" | "when" | "where" | "which" | "while" | "who"
        | "whom" | "why" | "will" | "with" | "would" | "yes" | "you" | "your")
}

/// Whether a term, already stemmed, is one that most talk about code has.
#[rustfmt::skip]
pub fn is_commonplace(term: &str) -> bool {
    matches!(term,
        "actual" | "add" | "alway" | "anyth" | "avoid" | "back" | "bug" | "call" | "chang" | "check" | "code" | "codebas" | "continu"
        | "creat" | "day" | "delet" | "direct" | "done" | "error" | "ever" | "everi" | "everyth" | "explain" | "fail" | "featur"
        | "file" | "find" | "finish" | "first" | "fix" | "forward" | "function" | "get" | "give" | "go" | "good" | "handl" | "help"
        | "id" | "implement" | "improv" | "instead" | "issu" | "keep" | "know" | "last" | "like" | "line" | "list" | "look"
        | "make" | "move" | "must" | "name" | "need" | "never" | "new" | "next" | "old" | "one" | "prefer" | "problem" | "project"
        | "put" | "rather" | "read" | "realli" | "rememb" | "remov" | "repo" | "right" | "run" | "say" | "see" | "set" | "short"
        | "show" | "simpl" | "small" | "someth" | "start" | "still" | "stop" | "support" | "sure" | "take" | "task" | "tell"
        | "test" | "thank" | "thing" | "think" | "time" | "today" | "tri" | "two" | "updat" | "use" | "valu" | "want" | "way"
        | "well" | "without" | "work" | "write" | "wrong")
}

/// Whether a term, already stemmed, can tell what a session is about.
pub fn names_a_subject(term: &str) -> bool {
    let is_small_number = term.len() < 3 && term.bytes().all(|byte| byte.is_ascii_digit());
    is_content_word(term)
        && !is_small_number
        && !term.starts_with(OPTION_MARK)
        && !is_commonplace(term)
        && !is_routine(term)
}

/// Whether a term, already stemmed, speaks of committing or delivering work.
pub fn is_version_control(term: &str) -> bool {
    matches!(term, "commit" | "merg" | "pr" | "push" | "rebas")
}

/// Stems that come with work on any subject.
#[rustfmt::skip]
fn is_routine(term: &str) -> bool {
    is_version_control(term) || matches!(term,
        // Git's other words.
        "branch" | "checkout" | "git" | "main" | "master" | "pull"
        // Directing an agent.
        | "agent" | "ahead" | "ensur" | "follow" | "investig" | "latest" | "plan" | "recent"
        | "verifi"
        // Pieces of addresses.
        | "com" | "http" | "https" | "localhost" | "md" | "www"
        // Stop words that stemming changes.
        | "ani" | "becaus" | "befor" | "doe" | "onli" | "pleas" | "veri" | "whi")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_thing_give_the_same_terms() {
        for (a, b) in [
            ("parseConfig", "parse_config"),
            ("Café", "cafe\u{301}s"),
            ("don’t", "DON'T"),
            ("wrote", "writing"),
        ] {
            assert_eq!(Terms::of(a).as_str(), Terms::of(b).as_str());
        }
    }

    #[test]
    fn identifiers_and_unspaced_scripts_are_split() {
        assert_eq!(Terms::of("HTTPServer APIs").as_str(), "http server httpserver api ");
        assert_eq!(Terms::without_stop_words("the 数据库db").as_str(), "数据 据库 db ");
    }
}
