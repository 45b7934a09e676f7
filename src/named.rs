//! Enums whose variants have one fixed spelling in JSON, SQL and on the command line. strum spells
//! them. This adds an error that lists the choices, and room for the words of a later release.

use std::collections::BTreeSet;
use std::sync::Mutex;

use anyhow::{Result, anyhow};
use strum::IntoEnumIterator;

const MAX_WORD_BYTES: usize = 32;

/// Adds `as_str` and `FromStr` to an enum that derives `EnumIter` and `IntoStaticStr`.
///
/// `or Other` is for one that is stored or shared, and to which a later release may add. serde and
/// `from_stored` read any other word as `Other`, and it is written back as it was. Only `FromStr`,
/// which takes what people type, refuses it.
macro_rules! named {
    ($name:ident, $what:literal) => {
        impl $name {
            pub fn as_str(self) -> &'static str {
                self.into()
            }
        }

        impl std::str::FromStr for $name {
            type Err = anyhow::Error;

            fn from_str(text: &str) -> anyhow::Result<Self> {
                $crate::named::parse(text, $what, Self::as_str)
            }
        }
    };
    ($name:ident, $what:literal, or Other) => {
        named!($name, $what);

        impl $name {
            pub fn from_stored(text: &str) -> anyhow::Result<Self> {
                let other = |error| $crate::named::lasting_word(text).map(Self::Other).ok_or(error);
                text.parse().or_else(other)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = <String as serde::Deserialize>::deserialize(deserializer)?;
                Self::from_stored(&text).map_err(serde::de::Error::custom)
            }
        }
    };
}

pub(crate) use named;

pub fn parse<T>(text: &str, what: &str, name: fn(T) -> &'static str) -> Result<T>
where
    T: IntoEnumIterator + Copy,
{
    // strum lists `Other` too, with an empty word.
    let known = T::iter().filter(|value| !name(*value).is_empty());
    known.clone().find(|value| name(*value).eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
        let names: Vec<&str> = known.map(name).collect();
        anyhow!("unknown {what} {text:?}; use one of: {}", names.join(", "))
    })
}

/// The text, if it is a short word. Each word is allocated once and never freed, so that the enums
/// stay `Copy`.
pub fn lasting_word(text: &str) -> Option<&'static str> {
    static WORDS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let is_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if !is_word || !(1..=MAX_WORD_BYTES).contains(&text.len()) {
        return None;
    }
    let mut words = WORDS.lock().ok()?;
    if !words.contains(text) {
        words.insert(text.to_owned().leak());
    }
    words.get(text).copied()
}

#[cfg(test)]
mod tests {
    use crate::model::learning::Kind;

    #[test]
    fn a_later_releases_word_is_kept_when_stored_and_refused_when_typed() {
        let kind: Kind = serde_json::from_str("\"hunch\"").unwrap();
        assert_eq!(serde_json::to_string(&kind).unwrap(), "\"hunch\"");
        assert_eq!(format!("{kind:7}|{:10}|", Kind::ErrorFix), "hunch  |error_fix |");
        assert_eq!(Kind::from_stored(" Error_Fix ").unwrap(), Kind::ErrorFix);
        for text in ["hunch", "other", ""] {
            let error = text.parse::<Kind>().unwrap_err().to_string();
            assert!(error.ends_with("decision, failed_approach, error_fix"), "{error}");
        }
        assert!(Kind::from_stored("two words").is_err() && Kind::from_stored("").is_err());
    }
}
