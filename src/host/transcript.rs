//! Whose transcript a file is, and its lines as records.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{claude, codex, gemini};
use crate::host::wire::json::{self, Object};
use crate::host::wire::lines::{Line, Lines};
use crate::model::session::entry::{EXTRACTOR_MARK, Entry, Record, Speaker};
use crate::model::session::{HostName, SessionId};
use crate::time::Timestamp;

/// What must be remembered from one line to the next. It is stored with the cursor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decoder {
    #[serde(skip_serializing_if = "Option::is_none")]
    codex: Option<codex::transcript::Decoder>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gemini: Option<gemini::transcript::Decoder>,
}

/// What is known of a transcript from outside it.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub host: HostName,
    pub dir: Option<&'a str>,
    /// A script gives its prompts, whatever the lines say.
    pub scripted: bool,
}

impl Decoder {
    /// The records of one line. What is not JSON, or not known, gives none.
    pub fn records(&mut self, origin: Origin, line: &[u8]) -> Vec<Record> {
        let line = json::lossy(line);
        let mut records = Vec::new();
        for object in json::intact_objects(&line) {
            match origin.host {
                HostName::Claude | HostName::Orion => {
                    records.extend(claude::transcript::record(&object))
                }
                HostName::Codex => {
                    records.extend(self.codex.get_or_insert_default().record(&object))
                }
                HostName::Gemini => {
                    records.extend(self.gemini.get_or_insert_default().records(&object, origin.dir))
                }
            }
        }
        for entry in
            records.iter_mut().flat_map(|record| &mut record.entries).filter(|_| origin.scripted)
        {
            if let Entry::Prompt { speaker, .. } = entry {
                *speaker = Speaker::Script;
            }
        }
        records
    }
}

pub struct Identity {
    pub host: HostName,
    pub session: SessionId,
    pub cwd: Option<String>,
    pub started_at: Option<Timestamp>,
}

/// Reads a file up to where the conversation begins. None if it holds none, as a subagent's does not.
pub fn identify(path: &Path) -> io::Result<Option<Identity>> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut lines = Lines::open(path)?;
    let (mut decoder, mut host, mut session, mut cwd) = (Decoder::default(), None, None, None);
    while let Some(line) = lines.next()? {
        let Line::Text(line) = line else { continue };
        host = host.or_else(|| json::objects(&json::lossy(line)).next()?.ok().as_ref().map(writer));
        let Some(host) = host else { continue };
        for record in decoder.records(Origin { host, dir: None, scripted: false }, line) {
            let begins = record.is_conversation();
            if matches!(&record.entries[..], [Entry::Prompt { text, .. }] if text.contains(EXTRACTOR_MARK))
            {
                return Ok(None);
            }
            session = session.or(record.session_id);
            cwd = cwd.or(record.cwd);
            if !begins {
                continue;
            }
            // The lines of a Claude Code session may come from the one that it continues.
            if host == HostName::Claude && uuid::Uuid::try_parse(&stem).is_ok() {
                session = None;
            }
            let cwd = if host == HostName::Gemini { gemini::chats::project(path) } else { cwd };
            let session = session.and_then(|id| id.parse().ok()).or(stem.parse().ok());
            return Ok(session.map(|session| Identity {
                host,
                session,
                cwd,
                started_at: record.at,
            }));
        }
    }
    Ok(None)
}

/// By a file's first object, whatever the file is called.
fn writer(first: &Object) -> HostName {
    if codex::transcript::is_its_own(first) {
        HostName::Codex
    } else if gemini::transcript::is_its_own(first) {
        HostName::Gemini
    } else {
        HostName::Claude
    }
}

/// Whether a file found in a folder is worth opening.
pub fn may_be_one(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
        || gemini::chats::is_document(path)
}

/// Whether the host has copied it to another file, and gone on there.
pub fn is_superseded(path: &Path) -> bool {
    gemini::chats::is_document(path) && path.with_extension("jsonl").exists()
}

pub fn is_subagents(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("subagents"))
}
