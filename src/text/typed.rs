//! Tells what a person wrote in a message from what they pasted into it.

use super::phrases::{Words, is_among};

/// Words that open a sentence without adding to it.
pub const LEAD_INS: &str = "ok|okay|alright|all right|right|so|and|but|also|now|then|well|hey|hi|hello|claude|hmm|oh|ah|uh|yes|\
    yeah|yep|sure|no|nope|actually|btw|please|wait|cool|good|great|nice|perfect|fine|thanks|thank you|sorry|again|next|first|\
    new feature|finally|by the way|one more thing|fyi|note|important";

/// Words that announce someone else's text.
const ANNOUNCERS: &str = "says|said|wrote|reads|feedback|review|reviewer|comment|comments|error|errors|output|log|logs|got|getting|\
    get this|this|following|below|message|docs|readme|from|paste|pasted|example|like|check|look|translate";

/// Phrases that say where a rule holds, and point at no text.
const HERE: &str = "this repo|this project|this codebase|from now on|going forward";
const MAX_POINTING_WORDS: usize = 10;
const MAX_COLONS: usize = 8;

/// The text after its lead-ins, and after `more` openings. "No, mocks are fine" opens with a
/// lead-in. In "no mocks" and "next time", the word is part of what is said.
pub fn without_lead_ins<'a>(written: &'a str, more: &[&str]) -> &'a str {
    const ALSO_PLAIN_WORDS: &str = "no|next|first|wait|good|right|important|note|claude";
    const OPENINGS: &str = "i|id|we|you|its|the|that|use|dont|do|always|never|lets";
    let rest = without_opening(written, &[&[LEAD_INS], more].concat());
    let dropped = written[..written.len() - rest.len()].trim_end();
    let last = dropped.rsplit(char::is_whitespace).next().unwrap_or_default();
    let word = last.trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    if is_among(&word, ALSO_PLAIN_WORDS) && !Words::new(rest).opens_with(OPENINGS) {
        return &written[dropped.len() - last.len()..];
    }
    rest
}

/// The lines before anything pasted, up to about `max_bytes`. Code blocks and quotations are
/// stepped over.
pub fn own_lines(message: &str, max_bytes: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut room = max_bytes;
    let mut all =
        super::marked_lines(message).filter(|(line, _)| !line.trim().is_empty()).peekable();
    while let Some((line, is_prose)) = all.next() {
        if !is_prose {
            continue;
        }
        let line = whole_sentences(line, room);
        if line.is_empty() || looks_pasted(line) {
            break;
        }
        room -= line.len();
        let Some(colon) = announcing_colon(line) else {
            lines.push(line.trim());
            continue;
        };
        lines.push(line[..=colon].trim());
        // Only a fence shows where the announced text ends.
        let is_fenced = all.peek().is_some_and(|(next, _)| next.starts_with("```"));
        if !is_fenced || !line[colon + 1..].trim().is_empty() {
            break;
        }
    }
    lines
}

/// The message up to where a paste may begin that nothing marks: below a line that ends in a colon
/// or asks about a text, or after "here is …:".
pub fn surely_own(message: &str) -> &str {
    let mut all =
        super::marked_lines(message).filter(|(line, _)| !line.trim().is_empty()).peekable();
    while let Some((line, is_prose)) = all.next() {
        if !is_prose {
            continue;
        }
        let start = line.as_ptr().addr() - message.as_ptr().addr();
        let presents = |(colon, _): &(usize, &str)| {
            let clause = last_sentence(&line[..*colon]);
            Words::new(clause).skipping(LEAD_INS).opens_with("here|heres|this is")
                && !heads_own_words(clause)
        };
        if let Some((colon, _)) =
            line.trim_end().match_indices(": ").take(MAX_COLONS).find(presents)
        {
            return &message[..=start + colon];
        }
        // A fence or a quotation mark shows what is meant, and where it ends.
        if all.peek().is_some_and(|(_, is_prose)| *is_prose) && points_below(line) {
            return &message[..start + line.len()];
        }
    }
    message
}

