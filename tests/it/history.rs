//! `read`, the filters of `sessions`, and `recap`.

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::support::repository::TASK;
use crate::support::transcript::Transcript;
use crate::support::{Home, Run};

#[track_caller]
fn call(home: &Home, tool: &str, arguments: Value) -> Value {
    let result = home.mcp().call(tool, arguments);
    assert!(!result.is_error && result.text.len() <= 16_000, "{}", result.text);
    result.text.parse().unwrap()
}

#[track_caller]
fn assert_finds(home: &Home, filter: &[&str], sessions: &[&Transcript]) {
    let ids: Vec<Value> = sessions.iter().map(|session| json!(session.id)).collect();
    assert_eq!(home.column(&[&["sessions"], filter].concat(), "id"), ids, "{filter:?}");
}

#[test]
fn read_gives_what_was_asked_run_and_answered_in_order() {
    let home = Home::new();
    let work = home.transcript();
    work.user("Fix the tax").runs("cat cart.py").fails("pytest", "E   KeyError: 'rate'");
    home.import(work.edits("cart.py"));
    work.says("Fixed.");
    let id = &work.id[..8];
    assert_eq!(
        home.ok(&["read", id]),
        "    1  person  Fix the tax\n    3  tool    $ cat cart.py\n    5  tool    $ pytest  (failed)\n               \
         E KeyError: 'rate'\n    7  tool    write cart.py\n    8  agent   Fixed.\n"
    );
    assert_eq!(home.column(&["read", id, "--around", "5", "--limit", "3"], "line"), [3, 5, 7]);
    assert_eq!(home.column(&["read", id, "--around", "99", "--limit", "2"], "line"), [7, 8]);
    assert!(home.ok(&["read", id, "--from", "2", "--limit", "1"]).ends_with("use --from 5.\n"));
    assert!(home.ok(&["read", id, "--from", "99"]).contains("ends at line 8"));
    assert!(home.mcp().call("read", json!({"id": id, "from": 1, "around": 1})).is_error);
}

#[test]
fn a_long_session_is_read_in_bounded_pages_that_miss_nothing() {
    let home = Home::new();
    let work = home.transcript();
    for turn in 0..20 {
        work.user(&format!("Step {turn}")).says(&"\"连\" ".repeat(4000));
    }
    home.import(&work);
    let mut lines = Vec::new();
    let mut from = json!(1);
    while !from.is_null() {
        let page = call(&home, "read", json!({"id": work.id, "from": from, "limit": 1000}));
        lines.extend(page["items"].as_array().unwrap().iter().map(|item| item["line"].clone()));
        from = page["next"].clone();
    }
    assert_eq!(lines, Vec::from_iter(1..=40));
    let page = call(&home, "read", json!({"id": work.id, "around": 20}));
    assert!(page["message"].as_str().unwrap().contains("`from`: "), "{}", page["message"]);
    let whole = home.column(&["read", &work.id, "--from", "2", "--limit", "1"], "text");
    assert_eq!(whole, ["\"连\" ".repeat(4000).trim()]);
}

#[test]
fn a_file_is_found_however_it_is_typed() {
    let home = Home::with_repository();
    home.me(9).commit("web/cart.py", "a\n", "Add web");
    home.me(9).git("worktree add ../tree");
    let tree = home.root.join("tree");
    let writer = home.past_session("main", 8);
    home.import(writer.edits("web/cart.py"));
    let in_tree = Transcript { cwd: tree.clone(), age: TimeDelta::hours(7), ..home.transcript() };
    home.import(in_tree.user(TASK).edits("web/cart.py"));
    let reaches = home.past_session("main", 6);
    home.import(reaches.edits(tree.join("web/cart.py")));
    let reader = home.past_session("main", 5);
    home.import(reader.runs("cat web/cart.py"));
    let other = home.past_session("main", 4);
    other.edits("cart.py").edits("web2/deep/tax.py");
    other.calls("Edit", json!({"file_path": home.project.join("web/cart.py")}));
    home.import(other.result("The user doesn't want to proceed", true));

    let all = [&reaches, &in_tree, &writer, &reader];
    let (here, there) = (home.project.join("web/cart.py"), tree.join("web/cart.py"));
    for typed in ["web/cart.py", "./web/", here.to_str().unwrap(), there.to_str().unwrap()] {
        assert_finds(&home, &["--file", typed], &all);
    }
    for typed in ["cart.py", "web/cart.py", "../web/cart.py", "."] {
        let mut command = home.command(&["sessions", "--json", "--file", typed]);
        let found = Run::of(command.current_dir(home.project.join("web")), "").ok().json();
        assert_eq!(found.as_array().unwrap().len(), 4, "{typed}");
    }
    assert_finds(&home, &["--file", "cart.py"], &[&other]);
    assert_finds(&home, &["--file", "tax.py"], &[&other]);
    assert_finds(&home, &["--file", "art.py"], &[]);
    let found = call(&home, "sessions", json!({"file": "web/cart.py", "since": "330m"}));
    assert_eq!(found["sessions"][0]["found_because"], "read web/cart.py");
}

