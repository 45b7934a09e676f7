//! Whether a later session has taken up an open thread. Closing one wrongly hides work, so a shared
//! word or a file that everything touches is not enough.

use std::collections::BTreeSet;

use super::request::{self, ParsedPrompt};
use crate::text;
use crate::text::phrases::{Words, is_among};
use crate::text::redact::Redacted;
use crate::text::terms::{Terms, is_commonplace};

const MAX_PROMPT_CHARS: usize = 400;
/// The share of a title's distinctive words that one prompt must have.
const SAME_SUBJECT: f64 = 0.6;
const UBIQUITOUS: &str = "readme.md|changelog.md|claude.md|agents.md|gemini.md|package.json|cargo.toml|pyproject.toml|go.mod|go.sum|\
    makefile|.gitignore|requirements.txt|package-lock.json|pnpm-lock.yaml|cargo.lock|yarn.lock|uv.lock";
const GOING_ON: &str = "continue|resume|carry on|pick up|keep going|finish it|finish that";
const FINISHING: &str = "finish|complete|wrap up|left off|the rest";
/// A sentence with one of these names work that is not to be done now.
const SETTING_ASIDE: &str = "for later|can wait|never mind|forget about|ignore the|leave the|dont touch|do not touch|dont continue|\
    do not continue|dont work on|do not work on|not now";
/// Stems of work about a piece of work, which leaves that piece as it was.
const ONLOOKING: &str = "review|audit|analys|analyz|estim|ticket|github";
/// Work that passes through files whatever they are for.
const SWEEPING: &str =
    "typo|typos|everywhere|reformat|docstrings|licence header|license header|copyright";

/// What a later session did.
pub struct Successor {
    prompts: Vec<PromptTerms>,
    files: BTreeSet<String>,
    /// It began with "continue" or the like, and named no work of its own.
    pub only_went_on: bool,
    /// It was asked to go on with something, or to finish it.
    pub goes_on: bool,
    sweeps: bool,
}

struct PromptTerms {
    terms: Vec<String>,
    /// It asks for work rather than about it.
    asks_for_work: bool,
}

impl PromptTerms {
    fn new(prompt: &Redacted, acted: bool) -> Self {
        let is_order =
            ParsedPrompt::of(prompt, MAX_PROMPT_CHARS).is_some_and(|parsed| parsed.is_order);
        let is_question = text::is_question(prompt);
        let goes_on = Words::new(prompt).has(GOING_ON) && (acted || !is_question);
        let orders_work = !request::is_inquiry(prompt) && (is_order || (acted && !is_question));
        Self { terms: subject(prompt), asks_for_work: goes_on || orders_work }
    }

    fn has_subject_of(&self, title: &[String]) -> bool {
        let distinctive = distinctive(title);
        let shared =
            distinctive.iter().filter(|term| self.terms.iter().any(|own| own == *term)).count();
        match distinctive.len() {
            0 => false,
            1 => title.iter().all(|term| self.terms.contains(term)) && title.len() >= 2,
            // "Fix the login page" is not "Fix the signup page layout", whatever else they share.
            total => {
                shared >= 2
                    && shared as f64 >= total.min(8) as f64 * SAME_SUBJECT
                    && !(shared < total && names_something_else(&self.terms, &distinctive))
            }
        }
    }

    fn only_looks_at(&self, title: &[String]) -> bool {
        self.terms.iter().any(|term| is_among(term, ONLOOKING) && !title.contains(term))
    }
}

