//! What one prompt asks for, and whether that can be understood without the conversation.

use crate::text::phrases::{Words, is_among};
use crate::text::redact::Redacted;
use crate::text::typed::{self, LEAD_INS};
use crate::text::{self, is_unspaced};

const MAX_READ_CHARS: usize = 3000;
const MAX_SENTENCES: usize = 12;

const POLITE: &str = "can you|could you|would you|will you|can we|could we|can u|lets|let us|we need to|we have to|\
    i need you to|i want you to|id like you to|i would like you to|id like to|i would like to|i want to|i need to|\
    id like your help with|would you mind|go ahead and";

const VERBS: &str = "add|adjust|allow|analyse|analyze|audit|build|bump|change|clean|configure|convert|create|debug|delete|deploy|\
    design|disable|document|draft|draw|drop|enable|explain|extend|extract|find|finish|fix|generate|handle|implement|improve|\
    install|integrate|investigate|make|migrate|move|optimise|optimize|port|prepare|profile|rebase|refactor|release|remove|rename|\
    replace|research|resolve|restructure|revert|review|rewrite|set|simplify|speed|split|summarise|summarize|support|switch|\
    translate|update|upgrade|wire|write";

/// Words that steer work without naming it.
const STEERING: &str = "a|about|again|ahead|all|alright|also|an|and|any|anything|are|as|at|be|both|branch|but|can|carry|change|changes|\
    check|commit|commits|continue|cool|could|create|did|do|does|doesnt|done|dont|draft|everything|excellent|finish|first|fix|for|go|good|\
    great|have|hello|hey|hi|hmm|how|i|id|if|ill|im|in|is|it|its|just|keep|left|let|lets|lgtm|like|look|looks|make|me|merge|mind|more|my|never|enough|fair|\
    next|nice|no|nope|not|now|of|off|oh|ok|okay|on|one|open|option|or|perfect|pick|please|pr|proceed|push|rest|resume|retry|right|\
    run|second|ship|should|so|some|sorry|sounds|still|stop|sure|take|thank|thanks|that|thats|the|them|then|there|these|think|this|those|to|too|try|up|us|\
    wait|was|we|well|what|whats|where|why|with|work|works|would|yeah|yep|yes|you|your|going|morning|afternoon|evening|\
    si|sí|oui|ja|да|sim|vale|merci|danke|gracias|bitte|weiter|好|好的|是|继续|はい|네";

/// Words that lean on what was said before.
const BACK_REFERENCES: &str = "also|too|as well|again|still|instead|above|same|those|these|them|then|else|another|the new|the changes|\
    the issue|the problem|that one";
const PRONOUNS: &str = "it|its|that|thats|this|they|there";
const CONTINUATIONS: &str = "but|and|also|no|nope|wait|hmm|oh|ah|yes|yeah|yep|sure|because|or|so|\
    from now on|going forward|always|never|remember";
const INQUIRIES: &str = "tell|explain|show|describe|summarise|summarize|remind|list|what|whats|why|how|where|when|status";
/// The routine that follows any change. A prompt that names nothing else is a step of the task
/// before it.
const CHORES: &str = "add|write|update|test|tests|pass|passes|failing|lint|linter|errors|warnings|type|types|build|ci|format|\
    formatting|changelog|message|description|descriptive|docs|origin|main|master|remote|pull|request|green";
/// Found anywhere in a text, since not every script has spaces.
const FOREIGN_THANKS: &[&str] = &[
    "danke",
    "vielen dank",
    "gracias",
    "merci,",
    "merci beaucoup",
    "obrigad",
    "grazie",
    "спасибо",
    "谢谢",
    "ありがとう",
    "감사",
];
const FAREWELLS: &str = "thanks|thank you|thx|cheers|bye|goodbye|good night|tomorrow|later|see you";
/// What else a farewell may hold and still say nothing of the work.
const SMALL_TALK: &str = "thanks|thank|you|thx|cheers|mate|bye|goodbye|good|night|tomorrow|see|ok|okay|for|now|today|i|ill|we|well|\
    will|lets|look|at|it|this|that|thats|is|all|pick|up|continue|later|stop|here|and|so|much|great|perfect|works|have|need|to|go|a|meeting";
const MAX_FAREWELL: usize = 80;
/// Where its words are unknown, only its length shows that a prompt holds no new task.
const MAX_FOREIGN_ASIDE: usize = 12;

pub struct ParsedPrompt {
    /// Reads as a task.
    pub text: String,
    /// How many of its words name something.
    pub substance: usize,
    /// It opens with a verb that asks for work.
    pub is_order: bool,
    pub is_pasted: bool,
    pub refers_back: bool,
}

