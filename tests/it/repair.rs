//! `doctor --repair`.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::postgres::Database;
use crate::support::{Home, files_below};

/// A session that a transcript can give back, one that it must not, and what only the store knows.
fn history() -> Home {
    let home = Home::new();
    home.import(home.transcript().user("No, use pnpm, not npm").says("Understood."));
    let forgotten = home.transcript();
    home.import(forgotten.user("Describe the zeppelin"));
    home.ok(&["forget", &forgotten.id]);
    home.hook(
        "outcome",
        json!({"sessionId": "run-7", "workingOn": "Fix the feed", "outcome": "handoff"}),
    );
    home.ok(&["learnings", "add", "Prices are in cents", "--pin"]);
    home.store().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    home
}

fn store_file(home: &Home) -> fs::File {
    fs::OpenOptions::new().write(true).open(home.orion.join("store.db")).unwrap()
}

fn destroy(home: &Home) {
    home.store().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    home.write("orion/store.db", "not a database ".repeat(500));
}

/// What the repair said. The store must be sound afterwards.
#[track_caller]
fn repair(home: &Home) -> Vec<String> {
    let findings = home.run(&["doctor", "--repair", "--json"]).json();
    let of = |check| {
        findings.as_array().unwrap().iter().filter(move |finding| finding["check"] == check)
    };
    assert!(
        of("store").chain(of("repair")).all(|finding| finding["status"] != "fail"),
        "{findings:#}"
    );
    of("repair").map(|finding| finding["cause"].as_str().unwrap().to_owned()).collect()
}

fn set_aside(home: &Home) -> Vec<PathBuf> {
    let mut files = files_below(&home.orion);
    files.retain(|file| file.ends_with("store.db") && file.parent() != Some(&home.orion));
    files
}

fn titles(home: &Home) -> Vec<Value> {
    home.column(&["sessions"], "working_on")
}

#[test]
fn a_store_that_is_not_damaged_is_left_alone() {
    let home = history();
    assert_eq!(repair(&home), ["no damage was found, so nothing was changed"]);
    home.store().execute_batch("PRAGMA user_version = 9999").unwrap();
    assert!(home.run(&["doctor", "--repair"]).stdout.contains("from a newer version"));
    assert!(set_aside(&home).is_empty());
}

#[test]
fn damage_to_anything_that_can_be_derived_loses_nothing() {
    let damages: [fn(&Home); 8] = [
        |home| home.damage_table("sessions_recent"),
        |home| home.damage_table("words_data"),
        |home| home.damage_table("turns"),
        |home| home.damage_table("forgotten"),
        |home| home.store().execute_batch("DROP TABLE jobs").unwrap(),
        |home| home.store().execute_batch("UPDATE turns SET text = CAST(x'ff' AS TEXT)").unwrap(),
        |home| store_file(home).write_all_at(&[0xff; 100], 0).unwrap(),
        |home| home.store().execute_batch("UPDATE readings SET digest = '{'").unwrap(),
    ];
    for (number, damage) in damages.iter().enumerate() {
        let home = history();
        let before = home.ok(&["export", "--all"]);
        damage(&home);
        let damaged = fs::read(home.orion.join("store.db")).unwrap();
        repair(&home);
        assert_eq!(home.ok(&["export", "--all"]), before, "damage {number}");
        assert!(fs::read(&set_aside(&home)[0]).unwrap() == damaged, "damage {number}");
    }
}

#[test]
fn a_destroyed_store_comes_back_from_transcripts_and_waiting_events_without_the_forgotten() {
    let home = history();
    let from_transcript = titles(&home)[1].clone();
    destroy(&home);
    home.ok(&["outcome", "--session-id", "meanwhile", "--working-on", "Draw the logo"]);
    let said = repair(&home);
    assert_eq!(
        [&said[1], &said[3]],
        ["salvaged 0 sessions, 0 learnings and 1 tombstone", "read 1 transcript again"]
    );
    assert!(said[2].contains("could not be salvaged") && said[2].contains("learnings"), "{said:?}");
    assert_eq!(titles(&home), [json!("Draw the logo"), from_transcript]);
    assert_eq!(home.column(&["learnings"], "times_seen"), [1]);
    assert_eq!(fs::read_to_string(&set_aside(&home)[0]).unwrap(), "not a database ".repeat(500));
}

