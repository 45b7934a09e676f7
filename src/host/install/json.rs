//! Edits a JSON text in place: whatever did not change keeps its bytes, comments included.

use std::ops::Range;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

pub struct Document<'a> {
    text: &'a str,
    /// The same text, offset for offset, as serde_json accepts it.
    strict: String,
    pub root: Object,
}

/// A member or an element, by its offsets.
struct Item {
    /// The space and comments before it.
    gap: Range<usize>,
    key: Option<String>,
    value: Range<usize>,
    /// Where its comma is; for the last item, where its value ends.
    end: usize,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str, allow_comments: bool) -> Result<Self> {
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let strict = strict_form(text, allow_comments)?;
        let root = serde_json::from_str(&strict)?;
        Ok(Self { text, strict, root })
    }

    /// The text, changed as little as it takes to hold `root`.
    pub fn with_root(&self, root: Object, allow_comments: bool) -> Result<String> {
        let span = self.skip_space(0)..self.strict.trim_end().len();
        let root = Value::Object(root);
        let patched = self.patch(span.clone(), &root)?;
        let text = [&self.text[..span.start], &patched, &self.text[span.end..]].concat();
        let reread = Value::Object(Document::parse(&text, allow_comments)?.root);
        ensure!(reread == root, "its layout cannot be kept; add the entries by hand");
        Ok(text)
    }

    fn patch(&self, span: Range<usize>, new: &Value) -> Result<String> {
        let old: Value = serde_json::from_str(&self.strict[span.clone()])?;
        let (fates, added) = match (&old, new) {
            _ if old == *new => return Ok(self.text[span].to_owned()),
            (Value::Object(old), Value::Object(new)) => {
                let items = self.items(&span)?;
                let fate = |item: Item| {
                    let key = item.key.clone().unwrap_or_default();
                    (item, new.get(&key).map(|value| (value, old.get(&key) == Some(value))))
                };
                let added = new.iter().filter(|(key, _)| !old.contains_key(*key));
                (
                    items.into_iter().map(fate).collect(),
                    added.map(|(key, value)| (Some(key), value)).collect(),
                )
            }
            (Value::Array(old), Value::Array(new)) => {
                let (fates, added) = align(old, new);
                let items = self.items(&span)?.into_iter().zip(fates);
                (
                    items.collect::<Vec<_>>(),
                    added.iter().map(|value| (None, value)).collect::<Vec<_>>(),
                )
            }
            _ => return self.render(new, self.indent_at(span.start)),
        };

        let closing = fates.last().map_or(span.start + 1, |(item, _)| item.end)..span.end - 1;
        let on_one_line = !fates.is_empty() && !self.text[span.clone()].contains('\n');
        let indent = match fates.first() {
            Some((item, _)) => self.indent_at(item.gap.end).to_owned(),
            None => [self.indent_at(span.start), self.indent_unit()].concat(),
        };
        let was_empty = fates.is_empty();
        let mut parts = Vec::new();
        // Comments beside a removed item move on to the next one.
        let mut comments = String::new();
        for (item, fate) in fates {
            let gap =
                self.after_comments(std::mem::take(&mut comments), &self.text[item.gap.clone()]);
            let Some((value, unchanged)) = fate else {
                comments = gap.trim_end().to_owned();
                continue;
            };
            let value = match unchanged {
                true => self.text[item.value.clone()].to_owned(),
                false => self.patch(item.value.clone(), value)?,
            };
            let (key, trail) =
                (&self.text[item.gap.end..item.value.start], &self.text[item.value.end..item.end]);
            parts.push([&gap, key, &value, trail].concat());
        }
        let closing = self.after_comments(comments, &self.text[closing]);
        let (comments, space) = closing.split_at(closing.trim_end().len());
        let mut comments = comments.to_owned();
        for (key, value) in added {
            let key = key.map(|key| format!("{}: ", Value::from(key.as_str()))).unwrap_or_default();
            let entry = match on_one_line {
                true => format!(" {key}{value}"),
                false => format!("{}{indent}{key}{}", self.newline(), self.render(value, &indent)?),
            };
            parts.push(std::mem::take(&mut comments) + &entry);
        }
        let space = match (was_empty, parts.is_empty() && comments.is_empty()) {
            (true, _) => [self.newline(), self.indent_at(span.start)].concat(),
            (_, true) => String::new(),
            _ => space.to_owned(),
        };
        let (open, close) =
            (&self.text[span.start..=span.start], &self.text[span.end - 1..span.end]);
        Ok([open, &parts.join(","), &comments, &space, close].concat())
    }

    fn items(&self, container: &Range<usize>) -> Result<Vec<Item>> {
        let is_object = self.strict[container.start..].starts_with('{');
        let mut items = Vec::new();
        let mut from = container.start + 1;
        while self.skip_space(from) < container.end - 1 {
            let gap = from..self.skip_space(from);
            let mut value = self.value_at(gap.end)?;
            let mut key = None;
            if is_object {
                key = Some(serde_json::from_str(&self.strict[value.clone()])?);
                let colon = self.skip_space(value.end);
                value = self.value_at(self.skip_space(colon + 1))?;
            }
            let next = self.skip_space(value.end);
            let end = if self.strict[next..].starts_with(',') { next } else { value.end };
            items.push(Item { gap, key, value, end });
            from = (next + 1).min(container.end - 1);
        }
        Ok(items)
    }

    fn value_at(&self, start: usize) -> Result<Range<usize>> {
        let mut reader = serde_json::Deserializer::from_str(&self.strict[start..]);
        let raw: &serde_json::value::RawValue = serde::Deserialize::deserialize(&mut reader)?;
        Ok(start..start + raw.get().len())
    }

    fn skip_space(&self, from: usize) -> usize {
        self.strict.len() - self.strict[from..].trim_start().len()
    }

    /// A line comment must not swallow what follows it.
    fn after_comments(&self, comments: String, gap: &str) -> String {
        let separator =
            if comments.is_empty() || gap.starts_with(['\r', '\n']) { "" } else { self.newline() };
        comments + separator + gap
    }

    fn render(&self, value: &Value, indent: &str) -> Result<String> {
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(self.indent_unit().as_bytes());
        value.serialize(&mut Serializer::with_formatter(&mut bytes, formatter))?;
        Ok(String::from_utf8(bytes)?.replace('\n', &[self.newline(), indent].concat()))
    }

    fn indent_at(&self, offset: usize) -> &str {
        leading_space(&self.text[self.text[..offset].rfind('\n').map_or(0, |at| at + 1)..offset])
    }

    fn indent_unit(&self) -> &str {
        let keyed = self.text.lines().filter(|line| line.trim_start().starts_with('"'));
        keyed.map(leading_space).find(|space| !space.is_empty()).unwrap_or("  ")
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }
}

