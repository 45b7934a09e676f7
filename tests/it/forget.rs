//! `forget`: what goes, what stays, and that it finishes.

use std::sync::atomic::{AtomicBool, Ordering};

use chrono::TimeDelta;
use serde_json::json;

use crate::support::learnings::NONE;
use crate::support::postgres::Database;
use crate::support::transcript::Transcript;
use crate::support::{Home, files_below};

const RULE: &str = "In this repo always use dbmate, never psql.";

fn only_learning(home: &Home) -> String {
    let ids = home.column(&["learnings"], "id");
    assert_eq!(ids.len(), 1);
    ids[0].as_str().unwrap().to_owned()
}

pub fn is_on_disk(home: &Home, word: &str) -> bool {
    let holds = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains(word);
    files_below(&home.orion).iter().any(|file| std::fs::read(file).is_ok_and(holds))
}

#[test]
fn a_session_takes_its_own_learnings_along_and_the_output_lists_them() {
    let home = Home::new();
    let output = home.ok(&["forget", &home.say(RULE)]);
    assert!(output.contains("Forgot the learning") && output.contains("dbmate"), "{output}");
    assert_eq!(home.in_use(), NONE);
}

#[test]
fn a_learning_that_was_pinned_or_seen_elsewhere_is_spared() {
    for is_pinned in [true, false] {
        let home = Home::new();
        let session = home.say(RULE);
        if is_pinned {
            home.ok(&["learnings", "pin", &only_learning(&home)]);
        } else {
            home.say(RULE);
        }
        let output = home.ok(&["forget", &session]);
        assert!(output.contains("Kept the learning"), "{output}");
        assert_eq!(home.in_use(), [RULE]);
    }
}

#[test]
fn a_text_that_is_added_after_a_forget_stays() {
    let database = Database::new();
    let laptop = Home::sharing("laptop", &database.url());
    laptop.ok(&["forget", &laptop.add_learning("Prices are in cents", &[])]);
    laptop.ok(&["sync"]);
    let old_export = laptop.write("old.jsonl", laptop.ok(&["export"]));

    let desktop = Home::sharing("desktop", &database.url());
    desktop.add_learning("Prices are in cents", &[]);
    desktop.ok(&["sync"]);
    desktop.ok(&["import", old_export.to_str().unwrap()]);
    desktop.ok(&["sync"]);
    laptop.ok(&["sync"]);
    assert_eq!(desktop.in_use(), ["Prices are in cents"]);
    assert_eq!(laptop.in_use(), ["Prices are in cents"]);
}

#[cfg(unix)]
#[test]
fn a_forgotten_learning_stays_forgotten_when_the_project_gains_a_remote() {
    let home = Home::new();
    home.git("shop", &["init"]);
    home.say(RULE);
    home.ok(&["forget", &only_learning(&home)]);
    home.git("shop", &["remote", "add", "origin", "git@example.com:team/shop.git"]);
    home.ok(&["import", "--rebuild"]);
    assert_eq!(home.in_use(), NONE);
}

#[test]
fn project_and_before_ask_first_and_keep_to_their_project() {
    let home = Home::new();
    let session = |folder: &str, days: i64| {
        let cwd = home.root.join(folder);
        std::fs::create_dir_all(&cwd).unwrap();
        let transcript = Transcript { cwd, age: TimeDelta::days(days), ..home.transcript() };
        home.import(transcript.user("Add tax to the cart total").says("Done."));
        transcript.id
    };
    let (old, recent, other) = (session("shop", 30), session("shop", 1), session("blog", 20));
    let left = || home.column(&["sessions", "--all"], "id");

    assert!(home.run(&["forget", "--before", "7d"]).failed().contains("--yes"));
    assert!(home.ok(&["forget", "--before", "7d", "--dry-run"]).contains(&old));
    assert_eq!(left().len(), 3);
    home.ok(&["forget", "--before", "7d", "--yes"]);
    assert_eq!(left(), [&*recent, &*other]);
    home.ok(&["forget", "--project", "../blog", "--yes"]);
    assert_eq!(left(), [&*recent]);
}

#[test]
fn a_project_is_forgotten_without_a_colleagues_rows() {
    let database = Database::new();
    let colleague = Home::sharing("theirs", &database.url());
    colleague.write(".gitconfig", "[user]\nemail = other@example.com\n");
    let home = Home::sharing("laptop", &database.url());
    colleague.abandon("theirs", "Audit the ledger");
    colleague.add_learning("Dates are stored as UTC", &[]);
    home.abandon("mine", "Add tax");
    home.add_learning("Prices are in cents", &[]);
    colleague.ok(&["sync"]);
    home.ok(&["sync"]);
    home.ok(&["forget", "--project", ".", "--yes"]);
    home.ok(&["sync"]);
    assert_eq!(database.rows("SELECT id FROM sessions"), ["theirs"]);
    assert_eq!(home.in_use(), ["Dates are stored as UTC"]);
}

#[test]
fn it_succeeds_while_hooks_fire() {
    let home = Home::new();
    let sessions: Vec<String> = (0..5).map(|n| home.say(&format!("Look at zanzibar{n}"))).collect();
    let done = AtomicBool::new(false);
    let runs: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                home.hook("session-register", json!({"sessionId": "busy"}));
            }
        });
        let runs = sessions.iter().map(|session| home.run(&["forget", session])).collect();
        done.store(true, Ordering::Relaxed);
        runs
    });
    for run in runs {
        run.ok();
    }
    assert!(!is_on_disk(&home, "zanzibar"));
}

#[test]
fn an_erasure_that_a_reader_held_up_is_finished_later() {
    let home = Home::new();
    let session = home.say("Look at zanzibar");
    let reader = home.store();
    reader.execute_batch("BEGIN; SELECT count(*) FROM turns;").unwrap();
    home.ok(&["forget", &session]);
    drop(reader);
    assert!(home.ok(&["forget", &session]).contains("forgotten already"));
    assert!(!is_on_disk(&home, "zanzibar"));
}

/// Otherwise each forgotten session that is pulled would cost a pass over all learnings.
#[test]
fn a_sessions_learnings_are_found_without_reading_the_others() {
    let home = Home::new();
    home.add_learning("Prices are in cents", &[]);
    let sql = "EXPLAIN QUERY PLAN SELECT * FROM learnings WHERE session_id = 's1'";
    let plan: String = home.store().query_row(sql, [], |row| row.get("detail")).unwrap();
    assert!(plan.starts_with("SEARCH"), "{plan}");
}