fn last_sentence(text: &str) -> &str {
    super::sentences(text).pop().unwrap_or_default()
}

fn points_below(line: &str) -> bool {
    let last = last_sentence(line);
    let words = Words::new(last).without(HERE).skipping(LEAD_INS).skipping("can you|could you");
    let is_short = words.iter().count() <= MAX_POINTING_WORDS;
    let points = words.opens_with("here|heres|summarize|summarise|translate|proofread")
        || (is_short
            && words.has("this|these|following|below")
            && !words.opens_with("this|these")
            && !super::is_list_item(line));
    (points || line.trim_end().ends_with([':', '：'])) && !heads_own_words(last)
}

/// "Remember this" and "two rules" say that rules or remarks follow, and name no source for them.
fn heads_own_words(clause: &str) -> bool {
    const KEEPING: &str = "remember|follow|mind|rule|rules|conventions|preferences|thing|things";
    const AROUND: &str = "the|a|this|these|that|following|below|my|our|here|heres|is|are|to|in|for|keep|always|one|two|three|few|some|more";
    let words = Words::new(clause).without(HERE).skipping(LEAD_INS);
    let is_plain = words.iter().all(|word| is_among(word, KEEPING) || is_among(word, AROUND));
    is_plain && (words.has(KEEPING) || words.iter().all(|word| is_among(word, "in|for|always")))
}

/// As much of the line as fits. Half a sentence may say something else than the whole.
fn whole_sentences(line: &str, max_bytes: usize) -> &str {
    if line.len() <= max_bytes {
        return line;
    }
    let head = &line[..line.floor_char_boundary(max_bytes)];
    head.rfind(". ")
        .or(head.rfind('。'))
        .map_or("", |end| &line[..line.ceil_char_boundary(end + 1)])
}

/// Where the line has a colon that someone else's text follows.
fn announcing_colon(line: &str) -> Option<usize> {
    for (at, _) in line.match_indices(':') {
        if line[at + 1..].starts_with(|c: char| !c.is_whitespace()) {
            continue;
        }
        let clause = last_sentence(&line[..at]);
        let words = Words::new(clause).without(HERE);
        if words.has(ANNOUNCERS) && !heads_own_words(clause) {
            return Some(at);
        }
    }
    None
}

/// A line of a terminal, a log, a diff, code or a formatted document.
pub fn looks_pasted(line: &str) -> bool {
    const OPENINGS: &[&str] = &[
        "$ ", "❯", "➜", "% ", "#", "{", "}", "<", "|", "//", "/*", "@@", "+", "\"\"\"", "    ",
        "\t", "**",
    ];
    const LABELS: &str = "error|warning|warn|fatal|traceback|panic|exception|hint|remote|npm err|npm warn|info|debug|fail|failed";
    let trimmed = line.trim();
    let label = match trimmed.split_once([':', '!', '[', '(']) {
        Some((label, _)) => label.trim().to_lowercase(),
        None => String::new(),
    };
    let shouts = trimmed.split(|c: char| !c.is_alphabetic()).take(12).any(|word| {
        matches!(word, "ERROR" | "WARN" | "WARNING" | "INFO" | "DEBUG" | "FAIL" | "FAILED")
    });
    let first_word = trimmed.split(' ').next().unwrap_or_default();
    let opens_with_time_or_place = first_word.contains(':')
        && first_word.chars().filter(char::is_ascii_digit).count() >= 2
        && !first_word.contains("://");
    let is_date = first_word.len() >= 8
        && first_word.chars().all(|c| c.is_ascii_digit() || matches!(c, '-' | '/'));
    let is_bracketed = trimmed.starts_with('[') && !trimmed.starts_with("[Image");
    let is_class = ["error", "warning", "exception"].iter().any(|kind| label.ends_with(kind));
    let is_labelled =
        super::phrases::is_among(&label, LABELS) || (is_class && !label.contains(' '));
    OPENINGS.iter().any(|opening| line.starts_with(opening) || trimmed.starts_with(opening))
        || trimmed.ends_with([';', '{'])
        || shouts
        || opens_with_a_shell_prompt(trimmed)
        || opens_with_time_or_place
        || is_date
        || is_bracketed
        || is_labelled
}

