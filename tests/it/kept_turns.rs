//! What was stored outlasts its transcript, unless the person took the turn back.

use std::fs;

use serde_json::{Value, json};

use crate::support::Home;
use crate::support::learnings::NONE;
use crate::support::transcript::Transcript;

const RULE: &str = "In this repo always use dbmate, never psql.";

#[test]
fn an_older_backup_of_a_transcript_deletes_no_turn() {
    let home = Home::new();
    let transcript = home.transcript();
    let backup = fs::read(&transcript.user("Add tax").says("Added.").path).unwrap();
    home.import(transcript.user("Now round it").says("Rounded."));
    let stored = home.turns();
    fs::write(&transcript.path, backup).unwrap();
    home.import(&transcript);
    home.ok(&["import", "--rebuild"]);
    assert_eq!(home.turns(), stored);
}

#[test]
fn a_transcript_that_is_made_anew_adds_to_what_was_stored() {
    let home = Home::new();
    let agent = home.agent();
    agent.prompt("Add tax");
    agent.answer("Added.");
    fs::remove_file(&agent.path).unwrap();
    agent.prompt("Now round it");
    agent.answer("Rounded.");
    let turns = home.turns().concat();
    assert!(turns.contains("Add tax") && turns.contains("Now round it"), "{turns}");
}

/// Adds a prompt and its answer below `parent`, as Claude Code chains its lines.
fn turn(transcript: &Transcript, parent: Value, id: &str, prompt: &str, answer: &str) {
    let answer = json!([{"type": "text", "text": answer}]);
    let lines = [
        ("user", format!("{id}-asked"), parent, json!({"role": "user", "content": prompt})),
        (
            "assistant",
            id.to_owned(),
            json!(format!("{id}-asked")),
            json!({"role": "assistant", "content": answer, "stop_reason": "end_turn"}),
        ),
    ];
    for (kind, uuid, parent, message) in lines {
        let line = json!({
            "type": kind, "uuid": uuid, "parentUuid": parent, "message": message,
            "sessionId": transcript.id, "cwd": transcript.cwd, "timestamp": chrono::Utc::now().to_rfc3339(),
        });
        transcript.append(format!("{line}\n"));
    }
}

fn session_with_a_rule(home: &Home) -> Transcript {
    let transcript = home.transcript();
    turn(&transcript, Value::Null, "first", "Set up the web app", "Done.");
    turn(&transcript, json!("first"), "second", RULE, "Noted.");
    home.import(&transcript);
    assert_eq!(home.in_use(), [RULE]);
    transcript
}

#[test]
fn a_rewind_takes_a_lesson_back_and_it_can_be_learned_again() {
    let home = Home::new();
    let transcript = session_with_a_rule(&home);
    turn(&transcript, json!("first"), "third", "Add tax to the cart total", "Done.");
    home.import(&transcript);
    assert_eq!(home.in_use(), NONE);
    assert!(!home.turns().concat().contains("dbmate"));
    home.ok(&["import", "--rebuild"]);
    assert_eq!(home.in_use(), NONE);

    turn(&transcript, json!("third"), "fourth", RULE, "Noted.");
    home.import(&transcript);
    assert_eq!(home.in_use(), [RULE]);
}

#[test]
fn a_rewind_spares_a_lesson_that_was_pinned_or_seen_elsewhere() {
    for is_pinned in [true, false] {
        let home = Home::new();
        let transcript = session_with_a_rule(&home);
        if is_pinned {
            home.ok(&["learnings", "pin", home.column(&["learnings"], "id")[0].as_str().unwrap()]);
        } else {
            home.say(RULE);
        }
        turn(&transcript, json!("first"), "third", "Add tax to the cart total", "Done.");
        home.import(&transcript);
        assert_eq!(home.in_use(), [RULE]);
    }
}

#[test]
fn a_rewind_to_the_start_takes_back_the_title_and_the_thread() {
    let home = Home::new();
    let transcript = home.transcript();
    turn(&transcript, Value::Null, "first", "Migrate the billing tables", "Which schema?");
    home.import(&transcript);
    turn(&transcript, Value::Null, "second", "Explain how the cart total is rounded", "Half up.");
    let session = home.import(&transcript);
    assert_eq!(session["working_on"], "Explain how the cart total is rounded");
    assert_eq!(home.column(&["threads"], "id"), NONE);
}

#[test]
fn a_rollback_in_codex_takes_a_lesson_back() {
    let home = Home::new();
    let id = uuid::Uuid::new_v4().to_string();
    let path = home
        .write(format!(".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{id}.jsonl"), "");
    let rollout = Transcript { id: id.clone(), path, ..home.transcript() };
    let add = |kind: &str, payload: Value| {
        let line =
            json!({"timestamp": chrono::Utc::now().to_rfc3339(), "type": kind, "payload": payload});
        rollout.append(format!("{line}\n"));
    };
    add("session_meta", json!({"id": id, "cwd": home.project, "source": "cli"}));
    for prompt in ["Set up the web app", RULE] {
        add("event_msg", json!({"type": "user_message", "message": prompt}));
        add("event_msg", json!({"type": "agent_message", "message": "Done."}));
    }
    home.import(&rollout);
    assert_eq!(home.in_use(), [RULE]);
    add("event_msg", json!({"type": "thread_rolled_back", "num_turns": 1}));
    assert_eq!(home.import(&rollout)["working_on"], "Set up the web app");
    assert_eq!(home.in_use(), NONE);
}
