//! The tables of version 2, alone and beside those that it copied.

use rusqlite::Connection;
use serde_json::{Value, json};

use super::client::{Client, DATABASE, load};
use crate::hosts::{TASK, assert_ended, assert_summary_has, turns};
use crate::support::Home;

const CAPTURE: &str = include_str!("../../../fixtures/opencode/history-v2.sql");

/// Makes the new tables, and copies the sessions and their messages' ids as the first start does.
fn upgrade(db: &Connection) {
    db.execute_batch(CAPTURE.split("INSERT INTO").next().unwrap()).unwrap();
    let copy = "INSERT INTO session_v2 \
                (id, project_id, parent_id, slug, directory, version, time_created, time_updated) \
                SELECT id, project_id, parent_id, slug, directory, version, time_created, time_updated \
                FROM session; \
                INSERT INTO session_message SELECT id, session_id, data ->> 'role', rowid, \
                time_created, time_updated, '{}' FROM message";
    db.execute_batch(copy).unwrap();
}

fn add(client: &Client, kind: &str, mut data: Value) {
    let now = chrono::Utc::now().timestamp_millis();
    data["time"]["created"] = json!(now);
    let sql = "INSERT INTO session_message SELECT hex(randomblob(8)), ?1, ?2, \
               coalesce(max(seq), 0) + 5, ?3, ?3, ?4 FROM session_message";
    client.db.execute(sql, (&client.id, kind, now, data.to_string())).unwrap();
}

fn prompt(client: &Client, text: &str) {
    add(client, "user", json!({"text": text, "files": [], "agents": []}));
}

fn say(client: &Client, text: &str) {
    let content = json!([{"type": "text", "text": text}]);
    add(
        client,
        "assistant",
        json!({"content": content, "finish": "stop", "time": {"completed": 1}}),
    );
}

#[test]
fn the_captured_history_imports_without_its_subagent_and_its_plugins_words() {
    let home = Home::new();
    load(&home, DATABASE, CAPTURE);

    assert_eq!(home.ok(&["import"]), "Imported 5 sessions from 1 file.\n");

    assert_summary_has(&home.show("ses_d3a392b3"), "d.py");
    let read = home.ok(&["read", "ses_d3a392b3"]);
    for words in ["No module named 'nope'", "SUB_task", "echo sub", "Done."] {
        assert!(read.contains(words), "{read}");
    }
    // Its service was killed, and went on with the turn at its next start.
    assert_ended(&home.show("ses_d3a37737"), "completed", "");
    let turns = turns(&home);
    assert!(turns.contains(&"script: TOP_task".into()), "{turns:?}");
    assert!(turns.contains(&"person: USR_esc".into()), "{turns:?}");
    assert!(!turns.concat().contains("CTX_") && !read.contains("spawned by"), "{turns:?}");
}

#[test]
fn an_upgraded_database_gives_each_session_once_with_what_either_version_added() {
    let home = Home::new();
    let copied = Client::new(&home);
    copied
        .user(TASK)
        .edits("cart.py")
        .says("Tax is added.")
        .user("Never push to main")
        .says("Yes.");
    copied.import();
    upgrade(&copied.db);
    let before = turns(&home);
    copied.import();
    assert_eq!(turns(&home), before);

    // Version 2 undoes the last turn, and version 1 is still in use too.
    let undo = "DELETE FROM session_message WHERE seq > (SELECT max(seq) - 2 FROM session_message)";
    copied.db.execute(undo, []).unwrap();
    prompt(&copied, "Round the tax too");
    say(&copied, "It is rounded.");
    let old = Client::new(&home);
    old.user("Write the release notes").says("They are written.").import();

    assert_eq!(home.list(&["sessions"]).len(), 2);
    let read = home.ok(&["read", &copied.id]);
    let counts = [TASK, "Never push", "Round the tax too"].map(|words| read.matches(words).count());
    assert_eq!(counts, [1, 0, 1], "{read}");
}

#[test]
fn an_answer_that_was_cut_off_gives_its_finished_calls_and_the_running_one() {
    let home = Home::new();
    let client = Client::new(&home);
    upgrade(&client.db);
    prompt(&client, TASK);
    let call = |name, status, input| json!({"type": "tool", "id": name, "name": name, "state": {"status": status, "input": input}});
    let content = [
        json!({"type": "text", "text": "I will edit and test."}),
        call("edit", "completed", json!({"path": "cart.py"})),
        call("shell", "running", json!({"command": "pytest -q"})),
    ];
    add(&client, "assistant", json!({"content": content, "time": {"streamed": 1}}));

    let session = client.import();

    assert_ended(&session, "abandoned", "cut off");
    assert_summary_has(&session, "cart.py");
    assert_summary_has(&session, "pytest -q");
}

#[cfg(unix)]
#[test]
fn a_session_in_the_service_runs_only_while_it_or_its_subagent_has_a_turn() {
    use std::process::{Command, Stdio};

    use crate::support::Run;

    let home = Home::new();
    let (client, subagent) = (Client::new(&home), Client::new(&home));
    subagent.set("parent_id", &client.id);
    upgrade(&client.db);
    let mut service = Command::new("cat");
    service.args(["serve", "-"]).stdin(Stdio::piped()).stderr(Stdio::null());
    let mut service = service.spawn().unwrap();
    let state_after = |hook: &str, event: &str, change: &str| {
        client.db.execute_batch(change).unwrap();
        let payload =
            json!({"hook_event_name": event, "session_id": client.id, "cwd": home.project});
        let mut command = home.command(&[hook, "--host", "opencode", "--strict"]);
        Run::of(command.env("OPENCODE_PID", service.id().to_string()), payload.to_string()).ok();
        home.column(&["sessions"], "state").remove(0)
    };
    prompt(&client, TASK);

    let busy = "UPDATE session_v2 SET time_busy = 1";
    assert_eq!(state_after("prompt-submit", "chat.message", busy), "working");
    let parent_idle = "UPDATE session_v2 SET time_idle = 2 WHERE parent_id ISNULL";
    assert_eq!(state_after("stop-turn", "session.idle", parent_idle), "idle");
    let all_idle = "UPDATE session_v2 SET time_idle = 2";
    assert_eq!(state_after("stop-turn", "session.idle", all_idle), "ended");
    // The database does not show the next turn yet.
    assert_eq!(state_after("prompt-submit", "chat.message", ""), "working");
    add(&client, "assistant", json!({"error": {"type": "aborted"}, "time": {"completed": 3}}));
    let refused = "UPDATE session_v2 SET time_busy = 3 WHERE parent_id ISNULL";
    assert_eq!(state_after("stop-turn", "session.idle", refused), "ended");
    service.kill().unwrap();
    service.wait().unwrap();
}
