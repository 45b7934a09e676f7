//! Weak signs stop a thread's offer, and work that was really abandoned is still offered.

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::support::Home;
use crate::support::transcript::Transcript;

const WEEK_HOURS: i64 = 7 * 24;

/// Each day a colleague lands a change, and the person commits another session's work.
fn a_busy_week(home: &Home) {
    home.me(WEEK_HOURS).git("worktree add -b team ../team main");
    for day in (0..7).rev() {
        let hours = day * 24 + 1;
        home.write("team/shipping.py", format!("{day}\n"));
        home.colleague(hours).git("-C ../team add -A");
        home.colleague(hours).git("-C ../team commit -m Shipping");
        home.colleague(hours).git("merge --no-ff --no-edit team");
        let session = Transcript { age: TimeDelta::hours(hours), ..home.transcript() };
        let file = format!("page{day}.md");
        session.user(&format!("Write help page number {day}")).edits(&file);
        session.commits("Help", &home.me(hours).commit(&file, "help\n", "Help")).says("Done.");
        home.import(&session);
    }
}

#[track_caller]
fn assert_stale(home: &Home, session: &Transcript, sign: &str) {
    assert!(!home.offers(&session.id));
    let threads = home.list(&["threads"]);
    assert_eq!((&threads[0]["id"], &threads[0]["closed_at"]), (&json!(session.id), &Value::Null));
    assert_eq!(threads[0]["stale_because"], sign);
    assert!(home.ok(&["threads"]).contains(sign));
    let report = home.ok(&["report", "--output", "-"]);
    let (live, stale) = report.split_once(r#"<section id="stale""#).unwrap();
    let resume = format!("--resume {}", session.id);
    assert!(stale.contains(&resume) && !live.contains(&resume));
}

#[test]
fn work_abandoned_on_a_branch_is_offered_after_a_busy_week() {
    let home = Home::with_repository();
    let hours = WEEK_HOURS + 5;
    home.me(hours).git("checkout -b tax");
    let session = home.past_session("tax", hours);
    session.edits("cart.py").commits("Tax", &home.me(hours).commit("cart.py", "tax\n", "Tax"));
    session.is_cut_off();
    home.import(&session);
    home.me(hours - 1).git("checkout main");
    home.colleague(hours - 2).commit("cart.py", "discounts\n", "Discounts");
    a_busy_week(&home);
    assert!(home.offers(&session.id));
}

#[test]
fn work_left_uncommitted_on_the_default_branch_is_offered_after_a_busy_week() {
    for file in ["cart.py", "new/tax.py"] {
        let home = Home::with_repository();
        let session = home.past_session("main", WEEK_HOURS + 5);
        session.edits(file).is_cut_off();
        home.write(home.project.join(file), "half done\n");
        home.import(&session);
        a_busy_week(&home);
        assert!(home.offers(&session.id));
    }
}

#[test]
fn only_the_persons_own_commits_are_a_sign() {
    let home = Home::with_repository();
    let session = home.past_session("main", 10);
    session.is_cut_off();
    home.import(&session);
    home.colleague(9).commit("notes.txt", "a\n", "Notes");
    home.colleague(8).commit("notes.txt", "b\n", "Notes");
    home.me(7).commit("notes.txt", "c\n", "Notes");
    assert!(home.offers(&session.id));
    home.me(6).commit("notes.txt", "d\n", "Notes");
    assert_stale(&home, &session, "It ended on main, which has since gained 2 commits.");
}

#[test]
fn later_changes_to_most_of_its_files_stop_the_offer_until_it_is_resumed() {
    let home = Home::with_repository();
    let session = home.past_session("tax", 10);
    session.edits("cart.py").edits("notes.txt").edits(home.root.join("plan.md")).is_cut_off();
    home.import(&session);
    home.me(8).commit("cart.py", "a\n", "Cart");
    assert!(home.offers(&session.id));
    home.me(7).commit("notes.txt", "a\n", "Notes");
    let sign = "Later commits on main changed 2 of the 2 files that it edited.";
    assert_stale(&home, &session, sign);
    let mut agent = home.agent_of(Transcript { age: TimeDelta::zero(), ..session });
    agent.prompt("Now round the tax to cents");
    agent.kill();
    assert!(home.offers(&agent.id));
}

#[test]
fn uncommitted_changes_come_and_go_while_no_ref_moves() {
    let home = Home::with_repository();
    let session = home.past_session("main", 10);
    session.edits("cart.py").is_cut_off();
    home.import(&session);
    home.me(8).commit("cart.py", "a\n", "Cart");
    assert!(!home.offers(&session.id));
    home.write("shop/cart.py", "half done\n");
    assert!(home.offers(&session.id));
    home.me(0).git("add cart.py");
    assert!(home.offers(&session.id));
    home.me(0).git("restore --staged --worktree cart.py");
    assert!(!home.offers(&session.id));
}

#[test]
fn a_session_that_went_back_to_main_is_offered_while_its_branch_exists() {
    let home = Home::with_repository();
    let session = home.past_session("main", 10);
    home.me(10).git("checkout -b tax");
    session.edits("cart.py").commits("Tax", &home.me(10).commit("cart.py", "tax\n", "Tax"));
    session.is_cut_off();
    home.me(10).git("checkout main");
    home.import(&session);
    home.me(8).commit("notes.txt", "a\n", "Notes");
    home.me(7).commit("notes.txt", "b\n", "Notes");
    assert!(home.offers(&session.id));
    home.me(6).git("branch -D tax");
    home.me(5).commit("notes.txt", "c\n", "Notes");
    assert_stale(&home, &session, "It ended on main, which has since gained 3 commits.");
}

#[test]
fn commits_that_wait_on_their_branch_are_offered_although_main_changed_their_file() {
    let home = Home::with_repository();
    home.me(10).git("checkout -b tax");
    let session = home.past_session("tax", 10);
    session.edits("cart.py").commits("Tax", &home.me(10).commit("cart.py", "tax\n", "Tax"));
    home.import(session.is_cut_off());
    home.me(9).git("checkout main");
    home.me(8).commit("cart.py", "discounts\n", "Discounts");
    assert!(home.offers(&session.id));
    home.me(7).git("branch -D tax");
    assert_stale_on_request(&home, "Later commits on main changed 1 of the 1 file that it edited.");
}

#[track_caller]
fn assert_stale_on_request(home: &Home, sign: &str) {
    assert_eq!(home.column(&["threads"], "stale_because"), [json!(sign)]);
}

#[test]
fn edits_that_were_stashed_or_moved_to_a_branch_are_offered_while_they_are_there() {
    let to_a_branch = ["checkout -b later", "commit -am Unfinished", "checkout main"];
    for (file, set_aside, discard) in [
        ("cart.py", &["stash"][..], "stash drop"),
        ("tax.py", &["stash -u"], "stash drop"),
        ("cart.py", &to_a_branch, "branch -D later"),
    ] {
        let home = Home::with_repository();
        let session = home.past_session("main", 10);
        home.import(session.edits(file).is_cut_off());
        home.write(home.project.join(file), "half done\n");
        for command in set_aside {
            home.me(9).git(command);
        }
        home.me(8).commit("notes.txt", "a\n", "Notes");
        home.me(7).commit("notes.txt", "b\n", "Notes");
        assert!(home.offers(&session.id), "{set_aside:?}");
        home.me(6).git(discard);
        assert_stale_on_request(&home, "It ended on main, which has since gained 2 commits.");
    }
}
