//! Which agent takes a session up, with which arguments, and in which folder.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::brief;
use crate::config::Config;
use crate::git;
use crate::host::{self, Host};
use crate::memory;
use crate::model::project::Project;
use crate::model::session::Session;
use crate::store::Store;

/// A command to run. Its last argument is a session's id or a prompt, and is never split.
pub struct Launch {
    /// The program and its flags, with spaces between them.
    pub command: &'static str,
    pub argument: String,
    pub project: Project,
    /// The agent reopens its own session, rather than starting one from the brief.
    pub reopens: bool,
}

/// `host` and `dir` are those that the person chose, if any.
pub fn launch(
    store: &Store,
    config: &Config,
    session: &Session,
    host: Option<&'static dyn Host>,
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
        && let Some(command) = host::own_resume(session)
    {
        return Ok(Launch {
            command,
            argument: session.host_id().to_string(),
            project,
            reopens: true,
        });
    }
    let host = host.unwrap_or_else(|| usual_host(session));
    let command = host.start_command().with_context(|| {
        format!("{} cannot be started from a terminal; choose another --host", host.title())
    })?;
    let argument = brief::prompt(session, &brief::gather(store, config, session)?);
    Ok(Launch { command, argument, project, reopens: false })
}

fn usual_host(session: &Session) -> &'static dyn Host {
    match session.host.and_then(host::named) {
        Some(own) if own.start_command().is_some() => own,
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
