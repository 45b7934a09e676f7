//! What git shows is proof only if it is about the thread's own work, in any kind of repository.

use std::fs;

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::merges::{assert_closed, assert_open, imported_work, work_on_a_branch};
use crate::support::Home;
use crate::support::postgres::Database;
use crate::support::transcript::Transcript;

#[track_caller]
fn assert_offered(home: &Home, session: &Transcript) {
    assert!(home.offers(&session.id));
    assert_open(home, session);
}

/// Ten hours ago, a session on `tax` left an edit uncommitted.
fn uncommitted_work(home: &Home, file: &str) -> Transcript {
    home.me(10).git("checkout -b tax");
    let session = home.past_session("tax", 10);
    home.write(home.project.join(file), "half done\n");
    home.import(session.edits(file).is_cut_off());
    session
}

/// Makes a branch from `main` with one commit, and merges it.
fn merge_other_work(home: &Home, branch: &str, file: &str, subject: &str) {
    home.colleague(6).git(&format!("checkout -b {branch} main"));
    home.colleague(6).commit(file, "other work\n", "Other work");
    home.colleague(5).git("checkout main");
    home.colleague(5).git(&format!("merge --no-ff -m \"{subject}\" {branch}"));
    home.colleague(5).git(&format!("branch -d {branch}"));
}

#[test]
fn an_issue_of_the_same_number_or_a_mention_is_not_its_request() {
    let home = Home::with_repository();
    let session = work_on_a_branch(&home);
    let url = "https://example.com/team/shop/-/merge_requests/7";
    home.import(session.line(json!({"type": "pr-link", "prUrl": url})));
    for message in ["Footer\n\nCloses #7", "Prepare for PR #7", "Prepare for !7", "Maps (#7)"] {
        home.colleague(6).commit("notes.txt", message, message);
    }
    assert_offered(&home, &session);
    home.colleague(5).commit("notes.txt", "tax\n", "Taxes\n\nSee merge request team/shop!7");
    assert_closed(&home, &session, "names its pull request !7");
}

#[test]
fn work_in_a_stash_or_on_another_branch_outlasts_a_merge_of_its_branchs_name() {
    let moved = ["checkout -b later", "commit -am Unfinished"];
    for (file, set_aside) in
        [("cart.py", &["stash"][..]), ("new.py", &["stash -u"]), ("cart.py", &moved)]
    {
        for source in ["stranger/tax", "team/tax"] {
            let home = Home::with_repository();
            home.me(400).git("remote add origin https://example.com/team/shop.git");
            let session = uncommitted_work(&home, file);
            for command in set_aside {
                home.me(9).git(command);
            }
            merge_other_work(
                &home,
                "theirs",
                file,
                &format!("Merge pull request #9 from {source}"),
            );
            assert_offered(&home, &session);
        }
    }
}

#[test]
fn a_forks_branch_of_the_same_name_is_other_work() {
    let home = Home::with_repository();
    let session = uncommitted_work(&home, "cart.py");
    home.me(9).git("restore cart.py");
    merge_other_work(&home, "theirs", "maps.py", "Merge pull request #9 from stranger/tax");
    assert_offered(&home, &session);
}

#[test]
fn a_strangers_fork_is_other_work_even_in_its_files_or_if_it_edited_none() {
    for (edits, is_stranger) in [(true, true), (false, true), (true, false), (false, false)] {
        let home = Home::with_repository();
        home.me(400).git("remote add origin https://example.com/team/shop.git");
        let session = home.past_session("tax", 10);
        if edits {
            session.edits("cart.py");
        }
        home.import(session.is_cut_off());
        let author = if is_stranger { home.colleague(6) } else { home.me(6) };
        author.git("checkout -b fork");
        author.commit("cart.py", "other\n", "Work");
        home.colleague(5).git("checkout main");
        home.colleague(5).git("merge --no-ff -m 'Merge pull request #9 from somebody/tax' fork");
        assert_eq!(home.show(&session.id)["closed_at"].is_null(), is_stranger, "{edits}");
    }
}

#[test]
fn a_trunk_that_is_merged_into_a_feature_has_not_landed() {
    let home = Home::with_repository();
    home.me(11).git("checkout -b develop");
    home.me(11).commit("notes.txt", "a\n", "Notes");
    let session = home.past_session("develop", 10);
    home.import(session.is_cut_off());
    home.colleague(6).git("checkout -b maps main");
    home.colleague(6).git("merge --no-ff --no-edit develop");
    home.colleague(5).git("checkout main");
    home.colleague(5).git("merge --no-ff --no-edit maps");
    assert_offered(&home, &session);
}

