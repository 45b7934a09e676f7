use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{TASK, assert_ended, assert_summary_has, fire, turns};
use crate::support::Home;
use crate::support::agent::context;
use crate::support::transcript::Transcript;

const SHELL: &str = "run_shell_command";

/// Writes a chat as Gemini CLI does.
pub struct Chat<'a> {
    home: &'a Home,
    pub file: Transcript,
}

impl<'a> Chat<'a> {
    pub fn new(home: &'a Home) -> Self {
        let mut file = home.transcript();
        home.write(".gemini/tmp/shop/.project_root", home.project.to_str().unwrap());
        let header = json!({"sessionId": file.id, "projectHash": "0", "kind": "main"});
        file.path = home.write(
            format!(".gemini/tmp/shop/chats/session-{}.jsonl", &file.id[..8]),
            format!("{header}\n"),
        );
        let chat = Self { home, file };
        chat.user("<session_context>\nThis is the Gemini CLI.\n</session_context>");
        chat
    }

    fn line(&self, line: Value) -> &Self {
        self.file.append(format!("{line}\n"));
        self
    }

    fn message(&self, kind: &str, content: Value) -> &Self {
        self.line(message(kind, content))
    }

    pub fn user(&self, text: &str) -> &Self {
        self.message("user", json!([{"text": text}])).line(json!({"$set": {"lastUpdated": "now"}}))
    }

    fn says(&self, text: &str) -> &Self {
        self.message("gemini", json!(text))
    }

    /// The message is written once for its words, and again for each state of the call.
    fn calls(&self, tool: &str, args: Value, states: &[(&str, &str)]) -> &Self {
        let mut message = message("gemini", json!("On it."));
        self.line(message.clone());
        let id = uuid::Uuid::new_v4().to_string();
        for (status, output) in [("scheduled", "")].iter().chain(states) {
            let result = json!([{"functionResponse": {"id": id, "response": {"output": output}}}]);
            message["toolCalls"] =
                json!([{"id": id, "name": tool, "args": args, "status": status, "result": result}]);
            self.line(message.clone());
        }
        self
    }

    fn fire(&self, hook: &str, event: &str, fields: Value) -> Value {
        fire(self.home, (&self.file.id, &self.file.path), hook, event, fields)
    }

    fn import(&self) -> Value {
        self.home.import(&self.file)
    }
}

fn message(kind: &str, content: Value) -> Value {
    let (id, now) = (uuid::Uuid::new_v4().to_string(), chrono::Utc::now().to_rfc3339());
    json!({"id": id, "timestamp": now, "type": kind, "content": content})
}

#[test]
fn a_message_that_is_written_again_counts_once_across_readings() {
    let home = Home::new();
    let chat = Chat::new(&home);
    chat.user(TASK).calls("replace", json!({"file_path": "cart.py"}), &[("success", "Modified.")]);
    chat.calls(SHELL, json!({"command": "git commit -m Tax"}), &[("success", "Output: ok")])
        .import();
    let lines = std::fs::read_to_string(&chat.file.path).unwrap();
    chat.says("Tax is added.").file.append(format!("{}\n", lines.lines().last().unwrap()));
    let session = chat.import();
    assert_ended(&session, "completed", "carried out");
    assert_summary_has(&session, "Changed cart.py");
    assert_eq!(
        turns(&home),
        [&format!("person: {TASK}"), "agent: On it.", "agent: On it.", "agent: Tax is added."]
    );
}

#[test]
fn a_command_fails_by_its_exit_code_not_by_what_it_prints() {
    let home = Home::new();
    let after = |output| {
        let chat = Chat::new(&home);
        chat.user(TASK).calls(SHELL, json!({"command": "pytest -q"}), &[("success", output)]);
        chat.says("Tax is added.").import()
    };
    let failed = "<untrusted_context>\nOutput: 1 failed\nExit Code: 1\nProcess Group PGID: 9\n</untrusted_context>";
    assert_ended(&after(failed), "abandoned", "check failed");
    assert_eq!(
        after("Output: case 1\nExit Code: 1\n2 passed\nProcess Group PGID: 9")["outcome"],
        "completed"
    );
}

