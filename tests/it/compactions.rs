//! After a compaction in a host that takes no context then.

use std::fs::OpenOptions;
use std::io::Write;

use serde_json::{Value, json};

use crate::support::agent::context;
use crate::support::{Home, Run};

const HEADING: &str = "This Session Before Compaction";
const ORDER: &str = "Add tax to the cart, and leave the invoices alone";

fn fire(home: &Home, args: &[&str], common: &Value, mut payload: Value) -> String {
    payload.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
    let reply = Run::of(home.command(args).arg("--strict"), payload.to_string()).ok().json();
    reply["additional_context"].as_str().map_or_else(|| context(&reply), str::to_owned)
}

#[test]
fn cursor_is_told_at_the_next_prompt_and_by_one_of_two_entries() {
    let home = Home::new();
    let common =
        json!({"conversation_id": "c1", "cursor_version": "3", "workspace_roots": [home.project]});
    let prompt = |args: &[&str], text| {
        fire(&home, args, &common, json!({"hook_event_name": "beforeSubmitPrompt", "prompt": text}))
    };
    prompt(&["prompt-submit"], ORDER);
    let compact = json!({"hook_event_name": "preCompact", "trigger": "auto"});
    assert_eq!(fire(&home, &["session-start-continuity"], &common, compact), "");

    let told = prompt(&["prompt-submit"], "Go on");
    assert!(told.contains(HEADING) && told.contains(ORDER), "{told}");
    assert_eq!(prompt(&["prompt-submit", "--host", "cursor"], "Go on"), "");
    assert_eq!(prompt(&["prompt-submit"], "And then?"), "");
}

#[test]
fn gemini_is_told_once_for_each_summary_that_its_chat_shows() {
    let home = Home::new();
    let header = json!({"sessionId": "g1", "projectHash": "0", "kind": "main"});
    let chat = home.write(".gemini/tmp/shop/chats/session-g1.jsonl", format!("{header}\n"));
    let append = |line: Value| {
        writeln!(OpenOptions::new().append(true).open(&chat).unwrap(), "{line}").unwrap();
    };
    let user =
        |id: &str, text: &str| json!({"id": id, "type": "user", "content": [{"text": text}]});
    let common = json!({"session_id": "g1", "cwd": home.project, "transcript_path": chat});
    let after_tool = || {
        let call = json!({
            "hook_event_name": "AfterTool",
            "tool_name": "run_shell_command", "tool_input": {"command": "ls"},
        });
        fire(&home, &["pre-tool", "--host", "gemini"], &common, call)
    };
    let prompt = json!({"hook_event_name": "BeforeAgent", "prompt": ORDER});
    fire(&home, &["prompt-submit", "--host", "gemini"], &common, prompt);
    append(user("1", ORDER));
    append(json!({"id": "2", "type": "gemini", "content": "It ends with </state_snapshot>."}));
    assert_eq!(after_tool(), "");

    append(user("3", "<state_snapshot>Tax</state_snapshot>"));
    let told = after_tool();
    assert!(told.contains(HEADING) && told.contains(ORDER), "{told}");
    assert_eq!(after_tool(), "");
    append(json!({"$set": {"messages": [user("4", "<state_snapshot>Tax</state_snapshot>")]}}));
    assert_eq!(after_tool(), "");

    append(json!({"$set": {"messages": [user("5", "<state_snapshot>More</state_snapshot>")]}}));
    assert!(after_tool().contains(ORDER));
}

#[test]
fn a_start_after_a_compaction_is_answered_by_one_of_two_entries() {
    let home = Home::new();
    let agent = home.agent();
    agent.start();
    agent.prompt(ORDER);
    assert!(agent.start_by("compact").contains(ORDER));
    let mut other = agent.command("session-start-continuity");
    let payload = agent.payload("SessionStart", json!({"source": "compact"}));
    assert_eq!(context(&Run::of(other.args(["--host", "claude"]), payload).ok().json()), "");
    assert!(!agent.prompt("Go on").contains(HEADING));
}
