//! Reads text fields from a Markdown file's front matter.
//!
//! A model writes it, and often not as valid YAML (`description: Tests: never mock`), so a YAML
//! parser would refuse files that Claude Code reads.

pub struct Document<'a> {
    header: Vec<&'a str>,
    pub body: Vec<&'a str>,
}

/// What follows a key: the rest of its line, and the lines that are indented below it.
struct RawValue<'a> {
    inline: &'a str,
    below: Vec<&'a str>,
}

impl<'a> Document<'a> {
    /// None if it has no front matter.
    pub fn parse(text: &'a str) -> Option<Self> {
        let lines: Vec<&str> = text.trim_start().lines().collect();
        let (first, rest) = lines.split_first()?;
        if first.trim_end() != "---" {
            return None;
        }
        let end = rest.iter().position(|line| line.trim_end() == "---")?;
        Some(Self { header: rest[..end].to_vec(), body: rest[end + 1..].to_vec() })
    }

    /// As one line; none if it is missing or empty.
    pub fn field(&self, key: &str) -> Option<String> {
        find(&self.header, key)?.text()
    }

    pub fn nested_field(&self, parent: &str, key: &str) -> Option<String> {
        let parent = find(&self.header, parent)?;
        let lines = match parent.inline.strip_prefix('{') {
            Some(pairs) => pairs.trim_end_matches('}').split(',').map(str::trim).collect(),
            None => parent.below,
        };
        find(&lines, key)?.text()
    }
}

/// Looks among the lines that are indented as the first one is.
fn find<'a>(lines: &[&'a str], key: &str) -> Option<RawValue<'a>> {
    let level = indent(lines.iter().find(|line| !line.trim().is_empty())?);
    for (at, line) in lines.iter().enumerate() {
        if indent(line) == level
            && let Some((name, inline)) = line.split_once(':')
            && name.trim().trim_matches(['"', '\'']) == key
        {
            let below = lines[at + 1..]
                .iter()
                .take_while(|line| line.trim().is_empty() || indent(line) > level);
            return Some(RawValue { inline: inline.trim(), below: below.copied().collect() });
        }
    }
    None
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

impl RawValue<'_> {
    fn text(&self) -> Option<String> {
        let is_block = self.inline.starts_with(['>', '|']) && self.inline.len() <= 3;
        let mut lines = if is_block { Vec::new() } else { vec![self.inline] };
        lines.extend(self.below.iter().map(|line| line.trim()));
        lines.retain(|line| !line.is_empty());
        let joined = lines.join(" ");
        let text = if is_block { joined } else { unquoted(&joined) };
        if text.trim().is_empty() { None } else { Some(text) }
    }
}

fn unquoted(value: &str) -> String {
    if let Some(inner) = between(value, '"') {
        // YAML's escapes are JSON's, but for a few rare ones.
        return serde_json::from_str(value).unwrap_or_else(|_| inner.to_owned());
    }
    match between(value, '\'') {
        Some(inner) => inner.replace("''", "'"),
        None => value.to_owned(),
    }
}

fn between(value: &str, quote: char) -> Option<&str> {
    value.strip_prefix(quote)?.strip_suffix(quote)
}
