//! Whether a later session did what a thread was asked for, with no link between the two. Closing a
//! thread wrongly hides work, so a shared file, a shared branch or a few shared words are no proof.

use std::collections::BTreeSet;

use crate::text::phrases::{Words, is_among};
use crate::text::redact::Redacted;
use crate::text::terms::{Terms, is_commonplace, is_version_control};

const ASKING: &str = "what|why|how|where|when|which|who|is|are|does|did|explain|describe|tell me";
/// These ask for work, though they end in a question mark.
const ORDERING: &str = "can you|could you|would you|will you|can we|could we";
/// What a request opens with before it says anything.
const POLITE: &str = "please|just|now|also|ok|so|then|and|but|lets|can you|could you|can we";
/// Work that is done around a thing, and does not make it. Each kind has its synonyms.
const CHORES: [&str; 8] = [
    "rename",
    "document|docs|documentation|readme|comment",
    "log|logging",
    "format|reformat|lint|style",
    "translate",
    "review|benchmark|profile",
    "remove|delete|drop|revert",
    "add tests|write tests|add a test",
];
/// These say that work goes on, and nothing of its subject.
const GOING_ON: &str = "complete|resume|pick up|carry on|wrap up|finalize|remaining|unfinished|\
                        rest of|left off|from yesterday";
/// A clause that opens so names what is not to be worked on. So does what follows [`EXCEPT`].
const NOT: &str = "dont|do not|never|leave|ignore|skip|forget|like|as in|same as";
const EXCEPT: &str = "without|except|unlike|similar to|just like|the same way as";
/// What comes before these says what is to be done, and what follows says where.
const PLACING: &str = "to|in|into|on|for|from|of|at|by|about|when|while|before|after|during";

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
    /// Those that say what is to be done: "tax" in "Add tax to the cart total".
    heads: Vec<String>,
    /// Those that it has only for what is to be left alone.
    left_alone: Vec<String>,
}

impl Task {
    pub fn new(text: &str) -> Self {
        let (mut heads, mut asked_for) = (Vec::new(), Vec::new());
        for clause in clauses(text) {
            let words = Words::new(clause).skipping(POLITE);
            if words.opens_with(NOT) {
                continue;
            }
            let head = clause.split(' ').take_while(|it| !is_among(&it.to_lowercase(), PLACING));
            heads.extend(distinctive_words(&Vec::from_iter(head).join(" ")));
            let excepted =
                words.following(EXCEPT).map(|rest| Vec::from_iter(rest.iter()).join(" "));
            let excepted = distinctive_words(&excepted.unwrap_or_default());
            asked_for
                .extend(distinctive_words(clause).into_iter().filter(|it| !excepted.contains(it)));
        }
        let words = distinctive_words(text);
        let left_alone = words.iter().filter(|word| !asked_for.contains(word)).cloned().collect();
        Self { text: text.to_lowercase(), words, heads, left_alone }
    }

    /// Without this, no relation is worth looking for.
    pub fn has_a_word_of(&self, other: &Self) -> bool {
        self.text == other.text || self.words.iter().any(|word| other.words.contains(word))
    }

    /// "Fix the failing tests" does not, nor does a bare command such as `/next-story`.
    fn names_a_subject(&self) -> bool {
        let is_command = self.text.strip_prefix('/').is_some_and(|it| !it.contains([' ', '/']));
        !is_command && !self.words.is_empty()
    }

