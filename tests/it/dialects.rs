//! What hooks take and print: in a host's protocol, and for Orion's runner or a person at a shell.

use serde_json::{Value, json};

use crate::support::{HOOKS, Home, Run};

fn keys(reply: &Value) -> Vec<&str> {
    reply.as_object().map_or_else(Vec::new, |reply| reply.keys().map(String::as_str).collect())
}

fn leave_a_thread(home: &Home) {
    let payload =
        json!({"sessionId": "old", "workingOn": "Add tax to the cart", "outcome": "abandoned"});
    home.hook("end-cleanup", payload);
}

#[test]
fn orions_replies_have_the_documented_keys() {
    let home = Home::new();
    assert_eq!(
        home.hook("session-register", json!({"sessionId": "s1"})),
        json!({"permissionDecision": "allow", "message": "Session registered", "additionalContext": null, "sessionId": "s1"})
    );
    assert_eq!(
        home.hook("session-start-continuity", json!({"sessionId": "s1"})),
        json!({"permissionDecision": "allow", "message": "Loaded 0 open threads, 0 learnings",
               "additionalContext": null, "continuationSuggested": false})
    );
    for hook in ["prompt-submit", "pre-tool", "notify", "stop-turn", "end-cleanup", "outcome"] {
        let reply = home.hook(hook, json!({"sessionId": "s1"}));
        assert_eq!(keys(&reply), ["permissionDecision", "message", "additionalContext"], "{hook}");
    }
}

#[test]
fn an_open_thread_is_named_in_previous_context() {
    let home = Home::new();
    leave_a_thread(&home);
    let reply = home.hook("session-start-continuity", json!({}));
    let last_active = &home.show("old")["last_heartbeat"];
    assert_eq!(reply["continuationSuggested"], true);
    assert_eq!(
        reply["previousContext"],
        json!({"sessionId": "old", "workingOn": "Add tax to the cart", "timestamp": last_active})
    );
    assert!(reply["additionalContext"].as_str().unwrap().contains("## Previous Session Context"));
}

#[test]
fn registering_without_an_id_makes_one() {
    let home = Home::new();
    let id = home.run(&["session-register", "--strict"]).ok().json()["sessionId"].clone();
    assert!(uuid::Uuid::try_parse(id.as_str().unwrap()).is_ok());
    assert_eq!(home.column(&["sessions"], "id"), [id]);
}

#[test]
fn flags_beat_the_payload_which_beats_the_environment() {
    let home = Home::new().with("SESSION_ID", "env").with("CLAUDE_PROJECT_DIR", "/env");
    let payload =
        json!({"sessionId": "payload", "projectDir": "/payload", "workingOn": "by payload"});
    let flags = ["--session-id", "flag", "--project-dir=/flag", "--working-on", "-by flag"];
    home.hook("session-register", json!({}));
    home.hook("session-register", payload.clone());
    Run::of(home.command(&["session-register", "--strict"]).args(flags), payload.to_string()).ok();
    assert_eq!(home.column(&["sessions", "--all"], "id"), ["flag", "payload", "env"]);
    assert_eq!(home.column(&["sessions", "--all"], "project"), ["/flag", "/payload", "/env"]);
    assert_eq!(home.show("flag")["working_on"], "-by flag");
}

#[test]
fn the_payload_may_come_in_the_environment_and_in_snake_case() {
    let payload = json!({"session_id": "s1", "project_dir": "/shop", "working_on": "Add tax"});
    let home = Home::new().with("HOOK_PAYLOAD", payload.to_string());
    home.ok(&["session-register", "--strict"]);
    assert_eq!(home.column(&["sessions", "--project", "/shop"], "working_on"), ["Add tax"]);
    assert_eq!(home.hook("session-register", json!({"sessionId": "stdin"}))["sessionId"], "stdin");
}

#[test]
fn a_payloads_time_and_message_date_and_name_the_session() {
    let home = Home::new();
    let payload = json!({"sessionId": 7, "timestamp": "2026-03-01T12:00:00+02:00", "userMessage": "Add tax to the cart"});
    home.hook("session-register", payload);
    let session = home.show("7");
    assert_eq!(session["started_at"], "2026-03-01T10:00:00.000Z");
    assert_eq!(session["working_on"], "Add tax to the cart");
}

#[test]
fn a_missing_field_never_blanks_a_stored_one() {
    let home = Home::new();
    let stated = json!({"sessionId": "s1", "projectDir": "/shop", "workingOn": "Add tax", "summary": "Half done", "outcome": "handoff"});
    home.hook("end-cleanup", stated);
    home.hook(
        "outcome",
        json!({"sessionId": "s1", "workingOn": null, "summary": " ", "outcome": ""}),
    );
    let session = home.show("s1");
    let kept = ["project", "working_on", "summary", "outcome"].map(|field| session[field].clone());
    assert_eq!(kept, ["/shop", "Add tax", "Half done", "handoff"]);
}