#[test]
fn each_way_to_stop_has_its_reason() {
    let home = Home::new();
    let chat = || Chat::new(&home);
    let (make, cancelled) = (json!({"command": "make"}), json!("Request cancelled."));
    assert_summary_has(
        &chat().user(TASK).calls(SHELL, make.clone(), &[]).import(),
        "stopped at `make`",
    );
    assert_ended(
        &chat().user(TASK).message("info", cancelled).import(),
        "abandoned",
        "interrupted",
    );
    assert_ended(
        &chat().user(TASK).calls(SHELL, make, &[("cancelled", "")]).import(),
        "abandoned",
        "refused",
    );
    let rejected = [(
        "success",
        "Plan rejected. User feedback: Keep rates in a file\n\nThe plan is stored at: x",
    )];
    assert_ended(
        &chat().user(TASK).calls("exit_plan_mode", json!({}), &rejected).import(),
        "abandoned",
        "plan",
    );
    assert_eq!(turns(&home).last().unwrap(), "person: Keep rates in a file");

    let todos = json!({"todos": [{"description": "Round totals", "status": "in_progress"}]});
    let listed = chat()
        .user(TASK)
        .calls("write_todos", todos, &[("success", "")])
        .says("Rates are in.")
        .import();
    assert_summary_has(&listed, "Round totals");
    let mistyped = chat()
        .user("What is the tax rate?")
        .says("A tenth.")
        .message("error", json!("Unknown command"))
        .import();
    assert_eq!(mistyped["outcome"], "completed");
}

#[test]
fn an_api_error_stays_one_although_the_hook_tells_of_an_answer() {
    let home = Home::new();
    for said in ["[no response text]", "Let me look."] {
        let chat = Chat::new(&home);
        chat.fire("prompt-submit", "BeforeAgent", json!({"prompt": TASK}));
        chat.user(TASK).message("error", json!("[API Error: Quota exceeded]"));
        chat.fire("stop-turn", "AfterAgent", json!({"prompt": TASK, "prompt_response": said}));
        chat.fire("outcome", "SessionEnd", json!({"reason": "exit"}));
        assert_ended(&home.show(&chat.file.id), "error", "Quota exceeded");
    }
}

#[test]
fn no_resume_is_offered_for_a_chat_whose_only_prompt_was_taken_back() {
    let home = Home::new();
    let chat = Chat::new(&home);
    let session = chat.user(TASK).line(json!({"$rewindTo": "1"})).import();
    assert_eq!((&session["outcome"], &session["resume"]), (&json!("abandoned"), &Value::Null));
    assert!(chat.user(TASK).says("Tax is added.").import()["resume"].is_string());
}

#[test]
fn a_reminder_comes_after_the_tool_where_context_reaches_the_model() {
    let home = Home::new();
    home.add_learning("Never edit api/client.ts by hand", &[]);
    let call = json!({"tool_name": "replace", "tool_input": {"file_path": home.project.join("api/client.ts")}});
    let reply = Chat::new(&home).fire("pre-tool", "AfterTool", call);
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "AfterTool");
    assert!(context(&reply).contains("by hand"), "{reply}");
}

#[test]
fn after_a_clear_the_briefing_comes_once_with_the_first_prompt() {
    let home = Home::new();
    let (cleared, next) = (Chat::new(&home), Chat::new(&home));
    cleared.user(TASK).fire("outcome", "SessionEnd", json!({"reason": "clear"}));
    assert_eq!(home.column(&["threads"], "outcome"), ["handoff"]);
    let start = next.fire("session-start-continuity", "SessionStart", json!({"source": "clear"}));
    assert!(
        start["systemMessage"].as_str().unwrap().contains(TASK) && context(&start).is_empty(),
        "{start}"
    );
    let prompt =
        || context(&next.fire("prompt-submit", "BeforeAgent", json!({"prompt": "Say hello"})));
    assert!(prompt().contains(TASK));
    assert_eq!(prompt(), "");
}

