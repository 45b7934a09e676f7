//! Rare events and set-ups of Claude Code, Codex and Gemini CLI.

use std::fs;

use serde_json::json;

use super::TASK;
use crate::install::{CLAUDE, bare_home, settings, text};
use crate::support::agent::context;
use crate::support::mcp::Client;
use crate::support::transcript::Transcript;
use crate::support::{BINARY, Home};

#[test]
fn a_subagent_does_not_use_up_the_main_agents_reminder() {
    let home = Home::new();
    let agent = home.agent();
    agent.start();
    agent.prompt("Say hello");
    home.add_learning("Rates in discount.py are fractions, never percent", &[]);
    let mut edit =
        json!({"tool_name": "Edit", "tool_input": {"file_path": home.project.join("discount.py")}});
    let main = edit.clone();
    edit["agent_id"] = json!("explorer");
    let reminder = |call| context(&agent.fire("pre-tool", "PreToolUse", call));
    assert!(reminder(edit.clone()).contains("fractions"));
    assert_eq!(reminder(edit), "");
    assert!(reminder(main).contains("fractions"));
}

#[test]
fn a_running_workflow_or_teammate_keeps_the_work_open() {
    for kind in ["workflow", "teammate"] {
        let home = Home::new();
        let agent = home.agent();
        agent.prompt(TASK);
        agent.says("It is under way.");
        let tasks = json!([{"id": "t1", "type": kind, "status": "running", "description": "Tax"}]);
        agent.fire(
            "stop-turn",
            "Stop",
            json!({"last_assistant_message": "It is under way.", "background_tasks": tasks}),
        );
        agent.end("other");
        assert_eq!(home.column(&["threads"], "id"), [&*agent.id], "{kind}");
    }
}

#[test]
fn a_notification_that_asks_nothing_changes_nothing() {
    let home = Home::new();
    let agent = home.agent();
    agent.start();
    agent.prompt(TASK);
    let state = || home.show(&agent.id)["state"].clone();
    let before = state();
    for kind in ["agent_completed", "elicitation_complete", "elicitation_response"] {
        agent.fire("notify", "Notification", json!({"notification_type": kind, "message": "Done"}));
        assert_eq!(state(), before, "{kind}");
    }
    agent.fire("notify", "Notification", json!({"notification_type": "permission_prompt"}));
    assert_eq!(state(), "waiting");
}

#[test]
fn a_key_of_orions_in_claude_codes_payload_drops_no_event() {
    let home = Home::new();
    let agent = home.agent();
    agent.fire("prompt-submit", "UserPromptSubmit", json!({"prompt": TASK, "outcome": "success"}));
    assert_eq!(home.show(&agent.id)["working_on"], TASK);
}

#[test]
fn a_command_that_was_spelled_with_home_is_left_as_it_is() {
    let home = bare_home();
    let binary = home.root.join("bin/orion-hook");
    fs::copy(BINARY, &binary).unwrap();
    let install = || {
        crate::support::Run::of(home.program(&binary).args(["install", "--host", "claude"]), "")
            .ok()
    };
    install();
    let portable = text(&home, CLAUDE).replace(home.root.to_str().unwrap(), "$HOME");
    assert!(portable.contains("$HOME/bin/orion-hook"));
    home.write(CLAUDE, &portable);
    install();
    assert_eq!(text(&home, CLAUDE), portable);
}

#[test]
fn doctor_finds_local_hooks_and_knows_when_only_managed_ones_run() {
    let home = bare_home();
    home.ok(&["install", "--host", "claude"]);
    home.write("shop/.claude/settings.local.json", text(&home, CLAUDE));
    fs::remove_file(home.root.join(CLAUDE)).unwrap();
    assert!(home.run(&["doctor"]).stdout.contains("Claude Code: hooks are registered"));
    home.write("managed/managed-settings.json", r#"{"allowManagedHooksOnly": true}"#);
    assert!(home.run(&["doctor"]).stdout.contains("allowManagedHooksOnly"));
}

#[test]
fn tool_names_fit_every_api_and_a_wait_does_not_claim_to_be_read_only() {
    let plugin: serde_json::Value =
        serde_json::from_str(include_str!("../../../plugin/.mcp.json")).unwrap();
    let server = plugin["mcpServers"].as_object().unwrap().keys().next().unwrap();
    for tool in Home::new().mcp().tools() {
        assert!(format!("mcp__plugin_orion-hook_{server}__{}", tool.name).len() <= 64);
        if tool.name == "wait_for_notifications" {
            assert_ne!(tool.annotations.unwrap().read_only_hint, Some(true));
        }
    }
}

#[test]
fn read_tools_are_allowed_only_when_asked_and_always_keep_to_their_project() {
    let home = bare_home();
    let elsewhere =
        Transcript { cwd: home.write("blog/README", "").with_file_name(""), ..home.transcript() };
    home.import(elsewhere.user("Look at zanzibar"));
    let search = || {
        let args = settings(&home, ".claude.json")["mcpServers"]["orion-hook"]["args"].clone();
        let args: Vec<&str> =
            args.as_array().unwrap().iter().map(|arg| arg.as_str().unwrap()).collect();
        Client::connect(home.command(&args))
            .call("search", json!({"query": "zanzibar", "all_projects": true}))
            .text
    };
    home.write(CLAUDE, "{}\n");
    home.ok(&["install", "--host", "claude"]);
    assert!(!text(&home, CLAUDE).contains("permissions"));
    assert!(!search().contains("Look at"));

    home.ok(&["install", "--host", "claude", "--allow-read-tools"]);
    let allowed = settings(&home, CLAUDE)["permissions"]["allow"].to_string();
    assert!(allowed.contains("mcp__orion-hook__search") && !allowed.contains("learning_add"));
    assert!(!search().contains("Look at"));
    home.write(home.orion.join("config.toml"), "mcp_all_projects = true");
    assert!(search().contains("Look at"));

    home.ok(&["uninstall"]);
    assert_eq!(text(&home, CLAUDE), "{}\n");
}
