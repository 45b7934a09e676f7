//! Which agent takes a session up, with which arguments, and in which folder.

use std::cmp::Reverse;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{brief, review, threads};
use crate::config::Config;
use crate::git;
use crate::host::resume::{Invocation, own_resume};
use crate::host::{self, Host};
use crate::log;
use crate::memory;
use crate::model::project::Project;
use crate::model::session::entry::BRIEF_MARK;
use crate::model::session::{HostName, Session, SessionId};
use crate::platform::programs;
use crate::store::{Note, Store};
use crate::time::Timestamp;

/// cmd.exe takes lines of 8,191 characters, and a batch file adds its own paths to ours.
const MAX_BATCH_ARGUMENT: usize = 7000;
/// An agent may first have its person sign in, or trust its hooks.
const TIME_TO_START: Duration = Duration::from_secs(600);

/// What to run, and where.
pub struct Launch {
    pub invocation: Invocation,
    pub project: Project,
    /// The agent reopens its own session, rather than starting one from the brief.
    pub reopens: bool,
}

impl Launch {
    /// Two processes must not write one transcript.
    pub fn would_run_twice(&self, session: &Session) -> bool {
        self.reopens && host::is_alive(session)
    }
}

/// The person's newest thread in this folder, or else in its work tree, or else in its project. A
/// stale one comes last.
pub fn newest_work(store: &Store, config: &Config, here: &Project) -> Result<Session> {
    let scope = memory::scope(store, here)?;
    review::thoroughly(store, config, &scope, here);
    let threads = threads::open_threads(store, &scope)?;
    let own = threads.into_iter().filter(|thread| thread.is_own(config));
    let newest = own.min_by_key(|thread| {
        let ran_in = Path::new(&thread.project);
        let is_elsewhere = [Path::new(&here.dir), &here.root].map(|dir| !ran_in.starts_with(dir));
        (thread.local.stale.is_some(), is_elsewhere, Reverse(thread.last_heartbeat))
    });
    newest.context(
        "you have no open work in this project; give an id from `orion-hook sessions` or \
         `orion-hook threads --all`",
    )
}

/// The thread whose brief a session that starts now is likely to get as its first prompt. No host
/// tells that at the start, and not every host hands its environment to hooks.
pub fn being_handed_over(
    store: &Store,
    host: HostName,
    project: &Project,
    now: Timestamp,
) -> Result<Option<Session>> {
    let Some((id, at)) = store.newest_note(Note::HandedTo(host, &project.key))? else {
        return Ok(None);
    };
    let is_awaited = |thread: &Session| {
        at > now - TIME_TO_START && at >= thread.prompted_at && thread.has_open_work()
    };
    Ok(store.session(&id)?.filter(is_awaited))
}

/// `host` and `dir` are those that the person chose, if any.
pub fn launch(
    store: &Store,
    config: &Config,
    session: &Session,
    host: Option<&'static Host>,
    dir: Option<&Path>,
) -> Result<Launch> {
    let project = match dir {
        Some(dir) if dir.is_dir() => git::project_at(config, dir),
        Some(dir) => bail!("{} is not a folder; check --project", dir.display()),
        None => checkout(store, config, session)?,
    };
    // Hosts look for a session among those of the folder that they are started in.
    if host.is_none()
        && project.dir == session.project
        && let Some(invocation) = own_resume(session)
    {
        return Ok(Launch { invocation, project, reopens: true });
    }
    let host = host.unwrap_or_else(|| usual_host(session));
    let command = host.start_command.with_context(|| {
        format!("{} cannot be started from a terminal; choose another --host", host.title)
    })?;
    let mut argument = brief::prompt(session, &brief::gather(store, config, session)?);
    if command.split(' ').next().is_some_and(programs::is_batch_file) {
        argument = for_batch_file(&argument, &session.id);
    }
    let note = Note::HandedTo(host.name, &project.key);
    let noted = store.briefly(|store| store.add_note(&session.id, note, Timestamp::now()))?;
    noted.unwrap_or_else(log::warn);
    let invocation = Invocation { commands: vec![command], argument, variable: None };
    Ok(Launch { invocation, project, reopens: false })
}

/// The prompt on one line. If that is too long for cmd.exe, the agent is sent to fetch the brief.
fn for_batch_file(prompt: &str, id: &SessionId) -> String {
    let lines: Vec<_> = prompt.split(['\r', '\n']).filter(|line| !line.is_empty()).collect();
    let line = lines.join(" ");
    let escaped_length = |c: char| match c {
        '%' => 8,
        '"' | '\\' => 2,
        _ => c.len_utf16(),
    };
    if line.chars().map(escaped_length).sum::<usize>() <= MAX_BATCH_ARGUMENT {
        return line;
    }
    format!(
        "{BRIEF_MARK}{id}] Run `orion-hook brief {id}`, and carry on the work that it describes. \
             If a question or a plan still waits for my answer, ask me."
    )
}

fn usual_host(session: &Session) -> &'static Host {
    match session.host.and_then(host::named) {
        Some(own) if own.start_command.is_some() => own,
        _ => host::DEFAULT,
    }
}

/// The session's own folder, or the current one, whichever still holds its project.
fn checkout(store: &Store, config: &Config, session: &Session) -> Result<Project> {
    let own = session.project.as_str();
    let folders = if session.remote { [".", own] } else { [own, "."] };
    for folder in folders {
        let project = git::project_at(config, folder);
        if Path::new(folder).is_dir()
            && memory::scope(store, &project)?.contains(&session.project_key)
        {
            return Ok(project);
        }
    }
    let problem = if Path::new(own).is_dir() { "now holds another project" } else { "is not here" };
    bail!(
        "the session's folder {own} {problem}; run this in a checkout of {}, or give --project DIR",
        session.project_key.label()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_file_gets_one_line_that_cmd_can_take() {
        let id = SessionId::random();
        assert_eq!(for_batch_file("Go on.\r\n\n## Plan\n- a\rb", &id), "Go on. ## Plan - a b");
        for long in ["word\n".repeat(2000), "5%\n".repeat(1000)] {
            let line = for_batch_file(&long, &id);
            assert!(line.starts_with(&format!("{BRIEF_MARK}{id}] Run `orion-hook brief {id}`")));
            assert!(!line.contains('\n') && line.len() < 300, "{line}");
        }
    }
}
