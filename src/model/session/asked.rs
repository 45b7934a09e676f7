//! What a prompt asks about: a few terms, and the things that it names. What many prompts share,
//! such as addresses, folders, logs and the person's stock sentences, counts for little or nothing.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;

use foldhash::fast::{FixedState, RandomState};

use super::{commit, summary};
use crate::text;
use crate::text::terms::{Terms, names_a_subject};

const MAX_TERMS: usize = 16;
const MAX_CHARS: usize = 1500;
const MAX_EXTENSION: usize = 4;
/// So many words in a row, in the prompts of so many sessions, are a template.
const TEMPLATE_WORDS: usize = 5;
pub const TEMPLATE_SESSIONS: usize = 3;
/// A smaller number after a "#" mostly counts the items of a list.
const MIN_BARE_NUMBER: u32 = 10;

struct Word<'a> {
    text: &'a str,
    /// Its line is mostly signs and numbers, as in a log.
    is_pasted: bool,
}

pub struct Asked<'a> {
    words: Vec<Word<'a>>,
}

impl<'a> Asked<'a> {
    pub fn new(prompt: &'a str) -> Self {
        let mut words = Vec::new();
        let opening = opening(prompt);
        // People list the same documents in work on any subject.
        let lists_places =
            opening.split_ascii_whitespace().filter(|word| is_place(word)).count() > 1;
        for line in opening.lines() {
            let mut all: Vec<&str> = line.split_whitespace().collect();
            let is_pasted = 2 * all.iter().filter(|word| is_plain(word)).count() < all.len();
            all.retain(|word| !lists_places || !is_place(word));
            words.extend(
                all.into_iter().filter_map(telling_part).map(|text| Word { text, is_pasted }),
            );
        }
        Self { words }
    }

    /// Those that its prose repeats most, and of the rest those that come first.
    pub fn terms(&self) -> Vec<String> {
        self.terms_by(Terms::of_prompt)
    }

    /// The same for a stored message.
    pub fn terms_of_message(message: &'a str) -> Vec<String> {
        Self::new(message).terms_by(Terms::of_message)
    }

    fn terms_by(&self, read: fn(&str) -> Terms) -> Vec<String> {
        let of = |is_pasted: bool| {
            let words = self.words.iter().filter(|word| word.is_pasted == is_pasted);
            read(&words.map(|word| word.text).collect::<Vec<_>>().join(" "))
        };
        let (prose, pasted) = (of(false), of(true));
        let mut counts = HashMap::<&str, u32, RandomState>::default();
        for term in prose.iter() {
            *counts.entry(term).or_default() += 1;
        }
        let mut terms = prose.distinct();
        terms.sort_by_key(|term| Reverse(counts[term]));
        let is_new =
            |term: &&str| !counts.contains_key(term) && !term.starts_with(char::is_numeric);
        terms.extend(pasted.distinct().into_iter().filter(is_new));
        terms.retain(|term| names_a_subject(term));
        terms.into_iter().take(MAX_TERMS).map(str::to_owned).collect()
    }

    /// Drops what the prompts of several `sessions` say in the same words. True if there was any.
    pub fn drop_templates(&mut self, sessions: &[Vec<String>]) -> bool {
        let own = runs(self.words.iter().map(|word| word.text));
        let mut sharers = vec![0; own.len()];
        for (seen, prompts) in sessions.iter().enumerate() {
            let unseen = sessions.len() - seen;
            if sharers.iter().all(|count| count + unseen < TEMPLATE_SESSIONS) {
                return false;
            }
            let words = prompts.iter().flat_map(|prompt| opening(prompt).split_ascii_whitespace());
            let theirs: HashSet<u64, RandomState> =
                runs(words.filter_map(telling_part)).into_iter().collect();
            for (count, run) in sharers.iter_mut().zip(&own) {
                *count += usize::from(theirs.contains(run));
            }
        }
        let mut is_kept = vec![true; self.words.len()];
        for at in (0..own.len()).filter(|at| sharers[*at] >= TEMPLATE_SESSIONS) {
            is_kept[at..at + TEMPLATE_WORDS].fill(false);
        }
        let mut kept = is_kept.iter();
        self.words.retain(|_| kept.next() == Some(&true));
        is_kept.contains(&false)
    }
}

