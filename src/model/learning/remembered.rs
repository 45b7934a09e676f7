//! The lines in which an agent words a person's rule: `Remembered: RULE ("THEIR WORDS")`.

use crate::text::{self, redact::Redacted};

const LABEL: &str = "Remembered";
const MAX_RULE: usize = 1000;
const MAX_RULES: usize = 10;
const MIN_ID: usize = 8;
const EMPHASIS: [char; 3] = ['*', '_', ' '];
const QUOTES: [char; 13] = ['"', '\'', '“', '”', '‘', '’', '„', '«', '»', '「', '」', '『', '』'];

/// What one line claims. Nothing of it has been checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Remembered {
    pub rule: Redacted,
    pub quote: Option<Redacted>,
    /// The start of the id of a learning that it overturns.
    pub replaces: Option<String>,
}

/// The answer without those lines, and what they say. None if it has none. Code is left alone.
pub fn take_from(answer: &Redacted) -> Option<(Redacted, Vec<Remembered>)> {
    if !answer.contains(LABEL) {
        return None;
    }
    let (mut kept, mut found, mut in_code) = (Vec::new(), Vec::new(), false);
    let (mut is_below_label, mut is_list_open) = (false, false);
    for line in answer.lines() {
        in_code ^= line.trim_start().starts_with("```") && line.matches("```").count() == 1;
        match after_label(line).filter(|_| !in_code) {
            Some(said) if !said.contains(char::is_alphanumeric) => {
                (is_below_label, is_list_open) = (true, true)
            }
            Some(said) => found.extend(rules_in(said)),
            None if is_below_label && line.trim().is_empty() => {
                is_list_open &= found.is_empty();
                kept.push(line);
            }
            // After a gap, only a quotation tells a further rule from the rest of the answer.
            None if is_below_label
                && !in_code
                && (opening_of_quote(line).is_some()
                    || (is_list_open && text::is_list_item(line))) =>
            {
                found.extend(rules_in(without_bullet(line)));
            }
            None => {
                is_below_label = false;
                kept.push(line);
            }
        }
    }
    if kept.len() == answer.lines().count() {
        return None;
    }
    // A ruler may have set the lines off.
    while kept.pop_if(|line| line.chars().all(|c| matches!(c, '-' | '*' | '_' | ' '))).is_some() {}
    found.truncate(MAX_RULES);
    Some((Redacted::assembled(kept.join("\n")), found))
}

/// The answer without those lines.
pub fn strip(answer: &Redacted) -> Redacted {
    take_from(answer).map_or_else(|| answer.clone(), |(rest, _)| rest)
}

fn after_label(line: &str) -> Option<&str> {
    let opened = line.trim_start_matches(|c: char| !c.is_alphabetic() && !QUOTES.contains(&c));
    let rest = opened.strip_prefix(LABEL)?.trim_start_matches(['*', '_', '`', ' ']);
    let said = rest.strip_prefix([':', '：'])?.trim_start_matches(['*', '_']);
    Some(said.strip_prefix("` ").unwrap_or(said))
}

fn without_bullet(line: &str) -> &str {
    let item =
        line.trim_start().split_once(char::is_whitespace).filter(|_| text::is_list_item(line));
    item.map_or(line, |(_, rest)| rest)
}

/// An agent now and then puts two rules on one line.
fn rules_in(said: &str) -> Vec<Remembered> {
    let mut rules = Vec::new();
    for mut rest in said.split("Remembered:") {
        while let Some(end) = rest.find("\"); ").or(rest.find("”); "))
            && let Some((first, second)) = rest[end..].split_once(';')
            && opening_of_quote(second).is_some()
        {
            rules.extend(rule(&rest[..end + first.len()]));
            rest = second;
        }
        rules.extend(rule(rest));
    }
    rules
}

fn rule(said: &str) -> Option<Remembered> {
    let (mut rule, mut quote, mut replaces) = (said, None, None);
    if let Some(at) = said.rfind("replaces ").max(said.rfind("Replaces "))
        && let Some(id) = id_in(&said[at + "replaces ".len()..])
    {
        (rule, replaces) = (&said[..at], Some(id.to_owned()));
    }
    if let Some(at) = opening_of_quote(rule) {
        let inside = rule[at..].trim_start_matches(['(', '（']);
        let inside = inside.rfind([')', '）']).map_or(inside, |end| &inside[..end]);
        quote = Some(Redacted::assembled(inside.trim_matches(EMPHASIS).trim_matches(QUOTES)));
        rule = &rule[..at];
    }
    let rule = without_emphasis(rule.trim());
    // The agent may repeat the form that it was given.
    let is_a_rule = rule.contains(char::is_alphanumeric) && !rule.starts_with("<the rule");
    is_a_rule.then(|| Remembered {
        rule: Redacted::assembled(text::line(rule, MAX_RULE)),
        quote,
        replaces,
    })
}

