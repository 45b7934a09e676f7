//! The forms of sentence that the rules look for.

use super::alone::ERRANDS;
use super::sentence::{
    DETERMINERS, HENCEFORTH, HOUSE, Sentence, URGING, is_generic, opens_with_a_verb,
};
use crate::model::session::shell::is_known_tool;
use crate::text::phrases::{Words, is_among};

/// How many words may name each side of a bare choice.
const MAX_CHOICE_WORDS: usize = 3;

const ABSOLUTES: &str = "always|never|dont ever|do not ever|we should always|we should never";
/// A program does these, so an order to do one always is mostly the task at hand.
const BEHAVIOUR: &str = "show|display|hide|render|return";
const OCCASIONS: &str = "next time|whenever you|every time you|each time you";
const REMINDERS: &str =
    "remember that|remember this|remember we|remember i|keep in mind|bear in mind";
const HABITS: &str = "we use|we keep|we follow|we write|we store|we deploy|we do|we only|\
    we always|we never|we dont|we no longer|keep our|our convention";
const CHOOSING: &str = "use|be using|lets use|we should use|we should be using|prefer|stick to";
const CONTRASTS: &str = "instead of|rather than|not|never";
const PROHIBITIONS: &str = "dont|do not|stop|avoid|we shouldnt|we should not";
/// To forbid one of these is to forbid a practice. Other bans mostly hold back one step of a task.
const PRACTICES: &str = "use|using|commit|push|force push|merge|amend|mock|hardcode";
const ALL_COMMITS: &str = "in commits|to commits|my commits|commit messages|to main|to master";
pub const LIKINGS: &str = "i prefer|we prefer|id prefer|id rather|i would rather|i hate|i always want|i never want|i dont like it when";
pub const HOMES: &str = "lives in|live in|belongs in|belong in|goes in|go in";
const WHEREABOUTS: &str = "is in|are in|is now";
/// A sentence that goes on so tells what happened.
const NARRATION: &str = "and it|but it|but its|and the|but the";

fn is_short_name(words: &Words) -> bool {
    is_generic(words) && words.iter().count() <= MAX_CHOICE_WORDS && !words.has("i|you|it|sure")
}

/// What is chosen in "X, not Y", where Y is no more than a name.
fn chosen_over_a_name<'a>(sentence: &'a Sentence) -> Option<&'a Words> {
    let [chosen, rejected] = &sentence.clauses[..] else { return None };
    let is_rejection =
        rejected.opens_with("not|never") && is_short_name(&rejected.skipping("not|never"));
    if is_rejection { Some(chosen) } else { None }
}

pub fn is_choice(sentence: &Sentence) -> bool {
    if let Some(chosen) = sentence.after_opening(CHOOSING) {
        // In "use grep to see what is not imported", nothing is rejected.
        let rejects = chosen.has("instead|rather than")
            || (chosen.has(CONTRASTS) && !chosen.has("to|is|are|its|if"))
            || sentence.clauses[1..].iter().any(|clause| clause.opens_with(CONTRASTS));
        return rejects || (sentence.setting.objects && sentence.words.opens_with("use"));
    }
    match chosen_over_a_name(sentence) {
        Some(chosen) => is_short_name(chosen) || (sentence.setting.objects && is_generic(chosen)),
        None => false,
    }
}

/// It has only names, and nothing that they are chosen for. "Instead of" mostly changes the thing
/// at hand, so there one of the names must be a tool's.
pub fn is_bare_choice(sentence: &Sentence) -> bool {
    if !sentence.words.opens_with("use|prefer") {
        return false;
    }
    let names = sentence.words.skipping("use|prefer").without(CONTRASTS);
    match chosen_over_a_name(sentence) {
        Some(chosen) if is_short_name(&chosen.skipping("use|prefer")) => true,
        _ => {
            is_generic(&names)
                && !names.has("to|for")
                && names.iter().count() <= 2 * MAX_CHOICE_WORDS
                && names.iter().any(is_known_tool)
        }
    }
}

pub fn is_ban(sentence: &Sentence) -> bool {
    let Some(banned) = sentence.after_opening(PROHIBITIONS) else { return false };
    if banned.opens_with("worry|forget|know|think|see|understand|need") {
        return false;
    }
    if banned.opens_with(PRACTICES) {
        return banned.skipping(PRACTICES).iter().next().is_some();
    }
    // "Stop adding…" is about a habit, and "stop the server" is not.
    let is_habit = banned.iter().next().is_some_and(|verb| verb.ends_with("ing"));
    is_habit
        || (opens_with_a_verb(&banned)
            && (sentence.is_general() || banned.has("commits|commit messages|every")))
}

/// "Don't commit it" and "don't mock the client" mostly hold back one step.
pub fn bans_a_practice(sentence: &Sentence) -> bool {
    let Some(banned) = sentence.after_opening(PROHIBITIONS) else { return false };
    let is_practice =
        banned.opens_with("use|using") && is_short_name(&banned.skipping("use|using"));
    (is_practice || banned.has(ALL_COMMITS)) && !banned.has("anything|changes|here|until|before")
}

