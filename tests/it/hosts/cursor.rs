//! Cursor as a host, from its documented payloads and transcripts.

use serde_json::{Value, json};

use super::{TASK, assert_summary_has};
use crate::install::{bare_home, settings, text};
use crate::status::needs;
use crate::support::{Home, Run};

const ID: &str = "7d0c1a52-93be-4f0e-8a57-1f2d3c4b5a69";

fn fire(home: &Home, hook: &str, event: &str, mut fields: Value) -> Value {
    fields["hook_event_name"] = json!(event);
    fields["conversation_id"] = json!(ID);
    fields["cursor_version"] = json!("3.20.0");
    fields["workspace_roots"] = json!([home.project]);
    home.hook(hook, fields)
}

#[test]
fn a_session_is_told_by_its_payload_briefed_and_judged_by_its_status() {
    for (status, outcome) in
        [("completed", "completed"), ("aborted", "abandoned"), ("error", "error")]
    {
        let home = Home::new();
        home.add_learning("Prices are in cents", &[]);
        fire(&home, "session-register", "sessionStart", json!({}));
        let reply = fire(&home, "session-start-continuity", "sessionStart", json!({}));
        assert!(reply["additional_context"].as_str().unwrap().contains("Prices are in cents"));
        fire(&home, "prompt-submit", "beforeSubmitPrompt", json!({"prompt": TASK}));
        fire(&home, "stop-turn", "stop", json!({"status": status}));
        for hook in ["end-cleanup", "outcome"] {
            fire(&home, hook, "sessionEnd", json!({"reason": "window_close"}));
        }
        let session = home.show(ID);
        assert_eq!([&session["host"], &session["working_on"]], ["cursor", TASK]);
        assert_eq!(session["outcome"], outcome, "{status}");
    }
}

#[test]
fn a_transcript_is_imported_into_the_project_that_its_folder_names() {
    let home = Home::new();
    let edit = json!({"path": home.project.join("cart.py"), "old_string": "a", "new_string": "b"});
    let prompt = format!("<user_query>\n{TASK}\n</user_query>");
    let lines = [
        json!({"role": "user", "message": {"content": [{"type": "text", "text": prompt}]}}),
        json!({"role": "assistant", "message": {"content": [{"type": "tool_use", "name": "StrReplace", "input": edit}]}}),
        json!({"type": "turn_ended", "status": "aborted"}),
    ];
    let path = home.project.to_str().unwrap();
    let words: Vec<&str> =
        path.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    home.write(
        format!(".cursor/projects/{}/agent-transcripts/{ID}.jsonl", words.join("-")),
        lines.map(|line| format!("{line}\n")).concat(),
    );
    home.ok(&["import"]);
    let thread = &home.list(&["threads"])[0];
    assert_eq!([&thread["host"], &thread["working_on"]], ["cursor", TASK]);
    assert_eq!(thread["resume"], format!("cursor-agent --resume {ID}"));
    assert_summary_has(thread, "cart.py");
}

#[test]
fn a_chat_with_an_excluded_root_is_neither_recorded_nor_imported() {
    for roots in [["shop", "acme"], ["acme", "shop"], ["shop", "acme/api"]] {
        let home = Home::new();
        home.write("orion/config.toml", "exclude = ['~/acme']");
        let prompt = format!("<user_query>\n{TASK}\n</user_query>");
        let line =
            json!({"role": "user", "message": {"content": [{"type": "text", "text": prompt}]}});
        let file = format!(".cursor/projects/shop/agent-transcripts/{ID}.jsonl");
        let file = home.write(file, format!("{line}\n"));
        for (hook, event) in
            [("session-register", "sessionStart"), ("prompt-submit", "beforeSubmitPrompt")]
        {
            let roots = roots.map(|root| home.root.join(root));
            let payload = json!({"hook_event_name": event, "conversation_id": ID, "workspace_roots": roots, "prompt": TASK});
            home.hook(hook, payload);
        }
        home.ok(&["import"]);
        home.ok(&["import", file.to_str().unwrap()]);
        assert!(home.list(&["sessions", "--all"]).is_empty(), "{roots:?}");
        home.write("orion/config.toml", "");
        home.ok(&["import", file.to_str().unwrap()]);
        assert_eq!(home.show(ID)["working_on"], TASK);
    }
}

