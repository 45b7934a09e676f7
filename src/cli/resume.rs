//! `resume`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::{listing, output};
use crate::config::Config;
use crate::continuity::resume::{self, Launch};
use crate::git;
use crate::host::resume::Invocation;
use crate::host::{self, Host};
use crate::ingest::catch_up;
use crate::model::session::Session;
use crate::platform::programs;

#[derive(clap::Args)]
pub struct Args {
    /// The session's id, or a unique start of it [default: this folder's newest open work]
    id: Option<String>,
    /// Start a new session in this host, with the brief as its first prompt
    #[arg(long, value_name = "HOST", value_parser = host::parse)]
    host: Option<&'static Host>,
    /// Start the agent in this folder [default: the session's own]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Print the command for a shell, and start nothing
    #[arg(long)]
    print: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = listing::current_store(config)?;
        let id = match &self.id {
            Some(id) => id.clone(),
            None => {
                let here = git::project_at(config, self.project.as_deref().unwrap_or(".".as_ref()));
                listing::follow_checkouts(&store, config, Some(&here))?;
                let work = resume::newest_work(&store, config, &here)?;
                let title = work.working_on.text.unwrap_or_default().line(200);
                let _ = writeln!(io::stderr(), "Resuming {}  {title}", work.id.short());
                work.id.to_string()
            }
        };
        let session = catch_up::find_current(&store, config, &id)?;
        let launch = resume::launch(&store, config, &session, self.host, self.project.as_deref())?;
        drop(store);
        if self.print {
            warn_of_other_branch(&session, &launch);
            return output::verbatim(shell_line(&launch, &git::project_at(config, ".").dir));
        }
        ensure!(
            !launch.would_run_twice(&session),
            "session {} is still running; close it first, or give --host to start a new one",
            session.id.short()
        );
        start(&session, &launch)
    }
}

fn warn_of_other_branch(session: &Session, launch: &Launch) {
    if let (Some(then), Some(now)) = (&session.branch, &launch.project.branch)
        && then != now
    {
        let _ = writeln!(
            io::stderr(),
            "orion-hook: the session was on branch {then}, and the folder is now on {now}"
        );
    }
}

fn shell_line(launch: &Launch, here: &str) -> String {
    launch.invocation.shell_line(Some(launch.project.dir.as_str()).filter(|dir| *dir != here))
}

/// The agent takes this process's place, so this returns only if it cannot be started.
pub fn start(session: &Session, launch: &Launch) -> Result<()> {
    warn_of_other_branch(session, launch);
    let (Invocation { commands, argument, variable }, dir) =
        (&launch.invocation, &launch.project.dir);
    for (index, line) in commands.iter().enumerate() {
        let mut words = line.split(' ');
        let program = words.next().unwrap_or_default();
        let mut command = programs::command(program);
        command.args(words).arg(argument).current_dir(dir).env("PWD", dir);
        for variable in host::session_variables() {
            command.env_remove(variable);
        }
        match variable {
            Some((name, Some(value))) => command.env(name, value),
            Some((name, None)) => command.env_remove(name),
            None => &mut command,
        };
        let is_last = index + 1 == commands.len();
        match if is_last { Err(programs::exec(&mut command)) } else { command.status() } {
            Ok(status) => ensure!(status.success(), "`{line}` failed; give --host to start anew"),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                bail!("`{program}` is not on PATH; install it, or choose another agent with --host")
            }
            Err(error) => return Err(error).context(format!("cannot start `{program}` in {dir}")),
        }
    }
    Ok(())
}
