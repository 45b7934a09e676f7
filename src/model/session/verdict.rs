//! Whether a session's work is finished, by the first rule of a table that fits.

use super::Outcome;
use super::entry::Action;
use super::request;
use super::transcript_state::{LatestTurn, Phase, TranscriptState};
use crate::text::phrases::{Words, is_among};
use crate::text::redact::Redacted;
use crate::text::{self, typed::LEAD_INS};

const MAX_LEFT: usize = 300;
const MAX_IDLE_CALLS: u32 = 4;
const UNANSWERED: &str = "cut off before the last prompt was answered";
const UNDECIDED: &str = "the agent asked for a decision";

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub outcome: Outcome,
    pub reason: Redacted,
    /// What remains to be done, if the transcript says.
    pub left: Option<Redacted>,
}

impl Verdict {
    /// The verdict from a prompt's arrival until its turn ends.
    pub fn unanswered() -> Self {
        Self { outcome: Outcome::Abandoned, reason: Redacted::assembled(UNANSWERED), left: None }
    }
}

struct VerdictRule {
    outcome: Outcome,
    reason: &'static str,
    fits: fn(&Evidence) -> bool,
}

const fn open(reason: &'static str, fits: fn(&Evidence) -> bool) -> VerdictRule {
    VerdictRule { outcome: Outcome::Abandoned, reason, fits }
}

const fn done(reason: &'static str, fits: fn(&Evidence) -> bool) -> VerdictRule {
    VerdictRule { outcome: Outcome::Completed, reason, fits }
}

/// Structure comes first, and holds in any language. Phrases only refine a turn that ended
/// normally.
const RULES: &[VerdictRule] = &[
    VerdictRule {
        outcome: Outcome::Error,
        reason: "the last turn died on an error",
        fits: |e| e.turn.phase == Phase::Failed,
    },
    open("a plan was proposed but not carried out", |e| {
        e.stopped_at(|call| *call == Action::ProposePlan)
    }),
    open("a question to the person is unanswered", |e| {
        e.stopped_at(|call| matches!(call, Action::Ask { .. }))
    }),
    open("the person refused or stopped the last tool call", |e| e.turn.phase == Phase::Refused),
    open("the person interrupted the last turn", |e| e.turn.phase == Phase::Interrupted),
    open(UNANSWERED, |e| e.turn.phase == Phase::Asked),
    open("cut off in the middle of a turn", |e| e.turn.phase == Phase::Working),
    open("cut off after announcing a next step", |e| e.announces_a_step()),
    open("an agent was still at work in the background", |e| e.turn.awaits_agent),
    open("the last check failed", |e| e.has_unexcused_failure()),
    open("tasks on its list are still open", |e| {
        e.turn.touched_tasks && e.state.open_tasks().next().is_some()
    }),
    open("the agent is waiting on something", |e| e.is_waiting()),
    open("the agent said that work remains", |e| e.remaining_work().is_some()),
    open(UNDECIDED, |e| {
        e.asks_which_way() || (e.turn.delivered && e.asks(GOING_FURTHER) && !e.asks(EXTRA))
    }),
    done("the request was carried out", |e| e.turn.delivered),
    done("nothing was asked for yet", |e| e.turn.calls == 0 && e.asks(GREETING)),
    open(UNDECIDED, |e| e.asks(DECISION)),
    open("a change was only proposed", |e| e.closing.has(PROPOSING) && e.wants_change()),
    done("the request was answered, with an optional offer", |e| e.asks(EXTRA)),
    open("a change was asked for, and the agent only asked back", |e| {
        !e.questions.is_empty() && e.wants_change()
    }),
    done("the request was answered", |_| true),
];

/// These are also said of the code, as in "the worker is blocked on a lock".
const HELD_UP: &str = "waiting for|waiting on|blocked on|blocked by";
const OF_SOMETHING_ELSE: &str =
    "is|was|were|are|isnt|wasnt|not|without|by|keeps|kept|get|gets|of|when|while|because";
const WAITING: &str = "wait for you|ill wait|ill pause|\
    let me know the result|let me know the results|let me know what happens|let me know once|let me know when|\
    report back|i need you to|i cant proceed|i cannot proceed|cant continue|cannot continue|before i can";
const OFFERS: &str = "when you want|when you need|when youd like";
const REMAINING: &str = "still need to|still needs to|still to do|still failing|still fails|still fail|still broken|\
    remains to be|remain to be|left to do|remaining work|work remaining|remaining steps|not yet implemented|\
    not implemented yet|not done yet|havent finished|didnt finish|is next up|next i will|next ill|i ran out of|\
    next steps would be|next step is to|i could not|i couldnt|i was unable to|i wasnt able to|\
    tests are failing|remaining tasks|havent implemented|have not implemented|have not finished|changed anything yet|\
    not passing yet|still missing|only partially";