#[test]
fn the_tasks_of_a_turn_in_an_excluded_project_are_not_remembered() {
    let home = Home::new();
    home.write("orion/config.toml", "exclude = ['~/acme']");
    let call = |name, input| json!({"role": "assistant", "message": {"content": [{"type": "tool_use", "name": name, "input": input}]}});
    let lines = [
        json!({"role": "user", "message": {"content": [{"type": "text", "text": "<user_query>Go on</user_query>"}]}}),
        call(
            "TodoWrite",
            json!({"todos": [{"id": "1", "content": "Bill zanzibar", "status": "pending"}]}),
        ),
        call(
            "Shell",
            json!({"command": "make", "working_directory": home.write("acme/a", "").parent()}),
        ),
    ];
    let file = format!(".cursor/projects/shop/agent-transcripts/{ID}.jsonl");
    home.write(file, lines.map(|line| format!("{line}\n")).concat());
    assert!(home.ok(&["import"]).starts_with("Imported 1 session"));
    assert!(!crate::forget::is_on_disk(&home, "zanzibar"));
}

#[test]
fn install_finds_it_and_uninstall_restores_its_settings() {
    const HOOKS: &str = ".cursor/hooks.json";
    const THEIRS: &str = r#"{"version": 1, "hooks": {"stop": [{"command": "say done"}]}}"#;
    let home = bare_home();
    home.write(HOOKS, THEIRS);
    home.ok(&["install"]);
    assert_eq!(settings(&home, HOOKS)["hooks"]["stop"].as_array().unwrap().len(), 2);
    assert!(settings(&home, ".cursor/mcp.json")["mcpServers"]["orion-hook"].is_object());
    assert!(home.ok(&["doctor"]).contains("Cursor: hooks are registered"));
    home.ok(&["uninstall"]);
    assert_eq!(text(&home, HOOKS), THEIRS);
}

#[test]
fn a_subagents_edit_counts_for_the_chat_in_whose_folder_it_lies() {
    let home = Home::new();
    let said =
        |role, block| format!("{}\n", json!({"role": role, "message": {"content": [block]}}));
    let text = |text: &str| json!({"type": "text", "text": text});
    let asked = |task| said("user", text(&format!("<user_query>\n{task}\n</user_query>")));
    let write = json!({"type": "tool_use", "name": "Write", "input": {"path": home.project.join("tax.py")}});
    let folder = format!(".cursor/projects/shop/agent-transcripts/{ID}");
    home.write(format!("{folder}/{ID}.jsonl"), asked(TASK) + &said("assistant", text("Done.")));
    let work =
        [asked("Write the rates"), said("assistant", write), said("assistant", text("Written."))];
    home.write(format!("{folder}/subagents/1.jsonl"), work.concat());
    home.ok(&["import"]);
    assert_eq!(home.column(&["sessions", "--all"], "id"), [ID]);
    assert!(home.ok(&["brief", ID]).contains("tax.py"));
    assert_eq!(home.turns()[2..], ["Write the rates", "Written."]);
}

fn user(query: &str) -> Value {
    let text = format!("<user_query>{query}</user_query>");
    json!({"role": "user", "message": {"content": [{"type": "text", "text": text}]}})
}

fn agent(block: Value) -> Value {
    json!({"role": "assistant", "message": {"content": [block]}})
}

/// Imports a chat that opens with metadata and the task. Returns the session and its brief.
fn chat(lines: &[Value]) -> (Value, String) {
    let home = Home::new();
    let opening = [json!({"type": "metadata"}), user(TASK)];
    let text: String = opening.iter().chain(lines).map(|line| format!("{line}\n")).collect();
    home.write(format!(".cursor/projects/shop/agent-transcripts/{ID}.jsonl"), text);
    home.ok(&["import"]);
    (home.show(ID), home.ok(&["brief", ID]))
}

#[test]
fn its_own_turn_after_a_background_task_is_a_wake_up() {
    let (session, brief) = chat(&[
        agent(json!({"type": "text", "text": "I still need to round it."})),
        user("Briefly inform the user about the task result."),
        agent(json!({"type": "text", "text": "The server stopped."})),
    ]);
    assert_eq!([&session["working_on"], &session["outcome"]], [TASK, "abandoned"]);
    assert!(!brief.contains("Briefly"), "{brief}");
}

