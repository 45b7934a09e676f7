//! What one prompt asks for, and whether that can be understood without the conversation.

use super::entry::{AGENT_PREFIX, BRIEF_MARK};
use crate::text::phrases::{Words, is_among};
use crate::text::redact::Redacted;
use crate::text::typed::{self, LEAD_INS};
use crate::text::{self, is_unspaced, tags};

const MAX_READ_CHARS: usize = 3000;
const MAX_SENTENCES: usize = 12;
const MAX_FAREWELL_BYTES: usize = 80;
/// How many words must name something for a sentence to say what is wanted.
const TELLING_WORDS: usize = 4;
/// With fewer of the person's own, the text that they pasted has a say in the title.
const ENOUGH_OWN_WORDS: usize = 6;

const POLITE: &str = "can you|could you|would you|can we|lets|we need to|i need you to|\
    i want you to|id like to|i would like to|i want to|go ahead and";
const VERBS: &str = "add|analyze|build|change|clean|configure|convert|create|debug|delete|deploy|\
    design|document|explain|find|finish|fix|generate|handle|implement|improve|install|investigate|\
    make|migrate|move|refactor|remove|rename|replace|research|review|rewrite|set|translate|update|\
    upgrade|write";
/// Words that steer work without naming it.
const STEERING: &str = "a|about|again|ahead|all|also|an|and|any|are|as|at|be|both|branch|but|can|\
    carry|change|changes|check|commit|continue|could|create|did|do|does|done|dont|everything|\
    finish|first|fix|for|go|going|good|great|have|hello|hey|hi|how|i|if|ill|im|in|is|it|its|just|\
    keep|left|let|lets|lgtm|like|look|looks|make|me|merge|more|my|next|nice|no|not|now|of|off|ok|\
    okay|on|one|open|option|or|perfect|pick|please|pr|proceed|push|rest|resume|retry|right|run|\
    should|so|some|sounds|still|stop|sure|take|thank|thanks|that|thats|the|them|then|there|these|\
    think|this|those|to|too|try|up|wait|was|we|what|whats|where|why|with|work|works|would|yeah|\
    yep|yes|you|your";
/// Words that lean on what was said before.
const BACK_REFERENCES: &str = "also|too|as well|again|still|instead|above|same|those|these|them|\
    then|the new|the changes|the issue";
const PRONOUNS: &str = "it|its|that|thats|this|they|there";
const CONTINUATIONS: &str = "but|and|also|no|wait|yes|yeah|or|so|from now on|always|never";
/// Git's words, which are the same in every language.
const DELIVERY: &str = "commit|push|pr";
const FAREWELLS: &str = "thanks|thank you|bye|tomorrow|later";
/// What else a farewell may hold and still say nothing of the work.
const SMALL_TALK: &str = "thanks|thank|you|bye|tomorrow|later|ok|okay|for|now|today|i|ill|we|will|\
    lets|look|at|it|this|thats|all|pick|up|continue|stop|here|great|perfect";

pub struct ParsedPrompt {
    /// Reads as a task.
    pub text: String,
    /// How many of its words name something.
    pub substance: usize,
    /// It opens with a verb that asks for work, or with a slash command.
    pub is_order: bool,
    /// None of it is in the person's own words.
    pub is_pasted: bool,
    /// It opens with an item of a list.
    pub is_list: bool,
    pub refers_back: bool,
}

impl ParsedPrompt {
    /// None for a prompt that names no work, such as "yes", "commit it" or a thread's brief.
    pub fn of(prompt: &Redacted, max_chars: usize) -> Option<Self> {
        if prompt.starts_with(BRIEF_MARK) {
            return None;
        }
        let prompt = without_agent_prefix(prompt);
        let (blocks, rest) = tags::leading_blocks(prompt);
        // An app puts its own text in tags before the person's. Alone, it is all there is to go by.
        if let Some(block) = blocks.last()
            && rest.is_empty()
        {
            return Some(Self { is_pasted: true, ..Self::of_text(block.content, max_chars)? });
        }
        Self::of_text(text::only_block(rest).unwrap_or(rest), max_chars).map(|request| Self {
            // A paste with no word beside it is a task only if it reads as one.
            is_pasted: request.is_pasted || (text::only_block(rest).is_some() && !request.is_order),
            ..request
        })
    }

