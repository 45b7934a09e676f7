//! Finds what a person meant to last, in their own words. A false lesson misleads every later
//! session, so each rule is narrow and any doubt means silence.

use super::Kind;
use crate::text::phrases::{Words, is_among};
use crate::text::typed::{self, LEAD_INS};
use crate::text::{self, terms::Terms};

const MAX_READ_CHARS: usize = 4000;
const MAX_WORDS: usize = 50;
const MAX_LESSONS: usize = 5;

/// The sentence is about the moment, is unsure, or reports someone else's words.
const DOUBTS: &str = "for now|right now|this time|this once|just this|for this one|here|yet|today|temporarily|for the moment|\
    for this task|for this change|for this pr|for this fix|in this case|maybe|perhaps|i guess|not sure|wonder|wondering|might|\
    probably|dont know|never mind|what if|says|said|suggests|suggested|according to|pretend|imagine|suppose|try again|\
    until i|on line|for this test|for this run|rather fix|rather start|rather wait";
/// A sentence that goes on so tells what happened.
const NARRATION: &str = "and then it|and it|but it|but its|and the|but the";
const QUESTION_OPENINGS: &str = "can|could|would|should|shall|do we|do you|do i|does|did|is|are|was|why|what|whats|how|which|where|who";
const HENCEFORTH: &str = "from now on|going forward|as a rule|by convention";
/// These may also open a forecast or a bug report, which has one of the words of `HAPPENINGS`.
const STANDING: &str = "in future|in the future|for future|next time|every time you|whenever you|any time you|each time you|\
    wherever possible|whenever possible|wherever we can|where possible";
const HAPPENINGS: &str =
    "will|well|can|could|may|it|they|i get|time i|ready|get a chance|have time|we want to";
const INSTRUCTIONS: &str = "make sure|please|should|must|use|prefer|avoid|keep|ask|dont|do not";
const ERRANDS: &str = "add|create|fix|implement|remove|rename|update|set up|look|search|show|list";
const COMPLAINTS: &str = "broken|fails|failing|crashes|doesnt work|not working";
const ABSOLUTES: &str = "always|never|you should always|you should never|you must always|you must never|we should always|\
    we should never|we must always|we must never|we always|we never|make sure to always|make sure you always|make sure to never|\
    make sure you never|dont ever|do not ever";
const PROHIBITIONS: &str = "dont|do not|stop";
/// With these, a prohibition is about more than the task at hand.
const GENERALITIES: &str = "generated files|generated code|vendored|commits|commit messages|to every|on every|in every|\
    in this repo|in this project|in this codebase|ever again|anymore";
const ROUTINES: &str =
    "every|each|whenever|before committing|before pushing|before you commit|before you push";
const REMINDERS: &str = "remember that|remember we|remember i|remember to always|remember to never|remember to use|keep in mind|\
    bear in mind|for future reference";
const CHOOSING: &str = "use|lets use|we should use|we should be using|you should use|you should be using|prefer|stick to|stick with|\
    lets stick to|lets stick with|we switched to|you need to use|you have to use|we need to use|were using|we are using|\
    you should have used";
/// How many words may name a choice before a "not" that has no comma.
const MAX_CHOICE_WORDS: usize = 3;
const BANS: &str = "dont use|do not use|stop using|avoid using|quit using|no more|we dont use|we do not use|we dont want|we do not want|\
    we dont allow|we dont support|we dont do|we no longer|we avoid|we shouldnt use|we should not use|we shouldnt be using|\
    dont commit|do not commit|dont push|do not push|dont force push|dont amend|dont mock|do not mock|dont hardcode|do not hardcode|\
    were not using|we are not using|we dont care about";
const LIKINGS: &str = "i prefer|id prefer|i would prefer|id rather|i would rather|we prefer|wed rather|i dont like when|i dont like it when|\
    i hate when|i hate it when|i like to keep|i always want|i never want";