/// A hash of the words from each word on. Only their letters count.
fn runs<'a>(words: impl Iterator<Item = &'a str>) -> Vec<u64> {
    let hash = |word: &str| {
        let letters = word.bytes().filter(|b| !b.is_ascii() || b.is_ascii_alphabetic());
        letters.fold(0_u64, |hash, b| hash.wrapping_mul(31).wrapping_add(u64::from(b | 0x20)))
    };
    let words: Vec<u64> = words.map(hash).collect();
    words.windows(TEMPLATE_WORDS).map(|run| FixedState::default().hash_one(run)).collect()
}

/// The start of a prompt, without the host's blocks and a slash command's name.
fn opening(prompt: &str) -> &str {
    let (_, typed) = text::tags::leading_blocks(prompt);
    let (first, rest) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
    let is_command = first.strip_prefix('/').is_some_and(|name| !name.contains('/'));
    let typed = if is_command { rest } else { typed };
    if typed.len() <= MAX_CHARS {
        return typed;
    }
    &typed[..typed.char_indices().nth(MAX_CHARS).map_or(typed.len(), |(at, _)| at)]
}

fn is_plain(word: &str) -> bool {
    let word = word.trim_end_matches(['.', ',', ':', ';', '?', '!']);
    !word.is_empty() && word.bytes().all(|b| !b.is_ascii() || b.is_ascii_alphabetic() || b == b'\'')
}

