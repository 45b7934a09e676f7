//! Copilot CLI as a host.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{TASK, assert_ended};
use crate::status::needs;
use crate::support::{Home, Run};

#[test]
fn the_captured_histories_import_with_their_host_title_and_outcome() {
    let home = Home::new();
    let captures = [
        ("new-resume-error", "1a396efa-6fb5-46ca-820f-16b658e3e8c5", TASK, "error", "error"),
        (
            "tui-interrupt",
            "399c1ff3-6d00-4cf6-80a9-15fd9741062c",
            "Run the slow test",
            "abandoned",
            "interrupted",
        ),
        ("tui", "3b3d4d44-66c8-45ac-a199-ffe24730b0f9", "First prompt", "abandoned", "interrupted"),
    ];
    for (name, id, ..) in captures {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/copilot");
        let events = fs::read(fixtures.join(format!("{name}.jsonl"))).unwrap();
        home.write(format!(".copilot/session-state/{id}/events.jsonl"), events);
    }
    home.ok(&["import"]);
    for (_, id, title, outcome, reason) in captures {
        let session = home.show(id);
        assert_eq!([&session["host"], &session["working_on"]], ["copilot", title]);
        assert_ended(&session, outcome, reason);
    }
}

/// Runs a hook as Copilot CLI runs an entry of Claude Code's settings.
fn through_claudes_settings(home: &Home, hook: &str, payload: &Value) -> Run {
    let mut command = home.command(&[hook]);
    command.env("COPILOT_CLI", "1").env("COPILOT_PROJECT_DIR", &home.project);
    Run::of(command.env("CLAUDE_PROJECT_DIR", &home.project), payload.to_string()).ok()
}

#[test]
fn claude_codes_settings_record_it_as_itself_and_brief_it_in_its_own_form() {
    let home = Home::new();
    home.add_learning("Prices are in cents", &[]);
    let start = json!({
        "hook_event_name": "SessionStart", "session_id": "one", "cwd": home.project, "source": "new",
        "timestamp": "2026-01-02T03:04:05.000Z",
    });
    through_claudes_settings(&home, "session-register", &start);
    let reply = through_claudes_settings(&home, "session-start-continuity", &start).json();
    assert!(reply["additionalContext"].as_str().unwrap().contains("Prices are in cents"));
    assert_eq!(home.show("one")["host"], "copilot");
}

#[test]
fn a_broken_store_or_setting_denies_no_tool() {
    let home = Home::new();
    let call = json!({"hook_event_name": "PreToolUse", "session_id": "one", "tool_name": "Bash"});
    home.write(home.orion.join("store.db"), "not a database, and longer than a header ".repeat(9));
    through_claudes_settings(&home, "pre-tool", &call);
    home.write(home.orion.join("config.toml"), "= broken");
    through_claudes_settings(&home, "pre-tool", &call);
}

#[test]
fn status_follows_a_permission_a_question_and_an_error() {
    let home = Home::new();
    let id = "1a396efa-6fb5-46ca-820f-16b658e3e8c5";
    let mut file = home.transcript();
    file.path = home.write(format!(".copilot/session-state/{id}/events.jsonl"), "");
    let write = |kind: &str, data: Value| {
        let at = chrono::Utc::now().to_rfc3339();
        file.append(format!("{}\n", json!({"type": kind, "timestamp": at, "data": data})));
    };
    let call = |tool: &str, arguments: Value| {
        let request = json!({"toolCallId": tool, "name": tool, "arguments": arguments});
        write("assistant.message", json!({"toolRequests": [request]}));
    };
    let notify = |kind: &str, message: &str| {
        let payload = json!({"sessionId": id, "cwd": home.project, "message": message,
            "hook_event_name": "Notification", "notification_type": kind});
        let mut command = home.command(&["notify", "--host", "copilot", "--strict"]);
        Run::of(&mut command, payload.to_string()).ok();
    };
    write("user.message", json!({"content": TASK}));
    call("bash", json!({"command": "make all"}));
    notify("permission_prompt", "Run command: make all");
    assert_eq!(needs(&home), ["permission: make all"]);
    write("permission.completed", json!({"result": {"kind": "approved"}}));
    assert_eq!(needs(&home), ["working"]);
    write("tool.execution_complete", json!({"toolCallId": "bash", "success": true}));
    call("ask_user", json!({"message": "Which rate?"}));
    notify("elicitation_dialog", "Information requested");
    assert_eq!(needs(&home), ["answer: Which rate?"]);
    write("tool.execution_complete", json!({"toolCallId": "ask_user", "success": true}));
    write("session.error", json!({"message": "429 Too Many Requests"}));
    assert_eq!(needs(&home), ["error: 429 Too Many Requests"]);
}