#[test]
fn the_build_button_approves_the_plan_and_the_stop_button_interrupts() {
    let todos = json!({"todos": [{"id": "1", "content": "Round it", "status": "pending"}]});
    let input = json!({"namespace": "cursor", "toolName": "TodoWrite", "arguments": todos});
    let (session, brief) = chat(&[
        agent(
            json!({"type": "tool_use", "name": "CreatePlan", "input": {"plan": "Use one rate."}}),
        ),
        user("Flat tax\n\nImplement the plan as specified, it is attached for your reference."),
        agent(json!({"type": "tool_use", "name": "CallDynamicTool", "input": input})),
        agent(json!({"type": "text", "text": "Starting."})),
        json!({"type": "turn_ended", "status": "error", "error": "User aborted request"}),
    ]);
    assert_eq!([&session["working_on"], &session["left"]], [TASK, "Round it"]);
    assert_eq!(session["reason"], "the person interrupted the last turn");
    assert!(
        brief.to_lowercase().contains("approved") && !brief.contains("not approved"),
        "{brief}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_chat_of_a_running_editor_is_offered_and_shown_with_its_question() {
    let home = Home::new();
    let mut script = String::new();
    for (hook, event, mut fields) in [
        ("prompt-submit", "beforeSubmitPrompt", json!({"prompt": TASK})),
        ("stop-turn", "afterAgentResponse", json!({"text": "Which rate applies?"})),
        ("stop-turn", "stop", json!({"status": "completed"})),
    ] {
        fields["hook_event_name"] = json!(event);
        fields["conversation_id"] = json!(ID);
        fields["workspace_roots"] = json!([home.project]);
        script += &format!("echo '{fields}' | \"$1\" {hook} --strict >/dev/null\n");
    }
    let script = home.write("cursor", script + "touch ready; read never");
    let mut editor = home.program("sh");
    editor.arg(script).arg(crate::support::BINARY).stdin(std::process::Stdio::piped());
    let mut editor = editor.spawn().unwrap();
    crate::support::eventually("the hooks", || home.project.join("ready").exists().then_some(()));

    assert!(home.ok(&["threads"]).contains("still open in its host"));
    assert!(home.agent().start().contains(&format!("**{TASK}**")));
    assert_eq!(needs(&home), ["answer: Which rate applies?"]);
    editor.wait().unwrap();
    assert!(needs(&home).is_empty());
}

#[test]
fn status_shows_a_turn_that_failed() {
    let home = Home::new();
    fire(&home, "prompt-submit", "beforeSubmitPrompt", json!({"prompt": TASK}));
    fire(&home, "stop-turn", "stop", json!({"status": "error", "error_message": "Usage limit"}));
    assert_eq!(needs(&home), ["error: Usage limit"]);
}

#[test]
fn the_editor_is_briefed_again_at_the_next_event_that_takes_context() {
    let next = [("prompt-submit", "beforeSubmitPrompt"), ("pre-tool", "postToolUse")];
    for (version, times) in [("3.12.17", 1), ("2026.10.22-1a2b3c4", 0)] {
        for (hook, event) in next {
            let home = Home::new();
            home.add_learning("Prices are in cents", &[]);
            let told = |hook, event| {
                let payload = json!({"hook_event_name": event, "conversation_id": ID, "prompt": "Hi",
                    "cursor_version": version, "workspace_roots": [home.project]});
                home.hook(hook, payload).to_string().matches("Prices are in cents").count()
            };
            assert_eq!(told("session-start-continuity", "sessionStart"), 1);
            assert_eq!(told("pre-tool", "preToolUse"), 0);
            assert_eq!([told(hook, event), told(hook, event)], [times, 0], "{version} {event}");
        }
    }
}

#[test]
fn an_entry_that_is_run_without_its_arguments_answers_a_payload_in_json() {
    let home = Home::new();
    for payload in [r#"{"hook_event_name": "preToolUse"}"#, "\u{feff}{}\r\n", "{\"cut"] {
        assert_eq!(Run::of(&mut home.command(&[]), payload).ok().stdout, "{}\n");
    }
    assert!(home.ok(&[]).contains("orion-hook"));
}
