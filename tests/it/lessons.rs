//! What the rules learn, and how learnings merge, change and go.

use std::fs;

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::support::transcript::Transcript;
use crate::support::{Home, start};

const LESSON: &str = "No, use pnpm, not npm";

fn contents(home: &Home) -> Vec<Value> {
    home.column(&["learnings"], "content")
}

fn learned(write: impl FnOnce(&Transcript) -> &Transcript) -> Vec<Value> {
    let home = Home::new();
    home.import(write(home.transcript().user("Set up the web app")));
    contents(&home)
}

#[test]
fn only_a_lasting_correction_is_a_lesson() {
    let home = Home::new();
    let transcript = home.transcript();
    transcript.user("no dialog appeared").user("should we leave auth alone?");
    transcript.user("it printed this:\nnpm WARN always use npm ci, not npm install");
    transcript.user("<task-notification>Never use yarn</task-notification>").user(LESSON);
    home.import(&transcript);
    let [learning] = &home.list(&["learnings"])[..] else { panic!("{:?}", contents(&home)) };
    assert_eq!(learning["content"], "use pnpm, not npm");
    assert_eq!((&learning["kind"], &learning["origin"]), (&json!("correction"), &json!("rule")));
    assert_eq!(learning["source"], json!({"session_id": transcript.id, "line": 5}));
}

#[test]
fn words_typed_mid_turn_or_with_a_refusal_count() {
    let queued = json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "never commit lock files"}});
    assert_eq!(learned(|t| t.line(queued)), ["never commit lock files"]);
    let refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nuse bun";
    let refused =
        learned(|t| t.calls("Bash", json!({"command": "yarn install"})).result(refusal, true));
    assert_eq!(refused, ["use bun (instead of `yarn install`)"]);
}

#[test]
fn nothing_but_the_persons_own_words_counts() {
    let none = learned(|t| {
        t.says(LESSON)
            .calls("Read", json!({}))
            .result(LESSON, false)
            .calls("Read", json!({}))
            .result(LESSON, true);
        t.line(json!({"type": "user", "promptSource": "sdk", "message": {"content": LESSON}}));
        t.line(json!({"type": "user", "isMeta": true, "message": {"content": LESSON}}));
        t.line(json!({"type": "user", "isSidechain": true, "message": {"content": LESSON}}));
        t.line(json!({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [LESSON]}}));
        t.user(&format!("[orion-hook message from boss]\n{LESSON}"));
        t.user(&format!("<orion-hook-record>\n{LESSON}\n</orion-hook-record>\nGo on"))
    });
    assert_eq!(none, [] as [&str; 0]);
}

#[test]
fn a_repeat_counts_and_a_reread_or_fork_does_not() {
    let home = Home::new();
    let (first, fork) = (home.transcript(), home.transcript());
    home.import(first.user(LESSON));
    home.import(fork.append(fs::read(&first.path).unwrap()));
    home.ok(&["import", "--rebuild"]);
    assert_eq!(home.column(&["learnings"], "times_seen"), [1]);
    home.import(home.transcript().user("Always use pnpm instead of npm."));
    assert_eq!(home.column(&["learnings"], "times_seen"), [2]);
}

#[test]
fn the_newer_of_two_reverse_lessons_stands_whichever_is_read_first() {
    let home = Home::new();
    let said = |days, text| {
        home.import(Transcript { age: TimeDelta::days(days), ..home.transcript() }.user(text))
    };
    said(2, "Use pnpm, not npm");
    said(3, "Use npm, not pnpm");
    assert_eq!(contents(&home), ["Use pnpm, not npm"]);
    said(1, "Use npm, not pnpm");
    assert_eq!(contents(&home), ["Use npm, not pnpm"]);
    assert_eq!(home.list(&["learnings", "--retired"]).len(), 2);
}

#[test]
fn learnings_are_added_edited_pinned_and_retired() {
    let home = Home::new();
    let id = home.run(&["learnings", "add", "Prices are in cents", "--json"]).ok().json()["id"]
        .as_str()
        .unwrap()[..8]
        .to_owned();
    home.ok(&["learnings", "edit", &id, "Prices are in whole euros"]);
    home.ok(&["learnings", "pin", &id]);
    let expected = format!(
        "ID        KIND        SEEN  STATUS  LEARNING\n{id}  convention  1     pinned  Prices are in whole euros\n"
    );
    assert_eq!(home.ok(&["learnings"]), expected);
    assert_eq!(
        (home.list(&["search", "cents"]).len(), home.list(&["search", "euro"]).len()),
        (0, 1)
    );
    home.ok(&["learnings", "unpin", &id]);
    home.ok(&["learnings", "rate", &id, "-3"]);
    assert_eq!(contents(&home).len(), 1);
    home.ok(&["learnings", "rate", &id, "-2"]);
    assert_eq!(contents(&home).len(), 0);
}