#[test]
fn a_commit_is_tied_by_its_hash_its_subject_or_its_files() {
    let home = Home::with_repository();
    home.me(31).git("checkout -b tax");
    let loud = home.past_session("main", 30);
    home.import(
        loud.commits("Add the tax rate", &home.me(30).commit("tax.py", "a", "Add the tax rate")),
    );
    let hash = home.me(30).git("rev-parse HEAD");
    for typed in [&hash[..3], &hash[..9].to_uppercase(), hash.trim(), "HEAD"] {
        assert_finds(&home, &["--commit", typed], &[&loud]);
    }
    assert_finds(&home, &["--branch", "tax"], &[&loud]);

    home.me(25).git("checkout main");
    home.me(25).commit("tax.py", "a", "Tax (#4)\n\n* Add the tax rate");
    assert_finds(&home, &["--commit", "HEAD"], &[&loud]);

    let quiet = home.past_session("main", 20);
    quiet.edits("cart.py").commits("Round", "");
    home.me(20).commit("cart.py", "b", "Round");
    home.import(&quiet);
    assert_finds(&home, &["--commit", &home.me(0).git("rev-parse --short HEAD")], &[&quiet]);

    let edits = home.past_session("main", 10);
    home.import(edits.edits("cart.py").edits("notes.txt"));
    home.me(9).commit("cart.py", "c", "By hand");
    assert_finds(&home, &["--commit", "HEAD"], &[&edits]);
    home.colleague(8).commit("notes.txt", "d", "Theirs");
    assert_finds(&home, &["--commit", "HEAD"], &[]);
    assert!(home.run(&["sessions", "--commit", "nonsense"]).failed().contains("knows no commit"));

    assert_finds(&home, &["--until", "15h", "--since", "25h"], &[&quiet]);
    assert!(home.mcp().call("sessions", json!({"until": "soon"})).is_error);
}

#[test]
fn a_recap_has_ones_own_work_by_local_day_and_branch() {
    // In this zone it is now past noon, and not yet one.
    let hour: i64 = Utc::now().format("%H").to_string().parse().unwrap();
    let home = Home::with_repository().with("TZ", format!("ZZZ{}", hour - 12));
    let day =
        |ago: i64| (Utc::now() + TimeDelta::hours(12 - hour - 24 * ago)).format("%A %Y-%m-%d");
    home.import(home.past_session("old", 96).says("Done."));
    home.me(73).git("checkout -b tax");
    let mut work = home.past_session("tax", 72);
    work.commits("Add tax", &home.me(72).commit("tax.py", "a", "Add tax")).says("Committed.");
    work.age = TimeDelta::hours(11);
    home.import(work.user("Go on").commits("Round the tax", "").is_cut_off());
    let theirs = json!({"type": "session", "id": "theirs", "project": home.project, "state": "ended",
        "person": "colleague@example.com", "computer": "other", "working_on": "Fix the feed",
        "started_at": Utc::now().to_rfc3339(), "last_heartbeat": Utc::now().to_rfc3339()});
    home.ok(&["import", home.write("theirs.jsonl", format!("{theirs}\n")).to_str().unwrap()]);
    assert_eq!(home.list(&["sessions"]).len(), 3);

    let (id, hash) = (&work.id[..8], &home.me(0).git("rev-parse HEAD")[..7]);
    let left = home.show(id)["left"].as_str().unwrap().to_owned();
    assert_eq!(
        home.ok(&["recap"]),
        format!(
            "{}\n- tax\n  - {TASK} ({id})\n  - Commit {hash}: Add tax\n\n\
             {}\n- tax\n  - {TASK} ({id}). Still open: {left}\n  - Commit: Round the tax\n",
            day(3),
            day(0)
        )
    );
    assert_eq!(home.column(&["recap", "--since", "1w"], "branch"), ["old", "tax", "tax"]);
    assert_eq!(home.list(&["recap", "--since", "today"])[0]["sessions"][0]["id"], work.id);
}

#[test]
fn a_recap_names_a_pull_request_once() {
    let (home, url) = (Home::new(), "https://example.com/team/shop/pull/7");
    for _ in 0..2 {
        let work = home.past_session("tax", 0);
        work.calls("Bash", json!({"command": "gh pr create --fill"})).result(url, false);
        home.import(work.says("It is open."));
    }
    let recap = home.ok(&["recap"]);
    assert_eq!(recap.matches(&format!("  - Pull request: {url}\n")).count(), 1, "{recap}");
    assert_eq!(home.column(&["recap"], "pull_requests"), [json!([url])]);
}
