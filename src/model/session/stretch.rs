//! Finds the stretch of a conversation that is about a subject, and how it ended. A session holds
//! several tasks, and what is said later on one of them overrules what was said before.

use std::collections::HashSet;

use foldhash::fast::RandomState;

use crate::model::learning::rules::opens_with_no;
use crate::text;
use crate::text::phrases::{Words, is_among};
use crate::text::terms::{Terms, is_version_control, names_a_subject};

/// A message is judged by its start, where agents put what came of their work.
const JUDGED_CHARS: usize = 800;
/// The stretch starts from the last exchange that has this share of the most that any has.
const NEAR_MOST: f64 = 0.7;
const MAX_CHORE_TERMS: usize = 5;
/// What a reply says of the answer before it, it says within this.
const OPENING_CHARS: usize = 160;

const POINTERS: &str = "that|thats|this|it|its|those|these";
const UNDOING: &str = "revert|undo|roll back|rollback";
const DISSENT: &str = "not|wont|dont|doesnt|didnt|cant|isnt|wouldnt|shouldnt|wrong|bad|breaks|broke|\
    instead|rather";
const PRAISE: &str = "good|great|fine|nice|perfect|works|worked|thanks|done|right|all";
/// Stems that ask for the project's checks.
const CHECKS: &str = "test|lint|linter|build|typecheck|suit|rerun|ci";

// The shares of its terms by which a later exchange still belongs to the stretch.
const TALK_GOES_ON: f64 = 0.1;
const TALK_LEADS_TO_WORK: f64 = 0.2;
const TALK_RETURNS: f64 = 0.3;
const WORK_GOES_ON: f64 = 0.45;
const WORK_RETURNS: f64 = 0.3;

/// A prompt, and what the agent made of it.
#[derive(Clone, Debug, Default)]
pub struct Exchange {
    pub prompt: String,
    /// The agent's last message, unless that only announced its next step.
    pub answer: Option<String>,
    /// The agent ran a command or changed a file.
    pub has_acted: bool,
    /// The project's files that it changed.
    pub edited: Vec<String>,
}

/// Terms, each with its rarity.
pub type Subject = [(String, f64)];

pub struct LastWord {
    pub exchange: Exchange,
    /// The person's reply, if that ended the session.
    pub reply: Option<String>,
    /// The most of the subject's weight that any exchange has.
    pub most: f64,
    /// How much of it the answer has.
    pub in_answer: f64,
    /// The person turned down what was said before it.
    pub corrects: bool,
    /// No answer follows it in the session.
    pub is_closing: bool,
}

type Vocabulary = HashSet<String, RandomState>;

struct Said {
    prompt: Vocabulary,
    answer: Vocabulary,
    both: Vocabulary,
    objects: bool,
    /// It speaks against something, which need not be what came before.
    dissents: bool,
    /// If its first clause points at what came before, the subjects which that clause names.
    points_back: Option<Vocabulary>,
    /// It only had the work checked, committed, pushed or merged.
    is_chore: bool,
}

impl Said {
    fn new(exchange: &Exchange, is_first: bool) -> Self {
        let all = judged(&exchange.prompt);
        let prompt = vocabulary(&all);
        let answer = vocabulary(&judged(exchange.answer.as_deref().unwrap_or_default()));
        let objects = !is_first && opens_with_no(&exchange.prompt);
        let opening = text::cut(&exchange.prompt, OPENING_CHARS);
        let words = Words::new(&opening);
        let undoes = words.has(UNDOING);
        let dissents = undoes || words.has(DISSENT);
        let delivers = prompt.len() <= MAX_CHORE_TERMS && all.iter().any(is_version_control);
        let only_checks = exchange.edited.is_empty()
            && prompt.iter().all(|term| is_among(term, CHECKS))
            && all.iter().any(|term| is_among(term, CHECKS));
        let is_chore =
            exchange.has_acted && !is_first && !objects && !undoes && (delivers || only_checks);
        let points_back = pointing_clause(&opening);
        Self { both: &prompt | &answer, prompt, answer, objects, dissents, points_back, is_chore }
    }

    fn refers_back_to(&self, known: &Vocabulary) -> bool {
        self.points_back.as_ref().is_some_and(|named| named.is_subset(known))
    }
}

