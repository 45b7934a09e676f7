//! Whether a later session did what a thread was asked for, with no link between the two. Closing a
//! thread wrongly hides work, so a shared file, a shared branch or a few shared words are no proof.

use std::collections::BTreeSet;

use crate::text::phrases::Words;
use crate::text::redact::Redacted;
use crate::text::terms::{Terms, is_commonplace, is_version_control};

const ASKING: &str = "what|why|how|where|when|which|who|is|are|does|did|explain|describe|tell me";
/// These ask for work, though they end in a question mark.
const ORDERING: &str = "can you|could you|would you|will you|can we|could we";

/// What a session was asked for, and what it did.
#[derive(Default)]
pub struct Effort {
    pub tasks: Vec<Task>,
    /// From the top of the work tree.
    pub files: BTreeSet<String>,
    pub branch: Option<Redacted>,
    /// The command of its last check, if that failed.
    pub failed_check: Option<Redacted>,
    /// The same, if it passed.
    pub passed_check: Option<Redacted>,
    pub is_finished: bool,
}

/// A title or a request, in one line.
pub struct Task {
    text: String,
    words: Vec<String>,
}

impl Task {
    pub fn new(text: &str) -> Self {
        Self { text: text.to_lowercase(), words: distinctive_words(text) }
    }

