//! Reading opencode's database.

use std::fs;

use serde_json::json;

use super::client::{Client, DATABASE, RUN_CAPTURE, TUI_CAPTURE, exited, load};
use crate::hosts::{TASK, assert_ended, assert_summary_has, turns};
use crate::support::{Home, files_below};

#[test]
fn the_captured_histories_import_with_their_host_title_and_outcome() {
    let home = Home::new();
    load(&home, DATABASE, RUN_CAPTURE);
    load(&home, ".local/share/opencode/opencode-beta.db", TUI_CAPTURE);

    assert_eq!(home.ok(&["import"]), "Imported 5 sessions from 2 files.\n");

    for (id, title, outcome, reason) in [
        ("ses_d51c9ed9", TASK, "error", "error"),
        ("ses_d51c118b", "Killed work", "abandoned", "cut off"),
        ("ses_d51c6dd0", "First prompt", "abandoned", "interrupted"),
        ("ses_d51c643b", "Other work", "completed", ""),
        ("ses_d51c18ae", "Run the slow test", "abandoned", "interrupted"),
    ] {
        let session = home.show(id);
        assert_eq!([&session["host"], &session["working_on"]], ["opencode", title]);
        assert_ended(&session, outcome, reason);
    }
    assert_summary_has(&home.show("ses_d51c9ed9"), "cart.py");
    assert!(home.ok(&["brief", "ses_d51c118b"]).contains("sleep 15"));
    assert!(home.ok(&["read", "ses_d51c9ed9"]).contains("echo failing; exit 3"));
    let turns = turns(&home);
    assert!(turns.contains(&"script: Now round it".into()), "{turns:?}");
    assert!(turns.contains(&"person: Other work".into()), "{turns:?}");
    assert!(!turns.concat().contains("CTX_"), "{turns:?}");
}

#[test]
fn a_database_is_imported_under_any_name_and_found_in_a_folder() {
    let home = Home::new();
    let named = load(&home, "old/history.sqlite", RUN_CAPTURE);
    load(&home, "backup/opencode/opencode.db", TUI_CAPTURE);

    assert_eq!(home.ok(&["import", named.to_str().unwrap()]), "Imported 2 sessions from 1 file.\n");
    assert_eq!(home.ok(&["import", "../backup"]), "Imported 3 sessions from 1 file.\n");
}

#[test]
fn a_damaged_database_is_named_and_keeps_no_other_history_out() {
    let home = Home::new();
    home.write(DATABASE, "SQLite format 3\0".repeat(100));
    home.transcript().user(TASK);

    let error = home.run(&["import"]).failed();

    assert!(error.contains("cannot read") && error.contains("opencode.db"), "{error}");
    assert_eq!(home.column(&["sessions"], "host"), ["claude"]);
}

#[test]
fn it_is_read_during_a_write_and_neither_changed_nor_copied() {
    let secret = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let home = Home::new();
    let client = Client::new(&home);
    client.user(&format!("{TASK} with the token {secret}")).says("Tax is added.");
    let credentials = "CREATE TABLE credential AS SELECT 'the-stored-sign-in' AS value; \
                       BEGIN IMMEDIATE; DELETE FROM part";
    client.db.execute_batch(credentials).unwrap();
    let log = home.root.join(format!("{DATABASE}-wal"));
    let before = fs::read(&log).unwrap();

    assert_summary_has(&client.import(), "Tax is added");

    assert_eq!(fs::read(&log).unwrap(), before);
    for file in files_below(&home.orion) {
        let content = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        assert!(!content.contains(&secret) && !content.contains("stored-sign-in"), "{file:?}");
    }
}

#[test]
fn rows_that_are_rewritten_count_once_however_often_they_are_read() {
    let home = Home::new();
    let client = Client::new(&home);
    client.user(TASK).import();
    client.part(json!({"type": "text", "text": "Plan mode is on", "synthetic": true})).import();
    client.begins_answer().part(json!({"type": "text", "text": "I will"})).import();
    client.update_part(json!({"text": "I will commit."}));
    client.begins_call("bash", json!({"command": "git commit -m Tax"}));
    assert_ended(&client.import(), "abandoned", "cut off");
    let numbers = "SELECT group_concat(number || ':' || line) FROM turns WHERE line < 9";
    let numbers = || home.store().query_row(numbers, [], |row| row.get::<_, String>(0)).unwrap();
    let before = numbers();

    client.ends_call(exited(0, "[main 1a2b3c4] Tax")).import();
    let session = client.says("Tax is added.").import();

    assert_ended(&session, "completed", "");
    assert_eq!(numbers(), before);
    let expected = [&format!("person: {TASK}"), "agent: I will commit.", "agent: Tax is added."];
    assert_eq!(turns(&home), expected);
    assert_eq!(
        home.ok(&["read", session["id"].as_str().unwrap()]).matches("git commit").count(),
        1
    );
}