/// `exchanges` are in their order. If none names the subject, the stretch is their first task.
pub fn last_word(exchanges: &[Exchange], subject: &Subject) -> Option<LastWord> {
    let said: Vec<Said> =
        exchanges.iter().enumerate().map(|(at, exchange)| Said::new(exchange, at == 0)).collect();
    let weights: Vec<f64> = said
        .iter()
        .map(|said| if said.is_chore { 0.0 } else { weight(&said.both, subject) })
        .collect();
    let most = weights.iter().copied().fold(0.0, f64::max);
    let on_subject = |at: &usize| weights[*at] > 0.0 && weights[*at] >= NEAR_MOST * most;
    let start = (0..said.len()).rfind(on_subject).unwrap_or(0);
    let mut known = said.get(start)?.both.clone();
    for at in (0..start).filter(on_subject) {
        known.extend(said[at].both.iter().cloned());
    }

    let (mut end, mut is_next, mut corrects) = (start, true, said[start].objects);
    for (at, later) in said.iter().enumerate().skip(start + 1) {
        if later.is_chore {
            continue;
        }
        let is_talk = !exchanges[end].has_acted;
        let is_named_again = weights[at] > 0.0 && weights[at] >= most / 2.0;
        let edits_again =
            exchanges[at].edited.iter().any(|file| exchanges[end].edited.contains(file));
        let replies = is_next && (edits_again || later.refers_back_to(&known));
        let belongs = if replies || (is_next && later.objects) {
            true
        } else if is_next && is_talk {
            let was_asked = exchanges[end].answer.as_deref().is_some_and(text::is_question);
            let least = if exchanges[at].has_acted { TALK_LEADS_TO_WORK } else { TALK_GOES_ON };
            was_asked || is_named_again || share(&later.both, &known) >= least
        } else if is_talk {
            share(&later.answer, &known) >= TALK_RETURNS
                || (is_named_again && share(&later.answer, &known) >= TALK_GOES_ON)
        } else {
            let goes_on = [&later.prompt, &later.answer]
                .iter()
                .any(|terms| share(terms, &said[end].both) >= WORK_GOES_ON);
            (is_next && goes_on) || (is_named_again && share(&later.both, &known) >= WORK_RETURNS)
        };
        // A discussion brings in words of its own as it goes.
        if belongs && is_talk {
            known.extend(later.both.iter().cloned());
        }
        if belongs {
            end = at;
            corrects = later.objects || (replies && later.dissents);
        }
        is_next = belongs;
    }

    // A last message that nothing came of is told with the answer that it replies to.
    let is_reply = |at: usize| {
        at + 1 == exchanges.len()
            && exchanges[at].answer.is_none()
            && !exchanges[at].has_acted
            && !said[at].objects
            && !(at == end && corrects)
    };
    let (end, corrects) =
        if end > 0 && is_reply(end) { (end - 1, said[end - 1].objects) } else { (end, corrects) };
    Some(LastWord {
        exchange: exchanges[end].clone(),
        reply: is_reply(end + 1).then(|| exchanges[end + 1].prompt.clone()),
        most,
        in_answer: weight(&said[end].answer, subject),
        corrects,
        is_closing: exchanges[end + 1..].iter().all(|later| later.answer.is_none()),
    })
}

/// The subjects in a message's first clause, if that points back. Praise closes a matter instead.
fn pointing_clause(message: &str) -> Option<Vocabulary> {
    let mut clauses = message.split([',', '.', ';', ':', '!', '?', '\n', '—']).map(Words::new);
    // A lone word, such as "Hmm", is no clause.
    let clause = clauses.find(|clause| clause.iter().count() > 1 || clause.has(PRAISE))?;
    let points = clause.has(POINTERS) && (clause.has(DISSENT) || !clause.has(PRAISE));
    points.then(|| {
        let rest = clause.without(POINTERS).without(UNDOING).without(DISSENT);
        vocabulary(&judged(&rest.iter().collect::<Vec<_>>().join(" ")))
    })
}

fn judged(message: &str) -> Terms {
    Terms::of_message(&text::cut(message, JUDGED_CHARS))
}

fn vocabulary(terms: &Terms) -> Vocabulary {
    terms.iter().filter(|term| names_a_subject(term)).map(str::to_owned).collect()
}

fn weight(terms: &Vocabulary, subject: &Subject) -> f64 {
    subject.iter().filter(|(term, _)| terms.contains(term)).map(|(_, rarity)| rarity).sum()
}

