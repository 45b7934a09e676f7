//! Git closes the threads whose work has reached the default branch.

use std::fs;

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::support::postgres::Database;
use crate::support::transcript::Transcript;
use crate::support::{Home, Run, agent::context, eventually};

const TAXED: &str = "one\ntwo\nthree\nfour\nfive\ntax\n";

/// Ten hours ago, a session made two commits on `tax` and was cut off. `main` is checked out.
pub fn work_on_a_branch(home: &Home) -> Transcript {
    home.me(10).git("checkout -b tax");
    let session = home.past_session("tax", 10);
    session.edits("rates.py").commits("Rates", &home.me(10).commit("rates.py", "rate\n", "Rates"));
    session.edits("cart.py").commits("Tax", &home.me(10).commit("cart.py", TAXED, "Tax"));
    session.is_cut_off();
    home.me(9).git("checkout main");
    session
}

pub fn imported_work(home: &Home) -> Transcript {
    let session = work_on_a_branch(home);
    home.import(&session);
    assert!(home.offers(&session.id));
    session
}

fn link_pull_request(session: &Transcript, number: u32) {
    let url = format!("https://example.com/team/shop/pull/{number}");
    session.line(json!({"type": "pr-link", "prUrl": url}));
}

/// The briefing is asked first, so that no command has done its work for it.
#[track_caller]
pub fn assert_closed(home: &Home, session: &Transcript, evidence: &str) {
    assert!(!home.offers(&session.id));
    let closed: Option<String> = home
        .store()
        .query_row("SELECT closed_because FROM sessions WHERE id = ?", [&session.id], |row| {
            row.get(0)
        })
        .unwrap();
    assert!(closed.as_deref().unwrap_or_default().contains(evidence), "{closed:?}");
    assert_eq!(home.show(&session.id)["closed_because"], json!(closed));
    assert!(home.list(&["threads"]).is_empty());
}

#[track_caller]
pub fn assert_open(home: &Home, session: &Transcript) {
    assert_eq!(home.column(&["threads"], "id"), [json!(session.id)]);
    assert_eq!(home.show(&session.id)["closed_because"], Value::Null);
}

#[test]
fn a_merge_closes_the_thread_whatever_its_message_and_with_the_branch_gone() {
    for (merge, evidence) in [
        ("merge --no-ff --no-edit tax", "merged its branch tax"),
        ("merge --no-ff -m 'Merge pull request #7 from team/tax' tax", "merged its branch tax"),
        ("merge --no-ff -m Zusammenführen tax", "of its branch tax has reached main"),
        ("merge --ff-only tax", "of its branch tax has reached main"),
    ] {
        let home = Home::with_repository();
        let session = imported_work(&home);
        home.colleague(5).git(merge);
        home.me(4).git("branch -D tax");
        assert_closed(&home, &session, evidence);
    }
}

#[test]
fn a_squash_closes_it_although_main_changed_the_same_file() {
    let home = Home::with_repository();
    let session = imported_work(&home);
    home.colleague(6).commit("cart.py", "ONE\ntwo\nthree\nfour\nfive\n", "Shout");
    assert!(home.offers(&session.id));
    home.colleague(5).git("merge --squash tax");
    home.colleague(5).git("commit -m Taxes");
    home.me(4).git("branch -D tax");
    assert_closed(&home, &session, "by a squash or a rebase");
}

#[test]
fn a_rebase_closes_it_once_every_commit_has_arrived() {
    let home = Home::with_repository();
    let session = imported_work(&home);
    home.colleague(6).commit("notes.txt", "more\n", "Notes");
    home.colleague(5).git("cherry-pick tax~1");
    assert!(home.offers(&session.id));
    home.me(4).git("rebase main tax");
    home.me(4).git("checkout main");
    home.me(4).git("merge --ff-only tax");
    assert_closed(&home, &session, "by a squash or a rebase");
}

#[test]
fn a_commit_that_names_its_pull_request_closes_it() {
    let home = Home::with_repository();
    let session = work_on_a_branch(&home);
    link_pull_request(&session, 41);
    home.import(&session);
    home.colleague(6).commit("notes.txt", "a\n", "Prepare for #41 (#412)");
    assert!(home.offers(&session.id));
    home.colleague(5).commit("tax.py", "rewritten\n", "Taxes (#41)");
    assert_closed(&home, &session, "names its pull request #41");
}

