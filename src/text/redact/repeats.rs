//! Masks a value wherever it is repeated, once a rule has found it.

use std::cell::RefCell;
use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::MASK;
use super::spellings::{self, START_BYTES};

/// With more, those in the middle go: the first and the latest are the likeliest to come again.
const MAX_HASHES: usize = 400;
const BUCKETS: usize = 1 << 12;

thread_local! {
    /// Those of the session whose text this thread is reading.
    static WATCHING: RefCell<Option<Secrets>> = const { RefCell::new(None) };
}

/// The values that were masked in one session. Only their salted hashes are serialised.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Secrets(Vec<Hashed>);

#[derive(Clone, Serialize, Deserialize)]
struct Hashed {
    length: usize,
    /// Twelve bits of a hash of its start, which spare hashing at every place in a text.
    bucket: usize,
    salt: u32,
    hash: u64,
    /// Known only to the process that found it.
    #[serde(skip)]
    value: Option<String>,
}

impl Hashed {
    fn of(value: String) -> Self {
        let salt = uuid::Uuid::new_v4().as_fields().0;
        let (length, bucket) = (value.len(), bucket(value.as_bytes()));
        Self { length, bucket, salt, hash: hash(salt, &value), value: Some(value) }
    }

    fn is(&self, value: &str) -> bool {
        self.length == value.len()
            && self.bucket == bucket(value.as_bytes())
            && self.hash == hash(self.salt, value)
    }

    fn is_same(&self, other: &Self) -> bool {
        (self.salt, self.hash) == (other.salt, other.hash)
            || other.value.as_ref().is_some_and(|value| self.is(value))
            || self.value.as_ref().is_some_and(|value| other.is(value))
    }
}

#[inline(always)]
fn bucket(text: &[u8]) -> usize {
    let start = text.first_chunk::<START_BYTES>().map_or(0, |start| u32::from_le_bytes(*start));
    (start.wrapping_mul(0x9e37_79b1) >> (32 - BUCKETS.ilog2())) as usize
}

fn hash(salt: u32, value: &str) -> u64 {
    let digest = Sha256::new().chain_update(salt.to_le_bytes()).chain_update(value).finalize();
    digest.iter().take(6).fold(0, |hash, &byte| hash << 8 | u64::from(byte))
}