#[test]
fn stated_values_beat_derived_ones_in_either_order() {
    for stated_first in [true, false] {
        let home = Home::new();
        let transcript = home.transcript();
        transcript.user("Add tax to the cart total").edits("cart.py").says("Tax is added.");
        let stated = json!({"sessionId": transcript.id, "workingOn": "Taxes", "summary": "Ask legal", "outcome": "handoff"});
        let mut payloads =
            [stated, json!({"sessionId": transcript.id, "transcriptPath": transcript.path})];
        payloads.rotate_left(usize::from(!stated_first));
        for payload in payloads {
            home.hook("end-cleanup", payload);
        }
        home.ok(&["import", "--rebuild"]);
        let session = home.show(&transcript.id);
        let kept = ["working_on", "summary", "outcome"].map(|field| session[field].clone());
        assert_eq!(kept, ["Taxes", "Ask legal", "handoff"]);
    }
}

#[test]
fn both_end_hooks_count_when_they_run_at_once() {
    let home = Home::new();
    for id in ["a", "b", "c", "d"] {
        let running =
            [["end-cleanup", "--summary", "Half done"], ["outcome", "--outcome", "error"]].map(
                |args| {
                    crate::support::start(
                        home.command(&args).args(["--session-id", id, "--strict"]),
                        "",
                    )
                },
            );
        running.into_iter().for_each(|hook| drop(Run::wait(hook).ok()));
    }
    assert_eq!(home.column(&["sessions"], "outcome"), ["error"; 4]);
    assert_eq!(home.column(&["sessions"], "summary"), ["Half done"; 4]);
}

#[test]
fn a_session_still_ends_after_the_clock_was_set_back() {
    let home = Home::new();
    home.hook("session-register", json!({"sessionId": "s1"}));
    let an_hour_ahead =
        "UPDATE sessions SET local = json_set(local, '$.reported_at', last_heartbeat + 3600000)";
    home.store().execute(an_hour_ahead, []).unwrap();
    home.hook("outcome", json!({"sessionId": "s1", "outcome": "error"}));
    assert_eq!(home.show("s1")["outcome"], "error");
}

#[test]
fn an_end_with_no_outcome_and_no_evidence_is_completed() {
    let home = Home::new();
    home.hook("session-register", json!({"sessionId": "s1", "userMessage": "Add tax to the cart"}));
    assert_eq!(home.show("s1")["outcome"], Value::Null);
    assert_eq!(
        home.hook("outcome", json!({"sessionId": "s1"}))["message"],
        "Outcome recorded: completed"
    );
}

#[test]
fn a_bad_outcome_is_refused_and_changes_nothing() {
    let home = Home::new();
    home.hook("session-register", json!({"sessionId": "s1", "workingOn": "Add tax"}));
    let before = home.show("s1");
    let run = home
        .run(&["outcome", "--session-id", "s1", "--outcome", "finished", "--summary", "x"])
        .ok();
    let cause = "unknown outcome \"finished\"; use one of: completed, abandoned, error, handoff";
    assert_eq!(run.json()["error"], cause);
    assert_eq!(run.stderr, format!("orion-hook: outcome: {cause}\n"));
    assert_eq!(home.show("s1"), before);
}

#[test]
fn an_end_without_an_id_takes_the_projects_only_unended_session() {
    let home = Home::new();
    let refusal = |home: &Home| home.run(&["outcome", "--strict", "--outcome", "error"]).failed();
    assert!(refusal(&home).contains("has 0 unended sessions; pass sessionId"));
    home.hook("session-register", json!({"sessionId": "elsewhere", "projectDir": "/other"}));
    home.hook("session-register", json!({"sessionId": "a"}));
    home.hook("session-register", json!({"sessionId": "b"}));
    assert!(refusal(&home).contains("has 2 unended sessions"));
    home.hook("outcome", json!({"sessionId": "a"}));
    home.hook("outcome", json!({"outcome": "error"}));
    assert_eq!(home.column(&["sessions", "--outcome", "error", "--all"], "id"), ["b"]);
}

#[test]
fn a_payloads_learnings_are_stored_once() {
    let home = Home::new();
    let learnings = json!(["Prices are in cents", {"content": "Deploys need the VPN", "context": "Release day"}]);
    for hook in ["end-cleanup", "outcome"] {
        home.hook(hook, json!({"sessionId": "s1", "learnings": learnings}));
    }
    assert_eq!(
        home.column(&["learnings"], "content"),
        ["Deploys need the VPN", "Prices are in cents"]
    );
    assert_eq!(home.column(&["learnings"], "context"), [json!("Release day"), Value::Null]);
    assert_eq!(home.column(&["learnings"], "times_seen"), [1, 1]);
}

