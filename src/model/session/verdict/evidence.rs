//! What the last turn shows: its shape, and the few wordings that agents use with everyone.

use crate::model::session::entry::Action;
use crate::model::session::request;
use crate::model::session::transcript_state::{LatestTurn, Phase, TranscriptState};
use crate::text::phrases::Words;
use crate::text::redact::Redacted;
use crate::text::{self, typed::LEAD_INS};

const MAX_IDLE_CALLS: u32 = 4;
const CLOSING_SENTENCES: usize = 3;
/// Work that remains is named in a list, so it may stand further from the end.
const REPORT_SENTENCES: usize = 8;
const MAX_SMALL_TALK_CHARS: usize = 200;

const ANNOUNCING: &str = "let me|im going to";
const FUTURE: &str = "ill|i will|let me|im going to|i am going to";
/// These make a step of what the agent will do, where "I'll use tabs" is only a promise.
const SEQUENCE: &str = "next|now|then|after that|the rest|remaining";
const NO_STEP: &str = "know|if|summarize|leave|stop|from now on|next time|for now|whenever";
const NEEDING: &str = "i need|i still need|ill need|i will need";
const HELD_UP: &str = "before i|i cant|i cannot";
const WAITING: &str = "wait for you|ill wait|report back|let me know the results|\
    let me know what happens|let me know once";
const REMAINING: &str = "still need to|still needs to|still failing|still fails|left to do|\
    remaining work|not yet implemented|not implemented yet|next steps would be|i could not|\
    i couldnt|i was unable to";
const REMAINING_HEADINGS: &str = "remaining|todo|not done|whats left";
const NOT_REMAINING: &str = "no|nothing|if|find|reproduce|you|youll";
/// Nobody expects these to have happened unasked.
const WRAPPING_UP: &str = "committed|pushed|merged|run|tested";
const EXCUSES: &str = "pre existing|unrelated|as expected";
const GOING_ON: &str = "proceed|continue|keep going|go on|go further";
const DECIDING: &str = "which|go ahead|go with|sound good|look right|look good|work for you|\
    what do you think|do you prefer|could you|can you|you mean";
const PROPOSING: &str = "ill proceed|ill go ahead|ready to implement|say the word|\
    let me know which";
const EXTRAS: &str = "also|as well|too|anything else|additional|further|follow up|commit|push|pr|\
    explain";
const GREETING: &str = "can i help|like to work on";
const POLITE_REQUEST: &str = "can you|could you|can we|please";
const INQUIRY: &str = "what|whats|why|how|where|which|is|are|does|should|explain|summarize|review|\
    check|list|show|tell|thanks|great";
const OPINION: &str = "thoughts|you think";

pub struct Evidence<'a> {
    state: &'a TranscriptState,
    pub turn: &'a LatestTurn,
    /// Those of the answer.
    pub sentences: Vec<&'a str>,
    /// The questions that the answer closes on.
    pub questions: Vec<&'a str>,
}

impl<'a> Evidence<'a> {
    pub fn new(state: &'a TranscriptState) -> Self {
        let answer = &state.turn.answer;
        Self {
            state,
            turn: &state.turn,
            sentences: answer.lines().flat_map(text::sentences).collect(),
            questions: closing_questions(answer),
        }
    }

    pub fn stopped_at_a_plan(&self) -> bool {
        self.state.stopped_at_a_plan()
    }

    pub fn stopped_at_a_question(&self) -> bool {
        self.turn.phase != Phase::Answered
            && matches!(self.state.unfinished_call(), Some(Action::Ask { .. }))
    }

    /// Older hosts do not say that a tool call was to follow.
    pub fn announces_a_step(&self) -> bool {
        let Some(last) = self.sentences.last() else { return false };
        let words = Words::new(last);
        let is_next = words.has(FUTURE) && (words.has(SEQUENCE) || words.has(GOING_ON));
        (words.opens_with(ANNOUNCING) || is_next) && !words.has(NO_STEP) && !text::is_question(last)
    }

    pub fn has_unexcused_failure(&self) -> bool {
        failed_check(self.state).is_some() && !self.closes_with(EXCUSES)
    }

    /// Agents often do the last task of a list, and answer without ticking it off.
    pub fn has_open_tasks(&self) -> bool {
        match self.state.open_tasks().count() {
            0 => false,
            1 if self.turn.delivered_after_tasks => false,
            _ => self.turn.touched_tasks,
        }
    }

    pub fn is_waiting(&self) -> bool {
        for sentence in self.last_sentences(CLOSING_SENTENCES) {
            let words = Words::new(sentence);
            let will_go_on = words.opens_with("once you|once youve") && words.has("ill|i will");
            let needs_the_person = words.has(NEEDING) && words.has("you|your");
            let is_held_up = words.has(HELD_UP) && words.has(GOING_ON);
            if will_go_on
                || needs_the_person
                || is_held_up
                || words.has(WAITING)
                || words.opens_with("waiting")
            {
                return true;
            }
        }
        false
    }

