//! A subagent has a rollout of its own, which is named by its thread's id.

use std::fs;
use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta};

use crate::host::wire::json::Object;
use crate::host::wire::packed;
use crate::model::session::entry::Entry;
use crate::text::redact::Redacted;

/// The thread that an event of its parent names, as each version spells it.
pub fn named_in(item: &Object) -> Option<String> {
    let first_receiver = || item.get("receiver_thread_ids")?.list()?.first()?.text();
    let id = item.any(&["agent_thread_id", "new_thread_id"]).and_then(|id| id.text());
    Some(id.or_else(first_receiver)?.into_owned())
}

/// The session that a subagent's header names. Codex's own helpers, such as the one that reviews
/// approvals, work for no task of the session.
pub fn parent_in(meta: &Object) -> Option<String> {
    let kind = meta.object("source");
    let spawn = kind.object("subagent").object("thread_spawn");
    if spawn.keys().next().is_none() && !kind.is("subagent", "review") {
        return None;
    }
    let root = meta.owned("session_id").filter(|root| Some(root) != meta.owned("id").as_ref());
    root.or(meta.owned("parent_thread_id")).or(spawn.owned("parent_thread_id"))
}

/// The task in a message from another agent. Where that is encrypted, its name stands for it.
pub fn task_in(message: &Object) -> Option<Entry> {
    let text = message.get("content")?.joined_text();
    let (heading, plain) = text.strip_prefix("Message Type: NEW_TASK")?.split_once("Payload:")?;
    let sealed = message.objects("content").iter().find_map(|part| part.owned("encrypted_content"));
    let readable = sealed.as_deref().filter(|text| text.contains(' ') || !text.is_ascii());
    let task = Redacted::non_empty(readable.unwrap_or(plain));
    task.or_else(|| Redacted::non_empty(heading.trim().lines().next()?)).map(Entry::Relayed)
}

/// It lies beside its parent's, or in the folder of the local day on which it began.
pub fn locate(parent: &Path, id: &str) -> Option<PathBuf> {
    let mut folders = vec![parent.parent()?.to_owned()];
    if let Some(home) = super::HOST.folder_of(parent)
        && let Some(made) = uuid::Uuid::try_parse(id).ok().and_then(|id| id.get_timestamp())
        && let Some(made) = DateTime::from_timestamp(made.to_unix().0 as i64, 0)
    {
        for days in [0, -1, 1] {
            let day = (made + TimeDelta::days(days)).format("%Y/%m/%d").to_string();
            folders.push(home.join("sessions").join(day));
        }
        folders.push(home.join(super::history::ARCHIVE));
    }
    let ending = format!("-{id}.jsonl");
    let mut files = folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|it| it.path());
    files.find(|file| packed::plain_name(file).to_string_lossy().ends_with(&ending))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_task_that_is_encrypted_is_known_by_its_name() {
        let heading = "Message Type: NEW_TASK\nTask name: /root/rate\nSender: /root\nPayload:\n";
        for (sealed, task) in [("Add it", "Add it"), ("gAAAAABo3x==", "Task name: /root/rate")] {
            let content = json!([{"text": heading}, {"encrypted_content": sealed}]);
            let message = json!({"content": content}).to_string();
            let found = task_in(&serde_json::from_str(&message).unwrap());
            assert_eq!(found, Some(Entry::Relayed(Redacted::new(task))));
        }
    }
}