const WISHES: &str = "id like|i would like|i want|we want";
const UNIVERSALS: &str = "every|all|everywhere|always";
const HABITS: &str = "we use|we keep|we follow|we write|we put|we store|we name|we prefix|we deploy|we only|we do|we squash|we pin";
const HOUSE: &str = "in this repo|in this project|in this codebase|this repo uses|this project uses|this codebase uses|the repo uses|\
    the project uses|our convention|our policy|our style|our standard|the convention is|the convention here|keep our";
const CORRECTING: &str = "not correct|incorrect|thats wrong|is wrong|not right|not how|i told you|i already told you|as i said";
const EMPHASIS: &str = "explicitly|really|definitely|actually|generally|usually|normally|also|just|strongly|much|still|do always";
const WHEREABOUTS: &str = "is in|are in|lives in|live in|is at|lives at|is located|are located|is under|is now|are now|go in|goes in|belong in|belongs in";
const PASSING_THINGS: &str = "it|its|this|that|they|there|issue|problem|bug|error|errors|failure|fix|screenshot|log|logs|output|plan|\
    trace|result|results|pr|diff|change|changes|file|feedback|task|ticket|report|image|crash|example";
/// A correction with one of these is about the conversation or the change at hand, not about the project.
const PARTICULARS: &str = "i|im|you|me|my|should|was|were|did|meant|mean|said|want|make|thats|one|not the|not a|not that|not yet|not sure";
const RENAMES: &str = "we renamed|we have renamed|weve renamed|we moved|we migrated|we have migrated|weve migrated|we switched";

struct Sentence<'a> {
    text: &'a str,
    /// Without lead-ins, emphasis and quoted text.
    words: Words,
    /// The same, for each part between commas.
    clauses: Vec<Words>,
    /// It opens with "no", or comes with the refusal of a tool call.
    objects: bool,
}

struct LessonRule {
    kind: Kind,
    fits: fn(&Sentence) -> bool,
}

const RULES: &[LessonRule] = &[
    // "Use pnpm, not npm."
    LessonRule {
        kind: Kind::Correction,
        fits: |s| {
            s.a_clause_opens_with(CHOOSING)
                && s.rejects_another_choice()
                && s.names_its_object(CHOOSING)
        },
    },
    // "No, use pnpm."
    LessonRule {
        kind: Kind::Correction,
        fits: |s| {
            s.objects
                && s.words.opens_with("use")
                && s.words.iter().count() <= 12
                && s.names_its_object("use")
        },
    },
    // "Don't use the system Python."
    LessonRule { kind: Kind::Correction, fits: |s| s.clauses.iter().any(is_ban) },
    // "Stop adding emoji to commit messages."
    LessonRule {
        kind: Kind::Correction,
        fits: |s| {
            s.words.opens_with(PROHIBITIONS)
                && s.words.has(GENERALITIES)
                && !s.words.has("i|worry|forget|need|stop the")
        },
    },
    // "No, prices are in cents, not euros."
    LessonRule { kind: Kind::Correction, fits: |s| s.objects && s.corrects_a_fact() },
    // "That's wrong, we deploy from tags."
    LessonRule { kind: Kind::Correction, fits: |s| s.words.has(CORRECTING) && s.words.has(HABITS) },
    // "I'd rather have small commits."
    LessonRule {
        kind: Kind::Preference,
        fits: |s| s.words.has(LIKINGS) && s.names_its_object(LIKINGS),
    },
    // "I'd like every date in UTC instead of local time."
    LessonRule {
        kind: Kind::Preference,
        fits: |s| {
            s.words.has(WISHES)
                && !s.words.has("your help|you to")
                && s.words.has(UNIVERSALS)
                && s.words.has("instead of|rather than")
        },
    },
    // "Never edit generated files."
    LessonRule { kind: Kind::Convention, fits: |s| s.clauses.iter().any(is_absolute) },
    // "Tests should never use the network." What "the dialog" should do is only a specification.
    LessonRule {
        kind: Kind::Convention,
        fits: |s| {
            s.words.has("must always|must never")
                || (s.words.has("should always|should never")
                    && !s.words.opens_with("the|this|that|it|my"))
        },
    },
    // "From now on, write tests first."
    LessonRule {
        kind: Kind::Convention,
        fits: |s| {
            (s.words.has(HENCEFORTH) && !s.words.has("ill|i will|can|could"))
                || (s.words.has(STANDING) && !s.words.has(HAPPENINGS) && s.instructs())
        },
    },
    // "Remember that staging shares its database."
    LessonRule {
        kind: Kind::Convention,
        fits: |s| {
            (s.words.opens_with(REMINDERS)
                && !s.words.has("talked|discussed|im|last week|yesterday|earlier"))
                || (s.words.opens_with("remember to|dont forget to") && s.words.has(ROUTINES))
                || s.text.to_lowercase().starts_with("remember:")
        },
    },
    // "We use tabs." "This repo uses pnpm."
    LessonRule {
        kind: Kind::Convention,
        fits: |s| {
            s.words.opens_with(HABITS)
                && s.names_its_object(HABITS)
                && !s.words.has(NARRATION)
                && !s.words.has("we do have|we do need|we only have|we only need")
                && s.words
                    .skipping("we keep")
                    .iter()
                    .next()
                    .is_some_and(|word| !word.ends_with("ing"))
        },
    },
    LessonRule {
        kind: Kind::Convention,
        fits: |s| {
            s.words.opens_with(HOUSE)
                && !s.words.has("there|is a|find|i|you")
                && !s.words.has(COMPLAINTS)
                && !s.words.skipping(HOUSE).opens_with(ERRANDS)
        },
    },
    // "The fixtures live in ../testdata."
    LessonRule { kind: Kind::Convention, fits: |s| s.says_where() },
    // "We renamed the package to shop."
    LessonRule {
        kind: Kind::Decision,
        fits: |s| {
            s.words.opens_with(RENAMES)
                && s.words.has("to")
                && s.names_its_object(RENAMES)
                && !s.words.has(NARRATION)
        },
    },
];

