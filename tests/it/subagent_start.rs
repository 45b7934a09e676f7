//! What a subagent is told when it starts.

use serde_json::{Value, json};

use crate::support::agent::context;
use crate::support::{Home, Run};

const RULE: &str = "Keep prices in whole cents";

fn home_with_rule() -> Home {
    let home = Home::new();
    home.ok(&["learnings", "add", RULE]);
    home
}

fn fire(home: &Home, args: &[&str], payload: &Value) -> Value {
    let mut command = home.command(&["subagent-start", "--strict"]);
    Run::of(command.args(args), payload.to_string()).ok().json()
}

#[test]
fn each_subagent_is_told_the_learnings_once_though_the_main_agent_has_heard_them() {
    let home = home_with_rule();
    let agent = home.agent();
    assert!(agent.start().contains(RULE));
    let start = |id| agent.fire("subagent-start", "SubagentStart", json!({"agent_id": id}));

    let reply = start("one");
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "SubagentStart");
    assert!(context(&reply).contains(RULE));
    assert_eq!(start("one"), Value::Null);
    assert!(context(&start("two")).contains(RULE));
}

#[test]
fn what_a_subagent_heard_is_still_news_to_the_main_agent() {
    let home = home_with_rule();
    let agent = home.agent();
    for fields in [json!({"agent_id": "one"}), json!({})] {
        assert!(context(&agent.fire("subagent-start", "SubagentStart", fields)).contains(RULE));
    }
    assert!(agent.start().contains(RULE));
}

#[test]
fn gemini_gets_the_learnings_after_the_task_with_the_other_arguments_kept() {
    let home = home_with_rule();
    let call = |at: &str, task: &str| {
        let payload = json!({
            "session_id": "g1", "cwd": home.project, "hook_event_name": "BeforeTool",
            "timestamp": at, "tool_name": "invoke_agent",
            "tool_input": {"agent_name": "generalist", "prompt": task},
        });
        fire(&home, &["--host", "gemini"], &payload)["hookSpecificOutput"]["tool_input"].clone()
    };
    let input = call("2026-01-01T10:00:00Z", "Look at the cart");
    let task = input["prompt"].as_str().unwrap();
    assert!(task.starts_with("Look at the cart\n\n") && task.contains(RULE), "{task}");
    assert_eq!(input["agent_name"], "generalist");

    assert_eq!(call("2026-01-01T10:00:00Z", "Look at the cart"), Value::Null);
    assert_eq!(call("2026-01-01T10:00:01Z", task), Value::Null);
    assert_eq!(call("2026-01-01T10:00:02Z", "Look at the cart"), input);
}

#[test]
fn copilot_tells_it_once_though_it_runs_the_hook_from_two_files() {
    let home = home_with_rule();
    let payload = json!({
        "sessionId": "c1", "timestamp": 1_767_261_600_000_u64, "cwd": home.project,
        "transcriptPath": home.root.join(".copilot/session-state/c1/events.jsonl"),
        "agent_id": "child", "parent_agent_id": "c1",
    });
    assert!(fire(&home, &[], &payload)["additionalContext"].as_str().unwrap().contains(RULE));
    assert_eq!(fire(&home, &["--host", "copilot"], &payload), Value::Null);
    assert_eq!(home.run(&["sessions", "--json"]).ok().json(), json!([]));
}

#[test]
fn an_upgrade_leaves_each_of_codexs_hooks_in_its_place() {
    let home = Home::new();
    let file = home.root.join(".codex/hooks.json");
    let read = || serde_json::from_slice::<Value>(&std::fs::read(&file).unwrap()).unwrap();
    home.ok(&["install", "--host", "codex"]);
    let mut old = read();
    old["hooks"]["SubagentStart"] = json!([]);
    for groups in old["hooks"].as_object_mut().unwrap().values_mut() {
        groups.as_array_mut().unwrap().push(json!({"hooks": [{"command": "say hello"}]}));
    }
    home.write(".codex/hooks.json", old.to_string());
    assert!(home.run(&["doctor"]).stdout.contains("missing subagent-start on SubagentStart"));

    home.ok(&["install", "--host", "codex"]);
    let mut new = read();
    let added = new["hooks"]["SubagentStart"].as_array_mut().unwrap().pop().unwrap();
    assert!(added.to_string().contains("subagent-start --host codex"));
    assert_eq!(new, old);
}