#[test]
fn import_closes_what_was_merged_before_it_ran_even_without_hashes_in_the_transcript() {
    let home = Home::with_repository();
    home.me(10).git("checkout -b tax");
    let session = home.past_session("tax", 10);
    session.edits("cart.py").is_cut_off();
    home.me(8).commit("cart.py", TAXED, "By hand");
    home.me(7).git("checkout main");
    home.me(7).git("merge --ff-only tax");
    home.me(7).git("branch -d tax");
    home.ok(&["import"]);
    let sql = "SELECT count(*) FROM sessions WHERE open";
    assert_eq!(home.store().query_row(sql, [], |row| row.get::<_, u32>(0)).unwrap(), 0);
    assert_closed(&home, &session, "has reached main");
}

#[test]
fn a_fetch_is_enough_and_packed_refs_are_read() {
    let home = Home::with_repository();
    home.me(400).git("branch -m main stable");
    home.me(400).git("clone --bare . ../server.git");
    home.me(400).git("remote add origin ../server.git");
    home.me(400).git("fetch");
    home.me(400).git("remote set-head origin stable");
    home.me(400).git("branch main");
    let session = imported_work(&home);
    home.me(5).git("push ../server.git tax:stable");
    home.me(4).git("fetch");
    home.me(4).git("pack-refs --all");
    assert_closed(&home, &session, "has reached stable");
}

#[test]
fn a_branch_with_no_commits_of_its_own_was_not_merged() {
    let home = Home::with_repository();
    home.me(10).git("checkout -b tax");
    let session = home.past_session("tax", 10);
    session.is_cut_off();
    home.import(&session);
    home.me(9).git("checkout main");
    home.colleague(8).commit("notes.txt", "a\n", "Notes");
    assert!(home.offers(&session.id));
    home.me(7).git("rebase main tax");
    home.me(7).git("checkout main");
    home.colleague(6).commit("notes.txt", "b\n", "Notes");
    assert!(home.offers(&session.id));
    assert_open(&home, &session);
}

#[test]
fn its_own_commits_on_the_default_branch_neither_close_nor_hide_it() {
    let home = Home::with_repository();
    let mut agent = home.live_session();
    for content in ["a\n", "b\n", "c\n"] {
        agent.edits("cart.py").commits("Tax", &home.me(0).commit("cart.py", content, "Tax"));
    }
    agent.is_cut_off();
    agent.kill();
    assert!(home.offers(&agent.id));
    assert_open(&home, &agent);
}

#[test]
fn hooks_record_a_quiet_commit_and_the_branch_on_which_the_work_was_done() {
    let home = Home::with_repository();
    home.me(0).git("checkout -b tax");
    let agent = home.live_session();
    home.me(0).commit("cart.py", TAXED, "Tax");
    agent.edits("cart.py").fails("pytest -q", "1 failed");
    agent.answer("One test fails.");
    home.me(0).git("checkout main");
    agent.end("other");
    assert!(home.offers(&agent.id));
    home.me(0).git("merge --ff-only tax");
    home.me(0).git("branch -d tax");
    fs::remove_dir_all(home.project.join(".git/logs")).unwrap();
    assert_closed(&home, &agent, "of its branch tax has reached main");
}

#[test]
fn work_that_the_merge_left_out_stays_open() {
    // A commit that was never pushed.
    let home = Home::with_repository();
    let session = imported_work(&home);
    home.colleague(5).git("merge --no-ff -m 'Merge pull request #7 from team/tax' tax~1");
    assert!(home.offers(&session.id));

    // A session that began after the merge.
    let home = Home::with_repository();
    fs::remove_file(work_on_a_branch(&home).path).unwrap();
    home.colleague(8).git("merge --no-ff --no-edit tax");
    let session = home.past_session("tax", 6);
    session.is_cut_off();
    home.import(&session);
    home.colleague(5).commit("notes.txt", "a\n", "Notes");
    assert!(home.offers(&session.id));

    // Edits that are not committed, until they are given up.
    let home = Home::with_repository();
    let session = Transcript { age: TimeDelta::hours(9), ..work_on_a_branch(&home) };
    home.import(session.edits("cart.py").is_cut_off());
    home.colleague(5).git("merge --no-ff --no-edit tax");
    home.write("shop/cart.py", "half done\n");
    assert!(home.offers(&session.id));
    home.me(0).git("restore cart.py");
    assert_closed(&home, &session, "merged its branch tax");
}

