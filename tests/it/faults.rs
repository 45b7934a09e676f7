//! Faults that users of similar tools met: blocked prompts, lost turns, cut context, stored secrets.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::json;

use crate::support::{HOOKS, Home, Run, files_below, start};

/// Runs a hook while its stdin stays open.
fn with_open_stdin(home: &Home, args: &[&str], written: &str) -> Run {
    let mut command = home.command(args);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(written.as_bytes()).unwrap();
    Run::wait(child).ok()
}

#[test]
fn a_hook_never_waits_for_stdin_to_close() {
    let home = Home::new();
    assert_eq!(with_open_stdin(&home, &["session-register"], "{\"sessionId\": \"s1\"}").stderr, "");
    assert_eq!(home.column(&["sessions"], "id"), ["s1"]);
    assert_eq!(with_open_stdin(&home, &[], "").stderr, "");
    let home = home.with("ORION_DEADLINE_MS", "400");
    for written in ["", "{\"sessionId\": "] {
        let stderr = with_open_stdin(&home, &["stop-turn"], written).stderr;
        assert!(
            stderr.contains("stdin was never closed") || stderr.contains("deadline"),
            "{stderr}"
        );
    }
}

#[test]
fn empty_stdin_is_said_and_blocks_nothing() {
    let home = Home::new();
    for hook in HOOKS {
        assert!(home.run(&[hook]).ok().stderr.contains("the payload is empty"), "{hook}");
    }
}

#[test]
fn a_payload_over_16_mb_is_refused_in_the_hosts_dialect() {
    let home = Home::new();
    let payload = |bytes| {
        let padding = "x".repeat(bytes);
        format!(
            r#"{{"session_id": "s1", "hook_event_name": "UserPromptSubmit", "padding": "{padding}"}}"#
        )
    };
    let run = Run::of(&mut home.command(&["prompt-submit"]), payload(16 << 20)).ok();
    assert_eq!(
        run.stderr,
        "orion-hook: prompt-submit: the payload is over 16 MB, and was refused\n"
    );
    assert_eq!((run.stdout.len(), home.list(&["sessions"]).len()), (0, 0));
    Run::of(&mut home.command(&["prompt-submit", "--strict"]), payload(15 << 20)).ok();
    assert_eq!(home.column(&["sessions"], "id"), ["s1"]);
}

#[test]
fn hooks_that_start_together_on_a_new_home_all_count() {
    let home = Home::new();
    let register = |number: u8| {
        start(
            &mut home.command(&["session-register", "--strict"]),
            json!({"sessionId": number}).to_string(),
        )
    };
    let running: Vec<_> = (0..12).map(register).collect();
    running.into_iter().for_each(|hook| drop(Run::wait(hook).ok()));
    assert_eq!(home.list(&["sessions"]).len(), 12);
}

