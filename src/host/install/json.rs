//! Edits a JSON text in place: whatever did not change keeps its bytes, comments included.
//!
//! jsonc-parser finds the comments and values. Its own editor (`cst`) is not used: it reflows
//! one-line objects and drops blank lines, so `uninstall` could not restore a file.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use jsonc_parser::ast::{ObjectProp, Value as Node};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, parse_to_ast};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};

use super::file::Syntax;

pub type Object = Map<String, Value>;

/// The member of that name; `null` counts as absent.
pub fn or_insert<'a>(object: &'a mut Object, key: &str, empty: Value) -> &'a mut Value {
    let member = object.entry(key).or_insert(Value::Null);
    if member.is_null() {
        *member = empty;
    }
    member
}

pub fn object_in<'a>(object: &'a mut Object, key: &str) -> Result<&'a mut Object> {
    let member = or_insert(object, key, Object::new().into());
    member.as_object_mut().with_context(|| format!("{key:?} must be an object"))
}

pub struct Document<'a> {
    text: &'a str,
    /// The same text, offset for offset, as serde_json accepts it.
    strict: String,
    syntax: Syntax,
    /// Where a comma follows a container's last child. `strict` lacks these.
    trailing_commas: Vec<usize>,
    pub root: Object,
}

/// An object or an array, and the changes to make in it.
struct Container<'a> {
    span: Range<usize>,
    children: Vec<Child<'a>>,
    additions: Vec<Addition<'a>>,
}

/// A member or an element that is in the text.
struct Child<'a> {
    /// Where its key starts, or its value if it has no key.
    start: usize,
    node: &'a Node<'a>,
    edit: Edit<'a>,
}

enum Edit<'a> {
    Keep,
    Replace(&'a Value),
    Remove,
}

struct Addition<'a> {
    key: Option<&'a str>,
    value: &'a Value,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str, syntax: Syntax) -> Result<Self> {
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let mut strict = mask_surrogates(text)?;
        if syntax != Syntax::Json {
            strict = blank_comments(&strict)?;
        }
        let mut trailing_commas = Vec::new();
        if syntax == Syntax::JsonWithTrailingCommas {
            trailing_commas = find_trailing_commas(&strict)?;
            for &comma in &trailing_commas {
                strict.replace_range(comma..=comma, " ");
            }
        }
        let root = serde_json::from_str(&strict)?;
        Ok(Self { text, strict, syntax, trailing_commas, root })
    }

    /// The text, changed as little as it takes to hold `root`.
    pub fn with_root(&self, root: Object) -> Result<String> {
        let parsed =
            parse_to_ast(&self.strict, &CollectOptions::default(), &ParseOptions::default())?;
        let node = parsed.value.context("it holds no JSON value")?;
        let root = Value::Object(root);
        let patched = self.patch(&node, &root)?;
        let text = [&self.text[..node.start()], &patched, &self.text[node.end()..]].concat();
        let reread = Value::Object(Document::parse(&text, self.syntax)?.root);
        ensure!(reread == root, "its layout cannot be kept; add the entries by hand");
        Ok(text)
    }

    /// The text of `node`, changed to hold `new`.
    fn patch(&self, node: &Node, new: &Value) -> Result<String> {
        let span = node.start()..node.end();
        let old: Value = serde_json::from_str(&self.strict[span.clone()])?;
        if old == *new {
            return Ok(self.text[span].to_owned());
        }
        let mut container = Container { span, children: Vec::new(), additions: Vec::new() };
        match (node, &old, new) {
            (Node::Object(object), Value::Object(old), Value::Object(new)) => {
                container.compare_members(&object.properties, old, new)
            }
            (Node::Array(array), Value::Array(old), Value::Array(new)) => {
                container.compare_elements(&array.elements, old, new)
            }
            _ => return self.render(new, self.indent_at(node.start())),
        }
        self.rewrite(&container)
    }

    fn rewrite(&self, container: &Container) -> Result<String> {
        let (open, close) = (container.span.start, container.span.end - 1);
        let mut parts = Vec::new();
        // Comments beside a removed child move on to the next one.
        let mut comments = String::new();
        let mut offset = open + 1;
        let mut has_trailing_comma = false;
        for child in &container.children {
            let gap =
                self.after_comments(std::mem::take(&mut comments), &self.text[offset..child.start]);
            let key = &self.text[child.start..child.node.start()];
            let mut before_comma = "";
            offset = child.node.end();
            if let Some(comma) = self.comma_in(offset..close) {
                before_comma = &self.text[offset..comma];
                has_trailing_comma = self.trailing_commas.contains(&comma);
                offset = comma + 1;
            }
            let value = match child.edit {
                Edit::Keep => child.node.text(self.text).to_owned(),
                Edit::Replace(value) => self.patch(child.node, value)?,
                Edit::Remove => {
                    comments = gap.trim_end().to_owned();
                    continue;
                }
            };
            parts.push([&gap, key, &value, before_comma].concat());
        }

        let closing = self.after_comments(comments, &self.text[offset..close]);
        let (mut comments, space) = closing.split_at(closing.trim_end().len());
        for addition in &container.additions {
            parts.push([comments, &self.render_addition(container, addition)?].concat());
            comments = "";
        }
        let space = if container.children.is_empty() {
            [self.newline(), self.indent_at(open)].concat()
        } else if parts.is_empty() && comments.is_empty() {
            String::new()
        } else {
            space.to_owned()
        };
        if has_trailing_comma && let Some(last) = parts.last_mut() {
            last.push(',');
        }
        Ok([&self.text[open..=open], &parts.join(","), comments, &space, &self.text[close..=close]]
            .concat())
    }

    /// The comma after a child. `rest` reaches from that child to the end of its container.
    fn comma_in(&self, rest: Range<usize>) -> Option<usize> {
        match self.strict[rest.clone()].find(|c: char| !c.is_whitespace()) {
            Some(length) => Some(rest.start + length),
            None => self.trailing_commas.iter().copied().find(|comma| rest.contains(comma)),
        }
    }

    /// Laid out like the children that the container already has.
    fn render_addition(&self, container: &Container, addition: &Addition) -> Result<String> {
        let key = match addition.key {
            Some(key) => format!("{}: ", Value::from(key)),
            None => String::new(),
        };
        let is_one_line = !self.text[container.span.clone()].contains('\n');
        let indent = match container.children.first() {
            Some(_) if is_one_line => return Ok(format!(" {key}{}", addition.value)),
            Some(first) => self.indent_at(first.start).to_owned(),
            None => [self.indent_at(container.span.start), self.indent_unit()].concat(),
        };
        Ok(format!("{}{indent}{key}{}", self.newline(), self.render(addition.value, &indent)?))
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
        leading_space(self.text[..offset].rsplit('\n').next().unwrap_or_default())
    }

    fn indent_unit(&self) -> &str {
        for line in self.text.lines() {
            let space = leading_space(line);
            if !space.is_empty() && line.trim_start().starts_with('"') {
                return space;
            }
        }
        "  "
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }
}

