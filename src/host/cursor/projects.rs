//! Cursor's folder for each project. It is named after the project's path, with a dash for all but
//! letters and digits, so `/home/dev/my_shop` has `projects/home-dev-my-shop`.

use std::path::{Path, PathBuf};

use crate::host::wire::files::{head, subfolders};
use crate::model::session::SessionId;

const TRANSCRIPTS: &str = "agent-transcripts";
const MAX_SEARCHED_BYTES: u64 = 1 << 20;

/// A session's file, in whichever of the two layouts it is.
pub fn transcript(home: &Path, dir: &str, session: &SessionId) -> Option<PathBuf> {
    let id = session.as_file_name()?;
    let folder = home.join("projects").join(dashed(dir)).join(TRANSCRIPTS);
    let name = format!("{id}.jsonl");
    let flat = folder.join(&name);
    Some(if flat.is_file() { flat } else { folder.join(id).join(name) })
}

/// Only the terminal client's chats can be resumed. It keeps each in `chats/<hash>/<id>`, and it
/// alone puts a transcript directly in the project's folder of them.
pub fn is_from_terminal(transcript: &Path) -> bool {
    if transcript.parent().is_some_and(|folder| folder.ends_with(TRANSCRIPTS)) {
        return true;
    }
    let Some(id) = transcript.file_stem() else { return false };
    let Some(home) = super::HOST.folder_of(transcript) else { return false };
    subfolders(&home.join("chats")).iter().any(|chats| chats.join(id).is_dir())
}

/// The folder that has the project's name: one that the transcript mentions, else one on this
/// computer.
pub fn project(transcript: &Path) -> Option<String> {
    let name = dashed(project_folder(transcript)?.file_name()?.to_str()?);
    if let Some(folder) = mentioned_in(transcript, &name) {
        return Some(folder);
    }
    let root = transcript.ancestors().last()?;
    let below_root = name.strip_prefix(&dashed(root.to_str()?))?.trim_start_matches('-');
    Some(find_below(root, below_root)?.to_str()?.to_owned())
}

fn project_folder(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().find(|folder| folder.ends_with(TRANSCRIPTS))?.parent()
}

fn mentioned_in(transcript: &Path, name: &str) -> Option<String> {
    for string in head(transcript, MAX_SEARCHED_BYTES)?.split('"').filter(|it| it.starts_with('/'))
    {
        for folder in Path::new(string).ancestors().filter_map(Path::to_str) {
            if folder.len() <= 2 * name.len() && dashed(folder) == name {
                return Some(folder.to_owned());
            }
        }
    }
    None
}

/// The folder whose path from `parent` on has this name.
fn find_below(parent: &Path, name: &str) -> Option<PathBuf> {
    for folder in subfolders(parent) {
        let own = dashed(&folder.file_name()?.to_string_lossy());
        if own == name {
            return Some(folder);
        }
        if let Some(rest) = name.strip_prefix(&own).and_then(|rest| rest.strip_prefix('-'))
            && let Some(found) = find_below(&folder, rest)
        {
            return Some(found);
        }
    }
    None
}

fn dashed(path: &str) -> String {
    let mut words: Vec<&str> = path.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    words.retain(|word| !word.is_empty());
    words.join("-")
}