    /// Without this, no relation is worth looking for.
    pub fn has_a_word_of(&self, other: &Self) -> bool {
        self.text == other.text || self.words.iter().any(|word| other.words.contains(word))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    /// It completed the same request, or answered the same question.
    Completed,
    /// It was given the same task, and edited the thread's files.
    CarriedOn,
    /// It finished a related task in most of the thread's files. That is only a weak sign.
    Overtook,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
enum Likeness {
    None,
    SomeWords,
    /// It names what the task is about, and not all the rest.
    SameSubject,
    Reworded,
    /// It has every distinctive word.
    Repeated,
    Identical,
}

pub fn relation(later: &Effort, thread: &Effort) -> Option<Relation> {
    let pairs = later.tasks.iter().flat_map(|ours| thread.tasks.iter().map(move |it| (ours, it)));
    let (likeness, is_question) = pairs
        .map(|(ours, theirs)| {
            (likeness(ours, theirs), is_question(&theirs.text) && is_question(&ours.text))
        })
        .max()?;
    // "Address the review comments" is other work on another branch.
    let same_branch = later.branch == thread.branch;
    let shared_files = later.files.intersection(&thread.files).count();
    let edited_for_it =
        shared_files > 0 || (thread.files.is_empty() && !later.files.is_empty() && same_branch);
    let mended_its_check = match (&thread.failed_check, &later.passed_check) {
        (Some(failed), Some(passed)) => {
            failed.starts_with(&**passed) || passed.starts_with(&**failed)
        }
        _ => false,
    };
    let is_completed = match likeness {
        Likeness::Identical if same_branch => true,
        _ if is_question && thread.files.is_empty() => likeness >= Likeness::Reworded,
        Likeness::Reworded => edited_for_it && later.failed_check.is_none(),
        Likeness::SameSubject => shared_files > 0 && same_branch && mended_its_check,
        _ => false,
    };
    if is_completed && later.is_finished {
        return Some(Relation::Completed);
    }
    if likeness >= Likeness::Repeated && edited_for_it {
        return Some(Relation::CarriedOn);
    }
    let is_related =
        likeness >= Likeness::SameSubject || (likeness == Likeness::SomeWords && mended_its_check);
    let in_most_files = shared_files * 2 > thread.files.len();
    (later.is_finished && same_branch && is_related && in_most_files).then_some(Relation::Overtook)
}

fn likeness(later: &Task, earlier: &Task) -> Likeness {
    if later.text == earlier.text {
        return Likeness::Identical;
    }
    let (ours, theirs) = (&later.words, &earlier.words);
    let (shared, missing): (Vec<_>, Vec<_>) = theirs.iter().partition(|word| ours.contains(word));
    let has_new_words = ours.len() > shared.len();
    // A request names its subject early: "Add tax to the cart total" is not about the cart total.
    let names_its_subject = theirs[..theirs.len() / 2].iter().any(|word| ours.contains(word));
    if missing.is_empty() && shared.len() >= 2 {
        Likeness::Repeated
    } else if shared.is_empty()
        || missing.iter().any(|word| word.parse::<u32>().is_ok())
        || swaps_a_word(&later.text, &earlier.text)
    {
        Likeness::None
    } else if !names_its_subject {
        Likeness::SomeWords
    } else if shared.len() >= missing.len() && shared.len() >= if has_new_words { 3 } else { 2 } {
        Likeness::Reworded
    } else {
        Likeness::SameSubject
    }
}

/// Whether one is the other with another thing in one place, as "Limit the login rate" and "Limit
/// the search rate" are.
fn swaps_a_word(one: &str, other: &str) -> bool {
    let (one, other) = (Words::new(one), Words::new(other));
    let (one, other): (Vec<&str>, Vec<&str>) = (one.iter().collect(), other.iter().collect());
    let start = one.iter().zip(&other).take_while(|(a, b)| a == b).count();
    let (one, other) = (&one[start..], &other[start..]);
    let end = one.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
    if start == 0 {
        return false;
    }
    let differing = |words: &[&str]| distinctive_words(&words[..words.len() - end].join(" "));
    let (one, other) = (differing(one), differing(other));
    !one.is_empty() && !other.is_empty() && !one.iter().any(|it| other.contains(it))
}

/// In their order. Lone digits count too, since they may be all that tells "step 1" from "step 2".
fn distinctive_words(text: &str) -> Vec<String> {
    let (terms, words) = (Terms::without_stop_words(text), Words::new(text));
    let mut found = terms.distinct();
    found.retain(|term| !is_commonplace(term) && !is_version_control(term));
    found.extend(words.iter().filter(|word| word.len() == 1 && word.parse::<u8>().is_ok()));
    found.into_iter().map(String::from).collect()
}

fn is_question(task: &str) -> bool {
    let words = Words::new(task);
    words.opens_with(ASKING) || (task.ends_with(['?', '？']) && !words.opens_with(ORDERING))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TAX: &str = "Add sales tax to the cart total";
    const LIMIT: &str = "Add rate limiting to the login endpoint";

    fn effort(task: &str, files: &[&str]) -> Effort {
        let files = files.iter().map(ToString::to_string).collect();
        Effort { tasks: vec![Task::new(task)], files, is_finished: true, ..Effort::default() }
    }

    fn closes(later: &Effort, thread: &Effort) -> bool {
        matches!(relation(later, thread), Some(Relation::Completed | Relation::CarriedOn))
    }

    #[test]
    fn a_request_in_other_words_closes_and_its_neighbour_does_not() {
        for (thread, later, expected) in [
            (TAX, "Make the cart total include sales tax", true),
            (TAX, "Finish the sales tax", true),
            (TAX, "The cart should charge sales tax", true),
            (LIMIT, "Finish the login rate limiter", true),
            (LIMIT, "Implement a rate limiter for the login route", true),
            (TAX, "Add a discount to the cart total", false),
            (TAX, "Fix the cart total", false),
            (TAX, "Add sales tax to the invoice total", false),
            (TAX, "Fix a typo in the README", false),
            ("Add tax to the cart total", "Show the cart total in bold", false),
            (LIMIT, "Add rate limiting to the search endpoint", false),
            (LIMIT, "Add logging to the login endpoint", false),
            ("Limit the login rate", "Show the rate limit in a header", false),
            ("Do step 1 of the billing migration", "Finish billing migration step 2", false),
        ] {
            let found = closes(&effort(later, &["a.py"]), &effort(thread, &["a.py"]));
            assert_eq!(found, expected, "{later}");
            assert!(!closes(&effort(later, &["b.py"]), &effort(thread, &["a.py"])), "{later}");
        }
    }

    #[test]
    fn a_mended_check_makes_proof_of_a_weak_sign() {
        let thread =
            Effort { failed_check: Redacted::non_empty("pytest -q"), ..effort(TAX, &["a"]) };
        let mut later = effort("Get the tax rounding right", &["a"]);
        assert_eq!(relation(&later, &thread), Some(Relation::Overtook));
        later.passed_check = Redacted::non_empty("pytest");
        assert_eq!(relation(&later, &thread), Some(Relation::Completed));
        later.tasks = vec![Task::new("Fix a typo in a comment")];
        assert_eq!(relation(&later, &thread), None);
    }

    #[test]
    fn only_a_question_is_closed_by_an_answer() {
        let question = "Why does the nightly export skip refunds?";
        for (thread, later, expected) in [
            (question, "Explain why refunds are skipped by the nightly export", true),
            (question, "Why does the nightly export skip coupons?", false),
            (TAX, "How would sales tax change the cart total?", false),
            ("Can you add sales tax to the cart?", "What is the cart's sales tax?", false),
        ] {
            assert_eq!(closes(&effort(later, &[]), &effort(thread, &[])), expected, "{later}");
        }
    }
}