/// How many of the terms are known, from 0 to 1.
fn share(terms: &Vocabulary, known: &Vocabulary) -> f64 {
    terms.intersection(known).count() as f64 / terms.len().max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    const TASK: (&str, &str) = (
        "The customer import makes duplicate rows",
        "I would match the rows of the import by email, and keep the newest duplicate.",
    );

    /// An empty answer is none.
    fn ending(has_acted: bool, turns: &[(&str, &str)]) -> LastWord {
        let exchange = |(prompt, answer): &(&str, &str)| Exchange {
            prompt: prompt.to_string(),
            answer: (!answer.is_empty()).then(|| answer.to_string()),
            has_acted: has_acted && !answer.is_empty(),
            edited: answer
                .split(' ')
                .filter(|word| word.ends_with(".py"))
                .map(Into::into)
                .collect(),
        };
        let terms = Terms::of_prompt("duplicate customer rows after an import");
        let subject: Vec<_> = terms.iter().map(|term| (term.to_owned(), 1.0)).collect();
        last_word(&turns.iter().map(exchange).collect::<Vec<_>>(), &subject).unwrap()
    }

    #[test]
    fn a_correction_ends_the_stretch_however_it_is_worded() {
        for has_acted in [false, true] {
            for correction in [
                ("No, the other way round", "Done."),
                ("Billing needs the oldest", "The oldest row of each email stays."),
                (
                    "Nein, die älteste Row pro Email",
                    "Jetzt bleibt die älteste Row der Email im Import.",
                ),
                ("Keep the oldest row", "Changed."),
            ] {
                let ended = ending(has_acted, &[TASK, correction]);
                assert_eq!(ended.exchange.prompt, correction.0, "{has_acted}");
            }
        }
    }

    #[test]
    fn chores_and_other_tasks_are_no_part_of_it() {
        let logo = ("Now the logo", "The logo is blue.");
        let lighter = ("No, a lighter shade", "The logo is azure.");
        let commit = ("Commit and push", "Committed: drop duplicate customer rows on import");
        for (has_acted, turns) in
            [(false, vec![logo, TASK, logo, lighter]), (true, vec![TASK, commit, logo, lighter])]
        {
            let ended = ending(has_acted, &turns);
            assert_eq!(ended.exchange.prompt, TASK.0);
            assert!(!ended.is_closing);
        }
    }

    #[test]
    fn a_reply_that_points_back_ends_the_stretch_even_after_a_chore() {
        let tests = ("run the tests", "All 12 pass.");
        for reply in [
            "That won't work, clocks drift. Use the Stripe event id.",
            "Please revert that, it breaks accounting.",
            "I don't like that. Use an idempotency key instead.",
            "Hmm, undo this commit",
        ] {
            for (has_acted, turns) in [
                (false, vec![TASK, (reply, "Understood.")]),
                (false, vec![TASK, (reply, "")]),
                (true, vec![TASK, tests, (reply, "Understood.")]),
            ] {
                let ended = ending(has_acted, &turns);
                assert!(ended.exchange.prompt == reply && ended.corrects, "{turns:?}");
            }
        }
        for other in
            ["That's great, now the logo", "Make this logo blue", "Thanks. Do this: a logo"]
        {
            assert_eq!(ending(true, &[TASK, (other, "It is blue.")]).exchange.prompt, TASK.0);
        }
    }

    #[test]
    fn the_next_edit_of_the_same_file_belongs_to_it() {
        let task = (TASK.0, "The import drops duplicate customer rows in a.py");
        let ended = |answer| ending(true, &[task, ("Go by phone", answer)]).exchange.prompt;
        assert_eq!(ended("Phone numbers decide, see a.py"), "Go by phone");
        assert_eq!(ended("Phone numbers decide, see b.py"), TASK.0);
    }

    #[test]
    fn a_discussion_may_stray_and_return() {
        let aside = ("Is staging awake?", "Staging sleeps until noon.");
        let summary = ("Sum it up", "Rows match by email, and the oldest stays.");
        assert_eq!(ending(false, &[TASK, aside, summary]).exchange.prompt, summary.0);
    }

    #[test]
    fn an_answer_that_was_turned_down_is_not_given_even_if_no_other_came() {
        let ended = ending(false, &[TASK, ("No, keep the oldest", "")]);
        assert_eq!((&*ended.exchange.prompt, ended.exchange.answer), ("No, keep the oldest", None));
        let ended = ending(false, &[TASK, ("Agreed", "")]);
        assert_eq!((&*ended.exchange.prompt, ended.reply.as_deref()), (TASK.0, Some("Agreed")));
    }
}