#[test]
fn rows_on_both_sides_of_a_damaged_page_are_salvaged() {
    let home = Home::new();
    let learnings: Vec<String> = (0..200).map(|n| format!("rule{n}x")).collect();
    home.hook("outcome", json!({"sessionId": "s1", "learnings": learnings}));
    home.ok(&["learnings", "add", "Prices are in cents"]);
    home.store().execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let bytes = fs::read(home.orion.join("store.db")).unwrap();
    let row = memchr::memmem::find(&bytes, b"rule100xdecision").unwrap() as u64;
    store_file(&home).write_all_at(&[0; 4096], row - row % 4096).unwrap();
    repair(&home);
    let kept = home.column(&["learnings"], "content");
    assert!(kept.len() > 150 && kept.len() < 201, "{}", kept.len());
    assert!(
        ["rule0x", "rule199x", "Prices are in cents"]
            .iter()
            .all(|content| kept.contains(&json!(content)))
    );
}

#[test]
fn a_store_that_was_cut_short_gives_what_it_still_has() {
    let home = history();
    let before = titles(&home);
    let file = store_file(&home);
    file.set_len(file.metadata().unwrap().len() - 4096).unwrap();
    assert!(repair(&home)[1].starts_with("salvaged 2 sessions, 2 learnings"));
    assert_eq!(titles(&home), before);
}

#[test]
fn a_repair_that_was_cut_short_goes_on() {
    let home = history();
    let before = home.ok(&["export", "--all"]);
    let folder = home.write("orion/damaged-1/repair-unfinished", "").with_file_name("");
    fs::rename(home.orion.join("store.db"), folder.join("store.db")).unwrap();
    repair(&home);
    home.write(folder.join("repair-unfinished"), "");
    repair(&home);
    assert_eq!(home.ok(&["export", "--all"]), before);
    assert_eq!(repair(&home).len(), 1);
}

#[test]
fn postgresql_gives_back_what_no_transcript_holds() {
    let database = Database::new();
    let home = history().with("ORION_DATABASE_URL", database.url());
    home.ok(&["sync"]);
    let before = (
        titles(&home),
        home.column(&["learnings"], "pinned"),
        home.column(&["learnings"], "times_seen"),
    );
    destroy(&home);
    assert!(repair(&home)[3].ends_with("rows from PostgreSQL"));
    assert_eq!(
        (
            titles(&home),
            home.column(&["learnings"], "pinned"),
            home.column(&["learnings"], "times_seen")
        ),
        before
    );
}

#[test]
fn what_was_forgotten_outlasts_a_store_that_was_emptied() {
    let home = history();
    store_file(&home).set_len(0).unwrap();
    assert!(home.ok(&["import"]).starts_with("Imported 1 session from 2 files."));
}

#[test]
fn a_host_or_a_kind_of_a_later_release_is_no_damage() {
    let home = Home::new();
    home.hook("session-register", json!({"sessionId": "s1"}));
    home.add_learning("Prices are in cents", &[]);
    let later = "UPDATE sessions SET host = 'aider'; UPDATE learnings SET kind = 'recipe'";
    home.store().execute_batch(later).unwrap();
    repair(&home);
    assert!(set_aside(&home).is_empty());
    assert_eq!(home.column(&["sessions"], "host"), ["aider"]);
    assert_eq!(home.column(&["learnings"], "kind"), ["recipe"]);
}

#[test]
fn a_table_that_cannot_be_salvaged_is_named() {
    let home = history();
    home.damage_table("learnings");
    let said = home.run(&["doctor", "--repair"]).stdout;
    assert!(
        said.contains("could not be salvaged in full (") && said.contains("learnings"),
        "{said}"
    );
}