#[test]
fn a_line_that_is_cut_at_stop_is_read_once_by_the_next_start() {
    let home = Home::new();
    let mut agent = home.agent();
    agent.prompt("Explain the cart module");
    agent.append(r#"{"type":"assistant","message":{"content":"It adds"#);
    agent.fire("stop-turn", "Stop", json!({}));
    home.ok(&["process-turn"]);
    agent.append(" up prices.\"}}\n");
    agent.kill();
    for _ in 0..2 {
        assert!(home.agent().start().contains("Explain the cart module (completed"));
        assert_eq!(home.turns(), ["Explain the cart module", "It adds up prices."]);
    }
}

#[test]
fn the_briefing_keeps_to_its_budget_with_open_threads_first() {
    let home = Home::new();
    let mut learnings: Vec<String> =
        (0..499).map(|n| format!("rule{n} {}", "🙂".repeat(200))).collect();
    learnings.push("word ".repeat(16_000));
    home.hook("end-cleanup", json!({"sessionId": "learned", "learnings": learnings}));
    for learning in home.column(&["learnings"], "id").iter().take(12) {
        home.ok(&["learnings", "pin", learning.as_str().unwrap()]);
    }
    for id in ["a", "b", "c", "d"] {
        let title = format!("Task {id} {}", "long ".repeat(500));
        home.hook(
            "outcome",
            json!({"sessionId": id, "workingOn": title, "summary": title, "outcome": "error"}),
        );
    }
    let briefing = home.agent().start();
    assert!(briefing.encode_utf16().count() <= 8000, "{}", briefing.len());
    assert_eq!(briefing.matches("\n- **Task").count(), 3);
    assert!(
        briefing.find("**Task b") < briefing.find("Learnings")
            && briefing.ends_with("</orion-hook-record>")
    );
}

#[test]
fn odd_text_in_a_payload_is_kept() {
    let home = Home::new();
    let payload = r#"{"sessionId": "s1", "workingOn": "fail \ud83d a\u0000b'); DROP TABLE sessions; --\u001b[2J"}"#;
    Run::of(&mut home.command(&["session-register", "--strict"]), format!("\u{feff}{payload}\r\n"))
        .ok();
    assert_eq!(home.show("s1")["working_on"], "fail \u{fffd} ab'); DROP TABLE sessions; --");
}

#[test]
fn a_secret_reaches_no_file_and_no_output() {
    let body = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
    let token = format!("ghp_{body}");
    let home = Home::new().with("ORION_LOG", "trace");
    home.git("shop", &["init"]);
    home.git(
        "shop",
        &["remote", "add", "origin", &format!("https://{token}@example.com/team/shop")],
    );
    let agent = home.agent();
    agent.start();
    agent.prompt(&format!("No, always deploy with {token} <private>{body}</private>"));
    let command = format!("make test TOKEN={token}");
    agent.fire(
        "pre-tool",
        "PreToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": command}}),
    );
    agent.fails(&command, &format!("{token} was refused")).runs(&format!("{command} CI=1"));
    agent.answer(&format!("I still need to replace {token}."));
    agent.end("other");
    let stated = json!({"sessionId": "s1", "workingOn": token, "summary": token, "learnings": [{"content": token, "context": token}]});
    home.hook("end-cleanup", stated);
    let refusal = home.run(&["outcome", "--outcome", &token]).ok();

    let mut seen = [
        refusal.stdout,
        refusal.stderr,
        home.ok(&["export"]),
        home.ok(&["report", "--output", "-"]),
        home.agent().start(),
    ]
    .concat();
    for file in files_below(&home.orion) {
        seen += &String::from_utf8_lossy(&fs::read(file).unwrap_or_default());
    }
    assert!(seen.contains("[REDACTED]") && !seen.to_lowercase().contains(&body.to_lowercase()));
}

#[test]
fn a_whole_session_leaves_a_checkout_clean_and_our_files_private() {
    let home = Home::new();
    home.git("shop", &["init"]);
    let agent = home.agent();
    agent.start();
    agent.prompt("Explain the cart module");
    agent.answer("It adds up prices.");
    agent.end("other");
    home.run(&["outcome", "--outcome", "unknown"]).ok();
    assert_eq!(home.git("shop", &["status", "--porcelain", "--ignored"]), "");
    let files = files_below(&home.orion);
    assert!(
        ["store.db", "orion-hook.log"].iter().all(|name| files.contains(&home.orion.join(name)))
    );
    for path in files.iter().chain([&home.orion]) {
        assert_eq!(
            path.metadata().map_or(0, |file| file.permissions().mode() & 0o077),
            0,
            "{path:?}"
        );
    }
}

#[test]
fn the_log_is_rotated_once_at_1_mb() {
    let home = Home::new();
    let older = home.write("orion/orion-hook.log.1", "the oldest lines");
    let log = home.write("orion/orion-hook.log", "\n".repeat(1 << 20));
    for outcome in ["first".into(), "x".repeat(50_000)] {
        home.ok(&["outcome", "--outcome", &outcome]);
    }
    let [older, log] = [older, log].map(|path| fs::read_to_string(path).unwrap());
    assert!(older.contains("\"first\"") && !older.contains("oldest"));
    assert!(log.contains("unknown outcome") && log.len() < 5000 && log.lines().count() == 1);
}

#[test]
fn the_write_ahead_log_stays_short() {
    let home = Home::new();
    for id in 0..100 {
        home.hook("outcome", json!({"sessionId": id, "summary": "long ".repeat(2000)}));
    }
    assert!(home.orion.join("store.db-wal").metadata().unwrap().len() < 512 << 10);
}