    /// Whether it waits for something that runs in the background, and not for the person.
    pub fn awaits_the_host(&self) -> bool {
        self.closes_with("wait|waiting|report back")
            && !self.closes_with("for you|for your|on you|on your")
    }

    /// The sentence that names work left to do, or the list under such a heading.
    pub fn remaining_work(&self) -> Option<&'a str> {
        // An answer to a mere question may well describe work that remains.
        if !self.turn.delivered && !self.wants_change() {
            return None;
        }
        for sentence in self.last_sentences(REPORT_SENTENCES).iter().rev() {
            let words = Words::new(sentence);
            if words.is(REMAINING_HEADINGS) {
                return Some(self.turn.answer.rsplit(sentence).next()?.trim());
            }
            let not_yet = words.has("havent") && words.has("yet") && !words.has(WRAPPING_UP);
            if (not_yet || words.has(REMAINING)) && !words.has(NOT_REMAINING) {
                return Some(sentence);
            }
        }
        None
    }

    pub fn asks_which_way(&self) -> bool {
        for question in &self.questions {
            let words = Words::new(question);
            let is_choice =
                words.opens_with("which") || (words.has("should i") && words.has("which|or"));
            if is_choice && !words.has("next|else") && !words.has(EXTRAS) {
                return true;
            }
        }
        false
    }

    pub fn asks_whether_to_go_on(&self) -> bool {
        self.asks(GOING_ON) && !(self.turn.delivered && self.offers_an_extra())
    }

    pub fn lists_questions(&self) -> bool {
        let mut count = 0;
        for line in self.turn.answer.lines() {
            if text::is_list_item(line) && text::sentences(line).into_iter().any(text::is_question)
            {
                count += 1;
            }
        }
        count >= 2
    }

    pub fn asks_for_a_decision(&self) -> bool {
        self.asks(DECIDING)
    }

    pub fn only_proposes(&self) -> bool {
        self.closes_with(PROPOSING) && self.wants_change()
    }

    pub fn offers_an_extra(&self) -> bool {
        self.asks(EXTRAS)
    }

    pub fn only_greets(&self) -> bool {
        self.turn.calls == 0 && self.asks(GREETING)
    }

    /// A remark after the work that got a short reply, as thanks do in any language.
    pub fn is_small_talk(&self) -> bool {
        self.turn.calls == 0
            && !self.state.files.is_empty()
            && !request::is_order(&self.turn.request)
            && self.turn.answer.chars().count() <= MAX_SMALL_TALK_CHARS
    }

    pub fn only_asks_back(&self) -> bool {
        !self.questions.is_empty() && self.wants_change()
    }

    /// Whether the person asked for work, and not for an answer or an opinion.
    fn wants_change(&self) -> bool {
        let prompt = &self.turn.request;
        if Words::new(prompt).has(OPINION) {
            return false;
        }
        let sentences: Vec<&str> = text::prose_lines(prompt).flat_map(text::sentences).collect();
        let has_question = sentences.iter().copied().any(text::is_question);
        for sentence in sentences {
            let words = Words::new(sentence).skipping(LEAD_INS);
            if words.skipping(POLITE_REQUEST).opens_with(INQUIRY) {
                continue;
            }
            // Beside a question, a statement is background and asks for nothing.
            if !has_question || words.has(POLITE_REQUEST) || request::is_order(sentence) {
                return true;
            }
        }
        false
    }

    fn asks(&self, phrases: &str) -> bool {
        self.questions.iter().any(|question| Words::new(question).has(phrases))
    }

    fn closes_with(&self, phrases: &str) -> bool {
        Words::new(&self.last_sentences(CLOSING_SENTENCES).join(" ")).has(phrases)
    }

    fn last_sentences(&self, count: usize) -> &[&'a str] {
        &self.sentences[self.sentences.len().saturating_sub(count)..]
    }
}

/// Options listed under a question do not make it any less the last word.
fn closing_questions(answer: &str) -> Vec<&str> {
    let lines: Vec<&str> = answer.lines().filter(|line| !line.trim().is_empty()).collect();
    let start = lines.iter().rposition(|line| !text::is_list_item(line)).unwrap_or(0);
    let mut questions: Vec<&str> =
        lines[start..].iter().copied().flat_map(text::sentences).collect();
    questions.retain(|sentence| text::is_question(sentence));
    questions
}

pub fn failed_check(state: &TranscriptState) -> Option<&Redacted> {
    let turn = &state.turn;
    if turn.ran_check {
        return state.check.as_ref()?.failed().or(turn.failing_tests.as_ref());
    }
    // A question or a commit mends nothing. A busy turn may have, out of sight.
    if turn.calls <= MAX_IDLE_CALLS { turn.earlier_failure.as_ref() } else { None }
}
