//! Works out what some of one store's files still need to hold.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde_json::Value;

use super::format::{Entry, Kind, LinesData};
use crate::model::session::cuts::{Cut, Cuts};
use crate::store::Store;

type Key = (Kind, String, Option<Cut>);

/// What the entries that it was shown add up to.
#[derive(Default)]
pub struct Newest {
    /// The batch in which each was last written.
    batches: HashMap<Key, u64>,
    sessions: HashMap<String, Entry>,
    cuts: HashMap<String, Cuts>,
}

fn key(entry: &Entry) -> Key {
    (entry.kind, entry.id.clone(), entry.cut)
}

impl Newest {
    pub fn note(&mut self, entry: &Entry) {
        if let Some(cut) = entry.cut {
            self.cuts.entry(entry.id.clone()).or_default().add(cut);
        }
        let batch = self.batches.entry(key(entry)).or_default();
        if entry.batch > *batch {
            *batch = entry.batch;
            if entry.kind == Kind::Session {
                self.sessions.insert(entry.id.clone(), entry.clone());
            }
        }
    }

    /// Of one file's entries, those that nothing has outdated. Lines come with their session.
    pub fn keep(&self, entries: &[Entry]) -> Result<Vec<Entry>> {
        let (mut kept, mut sessions) = (Vec::new(), HashSet::new());
        for entry in
            entries.iter().filter(|entry| self.batches.get(&key(entry)) == Some(&entry.batch))
        {
            let entry = match entry.cut {
                None => entry.clone(),
                Some(cut) => match self.cuts.get(&entry.id).and_then(|cuts| cuts.last_line_of(cut))
                {
                    Some(last) => up_to(entry, last)?,
                    None => continue,
                },
            };
            if matches!(entry.kind, Kind::Session | Kind::Lines)
                && sessions.insert(entry.id.clone())
            {
                kept.extend(self.sessions.get(&entry.id).cloned());
            }
            if entry.kind != Kind::Session {
                kept.push(entry);
            }
        }
        kept.sort_by_key(|entry| entry.kind);
        Ok(kept)
    }
}

fn up_to(entry: &Entry, last: u32) -> Result<Entry> {
    if last == u32::MAX {
        return Ok(entry.clone());
    }
    let mut lines: LinesData<Value, Value> = serde_json::from_str(entry.data.get())?;
    for rows in [&mut lines.turns, &mut lines.evidence] {
        rows.retain(|row| row["line"].as_u64() <= Some(last.into()));
    }
    Ok(Entry { data: serde_json::value::to_raw_value(&lines)?, ..entry.clone() })
}

/// Whether a file with the one need not be written again for the other.
pub fn are_same(one: &[Entry], other: &[Entry]) -> bool {
    fn texts(entries: &[Entry]) -> HashSet<(Key, &str)> {
        entries.iter().map(|entry| (key(entry), entry.data.get())).collect()
    }
    texts(one) == texts(other)
}

pub fn without_forgotten(store: &Store, entries: Vec<Entry>) -> Result<Vec<Entry>> {
    let mut kept = Vec::new();
    for entry in entries {
        match entry.kind.text_of() {
            Some(kind) if store.is_forgotten(kind, &entry.id)? => {}
            _ => kept.push(entry),
        }
    }
    Ok(kept)
}