impl Secrets {
    /// Every text that `work` redacts loses these values too, and adds its own to them. So no
    /// reader of a host's format can forget to, and a value is masked before its text is cut.
    pub fn watch<T>(&mut self, work: impl FnOnce() -> T) -> T {
        struct Restore<'a>(&'a mut Secrets, Option<Secrets>);
        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                *self.0 = WATCHING.replace(self.1.take()).unwrap_or_default();
            }
        }
        let outer = WATCHING.replace(Some(std::mem::take(self)));
        let _restore = Restore(self, outer);
        work()
    }

    /// Outside [`Self::watch`], a text has only its own.
    pub(super) fn with_watched<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        WATCHING.with_borrow_mut(|watched| work(watched.as_mut().unwrap_or(&mut Self::default())))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether this process has found any of them.
    pub fn has_new(&self) -> bool {
        self.0.iter().any(|hashed| hashed.value.is_some())
    }

    pub(super) fn add(&mut self, values: Vec<String>) {
        for value in values {
            if !self.0.iter().any(|hashed| hashed.is(&value)) {
                self.push(Hashed::of(value));
            }
        }
    }

    /// Returns those that it lacked.
    pub fn merge(&mut self, other: &Self) -> Self {
        let lacks = |new: &&Hashed| !self.0.iter().any(|hashed| hashed.is_same(new));
        let added: Vec<Hashed> = other.0.iter().filter(lacks).cloned().collect();
        for hashed in &added {
            self.push(hashed.clone());
        }
        Self(added)
    }

    fn push(&mut self, hashed: Hashed) {
        if self.0.len() >= MAX_HASHES {
            self.0.remove(MAX_HASHES / 2);
        }
        self.0.push(hashed);
    }

    /// `None` if the text holds none of them.
    pub fn mask(&self, text: &str) -> Option<String> {
        if self.is_empty() {
            return None;
        }
        let mut is_used = [false; BUCKETS];
        for hashed in &self.0 {
            is_used[hashed.bucket % BUCKETS] = true;
        }
        let mut masked = String::new();
        let mut copied = 0;
        for (at, start) in text.as_bytes().windows(START_BYTES).enumerate() {
            if is_used[bucket(start)]
                && let Some(end) = self.end_of_longest(text, at)
            {
                // Two that overlap become one mask.
                if at >= copied {
                    masked.extend([&text[copied..at], MASK]);
                }
                copied = copied.max(end);
            }
        }
        (copied > 0).then(|| masked + &text[copied..])
    }

    fn end_of_longest(&self, text: &str, at: usize) -> Option<usize> {
        let ends = self.0.iter().filter_map(|hashed| {
            let place = at..at.checked_add(hashed.length)?;
            let is_there = hashed.is(text.get(place.clone())?);
            (is_there && spellings::stands_for_itself(text, place.clone())).then_some(place.end)
        });
        ends.max()
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} secrets", self.0.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::redact::{Redacted, note_secrets};

    /// What stands between ‹ and › in `later` is masked, by another process.
    #[track_caller]
    fn check(tell: impl FnOnce(), later: &str) {
        let mut secrets = Secrets::default();
        secrets.watch(tell);
        let stored = serde_json::to_string(&secrets).unwrap();
        let mut secrets: Secrets = serde_json::from_str(&stored).unwrap();
        let expected = later.split(['‹', '›']).step_by(2).collect::<Vec<_>>().join(MASK);
        assert_eq!(&*secrets.watch(|| Redacted::new(&later.replace(['‹', '›'], ""))), expected);
    }

    #[track_caller]
    fn after(first: &str, later: &str) {
        check(|| drop(Redacted::new(first)), later);
    }

    #[test]
    fn a_value_is_masked_wherever_it_stands() {
        after(
            "The password for staging is Kx9wTr42zzQ",
            "(‹Kx9wTr42zzQ›), '‹Kx9wTr42zzQ›'. x -w‹Kx9wTr42zzQ› /a%20‹Kx9wTr42zzQ›/b 用‹Kx9wTr42zzQ›了",
        );
        after("Is the password Winter24?", "Yes, ‹Winter24› works");
        after("password: 'p@ss$w0rd/1'", r"?x=‹p%40ss%24w0rd%2F1› or ‹p@ss\$w0rd/1›");
        after("postgres://app:p%40ssw0rd@db", "I tried ‹p@ssw0rd›");
        after("PIN: 4821", "enter ‹4821›, not 148210");
        after("the password is \"correct horse\"", "‹correct horse› is correct");
        after("Cookie: theme=dark; sid=7b3f90c1e5d2a846", "dark ‹7b3f90c1e5d2a846›");
    }

    #[test]
    fn a_plain_word_is_masked_only_by_itself_and_never_if_it_names_something_else() {
        after("PGPASSWORD=sunflower psql", "Use ‹sunflower›. See src/sunflower.rs, sunflowers");
        after("POSTGRES_PASSWORD=postgres", "start postgres");
        after("postgres://webshop:webshop@db", "the webshop is up");
    }

    #[test]
    fn of_a_private_span_the_whole_and_its_secret_looking_words_are() {
        after("<private>Bluebird</private>", "Project ‹Bluebird›");
        after("<private why=\"hr\">Ann is leaving</private>", "‹Ann is leaving›; Ann is here");
        after(
            "<private>staging takes (Kx9wTr42zzQ), ann@example.com earns 185,000 since 2019; \
             password=sunflower See src/v2/main.rs</private>",
            "staging takes ‹Kx9wTr42zzQ›: ‹ann@example.com›, ‹185,000›, ‹sunflower›, 2019, src/v2/main.rs",
        );
    }

    #[test]
    fn of_an_output_only_what_looks_secret_is() {
        let output = "DB_PASSWORD=Kx9wTr42zzQ\npassword: \"welcome\"";
        check(|| note_secrets(output), "‹Kx9wTr42zzQ›, welcome");
    }

    #[test]
    fn a_text_by_itself_loses_its_own_repeats_and_leaves_nothing_behind() {
        let text = Redacted::new("Try Kx9wTr42zzQ. The password is Kx9wTr42zzQ");
        assert_eq!(&*text, "Try [REDACTED]. The password is [REDACTED]");
        assert_eq!(&*Redacted::new("Kx9wTr42zzQ"), "Kx9wTr42zzQ");
    }

    #[test]
    fn the_first_and_the_latest_outlast_a_flood() {
        let flood = || (0..1000).for_each(|n| drop(Redacted::new(&format!("password=Zq{n}x!k"))));
        check(flood, "‹Zq0x!k› ‹Zq999x!k›");
    }
}
