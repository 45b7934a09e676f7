//! Files that two running sessions both edit.

use anyhow::Result;

use super::reminder::Clash;
use crate::host;
use crate::model::session::SessionId;
use crate::store::{Note, Store};

const MAX_PEERS: usize = 32;

/// The files that a live session has edited too, unless `reader` was warned before.
pub fn clashes(
    store: &Store,
    id: &SessionId,
    reader: &SessionId,
    files: &[String],
) -> Result<Vec<Clash>> {
    let mut clashes = Vec::new();
    for file in files {
        let editors = store.sessions_with_note(Note::Edited(file))?;
        for other in editors.iter().filter(|other| *other != id).take(MAX_PEERS) {
            if let Some(peer) = store.session(other)?.filter(host::is_alive) {
                if !store.has_note(reader, Note::Warned(file))? {
                    clashes.push(Clash { file: file.clone(), peer });
                }
                break;
            }
        }
    }
    Ok(clashes)
}
