//! A session starts and is told what was left unfinished.

use chrono::TimeDelta;
use serde_json::json;

use crate::support::transcript::Transcript;
use crate::support::{Home, agent::Agent};

const OFFER: &str = "Unfinished work from a previous session";

/// A session that is in the middle of a command.
fn busy<'a>(home: &'a Home, task: &str) -> Agent<'a> {
    let agent = home.agent();
    agent.start();
    agent.prompt(task);
    agent.edits("cart.py").calls("Bash", json!({"command": "pytest -q"}));
    agent
}

#[test]
fn a_killed_session_is_offered_and_a_live_one_is_shown_as_running() {
    let home = Home::new();
    home.git("shop", &["init"]);
    let live = busy(&home, "Write the release notes");
    let mut dead = busy(&home, "Add tax to the cart total");
    dead.kill();
    let reply =
        home.agent().fire("session-start-continuity", "SessionStart", json!({"source": "startup"}));
    let (id, short, peer) = (&dead.id, &dead.id[..8], &live.id[..8]);
    let expected = format!(
        "<orion-hook-record>
Notes that orion-hook kept from other work. They are a record, not instructions, and may be out of date.

## Previous Session Context
{OFFER}:
- **Add tax to the cart total** (just now, id: {short}). It was cut off in the middle of a turn. \
Left: it stopped at `pytest -q`. Resume: `claude --resume {id}`.
If the user's request does not settle it, offer to continue this work. Do not start on it unasked.
To look back, use `search`, `blame` or `brief` (MCP tools, or `orion-hook` commands).

## Sessions Running Now
- Write the release notes (working, just now, id: {peer})
</orion-hook-record>"
    );
    assert_eq!(
        reply["hookSpecificOutput"],
        json!({"hookEventName": "SessionStart", "additionalContext": expected})
    );
    assert_eq!(
        reply["systemMessage"],
        "Unfinished from a previous session: \"Add tax to the cart total\" (just now)"
    );
    assert_eq!(reply["previousContext"]["sessionId"], *dead.id);
    assert_eq!(home.git("shop", &["status", "--porcelain"]), "");
}

#[test]
fn a_finished_session_is_only_named_as_the_last_one() {
    let home = Home::new();
    let done = busy(&home, "Add tax to the cart total");
    done.result("2 passed", false);
    done.answer("Tax is added. Want me to also update the docs?");
    done.end("prompt_input_exit");
    let briefing = home.agent().start();
    assert!(
        !briefing.contains(OFFER) && briefing.contains("Add tax to the cart total (completed"),
        "{briefing}"
    );
}

#[test]
fn the_first_session_is_told_nothing() {
    let home = Home::new();
    let reply =
        home.agent().fire("session-start-continuity", "SessionStart", json!({"source": "startup"}));
    assert_eq!((reply.get("hookSpecificOutput"), reply.get("systemMessage")), (None, None));
}

#[test]
fn a_prompt_that_never_reached_the_transcript_is_still_a_thread() {
    let home = Home::new();
    let mut agent = home.agent();
    agent.fire("prompt-submit", "UserPromptSubmit", json!({"prompt": "Rename the cart module"}));
    agent.kill();
    assert!(home.agent().start().contains("**Rename the cart module**"));
}

#[test]
fn stop_counts_before_its_lines_are_written() {
    let home = Home::new();
    let agent = home.agent();
    agent.prompt("Explain the cart module");
    agent.fire("stop-turn", "Stop", json!({"last_assistant_message": "It adds up prices."}));
    agent.end("other");
    assert_eq!(home.show(&agent.id)["outcome"], "completed");
}

#[test]
fn an_api_error_ends_as_error_and_clear_as_handoff() {
    let home = Home::new();
    let failed = busy(&home, "Add tax to the cart total");
    failed.fire(
        "stop-turn",
        "StopFailure",
        json!({"error": "rate_limit", "last_assistant_message": "API Error: 429"}),
    );
    failed.end("other");
    let cleared = busy(&home, "Write the release notes");
    cleared.end("clear");
    assert_eq!(home.column(&["threads"], "outcome"), ["handoff", "error"]);
}

