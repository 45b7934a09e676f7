//! The hosts beside Claude Code, on transcripts in their own shapes.

mod blind_spots;
mod changes;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;

use std::path::Path;

use serde_json::{Value, json};

use crate::support::agent::context;
use crate::support::{Home, Run};

const TASK: &str = "Add tax to the cart total";

/// A hook's reply to an event of this transcript's session, with no `--host` to go by.
#[track_caller]
fn fire(
    home: &Home,
    (id, path): (&str, &Path),
    hook: &str,
    event: &str,
    mut fields: Value,
) -> Value {
    fields["hook_event_name"] = json!(event);
    fields["session_id"] = json!(id);
    fields["transcript_path"] = fields.get("transcript_path").cloned().unwrap_or(json!(path));
    fields["cwd"] = json!(home.project);
    Run::of(&mut home.command(&[hook, "--strict"]), fields.to_string()).ok().json()
}

/// The words that were kept, each after its speaker.
fn turns(home: &Home) -> Vec<String> {
    let store = home.store();
    let mut query =
        store.prepare("SELECT speaker || ': ' || text FROM turns ORDER BY number").unwrap();
    query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_ended(session: &Value, outcome: &str, reason: &str) {
    assert_eq!(session["outcome"], outcome, "{session}");
    assert!(session["reason"].as_str().unwrap().contains(reason), "{session}");
}

#[track_caller]
fn assert_summary_has(session: &Value, words: &str) {
    assert!(session["summary"].as_str().unwrap().contains(words), "{session}");
}

#[test]
fn import_finds_each_hosts_own_folder_and_claude_code_is_offered_their_work() {
    let home = Home::new();
    let codex_home = home.root.join("elsewhere");
    let rollout = codex::Rollout::new(&home, json!({}));
    rollout.user(TASK).calls("exec_command", json!({"cmd": "pytest -q"}));
    let (codex_id, lines) = (rollout.file.id.clone(), std::fs::read(&rollout.file.path).unwrap());
    std::fs::remove_file(&rollout.file.path).unwrap();
    home.write(codex_home.join("archived_sessions/any-name.jsonl"), lines);
    let gemini_id = gemini::Chat::new(&home).user("Write the release notes").file.id.clone();
    home.transcript().user("Explain the discount rules").says("They stack.");
    let home = home.with("CODEX_HOME", codex_home);

    assert_eq!(home.ok(&["import"]), "Imported 3 sessions from 3 files.\n");
    assert_eq!(
        [&codex_id, &gemini_id].map(|id| home.show(id)["host"].clone()),
        ["codex", "gemini"]
    );
    let briefing = home.agent().start();
    let in_codex = format!("elsewhere codex resume {codex_id}`");
    for words in [TASK, &in_codex, &format!("`gemini --resume {gemini_id}`")] {
        assert!(briefing.contains(words), "{briefing}");
    }
}

#[test]
fn each_host_is_warned_of_a_file_that_claude_code_is_editing() {
    let home = Home::new();
    let claude = home.agent();
    claude.prompt(TASK);
    let edit =
        json!({"tool_name": "Edit", "tool_input": {"file_path": home.project.join("cart.py")}});
    claude.fire("pre-tool", "PreToolUse", edit);
    let patch =
        "*** Begin Patch\n*** Add File: tax.py\n+a\n*** Delete File: ./cart.py\n*** End Patch";
    let in_shell = format!("apply_patch <<'EOF'\n{patch}\nEOF");
    let (rollouts, chat) =
        ([(); 2].map(|()| codex::Rollout::new(&home, json!({}))), gemini::Chat::new(&home));
    for (file, event, tool, input) in [
        (&rollouts[0].file, "PreToolUse", "apply_patch", json!({"command": patch})),
        (&rollouts[1].file, "PreToolUse", "Bash", json!({"command": in_shell})),
        (&chat.file, "AfterTool", "replace", json!({"file_path": "cart.py"})),
    ] {
        let call = json!({"tool_name": tool, "tool_input": input});
        let warning = context(&fire(&home, (&file.id, &file.path), "pre-tool", event, call));
        assert!(warning.contains("cart.py") && !warning.contains("tax.py"), "{tool}: {warning}");
    }
}

#[test]
fn work_left_in_claude_code_is_offered_in_each_hosts_own_reply() {
    let home = Home::new();
    home.import(home.transcript().user(TASK));
    let (rollout, chat) = (codex::Rollout::new(&home, json!({})), gemini::Chat::new(&home));
    for file in [&rollout.file, &chat.file] {
        let start = json!({"source": "startup"});
        let reply =
            fire(&home, (&file.id, &file.path), "session-start-continuity", "SessionStart", start);
        let keys: Vec<_> = reply.as_object().unwrap().keys().collect();
        assert_eq!(keys, ["hookSpecificOutput", "systemMessage"]);
        assert!(reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains(TASK));
        assert_eq!(
            fire(&home, (&file.id, &file.path), "outcome", "SessionEnd", json!({})),
            Value::Null
        );
    }
    assert_eq!(
        [&rollout.file, &chat.file].map(|file| home.show(&file.id)["host"].clone()),
        ["codex", "gemini"]
    );
}

#[cfg(unix)]
#[test]
fn a_resume_command_names_the_moved_folder_of_each_host() {
    for (host, variable, inside) in [
        ("codex", "CODEX_HOME", ""),
        ("gemini", "GEMINI_CLI_HOME", ".gemini"),
        ("copilot", "COPILOT_HOME", ""),
        ("cursor", "CURSOR_DATA_DIR", ""),
    ] {
        let home = Home::new();
        let (id, _) = changes::session(&home, host);
        let moved = home.root.join("work");
        std::fs::create_dir(&moved).unwrap();
        std::fs::rename(home.root.join(format!(".{host}")), moved.join(inside)).unwrap();
        crate::support::Run::of(home.command(&["import"]).env(variable, &moved), "").ok();

        let command = home.ok(&["resume", &id, "--print"]);

        assert!(
            command.starts_with(&format!("{variable}={} {host}", moved.display())),
            "{command}"
        );
    }
}