#[test]
fn resuming_opens_it_again_and_the_same_merge_does_not_close_it_twice() {
    for with_hooks in [true, false] {
        let home = Home::with_repository();
        let session = imported_work(&home);
        home.colleague(0).git("merge --no-ff --no-edit tax");
        assert_closed(&home, &session, "merged its branch tax");
        home.me(0).git("checkout tax");
        let mut agent = home.agent_of(Transcript { age: TimeDelta::zero(), ..session });
        if with_hooks {
            agent.start_by("resume");
            agent.prompt("Now round the tax to cents");
        } else {
            agent.user("Now round the tax to cents");
            home.import(&agent);
        }
        agent.kill();
        assert!(home.offers(&agent.id));
        assert_open(&home, &agent);
    }
}

#[test]
fn a_shallow_clone_goes_by_the_commits_that_it_has() {
    let home = Home::with_repository();
    let session = work_on_a_branch(&home);
    link_pull_request(&session, 41);
    home.me(8).commit("notes.txt", "a\n", "Notes");
    let server = home.root.join("server");
    fs::rename(&home.project, &server).unwrap();
    home.git("", &["clone", "--depth=1", &format!("file://{}", server.display()), "shop"]);
    home.import(&session);
    // The oldest commit seems to have written every file.
    assert!(home.offers(&session.id));
    home.git("server", &["commit", "--allow-empty", "-m", "Taxes (#41)"]);
    home.me(0).git("fetch --depth=1");
    assert_closed(&home, &session, "#41");
}

/// The briefing of a start whose `PATH` has only the home's `bin` folder.
fn start_with_own_path(home: &Home, deadline_ms: &str) -> String {
    let agent = home.agent();
    let mut command = agent.command("session-start-continuity");
    command.env("PATH", home.root.join("bin")).env("ORION_DEADLINE_MS", deadline_ms);
    let payload = agent.payload("SessionStart", json!({"source": "startup"}));
    context(&Run::of(&mut command, payload).ok().json())
}

/// Puts a `git` into that folder, which runs `first` and then the real one.
fn wrap_git(home: &Home, first: &str) {
    let path = std::env::var("PATH").unwrap();
    home.script("bin/git", &format!("PATH='{path}'\n{first}\nexec git \"$@\""));
}

#[test]
fn without_git_the_thread_is_offered_and_a_later_command_closes_it() {
    let home = Home::with_repository();
    let session = imported_work(&home);
    home.colleague(5).git("merge --no-ff --no-edit tax");
    assert!(start_with_own_path(&home, "60000").contains("Unfinished work"));
    assert!(home.list(&["threads"]).is_empty());
    assert_closed(&home, &session, "merged its branch tax");
}

#[test]
fn a_start_runs_git_only_when_the_default_branch_has_moved() {
    let home = Home::with_repository();
    imported_work(&home);
    wrap_git(&home, "touch \"$HOME/ran\"");
    start_with_own_path(&home, "60000");
    assert!(!home.root.join("ran").exists());
    home.colleague(5).commit("notes.txt", "a\n", "Notes");
    start_with_own_path(&home, "60000");
    fs::remove_file(home.root.join("ran")).unwrap();
    start_with_own_path(&home, "60000");
    assert!(!home.root.join("ran").exists());
}

#[test]
fn a_git_that_hangs_is_killed_no_thread_is_offered_and_the_drainer_finishes() {
    let home = Home::with_repository();
    let session = imported_work(&home);
    home.colleague(5).git("merge --no-ff --no-edit tax");
    wrap_git(&home, "[ -e \"$HOME/pid\" ] || { echo $$ >\"$HOME/pid\"; exec sleep 600; }");
    let briefing = start_with_own_path(&home, "12000");
    assert!(!briefing.contains("Unfinished work") && briefing.contains("1 open thread"));
    let pid = fs::read_to_string(home.root.join("pid")).unwrap();
    eventually("git to be killed", || {
        let state = fs::read_to_string(format!("/proc/{}/cmdline", pid.trim()));
        state.unwrap_or_default().is_empty().then_some(())
    });
    eventually("the drainer to close it", || {
        let sql = "SELECT closed_at FROM sessions WHERE id = ?";
        home.store().query_row(sql, [&session.id], |row| row.get::<_, i64>(0)).ok()
    });
}