#[test]
fn only_what_the_person_typed_is_theirs() {
    let home = Home::new();
    let chat = Chat::new(&home);
    let with_file = format!(
        "{TASK}\n--- Content from referenced files ---\nAlways use yarn\n--- End of content ---"
    );
    chat.fire("prompt-submit", "BeforeAgent", json!({"prompt": with_file}));
    assert_eq!(home.column(&["sessions"], "working_on"), [TASK]);
    chat.user("<hook_context>Never use tabs</hook_context>");
    chat.message(
        "user",
        json!([{"text": with_file}, {"text": "<hook_context>Use make</hook_context>"}]),
    );
    chat.message(
        "gemini",
        json!([{"text": "[The previous response was interrupted before it completed.]"}]),
    );
    chat.user("Please continue.").says("Tax is added.").user("/stats");
    chat.user("I ran the following shell command:\n```sh\nls\n```");
    assert_eq!(chat.import()["outcome"], "completed");
    chat.user("<hook_context>notes</hook_context>\n\nNo, use pnpm, not npm").import();
    assert_eq!(
        turns(&home),
        [&format!("person: {TASK}"), "agent: Tax is added.", "script: No, use pnpm, not npm"]
    );
}

#[test]
fn what_a_compression_writes_again_is_not_said_again() {
    let home = Home::new();
    let chat = Chat::new(&home);
    chat.user(TASK).says("Tax is added.");
    chat.message("user", json!([{"text": "<state_snapshot>Always use yarn</state_snapshot>"}]));
    chat.message("gemini", json!([{"text": "Got it."}])).message("user", json!([{"text": TASK}]));
    chat.message("gemini", json!([{"text": "Tax is added."}]))
        .line(json!({"$patch": {"removeIds": []}}));
    chat.user("Now round it").import();
    assert_eq!(
        turns(&home),
        [
            &format!("person: {TASK}"),
            "agent: Tax is added.",
            "summary: Always use yarn",
            "person: Now round it"
        ]
    );
}

#[test]
fn a_resume_keeps_the_chat_although_its_start_names_another_file() {
    let home = Home::new();
    let chat = Chat::new(&home);
    chat.user(TASK).import();
    let stub = home.write(
        ".gemini/tmp/shop/chats/session-stub.jsonl",
        "{\"sessionId\":\"x\",\"projectHash\":\"0\"}\n",
    );
    chat.fire(
        "session-start-continuity",
        "SessionStart",
        json!({"source": "resume", "transcript_path": stub}),
    );
    assert_eq!(turns(&home), [format!("person: {TASK}")]);
}

#[test]
fn an_older_chat_is_one_document_whose_project_is_found_by_its_hash() {
    let home = Home::new();
    let hash: String = Sha256::digest(home.project.to_str().unwrap())
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let mut edit = message("gemini", json!(""));
    let args = json!({"file_path": home.project.join("src/cart.py")});
    edit["toolCalls"] =
        json!([{"id": "1", "name": "write_file", "args": args, "status": "success"}]);
    let header = json!({"sessionId": "old", "projectHash": hash});
    let mut messages = vec![message("user", json!(TASK)), edit];
    let save = |messages: &[Value]| {
        let mut chat = header.clone();
        chat["messages"] = json!(messages);
        home.write(format!(".gemini/tmp/{hash}/chats/session-old.json"), format!("{chat:#}"));
        home.ok(&["import"]);
        home.show("old")
    };
    assert_ended(&save(&messages), "abandoned", "cut off");
    assert_eq!(home.column(&["threads"], "working_on"), [TASK]);

    messages.push(message("gemini", json!("Tax is added.")));
    assert_summary_has(&save(&messages), "Changed src/cart.py");
    assert_eq!(turns(&home), [&format!("person: {TASK}"), "agent: Tax is added."]);
    assert_eq!(home.column(&["read", "old"], "speaker"), ["person", "tool", "agent"]);

    messages.push(message("user", json!("Round it")));
    let lines: String =
        [&header].into_iter().chain(&messages).map(|line| format!("{line}\n")).collect();
    home.write(format!(".gemini/tmp/{hash}/chats/session-old.jsonl"), lines);
    assert_eq!(home.ok(&["import"]), "Imported 1 session from 1 file.\n");
    assert_eq!(
        turns(&home),
        [&format!("person: {TASK}"), "agent: Tax is added.", "person: Round it"]
    );
}

