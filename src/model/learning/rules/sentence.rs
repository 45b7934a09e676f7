//! A typed sentence, taken apart as far as the rules need.

use crate::text;
use crate::text::phrases::{Words, is_among};
use crate::text::typed;

const MAX_WORDS: usize = 50;
/// With the opening that follows it, as in "in this repo we use".
const MAX_SCOPE_WORDS: usize = 5;

/// The sentence is about the moment, is unsure, or reports someone else's words.
const DOUBTS: &str = "for now|right now|this time|this once|yet|today|temporarily|for the moment|\
    maybe|perhaps|not sure|might|probably|never mind|says|said|suggests|until i";
const QUESTION_OPENINGS: &str =
    "can|could|would|should|do we|do you|does|did|is|are|why|what|how|which|where";
const EMPHASIS: &str = "please|pls|explicitly|really|actually|also|just|much|still";
/// What may stand before an order without changing it.
pub const URGING: &str = "make sure|ensure|remember|you|to|need|have|should|must";

/// These say outright that it holds from now on, or in the whole project.
pub const HENCEFORTH: &str = "from now on|going forward|as a rule|in future|in the future";
pub const HOUSE: &str = "this repo|this repository|this project|this codebase";
/// These say that it holds for more than one case.
pub const GENERALITY: &str = "always|never|ever|everywhere|whenever|wherever|anymore";
/// A noun after one of these is one particular thing.
pub const DETERMINERS: &str = "the|a|an|this|that|these|those|my|your|another";

/// What surrounds a sentence.
#[derive(Clone, Copy)]
pub struct Setting {
    /// It comes after a "no", or with the refusal of a tool call.
    pub objects: bool,
    /// It is in a numbered list, or in a long message.
    pub within_a_task: bool,
}

pub struct Sentence<'a> {
    /// As written, less its lead-ins.
    pub text: &'a str,
    /// Without emphasis and quoted text.
    pub words: Words,
    /// The same, for each part between commas, dashes and the like.
    pub clauses: Vec<Words>,
    pub setting: Setting,
}

impl<'a> Sentence<'a> {
    pub fn new(written: &'a str, mut setting: Setting) -> Self {
        let text = typed::without_lead_ins(written, &[]);
        setting.objects |= Words::new(&written[..written.len() - text.len()]).has("no|nope");

        let unquoted: Vec<&str> = text.split(['"', '“', '”']).step_by(2).collect();
        let unquoted = unquoted.join(" quoted ");
        let mut parted = unquoted.clone();
        for joint in [" - ", "... ", ": ", " but ", " so "] {
            parted = parted.replace(joint, ",");
        }
        for order in ["always", "never", "don"] {
            parted = parted.replace(&format!(" and {order}"), &format!(",{order}"));
        }
        let mut clauses = Vec::new();
        for part in parted.split([',', ';', '—']) {
            clauses.push(plain_words(part));
        }
        Self { text, words: plain_words(&unquoted), clauses, setting }
    }

    pub fn is_doubtful(&self) -> bool {
        self.words.has(DOUBTS)
            || !(2..=MAX_WORDS).contains(&self.words.iter().count())
            || text::is_question(self.text)
            || self.words.opens_with(QUESTION_OPENINGS)
    }

    /// What follows the first of the phrases that opens a clause. It may also come after urging or
    /// after a scope, as in "make sure you never…" and "in tests never…".
    pub fn after_opening(&self, phrases: &str) -> Option<Words> {
        for clause in &self.clauses {
            let Some(rest) = clause.following(phrases) else { continue };
            let has_scope = clause.opens_with("in|for|on")
                && clause.iter().count() - rest.iter().count() <= MAX_SCOPE_WORDS;
            let order = clause.without(HENCEFORTH).skipping(URGING);
            if has_scope || clause.opens_with(phrases) || order.opens_with(phrases) {
                return Some(rest);
            }
        }
        None
    }

    pub fn says_that_it_lasts(&self) -> bool {
        self.words.has("from now on|going forward")
            || self.words.opens_with(HENCEFORTH)
            || self.words.has(HOUSE)
    }

    pub fn is_general(&self) -> bool {
        self.says_that_it_lasts() || self.words.has(GENERALITY)
    }
}

fn plain_words(text: &str) -> Words {
    Words::new(text).without(EMPHASIS).skipping("and|but|so")
}

/// Whether the whole sentence is an objection.
pub fn says_no(sentence: &str) -> bool {
    Words::new(sentence).is("no|nope|wrong|thats wrong")
}

/// Whether the words open with a verb as an order or a habit has it. "Always fails", "never worked"
/// and "always on top" do not.
pub fn opens_with_a_verb(words: &Words) -> bool {
    const NO_ORDERS: &str = "i|we|on|in|at|it|get|got|had|have|did|saw|see|seen|been|was|were|are|made|\
        ran|can|could|will|would|should|need|want|again|true|false";
    let Some(word) = words.iter().next() else { return false };
    let is_inflected = (word.ends_with('s') && !word.ends_with("ss"))
        || (word.ends_with("ed") && !word.ends_with("eed"))
        || (word.ends_with("ing") && word.len() > "bring".len());
    !is_inflected
        && word.starts_with(char::is_alphabetic)
        && !is_among(word, NO_ORDERS)
        && !is_among(word, DETERMINERS)
}

/// Whether the words name a kind of thing, as "npm" and "default exports" do, and not one case.
pub fn is_generic(words: &Words) -> bool {
    let has_number = words.iter().any(|word| word.starts_with(char::is_numeric));
    words.iter().next().is_some() && !words.has(DETERMINERS) && !words.has("it|them") && !has_number
}
