//! Enums whose variants have one fixed spelling in JSON, SQL and on the command line.

use std::collections::BTreeSet;
use std::sync::Mutex;

const MAX_WORD_BYTES: usize = 32;

/// Declares such an enum, with `ALL`, `as_str`, `Display`, `FromStr` and serde support.
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident as $what:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $text:literal),+ $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] $variant),+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),+
                }
            }
        }

        $crate::named::spelling!($name as $what: $($text),+);
    };
}

/// As [`named_enum`], for one that is stored or shared, and to which a later release may add. Any other
/// word is read as `Other` and written back as it was. Only `FromStr`, which takes what people type,
/// refuses it.
macro_rules! open_enum {
    ($(#[$meta:meta])* pub enum $name:ident as $what:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $text:literal),+ $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)+
            Other(&'static str),
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                    Self::Other(word) => word,
                }
            }

            pub fn from_stored(text: &str) -> anyhow::Result<Self> {
                match text {
                    $($text => Ok(Self::$variant),)+
                    _ => text.parse().or_else(|error| {
                        $crate::named::lasting_word(text).map(Self::Other).ok_or(error)
                    }),
                }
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

        $crate::named::spelling!($name as $what: $($text),+);
    };
}

/// `Display` and `FromStr`, from `as_str` and `ALL`.
macro_rules! spelling {
    ($name:ident as $what:literal: $($text:literal),+) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = anyhow::Error;

            fn from_str(text: &str) -> anyhow::Result<Self> {
                for value in Self::ALL {
                    if value.as_str().eq_ignore_ascii_case(text.trim()) {
                        return Ok(*value);
                    }
                }
                let known = [$($text),+].join(", ");
                anyhow::bail!("unknown {} {text:?}; use one of: {known}", $what)
            }
        }
    };
}

pub(crate) use {named_enum, open_enum, spelling};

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