    /// Whether it has the other's words only to say where its own work lies, as "Add metrics to the
    /// CSV export" and "Document the CSV export" have those of "Add a CSV export".
    fn is_work_beside(&self, other: &Self) -> bool {
        let (ours, theirs) = (Words::new(&self.text).skipping(POLITE), Words::new(&other.text));
        let is_chore = CHORES.iter().any(|chore| ours.opens_with(chore) && !theirs.has(chore))
            || (ours.has("typo|typos") && !theirs.has("typo|typos"));
        let has_own_head = self.heads.iter().any(|word| !other.words.contains(word))
            && !other.heads.is_empty()
            && !self.heads.iter().any(|word| other.heads.contains(word));
        is_chore || has_own_head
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
    let (likeness, names_a_subject, is_question) = pairs
        .map(|(ours, theirs)| {
            let (we_ask, they_ask) = (is_question(&ours.text), is_question(&theirs.text));
            // Asking about a task is not being given it.
            let most =
                if we_ask && !they_ask { Likeness::SameSubject } else { Likeness::Identical };
            (likeness(ours, theirs).min(most), theirs.names_a_subject(), we_ask && they_ask)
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
    let in_most_files = shared_files * 2 > thread.files.len();
    // Where the request names no subject, the files have to.
    let both_edited = !later.files.is_empty() && !thread.files.is_empty();
    if !names_a_subject && both_edited && !in_most_files && !mended_its_check {
        return None;
    }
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
    // A finished session is no thread, so it could not hand a failing check on.
    let drops_a_failure = later.is_finished && later.failed_check.is_some();
    if likeness >= Likeness::Repeated && edited_for_it && !drops_a_failure {
        return Some(Relation::CarriedOn);
    }
    let is_related =
        likeness >= Likeness::SameSubject || (likeness == Likeness::SomeWords && mended_its_check);
    (later.is_finished && same_branch && is_related && in_most_files).then_some(Relation::Overtook)
}

fn likeness(later: &Task, earlier: &Task) -> Likeness {
    if later.text == earlier.text {
        return Likeness::Identical;
    }
    let (mut ours, theirs) = (later.words.clone(), &earlier.words);
    ours.retain(|word| !later.left_alone.contains(word) || earlier.left_alone.contains(word));
    let (shared, missing): (Vec<_>, Vec<_>) = theirs.iter().partition(|word| ours.contains(word));
    let has_new_words = ours.len() > shared.len();
    // A request names its subject early: "Add tax to the cart total" is not about the cart total.
    let names_its_subject = theirs[..theirs.len() / 2].iter().any(|word| ours.contains(word))
        || (!has_new_words && Words::new(&later.text).has("finish|continue|complete|resume"));
    if shared.is_empty()
        || missing.iter().any(|word| word.split('.').all(|part| part.parse::<u32>().is_ok()))
        || (!missing.is_empty() && swaps_a_word(&later.text, &earlier.text, &ours))
    {
        Likeness::None
    } else if later.is_work_beside(earlier) {
        Likeness::SomeWords
    } else if missing.is_empty() && shared.len() >= 2 {
        Likeness::Repeated
    } else if !names_its_subject {
        Likeness::SomeWords
    } else if shared.len() >= missing.len() && shared.len() >= if has_new_words { 3 } else { 2 } {
        Likeness::Reworded
    } else {
        Likeness::SameSubject
    }
}

/// Whether one is the other with another thing in one place, as "Limit the login rate" and "Limit
/// the search rate" are. Of the first, only the words that it `asks_for` count.
fn swaps_a_word(one: &str, other: &str, asks_for: &[String]) -> bool {
    let (one, other) = (Words::new(one), Words::new(other));
    let (one, other): (Vec<&str>, Vec<&str>) = (one.iter().collect(), other.iter().collect());
    let start = one.iter().zip(&other).take_while(|(a, b)| a == b).count();
    let rest = |words: &[&str]| distinctive_words(&words[start..].join(" "));
    let (mut one, other) = (rest(&one), rest(&other));
    one.retain(|word| asks_for.contains(word));
    let is_own =
        |ours: &[String], theirs: &[String]| ours.first().is_some_and(|it| !theirs.contains(it));
    start > 0 && is_own(&one, &other) && is_own(&other, &one)
}

fn clauses(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split([',', ';', ':', '→']).flat_map(|part| part.split(". "));
    parts.flat_map(|part| part.split(" but "))
}

/// In their order. Lone digits count too, since they may be all that tells "step 1" from "step 2",
/// and "3-4" counts as a whole.
fn distinctive_words(text: &str) -> Vec<String> {
    let (terms, words) = (Terms::without_stop_words(text), Words::new(text));
    let mut found = terms.distinct();
    found.retain(|term| !is_commonplace(term) && !is_version_control(term));
    let going_on = GOING_ON.split('|').filter(|phrase| words.has(phrase));
    let going_on = Terms::without_stop_words(&Vec::from_iter(going_on).join(" "));
    found.retain(|term| going_on.iter().all(|it| it != *term));
    found.extend(words.iter().filter(|word| word.len() == 1 && word.parse::<u8>().is_ok()));
    let numbers = text.split(|c: char| !c.is_ascii_digit() && !matches!(c, '.' | '-'));
    let numbers = numbers.map(|number| number.trim_matches(['.', '-']).replace('-', "."));
    found.into_iter().map(String::from).chain(numbers.filter(|it| it.contains('.'))).collect()
}

fn is_question(task: &str) -> bool {
    let words = Words::new(task);
    words.opens_with(ASKING) || (task.ends_with(['?', '？']) && !words.has(ORDERING))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TAX: &str = "Add sales tax to the cart total";
    const LIMIT: &str = "Add rate limiting to the login endpoint";

    const CRASH: &str = "Fix the crash when uploading large images";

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
            ("Remove the legacy billing module", "Delete the legacy billing module", true),
            (TAX, "We still need sales tax in the cart total, can you do that?", true),
            (TAX, "Pick up the sales tax work", true),
            (TAX, "Update the cart total to include sales tax", true),
            (TAX, "Finish the sales tax on the cart total, but don't change the API", true),
            (LIMIT, "Protect the login endpoint with rate limiting", true),
            (CRASH, "Large image uploads crash the app", true),
            ("Allow checkout without login", "Finish checkout without login", true),
            ("Rename the cart module", "Rename the cart module everywhere", true),
            (TAX, "Fix a typo in the sales tax of the cart total", false),
            (TAX, "Please document the sales tax on the cart total", false),
            (TAX, "Log the cart total before sales tax", false),
            (TAX, "Show the cart total without sales tax", false),
            (TAX, "Leave the sales tax on the cart total for later, just add a coupon", false),
            (TAX, "What is left of the sales tax on the cart total?", false),
            (LIMIT, "Add metrics for the rate limiting of the login endpoint", false),
            (LIMIT, "Add rate limiting to the signup endpoint, like the login one", false),
            (CRASH, "Compress large images before uploading", false),
            (CRASH, "Show a progress bar when uploading large images", false),
            ("Add CSV export", "Fix the date format in the CSV export", false),
            (LIMIT, "Add rate limiting to the signup endpoint and tell me how", false),
            ("/build-story 3-4", "/build-story 3.4, please", true),
            ("/build-story 3-3", "/build-story 3-4", false),
            ("/build-story 3-5", "/check-story 5-3", false),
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
    fn a_request_that_names_no_subject_is_the_same_only_in_the_same_files() {
        for task in ["Fix the failing tests", "/next-story"] {
            let thread = effort(task, &["a.py", "todo.md"]);
            assert!(closes(&effort(task, &["a.py", "todo.md"]), &thread));
            assert!(!closes(&effort(task, &["b.py", "todo.md"]), &thread));
        }
    }

    #[test]
    fn a_session_that_leaves_a_check_failing_takes_it_up_only_as_a_thread() {
        let later = effort("Finish the sales tax on the cart total", &["a"]);
        let later = Effort { failed_check: Redacted::non_empty("pytest"), ..later };
        assert!(!closes(&later, &effort(TAX, &["a"])));
        assert!(closes(&Effort { is_finished: false, ..later }, &effort(TAX, &["a"])));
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