#[test]
fn no_program_that_the_repository_names_is_run_and_its_index_is_not_written() {
    let home = Home::with_repository();
    let session = imported_work(&home);
    home.colleague(5).git("merge --squash tax");
    home.colleague(5).git("commit -m Taxes");
    let program = home.script("program", "touch \"$HOME/ran\"");
    home.write("shop/.git/info/attributes", "* filter=own diff=own\n");
    for key in "core.fsmonitor core.pager diff.external diff.own.textconv diff.own.command \
                filter.own.clean filter.own.process gpg.program"
        .split_whitespace()
    {
        home.me(0).git(&format!("config {key} {}", program.display()));
    }
    home.me(0).git("config filter.own.required true");
    // The same content with a new time, so that git has to read it.
    home.write("shop/cart.py", TAXED);
    let index = fs::read(home.project.join(".git/index")).unwrap();
    assert_closed(&home, &session, "by a squash or a rebase");
    assert!(!home.root.join("ran").exists());
    assert_eq!(fs::read(home.project.join(".git/index")).unwrap(), index);
}

#[test]
fn the_evidence_survives_an_export() {
    let home = Home::with_repository();
    let session = imported_work(&home);
    home.colleague(5).git("merge --no-ff --no-edit tax");
    let because = home.show(&session.id)["closed_because"].clone();
    assert!(because.as_str().unwrap().contains("merged its branch tax"));
    let other = Home::new();
    let export = other.write("export.jsonl", home.ok(&["export"]));
    other.ok(&["import", export.to_str().unwrap()]);
    assert_eq!(other.show(&session.id)["closed_because"], because);
}

#[test]
fn another_computer_closes_it_and_the_evidence_outlasts_the_owners_next_write() {
    let database = Database::new();
    let sharing = |name| {
        let home = Home::with_repository().with("ORION_DATABASE_URL", database.url());
        home.me(0).git("remote add origin https://example.com/team/shop.git");
        home.with("ORION_COMPUTER", name)
    };
    let (laptop, desktop) = (sharing("laptop"), sharing("desktop"));
    let session = work_on_a_branch(&laptop);
    laptop.import(&session);
    desktop.colleague(5).commit("tax.py", "tax\n", "Merge pull request #7 from team/tax");
    desktop.agent().start();
    laptop.ok(&["sync"]);
    desktop.ok(&["sync"]);
    assert_closed(&desktop, &session, "merged its branch tax");
    desktop.ok(&["sync"]);
    laptop.hook("outcome", json!({"sessionId": session.id, "outcome": "error"}));
    laptop.ok(&["sync"]);
    desktop.ok(&["sync"]);
    for home in [&laptop, &desktop] {
        assert_closed(home, &session, "merged its branch tax");
    }
}

#[test]
fn a_shared_subject_closes_it_only_for_a_copy_of_its_commit() {
    let subject = "Fix lint errors";
    let home = Home::with_repository();
    home.me(10).git("checkout -b tax");
    let session = home.past_session("tax", 10);
    session.edits("cart.py").commits(subject, &home.me(10).commit("cart.py", TAXED, subject));
    home.import(session.is_cut_off());
    home.me(9).git("checkout main");
    home.me(8).commit("cart.py", "mine\n", subject);
    home.colleague(7).commit("cart.py", "theirs\n", "Fix lint errors (#9)");
    assert_open(&home, &session);
    home.me(6).commit("cart.py", "reviewed\n", "Fix lint errors (#10)");
    assert_closed(&home, &session, "repeats its last commit on tax");
}

#[test]
fn new_changes_to_a_file_do_not_keep_merged_work_open() {
    let home = Home::with_repository();
    let session = imported_work(&home);
    home.me(5).git("merge --no-ff --no-edit tax");
    home.write("shop/cart.py", "the next task\n");
    assert_closed(&home, &session, "merged its branch tax");
}

#[test]
fn develop_is_the_default_branch_where_there_is_no_other() {
    let home = Home::with_repository();
    let session = imported_work(&home);
    home.me(6).git("branch -m main develop");
    home.me(5).git("merge --no-ff --no-edit tax");
    assert_closed(&home, &session, "on develop merged its branch tax");
}
