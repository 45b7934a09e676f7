//! What `install` does around the hooks: it keeps a copy of the program for them, and at a terminal
//! it offers to read the history that the hosts have.

use std::cmp::Reverse;
use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};

use super::{import, listing, output, table};
use crate::config::Config;
use crate::continuity::threads;
use crate::host::install::Program;
use crate::memory::projects;
use crate::platform::lasting::Standing;
use crate::store::{Scope, Store};
use crate::text::count;
use crate::time::Timestamp;

const MAX_PROJECTS: usize = 5;
const MAX_THREADS: usize = 3;

/// Returns what to say of it. A newer copy stays, since it may have upgraded the store.
pub fn keep_copy(ours: &Program, config: &Config, dry_run: bool) -> Result<Vec<String>> {
    let Some(copy) = &ours.copy else { return Ok(Vec::new()) };
    let path = copy.path.display();
    let mut lines = vec![match copy.standing() {
        Standing::Same => format!("The hooks run {path}, which is up to date."),
        Standing::Newer(version) => format!("The hooks run {path}, which is newer ({version})."),
        _ if dry_run => format!("Would copy this program to {path}, for the hooks to run."),
        Standing::Missing | Standing::Outdated => {
            copy.write()?;
            format!("Copied this program to {path}, for the hooks to run.")
        }
    }];
    let is_on_path = config.hosts.search_path.iter().any(|it| Some(&**it) == copy.path.parent());
    lines.push(if is_on_path {
        "  That folder is on your PATH, so you can run it as `orion-hook`.".into()
    } else {
        "  That folder is not on your PATH. Add it, to run `orion-hook` yourself.".into()
    });
    Ok(lines)
}

/// Asks only at a terminal, and only while memory is empty and the hosts have something for it.
pub fn offer_import(config: &Config) -> Result<()> {
    if !(io::stdin().is_terminal() && io::stdout().is_terminal()) || has_sessions(config)? {
        return Ok(());
    }
    if import::transcripts_of_hosts(config).0.is_empty() {
        return output::say(
            "\nYour agents have no history yet. After a session or two, run `orion-hook`.",
        );
    }
    if !agrees("\nImport the history that your agents already have? No model is called. [Y/n] ")? {
        return output::say("`orion-hook import` does that at any time.");
    }
    // What could be read is worth seeing, also if some file could not.
    let imported = import::Args::default().run(config);
    show_findings(&listing::current_store(config)?, config)?;
    imported
}

fn has_sessions(config: &Config) -> Result<bool> {
    Ok(config.store_file().exists()
        && projects::known(&Store::open(config)?, config)?.iter().any(|known| known.sessions > 0))
}

/// The end of the input is no answer, and so no yes.
fn agrees(question: &str) -> Result<bool> {
    write!(io::stdout(), "{question}")?;
    io::stdout().flush()?;
    let mut answer = String::new();
    let read = io::stdin().read_line(&mut answer).context("cannot read the answer")?;
    Ok(read > 0 && matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
}

fn show_findings(store: &Store, config: &Config) -> Result<()> {
    let mut known = projects::known(store, config)?;
    if known.is_empty() {
        return Ok(());
    }
    let mut open = threads::open_threads(store, &Scope::ALL)?;
    open.retain(|thread| thread.local.stale.is_none());
    let (projects, threads) = (count(known.len(), "project"), count(open.len(), "open thread"));
    output::say(format_args!("\nFound {projects} and {threads}.\n"))?;

    known.sort_by_key(|project| Reverse(project.sessions));
    let rows = known.iter().take(MAX_PROJECTS).map(|project| {
        let open = open.iter().filter(|thread| thread.project_key == project.key).count();
        vec![project.sessions.to_string(), open.to_string(), project.key.label().to_owned()]
    });
    table::print(&["SESSIONS", "OPEN", "PROJECT"], rows.collect(), "")?;
    if known.len() > MAX_PROJECTS {
        output::say(format_args!("and {} more", known.len() - MAX_PROJECTS))?;
    }

    if !open.is_empty() {
        output::say("\nLeft unfinished most recently:")?;
        let rows = open.iter().take(MAX_THREADS).map(|thread| {
            let title = thread.working_on.text.as_deref().unwrap_or_default().to_owned();
            vec![thread.id.short().into(), thread.last_heartbeat.age(Timestamp::now()), title]
        });
        table::print(&[], rows.collect(), "")?;
    }
    output::say("\nTry:\n  orion-hook browse --all     find any session as you type, and read it")?;
    match open.first() {
        Some(thread) => output::say(format_args!(
            "  orion-hook resume {}  carry on the newest unfinished work",
            thread.id.short()
        )),
        None => Ok(()),
    }
}