#[test]
fn what_is_forgotten_leaves_every_file_and_survives_a_new_import() {
    let home = Home::new();
    let (private, other) = (home.transcript(), home.transcript());
    home.import(
        private
            .user("Plan the zanzibar trip")
            .says("Booked zanzibar.")
            .user("Always pack for zanzibar"),
    );
    home.import(other.user(LESSON));
    let lesson = home.column(&["learnings"], "id")[0].as_str().unwrap().to_owned();
    home.ok(&["forget", &private.id, &lesson]);
    home.ok(&["import", "--rebuild"]);
    assert_eq!(
        (home.column(&["sessions"], "id"), contents(&home)),
        (vec![json!(other.id)], vec![])
    );
    for file in fs::read_dir(&home.orion).unwrap() {
        let (path, word) = (file.unwrap().path(), b"zanzibar");
        assert!(
            !fs::read(&path).unwrap().windows(word.len()).any(|bytes| bytes == word),
            "{}",
            path.display()
        );
    }
}

#[test]
fn killing_process_turn_at_any_point_loses_and_doubles_nothing() {
    let home = Home::new();
    let agent = home.agent();
    agent.start();
    for number in 0..60 {
        agent
            .user(&format!("Always deploy service{number} last"))
            .says(&"Noted, and so on. ".repeat(1000));
    }
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..15 {
        let mut worker = start(&mut home.command(&["process-turn"]), "");
        std::thread::sleep(std::time::Duration::from_millis(random.u64(0..400)));
        worker.kill().unwrap();
        worker.wait().unwrap();
    }
    home.ok(&["process-turn"]);
    assert_eq!(home.column(&["learnings"], "times_seen"), [1; 60]);
    assert_eq!(
        home.store()
            .query_row("SELECT count(*) FROM turns", [], |row| row.get::<_, u32>(0))
            .unwrap(),
        120
    );
}

#[test]
fn a_merge_loses_no_system_and_no_wider_ban() {
    let home = Home::new();
    home.ok(&["learnings", "add", "Never force push to main", "--os", "macos"]);
    home.ok(&["learnings", "add", "Never push to main", "--os", "linux"]);
    let [merged] = &home.list(&["learnings"])[..] else { panic!("{:?}", contents(&home)) };
    assert_eq!(merged["content"], "Never push to main");
    assert_eq!(merged["prerequisites"]["os"], json!(["macos", "linux"]));
}

#[test]
fn an_exception_for_one_system_replaces_nothing() {
    let home = Home::new();
    home.import(
        home.transcript()
            .user("Always use sed in scripts")
            .user("On macOS, never use sed in scripts"),
    );
    assert_eq!(contents(&home).len(), 2);
}

#[test]
fn a_text_that_was_edited_away_can_be_added_again() {
    let home = Home::new();
    home.ok(&["learnings", "add", "Prices are in cents"]);
    home.ok(&[
        "learnings",
        "edit",
        home.column(&["learnings"], "id")[0].as_str().unwrap(),
        "Deploy from tags",
    ]);
    home.ok(&["learnings", "add", "Prices are in cents"]);
    assert_eq!(contents(&home), ["Prices are in cents", "Deploy from tags"]);
}

#[test]
fn forgetting_a_learning_names_the_session_that_still_holds_the_words() {
    let home = Home::new();
    let transcript = home.transcript();
    home.import(transcript.user(LESSON));
    let said = home.ok(&["forget", home.column(&["learnings"], "id")[0].as_str().unwrap()]);
    assert!(said.contains(&format!("`orion-hook forget {}`", &transcript.id[..8])), "{said}");
}

#[test]
fn a_text_that_was_edited_away_is_learned_when_it_is_said_again() {
    let home = Home::new();
    home.import(home.transcript().user(LESSON));
    home.ok(&[
        "learnings",
        "edit",
        home.column(&["learnings"], "id")[0].as_str().unwrap(),
        "Deploy from tags",
    ]);
    home.import(home.transcript().user(LESSON));
    assert_eq!(home.column(&["learnings"], "times_seen"), [1, 1]);
}