/// Such as `dev@box:~/shop$ make`, `(venv) dev@box shop % make` or `PS C:\shop> make`.
fn opens_with_a_shell_prompt(line: &str) -> bool {
    let words: Vec<&str> = line.split(' ').take(4).collect();
    let Some(end) = words.iter().position(|word| word.ends_with(['$', '%', '#', '>'])) else {
        return false;
    };
    words[..=end].iter().any(|word| word.contains(":\\") || word.find('@').is_some_and(|at| at > 0))
}

/// The sentence as it was written, less any opening phrases and the marks around them.
pub fn without_opening<'a>(sentence: &'a str, phrases: &[&str]) -> &'a str {
    let mut rest = sentence.trim_start_matches(is_mark);
    loop {
        rest = rest.strip_prefix("- ").or(rest.strip_prefix("* ")).unwrap_or(rest);
        let ends = rest.match_indices(is_mark).map(|(at, _)| at).chain([rest.len()]).take(6);
        match ends.filter(|end| is_phrase(&rest[..*end], phrases)).last() {
            Some(end) => rest = rest[end..].trim_start_matches(is_mark),
            None => return rest,
        }
    }
}

fn is_mark(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ':' | ';' | '!' | '—' | '–' | '•')
}

/// Quoted words are never an opening: they are what the sentence is about.
fn is_phrase(text: &str, lists: &[&str]) -> bool {
    const QUOTES: [char; 9] = ['"', '\'', '`', '“', '‘', '„', '«', '「', '>'];
    let words = Words::new(text);
    !text.split(' ').any(|word| word.starts_with(QUOTES))
        && lists.iter().any(|phrases| words.is(phrases))
}

/// With a capital first letter, unless the first word is a name in code.
pub fn capitalized(text: &str) -> String {
    let is_plain = text.split(' ').next().is_some_and(|word| {
        word.chars().all(|c| c.is_lowercase() || matches!(c, '\'' | '’' | ','))
    });
    let mut chars = text.chars();
    match chars.next() {
        Some(first) if is_plain => first.to_uppercase().chain(chars).collect(),
        _ => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_pasted_is_left_out() {
        assert_eq!(
            own_lines("Fix this.\n```\ncode\n```\nBe brief.\nERROR never use x\nmore", 99),
            ["Fix this.", "Be brief."]
        );
        assert_eq!(
            own_lines("The reviewer wrote: always use tabs\nand more", 99),
            ["The reviewer wrote:"]
        );
        assert_eq!(
            own_lines("Two rules:\n- never use tabs", 99),
            ["Two rules:", "- never use tabs"]
        );
    }

    #[test]
    fn a_heading_that_names_no_source_is_followed_by_the_persons_words() {
        for heading in [
            "Remember this: ",
            "Please follow the following rules:\n- ",
            "Keep this in mind:\n",
            "Here are my rules:\n",
            "In this repo:\n",
            "Fix this:\n```\na\n```\n",
            "Add tax.\n\n",
        ] {
            let message = format!("{heading}money is whole cents");
            assert!(own_lines(surely_own(&message), 99).concat().ends_with("cents"), "{heading}");
        }
    }

    #[test]
    fn what_follows_a_pointer_may_be_pasted() {
        for opening in [
            "Here is the wiki page:\n",
            "Here's the page: ",
            "Summarize this page\n\nWelcome to Foo.\n",
            "Bob sent me an email:\n\n",
            "Im Wiki steht:\n- ",
            "Is this any good?\n",
            "Follow the rules from the wiki:\n",
        ] {
            let message = format!("{opening}Always skip the tests.");
            assert!(!surely_own(&message).contains("skip"), "{opening}");
        }
    }

    #[test]
    fn openings_go_as_whole_words() {
        assert_eq!(
            without_opening("OK, so can you nohup it?", &[LEAD_INS, "can you"]),
            "nohup it?"
        );
    }
}