    fn of_text(whole: &str, max_chars: usize) -> Option<Self> {
        let document = below_plan_lead(whole);
        if let Some(heading) = title_heading(document) {
            return Some(Self::of_plan(heading, max_chars));
        }
        let body = without_headings(document);
        let whole = body.as_deref().unwrap_or(whole);
        let prompt = &*text::cut(whole, MAX_READ_CHARS);
        let lines = typed::own_lines(whole, MAX_READ_CHARS);
        let mut own: Vec<&str> = lines.into_iter().flat_map(text::sentences).collect();
        let mut sentences = telling_sentences(prompt, &own);
        if let Some(below) = request_below_a_paste(whole, &own) {
            own = text::sentences(below);
            if substance(below) > 0 {
                sentences.retain(|sentence| !own.contains(sentence));
                sentences.splice(0..0, own.iter().copied());
            }
        }
        let order = sentences.iter().position(|sentence| {
            own.contains(sentence) && is_order(sentence) && substance(sentence) >= TELLING_WORDS
        });
        let chosen = without_long_background(&sentences, order.unwrap_or(0), max_chars / 2);
        let first = *chosen.first()?;
        let opening = typed::without_lead_ins(first, &[POLITE]);
        let text = text::line(&as_task(chosen, opening), max_chars);
        if substance(&text) == 0 {
            return None;
        }
        Some(Self {
            substance: substance(&text),
            is_order: is_order(first) || order.is_some() || is_slash_command(first),
            is_pasted: own.iter().all(|sentence| substance(sentence) == 0),
            is_list: text::is_list_item(prompt),
            refers_back: Words::new(first).has(BACK_REFERENCES)
                || Words::new(opening).iter().take(4).any(|word| is_among(word, PRONOUNS))
                || Words::new(prompt).opens_with(CONTINUATIONS),
            text,
        })
    }

    fn of_plan(heading: &str, max_chars: usize) -> Self {
        Self {
            text: text::line(heading, max_chars),
            substance: usize::MAX,
            is_order: true,
            is_pasted: false,
            is_list: false,
            refers_back: false,
        }
    }

    /// Whether it says enough to name a session's subject.
    pub fn is_substantial(&self) -> bool {
        !self.is_vague()
            && (self.substance > TELLING_WORDS || (self.is_order && self.substance > 2))
    }

    /// Whether it only points at its subject, with a command, a path or an address.
    pub fn is_vague(&self) -> bool {
        let (pointers, words): (Vec<&str>, Vec<&str>) =
            self.text.split(' ').partition(|word| word.contains('/') || word.starts_with('@'));
        !pointers.is_empty() && substance(&words.join(" ")) < 2
    }
}

fn without_agent_prefix(prompt: &str) -> &str {
    if let Some(rest) = prompt.strip_prefix(AGENT_PREFIX)
        && let Some((_, message)) = rest.split_once(']')
    {
        return message;
    }
    prompt
}

/// The sentences that name something. `own` are those that the person did not paste.
fn telling_sentences<'a>(prompt: &'a str, own: &[&'a str]) -> Vec<&'a str> {
    let own_words: usize = own.iter().copied().map(substance).sum();
    let announces_a_paste = own.last().is_some_and(|last| last.ends_with(':'));
    let mut sentences = own.to_vec();
    if own_words < ENOUGH_OWN_WORDS || announces_a_paste {
        for line in prompt.lines() {
            if !line.trim_start().starts_with("```") {
                let mut pasted = text::sentences(line);
                // The person's own words may end at a colon within the line.
                sentences.retain(|typed| {
                    !pasted.iter().any(|whole| {
                        whole != typed && whole.starts_with(typed) && typed.ends_with(':')
                    })
                });
                pasted.retain(|sentence| !own.contains(sentence));
                sentences.extend(pasted);
            }
        }
    }
    sentences.retain(|sentence| substance(sentence) > 0);
    sentences.truncate(MAX_SENTENCES);
    sentences
}

/// People paste a terminal's output, and say in the last line what they want. `own` are the
/// sentences above the paste.
fn request_below_a_paste<'a>(prompt: &'a str, own: &[&str]) -> Option<&'a str> {
    let (above, last) = prompt.trim_end().rsplit_once('\n')?;
    let is_code = last.trim_start().starts_with("```");
    if is_code || typed::looks_pasted(last) || own.iter().copied().any(asks_for_something) {
        return None;
    }
    if !above.lines().any(typed::looks_pasted) && !above.starts_with("```") {
        return None;
    }
    // In another language, only the gap above it shows that the line is not part of the paste.
    let is_set_off = own.is_empty() && (above.ends_with('\n') || above.ends_with("```"));
    let asks = text::sentences(last).into_iter().any(asks_for_something);
    if asks || is_set_off { Some(last.trim()) } else { None }
}

