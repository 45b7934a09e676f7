//! Checks a tool call against the person's guards. It only reads, so a locked store delays nothing.

use std::path::Path;

use anyhow::Result;

use super::context::HookContext;
use crate::git;
use crate::host::protocol;
use crate::host::wire::json::Object;
use crate::model::learning::Learning;
use crate::model::learning::guard::{Call, EditedFile, Guard};
use crate::model::project::{Project, tidy};
use crate::model::session::entry::Action;
use crate::platform::paths::with_slashes;
use crate::tell::Listener;
use crate::tell::guards::Breach;
use crate::text::programs;

pub fn check(context: &HookContext, payload: &Object) -> Result<Option<Breach>> {
    let store = context.store_to_read()?;
    let guarded = store.guarded_learnings()?;
    if guarded.is_empty() {
        return Ok(None);
    }
    let HookContext { config, project, event, now, .. } = context;
    let listener = Listener::new(store, config, project, event.host, *now)?;
    let calls = calls(context, payload);
    if let Some(breach) = Breach::find(&listener, &guarded, &calls)? {
        return Ok(Some(breach));
    }
    if !guarded.iter().flat_map(|it| &it.guards.list).any(|it| matches!(it, Guard::Path(_))) {
        return Ok(None);
    }
    // A file is also guarded by the project that it is in, wherever the session works.
    for call in &calls {
        let Call::Edit(file) = call else { continue };
        let (holder, real_path) = git::project_of_file(config, Path::new(&file.absolute));
        let holders = match holder.git_dir {
            Some(_) => vec![holder],
            None => guarded_folders(context, &guarded, &real_path),
        };
        for holder in holders.iter().filter(|holder| !git::is_excluded(config, holder)) {
            let listener = Listener::new(store, config, holder, event.host, *now)?;
            if let Some(breach) = Breach::find(&listener, &guarded, &[edit(holder, &real_path)])? {
                return Ok(Some(breach));
            }
        }
    }
    Ok(None)
}

/// Outside git, nothing on the disk marks the top of a project.
fn guarded_folders(context: &HookContext, guarded: &[Learning], file: &Path) -> Vec<Project> {
    let of_projects = guarded.iter().filter(|it| it.project_key.is_folder());
    let projects = of_projects.map(|it| git::project_at(context.config, &it.project));
    projects.filter(|project| file.starts_with(&project.root)).collect()
}

fn calls(context: &HookContext, payload: &Object) -> Vec<Call> {
    let run = |line: &str| Call::Run(programs::run_by(line));
    match &context.event.tool {
        // The event's own copy is cut and redacted.
        Some(Action::Run { command }) => {
            vec![run(protocol::whole_command(payload).as_deref().unwrap_or(command))]
        }
        Some(Action::Edit { paths, .. }) => {
            let cwd = Path::new(context.event.cwd.as_ref().unwrap_or(&context.project.dir));
            let mut calls: Vec<Call> =
                paths.iter().map(|path| edit(&context.project, &cwd.join(path))).collect();
            // A line that applies a patch may run more.
            if payload.is("tool_name", "Bash") {
                calls.extend(protocol::whole_command(payload).as_deref().map(run));
            }
            calls
        }
        _ => Vec::new(),
    }
}

fn edit(project: &Project, path: &Path) -> Call {
    let absolute = with_slashes(&tidy(path).to_string_lossy()).into_owned();
    let relative = project.relative(&absolute);
    let in_project = (relative != absolute).then(|| relative.to_owned());
    Call::Edit(EditedFile { absolute, in_project })
}