fn leading_space(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// What becomes of an old item: nothing, or a value and whether that is the same.
type Fate<'v> = Option<(&'v Value, bool)>;

/// Pairs old elements with new ones, in order. Also returns the new ones left over.
fn align<'v>(old: &[Value], mut new: &'v [Value]) -> (Vec<Fate<'v>>, &'v [Value]) {
    let mut fates = Vec::new();
    for (index, element) in old.iter().enumerate() {
        let fate = new.first().filter(|next| *next == element || !old[index..].contains(next));
        fates.push(fate.map(|next| (next, next == element)));
        new = &new[usize::from(fate.is_some())..];
    }
    (fates, new)
}

/// Blanks comments, and defuses surrogate escapes: hosts write lone ones, which serde_json refuses.
fn strict_form(text: &str, allow_comments: bool) -> Result<String> {
    let mut bytes = text.as_bytes().to_vec();
    let (mut at, mut in_string) = (0, false);
    while at < bytes.len() {
        let comment_length = match bytes[at..] {
            [b'"', ..] => {
                in_string = !in_string;
                None
            }
            [b'\\', ..] if in_string => {
                if let [_, b'u', first @ (b'd' | b'D'), b'8'..=b'f', ..] = &mut bytes[at..] {
                    *first = b'e';
                }
                at += 1;
                None
            }
            _ if in_string || !allow_comments => None,
            [b'/', b'/', ..] => Some(text[at..].find(['\r', '\n']).unwrap_or(text.len() - at)),
            [b'/', b'*', ..] => text[at + 2..].find("*/").map(|length| length + 4),
            _ => None,
        };
        let comment = &mut bytes[at.min(text.len())..][..comment_length.unwrap_or(0)];
        comment.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        at += comment_length.unwrap_or(1);
    }
    Ok(String::from_utf8(bytes)?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edited(text: &str, edit: impl FnOnce(&mut Object)) -> String {
        let document = Document::parse(text, true).unwrap();
        let mut root = document.root.clone();
        edit(&mut root);
        document.with_root(root, true).unwrap()
    }

    #[test]
    fn adding_and_removing_a_member_restores_every_byte() {
        for text in [
            "{}",
            "{\"a\":1}",
            "{ \"a\": [1, 2] }\n",
            "{\r\n\t\"a\": 1.50,\r\n\t\"b\": 123456789012345678901234567890\r\n}\r\n",
            "// top\n{\n  /* é */ \"url\": \"http://a/*b\\\\\" // last\n}\n// end",
            "{\n    \"cut\": \"fail \\ud83d\", \"a\": 1, \"a\": 2\n}",
        ] {
            let added = edited(text, |root| drop(root.insert("new".into(), json!({"list": [1]}))));
            assert_eq!(edited(&added, |root| drop(root.shift_remove("new"))), text, "{added}");
        }
    }

    #[test]
    fn new_text_follows_the_files_layout() {
        let text = edited("{\r\n\t\"a\": []\r\n}", |root| root["a"] = json!([{"b": 1}]));
        assert_eq!(text, "{\r\n\t\"a\": [\r\n\t\t{\r\n\t\t\t\"b\": 1\r\n\t\t}\r\n\t]\r\n}");
    }

    #[test]
    fn comments_outlive_the_elements_around_them() {
        let text = edited("{\"a\": [\n  // one\n  1, 2,\n  3 // three\n]}", |root| {
            root["a"] = json!([2, 4])
        });
        assert_eq!(text, "{\"a\": [\n  // one\n 2,\n  4 // three\n]}");
    }
}
