//! Each host's wire formats become our own types here. Nothing else knows their field names.

pub mod claude;
mod codex;
pub mod event;
mod gemini;
pub mod install;
pub mod orion;
pub mod reply;
pub mod transcript;
pub mod wire;

use std::path::PathBuf;

use crate::config::Config;
use crate::model::session::State;
use crate::model::session::{HostName, Session};
use crate::platform::process::Process;
use crate::text::shell_word;

/// Where the hosts keep their transcripts.
pub fn transcript_folders(config: &Config) -> Vec<PathBuf> {
    let hosts = &config.hosts;
    let claude = hosts.claude.iter().map(|home| home.join("projects"));
    let codex = hosts.codex.iter().flat_map(|home| codex::transcript_folders(home));
    let gemini = hosts.gemini.iter().flat_map(|home| gemini::chats::folders(home));
    claude.chain(codex).chain(gemini).collect()
}

/// The command that takes a session up again from the folder `here`; none once the host has
/// deleted its transcript.
pub fn resume_command(session: &Session, here: &str) -> Option<String> {
    let transcript =
        session.local.transcript.as_ref().filter(|path| !session.remote && path.is_file())?;
    let resume = match session.host? {
        HostName::Claude => "claude --resume",
        HostName::Codex => "codex resume",
        HostName::Gemini if gemini::chats::can_be_resumed(transcript) => "gemini --resume",
        HostName::Gemini | HostName::Orion => return None,
    };
    let id = Some(session.id.as_str()).filter(|id| !id.starts_with('-'))?;
    let elsewhere = session.project != here && std::path::Path::new(&session.project).is_dir();
    let change_folder =
        if elsewhere { format!("cd {} && ", shell_word(&session.project)) } else { String::new() };
    Some(format!("{change_folder}{resume} {}", shell_word(id)))
}

/// Whether the session's host still runs it on this computer.
pub fn is_alive(session: &Session) -> bool {
    session.state != State::Ended
        && !session.remote
        && session.process.is_some_and(Process::is_alive)
}