/// "I'd prefer" and "I'd rather" choose among what is on offer now.
pub fn likes_a_kind_of_thing(sentence: &Sentence) -> bool {
    match sentence.after_opening("i prefer|we prefer|i hate") {
        Some(liked) => is_generic(&liked) && liked.iter().count() >= 2,
        None => false,
    }
}

pub fn is_absolute(sentence: &Sentence) -> bool {
    if let Some(order) = sentence.after_opening(ABSOLUTES) {
        return opens_with_a_verb(&order.skipping("ever"));
    }
    let words = &sentence.words;
    words.has("must always|must never|should always|should never")
        || (words.has("must not|should not|shouldnt") && words.has("ever"))
}

/// One word is as often a complaint: "always null".
pub fn is_absolute_order(sentence: &Sentence) -> bool {
    let order = sentence.after_opening(ABSOLUTES);
    order.is_some_and(|order| order.iter().count() >= 2 && !order.opens_with(BEHAVIOUR))
}

/// Unlike a forecast, "in future it may grow", or a report, "whenever you save, the page reloads".
pub fn looks_ahead(sentence: &Sentence) -> bool {
    let words = &sentence.words;
    if words.has("will|ill|can|could|may|ready") {
        return false;
    }
    if words.opens_with(OCCASIONS) {
        return match &sentence.clauses[..] {
            // "Whenever you finish" has no object, and happens once.
            [when, then, ..] => {
                when.skipping(OCCASIONS).iter().count() != 1 && opens_with_a_verb(then)
            }
            _ => words.opens_with("next time") && opens_with_a_verb(&words.skipping(OCCASIONS)),
        };
    }
    words.has(HENCEFORTH) || words.has("wherever possible|whenever possible")
}

/// At the end of a sentence, "in the future" is as often a forecast or a reason.
pub fn orders_for_the_future(sentence: &Sentence) -> bool {
    let words = &sentence.words;
    let is_order = opens_with_a_verb(&words.without(HENCEFORTH).skipping(URGING));
    words.opens_with(OCCASIONS)
        || words.opens_with("from now on|going forward|as a rule")
        || (is_order && (words.opens_with(HENCEFORTH) || words.has("from now on")))
}

pub fn is_habit(sentence: &Sentence) -> bool {
    let Some(rest) = sentence.after_opening(HABITS) else { return false };
    let rest = rest.skipping("not");
    let Some(next) = rest.iter().next() else { return false };
    // "We keep getting…", "we never asked…" and "we don't have…" tell how things stand.
    let is_report = sentence.words.has(&format!("we keep {next}")) && next.ends_with("ing")
        || next.ends_with("ed")
        || is_among(next, "have|need|get|got|see|know");
    !is_report && !sentence.words.has(NARRATION)
}

/// "We" is also how people speak of their code: "we don't handle errors" reports a bug.
pub fn is_a_way_of_working(sentence: &Sentence) -> bool {
    let rest = sentence.after_opening("we use|we dont use|we do not use|we always|we never use");
    rest.is_some_and(|rest| is_generic(&rest) && !rest.opens_with(BEHAVIOUR))
}

pub fn is_reminder(sentence: &Sentence) -> bool {
    let words = &sentence.words;
    words.opens_with(REMINDERS)
        || sentence.text.to_lowercase().starts_with("remember:")
        || (words.opens_with("remember to|dont forget to") && words.has("every|each|whenever"))
}

pub fn states_a_house_rule(sentence: &Sentence) -> bool {
    let said = sentence.words.skipping("in|for").skipping(HOUSE);
    if sentence.words.opens_with(HOUSE) {
        return said.opens_with("uses|follows|requires|must");
    }
    !said.opens_with(DETERMINERS) && !said.opens_with("we have")
}

/// Unlike "in this repo, look for unused exports".
pub fn describes_the_project(sentence: &Sentence) -> bool {
    let words = sentence.words.skipping("in|for");
    let is_errand = words.skipping(HOUSE).opens_with(ERRANDS) && !words.has("before|after|every");
    words.opens_with(HOUSE) && !is_errand && !words.has("i|there")
}

/// A short subject, and then a path that is not a scratch file.
pub fn names_a_place(sentence: &Sentence) -> bool {
    const PASSING: &str = "it|this|that|issue|problem|bug|error|screenshot|log|logs|file|plan";
    let words = &sentence.words;
    let Some(rest) = words.following(HOMES).or(words.following(WHEREABOUTS)) else { return false };
    let words_before = words.iter().count() - rest.iter().count();
    let subject: Vec<&str> = words.iter().take(words_before).collect();
    let mut near = sentence.text.split(' ').skip(words_before - 1).take(3);
    (3..=6).contains(&words_before)
        && !Words::new(&subject.join(" ")).has(PASSING)
        && near.any(|word| word.contains('/') && !word.contains("/tmp"))
}

pub fn tells_of_a_change(sentence: &Sentence) -> bool {
    let words = &sentence.words;
    words.opens_with("we renamed|we moved|we migrated|we switched")
        && words.has("to")
        && !words.has(NARRATION)
}