#[test]
fn a_squash_of_its_request_leaves_what_it_committed_afterwards_open() {
    for (branch, file) in [("logo", "logo.svg"), ("tax", "cart.py")] {
        let home = Home::with_repository();
        let session = work_on_a_branch(&home);
        session.line(json!({"type": "pr-link", "prUrl": "https://example.com/team/shop/pull/7"}));
        home.me(10).git("tag pushed tax");
        home.me(10).git(if branch == "tax" { "checkout tax" } else { "checkout -b logo" });
        let message = json!({"role": "user", "content": "go on"});
        session.line(json!({"type": "user", "gitBranch": branch, "message": message}));
        session.edits(file).commits("More", &home.me(10).commit(file, "more\n", "More"));
        home.import(session.is_cut_off());
        home.me(5).git("checkout main");
        home.me(5).git("merge --squash pushed");
        home.me(5).git("commit -m 'Taxes (#7)'");
        assert_offered(&home, &session);
    }
}

#[test]
fn edits_on_a_detached_head_or_on_a_branch_that_only_the_remote_has_keep_it_open() {
    for is_pushed in [false, true] {
        let home = Home::with_repository();
        home.me(11).git("checkout -b tax");
        home.me(11).commit("rates.py", "rate\n", "Rates");
        let session = home.past_session("tax", 10);
        home.import(session.edits("cart.py").is_cut_off());
        home.me(9).git("worktree add --detach ../side");
        home.write("side/cart.py", "half done\n");
        home.me(9).git("-C ../side commit -am Unfinished");
        if is_pushed {
            home.me(9).git("-C ../side update-ref refs/remotes/origin/later HEAD");
            home.me(9).git("worktree remove ../side");
        }
        home.me(5).git("checkout main");
        home.me(5).git("merge --no-ff --no-edit tax");
        assert_offered(&home, &session);
    }
}

#[test]
fn a_stash_that_was_applied_or_that_holds_the_next_task_keeps_nothing_open() {
    let home = Home::with_repository();
    let session = uncommitted_work(&home, "cart.py");
    for command in ["stash", "stash apply", "commit -am Tax", "checkout main"] {
        home.me(9).git(command);
    }
    home.me(5).git("merge --no-ff --no-edit tax");
    home.write("shop/cart.py", "the next task\n");
    home.me(4).git("stash");
    assert_closed(&home, &session, "merged its branch tax");
}

#[test]
fn a_new_branch_of_the_same_name_is_other_work_and_a_renamed_one_is_followed() {
    for is_renamed in [true, false] {
        let home = Home::with_repository();
        let session = imported_work(&home);
        home.me(8).git(if is_renamed { "branch -m tax vat" } else { "branch -D tax" });
        home.me(7).git("checkout -b tax");
        home.colleague(7).commit("notes.txt", "a\n", "Other work");
        home.me(6).git("checkout main");
        home.me(6).git("merge --no-ff --no-edit tax");
        assert_offered(&home, &session);
        if is_renamed {
            home.me(5).git("branch -d tax");
            assert_offered(&home, &session);
            home.me(4).git("merge --no-ff --no-edit vat");
            assert_closed(&home, &session, "merged its branch vat");
        }
    }
}

#[test]
fn a_commit_left_on_an_earlier_branch_keeps_it_open() {
    let home = Home::with_repository();
    let session = work_on_a_branch(&home);
    let message = json!({"role": "user", "content": "go on"});
    home.import(session.line(json!({"type": "user", "gitBranch": "logo", "message": message})));
    merge_other_work(&home, "logo", "logo.svg", "Merge branch 'logo'");
    assert_offered(&home, &session);
}

