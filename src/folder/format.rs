//! The files in a sync folder. This is a promise to later releases: fields and types may be added,
//! and anything else needs a new version.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::memory::record::{EvidenceRecord, SessionRecord, TurnRecord};
use crate::model::session::cuts::Cut;
use crate::model::version::{Revision, Stamp};
use crate::store::{Item, Tombstone};
use crate::text;
use crate::time::Rfc3339;

pub const VERSION: u32 = 1;

const HASH_CHARS: usize = 16;

/// A file never changes, and its name says what it holds. So a part of one is known for that, and
/// a copy under a longer name is as good as the original.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct BatchName {
    /// Rises with each batch that its store writes.
    pub number: u64,
    pub bytes: u64,
    hash: String,
}

impl BatchName {
    pub fn of(number: u64, content: &[u8]) -> Self {
        let hash = text::fingerprint(content)[..HASH_CHARS].to_owned();
        Self { number, bytes: content.len() as u64, hash }
    }

    /// Whatever a sync program has put before or after it.
    pub fn within(file_name: &str) -> Option<Self> {
        let mut parts = file_name.split_once("batch-")?.1.splitn(3, '-');
        Some(Self {
            number: parts.next()?.parse().ok()?,
            bytes: parts.next()?.parse().ok()?,
            hash: parts.next()?.get(..HASH_CHARS)?.to_owned(),
        })
    }
}

impl fmt::Display for BatchName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "batch-{:06}-{}-{}", self.number, self.bytes, self.hash)
    }
}

impl From<BatchName> for String {
    fn from(name: BatchName) -> Self {
        name.to_string()
    }
}

impl TryFrom<String> for BatchName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::within(&text).ok_or("no name of a batch")
    }
}

/// A file's first line. All versions have these fields.
#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    pub writer: String,
    /// A hash of the computer's name and the store's path.
    pub place: String,
    pub computer: String,
    pub person: String,
    /// When the store took this id.
    pub since: Rfc3339,
    pub at: Rfc3339,
}

/// In the order in which they take effect. A tombstone must meet the learnings that outlived its
/// session, and must not spare those that went with it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Session,
    Lines,
    Learning,
    ForgottenLearning,
    ForgottenSession,
    /// Added by a later release.
    #[serde(other)]
    Unknown,
}

impl Kind {
    /// The item whose text it holds.
    pub fn text_of(self) -> Option<Item> {
        match self {
            Self::Session | Self::Lines => Some(Item::Session),
            Self::Learning => Some(Item::Learning),
            Self::ForgottenLearning | Self::ForgottenSession | Self::Unknown => None,
        }
    }
}

/// Each later line. Compaction needs no more of it than this.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    #[serde(rename = "type")]
    pub kind: Kind,
    pub id: String,
    /// The number of the batch in which it was first written.
    pub batch: u64,
    /// For lines. Their session's entry is in the same file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut: Option<Cut>,
    pub data: Box<RawValue>,
}

/// The item whose text is on an entry's line, even if the line is cut off.
pub fn item_on_line(line: &str) -> Option<(Item, String)> {
    let (start, _) = line.split_once(r#","batch":"#)?;
    let entry: Entry = serde_json::from_str(&format!(r#"{start},"batch":0,"data":0}}"#)).ok()?;
    Some((entry.kind.text_of()?, entry.id))
}

#[derive(Serialize, Deserialize)]
pub struct SessionData {
    pub revision: Revision,
    pub record: SessionRecord,
}

#[derive(Serialize, Deserialize)]
pub struct LinesData<Turn = TurnRecord, Evidence = EvidenceRecord> {
    pub turns: Vec<Turn>,
    pub evidence: Vec<Evidence>,
}

#[derive(Serialize, Deserialize)]
pub struct ForgottenData {
    pub tombstone: Tombstone,
    /// The stamps of a learning when it was forgotten, by the names of its parts.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub seen: BTreeMap<String, Stamp>,
}

pub struct Batch {
    pub header: Header,
    /// Empty if its version is a later one.
    pub entries: Vec<Entry>,
}

impl Batch {
    pub fn parse(content: &[u8]) -> Result<Self> {
        let mut lines = content.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
        let header: Header = serde_json::from_slice(lines.next().context("it is empty")?)?;
        let lines = lines.filter(|_| header.version <= VERSION);
        let mut entries: Vec<Entry> =
            lines.map(serde_json::from_slice).collect::<Result<_, _>>()?;
        entries.sort_by_key(|entry| entry.kind);
        Ok(Self { header, entries })
    }

    pub fn render(&self) -> Result<Vec<u8>> {
        let mut content = serde_json::to_vec(&self.header)?;
        for entry in &self.entries {
            content.push(b'\n');
            serde_json::to_writer(&mut content, entry)?;
        }
        content.push(b'\n');
        Ok(content)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_is_known_under_the_names_that_sync_programs_give_copies() {
        let name = BatchName::of(7, b"content");
        for copy in [
            format!("{name}.jsonl"),
            format!("{name} (Ann's conflicted copy 2026-01-02).jsonl"),
            format!("{name}.sync-conflict-20260102-030405-ABCDEFG.jsonl"),
            format!("{name} 2.jsonl"),
            format!("{name}-LAPTOP.jsonl"),
            format!("Copy of {name}.jsonl"),
        ] {
            assert!(BatchName::within(&copy) == Some(name.clone()), "{copy}");
        }
        for other in ["batch-7.jsonl", "batch-1-2-é.jsonl", "batch-x-1-0123456789abcdef", "notes"]
        {
            assert!(BatchName::within(other).is_none(), "{other}");
        }
    }
}