impl Successor {
    /// `files` are relative to the project. `acted` says that it used a tool, which tells an order
    /// in any language.
    pub fn new<'a>(
        prompts: &[Redacted],
        files: impl Iterator<Item = &'a str>,
        acted: bool,
    ) -> Self {
        let wanted: Vec<Redacted> = prompts.iter().map(without_what_is_set_aside).collect();
        let files = telling_files(files);
        let steering: Vec<&Redacted> = prompts
            .iter()
            .take_while(|prompt| ParsedPrompt::of(prompt, MAX_PROMPT_CHARS).is_none())
            .collect();
        // Edits after nothing but "hi" and "yes" can only be of the work that was offered.
        let took_the_offer =
            !steering.is_empty() && steering.len() == prompts.len() && !files.is_empty();
        Self {
            prompts: wanted.iter().map(|prompt| PromptTerms::new(prompt, acted)).collect(),
            goes_on: wanted
                .iter()
                .map(|prompt| Words::new(prompt))
                .any(|words| words.has(GOING_ON) || words.has(FINISHING)),
            sweeps: wanted.first().is_some_and(|prompt| Words::new(prompt).has(SWEEPING)),
            files,
            only_went_on: took_the_offer
                || steering.iter().any(|prompt| Words::new(prompt).has(GOING_ON)),
        }
    }

    pub fn has_subject(&self, title: &str) -> bool {
        let title = subject(super::title::task_of(title));
        for prompt in &self.prompts {
            let works_on_it =
                !self.files.is_empty() || (prompt.asks_for_work && !prompt.only_looks_at(&title));
            if works_on_it && prompt.has_subject_of(&title) {
                return true;
            }
        }
        false
    }

    /// Whether it edited most of the thread's files, and those are a good part of its own work.
    /// A single file is no evidence against prompts that are plainly about something else.
    pub fn has_files(&self, theirs: &BTreeSet<String>, title: &str) -> bool {
        let shared: Vec<&String> = theirs.intersection(&self.files).collect();
        let is_telling = match shared[..] {
            [] => false,
            [only] => self.goes_on || !self.has_own_subject(&format!("{title} {only}")),
            _ => self.goes_on || !self.sweeps,
        };
        is_telling && shared.len() * 2 >= theirs.len() && shared.len() * 3 >= self.files.len()
    }

    pub fn has_only_other_files(&self, theirs: &BTreeSet<String>) -> bool {
        !self.goes_on
            && !theirs.is_empty()
            && !self.files.is_empty()
            && theirs.is_disjoint(&self.files)
    }

    fn has_own_subject(&self, other: &str) -> bool {
        let own: Vec<&str> =
            self.prompts.iter().flat_map(|prompt| distinctive(&prompt.terms)).collect();
        own.len() >= 2 && !subject(other).iter().any(|term| own.contains(&term.as_str()))
    }
}

fn without_what_is_set_aside(prompt: &Redacted) -> Redacted {
    let prompt = prompt.cut(MAX_PROMPT_CHARS);
    let sentences = prompt.lines().flat_map(text::sentences);
    let wanted: Vec<&str> =
        sentences.filter(|sentence| !Words::new(sentence).has(SETTING_ASIDE)).collect();
    Redacted::assembled(wanted.join(" "))
}

/// Its telling terms, and any lone digits, which may be all that tells "step 1" from "step 2".
fn subject(text: &str) -> Vec<String> {
    let (terms, words) = (Terms::without_stop_words(text), Words::new(text));
    let digits: BTreeSet<&str> =
        words.iter().filter(|word| word.len() == 1 && word.parse::<u8>().is_ok()).collect();
    terms.distinct().into_iter().chain(digits).map(str::to_owned).collect()
}

fn distinctive(terms: &[String]) -> Vec<&str> {
    terms.iter().map(String::as_str).filter(|term| !is_commonplace(term)).collect()
}

/// Of a long title, only a prompt that is the same but for one word counts as naming something
/// else.
fn names_something_else(prompt: &[String], title: &[&str]) -> bool {
    let own = distinctive(prompt);
    let new = own.iter().filter(|term| !title.contains(term)).count();
    if prompt.iter().any(|term| is_among(term, "continu|resum|finish")) {
        return false;
    }
    if title.len() <= 4 { new > 0 } else { new == 1 && own.len() == title.len() }
}

pub fn telling_files<'a>(files: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    files.filter(|file| !is_ubiquitous(file)).map(str::to_owned).collect()
}

fn is_ubiquitous(file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or(file);
    is_among(&name.to_lowercase(), UBIQUITOUS)
}