fn leading_space(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

impl<'a> Container<'a> {
    fn compare_members(&mut self, members: &'a [ObjectProp<'a>], old: &Object, new: &'a Object) {
        for member in members {
            let key = member.name.as_str();
            let edit = match new.get(key) {
                None => Edit::Remove,
                Some(value) if old.get(key) == Some(value) => Edit::Keep,
                Some(value) => Edit::Replace(value),
            };
            self.children.push(Child { start: member.start(), node: &member.value, edit });
        }
        for (key, value) in new {
            if !old.contains_key(key) {
                self.additions.push(Addition { key: Some(key), value });
            }
        }
    }

    /// Pairs old elements with new ones, in order. The new ones left over are added.
    fn compare_elements(&mut self, elements: &'a [Node<'a>], old: &[Value], mut new: &'a [Value]) {
        for (index, node) in elements.iter().enumerate() {
            let edit = match new.first() {
                Some(next) if *next == old[index] => Edit::Keep,
                Some(next) if !old[index..].contains(next) => Edit::Replace(next),
                _ => Edit::Remove,
            };
            if !matches!(edit, Edit::Remove) {
                new = &new[1..];
            }
            self.children.push(Child { start: node.start(), node, edit });
        }
        for value in new {
            self.additions.push(Addition { key: None, value });
        }
    }
}

/// Hosts write lone surrogates, which both parsers refuse. `\ud83d` becomes `\ue83d`.
fn mask_surrogates(text: &str) -> Result<String> {
    let mut bytes = text.as_bytes().to_vec();
    let mut at = 0;
    while at < bytes.len() {
        if let [b'\\', b'u', first @ (b'd' | b'D'), b'8'..=b'f', ..] = &mut bytes[at..] {
            *first = b'e';
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Ok(String::from_utf8(bytes)?)
}

/// Newlines stay, so that an error names the right line.
fn blank_comments(text: &str) -> Result<String> {
    let collect = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
    let parsed = parse_to_ast(text, &collect, &ParseOptions::default())?;
    let mut bytes = text.as_bytes().to_vec();
    for found in parsed.tokens.unwrap_or_default() {
        if matches!(found.token, Token::CommentLine(_) | Token::CommentBlock(_)) {
            for byte in &mut bytes[found.range.start..found.range.end] {
                if *byte != b'\n' {
                    *byte = b' ';
                }
            }
        }
    }
    Ok(String::from_utf8(bytes)?)
}

/// For a text without comments.
fn find_trailing_commas(text: &str) -> Result<Vec<usize>> {
    let collect = CollectOptions { comments: CommentCollectionStrategy::Off, tokens: true };
    let tokens = parse_to_ast(text, &collect, &ParseOptions::default())?.tokens.unwrap_or_default();
    let mut commas = Vec::new();
    for pair in tokens.windows(2) {
        let closes = matches!(pair[1].token, Token::CloseBrace | Token::CloseBracket);
        if closes && matches!(pair[0].token, Token::Comma) {
            commas.push(pair[0].range.start);
        }
    }
    Ok(commas)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edited(text: &str, edit: impl FnOnce(&mut Object)) -> String {
        let document = Document::parse(text, Syntax::JsonWithTrailingCommas).unwrap();
        let mut root = document.root.clone();
        edit(&mut root);
        document.with_root(root).unwrap()
    }

    #[test]
    fn adding_and_removing_a_member_restores_every_byte() {
        for text in [
            "{}",
            "{\"a\":1}",
            "{\n  \"a\": [1,], // b,\n}",
            "{ \"a\": [1, 2] }\n",
            "{\r\n\r\n  \"a\": 1 /* , */ , // b\r\n  \"b\": 2\r\n\r\n}",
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