impl<'a> Sentence<'a> {
    fn new(written: &'a str, with_refusal: bool) -> Self {
        let text = typed::without_opening(written, &[LEAD_INS]);
        // These only look like lead-ins.
        let text = if Words::new(written).opens_with("no more|next time") { written } else { text };
        let unquoted: String =
            text.split(['"', '“', '”']).step_by(2).collect::<Vec<_>>().join(" quoted ");
        let plain = |part: &str| Words::new(part).without(EMPHASIS).skipping("please|and|but|so");
        Self {
            text,
            words: plain(&unquoted),
            clauses: unquoted
                .split([',', ';', ':', '—'])
                .flat_map(|part| part.split(" - "))
                .map(plain)
                .collect(),
            objects: with_refusal
                || Words::new(&written[..written.len() - text.len()]).has("no|nope"),
        }
    }

    fn is_doubtful(&self) -> bool {
        let length = self.words.iter().count();
        let house_style = self.words.has(HABITS)
            || self.words.has(HOUSE)
            || self.words.has("we dont|we never|we always");
        let doubts = if house_style {
            self.words.without("here").has(DOUBTS)
        } else {
            self.words.has(DOUBTS)
        };
        doubts
            || !(2..=MAX_WORDS).contains(&length)
            || text::is_question(self.text)
            || self.words.opens_with(QUESTION_OPENINGS)
    }

    fn a_clause_opens_with(&self, phrases: &str) -> bool {
        self.clauses.iter().any(|clause| clause.opens_with(phrases))
    }

    fn names_its_object(&self, phrases: &str) -> bool {
        names_its_object(&self.words, phrases)
    }

    /// Unlike "whenever you save the page reloads", and "fix the typos where possible".
    fn instructs(&self) -> bool {
        let reports = self.words.opens_with("every time|whenever|any time|each time")
            && self.clauses.get(1).is_none_or(|then| then.opens_with("the|a|an|nothing"));
        self.words.has(INSTRUCTIONS) || !(reports || self.words.opens_with("fix"))
    }

    /// Unlike "use grep to find what is not imported".
    fn rejects_another_choice(&self) -> bool {
        let Some(rest) = self.words.following(CHOOSING) else { return false };
        rest.has("instead|rather than|and not|but not|and never")
            || (rest.has("over") && self.words.has("prefer"))
            || self.clauses.iter().skip(1).any(|clause| clause.opens_with("not|never|do not"))
            || rest.iter().take(MAX_CHOICE_WORDS + 1).any(|word| is_among(word, "not|never"))
            || (rest.has("not|never") && !rest.has("to|that|which|why|if|is|are|its"))
    }

