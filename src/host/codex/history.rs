//! Where Codex keeps its transcripts, and how they are told from others.

use std::path::{Path, PathBuf};

use super::{Codex, settings, subagents, transcript};
use crate::config::Config;
use crate::host::resume::Reopening;
use crate::host::transcript::{FileKind, LineDecoder, Transcripts};
use crate::host::wire::json::Object;
use crate::host::wire::packed;
use crate::model::session::entry::{Entry, Record};

const ARCHIVE: &str = "archived_sessions";

/// The folder of the Codex that wrote a rollout.
pub fn home_of(rollout: &Path) -> Option<&Path> {
    rollout.ancestors().find(|it| it.ends_with("sessions") || it.ends_with(ARCHIVE))?.parent()
}

/// Where a rollout is now. Codex packs it, archives it and brings it back, and runs no hook.
fn follow(rollout: &Path) -> Option<PathBuf> {
    let plain = packed::plain_name(rollout);
    let mut places = vec![plain.clone()];
    if let (Some(home), Some(name)) = (home_of(rollout), plain.file_name()?.to_str()) {
        let day = name.strip_prefix("rollout-").and_then(|time| time.get(..10));
        places.extend(day.map(|day| home.join("sessions").join(day.replace('-', "/")).join(name)));
        places.push(home.join(ARCHIVE).join(name));
    }
    let mut files = places.into_iter().flat_map(|it| [it.with_added_extension("zst"), it]);
    files.find(|file| file.is_file())
}

impl Transcripts for Codex {
    fn folders(&self, config: &Config) -> Vec<PathBuf> {
        let folder = settings::user_folder(&config.hosts);
        folder.map_or_else(Vec::new, |folder| vec![folder.join("sessions"), folder.join(ARCHIVE)])
    }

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

    fn reopening(&self, rollout: &Path) -> Option<Reopening> {
        let is_archived = follow(rollout)?.parent()?.ends_with(ARCHIVE);
        let home = home_of(rollout).map(Path::to_owned);
        Some(Reopening { first: is_archived.then_some("codex unarchive"), home })
    }

    fn locate_subagent(&self, parent: &Path, id: &str) -> Option<PathBuf> {
        subagents::locate(parent, id)
    }
}

impl LineDecoder for transcript::Decoder {
    fn decode(&mut self, line: &Object, _: Option<&str>) -> Vec<Record> {
        Vec::from_iter(self.record(line))
    }

    fn read_beside(&mut self, path: &Path) -> Option<Entry> {
        self.name.read_new(path)
    }
}
