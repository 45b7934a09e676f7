//! The life of a suggestion: listed, never used, then accepted or rejected.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::learnings::NONE;
use crate::support::postgres::Database;
#[cfg(unix)]
use crate::support::workers::Computer;
#[cfg(unix)]
use crate::support::{BINARY, eventually};
use crate::support::{Home, Run};

const GUESS: &str = "Use blue instead of green for the save button.";
const OTHER_GUESS: &str = "We moved the meeting to Friday.";
const ON_TOPIC: &str = "Is the save button blue or green?";
const STANDING_RULE: &str = "Never push to main here.";

#[test]
fn a_suggestion_is_used_only_once_it_is_accepted() {
    let home = Home::new();
    home.say(GUESS);
    let id = home.first_suggestion();
    assert_eq!(home.show(&id)["status"], "suggested");
    assert_eq!(home.column(&["learnings", "--retired"], "content"), NONE);
    assert!(!home.told_to_claude(ON_TOPIC).contains(&id[..8]));
    assert!(!home.column(&["search", "save button"], "kind").contains(&json!("learning")));

    home.run(&["learnings", "accept", &id, "no-such-id"]).failed();
    assert_eq!(home.in_use(), NONE);
    home.ok(&["learnings", "accept", &id[..8]]);
    home.ok(&["import", "--rebuild"]);
    assert_eq!(home.in_use(), [GUESS]);
    assert_eq!(home.suggested(), NONE);
    assert!(home.told_to_claude(ON_TOPIC).contains(&id[..8]));
}

#[test]
fn saying_it_again_only_moves_it_up() {
    let home = Home::new();
    for text in [GUESS, GUESS, GUESS, OTHER_GUESS] {
        home.say(text);
    }
    assert_eq!(home.suggested(), [GUESS, OTHER_GUESS]);
    assert_eq!(home.column(&["learnings", "--suggested"], "times_seen"), [3, 1]);
    assert_eq!(home.in_use(), NONE);
}

#[test]
fn the_person_is_told_at_most_once_a_week() {
    let home = Home::new();
    let start = |entry_point: &str| {
        let agent = home.agent();
        let mut hook = agent.command("session-start-continuity");
        hook.env("CLAUDE_CODE_ENTRYPOINT", entry_point);
        Run::of(&mut hook, agent.payload("SessionStart", json!({"source": "startup"}))).ok().json()
    };
    let is_told = |reply: &Value| reply.to_string().contains("learnings review");
    assert!(!is_told(&start("cli")));
    home.say(GUESS);
    assert!(!is_told(&start("sdk-cli")));

    let mut reply = start("cli");
    assert!(is_told(&reply["systemMessage"].take()) && !is_told(&reply), "{reply}");
    let days_pass = |days: i64| {
        home.store().execute("UPDATE notices SET at = at - ? * 86400000", [days]).unwrap();
    };
    days_pass(6);
    assert!(!is_told(&start("cli")));
    days_pass(1);
    assert!(is_told(&start("cli")));
}

#[cfg(unix)]
#[test]
fn review_takes_one_key_for_each_and_shows_where_it_was_said() {
    let home = Computer::new();
    let skipped = "We renamed the package to shop.";
    home.say(skipped);
    home.say(OTHER_GUESS);
    let session = home.say(&format!("Looks close. {GUESS}"));
    assert!(home.run(&["learnings", "review"]).failed().contains("learnings accept"));

    let script = r#"cd "$1" && "$0" learnings review; read _"#;
    let project = home.project.to_str().unwrap();
    let terminal = ["new-session", "-d", "-x", "160", "-y", "50"];
    home.tmux(&[&terminal[..], &["sh", "-c", script, BINARY, project]].concat()).ok();
    let screen_with = |text: &str, times: usize| {
        eventually(text, || {
            let screen = home.tmux(&["capture-pane", "-p"]).ok().stdout;
            if screen.matches(text).count() >= times { Some(screen) } else { None }
        })
    };
    let first = screen_with("Use it?", 1);
    assert!(first.contains(&format!("{}, line 3", &session[..8])), "{first}");
    assert!(first.contains(&format!("Looks close. {GUESS}")), "{first}");
    for (asked, key) in ["y", "n", "s"].into_iter().enumerate() {
        screen_with("Use it?", asked + 1);
        home.tmux(&["send-keys", key]).ok();
    }
    screen_with("1 accepted, 1 rejected, 1 still waiting.", 1);
    home.tmux(&["send-keys", "Enter"]).ok();

    home.say(OTHER_GUESS);
    assert_eq!(home.in_use(), [GUESS]);
    assert_eq!(home.suggested(), [skipped]);
}

