//! `threads reopen` holds against the old evidence, on every computer.

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::merges::{assert_closed, assert_open, imported_work, work_on_a_branch};
use crate::support::Home;
use crate::support::postgres::Database;
use crate::support::repository::TASK;
use crate::support::transcript::Transcript;

#[test]
fn the_merge_that_closed_it_does_not_close_it_again_and_a_new_one_does() {
    for merge in ["merge --no-ff --no-edit tax", "merge --ff-only tax", "cherry-pick ..tax"] {
        let home = Home::with_repository();
        let session = imported_work(&home);
        home.me(0).git(merge);
        assert_closed(&home, &session, "main");
        let said = home.ok(&["threads", "reopen", &session.id[..8]]);
        assert_eq!(said.trim(), format!("Reopened {}.", &session.id[..8]));
        home.colleague(0).commit("notes.txt", "a\n", "Notes");
        home.ok(&["import", "--rebuild"]);
        assert!(home.offers(&session.id), "{merge}");
        assert_open(&home, &session);

        home.me(0).git("checkout tax");
        home.me(0).commit("round.py", "round\n", "Round");
        home.me(0).git("checkout main");
        home.me(0).git("merge --no-ff --no-edit tax");
        assert_closed(&home, &session, "merged its branch tax");
    }
}

#[test]
fn only_a_session_that_begins_after_the_reopen_takes_it_up() {
    let home = Home::new();
    let thread = Transcript { age: TimeDelta::hours(2), ..home.transcript() };
    home.import(thread.user(TASK).edits("cart.py"));
    let brief = format!("[orion-hook brief of {}]\nCarry on.", thread.id);
    for prompt in [TASK, &brief] {
        let later = home.transcript();
        home.import(later.user(prompt).edits("cart.py").says("Done."));
        assert_eq!(home.show(&thread.id)["superseded_by"], *later.id);
        home.ok(&["threads", "reopen", &thread.id]);
        home.import(later.user("thanks").says("You are welcome."));
        home.ok(&["import", "--rebuild"]);
        assert_open(&home, &thread);
    }
}

#[test]
fn a_stale_thread_is_offered_again() {
    let home = Home::with_repository();
    let session = home.past_session("main", 10);
    home.import(session.edits("cart.py").is_cut_off());
    home.me(8).commit("cart.py", "a\n", "Cart");
    assert!(!home.offers(&session.id));
    home.ok(&["threads", "reopen", &session.id]);
    assert_eq!(home.column(&["threads"], "stale_because"), [Value::Null]);
    assert!(home.offers(&session.id));
}

#[test]
fn a_wrong_id_or_a_finished_session_reopens_nothing() {
    let home = Home::new();
    for (id, outcome) in [("left", "abandoned"), ("done", "completed")] {
        home.hook("outcome", json!({"sessionId": id, "workingOn": id, "outcome": outcome}));
    }
    home.ok(&["threads", "close", "left"]);
    for (id, error) in [("done", "left no unfinished work"), ("none", "none")] {
        assert!(home.run(&["threads", "reopen", "left", id]).stderr.contains(error));
        assert!(home.list(&["threads"]).is_empty());
    }
}

/// `setting` names a database or a folder. Without one, exports carry the session.
fn the_later_request_wins(setting: Option<(&str, &str)>) {
    let computer = |name| {
        let home = Home::with_repository().with("ORION_COMPUTER", name);
        home.me(0).git("remote add origin https://example.com/team/shop.git");
        setting.into_iter().fold(home, |home, (name, value)| home.with(name, value))
    };
    let (laptop, desktop) = (computer("laptop"), computer("desktop"));
    let session = work_on_a_branch(&laptop);
    let exchange = || {
        for (from, to) in [(&laptop, &desktop), (&desktop, &laptop), (&laptop, &desktop)] {
            if setting.is_some() {
                from.ok(&["sync"]);
                to.ok(&["sync"]);
            } else {
                let export = to.write("export.jsonl", from.ok(&["export"]));
                to.ok(&["import", export.to_str().unwrap()]);
            }
        }
        [&laptop, &desktop].map(|home| home.show(&session.id)["closed_at"] != Value::Null)
    };
    let (open, closed) = ([false; 2], [true; 2]);
    laptop.import(&session);
    assert_eq!(exchange(), open);
    for (closer, opener) in [(&desktop, &laptop), (&laptop, &desktop)] {
        closer.ok(&["threads", "close", &session.id]);
        assert_eq!(exchange(), closed);
        opener.ok(&["threads", "reopen", &session.id]);
        assert_eq!(exchange(), open);
        // Neither knows of the other.
        opener.ok(&["threads", "close", &session.id]);
        opener.ok(&["threads", "reopen", &session.id]);
        // But a command reads a folder first, and might find the close there without the reopen.
        if setting.is_some_and(|(name, _)| name == "ORION_SYNC_FOLDER") {
            assert_eq!(exchange(), open);
        }
        closer.ok(&["threads", "close", &session.id]);
        assert_eq!(exchange(), closed);
        closer.ok(&["threads", "reopen", &session.id]);
        assert_eq!(exchange(), open);
    }

    // The other computer sees the merge only after the reopen.
    laptop.me(0).git("merge --no-ff --no-edit tax");
    assert!(laptop.list(&["threads"]).is_empty());
    assert_eq!(exchange(), closed);
    desktop.ok(&["threads", "reopen", &session.id]);
    desktop.me(0).git(&format!("fetch {} +main:develop", laptop.project.display()));
    assert_eq!(exchange(), open);
}

#[test]
fn the_later_request_wins_through_exports() {
    the_later_request_wins(None);
}

#[test]
fn the_later_request_wins_through_a_database() {
    let database = Database::new();
    the_later_request_wins(Some(("ORION_DATABASE_URL", &database.url())));
}

#[test]
fn the_later_request_wins_through_a_folder() {
    let folder = Home::new();
    the_later_request_wins(Some(("ORION_SYNC_FOLDER", folder.project.to_str().unwrap())));
}