#[test]
fn a_reverted_merge_leaves_it_open_or_opens_it_again() {
    let squash = ["merge --squash tax", "commit -m 'Taxes (#7)'"];
    let by_title = ["revert -n HEAD", "commit -m 'Revert \"Taxes\" (#8)'"];
    for (merge, revert) in [
        (&["merge --no-ff --no-edit tax"][..], &["revert --no-edit -m 1 HEAD"][..]),
        (&["merge --ff-only tax"], &["revert --no-edit HEAD HEAD~1"]),
        (&squash, &["revert --no-edit HEAD"]),
        (&squash, &by_title),
        (&squash, &["revert -n HEAD", "commit -m 'Broken (#8)' -m 'Reverts team/shop#7'"]),
        (&squash, &["revert -n HEAD", "commit -m 'Back out the taxes'"]),
        (&["merge --no-ff --no-edit tax"], &["revert -n -m 1 HEAD", "commit -m 'revert: taxes'"]),
    ] {
        for is_seen_between in [false, true] {
            let home = Home::with_repository();
            let session = imported_work(&home);
            merge.iter().for_each(|command| drop(home.me(5).git(command)));
            home.me(5).git("branch -D tax");
            if is_seen_between {
                assert_closed(&home, &session, "main");
            }
            revert.iter().for_each(|command| drop(home.me(4).git(command)));
            assert_offered(&home, &session);
            assert!(home.ok(&["brief", &session.id]).contains("merged, and then reverted"));
        }
    }
}

#[test]
fn a_revert_of_other_work_or_of_the_revert_leaves_it_closed() {
    let home = Home::with_repository();
    let session = imported_work(&home);
    home.me(6).git("merge --no-ff --no-edit tax");
    home.me(5).git("revert --no-edit -m 1 HEAD");
    home.me(4).git("revert --no-edit HEAD");
    assert_closed(&home, &session, "merged its branch tax");
    home.me(3).commit("cart.py", "other\n", "Other");
    home.me(2).git("revert --no-edit HEAD");
    assert_closed(&home, &session, "merged its branch tax");
}

#[test]
fn it_opens_with_a_reset_or_a_revert_and_closes_when_its_work_is_back() {
    let merge = "merge --no-ff --no-edit tax";
    for (undo, redo, evidence) in [
        ("reset --hard HEAD~1", merge, "merged its branch tax"),
        ("revert --no-edit -m 1 HEAD", "revert --no-edit HEAD", "brought its reverted work back"),
    ] {
        let home = Home::with_repository();
        let session = imported_work(&home);
        home.me(6).git(merge);
        assert_closed(&home, &session, "merged its branch tax");
        home.me(5).git(undo);
        assert_offered(&home, &session);
        // Only what is newer than the reopening counts.
        home.me(-1).git(redo);
        assert_closed(&home, &session, evidence);
    }
}

#[test]
fn undoing_other_lines_of_its_file_leaves_it_closed() {
    let home = Home::with_repository();
    let session = imported_work(&home);
    home.me(6).git("merge --no-ff --no-edit tax");
    home.me(5).commit("cart.py", "one\ntwo\ntax\n", "Roll back the coupons");
    assert_closed(&home, &session, "merged its branch tax");
}

fn add_server(home: &Home, remote: &str) {
    home.me(400).git("clone --bare . ../server.git");
    home.me(400).git(&format!("remote add {remote} ../server.git"));
    home.me(400).git(&format!("fetch {remote}"));
    home.me(400).git(&format!("remote set-head {remote} --auto"));
}

#[test]
fn a_merge_into_any_trunk_of_any_remote_closes_it() {
    for (remote, trunk) in [("origin", "develop"), ("origin", "dev"), ("company", "main")] {
        let home = Home::with_repository();
        add_server(&home, remote);
        let session = imported_work(&home);
        home.me(0).git(&format!("push {remote} tax:{trunk}"));
        assert_closed(&home, &session, &format!("has reached {trunk}"));
    }
}

#[test]
fn a_renamed_default_branch_is_followed() {
    for (name, has_server) in [("main", true), ("mainline", false)] {
        let home = Home::with_repository();
        let session = work_on_a_branch(&home);
        home.me(9).git("branch -m main master");
        if has_server {
            add_server(&home, "origin");
        }
        home.import(&session);
        home.me(6).git(&format!("branch -m master {name}"));
        home.me(5).git("merge --no-ff --no-edit tax");
        assert_closed(&home, &session, &format!("on {name} merged its branch tax"));
    }
}

