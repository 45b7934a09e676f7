//! The lines that an edit added to a file, as hashes. The lines themselves are never kept.
//!
//! So they cannot be hashed again. To change the hash, give new lists another first byte, and keep
//! the old hash for the old ones.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::text::redact::{self, MASK};

/// A shorter line, such as `} else {`, could be anybody's.
const MIN_CHARS: usize = 12;
const MAX_LINES: usize = 10_000;

/// 32 bits tell the lines of one file apart, and say little about a line to one who lacks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LineHash(u32);

impl LineHash {
    /// None for a short line.
    pub fn of(line: &str) -> Option<Self> {
        Hasher::NEW.and(line).finish()
    }
}

/// FNV-1a over what a formatter leaves alone: not white space, commas, semicolons or the kind of
/// quote. Stored hashes depend on every detail of it.
#[derive(Clone, Copy)]
pub struct Hasher {
    state: u32,
    chars: usize,
}

impl Hasher {
    pub const NEW: Self = Self { state: 0x811c_9dc5, chars: 0 };

    /// As if the text went on in the same line.
    pub fn and(mut self, text: &str) -> Self {
        for c in text.chars().filter(|&c| !c.is_whitespace() && c != '\u{feff}') {
            self.chars += 1;
            let c = match c {
                ',' | ';' => continue,
                '\'' => '"',
                c => c,
            };
            self.state = (self.state ^ u32::from(c)).wrapping_mul(0x0100_0193);
        }
        self
    }

    pub fn finish(self) -> Option<LineHash> {
        (self.chars >= MIN_CHARS).then_some(LineHash(self.state))
    }
}

/// In JSON it is its bytes in hexadecimal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct AddedLines {
    /// The whole file was written, so some of the lines may have been there before.
    pub is_whole_file: bool,
    /// Sorted, each once.
    hashes: Vec<LineHash>,
}

impl AddedLines {
    pub fn of_file(content: &str) -> Self {
        Self { is_whole_file: true, ..Self::of_change("", content) }
    }

    pub fn of_change(old: &str, new: &str) -> Self {
        let mut added = Self::default();
        added.add_change(old, new);
        added
    }

    /// From the lines of a unified diff's hunks, or of OpenAI's format.
    pub fn of_diff<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        let mut added = Self::default();
        let (mut old, mut new) = (String::new(), String::new());
        for line in lines.into_iter().chain(["@@"]) {
            // Unchanged lines go along, since one may show that the next holds a secret.
            match line.split_at_checked(1) {
                Some(("+", text)) => new.extend([text, "\n"]),
                Some(("-", text)) => old.extend([text, "\n"]),
                Some((" ", text)) => {
                    old.extend([text, "\n"]);
                    new.extend([text, "\n"]);
                }
                Some(("@", _)) => {
                    added.add_change(&old, &new);
                    old.clear();
                    new.clear();
                }
                _ => {}
            }
        }
        added
    }

    pub fn add_change(&mut self, old: &str, new: &str) {
        let redacted = redact::in_passing(new);
        if redacted.contains(MASK) {
            self.add_difference(&redact::in_passing(old), &redacted);
        } else {
            self.add_difference(old, new);
        }
    }

    fn add_difference(&mut self, old: &str, new: &str) {
        let mut kept = HashMap::<&str, usize>::new();
        for line in old.lines() {
            *kept.entry(line).or_default() += 1;
        }
        for line in new.lines() {
            match kept.get_mut(line) {
                Some(count @ 1..) => *count -= 1,
                _ if self.hashes.len() < MAX_LINES => self.hashes.extend(LineHash::of(line)),
                _ => break,
            }
        }
        self.hashes.sort_unstable();
        self.hashes.dedup();
    }

    pub fn hashes(&self) -> &[LineHash] {
        &self.hashes
    }

    /// A byte that is 1 for a whole file, then four for each line.
    pub fn to_bytes(&self) -> Vec<u8> {
        let hashes = self.hashes.iter().flat_map(|hash| hash.0.to_be_bytes());
        [u8::from(self.is_whole_file)].into_iter().chain(hashes).collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let (flag, rest) = bytes.split_first().unwrap_or((&0, &[]));
        let hashes = rest.as_chunks().0.iter().map(|&hash| LineHash(u32::from_be_bytes(hash)));
        Self { is_whole_file: *flag == 1, hashes: hashes.take(MAX_LINES).collect() }
    }
}

impl From<AddedLines> for String {
    fn from(added: AddedLines) -> Self {
        hex::encode(added.to_bytes())
    }
}

impl TryFrom<String> for AddedLines {
    type Error = hex::FromHexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self::from_bytes(&hex::decode(text)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::redact::{Redacted, Secrets};

    #[track_caller]
    fn assert_adds(added: AddedLines, lines: &[&str]) {
        let mut hashes: Vec<_> = lines.iter().map(|line| LineHash::of(line).unwrap()).collect();
        hashes.sort();
        assert_eq!(added.hashes(), hashes);
    }

    #[test]
    fn the_stored_form_is_fixed() {
        assert_eq!(String::from(AddedLines::of_file("total = price + tax\n}\n")), "01c966d0a3");
    }

    #[test]
    fn a_formatter_changes_no_hash_and_an_edit_does() {
        let hash = LineHash::of("send('mail', to + 1)");
        assert_eq!(LineHash::of("\tsend( \"mail\", to+1, );\r"), hash);
        assert_eq!(
            Hasher::NEW.and("send(").and("  'mail',").and("to + 1,").and(")").finish(),
            hash
        );
        assert_ne!(LineHash::of("send('mail', to - 1)"), hash);
        assert_eq!(LineHash::of("        } else {        "), None);
    }

    #[test]
    fn only_what_is_new_is_added() {
        let (anchor, new) = ("    let total = sum(items);", "    let tax = total / 5;");
        assert_adds(AddedLines::of_change(anchor, &format!("{new}\n{anchor}")), &[new]);
        assert_adds(AddedLines::of_change(anchor, &format!("{anchor}\n{anchor}")), &[anchor]);
        let diff =
            format!("@@\n {anchor}\n-    let old = 12345678;\n+{new}\n@@\n-{anchor}\n+{anchor}");
        assert_adds(AddedLines::of_diff(diff.lines()), &[new]);
    }

    #[test]
    fn no_hash_depends_on_a_secret() {
        let added = AddedLines::of_file("DB_PASSWORD=Kx9wTr42zzQ\nconnect(db, Kx9wTr42zzQ)");
        assert_adds(added, &["DB_PASSWORD=[REDACTED]", "connect(db, [REDACTED])"]);
        let added = Secrets::default().watch(|| {
            Redacted::new("The password is Kx9wTr42zzQ");
            AddedLines::of_file("connect(db, Kx9wTr42zzQ)")
        });
        assert_adds(added, &["connect(db, [REDACTED])"]);
    }
}
