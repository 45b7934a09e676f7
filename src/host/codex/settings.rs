//! Codex's settings: where they are, what we register, and what can turn that off.

use anyhow::Result;
use serde_json::Value;

use super::servers::TomlServers;
use super::trust;
use crate::host::event::Moment::*;
use crate::host::install::audit::{Audit, Defect, check_switch};
use crate::host::install::command_hooks::CommandHooks;
use crate::host::install::events::on;
use crate::host::install::file::Syntax;
use crate::host::install::hooks::HookEntry;
use crate::host::install::{Settings, Site};

/// What a person must do before Codex runs a new or changed hook.
const TRUST_STEP: &str = "start `codex`, enter /hooks and trust the orion-hook entries";

pub const SETTINGS: Settings = Settings {
    mcp_file: |folder, _, _| folder.join("config.toml"),
    syntax: Syntax::Json,
    servers: &TomlServers,
    tool_approvals: Some(&TomlServers),
    advice: Some(
        "Codex skips new or changed hooks until you trust them: \
         start `codex`, enter /hooks and trust the orion-hook entries.",
    ),
    ..Settings::new(".codex", &HOOKS)
};

const HOOKS: CommandHooks = CommandHooks {
    events: &[
        on("SessionStart", &[Start]),
        on("UserPromptSubmit", &[Prompt]),
        on("PreToolUse", &[BeforeTool]).matching("^(apply_patch|Bash)$"),
        on("PostToolUse", &[AfterTool]).matching("^Bash$"),
        on("SubagentStart", &[Subagent]),
        on("PermissionRequest", &[Wait]),
        on("Stop", &[TurnEnd]),
        // Codex warns at every start about more than 3 seconds for these.
        on("Interrupt", &[Wait]).within(3),
        on("SessionEnd", &[End]).within(3),
    ],
    after_edit: trust::follow_hooks,
    check_switches,
    ..CommandHooks::USUAL
};

fn check_switches(site: &Site, audit: &Audit, entries: &[HookEntry]) -> Result<Vec<Defect>> {
    let layers = audit.layers(site, |site| site.mcp_file)?;
    let mut defects = Vec::from_iter(check_switch(&layers, "features.hooks", false));

    let [_, user] = &layers;
    let states: Vec<&Value> = entries
        .iter()
        .map(|entry| trust::state_of(&user.content, &site.hooks_file, entry))
        .collect();
    if states.iter().any(|state| state["enabled"] == false) {
        defects.push(user.disabled_by("enabled = false under hooks.state".into()));
    }
    let untrusted = states.iter().filter(|state| !state["trusted_hash"].is_string()).count();
    if untrusted > 0 {
        defects.push(Defect::Untrusted { hooks: untrusted, fix: TRUST_STEP });
    }
    Ok(defects)
}
