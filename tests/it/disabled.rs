//! What is typed while hooks are disabled stays out.

use serde_json::json;

use crate::forget::is_on_disk;
use crate::support::agent::Agent;
use crate::support::{Home, Run};

fn turn_under_variable(agent: &Agent, prompt: &str) {
    let mut hook = agent.command("prompt-submit");
    let payload = agent.payload("UserPromptSubmit", json!({"prompt": prompt}));
    Run::of(hook.env("ORION_DISABLE", "1"), payload).ok();
    agent.user(prompt).says("I see.");
}

#[test]
fn a_disabled_session_is_imported_only_when_its_file_is_named() {
    for settings in ["", "exclude = ["] {
        let home = Home::new();
        home.write("orion/config.toml", settings);
        let agent = home.agent();
        turn_under_variable(&agent, "Look at zanzibar");
        home.write("orion/config.toml", "");
        home.transcript().user("Add tax");
        home.ok(&["import"]);
        home.ok(&["import", "--rebuild", agent.path.parent().unwrap().to_str().unwrap()]);
        assert_eq!(home.column(&["sessions"], "working_on"), ["Add tax"]);
        assert!(!is_on_disk(&home, "zanzibar") && !is_on_disk(&home, &agent.id));
        assert_eq!(home.import(&agent)["working_on"], "Look at zanzibar");
    }
}

#[test]
fn a_known_session_keeps_the_turns_around_those_that_were_disabled() {
    for is_rewritten in [false, true] {
        let home = Home::new();
        let agent = home.agent();
        agent.prompt("Add tax");
        agent.answer("Tax is added.");
        turn_under_variable(&agent, "Never use zanzibar in this repo.");
        agent.fire("stop-turn", "Stop", json!({"last_assistant_message": "No zanzibar."}));
        for command in [&["process-turn"][..], &["read", &agent.id], &["import"]] {
            home.ok(command);
        }
        agent.start_by("resume");
        agent.line(json!({"type": "ai-title", "aiTitle": "Tax and zanzibar"}));
        agent.prompt("Round the total");
        agent.answer("It is rounded.");
        if is_rewritten {
            let lines = std::fs::read_to_string(&agent.path).unwrap();
            home.write(&agent.path, format!("{{\"type\":\"note\"}}\n{lines}"));
        }
        home.ok(&["import", "--rebuild"]);
        assert_eq!(home.turns(), ["Add tax", "Tax is added.", "Round the total", "It is rounded."]);
        assert!(!is_on_disk(&home, "zanzibar"));
        home.import(&agent);
        assert_eq!(home.turns().len(), 6);
    }
}

#[test]
fn the_setting_in_the_file_withholds_as_the_variable_does() {
    let home = Home::new();
    home.write("orion/config.toml", "disable = true");
    let agent = home.agent();
    agent.prompt("Look at zanzibar");
    agent.answer("I see.");
    home.write("orion/config.toml", "");
    agent.prompt("Add tax");
    agent.answer("Tax is added.");
    home.ok(&["import"]);
    assert_eq!(home.turns(), ["Add tax", "Tax is added."]);
}
