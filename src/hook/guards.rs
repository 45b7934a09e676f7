//! Checks a tool call against the person's guards. It only reads, so a locked store delays nothing.

use std::path::Path;

use anyhow::Result;

use super::context::HookContext;
use crate::host::protocol;
use crate::host::wire::json::Object;
use crate::model::learning::guard::{Call, EditedFile};
use crate::model::project::tidy;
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
    Breach::find(&listener, guarded, &calls(context, payload))
}

fn calls(context: &HookContext, payload: &Object) -> Vec<Call> {
    let run = |line: &str| Call::Run(programs::run_by(line));
    match &context.event.tool {
        // The event's own copy is cut and redacted.
        Some(Action::Run { command }) => {
            vec![run(protocol::whole_command(payload).as_deref().unwrap_or(command))]
        }
        Some(Action::Edit { paths, .. }) => {
            let mut calls: Vec<Call> = paths.iter().map(|path| edit(context, path)).collect();
            // A line that applies a patch may run more.
            if payload.is("tool_name", "Bash") {
                calls.extend(protocol::whole_command(payload).as_deref().map(run));
            }
            calls
        }
        _ => Vec::new(),
    }
}

fn edit(context: &HookContext, path: &str) -> Call {
    let cwd = context.event.cwd.as_ref().unwrap_or(&context.project.dir);
    let absolute = with_slashes(&tidy(&Path::new(cwd).join(path)).to_string_lossy()).into_owned();
    let relative = context.project.relative(&absolute);
    let in_project = (relative != absolute).then(|| relative.to_owned());
    Call::Edit(EditedFile { absolute, in_project })
}