const EVENTS: &str = ".copilot/session-state/one/events.jsonl";

/// Imports the session `one`, whose events are given by type and data.
fn import(home: &Home, events: &[(&str, Value)]) -> Value {
    let start = ("session.start", json!({"sessionId": "one", "context": {"cwd": home.project}}));
    let line = |(kind, data): &(&str, Value)| format!("{}\n", json!({"type": kind, "data": data}));
    home.write(EVENTS, [&start].into_iter().chain(events).map(line).collect::<String>());
    home.ok(&["import"]);
    home.show("one")
}

fn turn(tool: &str, arguments: Value) -> Vec<(&'static str, Value)> {
    let request = json!({"toolCallId": "a", "name": tool, "arguments": arguments});
    vec![
        ("user.message", json!({"content": TASK})),
        ("assistant.message", json!({"toolRequests": [request]})),
        ("tool.execution_complete", json!({"toolCallId": "a", "success": true})),
    ]
}

#[test]
fn an_autopilot_run_is_completed_with_its_summary_unless_that_was_refused() {
    for (success, outcome) in [(true, "completed"), (false, "abandoned")] {
        let end = json!({"summary": "The total has a levy now.", "success": success});
        let mut events = turn("task_complete", end.clone());
        events.push(("session.task_complete", end));
        let session = import(&Home::new(), &events);
        assert_eq!(session["outcome"], outcome);
        assert_eq!(session["summary"].to_string().contains("has a levy"), success, "{session}");
    }
}

#[test]
fn open_rows_of_its_task_table_keep_a_session_open() {
    for status in ["pending", "in_progress", "blocked", "done"] {
        let home = Home::new();
        let query = format!("INSERT INTO todos VALUES ('Wire', 'done'), ('Round', '{status}')");
        let file = home.write(Path::new(EVENTS).with_file_name("session.db"), "");
        let table = format!("CREATE TABLE todos (title, status); {query}");
        rusqlite::Connection::open(file).unwrap().execute_batch(&table).unwrap();
        let mut events = turn("sql", json!({"query": query}));
        events.push(("assistant.message", json!({"content": "It is wired."})));
        let session = import(&home, &events);
        if status == "done" {
            assert_eq!(session["outcome"], "completed");
        } else {
            assert_ended(&session, "abandoned", "tasks on its list");
            super::assert_summary_has(&session, "Round");
        }
    }
}

#[test]
fn only_the_runs_that_a_person_started_teach() {
    let home = Home::new();
    let mut events = Vec::new();
    for (prompt, mode) in [
        ("From now on, always use pnpm", Some("You are running in non-interactive mode.")),
        ("From now on, always use tabs", None),
        ("From now on, always use ruff", Some("You are an interactive CLI tool.")),
    ] {
        events.push(("user.message", json!({"content": prompt})));
        events.extend(mode.map(|text| ("system.message", json!({"content": text}))));
        events.push(("assistant.message", json!({"content": "OK."})));
    }
    import(&home, &events);
    let learnings = home.column(&["learnings", "--all"], "content");
    assert!(learnings.len() == 1 && learnings[0].to_string().contains("ruff"), "{learnings:?}");
}