const REMAINING_HEADINGS: &str =
    "remaining|todo|to do|not done|not yet done|still open|whats left|what remains";
const NOT_REMAINING: &str =
    "no|nothing|none|if|find|reproduce|resist|you|youll|as before|as expected";
/// Nobody expects these to have happened unasked.
const WRAPPING_UP: &str = "committed|pushed|merged|run|tested|deployed|published|released|seen";
const UNRELATED_FAILURE: &str =
    "pre existing|preexisting|unrelated|not related|as expected|expected to fail|reproduces the";
const DECISION: &str = "which|proceed|go ahead|should i continue|shall i continue|go with|sound good|sounds good|look right|\
    look good|work for you|what do you think|your take|whats your|what is your|what would you like|do you prefer|\
    could you|can you|do you mean|did you mean";
const GOING_FURTHER: &str =
    "proceed with|proceed to|continue with|i continue|me to continue|keep going|you provide";
const GREETING: &str =
    "how can i help|what can i help|what can i do for you|like to work on|like help with";
const PROPOSING: &str = "ill proceed|i will proceed|ill go ahead|ill implement|ready to implement|say the word|if you approve|\
    once you confirm|if this looks good|if that looks good|let me know which|want me to proceed|like me to proceed";
const ANNOUNCING: &str =
    "let me|now let me|now ill|now i will|next ill|im going to|now im going to";
const OPINION: &str = "thoughts|what do you think|what you think|your opinion|your take|wdyt";
const EXTRA: &str = "also|as well|too|anything else|additional|further|follow up|commit|push|pr|pull request|\
    deeper|more detail|elaborate|explain";
const POLITE_REQUEST: &str = "can you|could you|would you|can we|could we|will you|please";
const INQUIRY: &str = "what|whats|why|how|hows|where|when|who|which|is|are|does|did|was|were|would|should|explain|describe|\
    summarize|summarise|review|check|list|show|tell|walk|give me an overview|compare|question|thanks|thank|great|nice|perfect";

struct Evidence<'a> {
    state: &'a TranscriptState,
    turn: &'a LatestTurn,
    sentences: Vec<&'a str>,
    /// The answer's last few sentences.
    closing: Words,
    /// The questions that the answer closes on.
    questions: Vec<&'a str>,
}

impl<'a> Evidence<'a> {
    fn new(state: &'a TranscriptState) -> Self {
        let turn = &state.turn;
        let is_item = |line: &&str| {
            line.trim_start().starts_with(|c: char| matches!(c, '-' | '•') || c.is_ascii_digit())
        };
        let lines: Vec<&str> = turn.answer.lines().filter(|line| !line.trim().is_empty()).collect();
        // Options listed under a question do not make it any less the last word.
        let last_lines =
            lines.iter().rposition(|line| !is_item(line)).map_or(&lines[..], |at| &lines[at..]);
        let mut questions: Vec<&str> =
            last_lines.iter().flat_map(|line| text::sentences(line)).collect();
        questions.retain(|sentence| text::is_question(sentence));
        let sentences: Vec<&str> = lines.iter().flat_map(|line| text::sentences(line)).collect();
        let closing = Words::new(&sentences[sentences.len().saturating_sub(3)..].join(" "));
        Self { state, turn, sentences, closing, questions }
    }

    fn stopped_at(&self, is_it: fn(&Action) -> bool) -> bool {
        self.turn.phase != Phase::Answered && self.state.unfinished_call().is_some_and(is_it)
    }

    fn has_unexcused_failure(&self) -> bool {
        failed_check(self.state).is_some() && !self.closing.has(UNRELATED_FAILURE)
    }

    fn asks_which_way(&self) -> bool {
        let is_choice = |words: Words| {
            (words.has("which") && words.has("should i|should we"))
                || (words.opens_with("should i use|should we use") && words.has("or"))
        };
        self.questions.iter().any(|question| is_choice(Words::new(question)))
            && !self.asks("next|else")
    }

    fn is_waiting(&self) -> bool {
        let is_held_up = |sentence: &&str| {
            let words = Words::new(sentence);
            let mut subject = words.iter().take_while(|word| !is_among(word, "waiting|blocked"));
            words.has(HELD_UP)
                && (words.has("you|your|we are|approval|review|ci")
                    || !subject.any(|word| is_among(word, OF_SOMETHING_ELSE)))
        };
        let will_go_on =
            self.closing.following("once youve").is_some_and(|rest| rest.has("i|ill|me|we|well"));
        self.closing.without(OFFERS).has(WAITING)
            || will_go_on
            || self.sentences.iter().rev().take(3).any(is_held_up)
    }

    fn asks(&self, phrases: &str) -> bool {
        self.questions.iter().any(|question| Words::new(question).has(phrases))
    }