#[test]
fn subagents_and_compactions_are_kept_apart_and_the_persons_own_commands_are_no_turns() {
    let home = Home::new();
    let client = Client::new(&home);
    client.user(TASK).edits("cart.py").says("Tax is added.");
    client.message(json!({"role": "user"})).part(json!({"type": "compaction"}));
    client.says("## Goal: tax").complete(json!({"summary": true}));
    let text = "The following tool was executed by the user";
    client.message(json!({"role": "user"}));
    client.part(json!({"type": "text", "text": text, "synthetic": true})).runs("pytest", 1, "");
    Client::new(&home).set("parent_id", &client.id).user("Never use floats").says("Found it.");

    assert_ended(&client.import(), "completed", "");

    assert_eq!(
        turns(&home),
        [
            &format!("person: {TASK}"),
            "agent: Tax is added.",
            "summary: ## Goal: tax",
            "subagent: Never use floats",
            "subagent: Found it."
        ]
    );
    assert_eq!(home.list(&["sessions"]).len(), 1);
}

#[test]
fn its_own_signs_decide_the_verdict() {
    let home = Home::new();
    let refusal = "The user rejected permission to use this specific tool call \
                   with the following feedback: keep the old table";
    let refused = Client::new(&home);
    let state = json!({"status": "error", "error": refusal});
    refused.user(TASK).calls("bash", json!({"command": "make migrate"}), state);
    assert_ended(&refused.import(), "abandoned", "refused");
    assert!(turns(&home).contains(&"person: keep the old table".into()));

    let failing = Client::new(&home);
    let patch = "*** Begin Patch\n*** Add File: notes.py\n+a\n*** End Patch";
    failing.user("Write the release notes");
    failing.calls("apply_patch", json!({"patchText": patch}), json!({"status": "completed"}));
    let session = failing.runs("pytest -q", 1, "1 failed").says("Here they are.").import();
    assert_ne!(session["outcome"], "completed");
    assert_summary_has(&session, "notes.py");
    assert_summary_has(&session, "pytest -q");
}

#[test]
fn its_title_counts_only_if_it_is_of_the_sessions_task() {
    let home = Home::new();
    for (title, expected) in
        [("Cart total with tax", "Cart total with tax"), ("Release notes", TASK)]
    {
        let client = Client::new(&home);
        let session = client.set("title", title).user(TASK).says("Tax is added.").import();
        assert_eq!(session["working_on"], expected);
    }
}

#[test]
fn a_damaged_row_hides_nothing_else_and_a_deleted_session_cannot_be_resumed() {
    let home = Home::new();
    let client = Client::new(&home);
    client.user(TASK).edits("cart.py").begins_answer();
    client.db.execute("UPDATE part SET data = '{\"ty' WHERE data LIKE '%step-start%'", []).unwrap();
    assert_summary_has(&client.import(), "cart.py");
    assert_eq!(home.column(&["threads"], "resume"), [format!("opencode --session {}", client.id)]);

    client.db.execute("DELETE FROM session", []).unwrap();

    assert_eq!(home.column(&["threads"], "resume"), [json!(null)]);
}

#[test]
fn of_a_command_only_what_was_typed_counts() {
    let home = Home::new();
    let template = "Never modify any files. Review this:";
    let metadata = json!({"orionHookTyped": "/audit the cart totals"});
    let (noted, imported) = (Client::new(&home), Client::new(&home));
    noted.user("Always answer briefly.").update_part(json!({"metadata": metadata})).says("Done.");
    let file = format!("---\ndescription: x\n---\n{template} $ARGUMENTS\n");
    home.write(home.project.join(".opencode/command/audit.md"), file);
    imported.user(&format!("{template} the cart totals")).says("Done.");

    for client in [noted, imported] {
        let title = client.import()["working_on"].to_string().to_lowercase();
        assert!(title.contains("the cart totals") && !title.contains("never"), "{title}");
    }
    assert_eq!((home.in_use(), home.suggested()), (vec![], vec![]));
}

#[test]
fn an_undone_turn_goes_whether_its_rows_are_hidden_or_deleted() {
    for is_deleted in [false, true] {
        let home = Home::new();
        let client = Client::new(&home);
        client.prompt("Use pnpm, not npm").says("Noted.");
        client.prompt("Never push to main");
        let newest = "SELECT max(id) FROM message";
        let undone: String = client.db.query_row(newest, [], |row| row.get(0)).unwrap();
        client.says("Understood.").idle();
        assert_eq!(home.in_use().len(), 2);

        if is_deleted {
            client.db.execute("DELETE FROM message WHERE id >= ?", [&undone]).unwrap();
            client.prompt("Add tax").says("Added.").idle();
        } else {
            client.set("revert", &json!({"messageID": undone}).to_string()).import();
        }

        assert_eq!(home.in_use(), ["Use pnpm, not npm"]);
        let turns = turns(&home).concat();
        assert!(turns.contains("Noted.") && !turns.contains("Never push"), "{turns}");
        assert_eq!(turns.contains("Added."), is_deleted);
    }
}