    fn corrects_a_fact(&self) -> bool {
        let [fact, contrast] = &self.clauses[..] else { return false };
        contrast.opens_with("not")
            && fact
                .iter()
                .skip(1)
                .any(|word| is_among(word, "is|are|uses|use|runs|run|lives|live|goes|go"))
            && !fact.has(PASSING_THINGS)
            && !self.words.has(PARTICULARS)
    }

    fn says_where(&self) -> bool {
        let Some(rest) = self.words.following(WHEREABOUTS) else { return false };
        let subject: Vec<&str> =
            self.words.iter().take(self.words.iter().count() - rest.iter().count()).collect();
        let place = self
            .text
            .split(' ')
            .skip(subject.len().saturating_sub(1))
            .take(3)
            .any(|word| word.contains('/') && !word.contains("/tmp"));
        place
            && (3..=6).contains(&subject.len())
            && !subject.iter().any(|word| is_among(word, PASSING_THINGS))
    }
}

/// "Use that instead" means nothing to a later session.
fn names_its_object(words: &Words, phrases: &str) -> bool {
    const POINTERS: &str = "it|that|this|them|those|these|option|the first|the second|the other|the same|the existing|the new|the old|\
        the latter|the former|anything|until|and|or|your|whatever|what|not|a different|another|line|so many|so much|to the new";
    let is_name = |word: &str| word != "instead" && word.len() > 1 && word.parse::<u64>().is_err();
    words
        .following(phrases)
        .is_some_and(|rest| rest.iter().any(is_name) && !rest.opens_with(POINTERS))
}

/// "No more errors" is a report, and "don't push, I'll look first" bans nothing by name.
fn is_ban(clause: &Words) -> bool {
    const REPORTED: &str = "errors|warnings|failures|crashes|bugs|issues|problems|questions|changes|work|tasks|needed|left";
    clause.opens_with(BANS)
        && names_its_object(clause, BANS)
        && !(clause.opens_with("no more") && clause.has(REPORTED))
        && !clause.opens_with("we no longer need|we no longer see|we no longer get")
}

/// An order, as opposed to a complaint such as "always fails" or "we never got a reply".
fn is_absolute(clause: &Words) -> bool {
    let verb = clause.opens_with(ABSOLUTES).then(|| clause.skipping(ABSOLUTES));
    let Some(verb) = verb.as_ref().and_then(|rest| rest.iter().next()) else { return false };
    let is_inflected = (verb.ends_with('s') && !verb.ends_with("ss"))
        || (verb.ends_with("ed") && !verb.ends_with("eed"))
        || verb.ends_with("ing")
        || verb.starts_with(char::is_numeric);
    !is_inflected
        && !is_among(
            verb,
            "the|a|an|on|in|at|got|get|had|have|did|saw|see|seen|heard|been|was|were|made|ran|thought|knew|again|before|true|false|null|reach|hit|end|happy|glad|good|nice",
        )
}