    /// An answer to a mere question may well describe work that remains.
    fn remaining_work(&self) -> Option<&'a str> {
        let says_so = |sentence: &&str| {
            let words = Words::new(sentence);
            let not_yet =
                words.has("i havent|but havent") && words.has("yet") && !words.has(WRAPPING_UP);
            words.is(REMAINING_HEADINGS)
                || ((words.has(REMAINING) || not_yet) && !words.has(NOT_REMAINING))
        };
        self.sentences
            .iter()
            .copied()
            .rev()
            .take(8)
            .find(says_so)
            .filter(|_| self.turn.delivered || self.wants_change())
    }

    /// Older hosts do not say that a tool call was to follow.
    fn announces_a_step(&self) -> bool {
        self.sentences.last().is_some_and(|last| {
            let words = Words::new(last);
            words.opens_with(ANNOUNCING) && !words.has("know|if|when|once|summarize|summarise")
        })
    }

    /// Beside a question, a statement is background and asks for nothing.
    fn wants_change(&self) -> bool {
        let sentences: Vec<&str> =
            text::prose_lines(&self.turn.request).flat_map(text::sentences).collect();
        let asks = sentences.iter().any(|sentence| text::is_question(sentence));
        let is_request = |sentence: &&str| {
            let words = Words::new(sentence).skipping(LEAD_INS);
            let is_plain = !text::is_question(sentence) && (!asks || request::is_order(sentence));
            (is_plain || words.has(POLITE_REQUEST))
                && !words.skipping(POLITE_REQUEST).opens_with(INQUIRY)
        };
        sentences.iter().any(is_request)
            && !Words::new(&self.turn.request).has(OPINION)
            && !request::is_foreign_aside(&self.turn.request)
    }

    fn left(&self) -> Option<String> {
        let tasks: Vec<&str> = self.state.open_tasks().map(|task| &*task.subject).collect();
        let call = self.state.unfinished_call().filter(|_| self.turn.phase != Phase::Answered);
        Some(match (call, failed_check(self.state)) {
            _ if !tasks.is_empty()
                && (self.turn.touched_tasks || self.turn.phase != Phase::Answered) =>
            {
                tasks.join("; ")
            }
            (Some(Action::Ask { question, .. }), _) => format!("answer: {question}"),
            (Some(Action::ProposePlan), _) => "approve the plan, or change it".into(),
            (_, Some(command)) => format!("make `{command}` pass"),
            (Some(Action::Run { command }), _) => {
                format!("it stopped at `{}`", command.line(MAX_LEFT / 2))
            }
            (Some(Action::Edit { paths }), _) => {
                format!("it stopped at an edit of {}", paths.join(", "))
            }
            _ if self.turn.phase != Phase::Answered => Some(&self.turn.request)
                .filter(|request| !request.is_empty())
                .map(|request| format!("answer the request: {request}"))?,
            _ => match (&self.turn.recap, self.remaining_work()) {
                (Some(recap), _) => recap.to_string(),
                (_, Some(heading)) if Words::new(heading).is(REMAINING_HEADINGS) => {
                    self.turn.answer.rsplit(heading).next()?.trim().into()
                }
                (_, Some(sentence)) => sentence.into(),
                _ if !self.questions.is_empty() => format!("answer: {}", self.questions.join(" ")),
                _ => (*self.sentences.last()?).into(),
            },
        })
    }
}

fn failed_check(state: &TranscriptState) -> Option<&Redacted> {
    let turn = &state.turn;
    if turn.ran_check {
        return state.check.as_ref()?.failed().or(turn.failing_tests.as_ref());
    }
    // A question or a commit mends nothing. A busy turn may have, out of sight.
    if turn.calls <= MAX_IDLE_CALLS { turn.earlier_failure.as_ref() } else { None }
}

/// The check that the newest turn leaves failing, unless the agent excused it.
pub fn standing_failure(state: &TranscriptState) -> Option<Redacted> {
    let check = failed_check(state)?;
    if Evidence::new(state).has_unexcused_failure() { Some(check.clone()) } else { None }
}

/// None if nothing has happened yet.
pub fn judge(state: &TranscriptState) -> Option<Verdict> {
    if state.turn.phase == Phase::Unstarted {
        return None;
    }
    let evidence = Evidence::new(state);
    let rule = RULES.iter().find(|rule| (rule.fits)(&evidence))?;
    let reason = match rule.outcome {
        Outcome::Error if !state.turn.answer.is_empty() => {
            format!("{}: {}", rule.reason, state.turn.answer)
        }
        _ => rule.reason.into(),
    };
    let left = if rule.outcome == Outcome::Completed { None } else { evidence.left() };
    Some(Verdict {
        outcome: rule.outcome,
        reason: Redacted::assembled(reason),
        left: left.map(|left| Redacted::assembled(left).line(MAX_LEFT)),
    })
}
