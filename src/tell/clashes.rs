//! Files that two running sessions both edit.

use anyhow::Result;

use super::mention::title;
use super::{Fact, Listener, Message};
use crate::host;
use crate::model::session::Session;
use crate::store::Note;

const MAX_PEERS: usize = 32;

/// Warns once of each of these files that a live session has edited too.
pub fn add(message: &mut Message, listener: &Listener, files: &[String]) -> Result<()> {
    let store = listener.store;
    let mut has_warned = false;
    message.section("Also Edited By A Running Session");
    for file in files {
        let editors = store.sessions_with_note(Note::Edited(file))?;
        for other in editors.iter().filter(|other| Some(*other) != listener.session).take(MAX_PEERS)
        {
            let may_edit = |peer: &Session| host::is_alive(peer) && !peer.is_stopped_by_error();
            let Some(peer) = store.session(other)?.filter(may_edit) else { continue };
            let fact = Fact::Clash(file.clone());
            if !listener.has_heard(&fact)? {
                let line = format!(
                    "{file} was edited by session {}, which is working on: {}",
                    peer.id.short(),
                    title(&peer)
                );
                has_warned |= message.tell(fact, &line);
            }
            break;
        }
    }
    if has_warned {
        message.line("Read the file again before relying on what you saw of it, and keep that session's changes.");
    }
    Ok(())
}