impl ParsedPrompt {
    /// None for a prompt that only steers, such as "yes" or "commit it".
    pub fn of(prompt: &Redacted, max_chars: usize) -> Option<Self> {
        let prompt = text::cut(prompt, MAX_READ_CHARS);
        let prompt = without_agent_prefix(&prompt);
        if let Some(heading) = plan_heading(prompt) {
            let text = text::line(heading, max_chars);
            return Some(Self {
                text,
                substance: usize::MAX,
                is_order: true,
                is_pasted: false,
                refers_back: false,
            });
        }
        let own: Vec<&str> =
            typed::own_lines(prompt).into_iter().flat_map(text::sentences).collect();
        let sentences = telling_sentences(prompt, &own);
        // People often give the background first, and what they want after it.
        let order = sentences.iter().position(|sentence| {
            own.contains(sentence) && is_order(sentence) && substance(sentence) >= 4
        });
        let background: usize = sentences
            .iter()
            .take(order.unwrap_or(0))
            .map(|sentence| sentence.chars().count())
            .sum();
        let start = if background > max_chars / 2 { order? } else { 0 };
        let chosen = &sentences[start..];
        if chosen.is_empty() {
            return None;
        }
        let opening = typed::without_opening(chosen[0], &[LEAD_INS, POLITE]);
        let text = text::line(&as_task(chosen, opening), max_chars);
        if substance(&text) == 0 {
            return None;
        }
        let words = Words::new(opening);
        Some(Self {
            substance: substance(&text),
            is_order: is_order(chosen[0]) || order.is_some(),
            is_pasted: own.is_empty(),
            refers_back: Words::new(chosen[0]).has(BACK_REFERENCES)
                || words.iter().take(4).any(|word| is_among(word, PRONOUNS))
                || Words::new(prompt).opens_with(CONTINUATIONS)
                || is_chore(&text)
                || is_foreign_aside(&text),
            text,
        })
    }
}

fn without_agent_prefix(prompt: &str) -> &str {
    if let Some(rest) = prompt.strip_prefix(super::entry::AGENT_PREFIX)
        && let Some((_, message)) = rest.split_once(']')
    {
        return message;
    }
    prompt
}

/// The sentences that name something. `own` are those that the person did not paste.
fn telling_sentences<'a>(prompt: &'a str, own: &[&'a str]) -> Vec<&'a str> {
    // Pasted text gets a say only where the person's own words say little.
    let says_enough = own.iter().map(|sentence| substance(sentence)).sum::<usize>() >= 6
        && !own.last().is_some_and(|last| last.ends_with(':'));
    let mut sentences = Vec::new();
    if says_enough {
        sentences.extend(own);
    } else {
        for line in prompt.lines() {
            if !line.trim_start().starts_with("```") {
                sentences.extend(text::sentences(line));
            }
        }
    }
    sentences.retain(|sentence| substance(sentence) > 0);
    sentences.truncate(MAX_SENTENCES);
    // Or they paste an error, and say below it what they want.
    if own.is_empty() && sentences.last().is_some_and(|last| is_order(last) && substance(last) >= 2)
    {
        sentences.rotate_right(1);
    }
    sentences
}

/// Joins the sentences. The first gives way to `opening`, which is it without its lead-in.
fn as_task(chosen: &[&str], opening: &str) -> String {
    let was_polite = Words::new(&chosen[0][..chosen[0].len() - opening.len()]).has(POLITE);
    let first = if was_polite { opening.trim_end_matches(['?', ' ']) } else { opening };
    let mut text =
        if opening.len() < chosen[0].len() { typed::capitalized(first) } else { first.to_owned() };
    for sentence in &chosen[1..] {
        text.push_str(if text.ends_with(char::is_alphanumeric) { ". " } else { " " });
        text.push_str(sentence);
    }
    text
}

/// A plan or a ticket, sent whole, is named by its first heading.
fn plan_heading(prompt: &str) -> Option<&str> {
    let mut lines = prompt.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines.next()?;
    let heading =
        if first.ends_with("plan:") { lines.next()? } else { first }.strip_prefix("# ")?;
    let heading = heading.strip_prefix("Plan:").unwrap_or(heading).trim();
    if substance(heading) > 0 { Some(heading) } else { None }
}

pub fn is_order(sentence: &str) -> bool {
    Words::new(typed::without_opening(sentence, &[LEAD_INS])).opens_with(POLITE)
        || Words::new(typed::without_opening(sentence, &[LEAD_INS, "we should"])).opens_with(VERBS)
}

/// Whether it asks about work, however politely, and not for it.
pub fn is_inquiry(prompt: &str) -> bool {
    Words::new(typed::without_opening(prompt, &[LEAD_INS, POLITE])).opens_with(INQUIRIES)
}

pub fn is_farewell(prompt: &str) -> bool {
    if prompt.len() > MAX_FAREWELL || text::is_question(prompt) {
        return false;
    }
    let words = Words::new(prompt);
    let goes_on = words.has("continue|go") && !words.has("tomorrow|later");
    !goes_on && words.has(FAREWELLS) && words.iter().all(|word| is_among(word, SMALL_TALK))
}

/// Whether it closes a session's work, or only commits it.
pub fn is_parting(prompt: &Redacted) -> bool {
    is_farewell(prompt) || (Words::new(prompt).has("commit|push") && substance(prompt) == 0)
}

fn is_chore(text: &str) -> bool {
    Words::new(text).iter().all(|word| is_among(word, STEERING) || is_among(word, CHORES))
}

/// A short word of thanks or an order to commit, in another language.
pub fn is_foreign_aside(text: &str) -> bool {
    let lower = text.to_lowercase();
    (FOREIGN_THANKS.iter().any(|thanks| lower.contains(thanks))
        || (Words::new(text).has("commit")
            && text.contains(|c: char| c.is_alphabetic() && !c.is_ascii())))
        && substance(text) <= MAX_FOREIGN_ASIDE
}

fn substance(text: &str) -> usize {
    Words::new(text).iter().filter(|word| !is_among(word, STEERING)).map(word_weight).sum()
}

/// In a script without spaces, two characters count as a word.
fn word_weight(word: &str) -> usize {
    match word.chars().filter(|c| is_unspaced(*c)).count() {
        0 => usize::from(word.chars().nth(1).is_some()),
        characters => characters.div_ceil(2),
    }
}