/// A folder or a Markdown file.
fn is_place(word: &str) -> bool {
    let word = word.trim_end_matches(['.', ',', ':', ';', '?', '!', '`', ')']);
    word.ends_with(".md") || (word.len() > 1 && word.ends_with('/'))
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

/// Of a path, the file's name without its extension. Nothing of an address or of `@"name (agent)"`.
fn telling_part(word: &str) -> Option<&str> {
    if !word.bytes().any(|b| matches!(b, b'/' | b'.' | b'@')) {
        return Some(word);
    }
    if word.contains("://") || word.starts_with("@\"") {
        return None;
    }
    let Some((folders, name)) = bare(word).rsplit_once('/') else { return Some(word) };
    match name.rsplit_once('.') {
        Some((stem, extension)) if extension.len() <= MAX_EXTENSION => Some(stem),
        _ if folders.contains('/') || word.starts_with(['@', '/', '~']) => Some(name),
        _ => Some(word),
    }
}

/// Something that few sessions have to do with, named in a prompt.
#[derive(Debug, PartialEq)]
pub enum Reference<'a> {
    PullRequest(u32),
    /// A hash, or its start.
    Commit(&'a str),
    Branch(&'a str),
    /// A Markdown file whose name has several words, as a plan's has.
    Document(&'a str),
}

impl<'a> Reference<'a> {
    pub fn all_in(prompt: &'a str) -> Vec<Self> {
        let words: Vec<&str> = opening(prompt).split_whitespace().collect();
        let is = |at: usize, name: &str| {
            words.get(at).is_some_and(|word| bare(word).eq_ignore_ascii_case(name))
        };
        let mut references = Vec::new();
        for (at, written) in words.iter().enumerate() {
            let (word, before) = (bare(written), at.wrapping_sub(1));
            let name = word.rsplit('/').next().unwrap_or(word);
            if let Some((_, rest)) = word.split_once("/pull/") {
                let number = rest.split(['/', '#', '?']).next().and_then(|n| n.parse().ok());
                references.extend(number.map(Self::PullRequest));
            } else if let Ok(number) = word.parse() {
                if is(before, "pr") || (written.contains('#') && number >= MIN_BARE_NUMBER) {
                    references.push(Self::PullRequest(number));
                }
            } else if commit::is_hash(name) && name.contains(char::is_numeric) {
                references.push(Self::Commit(name));
            } else if name.ends_with(".md") && name.contains(['-', '_']) {
                references.push(Self::Document(name));
            } else if (word.contains('/') && word.contains('-') && !word.contains("://"))
                || (word.contains(['/', '-', '_'])
                    && (is(before, "branch") || is(at + 1, "branch")))
            {
                references.push(Self::Branch(word.strip_prefix("origin/").unwrap_or(word)));
            }
        }
        references
    }

    /// Whether a session with this branch and summary worked on it.
    pub fn is_of(&self, branch: Option<&str>, summary: &str) -> bool {
        match *self {
            Self::PullRequest(number) => summary::pull_request(summary)
                .is_some_and(|url| url.rsplit('/').next().map(bare) == Some(&number.to_string())),
            Self::Commit(_) => false,
            Self::Branch(name) => branch == Some(name),
            // A session that changed code too was only keeping the manual up to date.
            Self::Document(name) => {
                let changed = summary.strip_prefix("Changed ").filter(|rest| rest.contains(name));
                let list = changed.and_then(|rest| rest.split(". ").next()).unwrap_or_default();
                let files: Vec<&str> = list.split(", ").map(bare).collect();
                files.iter().all(|file| file.ends_with(".md"))
                    && files.iter().any(|file| file.rsplit(['/', '\\']).next() == Some(name))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_folders_and_commands_are_not_asked_about() {
        let prompt = "<context>Workspace notes</context> /review the cart in @web/shop/basket.ts, \
                      see https://example.com/acme/store";
        assert_eq!(Asked::new(prompt).terms(), ["cart", "basket"]);
    }

    #[test]
    fn one_document_can_be_the_subject_but_a_list_of_them_is_not() {
        let prompt = "Does the cart need a word in @README.md, @manual/ or notes/sales-tax.md?";
        assert_eq!(Asked::new(prompt).terms(), ["cart", "word"]);
        assert_eq!(Asked::new("Shorten notes/tax.md").terms(), ["shorten", "tax"]);
    }

    #[test]
    fn a_log_does_not_crowd_out_the_question() {
        let log = "2026-01-05 10:00:01 [INFO] pool=4 ready\n".repeat(9);
        assert_eq!(
            Asked::new(&format!("{log}Why is the cart slow?")).terms()[..2],
            ["cart", "slow"]
        );
    }

    #[test]
    fn what_three_sessions_were_asked_in_the_same_words_is_a_template() {
        let stock = |n: u32| vec![format!("Audit the last {n} commits for hidden regressions.")];
        let mut asked =
            Asked::new("audit the last 9 commits for hidden regressions, mind the cart");
        assert!(!asked.drop_templates(&[stock(1), stock(2), vec!["Audit the cart".into()]]));
        assert!(asked.drop_templates(&[stock(1), stock(2), stock(3)]));
        assert_eq!(asked.terms(), ["mind", "cart"]);
    }

    #[test]
    fn pull_requests_branches_and_plans_are_references() {
        let prompt = "See PR 7, #41 and https://example.com/a/b/pull/9/files, but not point #2 or 300. \
                      Finish `feat/sales-tax` by @docs/tax-plan.md and/or README.md.";
        let [seven, bare, linked] = [7, 41, 9].map(Reference::PullRequest);
        let (branch, plan) =
            (Reference::Branch("feat/sales-tax"), Reference::Document("tax-plan.md"));
        assert!(plan.is_of(None, "Changed docs/tax-plan.md, a.md. Last said: Done."));
        assert!(!plan.is_of(None, "Changed docs/tax-plan.md, a.rs."));
        assert!(!plan.is_of(None, "Changed docs/old-tax-plan.md."));
        assert!(!seven.is_of(None, "Pull request: https://example.com/a/b/pull/17"));
        assert_eq!(Reference::all_in(prompt), [seven, bare, linked, branch, plan]);
    }
}
