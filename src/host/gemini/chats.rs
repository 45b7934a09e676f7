//! What a chat's file shows: whether it can be resumed, and its project, which it names by a hash.

use std::collections::HashSet;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::host::wire::files::head;

const MAX_SEARCHED_BYTES: u64 = 4 << 20;
const MAX_UNANSWERED_BYTES: u64 = 256 << 10;
const MAX_PATH_BYTES: usize = 4096;

/// Older versions keep a chat as one JSON document.
pub fn is_document(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("session-") && name.ends_with(".json")
}

/// Gemini CLI refuses a chat that was never answered, if it took the prompt back after an error or
/// an interrupt, or put a hook's context in front of it.
pub fn can_be_resumed(chat: &Path) -> bool {
    const SIGNS: [&str; 3] = ["\"$rewindTo\"", "\"removeIds\"", "</hook_context>\\n\\n"];
    let Ok(metadata) = chat.metadata() else { return true };
    if metadata.len() >= MAX_UNANSWERED_BYTES {
        return true;
    }
    let Some(text) = head(chat, MAX_SEARCHED_BYTES) else { return true };
    let was_answered = text.contains("\"gemini\"");
    was_answered || !SIGNS.iter().any(|sign| text.contains(sign))
}

/// The folder named beside the chats, else the one with the chat's hash among the paths in it.
pub fn project(chat: &Path) -> Option<String> {
    if let Some(folder) = chat.ancestors().nth(2)
        && let Some(root) = head(&folder.join(".project_root"), MAX_SEARCHED_BYTES)
        && Path::new(root.trim()).has_root()
    {
        return Some(root.trim().to_owned());
    }
    by_hash(&head(chat, MAX_SEARCHED_BYTES)?)
}

fn by_hash(chat: &str) -> Option<String> {
    let (_, after_key) = chat.split_once("\"projectHash\"")?;
    let hash = after_key.split('"').nth(1)?;
    let mut tried = HashSet::new();
    for piece in chat.split(['"', '\\']) {
        let Some(start) = piece.find('/') else { continue };
        let path = &piece[start..];
        if path.len() >= MAX_PATH_BYTES {
            continue;
        }
        for folder in Path::new(path).ancestors().filter_map(Path::to_str) {
            if tried.insert(folder) && hex::encode(Sha256::digest(folder)) == hash {
                return Some(folder.to_owned());
            }
        }
    }
    None
}
