//! The command with which a session's own host reopens it.

use std::env;
use std::path::{Path, PathBuf};

use super::install::program::is_same_file;
use crate::config::variable;
use crate::model::session::Session;
use crate::text::shell_word;

/// Commands to run in turn, each with the argument as its last word.
pub struct Invocation {
    /// Each is a program and its flags, with spaces between them.
    pub commands: Vec<&'static str>,
    /// A session's id or a prompt. It is never split.
    pub argument: String,
    /// A variable to set for them or, without a value, to remove.
    pub variable: Option<(&'static str, Option<PathBuf>)>,
}

impl Invocation {
    /// For a shell that must first go to `dir`, if one is given.
    pub fn shell_line(&self, dir: Option<&str>) -> String {
        let prefix = match &self.variable {
            Some((name, Some(path))) => format!("{name}={} ", shell_word(&path.to_string_lossy())),
            Some((name, None)) => format!("env -u {name} "),
            None => String::new(),
        };
        let mut steps = Vec::from_iter(dir.map(|dir| format!("cd {}", shell_word(dir))));
        let argument = shell_word(&self.argument);
        steps.extend(self.commands.iter().map(|command| format!("{prefix}{command} {argument}")));
        steps.join(" && ")
    }
}

/// The command line that takes a session up again from the folder `here`.
pub fn resume_command(session: &Session, here: &str) -> Option<String> {
    let dir = Some(session.project.as_str()).filter(|dir| *dir != here && Path::new(dir).is_dir());
    Some(own_resume(session)?.shell_line(dir))
}

/// None if the host cannot reopen it, as when it has deleted the transcript.
pub fn own_resume(session: &Session) -> Option<Invocation> {
    if session.remote || session.id.as_str().starts_with('-') {
        return None;
    }
    let host = super::named(session.host?)?;
    let transcript = session.local.transcript.as_ref()?;
    let first = host.transcripts.reopening(transcript)?;
    let usual = env::home_dir().unwrap_or_default().join(host.usual_folder);
    let variable = host.folder_variable.zip(host.folder_of(transcript)).and_then(|(name, home)| {
        // The person's shell may lack what this process has, so an unusual folder is always named.
        if !is_same_file(home, &usual) {
            return Some((name, Some(home.to_owned())));
        }
        variable(name).filter(|now| !is_same_file(now.as_ref(), &usual)).map(|_| (name, None))
    });
    let commands = [first, &[host.resume_command?]].concat();
    Some(Invocation { commands, argument: session.host_id().to_string(), variable })
}