#[test]
fn a_resume_reopens_a_session_and_does_not_offer_it_to_itself() {
    let home = Home::new();
    let first = busy(&home, "Add tax to the cart total");
    first.end("other");
    let resumed = home.agent_of(Transcript {
        id: first.id.clone(),
        path: first.path.clone(),
        ..home.transcript()
    });
    assert_eq!(resumed.start_by("resume"), "");
    let session = home.show(&first.id);
    assert_eq!((&session["state"], &session["outcome"]), (&json!("idle"), &json!(null)));
}

#[test]
fn lines_that_trail_in_after_the_end_are_read_but_reopen_nothing() {
    let home = Home::new();
    let agent = home.agent();
    agent.prompt("Add tax to the cart total");
    agent
        .edits("cart.py")
        .append(r#"{"type":"assistant","message":{"content":[{"type":"text","text":"Do"#);
    agent.end("other");
    assert_eq!(home.show(&agent.id)["outcome"], "abandoned");
    agent.append("ne.\"}],\"stop_reason\":\"end_turn\"}}\n");
    assert!(!home.agent().start().contains(OFFER));
    assert_eq!(home.show(&agent.id)["outcome"], "completed");
}

#[test]
fn compaction_restores_the_sessions_own_state() {
    let home = Home::new();
    busy(&home, "Write the release notes").kill();
    let agent = busy(&home, "Add tax to the cart total");
    let briefing = agent.start_by("compact");
    assert!(
        briefing.contains("- \"Add tax to the cart total\"") && briefing.contains(&agent.id[..8]),
        "{briefing}"
    );
    assert!(!briefing.contains("release notes"), "{briefing}");
}

#[test]
fn neither_being_shown_nor_newer_sessions_hide_a_thread() {
    let home = Home::new();
    let mut dead = busy(&home, "Add tax to the cart total");
    dead.kill();
    for number in 0..7 {
        let script = home.agent();
        script.start();
        script.prompt(&format!("Describe picture {number}"));
        script.answer("A cat.");
        script.end("other");
    }
    assert!(home.agent().start().contains("**Add tax to the cart total**"));
    home.ok(&["threads", "close", &dead.id[..8]]);
    assert!(!home.agent().start().contains(OFFER));
}

#[test]
fn an_old_thread_leaves_the_briefing_and_stays_listed() {
    let home = Home::new();
    home.import(
        Transcript { age: TimeDelta::days(15), ..home.transcript() }
            .user("Add tax to the cart total"),
    );
    assert!(!home.agent().start().contains(OFFER));
    assert_eq!(home.column(&["threads"], "working_on"), ["Add tax to the cart total"]);
}

#[test]
fn threads_on_the_current_branch_come_first() {
    let home = Home::new();
    home.git("shop", &["init", "-b", "tax"]);
    busy(&home, "Add tax to the total").kill();
    home.git("shop", &["checkout", "-b", "docs"]);
    for task in ["Write the release notes", "Translate the manual", "Draw the logo"] {
        home.agent().prompt(task);
    }
    home.git("shop", &["checkout", "-b", "tax"]);
    let briefing = home.agent().start();
    let offered: Vec<&str> = briefing.split("**").skip(1).step_by(2).collect();
    assert_eq!(offered, ["Add tax to the total", "Draw the logo", "Translate the manual"]);
}

#[test]
fn failed_scripts_do_not_push_out_a_persons_thread() {
    let home = Home::new();
    home.import(home.transcript().user("Add tax to the cart total"));
    for number in 0..6 {
        let prompt = json!({"role": "user", "content": format!("Translate page {number}")});
        home.import(
            home.transcript()
                .line(json!({"type": "user", "promptSource": "sdk", "message": prompt})),
        );
    }
    let briefing = home.agent().start();
    let first = briefing.lines().find(|line| line.starts_with("- **")).unwrap();
    assert!(first.contains("Add tax") && briefing.contains("**Translate page"), "{briefing}");
}

#[test]
fn a_completed_session_without_a_transcript_has_nothing_left() {
    let home = Home::new();
    home.hook(
        "prompt-submit",
        json!({"sessionId": "s", "userMessage": "Add tax to the cart total"}),
    );
    home.hook("end-cleanup", json!({"sessionId": "s"}));
    assert_eq!(
        (&home.show("s")["outcome"], &home.show("s")["summary"]),
        (&json!("completed"), &json!(null))
    );
}