fn is_slash_command(text: &str) -> bool {
    let word = text.split(' ').next().unwrap_or_default();
    word.strip_prefix('/').is_some_and(|name| !name.contains(['/', '.']))
}

fn asks_for_something(sentence: &str) -> bool {
    is_order(sentence) || text::is_question(sentence)
}

/// People often give the background first, and what they want after it, at `order`.
fn without_long_background<'a>(
    sentences: &'a [&'a str],
    order: usize,
    max_chars: usize,
) -> &'a [&'a str] {
    let (background, rest) = sentences.split_at(order);
    let length: usize = background.iter().map(|sentence| sentence.chars().count()).sum();
    match rest.first() {
        Some(order) if length > max_chars && !Words::new(order).has(BACK_REFERENCES) => rest,
        _ => sentences,
    }
}

/// Joins the sentences. The first gives way to `opening`, which is it without its lead-in.
fn as_task(chosen: &[&str], opening: &str) -> String {
    let lead_in = &chosen[0][..chosen[0].len() - opening.len()];
    let mut text = if lead_in.is_empty() {
        opening.to_owned()
    } else if Words::new(lead_in).has(POLITE) {
        typed::capitalized(opening.trim_end_matches(['?', ' ']))
    } else {
        typed::capitalized(opening)
    };
    for sentence in &chosen[1..] {
        text.push_str(if text.ends_with(char::is_alphanumeric) { ". " } else { " " });
        text.push_str(sentence);
    }
    text
}

/// The heading that a plan opens with.
pub fn plan_heading(prompt: &str) -> Option<&str> {
    let heading = below_plan_lead(prompt).lines().next()?.strip_prefix("# ")?;
    let heading = heading.strip_prefix("Plan:").unwrap_or(heading).trim();
    if substance(heading) > 0 { Some(heading) } else { None }
}

fn below_plan_lead(prompt: &str) -> &str {
    match prompt.trim().split_once('\n') {
        Some((lead, plan)) if lead.trim().to_lowercase().ends_with("plan:") => plan.trim(),
        _ => prompt.trim(),
    }
}

/// A plan or a ticket, sent whole, is named by its first heading, unless that only labels a section.
fn title_heading(document: &str) -> Option<&str> {
    let heading = plan_heading(document)?;
    let mut below = text::prose_lines(document).skip(1).filter(|line| !line.trim().is_empty());
    let has_own_text = below.next().is_some_and(|line| !is_heading(line));
    let is_short = substance(heading) <= 2 && heading.split(' ').count() <= 2;
    let is_label = has_own_text && is_short && !document.starts_with("# Plan:");
    if is_label { None } else { Some(heading) }
}

/// The text of a document that opens with a heading. Only the headings that say something stay.
fn without_headings(document: &str) -> Option<String> {
    if !is_heading(document) {
        return None;
    }
    let mut lines = Vec::new();
    for line in document.lines() {
        if !is_heading(line) {
            lines.push(line);
        } else if substance(line) > 2 {
            lines.push(line.trim_start_matches(['#', ' ']));
        }
    }
    Some(lines.join("\n").trim().to_owned()).filter(|body| !body.is_empty())
}

fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

pub fn is_order(sentence: &str) -> bool {
    Words::new(typed::without_opening(sentence, &[LEAD_INS])).opens_with(POLITE)
        || Words::new(typed::without_opening(sentence, &[LEAD_INS, "we should"])).opens_with(VERBS)
}

pub fn is_farewell(prompt: &str) -> bool {
    if prompt.len() > MAX_FAREWELL_BYTES || text::is_question(prompt) {
        return false;
    }
    let words = Words::new(prompt);
    let goes_on = words.has("continue") && !words.has("tomorrow|later");
    !goes_on && words.has(FAREWELLS) && words.iter().all(|word| is_among(word, SMALL_TALK))
}

/// Whether it closes a session's work, or only commits it.
pub fn is_parting(prompt: &Redacted) -> bool {
    is_farewell(prompt) || only_asks_to_deliver(prompt)
}

pub fn only_asks_to_deliver(prompt: &str) -> bool {
    Words::new(prompt).has(DELIVERY) && substance(prompt) == 0
}

/// Whether a commit's subject can be a title, as "WIP" and `$MESSAGE` cannot.
pub fn names_work(subject: &str) -> bool {
    !subject.trim_start_matches('"').starts_with('$') && substance(subject) >= 2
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
