//! Where Gemini CLI keeps its chats, and which folder each is about. A chat names it only by a hash.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::host::wire::json;
use crate::text;

const MAX_SEARCHED_BYTES: u64 = 4 << 20;
const MAX_UNANSWERED_BYTES: u64 = 256 << 10;
const MAX_PATH_BYTES: usize = 4096;

pub fn folders(home: &Path) -> Vec<PathBuf> {
    let projects = fs::read_dir(home.join("tmp")).into_iter().flatten().flatten();
    let mut folders: Vec<_> = projects.map(|project| project.path().join("chats")).collect();
    folders.sort();
    folders
}

/// Older versions keep a chat as one JSON document.
pub fn is_document(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("session-") && name.ends_with(".json")
}

/// Gemini CLI refuses a chat that was never answered, if it took the prompt back after an error or
/// an interrupt, or put a hook's context in front of it.
pub fn can_be_resumed(chat: &Path) -> bool {
    const SIGNS: [&str; 3] = ["\"$rewindTo\"", "\"removeIds\"", "</hook_context>\\n\\n"];
    let is_small = chat.metadata().is_ok_and(|file| file.len() < MAX_UNANSWERED_BYTES);
    let unanswered =
        is_small.then(|| head(chat)).flatten().filter(|text| !text.contains("\"gemini\""));
    unanswered.is_none_or(|text| !SIGNS.iter().any(|sign| text.contains(sign)))
}

/// The folder named beside the chats, else the one with the chat's hash among the paths in it.
pub fn project(chat: &Path) -> Option<String> {
    let marked = chat.ancestors().nth(2).and_then(|folder| head(&folder.join(".project_root")));
    marked
        .map(|dir| dir.trim().to_owned())
        .filter(|dir| dir.starts_with('/'))
        .or_else(|| by_hash(&head(chat)?))
}

fn by_hash(chat: &str) -> Option<String> {
    let hash = chat.split_once("\"projectHash\"")?.1.split('"').nth(1)?;
    let paths =
        chat.split(['"', '\\']).filter_map(|piece| piece.find('/').map(|start| &piece[start..]));
    let mut tried = HashSet::new();
    paths
        .filter(|path| path.len() < MAX_PATH_BYTES)
        .flat_map(|path| Path::new(path).ancestors().filter_map(Path::to_str))
        .find(|folder| tried.insert(*folder) && text::hex(&Sha256::digest(folder)) == hash)
        .map(str::to_owned)
}

fn head(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    path.is_file()
        .then(|| File::open(path).ok())??
        .take(MAX_SEARCHED_BYTES)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(json::lossy(&bytes).into_owned())
}
