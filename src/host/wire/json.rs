//! A forgiving, lazy view of JSON that hosts write. Only what is asked for is decoded, a value of
//! the wrong type reads as missing, and a lone surrogate becomes U+FFFD.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::time::Timestamp;

#[derive(Clone, Copy)]
pub struct Value<'a>(&'a RawValue);

impl<'a> Value<'a> {
    pub fn text(self) -> Option<Cow<'a, str>> {
        self.parse_if('"').map(|Lossy(text)| text)
    }

    /// A string, or a number as it was written.
    pub fn scalar(self) -> Option<Cow<'a, str>> {
        let raw = self.0.get();
        if raw.starts_with(|c: char| c.is_ascii_digit()) { Some(raw.into()) } else { self.text() }
    }

    /// A number, or a string that holds one.
    pub fn number(self) -> Option<f64> {
        self.0.get().trim_matches('"').parse().ok()
    }

    pub fn boolean(self) -> Option<bool> {
        self.raw().parse().ok()
    }

    pub fn object(self) -> Option<Object<'a>> {
        self.parse_if('{')
    }

    pub fn list(self) -> Option<Vec<Self>> {
        let items: Vec<&RawValue> = self.parse_if('[')?;
        Some(items.into_iter().map(Self).collect())
    }

    /// The objects in a list. Empty if it is not a list.
    pub fn objects(self) -> Vec<Object<'a>> {
        // A list of nothing but objects, as most are, is read in one pass.
        if let Some(objects) = self.parse_if('[') {
            return objects;
        }
        self.list().unwrap_or_default().into_iter().filter_map(Self::object).collect()
    }

    /// As it was written.
    pub fn raw(self) -> &'a str {
        self.0.get()
    }

    /// A string, or the `text` of each of a list's parts that is not a model's thought.
    pub fn joined_text(self) -> Cow<'a, str> {
        if let Some(text) = self.text() {
            return text;
        }
        let mut texts = Vec::new();
        for part in self.objects() {
            if !part.flag("thought")
                && let Some(text) = part.text("text")
            {
                texts.push(text);
            }
        }
        texts.join("\n").into()
    }

    /// Whether the text occurs near the start, which is cheap to tell of a huge value.
    pub fn mentions_early(self, text: &str) -> bool {
        let raw = self.0.get().as_bytes();
        memchr::memmem::find(&raw[..raw.len().min(64)], text.as_bytes()).is_some()
    }

    fn parse_if<T: Deserialize<'a>>(self, opener: char) -> Option<T> {
        if !self.raw().starts_with(opener) {
            return None;
        }
        serde_json::from_str(self.raw()).ok()
    }
}

#[derive(Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, Value<'a>)>);

impl<'a> Object<'a> {
    /// None for a missing key or a null.
    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        let (_, value) = self.0.iter().rfind(|(name, _)| name == key)?;
        if value.raw() == "null" { None } else { Some(*value) }
    }

    /// The first of several spellings that is present.
    pub fn any(&self, keys: &[&str]) -> Option<Value<'a>> {
        keys.iter().find_map(|key| self.get(key))
    }

    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.text()
    }

    /// None for an empty string too.
    pub fn owned(&self, key: &str) -> Option<String> {
        let text = self.text(key)?;
        if text.is_empty() { None } else { Some(text.into_owned()) }
    }

    pub fn time(&self, key: &str) -> Option<Timestamp> {
        Timestamp::parse(&self.get(key)?.scalar()?)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| &**key)
    }

    pub fn is(&self, key: &str, expected: &str) -> bool {
        self.text(key).as_deref() == Some(expected)
    }

    pub fn flag(&self, key: &str) -> bool {
        self.get(key).map(Value::raw) == Some("true")
    }

    /// Empty if it is missing, so that lookups can be chained.
    pub fn object(&self, key: &str) -> Self {
        self.get(key).and_then(Value::object).unwrap_or_default()
    }

    pub fn objects(&self, key: &str) -> Vec<Self> {
        self.get(key).map(Value::objects).unwrap_or_default()
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;
        impl<'de> Visitor<'de> for Fields {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a JSON object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut fields = Vec::with_capacity(16);
                while let Some((Lossy(key), value)) = map.next_entry()? {
                    fields.push((key, Value(value)));
                }
                Ok(Object(fields))
            }
        }
        deserializer.deserialize_map(Fields)
    }
}

/// serde_json accepts a lone surrogate only when asked for bytes.
struct Lossy<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Lossy<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl<'de> Visitor<'de> for Bytes {
            type Value = Lossy<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E: Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Lossy(lossy(bytes)))
            }

            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                let text = match lossy(bytes) {
                    Cow::Borrowed(text) => text.to_owned(),
                    Cow::Owned(replaced) => {
                        replaced.replace("\u{fffd}\u{fffd}\u{fffd}", "\u{fffd}")
                    }
                };
                Ok(Lossy(text.into()))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}

/// `String::from_utf8_lossy`, with the much faster check first.
fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => String::from_utf8_lossy(bytes),
    }
}

/// The objects of one line, up to the first thing that is none. A crash can leave two on a line,
/// or NUL bytes before one.
pub fn objects(line: &str) -> impl Iterator<Item = serde_json::Result<Object<'_>>> {
    serde_json::Deserializer::from_str(line.trim_start_matches('\0')).into_iter()
}

pub fn first(text: &str) -> Option<Object<'_>> {
    objects(text).next()?.ok()
}

/// Those of [`objects`], and the one that closes the line after a write that a crash cut short.
pub fn intact_objects(line: &str) -> Vec<Object<'_>> {
    let mut found = Vec::new();
    for object in objects(line) {
        match object {
            Ok(object) => found.push(object),
            Err(_) => found.extend(closing_object(line)),
        }
    }
    found
}

fn closing_object(line: &str) -> Option<Object<'_>> {
    const MAX_GUESSES: usize = 100;
    for start in memchr::memmem::find_iter(line.as_bytes(), b"{\"").take(MAX_GUESSES) {
        if let Ok(object) = serde_json::from_str(&line[start..]) {
            return Some(object);
        }
    }
    None
}
