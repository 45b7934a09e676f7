//! The name under which a session's host is stored.

use std::fmt;
use std::str::FromStr;

use anyhow::ensure;
use serde::{Deserialize, Serialize};

const MAX_BYTES: usize = 32;

/// A short lower-case word. Any such word is valid, since a later release may share a store with
/// this one and know more hosts. It is padded with zeros, so that it can be `Copy` and a constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct HostName([u8; MAX_BYTES]);

impl HostName {
    /// For a name in the source. Parse any other.
    pub const fn new(name: &str) -> Self {
        let mut bytes = [0; MAX_BYTES];
        bytes.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
        Self(bytes)
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }
}

impl FromStr for HostName {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let name = text.trim().to_ascii_lowercase();
        let is_word =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        ensure!(
            is_word && (1..=MAX_BYTES).contains(&name.len()),
            "a host's name takes 1 to {MAX_BYTES} letters, digits, `-` and `_`, unlike {text:?}"
        );
        Ok(Self::new(&name))
    }
}

impl TryFrom<String> for HostName {
    type Error = anyhow::Error;

    fn try_from(text: String) -> anyhow::Result<Self> {
        text.parse()
    }
}

impl From<HostName> for String {
    fn from(name: HostName) -> Self {
        name.as_str().to_owned()
    }
}

impl fmt::Display for HostName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for HostName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_from_a_later_release_is_kept_as_a_string() {
        let name: HostName = serde_json::from_str("\"new-host\"").unwrap();
        assert_eq!(serde_json::to_string(&name).unwrap(), "\"new-host\"");
    }

    #[test]
    fn only_a_short_word_is_a_name() {
        for text in ["", "two words", "<b>", &"x".repeat(MAX_BYTES + 1)] {
            assert!(text.parse::<HostName>().is_err(), "{text}");
        }
    }
}