#[test]
fn claude_code_gets_context_only_where_it_is_harmless() {
    let home = Home::new();
    leave_a_thread(&home);
    let agent = home.agent();
    let start =
        agent.fire("session-start-continuity", "SessionStart", json!({"source": "startup"}));
    assert_eq!(start["hookSpecificOutput"]["additionalContext"], start["additionalContext"]);
    for (hook, event) in [
        ("prompt-submit", "UserPromptSubmit"),
        ("pre-tool", "PreToolUse"),
        ("notify", "Notification"),
    ] {
        assert_eq!(agent.fire(hook, event, json!({})), Value::Null, "{hook}");
    }
    for (hook, event) in [("stop-turn", "Stop"), ("end-cleanup", "Stop"), ("outcome", "SessionEnd")]
    {
        let reply = agent.fire(hook, event, json!({}));
        assert_eq!(keys(&reply), ["permissionDecision", "message", "additionalContext"], "{hook}");
        assert_eq!(reply["additionalContext"], Value::Null);
    }
    assert_eq!(home.show(&agent.id)["state"], "ended");
}

#[test]
fn the_host_flag_overrides_the_payloads_dialect() {
    let home = Home::new();
    leave_a_thread(&home);
    let reply = |host| {
        let payload = json!({"hook_event_name": "SessionStart", "session_id": host}).to_string();
        Run::of(&mut home.command(&["session-start-continuity", "--host", host]), payload)
            .ok()
            .json()
    };
    assert_eq!(keys(&reply("codex")), ["hookSpecificOutput", "systemMessage"]);
    assert_eq!(reply("orion").get("hookSpecificOutput"), None);
}

#[test]
fn a_failure_is_answered_in_the_callers_dialect() {
    let home = Home::new();
    let cut_off = r#"{"session_id": "s1", "hook_event_name": "UserPromptSubmit", "prompt": "Add t"#;
    assert_eq!(Run::of(&mut home.command(&["prompt-submit"]), cut_off).ok().stdout, "");
    assert_eq!(home.ok(&["stop-turn", "--host", "codex", "--no-such-flag"]), "");
    assert_eq!(home.ok(&["stop-turn", "--no-such-flag", "--host=codex"]), "");
}

#[test]
fn a_tool_call_that_cannot_be_read_is_never_allowed() {
    let home = Home::new();
    for payload in ["", "not JSON", r#"{"tool_input": {"command": "rm -"#] {
        assert_eq!(Run::of(&mut home.command(&["pre-tool"]), payload).ok().stdout, "", "{payload}");
    }
}

#[test]
fn a_failing_hook_exits_0_or_with_strict_1() {
    let home = Home::new();
    for hook in HOOKS {
        for (flag, payload, cause) in [
            ("--no-such-flag", "{}", "unexpected argument '--no-such-flag'"),
            ("--host=emacs", "{}", "unknown host \"emacs\""),
            ("--summary=x", "not JSON", "the payload is not one JSON object"),
            ("--summary=x", "[1]", "the payload is not one JSON object"),
            ("--summary=x", r#"{"sessionId": {}}"#, "sessionId must be a string"),
        ] {
            let run = Run::of(&mut home.command(&[hook, flag]), payload).ok();
            assert!(run.stderr.contains(cause), "{hook} {flag}: {}", run.stderr);
            Run::of(&mut home.command(&[hook, flag, "--strict"]), payload).failed();
        }
    }
    assert!(home.list(&["sessions", "--all"]).is_empty());
}

#[test]
fn no_usage_error_exits_2() {
    let home = Home::new();
    for args in
        [&["no-such-command"][..], &["--no-such-flag"], &["show"], &["sessions", "--since", "soon"]]
    {
        assert_ne!(home.run(args).failed(), "", "{args:?}");
    }
    for args in [&["--help"][..], &["--version"], &["outcome", "--help"]] {
        assert!(home.ok(args).contains("orion-hook"), "{args:?}");
    }
}

#[test]
fn disabled_hooks_do_nothing_whatever_else_is_wrong() {
    let home = Home::new().with("ORION_DISABLE", "1");
    for hook in HOOKS {
        let run = Run::of(&mut home.command(&[hook, "--strict"]), "not JSON").ok();
        assert_eq!(run.stderr, "", "{hook}");
    }
    assert_eq!(home.agent().start(), "");
    assert_eq!(std::fs::read_dir(&home.orion).unwrap().count(), 1, "only the note for `import`");
    home.write("orion/config.toml", "exclude = [");
    assert_eq!(
        home.hook("outcome", json!({"sessionId": "s1"}))["message"],
        "orion-hook is disabled"
    );
}

#[test]
fn a_cleanup_and_then_an_outcome_without_an_id_reach_the_same_session() {
    let home = Home::new();
    home.hook("session-register", json!({"sessionId": "a"}));
    home.ok(&["end-cleanup", "--strict"]);
    home.ok(&["outcome", "--strict", "--outcome", "error"]);
    assert_eq!(home.show("a")["outcome"], "error");
}
