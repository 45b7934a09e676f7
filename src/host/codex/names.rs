//! A thread's name is not in its rollout, but in `session_index.jsonl`, whose last line counts.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::HOST;
use crate::host::wire::json;
use crate::model::session::entry::Entry;
use crate::text::fingerprint;
use crate::text::redact::Redacted;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Name {
    pub thread: Option<String>,
    /// Hashes of how the first prompt begins, and of the name that was last read.
    opening: Option<String>,
    last: Option<String>,
}

impl Name {
    pub fn hear_prompt(&mut self, text: &str) {
        self.opening.get_or_insert_with(|| opening_of(text));
    }

    pub fn read_new(&mut self, rollout: &Path) -> Option<Entry> {
        let (thread, opening) = (self.thread.as_ref()?, self.opening.as_ref()?);
        let index = HOST.folder_of(rollout)?.join("session_index.jsonl");
        let index = fs::read_to_string(Some(index).filter(|file| file.is_file())?).ok()?;
        let lines = index.lines().filter(|line| line.contains(thread)).flat_map(json::objects);
        let own = lines.flatten().filter(|line| line.is("id", thread));
        let mut names = own.filter_map(|line| line.owned("thread_name")).peekable();
        // At first Codex names a thread by the start of its prompt, cut anywhere.
        names.next_if(|name| opening_of(name) == *opening);
        let name = names.last()?;
        let before = self.last.replace(fingerprint(&name));
        Redacted::non_empty(&name).filter(|_| before != self.last).map(Entry::Renamed)
    }
}

fn opening_of(text: &str) -> String {
    fingerprint(text.chars().filter(|c| !c.is_whitespace()).take(12).collect::<String>())
}