#[test]
fn a_partial_clone_and_a_reftable_are_read() {
    for option in ["--filter=tree:0", "--filter=blob:none", "--ref-format=reftable"] {
        let home = Home::with_repository();
        let server = home.root.join("server");
        fs::rename(&home.project, &server).unwrap();
        home.git("server", &["config", "uploadpack.allowFilter", "true"]);
        home.git("", &["clone", option, &format!("file://{}", server.display()), "shop"]);
        let session = imported_work(&home);
        home.me(8).git("push origin tax");
        home.me(8).git("branch -D tax");
        for number in 0..2 {
            home.write("server/notes.txt", format!("{number}\n"));
            home.colleague(6).git("-C ../server commit -am Notes");
        }
        home.me(0).git("fetch");
        assert_offered(&home, &session);
        home.colleague(0).git("-C ../server merge --no-ff -m Taxes tax");
        home.me(0).git("fetch");
        assert_closed(&home, &session, "has reached main");
    }
}

#[test]
fn ones_own_thread_from_another_computer_is_judged_as_at_home() {
    let database = Database::new();
    let computer = |name, person| {
        let home = Home::with_repository().with("ORION_DATABASE_URL", database.url());
        home.me(0).git("remote add origin https://example.com/team/shop.git");
        home.with("ORION_COMPUTER", name).with("ORION_PERSON", person)
    };
    let laptop = computer("laptop", "dev@example.com");
    let session = laptop.past_session("main", 10);
    laptop.import(session.edits("cart.py").is_cut_off());
    laptop.ok(&["sync"]);
    let sign = json!("Later commits on main changed 1 of the 1 file that it edited.");
    for (person, expected) in [("dev@example.com", sign), ("ann@example.com", Value::Null)] {
        let desktop = computer("desktop", person);
        desktop.me(5).commit("cart.py", "tax\n", "Tax");
        desktop.agent().start();
        assert_eq!(desktop.offers(&session.id), expected.is_null());
        assert_eq!(desktop.column(&["threads"], "stale_because"), [expected]);
    }
}

#[test]
fn a_brief_tells_what_was_committed_since_and_where_the_work_is() {
    let home = Home::with_repository();
    let session = imported_work(&home);
    let brief = || -> Value { home.ok(&["brief", &session.id, "--json"]).parse().unwrap() };
    home.me(8).git("checkout tax");
    home.me(8).commit("round.py", "round\n", "Round to cents");
    home.me(7).git("checkout main");
    home.me(7).commit("notes.txt", "a\n", "Notes");
    let before = brief();
    assert_eq!(before["reached_default_branch"], false);
    assert!(before["text"].as_str().unwrap().contains("Its work has not reached main"));
    assert_eq!(before["commits_since"].as_array().unwrap().len(), 1);
    assert!(before["text"].as_str().unwrap().contains(" Round to cents (dev)"));
    home.me(6).git("merge --no-ff --no-edit tax");
    home.me(6).git("branch -d tax");
    let after = brief();
    assert_eq!(after["reached_default_branch"], true);
    assert_eq!(after["commits_since"], before["commits_since"]);
}

/// Whether a later edit of the README on the same branch closes a thread.
fn a_typo_closes(home: &Home, branch: &str, thread_edits: bool) -> bool {
    let thread = home.past_session(branch, 5);
    if thread_edits {
        thread.edits("cart.py").edits("README.md").fails("pytest", "1 failed");
    }
    home.import(thread.is_cut_off());
    let later = Transcript { age: TimeDelta::hours(1), ..home.transcript() };
    let message = json!({"role": "user", "content": "Fix the typo in the README"});
    later.line(json!({"type": "user", "gitBranch": branch, "message": message}));
    home.import(later.edits("README.md").says("Done."));
    let shown = home.show(&thread.id);
    assert_eq!(shown["stale_because"], Value::Null);
    shown["closed_at"] != Value::Null
}

#[test]
fn a_shared_branch_closes_only_a_thread_that_edited_nothing_on_a_feature_branch() {
    for branch in ["tax", "staging", "production", "release/2.1"] {
        for thread_edits in [true, false] {
            let home = Home::with_repository();
            home.me(10).git(&format!("checkout -b {branch}"));
            let expected = branch == "tax" && !thread_edits;
            assert_eq!(a_typo_closes(&home, branch, thread_edits), expected, "{branch}");
        }
    }
    for commands in [
        &["branch -m main site"][..],
        &["checkout --orphan site", "commit -m Site"],
        &["checkout -b site", "commit --allow-empty -m 'Maps (#3)'"],
    ] {
        let home = Home::with_repository();
        commands.iter().for_each(|command| drop(home.me(10).git(command)));
        assert!(!a_typo_closes(&home, "site", false), "{commands:?}");
    }
}
