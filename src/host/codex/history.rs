//! Where Codex keeps its transcripts, and how they are told from others.

use std::path::{Path, PathBuf};

use super::{Codex, HOST, subagents};
use crate::host::transcript::{FileKind, Transcripts};
use crate::host::wire::json::Object;
use crate::host::wire::packed;

pub const ARCHIVE: &str = "archived_sessions";

/// Where a rollout is now. Codex packs it, archives it and brings it back, and runs no hook.
fn follow(rollout: &Path) -> Option<PathBuf> {
    let plain = packed::plain_name(rollout);
    let mut places = vec![plain.clone()];
    if let (Some(home), Some(name)) = (HOST.folder_of(rollout), plain.file_name()?.to_str()) {
        let day = name.strip_prefix("rollout-").and_then(|time| time.get(..10));
        places.extend(day.map(|day| home.join("sessions").join(day.replace('-', "/")).join(name)));
        places.push(home.join(ARCHIVE).join(name));
    }
    let mut files = places.into_iter().flat_map(|it| [it.with_added_extension("zst"), it]);
    files.find(|file| file.is_file())
}

impl Transcripts for Codex {
    /// After an earlier prompt is edited, a thread goes on in `rollout-<time>-<thread>_<id>.jsonl`.
    fn file_kind(&self, path: &Path) -> FileKind {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        if name.starts_with("rollout-") && name.contains('_') {
            FileKind::Continuation
        } else {
            FileKind::Unknown
        }
    }

    fn kind_of(&self, line: &Object) -> Option<String> {
        let payload = line.object("payload");
        match &*line.text("type")? {
            "event_msg" if payload.is("type", "item_completed") => {
                payload.object("item").owned("type")
            }
            "event_msg" | "response_item" => payload.owned("type"),
            kind => Some(kind.into()),
        }
    }

    fn begins_with(&self, first: &Object) -> bool {
        first.get("payload").is_some() && first.get("type").is_some()
    }

    fn reopening(&self, rollout: &Path) -> Option<&'static [&'static str]> {
        Some(if follow(rollout)?.parent()?.ends_with(ARCHIVE) { &["codex unarchive"] } else { &[] })
    }

    fn locate_subagent(&self, parent: &Path, id: &str) -> Option<PathBuf> {
        subagents::locate(parent, id)
    }
}