/// The lessons in a message that a person typed, each as a sentence that stands alone.
pub fn find(message: &str, with_refusal: bool) -> Vec<(Kind, String)> {
    let message = text::cut(message, MAX_READ_CHARS);
    let mut found = Vec::new();
    for line in typed::own_lines(&message).into_iter().filter(|line| !line.ends_with(':')) {
        let sentences = text::sentences(line);
        let mut numbered = sentences.iter().enumerate().peekable();
        while let Some((index, written)) = numbered.next() {
            let follows_no = index == 1
                && Words::new(sentences[0]).skipping("no|nope").is("|wrong|thats wrong|incorrect");
            let sentence = Sentence::new(written, with_refusal || follows_no);
            let Some(rule) = RULES
                .iter()
                .find(|rule| (rule.fits)(&sentence))
                .filter(|_| !sentence.is_doubtful())
            else {
                continue;
            };
            // "Never do that" needs the sentence before it, and is nothing without one.
            let leans_back = sentence
                .words
                .iter()
                .take(4)
                .any(|word| is_among(word, "that|it|this|them|those|these"))
                && !sentence.words.opens_with(REMINDERS)
                && !sentence.words.has(HOUSE);
            let before = index
                .checked_sub(1)
                .map(|at| sentences[at])
                .filter(|before| Terms::without_stop_words(before).count() >= 2);
            let lesson = match before {
                Some(before) if leans_back => format!("{} {written}", typed::capitalized(before)),
                None if leans_back && Terms::without_stop_words(sentence.text).count() < 4 => {
                    continue;
                }
                _ => sentence.text.to_owned(),
            };
            // "Don't use npm. Use pnpm." is one lesson.
            let remedy = numbered.next_if(|(_, next)| {
                let next = Sentence::new(next, false);
                sentence.words.has("dont|do not|never|stop")
                    && next.words.opens_with("use")
                    && next.names_its_object("use")
                    && !next.is_doubtful()
            });
            found.push((
                rule.kind,
                remedy.map_or(lesson.clone(), |(_, remedy)| format!("{lesson} {remedy}")),
            ));
        }
    }
    found.truncate(MAX_LESSONS);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_finds_its_kind_of_sentence() {
        let samples = [
            "Use pnpm, not npm",
            "No, use uv",
            "Please don't use the system Python",
            "Stop adding emoji to commit messages",
            "No, prices are in cents, not euros",
            "That's wrong, we deploy from tags",
            "I'd much rather have small commits",
            "I'd like every date in UTC instead of local time",
            "When you touch the schema, always add a migration",
            "Tests should never use the network",
            "From now on, when you add a route, document it",
            "Remember that staging shares its database",
            "We use tabs here",
            "This repo uses conventional commits",
            "The fixtures live in ../testdata",
            "We renamed the package to shop",
        ];
        assert_eq!(samples.len(), RULES.len());
        for (sample, rule) in samples.into_iter().zip(RULES) {
            assert!((rule.fits)(&Sentence::new(sample, false)), "{sample}");
            assert_eq!(find(sample, false).len(), 1, "{sample}");
        }
    }

    #[test]
    fn reports_questions_and_passing_orders_are_no_lessons() {
        for message in [
            "no dialog appeared",
            "should we leave auth alone?",
            "should we always use pnpm",
            "It never worked, and always fails on Mondays",
            "never mind",
            "Always crashes when I save",
            "Use the cache instead, for now",
            "No, use that one instead",
            "Never do that again",
            "The bug is in src/cart.py",
            "Change the label to \"Always use a strong password\"",
            "The linter says: never use var",
            "Look at this log\n12:00:01 WARN deprecated\nAlways use the v2 API, not v1",
            "```\nNever use eval\n```",
            "Use the debugger to see why it's not working",
            "Use a loop over the items",
            "The dialog should always close on escape",
            "Don't push, I want to look first",
            "No more errors, thanks!",
            "We keep hitting a timeout",
            "Whenever you are ready, start the migration",
            "In this project the build is broken",
            "No, I meant the header, not the footer",
            "Every time you click save the page reloads",
            "We store the token but it's never read back",
            "We moved to the next screen and the button vanished",
            "Always 404 on refresh",
            "Stop the server, it's not needed anymore",
            "Fix the typos where possible",
            "In this repo, look for unused exports",
            "Use a map instead of the loop on line 40",
            "Translate to French: Never leave your luggage",
            "Let's use 8080 instead",
            "DeprecationWarning: use load() instead of read()",
        ] {
            assert_eq!(find(message, false), [], "{message}");
        }
    }

    #[test]
    fn a_ban_brings_its_remedy() {
        let found = find("Don't use npm. Use pnpm. Then add the route.", false);
        assert_eq!(found, [(Kind::Correction, "Don't use npm. Use pnpm.".into())]);
    }

    #[test]
    fn a_lesson_brings_the_sentence_that_it_leans_on() {
        let found = find("Add the flag. You force-pushed to main. Never do that.", false);
        assert_eq!(found, [(Kind::Convention, "You force-pushed to main. Never do that.".into())]);
    }
}