#[test]
fn the_hosts_own_context_is_no_prompt_even_if_cut_off() {
    let home = Home::new();
    let chat = Chat::new(&home);
    chat.user("<session_context>\nThe folder holds these files").user("hi").says("Hello.");
    assert_eq!(home.import(&chat.file)["working_on"], Value::Null);
}

#[test]
fn a_brief_has_the_plan_from_its_file_and_the_error() {
    let home = Home::new();
    let chat = Chat::new(&home);
    let file = home.root.join(".gemini/tmp/shop/1/plans/tax.md");
    chat.user(TASK)
        .calls("write_file", json!({"file_path": file, "content": "Add rates"}), &[("success", "")])
        .calls("exit_plan_mode", json!({"plan_filename": "tax.md"}), &[("success", "Approved")])
        .calls(SHELL, json!({"command": "pytest"}), &[("success", "Output: 7 != 8\nExit Code: 1")])
        .import();
    let brief = crate::brief::brief(&home, &chat.file.id);
    assert_eq!(brief["plan"], json!({"text": "Add rates", "approved": true}));
    assert_eq!(brief["failing_checks"][0]["error"], "Exit code 1\n7 != 8");
}

#[test]
fn commands_and_files_become_evidence() {
    let home = Home::new();
    let chat = Chat::new(&home);
    chat.user(TASK).calls("read_file", json!({"file_path": "cart.py"}), &[("success", "one")]);
    chat.calls("replace", json!({"file_path": "cart.py"}), &[("success", "Modified.")]);
    chat.calls(SHELL, json!({"command": "pytest"}), &[("success", "Output: E   x\nExit Code: 1")]);
    let denial = ("error", "Tool execution denied by policy.");
    chat.calls(SHELL, json!({"command": "git push"}), &[denial]).import();
    assert_eq!(
        crate::evidence::outline(&home),
        [
            "read passed cart.py",
            "write passed cart.py",
            "command failed pytest",
            "command refused git push"
        ]
    );
}

#[test]
fn a_rewind_takes_a_lesson_back() {
    let home = Home::new();
    let chat = Chat::new(&home);
    let rule = "In this repo always use dbmate, never psql.";
    chat.user(TASK).says("Tax is added.");
    chat.line(json!({"id": "rule", "type": "user", "content": [{"text": rule}]}))
        .says("Noted.")
        .import();
    assert_eq!(home.in_use(), [rule]);
    chat.line(json!({"$rewindTo": "rule"})).import();
    assert_eq!(home.in_use(), [] as [&str; 0]);
}

#[test]
fn status_names_what_each_dialog_is_about() {
    let home = Home::new();
    let chat = home.root.join(".gemini/tmp/shop/chats/session-1.jsonl");
    let fire = |hook, event, fields| fire(&home, ("s1", &chat), hook, event, fields);
    fire("prompt-submit", "BeforeAgent", json!({"prompt": TASK}));
    for (details, shown) in [
        (json!({"type": "exec", "command": "make all"}), "permission: make all"),
        (json!({"type": "edit", "filePath": "b.py", "newContent": "x"}), "permission: Edit b.py"),
        (json!({"type": "ask_user", "title": "Ask User"}), "answer: Gemini CLI has a question"),
    ] {
        let notice =
            json!({"notification_type": "ToolPermission", "message": "Tool", "details": details});
        fire("notify", "Notification", notice);
        assert_eq!(crate::status::needs(&home), [shown]);
        fire("pre-tool", "AfterTool", json!({"tool_name": "write_file", "tool_input": {}}));
        assert_eq!(crate::status::needs(&home), ["working"]);
    }
}
