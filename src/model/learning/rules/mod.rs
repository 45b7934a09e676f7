//! Finds what a person may have meant to last, in their own words. A false lesson misleads every
//! later session, so only a standing rule that can be understood alone is put to use. All else
//! that is found is a suggestion.

mod alone;
mod forms;
mod sentence;
mod table;

use super::Kind;
use crate::text::{self, typed};
use sentence::{Sentence, Setting};

const MAX_READ_BYTES: usize = 4000;
const MAX_LESSONS: usize = 5;
/// A longer message is mostly a specification, whose "always" and "never" hold for one task.
const MAX_REMARK_BYTES: usize = 1200;

#[derive(Debug, PartialEq)]
pub struct Finding {
    pub kind: Kind,
    pub content: String,
    /// It is a standing rule that can be understood alone.
    pub in_use: bool,
}

/// The lessons in a message that a person typed. `with_refusal`: it answers a refused tool call.
pub fn find(message: &str, with_refusal: bool) -> Vec<Finding> {
    let is_long = text::prose_lines(message).map(str::len).sum::<usize>() > MAX_REMARK_BYTES;
    let mut found = Vec::new();
    let sure = typed::own_lines(typed::surely_own(message), MAX_READ_BYTES);
    for line in typed::own_lines(message, MAX_READ_BYTES) {
        if line.ends_with(':') {
            continue;
        }
        let is_numbered = text::is_list_item(line) && line.starts_with(char::is_numeric);
        let within_a_task = is_numbered || is_long;
        for finding in find_in_line(line, Setting { objects: with_refusal, within_a_task }) {
            found.push(Finding { in_use: finding.in_use && sure.contains(&line), ..finding });
        }
    }
    // A command's arguments are about that run of it.
    if message.starts_with(['/', '$']) {
        found.iter_mut().for_each(|finding| finding.in_use = false);
    }
    found.truncate(MAX_LESSONS);
    found
}

/// Whether a learning that the rules of any release made would be put to use today.
pub fn would_be_in_use(kind: Kind, content: &str) -> bool {
    // The "no" that opened a correction is not stored with it.
    let said = content.split(" (instead of `").next().unwrap_or(content);
    matches!(&find(said, kind == Kind::Correction)[..], [only] if only.in_use && only.content == said)
}

/// Whether a message turns down what was said before it.
pub fn opens_with_no(message: &str) -> bool {
    let first_line = message.trim_start().lines().next().unwrap_or_default();
    text::sentences(first_line).first().is_some_and(|first| {
        let setting = Setting { objects: false, within_a_task: false };
        sentence::says_no(first) || Sentence::new(first, setting).setting.objects
    })
}

fn find_in_line(line: &str, setting: Setting) -> Vec<Finding> {
    let written = text::sentences(line);
    let mut sentences = Vec::new();
    for (index, text) in written.iter().enumerate() {
        let objects = setting.objects || (index == 1 && sentence::says_no(written[0]));
        sentences.push(Sentence::new(text, Setting { objects, ..setting }));
    }
    let mut found = Vec::new();
    let mut numbered = sentences.iter().enumerate().peekable();
    while let Some((index, sentence)) = numbered.next() {
        let Some(mut finding) = table::judge(sentence) else { continue };
        if !alone::names_something(sentence) {
            // "Never do that" needs the sentence before it, and is nothing without one.
            match sentences[..index].last() {
                Some(before) if alone::names_something(before) => {
                    let before = typed::capitalized(before.text);
                    finding.content = format!("{before} {}", sentence.text);
                }
                _ => continue,
            }
        }
        if let Some((_, remedy)) = numbered.next_if(|(_, next)| is_remedy(sentence, next)) {
            finding.content = format!("{} {}", finding.content, remedy.text);
        }
        found.push(finding);
    }
    found
}

/// "Don't use npm. Use pnpm." is one lesson.
fn is_remedy(ban: &Sentence, next: &Sentence) -> bool {
    ban.words.has("dont|do not|never|stop")
        && next.words.opens_with("use")
        && !next.is_doubtful()
        && alone::can_stand(next)
}