/// The id, if nothing but marks stands around it.
fn id_in(text: &str) -> Option<&str> {
    let text = text.trim_matches(|c: char| !c.is_alphanumeric());
    let id = text.strip_prefix("id:").unwrap_or(text).trim();
    (id.len() >= MIN_ID && id.chars().all(|c| c.is_ascii_hexdigit() || c == '-')).then_some(id)
}

/// The last bracket that opens a quotation. That of a call, as in `t("key")`, does not.
fn opening_of_quote(said: &str) -> Option<usize> {
    said.rmatch_indices(['(', '（']).find_map(|(at, bracket)| {
        let is_call = bracket == "(" && said[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
        let inside = said[at + bracket.len()..].trim_start_matches(EMPHASIS);
        (!is_call && inside.starts_with(QUOTES)).then_some(at)
    })
}

/// Marks that belong to the rule stay, as in `*.lock` or `__init__`.
fn without_emphasis(rule: &str) -> &str {
    let rule = rule.trim_end_matches([' ', '—', '–']);
    let rule = rule.strip_suffix(" *").or(rule.strip_suffix(" _")).unwrap_or(rule);
    let inner = |mark| rule.strip_prefix(mark)?.strip_suffix(mark).filter(|it| !it.contains(mark));
    ["**", "*", "_"].into_iter().find_map(inner).unwrap_or(rule)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(answer: &str) -> Vec<String> {
        let found = take_from(&Redacted::new(answer)).map(|(_, found)| found).unwrap_or_default();
        let shown = |it: Remembered| {
            let (quote, id) = (it.quote.unwrap_or_default(), it.replaces.unwrap_or_default());
            format!("{}|{quote}|{id}", it.rule)
        };
        found.into_iter().map(shown).collect()
    }

    #[test]
    fn a_line_may_carry_markdowns_marks() {
        for line in [
            r#"Remembered: Use `uv` ("we are on uv")"#,
            r#"**Remembered:** Use `uv` ("we are on uv")."#,
            r#"- **Remembered**: **Use `uv`** (*"we are on uv"*)"#,
            r#"> _Remembered: Use `uv` (“we are on uv”)_"#,
            r#"1. `Remembered:` Use `uv` *("we are on uv")*"#,
            "Remembered： Use `uv`（「we are on uv」）",
        ] {
            assert_eq!(read(line), ["Use `uv`|we are on uv|"], "{line}");
        }
    }

    #[test]
    fn its_parts_are_told_apart() {
        for (line, parts) in [
            (r#"A ("b c d") replaces `5d41402a`."#, &["A|b c d|5d41402a"][..]),
            (r#"uv replaces pip ("uv replaces pip")"#, &["uv replaces pip|uv replaces pip|"]),
            (r#"Call t("key") ("wrap it (all) in t")"#, &[r#"Call t("key")|wrap it (all) in t|"#]),
            (r#"A ("b c d"); E ("f g h")"#, &["A|b c d|", "E|f g h|"]),
            (r#"A ("b c d") Remembered: E ("f g h")"#, &["A|b c d|", "E|f g h|"]),
            ("No quotation", &["No quotation||"]),
            (r#"<the rule, clear by itself> ("<their words>")"#, &[]),
        ] {
            assert_eq!(read(&format!("Remembered: {line}")), parts, "{line}");
        }
    }

    #[test]
    fn rules_may_be_listed_below_one_label() {
        for answer in [
            "**Remembered:**\n- A (\"b c d\")\n- E (\"f g h\")",
            "Remembered:\n\n1. **A** (\"b c d\")\n\n2. E (\"f g h\")\n\n- Next, the tests",
            "### Remembered:\nA (\"b c d\")\n  * E (\"f g h\")\nAlso:\n- I (\"j k l\")",
        ] {
            assert_eq!(read(answer), ["A|b c d|", "E|f g h|"], "{answer}");
        }
        assert_eq!(&*strip(&Redacted::new("Done.\nRemembered:\n- A\nGo on?")), "Done.\nGo on?");
    }

    #[test]
    fn only_the_lines_themselves_are_taken() {
        let answer = Redacted::new("Shall I go on?\n\n---\nRemembered: A (\"b c d\")\n");
        assert_eq!(&*strip(&answer), "Shall I go on?");
        for other in
            ["```\nRemembered: A (\"b c d\")\n```", "It prints Remembered: A", "Remembered it"]
        {
            assert_eq!(take_from(&Redacted::new(other)), None, "{other}");
        }
    }
}