#[test]
fn a_suggestion_is_shared_only_once_it_is_accepted() {
    let database = Database::new();
    let (ann, bob) = (Home::sharing("ann", &database.url()), Home::sharing("bob", &database.url()));
    ann.say(GUESS);
    ann.ok(&["sync"]);
    assert_eq!(database.rows("SELECT content FROM archival_memory"), NONE);
    bob.say(GUESS);
    ann.ok(&["learnings", "accept", &ann.first_suggestion()]);
    ann.ok(&["sync"]);
    bob.ok(&["sync"]);
    assert_eq!(bob.in_use(), [GUESS]);
    assert_eq!(bob.suggested(), NONE);
}

#[test]
fn an_export_keeps_suggestions_and_acceptances() {
    let (home, copy) = (Home::new(), Home::new());
    let restore = |export: &str| {
        copy.ok(&["import", copy.write("export.jsonl", export).to_str().unwrap()]);
        copy.column(&["learnings", "--all"], "content")
    };
    home.say(GUESS);
    let before = home.ok(&["export"]);
    assert_eq!(restore(&before), NONE);
    assert_eq!(copy.column(&["learnings", "--all", "--suggested"], "content"), [GUESS]);
    home.ok(&["learnings", "accept", &home.first_suggestion()]);
    assert_eq!(restore(&home.ok(&["export"])), [GUESS]);
    assert_eq!(restore(&before), [GUESS]);
}

/// Learnings as 0.1.0's rules made them: the id, the text, the pin and the rating.
const OLD: [(&str, &str, bool, i32); 4] = [
    ("guess", GUESS, false, 0),
    ("pinned", OTHER_GUESS, true, 0),
    ("rated", "We renamed the package to shop.", false, 1),
    ("rule", STANDING_RULE, false, 0),
];

#[track_caller]
fn assert_judged_again(home: &Home) {
    let statuses = OLD.map(|(id, ..)| home.show(id)["status"].clone());
    assert_eq!(statuses, ["suggested", "active", "active", "active"]);
}

#[test]
fn an_upgrade_judges_the_guesses_again_and_undoes_what_they_replaced() {
    let home = Home::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/store-5.db");
    home.write(home.orion.join("store.db"), fs::read(fixture).unwrap());
    let store = home.store();
    let insert = "INSERT INTO learnings SELECT NULL, ?, project, project_key, ?, context, kind, \
        origin, ?, times_seen, session_id, line, prerequisites, ?, NULL, created_at, seen_at, \
        updated_at, active FROM learnings WHERE origin = 'rule' LIMIT 1";
    for row in OLD {
        store.execute(insert, row).unwrap();
    }
    let replace = "UPDATE learnings SET replaced_by = 'guess', active = 0 WHERE id = 'rule'";
    store.execute(replace, []).unwrap();
    drop(store);

    assert_judged_again(&home);
    assert_eq!(home.column(&["learnings", "--all", "--suggested"], "id"), ["guess"]);
}

#[test]
fn the_guesses_in_an_old_export_are_judged_again() {
    let home = Home::new();
    let mut export = json!({"type": "orion-hook-export", "version": 1}).to_string();
    for (id, content, pinned, rating) in OLD {
        let line = json!({
            "type": "learning", "id": id, "project": home.project, "content": content,
            "kind": "convention", "origin": "rule", "pinned": pinned, "rating": rating,
            "created_at": "2026-03-01T10:00:00Z",
        });
        export.push_str(&format!("\n{line}"));
    }
    home.ok(&["import", home.write("old.jsonl", export + "\n").to_str().unwrap()]);
    assert_judged_again(&home);
}
