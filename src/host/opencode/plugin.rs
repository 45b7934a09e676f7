//! The plugin file through which opencode runs our hooks.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::settings;
use crate::host::event::Hook;
use crate::host::event::Moment::*;
use crate::host::install::audit::{Audit, Defect, Registration};
use crate::host::install::events::{EventHooks, on, on_compaction};
use crate::host::install::program::{HOME_FOLDERS, NAME};
use crate::host::install::{Attachment, Plan, Site, mcp};

const TEMPLATE: &str = include_str!("plugin.js");
/// Opens every release's plugin.
const MARK: &str = "// Written by `orion-hook install`";
const BEFORE_PROGRAM: &str = "const PROGRAM = ";

/// `session.start` and `subagent.start` are the plugin's own names for a session's first prompt in
/// this process. The hooks find out which of the two it is. The other names are version 1's.
const EVENTS: &[EventHooks] = &[
    on("session.start", &[Start]),
    on_compaction("session.compacted"),
    on("subagent.start", &[Subagent]),
    on("chat.message", &[Prompt]),
    on("tool.execute.before", &[BeforeTool])
        .matching("^(edit|multiedit|write|apply_patch|patch|bash|shell)$"),
    on("tool.execute.after", &[AfterTool]).matching("^(bash|shell)$"),
    on("permission.asked", &[Wait]),
    on("permission.replied", &[Wait]),
    on("question.asked", &[Wait]),
    on("question.replied", &[Wait]),
    on("question.rejected", &[Wait]),
    on("session.idle", &[TurnEnd]),
    on("dispose", &[End]).only(Hook::EndCleanup),
];

pub struct Plugin;

impl Attachment for Plugin {
    fn install(&self, site: &Site, plan: &mut Plan) -> Result<()> {
        let program = if site.needs_guard() { NAME } else { plan.ours.path() };
        let file = plan.file(site, &site.hooks_file)?;
        ensure!(
            file.text().is_empty() || file.text().starts_with(MARK),
            "{} was not written by orion-hook; rename it",
            file.path.display()
        );
        if !is_current(file.text(), program) {
            file.set_text(source(program));
        }
        mcp::register(site, plan)
    }

    fn uninstall(&self, site: &Site, plan: &mut Plan) -> Result<()> {
        let ours = plan.ours;
        let file = plan.file(site, &site.hooks_file)?;
        if file.text().starts_with(MARK) {
            file.delete();
        }
        for path in settings::config_files(site) {
            mcp::remove(site.servers(), plan.file(site, &path)?, ours)?;
        }
        Ok(())
    }

    fn events(&self) -> &'static [EventHooks] {
        EVENTS
    }

    fn audit(&self, site: &Site, audit: &Audit) -> Result<Registration> {
        let file = site.read(&site.hooks_file)?;
        if !file.text().starts_with(MARK) {
            return Ok(Registration::None);
        }
        let program = program_in(file.text());
        let mut defects = audit.check_programs(site, program.as_ref().as_slice())?;
        if !program.as_ref().is_some_and(|program| is_current(file.text(), program)) {
            defects.push(Defect::Outdated);
        }
        Ok(Registration::Hooks(defects))
    }
}

fn source(program: &str) -> String {
    let mut events = String::from("{\n");
    for event in EVENTS {
        let mut hooks = Vec::new();
        for timed in event.hooks() {
            hooks.push(json!({"hook": timed.hook.as_str(), "seconds": timed.seconds}));
        }
        let entry = json!({"tools": event.matcher, "hooks": hooks});
        events.push_str(&format!("  {}: {entry},\n", Value::from(event.name)));
    }
    events.push('}');
    // The path goes in last, so that nothing in it is replaced.
    let source = TEMPLATE.replacen("__EVENTS__", &events, 1);
    let source = source.replacen("__FOLDERS__", &json!(HOME_FOLDERS).to_string(), 1);
    source.replacen("__PROGRAM__", &Value::from(program).to_string(), 1)
}

/// Git may have changed the line endings of a project's copy.
fn is_current(text: &str, program: &str) -> bool {
    text.lines().eq(source(program).lines())
}

fn program_in(text: &str) -> Option<String> {
    let literal = text.lines().find_map(|line| line.strip_prefix(BEFORE_PROGRAM))?;
    serde_json::from_str(literal.trim_end_matches(';')).ok()
}
